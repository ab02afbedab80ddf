//! `nav doctor`. The tests in `tests/agents` hold it against the real agents.

use std::fs;

use serde_json::{Value, json};

use crate::common::flows::{always, guard};
use crate::common::{Dir, NAV, files_under};
use crate::install::{CLAUDE, CODEX, GEMINI, install_from, machine, script, settings};

/// A guarded project and its user's home, with nav installed in `agent`.
fn installed(agent: &str) -> (Dir, Dir) {
    let (project, home) = machine();
    project.flow("git", &guard("git", "git push --force", "deny", "No."));
    project.activate();
    home.nav(&["install", agent, "--yes"]).succeeds();
    (project, home)
}

fn edit(home: &Dir, file: &str, change: impl FnOnce(&mut Value)) {
    let mut value = settings(home, file);
    change(&mut value);
    home.write(file, value.to_string());
}

#[test]
fn a_probe_is_no_call_and_leaves_no_trace() {
    let (project, _) = installed("claude");
    let before = files_under(&project.state());
    project.nav(&["doctor"]).succeeds().prints("probe passed, never called").never_says("warning");
    assert_eq!(files_under(&project.state()), before);

    project.bash("ls").is_silent();
    let called = fs::File::open(project.state().join("called.claude")).unwrap();
    called.set_modified(std::time::UNIX_EPOCH).unwrap();
    let last_call =
        || project.nav(&["doctor", "--json"]).succeeds().json()["agents"][0]["last_call"].take();
    assert_eq!(last_call(), "1970-01-01T00:00:00Z");
    project.nav(&["doctor"]).prints("days ago");
    project.bash("ls").is_silent();
    assert_ne!(last_call(), "1970-01-01T00:00:00Z");
}

#[test]
fn a_call_creates_no_state() {
    let (project, home) = machine();
    project.bash("ls").is_silent();
    assert!(!home.path.join(".local").exists());
}

#[test]
fn an_agent_without_hooks_is_a_problem() {
    let (project, home) = machine();
    project.nav(&["doctor"]).exits(1).prints("found no agent");
    home.cd(".gemini");
    let handler = json!({"type": "command", "command": "nav hook gemini"});
    project.write(GEMINI, json!({"hooks": {"BeforeTool": [{"hooks": [handler]}]}}).to_string());
    project.nav(&["doctor"]).exits(1).prints("nav install gemini").prints("a project's hooks");
    project.nav(&["install", "--yes"]).succeeds();
    project.nav(&["doctor"]).succeeds().prints("only the built-in flows");
    home.write(GEMINI, "{");
    let report = project.nav(&["doctor", "--json"]).exits(1).json();
    assert_eq!(
        (&report["ok"], &report["agents"][0]["findings"][0]["level"]),
        (&json!(false), &json!("problem"))
    );
}

#[test]
fn flows_that_do_not_run_are_a_problem() {
    let (project, _) = installed("claude");
    project.flow("new", &guard("new", "npm", "deny", "No."));
    project.nav(&["doctor"]).succeeds().prints("the earlier ones still run");
    project.nav(&["flows", "revoke"]).succeeds();
    project.nav(&["doctor"]).exits(1).prints("none of them runs").prints("nav flows trust");
    project.activate();
    project.global_flow("mine", &guard("mine", "yarn", "deny", "No."));
    project.nav(&["doctor"]).exits(1).prints("global flows").prints("nav flows reload");
    project.nav(&["flows", "reload"]).succeeds();
    project.nav(&["doctor"]).succeeds().prints("3 flows running");
    project.write(project.state().join("generation"), "damaged");
    project.nav(&["doctor"]).exits(1).prints("cannot run").prints("To cure it");
}

#[test]
fn a_weakened_handler_is_a_problem_that_install_cures() {
    let (project, home) = installed("claude");
    let changes = [
        ("/0", "matcher", json!("("), "matcher"),
        ("/0", "hooks", json!([]), "is missing"),
        ("/1/hooks/0", "async", json!(true), "`async`"),
        ("/1/hooks/0", "timeout", json!("10"), "timeout"),
        ("/1/hooks/0", "timeout", json!(5), "timeout"),
        ("/1/hooks/0", "type", json!("http"), "type"),
    ];
    for (place, key, value, cause) in changes {
        edit(&home, CLAUDE, |file| {
            file["hooks"]["PreToolUse"].pointer_mut(place).unwrap()[key] = value
        });
        project.nav(&["doctor"]).exits(1).prints("the PreToolUse hook").prints(cause);
        project.nav(&["install", "--yes"]).succeeds();
        project.nav(&["doctor"]).succeeds();
    }
}

#[test]
fn a_command_that_does_not_guard_fails_its_probe() {
    let (project, home) = machine();
    let link = install_from(&home, "old", "gemini");
    project.nav(&["doctor"]).succeeds().prints("another path");
    fs::remove_file(&link).unwrap();
    project.nav(&["doctor"]).exits(1).prints("not found").prints("nav install gemini");
    let stand_ins = [
        ("exit 0".to_owned(), "did not answer"),
        (format!("echo hello; exec '{NAV}' \"$@\""), "something other than"),
        (format!("echo '{{}}' | '{NAV}' \"$@\""), "let `nav flows revoke` through"),
    ];
    for (body, cause) in stand_ins {
        script(&link, &body);
        project.nav(&["doctor"]).exits(1).prints(cause);
    }
}

#[test]
fn the_users_own_flows_do_not_fail_the_probe() {
    let (project, _) = installed("claude");
    project.global_flow("protect-nav", &guard("protect-nav", "nav uninstall", "deny", "No."));
    project.activate();
    project.nav(&["doctor"]).succeeds().never_says("warning");
    project.flow("all", &always("all", "tool.pre_call", "event.tool", "ask_captain", "Sure?"));
    project.activate();
    project.nav(&["doctor"]).succeeds().prints("harmless probe").prints("Sure?");
}

#[test]
fn a_setting_that_turns_hooks_off_is_named() {
    let settings = [
        ("claude", CLAUDE, r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("codex", ".codex/config.toml", "\u{feff}[features]\r\nhooks = false", "hooks = false"),
        ("gemini", GEMINI, r#"{"hooksConfig": {"enabled": false}} // off"#, "hooksConfig.enabled"),
    ];
    for (agent, file, text, setting) in settings {
        let (project, _) = installed(agent);
        project.nav(&["doctor"]).never_says(setting);
        project.write(file, text);
        project
            .cd("src")
            .nav(&["doctor"])
            .exits(1)
            .prints(&format!("project/{file}"))
            .prints(setting);
    }
    let (project, _) = installed("claude");
    project.write(CLAUDE, r#"{"disableAllHooks": true}"#);
    project.write(".claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    project.nav(&["doctor"]).succeeds();
    project.with_variable("CLAUDE_CODE_SIMPLE", "1").nav(&["doctor"]).exits(1).prints("SIMPLE");
}

#[test]
fn codex_needs_a_review_and_a_sound_file() {
    let (project, home) = installed("codex");
    project.nav(&["doctor"]).exits(1).prints("until you review them").prints("probe passed");
    edit(&home, CODEX, |file| file["extra"] = json!(1));
    project.nav(&["doctor"]).exits(1).prints("unknown field `extra`");
    home.write(".codex/config.toml", "\nkey = sk-secret");
    project.nav(&["doctor"]).exits(1).prints("config.toml: line 2").never_says("sk-secret");
}

#[test]
fn the_nearest_rule_decides_whether_gemini_trusts_a_folder() {
    let (project, home) = installed("gemini");
    project.nav(&["doctor"]).succeeds().prints("does not trust");
    let (own, parent) =
        (project.path.to_str().unwrap(), project.path.parent().unwrap().to_str().unwrap());
    let trust = |own_level, parent_level| {
        let rules = json!({own: own_level, parent: parent_level});
        home.write(".gemini/trustedFolders.json", rules.to_string());
    };
    trust("TRUST_FOLDER", "DO_NOT_TRUST");
    project.cd("src").nav(&["doctor"]).succeeds().never_says("trust");
    trust("DO_NOT_TRUST", "TRUST_FOLDER");
    project.cd("src").nav(&["doctor"]).exits(1).prints("as untrusted");
    project.with_variable("GEMINI_CLI_TRUST_WORKSPACE", "true").nav(&["doctor"]).succeeds();
}
