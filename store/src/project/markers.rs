//! Context markers: notes that one session leaves for the next.

use jiff::Timestamp;
use nav_engine::mask;
use nav_engine::value::prefix;
use serde::Serialize;

use super::folder::{Depth, file_name, invalid, is_content};
use super::{Project, markdown};
use crate::Result;

pub(super) const MARKERS: &str = ".agent/.context-markers";

/// Holds the name of the marker that the next session resumes from.
const ACTIVE: &str = ".agent/.context-markers/.active";

const LONGEST_SLUG: usize = 60;

#[derive(Clone, Debug, Serialize)]
pub struct Marker {
    pub name: String,
    pub path: String,
    pub text: String,
}

fn path_of(name: &str) -> Result<String> {
    match name.contains('/') || !is_content(name) {
        true => Err(invalid(ACTIVE, "it must hold the name of a .md file in its own folder")),
        false => Ok(format!("{MARKERS}/{name}")),
    }
}

impl Project {
    fn active_name(&self) -> Option<String> {
        let text = self.tolerate(self.text(ACTIVE))??;
        let name = text.lines().map(str::trim).find(|line| !line.is_empty())?;
        Some(
            name.strip_prefix(MARKERS).map_or(name, |rest| rest.trim_start_matches('/')).to_owned(),
        )
    }

    pub fn active_marker(&self) -> Option<Marker> {
        let missing = || invalid(ACTIVE, "the marker that it names is not there; delete it");
        self.tolerate(self.read_marker(&self.active_name()?).and_then(|it| it.ok_or_else(missing)))
    }

    /// The marker with that file name.
    pub fn marker(&self, name: &str) -> Option<Marker> {
        self.tolerate(self.read_marker(name)).flatten()
    }

    fn read_marker(&self, name: &str) -> Result<Option<Marker>> {
        let path = path_of(name)?;
        Ok(self.text(&path)?.map(|text| Marker { name: name.to_owned(), path, text }))
    }

    /// Leaves a marker that another session has activated meanwhile.
    pub fn marker_resumed(&self, marker: &Marker) -> Result<()> {
        let _lock = self.lock()?;
        if self.active_name().as_ref() == Some(&marker.name) { self.remove(ACTIVE) } else { Ok(()) }
    }

    pub fn marker_names(&self) -> Vec<String> {
        let listed = self.list(MARKERS, Depth::Top);
        let mut names: Vec<_> =
            listed.iter().map(|file| file_name(&file.path).to_owned()).collect();
        names.sort();
        names
    }

    /// Writes a new marker, named by the time and `label`, and makes it the active one.
    pub fn write_marker(&self, label: &str, text: &str, now: Timestamp) -> Result<Marker> {
        let label = mask::text(label).to_lowercase();
        let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let slug = words.collect::<Vec<_>>().join("-");
        let time = now.strftime("%Y-%m-%d-%H%M");
        let stem = format!("{MARKERS}/{time}-{}", prefix(&slug, LONGEST_SLUG));
        let text = format!("{}\n", mask::text(text).trim_end());

        let _lock = self.lock()?;
        let path = self.free_name(stem.trim_end_matches('-'), "md")?;
        self.create(&path, text.as_bytes())?;
        let name = file_name(&path).to_owned();
        // Were it a link, writing through it would replace some other file.
        if self.root.join(ACTIVE).is_symlink() {
            self.remove(ACTIVE)?;
        }
        self.replace(ACTIVE, &format!("{name}\n"))?;
        Ok(Marker { name, path, text })
    }

    pub fn append_to_marker(&self, name: &str, text: &str) -> Result<()> {
        let _lock = self.lock()?;
        self.edit(&path_of(name)?, |old| markdown::appended(old, &mask::text(text)))
    }
}
