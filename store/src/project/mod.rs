//! A project's `.agent/` folder: its tasks, markers, documents and memories.
//!
//! These files are the user's, and are kept in git. A write holds the folder's lock, is atomic and
//! changes as few lines as it can. A read takes no lock and never fails: what cannot be used is left
//! out and named by [`Project::problems`]. Paths are relative to the workspace's root.

mod cache;
mod concepts;
mod conflict;
mod documents;
mod filing;
mod folder;
mod graph;
mod json;
mod knowledge;
mod markdown;
mod markers;
mod memories;
mod memory;
mod rank;
mod rebuild;
mod recall;
mod reconcile;
mod remote;
mod salvage;
mod search;
mod status;
mod tasks;
#[cfg(test)]
mod tests;
mod words;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::cache::Cache;
pub use self::filing::{Attempt, Filing};
pub use self::knowledge::{GraphHealth, GraphState};
pub use self::markers::Marker;
pub use self::memories::{NewMemory, Remembered};
pub use self::memory::{Memory, MemoryType};
pub use self::rebuild::Rebuilt;
pub use self::recall::SessionMemories;
pub use self::reconcile::{Renumbered, Updated};
pub use self::remote::Remote;
pub use self::salvage::Recovery;
pub use self::search::{Found, Group, Hit, Query};
pub use self::tasks::{Task, TaskStatus};
use crate::{Home, Result};

pub const FOLDER: &str = ".agent";
pub const INDEX: &str = ".agent/DEVELOPMENT-README.md";

/// It keeps what it has read, so each event or command makes its own.
pub struct Project {
    root: PathBuf,
    cache: Cache,
    tasks: OnceCell<Vec<Task>>,
    knowledge: RefCell<Option<Rc<Vec<u8>>>>,
    problems: RefCell<BTreeSet<String>>,
}

impl Project {
    /// `root` must be canonical. Without a home nothing is cached.
    pub fn new(root: &Path, home: Option<&Home>) -> Self {
        Self {
            root: root.to_owned(),
            cache: Cache::new(root, home),
            tasks: OnceCell::new(),
            knowledge: RefCell::default(),
            problems: RefCell::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn exists(&self) -> bool {
        self.root.join(FOLDER).is_dir()
    }

    /// What the calls so far could not use, a line each.
    pub fn problems(&self) -> Vec<String> {
        self.problems.borrow().iter().cloned().collect()
    }

    pub fn index(&self) -> Option<String> {
        self.tolerate(self.text(INDEX)).flatten()
    }

    /// The text of `.user-profile.json`, which says how the Captain likes to work.
    pub fn profile(&self) -> Option<String> {
        const PROFILE: &str = ".agent/.user-profile.json";
        // A link could lead to any JSON file of the workspace, such as one with credentials.
        let text = match self.root.join(PROFILE).is_symlink() {
            true => Err(folder::invalid(PROFILE, "it is a link, and is not followed")),
            false => self.text(PROFILE),
        };
        self.tolerate(text).flatten()
    }

    fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.problems.borrow_mut().insert(error.to_string())).ok()
    }
}
