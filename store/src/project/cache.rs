//! What was worked out from a project's files, kept in `nav`'s state and checked against them on
//! every use. It can always be deleted, and failing to write it only costs time.

use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nav_trust::Digest;
use nav_trust::format::Format;
use serde::{Deserialize, Serialize};

use crate::Home;
use crate::files::{self, Durability};

/// Raise it whenever anything that is cached is worked out differently.
const FORMAT: Format = Format { kind: "project-cache", version: 1 };

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Changes whenever the file does. The default stands for no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn at(path: &Path) -> Self {
        fs::metadata(path).as_ref().map(Self::of).unwrap_or_default()
    }

    /// File times move in ticks, so a file that was just changed could change again and keep its
    /// stamp. Ask before reading the file.
    pub fn is_settled(self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick = Duration::from_millis(if nanoseconds == 0 { 2000 } else { 20 });
        let changed = Duration::new(seconds.unsigned_abs(), nanoseconds as u32);
        SystemTime::now().duration_since(UNIX_EPOCH).is_ok_and(|now| now.abs_diff(changed) > tick)
    }

    pub fn modified(self) -> (i64, i64) {
        self.modified
    }
}

pub(super) struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn new(root: &Path, home: Option<&Home>) -> Self {
        // Each version has its own, so two of them never undo each other's work.
        let name =
            || format!("{}-{}", Digest::of(root.as_os_str().as_bytes()).hex(), FORMAT.version);
        Self { folder: home.map(|home| home.state.join("projects").join(name())) }
    }

    /// Empty if there is nothing to use.
    pub fn read(&self, name: &str) -> Vec<u8> {
        let read = |folder: &PathBuf| files::read_private(&folder.join(name)).ok();
        self.folder.as_ref().and_then(read).unwrap_or_default()
    }

    pub fn write(&self, name: &str, file: &[u8]) {
        let Some(folder) = &self.folder else { return };
        if !folder.exists() {
            folder.parent().into_iter().for_each(forget_old);
        }
        let _ = files::create_private_dir(folder)
            .and_then(|()| files::replace(&folder.join(name), file, Durability::Cached));
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut file = FORMAT.wrap(&[]);
    postcard::to_extend(value, &mut file).map(|()| file).unwrap_or_default()
}

pub(super) fn decode<'a, T: Deserialize<'a>>(file: &'a [u8]) -> Option<T> {
    postcard::from_bytes(FORMAT.body(file).ok()?).ok()
}

fn forget_old(projects: &Path) {
    for entry in fs::read_dir(projects).into_iter().flatten().flatten() {
        let written = entry.metadata().and_then(|metadata| metadata.modified());
        if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
