use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{GRAPH, add, each, graph, listed, memory, project};
use crate::common::{Dir, files_under};

#[test]
fn a_memory_gets_a_file_a_node_and_a_place_in_the_index() {
    let project = project();
    let summary = "the session cookie is scoped per-subdomain,\nstaging logins silently fail";
    memory(&project.cd("src"), &["add", "--type", "Pitfall", summary])
        .succeeds()
        .prints("PITFALL: \"the session cookie is scoped per-subdomain, staging logins silently fail\" (90%) [mem-001]");

    let graph = graph(&project);
    let node = &graph["nodes"]["memories"]["mem-001"];
    assert_eq!(node["path"], "memories/pitfalls/mem-001.md");
    assert_eq!(node["concepts"], json!(["authentication"]));
    assert_eq!(graph["concept_index"], json!({"authentication": ["mem-001"]}));
    assert_eq!(graph["stats"], json!({"total_nodes": 1, "total_edges": 0, "memory_count": 1}));
    let file = project.read(".agent/knowledge/memories/pitfalls/mem-001.md");
    assert!(
        file.starts_with("# Pitfall: the session") && file.contains("**Confidence**: 90%"),
        "{file}"
    );

    memory(&project, &["add", "-t", "pitfall", summary]).succeeds().prints("Already known");
    assert_eq!(each(&listed(&project), "id"), ["mem-001"]);
}

#[test]
fn sixteen_at_once_are_sixteen_memories() {
    let project = project();
    std::thread::scope(|scope| {
        for number in 0..16 {
            let user = project.as_user(&format!("user{}", number % 2));
            scope.spawn(move || add(&user, "pattern", &format!("pattern number {number}")));
        }
    });
    let listed = listed(&project);
    assert_eq!(BTreeSet::from_iter(each(&listed, "summary")).len(), 16);
    assert_eq!(graph(&project)["nodes"]["memories"].as_object().unwrap().len(), 16);
    assert_eq!(files_under(&project.path.join(".agent/knowledge")).len(), 17);
}

#[test]
fn an_odd_graph_keeps_every_byte_that_it_had() {
    let project = project();
    let old = "\u{feff}{\r\n\t\"zebra\": 1.50,\r\n\t\"nodes\": {\r\n\t\t\"memories\": {\r\n\t\t\t\
        \"mem-007\": {\"label\": \"caf\\u00e9 rule\", \"memory_file\": \"x.md\", \"mine\": [ ]}";
    project.write(GRAPH, format!("{old}\r\n\t\t}}\r\n\t}}\r\n}}"));
    fs::set_permissions(project.path.join(GRAPH), fs::Permissions::from_mode(0o640)).unwrap();
    project.write(".agent/knowledge/memories/pitfalls/archive/mem-011.md", "# Pitfall: old\n");
    add(&project, "decision", "tabs stay");

    let new = project.read(GRAPH);
    assert!(
        new.starts_with(&format!("{old},\r\n\t\t\t\"mem-012\": {{\r\n\t\t\t\t\"type\"")),
        "{new}"
    );
    assert!(new.ends_with("\r\n\t\t\t}\r\n\t\t}\r\n\t}\r\n}"), "{new}");
    assert_eq!(project.path.join(GRAPH).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    memory(&project, &["list"]).prints("café rule").prints("tabs stay").never_says("old");
}

#[test]
fn secrets_are_masked_in_every_field() {
    let (project, token) = (project(), format!("ghp_{}", "a1B2".repeat(9)));
    let text = format!("use {token} for it");
    let args = [
        "add",
        &text,
        "--details",
        &text,
        "--contradiction",
        &text,
        "--principle",
        &text,
        "-c",
        &token,
    ];
    memory(&project, &args).succeeds().prints("use <redacted> for it");
    for file in files_under(&project.path.join(".agent")) {
        assert!(!project.read(&file).to_lowercase().contains("a1b2a1b2"), "{file:?}");
    }
}

#[test]
fn a_resolved_memory_stays_on_record_and_is_not_recalled() {
    let project = project();
    add(&project, "pitfall", "the queue drops messages");
    add(&project, "learning", "the queue retries now");
    memory(&project, &["resolve", "1", "--superseded-by", "mem-009"])
        .exits(1)
        .tells("no memory mem-009");
    memory(&project, &["resolve", "1", "--superseded-by", "1"]).exits(1).tells("itself");
    memory(&project, &["resolve", "MEM-1", "--superseded-by", "2"]).succeeds();
    let resolved = project.read(GRAPH);
    memory(&project, &["resolve", "mem-001"]).succeeds();
    assert_eq!(project.read(GRAPH), resolved);

    memory(&project, &["search", "queue"]).prints("retries").never_says("drops");
    memory(&project, &["search", "queue", "--all"])
        .prints("[mem-001, resolved]; superseded by: mem-002");
    memory(&project, &["list"]).prints("retries").never_says("drops");
}

#[test]
fn a_contradiction_is_found_again() {
    let project = project();
    add(&project, "learning", "speed matters here");
    let args = [
        "add",
        "cache reads only",
        "--contradiction",
        "speed vs freshness",
        "--separation",
        "Space",
    ];
    memory(&project, &args).succeeds().prints("DECISION");
    memory(&project, &["add", "ship it off", "--contradiction", "value vs risk"]).succeeds();
    memory(&project, &["search", "--contradiction", "freshness vs speed"])
        .prints("contradiction: speed vs freshness; separation: space")
        .never_says("matters")
        .never_says("risk");
    memory(&project, &["search", "--contradiction"]).prints("risk").prints("freshness");
}

#[test]
fn bad_input_is_refused_and_writes_nothing() {
    memory(&Dir::project(), &["list"]).exits(1).tells("nav init --navigator");
    let project = project();
    memory(&project, &["add", " \n"]).exits(1).tells("empty");
    memory(&project, &["add", &"word ".repeat(900)]).exits(1).tells("at most 4000 bytes");
    memory(&project, &["add", "x", "--confidence", "90"]).exits(1).tells("between 0 and 1");
    memory(&project, &["add", "x", "--type", "rumour"]).exits(2).tells("pattern, pitfall");
    memory(&project, &["add", "x", "--separation", "time"]).exits(2);
    assert!(!project.path.join(".agent/knowledge").exists());
}

#[test]
fn a_memory_cannot_act_on_the_terminal() {
    let project = project();
    let node = json!({"summary": "plain \u{1b}[2J \u{202e}text"});
    project.write(GRAPH, json!({"nodes": {"memories": {"mem-001": node}}}).to_string());
    for args in [&["list"][..], &["search", "plain"]] {
        memory(&project, args).prints("plain").never_says("\u{1b}").never_says("\u{202e}");
    }
}

#[test]
fn a_known_memory_gains_details_and_says_what_it_does_not_take() {
    let project = project();
    add(&project, "learning", "the port is 8080");
    let again = |more: &[&str]| memory(&project, &[&["add", "the port is 8080"], more].concat());
    again(&["--details", "See the proxy."]).succeeds().prints("Added the details");
    again(&["--details", "See the proxy."]).succeeds().never_says("Added");
    again(&["--details", "And nginx.", "--confidence", "0.5"]).tells("keeps its own confidence");
    let file = project.read(".agent/knowledge/memories/learnings/mem-001.md");
    assert!(file.contains("8080\n\n## Details\nSee the proxy.\n\nAnd nginx.\n\n---\n"), "{file}");
}

#[test]
fn a_node_without_a_summary_has_its_files() {
    let project = project();
    project.write(GRAPH, r#"{"nodes": {"memories": {"mem-001": {"confidence": 0.8}}}}"#);
    project.write(".agent/knowledge/memories/pitfalls/mem-001.md", "# Pitfall: DNS is cached\n");
    memory(&project, &["list"]).prints("PITFALL: \"DNS is cached\" (80%)");
}
