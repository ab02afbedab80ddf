//! Workflows: as definitions, over MCP, on the command line, and as phases that flows can read.

mod client;
mod damage;
mod definitions;
mod executor;
mod instances;
mod people;
mod phases;
mod registration;
mod tools;

use std::path::PathBuf;

use crate::common::{Dir, files_under};

const SHIP: &str = include_str!("../../../fixtures/workflows/ship.yaml");
const NO_EARLY_PUSH: &str = include_str!("../../../fixtures/workflows/no-early-push.toml");
const FILE: &str = ".withnav/workflows/main.yaml";

/// A project in which these workflows run, and a push waits for review.
fn running(workflows: &str) -> Dir {
    let project = Dir::project();
    project.write(FILE, workflows);
    project.flow("no-early-push", NO_EARLY_PUSH);
    project.activate();
    project
}

/// The workflow `job`. Its transition `run` has a `cli` executor with these keys.
fn job(executor: &str) -> String {
    format!(
        "workflows:
  job:
    initialState: ready
    states:
      ready:
        transitions:
          run: {{target: ran, output: {{out: $.output}}, executor: {{kind: cli, {executor}}}}}
          skip: {{target: ran}}
      ran:
        transitions:
          again: {{target: ready}}
"
    )
}

fn instance_file(dir: &Dir, id: &str) -> Option<PathBuf> {
    files_under(&dir.state().join("instances")).into_iter().find(|path| path.ends_with(id))
}
