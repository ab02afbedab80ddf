//! How each flow did over the last 24 hours.

use std::collections::BTreeMap;
use std::time::Duration;

use nav_store::Damage;
use nav_store::records::{Counts, Entry, HOUR, HOURS, now};
use serde::Serialize;

use super::History;
use crate::context::Context;
use crate::error::Result;
use crate::host::{builtins, timestamp};

/// Well past the deadline of any run.
const LONGEST_RUN: Duration = Duration::from_secs(30);

#[derive(Default, Serialize)]
pub struct Health {
    pub window_start: String,
    pub window_end: String,
    pub events: u64,
    pub approved_calls: u64,
    pub damaged_entries: u64,
    /// Handed to another process, which was killed or could not write.
    pub unfinished_runs: u64,
    /// The two above.
    pub capture_failures: u64,
    /// Events whose definitions are lost.
    pub capture_drops: u64,
    /// Those that ran, and those that are running now.
    pub flows: Vec<FlowHealth>,
    /// Those that are running now and reached no action.
    pub never_fired: Vec<String>,
}

#[derive(Serialize)]
pub struct FlowHealth {
    pub name: String,
    /// `None` if it no longer runs.
    pub enforce: Option<bool>,
    pub runs: u64,
    pub fired: u64,
    pub verdicts: BTreeMap<String, u64>,
    pub trial_verdicts: BTreeMap<String, u64>,
    pub failures: u64,
    pub fallbacks_applied: u64,
    /// Over the runs that were neither skipped nor ruled out, which take no time.
    pub p50_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    /// The sum of those that are known. `None` if no run's is.
    pub cost_usd: Option<f64>,
    pub cost_unknown_runs: u64,
    /// Oldest first.
    pub hourly_runs: Vec<u64>,
    pub hourly_fired: Vec<u64>,
}

type Hourly = [Counts; HOURS as usize];

impl Health {
    /// Gives also a file whose entries are too new to be counted.
    pub fn of(context: &Context, history: &History<'_>) -> Result<(Self, Option<Damage>)> {
        let ((tally, too_new), now) = (history.log.tally()?, now());
        let first_hour = (now.as_secs() / HOUR + 1).saturating_sub(HOURS);
        let mut health = Self {
            window_start: timestamp(first_hour * HOUR),
            window_end: timestamp(now.as_secs()),
            ..Self::default()
        };
        let running = running_flows(context);
        let mut flows: BTreeMap<String, Hourly> =
            running.keys().map(|name| (name.clone(), Hourly::default())).collect();
        for (number, hour) in tally.hours.range(first_hour..first_hour + HOURS) {
            let position = (number - first_hour) as usize;
            health.events += hour.events;
            health.approved_calls += hour.approved;
            health.damaged_entries += hour.damaged;
            for (name, counts) in &hour.flows {
                flows.entry(name.clone()).or_default()[position].absorb(counts);
            }
            for (sets, events) in &hour.screened {
                health.capture_drops += if history.definitions.has_all(sets) { 0 } else { *events };
                for run in history.definitions.screened(sets) {
                    flows.entry(run.flow).or_default()[position].runs += events;
                }
            }
        }
        let is_over = |event: &&Entry| {
            event.time().as_secs() >= first_hour * HOUR && event.time() + LONGEST_RUN < now
        };
        let unfinished = history.events().iter().filter(is_over).map(|event| event.pending.len());
        health.unfinished_runs = unfinished.sum::<usize>() as u64;
        health.capture_failures = health.damaged_entries + health.unfinished_runs;
        health.flows = (flows.into_iter())
            .map(|(name, hours)| FlowHealth::of(running.get(&name).copied(), name, &hours))
            .collect();
        let idle = health.flows.iter().filter(|flow| flow.enforce.is_some() && flow.fired == 0);
        health.never_fired = idle.map(|flow| flow.name.clone()).collect();
        Ok((health, too_new))
    }
}

/// The enabled flows that run here, each with whether it is enforced.
fn running_flows(context: &Context) -> BTreeMap<String, bool> {
    let running = context.running();
    let gates = crate::host::gates::Gates::new(&running, context.home());
    let on = builtins::entries().filter(|entry| gates.why_off(entry.name()).is_none());
    let mut winners = BTreeMap::new();
    for entry in running.layers().flat_map(|layer| layer.pack.entries()).chain(on) {
        winners.entry(entry.name()).or_insert(entry);
    }
    let flows = winners.into_values().filter_map(|entry| entry.flow().ok());
    flows.filter(|flow| flow.enabled).map(|flow| (flow.name.clone(), flow.enforce)).collect()
}

impl FlowHealth {
    fn of(enforce: Option<bool>, name: String, hours: &Hourly) -> Self {
        let mut all = Counts::default();
        hours.iter().for_each(|hour| all.absorb(hour));
        let millis = |percent| {
            (all.runs > 0)
                .then(|| all.percentile(percent).unwrap_or_default().as_micros() as f64 / 1e3)
        };
        Self {
            name,
            enforce,
            runs: all.runs,
            fired: all.fired,
            failures: all.failures,
            fallbacks_applied: all.fallbacks_applied,
            p50_ms: millis(50),
            p95_ms: millis(95),
            cost_usd: (all.runs == 0 || all.cost_unknown_runs < all.runs).then_some(all.cost_usd),
            cost_unknown_runs: all.cost_unknown_runs,
            hourly_runs: hours.iter().map(|hour| hour.runs).collect(),
            hourly_fired: hours.iter().map(|hour| hour.fired).collect(),
            verdicts: all.verdicts,
            trial_verdicts: all.trial_verdicts,
        }
    }
}
