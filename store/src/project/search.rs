//! Answers "What do we know about X?".

use std::fmt;

use serde::Serialize;

use super::documents::{Document, Kind};
use super::graph::Finder;
use super::knowledge::{Entry, Knowledge, Node};
use super::markdown::shortened;
use super::rank::{Candidate, Ranker, keep_best};
use super::{Memory, MemoryType, Project, TaskStatus};

const LINE_BYTES: usize = 400;

#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub text: &'a str,
    /// For each kind of result.
    pub limit: usize,
    /// Memories of this type, and no documents.
    pub only: Option<MemoryType>,
    /// Resolved memories too.
    pub resolved: bool,
}

impl<'a> Query<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, limit: 5, only: None, resolved: false }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Found {
    /// Those that the query's words stand for.
    pub concepts: Vec<String>,
    pub memories: Group<Memory>,
    pub tasks: Group<Hit>,
    pub sops: Group<Hit>,
    pub system: Group<Hit>,
    pub markers: Group<Hit>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Group<T> {
    /// How many match.
    pub total: usize,
    pub best: Vec<T>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Hit {
    pub id: String,
    pub title: String,
    /// `None` if the graph knows it but its file is not here.
    pub path: Option<String>,
    pub status: Option<TaskStatus>,
}

/// A document, its node, or both.
type Known<'a> = (Option<&'a Document<'a>>, Option<&'a Node<'a>>);

fn paired<'a>(kind: Kind, documents: &'a [Document], knowledge: &'a Knowledge) -> Vec<Known<'a>> {
    let mut nodes: Vec<_> = knowledge.nodes.iter().filter(|it| it.kind == kind).map(Some).collect();
    let named = nodes.iter().flatten().enumerate();
    let finder =
        Finder::new(kind, named.map(|(at, it)| (at, (*it.id).into(), Some((*it.path).into()))));
    let positions = finder.pair(&documents.iter().map(|it| &*it.path).collect::<Vec<_>>());
    let with_node = |(document, position): (_, Option<usize>)| {
        (Some(document), position.and_then(|position| nodes[position].take()))
    };
    let mut known: Vec<_> = documents.iter().zip(positions).map(with_node).collect();
    known.extend(nodes.into_iter().flatten().map(|node| (None, Some(node))));
    known
}

fn hit(kind: Kind, known: Known) -> Option<Hit> {
    let (id, title, status) = match known {
        (Some(document), _) => (kind.id(&document.path), &document.title, document.status),
        (None, node) => (node?.id.clone(), &node?.title, node?.status),
    };
    Some(Hit {
        id: id.into_owned(),
        title: title.to_string(),
        path: known.0.map(|document| document.path.to_string()),
        status: (kind == Kind::Task).then_some(status),
    })
}

fn ranked(kind: Kind, known: &[Known], ranker: &Ranker, limit: usize) -> Group<Hit> {
    let mut scores = ranker.scores(known.iter().map(|(document, node)| Candidate {
        heading:
            (document.map(|it| &*it.heading).or(node.map(|it| &*it.heading))).unwrap_or_default(),
        body: document.map_or("", |document| &document.words),
        tags: node.map_or(&[], |node| &node.tags),
        mentions: None,
    }));
    let total = scores.len();
    // Names carry a number or a date, so among equals the last by name is the newest.
    let name = |position: usize| known[position].0.map(|document| &document.path);
    keep_best(&mut scores, limit, |one, other| {
        other
            .1
            .total_cmp(&one.1)
            .then_with(|| name(other.0).cmp(&name(one.0)))
            .then(one.0.cmp(&other.0))
    });
    Group { total, best: scores.iter().filter_map(|(at, _)| hit(kind, known[*at])).collect() }
}

impl Project {
    /// Documents are searched as they are on disk, whether or not the graph knows them.
    pub fn search(&self, query: &Query) -> Found {
        self.with_knowledge(|knowledge| {
            let ranker = Ranker::new(query.text, "", &knowledge.vocabulary);
            let is_wanted = |entry: &Entry| {
                (entry.is_live || query.resolved)
                    && query.only.is_none_or(|kind| kind == entry.kind)
            };
            let [tasks, sops, system, markers] = Kind::ALL.map(|kind| match query.only {
                Some(_) => Group::default(),
                None => self.with_documents(kind, |documents| {
                    ranked(kind, &paired(kind, documents, knowledge), &ranker, query.limit)
                }),
            });
            let concepts = knowledge.vocabulary.names(ranker.concepts());
            let memories = knowledge.ranked(&ranker, query.limit, is_wanted);
            Found { concepts, memories, tasks, sops, system, markers }
        })
    }
}

impl Found {
    pub fn is_empty(&self) -> bool {
        let documents = [&self.tasks, &self.sops, &self.system, &self.markers];
        self.memories.total == 0 && documents.iter().all(|group| group.total == 0)
    }
}

impl Memory {
    /// Its line in a list, with its id and any contradiction that it resolves.
    pub fn line(&self) -> String {
        let short = Self { summary: shortened(&self.summary, LINE_BYTES), ..self.clone() };
        let state = if self.is_live() { "" } else { ", resolved" };
        let notes = [
            ("contradiction", &self.contradiction),
            ("separation", &self.separation),
            ("principle", &self.principle),
            ("superseded by", &self.superseded_by),
        ];
        let notes = notes.iter().filter_map(|(name, text)| {
            Some(format!("; {name}: {}", shortened(text.as_ref()?, LINE_BYTES / 2)))
        });
        format!("{short} [{}{state}]{}", shortened(&self.id, LINE_BYTES), notes.collect::<String>())
    }
}

impl Hit {
    fn line(&self) -> String {
        let status = self.status.map(|status| format!(" [{status}]")).unwrap_or_default();
        let place = self.path.clone().unwrap_or_else(|| format!("{}, in the graph only", self.id));
        format!(
            "{}{status} ({})",
            shortened(&self.title, LINE_BYTES / 2),
            shortened(&place, LINE_BYTES)
        )
    }
}

impl<T> Group<T> {
    fn section(&self, name: &str, line: impl Fn(&T) -> String) -> Option<String> {
        let (shown, total) = (self.best.len(), self.total);
        let count = if shown < total { format!("{shown} of {total}") } else { total.to_string() };
        let lines: String = self.best.iter().map(|item| format!("- {}\n", line(item))).collect();
        (total > 0).then(|| format!("## {name} ({count})\n{lines}"))
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = [
            self.memories.section("Memories", Memory::line),
            self.tasks.section("Tasks", Hit::line),
            self.sops.section("SOPs", Hit::line),
            self.system.section("System docs", Hit::line),
            self.markers.section("Markers", Hit::line),
        ];
        f.write_str(&sections.into_iter().flatten().collect::<Vec<_>>().join("\n"))
    }
}
