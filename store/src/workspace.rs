//! Finds the workspace that a directory belongs to.
//!
//! Only files are consulted, never `GIT_DIR` or its kin: a git hook or an editor may have set those
//! for another repository.

use std::fs;
use std::path::{Path, PathBuf};

use gix::discover::path::{from_gitdir_file, from_plain_file_relative_to_file};

/// The folder that holds a workspace's definitions.
pub const DEFINITIONS: &str = ".withnav";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    /// Canonical.
    pub root: PathBuf,
    /// What the worktrees of one clone share: its common git directory. Outside git, the root.
    pub clone: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    MainWorktree,
    LinkedWorktree,
    Folder,
}

impl Workspace {
    /// The git worktree around `dir` or, outside git, the nearest folder with definitions.
    pub fn find(dir: &Path) -> Option<Self> {
        let dir = canonical(dir);
        let has_definitions = |root: &&Path| fs::symlink_metadata(root.join(DEFINITIONS)).is_ok();
        (dir.ancestors().find_map(Self::worktree_at))
            .or_else(|| dir.ancestors().find(has_definitions).map(Self::folder))
    }

    pub fn folder(root: &Path) -> Self {
        Self { root: root.to_owned(), clone: root.to_owned(), kind: Kind::Folder }
    }

    /// The worktree whose root is exactly `root`, which must be canonical.
    pub fn worktree_at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let metadata = fs::metadata(&dot_git).ok()?;
        let git_dir = if metadata.is_file() { from_gitdir_file(&dot_git).ok()? } else { dot_git };
        fs::symlink_metadata(git_dir.join("HEAD")).ok()?;
        let (common, kind) = match from_plain_file_relative_to_file(&git_dir.join("commondir")) {
            Some(Ok(common)) => (common, Kind::LinkedWorktree),
            _ => (git_dir, Kind::MainWorktree),
        };
        Some(Self { root: root.to_owned(), clone: canonical(&common), kind })
    }
}

/// `path` with its symlinks resolved, as far as it exists.
pub fn canonical(path: &Path) -> PathBuf {
    let resolve = |existing: &Path| {
        let mut resolved = existing.canonicalize().ok()?;
        resolved.extend(path.strip_prefix(existing).ok()?);
        Some(resolved)
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}
