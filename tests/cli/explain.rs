//! `nav flows explain`.

use std::fs;

use serde_json::json;

use crate::common::flows::{always, asking, guard, matching};
use crate::common::{Dir, Output, Provider, files_under};

const FORCE: &str = "cd api && git push -uf origin";

fn force() -> String {
    guard("git", "git push --force|-f", "deny", "No force pushes.")
}

fn explain(dir: &Dir, command: &str) -> Output {
    dir.nav(&["flows", "explain", command]).succeeds()
}

/// The state of each row of the flow `git`, and the verdict that it gives or would give.
fn states(dir: &Dir) -> Vec<String> {
    let report = dir.nav(&["flows", "explain", FORCE, "--json"]).succeeds().json();
    let rows = report["flows"].as_array().unwrap().iter().filter(|row| row["name"] == "git");
    let words = |row: &serde_json::Value| {
        ["location", "state", "verdict"].map(|key| row[key].as_str().unwrap_or("-")).join(" ")
    };
    rows.map(words).collect()
}

#[test]
fn it_names_the_verdict_the_flow_the_path_and_the_words() {
    let project = Dir::guarded(&[("git", &force())]);
    assert_eq!(
        explain(&project, FORCE).stdout,
        "deny: cd api && git push -uf origin

git (workspace, .withnav/flows/git.toml): deny
  gate → hit
    pattern  git push --force|-f
    matched  git push -uf
    in       git push -uf origin
  proposes deny: No force pushes.
"
    );
    explain(&project, "git push").prints("none: git push").prints("git.toml): nothing matched");
    explain(&project, "$GIT push")
        .prints("gate → unknown")
        .prints("`$GIT` is only known at run time");
    explain(&project, "nav flows trust").prints("protect-nav (built-in): deny");
    explain(&project, "echo \u{1b}[2J").never_says("\u{1b}");
    project.nav(&["flows", "explain", " "]).exits(2);
}

#[test]
fn it_names_the_exception_that_excused_a_command() {
    let case = "shell = ['git clean'], except = ['git clean -n']";
    let project = Dir::guarded(&[("git", &matching("git", "event.command", case, "deny", "No."))]);
    explain(&project, "git clean -nd").prints("none: ").prints("except   git clean -n");
}

#[test]
fn it_says_why_a_flow_did_not_fire() {
    let project = Dir::project();
    explain(&project, FORCE).tells("nav init");
    project.flow("git", &force());
    assert_eq!(states(&project), ["workspace untrusted deny"]);
    explain(&project, FORCE).prints("none: ").prints("untrusted, and would say deny");
    project.nav(&["flows", "trust", "--yes"]).succeeds();
    assert_eq!(states(&project), ["workspace not_reloaded deny"]);
    project.activate();
    assert_eq!(states(&project), ["workspace fired deny"]);

    project.global_flow("git", &force());
    let with = |header: &str| {
        project.flow("git", &force().replace("start =", &format!("{header}\nstart =")));
        project.activate();
    };
    with("enabled = false");
    assert_eq!(states(&project), ["workspace disabled -", "global shadowed -"]);
    explain(&project, FORCE).prints("shadowed by the workspace flow");
    with("when = 'false'");
    assert_eq!(states(&project), ["workspace when_false -", "global shadowed -"]);
    with("enforce = false");
    explain(&project, FORCE).prints("none: ").prints("deny, on trial and not enforced");
    project.flow("git", "[flow");
    assert_eq!(
        states(&project),
        ["workspace fired deny", "global shadowed -", "workspace invalid -"]
    );
}

#[test]
fn it_asks_for_running_flows_only_and_leaves_no_trace() {
    let risky = asking("risky", "tool.pre_call", true, "event.command", "ask_captain");
    let wake = always("wake", "tool.pre_call", "event.tool", "wake", "Look.");
    let project = Dir::guarded(&[("wake", &wake)]);
    let provider = Provider::start(&project, |seen| seen.answer(|_| json!(0.9)));
    project.flow("risky", &risky);
    explain(&project, "ls").prints("untrusted; run");
    assert!(provider.seen().is_empty());

    project.activate();
    let state =
        || files_under(&project.state()).iter().map(|it| fs::read(it).unwrap()).collect::<Vec<_>>();
    let before = state();
    explain(&project, "ls").prints("ask_captain: ls").prints("answer 0.9").prints("proposes wake");
    assert_eq!(provider.seen().len(), 1);
    assert!(state() == before);
}

#[test]
fn damaged_state_is_explained_as_the_hook_would_answer() {
    let project = Dir::guarded(&[("git", &force())]);
    files_under(&project.state()).iter().for_each(|file| fs::write(file, "damaged").unwrap());
    assert_eq!(project.bash("ls").decision(), "ask");
    explain(&project, "ls").prints("ask_captain: ls").prints("To cure it");
}

#[test]
fn without_a_command_it_explains_the_last_objection_as_it_went() {
    let project = Dir::guarded(&[("git", &force())]);
    project.bash("ls").is_silent();
    project.nav(&["flows", "explain"]).exits(1).tells("no flow has objected");
    project.bash("git push --force").denies("No force");
    project.bash(FORCE).denies("No force");
    project.bash("ls").is_silent();
    project.flow("git", &guard("git", "git reset", "deny", "Other."));
    project.activate();
    (project.nav(&["flows", "explain"]).succeeds())
        .prints(&format!("deny: {FORCE}"))
        .prints("git (workspace): deny")
        .prints("matched  git push -uf");
}
