use std::num::NonZeroUsize;
use std::path::PathBuf;

use jiff::Timestamp;
use nav_store::git::Repository;
use nav_store::sources::Saved;
use nav_store::sources::signatures::{self, MANIFEST};
use nav_trust::Manifest;
use nav_trust::team::{Objection, Policy};
use serde::Serialize;

use super::signers;
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::ui::signing::Signing;
use crate::ui::{Tone, Ui};

/// Check that enough of the given signers signed the flows; needs no home or trust, for CI
///
/// It knows no earlier set, so it checks neither the project id nor the serial. `reload` does.
#[derive(clap::Args)]
pub struct Args {
    /// An allowed_signers file, or a public key
    #[arg(long, value_name = "FILE")]
    signers: PathBuf,
    /// How many different keys must have signed
    #[arg(long, value_name = "N", default_value = "1")]
    threshold: NonZeroUsize,
    /// Check this revision instead of the saved files
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    verified: bool,
    digest: String,
    threshold: usize,
    /// Null if there is no manifest.
    signing: Option<Signing>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let policy = Policy { signers: signers::read(&args.signers)?, threshold: args.threshold.get() };
    if signers::is_from_repository(context, &args.signers) {
        let file = args.signers.display();
        ui.warn(format!("{file} comes from the repository, so a pull request can add its own key"));
    }
    let workspace = context.workspace();
    let (saved, bundle) = match &args.rev {
        Some(revision) => {
            let repository = Repository::open(workspace)?;
            let stored = repository.at(repository.resolve(revision)?)?;
            (stored.saved()?, stored.signatures()?)
        }
        None => (Saved::workspace(&workspace.root), signatures::saved(&workspace.root)),
    };
    if let Some(refused) = saved.refused.first() {
        let (file, why) = (&refused.file, &refused.message);
        return Err(CommandError::failed(format!("{file} cannot be verified: {why}")));
    }
    let manifest = Manifest::of(&saved.files);
    let checked = bundle.map(|bundle| policy.verify(&manifest, &bundle, Timestamp::now()));
    let signing = checked.as_ref().map(Signing::of);
    signing.iter().for_each(|signing| signing.warn(ui));
    let outcome = match &signing {
        None => Err(CommandError::new(Exit::NotTrusted, format!("there is no {MANIFEST}"))
            .advise("sign the flows with `nav flows sign`")),
        Some(signing) if signing.counts => Ok(signing.summary()),
        Some(signing) => {
            let exit = match checked.and_then(|checked| checked.objection) {
                Some(Objection::Manifest(_)) => Exit::Failed,
                _ => Exit::NotTrusted,
            };
            let message = format!("the flows are signed {}", signing.summary());
            Err(CommandError::new(exit, message).hint(signing.cure()))
        }
    };
    let digest = manifest.digest();
    if args.json {
        let (verified, threshold) = (outcome.is_ok(), policy.threshold);
        ui.json(&Report { verified, digest: digest.to_string(), threshold, signing })?;
    } else if let Ok(summary) = &outcome {
        ui.say(Tone::Good.paint("Verified") + format!(": {} is signed {summary}.", digest.short()));
    }
    outcome.map(drop)
}
