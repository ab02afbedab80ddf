//! Says where the files that a call names really are.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Workspace;
use crate::workspace::canonical;

/// No real path is this deep, and resolving costs the square of the depth.
const DEEPEST: usize = 128;

/// One name of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Located {
    pub absolute: PathBuf,
    /// The workspace, or the worktree of its clone, that holds it.
    pub root: Option<PathBuf>,
}

impl Located {
    /// The path as flows see it: relative to its root, if it has one.
    pub fn name(&self) -> String {
        let relative = self.root.as_ref().and_then(|root| self.absolute.strip_prefix(root).ok());
        match relative.unwrap_or(&self.absolute).to_string_lossy() {
            name if name.is_empty() => ".".to_owned(),
            name => name.into_owned(),
        }
    }
}

/// Locates paths against one workspace.
pub struct Locator<'a> {
    root: Option<&'a Path>,
    clone: OnceCell<Option<PathBuf>>,
}

impl<'a> Locator<'a> {
    /// `root` must be canonical.
    pub fn new(root: Option<&'a Path>) -> Self {
        Self { root, clone: OnceCell::new() }
    }

    /// The workspace, or the worktree of its clone, that is or holds `path`.
    pub fn root_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let root = self.root?;
        let clone = || self.clone.get_or_init(|| Workspace::worktree_at(root).map(|own| own.clone));
        let is_sibling = |dir: &Path| {
            Workspace::worktree_at(dir).is_some_and(|other| Some(other.clone) == *clone())
        };
        let too_deep = path.components().count().saturating_sub(DEEPEST);
        path.ancestors().skip(too_deep).find(|dir| *dir == root || is_sibling(dir))
    }

    /// An absolute path and, if a symlink leads elsewhere, that place too: a rule may name either.
    pub fn locate(&self, path: &Path) -> Vec<Located> {
        let at = |path: &Path| Located {
            absolute: path.to_owned(),
            root: self.root_of(path).map(Path::to_owned),
        };
        let (named, real) = (at(path), followed(path));
        if real == path {
            return vec![named];
        }
        let real = at(&real);
        // The workspace itself was reached through a link, which is no second name for the file.
        if real.root.is_some() && (named.root.is_none() || named.name() == real.name()) {
            return vec![real];
        }
        vec![named, real]
    }

    /// Whether the workspace's file system takes `A` for `a`.
    pub fn ignores_case(&self) -> bool {
        let exists = |root: &Path, name| root.join(name).symlink_metadata().is_ok();
        cfg!(target_os = "macos") && self.root.is_none()
            || self.root.is_some_and(|root| exists(root, ".GIT") || exists(root, ".WITHNAV"))
    }
}

/// A write through a dangling link creates its target, so such a link is followed too.
fn followed(path: &Path) -> PathBuf {
    if path.components().count() > DEEPEST {
        return path.to_owned();
    }
    match (fs::read_link(path), path.parent()) {
        (Ok(target), Some(folder)) => canonical(&folder.join(target)),
        _ => canonical(path),
    }
}

/// The names in a directory, or `None` if it is not one.
pub fn entries(dir: &str) -> Option<Vec<String>> {
    let names = fs::read_dir(dir).ok()?.flatten();
    Some(names.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
}
