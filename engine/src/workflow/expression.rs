//! The values of `output` and `prefill`.

use serde_json::{Number, Value};

use super::DATA_BYTES;
use super::path::{Path, Scope};
use crate::value::text_of;

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Literal(Value),
    Path(Path),
    Arithmetic(Operator, Box<[Expression; 2]>),
    Concat(Vec<Expression>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Expression {
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Path(path) => vec![path],
            Self::Arithmetic(_, operands) => operands.iter().flat_map(Self::paths).collect(),
            Self::Concat(parts) => parts.iter().flat_map(Self::paths).collect(),
        }
    }

    pub fn evaluate(&self, scope: &Scope<'_>) -> Value {
        match self {
            Self::Literal(value) => value.clone(),
            Self::Path(path) => path.read(scope).unwrap_or_default().into_owned(),
            Self::Arithmetic(operator, operands) => {
                let [left, right] = operands.each_ref().map(|it| match it.evaluate(scope) {
                    Value::Null => Some(Number::from(0)),
                    Value::Number(number) => Some(number),
                    _ => None,
                });
                left.zip(right).and_then(|(left, right)| operator.apply(&left, &right)).into()
            }
            Self::Concat(parts) => {
                let mut text = String::new();
                for part in parts.iter().map(|part| part.evaluate(scope)) {
                    text += &if part.is_null() { "".into() } else { text_of(&part) };
                    // No context can hold it, so the move is refused whatever follows.
                    if text.len() > DATA_BYTES {
                        break;
                    }
                }
                text.into()
            }
        }
    }
}

impl Operator {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "add" => Self::Add,
            "subtract" => Self::Subtract,
            "multiply" => Self::Multiply,
            "divide" => Self::Divide,
            _ => return None,
        })
    }

    fn apply(self, left: &Number, right: &Number) -> Option<Number> {
        let exact = left.as_i64().zip(right.as_i64()).and_then(|(left, right)| match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right).filter(|whole| whole * right == left),
        });
        if let Some(exact) = exact {
            return Some(exact.into());
        }
        let (left, right) = (left.as_f64()?, right.as_f64()?);
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        };
        let is_whole = result.fract() == 0.0 && result.abs() < 2f64.powi(63);
        if is_whole { Some((result as i64).into()) } else { Number::from_f64(result) }
    }
}
