//! Tells an instruction from a mention of the same words: "keep going" from "the workers keep going".
//!
//! It goes by where a verb stands in its clause. What it cannot place is no instruction.

use super::words::{Break, Words};

#[rustfmt::skip]
pub const QUESTIONS: &[&str] = &[
    "are", "can", "could", "did", "do", "does", "how", "is", "should", "what", "when", "where", "which",
    "who", "why", "will", "would",
];

/// Questions in form only.
pub const REQUESTS: &[&str] = &["can you", "could you", "will you", "would you"];

/// Those that make a task of a prompt.
#[rustfmt::skip]
pub const TASK_VERBS: &[&str] = &[
    "add", "create", "build", "implement", "refactor", "fix", "update", "change", "improve", "enhance",
    "redesign", "migrate", "integrate", "optimize", "optimise", "rewrite", "replace", "remove", "delete",
    "write", "design", "develop", "extend", "generate", "configure", "set up", "clean up", "setup",
    "cleanup", "clean-up", "clean it up", "clean this up", "clean that up", "clean everything up",
    "set it up", "set this up",
];

#[rustfmt::skip]
const OTHER_VERBS: &[&str] = &[
    "check", "commit", "continue", "convert", "debug", "do", "find", "finish", "get", "go", "investigate",
    "iterate", "keep", "look", "loop", "move", "open", "proceed", "read", "rename", "repeat", "retry",
    "review", "run", "start", "take", "test", "try", "use", "work",
];

/// What follows these is a topic.
pub const TELLING: &[&str] =
    &["explain", "describe", "show", "tell", "list", "summarise", "summarize", "document"];

/// What may stand between the start of a clause and its imperative. Of two that end alike, the
/// longer comes first.
#[rustfmt::skip]
const LEAD_INS: &[&str] = &[
    "please", "pls", "kindly", "now", "just", "also", "first", "next", "finally", "simply", "maybe",
    "ok", "okay", "yes", "yeah", "yep", "sure", "alright", "hey", "claude", "codex", "gemini", "go ahead and",
    "go", "let's", "lets", "let us", "help me", "help us", "try to", "try and", "be sure to",
    "make sure to", "make sure you", "remember to", "don't forget to", "feel free to", "it's time to",
    "time to", "can you", "could you", "will you", "would you", "you can", "you should", "you must",
    "you need to", "you have to", "we should", "we must", "we need to", "we have to", "we want to",
    "i want you to", "i need you to", "i'd like you to", "i would like you to", "i want to", "i need to",
    "i'd like to", "i would like to", "need to", "your task is to", "the task is to", "the goal is to",
    "quickly", "carefully", "completely", "fully", "properly", "thoroughly", "after that", "afterwards",
    "for now",
];

const CONJUNCTIONS: &[&str] = &["and", "then", "but", "so"];
const NEGATIONS: &[&str] = &["don't", "dont", "do not", "never", "not", "no"];
const SUBORDINATORS: &[&str] = &["how", "why", "what", "when", "where", "whether", "which", "that"];

/// They open the object of a verb.
#[rustfmt::skip]
const OBJECTS: &[&str] = &[
    "the", "a", "an", "it", "them", "this", "these", "those", "all", "every", "each", "any", "some",
    "everything", "my", "our",
];

/// Other words that no imperative opens with.
#[rustfmt::skip]
const NOT_VERBS: &[&str] = &[
    "i", "we", "you", "they", "he", "she", "there", "that", "it's", "that's", "there's", "here's", "i'm",
    "if", "after", "before", "since", "because", "while", "in", "on", "at", "for", "with", "today",
    "yesterday", "sometimes", "currently", "apparently", "_",
];

/// The word before one of these is a subject: "build is slow".
#[rustfmt::skip]
const PREDICATES: &[&str] = &[
    "is", "isn't", "was", "wasn't", "are", "has", "hasn't", "does", "doesn't", "did", "didn't", "won't",
    "can't", "looks", "seems", "fails", "works", "worked", "broke", "breaks", "passes", "keeps", "takes",
    "still", "succeeded",
];

/// The same, unless they describe an object: "build failed again", but "fix failed tests".
const OUTCOMES: &[&str] = &["failed", "passed", "failing", "broken", "finished", "done"];
const CIRCUMSTANCES: &[&str] =
    &["again", "with", "on", "in", "at", "after", "because", "for", "now"];

const DEFERRALS: &[&str] =
    &["later", "tomorrow", "next week", "next time", "another day", "myself"];

/// Bounds the search for a clause's ends, which keeps a long paste from costing its length squared.
const LONGEST_CLAUSE: usize = 60;

impl Words {
    /// Whether one of `verbs` is given as an instruction.
    pub fn orders(&self, verbs: &[&str]) -> bool {
        self.find(verbs).any(|(at, end)| self.is_order(at, end))
    }

    /// Whether the words from `at` to `end` are a verb that tells the agent to act, and now.
    pub fn is_order(&self, at: usize, end: usize) -> bool {
        self.is_imperative(at, end) && !self.is_subject(end) && self.is_meant_now(at)
    }

    /// Whether the text opens with an instruction, whatever its verb.
    pub fn opens_with_order(&self) -> bool {
        self.instruction_around(0).is_some()
    }

    /// Where the verb is, if the clause that holds `at` is an instruction.
    pub fn instruction_around(&self, at: usize) -> Option<usize> {
        self.verb_of_clause(at).filter(|_| self.is_meant_now(at))
    }

    fn verb_of_clause(&self, at: usize) -> Option<usize> {
        let mut verb = self.clause_start(at);
        while let Some(next) = [LEAD_INS, CONJUNCTIONS].iter().find_map(|it| self.past(verb, it)) {
            // "Go" leads in to a verb, or is one.
            if self.word(verb) == "go" {
                break;
            }
            verb = next;
        }
        let is_in = |lists: &[&[&str]]| lists.iter().any(|it| self.past(verb, it).is_some());
        let is_verb = is_in(&[TASK_VERBS, OTHER_VERBS, TELLING])
            || (!is_in(&[QUESTIONS, OBJECTS, NOT_VERBS])
                && !["ed", "ing", "ly"].iter().any(|ending| self.word(verb).ends_with(ending))
                && self.goes_on_with(verb + 1, OBJECTS));
        (is_verb && !is_in(&[NEGATIONS]) && !self.is_subject(verb + 1)).then_some(verb)
    }

    fn is_imperative(&self, mut at: usize, end: usize) -> bool {
        let start = self.clause_start(at);
        while at > start
            && let Some(earlier) = self.before(at, LEAD_INS)
        {
            at = earlier;
        }
        let is_item_number = at == start + 1 && self.word(start).parse::<u8>().is_ok();
        if at <= start || is_item_number {
            // "Don't add, remove or rename anything" forbids them all.
            let is_listed = self.break_before(at) == Break::Comma
                && at.checked_sub(1).is_some_and(|last| {
                    self.past(last, TASK_VERBS).is_some() && self.before(last, NEGATIONS).is_some()
                });
            return !is_listed;
        }
        let Some(mut joint) = self.before(at, CONJUNCTIONS) else { return false };
        joint = self.before(joint, &["and"]).unwrap_or(joint);
        let has_object = self.goes_on_with(end, OBJECTS);
        if joint <= start {
            // "They catch the signal, and keep going" still describes.
            let is_joined = self.word(joint) == "and" && self.break_before(joint) == Break::Comma;
            return !is_joined || has_object || self.verb_of_clause(joint - 1).is_some();
        }
        let Some(verb) = self.verb_of_clause(joint) else {
            // "It is slow so fix it", but not "they retry and then keep going".
            return self.word(joint) == "so" && has_object;
        };
        // "Explain the design and build steps" joins nouns.
        let has_topic = self.past(verb, TELLING).is_some()
            || (verb..joint).any(|it| self.past(it, SUBORDINATORS).is_some());
        has_object || !has_topic
    }

    /// Whether what ends at `end` has something said about it.
    fn is_subject(&self, end: usize) -> bool {
        self.goes_on_with(end, PREDICATES)
            || (self.goes_on_with(end, OUTCOMES)
                && (self.ends_clause(end + 1) || self.goes_on_with(end + 1, CIRCUMSTANCES)))
    }

    /// Whether the word that ends at `end` only opens a subject: "build times are slow".
    pub fn opens_subject(&self, end: usize) -> bool {
        let is_noun = [OBJECTS, SUBORDINATORS, &["whatever", "anything"]]
            .iter()
            .all(|words| self.past(end, words).is_none());
        is_noun && !self.ends_clause(end) && self.goes_on_with(end + 1, PREDICATES)
    }

    /// Neither asked about nor put off.
    pub fn is_meant_now(&self, at: usize) -> bool {
        let (start, end) = (self.clause_start(at), self.clause_end(at));
        let holds = |from, to, phrases| (from..to).any(|it| self.past(it, phrases).is_some());
        let is_asked = self.break_before(end) == Break::Question
            && !holds(self.start_of(at, Break::Stop), at + 1, REQUESTS);
        // "Fix the job so that it runs later" puts nothing off.
        let is_deferred = holds(start, end.min(at + 4), DEFERRALS);
        !is_asked && !is_deferred
    }

    pub fn clause_start(&self, at: usize) -> usize {
        self.start_of(at, Break::Line)
    }

    /// The first word after the last break that is at least `least`.
    fn start_of(&self, at: usize, least: Break) -> usize {
        let first = at.saturating_sub(LONGEST_CLAUSE);
        // A line that ends in such a word was only wrapped.
        let is_wrapped = |it: usize| {
            self.break_before(it) == Break::Line
                && [&["the", "a", "an", "to", "and", "can you"], NEGATIONS]
                    .iter()
                    .any(|words| self.before(it, words).is_some())
        };
        (first..=at)
            .rfind(|it| self.break_before(*it) >= least && !is_wrapped(*it))
            .unwrap_or(first)
    }

    pub fn clause_end(&self, at: usize) -> usize {
        let last = at + LONGEST_CLAUSE;
        (at + 1..last).find(|it| self.break_before(*it) > Break::Line).unwrap_or(last)
    }

    pub fn ends_clause(&self, end: usize) -> bool {
        self.break_before(end) != Break::Space
    }

    /// Whether the clause goes on at `at` with one of `phrases`.
    pub fn goes_on_with(&self, at: usize, phrases: &[&str]) -> bool {
        !self.ends_clause(at) && self.past(at, phrases).is_some()
    }
}
