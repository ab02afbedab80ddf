//! What is trusted and what is running.
//!
//! ```text
//! key                       the local ed25519 key
//! trust                     approvals and pinned signers; signed; events never read it
//! generation                names the snapshot that each set runs; signed
//! sets/<id>                 one set's entry of the generation, again; signed
//! snapshots/<digest>        a set's approved source bytes
//! snapshots/<digest>.<build>  that set compiled, a cache for one build of nav
//! reloads/<id>              why a set's last reload failed
//! commits/<id>              the commit that a running set came from; events never read it
//! ```
//!
//! The generation file is the commit point of every change. `sets/` repeats it so that the loss of
//! either is noticed, and so that either can be rebuilt from the other.

mod generation;
mod judge;
mod provenance;
mod reload;
mod running;
mod snapshots;
mod writer;

use std::fs;
use std::path::{Path, PathBuf};

use nav_engine::Catalogue;
use nav_trust::format::Format;
use nav_trust::{Approvals, PublicKey};

pub use self::generation::SetId;
pub use self::judge::Proposal;
pub use self::provenance::Provenance;
pub use self::reload::{Offer, Reload};
pub use self::running::{Layer, Running};
pub(crate) use self::snapshots::{encode_source, read_source};
pub use self::writer::{Published, Writer};
use crate::files::{check_private, read_private};
use crate::{Damage, Home};

const TRUST: Format = Format { kind: "trust", version: 1 };
const RELOAD_ERROR: Format = Format { kind: "reload-error", version: 1 };

/// The build of `nav` that reads or writes compiled sets.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    /// Differs between any two builds that might compile a set differently.
    pub id: &'static str,
    /// Called only when a set has to be compiled.
    pub catalogue: fn() -> Catalogue,
}

#[derive(Clone, Debug)]
pub struct State {
    home: Home,
    build: Build,
}

impl State {
    pub fn new(home: Home, build: Build) -> Self {
        Self { home, build }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Having none is normal, and is not damage.
    pub fn approvals(&self) -> Result<Approvals, Damage> {
        let path = self.path("trust");
        match read_private(&path) {
            Err(damage) if damage.is_missing() => Ok(Approvals::default()),
            file => {
                TRUST.open(&file?, &self.public_key()?).map_err(|error| Damage::new(&path, error))
            }
        }
    }

    /// Why the last reload of this set failed, if it did.
    pub fn reload_error(&self, set: SetId) -> Option<String> {
        RELOAD_ERROR.decode(&read_private(&self.reload_error_path(set)).ok()?).ok()
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.state.join(name)
    }

    fn reload_error_path(&self, set: SetId) -> PathBuf {
        self.path("reloads").join(set.file_name())
    }

    fn public_key(&self) -> Result<PublicKey, Damage> {
        let folder = &self.home.state;
        check_private(
            folder,
            &fs::metadata(folder).map_err(|error| Damage::from_io(folder, &error))?,
        )?;
        let path = self.path("key");
        PublicKey::decode(&read_private(&path)?).map_err(|error| Damage::new(&path, error))
    }
}
