//! Where source code and configuration put the value of a name, other than right after it.

use std::ops::Range;

use super::run_end;

/// The start of the value of `name`, if the text has one of these forms.
pub(super) fn value_start(text: &str, name: Range<usize>) -> Option<usize> {
    let rest = &text[name.end..];
    let value = after_type(rest)
        .or_else(|| on_the_next_line(rest))
        .or_else(|| in_a_pair(rest))
        .or_else(|| rest.strip_prefix('>').filter(|_| text[..name.start].ends_with('<')))
        .or_else(|| {
            text[..name.start].ends_with("#define ").then(|| rest.trim_start_matches(' '))
        })?;
    Some(text.len() - value.len())
}

fn is_quoted(text: &&str) -> bool {
    text.starts_with(['"', '\''])
}

/// `NAME: &str = "…"`
fn after_type(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix(": ")?;
    let is_in_type = |byte: u8| byte.is_ascii_alphanumeric() || b"_&'<>[]|.? ".contains(&byte);
    rest[run_end(rest, 0, is_in_type)..].strip_prefix("= ").filter(is_quoted)
}

/// A quoted value below `NAME =`, or a lone word below YAML's `NAME: |`. To a shell the latter is a
/// pipe, so anything that reads like a command stays in sight.
fn on_the_next_line(rest: &str) -> Option<&str> {
    let sign = rest.trim_start_matches(' ');
    let sign = &sign[..run_end(sign, 0, |byte| b"=:|>- ".contains(&byte))];
    let below = rest.trim_start_matches(' ')[sign.len()..].strip_prefix(['\r', '\n'])?.trim_start();
    let word = run_end(below, 0, |byte| !byte.is_ascii_whitespace());
    match sign.trim_end() {
        "=" | ":" => Some(below).filter(|below| is_quoted(below) && !below[..word].ends_with(':')),
        ": |" | ": |-" | ": >" | ": >-" => {
            (word >= 8 && !below[word..].starts_with(' ')).then_some(below)
        }
        _ => None,
    }
}

/// `name: NAME` and then `value: …`
fn in_a_pair(rest: &str) -> Option<&str> {
    let key = rest.trim_start_matches(['"', '\'', ',', ' ', '\r', '\n']).strip_prefix("value")?;
    Some(key.trim_start_matches('"').strip_prefix(':')?.trim_start_matches(' '))
}
