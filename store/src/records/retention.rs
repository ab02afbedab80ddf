//! Deletes the segments that retention has passed, having first counted them for `health`.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::PathBuf;

use fs4::FileExt;
use nav_trust::format::Format;
use serde::{Deserialize, Serialize};

use super::segment::{Segment, is_finished, last_written, lines_backwards, read_from};
use super::tally::first_hour;
use super::{Entry, HOUR, KEPT_FOR, Lane, Log, MOST_EVENTS, Tally, now};
use crate::error::IoContext;
use crate::files::{self, Durability};
use crate::{Damage, Result};

const FORMAT: Format = Format { kind: "summary", version: 1 };

/// Segments are counted without being parsed, so a torn line or an event that spans two of them may
/// count once too often.
const SPARE_EVENTS: usize = MOST_EVENTS / 8;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Summary {
    /// The events in each sealed segment, by its name.
    events: BTreeMap<String, usize>,
    /// Segments that are in `tally`, and may not have been deleted yet.
    pub absorbed: Vec<String>,
    pub tally: Tally,
}

impl Log {
    pub(super) fn summary_path(&self) -> PathBuf {
        self.folder.join("summary")
    }

    /// A damaged one is started afresh, and counts as one damaged entry.
    pub(super) fn decode_summary(&self, file: Result<Vec<u8>, Damage>) -> Result<Summary, Damage> {
        let decode = |file: Vec<u8>| {
            FORMAT.decode(&file).map_err(|error| Damage::new(&self.summary_path(), error))
        };
        file.and_then(decode).or_else(|damage| {
            let mut fresh = Summary::default();
            if !damage.is_missing() {
                fresh.tally.at(now()).damaged += 1;
            }
            if damage.is_too_new() { Err(damage) } else { Ok(fresh) }
        })
    }

    /// Does nothing while another process is at it.
    pub(super) fn tidy(&self) -> Result<()> {
        let lock = File::open(&self.folder).doing("open", &self.folder)?;
        if FileExt::try_lock(&lock).is_err() {
            return Ok(());
        }
        self.forget_expired_approvals();
        let list = || self.segments().doing("list", &self.folder);
        for open in list()?.iter().filter(|segment| segment.sealed.is_none()) {
            if let Some(metadata) = open.path.symlink_metadata().ok().filter(is_finished) {
                let _ = open.seal(&metadata);
            }
        }
        let (segments, path) = (list()?, self.summary_path());
        let mut summary = self.decode_summary(files::read_private(&path))?;
        summary.update(&segments);
        // The counts are safe before their segments go.
        let encoded = FORMAT.encode(&summary)?;
        if summary.events.is_empty() && summary.tally.hours.is_empty() {
            let _ = fs::remove_file(&path);
        } else if files::read_private(&path).ok().as_ref() != Some(&encoded) {
            files::replace(&path, &encoded, Durability::Cached)?;
        }
        let mut absorbed =
            segments.iter().filter(|segment| summary.absorbed.contains(&segment.name));
        absorbed.try_for_each(|segment| segment.remove().doing("remove", &segment.path))
    }
}

impl Summary {
    fn update(&mut self, segments: &[Segment]) {
        let exists = |name: &String| segments.iter().any(|segment| segment.name == *name);
        self.absorbed.retain(exists);
        for lane in Lane::ALL {
            let (mut newer_events, mut newer_bytes) = (0, 0);
            let sealed = segments.iter().filter(|of| of.lane == lane && of.sealed.is_some());
            for segment in sealed.rev() {
                let Ok(metadata) = segment.path.symlink_metadata() else { continue };
                if self.absorbed.contains(&segment.name) {
                    continue;
                }
                let last = last_written(&metadata);
                let is_past = newer_events >= MOST_EVENTS + SPARE_EVENTS
                    || newer_bytes >= lane.most_bytes()
                    || last + KEPT_FOR < now();
                if !is_past {
                    let events = self.events.entry(segment.name.clone());
                    newer_events += *events.or_insert_with(|| count_events(segment));
                    newer_bytes += metadata.len();
                } else if last.as_secs() / HOUR < first_hour() || self.count_in(segment) {
                    self.absorbed.push(segment.name.clone());
                }
            }
        }
        self.events.retain(|name, _| exists(name) && !self.absorbed.contains(name));
        self.tally.forget_old();
    }

    /// False for a segment that a newer `nav` wrote to, which is left for that one to count.
    fn count_in(&mut self, segment: &Segment) -> bool {
        let mut own = Tally::default();
        let too_new = own.count(segment, segment.open().as_ref());
        too_new.is_none().then(|| self.tally.absorb(own)).is_some()
    }
}

fn count_events(segment: &Segment) -> usize {
    let bytes = segment.open().and_then(|(file, _)| read_from(&file, 0)).unwrap_or_default();
    lines_backwards(&bytes).filter_map(Entry::id_in).collect::<HashSet<_>>().len()
}
