//! Shows a run: the path that it took and what it proposed.

use nav_engine::record::{Evidence, NodeRecord, NodeStatus, Record};
use nav_engine::run::{Proposal, Status};
use nav_engine::value::text_of;
use serde::Serialize;

use super::{Text, Tone};

/// `is_enabled` tells why a run was skipped, which its record does not.
pub fn describe(record: &Record, is_enabled: bool) -> Vec<Text> {
    let status = match (record.status, &record.failure) {
        (_, Some(failure)) => {
            Tone::Bad.paint(format!("failure ({})", failure.kind)) + ": " + &failure.message
        }
        (Status::Skipped, _) if is_enabled => "skipped: when is false".into(),
        (Status::Skipped, _) => "skipped: the flow is disabled".into(),
        _ => Tone::Good.paint("success"),
    };
    let title = Tone::Heading.paint(&record.flow_name) + format!(" on {}: ", record.event.trigger);
    let mut lines = vec![title + status];
    lines.extend(path(record));
    lines.push(Tone::Faint.paint(format!("application: {}", spoken(record.application.status))));
    lines
}

/// Each step of a run and why it went that way, then what the run proposed.
pub fn path(record: &Record) -> Vec<Text> {
    let mut lines = Vec::new();
    for node in record.nodes.iter().filter(|node| node.status != NodeStatus::NotReached) {
        lines.extend(step(node));
        lines.extend(node.evidence.iter().flat_map(evidence));
    }
    lines.extend(record.actions.iter().map(|action| proposal("proposes", action)));
    lines.extend(record.fallback_actions.iter().map(|action| proposal("falls back on", action)));
    lines
}

fn evidence(evidence: &Evidence) -> Vec<Text> {
    let rows = match evidence {
        Evidence::Matched { pattern, subject, words } => {
            let words = words.join(" ");
            let whole = (words != *subject).then(|| ("in", subject.clone()));
            [("pattern", pattern.clone()), ("matched", words)].into_iter().chain(whole).collect()
        }
        Evidence::Excused { pattern, subject, except } => {
            vec![
                ("pattern", pattern.clone()),
                ("matched", subject.clone()),
                ("except", except.clone()),
            ]
        }
        Evidence::Unknown { reason } => vec![("because", reason.clone())],
    };
    rows.into_iter()
        .map(|(label, text)| Tone::Faint.paint(format!("    {label:8} ")) + text)
        .collect()
}

/// A node that chose a port or failed. Actions are listed apart.
fn step(node: &NodeRecord) -> Option<Text> {
    let port = node.port.as_deref().unwrap_or("failed");
    let number = node.answer.iter().flat_map(|answer| ["noul", "score"].map(|key| &answer[key]));
    let answer =
        number.filter_map(|number| number.as_f64()).map(|number| format!("answer {number}"));
    let variables = node.variables.iter().map(|(name, value)| {
        format!("{name} = {}", value.as_ref().map_or("absent".to_owned(), ToString::to_string))
    });
    let details: Vec<String> = answer.chain(variables).collect();
    let details =
        if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
    (port != "then")
        .then(|| Text::from(format!("  {} → {port}", node.id)) + Tone::Faint.paint(details))
}

fn proposal(verb: &str, proposal: &Proposal) -> Text {
    let params: String =
        proposal.params.values().map(|value| format!(": {}", text_of(value))).collect();
    Text::from(format!("  {verb} ")) + Tone::Heading.paint(&proposal.action) + params
}

/// A value's name in JSON, as words.
pub fn spoken(value: impl Serialize) -> String {
    serde_json::to_value(value).map(|name| text_of(&name).replace('_', " ")).unwrap_or_default()
}
