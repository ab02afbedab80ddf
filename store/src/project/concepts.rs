//! The concepts of a project, and the words that stand for each.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::words;

/// Known to every project, beside those of its graph. No alias is an everyday word.
const COMMON: &[(&str, &[&str])] = &[
    ("api", &["endpoint", "graphql", "grpc", "openapi"]),
    (
        "authentication",
        &["auth", "authenticate", "login", "logout", "signin", "oauth", "jwt", "sso"],
    ),
    ("database", &["db", "sql", "postgres", "postgresql", "mysql", "sqlite"]),
    ("deployment", &["deploy", "rollout", "kubernetes", "k8s"]),
    ("frontend", &["ui", "css"]),
    ("performance", &["perf", "latency", "throughput"]),
    ("security", &["vulnerability", "xss", "csrf"]),
    ("testing", &["test", "e2e"]),
];

const LONGEST_PHRASE: usize = 4;

/// A concept's place in its [`Vocabulary`].
pub(super) type Id = usize;

#[derive(Serialize, Deserialize)]
pub(super) struct Concept {
    /// As nodes spell it.
    pub name: String,
    /// Runs of words, its own name first.
    pub phrases: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Vocabulary {
    concepts: Vec<Concept>,
    by_phrase: HashMap<String, Id>,
}

/// A concept that some of a text's words stand for.
pub(super) struct Mention {
    pub concept: Id,
    pub words: std::ops::Range<usize>,
}

impl Vocabulary {
    /// `declared` are the graph's concepts, each with its other names.
    pub fn new(declared: &[(String, Vec<String>)]) -> Self {
        let mut vocabulary = Self::default();
        // A concept's own name counts for more than another's alias, so the names go in first.
        let ids: Vec<_> = declared.iter().map(|(name, _)| vocabulary.learn(name)).collect();
        for (id, (_, aliases)) in ids.into_iter().zip(declared) {
            aliases.iter().for_each(|alias| vocabulary.add_alias(id, alias));
        }
        for (name, aliases) in COMMON {
            let id = vocabulary.learn(name);
            aliases.iter().for_each(|alias| vocabulary.add_alias(id, alias));
        }
        vocabulary
    }

    /// The concept that `name` stands for, which is added if there is none.
    pub fn learn(&mut self, name: &str) -> Id {
        let phrase = words::run(name);
        let known = match phrase.trim().is_empty() {
            true => self.concepts.iter().position(|concept| concept.name == name),
            false => self.by_phrase.get(&phrase).copied(),
        };
        known.unwrap_or_else(|| {
            self.concepts.push(Concept { name: name.to_owned(), phrases: Vec::new() });
            self.add_alias(self.concepts.len() - 1, name);
            self.concepts.len() - 1
        })
    }

    fn add_alias(&mut self, id: Id, alias: &str) {
        let phrase = words::run(alias);
        if !phrase.trim().is_empty() && !self.concepts[id].phrases.contains(&phrase) {
            self.by_phrase.entry(phrase.clone()).or_insert(id);
            self.concepts[id].phrases.push(phrase);
        }
    }

    pub fn len(&self) -> usize {
        self.concepts.len()
    }

    pub fn get(&self, id: Id) -> Option<&Concept> {
        self.concepts.get(id)
    }

    pub fn names(&self, ids: impl IntoIterator<Item = Id>) -> Vec<String> {
        ids.into_iter().filter_map(|id| Some(self.get(id)?.name.clone())).collect()
    }

    /// In the order of the words. Of the phrases that start at one word, the longest counts.
    pub fn mentions(&self, words: &[String]) -> Vec<Mention> {
        let mut phrase = String::new();
        let starting_at = |start: usize| {
            phrase.replace_range(.., " ");
            let ends = start + 1..=words.len().min(start + LONGEST_PHRASE);
            let found = ends.filter_map(|end| {
                phrase.extend([&words[end - 1], " "]);
                Some(Mention { concept: *self.by_phrase.get(&phrase)?, words: start..end })
            });
            found.fold(None, |_, longer| Some(longer))
        };
        (0..words.len()).filter_map(starting_at).collect()
    }

    /// The concepts that `text` mentions at least `times` times, the most mentioned first.
    pub fn found_in(&self, text: &str, times: usize) -> Vec<Id> {
        let mut counts = indexmap::IndexMap::<Id, usize>::new();
        for mention in self.mentions(&words::of(text).collect::<Vec<_>>()) {
            *counts.entry(mention.concept).or_default() += 1;
        }
        counts.retain(|_, count| *count >= times);
        counts.sort_by(|_, one, _, other| other.cmp(one));
        counts.into_keys().collect()
    }
}
