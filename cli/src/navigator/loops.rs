//! Whether a prompt asks for a loop. Each trigger counts only as part of an instruction.

use super::mood::{TASK_VERBS, TELLING};
use super::words::Words;

const ORDERS: &[&str] = &[
    "run until done",
    "do it all",
    "keep going",
    "iterate until",
    "finish this",
    "complete everything",
];

/// Enough for a brief, but they do not ask the agent to work on alone.
const WISHES: &[&str] =
    &["i need to", "i want to", "like to", "we need to", "we have to", "we want to"];

/// After these, "do all" opens a question that lacks its mark.
const ASKED: &[&str] = &["pass", "have", "need", "use", "support", "still", "run in", "look"];

const DONT_STOP: &[&str] = &["don't stop", "dont stop", "do not stop"];

/// Anything else after it is a thing not to be stopped, such as a server.
const PERSISTENCE: &[&str] = &[
    "until",
    "till",
    "til",
    "before",
    "unless",
    "for",
    "to",
    "at",
    "and",
    "now",
    "please",
    "working",
    "iterating",
    "trying",
    "even",
    "when",
    "if",
];

const UNTIL: &[&str] = &["until done", "until complete", "until finished"];

/// With these, "until done" says how long something is to last.
const LASTING: &[&str] = &["wait", "make", "hide", "block", "disable", "hold", "pause", "leave"];

const MODES: &[&str] = &["loop mode", "autonomous mode"];

/// "The bug in loop mode" names a place, and no way of working.
const FAULTS: &[&str] = &["bug", "bugs", "crash", "error", "errors", "issue", "problem", "typo"];

#[rustfmt::skip]
const ENTERING: &[&str] = &[
    "use", "start", "enter", "enable", "activate", "engage", "run", "turn on", "switch to", "switch on",
    "switch into", "go into", "go to", "go", "turn",
];

#[rustfmt::skip]
const RESUMPTIONS: &[&str] = &[
    "continue", "3 more", "three more", "keep going", "go on", "go ahead", "carry on", "proceed", "resume",
];

pub fn starts(own: &Words) -> bool {
    let does_all = |(at, end)| {
        own.is_order(at, end) && !(end..own.clause_end(at)).any(|it| own.past(it, ASKED).is_some())
    };
    let persists = |(at, end)| {
        own.is_order(at, end) && (own.ends_clause(end) || own.goes_on_with(end, PERSISTENCE))
    };
    let is_until = |(at, end)| stands_alone(own, at, end) || qualifies_work(own, at);
    own.find(ORDERS).any(|(at, end)| own.is_order(at, end) && own.before(at, WISHES).is_none())
        || own.find(&["do all"]).any(does_all)
        || own.find(DONT_STOP).any(persists)
        || own.find(UNTIL).any(is_until)
        || own.find(MODES).any(|(at, end)| enters_mode(own, at, end))
}

/// For a short reply to a paused loop.
pub fn resumes(own: &Words) -> bool {
    own.orders(RESUMPTIONS)
}

/// As a label does: "Loop mode: migrate the handlers".
fn stands_alone(own: &Words, at: usize, end: usize) -> bool {
    own.clause_start(at) == at
        && (own.ends_clause(end)
            || own.goes_on_with(end, &["on", "please"])
            || own.goes_on_with(end, TASK_VERBS))
        && own.is_meant_now(at)
}

fn qualifies_work(own: &Words, at: usize) -> bool {
    let is_work = |verb| [TELLING, LASTING].iter().all(|verbs| own.past(verb, verbs).is_none());
    // "Fix it but don't commit until done".
    let is_turned = |verb| {
        (verb..at)
            .any(|it| own.past(it, &["don't", "dont", "not", "never", "why", "that"]).is_some())
    };
    own.instruction_around(at).is_some_and(|verb| is_work(verb) && !is_turned(verb))
}

fn enters_mode(own: &Words, at: usize, end: usize) -> bool {
    if own.past(end, &["off"]).is_some() {
        return false;
    }
    let named = own.before(at, &["the"]).unwrap_or(at);
    let is_entered = own.before(named, ENTERING).is_some_and(|verb| own.is_order(verb, named));
    let is_manner = own.before(at, &["in", "with", "using"]).is_some_and(|word| {
        match own.clause_start(word) == word {
            true => own.instruction_around(end).is_some_and(|verb| verb >= end),
            false => qualifies_work(own, at) && own.before(word, FAULTS).is_none(),
        }
    });
    is_entered || is_manner || stands_alone(own, at, end)
}
