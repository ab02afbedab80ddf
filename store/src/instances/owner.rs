//! Names the worktree that instances belong to.
//!
//! A linked worktree goes by its folder in git's own, which `git worktree move` leaves alone. Git
//! gives that folder's name to a later worktree, so the time at which it was added counts too.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use gix::discover::path::from_gitdir_file;
use nav_trust::Digest;

use crate::files::{self, Durability, Links};
use crate::workspace::canonical;

/// Keeps the time, in git's folder, for when a copy or a restore has changed those of its files.
const NOTE: &str = "nav-added";
const TIME_DIGITS: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Owner {
    Root(PathBuf),
    Linked { git_dir: PathBuf, added: Vec<u8> },
}

impl Owner {
    pub fn of(root: &Path) -> Self {
        Self::linked(root).unwrap_or_else(|| Self::Root(root.to_owned()))
    }

    fn linked(root: &Path) -> Option<Self> {
        let dot_git = Some(root.join(".git")).filter(|it| it.is_file())?;
        let git_dir = canonical(&from_gitdir_file(&dot_git).ok()?);
        let noted = files::read(&git_dir.join(NOTE), Links::Refuse, TIME_DIGITS as u64).ok();
        let is_time = |it: &Vec<u8>| it.len() == TIME_DIGITS && it.iter().all(u8::is_ascii_digit);
        let added = noted.map(|(bytes, _)| bytes).filter(is_time).or_else(|| {
            // Git writes this once, and only for a linked worktree.
            let written = fs::metadata(git_dir.join("commondir")).ok()?.modified().ok()?;
            let nanos = written.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
            Some(format!("{nanos:0TIME_DIGITS$}").into_bytes())
        })?;
        Some(Self::Linked { git_dir, added })
    }

    pub fn key(&self) -> String {
        let digest = match self {
            Self::Root(root) => Digest::of(root.as_os_str().as_bytes()),
            Self::Linked { git_dir, added } => {
                Digest::of([git_dir.as_os_str().as_bytes(), added].join(&0))
            }
        };
        digest.hex()
    }

    /// Either the note or git's own time is enough, so a failure is not reported.
    pub fn note(&self) {
        if let Self::Linked { git_dir, added } = self {
            let _ = files::replace(&git_dir.join(NOTE), added, Durability::Cached);
        }
    }
}
