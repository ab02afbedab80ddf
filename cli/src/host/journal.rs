//! Holds what one call raised until it is known what was applied, and then puts it on record.
//!
//! Nothing here can fail its caller, not even by a panic: a verdict stands whether or not it is
//! recorded.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use nav_engine::Run;
use nav_engine::record::ApplicationStatus::{self, Applied, Failed, NotApplied, Suppressed};
use nav_engine::record::{Application, AppliedAction};
use nav_store::Home;
use nav_store::records::{Entry, FullRun, Lane, Log};
use nav_store::session::{Note, Session};
use serde::{Deserialize, Serialize};

use super::approval::Call;
use super::catalogue::{INJECT_NOTE, WAKE};
use super::outcome::is_objection;
use super::{Caller, Dispatch, Effect, Outcome, Selection, Site, builtins, entry, short_id};
use crate::hook::probe;
use crate::system;

/// What this flow refuses cannot be approved. Otherwise one approval of the agent's own
/// `nav flows approve` would let it approve whatever it likes.
const SELF_PROTECTION: &str = "protect-nav";

/// Without its entries, it can be sent to the process that finishes late runs.
#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// Whose log it is. `None` if nothing is to be recorded.
    root: Option<PathBuf>,
    /// A project with no flows is not disturbed unless a built-in acts.
    keeps_all: bool,
    #[serde(skip)]
    entries: Vec<Entry>,
    /// Known once a verdict has objected.
    #[serde(skip)]
    call: Option<Call>,
}

impl Journal {
    pub fn of(site: &Site) -> Self {
        let root = (!probe::is_set()).then(|| site.log_root().to_owned());
        Self { root, keeps_all: site.has_set(), entries: Vec::new(), call: None }
    }

    /// Takes the `runs` of one event that came to `outcome`. With no `selection` they are late.
    pub fn add(
        &mut self,
        dispatch: &Dispatch<'_>,
        selection: Option<&Selection<'_>>,
        runs: &[Run<'_>],
        outcome: &Outcome,
    ) {
        let has_acted = || {
            outcome.verdict.is_some()
                || runs.iter().any(|run| {
                    !run.proposals().is_empty() || run.failure().is_some() || run.has_asked()
                })
        };
        if self.root.is_some() && (self.keeps_all || has_acted()) {
            unfailing(|| {
                if outcome.objects() && self.call.is_none() {
                    self.call = Some(Call::of(dispatch.inputs().occasion()));
                }
                self.entries.push(entry::of_runs(dispatch, selection, runs, outcome));
            });
        }
    }

    /// Takes a tool call that could not be put to the flows, and gives its outcome.
    pub fn add_fault(&mut self, caller: &Caller, fault: &str) -> Outcome {
        let outcome = Outcome::of_fault(fault);
        unfailing(|| self.entries.push(entry::of_fault(caller, fault, &outcome)));
        outcome
    }

    /// Takes the `outcome` of the whole call. If it objects, an approval withdraws its verdict, and
    /// failing that it learns the id to approve. `parent` is the call that this one is a part of.
    pub fn settle(&mut self, home: Option<&Home>, outcome: &mut Outcome, parent: Option<&str>) {
        let Some((call, log)) = self.call.take().zip(self.log(home)) else { return };
        let mut objectors = outcome.verdict.iter().flat_map(|verdict| &verdict.reasons);
        let may_pass = objectors.all(|reason| reason.flow != SELF_PROTECTION);
        let approval = may_pass.then(|| call.take_approval(&log, parent)).flatten();
        for entry in self.entries.iter_mut().filter(|entry| entry.verdict.is_some()) {
            let why = match &approval {
                Some(refusal) => format!("the Captain approved {}", short_id(refusal)),
                None if entry.verdict.as_deref() != outcome.action() => {
                    entry::OUTWEIGHED.to_owned()
                }
                None => {
                    entry.call = may_pass.then_some(call.digest);
                    outcome.refusal = may_pass.then(|| short_id(&entry.id).to_owned());
                    continue;
                }
            };
            for run in &mut entry.full {
                revise(run, entry.verdict.as_deref().unwrap_or_default(), NotApplied, &why);
            }
            if is_objection(entry.verdict.as_deref()) {
                entry.approval.clone_from(&approval);
            }
        }
        if approval.is_some() {
            outcome.verdict = None;
        }
    }

    /// Keeps a note for the session's next event. If that fails, its action is recorded as failed.
    pub fn post(&mut self, session: Option<&Session>, note: &Note) {
        let why = match session.map(|session| session.post(note)) {
            Some(Ok(())) => return,
            Some(Err(error)) => error.to_string(),
            None => "the event names no session to keep the note for".to_owned(),
        };
        self.revise_run(&note.run, if note.is_wake { WAKE } else { INJECT_NOTE }, Failed, &why);
    }

    pub fn fail(&mut self, effect: &Effect, why: &str) {
        self.revise_run(&effect.run, &effect.action, Failed, &nav_engine::mask::text(why));
    }

    pub fn suppress(&mut self, effect: &Effect, why: &str) {
        self.revise_run(&effect.run, &effect.action, Suppressed, why);
    }

    fn revise_run(&mut self, id: &str, action: &str, status: ApplicationStatus, why: &str) {
        let runs = self.entries.iter_mut().flat_map(|entry| &mut entry.full);
        runs.filter(|run| run.record.run_id == id).for_each(|run| revise(run, action, status, why));
    }

    pub fn write(&mut self, home: Option<&Home>) {
        let entries = std::mem::take(&mut self.entries);
        let Some((home, log)) = home.filter(|_| !entries.is_empty()).zip(self.log(home)) else {
            return;
        };
        system::survive_file_size_limit();
        unfailing(|| {
            for mut entry in entries {
                entry.full.iter_mut().for_each(|run| sum_up(&mut run.record.application));
                let _ = log.append(home, &builtins::RECORDED, lane(&entry), &entry);
            }
        });
    }

    fn log(&self, home: Option<&Home>) -> Option<Log> {
        Some(Log::of(home?, self.root.as_ref()?))
    }
}

fn unfailing(work: impl FnOnce()) {
    let _ = panic::catch_unwind(AssertUnwindSafe(work));
}

/// Changes the status of a run's `action`, where it was taken to have been applied.
fn revise(run: &mut FullRun, action: &str, status: ApplicationStatus, why: &str) {
    let is_meant = |of: &&mut AppliedAction| of.action == action && of.status == Applied;
    for applied in run.record.application.actions.iter_mut().filter(is_meant) {
        (applied.status, applied.message) = (status, Some(why.to_owned()));
    }
}

fn sum_up(application: &mut Application) {
    let any = |status| application.actions.iter().any(|action| action.status == status);
    let first = [Failed, Applied, NotApplied, Suppressed].into_iter().find(|status| any(*status));
    application.status = first.unwrap_or(NotApplied);
}

fn lane(entry: &Entry) -> Lane {
    let of_run = |run: &FullRun| match run.proposals().next() {
        _ if run.record.failure.is_some() || is_objection(run.verdict.as_deref()) => {
            Lane::Objections
        }
        Some(_) => Lane::Effects,
        None => Lane::Quiet,
    };
    entry.full.iter().map(of_run).max().unwrap_or(Lane::Quiet)
}
