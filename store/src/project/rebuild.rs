//! Brings the graph up to date with the files, and restores one that is corrupt or conflicted.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;
use jiff::Timestamp;
use nav_engine::mask;
use serde::Serialize;
use serde_json::Value;

use super::documents::Kind;
use super::folder::{Depth, stem};
use super::graph::{GRAPH, Graph, INDEX, MEMORY_BUCKET, Stored, strings};
use super::json::Container;
use super::memories::MOST_INFERRED_CONCEPTS;
use super::reconcile::{Renumbered, Updated};
use super::salvage::Recovery;
use super::{Project, TaskStatus, markdown};
use crate::Result;

/// A word that a long document drops once or twice is not what it is about.
const MENTIONS_FOR_A_TAG: usize = 3;

const IGNORED: &str = ".agent/knowledge/.gitignore";
const COPIES: &str = "/graph.json*.damaged";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Rebuilt {
    pub changed: bool,
    /// Where the damaged graph was kept.
    pub copy: Option<String>,
    pub recovery: Option<Recovery>,
    pub nodes: usize,
    pub edges: usize,
    pub memories: usize,
    pub documents: usize,
    /// Memories that shared an id, as those of two branches do.
    pub renumbered: Vec<Renumbered>,
    /// Memories whose files said something else than their nodes.
    pub updated: Vec<Updated>,
}

#[derive(Serialize)]
struct NewNode<'a> {
    id: &'a str,
    path: &'a str,
    title: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<TaskStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<&'a str>,
    concepts: Vec<String>,
}

/// Adds what only `theirs` has, down to `depth` levels of objects.
fn merge_objects(ours: &mut Container, theirs: &mut Container, depth: usize) {
    let known: HashSet<_> = ours.keys().map(str::to_owned).collect();
    theirs
        .texts()
        .filter(|(key, _)| !known.contains(*key))
        .for_each(|(key, text)| ours.push_text(key, text));
    for key in
        known.iter().filter(|key| depth > 0 && ![MEMORY_BUCKET, INDEX].contains(&key.as_str()))
    {
        if let (Some(ours), Some(theirs)) = (ours.object(key), theirs.object(key)) {
            merge_objects(ours, theirs, depth - 1);
        }
    }
}

fn merge_edges(ours: &mut Graph, theirs: &mut Graph, renumbered: &[Renumbered]) -> Option<()> {
    let (ours, theirs) = (ours.root.array("edges")?, theirs.root.array("edges")?);
    let known: HashSet<_> = ours.entries().map(|(_, edge)| edge).collect();
    for ((_, edge), (_, text)) in theirs.entries().zip(theirs.texts()) {
        let quoted = |id: &str| Value::from(id).to_string();
        let renamed =
            |text: String, it: &Renumbered| text.replace(&quoted(&it.from), &quoted(&it.to));
        if !known.contains(&edge) {
            ours.push_text("", renumbered.iter().fold(text, renamed));
        }
    }
    Some(())
}

/// Where git merged the graph by itself, the edges that `ours` lacks came with the other branch.
fn redirect_edges(graph: &mut Graph, ours: &mut Graph, renumbered: &[Renumbered]) -> Option<()> {
    let known = ours.root.array("edges").into_iter().flat_map(|edges| edges.entries());
    let known: HashSet<_> = known.map(|(_, edge)| edge).collect();
    let edges = graph.root.array("edges")?;
    let all: Vec<_> = edges.entries().map(|(_, edge)| edge).collect();
    for (position, edge) in all.iter().enumerate().filter(|(_, edge)| !known.contains(edge)) {
        for end in ["from", "to"] {
            if let Some(moved) = renumbered.iter().find(|it| edge[end] == it.from.as_str()) {
                edges.open_at(position)?.set(end, &moved.to);
            }
        }
    }
    Some(())
}

impl Project {
    /// Nothing that can be read is dropped, not even a node whose file is not in this checkout.
    pub fn rebuild(&self, now: Timestamp) -> Result<Rebuilt> {
        let _lock = self.lock()?;
        let mut rebuilt = Rebuilt::default();
        let (mut graph, mut theirs) = match self.graph()? {
            Stored::Missing => (Graph::empty()?, None),
            Stored::Sound(graph) => (graph, None),
            Stored::Damaged { bytes, .. } => {
                let copy = self.free_name(GRAPH, "damaged")?;
                self.create(&copy, &bytes)?;
                self.tolerate(self.keep_out_of_git(&copy));
                let (graph, theirs, recovery) = self.recover(&bytes)?;
                (rebuilt.copy, rebuilt.recovery) = (Some(copy), Some(recovery));
                (graph, theirs)
            }
        };
        if let Some(theirs) = &mut theirs {
            merge_objects(&mut graph.root, &mut theirs.root, 2);
        }
        let plan = self.reconcile(&mut graph);
        if let Some(theirs) = &mut theirs {
            merge_edges(&mut graph, theirs, &plan.renumbered);
        } else if !plan.renumbered.is_empty()
            && let Some((mut ours, _)) = self.committed_graph()
        {
            redirect_edges(&mut graph, &mut ours, &plan.renumbered);
        }
        plan.unindexed.iter().for_each(|(id, concepts)| graph.unindex(id, concepts));
        rebuilt.documents = Kind::ALL.map(|kind| self.add_documents(&mut graph, kind)).iter().sum();
        rebuilt.memories = graph.count(MEMORY_BUCKET);
        (rebuilt.nodes, rebuilt.edges) = (graph.node_count(), graph.edge_count());

        graph.root.ensure_object("stats");
        graph.root.ensure_object(INDEX);
        for bucket in Kind::ALL.map(Kind::bucket).into_iter().chain([MEMORY_BUCKET]) {
            let nodes = graph.nodes(bucket).into_iter();
            graph.index(nodes.map(|(id, node)| (id, strings(&node["concepts"]))));
        }

        // In this order, a crash may leave a memory twice but never loses one.
        plan.created
            .iter()
            .try_for_each(|(path, text)| self.create(path, text.as_bytes()).map(drop))?;
        rebuilt.changed = self.save_graph(&mut graph, now)?;
        plan.rewritten.iter().try_for_each(|(path, text)| self.replace(path, text))?;
        plan.removed.iter().try_for_each(|path| self.remove(path))?;
        Ok(Rebuilt { renumbered: plan.renumbered, updated: plan.updated, ..rebuilt })
    }

    /// A new ignore file lists itself, so that `git add .agent` stages neither it nor the copy.
    fn keep_out_of_git(&self, copy: &str) -> Result<()> {
        let is_exposed = crate::git::ignored(&self.root, Path::new(copy)).is_ok_and(|it| !it);
        if is_exposed && !self.create(IGNORED, format!("/.gitignore\n{COPIES}\n").as_bytes())? {
            self.edit(IGNORED, |text| markdown::appended(text, COPIES))?;
        }
        Ok(())
    }

    /// Gives every document of a kind its node, and says how many there are.
    fn add_documents(&self, graph: &mut Graph, kind: Kind) -> usize {
        let listed = self.list(kind.folder(), Depth::All);
        let mut paths: Vec<_> = listed.iter().map(|file| file.path.as_str()).collect();
        paths.sort_unstable();
        let vocabulary = graph.vocabulary();
        let mut ids: HashSet<_> =
            graph.nodes(kind.bucket()).into_iter().map(|(id, _)| id).collect();
        for (path, position) in paths.iter().zip(graph.finder(kind).pair(&paths)) {
            let Some(text) = self.tolerate(self.text(path)).flatten() else { continue };
            let status = TaskStatus::of(&text);
            if let Some(position) = position {
                graph.update_document(kind, position, path, status);
                continue;
            }
            let title = mask::text(markdown::title(&text).unwrap_or(stem(path)));
            let mut concepts = IndexSet::<_>::from_iter(vocabulary.found_in(&title, 1));
            concepts.extend(vocabulary.found_in(&text, MENTIONS_FOR_A_TAG));
            let within = &path[kind.folder().len() + 1..];
            let names = [&*kind.id(path), stem(path), path].map(str::to_owned);
            let Some(id) = names.into_iter().find(|id| ids.insert(id.clone())) else { continue };
            let node = NewNode {
                id: &id,
                path,
                title: &title,
                status: (kind == Kind::Task).then_some(status),
                category: within.split_once('/').filter(|_| kind == Kind::Sop).map(|it| it.0),
                concepts: vocabulary.names(concepts.into_iter().take(MOST_INFERRED_CONCEPTS)),
            };
            graph.ensure_bucket(kind.bucket()).into_iter().for_each(|it| it.push(&id, &node));
        }
        paths.len()
    }
}
