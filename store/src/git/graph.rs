//! Reads commits for a walk, from the commit-graph file where there is one, and orders them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gix::ObjectId;
use gix::objs::CommitRefIter;
use gix::objs::commit::ref_iter::Token;

use super::{Repository, failed};
use crate::Result;

pub(super) struct Graph<'r> {
    repository: &'r Repository,
    file: Option<gix::commitgraph::Graph>,
    /// The commits whose parents a shallow clone left out.
    boundary: Vec<ObjectId>,
    buffer: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub time: i64,
}

impl<'r> Graph<'r> {
    pub fn new(repository: &'r Repository) -> Result<Self> {
        let shallow = repository.git.shallow_commits().map_err(failed(&repository.root))?;
        let mut boundary: Vec<_> = shallow.iter().flat_map(|ids| ids.iter().copied()).collect();
        boundary.sort();
        // The file is only a cache, so one that cannot be read is passed over.
        let file = repository.git.commit_graph_if_enabled().ok().flatten();
        Ok(Self { repository, file, boundary, buffer: Vec::new() })
    }

    pub fn is_cut_off(&self, id: ObjectId) -> bool {
        self.boundary.binary_search(&id).is_ok()
    }

    pub fn node(&mut self, id: ObjectId) -> Result<Node> {
        if let Some(node) = self.cached(id) {
            return Ok(node);
        }
        let mut node = Node { tree: ObjectId::null(id.kind()), parents: Vec::new(), time: 0 };
        let is_cut_off = self.is_cut_off(id);
        let commit = self.repository.object(&id, &mut self.buffer)?;
        for token in CommitRefIter::from_bytes(commit, id.kind()) {
            match token.map_err(failed(&self.repository.root))? {
                Token::Tree { id } => node.tree = id,
                Token::Parent { id } if !is_cut_off => node.parents.push(id),
                Token::Committer { signature } => {
                    node.time = signature.seconds();
                    break;
                }
                _ => {}
            }
        }
        Ok(node)
    }

    fn cached(&self, id: ObjectId) -> Option<Node> {
        let file = self.file.as_ref()?;
        let commit = file.commit_by_id(id)?;
        let parents = commit.iter_parents().map(|at| Some(file.id_at(at.ok()?).to_owned()));
        Some(Node {
            tree: commit.root_tree_id().to_owned(),
            parents: parents.collect::<Option<_>>()?,
            time: commit.committer_timestamp().try_into().ok()?,
        })
    }
}

/// Gives the newest commit first and, of two as new, the one that came first, as git does.
#[derive(Default)]
pub(super) struct Queue {
    heap: BinaryHeap<(i64, Reverse<usize>, ObjectId)>,
    pushed: usize,
}

impl Queue {
    pub fn push(&mut self, id: ObjectId, time: i64) {
        self.pushed += 1;
        self.heap.push((time, Reverse(self.pushed), id));
    }

    pub fn pop(&mut self) -> Option<ObjectId> {
        self.heap.pop().map(|(.., id)| id)
    }

    pub fn waiting(&self) -> impl Iterator<Item = ObjectId> {
        self.heap.iter().map(|(.., id)| *id)
    }
}
