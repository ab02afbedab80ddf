//! `glob` patterns: gitignore's rules, extended to paths outside the workspace and to URLs.
//!
//! Git's own matcher tests each name. The walk over names is done here, because it must cover a
//! match on any parent directory in one pass, and must not allocate.

use std::iter::once;

use gix_glob::wildmatch::Mode;
use serde::{Deserialize, Serialize};

use crate::Setting;
use crate::diagnostic::TextError;

/// Git's matcher gives up at 64.
const MOST_STARS: usize = 32;

/// Names that are as likely to mean the machine's directory as the workspace's.
const SYSTEM_DIRECTORIES: &str = "Applications Library System Users Volumes bin boot dev etc home lib \
    mnt opt private proc root run sbin srv sys tmp usr var";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Glob<S> {
    start: Start,
    /// With `/` between them. None is empty, and the last is not `**`.
    names: S,
    needs_directory: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Start {
    /// `name` and `**/a/b`
    Anywhere,
    /// `a/b` and `./name`
    Workspace,
    /// `/a/b`
    WorkspaceOrMachine,
    /// `//a/b`
    Machine,
    /// `~/a/b`
    Home,
}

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
            [name] if start == Start::WorkspaceOrMachine && is_system_directory(name) => {
                let hint = format!(
                    "write `./{rest}` for the workspace's, or `//{rest}` for the machine's"
                );
                return Err(refuse(("could mean either of two directories", &hint)));
            }
            _ => {}
        }
        Ok(Self { start, names: names.join("/"), needs_directory: rest.ends_with('/') })
    }

    pub fn borrowed(&self) -> Glob<&str> {
        Glob { start: self.start, names: &self.names, needs_directory: self.needs_directory }
    }
}

fn is_system_directory(name: &str) -> bool {
    SYSTEM_DIRECTORIES.split(' ').any(|known| known == name)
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

fn wildmatch_name(glob: &[u8], name: &[u8], mode: Mode) -> bool {
    gix_glob::wildmatch(glob.into(), name.into(), mode)
}

fn names_of(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

/// How names are compared.
#[derive(Clone, Copy)]
struct Rules {
    ignores_case: bool,
    /// A match on the last name is not enough.
    needs_more: bool,
}

impl Glob<&str> {
    /// `may_be_directory` says how to take the last name of `element`.
    pub fn matches(&self, element: &str, setting: &Setting, may_be_directory: bool) -> bool {
        let (place, own) = (&setting.place, self.names.split('/'));
        let needs_more = self.needs_directory && !may_be_directory && !element.ends_with('/');
        let rules = Rules { ignores_case: setting.ignores_case, needs_more };
        let path = if element.starts_with('/') { place.relative(element) } else { None };
        let path = path.unwrap_or(element);
        let is_outside = path.starts_with('/');
        let in_workspace = || {
            !is_outside
                && (rules.leads(own.clone(), names_of(path)) || self.matches_url(path, rules))
        };
        let from = |base| self.matches_from(base, path, &place.roots, rules);
        match self.start {
            Start::Anywhere => {
                rules.leads(once("**").chain(own.clone()), names_of(path))
                    || self.matches_url(path, rules)
            }
            Start::Workspace => in_workspace(),
            Start::WorkspaceOrMachine => in_workspace() || from("/"),
            Start::Machine => from("/"),
            Start::Home => match path.strip_prefix("~/").or(path.strip_prefix("/~/")) {
                Some(below) => rules.leads(own.clone(), names_of(below)),
                None => place.home.as_deref().is_some_and(from),
            },
        }
    }

    /// Matches from the absolute directory `base`. A path in the workspace counts only if the
    /// pattern spells out the workspace's own, or `/tmp/**` would take in one that lies there.
    fn matches_from(&self, base: &str, path: &str, roots: &[String], rules: Rules) -> bool {
        let own = self.names.split('/');
        if path.starts_with('/') {
            return rules.past(base, names_of(path)).is_some_and(|below| rules.leads(own, below));
        }
        roots.iter().any(|root| {
            let rest = rules.past(root, names_of(base).chain(own.clone()));
            rules.past(base, names_of(root)).is_some()
                && rest.is_some_and(|rest| rules.leads(rest, names_of(path)))
        })
    }

    /// Tries a URL without its user, port, query and fragment, with and without its scheme.
    fn matches_url(&self, url: &str, rules: Rules) -> bool {
        let is_scheme = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
        let Some(rest) = url.trim_start_matches(is_scheme).strip_prefix("://") else {
            return false;
        };
        let scheme = &url[..url.len() - rest.len() - 2];
        let rest = rest.split(['?', '#']).next().unwrap_or(rest);
        let (authority, path) = rest.split_once(['/', '\\']).unwrap_or((rest, ""));
        let address = authority.rsplit('@').next().unwrap_or(authority);
        let host = address.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':');
        // A bare host has the empty page, so that `https://host/*` covers it.
        let page = names_of(path).chain(names_of(path).next().is_none().then_some(""));
        let any_depth = (self.start == Start::Anywhere).then_some("**");
        let own = any_depth.into_iter().chain(self.names.split('/'));
        [Some(address), host].into_iter().flatten().any(|host| {
            let names = once(host).chain(page.clone());
            rules.leads(own.clone(), once(scheme).chain(names.clone()))
                || rules.leads(own.clone(), names)
        })
    }
}

impl Rules {
    /// Whether `globs` match the leading `names`. Only the latest `**` is ever retried, so for a
    /// given pattern the time is linear.
    fn leads<'g, 'n>(
        self,
        mut globs: impl Iterator<Item = &'g str> + Clone,
        mut names: impl Iterator<Item = &'n str> + Clone,
    ) -> bool {
        let mut retry = None;
        while let Some(glob) = globs.next() {
            if glob == "**" {
                retry = Some((globs.clone(), names.clone()));
                continue;
            }
            let Some(name) = names.next() else { return false };
            if !self.accepts(glob, name) {
                let Some((after_stars, untried)) = &mut retry else { return false };
                untried.next();
                (globs, names) = (after_stars.clone(), untried.clone());
            }
        }
        !self.needs_more || names.next().is_some()
    }

    fn accepts(self, glob: &str, name: &str) -> bool {
        let under = |mode| wildmatch_name(glob.as_bytes(), name.as_bytes(), mode);
        // When it folds case, git's matcher finds nothing for `[A]`.
        under(Mode::empty()) || (self.ignores_case && under(Mode::IGNORE_CASE))
    }

    /// The rest of `names`, if they start with those of `dir`.
    fn past<'n, N: Iterator<Item = &'n str>>(self, dir: &str, mut names: N) -> Option<N> {
        let is_same = |a: &str, b: &str| a == b || (self.ignores_case && a.eq_ignore_ascii_case(b));
        names_of(dir)
            .all(|own| names.next().is_some_and(|name| is_same(own, name)))
            .then_some(names)
    }
}
