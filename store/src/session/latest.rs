//! A workspace's most recent agent session and last ended turn, for a process that no agent calls.

use std::path::Path;

use nav_engine::mask;
use nav_engine::value::prefix;
use serde::{Deserialize, Serialize};

use super::{REQUEST_BYTES, Session};
use crate::records::Caller;
use crate::{Home, Result};

/// It is kept as a session of no host would be, and so is forgotten in the same way.
#[derive(Clone, Debug)]
pub struct Latest(Session);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EndedTurn {
    pub caller: Caller,
    pub id: String,
    /// Masked, and at most 32 KiB.
    pub text: String,
}

impl Latest {
    /// `root` must be canonical.
    pub fn of(home: &Home, root: &Path) -> Self {
        Self(Session::new(home, "", &root.to_string_lossy()))
    }

    /// Whose start, prompt or stop came last. `None` too if the record is damaged.
    pub fn caller(&self) -> Option<Caller> {
        self.0.read("caller").ok()?
    }

    pub fn turn(&self) -> Option<EndedTurn> {
        self.0.read("turn").ok()?
    }

    pub fn note_caller(&self, caller: &Caller) -> Result<()> {
        self.0.write("caller", caller)
    }

    pub fn note_turn(&self, caller: &Caller, id: &str, text: &str) -> Result<()> {
        let text = prefix(&mask::text(text), REQUEST_BYTES).to_owned();
        self.0.write("turn", &EndedTurn { caller: caller.clone(), id: id.to_owned(), text })
    }
}
