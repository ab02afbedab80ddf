use std::collections::BTreeSet;

use nav_engine::record::Record;
use nav_engine::replay::{Comparability, Replay};
use nav_engine::{Flow, replay};
use serde::Serialize;

use super::run::runnable;
use crate::context::Context;
use crate::error::Result;
use crate::history::{History, identity_today, subject};
use crate::host::short_id;
use crate::survey::Survey;
use crate::ui::{Text, Tone, Ui, count, record};

/// For each flow, unless one event was asked for.
const MOST_UNCOMPARED_SHOWN: usize = 3;

/// Take saved flows through their recorded runs again, on the inputs and answers captured then
///
/// No provider is called and nothing is applied. A run is not comparable if the flow now needs
/// something that was not captured, or would ask another question.
#[derive(clap::Args)]
pub struct Args {
    /// [default: every flow]
    name: Option<String>,
    /// Only this event or run
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Print each result on a line of its own
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    run_id: &'a str,
    flow_name: &'a str,
    /// Null unless comparable.
    changed: Option<bool>,
    #[serde(flatten)]
    replay: &'a Replay,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let survey = Survey::take(context);
    let history = match &args.run {
        Some(id) => {
            let (mut history, position) = History::holding(context, id)?;
            history.found.events = vec![history.found.events.swap_remove(position)];
            history
        }
        None => History::here(context)?,
    };
    let members = survey.sets().into_iter().flat_map(|(_, set)| &set.members);
    let names: BTreeSet<_> = match &args.name {
        Some(name) => [name].into(),
        None => members.map(|member| &member.name).collect(),
    };
    // One flow that may not run does not hold back the others.
    let (mut refusal, mut replayed) = (None, 0);
    for name in names {
        match runnable(ui, &survey, name) {
            Ok(flow) => replayed += replay_flow(ui, context, &history, flow, args)?,
            Err(error) => drop(refusal.get_or_insert(error)),
        }
    }
    if replayed == 0 && refusal.is_none() {
        ui.note("There are no recorded runs to replay.");
        ui.hint("`nav flows diff --impact` tries saved flows on calls that they have not seen");
    }
    history.conclude(ui)?;
    refusal.map_or(Ok(()), Err)
}

/// Gives the number of runs.
fn replay_flow(
    ui: &Ui,
    context: &Context,
    history: &History<'_>,
    flow: &Flow,
    args: &Args,
) -> Result<usize> {
    let today = identity_today(context);
    let (mut compared, mut changes, mut uncompared) = (0, Vec::new(), Vec::new());
    for event in history.events().iter().take_while(|_| !ui.has_lost_output()) {
        let Some(past) = history.runs(event, |name| name == flow.name).pop() else { continue };
        let (was, identity) = (&past.record, today.as_ref().unwrap_or(&past.record.identity));
        let replay = replay(flow, &context.catalogue, was, identity);
        let changed = replay.outcome.as_ref().map(|now| differs(was, now));
        if args.json {
            ui.json_line(&Line {
                run_id: &was.run_id,
                flow_name: &flow.name,
                changed,
                replay: &replay,
            })?;
        }
        let row = |what: Text| {
            vec![
                Tone::Faint.paint(format!("  {}", short_id(&event.id))),
                what,
                subject(event).into(),
            ]
        };
        compared += usize::from(replay.comparable);
        match &replay.outcome {
            Some(now) if changed == Some(true) => changes.push(row(change(was, now).into())),
            Some(_) => {}
            None => uncompared.push(row(Tone::Caution.paint(obstacle(&replay)))),
        }
    }
    let runs = compared + uncompared.len();
    if !args.json && runs > 0 {
        let counts = format!(
            ": {}; {compared} compared, {} changed, {} not comparable",
            count(runs, "run"),
            changes.len(),
            uncompared.len()
        );
        ui.say(Tone::Heading.paint(&flow.name) + counts);
        changes.extend(uncompared.drain(uncompared.len().saturating_sub(MOST_UNCOMPARED_SHOWN)..));
        ui.table(&changes);
    }
    Ok(runs)
}

/// Which node proposed an action is no part of the outcome.
fn differs(was: &Record, now: &Record) -> bool {
    let proposals = |record| proposals_of(record).map(|of| (&of.action, &of.params));
    summary(was) != summary(now) || !proposals(was).eq(proposals(now))
}

fn proposals_of(record: &Record) -> impl Iterator<Item = &nav_engine::run::Proposal> {
    record.actions.iter().chain(&record.fallback_actions)
}

fn summary(record: &Record) -> String {
    let failed = record.failure.iter().map(|failure| format!("failure ({})", failure.kind));
    let parts: Vec<_> = failed.chain(proposals_of(record).map(|of| of.action.clone())).collect();
    match record.status {
        nav_engine::run::Status::Success if parts.is_empty() => "nothing".to_owned(),
        status if parts.is_empty() => record::spoken(status),
        _ => parts.join(", "),
    }
}

fn change(was: &Record, now: &Record) -> String {
    match (summary(was), summary(now)) {
        (was, now) if was == now => format!("{now}, with other text"),
        (was, now) => format!("{was} → {now}"),
    }
}

fn obstacle(replay: &Replay) -> String {
    let at_fault = replay.nodes.iter().find_map(|node| match node.status {
        Comparability::QuestionChanged | Comparability::MissingCapture => {
            Some(format!("{} at {}", record::spoken(node.status), node.id))
        }
        _ => None,
    });
    at_fault.unwrap_or_else(|| "missing capture in the fallback".to_owned())
}
