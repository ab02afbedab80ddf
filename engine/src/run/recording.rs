//! Writes up a run as a record, with every secret masked.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::decisions::Batch;
use super::graph::Phase;
use super::inputs::Reading;
use super::{Failure, Proposal, Run, Status};
use crate::decision::Usage;
use crate::event::argument_key;
use crate::flow::{Binding, Origin, Work};
use crate::record::{
    Application, ApplicationStatus, BatchRecord, Capture, Evidence, NodeRecord, NodeStatus,
    Provenance, Record, RecordedEvent, SelectedInput, VERSION, redacted_paths,
};
use crate::value::{Fit, fit};
use crate::{Setting, mask};

impl Run<'_> {
    /// The record of a run that has ended. Nothing is marked as applied: that is the host's to say.
    pub fn record(&self, provenance: Provenance) -> Record {
        let (mut record, payload) = (self.record_without_event(provenance), self.event.payload());
        record.event.payload = masked(payload);
        record.redacted_event_paths = redacted_paths(payload, &record.event.payload);
        record.setting =
            Some(self.event.setting()).filter(|own| **own != Setting::default()).cloned();
        record
    }

    /// With a null payload and no setting, for a host that keeps them once for all of an event's runs.
    pub fn record_without_event(&self, provenance: Provenance) -> Record {
        let Provenance { run_id, mode, started_at, identity } = provenance;
        let proposals: Vec<_> = self.proposals.iter().map(masked_proposal).collect();
        let (actions, fallback_actions) =
            if self.failure.is_some() { (Vec::new(), proposals) } else { (proposals, Vec::new()) };
        let host_inputs = (self.flow.sources.iter().zip(&self.inputs))
            .filter(|(source, _)| matches!(source.origin, Origin::Host))
            .filter_map(|(source, input)| {
                Some((source.reference.clone(), self.capture(&input.as_ref()?.reading())))
            });
        let add = |sum: Usage, batch: &Batch| {
            batch.usage.map(|usage| Usage {
                input_tokens: sum.input_tokens.saturating_add(usage.input_tokens),
                output_tokens: sum.output_tokens.saturating_add(usage.output_tokens),
            })
        };
        Record {
            version: VERSION,
            run_id,
            flow_name: self.flow.name.clone(),
            definition_digest: self.flow.digest(),
            mode,
            started_at,
            duration_ms: millis(self.now),
            budget_ms: self.flow.budget_ms,
            event: RecordedEvent { trigger: self.event.trigger().to_owned(), payload: Value::Null },
            redacted_event_paths: Vec::new(),
            setting: None,
            identity,
            inputs: host_inputs.collect(),
            nodes: (0..self.nodes.len()).map(|index| self.node_record(index)).collect(),
            batches: (0..self.batches.len()).map(|index| self.batch_record(index)).collect(),
            status: self.status().unwrap_or(Status::Failure),
            failure: self.failure.as_ref().map(masked_failure),
            actions,
            fallback_actions,
            usage: self.batches.iter().try_fold(Usage::default(), add),
            cost_usd: self.batches.iter().try_fold(0.0, |sum, batch| Some(sum + batch.cost_usd?)),
            application: Application { status: ApplicationStatus::NotApplied, actions: Vec::new() },
        }
    }

    fn capture(&self, reading: &Reading<'_>) -> Capture {
        let masked = reading.masked(self.flow.limits().input_bytes);
        let redacted = masked.is_some();
        Capture {
            value: masked.or_else(|| reading.value.as_deref().cloned()),
            cut: reading.cut,
            redacted,
        }
    }

    /// A match node's input may be of any size, and is in the record's event or inputs already.
    fn capture_matched(&self, binding: &Binding) -> Capture {
        let reading = self.read(binding).unwrap_or_default();
        let Some(whole) = reading.uncut() else { return Capture::default() };
        if matches!(fit(whole, self.flow.limits().input_bytes), Fit::Cut(_)) {
            return Capture { cut: true, ..Capture::default() };
        }
        let masked = masked_input(binding, whole);
        let redacted = masked.is_some();
        Capture { value: masked.or_else(|| Some(whole.clone())), cut: reading.cut, redacted }
    }

    fn evidence(&self, index: usize) -> Option<Evidence> {
        let (node, finding) = (&self.flow.nodes[index], self.nodes[index].finding.as_ref()?);
        let Work::Match(matcher) = &node.work else { return None };
        let binding = &node.inputs[matcher.input];
        let masked = masked_input(binding, self.read(binding).ok()?.uncut()?);
        Some(finding.evidence(masked.as_ref()))
    }

    pub(super) fn selected_inputs(&self, index: usize) -> BTreeMap<String, SelectedInput> {
        let node = &self.flow.nodes[index];
        let selected = |binding: &Binding| {
            let captured = match node.work {
                Work::Match(_) => self.capture_matched(binding),
                _ => self.capture(&self.read(binding).unwrap_or_default()),
            };
            (
                binding.alias.clone(),
                SelectedInput { reference: binding.reference.clone(), captured },
            )
        };
        node.inputs.iter().map(selected).collect()
    }

    fn node_record(&self, index: usize) -> NodeRecord {
        let (node, run) = (&self.flow.nodes[index], &self.nodes[index]);
        let (status, port, error) = match &run.phase {
            Phase::Done { port } => (NodeStatus::Completed, Some(*port), None),
            Phase::Failed(failure) => (NodeStatus::Failed, None, Some(masked_failure(failure))),
            _ => (NodeStatus::NotReached, None, None),
        };
        let (result, assign) = match &node.work {
            Work::Expression { assign, .. } => (port.map(|port| port == 0), assign.as_slice()),
            _ => (None, [].as_slice()),
        };
        let variables = assign.iter().zip(&run.variables);
        NodeRecord {
            id: node.id.clone(),
            status,
            port: port.map(|port| node.ports[port].name.clone()),
            duration_ms: millis(run.duration),
            answer: run.answer.as_ref().map(|answer| answer.raw.clone()),
            result,
            variables: variables
                .map(|((name, _), v)| (name.clone(), v.as_ref().map(masked)))
                .collect(),
            batch_id: run.batch.map(batch_id),
            error,
            selected_inputs: run.started.map(|_| self.selected_inputs(index)),
            evidence: self.evidence(index),
        }
    }

    fn batch_record(&self, index: usize) -> BatchRecord {
        let batch = &self.batches[index];
        BatchRecord {
            id: batch_id(index),
            node_ids: self.questions(batch).map(|(id, _)| id.to_owned()).collect(),
            state: batch.state.text.clone(),
            redacted: batch.state.is_masked,
            questions: self
                .questions(batch)
                .map(|(id, asked)| (id.to_owned(), asked.into()))
                .collect(),
            duration_ms: millis(batch.ended.unwrap_or(self.now).saturating_sub(batch.sent)),
            usage: batch.usage,
            cost_usd: batch.cost_usd,
        }
    }
}

fn batch_id(index: usize) -> String {
    format!("b{}", index + 1)
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

fn masked(value: &Value) -> Value {
    mask::value(value).unwrap_or_else(|| value.clone())
}

/// `event.args.password` is a secret by its key alone.
fn masked_input(binding: &Binding, value: &Value) -> Option<Value> {
    let key = binding.reference.strip_prefix("event.").and_then(argument_key);
    mask::field(key.unwrap_or_default(), value)
}

fn masked_failure(failure: &Failure) -> Failure {
    Failure::new(failure.kind, mask::text(&failure.message))
}

fn masked_proposal(proposal: &Proposal) -> Proposal {
    let params = proposal.params.iter().map(|(name, value)| (name.clone(), masked(value)));
    Proposal { params: params.collect(), ..proposal.clone() }
}
