//! Text with placeholders: action text (`{alias}`) and state templates (`{{alias}}`).

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::definition::is_identifier;
use crate::diagnostic::TextError;
use crate::expression::Name;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Template(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Piece {
    Text(String),
    /// A position in the scope that the template was parsed with.
    Name(usize),
}

/// What opens and closes a placeholder. Either one, doubled, stands for itself.
#[derive(Clone, Copy)]
pub(crate) struct Braces {
    open: &'static str,
    close: &'static str,
}

impl Braces {
    pub const ACTION_TEXT: Self = Self { open: "{", close: "}" };
    pub const STATE: Self = Self { open: "{{", close: "}}" };
}

impl Template {
    pub fn parse(text: &str, braces: Braces, scope: &[Name<'_>]) -> Result<Self, TextError> {
        let Braces { open, close } = braces;
        let mut pieces = Vec::new();
        let mut literal = String::new();
        let mut done = 0;
        while let Some(at) = text[done..].find(['{', '}']).map(|offset| done + offset) {
            literal.push_str(&text[done..at]);
            let rest = &text[at..];
            let is_doubled = |brace: &&str| {
                rest.strip_prefix(*brace).is_some_and(|after| after.starts_with(*brace))
            };
            if let Some(brace) = [open, close].into_iter().find(is_doubled) {
                literal.push_str(brace);
                done = at + 2 * brace.len();
                continue;
            }
            let placeholder = rest.strip_prefix(open).and_then(|inside| inside.split_once(close));
            let is_name = |name: &&str| name.split('.').all(is_identifier);
            let Some(name) = placeholder.map(|(name, _)| name).filter(is_name) else {
                return Err(TextError::new(at..at + 1, "this brace is not part of a placeholder")
                    .hint(format!(
                        "write `{open}alias{close}` without spaces, or `{open}{open}` and \
                         `{close}{close}` for the braces themselves"
                    )));
            };
            let span = at + open.len()..at + open.len() + name.len();
            done = span.end + close.len();
            let position = scope.iter().position(|declared| declared.name == name);
            let position = position.ok_or_else(|| TextError::undeclared(span, name))?;
            pieces.extend([Piece::Text(std::mem::take(&mut literal)), Piece::Name(position)]);
        }
        literal.push_str(&text[done..]);
        pieces.push(Piece::Text(literal));
        Ok(Self(pieces))
    }

    /// The filled-in text, unless it outgrows `limit` bytes.
    pub fn render<'a>(&self, limit: usize, fill: impl Fn(usize) -> Cow<'a, str>) -> Option<String> {
        let mut text = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(literal) => text.push_str(literal),
                Piece::Name(position) => text.push_str(&fill(*position)),
            }
            if text.len() > limit {
                return None;
            }
        }
        Some(text)
    }
}
