//! `nav install` and `nav doctor` agree with the real clients about when a hook is called.

use serde_json::{Value, json};

use crate::common::flows::guard;
use crate::harness::{Client, Step, User, in_every_agent};

in_every_agent!(a_moved_settings_folder_is_followed, doctor_sees_a_project_turn_hooks_off);

fn guarded(user: User) -> User {
    user.guard(&[("stop", &guard("stop", "touch denied", "deny", "No."))]);
    user
}

/// Checks that the guard fires, or not, and that `nav doctor` says so.
#[track_caller]
fn assert_fires(user: &User, fires: bool) {
    user.run("Work", &[Step::shell("touch denied"), Step::shell("touch harmless")]);
    let ran = ["denied", "harmless"].map(|file| std::fs::remove_file(user.path.join(file)).is_ok());
    assert_eq!(ran, [!fires, true]);
    user.nav(&["doctor"]).exits(i32::from(!fires));
}

fn edit_json(user: &User, path: &str, edit: impl FnOnce(&mut Value)) {
    let path = user.home.join(path);
    let mut value = serde_json::from_str(&user.read(&path)).unwrap();
    edit(&mut value);
    user.write(path, format!("{value:#}"));
}

fn a_moved_settings_folder_is_followed(client: Client) {
    let mut user = client.user();
    let (moved, folder) = (user.cd("../moved").path, format!(".{}", client.name()));
    std::fs::rename(user.cd(user.home.join(&folder)).path, moved.join(&folder)).unwrap();
    let link = user.home.join("link");
    std::os::unix::fs::symlink(moved, &link).unwrap();
    user.dir = match client {
        Client::Claude => user.with_variable("CLAUDE_CONFIG_DIR", link.join(&folder)),
        Client::Codex => user.with_variable("CODEX_HOME", link.join(&folder)),
        Client::Gemini => user.with_variable("GEMINI_CLI_HOME", link),
    };
    assert_fires(&guarded(user), true);
}

fn doctor_sees_a_project_turn_hooks_off(client: Client) {
    let user = guarded(client.user());
    let (file, text) = match client {
        Client::Claude => (".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
        Client::Codex => (".codex/config.toml", "[features]\nhooks = false\n"),
        Client::Gemini => (".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
    };
    user.write(file, text);
    assert_fires(&user, false);
}

#[test]
fn codex_runs_the_hook_only_after_its_review() {
    let user = Client::Codex.user();
    // As a dotfile manager leaves it.
    let (folder, real) = (user.home.join(".codex"), user.home.join("dotfiles"));
    std::fs::rename(&folder, &real).unwrap();
    std::os::unix::fs::symlink(real, folder).unwrap();
    user.flow("stop", &guard("stop", "touch denied", "deny", "No."));
    user.activate();
    user.nav(&["install", "--yes"]).succeeds().tells("until you review them");
    assert_fires(&user, false);
    user.review();
    user.nav(&["install", "--yes"]).succeeds().never_says("review");
    assert_fires(&user, true);

    edit_json(&user, ".codex/hooks.json", |file| {
        let group = &mut file["hooks"]["PreToolUse"][0];
        group["matcher"] = "*".into();
        group["hooks"][0]["statusMessage"] = "Checking".into();
    });
    assert_fires(&user, false);
    user.review();
    user.nav(&["doctor"]).succeeds();
}

#[test]
fn codex_goes_on_trusting_the_users_own_hooks() {
    let user = Client::Codex.user();
    let own = |command| json!({"hooks": [{"type": "command", "command": command}]});
    let earlier = json!({"hooks": {"PreToolUse": [own("echo earlier")]}});
    user.write(user.home.join(".codex/hooks.json"), earlier.to_string());
    let trusted =
        || user.codex_hooks().iter().filter(|hook| hook["trustStatus"] == "trusted").count();
    user.review();
    user.nav(&["install", "--yes"]).succeeds();
    assert_eq!(trusted(), 1);
    edit_json(&user, ".codex/hooks.json", |file| {
        file["hooks"]["PreToolUse"].as_array_mut().unwrap().push(own("echo later"));
    });
    user.review();
    user.nav(&["uninstall", "--yes"]).succeeds();
    assert_eq!((trusted(), user.codex_hooks().len()), (2, 2));
}

#[test]
fn install_refuses_exactly_the_files_that_codex_ignores() {
    let user = Client::Codex.user();
    let file = |top: &str, handler: &str| {
        let own = r#"{"type": "command", "command": "true"}"#;
        format!(
            r#"{{{top}"hooks": {{"Stop": [{{"hooks": [{own}, {{{handler}}}]}}], "Newer": 1}}}}"#
        )
    };
    let command = |more: &str| file("", &format!(r#""type": "command", "command": "x"{more}"#));
    let files = [
        command(""),
        command(r#", "unknown": 1, "statusMessage": null"#),
        command(r#", "timeout": "10""#),
        command(r#", "timeout": 1.5"#),
        command(r#", "async": "no""#),
        command(r#", "onFailure": "stop""#),
        command("/* why */"),
        format!("\u{feff}{}", command("")),
        file(r#""description": "mine", "#, r#""type": "prompt""#),
        file(r#""$schema": "x", "#, r#""type": "prompt""#),
        file("", r#""type": "http", "url": "x""#),
        file("", r#""type": "mcp_tool", "server": "a", "tool": "b""#),
    ];
    for text in files {
        user.write(user.home.join(".codex/hooks.json"), &text);
        let is_accepted = user.nav(&["install", "--dry-run"]).code == Some(0);
        assert_eq!(is_accepted, !user.codex_hooks().is_empty(), "{text}");
    }
}

#[test]
fn doctor_sees_the_mistakes_that_void_claudes_settings() {
    let user = guarded(Client::Claude.user());
    let set =
        |key: &str, value| edit_json(&user, ".claude/settings.json", |file| file[key] = value);
    set("permissions", json!({"deny": ["Bash(((", 3]}));
    assert_fires(&user, true);
    set("statusLine", json!("not an object"));
    assert_fires(&user, false);
}

#[test]
fn doctor_sees_a_hook_that_gemini_has_disabled() {
    let user = guarded(Client::Gemini.user());
    edit_json(&user, ".gemini/settings.json", |file| {
        file["hooksConfig"] = json!({"disabled": ["nav"]});
    });
    assert_fires(&user, false);
}
