//! How far a session has got: its loop, its brief, and what its tool calls did.
//!
//! [`Progress`] changes only at the start, prompts and stops, which an agent raises one at a time.
//! Tool calls come side by side, so they only append to logs or take and release claims.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::time::SystemTime;

use nav_trust::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Session;
use crate::error::IoContext;
use crate::{Damage, Result, files};

const PROGRESS: &str = "progress";

/// A line of JSON for each entry. The number is the format's version.
const DEEDS: &str = "deeds.1";
const TASK_EDITS: &str = "task-edits.1";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// Of the Captain's prompt that began the turn.
    pub turn_began: Option<SystemTime>,
    /// The length and digest of the text at the turn's last stop.
    pub said: Option<(usize, Digest)>,
    /// Flows gave the model context at the start.
    pub has_context: bool,
    /// The last prompt, if flows answered it.
    pub answered: Option<String>,
    pub answers: u32,
    /// Runs and actions that failed.
    pub errors: u32,
    pub brief: Option<Brief>,
    pub run: Option<Loop>,
    /// The file name of the marker that was written last.
    pub marker: Option<String>,
}

/// Each text is masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub request: String,
    /// As the agent wrote it.
    pub text: Option<String>,
    pub answer: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    /// Masked.
    pub goal: String,
    /// How many iterations have ended.
    pub done: u32,
    pub most: u32,
    /// Where the last iteration left things, and how many running have left them there.
    pub standing: Option<(Digest, u32)>,
    pub is_paused: bool,
}

/// What a tool call did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Read,
    /// With one of the agent's own tools. Paths are relative to the workspace.
    Wrote(Vec<String>),
    /// A command that may have changed files, with those that it names as written.
    Ran(Vec<String>),
    Committed,
    Tested {
        passed: bool,
        /// The call's id, if the agent gave no exit code.
        unsure: Option<String>,
    },
    /// What tells this error from another.
    Failed(Digest),
    ClosedTicket,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskEdit {
    pub path: String,
    /// The task was completed before the call.
    pub was_completed: bool,
}

impl Session {
    pub fn progress(&self) -> Result<Progress, Damage> {
        self.read(PROGRESS).map(Option::unwrap_or_default)
    }

    pub fn keep_progress(&self, progress: &Progress) -> Result<()> {
        self.write(PROGRESS, progress)
    }

    pub fn add_deeds(&self, deeds: &[Deed]) -> Result<()> {
        self.append(DEEDS, deeds)
    }

    /// Those of this turn, oldest first.
    pub fn deeds(&self) -> Vec<Deed> {
        self.entries(DEEDS)
    }

    pub fn clear_deeds(&self) {
        let _ = fs::remove_file(self.folder.join(DEEDS));
    }

    pub fn add_task_edits(&self, edits: &[TaskEdit]) -> Result<()> {
        self.append(TASK_EDITS, edits)
    }

    /// Those since the last stop, oldest first. An interrupted turn has no stop, and loses none.
    pub fn task_edits(&self) -> Vec<TaskEdit> {
        self.entries(TASK_EDITS)
    }

    pub fn clear_task_edits(&self) {
        let _ = fs::remove_file(self.folder.join(TASK_EDITS));
    }

    /// One write, so that the entries of two calls never mix.
    fn append(&self, name: &str, entries: &[impl Serialize]) -> Result<()> {
        let (path, mut lines) = (self.folder.join(name), Vec::new());
        for entry in entries {
            serde_json::to_writer(&mut lines, entry)?;
            lines.push(b'\n');
        }
        if lines.is_empty() {
            return Ok(());
        }
        let open = || files::open_private(&path, OpenOptions::new().create(true).append(true));
        let mut file = open().or_else(|_| {
            files::create_private_dir(&self.folder)?;
            open().doing("open", &path)
        })?;
        file.write_all(&lines).doing("write", &path)
    }

    /// A line that cannot be read is passed over.
    fn entries<T: DeserializeOwned>(&self, name: &str) -> Vec<T> {
        let bytes = files::read_private(&self.folder.join(name)).unwrap_or_default();
        bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice).collect()
    }
}
