//! What nav's git hooks need to know of a repository.

use std::fs;
use std::path::PathBuf;

use nav_trust::Digest;

use super::{Repository, failed, options};
use crate::Result;
use crate::workspace::canonical;

/// In the worktree's own git directory, so that it goes when the worktree does.
const LAST_SEEN: &str = "nav-last-seen";

impl Repository {
    /// Where git looks for this worktree's hooks.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        // Here `GIT_CONFIG_GLOBAL` and its kin do count: git will heed them too.
        let git = options(gix::sec::Permission::Allow).open(&self.root);
        let git = git.map_err(failed(&self.root))?;
        let configured = git.config_snapshot().trusted_path("core.hooksPath");
        Ok(canonical(&match configured.map_err(failed(&self.root))? {
            Some(path) => self.root.join(&*path),
            None => self.git.common_dir().join("hooks"),
        }))
    }

    /// Whether a rebase has commits still to apply, so that the files are not yet what they will be.
    pub fn is_rebasing(&self) -> bool {
        let git_dir = self.git.git_dir();
        let todo = fs::read(git_dir.join("rebase-merge/git-rebase-todo")).unwrap_or_default();
        let is_step = |line: &str| !(line.is_empty() || line.starts_with('#') || line == "noop");
        String::from_utf8_lossy(&todo).lines().any(is_step)
    }

    /// Whether the last call in this worktree had another digest. Failing to remember it only
    /// repeats a notice.
    pub fn is_news(&self, digest: Digest) -> bool {
        let (path, text) = (self.git.git_dir().join(LAST_SEEN), digest.to_string());
        let is_news = !fs::read(&path).is_ok_and(|last| last == text.as_bytes());
        if is_news {
            let _ = fs::write(path, text);
        }
        is_news
    }
}
