//! Finds definitions in places where none is read, so that nobody relies on one.

use std::path::{Path, PathBuf};

use nav_engine::Files;

use crate::files::{self, Links};
use crate::workspace::DEFINITIONS;

/// The search is a courtesy, and must not be slow in a folder that holds something else.
const MOST_VISITS: usize = 4096;

/// Things beside a set that are not definitions.
const EXPECTED: [&str; 4] = ["tests", "signatures", "manifest.toml", "config.toml"];

/// Strays of the workspace at `root`, including any in a second `.withnav` on the way to `dir`.
pub fn in_workspace(root: &Path, dir: &Path, set: &Files) -> Vec<PathBuf> {
    let nested = dir.ancestors().take_while(|step| *step != root && step.starts_with(root));
    let is_definitions =
        |name: &String| name.trim_start_matches('.').eq_ignore_ascii_case("withnav");
    let spellings = files::names_in(root).unwrap_or_default().into_iter().filter(is_definitions);
    let folders =
        spellings.map(|name| root.join(name)).chain(nested.map(|step| step.join(DEFINITIONS)));
    folders.flat_map(|folder| under(&folder, root, set)).collect()
}

/// Strays under `folder`, where the paths of `set` are relative to `base`.
pub fn under(folder: &Path, base: &Path, set: &Files) -> Vec<PathBuf> {
    let children = |folder: &Path| {
        let names = if folder.is_symlink() {
            Vec::new()
        } else {
            files::names_in(folder).unwrap_or_default()
        };
        names
            .into_iter()
            .rev()
            .filter(|name| name != ".git")
            .map(|name| folder.join(name))
            .collect::<Vec<_>>()
    };
    let mut pending = children(folder);
    pending.retain(|path| !EXPECTED.iter().any(|name| path.ends_with(name)));
    let mut strays = Vec::new();
    for _ in 0..MOST_VISITS {
        let Some(path) = pending.pop() else { break };
        if path
            .strip_prefix(base)
            .is_ok_and(|relative| set.contains_key(&*relative.to_string_lossy()))
        {
            continue;
        }
        if path.is_dir() {
            pending.extend(children(&path));
        } else if looks_like_definition(&path) {
            strays.push(path);
        }
    }
    strays
}

fn looks_like_definition(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_editor_backup = name.ends_with(['~', '#']) || name.ends_with(".swp");
    let Ok((bytes, _)) = files::read(path, Links::Refuse, 1 << 20) else { return false };
    let has_header = || {
        let text = String::from_utf8_lossy(&bytes);
        text.trim_start_matches('\u{feff}').lines().any(|line| line.trim() == "[flow]")
    };
    let has_extension =
        [".toml", ".yaml", ".yml"].iter().any(|extension| name.ends_with(extension));
    !is_editor_backup
        && ((has_extension && !name.starts_with('.')) || (!name.ends_with(".md") && has_header()))
}
