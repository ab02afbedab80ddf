//! The commits that changed a set, found as `git log -- PATH` finds them.

use std::ops::ControlFlow;
use std::sync::Arc;

use gix::ObjectId;
use gix::hashtable::{HashMap, HashSet};
use gix::objs::TreeRefIter;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use nav_engine::Files;

use super::graph::{Graph, Node, Queue};
use super::stored::Entry;
use super::{Commit, Repository, failed};
use crate::Result;
use crate::sources::TOP_FOLDERS;

/// Root trees are stored as long chains of deltas, and the cache has to hold a few chains. Any more
/// is slower, since fresh memory costs a page fault where reused memory does not.
const CACHED_TREES: usize = 256;
const CACHE_BYTES: (usize, usize) = (512 << 10, 128 << 20);
/// Enough versions of the set for every branch that is being walked at one time.
const MOST_KEPT: usize = 64;

/// A commit whose set is not that of any parent.
pub struct Revision {
    pub commit: Commit,
    pub subject: String,
    pub author: String,
    pub email: String,
    /// When it was written, in ISO 8601 with the author's offset.
    pub date: String,
    pub files: Arc<Files>,
    /// The set of each parent. A first commit has one, which is empty.
    pub parents: Vec<Arc<Files>>,
    /// The clone is shallow and ends here, so what this commit itself changed is unknown.
    pub is_cut_off: bool,
}

/// A commit's [`TOP_FOLDERS`]. Two commits with the same have the same set.
type Tops = [Option<Entry>; TOP_FOLDERS.len()];

struct Walk<'r> {
    repository: &'r Repository,
    graph: Graph<'r>,
    queue: Queue,
    queued: HashSet<ObjectId>,
    waiting: HashMap<ObjectId, (Node, Tops)>,
    sets: Vec<(Tops, Arc<Files>)>,
    buffer: Vec<u8>,
}

impl Repository {
    /// Visits the revisions behind `tip`, newest first.
    pub fn history(
        &mut self,
        tip: Commit,
        mut visit: impl FnMut(Revision) -> ControlFlow<()>,
    ) -> Result<()> {
        let tree = Graph::new(self)?.node(tip.0)?.tree;
        let bytes = self.object(&tree, &mut Vec::new())?.len() * CACHED_TREES;
        let bytes = bytes.clamp(CACHE_BYTES.0, CACHE_BYTES.1);
        self.git.objects.set_pack_cache(move || Box::new(MemoryCappedHashmap::new(bytes)));
        let mut walk = Walk {
            repository: self,
            graph: Graph::new(self)?,
            queue: Queue::default(),
            queued: HashSet::default(),
            waiting: HashMap::default(),
            sets: Vec::new(),
            buffer: Vec::new(),
        };
        let first = walk.read(tip.0)?;
        walk.follow(tip.0, first);
        while let Some(id) = walk.queue.pop() {
            if walk.step(id)?.is_some_and(|revision| visit(revision).is_break()) {
                break;
            }
        }
        Ok(())
    }
}

impl Walk<'_> {
    fn step(&mut self, id: ObjectId) -> Result<Option<Revision>> {
        let Some((node, tops)) = self.waiting.remove(&id) else { return Ok(None) };
        let mut parents = Vec::new();
        for parent in node.parents {
            let read = self.read(parent)?;
            // All that this commit has came from that parent, so no other side can explain it.
            if read.1 == tops {
                self.follow(parent, read);
                return Ok(None);
            }
            parents.push((parent, read));
        }
        let (files, mut sets) = (self.set(tops)?, Vec::new());
        for (parent, read) in parents {
            sets.push(self.set(read.1)?);
            self.follow(parent, read);
        }
        if sets.is_empty() {
            sets.push(Arc::default());
        }
        if sets.contains(&files) { Ok(None) } else { self.describe(id, files, sets).map(Some) }
    }

    fn follow(&mut self, id: ObjectId, read: (Node, Tops)) {
        if self.queued.insert(id) {
            self.queue.push(id, read.0.time);
            self.waiting.insert(id, read);
        }
    }

    fn read(&mut self, id: ObjectId) -> Result<(Node, Tops)> {
        if let Some(known) = self.waiting.get(&id) {
            return Ok(known.clone());
        }
        let (node, mut tops) = (self.graph.node(id)?, Tops::default());
        let tree = self.repository.object(&node.tree, &mut self.buffer)?;
        for entry in TreeRefIter::from_bytes(tree, id.kind()) {
            let entry = entry.map_err(failed(&self.repository.root))?;
            // Entries are sorted, and the wanted names start with a dot.
            if entry.filename.first() > Some(&b'.') {
                break;
            }
            if let Some(at) = TOP_FOLDERS.iter().position(|name| entry.filename == name) {
                tops[at] = Some(Entry::new(entry.mode, Some(entry.oid.to_owned())));
            }
        }
        Ok((node, tops))
    }

    fn set(&mut self, tops: Tops) -> Result<Arc<Files>> {
        if let Some((_, files)) = self.sets.iter().rfind(|(known, _)| *known == tops) {
            return Ok(files.clone());
        }
        let present = |(name, entry): (&&str, Option<Entry>)| Some((name.to_string(), entry?));
        let top = TOP_FOLDERS.iter().zip(tops).filter_map(present).collect();
        let files = Arc::new(self.repository.with_top(top).saved()?.files);
        if self.sets.len() == MOST_KEPT {
            self.sets.remove(0);
        }
        self.sets.push((tops, files.clone()));
        Ok(files)
    }

    fn describe(
        &self,
        id: ObjectId,
        files: Arc<Files>,
        parents: Vec<Arc<Files>>,
    ) -> Result<Revision> {
        let root = &self.repository.root;
        let commit = self.repository.git.find_commit(id).map_err(failed(root))?;
        let author = commit.author().map_err(failed(root))?;
        let time = author.time().unwrap_or_default();
        Ok(Revision {
            commit: Commit(id),
            subject: commit.message().map_err(failed(root))?.summary().to_string(),
            author: author.name.to_string(),
            email: author.email.to_string(),
            date: time.format_or_unix(gix::date::time::format::ISO8601_STRICT),
            files,
            parents,
            is_cut_off: self.graph.is_cut_off(id),
        })
    }
}
