//! A project's `.agent/` folder: `nav memory`, `nav dispatch` and `nav init --navigator`.

mod confinement;
mod dispatch;
mod github;
mod init;
mod memory;
mod rebuild;
mod search;

use serde_json::Value;

use crate::common::{Dir, Output};

const GRAPH: &str = ".agent/knowledge/graph.json";

fn project() -> Dir {
    let project = Dir::project();
    project.write(".agent/DEVELOPMENT-README.md", "# Index\n");
    project
}

fn memory(project: &Dir, args: &[&str]) -> Output {
    project.nav(&[&["memory"], args].concat())
}

#[track_caller]
fn add(project: &Dir, kind: &str, summary: &str) {
    memory(project, &["add", "--type", kind, summary]).succeeds();
}

fn graph(project: &Dir) -> Value {
    serde_json::from_str(&project.read(GRAPH)).unwrap()
}

/// That field of each item.
fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

fn listed(project: &Dir) -> Value {
    memory(project, &["list", "--all", "--json"]).succeeds().json()["memories"].take()
}
