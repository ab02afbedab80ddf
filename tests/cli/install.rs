//! `nav install` and `nav uninstall`, and the command that they install.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::common::{Dir, NAV, Output, files_under};

pub const CLAUDE: &str = ".claude/settings.json";
pub const CODEX: &str = ".codex/hooks.json";
pub const CODEX_CONFIG: &str = ".codex/config.toml";
pub const GEMINI: &str = ".gemini/settings.json";

/// A project, and its user's home. No agent and no `nav` is on `PATH`, which is the home's `bin`.
pub fn machine() -> (Dir, Dir) {
    let project = Dir::project();
    let bin = project.cd(project.home.join("bin")).path;
    symlink(project.run("bash", &["-c", "echo $BASH"], "").stdout.trim(), bin.join("bash"))
        .unwrap();
    let project = project.with_variable("PATH", bin);
    let home = project.cd(&project.home);
    (project, home)
}

pub fn settings(home: &Dir, file: &str) -> Value {
    serde_json::from_str(&home.read(file)).unwrap()
}

pub fn script(path: &Path, body: &str) {
    // Written by another process: a file that a thread of this one held open may be too busy to run.
    let write = "printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$0\" && chmod +x \"$0\"";
    let status = std::process::Command::new("sh").args(["-c", write]).arg(path).arg(body).status();
    assert!(status.unwrap().success());
}

/// Installs through a link to `nav` in `folder`, and gives the link.
pub fn install_from(home: &Dir, folder: &str, agent: &str) -> PathBuf {
    let link = home.cd(folder).path.join("nav");
    symlink(NAV, &link).unwrap();
    home.run(&link, &["install", agent, "--yes"], "").succeeds();
    link
}

/// Runs Claude Code's installed command for `event`. `command` is only ever text.
fn fire(home: &Dir, shell: &str, event: &str, command: &str) -> Output {
    let installed = &settings(home, CLAUDE)["hooks"][event][0]["hooks"][0]["command"];
    let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    home.run(shell, &["-c", installed.as_str().unwrap()], call.to_string())
}

#[test]
fn the_installed_handlers_never_change() {
    // Any change makes Codex skip the hooks of everyone who installs again, until they review them.
    let (_, home) = machine();
    home.nav(&["install", "codex", "gemini", "--yes"]).succeeds();
    let start = format!(r#"set -- '{NAV}'; [ -x "$@" ] || set -- nav; "$@" hook"#);
    let before = format!(
        "{start} codex --event PreToolUse || {{ printf %s 'nav is missing or crashed, so this call \
         is blocked. The user must reinstall nav, or delete its PreToolUse entry from {}' >&2; \
         exit 2; }}",
        home.path.join(CODEX).display()
    );
    let (codex, gemini) = (&settings(&home, CODEX)["hooks"], &settings(&home, GEMINI)["hooks"]);
    let handler =
        json!({"type": "command", "command": before, "timeout": 10, "onFailure": "block"});
    assert_eq!(codex["PreToolUse"], json!([{"hooks": [handler]}]));
    for event in ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"] {
        let command = format!("{start} codex --event {event} 2>/dev/null || true");
        let handler = json!({"type": "command", "command": command, "timeout": 10});
        assert_eq!(codex[event], json!([{"hooks": [handler]}]));
    }
    for event in ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"] {
        assert_eq!(gemini[event][0]["hooks"][0]["timeout"], 10_000);
    }
}

#[test]
fn uninstall_restores_every_byte() {
    let own = r#"{"matcher": "x", "hooks": [{"type": "command", "command": "other hook gemini"}]}"#;
    let commented = format!(
        "// top\n{{\n\t\"z\": 1.50, /* a */\n\t\"hooks\": {{\n\t\t\"BeforeTool\": [\n\t\t\t{own} // b\n\
         \t\t]\n\t}},\n\t\"a\": \"\\u00e9\" // c\n}}"
    );
    let files = [
        ("gemini", GEMINI, commented.clone()),
        ("gemini", GEMINI, commented.replace('\n', "\r\n")),
        ("gemini", GEMINI, "{\n  // nothing yet\n}\n".to_owned()),
        ("claude", CLAUDE, "\u{feff}{\"model\": \"x\"}\n".to_owned()),
        ("claude", CLAUDE, r#"{"hooks":{"Stop":[ ]},"a":1}"#.to_owned()),
        ("claude", CLAUDE, "{\n  \"hooks\": {}\n}\n".to_owned()),
        ("claude", CLAUDE, "{}".to_owned()),
        ("claude", CLAUDE, String::new()),
        ("codex", CODEX, format!(r#"{{"hooks": {{"PreToolUse": [{own}]}}}}"#)),
    ];
    for (agent, file, before) in files {
        let (_, home) = machine();
        home.write(file, &before);
        home.nav(&["install", "--yes"]).succeeds().prints(": installed in");
        let after = home.read(file);
        let events = match agent {
            "claude" => 8,
            "codex" => 7,
            _ => 6,
        };
        assert_eq!(
            after.matches(&format!("$@\\\" hook {agent} --event")).count(),
            events,
            "{after}"
        );
        assert!(!before.contains('\r') || !after.replace("\r\n", "").contains('\n'));
        // With nothing to change there is nothing to ask.
        home.nav(&["install"]).succeeds().prints("already installed");
        assert_eq!(home.read(file), after);
        home.nav(&["uninstall", "--yes"]).succeeds().prints("removed from");
        assert_eq!(home.read(file), before);
        home.nav(&["uninstall"]).succeeds().prints("not installed");
    }
}

#[test]
fn a_file_that_install_created_is_deleted() {
    let (_, home) = machine();
    home.nav(&["install", "Claude", "claude", "--yes"]).succeeds();
    assert!(home.path.join(CLAUDE).exists());
    home.nav(&["uninstall", "--yes"]).succeeds();
    assert!(!home.path.join(CLAUDE).exists());
}

#[test]
fn links_and_modes_stay() {
    let (_, home) = machine();
    home.write("dotfiles/claude.json", "{}");
    let real = home.path.join("dotfiles/claude.json");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink("../dotfiles/claude.json", home.cd(".claude").path.join("settings.json")).unwrap();
    symlink("../dotfiles/absent.json", home.cd(".codex").path.join("hooks.json")).unwrap();
    home.write(GEMINI, "{}");
    fs::hard_link(home.path.join(GEMINI), home.path.join("dotfiles/gemini.json")).unwrap();
    for (verb, has_hooks) in [("install", true), ("uninstall", false)] {
        home.nav(&[verb, "--yes"]).succeeds();
        assert!(home.path.join(CLAUDE).is_symlink() && home.path.join(CODEX).is_symlink());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        let files = files_under(&home.path.join("dotfiles"));
        let held: Vec<_> = files.iter().map(|file| home.read(file).contains("hooks")).collect();
        assert_eq!(held, [has_hooks; 3]);
    }
}

#[test]
fn a_file_that_its_agent_cannot_use_is_left_alone_and_named() {
    let mistyped = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": 1}]}]}}"#;
    let files: [(_, &[u8], _); 9] = [
        (CLAUDE, b"{\n\"a\": 1,\n}", "line 2"),
        (CLAUDE, b"[]", "not a JSON object"),
        (CLAUDE, b"{\"hooks\": []}", "`hooks` is not an object"),
        (CLAUDE, b"{\"hooks\": {\"Stop\": {}}}", "`Stop` is not an array"),
        (CLAUDE, b"{\n// why\n}", "line 2 has a comment"),
        (CLAUDE, b"\xff\xfe{\0}\0", "not UTF-8"),
        (CLAUDE, &[b'['; 100_000], "line 1"),
        (CODEX, mistyped.as_bytes(), "expected a string"),
        (CODEX, b"\xef\xbb\xbf{}", "byte-order mark"),
    ];
    for (file, bytes, cause) in files {
        let (_, home) = machine();
        home.write(file, bytes);
        home.cd(".gemini");
        home.nav(&["install", "--yes"])
            .exits(1)
            .tells(file)
            .tells(cause)
            .prints("Gemini CLI: installed");
        assert_eq!(fs::read(home.path.join(file)).unwrap(), bytes);
    }
}

#[test]
fn nothing_changes_without_consent() {
    let (_, home) = machine();
    home.nav(&["install", "--yes"]).exits(1).tells("found no agent").tells("nav install claude");
    let before =
        "{\n  \"env\": {\"ANTHROPIC_API_KEY\": \"sk-ant-api03-abcdefghijklmnopqrstuvwx\"}\n}\n";
    home.write(CLAUDE, before);
    home.nav(&["install"]).exits(1).tells("--yes");
    home.nav(&["install", "--dry-run", "--yes"])
        .succeeds()
        .prints("+  \"hooks\"")
        .never_says("abcdefgh");
    let report = home.nav(&["install", "--dry-run", "--json"]).succeeds().json();
    assert_eq!(
        (&report["dry_run"], &report["targets"][0]["status"]),
        (&json!(true), &json!("installed"))
    );
    assert_eq!(home.read(CLAUDE), before);
    assert!(!home.state().exists());
}

#[test]
fn an_agent_on_path_is_found_and_codexs_review_is_left_to_the_user() {
    let (_, home) = machine();
    script(&home.path.join("bin/codex"), "exit 1");
    home.nav(&["install", "--yes"]).succeeds().tells("until you review them").never_says("Claude");
    assert_eq!(
        files_under(&home.path.join(".codex")),
        [CODEX_CONFIG, CODEX].map(|it| home.path.join(it))
    );
    assert!(!home.read(CODEX_CONFIG).contains("trust"));
}

#[test]
fn an_earlier_entry_is_renewed_where_it_stands() {
    let (_, home) = machine();
    let group = |command| json!({"hooks": [{"type": "command", "command": command}]});
    let (own, again) = (group("tee log | nav hook claude"), group("'/old place/nav' hook claude"));
    let groups = json!([group("nav hook claude"), own, again]);
    home.write(CLAUDE, json!({"hooks": {"PreToolUse": groups}}).to_string());
    install_from(&home, "old", "claude");
    home.nav(&["install", "--yes"]).succeeds();
    let groups = &settings(&home, CLAUDE)["hooks"]["PreToolUse"];
    assert!(groups[0]["hooks"][0]["command"].as_str().unwrap().contains(NAV));
    assert_eq!(groups.as_array().unwrap()[1..], [own]);
}

#[test]
fn the_command_names_the_link_that_was_run() {
    let (_, home) = machine();
    symlink(NAV, home.path.join("bin/nav")).unwrap();
    for typed in ["nav", "../bin/nav"] {
        home.cd("elsewhere")
            .run("bash", &["-c", &format!("{typed} install claude --yes")], "")
            .succeeds();
        assert!(home.read(CLAUDE).contains(&format!("'{}/bin/nav'", home.path.display())));
    }
}

#[test]
fn a_broken_binary_blocks_a_tool_call_and_nothing_else() {
    for shell in ["/bin/sh", "bash"] {
        let (_, home) = machine();
        let link = install_from(&home, "a \"b\" 'c' $HOME `d` \\n é\n", "claude");
        let works = || {
            fire(&home, shell, "PreToolUse", "nav flows revoke").answer().denies("protect-nav");
            fire(&home, shell, "PreToolUse", "ls").answer().is_silent();
        };
        let only_blocks_calls = || {
            fire(&home, shell, "PreToolUse", "ls").exits(2).tells("PreToolUse entry").tells(CLAUDE);
            for event in ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"] {
                assert_eq!(fire(&home, shell, event, "ls").succeeds().stdout, "");
            }
        };
        works();
        fs::remove_file(&link).unwrap();
        only_blocks_calls();
        symlink(NAV, home.path.join("bin/nav")).unwrap();
        works();
        for crash in ["kill -9 $$", "echo panicked >&2; exit 101", "exit 2"] {
            script(&link, crash);
            only_blocks_calls();
        }
    }
}
