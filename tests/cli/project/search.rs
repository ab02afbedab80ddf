use std::fs;

use serde_json::{Value, json};

use super::{GRAPH, add, each, memory, project};
use crate::common::{Dir, eventually, files_under};

fn search(project: &Dir, words: &str) -> Value {
    memory(project, &["search", "--json", words]).succeeds().json()
}

#[test]
fn every_kind_is_found_by_concept_and_by_text_and_ranked() {
    let project = project();
    project.write(
        ".agent/tasks/TASK-01-a.md",
        "# TASK-01: Tidy up\n**Status**: 📋 Backlog\nAlso auth.",
    );
    project
        .write(".agent/tasks/archive/TASK-02-b.md", "# TASK-02: Auth rewrite\nStatus: ✅ Complete");
    project.write(".agent/tasks/TASK-03-c.md", "# TASK-03: OAuth scopes\n");
    project.write(".agent/tasks/TASK-04-d.md", "# TASK-04: Author pages\n");
    project.write(".agent/tasks/README.md", "# Auth\n");
    project
        .write(".agent/sops/ops/rotate-keys.md", "\u{feff}# Rotate keys\r\nThe JWT key first.\r\n");
    project.write(".agent/system/overview.md", "# Overview\nLogins go through the gateway.");
    project.write(".agent/.context-markers/2026-01-01-auth.md", "no heading");
    add(&project, "pitfall", "staging logins fail");
    add(&project, "pattern", "AUTH goes in middleware");
    add(&project, "pattern", "buttons are blue");

    let found = search(&project, "auth");
    assert_eq!(found["concepts"], json!(["authentication"]));
    assert_eq!(each(&found["memories"]["best"], "id"), ["mem-002", "mem-001"]);
    assert_eq!(each(&found["tasks"]["best"], "id"), ["TASK-02", "TASK-03", "TASK-01"]);
    assert_eq!(each(&found["tasks"]["best"], "status"), ["completed", "unknown", "backlog"]);
    assert_eq!(each(&found["sops"]["best"], "title"), ["Rotate keys"]);
    assert_eq!(each(&found["system"]["best"], "path"), [".agent/system/overview.md"]);
    assert_eq!(each(&found["markers"]["best"], "id"), ["2026-01-01-auth"]);

    memory(&project, &["search", "gateways"]).prints("Overview").never_says("Tasks");
    memory(&project, &["search", "auth", "-n", "1"]).prints("## Tasks (1 of 3)");
    memory(&project, &["search", "auth", "-t", "pitfalls"])
        .prints("staging")
        .never_says("middleware");
    memory(&project, &["search", "the", "zeppelin"]).succeeds().tells("Nothing is known");
}

#[test]
fn the_graphs_aliases_tags_and_index_count() {
    let project = project();
    let graph = json!({
        "nodes": {
            "concepts": {"billing": {"aliases": ["money flow"]}},
            "tasks": {
                "TASK-1": {"file": "/elsewhere/.agent/tasks/TASK-1-x.md", "concepts": ["billing"]},
                "TASK-2": {"label": "Only here"},
            },
        },
        "concept_index": {"billing": ["TASK-2"]},
    });
    project.write(GRAPH, graph.to_string());
    project.write(".agent/tasks/archive/TASK-1-x.md", "# Since archived\n");
    memory(&project, &["search", "money flows"])
        .prints("## Tasks (2)")
        .prints("Since archived [unknown] (.agent/tasks/archive/TASK-1-x.md)")
        .prints("Only here [unknown] (TASK-2, in the graph only)");
}

#[test]
fn the_cache_never_hides_a_change() {
    let (project, task) = (project(), ".agent/tasks/TASK-1.md");
    project.write(task, "# One\nwalrus");
    add(&project, "learning", "walrus tusks");
    let totals = |words| {
        let found = search(&project, words);
        ["tasks", "memories"].map(|kind| found[kind]["total"].as_u64().unwrap())
    };
    let cached = || files_under(&project.state().join("projects"));
    eventually("both are cached", || {
        (totals("walrus") == [1, 1] && cached().len() >= 2).then_some(())
    });

    // The same size and modification time, in the same inode.
    for path in [task, GRAPH] {
        let modified = project.path.join(path).metadata().unwrap().modified().unwrap();
        project.write(path, project.read(path).replace("walrus", "badger"));
        fs::File::open(project.path.join(path)).unwrap().set_modified(modified).unwrap();
    }
    assert_eq!((totals("walrus"), totals("badger")), ([0, 0], [1, 1]));

    project.write(".agent/knowledge/memories/patterns/mem-050.md", "# Pattern: badger setts\n");
    assert_eq!(totals("badger"), [1, 2]);
    for file in cached() {
        let bytes = fs::read(&file).unwrap();
        fs::write(&file, &bytes[..bytes.len() * 2 / 3]).unwrap();
    }
    assert_eq!(totals("badger"), [1, 2]);
    fs::remove_file(project.path.join(task)).unwrap();
    assert_eq!(totals("badger"), [0, 2]);
}
