//! A workspace's repository, and the commits in it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::{failed, open};
use crate::workspace::Kind;
use crate::{Error, Result, Workspace};

pub struct Repository {
    pub(super) git: gix::Repository,
    pub(super) root: PathBuf,
    /// Most files are the same in every version of a set that one command reads.
    pub(super) blobs: RefCell<HashMap<ObjectId, Vec<u8>>>,
}

/// The id of a commit. It is shown whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Commit(pub(super) ObjectId);

impl Commit {
    pub fn short(self) -> String {
        self.0.to_hex_with_len(10).to_string()
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Commit> for String {
    fn from(commit: Commit) -> Self {
        commit.to_string()
    }
}

impl TryFrom<String> for Commit {
    type Error = String;

    fn try_from(hex: String) -> Result<Self, String> {
        ObjectId::from_hex(hex.as_bytes()).map(Self).map_err(|error| error.to_string())
    }
}

impl Repository {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        let root = workspace.root.clone();
        if workspace.kind == Kind::Folder {
            let message = "it is not in a git worktree, so it has no revisions".to_owned();
            return Err(Error::Invalid { path: root, message });
        }
        Ok(Self { git: open(&root)?, root, blobs: RefCell::default() })
    }

    /// `None` before the branch's first commit.
    pub fn head(&self) -> Result<Option<Commit>> {
        let head = self.git.head().map_err(failed(&self.root))?;
        Ok(head.id().map(|id| Commit(id.detach())))
    }

    /// The commit that `revision` names, in git's own syntax.
    pub fn resolve(&self, revision: &str) -> Result<Commit> {
        let unknown = |why: String| Error::Revision { revision: revision.to_owned(), why };
        let id = self.git.rev_parse_single(revision).map_err(|error| {
            unknown(match self.head() {
                Ok(None) if revision.starts_with("HEAD") => "this branch has no commits yet".into(),
                _ if error.is_corrupted() || format!("{error:?}").contains("ambiguous") => {
                    error.probable_cause().to_string()
                }
                _ if self.is_shallow() => "it is not in this clone, which is shallow".into(),
                _ => "it is not in this clone".into(),
            })
        })?;
        let object = self.git.try_find_object(id).map_err(failed(&self.root))?;
        let commit = object.ok_or_else(|| self.missing(&id))?.peel_to_commit();
        Ok(Commit(commit.map_err(|_| unknown("it does not name a commit".into()))?.id))
    }

    /// Where `one` and `other` parted, as in `one...other`.
    pub fn merge_base(&self, one: Commit, other: Commit) -> Result<Commit> {
        let base = self.git.merge_base(one.0, other.0).map_err(failed(&self.root))?;
        let clone = if self.is_shallow() { "this clone, which is shallow" } else { "this clone" };
        base.map(|base| Commit(base.detach())).ok_or_else(|| Error::Revision {
            revision: format!("{}...{}", one.short(), other.short()),
            why: format!("they have no common ancestor in {clone}"),
        })
    }

    pub(super) fn missing(&self, id: &gix::oid) -> Error {
        Error::MissingObject { path: self.root.clone(), id: id.to_string() }
    }

    /// The content of an object that must be there.
    pub(super) fn object<'b>(&self, id: &gix::oid, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        // Git knows the empty tree without storing it.
        if *id == *ObjectId::empty_tree(id.kind()) {
            return Ok(&[]);
        }
        let found = gix::objs::Find::try_find(&self.git.objects, id, buffer);
        Ok(found.map_err(failed(&self.root))?.ok_or_else(|| self.missing(id))?.data)
    }

    fn is_shallow(&self) -> bool {
        self.git.is_shallow().unwrap_or(false)
    }
}
