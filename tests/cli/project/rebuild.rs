use std::fs;

use serde_json::json;

use super::{GRAPH, add, each, graph, listed, memory, project};
use crate::common::Dir;

/// Two branches that each stored a memory, in the middle of their merge.
fn merging(their_type: &str, style: &str) -> Dir {
    let project = project();
    add(&project, "learning", "from before");
    project.write(GRAPH, project.read(GRAPH).replacen("{", "{\n  \"ours_alone\": true,", 1));
    project.commit("base");
    project.git(&["checkout", "--quiet", "-b", "side"]);
    project.write(".agent/tasks/TASK-9-theirs.md", "# TASK-9: Theirs\n");
    memory(&project, &["rebuild"]).succeeds();
    memory(&project, &["add", "-t", their_type, "their database rule", "--details", "Their why."])
        .succeeds();
    project.commit("theirs");
    project.git(&["checkout", "--quiet", "main"]);
    add(&project, "pitfall", "our login rule");
    project.commit("ours");
    project
        .run("git", &["-c", &format!("merge.conflictStyle={style}"), "merge", "side"], "")
        .exits(1);
    project
}

#[test]
fn a_conflict_is_reported_and_rebuilt_with_both_sides() {
    for (their_type, style) in [("pitfall", "merge"), ("decision", "diff3")] {
        let project = merging(their_type, style);
        let conflicted = project.read(GRAPH);
        memory(&project, &["search", "rule"])
            .succeeds()
            .prints("our login rule")
            .prints("their database rule")
            .tells("merge-conflict markers; `nav memory rebuild`");
        memory(&project, &["resolve", "1"]).exits(1).tells("nav memory rebuild");
        assert_eq!(project.read(GRAPH), conflicted);

        memory(&project, &["rebuild"]).succeeds().prints("now mem-003: their database rule");
        assert_eq!(project.read(format!("{GRAPH}.damaged")), conflicted);
        let (listed, graph) = (listed(&project), graph(&project));
        assert_eq!(
            each(&listed, "summary"),
            ["from before", "our login rule", "their database rule"]
        );
        let files: Vec<_> = each(&listed, "path").iter().map(|path| project.read(path)).collect();
        assert!(files[1].contains("our login") && !files[1].contains("heir"), "{}", files[1]);
        assert!(files[2].contains("Their why.") && !files[2].contains("<<<"), "{}", files[2]);
        assert_eq!(graph["ours_alone"], true);
        assert_eq!(
            graph["concept_index"],
            json!({"authentication": ["mem-002"], "database": ["mem-003"]})
        );
        assert_eq!(graph["nodes"]["tasks"]["TASK-9"]["title"], "TASK-9: Theirs");
        memory(&project, &["rebuild"])
            .prints("up to date: 3 memories, 1 document")
            .never_says("warning");
    }
}

#[test]
fn the_files_alone_give_the_same_memories() {
    let project = project();
    let full =
        ["add", "a: b", "--contradiction", "x vs y", "--separation", "time", "--principle", "p"];
    memory(&project, &full).succeeds();
    let tricky = "```\n---\n**Resolved**: never\n## Summary\nnot this";
    memory(
        &project,
        &["add", &"long ".repeat(40), "-c", "A b,db", "--confidence", "0.35", "--details", tricky],
    )
    .succeeds();
    memory(&project, &["resolve", "1", "--superseded-by", "2"]).succeeds();
    let before = listed(&project);
    assert_eq!(before[1]["concepts"], json!(["a b", "database"]));
    fs::remove_file(project.path.join(GRAPH)).unwrap();
    memory(&project, &["rebuild"]).succeeds().prints("2 memories").never_says("damaged");
    assert_eq!(listed(&project), before);
}

#[test]
fn only_rebuild_replaces_a_corrupt_graph() {
    let cut = r#"{"nodes": {"memories": {"mem-004": {"summary": "has no file"}, "mem-005": {"su"#;
    let twice =
        r#"{"nodes": {"memories": {"mem-004": {"summary": "a"}, "mem-004": {"summary": "b"}}}}"#;
    let cases: [(&[u8], &str, usize); 6] = [
        (cut.as_bytes(), "not valid JSON", 2),
        (twice.as_bytes(), "mem-004 twice", 3),
        (b"", "not valid JSON", 1),
        (b"[]", "not a JSON object", 1),
        (b"{\"nodes\": [1]}", "keyed by id", 1),
        (b"\xff{}", "UTF-8", 1),
    ];
    let project = project();
    for (bytes, why, memories) in cases {
        let _ = fs::remove_dir_all(project.path.join(".agent/knowledge"));
        project.write(GRAPH, bytes);
        memory(&project, &["add", "stored meanwhile"]).succeeds().tells(why);
        assert_eq!(fs::read(project.path.join(GRAPH)).unwrap(), bytes);
        memory(&project, &["rebuild"]).succeeds().prints("graph.json.damaged");
        assert_eq!(fs::read(project.path.join(format!("{GRAPH}.damaged"))).unwrap(), bytes);
        assert_eq!(
            graph(&project)["nodes"]["memories"].as_object().unwrap().len(),
            memories,
            "{why}"
        );
    }
    project.write(GRAPH, "again");
    memory(&project, &["rebuild"]).succeeds().prints("graph.json-2.damaged");
}

#[test]
fn documents_get_nodes_with_the_concepts_that_they_are_about() {
    let (project, task) = (project(), ".agent/tasks/TASK-07-sso.md");
    project.write(
        task,
        "# TASK-07: Single login\n**Status**: 🚧 In Progress\nThe latest author. One test.",
    );
    project
        .write(".agent/sops/debugging/slow-queries.md", "# Slow queries\nSQL, SQL and Postgres.");
    memory(&project, &["rebuild"]).succeeds();
    let nodes = graph(&project)["nodes"].take();
    assert_eq!(nodes["tasks"]["TASK-07"]["concepts"], json!(["authentication"]));
    assert_eq!(nodes["sops"]["SOP-slow_queries"]["category"], "debugging");
    assert_eq!(nodes["sops"]["SOP-slow_queries"]["concepts"], json!(["database"]));

    project.write(".agent/tasks/archive/TASK-07-sso.md", "# TASK-07\nStatus: done");
    fs::remove_file(project.path.join(task)).unwrap();
    memory(&project, &["rebuild"]).succeeds();
    let tasks = graph(&project)["nodes"]["tasks"].take();
    assert_eq!(tasks.as_object().unwrap().len(), 1);
    assert_eq!(tasks["TASK-07"]["path"], ".agent/tasks/archive/TASK-07-sso.md");
    assert_eq!(tasks["TASK-07"]["status"], "completed");
}

#[test]
fn a_node_follows_its_edited_file() {
    let (project, file) = (project(), ".agent/knowledge/memories/learnings/mem-001.md");
    memory(&project, &["add", "the port is 8080", "-c", "api"]).succeeds();
    let edited = project.read(file).replace("8080", "9090").replace("api", "deployment");
    project.write(file, edited);
    memory(&project, &["rebuild"]).prints("summary was \"the port is 8080\"").prints("Rebuilt");
    memory(&project, &["search", "port"]).prints("9090").never_says("8080");
    assert_eq!(graph(&project)["concept_index"], json!({"api": [], "deployment": ["mem-001"]}));
    memory(&project, &["rebuild"]).prints("up to date").never_says("follows");
}

const FILELESS: &str = r#"{"version": "1.0.0", "nodes": {
  "tasks": {"TASK-1": {"title": "a,, b"}, "TASK-2": {"title": "Two", "path": "x.md"}},
  "concepts": {"api": {"name": "API"}},
  "memories": {"mem-001": {"summary": "kept"}}},
  "edges": [{"from": "TASK-1", "to": "api"}, {"from": "TASK-2", "to": "api"}]}"#;

#[test]
fn misplaced_commas_lose_nothing() {
    let project = project();
    let whole: serde_json::Value = serde_json::from_str(FILELESS).unwrap();
    for (old, new) in [("0\",", "0\",,"), ("}, ", "} "), ("}]", "},]"), ("[{", "[,{")] {
        project.write(GRAPH, FILELESS.replace(old, new));
        memory(&project, &["rebuild"]).prints("4 nodes and 2 edges").never_says("warning");
        let graph = graph(&project);
        assert_eq!((&graph["nodes"], &graph["edges"]), (&whole["nodes"], &whole["edges"]));
    }
    project.git(&["add", ".agent"]);
    assert_eq!(project.git(&["ls-files", ".agent/knowledge"]).trim(), GRAPH);
}

#[test]
fn other_damage_is_made_up_for_from_git_and_the_loss_is_told() {
    let project = project();
    let damaged = FILELESS.replace("\"a,, b\"", "oops").replace("kept", "newer");
    project.write(GRAPH, &damaged);
    memory(&project, &["rebuild"])
        .prints("3 nodes and 2 edges")
        .tells("only the damaged graph held is now only in .agent/knowledge/graph.json.damaged");

    project.write(GRAPH, FILELESS);
    project.commit("sound");
    project.write(GRAPH, &damaged);
    project.commit("damaged");
    memory(&project, &["rebuild"]).prints("4 nodes and 2 edges").prints("the graph of commit");
    assert_eq!(each(&listed(&project), "summary"), ["newer"]);
}

#[test]
fn the_incoming_memory_is_renumbered_wherever_git_put_it() {
    let project = project();
    let graph_of = |nodes: &[&str], edges: &str| {
        let nodes = nodes.iter().map(|it| format!(r#""mem-001": {{"summary": "{it}"}}"#));
        let nodes = nodes.collect::<Vec<_>>().join(",");
        format!(r#"{{"nodes": {{"memories": {{{nodes}}}}}, "edges": [{edges}]}}"#)
    };
    let [ours, theirs] = ["a", "b"].map(|to| json!({"from": "mem-001", "to": to}));
    project.write(GRAPH, graph_of(&["ours"], &ours.to_string()));
    project.commit("ours");
    project.write(GRAPH, graph_of(&["theirs", "ours"], &format!("{theirs}, {ours}")));
    project.commit("merged");
    memory(&project, &["rebuild"]).succeeds().prints("now mem-002: theirs");
    assert_eq!(each(&graph(&project)["edges"], "from"), ["mem-002", "mem-001"]);
}
