//! Whether enough of the right people signed a set.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::signature::signed_by;
use super::{Release, Signer, SignerKey};
use crate::Manifest;

/// Whose signatures count, and how many it takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub signers: Vec<Signer>,
    /// Of different keys.
    pub threshold: usize,
}

/// The manifest and signature files beside a set. An `Err` completes "FILE …".
#[derive(Clone, Debug)]
pub struct Bundle {
    pub manifest: Result<Vec<u8>, String>,
    pub signatures: Vec<(String, Result<Vec<u8>, String>)>,
}

#[derive(Clone, Debug)]
pub struct Verification {
    pub release: Option<Release>,
    pub signatures: Vec<Checked>,
    /// Why the signatures do not make the set trusted.
    pub objection: Option<Objection>,
}

/// One signature file.
#[derive(Clone, Debug)]
pub struct Checked {
    pub file: String,
    /// The key that made it, if it is a good signature over the manifest.
    pub key: Option<SignerKey>,
    /// The signer that it counts for, or why it does not count, completing "FILE …".
    pub signer: Result<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Objection {
    #[error("the manifest {0}")]
    Manifest(String),
    #[error("{} after signing", .0.join(", "))]
    Changed(Vec<String>),
    #[error("no signers are pinned for this clone")]
    NoSigners,
    #[error("too few signatures count: {counted}, and it takes {threshold}")]
    TooFew { counted: usize, threshold: usize },
    #[error("the manifest is another project's: {found}, not {pinned}")]
    OtherProject { found: String, pinned: String },
    #[error("the signed set is older: its serial is {serial}, and {highest} was accepted")]
    Older { serial: u32, highest: u32 },
    #[error("serial {0} was already accepted for another set")]
    Reused(u32),
    #[error("after `nav flows revoke`, signatures count only once you trust a set yourself")]
    Revoked,
    #[error("the trust store was damaged, so signatures count only once you trust a set yourself")]
    StoreLost,
    #[error("the set newly shadows your global `{}`", .0.join("`, `"))]
    Shadows(Vec<String>),
}

impl Default for Policy {
    fn default() -> Self {
        Self { signers: Vec::new(), threshold: 1 }
    }
}

impl Policy {
    /// Checks the files and the signatures. The project and the serial take a clone's memory.
    pub fn verify(&self, set: &Manifest, bundle: &Bundle, now: Timestamp) -> Verification {
        let (bytes, release) = match bundle.release() {
            Ok(read) => read,
            Err(objection) => {
                return Verification {
                    release: None,
                    signatures: vec![],
                    objection: Some(objection),
                };
            }
        };
        let mut counted = BTreeSet::new();
        let mut check = |(file, content): &(String, Result<Vec<u8>, String>)| {
            let key = content.clone().and_then(|content| signed_by(&content, bytes));
            let signer = key.clone().and_then(|key| match self.name_of(key, now)? {
                name if counted.insert(key) => Ok(name),
                name => Err(format!("is a second signature by {name}, and one key counts once")),
            });
            Checked { file: file.clone(), key: key.ok(), signer }
        };
        let signatures = bundle.signatures.iter().map(&mut check).collect();
        let (counted, threshold) = (counted.len(), self.threshold.max(1));
        let objection = if release.manifest != *set {
            Some(Objection::Changed(set.changes_since(&release.manifest)))
        } else if self.signers.is_empty() {
            Some(Objection::NoSigners)
        } else {
            (counted < threshold).then_some(Objection::TooFew { counted, threshold })
        };
        Verification { release: Some(release), signatures, objection }
    }

    /// Pins `signers`, in place of what was pinned for the same keys.
    pub fn add(&mut self, signers: &[Signer]) {
        let keys: BTreeSet<_> = signers.iter().map(|signer| signer.key).collect();
        self.signers.retain(|pinned| !keys.contains(&pinned.key));
        self.signers.extend_from_slice(signers);
    }

    /// How many signatures could count at `now`.
    pub fn usable_keys(&self, now: Timestamp) -> usize {
        let usable = self.signers.iter().filter(|signer| signer.restriction(now).is_none());
        usable.map(|signer| signer.key).collect::<BTreeSet<_>>().len()
    }

    /// A key may be on several lines, and any one of them can let it sign.
    fn name_of(&self, key: SignerKey, now: Timestamp) -> Result<String, String> {
        let mut refusal = format!("is by {key}, which is not one of the signers");
        for signer in self.signers.iter().filter(|signer| signer.key == key) {
            match signer.restriction(now) {
                Some(why) => refusal = format!("is by {}, whose key {why}", signer.name),
                None => return Ok(signer.name.clone()),
            }
        }
        Err(refusal)
    }
}

impl Bundle {
    /// The manifest's bytes, and what they say.
    pub fn release(&self) -> Result<(&[u8], Release), Objection> {
        let bytes = self.manifest.as_ref().map_err(|why| Objection::Manifest(why.clone()))?;
        let release = Release::parse(bytes).map_err(|why| Objection::Manifest(why.to_string()))?;
        Ok((bytes, release))
    }
}

impl Verification {
    pub fn signers(&self) -> Vec<&str> {
        self.signatures.iter().filter_map(|checked| checked.signer.as_deref().ok()).collect()
    }

    /// The release, if nothing speaks against it.
    pub fn accepted(&self) -> Option<&Release> {
        self.release.as_ref().filter(|_| self.objection.is_none())
    }
}
