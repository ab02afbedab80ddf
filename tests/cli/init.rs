//! `nav init`.

use std::fs;
use std::os::unix::fs::symlink;

use crate::common::flows::guard;
use crate::common::{Dir, files_under};

const FORCE: &str = "git push --force";

/// No agent is on its `PATH`.
fn bare(dir: Dir) -> Dir {
    dir.with_variable("PATH", dir.home.join("bin"))
}

fn with_claude() -> Dir {
    let project = bare(Dir::project());
    project.cd(project.home.join(".claude"));
    project
}

fn is_installed(dir: &Dir) -> bool {
    fs::read_to_string(dir.home.join(".claude/settings.json"))
        .is_ok_and(|it| it.contains("hook claude"))
}

#[test]
fn one_command_guards_a_project_and_a_second_changes_nothing() {
    let project = with_claude();
    project.bash(FORCE).is_silent();
    project.cd("src").nav(&["init", "--yes"]).succeeds().prints("keep-history.toml");
    project.bash(FORCE).denies("--force-with-lease");
    project.bash("git push").is_silent();
    assert!(is_installed(&project));

    fs::remove_file(project.path.join(".withnav/flows/protect-secrets.toml")).unwrap();
    project.activate();
    let before = files_under(&project.path);
    let again = project.nav(&["init", "--json"]).succeeds().json();
    assert_eq!(again["written"], serde_json::json!([]));
    assert_eq!(again["reload"]["changed"], false);
    assert_eq!(again["install"]["targets"][0]["status"], "unchanged");
    assert_eq!(files_under(&project.path), before);
}

#[test]
fn without_a_terminal_it_needs_yes() {
    let project = with_claude();
    for args in [&["init"][..], &["init", "--global"]] {
        project.nav(args).exits(1).tells("--yes");
    }
    assert!(!project.path.join(".withnav").exists());
    assert!(files_under(&project.home).is_empty());
}

#[test]
fn finding_no_agent_is_no_error_and_neither_is_being_outside_git() {
    let folder = bare(Dir::sandbox().cd("plain"));
    folder.nav(&["init", "--yes"]).succeeds().tells("nav install");
    folder.bash(FORCE).denies("keep-history");
}

#[test]
fn a_set_that_it_did_not_write_is_never_trusted() {
    let starter = {
        let other = bare(Dir::project());
        other.nav(&["init", "--yes"]).succeeds();
        other.read(".withnav/flows/keep-history.toml")
    };
    for (path, content) in [
        (".withnav/flows/keep-history.toml", &*starter),
        (".withnav/flows/broken.toml", "[flow"),
        (".withnav/workflows/ship.yaml", "name: ship\n"),
        (".agent/.nav-config.json", "{}"),
    ] {
        let project = with_claude();
        project.write(path, content);
        let before = files_under(&project.path);
        project.nav(&["init", "--yes"]).exits(3).tells("nav flows trust");
        let report = project.nav(&["init", "--yes", "--json"]).exits(3).json();
        assert_eq!(report["reload"]["trust"], "untrusted", "{path}");
        assert_eq!(files_under(&project.path), before, "{path}");
        assert_eq!(project.bash(FORCE).decision(), "none", "{path}");
        assert!(is_installed(&project), "{path}");
    }
}

#[test]
fn it_writes_through_no_link_and_over_no_file() {
    let project = bare(Dir::project());
    let elsewhere = project.cd("../elsewhere");
    symlink(&elsewhere.path, project.path.join(".withnav")).unwrap();
    project.nav(&["init", "--yes"]).exits(1).tells("symlink");

    fs::remove_file(project.path.join(".withnav")).unwrap();
    symlink(&elsewhere.path, project.cd(".withnav").path.join("tests")).unwrap();
    project.nav(&["init", "--yes"]).succeeds();
    assert!(files_under(&elsewhere.path).is_empty());

    let project = bare(Dir::project());
    project.write(".withnav/tests/keep-history.toml", "# mine");
    project.nav(&["init", "--yes"]).succeeds();
    assert_eq!(project.read(".withnav/tests/keep-history.toml"), "# mine");
}

#[test]
fn a_failed_write_leaves_no_half_set() {
    let project = bare(Dir::project());
    project.write(".withnav/tests", "a file where the folder goes");
    project.nav(&["init", "--yes"]).exits(1).tells("tests");
    assert!(files_under(&project.path.join(".withnav/flows")).is_empty());
    fs::remove_file(project.path.join(".withnav/tests")).unwrap();
    project.nav(&["init", "--yes"]).succeeds();
}

#[test]
fn it_does_not_replace_a_running_set_whose_files_are_gone() {
    let project = bare(Dir::guarded(&[("own", &guard("own", "make deploy", "deny", "No."))]));
    fs::remove_dir_all(project.path.join(".withnav")).unwrap();
    project.nav(&["init", "--yes"]).exits(3).tells("nav flows revoke");
    project.bash("make deploy").denies("No.");
    project.nav(&["flows", "revoke"]).succeeds();
    project.nav(&["init", "--yes"]).succeeds();
    project.bash(FORCE).denies("keep-history");
}

#[test]
fn the_home_directory_is_no_project() {
    let home = bare(Dir::sandbox().cd("home"));
    home.nav(&["init", "--yes"]).exits(1).tells("--global");
    assert!(files_under(&home.path).is_empty());
}

#[test]
fn global_starters_join_the_users_own_flows_and_guard_every_directory() {
    let project = with_claude();
    let own = guard("keep-history", "make deploy", "deny", "Mine.");
    project.global_flow("keep-history", &own);
    project.flow("pulled", &guard("pulled", "ls", "deny", "Theirs."));
    project.nav(&["init", "--global", "--yes"]).succeeds().tells("not trusted");
    assert_eq!(project.config().read("flows/keep-history.toml"), own);
    assert!(is_installed(&project));
    project.cd("../other").bash("git reset --hard").denies("keep-uncommitted-work");
    assert_eq!(project.bash("ls").decision(), "none");
    project.nav(&["init", "--global"]).succeeds().never_says("Wrote");

    let second = project.cd("../second");
    second.nav(&["init", "--yes"]).succeeds().tells("`keep-history` replaces your global flow");
}

#[test]
fn the_quick_start_works_as_written() {
    let page = include_str!("../../docs/quick-start.md");
    let block = |start: &str| page.split_once(start).unwrap().1.split("```").next().unwrap();
    let project = Dir::project();
    project.nav(&["init", "--yes"]).succeeds();
    let steps = format!("nav flows new{}", block("```sh\nnav flows new"));
    let script = format!("nav() {{ \"$0\" \"$@\"; }}\n{}", steps.replace("trust", "trust --yes"));
    project
        .run("bash", &["-ec", &script, crate::common::NAV], "")
        .succeeds()
        .prints("deny: cd web");
    project.write(".withnav/tests/use-pnpm.toml", block("```toml\n"));
    project.nav(&["flows", "test"]).succeeds().prints("0 failed");

    for hidden in ["$NPM i", "$(which npm) i", "x=npm; $x i", "echo 'npm i' | $SHELL"] {
        project.bash(hidden).asks("use-pnpm");
    }
    for harmless in ["$PYTHON x.py", "eval \"$(fnm env)\" && npm test && git push origin fix-nav"] {
        project.bash(harmless).is_silent();
    }
}
