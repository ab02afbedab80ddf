//! Stops each writing command at every change that it makes to a file.

use std::collections::HashMap;

use serde_json::json;

use crate::common::flows::{always, guard};
use crate::common::{Dir, NAV};

const CHANGES: &str = "openat,write,pwrite64,fsync,fdatasync,ftruncate,fchmod,chmod,mkdir,mkdirat,rename,renameat,renameat2,linkat,unlink,unlinkat";

/// Each system call of `args` that changes a file, as its name and its number among those of that name.
fn changes(project: &Dir, args: &[&str]) -> Vec<(String, usize)> {
    let trace = format!("--trace={CHANGES}");
    project.run("strace", &[&["--output=../trace", &trace, NAV], args].concat(), "").succeeds();
    let (mut counts, mut changes) = (HashMap::<String, usize>::new(), Vec::new());
    for line in project.read("../trace").lines() {
        let Some((call, rest)) = line.split_once('(') else { continue };
        let number = counts.entry(call.to_owned()).or_default();
        *number += 1;
        let is_printing = call == "write" && (rest.starts_with("1,") || rest.starts_with("2,"));
        if !is_printing && (call != "openat" || rest.contains("O_CREAT")) {
            changes.push((call.to_owned(), *number));
        }
    }
    changes
}

/// Whatever stops `args`, `observe` must see what it saw before or what it sees after a whole run.
/// Then the command must work, unless it is one that may be done `only_once` and was.
fn survives(project: &Dir, args: &[&str], only_once: bool, observe: impl Fn() -> String) {
    let sandbox = project.cd("..");
    let shell = |script| drop(sandbox.run("bash", &["-ec", script], "").succeeds());
    let old = observe();
    shell("mkdir before; cp -a home project before");
    let changes = changes(project, args);
    let new = observe();
    assert!(old != new && changes.len() >= 2, "{old}\n{changes:?}");
    let mut failures = 0;
    for (call, number) in changes {
        for fault in ["signal=KILL", "error=ENOSPC"] {
            shell("rm -r home project; cp -a before/* .");
            let inject = format!("--inject={call}:{fault}:when={number}");
            let output =
                project.run("strace", &[&["--output=../trace", &inject, NAV], args].concat(), "");
            let seen = observe();
            let context =
                format!("{inject}\n{}\nold: {old}\nnew: {new}\nseen: {seen}", output.stderr);
            match output.code {
                Some(0) => assert!(seen == new, "{context}"),
                None | Some(1) => assert!(seen == old || seen == new, "{context}"),
                _ => panic!("{context}"),
            }
            failures += usize::from(seen == old);
            if seen == old || !only_once {
                let again = project.nav(args);
                assert_eq!((again.code, observe()), (Some(0), new.clone()), "{context}\n{again:?}");
            }
        }
    }
    assert!(failures > 0);
}

fn save(project: &Dir, version: &str) {
    project.flow("local", &guard("local", "probe", "deny", &format!("local {version}")));
    project.global_flow("global", &guard("global", "probe", "deny", &format!("global {version}")));
}

fn verdict(project: &Dir) -> String {
    let answer = project.bash("probe");
    let notes: Vec<_> = answer.reason().lines().filter(|line| line.starts_with("[nav")).collect();
    format!("{} {notes:?}", answer.decision())
}

fn with_a_change_saved() -> Dir {
    let project = Dir::project();
    save(&project, "old");
    project.activate();
    save(&project, "new");
    project
}

#[test]
fn trust() {
    let project = with_a_change_saved();
    let status = || project.nav(&["flows", "status", "--json"]).succeeds().json();
    survives(&project, &["flows", "trust", "--yes"], false, || {
        format!("{} {}", status()["digests"], verdict(&project))
    });
}

#[test]
fn reload() {
    let project = with_a_change_saved();
    project.nav(&["flows", "trust", "--yes"]).succeeds();
    survives(&project, &["flows", "reload"], false, || verdict(&project));
}

#[test]
fn the_first_trust_and_reload() {
    let project = Dir::project();
    save(&project, "first");
    survives(&project, &["flows", "trust", "--yes", "--reload"], false, || verdict(&project));
}

#[test]
fn revoke() {
    let project = with_a_change_saved();
    survives(&project, &["flows", "revoke"], false, || verdict(&project));
}

#[test]
fn sign() {
    let project = with_a_change_saved();
    project.run("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", "../key"], "").succeeds();
    let sign = ["flows", "sign", "--key", "../key"];
    project.activate();
    project.nav(&sign).succeeds();
    save(&project, "newer");
    project.activate();
    let verifies = || project.nav(&["flows", "verify", "--signers", "../key.pub"]).code == Some(0);
    survives(&project, &sign, false, || verifies().to_string());
}

#[test]
fn install() {
    let project = Dir::project();
    let settings = project.home.join(".claude/settings.json");
    project.write(&settings, json!({"model": "mine"}).to_string());
    survives(&project, &["install", "claude", "--yes"], false, || project.read(&settings));
}

#[test]
fn a_workflow_submit() {
    let project = Dir::project();
    let states = "{a: {transitions: {go: {target: b}}}, b: {transitions: {end: {target: c}}}, c: {terminal: true}}";
    project.write(
        ".withnav/workflows/w.yaml",
        format!("workflows:\n  w: {{initialState: a, states: {states}}}\n"),
    );
    project.flow("phase", &always("phase", "tool.pre_call", "workflow.phases", "deny", "{it}"));
    project.activate();
    project.nav(&["workflows", "start", "w"]).succeeds();
    survives(&project, &["workflows", "submit", "w", "go"], true, || {
        let instance = project.nav(&["workflows", "get", "w", "--json"]).succeeds().json();
        format!("{} {}", instance["workflow"]["state"], verdict(&project))
    });
}

#[test]
fn a_memory_write() {
    let project = Dir::project();
    project.nav(&["init", "--yes", "--navigator"]).succeeds();
    project.nav(&["memory", "add", "Ports are fixed", "--type", "decision"]).succeeds();
    survives(&project, &["memory", "add", "Tests share a port", "--type", "pitfall"], true, || {
        let listed = project.nav(&["memory", "list"]).succeeds();
        format!("{}{}", listed.stdout, listed.stderr)
    });
}
