//! `nav flows reload --all`

use nav_engine::Set;
use nav_store::Workspace;
use nav_store::sources::Saved;
use nav_store::state::{Reload, SetId};
use nav_trust::Standing;
use serde::Serialize;

use super::reload::{invalid, is_valid, is_workspace_valid, tell_set_aside};
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::survey::digest_of;
use crate::ui::signing::Signing;
use crate::ui::{Text, Tone, Ui, count};

#[derive(Serialize)]
struct Report {
    generation: u64,
    changed: bool,
    workspaces: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    workspace: String,
    outcome: Outcome,
    signing: Option<Signing>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Reloaded,
    Unchanged,
    Older,
    Untrusted,
    Revoked,
    Invalid,
}

pub fn run(ui: &Ui, context: &Context, json: bool) -> Result {
    let mut writer = context.writer(ui)?;
    let global = context.saved_global();
    let is_sound = is_valid(ui, context, &writer, SetId::global(), context.global_base(), &global)?;
    let mut reload = writer.reload(&global)?;
    let mut workspaces = Vec::new();
    for workspace in reload.workspaces() {
        let saved = Saved::workspace(&workspace.root).load(&context.catalogue);
        workspaces.push(consider(ui, context, &mut reload, &workspace, &saved)?);
    }
    let number = |outcome| workspaces.iter().filter(|row| row.outcome == outcome).count();
    if !is_sound || number(Outcome::Invalid) > 0 {
        return Err(invalid());
    }
    let (published, waiting) = (reload.publish()?, number(Outcome::Untrusted));
    tell_set_aside(ui, &writer);
    let changed = published.global_changed || published.workspace_changed;
    let report = Report { generation: published.generation, changed, workspaces };
    if json {
        ui.json(&report)?;
    } else {
        print(ui, &report);
    }
    if waiting == 0 {
        return Ok(());
    }
    let message = format!("the flows saved in {} are not trusted", count(waiting, "workspace"));
    Err(CommandError::new(Exit::NotTrusted, message).advise("run `nav flows trust` there"))
}

fn consider(
    ui: &Ui,
    context: &Context,
    reload: &mut Reload<'_, '_>,
    workspace: &Workspace,
    saved: &Set,
) -> Result<Row> {
    let (root, digest) = (&workspace.root, digest_of(saved));
    let offer = reload.weigh(workspace, saved);
    let is_running = reload.runs(workspace).map_or(saved.files.is_empty(), |runs| runs == digest);
    let outcome = match offer.judgement().standing {
        Standing::Revoked => Outcome::Revoked,
        _ if reload.is_older(workspace, digest) => Outcome::Older,
        Standing::Trusted
            if !is_workspace_valid(ui, context, reload.writer(), workspace, saved)? =>
        {
            Outcome::Invalid
        }
        Standing::Untrusted if !is_running || !saved.files.is_empty() => Outcome::Untrusted,
        _ if is_running => Outcome::Unchanged,
        _ => Outcome::Reloaded,
    };
    // A worktree that already inherits its saved set is left to go on following the one it is from.
    if outcome == Outcome::Reloaded || (outcome == Outcome::Unchanged && reload.has_own(root)) {
        reload.take(&offer, None)?;
    }
    let signing = offer.judgement().team.as_ref().map(Signing::of);
    Ok(Row { workspace: root.display().to_string(), outcome, signing })
}

fn print(ui: &Ui, report: &Report) {
    let row = |row: &Row| {
        let signed =
            |counts: bool| match row.signing.as_ref().filter(|found| found.counts == counts) {
                Some(signing) => format!("; signed {}", signing.summary()),
                None => String::new(),
            };
        let outcome = match row.outcome {
            Outcome::Reloaded => Tone::Good.paint("reloaded") + signed(true),
            Outcome::Unchanged => "unchanged".into(),
            Outcome::Older => Tone::Faint.paint("skipped: older than what runs"),
            Outcome::Untrusted => Tone::Caution.paint("skipped: not trusted") + signed(false),
            Outcome::Revoked => Tone::Faint.paint("skipped: revoked"),
            Outcome::Invalid => Tone::Bad.paint("not valid"),
        };
        vec![Text::from(&row.workspace), outcome]
    };
    ui.table(&report.workspaces.iter().map(row).collect::<Vec<_>>());
    let generation = report.generation;
    ui.say(match report.changed {
        true => Tone::Good.paint("Reloaded") + format!(" generation {generation}."),
        false => format!("Nothing changed. Generation {generation} runs.").into(),
    });
}
