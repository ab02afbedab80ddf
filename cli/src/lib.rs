//! The `nav` program: its commands, the live host that runs flows, and one adapter for each agent.

mod agents;
mod commands;
mod context;
mod error;
mod history;
mod hook;
mod host;
mod impact;
mod install;
pub mod instinct_flow;
mod lsp;
mod mcp;
mod navigator;
mod signing_key;
mod studio;
mod survey;
mod system;
mod testing;
mod ui;
mod warnings;
mod workflows;

use std::env;

/// The command lines of both programs, from which the manual is generated.
pub fn programs() -> [clap::Command; 2] {
    [commands::command(), instinct_flow::command()]
}

/// Gives the exit code.
pub fn main() -> u8 {
    system::start_up();
    if env::var_os("HOME").is_none_or(|home| home.is_empty()) {
        system::keep_lookups_in_process(c"passwd", c"files");
    }
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let words: Option<Vec<&str>> = arguments.iter().map(|word| word.to_str()).collect();
    // Building the full argument parser takes longer than judging a call.
    let hook = match words.as_deref() {
        Some(["hook", agent]) => agents::named(agent).zip(Some(None)),
        Some(["hook", agent, "--event", event]) => agents::named(agent).zip(Some(Some(*event))),
        _ => None,
    };
    match hook {
        Some((agent, event)) => hook::run(agent, event),
        None => commands::run(),
    }
}
