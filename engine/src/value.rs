//! The values that flows read: their types, their text and their size.

use std::borrow::Cow;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueType {
    String,
    Number,
    Integer,
    Boolean,
    Object,
    Array,
}

impl ValueType {
    /// The narrowest type of `value`. Null has none.
    pub fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_i64() => Self::Integer,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        })
    }

    pub fn accepts(self, other: Self) -> bool {
        self == other || (self, other) == (Self::Number, Self::Integer)
    }

    pub fn admits(self, value: &Value) -> bool {
        Self::of(value).is_some_and(|found| self.accepts(found))
    }

    pub fn is_numeric(self) -> bool {
        Self::Number.accepts(self)
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::Object | Self::Array)
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::String => "a string",
            Self::Number => "a number",
            Self::Integer => "an integer",
            Self::Boolean => "a boolean",
            Self::Object => "an object",
            Self::Array => "an array",
        })
    }
}

/// A literal in a definition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scalar {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(String),
}

impl Scalar {
    pub fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::Bool(value) => Some(Self::Boolean(*value)),
            Value::Number(n) => n.as_i64().map(Self::Integer).or(n.as_f64().map(Self::Float)),
            Value::String(text) => Some(Self::String(text.clone())),
            _ => None,
        }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Boolean(value) => (*value).into(),
            Self::Integer(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::String(value) => value.as_str().into(),
        }
    }

    pub fn value_type(&self) -> ValueType {
        match self {
            Self::Boolean(_) => ValueType::Boolean,
            Self::Integer(_) => ValueType::Integer,
            Self::Float(_) => ValueType::Number,
            Self::String(_) => ValueType::String,
        }
    }

    pub fn is_finite(&self) -> bool {
        !matches!(self, Self::Float(value) if !value.is_finite())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_json().fmt(f)
    }
}

/// A string as it is, and anything else as compact JSON.
pub fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        other => Cow::Owned(other.to_string()),
    }
}

/// The longest start of `text` that fits in `limit` bytes.
pub fn prefix(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// A value measured against a limit on the size of its text.
pub(crate) enum Fit {
    Whole { size: usize },
    Cut(String),
}

pub(crate) fn fit(value: &Value, limit: usize) -> Fit {
    let fit_text = |text: &str| match text.len() {
        size if size <= limit => Fit::Whole { size },
        _ => Fit::Cut(prefix(text, limit).to_owned()),
    };
    if let Value::String(text) = value {
        return fit_text(text);
    }
    // Four spare bytes keep a character that the buffer splits beyond the cut.
    let mut start = Bounded { bytes: Vec::new(), room: limit + 4 };
    // The only error is the buffer filling up, which is how a large value is left unwritten.
    let _ = serde_json::to_writer(&mut start, value);
    fit_text(&String::from_utf8_lossy(&start.bytes))
}

struct Bounded {
    bytes: Vec<u8>,
    room: usize,
}

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(self.room - self.bytes.len());
        self.bytes.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
