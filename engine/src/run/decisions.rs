//! Renders the state of decisions, batches them into calls, and takes in the answers.

use std::borrow::Cow;
use std::time::Duration;

use super::graph::Phase;
use super::inputs::Reading;
use super::{Failure, FailureKind, Run, Stage};
use crate::decision::{Question, Reply, Usage};
use crate::flow::{Decision, Node, Work};
use crate::mask::CUT_MARK;
use crate::value::text_of;

const ABSENT: &str = "<absent>";

/// One call that a run needs.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// Names the call in [`Run::answer`].
    pub batch: usize,
    /// Already masked.
    pub state: String,
    /// By node id.
    pub questions: Vec<(&'a str, &'a Question)>,
    /// The time, since the run began, after which an answer is of no use.
    pub deadline: Duration,
}

/// The evidence sent with a question.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub text: String,
    pub is_masked: bool,
}

pub(super) struct Batch {
    pub nodes: Vec<usize>,
    pub state: State,
    pub sent: Duration,
    deadline: Duration,
    /// `None` while the call is outstanding.
    pub ended: Option<Duration>,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
}

impl<'a> Run<'a> {
    /// Values are masked before they are quoted, while their keys and line breaks still show.
    pub(super) fn render_state(
        &self,
        node: &Node,
        decision: &Decision,
        values: &[Reading<'_>],
    ) -> Result<State, Failure> {
        let limits = self.flow.limits();
        let masked: Vec<_> = values.iter().map(|value| value.masked(limits.input_bytes)).collect();
        let text = |position: usize| {
            let Some(value) = masked[position].as_ref().or(values[position].value.as_deref())
            else {
                return Cow::Borrowed(ABSENT);
            };
            let text =
                if decision.state.is_some() { text_of(value) } else { value.to_string().into() };
            if values[position].cut { text + CUT_MARK } else { text }
        };
        let rendered = match &decision.state {
            Some(template) => template.render(limits.state_bytes, text),
            None => {
                let aliases = node.inputs.iter().map(|binding| &binding.alias).enumerate();
                let lines: Vec<_> =
                    aliases.map(|(i, alias)| format!("{alias} = {}", text(i))).collect();
                Some(lines.join("\n")).filter(|state| state.len() <= limits.state_bytes)
            }
        };
        let text = rendered.ok_or_else(|| {
            let message =
                format!("the state of `{}` is over {} bytes", node.id, limits.state_bytes);
            Failure::new(FailureKind::Limit, message)
        })?;
        Ok(State { text, is_masked: masked.iter().any(Option::is_some) })
    }

    pub(super) fn decision(&self, node: usize) -> Option<(&'a str, &'a Decision)> {
        let node = &self.flow.nodes[node];
        match &node.work {
            Work::Decision(decision) => Some((&node.id, decision)),
            _ => None,
        }
    }

    fn outstanding(&self) -> impl Iterator<Item = &Batch> {
        self.batches.iter().filter(|batch| batch.ended.is_none())
    }

    pub(super) fn call_deadline(&self) -> Option<Duration> {
        self.outstanding().map(|batch| batch.deadline).min()
    }

    /// Joins the queued decisions that have the same state, as far as there are calls to spare.
    pub(super) fn form_batches(&mut self) -> Vec<Request<'a>> {
        let flow = self.flow;
        let first_new = self.batches.len();
        let allowance = Duration::from_millis(flow.limits().call_deadline_ms as u64);
        let deadline = self.deadline().min(self.now + allowance);
        for &index in &flow.order {
            let Phase::Queued(state) = &self.nodes[index].phase else { continue };
            let is_same = |batch: &usize| self.batches[*batch].state.text == state.text;
            let same = (first_new..self.batches.len()).find(is_same).filter(|_| !self.is_replay);
            if same.is_none() {
                if !self.is_replay && self.outstanding().count() >= flow.limits().concurrent_calls {
                    continue;
                }
                self.batches.push(Batch {
                    nodes: Vec::new(),
                    state: state.clone(),
                    sent: self.now,
                    deadline,
                    ended: None,
                    usage: None,
                    cost_usd: None,
                });
            }
            let batch = same.unwrap_or(self.batches.len() - 1);
            self.batches[batch].nodes.push(index);
            self.nodes[index].batch = Some(batch);
            self.nodes[index].phase = Phase::Asked;
        }
        let request = |batch: usize| Request {
            batch,
            state: self.batches[batch].state.text.clone(),
            questions: self.questions(&self.batches[batch]).collect(),
            deadline,
        };
        (first_new..self.batches.len()).map(request).collect()
    }

    pub(super) fn questions(&self, batch: &Batch) -> impl Iterator<Item = (&'a str, &'a Question)> {
        let decisions = batch.nodes.iter().filter_map(|node| self.decision(*node));
        decisions.map(|(id, decision)| (id, &decision.question))
    }

    /// Takes in how a [`Request`] ended, at the time `now` since the run began.
    pub fn answer(&mut self, batch: usize, reply: Result<Reply, Failure>, now: Duration) {
        let awaited = self.batches.get(batch).filter(|call| call.ended.is_none());
        let Some(call) = awaited.filter(|_| self.stage == Stage::Graph) else { return };
        let is_late = now > call.deadline;
        self.now = now;
        let reply = if is_late { Err(self.timeout()) } else { reply };
        if let Err(failure) = reply.and_then(|reply| self.accept(batch, &reply)) {
            self.fail(failure);
        }
    }

    fn accept(&mut self, batch: usize, reply: &Reply) -> Result<(), Failure> {
        let call = &mut self.batches[batch];
        (call.ended, call.usage, call.cost_usd) = (Some(self.now), reply.usage, reply.cost_usd);
        for index in call.nodes.clone() {
            let Some((id, decision)) = self.decision(index) else { continue };
            let raw = reply.answers.get(id).unwrap_or(&serde_json::Value::Null);
            let answer = decision.question.check(raw).map_err(|why| {
                Failure::new(FailureKind::InvalidAnswer, format!("the answer to `{id}` {why}"))
            })?;
            let port = match decision.question {
                Question::Choice { .. } => answer.number as usize,
                _ => usize::from(answer.number < decision.cutoff),
            };
            let node = &mut self.nodes[index];
            node.duration = self.now.saturating_sub(node.started.unwrap_or_default());
            node.answer = Some(answer);
            node.phase = Phase::Done { port };
        }
        Ok(())
    }

    pub(super) fn abandon_calls(&mut self, failure: &Failure) {
        for node in self.nodes.iter_mut().filter(|node| matches!(node.phase, Phase::Asked)) {
            node.duration = self.now.saturating_sub(node.started.unwrap_or_default());
            node.phase = Phase::Failed(failure.clone());
        }
        for batch in &mut self.batches {
            batch.ended.get_or_insert(self.now);
        }
    }
}
