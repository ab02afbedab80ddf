//! Evaluates a checked expression.

use std::cmp::Ordering;

use serde_json::Value;

use super::{Arithmetic, Comparison, Expr, Operator};
use crate::value::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operand<'a> {
    Absent,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(&'a str),
    /// An object or an array, which fits no operator.
    Compound(&'a Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum EvalError {
    #[error("it used an absent value; test it with is_set first")]
    Absent,
    #[error("it divided by zero")]
    ZeroDivisor,
    #[error("a result was out of range")]
    Overflow,
    #[error("a value had the wrong type")]
    Mistyped,
}

impl<'a> From<Option<&'a Value>> for Operand<'a> {
    fn from(value: Option<&'a Value>) -> Self {
        match value {
            None | Some(Value::Null) => Self::Absent,
            Some(Value::Bool(flag)) => Self::Boolean(*flag),
            Some(Value::Number(n)) => n
                .as_i64()
                .map(Self::Integer)
                .or(n.as_f64().map(Self::Float))
                .unwrap_or(Self::Absent),
            Some(Value::String(text)) => Self::String(text),
            Some(compound) => Self::Compound(compound),
        }
    }
}

impl<'a> From<&'a Scalar> for Operand<'a> {
    fn from(literal: &'a Scalar) -> Self {
        match literal {
            Scalar::Boolean(flag) => Self::Boolean(*flag),
            Scalar::Integer(number) => Self::Integer(*number),
            Scalar::Float(number) => Self::Float(*number),
            Scalar::String(text) => Self::String(text),
        }
    }
}

impl Operand<'_> {
    /// The value as a variable holds it.
    pub fn to_variable(self) -> Option<Value> {
        Some(match self {
            Self::Absent => return None,
            Self::Boolean(flag) => flag.into(),
            Self::Integer(number) => number.into(),
            Self::Float(number) => number.into(),
            Self::String(text) => text.into(),
            Self::Compound(value) => value.to_string().into(),
        })
    }

    fn unusable(self) -> EvalError {
        if self == Self::Absent { EvalError::Absent } else { EvalError::Mistyped }
    }

    fn float(self) -> Result<f64, EvalError> {
        match self {
            Self::Integer(number) => Ok(number as f64),
            Self::Float(number) => Ok(number),
            other => Err(other.unusable()),
        }
    }
}

impl Expr {
    /// `lookup` gives the value of each name in the scope, by position.
    pub fn test<'a>(&'a self, lookup: &dyn Fn(usize) -> Operand<'a>) -> Result<bool, EvalError> {
        match self.evaluate(lookup)? {
            Operand::Boolean(flag) => Ok(flag),
            other => Err(other.unusable()),
        }
    }

    pub fn evaluate<'a>(
        &'a self,
        lookup: &dyn Fn(usize) -> Operand<'a>,
    ) -> Result<Operand<'a>, EvalError> {
        Ok(match self {
            Self::Literal(literal) => literal.into(),
            Self::Name(index) => lookup(*index),
            Self::IsSet(index) => Operand::Boolean(lookup(*index) != Operand::Absent),
            Self::Not(operand) => Operand::Boolean(!operand.test(lookup)?),
            Self::Negate(operand) => match operand.evaluate(lookup)? {
                Operand::Integer(n) => {
                    Operand::Integer(n.checked_neg().ok_or(EvalError::Overflow)?)
                }
                other => Operand::Float(-other.float()?),
            },
            Self::If(parts) => {
                let [test, yes, no] = &**parts;
                if test.test(lookup)? { yes } else { no }.evaluate(lookup)?
            }
            Self::Binary(operator, operands) => {
                let [left, right] = &**operands;
                match *operator {
                    Operator::Or => Operand::Boolean(left.test(lookup)? || right.test(lookup)?),
                    Operator::And => Operand::Boolean(left.test(lookup)? && right.test(lookup)?),
                    Operator::Compare(comparison) => {
                        let ordering = order(left.evaluate(lookup)?, right.evaluate(lookup)?)?;
                        Operand::Boolean(comparison.holds(ordering))
                    }
                    Operator::Compute(arithmetic) => {
                        arithmetic.apply(left.evaluate(lookup)?, right.evaluate(lookup)?)?
                    }
                }
            }
        })
    }
}

impl Comparison {
    fn holds(self, ordering: Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        }
    }
}

fn order(left: Operand<'_>, right: Operand<'_>) -> Result<Ordering, EvalError> {
    use Operand::{Absent, Boolean, Float, Integer, String};
    match (left, right) {
        (Absent, _) | (_, Absent) => return Err(EvalError::Absent),
        (Boolean(a), Boolean(b)) => Some(a.cmp(&b)),
        (String(a), String(b)) => Some(a.cmp(b)),
        (Integer(a), Integer(b)) => Some(a.cmp(&b)),
        (Float(a), Float(b)) => a.partial_cmp(&b),
        (Integer(a), Float(b)) => order_exactly(a, b),
        (Float(a), Integer(b)) => order_exactly(b, a).map(Ordering::reverse),
        _ => None,
    }
    .ok_or(EvalError::Mistyped)
}

/// Casting the integer to a float would round it above 2^53, so the float's parts are compared.
fn order_exactly(integer: i64, float: f64) -> Option<Ordering> {
    Some(i128::from(integer).cmp(&(float as i128)).then(0.0.partial_cmp(&float.fract())?))
}

impl Arithmetic {
    fn apply<'a>(self, left: Operand<'_>, right: Operand<'_>) -> Result<Operand<'a>, EvalError> {
        let (a, b) = (left.float()?, right.float()?);
        if matches!(self, Self::Divide | Self::Remainder) && b == 0.0 {
            return Err(EvalError::ZeroDivisor);
        }
        if let (Operand::Integer(a), Operand::Integer(b)) = (left, right) {
            let result = match self {
                Self::Add => a.checked_add(b),
                Self::Subtract => a.checked_sub(b),
                Self::Multiply => a.checked_mul(b),
                Self::Divide => a.checked_div(b),
                Self::Remainder => a.checked_rem(b),
            };
            return result.map(Operand::Integer).ok_or(EvalError::Overflow);
        }
        let result = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
        };
        result.is_finite().then_some(Operand::Float(result)).ok_or(EvalError::Overflow)
    }
}
