//! What can go wrong on disk. Every error names its file.

use std::io;
use std::path::{Path, PathBuf};

use nav_trust::format::FormatError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Damaged(#[from] Damage),
    #[error("{}: {message}", path.display())]
    Invalid { path: PathBuf, message: String },
    #[error("cannot read the git repository at {}: {message}", path.display())]
    Git { path: PathBuf, message: String },
    #[error("unknown revision `{revision}`: {why}")]
    Revision { revision: String, why: String },
    #[error("the git repository at {} is missing the object {id}", path.display())]
    MissingObject { path: PathBuf, id: String },
    #[error("cannot encode nav's state: {0}")]
    Json(#[from] serde_json::Error),
    #[error("cannot encode a snapshot: {0}")]
    Snapshot(#[from] nav_engine::pack::EncodeError),
    #[error(transparent)]
    Pack(#[from] nav_engine::pack::PackError),
}

pub(crate) trait IoContext<T> {
    /// `action` completes "cannot … PATH".
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.to_owned(), cause })
    }
}

/// A state file that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} {kind}", path.display())]
pub struct Damage {
    pub path: PathBuf,
    pub kind: DamageKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DamageKind {
    #[error("is missing")]
    Missing,
    #[error("is unreadable: {0}")]
    Unreadable(String),
    #[error("is insecure: others have access to it (mode {0:03o})")]
    Exposed(u32),
    #[error("is insecure: it belongs to another user")]
    Foreign,
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("is cut short: its last step is lost")]
    CutShort,
    #[error("does not match its digest")]
    Altered,
    #[error("is older than the sets that were published")]
    Stale,
    #[error("could not be verified when the state was last repaired")]
    Lost,
    #[error("holds a flow that this nav refuses: {0}")]
    Refused(String),
}

impl Damage {
    pub(crate) fn new(path: &Path, kind: impl Into<DamageKind>) -> Self {
        Self { path: path.to_owned(), kind: kind.into() }
    }

    pub(crate) fn from_io(path: &Path, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
                Self::new(path, DamageKind::Missing)
            }
            _ => Self::new(path, DamageKind::Unreadable(error.to_string())),
        }
    }

    pub fn is_missing(&self) -> bool {
        self.kind == DamageKind::Missing
    }

    /// Such a file is not damaged at all, and is never replaced or set aside.
    pub fn is_too_new(&self) -> bool {
        matches!(self.kind, DamageKind::Format(FormatError::TooNew(_)))
    }
}
