//! Which set may run, and where it applies.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use serde_json::json;

use crate::common::flows::guard;
use crate::common::{Dir, NAV, files_under};

fn denying(name: &str, program: &str) -> String {
    guard(name, program, "deny", &format!("No {program}."))
}

fn guarded() -> Dir {
    let project = Dir::guarded(&[("guard", &denying("guard", "one"))]);
    project.commit("Add a guard");
    project
}

#[test]
fn every_kind_of_edit_needs_new_trust() {
    let path = ".withnav/flows/guard.toml";
    let edits: [&dyn Fn(&Dir); 5] = [
        &|project| project.flow("other", &denying("other", "two")),
        &|project| project.write(path, project.read(path) + "# A comment\n"),
        &|project| fs::remove_file(project.path.join(path)).unwrap(),
        &|project| fs::remove_dir_all(project.path.join(".withnav")).unwrap(),
        &|project| project.write(".agent/.nav-config.json", "{}"),
    ];
    for edit in edits {
        let project = guarded();
        edit(&project);
        project.nav(&["flows", "reload"]).exits(3);
        project.bash("one").denies("No one.");
        project.bash("two").is_silent();
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_are_no_edit() {
    let project = guarded();
    project.flow("guard", &format!("\u{feff}{}", denying("guard", "one").replace('\n', "\r\n")));
    project.nav(&["flows", "reload"]).succeeds().prints("Nothing changed. Generation 1");
}

#[test]
fn an_approval_is_superseded_and_stays_in_its_clone() {
    let project = guarded();
    project.flow("guard", &denying("guard", "two"));
    project.activate();
    project.git(&["checkout", "--quiet", "."]);
    project.nav(&["flows", "reload"]).exits(3);
    project.activate();

    let sandbox = project.cd("..");
    sandbox.git(&["clone", "--quiet", "project", "other"]);
    sandbox.cd("other").nav(&["flows", "reload"]).exits(3);
    sandbox.cd("other").bash("one").is_silent();
    project.bash("one").denies("No one.");
    fs::rename(&project.path, sandbox.path.join("moved")).unwrap();
    sandbox.cd("moved").nav(&["flows", "reload"]).exits(3);
}

#[test]
fn expect_approves_only_the_named_digest() {
    let project = guarded();
    let digest = || {
        project.nav(&["flows", "status", "--json"]).json()["digests"]["saved"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let old = digest();
    project.flow("guard", &denying("guard", "two"));
    project
        .nav(&["flows", "trust", "--yes", "--reload", "--expect", &old])
        .exits(1)
        .tells(&digest());
    project.bash("two").is_silent();
    project.nav(&["flows", "trust", "--yes", "--reload", "--expect", &digest()]).succeeds();
    project.bash("two").denies("No two.");
}

#[test]
fn an_edit_while_the_question_is_open_is_not_approved() {
    let project = guarded();
    project.flow("guard", &denying("guard", "shown"));
    let mut terminal = project.command("script");
    terminal.args([
        "--quiet",
        "--return",
        "--command",
        &format!("'{NAV}' flows trust --reload"),
        "/dev/null",
    ]);
    let mut child = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut screen, mut seen) = (BufReader::new(child.stdout.take().unwrap()), Vec::new());
    while !seen.ends_with(b"[y/N]") {
        assert_ne!(
            screen.read_until(b']', &mut seen).unwrap(),
            0,
            "{}",
            String::from_utf8_lossy(&seen)
        );
    }
    project.flow("guard", &denying("guard", "slipped"));
    child.stdin.as_mut().unwrap().write_all(b"y\n").unwrap();
    screen.read_to_end(&mut seen).unwrap();
    assert!(child.wait().unwrap().success());
    project.bash("shown").denies("No shown.");
    project.bash("slipped").is_silent();
    project.nav(&["flows", "reload"]).exits(3);
}

#[test]
fn trust_cannot_be_fooled_by_control_characters() {
    let project = Dir::project();
    let note = r"fine\u001b[2K\u202e\nweakens nothing";
    project
        .flow("guard", &(denying("guard", "one").replace("No one.", note) + "# \u{202e}hidden\n"));
    let shown =
        project.with_variable("CLICOLOR_FORCE", "1").nav(&["flows", "trust", "--yes"]).succeeds();
    shown
        .prints("# \\u202ehidden")
        .prints("\u{1b}[32m")
        .never_says("\u{202e}")
        .never_says("\u{1b}[2K");
}

#[test]
fn layers_win_by_name_and_only_when_trusted() {
    let project = Dir::project();
    project.global_flow("guard", &denying("guard", "global"));
    project.flow("guard", &denying("guard", "local"));
    project.nav(&["flows", "reload"]).exits(3).prints("Reloaded the global set");
    project.bash("global").denies("No global.");
    project.bash("local").is_silent();

    project
        .nav(&["flows", "trust", "--yes", "--reload"])
        .succeeds()
        .prints("shadows the global flow");
    project.bash("global").is_silent();
    project.bash("local").denies("No local.");
    project.nav(&["flows", "status"]).succeeds().prints("shadowed by the workspace flow");
    project.cd("../elsewhere").bash("global").denies("No global.");

    project.flow("guard", &denying("guard", "local").replace("[flow]", "[flow]\nenabled = false"));
    project.activate();
    project.bash("global; local").is_silent();
    project.nav(&["flows", "revoke"]).succeeds();
    project.bash("global").denies("No global.");
}

#[test]
fn a_broken_global_flow_stops_the_whole_reload() {
    let project = guarded();
    project.flow("guard", &denying("guard", "two"));
    project.nav(&["flows", "trust", "--yes"]).succeeds();
    project.global_flow(
        "off",
        &denying("off", "x").replace("[flow]", "[flow]\nenabled = false").replace("deny", "denny"),
    );
    project.nav(&["flows", "reload"]).exits(1).tells("did you mean `deny`?");
    project.bash("one").denies("No one.");
    project.bash("two").is_silent();
    let status = project.nav(&["flows", "status", "--json"]).json();
    assert!(status["last_reload_error"].as_str().unwrap().contains("denny"));
    assert_eq!(status["generation"], 1);
}

#[test]
fn symlinks_are_for_the_global_set_only() {
    let project = Dir::project();
    project.write("../real.toml", denying("linked", "one"));
    let real = project.cd("..").path.join("real.toml");
    symlink(&real, project.config().cd("flows").path.join("linked.toml")).unwrap();
    project.nav(&["flows", "reload"]).succeeds();
    project.bash("one").denies("No one.");
    symlink(&real, project.cd(".withnav/flows").path.join("linked.toml")).unwrap();
    project.nav(&["flows", "trust", "--yes"]).exits(1).tells("symlink");
}

#[test]
fn no_move_within_a_session_sheds_a_guard() {
    let project = guarded();
    let (session, elsewhere) = (project.in_claude(), project.cd("../elsewhere"));
    session.cd("../elsewhere").bash("one").denies("No one.");
    session.repository("vendor/module").bash("one").denies("No one.");
    elsewhere.in_claude().cd("../project/src").bash("one").denies("No one.");
    elsewhere.bash("one").is_silent();

    // Codex has no variable for it, so the first directory is remembered.
    let call = |id| json!({"session_id": id, "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "one"}});
    project
        .hook("codex", json!({"session_id": "began-here", "hook_event_name": "SessionStart"}))
        .is_silent();
    elsewhere.hook("codex", call("began-here")).denies("No one.");
    elsewhere.hook("codex", call("began-elsewhere")).is_silent();

    symlink(&project.path, elsewhere.path.join("link")).unwrap();
    elsewhere
        .with_variable("CLAUDE_PROJECT_DIR", elsewhere.path.join("link"))
        .bash("one")
        .denies("No one.");
    let other = elsewhere.repository("other");
    project
        .with_variable("GIT_DIR", other.path.join(".git"))
        .nav(&["flows", "reload"])
        .succeeds()
        .prints("1 workspace flow");
}

#[test]
fn a_linked_worktree_inherits_until_it_reloads_and_is_revoked_with_its_clone() {
    let project = guarded();
    project.git(&["worktree", "add", "--quiet", "../linked"]);
    let linked = project.cd("../linked");
    linked.bash("one").denies("No one.");
    linked.nav(&["flows", "reload"]).succeeds();
    linked.flow("guard", &denying("guard", "two"));
    linked.activate();
    linked.bash("one").is_silent();
    linked.bash("two").denies("No two.");
    project.bash("one").denies("No one.");

    linked.nav(&["flows", "revoke"]).succeeds();
    for worktree in [&project, &linked] {
        worktree.nav(&["flows", "reload"]).exits(3);
        worktree.bash("one; two").is_silent();
        worktree.prompt("hello").is_silent();
    }
}

#[test]
fn a_folder_outside_git_is_a_workspace_even_once_its_definitions_are_gone() {
    let folder = Dir::sandbox().cd("folder");
    folder.flow("guard", &denying("guard", "one"));
    folder.cd("below").activate();
    fs::remove_dir_all(folder.path.join(".withnav")).unwrap();
    folder.cd("below").bash("one").denies("No one.");
    folder.cd("below").nav(&["flows", "reload"]).exits(3);
    folder
        .cd("below")
        .nav(&["flows", "trust", "--yes", "--reload"])
        .succeeds()
        .prints("the flow is deleted");
    folder.bash("one").is_silent();
}

#[test]
fn the_captain_is_told_once_in_a_session_of_flows_that_wait() {
    let project = Dir::project();
    project.flow("guard", &denying("guard", "one"));
    assert!(project.prompt("hello").notice().contains("nav flows trust"));
    project.prompt("hello again").is_silent();
    let start =
        |id| project.hook("claude", json!({"hook_event_name": "SessionStart", "session_id": id}));
    project.nav(&["flows", "trust", "--yes"]).succeeds();
    assert!(start("second").notice().contains("not reloaded"));
    project.nav(&["flows", "reload"]).succeeds();
    start("third").is_silent();
}

#[test]
fn state_is_private_whatever_the_umask() {
    let project = Dir::project();
    project.flow("guard", &denying("guard", "one"));
    project
        .run("bash", &["-c", "umask 0; exec \"$0\" flows trust --yes --reload", NAV], "")
        .succeeds();
    project.prompt("hello").is_silent();
    project.bash("one").denies("No one.");
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let files = files_under(&project.state());
    assert!(files.len() > 5);
    for file in files {
        assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700), "{file:?}");
    }
}

#[test]
fn a_reload_deletes_the_snapshots_that_nothing_names() {
    let project = guarded();
    let snapshots = || files_under(&project.state().join("snapshots"));
    let first = snapshots();
    project.flow("guard", &denying("guard", "two"));
    project.activate();
    assert_eq!(snapshots().len(), first.len());
    assert!(snapshots().iter().all(|snapshot| !first.contains(snapshot)));
}
