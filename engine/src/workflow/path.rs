//! Paths such as `$.context.files[0].name`, and the values that they read.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Root {
    Context,
    Arguments,
    Input,
    Output,
    Id,
    State,
}

/// `$.input` is no flowgate path, but its own examples write it.
const ROOTS: [(&str, Root); 7] = [
    ("$.context", Root::Context),
    ("$.arguments", Root::Arguments),
    ("$.workflow.input", Root::Input),
    ("$.input", Root::Input),
    ("$.output", Root::Output),
    ("$.workflow.id", Root::Id),
    ("$.workflow.state", Root::State),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Path {
    text: String,
    pub root: Root,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    /// In a list, an index.
    Key(String),
    Each,
}

/// All that paths can read at one moment.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub id: &'a str,
    pub state: &'a str,
    pub context: &'a Value,
    pub input: &'a Value,
    pub arguments: &'a Value,
    pub output: &'a Value,
}

impl Path {
    pub fn parse(text: &str) -> Result<Self, String> {
        let rooted = ROOTS.iter().find_map(|(prefix, root)| {
            let rest = text.strip_prefix(prefix)?;
            (rest.is_empty() || rest.starts_with(['.', '['])).then_some((*root, rest))
        });
        let (root, mut rest) = rooted.ok_or_else(|| {
            format!(
                "`{text}` starts with none of `$.context`, `$.arguments`, `$.workflow.input` and \
                 `$.output`"
            )
        })?;
        let malformed = || format!("`{text}` is not a path such as `$.context.list[0].name`");
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (key, after) = match rest.strip_prefix('[') {
                Some(inside) => (inside.split_once(']'))
                    .filter(|(index, _)| *index == "*" || index.parse::<usize>().is_ok()),
                None => (rest.strip_prefix('.'))
                    .map(|it| it.split_at(it.find(['.', '[']).unwrap_or(it.len()))),
            }
            .filter(|(key, _)| !key.is_empty() && !key.contains(char::is_whitespace))
            .ok_or_else(malformed)?;
            steps.push(if key == "*" { Step::Each } else { Step::Key(key.to_owned()) });
            rest = after;
        }
        Ok(Self { text: text.to_owned(), root, steps })
    }

    /// `None` if nothing is there, which is not the same as null.
    pub fn read<'a>(&self, scope: &Scope<'a>) -> Option<Cow<'a, Value>> {
        let text = |text: &str| self.steps.is_empty().then(|| Cow::Owned(text.into()));
        match self.root {
            Root::Context => follow(scope.context, &self.steps),
            Root::Arguments => follow(scope.arguments, &self.steps),
            Root::Input => follow(scope.input, &self.steps),
            Root::Output => follow(scope.output, &self.steps),
            Root::Id => text(scope.id),
            Root::State => text(scope.state),
        }
    }

    /// Whether `text` has a path somewhere in it.
    pub fn occurs_in(text: &str) -> bool {
        let ends_word = |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        ROOTS.iter().any(|(prefix, _)| text.split(prefix).skip(1).any(ends_word))
    }

    /// The top-level context key that it reads.
    pub fn context_field(&self) -> Option<&str> {
        self.field_of(Root::Context)
    }

    pub fn field_of(&self, root: Root) -> Option<&str> {
        match self.steps.first() {
            Some(Step::Key(key)) if self.root == root => Some(key),
            _ => None,
        }
    }

    pub fn last_name(&self) -> &str {
        self.text.rsplit('.').next().unwrap_or_default()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn follow<'a>(mut value: &'a Value, steps: &[Step]) -> Option<Cow<'a, Value>> {
    for (done, step) in steps.iter().enumerate() {
        value = match (step, value) {
            (Step::Key(key), Value::Array(items)) => items.get(key.parse::<usize>().ok()?)?,
            (Step::Key(key), _) => value.get(key)?,
            (Step::Each, _) => {
                let field =
                    |item| follow(item, &steps[done + 1..]).unwrap_or_default().into_owned();
                return Some(Cow::Owned(value.as_array()?.iter().map(field).collect()));
            }
        };
    }
    Some(Cow::Borrowed(value))
}
