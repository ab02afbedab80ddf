//! `nav install git`, with git running the hooks.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;

use crate::common::team::{Team, refuse, refuses_only, write_program};
use crate::common::{Dir, NAV, files_under};

fn install(dir: &Dir) {
    dir.nav(&["install", "git", "--yes"]).succeeds();
}

/// The lines that nav adds to a git command's output.
fn notices(dir: &Dir, args: &[&str]) -> Vec<String> {
    let said = dir.run("git", args, "").succeeds().stderr;
    said.lines().filter_map(|line| Some(line[line.find("nav: ")?..].to_owned())).collect()
}

fn snapshot(dir: &Dir) -> Vec<(PathBuf, u32, Vec<u8>)> {
    let describe = |path: PathBuf| {
        (path.clone(), path.symlink_metadata().unwrap().mode(), fs::read(path).unwrap())
    };
    files_under(&dir.path.join(".git/hooks")).into_iter().map(describe).collect()
}

#[test]
fn one_line_follows_a_merge_checkout_or_rebase_that_changes_definitions() {
    let team = Team::new();
    let mine = &team.mine;
    install(mine);
    mine.git(&["branch", "old"]);
    let pull = |args: &[&str], program, is_signed| {
        refuse(&team.theirs, program);
        if is_signed {
            team.ada.sign(&team.theirs);
        }
        team.theirs.commit(program);
        notices(mine, &[&["pull", "--no-edit"], args].concat())
    };
    let is_one = |lines: Vec<String>, next: &str| {
        assert!(lines.len() == 1 && lines[0].ends_with(next), "{lines:?}")
    };

    is_one(pull(&[], "second", true), "Run `nav flows reload`.");
    refuses_only(mine, "first");
    assert!(pull(&[], "second", true).is_empty());
    team.reload().succeeds();
    assert!(notices(mine, &["switch", "old"]).is_empty());
    assert!(notices(mine, &["switch", "main"]).is_empty());
    assert!(notices(mine, &["worktree", "add", "../linked"]).is_empty());

    let unsigned = "Run `nav flows trust`, then `nav flows reload`.";
    is_one(pull(&["--rebase"], "third", false), unsigned);
    mine.flow("own", &crate::common::flows::guard("own", "other", "deny", "No."));
    mine.commit("My own flow");
    is_one(pull(&["--rebase"], "fourth", false), unsigned);
    is_one(pull(&["--no-rebase"], "fifth", false), unsigned);
    is_one(notices(&mine.cd("../linked"), &["checkout", "--detach", "main"]), unsigned);
    mine.git(&["switch", "--quiet", "old"]);
    is_one(notices(mine, &["rebase", "main"]), unsigned);
    refuses_only(mine, "second");
}

#[test]
fn a_commit_is_refused_for_what_it_would_hold() {
    let project = Dir::project();
    install(&project);
    let commit =
        |args: &[&str]| project.run("git", &[&["commit", "--message=m"], args].concat(), "");
    refuse(&project, "first");
    project.git(&["add", "--all"]);
    project.flow("guard", "[flow\n");
    commit(&[]).succeeds().never_says("valid");
    commit(&["--all"]).exits(1).tells("guard.toml:1");
    commit(&[".withnav"]).exits(1).tells("guard.toml:1");
    project.git(&["add", "--all"]);
    refuse(&project, "second");
    commit(&[]).exits(1).tells("--no-verify");

    commit(&["--no-verify"]).succeeds();
    commit(&["--allow-empty"]).succeeds();

    project.git(&["worktree", "add", "--quiet", "../linked", "HEAD~2"]);
    let linked = project.cd("../linked");
    linked.flow("guard", "[flow\n");
    linked.run("git", &["commit", "--all", "--message=m"], "").exits(1).tells("guard.toml:1");
}

#[test]
fn existing_hooks_go_on_working_and_uninstall_restores_them() {
    let project = Dir::project();
    project.commit("Start");
    let record = "#!/usr/bin/env bash\necho \"$1 $3 $(cat)\" >> ../ran\nexit 0\n";
    write_program(
        &project,
        ".git/hooks/pre-commit",
        "#!/bin/sh -e\nexec test ! -e \"../stop-$(basename \"$0\")\"\n",
    );
    write_program(&project, ".git/shared", record);
    symlink("../shared", project.path.join(".git/hooks/post-rewrite")).unwrap();
    write_program(&project, ".git/hooks/post-checkout", record.split_once('\n').unwrap().1);
    project.write(".git/hooks/post-merge", "#!/bin/sh\necho switched off >> ../ran\n");
    let before = snapshot(&project);

    project.nav(&["install", "git"]).exits(1).tells("--yes");
    project.nav(&["install", "git", "--dry-run"]).succeeds().prints("git-hook pre-commit");
    assert_eq!(snapshot(&project), before);
    install(&project);
    project.nav(&["install", "git", "--yes"]).succeeds().prints("already installed");

    let old = project.git(&["rev-parse", "HEAD"]);
    project.git(&["commit", "--quiet", "--amend", "--allow-empty", "--message=Again"]);
    project.git(&["switch", "--quiet", "--create", "side"]);
    project.git(&["hook", "run", "post-merge", "--", "0"]);
    let new = project.git(&["rev-parse", "HEAD"]);
    assert_eq!(project.read("../ran"), format!("amend  {old} {new}\n{new} 1 \n"));
    project.flow("guard", "[flow\n");
    project.git(&["add", "--all"]);
    project.run("git", &["commit", "--message=m"], "").exits(1).tells("guard.toml:1");
    refuse(&project, "first");
    project.write("../stop-pre-commit", "");
    project.run("git", &["commit", "--all", "--message=m"], "").exits(1).never_says("guard.toml");

    project.nav(&["uninstall", "git", "--yes"]).succeeds();
    assert_eq!(snapshot(&project), before);
    project.nav(&["uninstall", "git", "--yes"]).succeeds().prints("not installed");
}

#[test]
fn a_hook_that_renaming_would_break_is_left_alone() {
    let project = Dir::project();
    write_program(
        &project,
        ".git/hooks/post-merge",
        "#!/usr/bin/env ruby\nrun(File.basename($0))\n",
    );
    let before = snapshot(&project);
    project.nav(&["install", "git", "--yes"]).exits(1).tells("nav git-hook post-merge");
    assert_eq!(snapshot(&project), before);
}

#[test]
fn the_hooks_go_where_git_looks() {
    for (scope, path) in [("--local", "tools/hooks"), ("--global", "~/it's $hooks")] {
        let project = Dir::project();
        project.git(&["config", scope, "core.hooksPath", path]);
        let before = snapshot(&project);
        project.cd("deep").nav(&["install", "git", "--yes"]).succeeds().tells("core.hooksPath");
        project.flow("guard", "[flow\n");
        project.git(&["add", ".withnav"]);
        project.run("git", &["commit", "--message=m"], "").exits(1).tells("guard.toml:1");
        assert_eq!(snapshot(&project), before);
        project.nav(&["uninstall", "git", "--yes"]).succeeds();
        project.git(&["commit", "--message=m"]);
    }
}

#[test]
fn a_repository_that_nav_cannot_read_is_named_and_not_held_up() {
    let project = Dir::project();
    refuse(&project, "first");
    project.nav(&["git-hook", "pre-commit"]).succeeds().never_says("warning");
    // By hand, since older versions of git cannot make one.
    project.write(
        ".git/config",
        "[core]\nrepositoryFormatVersion = 1\n[extensions]\nrefStorage = reftable\n",
    );
    project.nav(&["git-hook", "pre-commit"]).succeeds().tells("reftable");
    project.nav(&["flows", "log"]).exits(1).tells("git refs migrate");
    project.activate();
    refuses_only(&project, "first");
}

#[test]
fn without_nav_the_hooks_do_nothing() {
    let project = Dir::project().with_variable("PATH", "/usr/bin:/bin");
    let nav = project.cd("../it's $here").path.join("nav");
    project.run("cp", &[NAV, nav.to_str().unwrap()], "").succeeds();
    project.run(&nav, &["install", "git", "--yes"], "").succeeds();
    project.flow("guard", "[flow\n");
    project.git(&["add", "--all"]);
    project.run("git", &["commit", "--message=m"], "").exits(1);
    fs::remove_file(nav).unwrap();
    project.run("git", &["commit", "--message=m"], "").succeeds().never_says("nav:");
}
