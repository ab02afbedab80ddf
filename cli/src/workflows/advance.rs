//! Starts, advances and cancels instances.

use std::time::SystemTime;

use nav_engine::mask;
use nav_engine::workflow::{Actor, Reason, Rejection};
use nav_store::instances::{self, End, Held, Instance, MOST_UNFINISHED, Origin, Step};
use serde_json::{Value, json};

use super::view::{Status, View};
use super::{Abandoned, Answer, Desk, Library, Start, executor, unavailable, unreadable};

pub struct Submission {
    pub id: String,
    pub transition: String,
    pub expected_version: Option<u64>,
    pub arguments: Value,
    pub summary: Option<String>,
}

/// One call's hold on an instance.
struct Turn<'a> {
    desk: &'a Desk,
    start: &'a Start,
    held: Held<'a>,
    abandoned: Abandoned<'a>,
    /// The steps that were taken unasked.
    chain: Vec<Value>,
    /// What the flows that judged its commands have to tell the model.
    notes: Vec<String>,
}

impl Desk {
    pub fn start(&self, definition: &str, input: Value, abandoned: Abandoned<'_>) -> Answer {
        // An instance filed under a worktree that has been replaced would guard nothing.
        let library = self.library_if(Library::has_same_worktree);
        let (workflow, is_global) = library.definition(definition, &self.dir)?;
        let (input, store) = (workflow.admit_input(input)?, library.instances()?);
        if store.unfinished_ids().map_err(|damage| unreadable(&damage))?.len() >= MOST_UNFINISHED {
            let message =
                format!("this worktree has {MOST_UNFINISHED} unfinished instances, the limit");
            return Err(Rejection::new(Reason::LimitExceeded, message)
                .advise("finish some, or have the Captain run `nav workflows cancel`"));
        }
        let id = instances::new_id().map_err(unavailable)?;
        let origin = Origin { id, definition: workflow.id.clone(), is_global };
        let first = Step {
            version: 0,
            state: workflow.initial_state.clone(),
            transition: None,
            actor: self.actor.name().to_owned(),
            at: now(),
            command: None,
            end: workflow.is_terminal(&workflow.initial_state).then_some(End::Completed),
            context: workflow.initial_context.clone().into(),
        };
        let copy = workflow.copy().map_err(|error| unavailable(error.into()))?;
        store.create(&origin, &input, &copy, &first).map_err(unavailable)?;
        let (instance, start) = self.open(&library, &origin.id)?;
        Ok(match hold(&library, &instance, None) {
            Ok(held) => Turn::new(self, &start, held, abandoned).finish(Status::Started),
            Err(_) => View { instance: &instance, start: &start }.with_status(Status::Started),
        })
    }

    pub fn submit(&self, submission: Submission, abandoned: Abandoned<'_>) -> Answer {
        let Submission { id, transition, expected_version, arguments, summary } = submission;
        let library = self.library();
        let (instance, start) = self.open(&library, &id)?;
        if let Err(stop) = library.check_trust(&instance) {
            return Ok(View { instance: &instance, start: &start }.stopped(stop));
        }
        let mut turn = match hold(&library, &instance, expected_version) {
            Ok(held) => Turn::new(self, &start, held, abandoned),
            Err(stale) => {
                let instance = library.instance(&id)?;
                return Ok(
                    View { instance: &instance, start: &start }.rejected(stale, Some(&transition))
                );
            }
        };
        Ok(match turn.take(&transition, self.actor, arguments, summary.as_deref()) {
            Ok(()) => turn.finish(Status::Executed),
            Err(rejection) => turn.with_trail(turn.view().rejected(rejection, Some(&transition))),
        })
    }

    /// Ends an instance, even one that is stopped or cannot be read.
    pub fn cancel(&self, id: &str) -> Result<(), Rejection> {
        let library = self.library();
        let store = library.instances()?;
        if store.read(id).is_err_and(|damage| !damage.is_too_new()) {
            return store.set_aside(id).map_err(unavailable);
        }
        let mut held = hold(&library, &library.instance(id)?, None)?;
        let last = held.instance.last.clone();
        if last.end.is_some() {
            return Err(Rejection::new(
                Reason::InvalidTransition,
                format!("{id} has finished already"),
            ));
        }
        let (version, actor, end) =
            (last.version + 1, self.actor.name().to_owned(), Some(End::Cancelled));
        held.advance(Step {
            version,
            transition: None,
            actor,
            at: now(),
            command: None,
            end,
            ..last
        })
        .map_err(unavailable)
    }
}

/// Locks an instance if it is still at the version that was `expected`, or else was just `seen`.
/// Nobody waits for the lock: a submit that waited would run a command that the winner has run.
fn hold<'l>(
    library: &'l Library,
    seen: &Instance,
    expected: Option<u64>,
) -> Result<Held<'l>, Rejection> {
    let stale = |message: String| Rejection::new(Reason::StaleWorkflowVersion, message);
    let held = library.instances()?.hold(seen).map_err(unavailable)?.ok_or_else(|| {
        stale("another call is advancing this instance".to_owned())
            .advise("look again when it has ended")
    })?;
    let (expected, current) = (expected.unwrap_or(seen.last.version), held.instance.last.version);
    if expected != current {
        return Err(stale(format!("the instance is at version {current}, not {expected}")));
    }
    Ok(held)
}

impl<'a> Turn<'a> {
    fn new(desk: &'a Desk, start: &'a Start, held: Held<'a>, abandoned: Abandoned<'a>) -> Self {
        Self { desk, start, held, abandoned, chain: Vec::new(), notes: Vec::new() }
    }

    fn view(&self) -> View<'_> {
        View { instance: &self.held.instance, start: self.start }
    }

    /// Takes one transition. A rejection leaves the instance as it was.
    fn take(
        &mut self,
        name: &str,
        by: Actor,
        arguments: Value,
        summary: Option<&str>,
    ) -> Result<(), Rejection> {
        let (instance, workflow) = (&self.held.instance, &self.start.workflow);
        if instance.last.end == Some(End::Cancelled) {
            return Err(Rejection::new(
                Reason::InvalidTransition,
                "the Captain cancelled this instance",
            ));
        }
        let at = self.start.position(instance);
        let admitted = workflow.admit(at, name, by, arguments)?;
        let invocation = admitted.invocation(at)?;
        let output = match &invocation {
            // An earlier step of the chain may have taken minutes, so this looks at the set anew.
            Some(invocation) => {
                let library = self.desk.library();
                executor::clear(&library, instance, &admitted, invocation, &mut self.notes)?;
                executor::run(&library, &admitted, invocation, self.abandoned)?
            }
            None => json!({}),
        };
        let (state, context) = admitted.complete(at, &output, summary)?;
        let step = Step {
            version: instance.last.version + 1,
            transition: Some(name.to_owned()),
            actor: by.name().to_owned(),
            at: now(),
            command: invocation.map(|it| mask::text(&it.to_string()).into_owned()),
            end: workflow.is_terminal(&state).then_some(End::Completed),
            state,
            context,
        };
        self.held.advance(step).map_err(unavailable)
    }

    /// Takes the deterministic transitions that follow, and answers.
    fn finish(mut self, status: Status) -> Value {
        let workflow = &self.start.workflow;
        let (cause, attempted) = loop {
            let name = match workflow.next_automatic(self.start.position(&self.held.instance)) {
                Ok(None) => return self.with_trail(self.view().with_status(status)),
                Ok(Some(name)) => name,
                Err(rejection) => break (rejection, None),
            };
            if self.chain.len() == workflow.max_chain_depth {
                let message =
                    format!("the chain is over its `maxChainDepth` of {}", self.chain.len());
                break (Rejection::new(Reason::LimitExceeded, message), Some(name));
            }
            let from = self.held.instance.last.state.clone();
            if let Err(rejection) = self.take(name, Actor::Deterministic, json!({}), None) {
                break (rejection, Some(name));
            }
            let Step { state, version, .. } = &self.held.instance.last;
            self.chain.push(json!({"fromState": from, "transition": name, "toState": state, "version": version}));
        };
        let retry =
            attempted.map(|name| format!("once that is put right, submit `{name}` to go on"));
        let hints: Vec<_> = cause.hint.into_iter().chain(retry).collect();
        let failure = Rejection::new(Reason::ChainFailed, cause.message)
            .hint(Some(hints.join("; ")).filter(|hint| !hint.is_empty()));
        let mut answer = self.with_trail(self.view().rejected(failure, attempted));
        answer["error"]["cause"] = json!(cause.code);
        answer
    }

    fn with_trail(&self, mut answer: Value) -> Value {
        for (key, list) in [("chain", json!(self.chain)), ("notes", json!(self.notes))] {
            if !list[0].is_null() {
                answer[key] = list;
            }
        }
        answer
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
