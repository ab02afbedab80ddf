//! The hosted repository that a clone belongs to.

use gix::config::{File, Source};

use crate::Workspace;

/// A remote's address, without the credentials that it may hold.
#[derive(Clone, Debug)]
pub struct Remote {
    pub host: String,
    /// Such as `OWNER/NAME`.
    pub path: String,
}

impl Remote {
    /// `None` if there is no such remote, or it is on this machine.
    pub fn origin(workspace: &Workspace) -> Option<Self> {
        let config =
            File::from_path_no_includes(workspace.clone.join("config"), Source::Local).ok()?;
        let url = gix::url::parse(config.string("remote.origin.url")?.as_slice()).ok()?;
        let path = url.path.to_string();
        let path = path.trim_matches('/');
        Some(Self { host: url.host()?.to_lowercase(), path: path.trim_suffix(".git").to_owned() })
    }
}
