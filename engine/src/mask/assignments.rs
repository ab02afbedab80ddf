//! Secrets that are known by what stands before them: a name, a flag, a header or a URL's user.

use std::ops::Range;

use serde_json::Value;

use super::{MASK, declarations, run_end};

/// A name that ends in one of these, in any case, holds a secret.
const SECRET_ENDINGS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "cookie",
    "_pass",
    "_pwd",
    "apikey",
    "api_key",
    "api-key",
    "accesskey",
    "access_key",
    "access-key",
    "secretkey",
    "secret_key",
    "secret-key",
    "privatekey",
    "private_key",
    "secret_key_base",
];

/// Bounds each look ahead, so that the scan stays linear.
pub(super) const LONGEST_SECRET: usize = 8192;

fn ends_with(name: &str, ending: &str) -> bool {
    let tail = name.len().checked_sub(ending.len()).map(|start| &name.as_bytes()[start..]);
    tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending.as_bytes()))
}

fn is_secret_name(name: &str) -> bool {
    // Every word is asked, and its last letters rule out nearly all.
    let Some(tail) = name.as_bytes().last_chunk::<3>() else { return false };
    let tail = tail.map(|byte| byte.to_ascii_lowercase());
    (SECRET_ENDINGS.iter())
        .any(|ending| ending.as_bytes().last_chunk() == Some(&tail) && ends_with(name, ending))
}

fn is_authorization(name: &str) -> bool {
    ends_with(name, "authorization")
}

/// `$TOKEN` and `$(…)` say where a secret comes from, which a decision may need to see.
fn is_reference(value: &str) -> bool {
    let is_variable = |rest: &str| {
        let name = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !name.starts_with('$')
    };
    value.starts_with('`')
        || value
            .strip_prefix('$')
            .is_some_and(|rest| rest.starts_with(['(', '{']) || is_variable(rest))
}

/// The flag that the next item of an argument list would be the value of.
pub(super) fn flag_named(item: &Value) -> &str {
    item.as_str().filter(|flag| flag.starts_with("--") && !flag.contains(' ')).unwrap_or_default()
}

/// The masked text of a JSON field whose key says that it is a secret.
pub(super) fn mask_field(key: &str, value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) if !text.is_empty() && !is_reference(text) => text.as_str(),
        Value::Number(_) => "",
        _ => return None,
    };
    if is_authorization(key) {
        let scheme = after_scheme(text, 0);
        return (!is_reference(&text[scheme..])).then(|| format!("{}{MASK}", &text[..scheme]));
    }
    is_secret_name(key).then(|| MASK.to_owned())
}

/// The secret that `word` introduces, if it does.
pub(super) fn find(text: &str, word: Range<usize>, seen: &mut ShellWord) -> Option<Range<usize>> {
    let text = &text[..text.floor_char_boundary(word.end + LONGEST_SECRET)];
    let (name, rest) = (&text[word.clone()], &text[word.end..]);
    if rest.starts_with("://") {
        return url_password(text, word.end + 3);
    }
    let is_secret = is_secret_name(name);
    if is_secret && let Some(start) = declarations::value_start(text, word.clone()) {
        return value(text, start, b",}", seen);
    }
    if let Some(start) = after_separator(text, word.end) {
        if is_authorization(name) {
            return unquoted(
                text,
                after_scheme(text, start + quote_at(text, start).len()),
                b",",
                seen,
            );
        }
        let is_shell_style = rest.starts_with('=') && start == word.end + 1;
        if is_secret {
            return value(text, start, if is_shell_style { b"" } else { b",}" }, seen);
        }
        if name.ends_with("_KEY") {
            return value(text, start, b",}", seen).filter(|key| could_be_key(&text[key.clone()]));
        }
    }
    if name.starts_with("-p") && !text[..word.start].ends_with(['.', '/', '=']) {
        return short_password(text, word, seen);
    }
    if !rest.starts_with([' ', '=']) {
        return None;
    }
    let next = run_end(text, word.end + 1, |byte| byte == b' ');
    match name {
        "Bearer" => unquoted(text, next, b",", seen).filter(|token| token.len() >= 16),
        "-u" | "--user" => {
            let both = value(text, next, b"", seen)?;
            let password = both.start + text[both.clone()].find(':')? + 1..both.end;
            // `docker run -u 1000:1000` names a user and a group.
            let is_group = text[password.clone()].bytes().all(|byte| byte.is_ascii_digit());
            (!is_group
                && !is_reference(&text[password.clone()])
                && !text[password.clone()].starts_with("//"))
            .then_some(password)
        }
        _ if !is_secret || text[next..].starts_with('-') => None,
        _ if name.starts_with("--") || is_being_set(text, word.start) => {
            value(text, next, b"", seen)
        }
        _ => None,
    }
}

/// Whether `found` is a short word in lower case after a colon. No token is, but a password may be.
pub(super) fn is_plain_word(text: &str, found: Range<usize>) -> bool {
    let (before, word) = (&text[..found.start], text[found].trim_end_matches(['.', '?', '!', ':']));
    let Some(name) = before.trim_end_matches("Bearer ").strip_suffix(": ") else { return false };
    let is_password =
        ["password", "passwd", "passphrase", "_pass", "_pwd"].iter().any(|it| ends_with(name, it));
    match is_password {
        true => ["str", "string", "String", "text", "required", "optional"].contains(&word),
        false => word.len() <= 12 && word.bytes().all(|byte| byte.is_ascii_lowercase()),
    }
}

/// Most variables that end in `_KEY` hold a short name or a path.
fn could_be_key(value: &str) -> bool {
    value.len() >= 12 && !value.starts_with(['/', '~', '.']) && !value.contains([' ', '$'])
}

/// The words of the same simple command that stand before `at`, nearest first.
fn words_before(text: &str, at: usize) -> impl Iterator<Item = &str> {
    const FARTHEST: usize = 120;
    let near = &text[text.ceil_char_boundary(at.saturating_sub(FARTHEST))..at];
    near.rsplit(['\n', ';', '&', '|']).next().unwrap_or_default().split(' ').rev()
}

/// As in `aws configure set NAME VALUE` and `npm config set //host/:NAME VALUE`.
fn is_being_set(text: &str, name: usize) -> bool {
    let mut before = words_before(text, name).skip(1);
    before.next() == Some("set") && before.next().is_some_and(|word| word.starts_with("config"))
}

/// The value of `-p`, for the programs to which that is a password.
fn short_password(text: &str, flag: Range<usize>, seen: &mut ShellWord) -> Option<Range<usize>> {
    let is_attached = !text[flag.start + 2..].starts_with(' ');
    let takes_it = |(distance, word): (usize, &str)| match word.rsplit('/').next() {
        Some("sshpass") => distance == 1,
        Some("login") => !is_attached,
        // Apart from the flag, the word is the name of a database.
        Some("mysql" | "mysqldump" | "mysqladmin" | "mariadb") => is_attached,
        _ => false,
    };
    let start = flag.start + 2 + usize::from(!is_attached);
    words_before(text, flag.start)
        .enumerate()
        .any(takes_it)
        .then(|| value(text, start, b"", seen))?
}

/// The quote at `at`, which is escaped if the text is itself inside JSON. Empty if there is none.
fn quote_at(text: &str, at: usize) -> &'static str {
    ["\"", "'", "\\\""].into_iter().find(|quote| text[at..].starts_with(quote)).unwrap_or("")
}

/// Where the value starts, if the name that ends at `at` is being assigned to.
fn after_separator(text: &str, at: usize) -> Option<usize> {
    let is_blank = |byte| matches!(byte, b' ' | b'\t');
    let at = at + quote_at(text, at).len();
    let at = run_end(text, at + usize::from(text[at..].starts_with(']')), is_blank);
    let length = match text.as_bytes()[at..] {
        [b'=', b'=', ..] | [b':', b':', ..] | [b':', b'-' | b'?' | b'+', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => 2,
        [b'=', b' ', ..] if !text[..at].ends_with([' ', '\t']) => return None,
        [b'=' | b':', ..] => 1,
        _ => return None,
    };
    Some(run_end(text, at + length, is_blank))
}

/// Passes over `Bearer `, `Basic ` and the like.
fn after_scheme(text: &str, at: usize) -> usize {
    const SCHEMES: [&str; 8] =
        ["bearer", "basic", "token", "digest", "negotiate", "apikey", "bot", "oauth"];
    let end = run_end(text, at, |byte| byte.is_ascii_alphabetic());
    let is_scheme = SCHEMES.iter().any(|scheme| text[at..end].eq_ignore_ascii_case(scheme));
    let is_short_word = (1..=8).contains(&(end - at));
    if (is_scheme || is_short_word) && text[end..].starts_with(' ') {
        return run_end(text, end, |byte| byte == b' ');
    }
    at
}

fn value(text: &str, at: usize, also_ends: &[u8], seen: &mut ShellWord) -> Option<Range<usize>> {
    let quote = quote_at(text, at);
    if quote.is_empty() {
        return unquoted(text, at, also_ends, seen).filter(|found| {
            let is_call = text[found.end..].starts_with('(');
            !is_call && !matches!(&text[found.clone()], "true" | "false" | "null" | "None")
        });
    }
    let start = at + quote.len();
    let line = text[start..].split('\n').next().unwrap_or_default();
    let is_unescaped = |end: &usize| quote == "'" || !line[..*end].ends_with('\\');
    let Some(end) = line.match_indices(quote).map(|(end, _)| end).find(is_unescaped) else {
        return unquoted(text, start, also_ends, seen);
    };
    // The quote may have closed a string, not opened one, and commands would follow it.
    let mut content = &line[..end];
    if content.contains(' ') {
        content = content.split([';', '&', '|']).next().unwrap_or_default();
    }
    if quote != "'" {
        content = content
            .split('`')
            .next()
            .and_then(|start| start.split("$(").next())
            .unwrap_or_default();
    }
    let is_value = !content.starts_with(' ') && (quote == "'" || !is_reference(content));
    is_value.then_some(start..start + content.len())
}

/// The latest stretch of text found to hold nothing that ends a shell word. One word may hold many
/// names, as `-u=-u=-u=…` does, and is still read only once.
#[derive(Default)]
pub(super) struct ShellWord(Range<usize>);

impl ShellWord {
    fn end_from(&mut self, text: &str, start: usize) -> usize {
        let goes_on = |byte: u8| !byte.is_ascii_whitespace() && !b"\"'`\\;&|<>()".contains(&byte);
        let from = if self.0.contains(&start) { self.0.end.min(text.len()) } else { start };
        self.0 = start..run_end(text, from, goes_on);
        self.0.end
    }
}

fn unquoted(
    text: &str,
    start: usize,
    also_ends: &[u8],
    seen: &mut ShellWord,
) -> Option<Range<usize>> {
    let end = seen.end_from(text, start);
    let earlier = also_ends.iter().filter_map(|byte| text[start..end].find(char::from(*byte)));
    let end = earlier.min().map_or(end, |length| start + length);
    let end = end - usize::from(text[start..end].ends_with('$') && text[end..].starts_with('('));
    (!is_reference(&text[start..])).then_some(start..end)
}

fn url_password(text: &str, authority: usize) -> Option<Range<usize>> {
    let end = run_end(text, authority, |byte| {
        !byte.is_ascii_whitespace() && !b"/\"'`\\<>".contains(&byte)
    });
    let user_info = &text[authority..authority + text[authority..end].rfind('@')?];
    let password = authority + user_info.find(':')? + 1..authority + user_info.len();
    (!is_reference(&text[password.clone()])).then_some(password)
}
