//! `nav lsp`, through a client that speaks the protocol itself. Real Neovim is in tests/editors.

mod builtins;
#[path = "../../editors/client.rs"]
mod client;
mod completion;
mod diagnostics;
mod events;
mod navigation;
mod protocol;
mod replay;
mod schema;

use serde_json::Value;

use crate::common::Dir;

const FLOW: &str = ".withnav/flows/review.toml";
const WORKFLOW: &str = ".withnav/workflows/ship.yaml";
const TEST: &str = ".withnav/tests/review.toml";

/// A valid flow with a node of every type.
const REVIEW: &str = include_str!("review.toml");
const SHIP: &str = include_str!("ship.yaml");

/// `text` with `old`, which it holds once, replaced.
#[track_caller]
fn with(text: &str, old: &str, new: &str) -> String {
    assert_eq!(text.matches(old).count(), 1, "{old}");
    text.replace(old, new)
}

/// The records of the runs in `dir`.
fn runs(dir: &Dir) -> Vec<Value> {
    let listed = dir.nav(&["flows", "runs", "--json"]).succeeds();
    listed.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn builtin(file: &str) -> String {
    std::fs::read_to_string(format!("{}/cli/builtins/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
