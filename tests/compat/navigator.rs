//! Navigator's own config and knowledge graph.

use serde_json::{Value, json};

use crate::common::Dir;
use crate::read;

const GRAPH: &str = ".agent/knowledge/graph.json";

fn project() -> Dir {
    let project = Dir::project();
    project.write(GRAPH, read("navigator/graph.json"));
    project.write(".agent/.nav-config.json", read("navigator/.nav-config.json"));
    project.commit("samples");
    project
}

fn ids(group: &Value) -> Vec<&str> {
    group["best"].as_array().unwrap().iter().map(|hit| hit["id"].as_str().unwrap()).collect()
}

/// The keys on the lines that the graph has lost since the commit.
fn changed_keys(project: &Dir) -> Vec<String> {
    let diff = project.git(&["diff", "--unified=0", "--", GRAPH]);
    let removed = diff.lines().filter_map(|line| line.strip_prefix("- "));
    removed.map(|line| line.split('"').nth(1).unwrap_or(line).to_owned()).collect()
}

#[test]
fn the_graph_answers_queries_and_reading_changes_nothing() {
    let project = project();
    let search = |words| {
        project.nav(&["memory", "search", "--json", words]).succeeds().never_says("warning").json()
    };
    let auth = search("auth");
    assert_eq!(ids(&auth["tasks"]), ["TASK-33", "TASK-25"]);
    assert_eq!(ids(&auth["sops"]), ["SOP-plugin_release_workflow"]);
    assert_eq!(ids(&auth["markers"]), ["2025-01-21-task30-verification-plan"]);
    assert_eq!(ids(&auth["memories"]), ["mem-063"]);
    assert_eq!(ids(&search("architecture")["system"]), ["project-architecture"]);
    assert_eq!(ids(&search("false negatives")["memories"]), ["mem-082"]);
    project
        .nav(&["memory", "search", "--contradiction", "rollback safety"])
        .prints("mem-063")
        .never_says("mem-060");
    project.nav(&["memory", "rebuild"]).prints("up to date: 5 memories");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn writes_make_small_diffs() {
    let project = project();
    project.nav(&["memory", "add", "-t", "pitfall", "JWT clocks drift"]).prints("mem-083");
    assert_eq!(changed_keys(&project), ["last_updated", "total_nodes", "memory_count", "mem-063"]);
    project.commit("added");
    project.nav(&["memory", "resolve", "mem-001"]).succeeds();
    assert_eq!(changed_keys(&project).last().unwrap(), "last_validated");
    assert!(changed_keys(&project).len() <= 2);
}

#[test]
fn the_config_is_valid_and_runs_the_workflows() {
    let project = project();
    project.nav(&["flows", "validate"]).succeeds().never_says("warning");
    project.activate();
    let start = json!({"hook_event_name": "SessionStart", "source": "startup"});
    let started = project.in_claude().hook("claude", start);
    assert!(started.context().contains("Conformance probe S2"), "{started:?}");
    let known = project.prompt("What do we know about auth?");
    assert!(known.context().contains("TASK-33"), "{known:?}");
    let card = project.prompt("graph health");
    assert!(card.0.to_string().contains("2026-10-02T11:21:48"), "{card:?}");
}

#[test]
fn a_stray_comma_loses_nothing() {
    let project = project();
    project.write(GRAPH, project.read(GRAPH).replacen("\"1.0.0\",", "\"1.0.0\",,", 1));
    project.nav(&["memory", "rebuild"]).succeeds().prints("22 nodes and 13 edges");
    assert_eq!(changed_keys(&project), ["last_updated"]);
}
