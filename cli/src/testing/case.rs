//! One `[[case]]` of a test file.

use std::collections::BTreeMap;
use std::fmt;

use nav_engine::Event;
use nav_engine::run::Proposal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::host::catalogue::{ASK, TOOL_CALL, fields};
use crate::host::stage;

/// The verdict when no flow objects.
pub const NONE: &str = "none";

/// Payload fields that only tell events apart, and so may be left out.
pub const IDS: [&str; 3] = ["call_id", "command_id", "turn_id"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a case")]
pub struct Case {
    /// Names the case in reports.
    pub name: String,
    /// A shell command, as a `bash` tool call. It is never run.
    pub command: Option<String>,
    /// The event, for a case with a `payload`.
    pub trigger: Option<String>,
    /// The event's fields.
    pub payload: Option<Map<String, Value>>,
    /// Where the call is made, relative to the workspace.
    #[serde(default)]
    pub dir: String,
    /// Host inputs, by reference.
    #[serde(default)]
    pub inputs: Map<String, Value>,
    /// What the provider would answer, by flow and then by node.
    #[serde(default)]
    pub answers: BTreeMap<String, Map<String, Value>>,
    /// The verdict that must come of it, or `none`.
    pub verdict: Option<String>,
    /// The flow that must give the verdict.
    pub flow: Option<String>,
    /// The verdict of the flows that have `enforce = false`.
    pub trial: Option<String>,
    /// All the effects that must come of it.
    pub effects: Option<Vec<Effect>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an effect is an action's name, or { action, flow, params }")]
pub enum Effect {
    Named(String),
    Detailed(DetailedEffect),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DetailedEffect {
    action: String,
    flow: Option<String>,
    #[serde(default)]
    params: Map<String, Value>,
}

impl Case {
    pub fn trigger(&self) -> &str {
        self.trigger.as_deref().unwrap_or(TOOL_CALL)
    }

    /// The event, and the host inputs that it has unless the case gives others.
    pub fn stage(&self) -> (Event, BTreeMap<String, Value>) {
        let mut payload = self.payload.clone().unwrap_or_default();
        if let Some(command) = &self.command {
            payload.insert("tool".to_owned(), "bash".into());
            payload.insert("args".to_owned(), json!({"command": command}));
        }
        for field in fields(self.trigger()).into_iter().filter(|field| IDS.contains(&&*field.name))
        {
            payload.entry(field.name).or_insert("test".into());
        }
        stage::event(self.trigger(), payload, &self.dir)
    }

    /// `call.branch = "main"` is a nested table to TOML, and means what `"call.branch"` does.
    pub fn given_inputs(&self) -> Vec<(String, &Value)> {
        let mut inputs = Vec::new();
        for (key, value) in &self.inputs {
            match value.as_object().filter(|_| !key.contains('.')) {
                Some(group) => {
                    inputs.extend(group.iter().map(|(name, it)| (format!("{key}.{name}"), it)))
                }
                None => inputs.push((key.clone(), value)),
            }
        }
        inputs
    }
}

/// The action that a case means by `verdict`.
pub fn verdict_named(verdict: &str) -> &str {
    match verdict {
        "ask" => ASK,
        "no_objection" => NONE,
        other => other,
    }
}

impl Effect {
    pub fn action(&self) -> &str {
        match self {
            Self::Named(action) | Self::Detailed(DetailedEffect { action, .. }) => action,
        }
    }

    pub fn is(&self, flow: &str, proposal: &Proposal) -> bool {
        let has_details = |wanted: &DetailedEffect| {
            wanted.flow.as_ref().is_none_or(|wanted| wanted == flow)
                && wanted.params.iter().all(|(key, value)| proposal.params.get(key) == Some(value))
        };
        self.action() == proposal.action
            && match self {
                Self::Named(_) => true,
                Self::Detailed(wanted) => has_details(wanted),
            }
    }

    pub fn of(flow: &str, proposal: &Proposal) -> Self {
        let (action, params) = (proposal.action.clone(), proposal.params.clone());
        Self::Detailed(DetailedEffect { action, flow: Some(flow.to_owned()), params })
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.action())?;
        let Self::Detailed(DetailedEffect { flow, params, .. }) = self else { return Ok(()) };
        params.values().try_for_each(|value| write!(f, " {value}"))?;
        flow.iter().try_for_each(|flow| write!(f, " from {flow}"))
    }
}
