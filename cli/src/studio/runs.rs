//! Samples, recorded runs, replays and health. Nothing here applies an action.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use nav_engine::record::{Identity, Mode, Record};
use nav_engine::replay::ReplayedNode;
use nav_engine::run::Status;
use nav_engine::{Flow, Run};
use nav_trust::Standing;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::{Answer, Call, Nothing, Problem};
use super::draft::{Draft, FlowId};
use crate::context::Context;
use crate::history::health::Health;
use crate::history::{History, identity_today, subject};
use crate::host::provider::Provider;
use crate::host::{self, Caller, Dispatch, Location, Occasion, Site};
use crate::survey::Survey;

const KEPT_SAMPLES: usize = 50;
const LISTED_RUNS: usize = 100;

/// Stands for the model in the record of a run whose answers the user typed.
const INVENTED: &str = "(invented)";

#[derive(Clone, Serialize)]
pub struct Shown {
    record: Record,
    /// Its answers were typed, not asked for.
    invented: bool,
    #[serde(skip)]
    location: Option<Location>,
}

/// The event that `payload` would be here. Fails for text that is not JSON.
pub fn occasion(context: &Context, trigger: &str, payload: &str) -> Result<Occasion, String> {
    let payload = serde_json::from_str(payload)
        .map_err(|error| format!("the sample payload is not valid JSON: {error}"))?;
    let site = Site::find(host::find_state(), &context.workspace().root, &context.dir);
    // Every live event has an agent, so flows count on one. Flow tests have the same stand-in.
    let caller = Caller { agent: Some("main".to_owned()), ..Caller::default() };
    Ok(Occasion::new(&site, caller, &context.dir, trigger, payload))
}

/// A draft of a workspace flow runs only while the saved set is trusted: it is then the user's own
/// change to what they approved.
fn runnable(context: &Context, draft: &Draft) -> Answer<Flow> {
    if draft.flow.loc == Location::Workspace
        && Survey::take(context).standing() != Standing::Trusted
    {
        let message = format!("`{}` is not trusted, so it cannot run", draft.flow.name);
        let hint = "review this workspace's flows and trust them first".to_owned();
        return Err(Problem::new(StatusCode::FORBIDDEN, message).hint(Some(hint)));
    }
    let mut set = draft.load(context);
    let flow = set.members.pop().and_then(|member| member.flow).filter(|_| set.is_valid());
    flow.ok_or_else(|| {
        Problem::refused(format!("`{}` is not valid, so it cannot run", draft.flow.name))
    })
}

#[derive(Deserialize)]
pub struct Sample {
    draft: Draft,
    payload: String,
    /// In short form, by node id. With these, the provider is not asked.
    answers: Option<BTreeMap<String, Value>>,
}

pub fn sample(Call { studio, context }: &Call<'_>, request: Sample) -> Answer<Shown> {
    let (flow, home) = (runnable(context, &request.draft)?, context.home());
    let occasion = occasion(context, &flow.trigger, &request.payload).map_err(Problem::refused)?;
    let run = match &request.answers {
        None => {
            Dispatch::start(&[&flow], &occasion, home).finish_next().and_then(|mut runs| runs.pop())
        }
        Some(answers) => {
            let mut run = Run::new(&flow, &occasion.event);
            run.finish(&mut host::inputs_upfront(&flow, &occasion, home), |id, question| {
                let short = answers
                    .get(id)
                    .ok_or_else(|| format!("the run reaches `{id}`; type its answer"))?;
                question.answer_from(short).map_err(|why| format!("the answer to `{id}` {why}"))
            })
            .map_err(Problem::refused)?;
            Some(run)
        }
    };
    let run = run.ok_or_else(|| Problem::refused("the run did not end"))?;
    let invented = request.answers.is_some() && run.has_asked();
    let identity = match invented {
        true => Identity { model: INVENTED.to_owned(), variant: None },
        false => Provider::identity(home),
    };
    let record = run.record(occasion.provenance(&flow.name, Mode::Sample, identity));
    let shown = Shown { record, invented, location: Some(request.draft.flow.loc) };
    if let Ok(mut samples) = studio.samples.lock() {
        samples.push_front(shown.clone());
        samples.truncate(KEPT_SAMPLES);
    }
    Ok(shown)
}

#[derive(Serialize)]
pub struct Row {
    run_id: String,
    started_at: String,
    mode: Mode,
    status: Status,
    actions: Vec<String>,
    agent: Option<String>,
    subject: Option<String>,
}

impl Row {
    fn of(record: &Record) -> Self {
        let proposals = record.actions.iter().chain(&record.fallback_actions);
        Self {
            run_id: record.run_id.clone(),
            started_at: record.started_at.clone(),
            mode: record.mode,
            status: record.status,
            actions: proposals.map(|proposal| proposal.action.clone()).collect(),
            agent: None,
            subject: None,
        }
    }
}

fn samples(call: &Call<'_>, wanted: impl Fn(&Shown) -> bool) -> Vec<Shown> {
    let samples = call.studio.samples.lock();
    samples.iter().flat_map(|all| all.iter()).filter(|shown| wanted(shown)).cloned().collect()
}

/// Newest first.
pub fn list(call: &Call<'_>, flow: FlowId) -> Answer<Vec<Row>> {
    let history = History::here(call.context)?;
    let is_own = |event: &&_| history.location(event, &flow.name).is_none_or(|at| at == flow.loc);
    let live = history.events().iter().rev().filter(is_own).filter_map(|event| {
        let run = history.runs(event, |name| name == flow.name).pop()?;
        Some(Row {
            agent: event.caller.host.clone(),
            subject: Some(subject(event)),
            ..Row::of(&run.record)
        })
    });
    let samples =
        samples(call, |it| it.record.flow_name == flow.name && it.location == Some(flow.loc));
    let mut rows: Vec<_> = samples.iter().map(|shown| Row::of(&shown.record)).collect();
    rows.extend(live.take(LISTED_RUNS));
    rows.sort_by(|a, b| b.run_id.cmp(&a.run_id));
    Ok(rows)
}

#[derive(Deserialize)]
pub struct RunId {
    run_id: String,
}

pub fn view(call: &Call<'_>, RunId { run_id }: RunId) -> Answer<Shown> {
    if let Some(sample) = samples(call, |shown| shown.record.run_id == run_id).pop() {
        return Ok(sample);
    }
    let (history, position) = History::holding(call.context, &run_id)?;
    let event = &history.events()[position];
    let run = history.runs(event, |flow| host::run_id(event.ulid(), flow) == run_id).pop();
    let run =
        run.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "that run is no longer kept"))?;
    Ok(Shown { record: run.record, invented: false, location: None })
}

#[derive(Deserialize)]
pub struct Replay {
    draft: Draft,
    run_id: String,
}

#[derive(Serialize)]
pub struct Replayed {
    original: Shown,
    nodes: Vec<ReplayedNode>,
    /// `None` unless the two can be compared.
    outcome: Option<Record>,
}

pub fn replay(call: &Call<'_>, Replay { draft, run_id }: Replay) -> Answer<Replayed> {
    let (flow, original) = (runnable(call.context, &draft)?, view(call, RunId { run_id })?);
    let today = identity_today(call.context).filter(|_| !original.invented);
    let identity = today.as_ref().unwrap_or(&original.record.identity);
    let replay = nav_engine::replay(&flow, &call.context.catalogue, &original.record, identity);
    Ok(Replayed { original, nodes: replay.nodes, outcome: replay.outcome })
}

pub fn health(Call { context, .. }: &Call<'_>, _: Nothing) -> Answer<Health> {
    let (health, too_new) = Health::of(context, &History::here(context)?)?;
    crate::history::refuse_newer(too_new)?;
    Ok(health)
}
