//! What a prompt of the Captain's asks for. Each is of one kind, so that no two flows both claim it.

use nav_engine::value::prefix;
use nav_store::sources::navigator::Config;
use serde_json::Value;

use super::ambiguity::{self, Ambiguity};
use super::cards::Card;
use super::loops;
use super::mood::{QUESTIONS, REQUESTS};
use super::words::Words;

#[rustfmt::skip]
const CONFIRMATIONS: &[&str] = &[
    "yes", "yep", "yeah", "ok", "okay", "sure", "go ahead", "go on", "proceed", "continue", "lgtm",
    "looks good", "sounds good", "confirmed", "approved", "thanks", "no", "nope", "stop", "cancel", "abort",
];
const CONFIRMATION_WORDS: usize = 6;

#[rustfmt::skip]
const REFUSALS: &[&str] = &[
    "no", "nope", "nah", "stop", "wait", "hold on", "hold off", "cancel", "abort", "wrong", "not yet",
    "not quite", "not that", "not like that", "not really", "never mind", "rejected", "i disagree",
];

/// These refuse wherever they are, unless the reply opens with assent.
#[rustfmt::skip]
const OBJECTIONS: &[&str] = &[
    "is wrong", "that's wrong", "it's wrong", "not right", "not what i", "too broad", "too narrow",
    "don't proceed", "do not proceed", "don't start", "do not start", "don't go ahead", "do not go ahead",
    "don't do it", "don't do that", "not approved",
];

#[rustfmt::skip]
const ASSENTS: &[&str] = &[
    "yes", "yep", "yeah", "sure", "lgtm", "looks good", "sounds good", "approved", "confirmed",
    "no problem", "no worries", "no objection", "no objections", "no changes", "no questions",
    "no concerns", "no comments",
];
const GO_AHEADS: &[&str] = &["go ahead", "proceed", "go for it", "do it", "carry on", "continue"];
const REDOING: &[&str] = &["redo", "revise", "rewrite", "rework", "update", "fix", "change"];

/// They turn from a memory to a request. Any other instruction may be the memory's own advice.
const TURNS: &[&str] = &["now", "and now", "so now", "ok now", "please", "let's", "go ahead"];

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

/// More than a memory may have.
const MEMORY_BYTES: usize = 8000;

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
    /// A reply that turns the brief down.
    Refusal,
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

    /// Whether a brief can go on waiting, since this does not accept it.
    pub fn is_aside(&self) -> bool {
        use Kind::{AskModel, Card, Query, Refusal, Remember, Session};
        matches!(
            self.kind,
            Card(_) | AskModel(_) | Session | Refusal | Remember { .. } | Query { .. }
        )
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
            Self::Refusal => "refusal",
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
    let resumed = || awaited.paused.filter(|_| is_short(own) && loops::resumes(own));
    (Card::named(text, &config.tier1.rules).map(Kind::Card))
        .or_else(|| escape().map(|question| Kind::AskModel(question.to_owned())))
        .or_else(|| memory(polite))
        .or_else(|| query(polite))
        .or_else(|| (is_short(own) && own.has(SESSION_STARTS)).then_some(Kind::Session))
        .or_else(|| resumed().map(|goal| Kind::Loop { goal: goal.to_owned(), resumes: true }))
        .or_else(|| loops::starts(own).then(|| new_loop(text)))
        .or_else(|| dispatched(own).map(Kind::Dispatch))
}

fn conversational(text: &str, own: &Words, awaited: Awaited<'_>) -> Kind {
    match () {
        () if awaited.brief && refuses(own) => Kind::Refusal,
        () if awaited.brief => Kind::Reply,
        () if text.ends_with('?') || own.opens_with(QUESTIONS) => Kind::Question,
        () if is_short(own) && own.opens_with(CONFIRMATIONS) => Kind::Confirmation,
        // One of the agent's own commands.
        () if text.starts_with('/') => Kind::Other,
        () if ambiguity::is_task(own) => Kind::Task,
        () => Kind::Other,
    }
}

fn refuses(own: &Words) -> bool {
    let wants_another = own.find(REDOING).any(|(at, end)| {
        own.goes_on_with(end, &["the brief", "your brief", "brief"]) && own.is_order(at, end)
    });
    let accepts = own.opens_with(ASSENTS) || own.orders(GO_AHEADS);
    let objects = own.opens_with(REFUSALS) || own.has(OBJECTIONS);
    !own.has(SKIPS) && (wants_another || (objects && !accepts))
}

fn is_short(own: &Words) -> bool {
    own.iter().nth(CONFIRMATION_WORDS).is_none()
}

fn new_loop(text: &str) -> Kind {
    Kind::Loop {
        goal: prefix(&nav_engine::mask::prose(text), GOAL_BYTES).to_owned(),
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
        Some((kind, before_request(summary, false)))
    };
    let decided = || {
        let clause = before_request(after(rest, "that").unwrap_or(rest), true);
        // "Remember we decided on Redis? Then…" reminds the model, and gives nothing to keep.
        after(clause, "we decided").filter(|what| !what.is_empty() && !what.contains('?'))?;
        Some(("decision", clause))
    };
    let (kind, summary) = MEMORY_KINDS.into_iter().find_map(named).or_else(decided)?;
    let summary = summary.split_whitespace().collect::<Vec<_>>().join(" ");
    (!summary.is_empty()).then_some(Kind::Remember { kind, summary })
}

/// Without a request that follows it. A decision is a statement, so any later sentence that
/// instructs or asks is not part of it.
fn before_request(memory: &str, is_statement: bool) -> &str {
    let is_request = |(at, mark): &(usize, &str)| {
        let (kept, rest) = (&memory[..*at], &memory[at + mark.len()..]);
        let is_quoted = ['`', '"'].iter().any(|quote| kept.matches(*quote).count() % 2 == 1);
        let is_break = *mark == "\n" || rest.starts_with(char::is_whitespace);
        if kept.trim().is_empty() || !is_break || is_quoted {
            return false;
        }
        let next = Words::own(prefix(rest, TOPIC_BYTES));
        let is_sentence = matches!(*mark, "." | "!" | ";") || rest.starts_with(['\n', '\r']);
        let instructs = next.opens_with_order();
        next.opens_with(REQUESTS)
            || (instructs && next.opens_with(TURNS))
            || (is_statement && instructs && (is_sentence || next.opens_with(&["so"])))
            || (is_statement && is_sentence && next.opens_with(QUESTIONS) && rest.contains('?'))
    };
    let mut marks = prefix(memory, MEMORY_BYTES).match_indices(['.', '!', ';', ',', '—', '\n']);
    marks.find(is_request).map_or(memory, |(at, _)| &memory[..at])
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
        | ["queue", id, "for", "pilot", ..] => own.is_order(at, at + 1).then_some(id),
        _ => None,
    })?;
    let (name, number) = id.rsplit_once('-')?;
    let is_id = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && number.parse::<u64>().is_ok();
    is_id.then(|| id.to_ascii_uppercase())
}
