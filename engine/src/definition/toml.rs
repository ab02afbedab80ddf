//! Typed access to a TOML document that remembers where each value came from.

use std::ops::Range;

use indexmap::IndexMap;
use toml_edit::{Document, Item, TableLike, Value};

use crate::diagnostic::{Aim, Code, Diagnostic, Location, Problem, Step};
use crate::suggest;
use crate::value::Scalar;

pub(super) type Parsed<T> = Result<T, Box<Problem>>;

/// The text of one file, parsed.
pub(crate) struct Source<'a> {
    file: &'a str,
    document: Document<&'a str>,
}

impl<'a> Source<'a> {
    pub fn parse(file: &'a str, text: &'a str) -> Result<Self, Box<Diagnostic>> {
        let document = Document::parse(text).map_err(|error| {
            let mut problem =
                Problem::new(Code::Parse, &Location::default(), error.message().trim());
            let marker = conflict_marker(text);
            if marker.is_some() {
                problem.message = "the file holds merge-conflict markers".to_owned();
                problem.hint("finish the merge, keeping one side".to_owned());
            }
            problem.placed(file, text, marker.or(error.span()))
        })?;
        Ok(Self { file, document })
    }

    pub(super) fn root(&self) -> Entry<'_> {
        Entry { at: Location::default(), part: Part::Item(self.document.as_item()) }
    }

    pub fn place(&self, problem: Problem) -> Diagnostic {
        let span = self.span_of(&problem);
        problem.placed(self.file, self.document.raw(), span)
    }

    /// The bytes at fault or, for something missing, those of the nearest thing that exists.
    fn span_of(&self, problem: &Problem) -> Option<Range<usize>> {
        let mut part = self.root().part;
        let (mut key_span, mut span) = (None, None);
        for step in &problem.at.0 {
            let child = match step {
                Step::Key(key) => part
                    .table()
                    .and_then(|table| table.get_key_value(key))
                    .map(|(key, item)| (key.span(), Part::Item(item))),
                Step::Node { index, .. } | Step::Item(index) => {
                    part.items().and_then(|mut items| items.nth(*index)).map(|item| (None, item))
                }
            };
            let Some(child) = child else { return span };
            (key_span, part) = child;
            span = part.span().or(key_span.clone()).or(span);
        }
        match &problem.aim {
            Aim::Value => span,
            Aim::Key => key_span.or(span),
            Aim::Within(bytes) => {
                let span = span?;
                let raw = self.document.raw().get(span.clone())?;
                // With escapes in it the content is not in the file as such: underline it all.
                let content = part.value().and_then(Value::as_str);
                let offset = content.and_then(|content| raw.get(1..)?.find(content));
                Some(offset.map_or(span.clone(), |offset| {
                    let start = span.start + 1 + offset;
                    start + bytes.start..start + bytes.end
                }))
            }
        }
    }
}

fn conflict_marker(text: &str) -> Option<Range<usize>> {
    let start = text
        .match_indices("<<<<<<<")
        .map(|(start, _)| start)
        .find(|start| *start == 0 || text[..*start].ends_with('\n'))?;
    Some(start..start + 7)
}

/// TOML spells a table or a list in several ways, and all of them mean the same here.
#[derive(Clone, Copy)]
enum Part<'a> {
    Item(&'a Item),
    Value(&'a Value),
    Table(&'a toml_edit::Table),
}

impl<'a> Part<'a> {
    fn value(self) -> Option<&'a Value> {
        match self {
            Self::Item(item) => item.as_value(),
            Self::Value(value) => Some(value),
            Self::Table(_) => None,
        }
    }

    fn table(self) -> Option<&'a dyn TableLike> {
        match self {
            Self::Item(item) => item.as_table_like(),
            Self::Value(value) => value.as_inline_table().map(|table| table as &dyn TableLike),
            Self::Table(table) => Some(table),
        }
    }

    fn items(self) -> Option<Box<dyn Iterator<Item = Self> + 'a>> {
        match self {
            Self::Item(Item::ArrayOfTables(tables)) => {
                Some(Box::new(tables.iter().map(Self::Table)))
            }
            _ => Some(Box::new(self.value()?.as_array()?.iter().map(Self::Value))),
        }
    }

    fn span(self) -> Option<Range<usize>> {
        match self {
            Self::Item(item) => item.span(),
            Self::Value(value) => value.span(),
            Self::Table(table) => table.span(),
        }
    }

    fn type_name(self) -> &'static str {
        match self {
            Self::Item(item) => item.type_name(),
            Self::Value(value) => value.type_name(),
            Self::Table(_) => "table",
        }
    }
}

/// A value and the way to it.
pub(super) struct Entry<'a> {
    pub at: Location,
    part: Part<'a>,
}

impl<'a> Entry<'a> {
    pub fn mistyped(&self, expected: &str) -> Box<Problem> {
        let message = format!("`{}` must be {expected}; found {}", self.at, self.part.type_name());
        Box::new(Problem::new(Code::Parse, &self.at, message))
    }

    fn typed<T>(&self, expected: &str, get: impl FnOnce(&'a Value) -> Option<T>) -> Parsed<T> {
        self.part.value().and_then(get).ok_or_else(|| self.mistyped(expected))
    }

    pub fn string(self) -> Parsed<String> {
        self.typed("a string", |value| value.as_str().map(str::to_owned))
    }

    pub fn integer(self) -> Parsed<i64> {
        self.typed("an integer", Value::as_integer)
    }

    pub fn boolean(self) -> Parsed<bool> {
        self.typed("true or false", Value::as_bool)
    }

    pub fn number(self) -> Parsed<f64> {
        self.typed("a number", |value| value.as_float().or(value.as_integer().map(|n| n as f64)))
    }

    pub fn scalar(self) -> Parsed<Scalar> {
        self.typed("a string, a number or a boolean", |value| match value {
            Value::String(text) => Some(Scalar::String(text.value().clone())),
            Value::Integer(number) => Some(Scalar::Integer(*number.value())),
            Value::Float(number) => Some(Scalar::Float(*number.value())),
            Value::Boolean(flag) => Some(Scalar::Boolean(*flag.value())),
            _ => None,
        })
    }

    pub fn is_string(&self) -> bool {
        self.part.value().is_some_and(Value::is_str)
    }

    pub fn is_table(&self) -> bool {
        self.part.table().is_some()
    }

    pub fn list<T>(self, mut read: impl FnMut(usize, Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = self.part.items().ok_or_else(|| self.mistyped("a list"))?;
        items.enumerate().map(|(i, part)| read(i, Self { at: self.at.item(i), part })).collect()
    }

    pub fn strings(self) -> Parsed<Vec<String>> {
        self.list(|_, item| item.string())
    }

    /// A table whose keys the author chooses.
    pub fn map<T>(self, read: impl Fn(Self) -> Parsed<T>) -> Parsed<IndexMap<String, T>> {
        let Table { at, entries } = self.table()?;
        let read = |key, item| read(Self { at: at.key(key), part: Part::Item(item) });
        entries.iter().map(|(key, item)| Ok((key.to_owned(), read(key, item)?))).collect()
    }

    pub fn table(self) -> Parsed<Table<'a>> {
        let entries = self.part.table().ok_or_else(|| self.mistyped("a table"))?;
        Ok(Table { at: self.at, entries })
    }
}

/// A table whose keys the format fixes.
pub(super) struct Table<'a> {
    pub at: Location,
    entries: &'a dyn TableLike,
}

impl<'a> Table<'a> {
    /// Refuses every key that is not in `known`.
    pub fn only(self, known: &[&str]) -> Parsed<Self> {
        let Some((key, _)) = self.entries.iter().find(|(key, _)| !known.contains(key)) else {
            return Ok(self);
        };
        let mut problem =
            Problem::new(Code::Parse, &self.at.key(key), format!("unknown key `{key}`"));
        problem.on_key().hint(suggest::hint(key, known.iter().copied()));
        Err(Box::new(problem))
    }

    pub fn get(&self, key: &str) -> Option<Entry<'a>> {
        self.entries.get(key).map(|item| Entry { at: self.at.key(key), part: Part::Item(item) })
    }

    pub fn required(&self, key: &str) -> Parsed<Entry<'a>> {
        self.get(key).ok_or_else(|| {
            let at = self.at.key(key);
            Box::new(Problem::new(Code::Parse, &at, format!("`{at}` is missing")))
        })
    }

    pub fn optional<T>(&self, key: &str, read: fn(Entry<'a>) -> Parsed<T>) -> Parsed<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The map under `key`, which is empty if the key is left out.
    pub fn map<T>(
        &self,
        key: &str,
        read: fn(Entry<'a>) -> Parsed<T>,
    ) -> Parsed<IndexMap<String, T>> {
        self.get(key).map_or_else(|| Ok(IndexMap::new()), |entry| entry.map(read))
    }
}
