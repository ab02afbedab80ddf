//! Takes a flow through a recorded event, on the inputs and answers that were captured then.
//!
//! Nothing is invented: where the flow needs what the record lacks, there is no outcome.

use std::collections::BTreeMap;
use std::task::Poll;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::graph::Phase;
use super::inputs::sources_of;
use super::{Failure, FailureKind, Host, Request, Run, Stage, Status, Supplied};
use crate::decision::{Question, Reply};
use crate::flow::{Binding, Origin, Work};
use crate::record::{Capture, Identity, Mode, NodeStatus, Provenance, Record};
use crate::{Catalogue, Event, Flow};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub comparable: bool,
    /// In topological order.
    pub nodes: Vec<ReplayedNode>,
    /// `None` unless comparable.
    pub outcome: Option<Record>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReplayedNode {
    pub id: String,
    pub status: Comparability,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparability {
    /// A decision that would be asked exactly as it was.
    Comparable,
    QuestionChanged,
    MissingCapture,
    /// Every other node, whether or not it ran.
    NotReached,
}

/// What is known of a past event, beyond its payload.
#[derive(Clone, Copy)]
pub struct Captures<'r> {
    /// `event.<field>` or `event`, for each part of the payload that is not as it was.
    pub redacted_event_paths: &'r [String],
    /// By host reference.
    pub inputs: &'r BTreeMap<String, Capture>,
    /// The run whose answers may be used again.
    pub run: Option<&'r Record>,
}

/// A replay that has not been written up as a record.
pub struct Rerun<'a> {
    /// In topological order.
    pub nodes: Vec<ReplayedNode>,
    /// The ended run, if it is comparable.
    pub run: Option<Run<'a>>,
}

/// `identity` is the model that would be asked today.
pub fn replay(flow: &Flow, catalogue: &Catalogue, record: &Record, identity: &Identity) -> Replay {
    let event = record.to_event(catalogue);
    let Rerun { nodes, run } = rerun(flow, &event, record.captures(), identity);
    let provenance = Provenance {
        run_id: record.run_id.clone(),
        mode: Mode::Replay,
        started_at: record.started_at.clone(),
        identity: identity.clone(),
    };
    Replay { comparable: run.is_some(), nodes, outcome: run.map(|run| run.record(provenance)) }
}

/// As [`replay`], but many flows can share one parsed event, and need not have run on it before.
pub fn rerun<'a>(
    flow: &'a Flow,
    event: &'a Event,
    captures: Captures<'_>,
    identity: &Identity,
) -> Rerun<'a> {
    let mut replayer = Replayer {
        run: Run { is_replay: true, ..Run::new(flow, event) },
        captures,
        identity,
        original: captures.run.filter(|record| record.definition_digest == flow.digest()),
        statuses: vec![Comparability::NotReached; flow.nodes.len()],
    };
    let is_comparable = replayer.run.status().is_some() || replayer.drive().is_some();
    let node = |index: &usize| ReplayedNode {
        id: flow.nodes[*index].id.clone(),
        status: replayer.statuses[*index],
    };
    let nodes = flow.order.iter().map(node).collect();
    Rerun { nodes, run: is_comparable.then_some(replayer.run) }
}

impl Record {
    /// The event as it was stored.
    pub fn to_event(&self, catalogue: &Catalogue) -> Event {
        let trigger = catalogue.trigger(&self.event.trigger);
        let fields = trigger.map_or([].as_slice(), |trigger| &trigger.payload_fields);
        Event::new(&self.event.trigger, fields, self.event.payload.clone())
            .with_setting(self.setting.clone().unwrap_or_default())
    }

    pub fn captures(&self) -> Captures<'_> {
        let redacted_event_paths = &self.redacted_event_paths;
        Captures { redacted_event_paths, inputs: &self.inputs, run: Some(self) }
    }
}

/// No time passes, and an input that was not captured never arrives.
impl Host for Captures<'_> {
    fn input(&mut self, name: &str) -> Poll<Result<Supplied, String>> {
        let supplied =
            |capture: &Capture| Supplied { value: capture.value.clone(), cut: capture.cut };
        self.inputs.get(name).map_or(Poll::Pending, |capture| Poll::Ready(Ok(supplied(capture))))
    }

    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }
}

/// What the record holds for a decision.
enum Asked<'r> {
    Answered(&'r Value),
    Failed(&'r Failure),
    Never,
    Unusable(Comparability),
}

/// Its methods give `None` at the first mismatch, having set that node's status.
struct Replayer<'a, 'r> {
    run: Run<'a>,
    captures: Captures<'r>,
    identity: &'r Identity,
    /// The recorded run, if it was of this very definition.
    original: Option<&'r Record>,
    statuses: Vec<Comparability>,
}

impl<'r> Replayer<'_, 'r> {
    fn drive(&mut self) -> Option<()> {
        let repeated = self.answer_while_possible()?;
        // What stopped the original, such as a deadline or an input that failed, left the rest
        // uncaptured. With the same definition it would stop this run too.
        let is_done = matches!(self.run.status(), Some(Status::Success | Status::Skipped));
        let stands = |failure: &&Failure| {
            !is_done || !matches!(failure.kind, FailureKind::Expression | FailureKind::Limit)
        };
        if let Some(failure) = self.original_failure().filter(stands) {
            self.run.fail_instead(failure.clone());
        } else if self.run.stage == Stage::Gate {
            return self.all_missing();
        } else if self.run.stage == Stage::Graph {
            if let Some(index) = self.starved_node() {
                return self.mismatch(index, Comparability::MissingCapture);
            }
            self.run.fail(repeated?.clone());
        }
        if self.run.stage == Stage::Fallback {
            // A fallback input that the original lacks had not come in time, and was absent.
            self.run.fall_back(&mut self.captures, self.original.is_none());
        }
        let used_own_fallback =
            self.run.failure().is_some_and(|f| self.run.own_fallback(f).is_some());
        let is_spoilt = used_own_fallback && self.reads_redacted(&self.run.flow.fallback.inputs);
        (self.run.status().is_some() && !is_spoilt).then_some(())
    }

    fn original_failure(&self) -> Option<&'r Failure> {
        self.original?.failure.as_ref()
    }

    /// Gives the failure of the first decision that failed when it was recorded. That is held back,
    /// so that every answer that came before it is used.
    fn answer_while_possible(&mut self) -> Option<Option<&'r Failure>> {
        let mut repeated = None;
        loop {
            let requests = self.run.advance(&mut self.captures);
            self.check_evidence()?;
            let mut has_answered = false;
            for request in requests {
                let index = self.run.batches[request.batch].nodes[0];
                match self.recorded(index, &request) {
                    Asked::Answered(answer) => {
                        let answers = [(self.run.flow.nodes[index].id.clone(), answer.clone())];
                        let reply =
                            Reply { answers: answers.into_iter().collect(), ..Reply::default() };
                        self.run.answer(request.batch, Ok(reply), Duration::ZERO);
                        self.statuses[index] = Comparability::Comparable;
                        has_answered = true;
                    }
                    Asked::Failed(failure) => {
                        self.statuses[index] = Comparability::MissingCapture;
                        repeated.get_or_insert(failure);
                    }
                    Asked::Never if self.original_failure().is_some() => {}
                    Asked::Never => self.mismatch(index, Comparability::MissingCapture)?,
                    Asked::Unusable(status) => self.mismatch(index, status)?,
                }
            }
            if !has_answered {
                return Some(repeated);
            }
        }
    }

    fn recorded(&self, index: usize, request: &Request<'_>) -> Asked<'r> {
        let found = || {
            let (record, &(id, question)) = (self.captures.run?, request.questions.first()?);
            let node = record.nodes.iter().find(|node| node.id == id)?;
            let batch = record.batches.iter().find(|b| Some(&b.id) == node.batch_id.as_ref())?;
            let was = Question::from(batch.questions.get(id)?.clone());
            let has_same_inputs = match &node.selected_inputs {
                Some(selected) => *selected == self.run.selected_inputs(index),
                None => self.original.is_some(),
            };
            let is_same = has_same_inputs
                && (&record.identity, &batch.state, &was)
                    == (self.identity, &request.state, question);
            Some(match (node.status, &node.answer, &node.error) {
                _ if batch.redacted => Asked::Unusable(Comparability::MissingCapture),
                _ if !is_same => Asked::Unusable(Comparability::QuestionChanged),
                (NodeStatus::Failed, _, error) => {
                    Asked::Failed(error.as_ref().or(record.failure.as_ref())?)
                }
                (_, answer, _) => Asked::Answered(answer.as_ref()?),
            })
        };
        found().unwrap_or(Asked::Never)
    }

    /// A run on masked or cut values does no harm, so they are looked for after it has read them.
    fn check_evidence(&mut self) -> Option<()> {
        let flow = self.run.flow;
        let is_lost_whole = self.captures.redacted_event_paths.iter().any(|path| path == "event");
        if is_lost_whole || self.reads_redacted(&flow.inputs) {
            return self.all_missing();
        }
        for &index in &flow.order {
            let (node, state) = (&flow.nodes[index], &self.run.nodes[index]);
            if state.started.is_none() && !matches!(state.phase, Phase::Failed(_)) {
                continue;
            }
            let from_host = || {
                let is_hosts =
                    |source: &usize| matches!(flow.sources[*source].origin, Origin::Host);
                sources_of(&node.inputs)
                    .filter(is_hosts)
                    .filter_map(|i| self.run.inputs[i].as_ref())
            };
            let needs_whole = matches!(node.work, Work::Match(_));
            if self.reads_redacted(&node.inputs)
                || (needs_whole && from_host().any(|input| input.cut_by_host))
            {
                return self.mismatch(index, Comparability::MissingCapture);
            }
            if !needs_whole && from_host().any(|input| input.shortened.is_some()) {
                return self.mismatch(index, Comparability::QuestionChanged);
            }
        }
        Some(())
    }

    fn reads_redacted(&self, bindings: &[Binding]) -> bool {
        let is_redacted = |reference: &str| {
            let holds = |path: &String| {
                let rest = reference.strip_prefix(path.as_str());
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            self.captures.redacted_event_paths.iter().any(holds)
                || self.captures.inputs.get(reference).is_some_and(|capture| capture.redacted)
        };
        let mut read = sources_of(bindings).filter(|source| self.run.inputs[*source].is_some());
        read.any(|source| is_redacted(&self.run.flow.sources[source].reference))
    }

    /// The first active node that waits for an input which was not captured.
    fn starved_node(&self) -> Option<usize> {
        let (flow, mut active) = (self.run.flow, self.run.flow.start);
        flow.order.iter().copied().find(|&index| {
            let node = &flow.nodes[index];
            if let Phase::Done { port } = self.run.nodes[index].phase {
                active = active.union(node.ports[port].targets);
            }
            active.contains(index) && sources_of(&node.inputs).any(|i| self.run.inputs[i].is_none())
        })
    }

    fn mismatch(&mut self, index: usize, status: Comparability) -> Option<()> {
        self.statuses[index] = status;
        None
    }

    fn all_missing(&mut self) -> Option<()> {
        self.statuses.fill(Comparability::MissingCapture);
        None
    }
}
