//! Keeps the sets that entries name for as long as any does, since quiet runs are rebuilt from them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memchr::memmem;
use nav_engine::Files;
use nav_trust::{Digest, Manifest};

use super::Log;
use super::segment::read_from;
use crate::files::{self, Durability};
use crate::state::{State, encode_source, read_source};
use crate::{Damage, Home, Result};

/// An event in flight may be about to name a set that has just been replaced. So the newest few are
/// kept even if nothing names them.
const NEWEST_KEPT: usize = 4;

fn folder(home: &Home) -> PathBuf {
    home.state.join("definitions")
}

/// The files of a set that runs or ran.
pub fn definitions(state: &State, digest: Digest) -> Result<Files, Damage> {
    // A set moves from the first place to the second, so this order cannot miss it.
    let kept = || read_source(&folder(state.home()).join(digest.hex()), digest);
    state.source(digest).or_else(|_| kept())
}

pub(super) fn keep(home: &Home, set: &Files) -> Result<()> {
    let digest = Manifest::of(set).digest();
    let path = folder(home).join(digest.hex());
    if read_source(&path, digest).is_ok() {
        return Ok(());
    }
    files::create_private_dir(&folder(home))?;
    files::replace(&path, &encode_source(set)?, Durability::Cached)
}

/// Takes over the source of a snapshot that is about to be deleted, if there are any records.
pub(crate) fn retire(home: &Home, snapshot: &Path) {
    let name = snapshot.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    if Digest::from_hex(name).is_some() && snapshot.is_file() && !Log::all(home).is_empty() {
        let _ = files::create_private_dir(&folder(home));
        let _ = File::open(snapshot).and_then(|file| file.set_modified(SystemTime::now()));
        let _ = fs::rename(snapshot, folder(home).join(name));
    }
}

/// Deletes the sets that no entry or count names any more.
pub(crate) fn sweep_retired(home: &Home) {
    let folder = folder(home);
    let mut unnamed = files::names_in(&folder).unwrap_or_default();
    let kept_at = |name: &String| fs::metadata(folder.join(name)).and_then(|of| of.modified()).ok();
    unnamed.sort_by_cached_key(kept_at);
    unnamed.truncate(unnamed.len().saturating_sub(NEWEST_KEPT));
    for log in Log::all(home) {
        if unnamed.is_empty() || log.strike_named(&mut unnamed).is_none() {
            return;
        }
    }
    unnamed.iter().for_each(|name| drop(fs::remove_file(folder.join(name))));
}

impl Log {
    /// `None` if a file was renamed or deleted meanwhile, so that a name may have been missed.
    fn strike_named(&self, digests: &mut Vec<String>) -> Option<()> {
        let mut strike = |bytes: &[u8]| {
            digests.retain(|digest| memmem::find(bytes, digest.as_bytes()).is_none())
        };
        let segments = self.segments().ok()?;
        for segment in &segments {
            strike(&segment.open().and_then(|(file, _)| read_from(&file, 0)).unwrap_or_default());
        }
        strike(&files::read_private(&self.summary_path()).unwrap_or_default());
        (self.segments().ok()? == segments).then_some(())
    }
}
