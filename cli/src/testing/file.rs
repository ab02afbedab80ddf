//! Reads a test file, and places its mistakes in its text.

use std::collections::BTreeSet;
use std::ops::Range;

use nav_engine::diagnostic::Code;
use nav_engine::{Catalogue, Diagnostic, Set};
use serde::Deserialize;
use toml_edit::{Document, Item};

use super::case::Case;
use super::check::{self, Mistake};

pub struct TestFile {
    /// Each with the line that names it.
    pub cases: Vec<(usize, Case)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    case: Vec<Case>,
}

impl TestFile {
    /// `sets` are those whose flows the cases will run.
    pub fn read(
        path: &str,
        bytes: &[u8],
        sets: &[&Set],
        catalogue: &Catalogue,
    ) -> Result<Self, Vec<Diagnostic>> {
        let whole = |message| Diagnostic::in_file(path, Code::Parse, message);
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| vec![whole("the file is not UTF-8 text".to_owned())])?;
        let lines = Lines::of(text);
        let unreadable = |message: &str, span| {
            vec![lines.place(whole(message.trim().replace("unknown field", "unknown key")), span)]
        };
        let document = Document::parse(text).map_err(|it| unreadable(it.message(), it.span()))?;
        let written: Written =
            toml_edit::de::from_str(text).map_err(|it| unreadable(it.message(), it.span()))?;
        if written.case.is_empty() {
            let empty = Diagnostic::in_file(path, Code::Schema, "the file has no cases");
            return Err(vec![empty.with_hint("add a [[case]], or delete the file")]);
        }

        let (mut cases, mut diagnostics, mut names) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (index, case) in written.case.into_iter().enumerate() {
            let table = document.get("case").and_then(|cases| cases.get(index));
            let span_of = |key: &str| {
                let (key, item) = table.and_then(Item::as_table_like)?.get_key_value(key)?;
                item.span().or(key.span())
            };
            let mut mistakes = check::mistakes(&case, sets, catalogue);
            if !names.insert(case.name.clone()) {
                let message = "an earlier case has this name".to_owned();
                mistakes.push(Mistake { key: "name", message, hint: None });
            }
            diagnostics.extend(mistakes.into_iter().map(|Mistake { key, message, hint }| {
                let diagnostic = Diagnostic::in_file(path, Code::Schema, message);
                let diagnostic =
                    Diagnostic { path: format!("case[{index}].{key}"), hint, ..diagnostic };
                lines.place(diagnostic, span_of(key))
            }));
            cases.push((lines.number(span_of("name").unwrap_or_default().start), case));
        }
        if diagnostics.is_empty() { Ok(Self { cases }) } else { Err(diagnostics) }
    }
}

struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl<'t> Lines<'t> {
    fn of(text: &'t str) -> Self {
        let later = text.match_indices('\n').map(|(at, _)| at + 1);
        Self { text, starts: std::iter::once(0).chain(later).collect() }
    }

    fn number(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    fn place(&self, diagnostic: Diagnostic, span: Option<Range<usize>>) -> Diagnostic {
        let Some(span) = span else { return diagnostic };
        let span =
            self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end);
        let line = self.number(span.start);
        let column = self.text[self.starts[line - 1]..span.start].chars().count() + 1;
        Diagnostic { line: Some(line), column: Some(column), span: Some(span), ..diagnostic }
    }
}
