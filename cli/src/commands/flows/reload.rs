use nav_engine::Set;
use nav_store::state::{SetId, Writer};
use nav_trust::Standing;
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::Location;
use crate::survey::Survey;
use crate::ui::{Tone, Ui, count};

/// Make the saved flows the ones that run, all or nothing, in every process
#[derive(clap::Args, Default)]
pub struct Args {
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
    workspace_flows: usize,
    global_flows: usize,
    warnings: Vec<String>,
    #[serde(skip)]
    refusal: Option<(String, String)>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let report = publish(ui, context, None)?;
    if args.json {
        ui.json(&report)?;
        return report.conclude();
    }
    report.tell(ui)
}

/// Reloads the global set, and `approved` or else the workspace's saved set.
pub fn publish(ui: &Ui, context: &Context, approved: Option<Set>) -> Result<Report> {
    let mut writer = context.writer(ui)?;
    // Read under the lock, so that a slow reload cannot publish older files over a newer one's.
    let survey = Survey::with(context, approved.unwrap_or_else(|| context.saved()));
    let workspace = context.workspace();
    let trust = writer.standing(workspace, &survey.saved)?;
    let id = SetId::of(&workspace.root);
    let mut eligible = vec![(Location::Global, SetId::global(), &survey.global)];
    eligible.extend((trust == Standing::Trusted).then_some((
        Location::Workspace,
        id,
        &survey.saved,
    )));
    for (location, id, set) in &eligible {
        ui.mistakes(context, survey.base(*location), set);
        let first =
            set.diagnostics.first().map(|first| format!("{}: {}", first.file, first.message));
        writer.note_reload_error(*id, first.as_deref())?;
    }
    if eligible.iter().any(|(.., set)| !set.is_valid()) {
        return Err(CommandError::failed(
            "a definition is not valid, so nothing that runs has changed",
        ));
    }

    let published = writer.reload(&survey.global, workspace, &survey.saved)?;
    let refusal = (trust != Standing::Trusted).then(|| refusal(&survey, trust));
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
    Ok(Report {
        generation: published.generation,
        changed: published.global_changed || published.workspace_changed,
        trust,
        workspace_flows: flows(running.workspace),
        global_flows: flows(running.global),
        warnings: survey.warnings(),
        refusal,
    })
}

/// Why the saved workspace set was left out, and what to do.
fn refusal(survey: &Survey<'_>, trust: Standing) -> (String, String) {
    let state = match (&survey.approvals, trust) {
        (Err(damage), _) => format!("cannot be shown to be trusted, because {damage}"),
        (_, Standing::Revoked) => "are not trusted since `nav flows revoke`".to_owned(),
        _ => "are not trusted".to_owned(),
    };
    let meanwhile = match survey.layer(Location::Workspace) {
        Some(_) => "the earlier ones still run",
        None => "they do not run",
    };
    let next = match survey.saved.is_valid() {
        true => "run `nav flows trust` to review them, then reload again",
        false => "they are not valid either; run `nav flows validate`, then `nav flows trust`",
    };
    let root = survey.base(Location::Workspace).display();
    (format!("the flows saved in {root} {state}, so {meanwhile}"), next.to_owned())
}

impl Report {
    pub fn tell(self, ui: &Ui) -> Result {
        self.warnings.iter().for_each(|warning| ui.warn(warning));
        let Self { generation, workspace_flows, global_flows, .. } = self;
        let flows = format!(
            "{} and {}",
            count(workspace_flows, "workspace flow"),
            count(global_flows, "global flow")
        );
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
