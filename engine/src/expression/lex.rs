//! Splits an expression into tokens.

use std::ops::Range;

use super::Arithmetic::{Add, Divide, Multiply, Remainder, Subtract};
use super::Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
use super::Operator::{self, And, Compare, Compute, Or};
use crate::diagnostic::TextError;
use crate::value::Scalar;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Literal(Scalar),
    Word(&'a str),
    Operator(Operator),
    Not,
    Open,
    Close,
    Comma,
}

/// Longer spellings come before their prefixes.
const OPERATORS: [(&str, Operator); 13] = [
    ("||", Or),
    ("&&", And),
    ("==", Compare(Equal)),
    ("!=", Compare(NotEqual)),
    ("<=", Compare(LessOrEqual)),
    (">=", Compare(GreaterOrEqual)),
    ("<", Compare(Less)),
    (">", Compare(Greater)),
    ("+", Compute(Add)),
    ("-", Compute(Subtract)),
    ("*", Compute(Multiply)),
    ("/", Compute(Divide)),
    ("%", Compute(Remainder)),
];

pub(super) const NO_LISTS: &str =
    r#"there is no `in [...]`; compare each value: `text == "a" || text == "b"`"#;

pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, TextError> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let shift = |error: TextError| TextError {
            span: start + error.span.start..start + error.span.end,
            ..error
        };
        if first.is_whitespace() {
            start += first.len_utf8();
        } else if rest.starts_with("//") {
            start += rest.find('\n').unwrap_or(rest.len());
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let unclosed = || shift(TextError::new(0..2, "this comment is never closed"));
            start += comment.find("*/").ok_or_else(unclosed)? + 4;
        } else {
            let (token, length) = token(rest, first).map_err(shift)?;
            tokens.push((token, start..start + length));
            start += length;
        }
    }
    Ok(tokens)
}

/// Where `text` uses `name`. A word before a parenthesis is a function.
pub(crate) fn mentions(text: &str, name: &str) -> Vec<Range<usize>> {
    let tokens = tokens(text).unwrap_or_default();
    let is_call = |at: usize| matches!(tokens.get(at + 1), Some((Token::Open, _)));
    let uses = (0..tokens.len()).filter(|at| tokens[*at].0 == Token::Word(name) && !is_call(*at));
    uses.map(|at| tokens[at].1.clone()).collect()
}

/// The token at the start of `rest`, and its length.
fn token(rest: &str, first: char) -> Result<(Token<'_>, usize), TextError> {
    if let Some((spelling, operator)) = OPERATORS.iter().find(|(s, _)| rest.starts_with(s)) {
        return Ok((Token::Operator(*operator), spelling.len()));
    }
    match first {
        '!' => Ok((Token::Not, 1)),
        '(' => Ok((Token::Open, 1)),
        ')' => Ok((Token::Close, 1)),
        ',' => Ok((Token::Comma, 1)),
        '"' => string(rest),
        '0'..='9' => number(rest),
        '.' if rest[1..].starts_with(|c: char| c.is_ascii_digit()) => number(rest),
        'a'..='z' | 'A'..='Z' | '_' => word(rest),
        _ => {
            let error = TextError::new(0..first.len_utf8(), format!("unexpected `{first}`"));
            Err(match first {
                '[' | ']' => error.hint(NO_LISTS),
                '=' => error.hint("compare with `==`"),
                '&' | '|' => error.hint(format!("write `{first}{first}`")),
                '\'' | '“' | '”' => error.hint("strings take plain double quotes"),
                '?' | ':' => error.hint("write `if(condition, a, b)`"),
                _ => error,
            })
        }
    }
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.')
}

fn word(rest: &str) -> Result<(Token<'_>, usize), TextError> {
    let word = &rest[..rest.find(|c| !is_word_part(c)).unwrap_or(rest.len())];
    let error = |message: String| TextError::new(0..word.len(), message);
    if word.contains('.') {
        return Err(TextError::undeclared(0..word.len(), word));
    }
    if ["inf", "infinity", "nan"].iter().any(|banned| word.eq_ignore_ascii_case(banned)) {
        return Err(error(format!("`{word}` is not allowed: numbers must be finite")));
    }
    let token = match word {
        "true" | "false" => Token::Literal(Scalar::Boolean(word == "true")),
        _ => Token::Word(word),
    };
    Ok((token, word.len()))
}

fn number(rest: &str) -> Result<(Token<'_>, usize), TextError> {
    let radix = match rest.get(..2) {
        Some("0x") => 16,
        Some("0o") => 8,
        Some("0b") => 2,
        _ => 10,
    };
    let is_exponent_sign =
        |at: usize, c| radix == 10 && matches!(c, '+' | '-') && rest[..at].ends_with(['e', 'E']);
    let length = rest
        .char_indices()
        .find(|(at, c)| !is_word_part(*c) && !is_exponent_sign(*at, *c))
        .map_or(rest.len(), |(at, _)| at);
    let text = &rest[..length];
    let value = if radix == 10 {
        let float = || text.parse().ok().map(Scalar::Float).filter(Scalar::is_finite);
        text.parse().ok().map(Scalar::Integer).or_else(float)
    } else {
        i64::from_str_radix(&text[2..], radix).ok().map(Scalar::Integer)
    };
    let invalid = || TextError::new(0..length, format!("`{text}` is not a valid number"));
    Ok((Token::Literal(value.ok_or_else(invalid)?), length))
}

fn string(rest: &str) -> Result<(Token<'_>, usize), TextError> {
    let mut content = String::new();
    let mut chars = rest.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            '"' => return Ok((Token::Literal(Scalar::String(content)), at + 1)),
            '\\' => match chars.next() {
                Some((_, escaped @ ('"' | '\\'))) => content.push(escaped),
                Some((_, other)) => {
                    let span = at..at + 1 + other.len_utf8();
                    return Err(TextError::new(span, format!("unknown escape `\\{other}`"))
                        .hint(r#"the only escapes are `\"` and `\\`"#));
                }
                None => break,
            },
            _ => content.push(c),
        }
    }
    Err(TextError::new(0..rest.len(), "this string is never closed"))
}
