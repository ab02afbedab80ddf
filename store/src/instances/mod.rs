//! The workflow instances of one worktree, shared by all processes.
//!
//! ```text
//! instances/<worktree>/open/<id>   unfinished
//! instances/<worktree>/done/<id>   finished, until it is cleaned up; no event lists these
//! witnesses/<worktree>/<id>        for each unfinished one, apart so that no one loss takes both
//! ```
//!
//! Readers wait for no lock. A writer holds the instance's own from before it checks the version
//! until its step is on the disk, which makes every advance a compare-and-swap.

mod log;
mod owner;
mod witness;

use std::fs;
use std::io;
use std::os::unix::fs::FileExt as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fs4::{FileExt, TryLockError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::log::Instance;
use self::owner::Owner;
use crate::error::IoContext;
use crate::files::{self, Durability, UNFINISHED, names_in};
use crate::{Damage, DamageKind, Home, Result};

/// An event that names `workflow.phases` reads them all.
pub const MOST_UNFINISHED: usize = 256;
const DAMAGED: &str = ".damaged";
const MOST_FINISHED: usize = 100;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// What never changes about an instance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub id: String,
    pub definition: String,
    /// Whether the definition came from the global set, and not the workspace's.
    pub is_global: bool,
}

/// Where an instance stood after its start, a transition or its cancellation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub version: u64,
    pub state: String,
    pub transition: Option<String>,
    pub actor: String,
    /// Seconds since the epoch.
    pub at: u64,
    /// What its executor ran, masked.
    pub command: Option<String>,
    pub end: Option<End>,
    pub context: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Completed,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instances {
    owner: Owner,
    witnesses: PathBuf,
    open: PathBuf,
    done: PathBuf,
}

/// An instance that nobody else can advance.
pub struct Held<'i> {
    instances: &'i Instances,
    pub instance: Instance,
}

impl Instances {
    /// `root` must be canonical.
    pub fn of(home: &Home, root: &Path) -> Self {
        let owner = Owner::of(root);
        let key = owner.key();
        let [folder, witnesses] =
            ["instances", "witnesses"].map(|it| home.state.join(it).join(&key));
        Self { owner, witnesses, open: folder.join("open"), done: folder.join("done") }
    }

    pub fn unfinished_ids(&self) -> Result<Vec<String>, Damage> {
        ids_in(&[&self.open, &self.witnesses])
    }

    pub fn finished_ids(&self) -> Result<Vec<String>, Damage> {
        ids_in(&[&self.done])
    }

    /// `None` if there is no such instance here.
    pub fn read(&self, id: &str) -> Result<Option<Instance>, Damage> {
        if !is_id(id) {
            return Ok(None);
        }
        // The witness is read first, since a writer sets it last.
        let (witnessed, open) = (witness::read(&self.witnesses.join(id)), self.open.join(id));
        let read = |path: PathBuf| match log::open(&path, false) {
            Err(damage) if damage.is_missing() => Ok(None),
            opened => Instance::read(opened?, path).map(Some),
        };
        // An instance only ever moves from the first folder to the second.
        if let Some(instance) = read(open)? {
            return instance.whole(witnessed).map(Some);
        }
        match read(self.done.join(id))? {
            Some(it) if it.last.end.is_none() => Err(Damage::new(&it.path, DamageKind::CutShort)),
            None if witnessed.is_some() => {
                Err(Damage::new(&self.open.join(id), DamageKind::Missing))
            }
            finished => Ok(finished),
        }
    }

    /// `definition/state` of each unfinished instance. One that cannot be read fails them all.
    pub fn phases(&self) -> Result<Vec<String>, Damage> {
        let mut phases = Vec::new();
        for id in self.unfinished_ids()? {
            let Some(Instance { origin, last, .. }) = self.read(&id)? else { continue };
            phases.extend(
                last.end.is_none().then(|| format!("{}/{}", origin.definition, last.state)),
            );
        }
        Ok(phases)
    }

    /// `copy` is the definition, on one line.
    pub fn create(&self, origin: &Origin, input: &Value, copy: &str, first: &Step) -> Result<()> {
        let folder = if first.end.is_some() { &self.done } else { &self.open };
        files::create_private_dir(folder)?;
        let bytes = log::encode(origin, input, copy, first)?;
        files::replace(&folder.join(&origin.id), &bytes, Durability::Synced)?;
        if first.end.is_none() {
            witness::write(&self.witnesses.join(&origin.id), bytes.len() as u64);
        }
        self.owner.note();
        self.clean_up();
        Ok(())
    }

    /// Locks an instance that was read, and reads it again. `None` if somebody else holds it.
    pub fn hold(&self, seen: &Instance) -> Result<Option<Held<'_>>> {
        let file = match log::open(&seen.path, true) {
            Err(damage) if damage.is_missing() => return Ok(None),
            opened => opened?,
        };
        match FileExt::try_lock(&file) {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked.map_err(io::Error::from).doing("lock", &seen.path)?,
        }
        Ok(Some(Held { instances: self, instance: Instance::read(file, seen.path.clone())? }))
    }

    /// Ends an instance that cannot be read. What is left of it is kept as long as a finished one.
    pub fn set_aside(&self, id: &str) -> Result<()> {
        files::create_private_dir(&self.done)?;
        let aside = self.done.join(format!("{id}{DAMAGED}"));
        for path in [self.open.join(id), self.done.join(id)] {
            if_there(fs::rename(&path, &aside)).doing("move", &path)?;
        }
        // Last, or what was cut short could pass for whole.
        self.dismiss_witness(id)
    }

    /// Moves a finished instance out of the way of events.
    fn retire(&self, id: &str) -> Result<()> {
        let path = self.open.join(id);
        files::create_private_dir(&self.done)?;
        self.dismiss_witness(id)?;
        if_there(fs::rename(&path, self.done.join(id))).doing("move", &path)
    }

    fn dismiss_witness(&self, id: &str) -> Result<()> {
        let path = self.witnesses.join(id);
        if_there(fs::remove_file(&path)).doing("remove", &path)
    }

    /// Deletes old finished instances, and what a crash left half made. A failure only leaves them.
    fn clean_up(&self) {
        let aged = |folder: &Path, name: String| {
            let path = folder.join(name);
            let modified = path.symlink_metadata().ok()?.modified().ok()?;
            Some((modified.elapsed().unwrap_or_default(), path))
        };
        let names = |folder| names_in(folder).unwrap_or_default().into_iter();
        let mut finished: Vec<_> =
            names(&self.done).filter_map(|it| aged(&self.done, it)).collect();
        finished.sort();
        let surplus = finished.split_off(finished.len().min(MOST_FINISHED));
        let scraps = names(&self.open).filter(|name| name.starts_with(UNFINISHED));
        let scraps = scraps.filter_map(|name| aged(&self.open, name));
        let old = finished.into_iter().chain(scraps).filter(|(age, _)| *age > KEPT_FOR);
        old.chain(surplus).for_each(|(_, path)| drop(fs::remove_file(path)));
    }
}

impl Held<'_> {
    /// Adds a step, with one sync.
    pub fn advance(&mut self, step: Step) -> Result<()> {
        let instance = &mut self.instance;
        let line = serde_json::to_string(&step)? + "\n";
        let (file, end) = (&instance.file, instance.end);
        let cut = || file.set_len(end);
        let written = (if instance.is_torn { cut() } else { Ok(()) })
            .and_then(|()| file.write_all_at(line.as_bytes(), end))
            .and_then(|()| file.sync_data());
        written.inspect_err(|_| drop(cut())).doing("write", &instance.path)?;
        (instance.end, instance.is_torn, instance.last) = (end + line.len() as u64, false, step);
        if instance.last.end.is_some() {
            // Its last step says that it is finished, wherever its file is.
            let _ = self.instances.retire(&instance.origin.id);
            self.instances.clean_up();
        } else {
            witness::write(&self.instances.witnesses.join(&instance.origin.id), instance.end);
        }
        Ok(())
    }
}

impl Drop for Held<'_> {
    /// Closing would not do while a child that another thread is starting shares the file.
    fn drop(&mut self) {
        let _ = FileExt::unlock(&self.instance.file);
    }
}

pub fn new_id() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other).doing("generate", Path::new("an id"))?;
    Ok(format!("wf_{:032x}", u128::from_le_bytes(bytes)))
}

fn is_id(text: &str) -> bool {
    let is_hex = |hex: &str| hex.len() == 32 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.strip_prefix("wf_").is_some_and(is_hex)
}

fn if_there(done: io::Result<()>) -> io::Result<()> {
    done.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn ids_in(folders: &[&Path]) -> Result<Vec<String>, Damage> {
    let mut ids = Vec::new();
    for folder in folders {
        let unreadable =
            |error: io::Error| Damage::new(folder, DamageKind::Unreadable(error.to_string()));
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            entries => entries.map_err(unreadable)?,
        };
        for entry in entries {
            let name = entry.map_err(unreadable)?.file_name().into_string();
            ids.extend(name.ok().filter(|name| is_id(name)));
        }
    }
    ids.sort();
    ids.dedup();
    Ok(ids)
}
