use nav_store::records::{APPROVAL_LASTS, Entry, now};
use serde::Serialize;
use serde_json::Value;

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::history::{History, refuse_newer, subject};
use crate::host::{is_objection, short_id, timestamp};
use crate::ui::{Text, Tone, Ui, events};

/// Let one refused call through, once, within ten minutes
///
/// The agent must make the same call again: the same tool, arguments and directory.
#[derive(clap::Args)]
pub struct Args {
    /// The id that the refusal gave [default: the last refused call here]
    id: Option<String>,
    /// Approve without asking
    #[arg(long, short)]
    yes: bool,
    /// Print JSON, and show the call on stderr
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    id: &'a str,
    verdict: Option<&'a str>,
    directory: &'a str,
    payload: &'a Value,
    expires_at: String,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let (history, position) = match &args.id {
        Some(id) => History::holding(context, id)?,
        None => last_refused(context)?,
    };
    let event = &history.events()[position];
    let call = event.call.ok_or_else(|| unapprovable(&history, event))?;

    let show = |line: Text| if args.json { ui.note(line) } else { ui.say(line) };
    events::heading(event).into_iter().chain(events::payload(event)).for_each(show);
    for run in event.full.iter().filter(|run| !run.trial) {
        for objection in run.proposals().filter(|proposal| is_objection(Some(&proposal.action))) {
            let note = objection.params.get("note").and_then(Value::as_str).unwrap_or_default();
            show(
                events::verdict(Some(&objection.action))
                    + format!(" from {}: {note}", run.record.flow_name),
            );
        }
    }
    if !event.redacted.is_empty() {
        ui.warn("part of this call is masked or cut, and the approval covers that part too");
    }
    if !args.yes {
        ui.confirm("Let this call through once?", Exit::Failed)?;
    }
    history.log.approve(call, &event.id)?;
    if args.json {
        return ui.json(&Report {
            id: &event.id,
            verdict: event.verdict.as_deref(),
            directory: &event.setting.place.cwd,
            payload: &event.payload,
            expires_at: timestamp((now() + APPROVAL_LASTS).as_secs()),
        });
    }
    let minutes = APPROVAL_LASTS.as_secs() / 60;
    ui.say(
        Tone::Good.paint("Approved.")
            + format!(" Tell the agent to make the same call again within {minutes} minutes."),
    );
    Ok(())
}

/// Of a call that was judged in several parts, that is the part whose verdict stood.
fn is_refusal(event: &Entry) -> bool {
    let is_applied = |run: &nav_store::records::FullRun| {
        let mut actions = run.record.application.actions.iter();
        actions.any(|of| is_objection(Some(&of.action)) && of.message.is_none())
    };
    event.full.iter().any(is_applied)
}

fn last_refused(context: &Context) -> Result<(History<'_>, usize)> {
    let history = History::here(context)?;
    // An entry that cannot be read may be the last refusal.
    refuse_newer(history.found.too_new.clone())?;
    let position = history.events().iter().rposition(is_refusal).ok_or_else(|| {
        CommandError::failed("no refused call is recorded here")
            .advise("run this in the agent's workspace, or give the id that the refusal names")
    })?;
    Ok((history, position))
}

fn unapprovable(history: &History<'_>, event: &Entry) -> CommandError {
    let call = match event.payload["tool"].is_null() {
        true => short_id(&event.id).to_owned(),
        false => format!("{} ({})", short_id(&event.id), subject(event)),
    };
    let why = match &event.approval {
        Some(_) => "has already been let through",
        None if !is_refusal(event) => "was not refused, so there is nothing to approve",
        None if event.payload["tool"].is_null() => "could not be read, so it cannot be approved",
        None => {
            "was refused by protect-nav, which no approval overrides; if you want it done, do it yourself"
        }
    };
    let other = history.events().iter().rfind(|event| event.call.is_some()).map(|other| {
        let (id, subject) = (short_id(&other.id), subject(other));
        format!("the last call that can be approved is `{subject}`: run `nav flows approve {id}`")
    });
    CommandError::failed(format!("{call} {why}")).hint(other)
}
