//! Tells an old branch from new work, at a cost that does not grow with the history.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use gix::ObjectId;
use nav_trust::Digest;

use super::graph::{Graph, Node, Queue};
use super::{Commit, Repository};
use crate::Result;

/// Prompts and `status` wait for this walk, so past this many commits their dates decide.
const MOST_VISITS: usize = 128;

const FROM_HEAD: u8 = 1;
const FROM_OTHER: u8 = 2;
const FROM_BOTH: u8 = FROM_HEAD | FROM_OTHER;
/// An ancestor of a common ancestor, and so not where the two parted.
const BEHIND: u8 = 4;

struct Walk<'r> {
    graph: Graph<'r>,
    queue: Queue,
    seen: HashMap<ObjectId, (Node, u8)>,
}

impl Repository {
    /// Whether `HEAD` has the set `digest` from an ancestor of `running`. A branch with commits of
    /// its own does if they left the set alone; a revert that follows `running` does not.
    pub fn is_older(&self, digest: Digest, running: Commit) -> Result<bool> {
        let holds = |id| Ok::<_, crate::Error>(self.at(Commit(id))?.saved()?.digest() == digest);
        let Some(head) = self.head()?.filter(|head| *head != running) else { return Ok(false) };
        if !holds(head.0)? {
            return Ok(false);
        }
        for fork in self.forks(head.0, running.0)? {
            if fork == head.0 || holds(fork)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The commits at which `head` left the history of `other`. None if it has all of that history.
    fn forks(&self, head: ObjectId, other: ObjectId) -> Result<Vec<ObjectId>> {
        let mut walk =
            Walk { graph: Graph::new(self)?, queue: Queue::default(), seen: HashMap::new() };
        walk.mark(head, FROM_HEAD)?;
        walk.mark(other, FROM_OTHER)?;
        let mut forks = Vec::new();
        for _ in 0..MOST_VISITS {
            if walk.marks(other) & FROM_HEAD != 0 {
                break;
            }
            let is_open = walk.queue.waiting().any(|id| walk.marks(id) & BEHIND == 0);
            let Some(id) = walk.queue.pop().filter(|_| is_open) else { break };
            let (node, mut marks) = walk.seen[&id].clone();
            if marks == FROM_BOTH {
                forks.push(id);
                marks |= BEHIND;
            }
            node.parents.iter().try_for_each(|parent| walk.mark(*parent, marks))?;
        }
        if walk.marks(other) & FROM_HEAD != 0 {
            return Ok(Vec::new());
        }
        forks.retain(|fork| walk.marks(*fork) & BEHIND == 0);
        // Where the walk was cut short, what `head` had come to stands in for the fork, provided
        // that all of it is too old to follow `other`.
        let open: Vec<_> = (walk.queue.waiting())
            .filter(|id| walk.marks(*id) & (FROM_HEAD | BEHIND) == FROM_HEAD)
            .collect();
        let time = |id: &ObjectId| walk.seen[id].0.time;
        if forks.is_empty() && open.iter().all(|id| time(id) < time(&other)) {
            forks.extend(open.into_iter().max_by_key(time));
        }
        Ok(forks)
    }
}

impl Walk<'_> {
    fn marks(&self, id: ObjectId) -> u8 {
        self.seen.get(&id).map_or(0, |(_, marks)| *marks)
    }

    /// A commit that gains a mark is visited again, to pass it on.
    fn mark(&mut self, id: ObjectId, new: u8) -> Result<()> {
        let (node, marks) = match self.seen.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert((self.graph.node(id)?, 0)),
        };
        if *marks | new != *marks {
            *marks |= new;
            self.queue.push(id, node.time);
        }
        Ok(())
    }
}
