//! Brings the graph up to date with the files, and restores one that is corrupt or conflicted.

use std::collections::HashSet;

use indexmap::IndexSet;
use jiff::Timestamp;
use nav_engine::mask;
use serde::Serialize;
use serde_json::Value;

use super::documents::Kind;
use super::folder::{Depth, stem};
use super::graph::{GRAPH, Graph, INDEX, MEMORY_BUCKET, Stored, salvage, strings};
use super::json::Container;
use super::memories::MOST_INFERRED_CONCEPTS;
use super::reconcile::Renumbered;
use super::{Project, TaskStatus, conflict, markdown};
use crate::Result;

/// A word that a long document drops once or twice is not what it is about.
const MENTIONS_FOR_A_TAG: usize = 3;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Rebuilt {
    pub changed: bool,
    /// Where the damaged graph was kept.
    pub copy: Option<String>,
    pub memories: usize,
    pub documents: usize,
    /// Memories that shared an id, as those of two branches do.
    pub renumbered: Vec<Renumbered>,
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

/// As much of a damaged graph as can be read, and the other side if it is conflicted.
fn recover(bytes: &[u8]) -> Result<(Graph, Option<Graph>)> {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let sides = conflict::sides(&text).map_or_else(|| vec![text], Vec::from);
    let mut graphs = sides.iter().filter_map(|side| Graph::parse(side).ok());
    let mut graph = graphs.next().map_or_else(Graph::empty, Ok)?;
    let mut theirs = graphs.next();
    if let Some(bucket) = graph.ensure_bucket(MEMORY_BUCKET) {
        let their_nodes = theirs.as_mut().and_then(|graph| graph.bucket(MEMORY_BUCKET));
        let their_nodes = their_nodes.into_iter().flat_map(|bucket| bucket.texts());
        let mut known: HashSet<_> =
            bucket.texts().map(|(id, text)| (id.to_owned(), text)).collect();
        for (id, text) in their_nodes.map(|(id, text)| (id.to_owned(), text)).chain(salvage(bytes))
        {
            if known.insert((id.clone(), text.clone())) {
                bucket.push_text(&id, text);
            }
        }
    }
    Ok((graph, theirs))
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
                rebuilt.copy = Some(copy);
                recover(&bytes)?
            }
        };
        if let Some(theirs) = &mut theirs {
            merge_objects(&mut graph.root, &mut theirs.root, 2);
        }
        let plan = self.reconcile(&mut graph);
        if let Some(theirs) = &mut theirs {
            merge_edges(&mut graph, theirs, &plan.renumbered);
        }
        rebuilt.documents = Kind::ALL.map(|kind| self.add_documents(&mut graph, kind)).iter().sum();
        rebuilt.memories = graph.count(MEMORY_BUCKET);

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
        Ok(Rebuilt { renumbered: plan.renumbered, ..rebuilt })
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
