//! `knowledge/graph.json`, in every shape that real ones have. What is not understood is kept.
//!
//! No path in it is ever opened. Files are found by listing the folder, and a node's path only says
//! which of them it stands for.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::Value;

use super::concepts::Vocabulary;
use super::documents::Kind;
use super::folder::{file_name, invalid};
use super::json::Container;
use super::memory::{Memory, number_of};
use super::salvage::json_at;
use super::{FOLDER, Project, TaskStatus, conflict};
use crate::{Error, Result};

pub(super) const KNOWLEDGE: &str = ".agent/knowledge";
pub(super) const GRAPH: &str = ".agent/knowledge/graph.json";
pub(super) const MEMORY_BUCKET: &str = "memories";
pub(super) const INDEX: &str = "concept_index";
pub(super) const PATH_KEYS: &[&str] = &["path", "file", "memory_file"];

const LARGEST: u64 = 64 << 20;

const EMPTY: &str = r#"{
  "version": "1.0.0",
  "last_updated": null,
  "stats": {},
  "nodes": {
    "tasks": {},
    "system": {},
    "sops": {},
    "markers": {},
    "concepts": {},
    "memories": {},
    "files": {}
  },
  "edges": [],
  "concept_index": {}
}
"#;

pub(super) enum Stored {
    Missing,
    Sound(Graph),
    Damaged { bytes: Vec<u8>, why: String },
}

pub(super) struct Graph {
    pub root: Container,
    /// The text before and after `root`.
    margins: [String; 2],
    /// What is on disk, if this came from there.
    saved: Option<String>,
}

/// The first of `keys` that holds some text.
pub(super) fn text_in<'a>(node: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().filter_map(|key| node[key].as_str()).find(|text| !text.trim().is_empty())
}

pub(super) fn strings(list: &Value) -> Vec<String> {
    let items = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// A node's path as it would be in this checkout. It may have been written on another machine.
pub(super) fn local_path(node: &Value, base: &str) -> Option<String> {
    let path = text_in(node, PATH_KEYS)?.replace('\\', "/");
    Some(match path.rfind(&format!("{FOLDER}/")) {
        Some(start) => path[start..].to_owned(),
        None => format!("{base}/{}", path.trim_start_matches("./")),
    })
}

pub(super) fn damaged(why: &str) -> Error {
    invalid(GRAPH, format!("{why}; `nav memory rebuild` restores it and keeps a copy"))
}

impl Graph {
    pub fn empty() -> Result<Self> {
        Self::parse(EMPTY).map_err(|why| damaged(&why))
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let body = text.trim_start_matches('\u{feff}').trim_start();
        let margins = [&text[..text.len() - body.len()], &body[body.trim_end().len()..]];
        let mut root =
            Container::parse(body.trim_end()).map_err(|error| match conflict::sides(text) {
                Some(_) => "it holds merge-conflict markers".to_owned(),
                None => format!("it is not valid JSON: {error}"),
            })?;
        let is_misshapen = |parent: &mut Container, key| {
            parent.object(key).is_none() && parent.get(key).is_some_and(|it| !it.is_null())
        };
        if !root.is_object() {
            return Err("it is not a JSON object".to_owned());
        }
        if is_misshapen(&mut root, "nodes")
            || root.object("nodes").is_some_and(|nodes| is_misshapen(nodes, MEMORY_BUCKET))
        {
            return Err("its nodes are not objects keyed by id".to_owned());
        }
        Ok(Self { root, margins: margins.map(str::to_owned), saved: None })
    }

    fn text(&self) -> String {
        format!("{}{}{}", self.margins[0], self.root, self.margins[1])
    }

    pub fn bucket(&mut self, name: &str) -> Option<&mut Container> {
        self.root.object("nodes")?.object(name)
    }

    pub fn ensure_bucket(&mut self, name: &str) -> Option<&mut Container> {
        self.root.ensure_object("nodes")?.ensure_object(name)
    }

    pub fn nodes(&mut self, bucket: &str) -> Vec<(String, Value)> {
        let entries = self.bucket(bucket).into_iter().flat_map(|bucket| bucket.entries());
        entries.map(|(id, node)| (id.to_owned(), node)).collect()
    }

    /// An id that two memories have, as when a conflict was settled by keeping both sides.
    pub fn repeated_id(&mut self) -> Option<String> {
        let mut seen = HashSet::new();
        self.bucket(MEMORY_BUCKET)?.keys().find(|id| !seen.insert(*id)).map(str::to_owned)
    }

    pub fn vocabulary(&mut self) -> Vocabulary {
        let declare = |(id, node): (String, Value)| {
            let name = text_in(&node, &["name", "label"]).map(str::to_owned);
            (id, name.into_iter().chain(strings(&node["aliases"])).collect())
        };
        let declared: Vec<_> = self.nodes("concepts").into_iter().map(declare).collect();
        let mut vocabulary = Vocabulary::new(&declared);
        for name in self.root.object(INDEX).into_iter().flat_map(|index| index.keys()) {
            vocabulary.learn(name);
        }
        vocabulary
    }

    pub fn count(&mut self, bucket: &str) -> usize {
        self.bucket(bucket).map_or(0, |bucket| bucket.len())
    }

    pub fn node_count(&mut self) -> usize {
        let Some(nodes) = self.root.object("nodes") else { return 0 };
        (0..nodes.len()).filter_map(|position| Some(nodes.open_at(position)?.len())).sum()
    }

    pub fn edge_count(&mut self) -> usize {
        self.root.array("edges").map_or(0, |edges| edges.len())
    }

    /// Where this graph says when it was last changed.
    pub fn date_key(&self) -> Option<&'static str> {
        ["last_updated", "updated"].into_iter().find(|key| self.root.position(key).is_some())
    }

    pub fn add_memory(&mut self, memory: &Memory) {
        if let Some(bucket) = self.ensure_bucket(MEMORY_BUCKET) {
            bucket.push(&memory.id, &memory.to_node());
        }
        self.index([(memory.id.clone(), memory.concepts.clone())]);
    }

    /// Lists each id under its concepts. A graph without an index gets none, as it would be partial.
    pub fn index(&mut self, nodes: impl IntoIterator<Item = (String, Vec<String>)>) {
        let Some(index) = self.root.object(INDEX) else { return };
        let mut by_concept = IndexMap::<String, Vec<String>>::new();
        for (id, concepts) in nodes {
            concepts.into_iter().for_each(|it| by_concept.entry(it).or_default().push(id.clone()));
        }
        for (concept, ids) in by_concept {
            let mut known: HashSet<_> =
                strings(&index.get(&concept).unwrap_or_default()).into_iter().collect();
            if let Some(list) = index.ensure_array(&concept) {
                ids.iter()
                    .filter(|id| known.insert((*id).clone()))
                    .for_each(|id| list.push("", id));
            }
        }
    }

    /// Takes a memory off the lists of those of `concepts` that its node does not have.
    pub fn unindex(&mut self, id: &str, concepts: &[String]) {
        let node = self.bucket(MEMORY_BUCKET).and_then(|bucket| bucket.get(id));
        let own = strings(&node.unwrap_or_default()["concepts"]);
        for concept in concepts.iter().filter(|concept| !own.contains(concept)) {
            let Some(list) = self.root.object(INDEX).and_then(|it| it.array(concept)) else {
                continue;
            };
            let position = list.entries().position(|(_, listed)| listed == id);
            position.into_iter().for_each(|position| list.remove(position));
        }
    }

    pub fn finder(&mut self, kind: Kind) -> Finder<'static> {
        let nodes = self.nodes(kind.bucket()).into_iter().enumerate();
        let named = |(position, (id, node)): (_, (String, _))| {
            (position, id.into(), local_path(&node, FOLDER).map(Into::into))
        };
        Finder::new(kind, nodes.map(named))
    }

    /// Brings a document's node up to date.
    pub fn update_document(&mut self, kind: Kind, position: usize, path: &str, status: TaskStatus) {
        let node = self.bucket(kind.bucket()).and_then(|bucket| bucket.open_at(position));
        let Some(node) = node.filter(|node| node.is_object()) else { return };
        let old: Value = node.entries().collect();
        if local_path(&old, FOLDER).as_deref() != Some(path) {
            node.set(PATH_KEYS.iter().find(|key| old[key].is_string()).unwrap_or(&"path"), &path);
        }
        if kind == Kind::Task && status != TaskStatus::Unknown {
            node.set("status", &status);
        }
    }

    fn refresh_stats(&mut self) {
        let counts = [
            ("total_nodes", self.node_count()),
            ("total_edges", self.edge_count()),
            ("memory_count", self.count(MEMORY_BUCKET)),
        ];
        if let Some(stats) = self.root.object("stats") {
            counts.iter().for_each(|(key, count)| stats.set(key, count));
        }
    }
}

type Name<'a> = std::borrow::Cow<'a, str>;

/// Says which node stands for a document, though it has been archived or renamed since.
pub(super) struct Finder<'a> {
    kind: Kind,
    by_path: HashMap<Name<'a>, usize>,
    by_id: HashMap<Name<'a>, usize>,
}

impl<'a> Finder<'a> {
    /// Each node's position, id and path.
    pub fn new(
        kind: Kind,
        nodes: impl Iterator<Item = (usize, Name<'a>, Option<Name<'a>>)>,
    ) -> Self {
        let mut finder = Self { kind, by_path: HashMap::new(), by_id: HashMap::new() };
        for (position, id, path) in nodes {
            finder.by_id.insert(id, position);
            finder.by_path.extend(path.map(|path| (path, position)));
        }
        finder
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        self.at(path).or_else(|| self.elsewhere(path))
    }

    fn at(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    fn elsewhere(&self, path: &str) -> Option<usize> {
        let at_top = format!("{}/{}", self.kind.folder(), file_name(path));
        self.at(&at_top).or_else(|| self.by_id.get(&self.kind.id(path)).copied())
    }

    /// The node of each path. No node is given twice, and one that names a path exactly is that one's.
    pub fn pair(&self, paths: &[&str]) -> Vec<Option<usize>> {
        let mut found: Vec<_> = paths.iter().map(|path| self.at(path)).collect();
        let mut taken: HashSet<_> = found.iter().flatten().copied().collect();
        for (node, path) in found.iter_mut().zip(paths).filter(|(node, _)| node.is_none()) {
            *node = self.elsewhere(path).filter(|position| taken.insert(*position));
        }
        found
    }
}

/// The text of each memory's node that is still whole in a damaged graph, with its id.
pub(super) fn salvage(bytes: &[u8]) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let (mut nodes, mut seen) = (Vec::new(), HashSet::new());
    for side in conflict::sides(&text).map_or_else(|| vec![text], Vec::from) {
        let node_at = |(start, _)| {
            let (id, rest) = side[start + 1..].split_once('"')?;
            let rest = rest.trim_start().strip_prefix(':')?.trim_start();
            let (node, written) = json_at(rest)?;
            (node.is_object() && number_of(id).is_some())
                .then(|| (id.to_owned(), written.to_owned()))
        };
        let found = side.match_indices("\"mem-").filter_map(node_at);
        nodes.extend(found.filter(|node| seen.insert(node.clone())));
    }
    nodes
}

impl Project {
    pub(super) fn graph(&self) -> Result<Stored> {
        let Some(bytes) = self.bytes(GRAPH, LARGEST)? else { return Ok(Stored::Missing) };
        let parse = |text: &str| {
            let mut graph = Graph { saved: Some(text.to_owned()), ..Graph::parse(text)? };
            graph.repeated_id().map_or(Ok(graph), |id| Err(format!("it has {id} twice")))
        };
        let text = str::from_utf8(&bytes).map_err(|_| "it is not UTF-8 text".to_owned());
        Ok(text.and_then(parse).map_or_else(|why| Stored::Damaged { bytes, why }, Stored::Sound))
    }

    /// Writes it if it has changed, and says whether it had. The caller holds the lock.
    pub(super) fn save_graph(&self, graph: &mut Graph, now: Timestamp) -> Result<bool> {
        graph.refresh_stats();
        if graph.saved == Some(graph.text()) {
            return Ok(false);
        }
        if let Some(key) = graph.date_key() {
            graph.root.set(key, &now.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string());
        }
        self.knowledge.take();
        self.replace(GRAPH, &graph.text()).map(|()| true)
    }
}
