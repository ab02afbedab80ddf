//! What is wrong with a definition, and where.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

/// The kind of a mistake. Codes are a contract with scripts; messages are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Parse,
    Schema,
    Limit,
    UnknownTrigger,
    UnknownNode,
    UnknownPort,
    Cycle,
    Unreachable,
    UnknownInput,
    NotUpstream,
    ImageUnsupported,
    Expression,
    Template,
    UnknownAction,
    ActionNotAllowed,
    InvalidParameter,
    ConflictingVerdicts,
    UnknownState,
    Unsupported,
    DeadEnd,
    LongGoal,
    UnsetField,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    /// The file's path within its set.
    pub file: String,
    pub code: Code,
    pub message: String,
    /// The key at fault, such as `node[gate].inputs.text`.
    pub path: String,
    pub node_id: Option<String>,
    /// Counted from 1.
    pub line: Option<usize>,
    /// In characters, counted from 1.
    pub column: Option<usize>,
    pub hint: Option<String>,
    /// The bytes to underline, in the file's normalised text.
    #[serde(skip)]
    pub span: Option<Range<usize>>,
}

impl Diagnostic {
    /// A mistake in a file as a whole.
    pub fn in_file(file: &str, code: Code, message: impl Into<String>) -> Self {
        Problem::new(code, &Location::default(), message).placed(file, "", None)
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Key(String),
    Node { index: usize, id: Option<String> },
    Item(usize),
}

/// The way from the root of a definition to one of its values.
#[derive(Clone, Debug, Default)]
pub(crate) struct Location(pub Vec<Step>);

impl Location {
    pub fn root(key: &str) -> Self {
        Self::default().key(key)
    }

    pub fn node(index: usize, id: Option<&str>) -> Self {
        Self::root("node").then(Step::Node { index, id: id.map(str::to_owned) })
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    pub fn item(&self, index: usize) -> Self {
        self.then(Step::Item(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    fn node_id(&self) -> Option<String> {
        self.0.iter().find_map(|step| match step {
            Step::Node { id, .. } => id.clone(),
            _ => None,
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Key(key) if position == 0 => f.write_str(key),
            Step::Key(key) => write!(f, ".{key}"),
            Step::Node { id: Some(id), .. } => write!(f, "[{id}]"),
            Step::Node { index, .. } => write!(f, "[{index}]"),
            Step::Item(_) => Ok(()),
        })
    }
}

/// Which part of the entry at a [`Location`] to underline.
#[derive(Clone, Debug)]
pub(crate) enum Aim {
    Value,
    Key,
    /// These bytes of a string's content.
    Within(Range<usize>),
}

/// A mistake found in the parsed definition, before it is placed in the text.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub code: Code,
    pub at: Location,
    pub aim: Aim,
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(code: Code, at: &Location, message: impl Into<String>) -> Self {
        Self { code, at: at.clone(), aim: Aim::Value, message: message.into(), hint: None }
    }

    pub fn on_key(&mut self) -> &mut Self {
        self.aim = Aim::Key;
        self
    }

    pub fn within(&mut self, bytes: Range<usize>) -> &mut Self {
        self.aim = Aim::Within(bytes);
        self
    }

    pub fn hint(&mut self, hint: impl Into<Option<String>>) -> &mut Self {
        self.hint = hint.into();
        self
    }

    pub fn placed(self, file: &str, text: &str, span: Option<Range<usize>>) -> Diagnostic {
        let span = span
            .map(|span| text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end));
        let before = span.as_ref().map(|span| &text[..span.start]);
        Diagnostic {
            file: file.to_owned(),
            code: self.code,
            message: self.message,
            path: self.at.to_string(),
            node_id: self.at.node_id(),
            line: before.map(|before| memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1),
            column: before
                .map(|before| before.chars().rev().take_while(|c| *c != '\n').count() + 1),
            hint: self.hint,
            span,
        }
    }
}

/// The mistakes found so far.
#[derive(Debug, Default)]
pub(crate) struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn add(&mut self, code: Code, at: &Location, message: impl Into<String>) -> &mut Problem {
        self.0.push_mut(Problem::new(code, at, message))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A mistake inside a string: an expression, a template or a pattern.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TextError {
    pub message: String,
    pub span: Range<usize>,
    pub hint: Option<String>,
    /// The text names an alias that its owner does not declare; `span` holds the name.
    pub undeclared: bool,
}

impl TextError {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), span, hint: None, undeclared: false }
    }

    pub fn undeclared(span: Range<usize>, name: &str) -> Self {
        Self { undeclared: true, ..Self::new(span, format!("`{name}` is not declared here")) }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
