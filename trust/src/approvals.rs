//! Which set each worktree may run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::team::{Objection, Policy, Release, Signer};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Approvals {
    /// At most one for each worktree, oldest first.
    approvals: Vec<Approval>,
    /// Clones whose definitions were turned off on purpose, so that nobody is reminded of them.
    revoked: BTreeSet<PathBuf>,
    /// By clone.
    teams: BTreeMap<PathBuf, Team>,
    /// An earlier store was lost, and with it which serials were accepted and what was revoked.
    follows_loss: bool,
}

/// What a clone has pinned, and the newest signed set that it has accepted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Team {
    pub policy: Policy,
    pub accepted: Option<Accepted>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accepted {
    pub project: String,
    pub serial: u32,
    pub digest: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Approval {
    worktree: PathBuf,
    clone: PathBuf,
    digest: Digest,
    /// The team's signatures let it in. That supersedes like any approval, but grants nothing by
    /// itself, so that it ends when a signer is removed.
    is_signed: bool,
    /// A signer has been unpinned since, so nobody may have vouched for it.
    is_doubted: bool,
    /// What the user last approved by hand in this worktree.
    reviewed: Option<Digest>,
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
    /// An empty store that takes the place of a damaged or missing one.
    pub fn after_loss() -> Self {
        Self { follows_loss: true, ..Self::default() }
    }

    /// By the user's own approvals, whoever signed the set.
    pub fn standing(&self, worktree: &Path, clone: &Path, digest: Digest) -> Standing {
        let own = self.own(worktree);
        let is_superseded = own.is_some_and(|own| own.superseded.contains(&digest));
        let is_approved = (self.of_clone(worktree, clone))
            .any(|approval| approval.digest == digest && !approval.is_signed);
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
        self.latest(worktree, clone).map(|approval| approval.digest)
    }

    /// What to show the untrusted set `digest` against: the last approval or, if the signatures behind
    /// that no longer hold, the last one made by hand.
    pub fn basis(&self, worktree: &Path, clone: &Path, digest: Digest) -> Option<Digest> {
        let last = self.latest(worktree, clone)?;
        if last.is_doubted || last.digest == digest { last.reviewed } else { Some(last.digest) }
    }

    pub fn approve(&mut self, worktree: &Path, clone: &Path, digest: Digest) {
        self.revoked.remove(clone);
        self.supersede(worktree, clone, digest, false);
    }

    fn supersede(&mut self, worktree: &Path, clone: &Path, digest: Digest, is_signed: bool) {
        let (mut superseded, mut reviewed) = (BTreeSet::new(), (!is_signed).then_some(digest));
        for earlier in self.approvals.extract_if(.., |approval| approval.worktree == worktree) {
            superseded.extend(earlier.superseded);
            superseded.insert(earlier.digest);
            reviewed = reviewed.or(earlier.reviewed);
        }
        superseded.remove(&digest);
        self.approvals.push(Approval {
            worktree: worktree.into(),
            clone: clone.into(),
            digest,
            is_signed,
            is_doubted: false,
            reviewed,
            superseded,
        });
    }

    pub fn revoke(&mut self, worktree: &Path, clone: &Path) {
        self.approvals.retain(|approval| !approval.is_of(worktree, clone));
        self.revoked.insert(clone.into());
    }

    pub fn team(&self, clone: &Path) -> Team {
        self.teams.get(clone).cloned().unwrap_or_default()
    }

    pub fn set_team(&mut self, clone: &Path, team: Team) {
        let is_kept = |old: &Signer| team.policy.signers.iter().any(|new| new.key == old.key);
        if !self.team(clone).policy.signers.iter().all(is_kept) {
            let of_clone = self.approvals.iter_mut().filter(|approval| approval.clone == clone);
            of_clone.for_each(|approval| approval.is_doubted = approval.is_signed);
        }
        match team == Team::default() {
            true => self.teams.remove(clone),
            false => self.teams.insert(clone.into(), team),
        };
    }

    /// Why `release`, which enough pinned signers signed, still does not count in this clone.
    pub(crate) fn objection(
        &self,
        worktree: &Path,
        clone: &Path,
        release: &Release,
    ) -> Option<Objection> {
        if self.revoked.contains(clone) {
            return Some(Objection::Revoked);
        }
        // After a loss, a clone's first approval can only be the user's own.
        if self.follows_loss && self.last(worktree, clone).is_none() {
            return Some(Objection::StoreLost);
        }
        self.teams.get(clone)?.accepted.as_ref()?.objection(release)
    }

    /// Remembers a release that counts, so that nothing from before it can come back.
    pub fn accept(&mut self, worktree: &Path, clone: &Path, release: &Release) {
        let (project, digest) = (release.project.clone(), release.manifest.digest());
        self.teams.entry(clone.into()).or_default().accepted =
            Some(Accepted { project, serial: release.serial, digest });
        if self.own(worktree).is_none_or(|own| own.digest != digest) {
            self.supersede(worktree, clone, digest, true);
        }
    }

    /// Every clone that has an approval or a pinned signer, some more than once.
    pub fn clones(&self) -> impl Iterator<Item = &Path> {
        let approved = self.approvals.iter().map(|approval| &approval.clone);
        approved.chain(self.teams.keys()).map(PathBuf::as_path)
    }

    /// Each worktree with the digest that it approved last, and again with the last approved by hand.
    pub fn current(&self) -> impl Iterator<Item = (&Path, Digest)> {
        self.approvals.iter().flat_map(|approval| {
            let digests = [approval.digest].into_iter().chain(approval.reviewed);
            digests.map(|digest| (approval.worktree.as_path(), digest))
        })
    }

    fn latest(&self, worktree: &Path, clone: &Path) -> Option<&Approval> {
        self.own(worktree).or(self.of_clone(worktree, clone).last())
    }

    fn own(&self, worktree: &Path) -> Option<&Approval> {
        self.approvals.iter().find(|approval| approval.worktree == worktree)
    }

    fn of_clone(&self, worktree: &Path, clone: &Path) -> impl Iterator<Item = &Approval> {
        self.approvals.iter().filter(move |approval| approval.is_of(worktree, clone))
    }
}

impl Accepted {
    /// Why `release` cannot follow this one.
    pub fn objection(&self, release: &Release) -> Option<Objection> {
        let (serial, highest) = (release.serial, self.serial);
        if release.project != self.project {
            let (found, pinned) = (release.project.clone(), self.project.clone());
            Some(Objection::OtherProject { found, pinned })
        } else if serial < highest {
            Some(Objection::Older { serial, highest })
        } else {
            let is_reused = serial == highest && release.manifest.digest() != self.digest;
            is_reused.then_some(Objection::Reused(serial))
        }
    }
}

impl Approval {
    /// The worktree counts by itself, since `git init` gives a folder another clone.
    fn is_of(&self, worktree: &Path, clone: &Path) -> bool {
        self.worktree == worktree || self.clone == clone
    }
}
