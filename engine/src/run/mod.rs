//! One flow taken through one event.
//!
//! A run never waits. [`Run::advance`] goes as far as it can and returns the questions to send; the
//! host brings the replies to [`Run::answer`] and advances again, until [`Run::waits_until`] is
//! `None`. So a host can drive all of an event's runs at once, share their calls, or answer from a
//! record.
//!
//! Only waiting can miss the deadline. Local work is bounded and always finishes, so a busy
//! machine cannot turn a `deny` into a timeout.

mod actions;
mod decisions;
mod evidence;
mod failure;
mod graph;
mod inputs;
mod offline;
mod recording;
pub mod replay;

use std::task::Poll;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::decisions::Batch;
pub use self::decisions::Request;
use self::failure::NoMoreInputs;
pub use self::failure::{Failure, FailureKind};
use self::graph::NodeRun;
use self::inputs::{Input, Need};
pub use self::offline::GivenInputs;
use crate::{Event, Flow};

/// What a run needs from outside.
pub trait Host {
    /// A host input. After `Pending` the run asks again each time that it is advanced.
    fn input(&mut self, name: &str) -> Poll<Result<Supplied, String>>;

    /// The time since the run began.
    fn elapsed(&self) -> Duration;
}

/// The value of a host input.
#[derive(Clone, Debug, Default)]
pub struct Supplied {
    /// `None` if the host has none.
    pub value: Option<Value>,
    /// The host kept only part of it.
    pub cut: bool,
}

impl<T: Into<Value>> From<Option<T>> for Supplied {
    fn from(value: Option<T>) -> Self {
        Self { value: value.map(Into::into), cut: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Success,
    Skipped,
    Failure,
}

/// An action that a run asks its host to take, with its parameters rendered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// `None` for a fallback.
    pub node_id: Option<String>,
    pub action: String,
    pub params: Map<String, Value>,
    /// Only verdicts have one.
    #[serde(skip)]
    pub priority: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Gate,
    Graph,
    /// Failed, and collecting the fallback's inputs.
    Fallback,
    Ended(Status),
}

pub struct Run<'a> {
    flow: &'a Flow,
    event: &'a Event,
    stage: Stage,
    /// By position in the flow's sources; `None` until first needed.
    inputs: Vec<Option<Input<'a>>>,
    input_bytes: usize,
    nodes: Vec<NodeRun<'a>>,
    batches: Vec<Batch>,
    failure: Option<Failure>,
    /// In topological order or, after a failure, the fallback's.
    proposals: Vec<Proposal>,
    /// The time of the latest step.
    now: Duration,
    /// Each decision is then a call of its own, and none waits for a free one.
    is_replay: bool,
}

impl<'a> Run<'a> {
    pub fn new(flow: &'a Flow, event: &'a Event) -> Self {
        let listens = flow.enabled && flow.trigger == event.trigger();
        Self {
            flow,
            event,
            stage: if listens { Stage::Gate } else { Stage::Ended(Status::Skipped) },
            inputs: flow.sources.iter().map(|_| None).collect(),
            input_bytes: 0,
            nodes: flow.nodes.iter().map(|_| NodeRun::default()).collect(),
            batches: Vec::new(),
            failure: None,
            proposals: Vec::new(),
            now: Duration::ZERO,
            is_replay: false,
        }
    }

    pub fn flow(&self) -> &'a Flow {
        self.flow
    }

    /// `None` while the run goes on.
    pub fn status(&self) -> Option<Status> {
        match self.stage {
            Stage::Ended(status) => Some(status),
            _ => None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    /// From its start to its latest step.
    pub fn duration(&self) -> Duration {
        self.now
    }

    /// Whether it has put any question to the provider.
    pub fn has_asked(&self) -> bool {
        !self.batches.is_empty()
    }

    /// What the host should apply, once the run has ended.
    pub fn proposals(&self) -> &[Proposal] {
        let cancelled =
            self.failure().is_some_and(|failure| failure.kind == FailureKind::Cancelled);
        if cancelled { &[] } else { &self.proposals }
    }

    /// The time at which to advance the run even if nothing has arrived. `None` once it has ended.
    pub fn waits_until(&self) -> Option<Duration> {
        self.status().is_none().then(|| self.call_deadline().unwrap_or(self.deadline()))
    }

    /// Does all that can be done now, and returns the calls that the host must make.
    pub fn advance(&mut self, host: &mut dyn Host) -> Vec<Request<'a>> {
        if self.status().is_some() {
            return Vec::new();
        }
        self.now = host.elapsed();
        let requests = self.step(host).unwrap_or_else(|failure| {
            self.fail(failure);
            Vec::new()
        });
        if self.stage == Stage::Fallback {
            self.fall_back(host, self.now < self.deadline());
        }
        requests
    }

    /// Ends the run because its event is no longer current. Nothing of it applies.
    pub fn cancel(&mut self) {
        if self.status() != Some(Status::Skipped) {
            self.fail_instead(Failure::new(FailureKind::Cancelled, "the event was withdrawn"));
            self.fall_back(&mut NoMoreInputs, false);
        }
    }

    fn deadline(&self) -> Duration {
        Duration::from_millis(self.flow.budget_ms)
    }

    fn step(&mut self, host: &mut dyn Host) -> Result<Vec<Request<'a>>, Failure> {
        if self.stage == Stage::Gate {
            self.pass_gate(host)?;
        }
        if self.stage == Stage::Graph {
            self.settle_nodes(host)?;
            self.now = host.elapsed();
        }
        if !matches!(self.stage, Stage::Gate | Stage::Graph) {
            return Ok(Vec::new());
        }
        if self.waits_until().is_some_and(|limit| self.now >= limit) {
            return Err(self.timeout());
        }
        Ok(self.form_batches())
    }

    fn pass_gate(&mut self, host: &mut dyn Host) -> Result<(), Failure> {
        if let Some(fault) = self.event.fault() {
            return Err(Failure::new(FailureKind::Input, fault));
        }
        let flow = self.flow;
        if self.collect(&flow.inputs, Need::Measured, host)?.is_pending() {
            return Ok(());
        }
        let values = self.read_all(&flow.inputs)?;
        let is_open =
            flow.when.as_ref().map_or(Ok(true), |when| when.test(&|i| values[i].operand()));
        let is_open = is_open.map_err(|error| Failure::expression("`when`", error))?;
        self.stage = if is_open { Stage::Graph } else { Stage::Ended(Status::Skipped) };
        Ok(())
    }
}
