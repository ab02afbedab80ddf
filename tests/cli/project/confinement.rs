//! What a repository holds never leads a read or a write out of it.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{GRAPH, memory, project};
use crate::common::files_under;

#[test]
fn paths_in_the_graph_are_not_opened() {
    let project = project();
    let outside = project.cd("../outside");
    outside.write("note.md", "# Pitfall: walrus\n");
    let absolute = outside.path.join("note.md");
    let nodes = json!({
        "memories": {
            "mem-001": {"summary": "first", "path": "../../../outside/note.md"},
            "mem-002": {"summary": "second", "memory_file": absolute},
        },
        "tasks": {"TASK-1": {"title": "third", "path": absolute}},
    });
    project.write(GRAPH, json!({"nodes": nodes}).to_string());
    memory(&project, &["search", "--json", "first second third"])
        .prints("third")
        .never_says("outside");
    memory(&project, &["search", "walrus"]).tells("Nothing is known");
    for args in [&["resolve", "1"][..], &["resolve", "2"], &["rebuild"]] {
        memory(&project, args).succeeds();
    }
    assert_eq!(outside.read("note.md"), "# Pitfall: walrus\n");
    assert_eq!(files_under(&outside.path).len(), 1);
}

#[test]
fn links_are_followed_only_to_the_workspaces_own_documents() {
    let project = project();
    project.write("../outside/note.md", "# Outside walrus\n");
    project.write("docs/inside.md", "# Inside walrus\n");
    project.write(".env", "# Hidden walrus\n");
    let tasks = project.cd(".agent/tasks").path;
    symlink("../../../outside/note.md", tasks.join("TASK-1.md")).unwrap();
    symlink("../../.env", tasks.join("TASK-2.md")).unwrap();
    symlink(".", tasks.join("ring")).unwrap();
    symlink("../../outside", project.path.join(".agent/sops")).unwrap();
    symlink("../docs", project.path.join(".agent/system")).unwrap();
    memory(&project, &["search", "walrus"])
        .prints("Inside walrus")
        .never_says("Outside")
        .never_says("Hidden")
        .tells(".agent/sops: a link leads out of the workspace");
    project.nav(&["dispatch", "TASK-2", "--dry-run"]).exits(1).never_says("Hidden");
}

#[test]
fn nothing_is_written_through_a_link_that_leads_out() {
    for link in [".agent", ".agent/knowledge", ".agent/knowledge/memories", GRAPH] {
        let project = crate::common::Dir::project();
        let outside = project.cd("../outside");
        outside.write("graph.json", "{}");
        let at = project.path.join(link);
        project.cd(at.parent().unwrap());
        symlink(
            if link == GRAPH { outside.path.join("graph.json") } else { outside.path.clone() },
            at,
        )
        .unwrap();
        memory(&project, &["add", "anything"]).exits(1).tells("out of the workspace");
        memory(&project, &["rebuild"]).tells("out of the workspace");
        let init = project.nav(&["init", "--navigator", "--yes"]);
        assert_eq!(init.code == Some(0), link != ".agent", "{init:?}");
        assert_eq!((files_under(&outside.path).len(), &*outside.read("graph.json")), (1, "{}"));
    }
}
