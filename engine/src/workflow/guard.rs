//! Conditions on a transition, which say why they fail.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use serde_json::Value;

use super::path::{Path, Root, Scope};
use crate::value::prefix;

const SHOWN_BYTES: usize = 200;

#[derive(Clone, Debug)]
pub(super) enum Guard {
    Comparison(Box<Comparison>),
    AllOf(Vec<Guard>),
    AnyOf(Vec<Guard>),
    Not(Box<Guard>),
    /// Its transition is refused before any guard is tested.
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub(super) struct Comparison {
    text: String,
    operands: [Operand; 2],
    test: Test,
}

#[derive(Clone, Debug)]
enum Operand {
    Literal(Value),
    Path(Path),
}

type Test = fn(&Value, &Value) -> bool;

/// An operator comes before any that it starts with.
const OPERATORS: [(&str, Test); 8] = [
    ("==", equal),
    ("!=", |a, b| !equal(a, b)),
    ("<=", |a, b| order(a, b).is_some_and(Ordering::is_le)),
    (">=", |a, b| order(a, b).is_some_and(Ordering::is_ge)),
    ("<", |a, b| order(a, b).is_some_and(Ordering::is_lt)),
    (">", |a, b| order(a, b).is_some_and(Ordering::is_gt)),
    ("starts_with", |a, b| a.as_str().zip(b.as_str()).is_some_and(|(a, b)| a.starts_with(b))),
    ("contains", |a, b| a.as_str().zip(b.as_str()).is_some_and(|(a, b)| a.contains(b))),
];

impl Guard {
    /// The error is a context path that is not set.
    pub fn holds<'a>(&'a self, scope: &Scope<'a>) -> Result<bool, &'a Path> {
        match self {
            Self::Comparison(comparison) => {
                let [left, right] = comparison.operands.each_ref().map(|it| it.read(scope));
                Ok((comparison.test)(&*left?, &*right?))
            }
            Self::AllOf(guards) => guards
                .iter()
                .map(|it| it.holds(scope))
                .find(|it| *it != Ok(true))
                .unwrap_or(Ok(true)),
            Self::AnyOf(guards) => {
                let mut outcome = Ok(false);
                for guard in guards {
                    match guard.holds(scope) {
                        Ok(true) => return Ok(true),
                        Err(unset) if outcome.is_ok() => outcome = Err(unset),
                        _ => {}
                    }
                }
                outcome
            }
            Self::Not(guard) => guard.holds(scope).map(|holds| !holds),
            Self::Unsupported(_) => Ok(false),
        }
    }

    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Comparison(comparison) => (comparison.operands.iter())
                .filter_map(|operand| match operand {
                    Operand::Path(path) => Some(path),
                    Operand::Literal(_) => None,
                })
                .collect(),
            Self::AllOf(guards) | Self::AnyOf(guards) => {
                guards.iter().flat_map(Self::paths).collect()
            }
            Self::Not(guard) => guard.paths(),
            Self::Unsupported(_) => Vec::new(),
        }
    }

    /// What each of its paths holds, such as "$.context.failingTests is 2".
    pub fn values(&self, scope: &Scope<'_>) -> String {
        let mut seen = std::collections::HashSet::new();
        let paths = self.paths().into_iter().filter(|path| seen.insert(path.to_string()));
        let told = paths.map(|path| match path.read(scope).map(|value| value.to_string()) {
            Some(json) if json.len() > SHOWN_BYTES => {
                format!("{path} is {}…", prefix(&json, SHOWN_BYTES))
            }
            Some(json) => format!("{path} is {json}"),
            None => format!("{path} is not set"),
        });
        told.collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |all: &[Self]| all.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::Comparison(comparison) => f.write_str(&comparison.text),
            Self::AllOf(guards) => write!(f, "all_of({})", list(guards)),
            Self::AnyOf(guards) => write!(f, "any_of({})", list(guards)),
            Self::Not(guard) => write!(f, "not({guard})"),
            Self::Unsupported(kind) => f.write_str(kind),
        }
    }
}

impl Comparison {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (left, rest) = Operand::parse(text)?;
        let operator =
            OPERATORS.iter().find_map(|(name, test)| Some((*test, rest.strip_prefix(name)?)));
        let (test, rest) = operator.ok_or(
            "expected one of `==`, `!=`, `<`, `<=`, `>`, `>=`, `starts_with` and `contains`",
        )?;
        let (right, rest) = Operand::parse(rest)?;
        if !rest.is_empty() {
            return Err(format!(
                "`{rest}` follows the comparison; join comparisons with `all_of` or `any_of`"
            ));
        }
        Ok(Self { text: text.trim().to_owned(), operands: [left, right], test })
    }
}

impl Operand {
    /// Gives what follows it too.
    fn parse(text: &str) -> Result<(Self, &str), String> {
        let text = text.trim_start();
        if let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) {
            let (inside, rest) = text[1..].split_once(quote).ok_or("a quote is not closed")?;
            return Ok((Self::Literal(inside.into()), rest.trim_start()));
        }
        let end = text.find(|c: char| c.is_whitespace() || "=!<>&|".contains(c));
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        let operand = match serde_json::from_str::<Value>(word) {
            _ if word.is_empty() => return Err("an operand is missing".to_owned()),
            _ if word.starts_with('$') => Self::Path(Path::parse(word)?),
            Ok(value) if !value.is_array() && !value.is_object() => Self::Literal(value),
            _ => return Err(format!("`{word}` is no path, number or quoted text")),
        };
        Ok((operand, rest.trim_start()))
    }

    fn read<'a>(&'a self, scope: &Scope<'a>) -> Result<Cow<'a, Value>, &'a Path> {
        match self {
            Self::Literal(value) => Ok(Cow::Borrowed(value)),
            Self::Path(path) if path.root == Root::Context => path.read(scope).ok_or(path),
            Self::Path(path) => Ok(path.read(scope).unwrap_or_default()),
        }
    }
}

fn equal(a: &Value, b: &Value) -> bool {
    order(a, b).map_or_else(|| a == b, Ordering::is_eq)
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match a.as_i64().zip(b.as_i64()) {
        Some((a, b)) => Some(a.cmp(&b)),
        None => a.as_f64()?.partial_cmp(&b.as_f64()?),
    }
}
