//! Facts about a git worktree, and the sets in its history.

mod ancestry;
mod graph;
mod history;
pub mod hook_files;
mod hooks;
mod ignored;
mod repository;
mod stored;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gix::status::UntrackedFiles;

pub use self::history::Revision;
pub use self::ignored::ignored;
pub use self::repository::{Commit, Repository};
pub use self::stored::Stored;
use crate::{Error, Result};

fn failed<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Error {
    move |error| Error::Git { path: path.to_owned(), message: error.to_string() }
}

fn open(path: &Path) -> Result<gix::Repository> {
    let repository = open_for_layout(path)?;
    let storage = repository.config_snapshot().string("extensions.refStorage");
    match storage.filter(|storage| storage != "files") {
        Some(storage) => Err(failed(path)(format!(
            "its references are stored as {storage}, which is not supported; \
             `git refs migrate --ref-format=files` converts them"
        ))),
        None => Ok(repository),
    }
}

/// Enough to see where the worktrees are, even if no reference can be read.
fn open_for_layout(path: &Path) -> Result<gix::Repository> {
    // An inherited `GIT_INDEX_FILE` or `GIT_WORK_TREE` is about some other repository.
    options(gix::sec::Permission::Deny).open(path).map_err(failed(path))
}

fn options(git_variables: gix::sec::Permission) -> gix::open::Options {
    let mut permissions = gix::open::Permissions::default();
    permissions.env.git_prefix = git_variables;
    // Asking the git program where its configuration is would start a process.
    permissions.config.git_binary = false;
    permissions.attributes.git_binary = false;
    gix::open::Options::default().permissions(permissions)
}

/// The branch that is checked out, born or not. Empty if `HEAD` is detached.
pub fn branch(worktree: &Path) -> Result<String> {
    let name = open(worktree)?.head_name().map_err(failed(worktree))?;
    Ok(name.map(|name| name.shorten().to_string()).unwrap_or_default())
}

/// Whether `name` is a branch, here or on `origin`, from which a checkout would make it.
pub fn has_branch(worktree: &Path, name: &str) -> Result<bool> {
    let repository = open(worktree)?;
    let exists = |folder| repository.find_reference(&format!("refs/{folder}/{name}")).is_ok();
    Ok(exists("heads") || exists("remotes/origin"))
}

/// The paths that `git status` would list: staged, changed, deleted or untracked. Sorted.
pub fn dirty_files(worktree: &Path) -> Result<Vec<String>> {
    let repository = open(worktree)?;
    let changes = (repository.status(gix::progress::Discard).map_err(failed(worktree))?)
        .untracked_files(UntrackedFiles::Files)
        .tree_index_track_renames(gix::status::tree_index::TrackRenames::Disabled)
        .into_iter(None)
        .map_err(failed(worktree))?;
    let mut paths = BTreeSet::new();
    for change in changes {
        let change = change.map_err(failed(worktree))?;
        // A file that was only touched comes as an item too, but has nothing to sum up.
        if !matches!(&change, gix::status::Item::IndexWorktree(item) if item.summary().is_none()) {
            paths.insert(change.location().to_string());
        }
    }
    Ok(paths.into_iter().collect())
}

/// For each of `paths`, relative to the worktree, whether it exists in `HEAD`.
pub fn committed(worktree: &Path, paths: &[&Path]) -> Result<Vec<bool>> {
    let repository = open(worktree)?;
    let id = repository.head_tree_id_or_empty().map_err(failed(worktree))?;
    let tree = repository.find_tree(id).map_err(failed(worktree))?;
    let exists = |path: &&Path| match path.is_empty() {
        true => Ok(!id.is_empty_tree()),
        false => Ok(tree.lookup_entry_by_path(path).map_err(failed(worktree))?.is_some()),
    };
    paths.iter().map(exists).collect()
}

pub(crate) fn is_bare(git_dir: &Path) -> bool {
    open_for_layout(git_dir).is_ok_and(|repository| repository.is_bare())
}

/// The roots that the clone with this git directory lists as its worktrees. Some may be gone.
pub(crate) fn worktrees(git_dir: &Path) -> Vec<PathBuf> {
    let Ok(repository) = open_for_layout(git_dir) else { return Vec::new() };
    let linked = repository.worktrees().unwrap_or_default();
    let linked = linked.iter().filter_map(|worktree| worktree.base().ok());
    repository.workdir().map(Path::to_owned).into_iter().chain(linked).collect()
}
