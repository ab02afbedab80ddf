//! What a `match` node does: finds the first case with a pattern that its input matches.

mod glob;
mod regex;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::glob::Glob;
pub(crate) use self::regex::{Literal, Regex, RegexError};
use crate::Event;
use crate::shell::{self, Script, Unknown};
use crate::value::prefix;

/// How much of a word or element a finding keeps.
const QUOTE_BYTES: usize = 256;
const MOST_QUOTED_WORDS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Matcher {
    /// By position in the node's inputs.
    pub input: usize,
    /// Each has the port at its own position. `none` and `unknown` follow.
    pub cases: Vec<Case>,
    pub wrappers: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Case {
    Shell(Patterns<shell::Pattern>),
    Glob(Patterns<Glob<String>>),
    Regex(Patterns<Regex>),
}

/// Each pattern as written and as compiled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Patterns<P> {
    pub any: Vec<(String, P)>,
    pub except: Vec<(String, P)>,
}

/// Why a node took its port. Its quotes are not masked.
#[derive(Clone, Debug)]
pub(crate) enum Finding<'m> {
    Hit(Hit<'m>),
    Unknown(Unknown),
}

#[derive(Clone, Debug)]
pub(crate) struct Hit<'m> {
    pub pattern: &'m str,
    pub excused_by: Option<&'m str>,
    /// The words of the simple command, or the one element.
    pub subject: Vec<String>,
    /// The parts of the subject that the pattern asked for.
    pub words: Vec<String>,
}

impl Matcher {
    pub fn none_port(&self) -> usize {
        self.cases.len()
    }

    pub fn unknown_port(&self) -> usize {
        self.cases.len() + 1
    }

    pub fn reads_shell(&self) -> bool {
        self.cases.iter().any(|case| matches!(case, Case::Shell(_)))
    }

    /// The port that `input` takes, and why.
    pub fn run(
        &self,
        input: Option<&Value>,
        event: &Event,
    ) -> Result<(usize, Option<Finding<'_>>), RegexError> {
        let mut texts = Vec::new();
        any_text(input, &mut |text| {
            texts.push(text);
            false
        });
        let mut scripts: Option<Vec<Cow<'_, Script>>> = None;
        let mut excused = None;
        for (port, case) in self.cases.iter().enumerate() {
            let hit = match case {
                Case::Shell(patterns) => {
                    let parse = |text: &&str| event.script_of(text, &self.wrappers);
                    let scripts = scripts.get_or_insert_with(|| texts.iter().map(parse).collect());
                    let commands = scripts.iter().flat_map(|script| script.commands());
                    patterns.find(commands, event, &mut excused)
                }
                Case::Glob(patterns) => patterns.find(texts.iter().copied(), event, &mut excused),
                Case::Regex(patterns) => patterns.find(texts.iter().copied(), event, &mut excused),
            };
            if let Some(hit) = hit? {
                return Ok((port, Some(Finding::Hit(hit))));
            }
        }
        Ok(match scripts.iter().flatten().find_map(|script| script.unknown()) {
            Some(unknown) => (self.unknown_port(), Some(Finding::Unknown(unknown.clone()))),
            None => (self.none_port(), excused.map(Finding::Hit)),
        })
    }
}

/// Whether `test` holds for any string in `value`, at any depth. Keys are not tested.
pub(crate) fn any_text<'v>(
    value: Option<&'v Value>,
    test: &mut dyn FnMut(&'v str) -> bool,
) -> bool {
    match value {
        Some(Value::String(text)) => test(text),
        Some(Value::Array(items)) => items.iter().any(|item| any_text(Some(item), test)),
        Some(Value::Object(fields)) => fields.values().any(|field| any_text(Some(field), test)),
        _ => false,
    }
}

/// The matched parts of a subject, if it matches.
type Words = Result<Option<Vec<String>>, RegexError>;

/// One kind of pattern.
pub(crate) trait Test {
    type Subject: ?Sized;

    fn test(&self, text: &str, subject: &Self::Subject, event: &Event, is_except: bool) -> Words;

    fn quote(subject: &Self::Subject) -> Vec<String>;
}

fn quote(text: &str) -> String {
    prefix(text, QUOTE_BYTES).to_owned()
}

impl Test for shell::Pattern {
    type Subject = shell::Command;

    fn test(&self, _: &str, command: &shell::Command, event: &Event, _: bool) -> Words {
        let words = self.matches(command, &event.setting().place);
        Ok(words.map(|words| words.iter().map(|word| quote(word)).collect()))
    }

    fn quote(command: &shell::Command) -> Vec<String> {
        let words = std::iter::once(command.program()).chain(command.arguments());
        words.take(MOST_QUOTED_WORDS).map(quote).collect()
    }
}

impl Test for Glob<String> {
    type Subject = str;

    fn test(&self, _: &str, element: &str, event: &Event, is_except: bool) -> Words {
        // Nothing says whether a path is a directory, so the doubt goes against the exception.
        let is_match = self.borrowed().matches(element, event.setting(), !is_except);
        Ok(is_match.then(|| vec![quote(element)]))
    }

    fn quote(element: &str) -> Vec<String> {
        vec![quote(element)]
    }
}

impl Test for Regex {
    type Subject = str;

    fn test(&self, pattern: &str, element: &str, _: &Event, _: bool) -> Words {
        Ok(self.find(pattern, element)?.map(|found| vec![quote(found)]))
    }

    fn quote(element: &str) -> Vec<String> {
        vec![quote(element)]
    }
}

impl<P: Test> Patterns<P> {
    /// The first subject that a pattern matches and no exception does. The first that an exception
    /// does match is left in `excused`.
    fn find<'m, 's>(
        &'m self,
        subjects: impl Iterator<Item = &'s P::Subject>,
        event: &Event,
        excused: &mut Option<Hit<'m>>,
    ) -> Result<Option<Hit<'m>>, RegexError>
    where
        P::Subject: 's,
    {
        for subject in subjects {
            let first = |patterns: &'m [(String, P)], is_except| {
                let test = |(text, pattern): &'m (String, P)| {
                    let words = pattern.test(text, subject, event, is_except).transpose()?;
                    Some(words.map(|words| (text.as_str(), words)))
                };
                patterns.iter().find_map(test).transpose()
            };
            let Some((pattern, words)) = first(&self.any, false)? else { continue };
            let excused_by = first(&self.except, true)?.map(|(text, _)| text);
            let hit = || Hit { pattern, excused_by, subject: P::quote(subject), words };
            if excused_by.is_none() {
                return Ok(Some(hit()));
            }
            excused.get_or_insert_with(hit);
        }
        Ok(None)
    }
}
