//! Which files git ignores.

use std::path::Path;

use gix::worktree::stack::state::ignore::Source;

use super::{failed, open_for_layout};
use crate::Result;

/// For each of `paths`, relative to the worktree, whether git ignores it. A tracked file never is.
pub fn ignored(worktree: &Path, paths: &[&Path]) -> Result<Vec<bool>> {
    let repository = open_for_layout(worktree)?;
    let index = repository.index_or_empty().map_err(failed(worktree))?;
    let rules = repository.excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped);
    let mut rules = rules.map_err(failed(worktree))?;
    let is_ignored = |path: &&Path| {
        let is_tracked = index.entry_by_path(path.as_os_str().as_encoded_bytes().into()).is_some();
        Ok(!is_tracked && rules.at_path(path, None).map_err(failed(worktree))?.is_excluded())
    };
    paths.iter().map(is_ignored).collect()
}
