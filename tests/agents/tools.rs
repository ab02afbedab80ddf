//! One rule covers every tool with which an agent runs a command or touches a file.

use serde_json::json;

use crate::common::flows::{guard, matching};
use crate::harness::{Client, Step, User, in_every_agent};

in_every_agent!(
    a_guarded_file_is_neither_written_nor_edited,
    a_secret_is_not_read_and_an_mcp_tool_has_one_name,
);

const MCP_SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/harness/mcp-server.js");

/// Arguments that name a command to run or a file to touch.
const TELLING: [&str; 5] = ["command", "cmd", "file_path", "path", "include_pattern"];

fn a_guarded_file_is_neither_written_nor_edited(client: Client) {
    let user = client.user();
    let frozen =
        matching("frozen", "event.writes", "glob = [\"generated/\"]", "deny", "Regenerate.");
    user.guard(&[("frozen", &frozen)]);
    let mut script = Vec::new();
    for folder in ["generated", "src"] {
        let (old, new) = (format!("{folder}/old.txt"), format!("{folder}/new.txt"));
        user.write(&old, "before\n");
        script.extend([
            Step::read(&old),
            Step::edit(&old, "before", "after"),
            Step::write(&new, "x"),
        ]);
    }
    let run = user.run("Work", &script);
    assert_eq!([user.read("generated/old.txt"), user.read("src/old.txt")], ["before\n", "after\n"]);
    assert!(!user.has("generated/new.txt") && user.has("src/new.txt"));
    assert_eq!(run.times_read("[nav flow frozen] Regenerate."), 2);

    // A client that gains such a tool needs a case in this file.
    let is_telling = |tool: &&serde_json::Value| {
        let schemas = ["input_schema", "parameters", "parametersJsonSchema"].map(|key| &tool[key]);
        schemas.iter().any(|schema| TELLING.iter().any(|key| schema["properties"][key].is_object()))
    };
    let mut offered: Vec<_> = run
        .tools()
        .into_iter()
        .filter(is_telling)
        .filter_map(|tool| tool["name"].as_str())
        .collect();
    offered.sort_unstable();
    let covered: &[_] = match client {
        Client::Claude => &["Bash", "Edit", "Read", "Write"],
        Client::Codex => &["exec_command", "view_image"],
        Client::Gemini => {
            &["grep_search", "read_file", "replace", "run_shell_command", "write_file"]
        }
    };
    assert_eq!(offered, covered);
}

fn a_secret_is_not_read_and_an_mcp_tool_has_one_name(client: Client) {
    let user = client.user();
    user.write("private.txt", "key: hunter2\n");
    user.write("public.txt", "key: published\n");
    for server in ["my_files", "other"] {
        user.add_mcp_server(server, &["node", MCP_SERVER]);
    }
    user.guard(&[
        (
            "secret",
            &matching("secret", "event.paths", "glob = [\"private.*\"]", "deny", "Private."),
        ),
        (
            "mcp",
            &matching("mcp", "event.tool", "glob = [\"mcp__my_files__touch\"]", "deny", "No MCP."),
        ),
    ]);
    let touch = |server| Step::mcp(server, "touch", json!({"file": user.path.join(server)}));
    let reads = [vec![Step::read("private.txt")], other_reads(&user)].concat();
    let others = [Step::read("public.txt"), touch("my_files"), touch("other")];
    // Claude Code offers its search tool only when asked to.
    let options: &[_] = if client == Client::Claude { &["--allowedTools", "Grep"] } else { &[] };
    let run = user.run_with(options, "Work", &[&reads[..], &others].concat());
    assert_eq!(run.times_read("hunter2"), 0);
    assert_eq!(run.times_read("[nav flow secret] Private."), reads.len());
    assert!(run.times_read("key: published") > 0);
    assert!(!user.has("my_files") && user.has("other"));
    run.model_read_once("No MCP.");
}

fn other_reads(user: &User) -> Vec<Step> {
    let search = |tool, key: &str| Step::tool(tool, json!({"pattern": "key", key: "private.txt"}));
    match user.client {
        Client::Claude => vec![search("Grep", "path"), search("Grep", "glob")],
        Client::Codex => vec![Step::tool("view_image", json!({"path": "private.txt"}))],
        Client::Gemini => vec![search("grep_search", "include_pattern")],
    }
}

#[test]
fn claudes_deferred_tools_are_guarded() {
    let user = Client::Claude.user();
    let cell = json!({"id": "a", "cell_type": "markdown", "metadata": {}, "source": "before"});
    let notebook = json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
    user.guard(&[
        ("shell", &guard("shell", "touch denied", "deny", "Not that one.")),
        (
            "files",
            &matching("files", "event.writes", "glob = [\"denied.ipynb\"]", "deny", "Frozen."),
        ),
    ]);
    let mut script =
        vec![Step::tool("ToolSearch", json!({"query": "select:Monitor,NotebookEdit"}))];
    for name in ["harmless", "denied"] {
        let path = format!("{name}.ipynb");
        user.write(&path, notebook.to_string());
        let watch =
            json!({"command": format!("touch {name}"), "description": "d", "timeout_ms": 5000});
        let edit =
            json!({"notebook_path": user.path.join(&path), "cell_id": "a", "new_source": "after"});
        script.extend([
            Step::tool("Monitor", watch),
            Step::read(&path),
            Step::tool("NotebookEdit", edit),
        ]);
    }
    let run = user.run("Work", &script);
    assert!(user.has("harmless") && user.read("harmless.ipynb").contains("after"));
    assert!(!user.has("denied") && user.read("denied.ipynb").contains("before"));
    run.model_read_once("Not that one.");
}
