//! Checks a config file key by key, so that one pass finds every mistake, each with its span.

use std::ops::Range;

use jsonc_parser::ast::{Object, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use nav_engine::diagnostic::Code;
use nav_engine::{Diagnostic, Set, suggest};
use serde_json::{Map, Value, json};

use super::Config;

pub(in crate::sources) struct Checked<'a> {
    file: &'a str,
    text: &'a str,
    /// The keys that `nav` reads and whose values are valid.
    pub(super) known: Value,
    mistakes: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Checked<'a> {
    pub fn of(file: &'a str, bytes: &'a [u8]) -> Self {
        let text = str::from_utf8(bytes).unwrap_or_default();
        let mut checked =
            Self { file, text, known: json!({}), mistakes: Vec::new(), warnings: Vec::new() };
        if text.len() < bytes.len() {
            let mistake = Diagnostic::in_file(file, Code::Parse, "the file is not UTF-8 text");
            checked.mistakes.push(mistake.with_hint("save it as UTF-8"));
        } else if let Some(root) = checked.parse() {
            checked.known = checked.block(&root, &json!(Config::default()), &[]);
        }
        checked
    }

    pub fn report(self, set: &mut Set) {
        set.diagnostics.extend(self.mistakes);
        set.warnings.extend(self.warnings);
    }

    pub(super) fn without_defaults(mut self) -> Value {
        fn prune(value: &mut Value, default: &Value) -> bool {
            let Value::Object(block) = value else { return value != default };
            block.retain(|key, value| prune(value, &default[key]));
            !block.is_empty()
        }
        prune(&mut self.known, &json!(Config::default()));
        self.known
    }

    /// The parser that knows spans takes more than JSON, so the strict one has the first word.
    fn parse(&mut self) -> Option<Object<'a>> {
        let (span, message) = match serde_json::from_str::<Value>(self.text) {
            Err(error) => {
                let lines = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
                let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
                let message = error.to_string();
                let cause = message.split(" at line ").next().unwrap_or_default();
                (at..at + 1, format!("the file is not valid JSON: {cause}"))
            }
            Ok(_) => {
                let parsed =
                    parse_to_ast(self.text, &CollectOptions::default(), &ParseOptions::default());
                match parsed.map(|parsed| parsed.value) {
                    Ok(Some(Node::Object(root))) => return Some(root),
                    Ok(_) => (0..1, "the file is not a JSON object".to_owned()),
                    Err(error) => (0..1, format!("the file is not valid JSON: {}", error.kind())),
                }
            }
        };
        self.mistakes.push(self.placed(Code::Parse, &[], span, message));
        None
    }

    /// `defaults` is the same block with every key that `nav` reads.
    fn block(&mut self, block: &Object<'_>, defaults: &Value, above: &[&str]) -> Value {
        let mut known = Map::new();
        for member in &block.properties {
            let (key, span) = (member.name.as_str(), member.value.start()..member.value.end());
            let path = [above, &[key]].concat();
            match (defaults.get(key), &member.value) {
                (None, _) => {
                    // Navigator has many more keys, so only a likely slip is worth a word.
                    let keys = defaults.as_object().into_iter().flat_map(Map::keys);
                    if let Some(meant) = suggest::nearest(key, keys.map(String::as_str))
                        && meant.len().abs_diff(key.len()) <= 1
                        && meant.chars().next() == key.to_lowercase().chars().next()
                    {
                        let message = format!("`{key}` is not read; did you mean `{meant}`?");
                        let span = member.name.start()..member.name.end();
                        self.warnings.push(self.placed(Code::Unsupported, &path, span, message));
                    }
                }
                (Some(inner @ Value::Object(_)), Node::Object(object)) => {
                    known.insert(key.to_owned(), self.block(object, inner, &path));
                }
                (Some(default), _) => {
                    let value: Value =
                        serde_json::from_str(&self.text[span.clone()]).unwrap_or_default();
                    let alone = path.iter().rfold(value.clone(), |inner, key| json!({*key: inner}));
                    if !default.is_object() && serde_json::from_value::<Config>(alone).is_ok() {
                        known.insert(key.to_owned(), value);
                    } else {
                        let message =
                            format!("`{}` must be {}", path.join("."), wanted(key, default));
                        self.mistakes.push(self.placed(Code::Schema, &path, span, message));
                    }
                }
            }
        }
        known.into()
    }

    fn placed(&self, code: Code, path: &[&str], span: Range<usize>, message: String) -> Diagnostic {
        let span =
            self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end);
        let before = &self.text[..span.start];
        Diagnostic {
            path: path.join("."),
            line: Some(before.matches('\n').count() + 1),
            column: Some(before.rsplit('\n').next().unwrap_or_default().chars().count() + 1),
            span: Some(span),
            ..Diagnostic::in_file(self.file, code, message)
        }
    }
}

fn wanted(key: &str, default: &Value) -> &'static str {
    match default {
        Value::Bool(_) => "true or false",
        Value::Number(number) if number.is_f64() => "a number from 0 to 1",
        Value::Number(_) if matches!(key, "max_iterations" | "stagnation_threshold") => {
            "a whole number, at least 1"
        }
        Value::Number(_) => "a whole number, at least 0",
        Value::String(_) => "a string",
        Value::Null => "a string or null",
        Value::Array(_) => "an array of strings",
        Value::Object(_) => "an object",
    }
}
