//! A goal or guidance, in which `{{ $.context.x }}` stands for a value.

use serde_json::Value;

use super::DATA_BYTES;
use super::path::{Path, Scope};
use crate::value::text_of;

#[derive(Clone, Debug)]
pub struct Template {
    text: String,
    /// Each with the text before it.
    slots: Vec<(String, Path)>,
    tail: String,
}

impl Template {
    /// Braces around anything but a path are text.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (mut slots, mut done) = (Vec::new(), 0);
        for (open, _) in text.match_indices("{{") {
            let inside = text[open + 2..].trim_start();
            if open < done || !inside.starts_with("$.") {
                continue;
            }
            let (path, rest) = inside.split_once("}}").ok_or("a `{{` is not closed")?;
            slots.push((text[done..open].to_owned(), Path::parse(path.trim_end())?));
            done = text.len() - rest.len();
        }
        Ok(Self { text: text.to_owned(), slots, tail: text[done..].to_owned() })
    }

    /// As written.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.slots.iter().map(|(_, path)| path)
    }

    /// The text between the slots.
    pub(super) fn prose(&self) -> impl Iterator<Item = &str> {
        self.slots.iter().map(|(before, _)| before.as_str()).chain([self.tail.as_str()])
    }

    /// In one pass, so that braces in a value stay braces.
    pub(super) fn render(&self, scope: &Scope<'_>) -> String {
        let mut text = String::new();
        for (before, path) in &self.slots {
            text += before;
            match path.read(scope).as_deref() {
                _ if text.len() > DATA_BYTES => text += "(cut)",
                None => text += &format!("({}: unset)", path.last_name()),
                Some(Value::Null) => text += "(null)",
                Some(value) => text += &text_of(value),
            }
        }
        text + &self.tail
    }
}
