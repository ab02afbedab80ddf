//! Replaces secrets, and nothing else, before text reaches a provider or a file.
//!
//! Masking too much is a fault as well: what is hidden from a decision cannot be judged. So no rule
//! here runs on past the point where a shell would start another command.
//!
//! This is one linear scan, not a set of regular expressions, because compiling those would take
//! longer than the whole hook.

mod assignments;
mod declarations;
mod private_keys;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::{Map, Value};

use crate::value::prefix;

pub const MASK: &str = "<redacted>";

/// Ends a string of which only the start was kept.
pub const CUT_MARK: &str = " [cut]";

pub fn text(text: &str) -> Cow<'_, str> {
    start(text, usize::MAX)
}

/// As [`text`], for sentences, where what follows `token:` is more often a word than a secret.
pub fn prose(text: &str) -> Cow<'_, str> {
    let mut secrets = find(text);
    secrets.retain(|found| !assignments::is_plain_word(text, found.clone()));
    replace(text, secrets)
}

/// The first `limit` bytes, masked. Half of a secret may not look like one, so the scan goes on past
/// the cut for as far as any rule looks ahead.
fn start(whole: &str, limit: usize) -> Cow<'_, str> {
    let text = prefix(whole, limit);
    let mut secrets = find(prefix(whole, limit.saturating_add(assignments::LONGEST_SECRET)));
    secrets.retain(|secret| secret.start < text.len());
    replace(text, secrets)
}

fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = private_keys::find(text);
    find_in_words(text, &mut secrets);
    secrets
}

fn replace(text: &str, mut secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for (position, secret) in secrets.into_iter().enumerate() {
        if secret.start > done || position == 0 {
            masked.push_str(&text[done..secret.start]);
            masked.push_str(MASK);
        }
        done = done.max(secret.end);
    }
    masked.push_str(&text[done.min(text.len())..]);
    if masked == text { Cow::Borrowed(text) } else { Cow::Owned(masked) }
}

/// A masked copy of `value`, or `None` if it holds no secret. Only then is nothing copied.
pub fn value(value: &Value) -> Option<Value> {
    within(value, usize::MAX)
}

/// As [`value`], but a string over `limit` bytes is also cut and marked, without being read to its end.
pub fn within(value: &Value, limit: usize) -> Option<Value> {
    match value {
        Value::String(content) => changed(content, limit).map(Value::from),
        Value::Array(items) => {
            let flags = [""].into_iter().chain(items.iter().map(assignments::flag_named));
            let masked: Vec<_> =
                flags.zip(items).map(|(flag, item)| field_within(flag, item, limit)).collect();
            masked.iter().any(Option::is_some).then(|| {
                items
                    .iter()
                    .zip(masked)
                    .map(|(item, new)| new.unwrap_or_else(|| item.clone()))
                    .collect()
            })
        }
        Value::Object(fields) => masked_fields(fields, limit).map(Value::Object),
        _ => None,
    }
}

/// As [`value`], for one that stands under `key`, which may show it to be a secret.
pub(crate) fn field(key: &str, value: &Value) -> Option<Value> {
    field_within(key, value, usize::MAX)
}

fn field_within(key: &str, value: &Value, limit: usize) -> Option<Value> {
    match assignments::mask_field(key, value) {
        Some(masked) => (*value != masked).then(|| masked.into()),
        None => within(value, limit),
    }
}

fn changed(original: &str, limit: usize) -> Option<String> {
    if original.len() > limit {
        return Some(start(original, limit.saturating_sub(CUT_MARK.len())).into_owned() + CUT_MARK);
    }
    match text(original) {
        Cow::Owned(masked) => Some(masked),
        Cow::Borrowed(_) => None,
    }
}

fn masked_fields(fields: &Map<String, Value>, limit: usize) -> Option<Map<String, Value>> {
    // As in `{"name": "API_KEY", "value": …}`.
    let named = || fields.get("name").or(fields.get("key")).and_then(Value::as_str);
    let meaning = |key| if key == "value" { named().unwrap_or(key) } else { key };
    let masked: Vec<_> = (fields.iter())
        .map(|(key, value)| (changed(key, limit), field_within(meaning(key), value, limit)))
        .collect();
    if masked.iter().all(|(key, value)| key.is_none() && value.is_none()) {
        return None;
    }
    let pairs = fields.iter().zip(masked).enumerate();
    let rebuilt = pairs.map(|(position, ((key, value), (new_key, new_value)))| {
        // Two secret keys must not become one.
        let key = new_key.map_or_else(|| key.clone(), |masked| format!("{masked}-{position}"));
        (key, new_value.unwrap_or_else(|| value.clone()))
    });
    Some(rebuilt.collect())
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The end of the run of bytes from `start` that `belongs` accepts.
fn run_end(text: &str, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + text.as_bytes()[start..].iter().take_while(|byte| belongs(**byte)).count()
}

/// Whether an escaped line break or tab, as JSON and `printf` write them, starts at `at`.
fn is_escaped_space(text: &str, at: usize) -> bool {
    matches!(text.as_bytes()[at..], [b'\\', b'n' | b'r' | b't', ..])
}

fn find_in_words(text: &str, secrets: &mut Vec<Range<usize>>) {
    let (mut at, mut seen) = (0, assignments::ShellWord::default());
    while let Some(&byte) = text.as_bytes().get(at) {
        if !is_word_byte(byte) {
            at += if is_escaped_space(text, at) { 2 } else { 1 };
            continue;
        }
        let word = at..run_end(text, at, is_word_byte);
        at = word.end;
        let found = [tokens::find(text, word.clone()), assignments::find(text, word, &mut seen)];
        for secret in found.into_iter().flatten().filter(|secret| !secret.is_empty()) {
            // The name in `https://TOKEN:password@host` is skipped over below, and may be secret too.
            let passed = at.min(secret.start)..secret.start;
            let name =
                passed.start + text[passed].find(|c: char| c.is_ascii_alphanumeric()).unwrap_or(0);
            secrets.extend(tokens::find(text, name..run_end(text, name, is_word_byte)));
            at = at.max(secret.end);
            secrets.push(secret);
        }
    }
}
