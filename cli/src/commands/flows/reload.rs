use std::path::Path;

use nav_engine::Set;
use nav_store::Workspace;
use nav_store::git::Commit;
use nav_store::sources::navigator::Local;
use nav_store::state::{SetId, Writer};
use nav_trust::Standing;
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::Location;
use crate::survey::{Survey, digest_of};
use crate::ui::signing::Signing;
use crate::ui::{Tone, Ui, count};

/// Make the saved flows the ones that run, all or nothing, in every process
#[derive(clap::Args, Default)]
pub struct Args {
    /// Reload every known workspace and worktree whose saved set is trusted and not older
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
pub struct Report {
    generation: u64,
    changed: bool,
    /// Of the saved workspace set. Unless it is trusted, only the global set was reloaded.
    trust: Standing,
    /// Whether the saved set is from before the one that ran.
    older: bool,
    signing: Option<Signing>,
    workspace_flows: usize,
    global_flows: usize,
    /// Of both sets.
    workflows: usize,
    warnings: Vec<String>,
    #[serde(skip)]
    refusal: Option<(String, String)>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    if args.all {
        return super::reload_all::run(ui, context, args.json);
    }
    let report = publish(ui, context, None)?;
    if args.json {
        ui.json(&report)?;
        return report.conclude();
    }
    report.tell(ui)
}

/// Reloads the global set, and `approved` or else the workspace's saved set.
pub fn publish(ui: &Ui, context: &Context, approved: Option<Set>) -> Result<Report> {
    publish_from(ui, context, approved, None)
}

/// The same, for a set that was read from `commit`.
pub(super) fn publish_from(
    ui: &Ui,
    context: &Context,
    approved: Option<Set>,
    commit: Option<Commit>,
) -> Result<Report> {
    let mut writer = context.writer(ui)?;
    // Read under the lock, so that a slow reload cannot publish older files over a newer one's.
    let survey = Survey::with(context, approved.unwrap_or_else(|| context.saved()));
    let (workspace, global) = (context.workspace(), &survey.global);
    let mut reload = writer.reload(global)?;
    let offer = reload.weigh(workspace, &survey.saved);
    let (trust, id) = (offer.judgement().standing, SetId::of(&workspace.root));
    let is_global_valid =
        is_valid(ui, context, reload.writer(), SetId::global(), context.global_base(), global)?;
    let is_sound = || is_workspace_valid(ui, context, reload.writer(), workspace, &survey.saved);
    if (trust == Standing::Trusted && !is_sound()?) || !is_global_valid {
        return Err(invalid());
    }

    let older = commit.is_none() && survey.is_older();
    reload.take(&offer, commit)?;
    let published = reload.publish()?;
    // Signatures that a set did not need, and that do not count, are not worth a word.
    let signing = offer.judgement().team.as_ref().map(Signing::of);
    let signing = signing.filter(|signing| signing.counts || trust != Standing::Trusted);
    let refusal =
        (trust != Standing::Trusted).then(|| refusal(&survey, trust, older, signing.as_ref()));
    if let Some((message, _)) = refusal.as_ref().filter(|_| trust != Standing::Revoked) {
        writer.note_reload_error(id, Some(message))?;
    }
    tell_set_aside(ui, &writer);
    let running = context.running();
    if let Some(damage) = running.layers().find_map(|layer| layer.damage.as_ref()) {
        ui.warn(format!("tool calls here are still put to you: {damage}"));
    }
    let flows = |layer: Option<nav_store::state::Layer>| {
        layer.map_or(0, |layer| layer.pack.entries().count())
    };
    let workflows =
        running.layers().filter_map(|layer| context.state().ok()?.source(layer.digest?).ok());
    let workflows = workflows.map(|files| Set::load_workflows(files).workflows.len()).sum();
    Ok(Report {
        workflows,
        generation: published.generation,
        changed: published.global_changed || published.workspace_changed,
        trust,
        older,
        signing,
        workspace_flows: flows(running.workspace),
        global_flows: flows(running.global),
        warnings: survey.warnings(),
        refusal,
    })
}

/// Shows the mistakes of an eligible set, and keeps the first for `status`.
pub(super) fn is_valid(
    ui: &Ui,
    context: &Context,
    writer: &Writer<'_>,
    id: SetId,
    base: &Path,
    set: &Set,
) -> Result<bool> {
    ui.mistakes(context, base, set);
    let first = set.diagnostics.first().map(|first| format!("{}: {}", first.file, first.message));
    writer.note_reload_error(id, first.as_deref())?;
    Ok(set.is_valid())
}

/// The same for a workspace's set and its local config.
pub(super) fn is_workspace_valid(
    ui: &Ui,
    context: &Context,
    writer: &Writer<'_>,
    workspace: &Workspace,
    set: &Set,
) -> Result<bool> {
    let root = &workspace.root;
    let check = |set| is_valid(ui, context, writer, SetId::of(root), root, set);
    let local = Local::read(workspace, set);
    Ok(check(set)? && check(&local.set)?)
}

pub(super) fn invalid() -> CommandError {
    CommandError::failed("a definition is not valid, so nothing that runs has changed")
}

/// Why the saved workspace set was left out, and what to do.
fn refusal(
    survey: &Survey<'_>,
    trust: Standing,
    is_older: bool,
    signing: Option<&Signing>,
) -> (String, String) {
    let state = match (&survey.approvals, trust) {
        (Err(damage), _) => format!("cannot be shown to be trusted, because {damage}"),
        (_, Standing::Revoked) => "are not trusted since `nav flows revoke`".to_owned(),
        _ if is_older => "are older than the running ones and are not trusted".to_owned(),
        _ => "are not trusted".to_owned(),
    };
    let layer = survey.layer(Location::Workspace);
    let still_run = layer.is_some_and(|layer| layer.digest == Some(digest_of(&survey.saved)));
    let meanwhile = match layer {
        Some(_) if still_run => "they were not reloaded, though they still run",
        Some(_) if is_older => "the running ones stay",
        Some(_) => "the earlier ones still run",
        None => "they do not run",
    };
    let signing = signing.filter(|_| survey.approvals.is_ok());
    let signed = signing.map(|signing| format!(". They are signed {}", signing.summary()));
    let review = "run `nav flows trust` to review them, then reload again";
    let next = match signing.and_then(Signing::cure) {
        _ if !survey.saved.is_valid() => {
            "they are not valid either; run `nav flows validate`, then `nav flows trust`".to_owned()
        }
        _ if is_older => "to go back to them, run `nav flows trust --reload`".to_owned(),
        Some(cure) => format!("{cure}; or {review}"),
        None => review.to_owned(),
    };
    let next = next + if still_run { "; `nav flows revoke` stops them" } else { "" };
    let (root, signed) = (survey.base(Location::Workspace).display(), signed.unwrap_or_default());
    (format!("the flows saved in {root} {state}, so {meanwhile}{signed}"), next)
}

impl Report {
    pub fn tell(self, ui: &Ui) -> Result {
        self.warnings.iter().for_each(|warning| ui.warn(warning));
        if let Some(signing) = &self.signing {
            signing.warn(ui);
            if signing.counts {
                ui.say(format!("Signed {}.", signing.summary()));
            }
        }
        if self.older && self.refusal.is_none() {
            ui.warn("these flows are older than the ones that ran here before");
        }
        let Self { generation, workspace_flows, global_flows, workflows, .. } = self;
        let (own, global) =
            (count(workspace_flows, "workspace flow"), count(global_flows, "global flow"));
        let flows = match (workspace_flows + global_flows, workflows) {
            (_, 0) => format!("{own} and {global}"),
            (0, _) => count(workflows, "workflow"),
            _ => format!("{own}, {global} and {}", count(workflows, "workflow")),
        };
        match (self.changed, &self.refusal) {
            (true, None) => ui.say(
                Tone::Good.paint("Reloaded")
                    + format!(" generation {generation}: {flows}. Every process follows on its next event."),
            ),
            (true, Some(_)) => ui.say(format!("Reloaded the global set as generation {generation}.")),
            (false, None) => ui.say(format!("Nothing changed. Generation {generation} runs {flows}.")),
            (false, Some(_)) => {}
        }
        self.conclude()
    }

    fn conclude(self) -> Result {
        match self.refusal {
            Some((message, next)) => Err(CommandError::new(Exit::NotTrusted, message).advise(next)),
            None => Ok(()),
        }
    }
}

pub fn tell_set_aside(ui: &Ui, writer: &Writer<'_>) {
    for path in writer.set_aside() {
        ui.warn(format!("a damaged state file was set aside as {}", path.display()));
    }
}
