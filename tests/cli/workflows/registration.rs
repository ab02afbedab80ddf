//! `nav mcp` in each agent's settings. `tests/agents` holds these against the real agents.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::common::NAV;
use crate::install::{CLAUDE, CODEX_CONFIG, GEMINI, install_from, machine, settings};

const CLAUDE_SERVERS: &str = ".claude.json";

#[test]
fn install_registers_the_server_and_uninstall_leaves_nothing() {
    let (project, home) = machine();
    home.nav(&["install", "claude", "codex", "gemini", "--yes"]).succeeds().prints(CLAUDE_SERVERS);
    for file in [CLAUDE_SERVERS, GEMINI] {
        let entry = &settings(&home, file)["mcpServers"]["nav"];
        assert_eq!((&entry["command"], &entry["args"]), (&json!(NAV), &json!(["mcp"])));
    }
    let config = home.read(CODEX_CONFIG);
    assert!(config.starts_with(&format!("[mcp_servers.nav]\ncommand = \"{NAV}\"\n")), "{config}");
    for file in [CLAUDE_SERVERS, CODEX_CONFIG] {
        assert_eq!(home.path.join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    let agents = project.nav(&["doctor", "--json"]).json()["agents"].take();
    assert_eq!([0, 1, 2].map(|at| agents[at]["mcp_answered"] == true), [true; 3], "{agents}");
    home.nav(&["uninstall", "--yes"]).succeeds();
    assert!(
        [CLAUDE_SERVERS, CODEX_CONFIG, GEMINI].iter().all(|file| !home.path.join(file).exists())
    );
}

#[test]
fn uninstall_restores_every_byte() {
    let config = "# Mine.\nmodel = 'x' # why\n\n[mcp_servers.other]\ncommand = \"o\"\n\n[tui]\na = 1\n# end\n";
    let files = [
        ("claude", CLAUDE_SERVERS, "{\n  \"mcpServers\": {},\n  \"n\": 1.0\n}".to_owned()),
        ("claude", CLAUDE_SERVERS, r#"{"mcpServers":{"other":{"command":"o"}}}"#.to_owned()),
        ("claude", CLAUDE_SERVERS, "{}".to_owned()),
        ("gemini", GEMINI, "{ \"mcpServers\": { } } // mine".to_owned()),
        ("gemini", GEMINI, String::new()),
        ("codex", CODEX_CONFIG, config.to_owned()),
        ("codex", CODEX_CONFIG, format!("\u{feff}{}", config.replace('\n', "\r\n"))),
        ("codex", CODEX_CONFIG, "model = \"x\"".to_owned()),
        ("codex", CODEX_CONFIG, "[mcp_servers]\n".to_owned()),
        ("codex", CODEX_CONFIG, "mcp_servers.other.command = \"o\"\n".to_owned()),
        ("codex", CODEX_CONFIG, "# Only a comment.\n".to_owned()),
        ("codex", CODEX_CONFIG, String::new()),
    ];
    for (agent, file, before) in files {
        let (project, home) = machine();
        home.write(file, &before);
        home.nav(&["install", agent, "--yes"]).succeeds();
        let after = home.read(file);
        assert_eq!(
            project.nav(&["doctor", "--json"]).json()["agents"][0]["mcp_answered"],
            true,
            "{after}"
        );
        assert!(!before.contains('\r') || !after.replace("\r\n", "").contains('\n'));
        home.nav(&["install", agent]).succeeds().prints("already installed");
        home.nav(&["uninstall", agent, "--yes"]).succeeds();
        assert_eq!(home.read(file), before);
    }
}

#[test]
fn an_entry_keeps_the_users_choices_and_gets_the_new_path() {
    let (project, home) = machine();
    let link = install_from(&home, "old", "codex");
    let edited =
        home.read(CODEX_CONFIG).replace("[\"mcp\"]", "[\"mcp\", \"--dotted\"]") + "own = 1\n";
    home.write(CODEX_CONFIG, &edited);
    std::fs::remove_file(&link).unwrap();
    project.nav(&["doctor"]).prints("MCP server does not answer");
    home.nav(&["install", "--yes"]).succeeds();
    assert_eq!(home.read(CODEX_CONFIG), edited.replace(link.to_str().unwrap(), NAV));
    project.nav(&["doctor"]).never_says("MCP");
    home.write(CODEX_CONFIG, home.read(CODEX_CONFIG) + "enabled = false\n");
    project.nav(&["doctor"]).prints("MCP server is disabled");
    home.write(CODEX_CONFIG, "");
    project.nav(&["doctor"]).prints("MCP server is not registered");
}

#[test]
fn a_list_that_cannot_take_the_server_is_left_alone_and_the_hooks_go_in() {
    let files = [
        (r#"{"mcpServers": {"nav": {"command": "maps", "args": ["mcp"]}}}"#, "another"),
        (r#"{"mcpServers": []}"#, "`mcpServers` is not a map"),
        ("{\n,", "line 2"),
    ];
    for (text, cause) in files {
        let (project, home) = machine();
        home.write(CLAUDE_SERVERS, text);
        home.nav(&["install", "claude", "--yes"]).succeeds().tells(CLAUDE_SERVERS).tells(cause);
        assert!(home.read(CLAUDE).contains("PreToolUse"));
        project.nav(&["doctor"]).succeeds().prints(CLAUDE_SERVERS);
        home.nav(&["uninstall", "--yes"]).succeeds();
        assert_eq!(home.read(CLAUDE_SERVERS), text);
    }
}
