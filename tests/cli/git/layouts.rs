//! Repositories as people have them.

use serde_json::json;

use crate::common::Dir;
use crate::common::team::{Key, MANIFEST, Team, refuse, refuses_only};

/// Clones the team's repository, which has two signed commits, with `options`.
fn cloned(options: &[&str]) -> (Team, Dir) {
    let team = Team::new();
    team.release("second");
    let address = format!("file://{}", team.theirs.path.display());
    team.mine.git(&[&["clone", "--quiet"], options, &[&address, "../copy"]].concat());
    let copy = team.mine.cd("../copy");
    (team, copy)
}

/// Goes through all that reads git in a worktree at the team's second commit.
#[track_caller]
fn works(team: &Team, dir: &Dir, commits: usize) {
    team.ada.pin(dir);
    dir.nav(&["flows", "reload"]).succeeds().prints("serial 2");
    refuses_only(dir, "second");
    let origin = json!({"commit": team.theirs.git(&["rev-parse", "HEAD"]), "uncommitted": false});
    let status = dir.nav(&["flows", "status", "--json"]).succeeds().json();
    assert_eq!(status["commits"], json!({"saved": origin, "running": origin}));
    dir.nav(&["flows", "diff", "HEAD", "--exit-code"]).succeeds();
    dir.nav(&["flows", "validate", "--staged"]).succeeds().prints("1 flow valid");
    dir.nav(&["flows", "verify", "--rev", "HEAD", "--signers", &team.ada.public]).succeeds();
    assert_eq!(dir.nav(&["flows", "log", "--json"]).json().as_array().unwrap().len(), commits);
    let all = dir.nav(&["flows", "reload", "--all", "--json"]).succeeds().json();
    assert!(
        all["workspaces"]
            .as_array()
            .unwrap()
            .iter()
            .any(|row| row["workspace"] == status["workspace"])
    );
}

#[test]
fn a_linked_worktree_and_a_detached_head() {
    let (team, copy) = cloned(&[]);
    copy.git(&["worktree", "add", "--quiet", "--detach", "../linked"]);
    works(&team, &copy.cd("../linked/deep/inside"), 2);
}

#[test]
fn a_bare_clone_with_worktrees() {
    let (team, bare) = cloned(&["--bare"]);
    bare.git(&["worktree", "add", "--quiet", "../one", "main"]);
    bare.git(&["worktree", "add", "--quiet", "--detach", "../old", "main~"]);
    works(&team, &bare.cd("../one"), 2);
    let old = bare.cd("../old");
    refuses_only(&old, "second");
    old.nav(&["flows", "status"]).succeeds().prints("older than what runs");
    bare.nav(&["flows", "log"]).exits(1).tells("not in a git worktree");
}

#[test]
fn a_submodule() {
    let team = Team::new();
    team.release("second");
    let outer = team.mine.repository("../outer");
    outer.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        team.theirs.path.to_str().unwrap(),
        "inner",
    ]);
    refuse(&outer, "third");
    outer.commit("Start");
    outer.activate();
    let inner = outer.cd("inner");
    refuses_only(&inner, "third");
    works(&team, &inner, 2);
    refuses_only(&outer, "third");
}

#[test]
fn a_shallow_clone() {
    let (team, copy) = cloned(&["--depth=1"]);
    works(&team, &copy, 1);
    copy.nav(&["flows", "log"]).succeeds().prints("shallow clone ends here");
    copy.nav(&["flows", "diff", "HEAD~"]).exits(1).tells("shallow");

    team.release("third");
    copy.git(&["fetch", "--quiet", "--depth=1"]);
    copy.git(&["reset", "--quiet", "--hard", "origin/main"]);
    copy.nav(&["flows", "diff", "ORIG_HEAD...HEAD"]).exits(1).tells("no common ancestor");
    copy.nav(&["flows", "status"]).succeeds().never_says("older");
    copy.nav(&["flows", "reload"]).succeeds();
    refuses_only(&copy, "third");
}

#[test]
fn a_checkout_with_crlf() {
    let (team, copy) = cloned(&["--config", "core.autocrlf=true"]);
    assert!(
        copy.read(MANIFEST).contains("\r\n")
            && copy.read(".withnav/flows/guard.toml").contains("\r\n")
    );
    works(&team, &copy, 2);
    team.bo.sign(&copy).prints("serial 2");
    copy.commit("Sign too");
    team.theirs.git(&["pull", "--quiet", "../copy"]);
    team.theirs.nav(&["flows", "verify", "--signers", &team.bo.public]).succeeds();
}

#[test]
fn a_path_through_a_symlink_and_an_inherited_git_dir() {
    let (team, copy) = cloned(&[]);
    let mut linked = copy
        .with_variable("GIT_DIR", "/nonexistent")
        .with_variable("GIT_INDEX_FILE", "/nonexistent/index");
    linked.path = copy.home.join("shortcut");
    std::os::unix::fs::symlink(&copy.path, &linked.path).unwrap();
    works(&team, &linked, 2);
    refuses_only(&copy, "second");
}

#[test]
fn an_unborn_head() {
    let project = Dir::project();
    project.nav(&["flows", "validate", "--staged"]).succeeds().prints("no flows");
    refuse(&project, "first");
    project.activate();
    project.nav(&["flows", "status"]).succeeds().prints("uncommitted");
    project.nav(&["flows", "log"]).succeeds().tells("No commit");
    project.nav(&["flows", "diff", "HEAD"]).exits(1).tells("no commits yet");
    project.git(&["add", "--all"]);
    project.nav(&["flows", "validate", "--staged"]).succeeds().prints("1 flow valid");
}

#[test]
fn a_folder_outside_git() {
    let folder = Dir::sandbox().cd("folder");
    let key = Key::new(&folder, "ada");
    refuse(&folder, "first");
    key.sign(&folder);
    key.pin(&folder);
    folder.nav(&["flows", "reload", "--all"]).succeeds();
    refuses_only(&folder, "first");
    folder.nav(&["flows", "status"]).succeeds().never_says("commit");
    for command in [
        &["flows", "log"][..],
        &["flows", "diff", "HEAD"],
        &["flows", "validate", "--staged"],
        &["install", "git", "--yes"],
    ] {
        folder.nav(command).exits(1).tells("not in a git worktree");
    }
}
