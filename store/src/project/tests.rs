//! What only the hook calls. The rest is tested through `nav memory` and `nav dispatch`.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use tempfile::TempDir;

use super::*;

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.path("")).unwrap();
        for (path, text) in files {
            crate::create_new(&folder.path(path), text.as_bytes()).unwrap();
        }
        folder
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(FOLDER).join(path)
    }

    fn open(&self) -> Project {
        Project::new(&self.0.path().canonicalize().unwrap(), None)
    }

    fn remember(&self, summaries: &[&str]) {
        for summary in summaries {
            let new = NewMemory { summary: (*summary).to_owned(), ..NewMemory::default() };
            self.open().remember(&new, Timestamp::now()).unwrap();
        }
    }
}

fn summaries(memories: &[Memory]) -> Vec<&str> {
    memories.iter().map(|memory| memory.summary.as_str()).collect()
}

#[test]
fn the_task_in_progress_is_the_one_edited_last() {
    let folder = Folder::with(&[
        ("tasks/TASK-10.md", "Status: planned"),
        ("tasks/TASK-9.md", "no status"),
        ("tasks/TASK-1.md", "Status: in progress"),
        ("tasks/TASK-2.md", "Status: in progress"),
        ("tasks/TASK-3.md", "Status: completed"),
        ("tasks/archive/TASK-4.md", "Status: in progress"),
    ]);
    let earlier = SystemTime::now() - Duration::from_secs(60);
    fs::File::open(folder.path("tasks/TASK-1.md")).unwrap().set_modified(earlier).unwrap();
    let project = folder.open();
    let open: Vec<_> = project.open_tasks().map(|task| task.id.as_str()).collect();
    assert_eq!(open, ["TASK-2", "TASK-1", "TASK-9", "TASK-10"]);
    assert_eq!(project.task_in_progress().unwrap().id, "TASK-2");
    assert_eq!(project.task_at(&folder.path("tasks/TASK-3.md")).unwrap().id, "TASK-3");
    assert_eq!(project.task_at(&folder.path("tasks/archive/TASK-4.md")), None);
}

#[test]
fn archiving_replaces_nothing_and_happens_once() {
    let folder = Folder::with(&[("tasks/TASK-1-a.md", "# New\nStatus: planned\n")]);
    let project = folder.open();
    project.rebuild(Timestamp::now()).unwrap();
    crate::create_new(&folder.path("tasks/archive/TASK-1-a.md"), b"old").unwrap();
    project.set_task_status(&project.task("TASK-01").unwrap(), TaskStatus::Completed).unwrap();
    let task = project.task("TASK-01").unwrap();

    let archived = project.archive_task(&task).unwrap().unwrap();
    assert_eq!(archived, ".agent/tasks/archive/TASK-1-a-2.md");
    assert_eq!(project.archive_task(&task).unwrap(), None);
    let read = |path| fs::read_to_string(folder.path(path)).unwrap();
    assert_eq!(read("tasks/archive/TASK-1-a.md"), "old");
    assert_eq!(read("tasks/archive/TASK-1-a-2.md"), "# New\nStatus: ✅ Completed\n");
    assert!(read("knowledge/graph.json").contains(&archived));
}

#[test]
fn resuming_one_marker_leaves_a_newer_one_active() {
    let folder = Folder::with(&[]);
    let (project, now) = (folder.open(), Timestamp::from_second(0).unwrap());
    let first = project.write_marker("../TASK-1 done!", "one", now).unwrap();
    let second = project.write_marker("../TASK-1 done!", "two", now).unwrap();
    assert_eq!(first.name, "1970-01-01-0000-task-1-done.md");
    project.append_to_marker(&second.name, "more").unwrap();
    project.marker_resumed(&first).unwrap();
    assert_eq!(project.active_marker().unwrap().text, "two\n\nmore\n");
    project.marker_resumed(&second).unwrap();
    assert!(project.active_marker().is_none() && project.problems().is_empty());
    assert_eq!(project.marker_names().len(), 2);
}

#[test]
fn the_active_marker_cannot_be_another_file() {
    for name in ["../../secret.md", "link"] {
        let folder = Folder::with(&[
            (".context-markers/.active", name),
            ("../secret.md", "secret"),
            ("../.env", "secret"),
        ]);
        symlink("../../.env", folder.path(".context-markers/link")).unwrap();
        let project = folder.open();
        assert!(project.active_marker().is_none());
        assert_eq!(project.problems().len(), 1);
    }
}

#[test]
fn a_session_gets_relevant_and_recent_memories() {
    let folder = Folder::with(&[
        ("tasks/TASK-1.md", "# Speed up login\nStatus: in progress"),
        ("tasks/TASK-2.md", "# Move to Postgres\nStatus: planned"),
        ("tasks/TASK-3.md", "# New CSS\nStatus: done"),
    ]);
    folder.remember(&["JWTs expire", "SQL locks", "CSS leaks", "old", "newer", "OAuth is gone"]);
    folder.open().resolve("6", None, Timestamp::now()).unwrap();
    let memories = folder.open().session_memories(4);
    assert_eq!(summaries(&memories.relevant), ["JWTs expire", "SQL locks"]);
    assert_eq!(summaries(&memories.recent), ["newer", "old"]);
    assert!(folder.open().session_memories(0).recent.is_empty());
}

#[test]
fn a_prompt_recalls_what_it_is_about() {
    let folder = Folder::with(&[]);
    folder.remember(&["staging logins fail", "clean the build folder first", "the cart is slow"]);
    let recalled = folder.open().recall("Clean up the auth flow, it's gotten messy", 5);
    assert_eq!(summaries(&recalled), ["staging logins fail"]);
}
