//! Which files git ignores.

use std::path::Path;

use gix::worktree::stack::state::ignore::Source;

use super::{failed, open_for_layout};
use crate::Result;

/// Whether git ignores the file at `path`, relative to the worktree. It never ignores a tracked one.
pub fn ignored(worktree: &Path, path: &Path) -> Result<bool> {
    let repository = open_for_layout(worktree)?;
    let index = repository.index_or_empty().map_err(failed(worktree))?;
    if index.entry_by_path(path.as_os_str().as_encoded_bytes().into()).is_some() {
        return Ok(false);
    }
    let rules = repository.excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped);
    let mut rules = rules.map_err(failed(worktree))?;
    Ok(rules.at_path(path, None).map_err(failed(worktree))?.is_excluded())
}
