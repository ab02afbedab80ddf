//! Outlines YAML whose line at the cursor may be half typed.

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::outline::{CURSOR, Outline, Role, Word};

/// What the cursor's line may lack.
const ENDINGS: [&str; 8] = ["", "\"", "'", " }", "]", "\" }", "' }", "\"]"];

pub fn outline(text: &str, cursor: Option<usize>) -> Outline {
    let Some(at) = cursor.filter(|at| text[*at..].starts_with(CURSOR)) else {
        return scan(text, cursor).unwrap_or_else(|partial| *partial);
    };
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[at..].find('\n').map_or(text.len(), |length| at + length);
    // A word alone on its line would be read as a value, but is the start of a key.
    let colon = (!text[start..end].contains([':', '{', '[', '#'])).then_some(":");
    let mut best = None;
    for ending in colon.into_iter().chain(ENDINGS) {
        match scan(&[&text[..end], ending, &text[end..]].concat(), cursor) {
            Ok(whole) => return whole,
            Err(partial) => best = best.or(Some(*partial).filter(|it| it.focus.is_some())),
        }
    }
    best.unwrap_or_default()
}

enum Open {
    List { items: usize },
    Map { awaits_value: bool },
}

/// The error holds what came before the first mistake.
fn scan(text: &str, cursor: Option<usize>) -> Result<Outline, Box<Outline>> {
    // The parser counts characters.
    let offsets: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    let byte = |index: usize| offsets.get(index).copied().unwrap_or(text.len());
    let (mut outline, mut open) = (Outline::around(cursor), Vec::new());
    // One key or index for each of `open`.
    let mut path: Vec<String> = Vec::new();
    for event in Parser::new_from_str(text) {
        let Ok((event, span)) = event else { return Err(Box::new(outline)) };
        let is_alias = matches!(event, Event::Alias(_));
        let (opened, scalar) = match event {
            Event::SequenceStart(..) => (Some(Open::List { items: 0 }), None),
            Event::MappingStart(..) => (Some(Open::Map { awaits_value: false }), None),
            Event::Scalar(text, style, ..) => (None, Some((text.into_owned(), style))),
            Event::Alias(_) => (None, None),
            Event::SequenceEnd | Event::MappingEnd => {
                open.pop();
                path.pop();
                continue;
            }
            _ => continue,
        };
        let mut role = Role::Value;
        match open.last_mut().zip(path.last_mut()) {
            Some((Open::List { items }, step)) => {
                *step = items.to_string();
                *items += 1;
            }
            Some((Open::Map { awaits_value }, step)) => {
                *awaits_value = !*awaits_value;
                if *awaits_value {
                    role = Role::Key;
                    *step = scalar.as_ref().map(|(key, _)| key.clone()).unwrap_or_default();
                }
            }
            None => {}
        }
        if is_alias {
            outline.make(&path).is_alias = true;
        }
        if let Some((content, style)) = scalar.filter(|(it, _)| !matches!(it.as_str(), "" | "~")) {
            let end = byte(span.end.index());
            let raw = without_properties(&text[byte(span.start.index()).min(end)..end]);
            let (start, raw) = (end - raw.len(), raw.trim_end());
            let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
            let span = match is_quoted {
                true => start + 1..start + 1 + quoted_length(raw),
                false => start..start + raw.len(),
            };
            outline.add(&path, role, Word { text: content, span, is_quoted });
        }
        if let Some(opened) = opened {
            open.push(opened);
            path.push(String::new());
        }
    }
    Ok(outline)
}

/// The parser's span for a scalar starts at its anchor or tag, which a comment may follow.
fn without_properties(mut raw: &str) -> &str {
    while raw.starts_with(['&', '!', '#']) {
        let is_comment = raw.starts_with('#');
        let ends = |c: char| if is_comment { c == '\n' } else { c.is_whitespace() };
        raw = raw.trim_start_matches(|c| !ends(c)).trim_start();
    }
    raw
}

/// The bytes between the quotes. The parser's span runs on past them, into a comment.
fn quoted_length(raw: &str) -> usize {
    let mut bytes = raw.bytes().enumerate().peekable();
    let quote = bytes.next().map(|(_, quote)| quote);
    while let Some((at, byte)) = bytes.next() {
        let escapes = match quote {
            Some(b'"') => byte == b'\\',
            _ => byte == b'\'' && bytes.peek().is_some_and(|(_, next)| *next == byte),
        };
        if escapes {
            bytes.next();
        } else if Some(byte) == quote {
            return at - 1;
        }
    }
    raw.len().saturating_sub(1)
}
