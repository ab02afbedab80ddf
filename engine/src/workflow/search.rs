//! Finds workflows by their words, goals and guidance included.
//!
//! A term is letters and digits, so it is in a field exactly if it is in one of the field's words.
//! Each distinct word is therefore tested once, however many workflows use it.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use memchr::memmem;

use super::{Template, Workflow};

/// Of the title, id, tags, aliases, description and other text.
const WEIGHTS: [f64; 6] = [6.0, 5.0, 3.0, 3.0, 2.0, 1.0];
const SHORTEST_FUZZY: usize = 4;
const LEAST_SIMILARITY: f64 = 0.3;

type Trigram = [char; 3];

#[derive(Debug, Default)]
pub struct Index {
    size: usize,
    /// Every word, each followed by a space.
    vocabulary: String,
    words: Vec<Word>,
    by_trigram: HashMap<Trigram, Vec<usize>>,
}

#[derive(Debug)]
struct Word {
    start: usize,
    trigrams: usize,
    /// The fields that hold it, numbered through all workflows.
    fields: Vec<usize>,
}

impl Index {
    pub fn of<'w>(workflows: impl IntoIterator<Item = &'w Workflow>) -> Self {
        let (mut index, mut uses) = (Self::default(), IndexMap::<String, Vec<usize>>::new());
        for workflow in workflows {
            for (field, texts) in (index.size * WEIGHTS.len()..).zip(fields(workflow)) {
                for word in texts.into_iter().flat_map(terms) {
                    let fields = uses.entry(word).or_default();
                    if fields.last() != Some(&field) {
                        fields.push(field);
                    }
                }
            }
            index.size += 1;
        }
        for (number, (word, fields)) in uses.into_iter().enumerate() {
            let trigrams = trigrams(&word);
            index.words.push(Word {
                start: index.vocabulary.len(),
                trigrams: trigrams.len(),
                fields,
            });
            index.vocabulary.extend([&word, " "]);
            for trigram in trigrams {
                index.by_trigram.entry(trigram).or_default().push(number);
            }
        }
        index
    }

    /// Positions in the order given to [`Self::of`], with scores: the best first, then in that order.
    pub fn search(&self, query: &str, limit: usize) -> Vec<(usize, f64)> {
        let terms = terms(query);
        let mut scores = vec![if terms.is_empty() { 1.0 } else { 0.0 }; self.size];
        for term in terms {
            let shares = self.shares(&term);
            for (score, shares) in scores.iter_mut().zip(shares.chunks(WEIGHTS.len())) {
                *score += shares.iter().zip(WEIGHTS).map(|(it, weight)| it * weight).sum::<f64>();
            }
        }
        let mut found: Vec<_> = scores.into_iter().enumerate().filter(|it| it.1 > 0.0).collect();
        let by_rank = |a: &(usize, f64), b: &(usize, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if limit < found.len() {
            found.select_nth_unstable_by(limit, by_rank);
            found.truncate(limit);
        }
        found.sort_unstable_by(by_rank);
        found
    }

    /// How much of its weight each field earns for one term.
    fn shares(&self, term: &str) -> Vec<f64> {
        let mut shares = vec![0.0_f64; self.size * WEIGHTS.len()];
        let mut earn = |word: &Word, share: f64| {
            word.fields.iter().for_each(|field| shares[*field] = shares[*field].max(share));
        };
        for at in memmem::find_iter(self.vocabulary.as_bytes(), term) {
            earn(&self.words[self.words.partition_point(|word| word.start <= at) - 1], 1.0);
        }
        if term.len() >= SHORTEST_FUZZY {
            let own = trigrams(term);
            let lists = own.iter().filter_map(|trigram| self.by_trigram.get(trigram));
            let mut sharing: Vec<usize> = lists.flatten().copied().collect();
            sharing.sort_unstable();
            for shared in sharing.chunk_by(|a, b| a == b) {
                let word = &self.words[shared[0]];
                let jaccard =
                    shared.len() as f64 / (own.len() + word.trigrams - shared.len()) as f64;
                if jaccard > LEAST_SIMILARITY {
                    earn(word, jaccard / 2.0);
                }
            }
        }
        shares
    }
}

fn fields(workflow: &Workflow) -> [Vec<&str>; 6] {
    let of_states = workflow.states.iter().flat_map(|(name, state)| {
        let briefing = state.goal.iter().chain(&state.guidance).map(Template::text);
        briefing.chain([name.as_str()]).chain(state.description.as_deref())
    });
    let of_transitions = (workflow.transitions())
        .flat_map(|(_, name, it)| [name, &it.title].into_iter().chain(it.description.as_deref()));
    [
        vec![&workflow.title],
        vec![&workflow.id],
        workflow.tags.iter().map(String::as_str).collect(),
        workflow.aliases.iter().map(String::as_str).collect(),
        workflow.description.as_deref().into_iter().collect(),
        of_states.chain(of_transitions).collect(),
    ]
}

fn terms(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(Into::into).collect()
}

fn trigrams(word: &str) -> BTreeSet<Trigram> {
    let letters: Vec<char> = word.chars().collect();
    letters.array_windows().copied().collect()
}
