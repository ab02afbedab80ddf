//! What is remembered between the events of one agent session.
//!
//! An agent runs several hooks at once and none may wait, so each fact has a file of its own that is
//! replaced whole or claimed by creating it. Nothing here is locked or synced.

mod latest;
mod notes;
mod progress;

use std::fs::{self, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nav_engine::mask;
use nav_engine::value::prefix;
use nav_trust::Digest;
use nav_trust::format::Format;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::latest::{EndedTurn, Latest};
pub use self::notes::{Note, Posted};
pub use self::progress::{Brief, Deed, Loop, Progress, TaskEdit};
use crate::files::{self, Durability};
use crate::{Damage, DamageKind, Home, Result};

const FORMAT: Format = Format { kind: "session", version: 1 };

/// Agents can resume a session, so it is kept well past its last event.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Two copies, since losing the first directory could shed a guard.
const FIRST_DIR_FILES: [&str; 2] = ["start", "start.copy"];

const MOST_TURNS: usize = 8;
const TURN_BYTES: usize = 2048;
const REQUEST_BYTES: usize = 32_768;

#[derive(Clone, Debug)]
pub struct Session {
    folder: PathBuf,
}

/// The end of a conversation, masked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conversation {
    /// The Captain's newest request.
    pub request: Option<String>,
    pub request_is_cut: bool,
    /// Oldest first.
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub author: Speaker,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    Captain,
    Agent,
}

impl Conversation {
    pub fn add(&mut self, author: Speaker, text: &str) {
        let text = mask::text(text);
        if author == Speaker::Captain {
            self.request = Some(prefix(&text, REQUEST_BYTES).to_owned());
            self.request_is_cut = text.len() > REQUEST_BYTES;
        }
        let mark = if text.len() > TURN_BYTES { " [cut]" } else { "" };
        self.turns.push(Turn { author, text: format!("{}{mark}", prefix(&text, TURN_BYTES)) });
        self.turns.drain(..self.turns.len().saturating_sub(MOST_TURNS));
    }
}

impl Session {
    /// The id comes from outside, so only its digest is used in a path.
    pub fn new(home: &Home, host: &str, id: &str) -> Self {
        Self { folder: home.state.join("sessions").join(Digest::of(format!("{host}\0{id}")).hex()) }
    }

    /// The directory of the session's first event. `current` is saved as that if there is none yet.
    pub fn first_dir(&self, current: &Path) -> PathBuf {
        let intact = |name| {
            let (dir, checksum): (String, Digest) = self.read(name).ok()??;
            (Digest::of(&dir) == checksum).then_some(dir)
        };
        FIRST_DIR_FILES.into_iter().find_map(intact).map(PathBuf::from).unwrap_or_else(|| {
            // With no state at all no set runs anywhere, and there is no reason to create any.
            if self.folder.ancestors().nth(2).is_some_and(Path::is_dir) {
                let dir = current.to_string_lossy();
                // Failing to remember must not fail the event.
                let _ = FIRST_DIR_FILES.map(|name| self.write(name, &(&dir, Digest::of(&*dir))));
            }
            current.to_owned()
        })
    }

    pub fn conversation(&self) -> Result<Conversation, Damage> {
        self.read("conversation").map(Option::unwrap_or_default)
    }

    /// A damaged conversation is started afresh.
    pub fn add_turn(&self, author: Speaker, text: &str) -> Result<()> {
        let mut conversation = match self.conversation() {
            Err(damage) if damage.is_too_new() => return Err(damage.into()),
            read => read.unwrap_or_default(),
        };
        conversation.add(author, text);
        self.write("conversation", &conversation)
    }

    pub fn has_claimed(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    /// True for the first caller only, or for all if nothing can be written.
    pub fn claim(&self, name: &str) -> bool {
        let _ = files::create_private_dir(&self.folder);
        let created = files::open_private(
            &self.folder.join(name),
            OpenOptions::new().write(true).create_new(true),
        );
        !created.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }

    /// Lets `name` be claimed again.
    pub fn release(&self, name: &str) {
        let _ = fs::remove_file(self.folder.join(name));
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Damage> {
        let path = self.folder.join(name);
        match files::read_private(&path) {
            Err(Damage { kind: DamageKind::Missing, .. }) => Ok(None),
            file => FORMAT.decode(&file?).map(Some).map_err(|error| Damage::new(&path, error)),
        }
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.folder.join(name);
        files::create_private_dir(path.parent().unwrap_or(&self.folder))?;
        files::replace(&path, &FORMAT.encode(value)?, Durability::Cached)
    }
}

/// Deletes the sessions that nothing has been written to for a long time.
pub fn forget_old(home: &Home) {
    let sessions = home.state.join("sessions");
    for name in files::names_in(&sessions).unwrap_or_default() {
        let folder = sessions.join(name);
        let age = fs::metadata(&folder)
            .and_then(|metadata| metadata.modified())
            .map(|time| time.elapsed());
        if matches!(age, Ok(Ok(age)) if age > KEPT_FOR) {
            // What cannot be deleted now is tried again next time.
            let _ = fs::remove_dir_all(folder);
        }
    }
}
