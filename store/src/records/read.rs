//! Reads a log while others write to it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet, btree_map};
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use super::retention::Summary;
use super::segment::{Segment, last_written, lines_backwards, read_from};
use super::tally::first_hour;
use super::{Entry, HOUR, KEPT_FOR, Lane, Log, MOST_EVENTS, Tally, now};
use crate::error::IoContext;
use crate::{Damage, Result, files};

/// Opening the files takes far less time than filling a segment, so a second try is rare.
const MOST_TRIES: usize = 100;

/// What a read came upon.
#[derive(Debug, Default)]
pub struct Found {
    /// Oldest first, each with the runs that ended late.
    pub events: Vec<Entry>,
    /// Entries, and whole segments, that could not be read.
    pub damaged: usize,
    /// A file with entries of a newer `nav`. They are not among `events`.
    pub too_new: Option<Damage>,
}

/// How far each segment has been read. A segment keeps its inode when it is sealed, but a new one may
/// get that of a deleted one, so its first bytes are part of the key.
#[derive(Debug, Default)]
pub struct Cursor(HashMap<(u64, [u8; 48]), u64>);

struct Opened {
    segment: Segment,
    file: io::Result<(File, Metadata)>,
}

impl Log {
    /// Every event that retention keeps.
    pub fn read(&self) -> Result<Found> {
        self.read_on(&mut Cursor::default())
    }

    /// As [`Self::read`], but only what was appended since `cursor` was last used.
    pub fn read_on(&self, cursor: &mut Cursor) -> Result<Found> {
        let (segments, before) = (self.open_all()?.0, std::mem::take(cursor));
        let mut reading = Reading::default();
        for lane in Lane::ALL {
            let mut room = Room { events: HashSet::new(), bytes: Some(lane.most_bytes()) };
            for Opened { segment, file } in segments.iter().filter(|of| of.segment.lane == lane) {
                let Ok((file, metadata)) = file else {
                    reading.found.damaged += 1;
                    continue;
                };
                let mut key = (metadata.ino(), [0; 48]);
                let _ = file.read_at(&mut key.1, 0);
                let (start, is_wanted) = (before.0.get(&key).copied(), room.bytes.is_some());
                let start = if is_wanted { start.unwrap_or(0) } else { metadata.len() };
                let bytes = read_from(file, start).doing("read", &segment.path)?;
                // The last line may still be being written.
                let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
                cursor.0.insert(key, start + whole as u64);
                reading.take(segment, &bytes[..whole], &mut room);
            }
        }
        Ok(Found { events: reading.events.into_values().collect(), ..reading.found })
    }

    /// The counts of the last 24 hours, whatever has been deleted since, and any file that is too new.
    pub fn tally(&self) -> Result<(Tally, Option<Damage>)> {
        let (segments, summary) = self.open_all()?;
        let (mut tally, mut too_new) = (summary.tally, None);
        for Opened { segment, file } in &segments {
            let last = file.as_ref().map_or_else(|_| now(), |(_, metadata)| last_written(metadata));
            if last.as_secs() / HOUR >= first_hour() {
                too_new = tally.count(segment, file.as_ref()).or(too_new);
            }
        }
        tally.forget_old();
        Ok((tally, too_new))
    }

    /// The segments, newest first, and the summary that goes with them. A segment that is sealed or
    /// deleted meanwhile changes the listing or the summary, and they are opened again.
    fn open_all(&self) -> Result<(Vec<Opened>, Summary)> {
        let look = || -> Result<_> {
            let summary = files::read_private(&self.summary_path());
            Ok((self.segments().doing("list", &self.folder)?, summary))
        };
        let (mut seen, mut opened) = (look()?, Vec::new());
        for _ in 0..MOST_TRIES {
            let open =
                |segment: &Segment| Opened { file: segment.open(), segment: segment.clone() };
            opened = seen.0.iter().map(open).collect();
            match look()? {
                again if again == seen => break,
                again => seen = again,
            }
        }
        let summary = self.decode_summary(seen.1)?;
        opened.retain(|of| !summary.absorbed.contains(&of.segment.name));
        opened.sort_by_cached_key(|Opened { segment, file }| {
            let written = file.as_ref().ok().map(|(_, metadata)| last_written(metadata));
            Reverse((segment.sealed.or(written), segment.name.clone()))
        });
        Ok((opened, summary))
    }
}

/// What is left of a lane's allowance.
struct Room {
    events: HashSet<String>,
    /// `None` once an entry did not fit.
    bytes: Option<u64>,
}

#[derive(Default)]
struct Reading {
    events: BTreeMap<String, Entry>,
    found: Found,
}

impl Reading {
    fn take(&mut self, segment: &Segment, bytes: &[u8], room: &mut Room) {
        let oldest = now().saturating_sub(KEPT_FOR);
        for line in lines_backwards(bytes) {
            let Some(left) = room.bytes else { return };
            match Entry::parse(line).map_err(|error| Damage::new(&segment.path, error)) {
                Ok(entry) if entry.time() < oldest => {}
                Ok(entry) => {
                    room.events.insert(entry.id.clone());
                    let left = left.checked_sub(line.len() as u64);
                    room.bytes = left.filter(|_| room.events.len() <= MOST_EVENTS);
                    if room.bytes.is_some() {
                        self.keep(entry);
                    }
                }
                Err(damage) if damage.is_too_new() => self.found.too_new = Some(damage),
                Err(_) => self.found.damaged += 1,
            }
        }
    }

    fn keep(&mut self, entry: Entry) {
        match self.events.entry(entry.id.clone()) {
            btree_map::Entry::Occupied(known) => known.into_mut().join(entry),
            btree_map::Entry::Vacant(place) => drop(place.insert(entry)),
        }
    }
}
