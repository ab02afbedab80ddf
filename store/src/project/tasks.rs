//! Task documents: `tasks/TASK-07-slug.md`, and `tasks/archive/` once they are finished.

use std::cmp::Reverse;
use std::fmt;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::documents::Kind;
use super::folder::{Depth, file_name, gone, invalid, is_content, stem};
use super::graph::Stored;
use super::{Project, markdown, status};
use crate::Result;
use crate::workspace::canonical;

pub(super) const TASKS: &str = ".agent/tasks";

const ISSUE: &str = "Pilot issue";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// Such as `TASK-07`, or else the file's name.
    pub id: String,
    pub path: String,
    /// The whole first heading.
    pub title: String,
    pub status: TaskStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaskStatus {
    InProgress,
    Blocked,
    Dispatched,
    Design,
    Research,
    Backlog,
    Unknown,
    Completed,
    Deprecated,
}

impl TaskStatus {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Completed | Self::Deprecated)
    }

    /// Its name, and how a document shows it.
    fn spellings(self) -> (&'static str, &'static str) {
        match self {
            Self::InProgress => ("in-progress", "🚧 In Progress"),
            Self::Blocked => ("blocked", "Blocked"),
            Self::Dispatched => ("dispatched", "🚀 Dispatched to Pilot"),
            Self::Design => ("design", "Design"),
            Self::Research => ("research", "Research"),
            Self::Backlog => ("backlog", "📋 Backlog"),
            Self::Unknown => ("unknown", "Unknown"),
            Self::Completed => ("completed", "✅ Completed"),
            Self::Deprecated => ("deprecated", "Deprecated"),
        }
    }
}

impl fmt::Display for TaskStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spellings().0)
    }
}

/// The `PREFIX-n` that a text starts with.
struct Numbered<'a> {
    whole: &'a str,
    prefix: &'a str,
    number: u64,
    /// `TASK-7.1` and `TASK-7b` are other tasks than `TASK-7`.
    suffix: &'a str,
}

fn numbered(text: &str) -> Option<Numbered<'_>> {
    let (prefix, rest) = text.split_once('-')?;
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(rest.len());
    let label = rest[..end].trim_end_matches('.');
    let suffix = label.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = label[..label.len() - suffix.len()].parse().ok()?;
    let is_prefix = prefix.starts_with(char::is_alphabetic)
        && prefix.chars().all(|c| c.is_alphanumeric() || c == '_');
    let whole = &text[..prefix.len() + 1 + label.len()];
    is_prefix.then_some(Numbered { whole, prefix, number, suffix })
}

pub(super) fn id_of(path: &str) -> &str {
    numbered(stem(path)).map_or(stem(path), |id| id.whole)
}

/// Whether both start with the same id, whatever its case and leading zeros.
fn share_id(one: &str, other: &str) -> bool {
    numbered(one).zip(numbered(other)).is_some_and(|(one, other)| {
        one.prefix.eq_ignore_ascii_case(other.prefix)
            && one.number == other.number
            && one.suffix.eq_ignore_ascii_case(other.suffix)
    })
}

impl Task {
    fn new(path: &str, title: &str, status: TaskStatus) -> Self {
        Self { id: id_of(path).to_owned(), path: path.to_owned(), title: title.to_owned(), status }
    }

    /// Whether a title, such as an issue's, opens with this task's id.
    pub fn is_named_by(&self, title: &str) -> bool {
        share_id(&self.id, title.trim_start_matches(['[', ' ']))
    }

    /// The title, led by the id if it lacks it. Tasks may share a title, and issues are known by theirs.
    pub fn issue_title(&self) -> String {
        match self.is_named_by(&self.title) || self.title == self.id {
            true => self.title.clone(),
            false => format!("{}: {}", self.id, self.title),
        }
    }

    /// The address of the issue that a task's text says it was filed as.
    pub fn issue_in(text: &str) -> Option<&str> {
        let values = markdown::fields(text, ISSUE).map(|at| &text[at]);
        let mut words = values.flat_map(|value| value.split([' ', '<', '>', '(', ')']));
        words.find(|word| word.starts_with("https://") || word.starts_with("http://"))
    }
}

impl Project {
    /// Those that are not archived, as of the first call: in progress first, the last edited ahead,
    /// and then by number.
    pub fn tasks(&self) -> &[Task] {
        self.tasks.get_or_init(|| {
            self.with_task_heads(|heads| {
                let mut heads: Vec<_> = heads.iter().collect();
                heads.sort_by_cached_key(|head| {
                    let edited =
                        (head.status == TaskStatus::InProgress).then(|| head.stamp.modified());
                    let number = numbered(stem(&head.path)).map_or(u64::MAX, |id| id.number);
                    (Reverse(edited), number, &*head.path)
                });
                heads.iter().map(|head| Task::new(&head.path, &head.title, head.status)).collect()
            })
        })
    }

    pub fn open_tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks().iter().filter(|task| task.status.is_open())
    }

    pub fn task_in_progress(&self) -> Option<&Task> {
        self.tasks().first().filter(|task| task.status == TaskStatus::InProgress)
    }

    /// By its id, file name or path. The archive is tried last.
    pub fn task(&self, id: &str) -> Result<Task> {
        let (id, listed) = (id.trim(), self.list(TASKS, Depth::All));
        let is_bare_id = numbered(id).is_some_and(|it| it.whole == id);
        let is_meant = |path: &&str| match is_bare_id {
            true => share_id(stem(path), id),
            false => {
                [stem(path), file_name(path), path].iter().any(|it| it.eq_ignore_ascii_case(id))
            }
        };
        let mut paths: Vec<_> =
            listed.iter().map(|file| file.path.as_str()).filter(is_meant).collect();
        if paths.iter().any(|path| is_current(path)) {
            paths.retain(|path| is_current(path));
        }
        paths.sort_unstable();
        match paths[..] {
            [path] => self.read_task(path),
            [] => Err(invalid(TASKS, format!("there is no task {id}"))),
            _ => {
                Err(invalid(TASKS, format!("{id} could be {}; name the file", paths.join(" or "))))
            }
        }
    }

    /// The task in that file, unless it is archived. A relative path starts at the root.
    pub fn task_at(&self, path: &Path) -> Option<Task> {
        let name = path.file_name()?.to_str().filter(|name| is_content(name))?;
        let folder = canonical(self.root.join(path).parent()?);
        (folder == self.confined(TASKS).ok()?)
            .then(|| self.read_task(&format!("{TASKS}/{name}")).ok())?
    }

    fn read_task(&self, path: &str) -> Result<Task> {
        let text = self.text(path)?.ok_or_else(|| gone(path))?;
        Ok(Task::new(path, markdown::title(&text).unwrap_or(stem(path)), TaskStatus::of(&text)))
    }

    pub fn task_text(&self, task: &Task) -> Result<String> {
        self.text(&task.path)?.ok_or_else(|| gone(&task.path))
    }

    /// Fails if the task's file could not be changed without loss.
    pub fn check_editable(&self, task: &Task) -> Result<()> {
        self.exact_text(&task.path).map(drop)
    }

    pub fn set_task_status(&self, task: &Task, status: TaskStatus) -> Result<()> {
        self.change_task(task, status, str::to_owned)
    }

    /// Notes the issue that the task was filed as, and marks it dispatched, in one write.
    pub fn record_dispatch(&self, task: &Task, issue: &str) -> Result<()> {
        self.change_task(task, TaskStatus::Dispatched, |text| match Task::issue_in(text) {
            Some(_) => text.to_owned(),
            None => markdown::with_item(text, "Refs", &format!("{ISSUE}: {issue}")),
        })
    }

    fn change_task(
        &self,
        task: &Task,
        status: TaskStatus,
        also: impl Fn(&str) -> String,
    ) -> Result<()> {
        let _lock = self.lock()?;
        self.edit(&task.path, |text| status::replaced(&also(text), status.spellings().1))?;
        self.tolerate(self.update_node(task, &task.path, status));
        Ok(())
    }

    /// Gives the new path, or `None` if another session has moved it already.
    pub fn archive_task(&self, task: &Task) -> Result<Option<String>> {
        let _lock = self.lock()?;
        if !is_current(&task.path) || !self.holds(&task.path)? {
            return Ok(None);
        }
        let archived = self.free_name(&format!("{TASKS}/archive/{}", stem(&task.path)), "md")?;
        self.rename(&task.path, &archived)?;
        self.tolerate(self.update_node(task, &archived, task.status));
        Ok(Some(archived))
    }

    /// A task that has no node needs none: searches read the files.
    fn update_node(&self, task: &Task, path: &str, status: TaskStatus) -> Result<()> {
        let Stored::Sound(mut graph) = self.graph()? else { return Ok(()) };
        if let Some(position) = graph.finder(Kind::Task).find(&task.path) {
            graph.update_document(Kind::Task, position, path, status);
            self.save_graph(&mut graph, Timestamp::now())?;
        }
        Ok(())
    }
}

fn is_current(path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(folder, _)| folder == TASKS)
}
