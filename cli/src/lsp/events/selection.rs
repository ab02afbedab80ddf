//! The selection, with no more of it visible than of its file.

use std::collections::HashSet;

use nav_engine::mask::{self, MASK};

/// Each reads the whole file. Parts of lines beyond this many are masked unseen.
const MOST_SEARCHES: usize = 256;

/// A secret does not look like one without its surroundings, and the editor does not say where the
/// selection is. So a line of it is kept only if the file, once masked, still holds it.
pub fn masked(selection: &str, masked_file: &str) -> String {
    let selection = mask::text(selection);
    let whole_lines: HashSet<&str> = masked_file.lines().map(str::trim).collect();
    let mut searches = 0..MOST_SEARCHES;
    let mut is_visible = |line: &str| {
        line.is_empty()
            || whole_lines.contains(line)
            || (searches.next().is_some() && masked_file.contains(line))
    };
    let lines = selection.split('\n').map(|line| if is_visible(line.trim()) { line } else { MASK });
    lines.collect::<Vec<_>>().join("\n")
}
