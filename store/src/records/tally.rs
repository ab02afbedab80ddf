//! What `health` shows: counts by the hour, which outlive the entries that they came from.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::time::Duration;

use nav_engine::record::ApplicationStatus;
use nav_engine::run::Status;
use serde::{Deserialize, Serialize};

use super::segment::{Segment, last_written, lines_backwards, read_from};
use super::{Entry, FullRun, Screened, Sets, now};
use crate::Damage;

/// In seconds.
pub const HOUR: u64 = 60 * 60;

/// This one and those before it.
pub const HOURS: u64 = 24;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// By the hours since the epoch.
    pub hours: BTreeMap<u64, Hour>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hour {
    pub events: u64,
    /// Calls that passed because the Captain approved them.
    pub approved: u64,
    /// Entries that could not be read.
    pub damaged: u64,
    /// How many events ruled out just these flows. Only a reader needs to know their names.
    pub screened: Vec<(Sets, u64)>,
    /// The runs of flows that were not ruled out.
    pub flows: BTreeMap<String, Counts>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub runs: u64,
    /// Runs that reached an action of the graph.
    pub fired: u64,
    /// By action.
    pub verdicts: BTreeMap<String, u64>,
    /// Those given under `enforce = false`.
    pub trial_verdicts: BTreeMap<String, u64>,
    pub failures: u64,
    pub fallbacks_applied: u64,
    pub cost_usd: f64,
    pub cost_unknown_runs: u64,
    /// How many runs that were not skipped took so many microseconds, to two significant digits.
    pub micros: BTreeMap<u64, u64>,
}

pub(super) fn first_hour() -> u64 {
    (now().as_secs() / HOUR + 1).saturating_sub(HOURS)
}

impl Tally {
    pub(super) fn at(&mut self, time: Duration) -> &mut Hour {
        self.hours.entry(time.as_secs() / HOUR).or_default()
    }

    pub(super) fn forget_old(&mut self) {
        self.hours = self.hours.split_off(&first_hour());
    }

    /// Counts a segment's entries. Gives the damage if any is too new to be read.
    pub(super) fn count(
        &mut self,
        segment: &Segment,
        opened: Result<&(File, Metadata), &io::Error>,
    ) -> Option<Damage> {
        let read = |(file, metadata): &(File, Metadata)| {
            Some((read_from(file, 0).ok()?, last_written(metadata)))
        };
        let Some((bytes, last)) = opened.ok().and_then(read) else {
            self.at(segment.sealed.unwrap_or_else(now)).damaged += 1;
            return None;
        };
        let mut too_new = None;
        for line in lines_backwards(&bytes) {
            match Entry::parse(line).map_err(|error| Damage::new(&segment.path, error)) {
                Ok(entry) => self.at(entry.time()).add(&entry),
                Err(damage) if damage.is_too_new() => too_new = Some(damage),
                Err(_) => self.at(last).damaged += 1,
            }
        }
        too_new
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (number, Hour { events, approved, damaged, screened, flows }) in other.hours {
            let hour = self.hours.entry(number).or_default();
            hour.events += events;
            hour.approved += approved;
            hour.damaged += damaged;
            screened.into_iter().for_each(|(sets, events)| hour.add_screened(sets, events));
            for (flow, counts) in flows {
                hour.flows.entry(flow).or_default().absorb(&counts);
            }
        }
    }
}

impl Hour {
    fn add(&mut self, entry: &Entry) {
        if !entry.late {
            self.events += 1;
            self.approved += u64::from(entry.approval.is_some());
            // Why a flow was ruled out is not counted, which keeps the list short.
            let merged = |set: Screened| Screened {
                skipped: 0,
                unmatched: set.skipped | set.unmatched,
                ..set
            };
            self.add_screened(entry.sets.map(|set| set.map(merged)), 1);
        }
        for run in &entry.quiet {
            self.flows.entry(run.flow.clone()).or_default().add(run.status, run.micros);
        }
        for run in &entry.full {
            self.flows.entry(run.record.flow_name.clone()).or_default().add_full(run);
        }
    }

    fn add_screened(&mut self, sets: Sets, events: u64) {
        match self.screened.iter_mut().find(|(known, _)| *known == sets) {
            Some((_, count)) => *count += events,
            None => self.screened.push((sets, events)),
        }
    }
}

impl Counts {
    fn add(&mut self, status: Status, micros: u64) {
        self.runs += 1;
        if status != Status::Skipped {
            let unit = 10_u64.pow(micros.max(10).ilog10() - 1);
            *self.micros.entry(micros / unit * unit).or_default() += 1;
        }
    }

    fn add_full(&mut self, FullRun { micros, trial, verdict, record }: &FullRun) {
        self.add(record.status, *micros);
        self.fired += u64::from(!record.actions.is_empty());
        if let Some(verdict) = verdict {
            let verdicts = if *trial { &mut self.trial_verdicts } else { &mut self.verdicts };
            *verdicts.entry(verdict.clone()).or_default() += 1;
        }
        if record.status == Status::Failure {
            self.failures += 1;
            let is_applied = record.application.status == ApplicationStatus::Applied;
            self.fallbacks_applied += u64::from(is_applied);
        }
        self.cost_usd += record.cost_usd.unwrap_or_default();
        self.cost_unknown_runs += u64::from(record.cost_usd.is_none());
    }

    pub fn absorb(&mut self, other: &Self) {
        fn add_up<K: Ord + Clone>(sums: &mut BTreeMap<K, u64>, more: &BTreeMap<K, u64>) {
            more.iter().for_each(|(key, count)| *sums.entry(key.clone()).or_default() += count);
        }
        self.runs += other.runs;
        self.fired += other.fired;
        add_up(&mut self.verdicts, &other.verdicts);
        add_up(&mut self.trial_verdicts, &other.trial_verdicts);
        self.failures += other.failures;
        self.fallbacks_applied += other.fallbacks_applied;
        self.cost_usd += other.cost_usd;
        self.cost_unknown_runs += other.cost_unknown_runs;
        add_up(&mut self.micros, &other.micros);
    }

    /// By nearest rank. `None` if no run was timed.
    pub fn percentile(&self, percent: u64) -> Option<Duration> {
        let (rank, mut seen) = ((self.micros.values().sum::<u64>() * percent).div_ceil(100), 0);
        self.micros.iter().find_map(|(micros, runs)| {
            seen += runs;
            (seen >= rank).then(|| Duration::from_micros(*micros))
        })
    }
}
