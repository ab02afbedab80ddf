//! What `diff` and `trust` say of a changed workflow.

use nav_engine::diff::{Impact, between};

use super::{load, one_step};
use crate::support::CATALOGUE;

/// The most alarming change.
fn worst(old: &str, new: &str) -> (Impact, String) {
    let change = between(&load(old), &load(new), &CATALOGUE, &|_| None).remove(0).changes.remove(0);
    (change.impact, change.text)
}

#[test]
fn what_weakens_or_widens_is_called_out() {
    let guard = "guards: [{kind: expr, expr: 1 == 1}]";
    let make = |more: &str| format!("executor: {{kind: cli, command: make{more}}}");
    let cases = [
        (guard.to_owned(), String::new(), Impact::Weakens, "loses the guard `1 == 1`"),
        (String::new(), guard.to_owned(), Impact::Behaviour, "gains the guard"),
        ("actor: human".to_owned(), String::new(), Impact::Weakens, "no longer needs a person"),
        (String::new(), make(""), Impact::Widens, "can run `make`"),
        (make(""), make(", args: [$.arguments.a]"), Impact::Widens, "`make <$.arguments.a>`"),
        (make(""), make(", env: {CC: x}"), Impact::Widens, "`CC=x make`"),
        (make(", connection: c"), make(""), Impact::Widens, "can run `make`"),
        (make(""), make("") + ", actor: deterministic", Impact::Widens, "unasked"),
        (make(""), make(", treatNonZeroAsFailure: false"), Impact::Weakens, "no longer fails"),
        (make(""), String::new(), Impact::MayWeaken, "no longer runs `make`"),
        ("output: {n: 1}".to_owned(), "output: {n: 0}".to_owned(), Impact::MayWeaken, "output"),
        (make(""), make("") + ", title: Build", Impact::Behaviour, "\"Build\""),
    ];
    for (old, new, impact, text) in cases {
        let found = worst(&one_step(&old), &one_step(&new));
        assert!(found.0 == impact && found.1.contains(text), "{old} to {new}: {found:?}");
    }
}

#[test]
fn a_phase_that_goes_is_a_weakening_and_a_comment_is_nothing() {
    let old = one_step("");
    assert_eq!(worst(&old, "workflows: {}").0, Impact::Weakens);
    let renamed = old.replace("target: c", "target: d").replace(" c: {", " d: {");
    assert!(worst(&old, &renamed).1.contains("the state `c` is gone"));
    assert_eq!(worst(&old, &format!("# Why.\n{old}")).0, Impact::None);
}
