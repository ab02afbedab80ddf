//! What a prompt of the Captain's asks for. Each is of one kind, so that no two flows both claim it.

use nav_engine::value::prefix;
use nav_store::sources::navigator::Config;
use serde_json::Value;

use super::ambiguity::{self, Ambiguity};
use super::cards::Card;
use super::words::Words;

#[rustfmt::skip]
const LOOPS: &[&str] = &[
    "run until done", "do all", "do it all", "keep going", "iterate until", "finish this",
    "complete everything", "don't stop", "dont stop", "until complete", "until finished", "until done",
    "loop mode", "autonomous mode",
];

#[rustfmt::skip]
const QUESTIONS: &[&str] = &[
    "are", "can", "could", "did", "do", "does", "how", "is", "should", "what", "when", "where", "which",
    "who", "why", "will", "would",
];

/// Questions in form only.
const REQUESTS: &[&str] = &["can you", "could you", "will you", "would you"];

#[rustfmt::skip]
const CONFIRMATIONS: &[&str] = &[
    "yes", "yep", "yeah", "ok", "okay", "sure", "go ahead", "go on", "proceed", "continue", "lgtm",
    "looks good", "sounds good", "confirmed", "approved", "thanks", "no", "nope", "stop", "cancel", "abort",
];
const CONFIRMATION_WORDS: usize = 6;

const RESUMPTIONS: &[&str] = &["continue", "3 more", "three more", "keep going", "go on"];
const SKIPS: &[&str] = &["just do it", "quick fix", "skip the brief"];
const ESCAPES: &[&str] = &["ask claude", "ask codex", "ask gemini"];
const SESSION_STARTS: &[&str] = &["start my navigator session", "start navigator session"];

/// How a query opens, and whether it is for pitfalls alone.
const QUERIES: [(&str, bool); 6] = [
    ("what do we know about", false),
    ("show everything related to", false),
    ("show me everything related to", false),
    ("any pitfalls for", true),
    ("any pitfalls with", true),
    ("any pitfalls about", true),
];

const MEMORY_KINDS: [&str; 4] = ["pitfall", "pattern", "learning", "decision"];

const TOPIC_BYTES: usize = 500;
const GOAL_BYTES: usize = 2000;

/// What the session was waiting for when the prompt came.
#[derive(Clone, Copy, Default)]
pub struct Awaited<'a> {
    pub brief: bool,
    /// The prompt before this one, if flows answered it.
    pub answered: Option<&'a str>,
    /// The goal of a loop that is paused.
    pub paused: Option<&'a str>,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    Card(Card),
    /// With the question that a card has just answered.
    AskModel(String),
    Session,
    Remember {
        kind: &'static str,
        summary: String,
    },
    Query {
        topic: String,
        only_pitfalls: bool,
    },
    Dispatch(String),
    Loop {
        goal: String,
        resumes: bool,
    },
    Reply,
    Question,
    Confirmation,
    Task,
    Other,
}

pub struct Prompt {
    pub kind: Kind,
    ambiguity: Ambiguity,
    skips_brief: bool,
}

impl Prompt {
    pub fn read(text: &str, config: &Config, awaited: Awaited<'_>) -> Self {
        let text = text.trim_start_matches('\u{feff}').trim();
        let own = Words::own(text);
        let kind = command(text, &own, config, awaited).unwrap_or_else(|| {
            match conversational(text, &own, awaited) {
                Kind::Task if config.loop_mode.enabled => new_loop(text),
                kind => kind,
            }
        });
        let is_scored = matches!(kind, Kind::Task | Kind::Loop { .. });
        let ambiguity = if is_scored { Ambiguity::of(text, &own) } else { Ambiguity::default() };
        Self { kind, ambiguity, skips_brief: own.has(SKIPS) }
    }

    /// Whether a brief can go on waiting, since this is no answer to it.
    pub fn is_aside(&self) -> bool {
        use Kind::{AskModel, Card, Query, Remember, Session};
        matches!(self.kind, Card(_) | AskModel(_) | Session | Remember { .. } | Query { .. })
    }

    /// The `prompt.*` inputs that follow from the text alone.
    pub fn input(&self, name: &str) -> Option<Value> {
        Some(match (name, &self.kind) {
            ("prompt.kind", kind) => kind.name().into(),
            ("prompt.subject", Kind::Card(card)) => card.command().into(),
            (
                "prompt.subject",
                Kind::AskModel(subject)
                | Kind::Remember { summary: subject, .. }
                | Kind::Query { topic: subject, .. }
                | Kind::Dispatch(subject)
                | Kind::Loop { goal: subject, .. },
            ) => subject.as_str().into(),
            ("prompt.memory_kind", Kind::Remember { kind, .. }) => (*kind).into(),
            ("prompt.ambiguity", _) => self.ambiguity.score.into(),
            ("prompt.complexity", _) => self.ambiguity.complexity.into(),
            ("prompt.undefined", _) => super::listed(&self.ambiguity.undefined).into(),
            ("prompt.skips_brief", _) => self.skips_brief.into(),
            _ => return None,
        })
    }
}

impl Kind {
    fn name(&self) -> &'static str {
        match self {
            Self::Card(_) => "card",
            Self::AskModel(_) => "ask_model",
            Self::Session => "session",
            Self::Remember { .. } => "remember",
            Self::Query { .. } => "query",
            Self::Dispatch(_) => "dispatch",
            Self::Loop { .. } => "loop",
            Self::Reply => "reply",
            Self::Question => "question",
            Self::Confirmation => "confirmation",
            Self::Task => "task",
            Self::Other => "other",
        }
    }
}

/// The kinds that have words of their own.
fn command(text: &str, own: &Words, config: &Config, awaited: Awaited<'_>) -> Option<Kind> {
    let polite = after(text, "please").map_or(text, |rest| rest.trim_start_matches([',', ' ']));
    let escape = || awaited.answered.filter(|_| own.is_one_of(ESCAPES));
    let resumed = || awaited.paused.filter(|_| is_short(own) && own.opens_with(RESUMPTIONS));
    // "How do all the parts fit?" asks for no loop.
    let asks = text.ends_with('?') && own.opens_with(QUESTIONS) && !own.opens_with(REQUESTS);
    (Card::named(text, &config.tier1.rules).map(Kind::Card))
        .or_else(|| escape().map(|question| Kind::AskModel(question.to_owned())))
        .or_else(|| memory(polite))
        .or_else(|| query(polite))
        .or_else(|| (is_short(own) && own.has(SESSION_STARTS)).then_some(Kind::Session))
        .or_else(|| resumed().map(|goal| Kind::Loop { goal: goal.to_owned(), resumes: true }))
        .or_else(|| (own.has(LOOPS) && !asks).then(|| new_loop(text)))
        .or_else(|| dispatched(own).map(Kind::Dispatch))
}

fn conversational(text: &str, own: &Words, awaited: Awaited<'_>) -> Kind {
    match () {
        () if awaited.brief => Kind::Reply,
        () if text.ends_with('?') || own.opens_with(QUESTIONS) => Kind::Question,
        () if is_short(own) && own.opens_with(CONFIRMATIONS) => Kind::Confirmation,
        // One of the agent's own commands.
        () if text.starts_with('/') => Kind::Other,
        () if ambiguity::is_task(own) => Kind::Task,
        () => Kind::Other,
    }
}

fn is_short(own: &Words) -> bool {
    own.iter().nth(CONFIRMATION_WORDS).is_none()
}

fn new_loop(text: &str) -> Kind {
    Kind::Loop {
        goal: prefix(&nav_engine::mask::text(text), GOAL_BYTES).to_owned(),
        resumes: false,
    }
}

/// What follows the words of `phrase`, in any case and spacing, at the start of `text`.
fn after<'t>(text: &'t str, phrase: &str) -> Option<&'t str> {
    phrase.split(' ').try_fold(text, |rest, word| {
        let (head, tail) = rest.split_at_checked(word.len())?;
        (head.eq_ignore_ascii_case(word) && !tail.starts_with(char::is_alphanumeric))
            .then(|| tail.trim_start())
    })
}

fn memory(text: &str) -> Option<Kind> {
    let rest = after(text, "remember")?;
    let named = |kind: &'static str| {
        let summary = after(after(rest, "this")?, kind)?.strip_prefix([':', '-', '—', '–', ','])?;
        Some((kind, summary))
    };
    let decided = || {
        let clause = after(rest, "that").unwrap_or(rest);
        // "Remember we decided on Redis? Then…" reminds the model, and gives nothing to keep.
        after(clause, "we decided").filter(|what| !what.is_empty() && !what.contains('?'))?;
        Some(("decision", clause))
    };
    let (kind, summary) = MEMORY_KINDS.into_iter().find_map(named).or_else(decided)?;
    let summary = summary.split_whitespace().collect::<Vec<_>>().join(" ");
    (!summary.is_empty()).then_some(Kind::Remember { kind, summary })
}

fn query(text: &str) -> Option<Kind> {
    let (rest, only_pitfalls) =
        QUERIES.iter().find_map(|(opening, only)| Some((after(text, opening)?, *only)))?;
    let topic = rest.split(['?', '\n']).next()?.trim().trim_end_matches(['.', '!']);
    let topic = prefix(topic, TOPIC_BYTES).to_owned();
    (!topic.is_empty()).then_some(Kind::Query { topic, only_pitfalls })
}

/// The id is of ASCII letters, digits and hyphens, so it is safe in a command.
fn dispatched(own: &Words) -> Option<String> {
    let words: Vec<&str> = own.iter().collect();
    let id = (0..words.len()).find_map(|at| match words[at..] {
        ["dispatch" | "send" | "handoff" | "hand-off", id, "to", "pilot", ..]
        | ["hand", "off", id, "to", "pilot", ..]
        | ["hand", id, "off", "to", "pilot", ..]
        | ["queue", id, "for", "pilot", ..] => Some(id),
        _ => None,
    })?;
    let (name, number) = id.rsplit_once('-')?;
    let is_id = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && number.parse::<u64>().is_ok();
    is_id.then(|| id.to_ascii_uppercase())
}
