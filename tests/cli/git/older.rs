//! The commit that a set came from, old branches, and `reload --all`.

use std::fs;

use serde_json::{Value, json};

use crate::common::Dir;
use crate::common::team::{Team, refuse, refuses_only};

fn status(dir: &Dir) -> Value {
    dir.nav(&["flows", "status", "--json"]).succeeds().json()
}

/// Checks that `status` and the notice in a new session agree.
#[track_caller]
fn is_older(dir: &Dir) -> bool {
    let session =
        dir.git(&["rev-parse", "HEAD"]) + &dir.git(&["status", "--short"]).len().to_string();
    let prompt =
        json!({"hook_event_name": "UserPromptSubmit", "prompt": "hi", "session_id": session});
    let (older, notice) = (status(dir)["older"] == true, dir.in_claude().hook("claude", prompt));
    assert_eq!(notice.notice().is_empty(), older, "{notice:?}");
    older
}

/// `main` runs a set that refuses `second`. The branch `old` is from before that.
fn with_old_branch() -> Dir {
    let project = Dir::project();
    refuse(&project, "first");
    project.commit("Start");
    project.git(&["branch", "old"]);
    refuse(&project, "second");
    project.commit("Change");
    project.activate();
    project
}

/// Adds commits that change nothing to the current branch, a second apart from `time` on.
fn pad(dir: &Dir, commits: i64, time: i64) {
    let branch = dir.git(&["symbolic-ref", "HEAD"]);
    let commit =
        |at| format!("commit {branch}\ncommitter T <t@example.com> {} +0000\ndata 0\n", time + at);
    let stream = format!("reset {branch}\nfrom {branch}^0\n")
        + &(0..commits).map(commit).collect::<String>();
    dir.run("git", &["fast-import", "--quiet"], stream).succeeds();
}

#[test]
fn status_names_the_commit_and_says_what_is_uncommitted() {
    let project = with_old_branch();
    let head = || project.git(&["rev-parse", "HEAD"]);
    let reloaded = json!({"commit": head(), "uncommitted": false});
    project
        .nav(&["flows", "status"])
        .prints(&format!("commit {}", &head()[..10]))
        .never_says("uncommitted");
    project.commit("Other work");
    refuse(&project, "third");
    project.nav(&["flows", "status"]).prints("uncommitted");
    assert_eq!(status(&project)["commits"]["running"], reloaded);

    project.activate();
    project.nav(&["flows", "status"]).prints("with local changes");
    project.commit("Commit what runs");
    assert_eq!(
        status(&project)["commits"]["running"],
        json!({"commit": head(), "uncommitted": false})
    );
    project.git(&["switch", "--quiet", "old"]);
    assert!(is_older(&project));
}

#[test]
fn an_old_branch_is_older_until_it_changes_the_set() {
    let project = with_old_branch();
    project.git(&["switch", "--quiet", "old"]);
    assert!(is_older(&project));
    project.nav(&["flows", "status"]).prints("older than what runs").never_says("hint");
    project.nav(&["flows", "reload"]).exits(3).tells("older");
    project.commit("Work on the old branch");
    assert!(is_older(&project));
    refuse(&project, "third");
    assert!(!is_older(&project));
    project.commit("Change the set there");
    assert!(!is_older(&project));
    refuses_only(&project, "second");
}

#[test]
fn a_revert_is_not_older_even_behind_a_merge_or_a_false_date() {
    let project = with_old_branch();
    project.with_variable("GIT_COMMITTER_DATE", "1000000000 +0000").git(&[
        "revert",
        "--no-edit",
        "HEAD",
    ]);
    assert!(!is_older(&project));
    project.git(&["switch", "--quiet", "old"]);
    project.commit("Work");
    project.git(&["merge", "--quiet", "--no-edit", "main"]);
    assert!(!is_older(&project));
}

#[test]
fn far_apart_commits_are_judged_without_walking_between_them() {
    let project = with_old_branch();
    let now = jiff::Timestamp::now().as_second();
    pad(&project, 1000, now + 10);
    project.nav(&["flows", "reload"]).succeeds();
    // A walk that came this far would fail on the missing commit.
    let between = project.git(&["rev-parse", "main~1000"]);
    project.git(&["revert", "--no-commit", &between]);
    project.with_variable("GIT_COMMITTER_DATE", format!("{} +0000", now + 2000)).commit("Revert");
    pad(&project, 1000, now + 3000);
    fs::remove_file(project.path.join(".git/objects").join(&between[..2]).join(&between[2..]))
        .unwrap();
    assert!(!is_older(&project));

    project.git(&["switch", "--quiet", "old"]);
    assert!(is_older(&project));
    pad(&project, 3, now + 5000);
    assert!(is_older(&project));
}

#[test]
fn status_diff_and_reload_leave_the_index_and_other_trees_unread() {
    let project = with_old_branch();
    project.write("src/file", "");
    project.commit("Add code");
    let tree = project.git(&["rev-parse", "HEAD:src"]);
    fs::remove_file(project.path.join(".git/objects").join(&tree[..2]).join(&tree[2..])).unwrap();
    project.write(".git/index", "not an index");
    for command in
        [&["reload"][..], &["status"], &["diff", "old"], &["diff", "old..main"], &["log"]]
    {
        project.nav(&[&["flows"], command].concat()).succeeds().never_says("warning");
    }
    assert_eq!(
        status(&project)["commits"]["running"]["commit"],
        project.git(&["rev-parse", "HEAD"])
    );
}

#[test]
fn reload_all_takes_what_is_trusted_and_not_older_as_one_generation() {
    let team = Team::new();
    let (mine, worktree) = (&team.mine, |name: &str| {
        team.mine.git(&["worktree", "add", "--quiet", &format!("../{name}")]);
        team.mine.cd(format!("../{name}"))
    });
    let (old, own) = (worktree("old"), worktree("own"));
    // Trusted by hand, so that only its age keeps it from being reloaded.
    old.nav(&["flows", "trust", "--yes"]).succeeds();
    team.release("second");
    let (follower, edited, removed) =
        (worktree("follower"), worktree("edited"), worktree("removed"));
    refuse(&own, "third");
    own.nav(&["flows", "trust", "--yes"]).succeeds();
    refuse(&edited, "other");
    fs::remove_dir_all(removed.path).unwrap();
    let folder = mine.cd("../folder");
    refuse(&folder, "first");
    folder.nav(&["flows", "trust", "--yes"]).succeeds();

    let elsewhere = mine.cd(&mine.home);
    mine.global_flow("broken", "[flow\n");
    elsewhere.nav(&["flows", "reload", "--all"]).exits(1);
    refuses_only(mine, "first");
    fs::remove_dir_all(mine.config().path).unwrap();

    let report = elsewhere.nav(&["flows", "reload", "--all", "--json"]).exits(3).json();
    let rows = report["workspaces"].as_array().unwrap();
    assert_eq!((&report["generation"], rows.len()), (&json!(2), 6));
    for (dir, outcome, refused) in [
        (mine, "reloaded", "second"),
        (&old, "older", "second"),
        (&own, "reloaded", "third"),
        (&follower, "unchanged", "second"),
        (&edited, "untrusted", "second"),
        (&folder, "reloaded", "first"),
    ] {
        let row = rows.iter().find(|row| row["workspace"] == dir.path.to_str().unwrap()).unwrap();
        assert_eq!(row["outcome"], outcome, "{row}");
        refuses_only(dir, refused);
    }
    team.release("third");
    team.reload().succeeds();
    refuses_only(&follower, "third");
}
