//! The record of a run, in the JSON form that commands print. Readers ignore unknown keys.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Setting;
use crate::decision::{Usage, WireQuestion};
use crate::run::{Failure, Proposal, Status};

pub const VERSION: u32 = 1;

/// What only the host knows about a run.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// A ULID.
    pub run_id: String,
    pub mode: Mode,
    /// RFC 3339, in UTC and whole seconds.
    pub started_at: String,
    pub identity: Identity,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub run_id: String,
    pub flow_name: String,
    pub definition_digest: String,
    pub mode: Mode,
    pub started_at: String,
    pub duration_ms: u64,
    pub budget_ms: u64,
    pub event: RecordedEvent,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub redacted_event_paths: Vec<String>,
    /// Left out if it is the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setting: Option<Setting>,
    pub identity: Identity,
    /// By host reference.
    pub inputs: BTreeMap<String, Capture>,
    pub nodes: Vec<NodeRecord>,
    pub batches: Vec<BatchRecord>,
    pub status: Status,
    pub failure: Option<Failure>,
    pub actions: Vec<Proposal>,
    pub fallback_actions: Vec<Proposal>,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
    pub application: Application,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Live,
    Sample,
    Replay,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedEvent {
    pub trigger: String,
    pub payload: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub model: String,
    pub variant: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub value: Option<Value>,
    pub cut: bool,
    /// A secret in the value was masked.
    pub redacted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeRecord {
    pub id: String,
    pub status: NodeStatus,
    pub port: Option<String>,
    pub duration_ms: u64,
    pub answer: Option<Value>,
    pub result: Option<bool>,
    pub variables: BTreeMap<String, Option<Value>>,
    pub batch_id: Option<String>,
    pub error: Option<Failure>,
    /// By alias. Left out until the node starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selected_inputs: Option<BTreeMap<String, SelectedInput>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

/// Why a match node took its port. Quotes are masked, and long ones shortened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Evidence {
    /// `subject` is the simple command or the element, and `words` what the pattern found in it.
    Matched {
        pattern: String,
        subject: String,
        words: Vec<String>,
    },
    /// The node took `none`, since all that matched was excused. This is the first such subject.
    Excused {
        pattern: String,
        subject: String,
        except: String,
    },
    Unknown {
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeStatus {
    NotReached,
    Completed,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectedInput {
    pub reference: String,
    pub captured: Capture,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BatchRecord {
    pub id: String,
    pub node_ids: Vec<String>,
    /// Exactly as it was sent.
    pub state: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redacted: bool,
    pub questions: IndexMap<String, WireQuestion>,
    pub duration_ms: u64,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Application {
    pub status: ApplicationStatus,
    pub actions: Vec<AppliedAction>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AppliedAction {
    pub node_id: Option<String>,
    pub action: String,
    pub status: ApplicationStatus,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApplicationStatus {
    NotApplied,
    Applied,
    Failed,
    Uncertain,
    Suppressed,
}

/// The parts of `payload` that are not as they were in its `stored` copy.
pub fn redacted_paths(payload: &Value, stored: &Value) -> Vec<String> {
    match (payload.as_object(), stored.as_object()) {
        _ if payload == stored => Vec::new(),
        (Some(fields), Some(kept)) if fields.keys().eq(kept.keys()) => (kept.iter())
            .filter(|(key, value)| fields[*key] != **value)
            .map(|(key, _)| format!("event.{key}"))
            .collect(),
        _ => vec!["event".to_owned()],
    }
}
