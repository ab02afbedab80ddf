//! The graph and the memory files in the form that searches read, which is cached.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::cache::{self, Stamp};
use super::concepts::{Id, Vocabulary};
use super::documents::Kind;
use super::graph::{GRAPH, Graph, INDEX, Stored, damaged, local_path, strings, text_in};
use super::markdown::one_line;
use super::memories::gist;
use super::memory::{Memory, MemoryType};
use super::{FOLDER, Project, TaskStatus, words};

const CACHE: &str = "knowledge";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GraphHealth {
    pub state: GraphState,
    pub version: Option<String>,
    pub last_updated: Option<String>,
    pub nodes: usize,
    pub edges: usize,
    /// Those without a node too.
    pub memories: usize,
    pub tasks: usize,
    /// In the index.
    pub concepts: usize,
    /// Memory files that have no node.
    pub unindexed_memories: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GraphState {
    #[default]
    Missing,
    Sound,
    Damaged(String),
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Knowledge<'a> {
    summary: Summary,
    pub vocabulary: Vocabulary,
    #[serde(borrow)]
    pub nodes: Vec<Node<'a>>,
    /// Oldest first.
    #[serde(borrow)]
    pub memories: Vec<Entry<'a>>,
}

/// Comes first, so that it can be read alone.
#[derive(Default, Serialize, Deserialize)]
struct Summary {
    /// The graph, each folder of memories, and each memory file that has no node.
    sources: Vec<(String, Stamp)>,
    problems: Vec<String>,
    health: GraphHealth,
}

type Text<'a> = std::borrow::Cow<'a, str>;

/// What the graph says of a document.
#[derive(Serialize, Deserialize)]
pub(super) struct Node<'a> {
    pub kind: Kind,
    #[serde(borrow)]
    pub id: Text<'a>,
    /// Empty if it gives none.
    #[serde(borrow)]
    pub path: Text<'a>,
    #[serde(borrow)]
    pub title: Text<'a>,
    #[serde(borrow)]
    pub heading: Text<'a>,
    pub status: TaskStatus,
    pub tags: Vec<Id>,
}

/// What ranking needs of a memory. The rest is decoded for the few that are shown.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry<'a> {
    pub kind: MemoryType,
    pub is_live: bool,
    pub has_contradiction: bool,
    pub confidence: f64,
    pub tags: Vec<Id>,
    /// The concepts that its words stand for.
    pub mentions: Vec<Id>,
    #[serde(borrow)]
    pub words: Text<'a>,
    #[serde(borrow, serialize_with = "as_bytes")]
    whole: std::borrow::Cow<'a, [u8]>,
}

fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

impl Entry<'_> {
    pub fn whole(&self) -> Option<Memory> {
        postcard::from_bytes(&self.whole).ok()
    }
}

/// Gives nodes their concepts: their own, and those that the index lists them under.
struct Tagger {
    vocabulary: Vocabulary,
    indexed: HashMap<String, Vec<Id>>,
}

impl Tagger {
    fn new(graph: Option<&mut Graph>) -> Self {
        let mut indexed = HashMap::<String, Vec<Id>>::new();
        let Some(graph) = graph else { return Self { vocabulary: Vocabulary::new(&[]), indexed } };
        let mut vocabulary = graph.vocabulary();
        for (name, ids) in graph.root.object(INDEX).into_iter().flat_map(|index| index.entries()) {
            let concept = vocabulary.learn(name);
            strings(&ids).into_iter().for_each(|id| indexed.entry(id).or_default().push(concept));
        }
        Self { vocabulary, indexed }
    }

    fn tags(&mut self, id: &str, own: &[String]) -> Vec<Id> {
        let mut tags: IndexSet<_> = own.iter().map(|name| self.vocabulary.learn(name)).collect();
        tags.extend(self.indexed.get(id).into_iter().flatten());
        tags.into_iter().collect()
    }

    fn nodes(&mut self, graph: &mut Graph, kind: Kind) -> Vec<Node<'static>> {
        let nodes = graph.nodes(kind.bucket()).into_iter().map(|(id, node)| {
            let title = one_line(text_in(&node, &["title", "label", "name"]).unwrap_or(&id));
            Node {
                kind,
                path: local_path(&node, FOLDER).unwrap_or_default().into(),
                heading: words::run(&format!("{title} {id}")).into(),
                title: title.into(),
                status: TaskStatus::named(node["status"].as_str().unwrap_or_default()),
                tags: self.tags(&id, &strings(&node["concepts"])),
                id: id.into(),
            }
        });
        nodes.collect()
    }
}

fn health_of(graph: &mut Graph) -> GraphHealth {
    let text = |key: &str| graph.root.get(key)?.as_str().map(one_line);
    GraphHealth {
        state: GraphState::Sound,
        version: text("version"),
        last_updated: graph.date_key().and_then(text),
        nodes: graph.node_count(),
        edges: graph.edge_count(),
        tasks: graph.count(Kind::Task.bucket()),
        concepts: graph.root.object(INDEX).map_or(0, |index| index.len()),
        ..GraphHealth::default()
    }
}

impl Project {
    pub fn graph_health(&self) -> GraphHealth {
        cache::decode::<Summary>(&self.encoded_knowledge()).unwrap_or_default().health
    }

    pub(super) fn with_knowledge<T>(&self, use_it: impl FnOnce(&Knowledge) -> T) -> T {
        if let Some(knowledge) = cache::decode(&self.encoded_knowledge()) {
            return use_it(&knowledge);
        }
        // The cache is damaged past its summary.
        use_it(&cache::decode(&self.derive_knowledge()).unwrap_or_default())
    }

    fn encoded_knowledge(&self) -> Rc<Vec<u8>> {
        if let Some(known) = self.knowledge.borrow().clone() {
            return known;
        }
        let file = self.cache.read(CACHE);
        let is_current = |summary: &Summary| {
            let is_same =
                |(path, stamp): &(String, Stamp)| Stamp::at(&self.root.join(path)) == *stamp;
            !summary.sources.is_empty() && summary.sources.iter().all(is_same)
        };
        let Some(summary) = cache::decode(&file).filter(is_current) else {
            return self.derive_knowledge();
        };
        self.problems.borrow_mut().extend(summary.problems);
        self.knowledge.borrow_mut().insert(Rc::new(file)).clone()
    }

    fn derive_knowledge(&self) -> Rc<Vec<u8>> {
        let earlier_problems = self.problems.take();
        let (mut sources, mut is_settled) = (Vec::new(), true);
        let mut note = |path: &str| {
            let stamp = Stamp::at(&self.root.join(path));
            is_settled &= stamp.is_settled();
            sources.push((path.to_owned(), stamp));
        };
        note(GRAPH);
        let mut health = GraphHealth::default();
        let mut stored = self.graph().unwrap_or_else(|error| {
            health.state = GraphState::Damaged(error.to_string());
            self.tolerate(Err(error)).unwrap_or(Stored::Missing)
        });
        let stock = self.stock(&mut stored, &mut note);
        let mut graph = match stored {
            Stored::Missing => None,
            Stored::Sound(graph) => Some(graph),
            Stored::Damaged { why, .. } => {
                health.state = GraphState::Damaged(why.clone());
                self.tolerate(Err(damaged(&why)))
            }
        };
        let (mut tagger, mut nodes) = (Tagger::new(graph.as_mut()), Vec::new());
        if let Some(graph) = &mut graph {
            health = health_of(graph);
            nodes.extend(Kind::ALL.into_iter().flat_map(|kind| tagger.nodes(graph, kind)));
        }
        (health.memories, health.unindexed_memories) = (stock.memories.len(), stock.unindexed);

        // Tags add to the vocabulary, which must be whole before any words are looked up in it.
        let tags: Vec<_> =
            stock.memories.iter().map(|it| tagger.tags(&it.id, &it.concepts)).collect();
        let vocabulary = tagger.vocabulary;
        let entry = |(memory, tags): (&Memory, _)| {
            let words: Vec<_> = words::of(&gist(memory)).collect();
            Entry {
                kind: memory.kind,
                is_live: memory.is_live(),
                has_contradiction: memory.contradiction.is_some(),
                confidence: memory.confidence,
                tags,
                mentions: vocabulary.mentions(&words).iter().map(|it| it.concept).collect(),
                words: words::join(words).into(),
                whole: postcard::to_vec(memory).unwrap_or_default().into(),
            }
        };
        let memories = stock.memories.iter().zip(tags).map(entry).collect();

        let problems = Vec::from_iter(self.problems.borrow().clone());
        self.problems.borrow_mut().extend(earlier_problems);
        let summary = Summary { sources, problems, health };
        let file = cache::encode(&Knowledge { summary, vocabulary, nodes, memories });
        if is_settled {
            self.cache.write(CACHE, &file);
        }
        self.knowledge.borrow_mut().insert(Rc::new(file)).clone()
    }
}
