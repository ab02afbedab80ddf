//! Where a call is made, and paths resolved as text against that.

use serde::{Deserialize, Serialize};

use crate::glob;
use crate::word::Word;

/// macOS reaches the first two through symlinks to the others.
const SHARED_TEMPORARY: [&str; 4] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];

/// Where a call is made. Every path is absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The directory that the call starts in.
    pub cwd: String,
    /// The workspace's root, and that of the linked worktree holding the call, if any.
    pub roots: Vec<String>,
    /// `$HOME`. Without one, `~` resolves to `/~`, which is outside every workspace.
    pub home: Option<String>,
    /// `$TMPDIR`. Without one, it resolves to `/tmp`.
    pub tmpdir: Option<String>,
}

impl Place {
    /// Makes `path` absolute and removes `.` and `..`, as text. A leading `~` is the home directory.
    pub fn resolve(&self, path: &str) -> String {
        match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                join(self.home(), rest.trim_start_matches('/'))
            }
            _ => join(&self.cwd, path),
        }
    }

    /// A resolved `path`, relative to the innermost root that holds it: `.` for the root itself.
    pub fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = below(path, self.root_of(path)?)?.trim_start_matches('/');
        Some(if rest.is_empty() { "." } else { rest })
    }

    pub(crate) fn home(&self) -> &str {
        usable(self.home.as_deref()).unwrap_or("/~")
    }

    pub(crate) fn tmpdir(&self) -> &str {
        usable(self.tmpdir.as_deref()).unwrap_or("/tmp")
    }

    /// The innermost root that is or holds `dir`.
    pub(crate) fn root_of(&self, dir: &str) -> Option<&str> {
        self.roots().filter(|root| below(dir, root).is_some()).max_by_key(|root| root.len())
    }

    /// What `<outside>` means for `operand`, given to a command that acts in `dir`.
    pub(crate) fn is_outside(&self, dir: &str, operand: &Word) -> bool {
        if operand.text.is_empty() || operand.names_no_file {
            return false;
        }
        let path = join(dir, &operand.text);
        let glob = operand.absolute_glob(dir);
        let takes_whole = |kept: &str| {
            below(kept, &path).is_some() || glob.as_ref().is_some_and(|glob| covers(glob, kept))
        };
        let temporary = || SHARED_TEMPORARY.into_iter().chain([self.tmpdir()]);
        if self.roots().chain([self.home()]).any(takes_whole)
            || temporary().any(|dir| takes_whole(dir) && self.root_of(dir).is_none())
        {
            return true;
        }
        // The innermost holder decides: a home under /tmp is not scratch space, but a workspace
        // under that home is still the workspace.
        let depth = |holder: &str| below(&path, holder).map(|_| holder.len());
        let inside = self.roots().chain(temporary()).filter_map(depth).max();
        inside.is_none() || depth(self.home()) > inside
    }

    fn roots(&self) -> impl Iterator<Item = &str> {
        self.roots.iter().map(|root| usable(Some(root)).unwrap_or("/"))
    }
}

fn usable(dir: Option<&str>) -> Option<&str> {
    dir.map(|dir| dir.trim_end_matches('/')).filter(|dir| dir.starts_with('/'))
}

/// Resolves `path` against the absolute `dir`.
pub(crate) fn join(dir: &str, path: &str) -> String {
    let dir = if path.starts_with('/') { "" } else { dir };
    let mut joined = String::with_capacity(dir.len() + path.len() + 1);
    for component in dir.split('/').chain(path.split('/')) {
        match component {
            "" | "." => {}
            ".." => joined.truncate(joined.rfind('/').unwrap_or(0)),
            name => joined.extend(["/", name]),
        }
    }
    if joined.is_empty() {
        joined.push('/');
    }
    joined
}

/// The rest of `path`, from its slash on, if it is `dir` or lies under it.
pub(crate) fn below<'a>(path: &'a str, dir: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(dir.trim_end_matches('/'))?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

/// Whether the absolute `glob` can expand to `dir` or to one of its ancestors.
fn covers(glob: &str, dir: &str) -> bool {
    let mut names = dir.split('/');
    glob.split('/').all(|part| names.next().is_some_and(|name| glob::matches_entry(part, name)))
}
