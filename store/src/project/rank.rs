//! Scores memories and documents against a text.

use indexmap::IndexSet;
use memchr::memmem::Finder;
use nav_engine::value::prefix;

use super::concepts::{Id, Vocabulary};
use super::words;

const MOST_TERMS: usize = 12;
const MOST_BYTES_READ: usize = 8 << 10;

/// From this length a word also finds longer ones, as `config` finds `configuration`.
const SHORTEST_PREFIX: usize = 5;

const WORD_IN_HEADING: f32 = 8.0;
const ALIAS_IN_HEADING: f32 = 4.0;
const WORD_IN_BODY: f32 = 3.0;
const ALIAS_IN_BODY: f32 = 1.0;

/// Half of it is shared among all the tags of a node, since some have nearly every one.
const TAG: f32 = 5.0;

/// Something that can be found.
#[derive(Default)]
pub(super) struct Candidate<'a> {
    /// The run of words of a title or summary.
    pub heading: &'a str,
    /// The distinct words of a document.
    pub body: &'a str,
    pub tags: &'a [Id],
    /// The concepts in its heading, if they are known already.
    pub mentions: Option<&'a [Id]>,
}

struct Term {
    word: Finder<'static>,
    concept: Option<Id>,
    aliases: Vec<Finder<'static>>,
}

pub(super) struct Ranker {
    terms: Vec<Term>,
}

fn holds(text: &str, phrase: &Finder) -> bool {
    phrase.find(text.as_bytes()).is_some()
}

impl Term {
    fn score(&self, it: &Candidate) -> f32 {
        let tagged = self.concept.is_some_and(|concept| it.tags.contains(&concept));
        let tag = if tagged { TAG / 2.0 + TAG / 2.0 / it.tags.len() as f32 } else { 0.0 };
        let is_in_body = |phrase: &Finder| words::is_among(phrase.needle(), it.body);
        let heading_has_alias = || match it.mentions {
            Some(mentions) => self.concept.is_some_and(|concept| mentions.contains(&concept)),
            None => self.aliases.iter().any(|alias| holds(it.heading, alias)),
        };
        tag + match () {
            () if holds(it.heading, &self.word) => WORD_IN_HEADING,
            () if heading_has_alias() => ALIAS_IN_HEADING,
            () if is_in_body(&self.word) => WORD_IN_BODY,
            () if !it.body.is_empty() && self.aliases.iter().any(is_in_body) => ALIAS_IN_BODY,
            () => 0.0,
        }
    }
}

impl Ranker {
    /// Words in `ignored` count for nothing. Of a long text, words that name concepts count first.
    pub fn new(text: &str, ignored: &str, vocabulary: &Vocabulary) -> Self {
        let words: Vec<_> = words::of(prefix(text, MOST_BYTES_READ)).collect();
        let mut concepts = vec![None; words.len()];
        for mention in vocabulary.mentions(&words) {
            concepts[mention.words].iter_mut().for_each(|it| *it = it.or(Some(mention.concept)));
        }
        let ignored: Vec<_> = words::of(ignored).collect();
        let mut terms: IndexSet<_> =
            words.iter().zip(concepts).filter(|(word, _)| !ignored.contains(word)).collect();
        terms.sort_by_key(|(_, concept)| concept.is_none());
        let finder = |phrase: &String| Finder::new(phrase).into_owned();
        let term = |(word, concept): (&String, Option<Id>)| {
            let is_prefix = word.len() >= SHORTEST_PREFIX && word.chars().all(char::is_alphabetic);
            let phrases = concept.and_then(|id| vocabulary.get(id)).map(|it| &it.phrases);
            Term {
                word: finder(&format!(" {word}{}", if is_prefix { "" } else { " " })),
                concept,
                aliases: phrases.into_iter().flatten().map(finder).collect(),
            }
        };
        Self { terms: terms.into_iter().take(MOST_TERMS).map(term).collect() }
    }

    pub fn concepts(&self) -> IndexSet<Id> {
        self.terms.iter().filter_map(|term| term.concept).collect()
    }

    /// The position and score of each candidate that matches. A rare term counts for more than a
    /// common one, and so does matching many of the terms.
    pub fn scores<'a>(&self, candidates: impl Iterator<Item = Candidate<'a>>) -> Vec<(usize, f32)> {
        let (mut matched, mut by_term, mut total) = (Vec::new(), Vec::new(), 0);
        let mut holders = vec![0.0; self.terms.len()];
        for (position, candidate) in candidates.enumerate() {
            total += 1;
            let start = by_term.len();
            by_term.extend(self.terms.iter().map(|term| term.score(&candidate)));
            if by_term[start..].iter().all(|score| *score == 0.0) {
                by_term.truncate(start);
                continue;
            }
            matched.push(position);
            holders.iter_mut().zip(&by_term[start..]).for_each(|(n, score)| *n += score.min(1.0));
        }
        let rarities: Vec<_> =
            holders.iter().map(|n: &f32| (total as f32 / n.max(1.0)).ln_1p()).collect();
        let sum = |scores: &[f32]| {
            let weighted: f32 = scores.iter().zip(&rarities).map(|(score, it)| score * it).sum();
            weighted * scores.iter().filter(|score| **score > 0.0).count() as f32
        };
        matched.into_iter().zip(by_term.chunks(self.terms.len().max(1)).map(sum)).collect()
    }
}

/// Keeps the `limit` items that come first in `order`, in that order.
pub(super) fn keep_best<T>(
    items: &mut Vec<T>,
    limit: usize,
    order: impl Fn(&T, &T) -> std::cmp::Ordering,
) {
    if limit < items.len() {
        items.select_nth_unstable_by(limit, &order);
        items.truncate(limit);
    }
    items.sort_by(order);
}
