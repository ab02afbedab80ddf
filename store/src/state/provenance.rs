//! The commit that a set came from.
//!
//! It never decides what may run. So it is kept out of the generation file, which every event has
//! to verify, and losing it costs no more than a needless notice.

use std::path::PathBuf;

use nav_trust::Digest;
use nav_trust::format::Format;
use serde::{Deserialize, Serialize};

use super::{Layer, SetId, State};
use crate::files::{self, Durability, read_private};
use crate::git::{Commit, Repository};
use crate::{Result, Workspace};

const PROVENANCE: Format = Format { kind: "provenance", version: 1 };

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub digest: Digest,
    /// `None` before the first commit.
    pub commit: Option<Commit>,
    /// If not, the set is that commit's with changes on top.
    pub is_committed: bool,
}

impl Provenance {
    /// Of the set `digest`, which is saved in the repository's worktree.
    pub fn of_saved(repository: &Repository, digest: Digest) -> Result<Self> {
        let commit = repository.head()?;
        let committed = commit.map(|head| repository.at(head)?.saved()).transpose()?;
        let is_committed = committed.is_some_and(|committed| committed.digest() == digest);
        Ok(Self { digest, commit, is_committed })
    }

    /// Whether the set `saved` in `workspace` is from before this one. What git cannot show is not.
    pub fn supersedes(&self, workspace: &Workspace, saved: Digest) -> bool {
        let Some(commit) = self.commit.filter(|_| saved != self.digest) else { return false };
        Repository::open(workspace).and_then(|git| git.is_older(saved, commit)).unwrap_or(false)
    }
}

impl State {
    pub fn provenance(&self, layer: &Layer) -> Option<Provenance> {
        self.read_provenance(SetId::of(&layer.origin), layer.digest?)
    }

    /// A crash may have left the record of the set that ran before.
    pub(super) fn read_provenance(&self, id: SetId, digest: Digest) -> Option<Provenance> {
        let file = read_private(&self.provenance_path(id)).ok()?;
        PROVENANCE.decode(&file).ok().filter(|kept: &Provenance| kept.digest == digest)
    }

    pub(super) fn write_provenance(&self, id: SetId, provenance: &Provenance) -> Result<()> {
        if self.read_provenance(id, provenance.digest) == Some(*provenance) {
            return Ok(());
        }
        let bytes = PROVENANCE.encode(provenance)?;
        files::replace(&self.provenance_path(id), &bytes, Durability::Cached)
    }

    pub(super) fn provenance_path(&self, id: SetId) -> PathBuf {
        self.path("commits").join(id.file_name())
    }
}
