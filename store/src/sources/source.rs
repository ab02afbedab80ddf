//! Somewhere that a set can be read from: a folder, a commit or the index.

use std::io;
use std::path::Path;

use crate::files::{self, Links};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Symlink,
    Submodule,
}

/// Paths are relative, with `/` between folders. The empty path is the top folder.
pub(crate) trait Source {
    fn kind(&self, path: &str) -> Option<Kind>;
    /// Sorted. A folder that is not there has none.
    fn names(&self, folder: &str) -> io::Result<Vec<String>>;
    /// Fails for anything but a regular file of at most `limit` bytes.
    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>>;

    /// A symlink or submodule that is `path` or leads to it. Either could bring in bytes that are
    /// not in the repository's own history.
    fn detour<'p>(&self, path: &'p str) -> Option<(&'p str, &'static str)> {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.filter(|end| *end > 0).find_map(|end| match self.kind(&path[..end])? {
            Kind::Symlink => Some((&path[..end], "symlink")),
            Kind::Submodule => Some((&path[..end], "submodule")),
            Kind::File | Kind::Folder => None,
        })
    }
}

pub(crate) struct Disk<'a> {
    pub base: &'a Path,
    pub links: Links,
}

impl<'a> Disk<'a> {
    pub fn strict(base: &'a Path) -> Self {
        Self { base, links: Links::Refuse }
    }
}

impl Source for Disk<'_> {
    fn kind(&self, path: &str) -> Option<Kind> {
        let full = self.base.join(path);
        let own = full.symlink_metadata().ok()?;
        Some(match self.links {
            Links::Follow if full.is_dir() => Kind::Folder,
            Links::Refuse if own.is_symlink() => Kind::Symlink,
            Links::Refuse if own.is_dir() && full.join(".git").exists() => Kind::Submodule,
            Links::Refuse if own.is_dir() => Kind::Folder,
            _ => Kind::File,
        })
    }

    fn names(&self, folder: &str) -> io::Result<Vec<String>> {
        files::names_in(&self.base.join(folder))
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        files::read(&self.base.join(path), self.links, limit).map(|(bytes, _)| bytes)
    }
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Editors and file managers leave hidden files such as `.#guard.toml` beside real ones.
pub(super) fn is_listed(name: &str, extension: &str) -> bool {
    name.ends_with(extension) && !name.starts_with('.')
}
