//! What `nav` notes about one agent: when it last called, and how its settings looked before.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::path::PathBuf;
use std::time::SystemTime;

use nav_trust::format::Format;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};

use crate::files::{self, Durability};
use crate::{Home, Result};

const BLANKS: Format = Format { kind: "blanks", version: 1 };

/// The places in a settings file that were there but empty before `nav` filled them, with their text.
pub type Blanks = BTreeMap<String, String>;

pub struct Ledger<'h> {
    home: &'h Home,
    agent: &'static str,
}

impl<'h> Ledger<'h> {
    pub fn new(home: &'h Home, agent: &'static str) -> Self {
        Self { home, agent }
    }

    /// On the hook's path: usually one system call. Without a state folder nothing is noted.
    pub fn note_call(&self) {
        let (path, now) = (self.path("called"), Timespec { tv_sec: 0, tv_nsec: UTIME_NOW });
        let times = Timestamps { last_access: now, last_modification: now };
        if utimensat(CWD, &path, &times, AtFlags::SYMLINK_NOFOLLOW).is_err() {
            // Failing to take note must not fail the event.
            let _ = files::open_private(&path, OpenOptions::new().write(true).create_new(true));
        }
    }

    pub fn last_call(&self) -> Option<SystemTime> {
        fs::symlink_metadata(self.path("called")).and_then(|metadata| metadata.modified()).ok()
    }

    /// Losing these costs nothing but an empty pair of brackets.
    pub fn blanks(&self) -> Blanks {
        let file = files::read_private(&self.path("blanks")).ok();
        file.and_then(|file| BLANKS.decode(&file).ok()).unwrap_or_default()
    }

    pub fn keep_blanks(&self, blanks: &Blanks) -> Result<()> {
        files::create_private_dir(&self.home.state)?;
        match blanks.is_empty() {
            true => files::remove(&self.path("blanks")),
            false => {
                files::replace(&self.path("blanks"), &BLANKS.encode(blanks)?, Durability::Synced)
            }
        }
    }

    fn path(&self, kind: &str) -> PathBuf {
        self.home.state.join([kind, self.agent].join("."))
    }
}
