//! Decides which nodes run, and runs those that need no provider.

use std::time::Duration;

use serde_json::Value;

use super::decisions::State;
use super::inputs::{Need, Reading};
use super::{Failure, FailureKind, Host, Proposal, Run, Stage, Status};
use crate::decision::{Answer, Question};
use crate::expression::Expr;
use crate::flow::{Decision, Node, NodeSet, Output, Target, Work};
use crate::matching::Finding;

#[derive(Default)]
pub(super) struct NodeRun<'a> {
    pub phase: Phase,
    pub started: Option<Duration>,
    pub duration: Duration,
    pub answer: Option<Answer>,
    pub variables: Vec<Option<Value>>,
    pub proposal: Option<Proposal>,
    pub batch: Option<usize>,
    pub finding: Option<Finding<'a>>,
}

#[derive(Default)]
pub(super) enum Phase {
    #[default]
    Waiting,
    /// No wire that was taken leads here, and none can any more.
    Dead,
    /// A decision waiting for a free call.
    Queued(State),
    Asked,
    Done {
        port: usize,
    },
    Failed(Failure),
}

impl Run<'_> {
    /// One pass is enough: whatever a node waits for comes before it in the order.
    pub(super) fn settle_nodes(&mut self, host: &mut dyn Host) -> Result<(), Failure> {
        let flow = self.flow;
        let (mut active, mut settled) = (flow.start, NodeSet::default());
        for &index in &flow.order {
            let node = &flow.nodes[index];
            if matches!(self.nodes[index].phase, Phase::Waiting) {
                if active.contains(index) {
                    self.try_node(index, settled, host).inspect_err(|failure| {
                        self.nodes[index].phase = Phase::Failed(failure.clone());
                    })?;
                } else if node.wired_from.is_within(settled) {
                    self.nodes[index].phase = Phase::Dead;
                }
            }
            match self.nodes[index].phase {
                Phase::Done { port } => active = active.union(node.ports[port].targets),
                Phase::Dead => {}
                _ => continue,
            }
            settled.insert(index);
        }
        if flow.order.iter().all(|index| settled.contains(*index)) {
            self.proposals =
                flow.order.iter().filter_map(|i| self.nodes[*i].proposal.take()).collect();
            self.stage = Stage::Ended(Status::Success);
        }
        Ok(())
    }

    /// Runs an active node, unless something that it reads is not there yet.
    fn try_node(
        &mut self,
        index: usize,
        settled: NodeSet,
        host: &mut dyn Host,
    ) -> Result<(), Failure> {
        let node = &self.flow.nodes[index];
        let awaits_node = node.inputs.iter().any(
            |binding| matches!(binding.target, Target::Output(from, _) if !settled.contains(from)),
        );
        let need = if matches!(node.work, Work::Match(_)) { Need::Whole } else { Need::Measured };
        if self.collect(&node.inputs, need, host)?.is_pending() || awaits_node {
            return Ok(());
        }
        self.nodes[index].started = Some(self.now);
        let values = self.read_all(&node.inputs)?;
        self.nodes[index].phase = match &node.work {
            Work::Decision(decision) => Phase::Queued(self.render_state(node, decision, &values)?),
            Work::Expression { assign, condition } => {
                let (variables, holds) = evaluate(node, assign, condition, values)?;
                self.nodes[index].variables = variables;
                Phase::Done { port: usize::from(!holds) }
            }
            Work::Action(action) => {
                self.nodes[index].proposal = Some(action.propose(Some(&node.id), &values)?);
                Phase::Done { port: 0 }
            }
            Work::Match(matcher) => {
                let (port, finding) = matcher
                    .run(values[matcher.input].uncut(), self.event)
                    .map_err(|error| Failure::new(FailureKind::Limit, error.to_string()))?;
                self.nodes[index].finding = finding;
                Phase::Done { port }
            }
        };
        Ok(())
    }

    /// What a node produced. All of it is absent if the node did not run.
    pub(super) fn output(&self, index: usize, output: &Output) -> Result<Reading<'_>, Failure> {
        let (node, run) = (&self.flow.nodes[index], &self.nodes[index]);
        let Phase::Done { port } = run.phase else { return Ok(Reading::default()) };
        let answer = run.answer.as_ref();
        // A provider may write `1` for `1.0`, but an answer is always a float.
        let float = |value: &Value| value.as_f64().map(Value::from);
        Ok(Reading::computed(match output {
            Output::Result => Some((port == 0).into()),
            Output::Variable(position) => run.variables[*position].clone(),
            Output::Answer => match &node.work {
                Work::Decision(Decision { question: Question::Choice { .. }, .. })
                | Work::Match(_) => Some(node.ports[port].name.as_str().into()),
                _ => answer.map(|answer| answer.number.into()),
            },
            Output::Confidence => answer.and_then(|answer| float(&answer.raw["confidence"])),
            Output::Probability(key) => {
                let missing = || {
                    let message = format!("the answer to `{}` has no probabilities", node.id);
                    Failure::new(FailureKind::InvalidAnswer, message)
                };
                let probability =
                    answer.and_then(|answer| float(&answer.raw["probabilities"][key]));
                Some(probability.ok_or_else(missing)?)
            }
        }))
    }
}

/// The variables of an expression node, and whether its condition holds.
fn evaluate(
    node: &Node,
    assign: &[(String, Expr)],
    condition: &Expr,
    mut values: Vec<Reading<'_>>,
) -> Result<(Vec<Option<Value>>, bool), Failure> {
    for (name, expr) in assign {
        let value = expr
            .evaluate(&|position| values[position].operand())
            .map_err(|error| Failure::expression(&format!("`{name}` of `{}`", node.id), error))?
            .to_variable();
        values.push(Reading::computed(value));
    }
    let holds = condition
        .test(&|position| values[position].operand())
        .map_err(|error| Failure::expression(&format!("the condition of `{}`", node.id), error))?;
    let variables = values.drain(node.inputs.len()..);
    Ok((variables.map(|variable| variable.value.map(|value| value.into_owned())).collect(), holds))
}
