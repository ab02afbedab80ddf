//! Adds an entry. This is the hook's path: one open, one `fstat` and one write.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use nav_engine::Files;
use rustix::fs::Access;

use super::segment::{self, is_finished};
use super::{Entry, Lane, Log, definitions};
use crate::error::IoContext;
use crate::{Home, Result, files};

/// The built-in flows of the binary that writes. A later one needs them to read its entries.
pub struct Builtins {
    /// The start of their digest.
    pub tag: &'static str,
    pub files: fn() -> Files,
}

impl Log {
    pub fn append(
        &self,
        home: &Home,
        builtins: &Builtins,
        lane: Lane,
        entry: &Entry,
    ) -> Result<()> {
        let (line, segment) = (entry.to_line()?, self.open_segment(lane, builtins.tag));
        let path = &segment.path;
        if let Ok((file, metadata)) = segment::open(path, OpenOptions::new().append(true))
            && !is_finished(&metadata)
            && files::check_private(path, &metadata).is_ok()
        {
            return write(file, &line).doing("write", path);
        }

        files::create_private_dir(&self.folder)?;
        // Several writers may get here at once. At worst, one seals what another has just begun.
        if let Ok(metadata) = path.symlink_metadata() {
            let is_usable = metadata.is_file() && !metadata.permissions().readonly();
            if !is_usable || is_finished(&metadata) {
                let _ = segment.seal(&metadata);
            }
        }
        // The entry is worth having even if its quiet runs cannot be rebuilt one day.
        let kept = definitions::keep(home, &(builtins.files)());
        let file = files::open_private(path, OpenOptions::new().create(true).append(true));
        file.and_then(|file| write(file, &line)).doing("write", path)?;
        kept.and(self.tidy())
    }

    /// What keeps entries from being appended. A writer has nobody to tell, so readers ask.
    pub fn obstacle(&self) -> Option<&Path> {
        let nearest = self.folder.ancestors().find(|path| path.symlink_metadata().is_ok())?;
        let is_writable = rustix::fs::access(nearest, Access::WRITE_OK | Access::EXEC_OK).is_ok();
        (!(is_writable && nearest.is_dir())).then_some(nearest)
    }
}

/// The rest of a short write is not tried again, since it could land after another writer's entry.
fn write(mut file: File, line: &[u8]) -> io::Result<()> {
    match file.write(line)? == line.len() {
        true => Ok(()),
        false => Err(io::ErrorKind::WriteZero.into()),
    }
}
