use nav_engine::Set;
use nav_engine::diff::Difference;
use nav_trust::Standing;
use serde::Serialize;

use super::reload;
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::Location;
use crate::survey::{Survey, digest_of};
use crate::ui::{Text, Tone, Ui, changes, count};

/// Show what changed since your last approval, and approve exactly that
#[derive(clap::Args, Default)]
pub struct Args {
    /// Approve without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Approve only if the set has this digest, as `status` prints it
    #[arg(long, value_name = "DIGEST")]
    pub expect: Option<String>,
    /// Then run the approved set
    #[arg(long)]
    pub reload: bool,
    /// Print JSON, and show the change on stderr
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Report {
    workspace: String,
    digest: String,
    changes: Vec<Difference>,
    reload: Option<reload::Report>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    // The files are read once, here. What is shown, approved and reloaded is this copy.
    let survey = Survey::take(context);
    let (workspace, saved, digest) = (context.workspace(), &survey.saved, digest_of(&survey.saved));
    if let Err(damage) = &survey.approvals
        && damage.is_too_new()
    {
        return Err(damage.clone().into());
    }
    if !saved.is_valid() {
        ui.mistakes(context, &workspace.root, saved);
        return Err(CommandError::failed(
            "the saved flows are not valid, so they cannot be trusted",
        ));
    }
    if let Some(expected) = args.expect.as_ref().filter(|expected| !digest.is_named_by(expected)) {
        return Err(CommandError::failed(format!("the saved set is {digest}, not {expected}"))
            .advise("run `nav flows diff` to see what it holds"));
    }

    let show = |line: Text| if args.json { ui.note(line) } else { ui.say(line) };
    let what = format!(
        "{} ({}) in {}",
        count(saved.members.len(), "flow"),
        digest.short(),
        workspace.root.display()
    );
    let is_trusted = survey.standing() == Standing::Trusted;
    let mut changes = Vec::new();
    if !is_trusted {
        let before = last_approved(&survey);
        changes = survey.differences(Location::Workspace, &before, saved);
        // The summary comes last, so that it is on the screen when the question is.
        changes::by_line(&before.files, &saved.files).into_iter().for_each(show);
        show(Text::default());
        changes::by_meaning(&changes).into_iter().for_each(show);
        if let Some(outer) = survey.enclosing() {
            let outer = outer.origin.display();
            show(
                Tone::Bad.paint("weakens protection: ")
                    + format!("sessions that start here will no longer run the flows of {outer}"),
            );
        }
        if !args.yes {
            ui.confirm(&format!("Trust {what}?"), Exit::NotTrusted)?;
        }
    }
    if is_trusted && saved.files.is_empty() && survey.layer(Location::Workspace).is_none() {
        show(format!("There are no flows to trust in {}.", workspace.root.display()).into());
    } else {
        let mut writer = context.writer(ui)?;
        writer.approve(workspace, saved)?;
        reload::tell_set_aside(ui, &writer);
        show(
            Tone::Good.paint(format!(
                "{} {what}.",
                if is_trusted { "Already trusted:" } else { "Trusted" }
            )),
        );
    }

    let reload =
        args.reload.then(|| reload::publish(ui, context, Some(saved.clone()))).transpose()?;
    if args.json {
        let workspace = workspace.root.display().to_string();
        return ui.json(&Report { workspace, digest: digest.to_string(), changes, reload });
    }
    match reload {
        Some(reloaded) => reloaded.tell(ui),
        None if survey
            .layer(Location::Workspace)
            .is_some_and(|layer| layer.digest == Some(digest)) =>
        {
            Ok(())
        }
        None if saved.files.is_empty() && is_trusted => Ok(()),
        None => {
            ui.hint("nothing that runs has changed; run `nav flows reload`");
            Ok(())
        }
    }
}

/// What the Captain saw last. Failing that, what runs; failing that, everything is new.
fn last_approved(survey: &Survey<'_>) -> Set {
    let approved =
        survey.last_approved().and_then(|digest| survey.context.state().ok()?.source(digest).ok());
    let files = approved.or_else(|| survey.running_files(Location::Workspace).ok());
    Set::load(files.unwrap_or_default(), &survey.context.catalogue)
}
