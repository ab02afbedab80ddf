//! Shows recorded events.

use nav_engine::run::Status;
use nav_store::records::{Entry, FullRun};

use super::{Text, Tone, count, record};
use crate::history::{PastRun, subject, time_of};
use crate::host::catalogue::{ASK, DENY};
use crate::host::{is_objection, short_id};

/// A verdict in one word.
pub fn verdict(action: Option<&str>) -> Text {
    match action {
        Some(DENY) => Tone::Bad.paint("deny"),
        Some(ASK) => Tone::Caution.paint("ask"),
        _ => Tone::Faint.paint("none"),
    }
}

fn outcome(event: &Entry) -> Text {
    match &event.approval {
        Some(_) => Tone::Good.paint("approved"),
        None => verdict(event.verdict.as_deref()),
    }
}

/// One line of a table.
pub fn row(event: &Entry) -> Vec<Text> {
    let unfinished = event.pending.iter().map(|flow| format!("{flow}: unfinished"));
    let deeds: Vec<_> = event.full.iter().filter_map(deed).chain(unfinished).collect();
    let deeds = if deeds.is_empty() { String::new() } else { format!("  [{}]", deeds.join("; ")) };
    vec![
        Tone::Faint.paint(short_id(&event.id)),
        time_of(event).into(),
        event.caller.host.as_deref().unwrap_or_default().into(),
        outcome(event),
        Text::from(subject(event)) + Tone::Faint.paint(deeds),
    ]
}

/// What a run did, if anything.
fn deed(run: &FullRun) -> Option<String> {
    let failed = run.record.failure.iter().map(|failure| format!("failed ({})", failure.kind));
    let deeds: Vec<_> =
        failed.chain(run.proposals().map(|proposal| proposal.action.clone())).collect();
    let trial = if run.trial { ", not enforced" } else { "" };
    (!deeds.is_empty()).then(|| format!("{}: {}{trial}", run.record.flow_name, deeds.join(", ")))
}

/// Who raised it, when and where.
pub fn heading(event: &Entry) -> Vec<Text> {
    let role = event.caller.agent.as_ref().filter(|role| *role != "main");
    let role = role.map(|role| format!(" ({role})")).unwrap_or_default();
    let host = event.caller.host.as_deref().unwrap_or("nobody");
    let mut lines = vec![
        Tone::Heading.paint(&event.id)
            + format!(": {} from {host}{role} at {}", event.trigger, time_of(event)),
    ];
    let dir = &event.setting.place.cwd;
    lines.extend((!dir.is_empty()).then(|| format!("  in {dir}").into()));
    lines
}

/// The payload, whole. Text is shown by its own lines, as it would be run or written.
pub fn payload(event: &Entry) -> Vec<Text> {
    let fields = event.payload.as_object().into_iter().flatten();
    let args = event.payload["args"].as_object();
    let is_repeat = |name: &str, value: &serde_json::Value| {
        name == "call_id"
            || value.as_array().is_some_and(Vec::is_empty)
            || args.is_some_and(|args| name == "args" || args.get(name) == Some(value))
    };
    let mut own: Vec<_> = fields.filter(|(name, value)| !is_repeat(name, value)).collect();
    own.sort_by_key(|(name, _)| *name != "tool");
    let mut lines = Vec::new();
    for (name, value) in own.into_iter().chain(args.into_iter().flatten()) {
        let (label, text) =
            (Tone::Faint.paint(format!("  {name}:")), nav_engine::value::text_of(value));
        if text.contains('\n') {
            lines.push(label);
            lines.extend(text.lines().map(|line| Tone::Faint.paint("    | ") + line));
        } else {
            lines.push(label + " " + text);
        }
    }
    if !event.redacted.is_empty() {
        lines.push(Tone::Caution.paint(format!("  masked or cut: {}", event.redacted.join(", "))));
    }
    lines
}

/// Runs in which nothing happened are only named, unless `in_full`.
pub fn describe(event: &Entry, runs: &[PastRun], in_full: bool) -> Vec<Text> {
    let mut lines = heading(event);
    lines.extend(payload(event));
    let approved =
        event.approval.as_ref().map(|id| format!(", but the Captain approved {}", short_id(id)));
    lines.push(
        Text::from("verdict: ") + verdict(event.verdict.as_deref()) + approved.unwrap_or_default(),
    );
    let is_notable = |run: &&PastRun| {
        in_full || event.full.iter().any(|full| full.record.flow_name == run.record.flow_name)
    };
    let (notable, quiet): (Vec<_>, Vec<_>) = runs.iter().partition(is_notable);
    for run in notable {
        lines.push(Text::default());
        lines.extend(record::describe(&run.record, true));
        for applied in &run.record.application.actions {
            let (action, status) = (&applied.action, record::spoken(applied.status));
            let why = applied.message.iter().map(|why| format!("  {action} {status}: {why}"));
            lines.extend(why.map(|line| Tone::Faint.paint(line)));
        }
        if run.trial && is_objection(run.verdict.as_deref()) {
            lines.push(
                Tone::Caution.paint("The flow is on trial, so its verdict was not enforced."),
            );
        }
    }
    let named = |status| {
        let runs = quiet.iter().filter(|run| run.record.status == status);
        runs.map(|run| &*run.record.flow_name).collect::<Vec<_>>()
    };
    let groups = [
        ("did not fire", named(Status::Success)),
        ("skipped, since when is false", named(Status::Skipped)),
        ("unfinished", event.pending.iter().map(String::as_str).collect()),
    ];
    let groups = groups.into_iter().filter(|(_, flows)| !flows.is_empty());
    let groups: Vec<_> = groups
        .map(|(what, flows)| {
            Tone::Faint.paint(format!(
                "{} {what}: {}",
                count(flows.len(), "flow"),
                flows.join(", ")
            ))
        })
        .collect();
    lines.extend((!groups.is_empty()).then(Text::default).into_iter().chain(groups));
    lines
}
