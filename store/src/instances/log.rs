//! An instance's file: a line each for the format, its origin, its input and its definition, and
//! then one for every step. Steps are only ever appended.

use std::borrow::Cow;
use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt as _, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nav_trust::format::{Format, FormatError};
use rustix::fs::OFlags;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Origin, Step};
use crate::files::{check_private, not_regular};
use crate::{Damage, DamageKind, Result};

const FORMAT: Format = Format { kind: "instance", version: 1 };
/// Holds the format and the origin, whose names are short, and most steps.
const WINDOW: u64 = 2048;
/// Up to this length, one read costs less than two.
const READ_WHOLE: u64 = 8192;
const LINES_BEFORE_STEPS: usize = 4;
/// Far more than a step with the largest context.
const LONGEST_STEP: u64 = 64 << 20;

/// An instance as it was when it was read.
#[derive(Debug)]
pub struct Instance {
    pub origin: Origin,
    pub last: Step,
    pub(super) path: PathBuf,
    pub(super) file: File,
    /// Of the last whole line.
    pub(super) end: u64,
    /// Part of a step follows it: one being written, or one that a crash cut short.
    pub(super) is_torn: bool,
}

pub(super) fn encode(origin: &Origin, input: &Value, copy: &str, first: &Step) -> Result<Vec<u8>> {
    let rest = format!("{input}\n{copy}\n{}\n", serde_json::to_string(first)?);
    Ok([FORMAT.encode(origin)?, rest.into_bytes()].concat())
}

pub(super) fn open(path: &Path, to_write: bool) -> Result<File, Damage> {
    let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed();
    let opened = OpenOptions::new().read(true).write(to_write).custom_flags(flags).open(path);
    opened.map_err(|error| Damage::from_io(path, &error))
}

impl Instance {
    /// Reads only the two ends, so that a long history costs nothing.
    pub(super) fn read(file: File, path: PathBuf) -> Result<Self, Damage> {
        let metadata =
            file.metadata().and_then(|it| if it.is_file() { Ok(it) } else { Err(not_regular()) });
        let metadata = metadata.map_err(|error| Damage::from_io(&path, &error))?;
        check_private(&path, &metadata)?;
        let length = metadata.len();
        let head = part(&file, &path, 0, if length <= READ_WHOLE { length } else { WINDOW })?;
        let body = FORMAT.body(&head).map_err(|error| Damage::new(&path, error))?;
        let origin: Origin = decode(&path, body.split(|byte| *byte == b'\n').next())?;
        if !path.ends_with(&origin.id) {
            return Err(malformed(&path));
        }
        let mut window = WINDOW;
        loop {
            let start = length.saturating_sub(window);
            let tail = match head.get(start as usize..length as usize) {
                Some(tail) => Cow::Borrowed(tail),
                None => Cow::Owned(part(&file, &path, start, length)?),
            };
            let mut breaks = memchr::memrchr_iter(b'\n', &tail);
            if let Some((end, before)) = breaks.next().zip(breaks.next()) {
                let (last, end) =
                    (decode(&path, tail.get(before + 1..end))?, start + end as u64 + 1);
                return Ok(Self { origin, last, path, file, end, is_torn: end < length });
            }
            if start == 0 || window > LONGEST_STEP {
                return Err(malformed(&path));
            }
            window *= 8;
        }
    }

    /// Refuses a file that has lost a step, and so a phase. Part of a step past the `witnessed`
    /// length was never answered for, but without a witness nothing shows that.
    pub(super) fn whole(self, witnessed: Option<u64>) -> Result<Self, Damage> {
        match witnessed.filter(|length| *length > 0) {
            Some(length) if self.end >= length => Ok(self),
            None if !self.is_torn => Ok(self),
            _ => Err(Damage::new(&self.path, DamageKind::CutShort)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its input, and the copy of its definition.
    pub fn start(&self) -> Result<(Value, String), Damage> {
        let whole = part(&self.file, &self.path, 0, self.end)?;
        let mut lines = whole.split(|byte| *byte == b'\n').skip(2);
        let input = decode(&self.path, lines.next())?;
        let copy = lines.next().and_then(|line| str::from_utf8(line).ok());
        Ok((input, copy.ok_or_else(|| malformed(&self.path))?.to_owned()))
    }

    /// Oldest first.
    pub fn steps(&self) -> Result<Vec<Step>, Damage> {
        let whole = part(&self.file, &self.path, 0, self.end)?;
        let lines = whole.split_inclusive(|byte| *byte == b'\n').skip(LINES_BEFORE_STEPS);
        lines.map(|line| decode(&self.path, Some(line))).collect()
    }
}

/// It is short if a writer has cut off a torn step meanwhile.
fn part(file: &File, path: &Path, start: u64, end: u64) -> Result<Vec<u8>, Damage> {
    let (mut bytes, mut filled) = (vec![0; (end - start) as usize], 0);
    while filled < bytes.len() {
        match file.read_at(&mut bytes[filled..], start + filled as u64) {
            Ok(0) => bytes.truncate(filled),
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Damage::from_io(path, &error)),
        }
    }
    Ok(bytes)
}

fn decode<T: DeserializeOwned>(path: &Path, line: Option<&[u8]>) -> Result<T, Damage> {
    line.and_then(|line| serde_json::from_slice(line).ok()).ok_or_else(|| malformed(path))
}

fn malformed(path: &Path) -> Damage {
    Damage::new(path, FormatError::Malformed)
}
