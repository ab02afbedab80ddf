//! The editor's triggers: when each is raised, and what comes back from its flows.

mod change;
mod payload;
mod project;
mod remarks;
mod run;
mod selection;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use lsp_types::{Diagnostic, MessageType};
use nav_store::Home;
use nav_store::config::Config;
use nav_store::session::EndedTurn;
use nav_store::workspace::canonical;
use url::Url;

use self::payload::Cause;
use self::project::Project;
use self::remarks::Placement;
use self::run::Job;
use self::watch::{EditorState, Watch};
use super::documents::{Document, Documents};
use super::{Input, transport};

/// The notification that carries what LSP does not show a server.
pub const STATE_METHOD: &str = "nav/editorState";

const DEFAULT_IDLE: Duration = Duration::from_secs(2);

/// What the threads tell the server.
pub enum Report {
    TurnEnded(Arc<Project>, EndedTurn),
    /// With no place, it is about no file.
    Remark {
        flow: String,
        text: String,
        place: Option<Placement>,
    },
    Woke {
        flow: String,
        note: String,
    },
    Trouble(String),
}

pub struct Events {
    reports: Sender<Input>,
    projects: Vec<Arc<Project>>,
    watches: BTreeMap<Url, Watch>,
    /// The file that the Captain was in last.
    active: Option<Url>,
    idle_after: Duration,
    last_remark: Option<Instant>,
    /// Each is shown once, so that a provider which is down does not interrupt every pause.
    troubles: BTreeSet<String>,
    jobs: Vec<JoinHandle<()>>,
}

impl Events {
    pub fn new(reports: Sender<Input>) -> Self {
        Self {
            reports,
            projects: Vec::new(),
            watches: BTreeMap::new(),
            active: None,
            idle_after: DEFAULT_IDLE,
            last_remark: None,
            troubles: BTreeSet::new(),
            jobs: Vec::new(),
        }
    }

    pub fn start(&mut self, dirs: &[PathBuf], home: Option<&Home>) {
        let idle_ms = home.and_then(|home| Config::read(home).ok()?.editor.idle_ms);
        self.idle_after = idle_ms.map_or(DEFAULT_IDLE, |ms| Duration::from_millis(ms.into()));
        for project in dirs.iter().filter_map(|dir| Project::at(canonical(dir))) {
            if self.projects.iter().all(|known| known.root != project.root) {
                self.projects.push(project.follow_turns(self.reports.clone()));
            }
        }
    }

    /// Settings that cannot be read leave the built-in flows off, which the Captain should know.
    pub fn tell_of_settings(&self, home: Option<&Home>) {
        if let Some(Err(error)) = home.map(Config::read) {
            transport::show(MessageType::Warning, &format!("nav: {error}"));
        }
    }

    pub fn opened(&mut self, document: &Document) {
        // The file may have been read again, which is an edit too.
        if let Some(mut earlier) = self.watches.insert(document.uri.clone(), Watch::of(document)) {
            earlier.withdraw();
        }
        self.active = Some(document.uri.clone());
    }

    /// Makes a change to `document`, which withdraws its events if the text is then another.
    pub fn edit(&mut self, document: &mut Document, change: impl FnOnce(&mut Document)) {
        let before = document.text().map(|text| text.as_str().to_owned());
        change(document);
        let Some(watch) = self.watches.get_mut(&document.uri) else { return };
        if before.as_deref() != document.text().map(|text| text.as_str()) {
            watch.edited(&before.unwrap_or_default(), document.text(), self.idle_after);
            self.active = Some(document.uri.clone());
        }
    }

    pub fn saved(&mut self, uri: &Url, documents: &Documents) {
        self.raise_about(Cause::Save, uri, documents);
        if let Some((watch, document)) = self.watches.get_mut(uri).zip(documents.0.get(uri)) {
            watch.settle(document);
        }
    }

    /// Its runs go on, so that saving and closing at once still counts as a save.
    pub fn closed(&mut self, uri: &Url) {
        self.watches.remove(uri);
    }

    pub fn take_state(&mut self, state: EditorState) {
        let Some(watch) = self.watches.get_mut(&state.uri) else { return };
        if state.cursor.is_some() {
            self.active = Some(state.uri.clone());
        }
        watch.take_state(state);
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.watches
            .values()
            .flat_map(|watch| [watch.idle_at, watch.diagnostics_at])
            .flatten()
            .min()
    }

    pub fn raise_due(&mut self, documents: &Documents) {
        let (now, mut due) = (Instant::now(), Vec::new());
        for (uri, watch) in &mut self.watches {
            let is_idle = watch.idle_at.take_if(|at| *at <= now).is_some();
            match documents.0.get(uri).filter(|_| is_idle) {
                // The editor has read in what an agent or git wrote, or the Captain has undone it all.
                Some(document) if document.is_as_on_disk() => watch.settle(document),
                Some(_) => due.push((Cause::Idle(self.idle_after), uri.clone())),
                None => {}
            }
            if watch.diagnostics_at.take_if(|at| *at <= now).is_some() {
                due.push((Cause::Diagnostics, uri.clone()));
            }
        }
        due.into_iter().for_each(|(cause, uri)| self.raise_about(cause, &uri, documents));
    }

    fn raise_about(&mut self, cause: Cause, uri: &Url, documents: &Documents) {
        let path = documents.0.get(uri).and_then(|document| document.path.as_ref());
        let holders =
            self.projects.iter().filter(|it| path.is_some_and(|path| path.starts_with(&it.root)));
        if let Some(project) = holders.max_by_key(|project| &project.root).cloned() {
            self.raise(project, cause, Some(uri), documents);
        }
    }

    fn raise(
        &mut self,
        project: Arc<Project>,
        cause: Cause,
        uri: Option<&Url>,
        documents: &Documents,
    ) {
        let job = Job {
            project,
            cause,
            file: uri.and_then(|uri| self.watches.get(uri)?.snapshot(documents.0.get(uri)?)),
            open_files: documents.0.values().filter_map(|it| it.path.clone()).collect(),
            since_remark: self.last_remark.map(|at| at.elapsed()),
            reports: self.reports.clone(),
        };
        self.jobs.retain(|job| !job.is_finished());
        self.jobs.push(thread::spawn(move || job.run()));
    }

    /// Gives the file whose remarks have changed, if any.
    pub fn take_report(&mut self, report: Report, documents: &Documents) -> Option<Url> {
        match report {
            Report::TurnEnded(project, turn) => {
                self.raise(project, Cause::Turn(turn), self.active.clone().as_ref(), documents);
            }
            Report::Remark { flow, text, place: Some(place) } => {
                let (uri, body) = (place.uri.clone(), documents.0.get(&place.uri)?.text()?);
                self.watches.get_mut(&uri)?.add_remark(flow, text, place, body)?;
                self.last_remark = Some(Instant::now());
                return Some(uri);
            }
            Report::Remark { flow, text, place: None } => {
                self.last_remark = Some(Instant::now());
                transport::show(MessageType::Info, &format!("nav flow {flow}: {text}"));
            }
            Report::Woke { flow, note } => {
                let first_line = note.lines().next().unwrap_or_default();
                transport::show(
                    MessageType::Info,
                    &format!("nav flow {flow} alerts your agent: {first_line}"),
                );
            }
            Report::Trouble(trouble) if self.troubles.insert(trouble.clone()) => {
                transport::show(MessageType::Warning, &trouble);
            }
            Report::Trouble(trouble) => transport::log(&trouble),
        }
        None
    }

    pub fn remarks(&self, document: &Document) -> Vec<Diagnostic> {
        let found = self.watches.get(&document.uri).zip(document.text());
        found.map(|(watch, text)| watch.remarks.diagnostics(text)).unwrap_or_default()
    }

    /// Waits for the runs in flight, each of which has a deadline.
    pub fn finish(self) {
        self.jobs.into_iter().for_each(|job| drop(job.join()));
    }
}
