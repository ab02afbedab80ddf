//! The generation file, the per-set files that repeat it, and which set applies where.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nav_trust::format::Format;
use nav_trust::{Digest, PublicKey};
use serde::{Deserialize, Serialize};

use super::State;
use super::snapshots::Snapshot;
use crate::files::{names_in, read_private};
use crate::workspace::Kind;
use crate::{Damage, Workspace};

pub(super) const GENERATION: Format = Format { kind: "generation", version: 1 };
pub(super) const SET: Format = Format { kind: "set", version: 1 };

/// Names a set by the digest of its root, so that even a ruined file shows where a set ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetId(Digest);

impl SetId {
    pub fn of(root: &Path) -> Self {
        Self(Digest::of(root.as_os_str().as_bytes()))
    }

    pub fn global() -> Self {
        Self::of(Path::new(""))
    }

    pub(super) fn file_name(self) -> String {
        self.0.hex()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Generation {
    pub number: u64,
    pub sets: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub id: SetId,
    /// `None` for the global set, and for a lost one whose file no longer says.
    pub place: Option<Place>,
    /// The generation that published it.
    pub since: u64,
    /// `None` if a set ran here, but which one could not be verified.
    pub snapshot: Option<Snapshot>,
    /// What `.nav-config.local.json` said at the reload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub local: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    pub root: PathBuf,
    pub clone: PathBuf,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    /// A main worktree, or a folder outside git.
    Main,
    Linked,
    /// A worktree of a bare clone, which has no main one.
    OfBare,
}

impl Entry {
    pub fn digest(&self) -> Option<Digest> {
        self.snapshot.as_ref().map(|snapshot| snapshot.digest)
    }

    /// All that decides what runs.
    pub fn content(&self) -> (Option<Digest>, Option<&str>) {
        (self.digest(), self.local.as_deref())
    }
}

impl Place {
    pub fn of(workspace: &Workspace) -> Self {
        let role = match workspace.kind {
            Kind::LinkedWorktree if crate::git::is_bare(&workspace.clone) => Role::OfBare,
            Kind::LinkedWorktree => Role::Linked,
            _ => Role::Main,
        };
        Self { root: workspace.root.clone(), clone: workspace.clone.clone(), role }
    }

    /// A whole clone that is gone may only be unmounted, and must find its guards when it is back.
    pub fn is_removed_worktree(&self) -> bool {
        let is_gone = matches!(self.root.try_exists(), Ok(false));
        self.role != Role::Main && is_gone && self.clone.is_dir()
    }
}

impl Generation {
    pub fn entry(&self, id: SetId) -> Option<&Entry> {
        self.sets.iter().find(|entry| entry.id == id)
    }

    /// The set of the nearest ancestor of `dir` that has one, and that ancestor.
    pub fn nearest<'d>(&self, dir: &'d Path) -> Option<(&Entry, &'d Path)> {
        let global = SetId::global();
        if self.sets.iter().all(|entry| entry.id == global) {
            return None;
        }
        dir.ancestors().find_map(|root| Some((self.at(root)?, root)))
    }

    /// The set that runs at exactly `root`: its own or, in a linked worktree, its clone's.
    pub fn at(&self, root: &Path) -> Option<&Entry> {
        self.entry(SetId::of(root)).or_else(|| {
            let linked =
                Workspace::worktree_at(root).filter(|found| found.kind == Kind::LinkedWorktree)?;
            let lends = |entry: &&Entry| match &entry.place {
                Some(place) => place.clone == linked.clone && place.role != Role::Linked,
                None => main_root(&linked.clone).is_some_and(|root| entry.id == SetId::of(root)),
            };
            self.sets.iter().filter(lends).max_by_key(|entry| entry.since)
        })
    }
}

/// The root of a clone's main worktree, in the usual layout.
pub(super) fn main_root(clone: &Path) -> Option<&Path> {
    clone.parent().filter(|_| clone.ends_with(".git"))
}

impl State {
    pub(super) fn generation_path(&self) -> PathBuf {
        self.path("generation")
    }

    pub(super) fn set_path(&self, id: SetId) -> PathBuf {
        self.path("sets").join(id.file_name())
    }

    pub(super) fn set_ids(&self) -> Result<Vec<SetId>, Damage> {
        let folder = self.path("sets");
        let names = names_in(&folder).map_err(|error| Damage::from_io(&folder, &error))?;
        Ok(names.iter().filter_map(|name| Digest::from_hex(name)).map(SetId).collect())
    }

    pub(super) fn read_set(&self, id: SetId, key: &PublicKey) -> Result<Entry, Damage> {
        let path = self.set_path(id);
        let entry: Entry =
            SET.open(&read_private(&path)?, key).map_err(|error| Damage::new(&path, error))?;
        (entry.id == id)
            .then_some(entry)
            .ok_or_else(|| Damage::new(&path, crate::DamageKind::Altered))
    }

    /// An entry that says only that a set ran, and where, as far as its file still tells.
    pub(super) fn lost_entry(&self, id: SetId) -> Entry {
        let file = crate::files::read(&self.set_path(id), crate::files::Links::Refuse, 1 << 20);
        let claimed = file.ok().and_then(|(file, _)| SET.peek::<Entry>(&file).ok());
        let place =
            claimed.and_then(|entry| entry.place).filter(|place| SetId::of(&place.root) == id);
        Entry { id, place, since: 0, snapshot: None, local: None }
    }
}
