//! One line of a log: an event, once, and what each flow made of it.

use std::collections::BTreeMap;
use std::ops::Not;
use std::time::Duration;

use nav_engine::Setting;
use nav_engine::record::{Capture, Record};
use nav_engine::run::{Proposal, Status};
use nav_trust::Digest;
use nav_trust::format::FormatError;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ulid::Ulid;

use crate::Home;
use crate::session::Session;

const VERSION: u32 = 1;

/// How every line starts, up to its id. The order of [`Entry`]'s fields makes it so.
const LINE_START: &[u8] = br#"{"version":1,"id":""#;

/// An entry over this is stored without what its nodes read.
const LARGEST_WHOLE: usize = 2 << 20;

/// Who raised an event.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Caller {
    /// An agent's name, or `serve`. A sample has none.
    pub host: Option<String>,
    pub session: Option<String>,
    /// `main`, `plan` or a subagent's type.
    pub agent: Option<String>,
    pub model: Option<String>,
}

impl Caller {
    pub fn session(&self, home: Option<&Home>) -> Option<Session> {
        Some(Session::new(home?, self.host.as_ref()?, self.session.as_ref()?))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    /// A ULID.
    pub id: String,
    /// It holds only runs that ended after the event was answered. It repeats the event, since the
    /// first entry may be in another lane and be deleted sooner.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub late: bool,
    pub trigger: String,
    pub payload: Value,
    /// `event.<field>` or `event`, for each part of the payload that was masked or cut.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub redacted: Vec<String>,
    pub setting: Setting,
    pub caller: Caller,
    /// The host inputs that any flow collected.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, Capture>,
    pub sets: Sets,
    /// The command may run programs that could not be seen. A masked copy need not show that.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_unknown: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quiet: Vec<QuietRun>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub full: Vec<FullRun>,
    /// The flows whose runs went on after the event was answered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<String>,
    /// What the enforced flows came to, whether or not it was then approved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<String>,
    /// Of the unmasked call, if it was objected to and the Captain may approve it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<Digest>,
    /// The id of the refusal whose approval let this call through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
}

/// The workspace's set, the global one and the built-in one, where each ran.
pub type Sets = [Option<Screened>; 3];

/// A set, and those of its flows that did not have to run. Each has the bit of its file's position.
/// A flow that a set before this one hides may have a bit too, and did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screened {
    pub digest: Digest,
    /// Their `when` was false.
    pub skipped: u64,
    /// None of their cases matched.
    pub unmatched: u64,
}

/// A run that proposed nothing, did not fail and asked no provider.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QuietRun {
    pub flow: String,
    pub status: Status,
    pub micros: u64,
    /// The id and port of each node that completed.
    pub path: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FullRun {
    pub micros: u64,
    /// The flow had `enforce = false`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub trial: bool,
    /// The strongest that it proposed.
    pub verdict: Option<String>,
    /// Without the payload and setting, which are the entry's.
    pub record: Record,
}

impl FullRun {
    pub fn proposals(&self) -> impl Iterator<Item = &Proposal> {
        self.record.actions.iter().chain(&self.record.fallback_actions)
    }

    /// Leaves out what the nodes read. Its decisions can then no longer be replayed.
    fn strip(&mut self) {
        self.record.nodes.iter_mut().for_each(|node| node.selected_inputs = None);
        for batch in &mut self.record.batches {
            (batch.state, batch.redacted) = ("<state omitted: too large>".to_owned(), true);
        }
    }
}

impl Entry {
    pub fn new(id: Ulid, trigger: &str) -> Self {
        Self {
            version: VERSION,
            id: id.to_string(),
            trigger: trigger.to_owned(),
            ..Self::default()
        }
    }

    pub fn ulid(&self) -> Ulid {
        Ulid::from_string(&self.id).unwrap_or_default()
    }

    /// Since the epoch.
    pub fn time(&self) -> Duration {
        Duration::from_millis(self.ulid().timestamp_ms())
    }

    /// It starts with a line break too, so that a torn line before it cannot take it along.
    pub(super) fn to_line(&self) -> serde_json::Result<Vec<u8>> {
        let encode = |entry: &Self| {
            let mut line = Vec::with_capacity(2048);
            line.push(b'\n');
            serde_json::to_writer(&mut line, entry)?;
            line.push(b'\n');
            Ok(line)
        };
        let line = encode(self)?;
        // What a node read of a deeply nested payload may lie too deep to be read back.
        let is_readable =
            || self.full.is_empty() || self.redacted.is_empty() || Self::parse(&line).is_ok();
        if line.len() <= LARGEST_WHOLE && is_readable() {
            return Ok(line);
        }
        let mut stripped = self.clone();
        stripped.full.iter_mut().for_each(FullRun::strip);
        encode(&stripped)
    }

    pub(super) fn parse(line: &[u8]) -> Result<Self, FormatError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        match serde_json::from_slice::<Self>(line) {
            Ok(entry) if entry.version == VERSION && Ulid::from_string(&entry.id).is_ok() => {
                Ok(entry)
            }
            _ => Err(match serde_json::from_slice(line) {
                Ok(Versioned { version }) if version > VERSION => FormatError::TooNew(version),
                _ => FormatError::Malformed,
            }),
        }
    }

    /// The id of a line that looks whole, found without parsing it.
    pub(super) fn id_in(line: &[u8]) -> Option<&[u8]> {
        line.strip_circumfix(LINE_START, b"}")?.get(..ulid::ULID_LEN)
    }

    /// Takes in another entry of the same event.
    pub fn join(&mut self, mut other: Self) {
        if self.late && !other.late {
            std::mem::swap(self, &mut other);
        }
        self.pending.retain(|flow| other.full.iter().all(|run| run.record.flow_name != *flow));
        self.full.append(&mut other.full);
        self.full.sort_by(|a, b| a.record.flow_name.cmp(&b.record.flow_name));
        other.inputs.append(&mut self.inputs);
        self.inputs = other.inputs;
    }
}
