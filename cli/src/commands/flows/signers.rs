use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use nav_store::workspace::{DEFINITIONS, canonical};
use nav_store::{Workspace, git};
use nav_trust::Team;
use nav_trust::team::{Signer, parse_signers};
use serde_json::json;

use super::reload::tell_set_aside;
use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::ui::{Text, Tone, Ui, count};

const LARGEST_FILE: u64 = 1 << 20;

/// Pin whose signatures make a set trusted in this clone, and how many it takes
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Pin the keys in a file. It must not come from the repository
    Add {
        /// A public key or an allowed_signers file
        file: PathBuf,
    },
    /// Unpin a signer. What runs goes on running
    Remove {
        /// A name or fingerprint that `list` shows, or a file of keys
        #[arg(required_unless_present = "all")]
        signer: Option<String>,
        /// Start over: forget every signer, the threshold, the project id and the highest serial
        #[arg(long, conflicts_with = "signer")]
        all: bool,
    },
    /// Show the signers, the threshold, the project id and the highest serial
    List,
    /// Set how many different keys must have signed
    Threshold {
        #[arg(value_name = "N")]
        number: NonZeroUsize,
    },
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let team = match &args.action {
        Action::List => context.state()?.approvals()?.team(&context.workspace().clone),
        Action::Add { file } => {
            let signers = read(file)?;
            if is_from_repository(context, file) {
                let message =
                    format!("{} comes from the repository that it would vouch for", file.display());
                return Err(CommandError::failed(message).advise(
                    "get the keys from their owners, and keep the file outside the repository",
                ));
            }
            change(ui, context, |team| {
                team.policy.add(&signers);
                Ok(())
            })?
        }
        Action::Remove { signer: Some(signer), .. } => {
            change(ui, context, |team| remove(team, signer))?
        }
        Action::Remove { signer: None, .. } => change(ui, context, |team| {
            *team = Team::default();
            Ok(())
        })?,
        Action::Threshold { number } => change(ui, context, |team| {
            team.policy.threshold = number.get();
            Ok(())
        })?,
    };
    show(ui, &team, args.json)
}

/// The signers in a public key or `allowed_signers` file.
pub fn read(file: &Path) -> Result<Vec<Signer>> {
    let bytes = nav_store::read_named(file, LARGEST_FILE)?;
    parse_signers(&bytes, &TimeZone::system())
        .map_err(|error| CommandError::failed(format!("{}: {error}", file.display())))
}

/// Whether a pull could have written `file`, or a link on the way to it.
pub fn is_from_repository(context: &Context, file: &Path) -> bool {
    let (own, given) = (context.workspace(), context.dir.join(file));
    let is_supplied = |path: &Path| {
        let holder = Workspace::find(path.parent()?)
            .filter(|holder| holder.clone == own.clone || holder.root.starts_with(&own.root))?;
        let relative = path.strip_prefix(&holder.root).ok()?;
        let is_committed = || git::committed(&holder.root, &[relative]).is_ok_and(|found| found[0]);
        Some(relative.starts_with(DEFINITIONS) || is_committed())
    };
    let links = given.ancestors().filter(|step| step.is_symlink());
    let links = links.filter_map(|link| Some(canonical(link.parent()?).join(link.file_name()?)));
    links.chain([canonical(&given)]).any(|path| is_supplied(&path) == Some(true))
}

fn change(ui: &Ui, context: &Context, edit: impl FnOnce(&mut Team) -> Result) -> Result<Team> {
    let workspace = context.workspace();
    let mut writer = context.writer(ui)?;
    let mut team = writer.team(workspace)?;
    edit(&mut team)?;
    let team = writer.pin(workspace, team)?;
    tell_set_aside(ui, &writer);
    Ok(team)
}

fn remove(team: &mut Team, who: &str) -> Result {
    let is_named = |signer: &&Signer| {
        signer.key.to_string() == who
            || signer.name == who
            || signer.name.split(',').any(|name| name == who)
    };
    let pinned = &mut team.policy.signers;
    let mut named: Vec<Signer> = pinned.iter().filter(is_named).cloned().collect();
    if named.is_empty() && Path::new(who).exists() {
        named = read(Path::new(who))?;
    }
    // A key goes with all its lines, or it would go on counting under another name.
    let is_unpinned = |signer: &mut Signer| named.iter().any(|named| named.key == signer.key);
    match pinned.extract_if(.., is_unpinned).count() {
        0 => Err(CommandError::failed(format!("no pinned signer is `{who}`"))
            .advise("`nav flows signers list` shows them")),
        _ => Ok(()),
    }
}

fn show(ui: &Ui, team: &Team, as_json: bool) -> Result {
    let (Team { policy, accepted }, now) = (team, Timestamp::now());
    let (threshold, usable) = (policy.threshold, policy.usable_keys(now));
    if usable < threshold && !policy.signers.is_empty() {
        let keys = count(usable, "pinned key");
        ui.warn(format!("the threshold is {threshold} and {keys} can sign, so no set will count"));
    }
    if as_json {
        let signer = |signer: &Signer| {
            let mut fields = json!(signer);
            fields["key"] = signer.key.to_string().into();
            fields["restriction"] = signer.restriction(now).into();
            fields
        };
        return ui.json(&json!({
            "signers": policy.signers.iter().map(signer).collect::<Vec<_>>(),
            "threshold": threshold,
            "project": accepted.as_ref().map(|accepted| &accepted.project),
            "serial": accepted.as_ref().map(|accepted| accepted.serial),
        }));
    }
    let row = |signer: &Signer| {
        let note = match (signer.restriction(now), signer.valid_before) {
            (Some(why), _) => Some(Tone::Caution.paint(why)),
            (None, end) => end.map(|end| Text::from(format!("until {end}"))),
        };
        [signer.name.as_str().into(), signer.key.to_string().into()]
            .into_iter()
            .chain(note)
            .collect()
    };
    ui.table(&policy.signers.iter().map(row).collect::<Vec<_>>());
    ui.say(match policy.signers.is_empty() {
        true => "No signers are pinned for this clone.".to_owned(),
        false => {
            format!("It takes {} to trust a set in this clone.", count(threshold, "signature"))
        }
    });
    if let Some(accepted) = accepted {
        ui.say(format!("Project {}, highest serial {}.", accepted.project, accepted.serial));
    }
    Ok(())
}
