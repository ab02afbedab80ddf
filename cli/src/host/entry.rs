//! Writes up an event and its runs as an entry of the log.

use nav_engine::record::{
    self, Application, ApplicationStatus, AppliedAction, Identity, Mode, Record, RecordedEvent,
};
use nav_engine::run::{Failure, FailureKind, Proposal, Status};
use nav_engine::{Run, mask};
use nav_store::records::{Entry, FullRun, QuietRun, stored_input, stored_payload, stored_text};
use nav_trust::Digest;
use serde_json::Value;
use ulid::Ulid;

use super::catalogue::TOOL_CALL;
use super::occasion::provenance;
use super::outcome::{NAV, asking};
use super::provider::Provider;
use super::{Caller, Dispatch, Outcome, Selection, new_id};

pub const OUTWEIGHED: &str = "a stronger verdict was given";
const TRIAL: &str = "enforce = false";
const COOLDOWN: &str = "wake cooldown";

/// With no `selection`, the runs are late: their event has been answered.
pub fn of_runs(
    dispatch: &Dispatch<'_>,
    selection: Option<&Selection<'_>>,
    runs: &[Run<'_>],
    outcome: &Outcome,
) -> Entry {
    let occasion = dispatch.inputs().occasion();
    let (id, event) = (occasion.id(), &occasion.event);
    let mut entry = begin(id, event.trigger(), &occasion.caller, outcome);
    (entry.payload, entry.redacted) = stored_payload(event.payload());
    entry.setting = event.setting().clone();
    let inputs = dispatch.inputs().collected();
    entry.inputs = inputs.map(|(name, value)| (name.to_owned(), stored_input(value))).collect();
    match selection {
        Some(selection) => {
            entry.sets = selection.sets;
            entry.has_unknown = event.script().is_some_and(|script| script.unknown().is_some());
            entry.pending = dispatch.pending().map(|flow| flow.name.clone()).collect();
            let faults = selection.faults.iter();
            entry.full.extend(faults.map(|fault| fault_run(id, event.trigger(), fault, outcome)));
        }
        None => entry.late = true,
    }
    // Only a run that asked has a model, so that no other event has to read the configuration.
    let asked = runs.iter().any(Run::has_asked).then(|| Provider::identity(dispatch.home()));
    for run in runs {
        let (flow, micros) = (run.flow(), run.duration().as_micros() as u64);
        let is_quiet = run.proposals().is_empty() && run.failure().is_none() && !run.has_asked();
        match run.status().filter(|_| is_quiet && !entry.late) {
            Some(status) => {
                let path = run.ports_taken().map(|(node, port)| (node.to_owned(), port.to_owned()));
                let (flow, path) = (flow.name.clone(), path.collect());
                entry.quiet.push(QuietRun { flow, status, micros, path });
            }
            None => {
                let identity = asked.clone().filter(|_| run.has_asked()).unwrap_or_default();
                let provenance = provenance(id, &flow.name, Mode::Live, identity);
                let record = run.record_without_event(provenance);
                entry.full.push(full_run(record, run.proposals(), !flow.enforce, micros, outcome));
            }
        }
    }
    entry
}

/// For a tool call of which nothing could be read.
pub fn of_fault(caller: &Caller, fault: &str, outcome: &Outcome) -> Entry {
    let id = new_id();
    let mut entry = begin(id, TOOL_CALL, caller, outcome);
    (entry.payload, entry.redacted) = (Value::Object(Default::default()), vec!["event".to_owned()]);
    entry.full.push(fault_run(id, TOOL_CALL, fault, outcome));
    entry
}

fn begin(id: Ulid, trigger: &str, caller: &Caller, outcome: &Outcome) -> Entry {
    let stored = |text: &Option<String>| text.as_deref().map(stored_text);
    let mut entry = Entry::new(id, trigger);
    entry.caller = Caller {
        host: caller.host.clone(),
        session: stored(&caller.session),
        agent: stored(&caller.agent),
        model: stored(&caller.model),
    };
    entry.verdict = outcome.action().map(str::to_owned);
    entry
}

fn full_run(
    mut record: Record,
    proposals: &[Proposal],
    trial: bool,
    micros: u64,
    outcome: &Outcome,
) -> FullRun {
    let applied = |(position, proposal): (usize, &Proposal)| {
        use ApplicationStatus::{Applied, NotApplied, Suppressed};
        let (status, message) = match proposal.priority {
            _ if trial => (NotApplied, Some(TRIAL)),
            Some(_) if outcome.action() == Some(&proposal.action) => (Applied, None),
            Some(_) => (NotApplied, Some(OUTWEIGHED)),
            None if outcome.has_effect(&record.flow_name, position) => (Applied, None),
            None => (Suppressed, Some(COOLDOWN)),
        };
        let (node_id, action) = (proposal.node_id.clone(), proposal.action.clone());
        AppliedAction { node_id, action, status, message: message.map(str::to_owned) }
    };
    record.application.actions = proposals.iter().enumerate().map(applied).collect();
    let verdict = strongest(proposals).map(|proposal| proposal.action.clone());
    FullRun { micros, trial, verdict, record }
}

/// The verdict that a run's proposals come to.
pub fn strongest(proposals: &[Proposal]) -> Option<&Proposal> {
    let verdicts = proposals.iter().filter(|proposal| proposal.priority.is_some());
    verdicts.max_by_key(|proposal| proposal.priority)
}

/// What kept flows from running, as a failed run of nav's own.
fn fault_run(id: Ulid, trigger: &str, fault: &str, outcome: &Outcome) -> FullRun {
    let fault = mask::text(fault);
    let asks: Vec<_> = (trigger == TOOL_CALL).then(|| asking(&fault)).into_iter().collect();
    let known = provenance(id, NAV, Mode::Live, Identity::default());
    let record = Record {
        version: record::VERSION,
        run_id: known.run_id,
        flow_name: NAV.to_owned(),
        definition_digest: Digest::of("").to_string(),
        mode: known.mode,
        started_at: known.started_at,
        duration_ms: 0,
        budget_ms: 0,
        event: RecordedEvent { trigger: trigger.to_owned(), payload: Value::Null },
        redacted_event_paths: Vec::new(),
        setting: None,
        identity: known.identity,
        inputs: Default::default(),
        nodes: Vec::new(),
        batches: Vec::new(),
        status: Status::Failure,
        failure: Some(Failure::new(FailureKind::Input, &fault)),
        actions: Vec::new(),
        fallback_actions: asks.clone(),
        usage: Some(Default::default()),
        cost_usd: Some(0.0),
        application: Application { status: ApplicationStatus::NotApplied, actions: Vec::new() },
    };
    full_run(record, &asks, false, 0, outcome)
}
