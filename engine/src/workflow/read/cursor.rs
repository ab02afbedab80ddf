//! Walks a YAML tree, noting each mistake where it was written and going on.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

use crate::diagnostic::{Code, Location, Problem};
use crate::suggest;
use crate::value::text_of;
use crate::workflow::yaml::{Content, Node};

/// Placing one in the text is linear, so a file that is all mistakes must not report them all.
const MOST_NOTED: usize = 200;

#[derive(Clone)]
pub(super) struct Cursor<'n> {
    pub node: &'n Node,
    pub at: Location,
}

pub(super) type Note = (Problem, Range<usize>);

#[derive(Default)]
pub(super) struct Reader {
    pub errors: Vec<Note>,
    pub warnings: Vec<Note>,
    pub error_count: usize,
    /// The nodes whose spelling was taken as their text, which a workflow's copy has to keep.
    pub spelt: HashSet<*const Node>,
}

impl<'n> Cursor<'n> {
    /// A key with no value counts as absent.
    pub fn get(&self, key: &str) -> Option<Self> {
        self.written(key).filter(|child| !child.node.is_null())
    }

    pub fn written(&self, key: &str) -> Option<Self> {
        let Content::Map(map) = &self.node.content else { return None };
        Some(Self { node: map.get(key)?, at: self.at.key(key) })
    }

    pub fn as_str(&self) -> Option<&'n str> {
        match &self.node.content {
            Content::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    /// A collection is shown by its key, since it may fill a screen.
    pub fn span(&self) -> Range<usize> {
        match self.node.content {
            Content::Scalar(_) if !self.node.is_null() => self.node.span.clone(),
            _ => self.node.key_span.clone(),
        }
    }
}

impl Reader {
    pub fn error(&mut self, code: Code, it: &Cursor<'_>, message: impl Into<String>) {
        self.error_at(code, it, it.span(), message.into(), || None);
    }

    pub fn error_at(
        &mut self,
        code: Code,
        it: &Cursor<'_>,
        span: Range<usize>,
        message: String,
        hint: impl FnOnce() -> Option<String>,
    ) {
        self.error_count += 1;
        if self.errors.len() < MOST_NOTED {
            self.errors
                .push((Problem { hint: hint(), ..Problem::new(code, &it.at, message) }, span));
        }
    }

    /// A name that is none of `known`.
    pub fn unknown<'k>(
        &mut self,
        code: Code,
        it: &Cursor<'_>,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) {
        let message = format!("unknown {what} `{name}`");
        self.error_at(code, it, it.span(), message, || suggest::hint(name, known));
    }

    pub fn warn(&mut self, code: Code, it: &Cursor<'_>, message: String) {
        if self.warnings.len() < MOST_NOTED {
            self.warnings.push((Problem::new(code, &it.at, message), it.node.key_span.clone()));
        }
    }

    /// Gives the value, or notes why there is none.
    pub fn take<T>(&mut self, code: Code, it: &Cursor<'_>, parsed: Result<T, String>) -> Option<T> {
        parsed.map_err(|message| self.error(code, it, message)).ok()
    }

    pub fn entries<'n>(&mut self, map: Option<Cursor<'n>>) -> Vec<(&'n str, Cursor<'n>)> {
        let Some(map) = map.filter(|map| !map.node.is_null()) else { return Vec::new() };
        let Content::Map(entries) = &map.node.content else {
            self.error(Code::Schema, &map, "expected a map");
            return Vec::new();
        };
        let entry =
            |(key, node): (&'n String, &'n Node)| (&**key, Cursor { node, at: map.at.key(key) });
        entries.iter().map(entry).collect()
    }

    pub fn items<'n>(&mut self, list: Option<Cursor<'n>>) -> Vec<Cursor<'n>> {
        let Some(list) = list else { return Vec::new() };
        let Content::List(items) = &list.node.content else {
            self.error(Code::Schema, &list, "expected a list");
            return Vec::new();
        };
        items
            .iter()
            .enumerate()
            .map(|(index, node)| Cursor { node, at: list.at.item(index) })
            .collect()
    }

    /// Refuses the keys of `map` that are neither `known` nor `beyond` nav, and gives the latter.
    pub fn keys<'n>(
        &mut self,
        map: &Cursor<'n>,
        known: &[&str],
        beyond: &[&str],
    ) -> Vec<(&'n str, Cursor<'n>)> {
        let mut entries = self.entries(Some(map.clone()));
        entries.retain(|(key, _)| !known.contains(key));
        for (key, it) in
            entries.extract_if(.., |(key, _)| !beyond.contains(key)).collect::<Vec<_>>()
        {
            let hint = || suggest::hint(key, known.iter().copied());
            self.error_at(
                Code::Schema,
                &it,
                it.node.key_span.clone(),
                format!("unknown key `{key}`"),
                hint,
            );
        }
        entries
    }

    pub fn required<'n>(&mut self, map: &Cursor<'n>, key: &str) -> Option<Cursor<'n>> {
        let found = map.get(key);
        if found.is_none() {
            self.error(Code::Schema, map, format!("`{key}` is missing"));
        }
        found
    }

    /// A number or truth value counts as the text that was written.
    pub fn text(&mut self, it: Option<Cursor<'_>>) -> Option<String> {
        let it = it?;
        if let Some(spelling) = &it.node.spelling {
            self.spelt.insert(it.node);
            return Some(spelling.to_string());
        }
        let text = match &it.node.content {
            Content::Scalar(value) if !value.is_null() => Ok(text_of(value).into_owned()),
            _ => Err("expected text".to_owned()),
        };
        self.take(Code::Schema, &it, text)
    }

    /// Without the final newline that a YAML block leaves.
    pub fn prose(&mut self, it: Option<Cursor<'_>>) -> Option<String> {
        self.text(it).map(|text| text.trim().to_owned())
    }

    pub fn texts(&mut self, list: Option<Cursor<'_>>) -> Vec<String> {
        self.items(list).into_iter().filter_map(|item| self.text(Some(item))).collect()
    }

    pub fn flag(&mut self, it: Option<Cursor<'_>>) -> Option<bool> {
        let it = it?;
        let flag = match it.node.content {
            Content::Scalar(Value::Bool(flag)) => Ok(flag),
            _ => Err("expected `true` or `false`".to_owned()),
        };
        self.take(Code::Schema, &it, flag)
    }

    pub fn choice<T: Copy>(
        &mut self,
        it: Option<Cursor<'_>>,
        what: &str,
        options: &[(&str, T)],
    ) -> Option<T> {
        let name = self.text(it.clone())?;
        let chosen = options.iter().find(|(option, _)| *option == name);
        if chosen.is_none() {
            self.unknown(Code::Schema, &it?, what, &name, options.iter().map(|(name, _)| *name));
        }
        chosen.map(|(_, value)| *value)
    }
}
