//! Creates the files that git runs as hooks, and makes room for them.

use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::IoContext;
use crate::settings::UserFile;
use crate::{Result, files};

/// Ends the name of a hook whose place nav has taken.
pub const KEPT: &str = ".before-nav";

pub fn kept_path(hook: &Path) -> PathBuf {
    let mut name = hook.as_os_str().to_owned();
    name.push(KEPT);
    name.into()
}

/// Whether git would run it.
pub fn is_program(hook: &Path) -> bool {
    hook.metadata().is_ok_and(is_executable)
}

/// The same, and it is no symlink.
pub fn is_plain_program(hook: &Path) -> bool {
    hook.symlink_metadata().is_ok_and(is_executable)
}

fn is_executable(metadata: Metadata) -> bool {
    metadata.is_file() && metadata.permissions().mode() & 0o100 != 0
}

/// Writes a hook where there is none. Whoever may read it may run it.
pub fn create(hook: &UserFile, text: Option<&str>) -> Result<()> {
    let path = &hook.path;
    files::create_new(path, text.unwrap_or_default().as_bytes())?;
    let mode = path.metadata().doing("read", path)?.permissions().mode();
    fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2))
        .doing("set the mode of", path)
}

/// Renames the hook that is there, and writes one in its place.
pub fn displace(hook: &UserFile, text: Option<&str>) -> Result<()> {
    let kept = kept_path(&hook.path);
    fs::rename(&hook.path, &kept).doing("rename", &hook.path)?;
    create(hook, text).inspect_err(|_| drop(fs::rename(&kept, &hook.path)))
}

/// Undoes [`displace`].
pub fn restore(hook: &UserFile, text: Option<&str>) -> Result<()> {
    let kept = kept_path(&hook.path);
    match kept.symlink_metadata() {
        Ok(_) => fs::rename(&kept, &hook.path).doing("rename", &kept),
        Err(_) => hook.save(text),
    }
}
