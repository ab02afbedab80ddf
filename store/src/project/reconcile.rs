//! Gives every memory one node, and an id of its own. Two branches that each store a memory give it
//! the same id, so after a merge two nodes, two files or two sides of one file may share it.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use nav_engine::mask;
use serde::Serialize;
use serde_json::Value;

use super::folder::stem;
use super::graph::{Graph, KNOWLEDGE, MEMORY_BUCKET, PATH_KEYS, local_path};
use super::json::Container;
use super::memory::{Memory, SUMMARY_KEYS, footer_field, id_for, node_path, number_of, summary_in};
use super::{Project, conflict};

#[derive(Clone, Debug, Serialize)]
pub struct Renumbered {
    pub from: String,
    pub to: String,
    pub summary: String,
}

/// One field of a node that was brought in line with the memory's file.
#[derive(Clone, Debug, Serialize)]
pub struct Updated {
    pub id: String,
    pub field: &'static str,
    pub from: Value,
    pub to: Value,
}

/// What is to be done to the files. Each new text comes after its path.
#[derive(Default)]
pub(super) struct Plan {
    pub created: Vec<(String, String)>,
    pub rewritten: Vec<(String, String)>,
    pub removed: Vec<String>,
    pub renumbered: Vec<Renumbered>,
    pub updated: Vec<Updated>,
    /// Ids, and concepts that the index may still list them under.
    pub unindexed: Vec<(String, Vec<String>)>,
}

/// A memory's file, or one side of it.
struct Source {
    path: String,
    text: String,
    memory: Memory,
    is_side: bool,
}

/// One memory, wherever it is written.
struct Claim {
    memory: Memory,
    /// Its node's position.
    node: Option<usize>,
    source: Option<Source>,
}

fn sources(path: &str, text: String) -> Vec<Source> {
    let read = |text: String, is_side| {
        Some(Source {
            memory: Memory::from_file(path, &text)?,
            path: path.to_owned(),
            text,
            is_side,
        })
    };
    match conflict::sides(&text).map(|sides| sides.map(|side| read(side, true))) {
        Some([Some(ours), Some(theirs)]) if ours.memory.summary != theirs.memory.summary => {
            vec![ours, theirs]
        }
        // Two edits of one memory are for a person to merge.
        Some([ours, _]) => {
            ours.map(|ours| Source { text, is_side: false, ..ours }).into_iter().collect()
        }
        None => read(text, false).into_iter().collect(),
    }
}

/// The memories that the nodes stand for, by id, and the positions of nodes that only repeat one.
fn claims_of(bucket: &mut Container) -> (IndexMap<String, Vec<Claim>>, Vec<usize>) {
    let (mut claims, mut repeats) = (IndexMap::<String, Vec<Claim>>::new(), Vec::new());
    let nodes: Vec<_> = bucket.entries().map(|(id, node)| (id.to_owned(), node)).collect();
    for (position, (id, node)) in nodes.into_iter().enumerate() {
        let memory = Memory { path: local_path(&node, KNOWLEDGE), ..Memory::from_node(&id, &node) };
        let rivals = claims.entry(id).or_default();
        let Some(first) = rivals.iter().find(|claim| claim.memory.summary == memory.summary) else {
            rivals.push(Claim { memory, node: Some(position), source: None });
            continue;
        };
        let kept =
            first.node.and_then(|position| bucket.open_at(position)).filter(|it| it.is_object());
        if let Some((kept, fields)) = kept.zip(node.as_object()) {
            for (key, value) in fields {
                if kept.get(key).is_none_or(|old| old.is_null() || old == false) {
                    kept.set(key, value);
                }
            }
        }
        repeats.push(position);
    }
    (claims, repeats)
}

/// Gives each source to the node that says the same, or else to one that names it, or else none.
fn match_sources(claims: &mut IndexMap<String, Vec<Claim>>, mut sources: Vec<Source>) {
    let named = claims.iter().flat_map(|(id, rivals)| {
        rivals.iter().filter_map(|claim| Some((claim.memory.path.clone()?, id.clone())))
    });
    let id_by_path: HashMap<_, _> = named.collect();
    let tests: [fn(&Memory, &Memory) -> bool; 3] = [
        |node, file| node.summary == file.summary,
        |node, file| node.path == file.path,
        |node, file| node.kind == file.kind,
    ];
    for is_match in tests {
        let unmatched = sources.into_iter().filter_map(|source| {
            let id = id_by_path.get(&source.path).unwrap_or(&source.memory.id);
            let mut rivals = claims.get_mut(id).into_iter().flatten();
            match rivals.find(|it| it.source.is_none() && is_match(&it.memory, &source.memory)) {
                Some(claim) => claim.source.replace(source),
                None => Some(source),
            }
        });
        sources = unmatched.collect();
    }
    for source in sources {
        let rivals = claims.entry(source.memory.id.clone()).or_default();
        // A copy of a file, as in an archive, is no second memory.
        if rivals.iter().all(|claim| claim.memory.summary != source.memory.summary) {
            rivals.push(Claim { memory: source.memory.clone(), node: None, source: Some(source) });
        }
    }
}

/// The fields in which a file differs from its node. What it does not state is no difference.
fn edits(node: &Memory, Source { memory: file, text, .. }: &Source) -> Vec<(&'static str, Value)> {
    let reworded = |old: Option<&String>, new: Option<&String>| {
        let masked = mask::prose(new.filter(|new| old != Some(new))?).into_owned();
        (old != Some(&masked)).then(|| masked.into())
    };
    // A title may be the summary cut short.
    let summary = (node.summary.is_empty() || summary_in(text).is_some()).then_some(&file.summary);
    let percent = |memory: &Memory| format!("{:.0}", memory.confidence * 100.0);
    let has_confidence = footer_field(text, "Confidence").is_some_and(|it| it.ends_with('%'));
    let concepts = |memory: &Memory| {
        memory.concepts.iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>()
    };
    let is_retagged = !file.concepts.is_empty() && concepts(file) != concepts(node);
    let fields = [
        ("summary", reworded(Some(&node.summary), summary)),
        ("type", (file.kind != node.kind).then(|| file.kind.name().into())),
        (
            "confidence",
            (has_confidence && percent(file) != percent(node)).then(|| file.confidence.into()),
        ),
        ("concepts", is_retagged.then(|| file.concepts.clone().into())),
        ("contradiction", reworded(node.contradiction.as_ref(), file.contradiction.as_ref())),
        ("separation", reworded(node.separation.as_ref(), file.separation.as_ref())),
        ("principle", reworded(node.principle.as_ref(), file.principle.as_ref())),
        ("superseded_by", reworded(node.superseded_by.as_ref(), file.superseded_by.as_ref())),
        ("resolved", (file.resolved && !node.resolved).then(|| true.into())),
    ];
    fields.into_iter().filter_map(|(field, value)| Some((field, value?))).collect()
}

impl Plan {
    /// The file is what people edit, so it has the say.
    fn follow_file(&mut self, claim: &Claim, bucket: &mut Container) -> Option<()> {
        let source = claim.source.as_ref().filter(|it| conflict::sides(&it.text).is_none())?;
        let id = &claim.memory.id;
        for (field, to) in edits(&claim.memory, source) {
            let node = bucket.open_at(claim.node?).filter(|node| node.is_object())?;
            let mut keys = SUMMARY_KEYS.iter().copied().filter(|_| field == "summary");
            let key = keys.find(|key| node.position(key).is_some()).unwrap_or(field);
            let from = node.get(key).unwrap_or_default();
            node.set(key, &to);
            if field == "concepts" {
                self.unindexed.push((id.clone(), claim.memory.concepts.clone()));
            }
            self.updated.push(Updated { id: id.clone(), field, from, to });
        }
        Some(())
    }

    fn renumber(&mut self, claim: &mut Claim, id: String, bucket: &mut Container) {
        let memory = &mut claim.memory;
        let from = std::mem::replace(&mut memory.id, id);
        self.unindexed.push((from.clone(), memory.concepts.clone()));
        self.renumbered.push(Renumbered {
            from,
            to: memory.id.clone(),
            summary: memory.summary.clone(),
        });
        let path = memory.usual_path();
        memory.path = Some(path.clone());
        if let Some(position) = claim.node {
            bucket.rename(position, &memory.id);
            if let Some(node) = bucket.open_at(position).filter(|node| node.is_object()) {
                let key = PATH_KEYS.iter().find(|key| node.position(key).is_some());
                node.set(key.unwrap_or(&"path"), &node_path(&path));
                node.position("id").into_iter().for_each(|_| node.set("id", &memory.id));
            }
        }
        let source = claim.source.take();
        self.removed.extend(source.as_ref().map(|source| source.path.clone()));
        self.created
            .push((path, source.map_or_else(|| memory.to_file(None), |source| source.text)));
    }
}

impl Project {
    pub(super) fn reconcile(&self, graph: &mut Graph) -> Plan {
        let mut plan = Plan::default();
        let Some(bucket) = graph.ensure_bucket(MEMORY_BUCKET) else { return plan };
        let (mut claims, repeats) = claims_of(bucket);
        let files = self.memory_files(&mut |_| {});
        let read = |path: &String| Some(sources(path, self.tolerate(self.text(path))??));
        match_sources(&mut claims, files.iter().filter_map(read).flatten().collect());

        // Git may have put the incoming node first. The id stays with the one that this branch had.
        if claims.values().any(|rivals| rivals.len() > 1)
            && let Some((mut ours, _)) = self.committed_graph()
        {
            for (id, node) in ours.nodes(MEMORY_BUCKET) {
                let summary = Memory::from_node(&id, &node).summary;
                if let Some(rivals) = claims.get_mut(&id) {
                    rivals.sort_by_key(|claim| claim.memory.summary != summary);
                }
            }
        }

        let ids = claims.keys().map(String::as_str).chain(files.iter().map(|path| stem(path)));
        let mut highest = ids.filter_map(number_of).max().unwrap_or(0);
        for (place, mut claim) in claims.into_values().flat_map(|it| it.into_iter().enumerate()) {
            plan.follow_file(&claim, bucket);
            if place > 0 {
                highest += 1;
                plan.renumber(&mut claim, id_for(highest), bucket);
            }
            if claim.node.is_none() {
                bucket.push(&claim.memory.id, &claim.memory.to_node());
            }
            plan.rewritten
                .extend(claim.source.filter(|it| it.is_side).map(|it| (it.path, it.text)));
        }
        repeats.into_iter().rev().for_each(|position| bucket.remove(position));
        plan.removed.retain(|path| plan.rewritten.iter().all(|(kept, _)| kept != path));
        plan
    }
}
