//! What flows did: a log of events for each workspace.
//!
//! ```text
//! runs/<id>/<lane>.open-<built-ins>.jsonl   the segment that events are appended to
//! runs/<id>/<lane>.<time>-<unique>.jsonl    a sealed segment; it is only ever deleted
//! runs/<id>/summary                         the hourly counts of deleted segments
//! runs/<id>/approvals/<digest>              leave for one call to pass once
//! definitions/<digest>                      sets that entries name and that no snapshot holds
//! ```
//!
//! Writers take no lock: an entry is one `O_APPEND` write. Files hold somewhat more than the limits
//! allow, and readers apply the limits exactly.

mod append;
mod approvals;
mod definitions;
mod entry;
mod payload;
mod read;
mod retention;
mod segment;
mod tally;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nav_trust::Digest;

pub use self::append::Builtins;
pub use self::approvals::APPROVAL_LASTS;
pub use self::definitions::definitions;
pub(crate) use self::definitions::{retire, sweep_retired};
pub use self::entry::{Caller, Entry, FullRun, QuietRun, Screened, Sets};
pub use self::payload::{stored_input, stored_payload, stored_text};
pub use self::read::{Cursor, Found};
pub use self::tally::{Counts, HOUR, HOURS, Hour, Tally};
use crate::{Home, files};

pub const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// In each lane.
pub const MOST_EVENTS: usize = 1000;

/// Each kind of event has an allowance of its own, so that no flood of one pushes out another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// No flow proposed anything.
    Quiet,
    /// Flows proposed effects, or had no objection.
    Effects,
    /// A flow objected or failed.
    Objections,
}

impl Lane {
    const ALL: [Self; 3] = [Self::Quiet, Self::Effects, Self::Objections];

    fn name(self) -> &'static str {
        match self {
            Self::Quiet => "quiet",
            Self::Effects => "effects",
            Self::Objections => "objections",
        }
    }

    /// 32 MiB in all.
    fn most_bytes(self) -> u64 {
        match self {
            Self::Quiet | Self::Effects => 8 << 20,
            Self::Objections => 16 << 20,
        }
    }
}

/// The records of one workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    folder: PathBuf,
}

impl Log {
    /// `root` must be canonical.
    pub fn of(home: &Home, root: &Path) -> Self {
        Self { folder: logs(home).join(Digest::of(root.as_os_str().as_bytes()).hex()) }
    }

    /// Those of every workspace.
    pub fn all(home: &Home) -> Vec<Self> {
        let names = files::names_in(&logs(home)).unwrap_or_default();
        names.iter().map(|name| Self { folder: logs(home).join(name) }).collect()
    }
}

fn logs(home: &Home) -> PathBuf {
    home.state.join("runs")
}

/// Deletes what is past keeping, also in workspaces that no longer have events.
pub fn forget_old(home: &Home) {
    for log in Log::all(home) {
        // What cannot be deleted now is tried again next time.
        let _ = log.tidy();
        // This fails unless nothing is left.
        let _ = std::fs::remove_dir(&log.folder);
    }
}

/// The time since the epoch.
pub fn now() -> Duration {
    since_epoch(SystemTime::now())
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
