//! Reveals that an unfinished instance's file was lost or cut short.
//!
//! A witness holds no data. Its length is that of the instance's file after its last step, so one
//! call reads it and one sets it, and neither can be seen half done. It is set after the step is
//! synced and is not synced itself: a crash can leave it behind the file, but never ahead.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::OFlags;

use crate::files;

/// How long the instance's file has been.
pub(super) fn read(path: &Path) -> Option<u64> {
    path.symlink_metadata().ok().map(|it| if it.is_file() { it.len() } else { 0 })
}

/// A failure is not reported, since the instance is whole without it.
pub(super) fn write(path: &Path, length: u64) {
    let mut options = OpenOptions::new();
    options.write(true).custom_flags((OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed());
    let opened = options.open(path).or_else(|_| -> io::Result<File> {
        path.parent().map_or(Ok(()), files::create_private_dir).map_err(io::Error::other)?;
        files::open_private(path, options.create(true))
    });
    let _ = opened.and_then(|file| file.set_len(length));
}
