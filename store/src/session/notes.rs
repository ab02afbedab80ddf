//! Notes that wait for the next point where the agent accepts context.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::time::{Duration, SystemTime};

use fs4::FileExt;
use serde::{Deserialize, Serialize};

use super::Session;
use crate::Result;
use crate::files::{self, UNFINISHED};

const FOLDER: &str = "notes";
const WAKE: &str = "wake";
const WAKE_COOLDOWN: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub flow: String,
    pub run: String,
    pub is_wake: bool,
    /// Masked.
    pub text: String,
}

/// A note that waits. Any number of processes may see it, and one can take it.
#[derive(Debug)]
pub struct Posted {
    pub note: Note,
    name: String,
}

impl Session {
    pub fn post(&self, note: &Note) -> Result<()> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        self.write(&format!("{FOLDER}/{now:020}-{}", note.run), note)
    }

    /// Oldest first. One that cannot be read is passed over.
    pub fn posted(&self) -> impl Iterator<Item = Posted> {
        let names = files::names_in(&self.folder.join(FOLDER)).unwrap_or_default();
        names.into_iter().filter(|name| !name.starts_with(UNFINISHED)).filter_map(|name| {
            let name = format!("{FOLDER}/{name}");
            Some(Posted { note: self.read(&name).ok()??, name })
        })
    }

    /// `None` if another process was first.
    pub fn take(&self, posted: Posted) -> Option<Note> {
        fs::remove_file(self.folder.join(&posted.name)).ok().map(|()| posted.note)
    }

    /// `None` if it was never woken.
    pub fn since_wake(&self) -> Option<Duration> {
        let woken = fs::metadata(self.folder.join(WAKE)).ok().filter(|woken| woken.len() > 0)?;
        woken.modified().ok()?.elapsed().ok()
    }

    /// Starts the cooldown, unless it is running. With nowhere to keep it, every wake passes.
    pub fn may_wake(&self) -> bool {
        let _ = files::create_private_dir(&self.folder);
        let path = self.folder.join(WAKE);
        let Ok(mut file) = files::open_private(&path, OpenOptions::new().create(true).append(true))
        else {
            return true;
        };
        // Whoever holds the lock is waking the agent at this moment.
        if FileExt::try_lock(&file).is_err() {
            return false;
        }
        let is_cool = self.since_wake().is_none_or(|since| since >= WAKE_COOLDOWN);
        if is_cool {
            let _ = file.write_all(b"\n");
        }
        is_cool
    }
}
