//! The files that an `apply_patch` patch touches.

const HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// Codex trims a header line before it reads it, so an indented one counts too.
pub fn files(patch: &str) -> impl Iterator<Item = &str> {
    let named = |line| HEADERS.iter().find_map(|header| str::strip_prefix(line, header));
    patch.lines().map(str::trim).filter_map(named).map(str::trim)
}
