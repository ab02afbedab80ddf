//! Every command in these tests is text to be matched. Only `differential` runs any, and there
//! the programs are stand-ins.

#![cfg(test)]

mod commands;
mod differential;
mod files;
mod limits;
mod patterns;
mod places;
mod properties;

use nav_shell::{Pattern, Place, Script};

fn place() -> Place {
    Place {
        cwd: "/home/u/repo".into(),
        roots: vec!["/home/u/repo".into()],
        home: Some("/home/u".into()),
        tmpdir: Some("/scratch/t/".into()),
    }
}

fn parse(text: &str) -> Script {
    Script::parse(text, &place(), &["rtk".into(), "tool proxy".into()])
}

fn fires_in(script: &Script, pattern: &str, place: &Place) -> bool {
    let pattern = Pattern::parse(pattern).unwrap_or_else(|error| panic!("{pattern}: {error}"));
    script.commands().iter().any(|command| pattern.matches(command, place).is_some())
}

fn fires(pattern: &str, text: &str) -> bool {
    fires_in(&parse(text), pattern, &place())
}

/// Fails with every case that does not hold, rather than the first.
#[track_caller]
fn all_hold(what: &str, cases: &[&str], holds: impl Fn(&str) -> bool) {
    let failed: Vec<_> = cases.iter().filter(|case| !holds(case)).collect();
    assert!(failed.is_empty(), "{what}: {failed:#?}");
}
