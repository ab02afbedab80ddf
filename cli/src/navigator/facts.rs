//! What one event's Navigator inputs are worked out from. Each part is read once, when first needed.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use nav_store::Home;
use nav_store::project::{Marker, Project, Task, TaskStatus};
use nav_store::session::{Loop, Progress, Session};
use nav_store::sources::navigator::Config;
use nav_trust::Digest;
use serde_json::Value;

use super::completion::{self, Completion, Evidence, Seen};
use super::prompt::{Awaited, Kind, Prompt};
use super::{BRIEF_WAITS, Unready, context};
use crate::host::Occasion;

pub struct Facts<'a> {
    pub(super) occasion: &'a Occasion,
    home: Option<&'a Home>,
    pub session: Option<Session>,
    config: OnceCell<Config>,
    project: OnceCell<Option<Project>>,
    progress: OnceCell<Progress>,
    prompt: OnceCell<Option<Prompt>>,
    seen: OnceCell<Seen>,
    /// `None` outside git.
    dirty: OnceCell<Option<Vec<String>>>,
    completion: OnceCell<Completion>,
    marker: OnceCell<Option<Marker>>,
}

impl<'a> Facts<'a> {
    pub fn new(occasion: &'a Occasion, home: Option<&'a Home>) -> Self {
        let (config, project, progress, prompt, seen, dirty, completion, marker) =
            Default::default();
        let session = occasion.caller.session(home);
        Self {
            occasion,
            home,
            session,
            config,
            project,
            progress,
            prompt,
            seen,
            dirty,
            completion,
            marker,
        }
    }

    /// Gives the value of `workspace.dirty_files`.
    pub fn supply_dirty(&self, dirty: Option<&Value>) {
        self.dirty.get_or_init(|| serde_json::from_value(dirty?.clone()).ok());
    }

    /// The defaults, where the running set has none.
    pub fn config(&self) -> &Config {
        let layers = self.occasion.navigator.as_ref();
        self.config.get_or_init(|| layers.map(|layers| layers.config()).unwrap_or_default())
    }

    /// `None` without an `.agent` folder.
    pub fn project(&self) -> Option<&Project> {
        let open =
            || Some(Project::new(self.occasion.root.as_ref()?, self.home)).filter(Project::exists);
        self.project.get_or_init(open).as_ref()
    }

    /// What kept the project's files from being used.
    pub fn problems(&self) -> Vec<String> {
        self.project.get().into_iter().flatten().flat_map(Project::problems).collect()
    }

    /// As it was before the event. Damage starts it afresh, which ends a loop and blocks nothing.
    pub fn progress(&self) -> &Progress {
        let read = || self.session.as_ref()?.progress().ok();
        self.progress.get_or_init(|| read().unwrap_or_default())
    }

    pub fn brief_waits(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.has_claimed(BRIEF_WAITS))
    }

    /// Whether the agent was sent on at an earlier stop of this turn.
    pub fn is_continued(&self) -> bool {
        self.occasion.event.payload()["continued"] == true
    }

    /// A string field of the event, or nothing.
    pub fn field(&self, name: &str) -> &str {
        self.occasion.event.field(name).and_then(Value::as_str).unwrap_or_default()
    }

    /// `None` unless the event is a prompt of the Captain's.
    pub(super) fn prompt(&self) -> Option<&Prompt> {
        let read = || {
            let Progress { answered, run, .. } = self.progress();
            let paused = run.as_ref().filter(|run| run.is_paused).map(|run| run.goal.as_str());
            let awaited =
                Awaited { brief: self.brief_waits(), answered: answered.as_deref(), paused };
            Prompt::read(self.field("text"), self.config(), awaited)
        };
        self.prompt.get_or_init(|| (self.field("author") == "captain").then(read)).as_ref()
    }

    pub fn is_aside(&self) -> bool {
        self.prompt().is_some_and(Prompt::is_aside)
    }

    pub fn refuses_brief(&self) -> bool {
        self.prompt().is_some_and(|prompt| prompt.kind == Kind::Refusal)
    }

    /// The paused loop that this prompt sends on.
    pub fn resumed_loop(&self) -> Option<&Loop> {
        let resumes =
            || matches!(self.prompt().map(|it| &it.kind), Some(Kind::Loop { resumes: true, .. }));
        self.progress().run.as_ref().filter(|_| resumes())
    }

    pub fn running_loop(&self) -> Option<&Loop> {
        self.progress().run.as_ref().filter(|run| !run.is_paused)
    }

    pub(super) fn seen(&self) -> &Seen {
        self.seen.get_or_init(|| {
            Seen::of(&self.session.iter().flat_map(Session::deeds).collect::<Vec<_>>())
        })
    }

    pub(super) fn dirty(&self) -> Result<Option<&[String]>, Unready> {
        self.dirty.get().map(Option::as_deref).ok_or(Unready)
    }

    pub(super) fn completion(&self) -> Result<&Completion, Unready> {
        let dirty = self.dirty()?;
        Ok(self.completion.get_or_init(|| {
            Completion::of(Evidence {
                seen: self.seen(),
                root: self.occasion.root.as_deref().unwrap_or(Path::new("/")),
                dirty,
                began: self.progress().turn_began,
                has_tickets: !self.config().project_management.eq_ignore_ascii_case("none"),
                has_signal: completion::has_exit_signal(self.field("text")),
            })
        }))
    }

    /// Where this iteration leaves things, and how many running have left them there.
    pub fn standing(&self) -> Result<(Digest, u32), Unready> {
        let now = self.completion()?.standing;
        let before =
            self.running_loop().and_then(|run| run.standing).filter(|(was, _)| *was == now);
        Ok((now, before.map_or(1, |(_, repeats)| repeats + 1)))
    }

    /// The tasks that this session has marked completed since its last stop.
    pub(super) fn completed_tasks(&self) -> Vec<Task> {
        let mut first_edits = BTreeMap::new();
        for edit in self.session.iter().flat_map(Session::task_edits) {
            first_edits.entry(edit.path).or_insert(edit.was_completed);
        }
        let paths = first_edits.iter().filter(|(_, was_completed)| !**was_completed);
        let tasks = paths.filter_map(|(path, _)| self.project()?.task_at(Path::new(path)));
        tasks.filter(|task| task.status == TaskStatus::Completed).collect()
    }

    /// After a compaction that is the session's own, whichever another has made active meanwhile.
    pub fn marker(&self) -> Option<&Marker> {
        let find = || {
            let project = self.project().filter(|_| context::includes(self.config(), "marker"))?;
            let own =
                self.progress().marker.as_deref().filter(|_| self.field("source") == "compact");
            own.and_then(|name| project.marker(name)).or_else(|| project.active_marker())
        };
        self.marker.get_or_init(find).as_ref()
    }
}
