//! The files that a script names.

mod operands;
mod table;

use std::collections::BTreeMap;

pub(crate) use operands::{Sink, git_operands, operands};
pub(crate) use table::usage;

use crate::word::Word;
use crate::{Script, glob, place};

/// A file that a script names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Absolute, and resolved as text. Wildcards and variables stay as written.
    pub path: String,
    /// Whether the script would create, change, move or delete it.
    pub written: bool,
    /// If the shell would expand the path against the disk: the path as a glob, with the
    /// characters that were quoted escaped by backslashes.
    pub glob: Option<String>,
}

/// How a command uses a word that is a path.
#[derive(Clone, Copy)]
pub(crate) enum Mention<'a> {
    Read(&'a Word),
    Written(&'a Word),
    /// Written if the path's parent turns out to be a directory.
    WrittenIfInDirectory(&'a Word),
    /// Written if there is such a file. Otherwise the word is something else, such as a branch.
    WrittenIfPresent(&'a Word),
}

impl File {
    pub(crate) fn named(dir: &str, word: &Word, written: bool) -> Option<Self> {
        if word.names_no_file || matches!(word.text.as_str(), "" | "-") {
            return None;
        }
        let path = place::join(dir, &word.text);
        // Were these named, every `2>/dev/null` would be a write outside the workspace.
        let is_stream = path.strip_prefix("/dev/").is_some_and(|device| {
            matches!(device, "null" | "stdin" | "stdout" | "stderr" | "tty")
                || device.starts_with("fd/")
        });
        (!is_stream).then(|| Self { path, written, glob: word.absolute_glob(dir) })
    }
}

/// Sorts `files` and keeps one entry for each path.
pub(crate) fn merge(files: &mut Vec<File>) {
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|later, kept| {
        let same = later.path == kept.path;
        if same {
            kept.written |= later.written;
            kept.glob = kept.glob.take().or(later.glob.take());
        }
        same
    });
}

pub(crate) fn on_disk(script: &Script, list: impl FnMut(&str) -> Option<Vec<String>>) -> Vec<File> {
    let mut disk = Disk { list, listings: BTreeMap::new(), entries_left: MOST_ENTRIES };
    let mut named = script.files.clone();
    let in_directory = |file: &&File| disk.entries(&place::join(&file.path, "..")).is_some();
    named.extend(script.files_if_in_directory.iter().filter(in_directory).cloned());
    named.extend(script.files_if_present.iter().filter(|file| disk.has(&file.path)).cloned());
    for index in 0..named.len() {
        let File { glob: Some(glob), written, .. } = &named[index] else { continue };
        let (written, paths) = (*written, disk.expand(glob));
        named.extend(paths.into_iter().map(|path| File { path, written, glob: None }));
    }
    merge(&mut named);
    named
}

/// How many directory entries are compared before globs are left as they are: `/*/*/*/*` would
/// otherwise walk the whole disk.
const MOST_ENTRIES: usize = 100_000;

struct Disk<List> {
    list: List,
    listings: BTreeMap<String, Option<Vec<String>>>,
    entries_left: usize,
}

impl<List: FnMut(&str) -> Option<Vec<String>>> Disk<List> {
    fn entries(&mut self, dir: &str) -> Option<&[String]> {
        let sorted = || {
            let mut names = (self.list)(dir)?;
            names.sort_unstable();
            Some(names)
        };
        self.listings.entry(dir.into()).or_insert_with(sorted).as_deref()
    }

    fn has(&mut self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default();
        let names = self.entries(&place::join(path, "..")).unwrap_or_default();
        names.binary_search_by(|entry| entry.as_str().cmp(name)).is_ok()
    }

    fn expand(&mut self, glob: &str) -> Vec<String> {
        let (mut paths, mut is_expanded) = (vec![String::new()], false);
        for component in glob.split('/').skip(1) {
            match glob::literal(component) {
                Some(name) if !is_expanded => {
                    paths.iter_mut().for_each(|path| path.extend(["/", &name]))
                }
                _ => {
                    paths = paths.iter().flat_map(|dir| self.matches(dir, component)).collect();
                    is_expanded = true;
                }
            }
            // No such file can be opened, and there may be many of them.
            paths.retain(|path| path.len() <= 4096);
        }
        paths
    }

    fn matches(&mut self, dir: &str, glob: &str) -> Vec<String> {
        if self.entries_left == 0 {
            return Vec::new();
        }
        let names = self.entries(if dir.is_empty() { "/" } else { dir }).unwrap_or_default();
        let compared = names.len() + 1;
        let matching = names.iter().filter(|name| glob::matches_entry(glob, name));
        let paths = matching.map(|name| format!("{dir}/{name}")).collect();
        self.entries_left = self.entries_left.saturating_sub(compared);
        paths
    }
}
