//! The Captain's leave for one refused call to pass once.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nav_trust::Digest;
use nav_trust::format::Format;
use serde::{Deserialize, Serialize};

use super::{Log, now};
use crate::files::{self, Durability, UNFINISHED};
use crate::{Damage, Result};

pub const APPROVAL_LASTS: Duration = Duration::from_secs(10 * 60);

const FORMAT: Format = Format { kind: "approval", version: 1 };

#[derive(Serialize, Deserialize)]
struct Approval {
    /// The id of the event that was refused.
    refusal: String,
    /// In seconds since the epoch.
    granted: u64,
}

impl Approval {
    fn read(path: &Path) -> Result<Self, Damage> {
        FORMAT.decode(&files::read_private(path)?).map_err(|error| Damage::new(path, error))
    }

    /// Setting the clock back does not make it last longer.
    fn holds(&self) -> bool {
        now().as_secs().abs_diff(self.granted) < APPROVAL_LASTS.as_secs()
    }
}

impl Log {
    fn approvals(&self) -> PathBuf {
        self.folder.join("approvals")
    }

    /// Approving a call that is already approved starts its time again, and adds no second pass.
    pub fn approve(&self, call: Digest, refusal: &str) -> Result<()> {
        let approval = Approval { refusal: refusal.to_owned(), granted: now().as_secs() };
        files::create_private_dir(&self.approvals())?;
        let path = self.approvals().join(call.hex());
        files::replace(&path, &FORMAT.encode(&approval)?, Durability::Cached)
    }

    /// Uses up the approval of `call`, and gives the id of its refusal. Of any number of processes,
    /// only the one that deletes the file gets it.
    pub fn take_approval(&self, call: Digest) -> Option<String> {
        let path = self.approvals().join(call.hex());
        let approval = Approval::read(&path).ok().filter(Approval::holds)?;
        fs::remove_file(path).ok().map(|()| approval.refusal)
    }

    pub(super) fn forget_expired_approvals(&self) {
        let names = files::names_in(&self.approvals()).unwrap_or_default();
        for name in names.iter().filter(|name| !name.starts_with(UNFINISHED)) {
            let path = self.approvals().join(name);
            if !Approval::read(&path).map_or_else(|damage| damage.is_too_new(), |of| of.holds()) {
                let _ = fs::remove_file(path);
            }
        }
        // Leaving the folder for a while keeps it from going just as an approval is put there.
        let age = fs::metadata(self.approvals()).and_then(|metadata| metadata.modified());
        if matches!(age.map(|time| time.elapsed()), Ok(Ok(age)) if age > super::KEPT_FOR) {
            let _ = fs::remove_dir(self.approvals());
        }
    }
}
