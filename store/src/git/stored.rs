//! A set as git holds it, in a commit or in the index. Nothing is checked out, and only the folders
//! on the way to the set are opened.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix::ObjectId;
use gix::index::entry::{Flags, Stage};
use gix::objs::tree::{EntryKind, EntryMode};
use gix::objs::{CommitRefIter, TreeRefIter};
use nav_engine::Files;
use nav_trust::team::Bundle;

use super::{Commit, Repository, failed};
use crate::sources::source::{Kind, Source};
use crate::sources::{Saved, TOP_FOLDERS, signatures};
use crate::workspace::canonical;
use crate::{Error, Result, files, strays};

pub struct Stored<'r> {
    repository: &'r Repository,
    /// By path. Those of a commit are opened as they are asked for.
    folders: RefCell<HashMap<String, Rc<Folder>>>,
    /// An object that cannot be read must not pass for a file that is not there.
    fault: RefCell<Option<Error>>,
}

pub(super) type Folder = BTreeMap<String, Entry>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    kind: Kind,
    /// `None` in the index, for a folder and for a file in conflict.
    id: Option<ObjectId>,
}

impl Entry {
    pub fn new(mode: EntryMode, id: Option<ObjectId>) -> Self {
        let kind = match mode.kind() {
            EntryKind::Tree => Kind::Folder,
            EntryKind::Blob | EntryKind::BlobExecutable => Kind::File,
            EntryKind::Link => Kind::Symlink,
            EntryKind::Commit => Kind::Submodule,
        };
        Self { kind, id }
    }
}

/// Whether an entry at the top of the repository can hold a definition, read or not.
fn is_relevant(name: &[u8]) -> bool {
    str::from_utf8(name)
        .is_ok_and(|name| TOP_FOLDERS.contains(&name) || strays::resembles_definitions(name))
}

impl Repository {
    pub fn at(&self, commit: Commit) -> Result<Stored<'_>> {
        let mut buffer = Vec::new();
        let tree = CommitRefIter::from_bytes(self.object(&commit.0, &mut buffer)?, commit.0.kind())
            .tree_id()
            .map_err(failed(&self.root))?;
        Ok(self.with_top(self.folder(tree, is_relevant)?))
    }

    /// What the next commit would hold.
    pub fn staged(&self) -> Result<Stored<'_>> {
        let (path, hash) = (self.index_path(), self.git.object_hash());
        let index = gix::index::File::at_or_default(path, hash, false, Default::default())
            .map_err(failed(&self.root))?;
        let mut folders: HashMap<String, Folder> = HashMap::from([(String::new(), Folder::new())]);
        for entry in index.entries() {
            let path = entry.path(&index);
            let is_wanted = path.split(|byte| *byte == b'/').next().is_some_and(is_relevant)
                && !entry.flags.contains(Flags::INTENT_TO_ADD);
            let Some(mode) = entry.mode.to_tree_entry_mode().filter(|_| is_wanted) else {
                continue;
            };
            let mut found =
                Entry::new(mode, (entry.stage() == Stage::Unconflicted).then_some(entry.id));
            // A sparse index has whole trees as entries, with a slash after the name.
            let path = path.to_string();
            let mut path = path.trim_end_matches('/');
            while !path.is_empty() {
                let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
                folders.entry(parent.to_owned()).or_default().insert(name.to_owned(), found);
                (path, found) = (parent, Entry { kind: Kind::Folder, id: None });
            }
        }
        let folders = folders.into_iter().map(|(path, folder)| (path, Rc::new(folder))).collect();
        Ok(Stored { repository: self, folders: RefCell::new(folders), fault: RefCell::default() })
    }

    /// `git commit -a` and `git commit PATH` give their hooks a temporary index. One that is not in
    /// this worktree's git directory was meant for another repository.
    fn index_path(&self) -> PathBuf {
        let given = std::env::var_os("GIT_INDEX_FILE").map(|path| canonical(&self.root.join(path)));
        let is_own = |path: &PathBuf| path.parent() == Some(&canonical(self.git.git_dir()));
        given.filter(is_own).unwrap_or_else(|| self.git.index_path())
    }

    pub(super) fn with_top(&self, top: Folder) -> Stored<'_> {
        let folders = HashMap::from([(String::new(), Rc::new(top))]);
        Stored { repository: self, folders: RefCell::new(folders), fault: RefCell::default() }
    }

    fn folder(&self, tree: ObjectId, is_wanted: fn(&[u8]) -> bool) -> Result<Folder> {
        let (mut folder, mut buffer) = (Folder::new(), Vec::new());
        for entry in TreeRefIter::from_bytes(self.object(&tree, &mut buffer)?, tree.kind()) {
            let entry = entry.map_err(failed(&self.root))?;
            if is_wanted(entry.filename) {
                let found = Entry::new(entry.mode, Some(entry.oid.to_owned()));
                folder.insert(entry.filename.to_string(), found);
            }
        }
        Ok(folder)
    }

    /// `None` if it is over `limit`, which is known without unpacking it.
    fn blob(&self, id: ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        if let Some(known) = self.blobs.borrow().get(&id) {
            return Ok((known.len() as u64 <= limit).then(|| known.clone()));
        }
        let header = self.git.try_find_header(id).map_err(failed(&self.root))?;
        if header.ok_or_else(|| self.missing(&id))?.size() > limit {
            return Ok(None);
        }
        let bytes = self.object(&id, &mut Vec::new())?.to_vec();
        self.blobs.borrow_mut().insert(id, bytes.clone());
        Ok(Some(bytes))
    }
}

impl Stored<'_> {
    pub fn saved(&self) -> Result<Saved> {
        self.unless_faulted(Saved::workspace_in(self, &self.repository.root))
    }

    /// `None` if there is no manifest.
    pub fn signatures(&self) -> Result<Option<Bundle>> {
        self.unless_faulted(signatures::read(self))
    }

    /// Where the definitions that are not read would lie in the worktree.
    pub fn strays(&self, set: &Files) -> Result<Vec<PathBuf>> {
        let root: &Path = &self.repository.root;
        self.unless_faulted(strays::at_top(self, set).iter().map(|path| root.join(path)).collect())
    }

    fn unless_faulted<T>(&self, read: T) -> Result<T> {
        self.fault.take().map_or(Ok(read), Err)
    }

    fn or_fault<T>(&self, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.fault.replace(Some(error))).ok()
    }

    fn entry(&self, path: &str) -> Option<Entry> {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        self.folder(parent)?.get(name).copied()
    }

    fn folder(&self, path: &str) -> Option<Rc<Folder>> {
        if let Some(known) = self.folders.borrow().get(path) {
            return Some(known.clone());
        }
        let tree = self.entry(path).filter(|entry| entry.kind == Kind::Folder)?.id?;
        let folder = Rc::new(self.or_fault(self.repository.folder(tree, |_| true))?);
        self.folders.borrow_mut().insert(path.to_owned(), folder.clone());
        Some(folder)
    }
}

impl Source for Stored<'_> {
    fn kind(&self, path: &str) -> Option<Kind> {
        self.entry(path).map(|entry| entry.kind)
    }

    fn names(&self, folder: &str) -> io::Result<Vec<String>> {
        Ok(self.folder(folder).map(|folder| folder.keys().cloned().collect()).unwrap_or_default())
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let entry = self.entry(path).filter(|entry| entry.kind == Kind::File);
        let id = entry.ok_or_else(files::not_regular)?.id;
        let id = id.ok_or_else(|| io::Error::other("it has an unresolved merge conflict"))?;
        let blob = self.or_fault(self.repository.blob(id, limit)).ok_or(io::ErrorKind::NotFound)?;
        blob.ok_or_else(|| files::too_large(limit))
    }
}
