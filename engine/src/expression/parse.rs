//! Parses an expression and checks its types and size, in one pass.

use std::iter::Peekable;
use std::ops::Range;
use std::vec;

use super::lex::{self, NO_LISTS, Token};
use super::{Arithmetic, Comparison, Expr, Name, Operator};
use crate::catalogue::Limits;
use crate::diagnostic::TextError;
use crate::value::ValueType;

/// The expression and its type, which is `None` if it rests on a name of unknown type.
pub(crate) fn parse(
    text: &str,
    scope: &[Name<'_>],
    limits: &Limits,
) -> Result<(Expr, Option<ValueType>), TextError> {
    let within = |what: &str, found: usize, limit: usize| {
        if found <= limit {
            return Ok(());
        }
        let message = format!("the expression has {found} {what}; the limit is {limit}");
        Err(TextError::new(0..text.len(), message).hint("split it over assignments or nodes"))
    };
    within("bytes", text.len(), limits.expression_bytes)?;
    let tokens = lex::tokens(text).map_err(|error| prefer_in_hint(text, error))?;
    // These three limits also bound the parser's recursion.
    within("tokens", tokens.len(), limits.expression_tokens)?;
    let is_operator =
        |token: &Token| matches!(token, Token::Operator(_) | Token::Not | Token::Comma);
    let operators = tokens.iter().filter(|(token, _)| is_operator(token)).count();
    within("operators", operators, limits.expression_operators)?;
    within("nested parentheses", nesting(&tokens), limits.expression_nesting)?;

    let mut parser = Parser { text, tokens: tokens.into_iter().peekable(), scope, tree_nodes: 0 };
    let whole = parser.binary(0)?;
    if let Some((token, span)) = parser.tokens.next() {
        return Err(parser.unexpected(&token, span, "an operator"));
    }
    within("tree nodes", parser.tree_nodes, limits.expression_ast_nodes)?;
    within("tree levels", whole.depth, limits.expression_ast_depth)?;
    Ok((whole.expr, whole.value_type))
}

/// In `x in [...]` the lexer stumbles on the bracket, but the mistake is the `in`.
fn prefer_in_hint(text: &str, error: TextError) -> TextError {
    let before = text[..error.span.start].trim_end();
    if error.hint.as_deref() == Some(NO_LISTS) && before.ends_with(" in") {
        return TextError::new(before.len() - 2..before.len(), "`in` is not an operator")
            .hint(NO_LISTS);
    }
    error
}

fn nesting(tokens: &[(Token<'_>, Range<usize>)]) -> usize {
    let depths = tokens.iter().scan(0_usize, |depth, (token, _)| {
        match token {
            Token::Open => *depth += 1,
            Token::Close => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn precedence(operator: Operator) -> u8 {
    match operator {
        Operator::Or => 1,
        Operator::And => 2,
        Operator::Compare(_) => 3,
        Operator::Compute(Arithmetic::Add | Arithmetic::Subtract) => 4,
        Operator::Compute(_) => 5,
    }
}

struct Typed {
    expr: Expr,
    value_type: Option<ValueType>,
    span: Range<usize>,
    depth: usize,
}

impl Typed {
    fn require(&self, expected: ValueType, user: &str) -> Result<(), TextError> {
        match self.value_type {
            Some(found) if !expected.accepts(found) => {
                let message = format!("`{user}` needs {expected}, but this is {found}");
                Err(TextError::new(self.span.clone(), message))
            }
            _ => Ok(()),
        }
    }
}

/// The type that holds both, where an integer with a number gives a number.
fn common_type(a: ValueType, b: ValueType) -> Option<ValueType> {
    [a, b].into_iter().find(|wide| wide.accepts(a) && wide.accepts(b))
}

struct Parser<'a> {
    text: &'a str,
    tokens: Peekable<vec::IntoIter<(Token<'a>, Range<usize>)>>,
    scope: &'a [Name<'a>],
    tree_nodes: usize,
}

impl<'a> Parser<'a> {
    fn node(
        &mut self,
        expr: Expr,
        value_type: Option<ValueType>,
        span: Range<usize>,
        child_depth: usize,
    ) -> Typed {
        self.tree_nodes += 1;
        Typed { expr, value_type, span, depth: child_depth + 1 }
    }

    fn next(&mut self, expected: &str) -> Result<(Token<'a>, Range<usize>), TextError> {
        let end = self.text.len();
        let ended = || TextError::new(end..end, format!("expected {expected}, but the text ends"));
        self.tokens.next().ok_or_else(ended)
    }

    fn expect(&mut self, wanted: &Token<'_>, expected: &str) -> Result<Range<usize>, TextError> {
        match self.next(expected)? {
            (token, span) if token == *wanted => Ok(span),
            (token, span) => Err(self.unexpected(&token, span, expected)),
        }
    }

    fn unexpected(&self, token: &Token<'_>, span: Range<usize>, expected: &str) -> TextError {
        let message = format!("expected {expected}, found `{}`", &self.text[span.clone()]);
        let error = TextError::new(span, message);
        match token {
            Token::Word("in") => error.hint(NO_LISTS),
            Token::Word("and") => error.hint("write `&&`"),
            Token::Word("or") => error.hint("write `||`"),
            _ => error,
        }
    }

    /// Operators that bind more tightly than `floor`, associating to the left.
    fn binary(&mut self, floor: u8) -> Result<Typed, TextError> {
        let mut left = self.unary()?;
        while let Some((Token::Operator(operator), span)) = self.tokens.peek().cloned()
            && precedence(operator) > floor
        {
            self.tokens.next();
            let right = self.binary(precedence(operator))?;
            let value_type = binary_type(operator, &self.text[span], &left, &right)?;
            let (span, depth) = (left.span.start..right.span.end, left.depth.max(right.depth));
            let expr = Expr::Binary(operator, Box::new([left.expr, right.expr]));
            left = self.node(expr, value_type, span, depth);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Typed, TextError> {
        let (token, span) = self.next("a value")?;
        match token {
            Token::Not => self.prefixed(Expr::Not, ValueType::Boolean, span),
            Token::Operator(Operator::Compute(Arithmetic::Subtract)) => {
                self.prefixed(Expr::Negate, ValueType::Number, span)
            }
            Token::Literal(value) => {
                let value_type = Some(value.value_type());
                Ok(self.node(Expr::Literal(value), value_type, span, 0))
            }
            Token::Open => {
                let inner = self.binary(0)?;
                let end = self.expect(&Token::Close, "`)`")?.end;
                Ok(self.node(inner.expr, inner.value_type, span.start..end, inner.depth))
            }
            Token::Word(name) if self.tokens.next_if(|(t, _)| *t == Token::Open).is_some() => {
                self.call(name, span)
            }
            Token::Word(name) => {
                let index = self.resolve(name, &span)?;
                Ok(self.node(Expr::Name(index), self.scope[index].value_type, span, 0))
            }
            _ => Err(self.unexpected(&token, span, "a value")),
        }
    }

    fn prefixed(
        &mut self,
        build: fn(Box<Expr>) -> Expr,
        needs: ValueType,
        span: Range<usize>,
    ) -> Result<Typed, TextError> {
        let operand = self.unary()?;
        operand.require(needs, &self.text[span.clone()])?;
        let span = span.start..operand.span.end;
        Ok(self.node(build(Box::new(operand.expr)), operand.value_type, span, operand.depth))
    }

    fn resolve(&self, name: &str, span: &Range<usize>) -> Result<usize, TextError> {
        let position = self.scope.iter().position(|declared| declared.name == name);
        position.ok_or_else(|| TextError::undeclared(span.clone(), name))
    }

    fn call(&mut self, name: &str, span: Range<usize>) -> Result<Typed, TextError> {
        let (expr, value_type, depth) = match name {
            "is_set" => {
                let index = match self.next("an alias")? {
                    (Token::Word(alias), span) => self.resolve(alias, &span)?,
                    (token, span) => return Err(self.unexpected(&token, span, "an alias")),
                };
                self.tree_nodes += 1;
                (Expr::IsSet(index), Some(ValueType::Boolean), 1)
            }
            "if" => self.conditional()?,
            _ => {
                return Err(TextError::new(span, format!("unknown function `{name}`"))
                    .hint("the only functions are `is_set(alias)` and `if(condition, a, b)`"));
            }
        };
        let end = self.expect(&Token::Close, "`)`")?.end;
        Ok(self.node(expr, value_type, span.start..end, depth))
    }

    fn conditional(&mut self) -> Result<(Expr, Option<ValueType>, usize), TextError> {
        let test = self.binary(0)?;
        test.require(ValueType::Boolean, "if")?;
        self.expect(&Token::Comma, "`,`")?;
        let yes = self.binary(0)?;
        self.expect(&Token::Comma, "`,`")?;
        let no = self.binary(0)?;
        let value_type = yes.value_type.zip(no.value_type).map(|(a, b)| {
            let message = format!("both branches of `if` need one type, but are {a} and {b}");
            common_type(a, b).ok_or_else(|| TextError::new(yes.span.start..no.span.end, message))
        });
        let depth = test.depth.max(yes.depth).max(no.depth);
        Ok((Expr::If(Box::new([test.expr, yes.expr, no.expr])), value_type.transpose()?, depth))
    }
}

fn binary_type(
    operator: Operator,
    spelling: &str,
    left: &Typed,
    right: &Typed,
) -> Result<Option<ValueType>, TextError> {
    let both = |needed| left.require(needed, spelling).and(right.require(needed, spelling));
    let types = left.value_type.zip(right.value_type);
    match operator {
        Operator::Or | Operator::And => both(ValueType::Boolean)?,
        Operator::Compute(_) => {
            both(ValueType::Number)?;
            return Ok(types.and_then(|(a, b)| common_type(a, b)));
        }
        Operator::Compare(comparison) => {
            let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
            let is_comparable = |common: ValueType| {
                common.is_scalar() && (is_equality || common != ValueType::Boolean)
            };
            if let Some((a, b)) = types
                && !common_type(a, b).is_some_and(is_comparable)
            {
                let message = format!("`{spelling}` cannot compare {a} with {b}");
                return Err(TextError::new(left.span.start..right.span.end, message));
            }
        }
    }
    Ok(Some(ValueType::Boolean))
}
