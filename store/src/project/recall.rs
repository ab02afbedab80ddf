//! Picks the memories that are worth a model's attention.

use nav_engine::value::prefix;
use serde::Serialize;

use super::documents::Kind;
use super::knowledge::{Entry, Knowledge};
use super::rank::{Candidate, Ranker, keep_best};
use super::search::Group;
use super::{Memory, Project, TaskStatus};

/// They say what to do, and nothing of what it is done to.
const WORDS_OF_ANY_REQUEST: &str = "add build change clean code create delete fix get implement \
    improve let like make more need new now refactor remove set update use want work write";

/// As many as a session's start lists.
const MOST_TASKS: usize = 20;
const MARKER_BYTES: usize = 3000;

/// How much more the work in hand counts than a task that waits.
const IN_HAND: f32 = 4.0;

#[derive(Clone, Debug, Default, Serialize)]
pub struct SessionMemories {
    pub relevant: Vec<Memory>,
    pub recent: Vec<Memory>,
}

impl Knowledge<'_> {
    /// The memories that `wanted` accepts and `ranker` matches, best first.
    pub fn ranked(
        &self,
        ranker: &Ranker,
        limit: usize,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Group<Memory> {
        let candidates = self.memories.iter().map(|entry| match wanted(entry) {
            true => Candidate {
                heading: &entry.words,
                body: "",
                tags: &entry.tags,
                mentions: Some(&entry.mentions),
            },
            false => Candidate::default(),
        });
        let scores = ranker.scores(candidates);
        Group { total: scores.len(), best: self.whole(self.best(scores, limit)) }
    }

    /// Among equals, the surer one wins, and then the newer.
    fn best(&self, mut scores: Vec<(usize, f32)>, limit: usize) -> Vec<usize> {
        let confidence = |position: usize| self.memories[position].confidence;
        keep_best(&mut scores, limit, |one, other| {
            (other.1.total_cmp(&one.1))
                .then_with(|| confidence(other.0).total_cmp(&confidence(one.0)))
                .then(other.0.cmp(&one.0))
        });
        scores.into_iter().map(|(position, _)| position).collect()
    }

    fn whole(&self, positions: impl IntoIterator<Item = usize>) -> Vec<Memory> {
        positions.into_iter().filter_map(|position| self.memories[position].whole()).collect()
    }

    fn live(&self) -> impl DoubleEndedIterator<Item = (usize, &Entry<'_>)> {
        self.memories.iter().enumerate().filter(|(_, entry)| entry.is_live)
    }
}

impl Project {
    /// At most `limit` in all. Some places always go to the newest memories, so that a new pitfall
    /// comes up whatever it is about.
    pub fn session_memories(&self, limit: usize) -> SessionMemories {
        self.with_knowledge(|knowledge| {
            let weights = self.concepts_in_play(knowledge);
            let overlap = |entry: &Entry| {
                let mentioned = entry.mentions.iter().filter(|id| !entry.tags.contains(id)).take(1);
                let sum: f32 =
                    entry.tags.iter().chain(mentioned).filter_map(|id| weights.get(*id)).sum();
                // A memory with every tag is about nothing in particular.
                sum / (entry.tags.len().max(1) as f32).sqrt()
            };
            let scores = knowledge.live().map(|(position, entry)| (position, overlap(entry)));
            let scores = scores.filter(|(_, score)| *score > 0.0).collect();
            let relevant = knowledge.best(scores, limit - limit / 2);
            let newest = knowledge.live().rev().map(|(position, _)| position);
            let recent = newest.filter(|it| !relevant.contains(it)).take(limit - relevant.len());
            SessionMemories { recent: knowledge.whole(recent), relevant: knowledge.whole(relevant) }
        })
    }

    /// A weight for each concept, from the open tasks and the active marker.
    fn concepts_in_play(&self, knowledge: &Knowledge) -> Vec<f32> {
        let mut weights = vec![0.0_f32; knowledge.vocabulary.len()];
        let mut weigh = |kind: Kind, path: &str, text: &str, weight: f32| {
            let id = kind.id(path);
            let node = knowledge.nodes.iter().find(|node| node.kind == kind && node.id == id);
            let tags = node.map_or(&[][..], |node| &node.tags).iter().map(|id| (*id, weight / 2.0));
            let mentioned =
                knowledge.vocabulary.found_in(text, 1).into_iter().map(|id| (id, weight));
            for (id, weight) in tags.chain(mentioned) {
                weights.get_mut(id).into_iter().for_each(|old| *old = old.max(weight));
            }
        };
        for task in self.open_tasks().take(MOST_TASKS) {
            let weight = if task.status == TaskStatus::InProgress { IN_HAND } else { 1.0 };
            weigh(Kind::Task, &task.path, &task.title, weight);
        }
        if let Some(marker) = self.active_marker() {
            weigh(Kind::Marker, &marker.path, prefix(&marker.text, MARKER_BYTES), IN_HAND);
        }
        weights
    }

    /// The live memories that bear on a prompt, best first.
    pub fn recall(&self, prompt: &str, limit: usize) -> Vec<Memory> {
        self.with_knowledge(|knowledge| {
            let ranker = Ranker::new(prompt, WORDS_OF_ANY_REQUEST, &knowledge.vocabulary);
            knowledge.ranked(&ranker, limit, |entry| entry.is_live).best
        })
    }

    /// How contradictions like the one in `text` were resolved. With no text, the newest of them all.
    pub fn resolutions(&self, text: &str, limit: usize) -> Vec<Memory> {
        self.with_knowledge(|knowledge| {
            if text.trim().is_empty() {
                let newest = knowledge.live().rev().filter(|(_, entry)| entry.has_contradiction);
                return knowledge.whole(newest.map(|(position, _)| position).take(limit));
            }
            let ranker = Ranker::new(text, WORDS_OF_ANY_REQUEST, &knowledge.vocabulary);
            knowledge.ranked(&ranker, limit, |entry| entry.is_live && entry.has_contradiction).best
        })
    }
}
