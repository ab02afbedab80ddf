//! `glob` patterns: gitignore's rules, extended to paths outside the workspace and to URLs.
//!
//! Git's own matcher tests each name. The walk over names is done here, because it must cover a
//! match on any parent directory in one pass, and should not allocate.

mod parse;
mod url;

use std::iter::once;

use gix_glob::wildmatch::Mode;
use serde::{Deserialize, Serialize};

use self::url::Url;
use crate::Setting;
use crate::shell::Place;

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
    pub fn borrowed(&self) -> Glob<&str> {
        Glob { start: self.start, names: &self.names, needs_directory: self.needs_directory }
    }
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
        let resolved = resolved(element, place);
        let element = resolved.as_deref().unwrap_or(element);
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
    fn matches_url(&self, text: &str, rules: Rules) -> bool {
        let Some(url) = Url::split(text) else { return false };
        // A bare host has the empty page, so that `https://host/*` covers it.
        let empty_page = names_of(url.path).next().is_none().then_some("");
        let any_depth = (self.start == Start::Anywhere).then_some("**");
        let own = any_depth.into_iter().chain(self.names.split('/'));
        url.hosts().any(|host| {
            let names = once(&*host).chain(names_of(url.path)).chain(empty_page);
            rules.leads(own.clone(), once(url.scheme).chain(names.clone()))
                || rules.leads(own.clone(), names)
        })
    }
}

/// `element` without its `..`, if it has any. A tool's own arguments come unresolved.
fn resolved(element: &str, place: &Place) -> Option<String> {
    let climbs = |path: &str| path.split('/').any(|name| name == "..");
    match Url::split(element) {
        Some(url) => climbs(url.path).then(|| url.with_path(&place.resolve(url.path))),
        None => climbs(element).then(|| place.resolve(element)),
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
