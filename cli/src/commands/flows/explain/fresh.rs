//! Puts a command to the flows that run here now, and to those that are saved and do not run yet.

use nav_engine::record::Mode;
use nav_engine::verdict::Verdict;
use nav_engine::{Flow, Run};
use nav_store::sources::{GLOBAL_FLOWS, WORKSPACE_FLOWS};
use nav_trust::Standing;
use serde_json::json;

use super::{Report, Row, State};
use crate::context::Context;
use crate::host::catalogue::TOOL_CALL;
use crate::host::provider::Provider;
use crate::host::{self, Caller, Dispatch, Location, Occasion, Outcome, Site, builtins};
use crate::survey::Survey;

pub(super) fn explain(context: &Context, command: &str) -> Report {
    let site = Site::find(host::find_state(), &context.dir, &context.dir);
    let payload = json!({"tool": "bash", "args": {"command": command}, "call_id": "explain"});
    let caller = Caller { agent: Some("main".to_owned()), ..Caller::default() };
    let occasion = Occasion::new(&site, caller, &context.dir, TOOL_CALL, payload);
    let (published, mut rows) = (published(&site), Vec::new());

    // The screen is passed by, so that each flow can say why it had nothing to say.
    let mut flows = Vec::new();
    for &(location, flow) in published.iter().filter(|(_, flow)| flow.trigger == TOOL_CALL) {
        let winner = published.iter().find(|(other, it)| *other < location && it.name == flow.name);
        let state = match winner {
            Some(_) => State::Shadowed,
            None if !flow.enabled => State::Disabled,
            None => State::Later,
        };
        flows.extend((state == State::Later).then_some(flow));
        let layer = if location == Location::Workspace {
            &site.running.workspace
        } else {
            &site.running.global
        };
        let file = layer.as_ref().zip(folder(location)).map(|(layer, folder)| {
            context.shown(&layer.origin.join(folder).join(format!("{}.toml", flow.name)))
        });
        let shadowed_by = winner.map(|(location, _)| *location);
        rows.push(Row { file, shadowed_by, ..Row::new(&flow.name, Some(location), state) });
    }
    flows.sort_by_key(|flow| &flow.name);
    let runs = run(&flows, &occasion, context);
    let identity = Provider::identity(context.home());
    let with_run = |row: Row| {
        let own = runs.iter().find(|run| row.state == State::Later && run.flow().name == row.name);
        let Some(run) = own else { return row };
        let record = run.record(occasion.provenance(&row.name, Mode::Sample, identity.clone()));
        row.with_run(record, verdict_of(run), !run.flow().enforce)
    };
    let faults = site.select(&occasion.event).faults;
    Report {
        subject: nav_engine::mask::text(command).into_owned(),
        recorded: None,
        verdict: Outcome::of(&runs, &faults, &occasion, None).verdict.map(|verdict| verdict.action),
        flows: rows
            .into_iter()
            .map(with_run)
            .chain(waiting(context, &published, &occasion))
            .collect(),
        faults,
    }
}

/// Every flow of every layer but the built-ins that are off, from the layer that wins a name to the one that loses it.
fn published(site: &Site) -> Vec<(Location, &Flow)> {
    let layers =
        [(Location::Workspace, &site.running.workspace), (Location::Global, &site.running.global)];
    let own = layers.into_iter().flat_map(|(location, layer)| {
        layer.iter().flat_map(|layer| layer.pack.entries()).map(move |entry| (location, entry))
    });
    let gates = site.gates();
    let on = builtins::entries().filter(|entry| gates.why_off(entry.name()).is_none());
    let all = own.chain(on.map(|entry| (Location::Builtin, entry)));
    all.filter_map(|(location, entry)| Some((location, entry.flow().ok()?))).collect()
}

/// The saved flows that differ from those that run.
fn waiting(context: &Context, published: &[(Location, &Flow)], occasion: &Occasion) -> Vec<Row> {
    let (survey, mut rows) = (Survey::take(context), Vec::new());
    let is_trusted = survey.standing() == Standing::Trusted;
    for (location, set) in
        [(Location::Workspace, &survey.saved), (Location::Global, &survey.global)]
    {
        for member in &set.members {
            let running =
                published.iter().find(|(at, it)| *at == location && it.name == member.name);
            let running = running.map(|(_, flow)| *flow);
            let state = match &member.flow {
                None => State::Invalid,
                Some(flow) if running.is_some_and(|it| it.digest() == flow.digest()) => continue,
                Some(flow)
                    if running.into_iter().chain([flow]).all(|it| it.trigger != TOOL_CALL) =>
                {
                    continue;
                }
                Some(_) if location == Location::Workspace && !is_trusted => State::Untrusted,
                Some(_) => State::NotReloaded,
            };
            // Nothing is sent for a flow that may be untrusted, and only its verdict is shown.
            let offline = member.flow.as_ref().filter(|flow| !flow.has_decisions());
            let runs = run(offline.as_slice(), occasion, context);
            rows.push(Row {
                file: Some(context.shown(&survey.base(location).join(&member.path))),
                trial: member.flow.as_ref().is_some_and(|flow| !flow.enforce),
                verdict: runs.first().and_then(verdict_of),
                ..Row::new(&member.name, Some(location), state)
            });
        }
    }
    rows
}

/// As the hook does, this does not wait for flows that do not block.
fn run<'a>(flows: &[&'a Flow], occasion: &'a Occasion, context: &'a Context) -> Vec<Run<'a>> {
    let mut dispatch = Dispatch::start(flows, occasion, context.home());
    dispatch.hand_over();
    dispatch.finish_blocking()
}

fn verdict_of(run: &Run<'_>) -> Option<String> {
    Verdict::combine(run.proposals().iter().map(|proposal| ("", proposal))).map(|it| it.action)
}

fn folder(location: Location) -> Option<&'static str> {
    match location {
        Location::Workspace => Some(WORKSPACE_FLOWS),
        Location::Global => Some(GLOBAL_FLOWS),
        Location::Builtin => None,
    }
}
