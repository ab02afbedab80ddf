//! The bounded, typed language of `when`, `condition` and `assign`.

mod eval;
mod lex;
mod parse;

use serde::{Deserialize, Serialize};

pub(crate) use self::eval::{EvalError, Operand};
pub(crate) use self::lex::mentions;
pub(crate) use self::parse::parse;
use crate::value::{Scalar, ValueType};

/// A name that an expression may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Name<'a> {
    pub name: &'a str,
    /// `None` where an earlier mistake hides the type, so that it is not reported twice.
    pub value_type: Option<ValueType>,
}

/// A checked expression. Names are positions in the scope that it was parsed with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Expr {
    Literal(Scalar),
    Name(usize),
    IsSet(usize),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Operator {
    Or,
    And,
    Compare(Comparison),
    Compute(Arithmetic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}
