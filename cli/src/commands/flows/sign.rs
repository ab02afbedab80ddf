use std::path::PathBuf;

use jiff::Timestamp;
use nav_store::sources::signatures::{self, MANIFEST};
use nav_trust::Manifest;
use nav_trust::team::{Bundle, Objection, Policy, Release, SignerKey};
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::signing_key::SigningKey;
use crate::ui::signing::explain;
use crate::ui::{Tone, Ui};

/// Sign the saved flows, so that teammates who pinned your key can reload them without a prompt
#[derive(clap::Args)]
pub struct Args {
    /// An OpenSSH ed25519 private key, or a public key whose private half is in ssh-agent
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Sign only if the set has this digest, as `status` prints it
    #[arg(long, value_name = "DIGEST")]
    expect: Option<String>,
    /// Give the set this serial, as when a revert has brought back an earlier manifest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    serial: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    digest: String,
    #[serde(flatten)]
    release: Release,
    /// Whether the manifest is new, and any earlier signatures are gone.
    new_manifest: bool,
    key: String,
    signature: String,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let (root, saved) = (&context.workspace().root, context.saved());
    super::trust::check(ui, context, &saved, args.expect.as_deref(), "signed")?;
    let bundle = signatures::saved(root);
    if saved.files.is_empty() && bundle.is_none() {
        return Err(CommandError::failed(format!(
            "there are no flows to sign in {}",
            root.display()
        )));
    }
    let earlier = bundle.as_ref().map(Bundle::release).transpose().map_err(|objection| {
        CommandError::failed(explain(&objection))
            .advise("restore it and sign again; in a merge, keep the side with the higher serial")
    })?;
    let set = Manifest::of(&saved.files);
    let release = next(earlier.as_ref().map(|(_, release)| release), set, args.serial)?;
    // Others' signatures are over the manifest's very bytes, so an unchanged one is not rewritten.
    let kept = earlier.as_ref().filter(|(_, earlier)| *earlier == release).map(|(bytes, _)| *bytes);
    let written = release.to_toml();
    let manifest = kept.unwrap_or(written.as_bytes());

    let key = SigningKey::read(&args.key)?;
    let signed = bundle.as_ref().filter(|_| kept.is_some());
    let existing = signed.and_then(|bundle| signature_by(key.public, &release, bundle));
    let verb = if existing.is_some() { "Already signed" } else { "Signed" };
    let signature = match existing {
        Some(path) => path,
        None => {
            let new_manifest = kept.is_none().then_some(manifest);
            signatures::save(root, new_manifest, key.public, &key.sign(ui, manifest)?)?
        }
    };
    warn_if_refused_here(ui, context, &release);
    let digest = release.manifest.digest();
    if args.json {
        let (digest, key) = (digest.to_string(), key.public.to_string());
        return ui.json(&Report { digest, release, new_manifest: kept.is_none(), key, signature });
    }
    if let Some((_, earlier)) = &earlier {
        release.manifest.changes_since(&earlier.manifest).into_iter().for_each(|line| ui.say(line));
    }
    let (flows, serial) = (super::trust::contents(&saved), release.serial);
    let what = format!(" {flows} ({}) as serial {serial}, with {}.", digest.short(), key.public);
    ui.say(Tone::Good.paint(verb) + what);
    ui.hint(match kept {
        Some(_) => format!("commit {signature}"),
        None => format!("commit {MANIFEST} and {}/", signatures::SIGNATURES),
    });
    Ok(())
}

/// The release that `set` is: `earlier` again, or the one after it.
fn next(earlier: Option<&Release>, set: Manifest, given: Option<u32>) -> Result<Release> {
    let Some(earlier) = earlier else {
        let project = new_project_id()?;
        return Ok(Release { project, serial: given.unwrap_or(1), manifest: set });
    };
    let lowest =
        earlier.serial.checked_add(u32::from(earlier.manifest != set)).ok_or_else(|| {
            CommandError::failed(format!("{MANIFEST} has the highest serial there is"))
                .advise("restore an earlier one from git")
        })?;
    match given.unwrap_or(lowest) {
        serial if serial < lowest => Err(CommandError::failed(format!(
            "serials only rise: this set needs {lowest} or more, not {serial}"
        ))),
        serial => Ok(Release { project: earlier.project.clone(), serial, manifest: set }),
    }
}

fn signature_by(key: SignerKey, release: &Release, bundle: &Bundle) -> Option<String> {
    let checked = Policy::default().verify(&release.manifest, bundle, Timestamp::now()).signatures;
    checked.into_iter().find(|checked| checked.key == Some(key)).map(|checked| checked.file)
}

/// What this clone would refuse, the teammates' clones most likely will.
fn warn_if_refused_here(ui: &Ui, context: &Context, release: &Release) {
    let approvals = context.state().ok().and_then(|state| state.approvals().ok());
    let accepted = approvals.and_then(|all| all.team(&context.workspace().clone).accepted);
    if let Some(objection) = accepted.and_then(|accepted| accepted.objection(release)) {
        let cure = match objection {
            Objection::OtherProject { .. } => "restore the team's manifest and sign again",
            _ => "see `--serial`",
        };
        ui.warn(format!("in this clone it will not count: {objection}; {cure}"));
    }
}

fn new_project_id() -> Result<String> {
    let random = || getrandom::u64().map_err(|error| CommandError::failed(error.to_string()));
    Ok(format!("{:016x}{:016x}", random()?, random()?))
}
