//! Lists, stores and resolves memories.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use nav_engine::mask;
use serde::Serialize;
use serde_json::Value;

use super::concepts::Vocabulary;
use super::folder::{Depth, invalid, stem};
use super::graph::{self, Graph, KNOWLEDGE, MEMORY_BUCKET, Stored, damaged, local_path};
use super::markdown::{self, one_line};
use super::memory::{
    MEMORIES, Memory, MemoryType, USUAL_CONFIDENCE, id_for, number_of, with_details,
};
use super::{Project, conflict};
use crate::Result;

const LONGEST_FIELD: usize = 4000;
const LONGEST_DETAILS: usize = 64 << 10;
pub(super) const MOST_INFERRED_CONCEPTS: usize = 6;

#[derive(Clone, Debug, Default)]
pub struct NewMemory {
    pub kind: MemoryType,
    pub summary: String,
    /// Without any, those that its words mention.
    pub concepts: Vec<String>,
    pub confidence: Option<f64>,
    /// Goes in its file only.
    pub details: Option<String>,
    pub contradiction: Option<String>,
    pub separation: Option<String>,
    pub principle: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Remembered {
    pub memory: Memory,
    /// False if the project knew it already.
    pub is_new: bool,
    /// A known memory's file got the details.
    pub has_new_details: bool,
    /// What else was given, and differs from what a known memory has.
    pub unchanged: Vec<&'static str>,
}

/// Every memory that the graph or a file holds.
pub(super) struct Stock {
    /// Oldest first.
    pub memories: Vec<Memory>,
    /// How many have a file and no node.
    pub unindexed: usize,
    highest_number: u64,
}

fn date(now: Timestamp) -> String {
    now.strftime("%Y-%m-%d").to_string()
}

impl NewMemory {
    /// Masked and checked, and still without an id.
    fn to_memory(&self, now: Timestamp) -> Result<Memory> {
        let clean = |text: &str| match one_line(&mask::prose(text)) {
            line if line.len() > LONGEST_FIELD => {
                Err(invalid(MEMORIES, format!("a memory may have at most {LONGEST_FIELD} bytes")))
            }
            line => Ok(Some(line).filter(|line| !line.is_empty())),
        };
        let optional = |text: &Option<String>| clean(text.as_deref().unwrap_or_default());
        let confidence = self.confidence.unwrap_or(USUAL_CONFIDENCE);
        if !(0.0..=1.0).contains(&confidence) {
            return Err(invalid(MEMORIES, "a memory's confidence is between 0 and 1"));
        }
        if self.details.as_ref().is_some_and(|details| details.len() > LONGEST_DETAILS) {
            return Err(invalid(
                MEMORIES,
                format!("details may have at most {LONGEST_DETAILS} bytes"),
            ));
        }
        let concepts = clean(&self.concepts.join(","))?.unwrap_or_default().to_lowercase();
        let concepts = concepts.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(Memory {
            kind: self.kind,
            summary: clean(&self.summary)?
                .ok_or_else(|| invalid(MEMORIES, "the memory is empty"))?,
            confidence,
            concepts: concepts.map(str::to_owned).collect(),
            created: Some(date(now)),
            contradiction: optional(&self.contradiction)?,
            separation: optional(&self.separation)?,
            principle: optional(&self.principle)?,
            ..Memory::default()
        })
    }
}

/// What a memory says, as one text.
pub(super) fn gist(memory: &Memory) -> String {
    let parts = [Some(&memory.summary), memory.contradiction.as_ref(), memory.principle.as_ref()];
    parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ")
}

/// The concepts that were given, under the project's own names, or else those that it mentions.
fn concepts_of(memory: &Memory, vocabulary: &mut Vocabulary) -> Vec<String> {
    let mut ids: indexmap::IndexSet<_> =
        memory.concepts.iter().map(|it| vocabulary.learn(it)).collect();
    if ids.is_empty() {
        ids.extend(vocabulary.found_in(&gist(memory), 1).into_iter().take(MOST_INFERRED_CONCEPTS));
    }
    vocabulary.names(ids)
}

impl Project {
    /// Resolved ones too, oldest first.
    pub fn memories(&self) -> Vec<Memory> {
        self.with_knowledge(|knowledge| {
            knowledge.memories.iter().filter_map(|it| it.whole()).collect()
        })
    }

    /// `entering` is told of each folder before it is read.
    pub(super) fn memory_files(&self, entering: &mut dyn FnMut(&str)) -> Vec<String> {
        let listed = self.list_telling(MEMORIES, Depth::All, entering);
        let mut paths: Vec<_> = listed.into_iter().map(|file| file.path).collect();
        paths.sort_by_cached_key(|path| (number_of(stem(path)), path.clone()));
        paths
    }

    fn memory_in(&self, path: &str, reading: &mut dyn FnMut(&str)) -> Option<Memory> {
        reading(path);
        let text = self.tolerate(self.text(path)).flatten().unwrap_or_default();
        Memory::from_file(path, &conflict::sides(&text).map_or(text, |[ours, _]| ours))
    }

    /// Reads only the files that no node sums up. `reading` is told of each, and of each folder,
    /// before it is read.
    pub(super) fn stock(&self, stored: &mut Stored, reading: &mut dyn FnMut(&str)) -> Stock {
        let files = self.memory_files(reading);
        let nodes: Vec<(String, Value)> = match stored {
            Stored::Missing => Vec::new(),
            Stored::Sound(graph) => graph.nodes(MEMORY_BUCKET),
            Stored::Damaged { bytes, .. } => (graph::salvage(bytes).into_iter())
                .filter_map(|(id, text)| Some((id, serde_json::from_str(&text).ok()?)))
                .collect(),
        };
        let mut unclaimed: HashSet<&str> = files.iter().map(String::as_str).collect();
        let by_id: HashMap<_, _> = files.iter().map(|path| (stem(path), path.as_str())).collect();
        let mut memories = Vec::new();
        for (id, node) in nodes.iter().filter(|(_, node)| node.is_object()) {
            let mut memory = Memory::from_node(id, node);
            let named = local_path(node, KNOWLEDGE).and_then(|path| unclaimed.take(path.as_str()));
            let path = named.or_else(|| unclaimed.take(by_id.get(id.as_str())?));
            memory.path = path.map(str::to_owned);
            if let Some(path) = path.filter(|_| memory.summary.is_empty())
                && let Some(file) = self.memory_in(path, reading)
            {
                memory.summary = file.summary;
                memory.kind = if node["type"].is_string() { memory.kind } else { file.kind };
            }
            memories.push(memory);
        }
        let indexed = memories.len();
        for path in files.iter().filter(|path| unclaimed.contains(path.as_str())) {
            memories.extend(self.memory_in(path, reading));
        }
        let ids =
            nodes.iter().map(|(id, _)| id.as_str()).chain(files.iter().map(|path| stem(path)));
        let highest_number = ids.filter_map(number_of).max().unwrap_or(0);
        let unindexed = memories.len() - indexed;
        memories.sort_by_cached_key(|memory| (memory.created.clone(), number_of(&memory.id)));
        Stock { memories, unindexed, highest_number }
    }

    /// Stores a memory, unless the project has it already. A damaged graph is left as it is: the
    /// memory then has only its file, and [`Self::problems`] says so.
    pub fn remember(&self, new: &NewMemory, now: Timestamp) -> Result<Remembered> {
        let mut memory = new.to_memory(now)?;
        let _lock = self.lock()?;
        let mut stored = self.graph()?;
        let stock = self.stock(&mut stored, &mut |_| {});
        let mut graph = match stored {
            Stored::Missing => Some(Graph::empty()?),
            Stored::Sound(graph) => Some(graph),
            Stored::Damaged { why, .. } => self.tolerate(Err(damaged(&why))),
        };
        let is_same = |known: &Memory| {
            known.is_live()
                && known.kind == memory.kind
                && known.summary.eq_ignore_ascii_case(&memory.summary)
                && (known.contradiction == memory.contradiction || memory.contradiction.is_none())
        };
        let mut vocabulary = graph.as_mut().map_or_else(|| Vocabulary::new(&[]), Graph::vocabulary);
        let known = stock.memories.into_iter().find(is_same);
        memory.concepts = concepts_of(&memory, &mut vocabulary);
        let details = new.details.as_deref().map(|it| mask::prose(it.trim()).replace("\r\n", "\n"));
        let details = details.filter(|details| !details.is_empty());
        if let Some(mut known) = known {
            let differs = |new: &Option<String>, old| new.is_some() && new != old;
            let is_retagged = memory.concepts.iter().any(|it| !known.concepts.contains(it));
            let given = [
                ("concepts", !new.concepts.is_empty() && is_retagged),
                ("confidence", new.confidence.is_some_and(|it| it != known.confidence)),
                ("separation", differs(&memory.separation, &known.separation)),
                ("principle", differs(&memory.principle, &known.principle)),
            ];
            let unchanged = given.into_iter().filter(|it| it.1).map(|it| it.0).collect();
            let added = details.map(|details| self.add_details(&mut known, &details));
            let has_new_details = added.transpose()?.unwrap_or(false);
            return Ok(Remembered { memory: known, is_new: false, has_new_details, unchanged });
        }

        memory.id = id_for(stock.highest_number + 1);
        let path = memory.usual_path();
        // The file comes first: after a crash it is recalled without a node.
        if !self.create(&path, memory.to_file(details.as_deref()).as_bytes())? {
            return Err(invalid(&path, "something that is no memory is in the way"));
        }
        memory.path = Some(path);
        self.knowledge.take();
        if let Some(graph) = &mut graph {
            graph.add_memory(&memory);
            self.tolerate(self.save_graph(graph, now));
        }
        Ok(Remembered { memory, is_new: true, has_new_details: false, unchanged: Vec::new() })
    }

    /// Says whether its file lacked them. A memory that has no file gets one.
    fn add_details(&self, memory: &mut Memory, details: &str) -> Result<bool> {
        self.knowledge.take();
        let Some(path) = &memory.path else {
            let path = memory.usual_path();
            if number_of(&memory.id).is_none()
                || memory.id.contains('/')
                || !self.create(&path, memory.to_file(Some(details)).as_bytes())?
            {
                return Err(invalid(MEMORIES, format!("{} has no file for details", memory.id)));
            }
            memory.path = Some(path);
            return Ok(true);
        };
        let known = self.text(path)?.unwrap_or_default();
        let is_new = !format!("{known}\n").contains(&format!("\n{details}\n"));
        if is_new {
            self.edit(path, |text| with_details(text, details))?;
        }
        Ok(is_new)
    }

    /// Stops a memory from being recalled. Its node and its file both say so.
    pub fn resolve(&self, id: &str, superseded_by: Option<&str>, now: Timestamp) -> Result<Memory> {
        let _lock = self.lock()?;
        let mut stored = self.graph()?;
        if let Stored::Damaged { why, .. } = &stored {
            return Err(damaged(why));
        }
        let stock = self.stock(&mut stored, &mut |_| {});
        let find = |id: &str| {
            let number = id.parse().ok().or_else(|| number_of(&id.to_lowercase()));
            let is_meant =
                |it: &&Memory| it.id == id || number.is_some() && number_of(&it.id) == number;
            let found = stock.memories.iter().find(is_meant).cloned();
            found.ok_or_else(|| invalid(KNOWLEDGE, format!("there is no memory {id}")))
        };
        let old = find(id)?;
        let successor = superseded_by.map(find).transpose()?.map(|memory| memory.id);
        if successor.as_ref() == Some(&old.id) {
            return Err(invalid(KNOWLEDGE, format!("{} cannot supersede itself", old.id)));
        }
        let successor = successor.filter(|id| old.superseded_by.as_ref() != Some(id));

        let mut footer =
            Vec::from_iter((!old.resolved).then(|| format!("**Resolved**: {}", date(now))));
        footer.extend(successor.iter().map(|id| format!("**Superseded by**: {id}")));
        if let Some(path) = old.path.as_ref().filter(|_| !footer.is_empty()) {
            self.edit(path, |text| markdown::appended(text, &footer.join("\n")))?;
            self.knowledge.take();
        }
        let superseded_by = successor.or(old.superseded_by.clone());
        let memory = Memory { resolved: true, superseded_by, ..old };
        if let Stored::Sound(graph) = &mut stored
            && let Some(node) = graph.bucket(MEMORY_BUCKET).and_then(|it| it.object(&memory.id))
        {
            node.set("resolved", &true);
            memory.superseded_by.iter().for_each(|id| node.set("superseded_by", id));
            self.save_graph(graph, now)?;
        }
        Ok(memory)
    }
}
