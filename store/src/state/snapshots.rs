//! Immutable copies of sets: their source, and its compiled form.

use std::path::{Path, PathBuf};

use nav_engine::pack::PackError;
use nav_engine::{Files, Pack, Set};
use nav_trust::format::{Format, FormatError};
use nav_trust::{Digest, Manifest};
use serde::{Deserialize, Serialize};

use super::State;
use crate::files::read_private;
use crate::sources::navigator;
use crate::{Damage, DamageKind, Result};

const SOURCE: Format = Format { kind: "snapshot", version: 1 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// Of the set's manifest.
    pub digest: Digest,
    /// The build that compiled it.
    pub build: String,
    /// Of the compiled file.
    pub compiled: Digest,
}

pub(super) fn compile(set: &Set) -> Result<Vec<u8>, PackError> {
    Pack::encode_with(navigator::settings(&set.files).as_deref(), set.flows())
}

pub(crate) fn encode_source(files: &Files) -> Result<Vec<u8>> {
    Ok(SOURCE.wrap(&postcard::to_vec(files)?))
}

pub(crate) fn read_source(path: &Path, digest: Digest) -> Result<Files, Damage> {
    let decode =
        |file: &[u8]| postcard::from_bytes(SOURCE.body(file)?).map_err(|_| FormatError::Malformed);
    let files: Files = decode(&read_private(path)?).map_err(|error| Damage::new(path, error))?;
    if Manifest::of(&files).digest() != digest {
        return Err(Damage::new(path, DamageKind::Altered));
    }
    Ok(files)
}

impl State {
    pub(super) fn source_path(&self, digest: Digest) -> PathBuf {
        self.path("snapshots").join(digest.hex())
    }

    pub(super) fn compiled_path(&self, snapshot: &Snapshot) -> PathBuf {
        self.source_path(snapshot.digest).with_extension(&snapshot.build)
    }

    /// The files of a set that is running or was approved last.
    pub fn source(&self, digest: Digest) -> Result<Files, Damage> {
        read_source(&self.source_path(digest), digest)
    }

    /// The compiled set, if this build wrote it and it is intact.
    pub(super) fn cached(&self, snapshot: &Snapshot) -> Option<Pack> {
        if snapshot.build != self.build.id {
            return None;
        }
        let bytes = read_private(&self.compiled_path(snapshot)).ok()?;
        (Digest::of(&bytes) == snapshot.compiled).then(|| Pack::open(bytes).ok())?
    }

    /// The flows of a snapshot that can run, and why any cannot.
    pub(super) fn load(&self, snapshot: &Snapshot) -> (Pack, Option<Damage>) {
        if let Some(pack) = self.cached(snapshot) {
            return (pack, None);
        }
        let set = match self.source(snapshot.digest) {
            Ok(files) => Set::load_flows(files, &(self.build.catalogue)()),
            Err(damage) => return (Pack::default(), Some(damage)),
        };
        let refused =
            |why| Damage::new(&self.source_path(snapshot.digest), DamageKind::Refused(why));
        let invalid =
            set.diagnostics.first().map(|first| format!("{}: {}", first.file, first.message));
        match compile(&set).and_then(Pack::open) {
            Ok(pack) => (pack, invalid.map(refused)),
            Err(error) => (Pack::default(), Some(refused(error.to_string()))),
        }
    }
}
