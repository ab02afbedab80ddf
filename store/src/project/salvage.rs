//! Gets back as much of a damaged graph as can be had, from its own text and from git.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;

use super::graph::{GRAPH, Graph, INDEX, MEMORY_BUCKET, PATH_KEYS, salvage};
use super::json::Container;
use super::{Project, conflict};
use crate::Result;

const BUCKETS: [&str; 7] =
    ["tasks", "system", "sops", "markers", "concepts", "files", MEMORY_BUCKET];

/// How far back a sound graph is sought.
const MOST_COMMITS: usize = 200;

/// How a damaged graph was read.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Recovery {
    /// False if only its whole nodes and edges could be picked out.
    pub is_whole: bool,
    /// The commit whose graph stood in for the rest.
    pub commit: Option<String>,
}

/// With one comma between any two members, and none elsewhere.
fn with_commas_mended(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    // Where the last value ended, until it is known whether another follows.
    let mut value_end = None;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let is_mark = |c: char| "{}[]:,\"\u{feff}".contains(c) || c.is_whitespace();
        let length = match first {
            '"' => json_at(rest).map_or(rest.len(), |(_, string)| string.len()),
            _ if is_mark(first) => first.len_utf8(),
            _ => rest.find(is_mark).unwrap_or(rest.len()),
        };
        let (token, after) = rest.split_at(length);
        rest = after;
        let is_value = first == '"' || !is_mark(first);
        if let Some(at) = value_end.filter(|_| is_value || matches!(first, '{' | '[')) {
            mended.insert(at, ',');
        }
        mended.extend((first != ',').then_some(token));
        match first {
            '{' | '[' | ':' => value_end = None,
            _ if is_value || matches!(first, '}' | ']') => value_end = Some(mended.len()),
            _ => {}
        }
    }
    mended
}

/// The value that `text` opens with, and how it is written.
pub(super) fn json_at(text: &str) -> Option<(Value, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let value = values.next()?.ok()?;
    Some((value, &text[..values.byte_offset()]))
}

/// A node that has lost its closing brace reads as if it held those after it.
fn holds_nodes(node: &Value) -> bool {
    let is_node =
        |it: &Value| ["name", "summary"].iter().chain(PATH_KEYS).any(|key| it[key].is_string());
    node.as_object().is_some_and(|fields| fields.values().any(is_node))
}

/// Puts each node and edge that is whole in `text` into `graph`, over any older node of that id.
fn pick_out(text: &str, graph: &mut Graph) {
    let edges = graph.root.ensure_array("edges").into_iter().flat_map(|edges| edges.entries());
    let mut edges: HashSet<_> = edges.map(|(_, edge)| edge).collect();
    let (mut bucket, mut done, mut picked) = (None, 0, HashSet::new());
    for (at, _) in text.match_indices('{') {
        if at < done {
            continue;
        }
        let key = text[..at].trim_end().strip_suffix(':').and_then(|it| it.rsplit('"').nth(1));
        if let Some(key) = key.filter(|it| BUCKETS.contains(it) || [INDEX, "stats"].contains(it)) {
            bucket = BUCKETS.into_iter().find(|name| *name == key);
            continue;
        }
        let Some((value, written)) = json_at(&text[at..]).filter(|it| !holds_nodes(&it.0)) else {
            continue;
        };
        match (key, bucket) {
            (None, _) if value["from"].is_string() && value["to"].is_string() => {
                if let Some(list) = graph.root.array("edges").filter(|_| edges.insert(value)) {
                    list.push_text("", written.to_owned());
                }
            }
            // A second node of one id is left to the caller, who keeps both memories.
            (Some(id), Some(name)) if picked.insert((name, id)) => {
                graph.ensure_bucket(name).into_iter().for_each(|it| put(it, id, &value, written));
            }
            _ => continue,
        }
        done = at + written.len();
    }
}

fn put(bucket: &mut Container, id: &str, node: &Value, written: &str) {
    if bucket.get(id).as_ref() != Some(node) {
        bucket.position(id).into_iter().for_each(|old| bucket.remove(old));
        bucket.push_text(id, written.to_owned());
    }
}

impl Project {
    /// The last sound graph on this branch, and its commit. Merged branches are not looked into.
    pub(super) fn committed_graph(&self) -> Option<(Graph, String)> {
        let repository = gix::open_opts(&self.root, gix::open::Options::isolated()).ok()?;
        let head = repository.head_commit().ok();
        let line = std::iter::successors(head, |commit| {
            repository.find_commit(commit.parent_ids().next()?.detach()).ok()
        });
        let mut tried = HashSet::new();
        line.take(MOST_COMMITS).find_map(|commit| {
            let entry = commit.tree().ok()?.lookup_entry_by_path(GRAPH).ok()??;
            let blob = tried.insert(entry.object_id()).then(|| entry.object().ok())??;
            let mut graph = Graph::parse(str::from_utf8(&blob.data).ok()?).ok()?;
            graph
                .repeated_id()
                .is_none()
                .then(|| (graph, commit.id.to_hex_with_len(10).to_string()))
        })
    }

    /// Our graph, and theirs too if it is conflicted.
    pub(super) fn recover(&self, bytes: &[u8]) -> Result<(Graph, Option<Graph>, Recovery)> {
        let text = String::from_utf8_lossy(bytes).into_owned();
        let sides = conflict::sides(&text).map_or_else(|| vec![text], Vec::from);
        let mut recovery = Recovery { is_whole: true, commit: None };
        let mut graphs = Vec::new();
        for side in &sides {
            let read = Graph::parse(side).or_else(|_| Graph::parse(&with_commas_mended(side)));
            if let Ok(graph) = read {
                graphs.push(graph);
                continue;
            }
            recovery.is_whole = false;
            let (older, commit) =
                graphs.is_empty().then(|| self.committed_graph()).flatten().unzip();
            recovery.commit = recovery.commit.or(commit);
            let mut graph = older.map_or_else(Graph::empty, Ok)?;
            pick_out(side, &mut graph);
            graphs.push(graph);
        }
        let mut graphs = graphs.into_iter();
        let (mut graph, mut theirs) = (graphs.next().map_or_else(Graph::empty, Ok)?, graphs.next());
        if let Some(bucket) = graph.ensure_bucket(MEMORY_BUCKET) {
            let their_nodes = theirs.as_mut().and_then(|graph| graph.bucket(MEMORY_BUCKET));
            let their_nodes = their_nodes.into_iter().flat_map(|bucket| bucket.texts());
            let their_nodes = their_nodes.map(|(id, text)| (id.to_owned(), text));
            let mut known: HashSet<_> =
                bucket.texts().map(|(id, text)| (id.to_owned(), text)).collect();
            for (id, text) in their_nodes.chain(salvage(bytes)) {
                let is_sound = json_at(&text).is_some_and(|(node, _)| !holds_nodes(&node));
                if is_sound && known.insert((id.clone(), text.clone())) {
                    bucket.push_text(&id, text);
                }
            }
        }
        Ok((graph, theirs, recovery))
    }
}
