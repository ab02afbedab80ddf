//! Changes what is trusted and what runs, under the state's lock.
//!
//! Writes are ordered so that a crash between any two leaves the old state or the new: snapshots
//! first, then the removal of per-set files, then the generation file, then the other per-set files,
//! and last the removal of snapshots that nothing names.

use std::collections::HashSet;
use std::fs::{self, File, OpenOptions};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fs4::FileExt;
use nav_engine::{Files, Set};
use nav_trust::{Approvals, Digest, LocalKey, Manifest, Team};

use super::generation::{Entry, GENERATION, Generation, SET, main_root};
use super::snapshots::{Snapshot, compile, encode_source};
use super::{Proposal, RELOAD_ERROR, SetId, State, TRUST};
use crate::error::IoContext;
use crate::files::{self, Durability, UNFINISHED, read_private};
use crate::{Damage, Result, Workspace};

const FOLDERS: [&str; 4] = ["sets", "snapshots", "reloads", "commits"];

pub struct Writer<'a> {
    pub(super) state: &'a State,
    key: LocalKey,
    /// The key on disk is missing or damaged. It is replaced only when something gets signed.
    key_is_new: bool,
    /// Nothing was ever written, so a missing trust store was not lost.
    is_first_use: bool,
    /// What runs, rebuilt from the per-set files where the generation file fails.
    pub(super) generation: Generation,
    set_aside: Vec<PathBuf>,
    _lock: File,
}

/// The outcome of a reload or a revocation.
#[derive(Clone, Copy, Debug)]
pub struct Published {
    pub generation: u64,
    pub global_changed: bool,
    pub workspace_changed: bool,
}

/// `None` for a file that can be replaced, being missing or damaged.
fn unless_too_new<T>(read: Result<T, Damage>) -> Result<Option<T>> {
    match read {
        Err(damage) if damage.is_too_new() => Err(damage.into()),
        read => Ok(read.ok()),
    }
}

impl State {
    /// Takes the lock. `waiting` is called with its path if another process holds it.
    pub fn write(&self, waiting: impl FnOnce(&Path)) -> Result<Writer<'_>> {
        let mut set_aside = Vec::new();
        files::create_private_dir(&self.home.state)?;
        files::make_dir_private(&self.home.state)?;
        let path = self.path("lock");
        if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
            set_aside.push(self.move_aside(&path)?);
        }
        let lock = files::open_private(&path, OpenOptions::new().create(true).append(true))
            .doing("open", &path)?;
        if FileExt::try_lock(&lock).is_err() {
            waiting(&path);
            FileExt::lock(&lock).doing("lock", &path)?;
        }
        for folder in FOLDERS.map(|name| self.path(name)) {
            if folder.symlink_metadata().is_ok() && !folder.is_dir() {
                set_aside.push(self.move_aside(&folder)?);
            }
            files::create_private_dir(&folder)?;
            files::make_dir_private(&folder)?;
        }

        let path = self.path("key");
        let decode =
            |file: Vec<u8>| LocalKey::decode(&file).map_err(|error| Damage::new(&path, error));
        let stored = unless_too_new(read_private(&path).and_then(decode))?;
        let key_is_new = stored.is_none();
        let key = stored.map_or_else(|| fresh_key(&path), Ok)?;
        let generation = self.recover(&key)?;
        let is_first_use = !path.exists() && generation == Generation::default();
        Ok(Writer {
            state: self,
            key,
            key_is_new,
            is_first_use,
            generation,
            set_aside,
            _lock: lock,
        })
    }

    /// A set that cannot be verified stays in the generation as lost, so that its workspace goes on
    /// asking: mending one workspace must not silence another.
    fn recover(&self, key: &LocalKey) -> Result<Generation> {
        let (path, key) = (self.generation_path(), key.public());
        let open =
            |file: Vec<u8>| GENERATION.open(&file, &key).map_err(|error| Damage::new(&path, error));
        let mut generation: Generation =
            unless_too_new(read_private(&path).and_then(open))?.unwrap_or_default();
        let listed_up_to = generation.number;
        for id in self.set_ids()? {
            let listed = generation.entry(id).is_some();
            let entry = match self.read_set(id, &key) {
                Ok(entry) if entry.since > listed_up_to => entry,
                Err(_) if !listed => self.lost_entry(id),
                _ => continue,
            };
            generation.number = generation.number.max(entry.since);
            generation.sets.retain(|stale| stale.id != id);
            generation.sets.push(entry);
        }
        Ok(generation)
    }

    fn move_aside(&self, path: &Path) -> Result<PathBuf> {
        let folder = self.path("damaged");
        files::create_private_dir(&folder)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let kept = folder.join(format!("{}-{now}", path.file_name().unwrap_or_default().display()));
        fs::rename(path, &kept).doing("set aside", path)?;
        Ok(kept)
    }
}

fn fresh_key(path: &Path) -> Result<LocalKey> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(std::io::Error::other).doing("generate", path)?;
    Ok(LocalKey::from_seed(seed))
}

impl Writer<'_> {
    /// Where damaged files were moved to.
    pub fn set_aside(&self) -> &[PathBuf] {
        &self.set_aside
    }

    /// Approves exactly `set`, and keeps its source for the next approval to be compared with.
    pub fn approve(&mut self, workspace: &Workspace, set: &Set) -> Result<()> {
        let mut approvals = self.approvals()?;
        let digest = self.keep_source(set)?;
        approvals.approve(&workspace.root, &workspace.clone, digest);
        self.remember_release(&mut approvals, workspace, &set.files);
        self.write_approvals(&approvals)
    }

    pub fn team(&self, workspace: &Workspace) -> Result<Team> {
        Ok(self.approvals()?.team(&workspace.clone))
    }

    /// Pins `team` for the clone, and gives it as it then is.
    pub fn pin(&mut self, workspace: &Workspace, team: Team) -> Result<Team> {
        let mut approvals = self.approvals()?;
        approvals.set_team(&workspace.clone, team);
        let last = approvals.last(&workspace.root, &workspace.clone);
        if let Some(files) = last.and_then(|digest| self.state.source(digest).ok()) {
            self.remember_release(&mut approvals, workspace, &files);
        }
        self.write_approvals(&approvals)?;
        Ok(approvals.team(&workspace.clone))
    }

    /// If the user approved `files` and the team signed them too, no lower serial may follow.
    fn remember_release(&self, approvals: &mut Approvals, workspace: &Workspace, files: &Files) {
        let proposal = Proposal { workspace, files, global: &Files::new(), running: None };
        let judgement = proposal.judge(Some(self.state), approvals);
        if let Some(release) = judgement.release().filter(|_| judgement.is_approved) {
            approvals.accept(&workspace.root, &workspace.clone, release);
        }
    }

    /// Withdraws every approval of the clone, and stops its sets.
    pub fn revoke(&mut self, workspace: &Workspace) -> Result<Published> {
        let mut approvals = self.approvals()?;
        approvals.revoke(&workspace.root, &workspace.clone);
        let own = [Some(workspace.root.as_path()), main_root(&workspace.clone)]
            .map(|root| root.map(SetId::of));
        let mut next = self.generation.clone();
        next.sets.retain(|entry| {
            let is_of_clone =
                entry.place.as_ref().is_some_and(|place| place.clone == workspace.clone);
            !is_of_clone && !own.contains(&Some(entry.id))
        });
        // Approvals go first, so that no reload can bring the set back after a crash.
        self.write_approvals(&approvals)?;
        self.note_reload_error(SetId::of(&workspace.root), None)?;
        self.commit(next)
    }

    /// Keeps why a set's reload failed, for `status` to show, or clears that.
    pub fn note_reload_error(&self, set: SetId, error: Option<&str>) -> Result<()> {
        let path = self.state.reload_error_path(set);
        match error {
            Some(error) => files::replace(&path, &RELOAD_ERROR.encode(&error)?, Durability::Synced),
            None => files::remove(&path),
        }
    }

    pub(super) fn approvals(&self) -> Result<Approvals> {
        let stored = unless_too_new(self.state.approvals())?;
        let is_lost = !self.is_first_use && !self.has_trust_store();
        Ok(stored.filter(|_| !is_lost).unwrap_or_else(Approvals::after_loss))
    }

    fn has_trust_store(&self) -> bool {
        self.state.path("trust").symlink_metadata().is_ok()
    }

    pub(super) fn write_approvals(&mut self, approvals: &Approvals) -> Result<()> {
        let is_damaged = self.state.approvals().is_err();
        self.write_signed(&self.state.path("trust"), &TRUST.seal(approvals, &self.key)?, is_damaged)
    }

    pub(super) fn keep_source(&mut self, set: &Set) -> Result<Digest> {
        let digest = Manifest::of(&set.files).digest();
        if unless_too_new(self.state.source(digest))?.is_none() {
            self.write(&self.state.source_path(digest), &encode_source(&set.files)?, true)?;
        }
        Ok(digest)
    }

    pub(super) fn keep_compiled(&mut self, set: &Set) -> Result<Snapshot> {
        let compiled = compile(set)?;
        let (digest, build) = (self.keep_source(set)?, self.state.build.id.to_owned());
        let snapshot = Snapshot { digest, build, compiled: Digest::of(&compiled) };
        self.write(&self.state.compiled_path(&snapshot), &compiled, true)?;
        Ok(snapshot)
    }

    /// Compiles a running set again if its cache is damaged or another build's, so that one reload
    /// makes every workspace fast after an upgrade.
    pub(super) fn refresh(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        if self.state.cached(snapshot).is_none()
            && let Ok(files) = self.state.source(snapshot.digest)
            && let set = Set::load(files, &(self.state.build.catalogue)())
            && set.is_valid()
        {
            *snapshot = self.keep_compiled(&set)?;
        }
        Ok(())
    }

    pub(super) fn commit(&mut self, mut next: Generation) -> Result<Published> {
        let (state, key, global) = (self.state, self.key.public(), SetId::global());
        let differs = |id| {
            self.generation.entry(id).map(Entry::content) != next.entry(id).map(Entry::content)
        };
        let mut ids = self.generation.sets.iter().chain(&next.sets).map(|entry| entry.id);
        let (global_changed, workspace_changed) =
            (differs(global), ids.any(|id| id != global && differs(id)));
        next.number += u64::from(global_changed || workspace_changed);
        // A store always comes with the first generation, so that its loss can be told from a start.
        if !self.has_trust_store() {
            self.write_approvals(&self.approvals()?)?;
        }

        for id in state.set_ids()?.into_iter().filter(|id| next.entry(*id).is_none()) {
            match state.read_set(id, &key) {
                Err(damage) if damage.is_too_new() => return Err(damage.into()),
                Err(_) => self.set_aside.push(state.move_aside(&state.set_path(id))?),
                Ok(_) => files::remove(&state.set_path(id))?,
            }
        }
        let path = state.generation_path();
        let is_sound = read_private(&path)
            .is_ok_and(|file| GENERATION.open::<Generation>(&file, &key).is_ok());
        self.write_signed(&path, &GENERATION.seal(&next, &self.key)?, !is_sound)?;
        for entry in &next.sets {
            let (path, stored) = (state.set_path(entry.id), state.read_set(entry.id, &key));
            // A lost set's old file is left alone: it may be all that says where the set ran.
            let is_kept = match &stored {
                Err(damage) => {
                    damage.is_too_new() || (entry.snapshot.is_none() && !damage.is_missing())
                }
                Ok(stored) => stored == entry,
            };
            if !is_kept {
                self.write_signed(&path, &SET.seal(entry, &self.key)?, stored.is_err())?;
            }
        }
        self.generation = next;
        self.sweep();
        Ok(Published { generation: self.generation.number, global_changed, workspace_changed })
    }

    /// Deletes snapshots that nothing names, and what crashed writers left. Failing costs only space.
    fn sweep(&self) {
        let state = self.state;
        let running = self.generation.sets.iter().filter_map(|entry| entry.snapshot.as_ref());
        let mut named: HashSet<PathBuf> = running
            .flat_map(|snapshot| {
                [state.source_path(snapshot.digest), state.compiled_path(snapshot)]
            })
            .collect();
        let approvals = state.approvals().unwrap_or_default();
        let approved = approvals.current().filter(|(worktree, _)| worktree.exists());
        named.extend(approved.map(|(_, digest)| state.source_path(digest)));
        named.extend(self.generation.sets.iter().map(|entry| state.provenance_path(entry.id)));
        for folder in FOLDERS.into_iter().chain([""]) {
            for name in files::names_in(&state.path(folder)).unwrap_or_default() {
                let path = state.path(folder).join(&name);
                let is_stale = matches!(folder, "snapshots" | "commits") && !named.contains(&path);
                if is_stale && folder == "snapshots" {
                    crate::records::retire(&state.home, &path);
                }
                if is_stale || name.starts_with(UNFINISHED) {
                    let _ = fs::remove_file(path);
                }
            }
        }
        crate::records::forget_old(&state.home);
        crate::records::sweep_retired(&state.home);
    }

    fn write_signed(&mut self, path: &Path, bytes: &[u8], is_damaged: bool) -> Result<()> {
        if std::mem::take(&mut self.key_is_new) {
            self.write(&self.state.path("key"), &self.key.encode()?, true)?;
        }
        self.write(path, bytes, is_damaged)
    }

    /// Makes `path` hold `bytes`. If it holds something else and `is_damaged`, that is set aside.
    fn write(&mut self, path: &Path, bytes: &[u8], is_damaged: bool) -> Result<()> {
        match read_private(path) {
            Ok(old) if old == bytes => return Ok(()),
            Err(damage) if damage.is_missing() => {}
            _ if is_damaged => self.set_aside.push(self.state.move_aside(path)?),
            _ => {}
        }
        files::replace(path, bytes, Durability::Synced)
    }
}
