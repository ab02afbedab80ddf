//! Replays the captures in WithNav's `withnav.jsonl` against editor flows. No model is asked.

use indexmap::IndexMap;
use nav_engine::decision::WireQuestion;
use nav_engine::definition::{Asks, Definition};
use nav_engine::record::Record;
use nav_engine::replay::ReplayedNode;
use nav_engine::set::Member;
use nav_engine::{Catalogue, Flow, Set};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::host::catalogue::{EDITOR, WAKE, fields};

#[derive(Default, Serialize)]
pub struct Report {
    pub changed: Vec<Changed>,
    /// The changed ones too.
    pub compared: usize,
    pub not_comparable: Vec<NotComparable>,
}

#[derive(Serialize)]
pub struct Changed {
    pub trigger_id: Value,
    pub historical: String,
    pub candidate: String,
}

#[derive(Serialize)]
pub struct NotComparable {
    pub trigger_id: Value,
    #[serde(flatten)]
    pub why: Why,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    Reason(String),
    Nodes(Vec<ReplayedNode>),
}

impl From<String> for Why {
    fn from(reason: String) -> Self {
        Self::Reason(reason)
    }
}

pub fn replay(log: &[u8], flows: &Set, catalogue: &Catalogue) -> Report {
    let mut report = Report::default();
    let lines =
        log.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    for line in lines.filter(|line: &Value| line["kind"] == "trigger") {
        let trigger_id = line["trigger_id"].clone();
        match compare(&line, flows, catalogue) {
            Ok([historical, candidate]) => {
                report.compared += 1;
                if historical != candidate {
                    report.changed.push(Changed { trigger_id, historical, candidate });
                }
            }
            Err(why) => report.not_comparable.push(NotComparable { trigger_id, why }),
        }
    }
    report
}

/// The action that was asked for then, and the one that would be now.
fn compare(line: &Value, flows: &Set, catalogue: &Catalogue) -> Result<[String; 2], Why> {
    let event = needed::<&str>(line, "event")?;
    if !EDITOR.contains(&event) {
        return Err(format!("`{event}` is not an editor trigger").into());
    }
    let (definition, flow) = flow_on(event, flows)?;
    let record = record(line, event, definition, flow)?;
    let historical = needed(line, "requested_action")?;
    let replayed = nav_engine::replay(flow, catalogue, &record, &record.identity);
    let outcome = replayed.outcome.ok_or(Why::Nodes(replayed.nodes))?;
    if let Some(failure) = outcome.failure {
        return Err(format!("the run fails: {}", failure.message).into());
    }
    let candidate = match outcome.actions.first().map(|first| first.action.as_str()) {
        Some(WAKE) => "wake_cognition",
        first => first.unwrap_or("silent"),
    };
    Ok([historical, candidate.to_owned()])
}

/// The flow with the built-in's name or, failing that, the only one on `event`.
fn flow_on<'s>(event: &str, flows: &'s Set) -> Result<(&'s Definition, &'s Flow), String> {
    let parts = |member: &'s Member| member.definition.as_ref().zip(member.flow.as_ref());
    let name = format!("navigator-default-{event}");
    let listening: Vec<_> =
        flows.members.iter().filter_map(parts).filter(|(_, it)| it.trigger == event).collect();
    match listening[..] {
        [] => Err(format!("no flow listens to `{event}`")),
        [only] => Ok(only),
        _ => (listening.into_iter().find(|(_, flow)| flow.name == name))
            .ok_or_else(|| format!("several flows listen to `{event}`, and none is `{name}`")),
    }
}

/// The value at `path`, whose keys are joined by dots.
fn needed<'l, T: Deserialize<'l>>(line: &'l Value, path: &str) -> Result<T, String> {
    match path.split('.').fold(line, |value, key| &value[key]) {
        Value::Null => Err(format!("the capture has no `{path}`")),
        value => T::deserialize(value).map_err(|error| format!("`{path}`: {error}")),
    }
}

/// The record that `flow` would have left, had it asked the captured questions.
fn record(
    line: &Value,
    event: &str,
    definition: &Definition,
    flow: &Flow,
) -> Result<Record, String> {
    let mut questions: IndexMap<String, WireQuestion> = needed(line, "questions")?;
    let answers: Map<String, Value> = needed(line, "answers")?;
    let (state, model): (&str, &str) = (needed(line, "rendered_state")?, needed(line, "model")?);
    // A capture lists options by name, so the order in which they were asked is not known.
    for (node, decision) in definition.decisions() {
        if let (Some(WireQuestion::Choice { criteria, .. }), Asks::Choice { criteria: own }) =
            (questions.get_mut(&node.id), &decision.asks)
        {
            criteria.sort_by_cached_key(|option, _| own.get_index_of(option));
        }
    }
    let node = |id: &String| {
        json!({"id": id, "status": "completed", "duration_ms": 0, "answer": answers.get(id),
               "variables": {}, "batch_id": "b1"})
    };
    let record = json!({
        "version": 1, "run_id": "", "flow_name": flow.name, "definition_digest": flow.digest(),
        "mode": "live", "started_at": "", "duration_ms": 0, "budget_ms": flow.budget_ms,
        "event": {"trigger": event, "payload": payload(line, event)?},
        "identity": {"model": model, "variant": line["variant"].as_str()},
        "inputs": {}, "nodes": questions.keys().map(node).collect::<Vec<_>>(),
        "batches": [{"id": "b1", "node_ids": [], "state": state, "questions": {}, "duration_ms": 0}],
        "status": "success", "actions": [], "fallback_actions": [],
        "application": {"status": "not_applied", "actions": []},
    });
    let mut record = Record::deserialize(record).map_err(|error| error.to_string())?;
    // Set here, since a JSON value would sort the options again.
    record.batches[0].questions = questions;
    Ok(record)
}

fn payload(line: &Value, event: &str) -> Result<Map<String, Value>, String> {
    let field = |name: String| {
        let value = match name.as_str() {
            "idle_ms" => 0.into(),
            "diagnostics" => json!([]),
            "uri" if event == "conversation" => line["uri"].clone(),
            "uri" | "version" => needed(line, &name)?,
            "turn_id" => needed(line, "trigger_id")?,
            "language_id" => needed(line, "template_inputs.language")?,
            "diff" => needed(line, "template_inputs.diff")?,
            "text" => needed(line, "template_inputs.conversation")?,
            other => match other.strip_prefix("template_") {
                Some(key) => needed(line, &format!("template_inputs.{key}"))?,
                None => needed(line, &format!("prefilter.inputs.{other}"))?,
            },
        };
        Ok((name, value))
    };
    fields(event).into_iter().map(|it| field(it.name)).collect()
}
