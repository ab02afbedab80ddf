//! The files that a patch touches.

const HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// Of an `apply_patch` patch. Codex trims a header line before it reads it,
/// so an indented one counts too.
pub fn files(patch: &str) -> impl Iterator<Item = &str> {
    let named = |line| HEADERS.iter().find_map(|header| str::strip_prefix(line, header));
    patch.lines().map(str::trim).filter_map(named).map(str::trim)
}

/// Of a unified diff, without git's `a/` and `b/`.
pub fn files_of_diff(diff: &str) -> impl Iterator<Item = &str> {
    let pairs = diff.lines().zip(diff.lines().skip(1));
    let headers =
        pairs.filter_map(|(old, new)| Some([old.strip_prefix("--- ")?, new.strip_prefix("+++ ")?]));
    let paths = headers.flatten().filter_map(|header| header.split('\t').next());
    paths
        .filter(|path| *path != "/dev/null")
        .map(|path| path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path))
}
