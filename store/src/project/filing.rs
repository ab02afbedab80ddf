//! Keeps track of a task on its way to becoming an issue, so that it never becomes two.
//!
//! It is named by where the issue goes, so it binds all of this user's clones and worktrees.

use std::fs::{File, OpenOptions};
use std::path::PathBuf;

use fs4::FileExt;
use jiff::Timestamp;
use nav_trust::Digest;
use nav_trust::format::Format;
use serde::{Deserialize, Serialize};

use crate::error::IoContext;
use crate::files::{self, Durability};
use crate::{Damage, Home, Result};

const FORMAT: Format = Format { kind: "filing", version: 1 };

/// A request to create the issue, noted before it is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub title: String,
    pub sent: Timestamp,
    /// The issue's number. Without it, nobody knows what became of the request.
    pub issue: Option<u64>,
}

pub struct Filing {
    path: PathBuf,
    _lock: File,
}

impl Filing {
    /// Waits for any other process that is filing the same task in the same place.
    pub fn begin(home: &Home, repository: &str, task: &str) -> Result<Self> {
        let folder = home.state.join("filings");
        files::create_private_dir(&folder)?;
        let path = folder.join(Digest::of(format!("{repository}\0{task}").to_lowercase()).hex());
        let lock_path = path.with_extension("lock");
        let lock = files::open_private(&lock_path, OpenOptions::new().create(true).append(true))
            .doing("open", &lock_path)?;
        FileExt::lock(&lock).doing("lock", &lock_path)?;
        Ok(Self { path, _lock: lock })
    }

    /// A damaged note counts as none: the repository's own issues are still searched.
    pub fn last_attempt(&self) -> Result<Option<Attempt>> {
        let decode = |file: Vec<u8>| FORMAT.decode(&file).map_err(|it| Damage::new(&self.path, it));
        match files::read_private(&self.path).and_then(decode) {
            Err(damage) if damage.is_too_new() => Err(damage.into()),
            read => Ok(read.ok()),
        }
    }

    pub fn note(&self, attempt: &Attempt) -> Result<()> {
        files::replace(&self.path, &FORMAT.encode(attempt)?, Durability::Synced)
    }

    /// For an attempt that certainly created nothing.
    pub fn forget(&self) -> Result<()> {
        files::remove(&self.path)
    }
}
