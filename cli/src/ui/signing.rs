//! Says who signed a set and, when that is not enough, why.

use nav_store::sources::signatures::MANIFEST;
use nav_trust::team::{Objection, Verification};
use serde::Serialize;

use super::Ui;

#[derive(Serialize)]
pub struct Signing {
    /// Whether the signatures make the set trusted.
    pub counts: bool,
    project: Option<String>,
    serial: Option<u32>,
    /// Those whose signatures count towards the threshold.
    signers: Vec<String>,
    objection: Option<String>,
    signatures: Vec<Signature>,
    #[serde(skip)]
    cause: Option<Objection>,
}

#[derive(Serialize)]
struct Signature {
    file: String,
    key: Option<String>,
    signer: Option<String>,
    problem: Option<String>,
}

impl Signing {
    pub fn of(verification: &Verification) -> Self {
        let Verification { release, signatures, objection } = verification;
        let signatures = signatures.iter().map(|checked| Signature {
            file: checked.file.clone(),
            key: checked.key.map(|key| key.to_string()),
            signer: checked.signer.clone().ok(),
            problem: checked.signer.clone().err(),
        });
        Self {
            counts: objection.is_none(),
            project: release.as_ref().map(|release| release.project.clone()),
            serial: release.as_ref().map(|release| release.serial),
            signers: verification.signers().into_iter().map(str::to_owned).collect(),
            objection: objection.as_ref().map(explain),
            signatures: signatures.collect(),
            cause: objection.clone(),
        }
    }

    /// Completes "Signed …".
    pub fn summary(&self) -> String {
        let keys = self.signatures.iter().filter_map(|signature| signature.key.clone());
        let names = if self.is_unpinned() { keys.collect() } else { self.signers.clone() };
        let names = if names.is_empty() { "nobody who counts".into() } else { names.join(", ") };
        let serial = self.serial.map(|serial| format!(" (serial {serial})")).unwrap_or_default();
        match &self.objection {
            Some(why) => format!("by {names}{serial}, but {why}"),
            None => format!("by {names}{serial}"),
        }
    }

    /// Warns of each signature that does not count. With no signers pinned, a good one is no fault.
    pub fn warn(&self, ui: &Ui) {
        for Signature { file, key, problem, .. } in &self.signatures {
            if let Some(problem) = problem.as_ref().filter(|_| key.is_none() || !self.is_unpinned())
            {
                ui.warn(format!("{file} {problem}"));
            }
        }
    }

    /// What would make the signatures count, where that is not the user's own approval.
    pub fn cure(&self) -> Option<String> {
        Some(match self.cause.as_ref()? {
            Objection::Manifest(_) => {
                format!("restore {MANIFEST} (in a merge, the side with the higher serial) and sign")
            }
            Objection::Changed(_) | Objection::TooFew { .. } => {
                "have the team sign this set with `nav flows sign`".to_owned()
            }
            Objection::NoSigners => "pin your team with `nav flows signers add`".to_owned(),
            Objection::OtherProject { .. } => {
                "if the team started over, run `nav flows signers remove --all` and pin them again"
                    .to_owned()
            }
            Objection::Older { highest: serial, .. } | Objection::Reused(serial) => format!(
                "if this set is meant to run, have the team sign it with `nav flows sign --serial {}`",
                u64::from(*serial) + 1
            ),
            Objection::Revoked | Objection::StoreLost | Objection::Shadows(_) => return None,
        })
    }

    fn is_unpinned(&self) -> bool {
        self.cause == Some(Objection::NoSigners)
    }
}

pub fn explain(objection: &Objection) -> String {
    match objection {
        Objection::Manifest(why) => format!("{MANIFEST} {why}"),
        other => other.to_string(),
    }
}
