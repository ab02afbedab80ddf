//! Puts one editor event to the flows, and applies their effects.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use nav_engine::run::FailureKind;
use nav_engine::{Run, mask};
use nav_store::session::Session;
use serde_json::{Value, json};

use super::Report;
use super::change::Change;
use super::payload::{Background, Cause, Subject};
use super::project::Project;
use super::remarks::Placement;
use super::watch::Snapshot;
use crate::host::{self, Caller, Dispatch, Effect, Journal, Occasion, Outcome, Site};
use crate::lsp::Input;

const OPEN_FILES: &str = "editor.open_files";
const INTENT: &str = "intent.record";
const DIGEST: &str = "conversation.digest";

/// The inputs that are those of the agent's session, though the event is the editor's.
const OF_THE_SESSION: [&str; 5] =
    [INTENT, DIGEST, "intent.waiting", "conversation.last_driver", "conversation.last_turns"];

pub struct Job {
    pub project: Arc<Project>,
    pub cause: Cause,
    pub file: Option<Snapshot>,
    pub open_files: Vec<PathBuf>,
    pub since_remark: Option<Duration>,
    pub reports: Sender<Input>,
}

impl Job {
    pub fn run(mut self) {
        let site = self.project.site();
        site.damage().into_iter().for_each(|damage| self.report(Report::Trouble(damage)));
        if !site.has_editor_flows() {
            return;
        }
        let subject = self.file.take().and_then(|file| {
            let name = self.admit(&file.path)?;
            Some(Subject { change: Change::of(&file), name, file })
        });
        let agent = match &self.cause {
            Cause::Turn(turn) => Some(turn.caller.clone()),
            _ if subject.is_none() => return,
            _ => self.project.latest().and_then(|latest| latest.caller()),
        };
        let session = agent.as_ref().and_then(|agent| agent.session(site.home()));
        let mut occasion =
            self.occasion(&site, agent.unwrap_or_default(), session.as_ref(), subject.as_ref());
        let selection = site.select(&occasion.event);
        // An event that no flow hears is not recorded: it would put code in the log for nothing.
        if selection.flows.is_empty() {
            return;
        }
        if selection.flows.iter().flat_map(|flow| flow.host_inputs()).any(|it| it == OPEN_FILES) {
            let names = self.open_files.iter().filter_map(|path| self.admit(path));
            occasion = occasion.with_input(OPEN_FILES, names.collect());
        }
        let place = subject.map(|Subject { file, change, .. }| Placement {
            uri: file.uri,
            lines: change.lines,
            withdrawal: file.withdrawal,
            call_for_help: change.call_for_help,
        });
        let is_withdrawn = || place.as_ref().is_some_and(|place| place.withdrawal.is_set());

        let mut dispatch = Dispatch::start(&selection.flows, &occasion, site.home());
        let mut journal = Journal::of(&site);
        // The first entry says which flows were chosen, and later ones add those that had to wait.
        let mut first = Some(&selection);
        while let Some(mut runs) = dispatch.finish_next_unless(&is_withdrawn) {
            if is_withdrawn() {
                runs.iter_mut().for_each(Run::cancel);
            }
            let outcome = Outcome::of(&runs, &[], &occasion, session.as_ref());
            journal.add(&dispatch, first.take(), &runs, &outcome);
            let notes = outcome.effects.iter().filter_map(Effect::note);
            notes.for_each(|note| journal.post(session.as_ref(), &note));
            journal.write(site.home());
            runs.iter().for_each(|run| self.report_failure(run));
            outcome
                .effects
                .iter()
                .for_each(|it| self.report_effect(it, place.as_ref(), session.is_some()));
        }
    }

    /// A file of which git cannot tell is kept from the flows.
    fn admit(&self, path: &Path) -> Option<String> {
        let trouble =
            |error| self.report(Report::Trouble(format!("nav raises no editor event: {error}")));
        self.project.admit(path).map_err(trouble).ok()?
    }

    fn occasion(
        &self,
        site: &Site,
        agent: Caller,
        session: Option<&Session>,
        subject: Option<&Subject>,
    ) -> Occasion {
        let new = |caller, payload| {
            Occasion::new(site, caller, &self.project.root, self.cause.trigger(), payload)
        };
        let in_session = new(agent.clone(), json!({}));
        let inputs = OF_THE_SESSION.map(|name| (name, host::input(&in_session, site.home(), name)));
        let text = |wanted| {
            let (_, value) = inputs.iter().find(|(name, _)| *name == wanted)?;
            Some(mask::text(value.as_ref()?.as_str()?).into_owned())
        };
        let background = Background {
            intent: text(INTENT).unwrap_or_default(),
            conversation: text(DIGEST).unwrap_or_default(),
            since_remark: self.since_remark,
            since_wake: session.and_then(Session::since_wake),
        };
        let of_file = |subject: &Subject| {
            let Snapshot { uri, sent, .. } = &subject.file;
            let cursor = sent
                .cursor
                .map(|it| json!({"uri": uri, "line": it.line, "character": it.character}));
            [
                ("editor.cursor", cursor),
                ("editor.selection", subject.change.selection.clone().map(Value::from)),
            ]
        };
        let caller =
            Caller { host: Some("lsp".to_owned()), agent: Some("main".to_owned()), ..agent };
        let occasion = new(caller, self.cause.payload(subject, &background));
        let inputs = inputs.into_iter().chain(subject.into_iter().flat_map(of_file));
        inputs.fold(occasion, |occasion, (name, value)| occasion.with_input(name, value.into()))
    }

    fn report_failure(&self, run: &Run<'_>) {
        if let Some(failure) = run.failure().filter(|it| it.kind != FailureKind::Cancelled) {
            let (flow, why) = (&run.flow().name, &failure.message);
            self.report(Report::Trouble(format!("nav flow {flow} failed: {why}")));
        }
    }

    fn report_effect(&self, effect: &Effect, place: Option<&Placement>, has_session: bool) {
        let flow = effect.flow.clone();
        let remark = effect
            .params
            .get("prompt")
            .and_then(Value::as_str)
            .filter(|_| effect.action == "remark");
        self.report(match (remark, effect.note()) {
            (Some(text), _) => Report::Remark { flow, text: mask::text(text).into_owned(), place: place.cloned() },
            (_, Some(_)) if !has_session => Report::Trouble(format!(
                "nav flow {flow} has a note for your agent, but knows of no session in this workspace"
            )),
            (_, Some(note)) if note.is_wake => Report::Woke { flow, note: note.text },
            _ => return,
        });
    }

    fn report(&self, report: Report) {
        let _ = self.reports.send(Input::Report(report));
    }
}
