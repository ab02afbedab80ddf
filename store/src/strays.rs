//! Finds definitions in places where none is read, so that nobody relies on one.

use std::path::{Path, PathBuf};

use nav_engine::Files;

use crate::sources::source::{Disk, Kind, Source, join};
use crate::workspace::DEFINITIONS;

/// The search is a courtesy, and must not be slow in a folder that holds something else.
const MOST_VISITS: usize = 4096;

/// Things beside a set that are not definitions.
const EXPECTED: [&str; 4] = ["tests", "signatures", "manifest.toml", "config.toml"];

/// Strays of the workspace at `root`, including any in a second `.withnav` on the way to `dir`.
pub fn in_workspace(root: &Path, dir: &Path, set: &Files) -> Vec<PathBuf> {
    let disk = Disk::strict(root);
    let steps = dir.strip_prefix(root).into_iter().flat_map(Path::ancestors);
    let nested = (steps.filter(|step| !step.is_empty()))
        .flat_map(|step| search(&disk, &step.join(DEFINITIONS).to_string_lossy(), set));
    at_top(&disk, set).into_iter().chain(nested).map(|path| root.join(path)).collect()
}

/// Strays under `folder`, to which the paths of `set` are relative.
pub fn under(folder: &Path, set: &Files) -> Vec<PathBuf> {
    search(&Disk::strict(folder), "", set).into_iter().map(|path| folder.join(path)).collect()
}

/// Files beside a workspace's set that look as if they said who may sign it. None is ever read.
pub fn signer_lists(root: &Path) -> Vec<PathBuf> {
    let disk = Disk::strict(root);
    let is_list = |name: &String| name.to_lowercase().contains("signers") || name.ends_with(".pub");
    let lists = |folder| {
        let names = disk.names(folder).unwrap_or_default().into_iter().filter(is_list);
        names.map(move |name| root.join(folder).join(name))
    };
    [DEFINITIONS, crate::sources::signatures::SIGNATURES].into_iter().flat_map(lists).collect()
}

/// Whether `name` is `.withnav`, or an easy mistake for it.
pub(crate) fn resembles_definitions(name: &str) -> bool {
    name.trim_start_matches('.').eq_ignore_ascii_case("withnav")
}

pub(crate) fn at_top(source: &dyn Source, set: &Files) -> Vec<String> {
    let names = source.names("").unwrap_or_default();
    let spellings = names.iter().filter(|name| resembles_definitions(name));
    spellings.flat_map(|folder| search(source, folder, set)).collect()
}

fn search(source: &dyn Source, folder: &str, set: &Files) -> Vec<String> {
    let children = |folder: &str, passed_over: &[&str]| {
        let names = source.names(folder).unwrap_or_default().into_iter().rev();
        let names = names.filter(|name| name != ".git" && !passed_over.contains(&name.as_str()));
        names.map(|name| join(folder, &name)).collect::<Vec<_>>()
    };
    if source.kind(folder) == Some(Kind::Symlink) {
        return Vec::new();
    }
    let (mut pending, mut strays) = (children(folder, &EXPECTED), Vec::new());
    for _ in 0..MOST_VISITS {
        let Some(path) = pending.pop() else { break };
        if set.contains_key(&path) {
            continue;
        }
        match source.kind(&path) {
            Some(Kind::Folder | Kind::Submodule) => pending.extend(children(&path, &[])),
            Some(Kind::File) if looks_like_definition(source, &path) => strays.push(path),
            _ => {}
        }
    }
    strays
}

fn looks_like_definition(source: &dyn Source, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_editor_backup = name.ends_with(['~', '#']) || name.ends_with(".swp");
    let Ok(bytes) = source.read(path, 1 << 20) else { return false };
    let has_header = || {
        let text = String::from_utf8_lossy(&bytes);
        text.trim_start_matches('\u{feff}').lines().any(|line| line.trim() == "[flow]")
    };
    let has_extension =
        [".toml", ".yaml", ".yml"].iter().any(|extension| name.ends_with(extension));
    !is_editor_backup
        && ((has_extension && !name.starts_with('.')) || (!name.ends_with(".md") && has_header()))
}
