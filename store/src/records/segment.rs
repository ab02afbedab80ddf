//! The files of a log.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::OFlags;

use super::{Lane, Log, now, since_epoch};
use crate::files;

/// An open segment is sealed once it has this much.
const SEGMENT_BYTES: u64 = 512 << 10;

/// Of a file that something else has filled, no more is read.
const LARGEST: u64 = 128 << 20;

const DAY_SECONDS: u64 = 24 * 60 * 60;

const OPEN: &str = "open-";
const EXTENSION: &str = ".jsonl";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Segment {
    pub name: String,
    pub path: PathBuf,
    pub lane: Lane,
    /// The time of its last entry, once it is sealed.
    pub sealed: Option<Duration>,
}

impl Log {
    /// Each version of the built-in flows has its own, so that whoever finds the segment knows that
    /// their definitions have been kept, at no cost.
    pub(super) fn open_segment(&self, lane: Lane, builtins: &str) -> Segment {
        let name = [lane.name(), ".", OPEN, builtins, EXTENSION].concat();
        Segment { path: self.folder.join(&name), name, lane, sealed: None }
    }

    /// In order of name.
    pub(super) fn segments(&self) -> io::Result<Vec<Segment>> {
        let segment = |name: String| {
            let (lane, rest) = name.strip_suffix(EXTENSION)?.split_once('.')?;
            let lane = Lane::ALL.into_iter().find(|known| known.name() == lane)?;
            let sealed = match rest.starts_with(OPEN) {
                true => None,
                false => Some(Duration::from_nanos(rest.split('-').next()?.parse().ok()?)),
            };
            Some(Segment { path: self.folder.join(&name), name, lane, sealed })
        };
        Ok(files::names_in(&self.folder)?.into_iter().filter_map(segment).collect())
    }
}

impl Segment {
    pub fn open(&self) -> io::Result<(File, Metadata)> {
        open(&self.path, OpenOptions::new().read(true))
    }

    /// Renames it. A writer that has it open goes on writing to it, and loses nothing.
    pub fn seal(&self, metadata: &Metadata) -> io::Result<()> {
        let (lane, last) = (self.lane.name(), last_written(metadata).as_nanos());
        let unique = format!("{:020}-{}", now().as_nanos(), std::process::id());
        let name = format!("{lane}.{last:020}-{unique}{EXTENSION}");
        fs::rename(&self.path, self.path.with_file_name(name))
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.path).or_else(|_| fs::remove_dir_all(&self.path))
    }
}

/// Opens a regular file. A link is not followed, and a FIFO is not waited for.
pub(super) fn open(path: &Path, options: &mut OpenOptions) -> io::Result<(File, Metadata)> {
    let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed();
    let file = options.custom_flags(flags).open(path)?;
    let metadata = file.metadata()?;
    match metadata.is_file() {
        true => Ok((file, metadata)),
        false => Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file")),
    }
}

/// Whether no more may be appended. A segment holds one day at most, so nobody is ever about to
/// write to one that is old enough to be deleted.
pub(super) fn is_finished(metadata: &Metadata) -> bool {
    let day = |time: Duration| time.as_secs() / DAY_SECONDS;
    metadata.len() >= SEGMENT_BYTES || day(last_written(metadata)) < day(now())
}

pub(super) fn last_written(metadata: &Metadata) -> Duration {
    metadata.modified().map(since_epoch).unwrap_or_default()
}

pub(super) fn read_from(mut file: &File, offset: u64) -> io::Result<Vec<u8>> {
    let size = file.metadata()?.len().saturating_sub(offset).min(LARGEST);
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.seek(SeekFrom::Start(offset))?;
    file.take(LARGEST).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The lines that are not blank, from the last to the first.
pub(super) fn lines_backwards(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut end = bytes.len();
    let starts = memchr::memrchr_iter(b'\n', bytes).map(|at| at + 1).chain([0]);
    let lines = starts.map(move |start| &bytes[start..std::mem::replace(&mut end, start)]);
    lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}
