//! Globs with `*`, `?`, `[a-z]` and backslash escapes, matched straight from their text.

/// Whether `glob` matches all of `text`. `*` crosses `/`.
///
/// Only the latest `*` is ever retried, so for a given glob the time is linear in the text.
pub(crate) fn matches(glob: &str, text: &str) -> bool {
    let (mut glob, mut text) = (glob, text);
    let mut retry: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = glob.strip_prefix('*') {
            if rest.is_empty() {
                return true;
            }
            glob = rest;
            retry = Some((glob, text));
            continue;
        }
        let Some((next, rest)) = split_first(text) else { return glob.is_empty() };
        if let Some(after) = step(glob, next) {
            (glob, text) = (after, rest);
            continue;
        }
        let Some((after_star, tried)) = retry else { return false };
        let Some((_, untried)) = split_first(tried) else { return false };
        (glob, text) = (after_star, untried);
        retry = Some((glob, text));
    }
}

/// Whether the shell would expand one component of a path to the directory entry `name`.
pub(crate) fn matches_entry(glob: &str, name: &str) -> bool {
    // No file name is this long, and trying such a glob on every entry would be slow.
    const LONGEST_GLOB: usize = 1024;
    let hidden = name.starts_with('.') && !glob.starts_with('.');
    !hidden && glob.len() <= LONGEST_GLOB && matches(glob, name)
}

/// The only text that `glob` matches, if it has no wildcard.
pub(crate) fn literal(glob: &str) -> Option<String> {
    let mut text = String::with_capacity(glob.len());
    let mut chars = glob.chars();
    while let Some(next) = chars.next() {
        match next {
            '*' | '?' | '[' => return None,
            '\\' => text.extend(chars.next()),
            _ => text.push(next),
        }
    }
    Some(text)
}

/// A glob that matches only `text`.
pub(crate) fn escape(text: &str) -> String {
    let mut glob = String::with_capacity(text.len());
    text.chars().for_each(|next| push_escaped(&mut glob, next));
    glob
}

pub(crate) fn push_escaped(glob: &mut String, literal: char) {
    if matches!(literal, '*' | '?' | '[' | '\\') {
        glob.push('\\');
    }
    glob.push(literal);
}

/// What keeps `glob` from meaning what it seems to.
pub(crate) fn flaw(mut glob: &str) -> Option<&'static str> {
    while let Some((next, rest)) = split_first(glob) {
        glob = match next {
            '\\' => match split_first(rest) {
                Some((_, rest)) => rest,
                None => return Some("ends in a backslash; write `\\\\` for a literal one"),
            },
            '[' => match class(rest, '\0') {
                Some(Class { sound: true, rest, .. }) => rest,
                Some(_) => {
                    return Some(
                        "has a bad `[…]`; list characters or rising ranges, as `[a-z0-9]`",
                    );
                }
                None => return Some("has an unclosed `[`; write `\\[` for a literal one"),
            },
            _ => rest,
        };
    }
    None
}

fn split_first(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    Some((chars.next()?, chars.as_str()))
}

/// The rest of `glob`, if its first element matches `wanted`.
fn step(glob: &str, wanted: char) -> Option<&str> {
    let (first, rest) = split_first(glob)?;
    match first {
        '?' => Some(rest),
        '[' => match class(rest, wanted) {
            Some(class) => class.holds.then_some(class.rest),
            None => (wanted == '[').then_some(rest),
        },
        '\\' => split_first(rest).and_then(|(literal, rest)| (literal == wanted).then_some(rest)),
        _ => (first == wanted).then_some(rest),
    }
}

struct Class<'a> {
    holds: bool,
    /// False for a falling range or a named class such as `[:digit:]`.
    sound: bool,
    rest: &'a str,
}

/// Reads the class that follows a `[`, unless it is never closed.
fn class(glob: &str, wanted: char) -> Option<Class<'_>> {
    fn member(glob: &str) -> Option<(char, &str)> {
        split_first(glob.trim_prefix('\\'))
    }
    let negated = glob.strip_prefix(['!', '^']);
    let mut glob = negated.unwrap_or(glob);
    let (mut holds, mut sound) = (false, true);
    loop {
        sound &= !glob.starts_with("[:");
        let (low, rest) = member(glob)?;
        let (high, rest) = match rest.strip_prefix('-') {
            Some(end) if !end.starts_with(']') => member(end)?,
            _ => (low, rest),
        };
        holds |= (low..=high).contains(&wanted);
        sound &= low <= high;
        match rest.strip_prefix(']') {
            Some(rest) => return Some(Class { holds: holds != negated.is_some(), sound, rest }),
            None => glob = rest,
        }
    }
}
