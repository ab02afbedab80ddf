//! Which set each worktree may run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Digest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Approvals {
    /// At most one for each worktree, oldest first.
    approvals: Vec<Approval>,
    /// Clones whose definitions were turned off on purpose, so that nobody is reminded of them.
    revoked: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Approval {
    worktree: PathBuf,
    clone: PathBuf,
    digest: Digest,
    /// What this worktree approved before. Another worktree's approval cannot bring these back.
    superseded: BTreeSet<Digest>,
}

/// Whether a set may run in a worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Trusted,
    Untrusted,
    Revoked,
}

impl Approvals {
    pub fn standing(&self, worktree: &Path, clone: &Path, digest: Digest) -> Standing {
        let own = self.own(worktree);
        let is_superseded = own.is_some_and(|own| own.superseded.contains(&digest));
        let is_approved = self.of_clone(worktree, clone).any(|approval| approval.digest == digest);
        if is_approved && !is_superseded {
            Standing::Trusted
        } else if self.revoked.contains(clone) {
            Standing::Revoked
        } else {
            Standing::Untrusted
        }
    }

    /// The worktree's last approval or, if it has none, the latest in its clone.
    pub fn last(&self, worktree: &Path, clone: &Path) -> Option<Digest> {
        self.own(worktree).or(self.of_clone(worktree, clone).last()).map(|approval| approval.digest)
    }

    pub fn approve(&mut self, worktree: &Path, clone: &Path, digest: Digest) {
        let mut superseded = BTreeSet::new();
        for earlier in self.approvals.extract_if(.., |approval| approval.worktree == worktree) {
            superseded.extend(earlier.superseded);
            superseded.insert(earlier.digest);
        }
        superseded.remove(&digest);
        self.revoked.remove(clone);
        self.approvals.push(Approval {
            worktree: worktree.into(),
            clone: clone.into(),
            digest,
            superseded,
        });
    }

    pub fn revoke(&mut self, worktree: &Path, clone: &Path) {
        self.approvals.retain(|approval| !approval.is_of(worktree, clone));
        self.revoked.insert(clone.into());
    }

    /// Each worktree with the digest that it approved last.
    pub fn current(&self) -> impl Iterator<Item = (&Path, Digest)> {
        self.approvals.iter().map(|approval| (approval.worktree.as_path(), approval.digest))
    }

    fn own(&self, worktree: &Path) -> Option<&Approval> {
        self.approvals.iter().find(|approval| approval.worktree == worktree)
    }

    fn of_clone(&self, worktree: &Path, clone: &Path) -> impl Iterator<Item = &Approval> {
        self.approvals.iter().filter(move |approval| approval.is_of(worktree, clone))
    }
}

impl Approval {
    /// The worktree counts by itself, since `git init` gives a folder another clone.
    fn is_of(&self, worktree: &Path, clone: &Path) -> bool {
        self.worktree == worktree || self.clone == clone
    }
}
