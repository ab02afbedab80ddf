//! The sets that recorded events ran, each read once and compiled only if a run must be rebuilt.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use nav_engine::run::Status;
use nav_engine::set::{Member, flow_name};
use nav_engine::{Catalogue, Files, Set};
use nav_store::Damage;
use nav_store::records::{self, Entry, Sets};
use nav_trust::Digest;

use super::quiet::Quiet;
use crate::context::Context;
use crate::host::Location;
use crate::ui::Ui;

const LOCATIONS: [Location; 3] = [Location::Workspace, Location::Global, Location::Builtin];

pub struct Definitions<'c> {
    context: &'c Context,
    known: RefCell<BTreeMap<Digest, Result<Rc<PastSet>, Damage>>>,
}

pub struct PastSet {
    files: Files,
    /// In order of path.
    names: Vec<String>,
    compiled: OnceCell<Set>,
}

impl PastSet {
    pub fn member(&self, name: &str, catalogue: &Catalogue) -> Option<&Member> {
        self.compiled.get_or_init(|| Set::load(self.files.clone(), catalogue)).member(name)
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }
}

impl<'c> Definitions<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self { context, known: RefCell::default() }
    }

    fn set(&self, digest: Digest) -> Option<Rc<PastSet>> {
        let state = self.context.state().ok()?;
        let read = || {
            let files = records::definitions(state, digest)?;
            let names =
                files.keys().filter_map(|path| flow_name(path)).map(str::to_owned).collect();
            Ok(Rc::new(PastSet { files, names, compiled: OnceCell::new() }))
        };
        self.known.borrow_mut().entry(digest).or_insert_with(read).as_ref().ok().cloned()
    }

    fn holder(&self, sets: &Sets, flow: &str) -> Option<(Location, Rc<PastSet>)> {
        for (location, screened) in LOCATIONS.into_iter().zip(sets) {
            let Some(screened) = screened else { continue };
            // A set that is lost may have been the one.
            let set = self.set(screened.digest)?;
            if set.has(flow) {
                return Some((location, set));
            }
        }
        None
    }

    pub fn location(&self, sets: &Sets, flow: &str) -> Option<Location> {
        self.holder(sets, flow).map(|(location, _)| location)
    }

    /// The flows that the screen ruled out. From a set that is lost on, none are given.
    pub fn screened(&self, sets: &Sets) -> Vec<Quiet> {
        let (mut runs, mut above) = (Vec::new(), Vec::<Rc<PastSet>>::new());
        for screened in sets.iter().flatten() {
            let Some(set) = self.set(screened.digest) else { break };
            for (position, name) in (0..u64::BITS).zip(&set.names) {
                let status =
                    match (screened.skipped >> position & 1, screened.unmatched >> position & 1) {
                        (0, 0) => continue,
                        (0, _) => Status::Success,
                        _ => Status::Skipped,
                    };
                if !above.iter().any(|winner| winner.has(name)) {
                    runs.push(Quiet {
                        flow: name.clone(),
                        set: Rc::clone(&set),
                        status,
                        ran: None,
                    });
                }
            }
            above.push(set);
        }
        runs
    }

    /// Every run on `event` that has no record of its own.
    pub fn quiet_runs(&self, event: &Entry) -> Vec<Quiet> {
        let mut runs = self.screened(&event.sets);
        runs.extend(event.quiet.iter().filter_map(|run| {
            let (_, set) = self.holder(&event.sets, &run.flow)?;
            Some(Quiet { flow: run.flow.clone(), set, status: run.status, ran: Some(run.clone()) })
        }));
        runs
    }

    pub fn has_all(&self, sets: &Sets) -> bool {
        sets.iter().flatten().all(|screened| self.set(screened.digest).is_some())
    }

    pub fn warn_of_lost(&self, ui: &Ui) {
        for damage in self.known.borrow().values().filter_map(|set| set.as_ref().err()) {
            ui.warn(format!(
                "some quiet runs are left out, because their flows are lost: {damage}"
            ));
        }
    }
}
