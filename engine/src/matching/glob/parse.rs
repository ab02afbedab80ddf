//! Reads a glob, refusing what could never match, or not as it seems to.

use gix_glob::wildmatch::Mode;

use super::{Glob, Start, names_of, wildmatch_name};
use crate::diagnostic::TextError;

/// Git's matcher gives up at 64.
const MOST_STARS: usize = 32;

impl Glob<String> {
    pub fn parse(text: &str) -> Result<Self, TextError> {
        let refuse = |(message, hint): (&str, &str)| {
            TextError::new(0..text.len(), format!("the glob `{}` {message}", text.escape_debug()))
                .hint(hint)
        };
        // As in gitignore, spaces at the end count only after a backslash.
        let trimmed = text.trim_end_matches(' ');
        let kept = trimmed.len() + usize::from(trimmed.ends_with('\\'));
        let whole = text.get(..kept).unwrap_or(text);
        if let Some(flaw) = flaw(whole) {
            return Err(refuse(flaw));
        }
        let starts = [
            ("//", Start::Machine),
            ("/", Start::WorkspaceOrMachine),
            ("./", Start::Workspace),
            ("~/", Start::Home),
            ("**/", Start::Anywhere),
        ];
        let marked =
            starts.iter().find_map(|(mark, start)| Some((*start, whole.strip_prefix(mark)?)));
        let (start, rest) = marked.unwrap_or_else(|| {
            let is_anchored = whole.trim_end_matches('/').contains('/');
            (if is_anchored { Start::Workspace } else { Start::Anywhere }, whole)
        });
        let mut names: Vec<&str> = names_of(rest).collect();
        if let Some(flaw) = names.iter().find_map(|name| flaw_in_name(name)) {
            return Err(refuse(flaw));
        }
        match names.as_mut_slice() {
            [] => return Err(refuse(("names nothing", "end it with `**` to match everything"))),
            // What matches a directory matches all below it.
            [.., last @ "**"] => *last = "*",
            _ => {}
        }
        Ok(Self { start, names: names.join("/"), needs_directory: rest.ends_with('/') })
    }
}

/// What keeps a glob from meaning what it seems to, and what to write instead.
fn flaw(glob: &str) -> Option<(&'static str, &'static str)> {
    Some(match glob.as_bytes() {
        [b'!', ..] => ("is a negation", "put it in `except`, or write `\\!` for a name with `!`"),
        [b'#', ..] => ("is a comment to gitignore", "write `\\#` for a name that starts with `#`"),
        _ if glob.starts_with('^') || (glob.ends_with('$') && !glob.ends_with("\\$")) => {
            ("reads as a regular expression", "use `regex`, or put a backslash before `^` or `$`")
        }
        [b' ', ..] => ("starts with a space", "remove it, or write `\\ `"),
        [b'~'] => ("is not expanded", "write `~/**` for everything in the home directory"),
        _ if glob.starts_with("$HOME") || glob.starts_with("${") => {
            ("starts with a variable, which is not expanded", "write `~/` for the home directory")
        }
        _ if glob.contains(char::is_control) => {
            ("holds a control character", "list each pattern by itself, with `/` between names")
        }
        _ => return None,
    })
}

fn flaw_in_name(name: &str) -> Option<(&'static str, &'static str)> {
    if name == ".." {
        return Some(("holds `..`, but paths are resolved", "start it with `/` or `~/` instead"));
    }
    if name.matches('*').count() > MOST_STARS {
        return Some(("has too many `*` in one name", "split it into several patterns"));
    }
    let mut rest = name.as_bytes();
    loop {
        rest = match rest {
            [] => return None,
            [b'\\'] | [b'\\', b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
                return Some(("has a backslash that escapes nothing", "write `/` between names"));
            }
            [b'|', ..] => return Some(("has alternatives", "list each as a pattern of its own")),
            [b'{', after @ ..] if after.contains(&b',') && after.contains(&b'}') => {
                return Some((
                    "has braces, which do not group",
                    "list each as a pattern of its own",
                ));
            }
            [b'[', after @ ..] => match past_class(after) {
                Some(rest) => rest,
                None => {
                    return Some(("has a `[…]` that matches nothing", "write `\\[` for a bracket"));
                }
            },
            [b'\\', _, rest @ ..] | [_, rest @ ..] => rest,
        };
    }
}

/// What follows the class that `after_bracket` goes on with, if that can match any byte.
fn past_class(after_bracket: &[u8]) -> Option<&[u8]> {
    memchr::memchr_iter(b']', after_bracket).take(MOST_STARS).find_map(|end| {
        let class = [b"[", &after_bracket[..=end]].concat();
        let accepts = |byte| wildmatch_name(&class, &[byte], Mode::empty());
        (0..=u8::MAX).any(accepts).then(|| &after_bracket[end + 1..])
    })
}
