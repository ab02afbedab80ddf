//! Instances: where they are kept, who shares them, and when they stop or go.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::time::UNIX_EPOCH;

use serde_json::json;

use super::client::{Mcp, is_in, is_refused, links};
use super::{FILE, SHIP, instance_file, running};
use crate::common::files_under;

const SHORT: &str = "workflows: {short: {initialState: a, states: \
    {a: {transitions: {end: {target: z}}}, z: {terminal: true}}}}";

#[test]
fn an_instance_outlives_its_process_and_its_definition() {
    let project = running(SHIP);
    let id = Mcp::start(&project).begin("ship");
    assert_eq!(
        instance_file(&project, &id).unwrap().metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    project.write(FILE, SHIP.replace("Get the suite green", "Another goal"));
    project.activate();
    let mut mcp = Mcp::start(&project.cd("src"));
    let newer = mcp.begin("ship");
    let mut goal = |id| mcp.submit(id, "report", json!({"failed": 0}))["guidance"]["goal"].take();
    assert_eq!([goal(&id), goal(&newer)], ["Get the suite green", "Another goal"]);

    std::fs::remove_dir_all(project.path.join(".withnav")).unwrap();
    project.activate();
    is_in(&mcp.submit(&id, "request_review", json!({})), "reviewing");
}

#[test]
fn an_instance_belongs_to_its_worktree() {
    let project = running(SHIP);
    project.commit("Add the workflow");
    project.git(&["worktree", "add", "--quiet", "../linked"]);
    let linked = project.cd("../linked");
    let id = Mcp::start(&linked).begin("ship");
    is_refused(&Mcp::start(&project).get(&id), "UNKNOWN_WORKFLOW", "this worktree");
    linked.bash("git push").denies("after review");
    project.bash("git push").is_silent();
    project.bash("git -C ../linked push").denies("after review");
}

#[test]
fn an_instance_moves_with_its_worktree_and_no_later_one_inherits_it() {
    let project = running(SHIP);
    project.commit("Add the workflow");
    let add = || project.git(&["worktree", "add", "--quiet", "--detach", "../linked"]);
    add();
    let id = Mcp::start(&project.cd("../linked")).begin("ship");
    project.git(&["worktree", "move", "../linked", "../moved"]);
    let moved = project.cd("../moved");
    moved.bash("git push").denies("after review");
    is_in(&Mcp::start(&moved).get(&id), "implementing");

    // Either of the two things that date the worktree is enough.
    let of_git = |name| project.path.join(".git/worktrees/linked").join(name);
    let note = project.read(of_git("nav-added"));
    project.write(of_git("nav-added"), "junk");
    moved.bash("git push").denies("after review");
    project.write(of_git("nav-added"), note);
    File::open(of_git("commondir")).unwrap().set_modified(UNIX_EPOCH).unwrap();
    moved.bash("git push").denies("after review");

    project.git(&["worktree", "move", "../moved", "../linked"]);
    let linked = project.cd("../linked");
    let mut outliving = Mcp::start(&linked);
    is_in(&outliving.get(&id), "implementing");
    project.git(&["worktree", "remove", "../linked"]);
    add();
    linked.bash("git push").is_silent();
    outliving.begin("ship");
    linked.bash("git push").denies("after review");
}

#[test]
fn revoked_trust_stops_an_instance_until_it_is_back() {
    let project = running(SHIP);
    project.config().write("workflows/short.yaml", SHORT);
    project.activate();
    let mut mcp = Mcp::start(&project);
    let (own, global) = (mcp.begin("ship"), mcp.begin("short"));
    project.nav(&["flows", "revoke"]).succeeds();
    for answer in [mcp.get(&own), mcp.submit(&own, "report", json!({"failed": 0}))] {
        is_refused(&answer, "TRUST_REVOKED", "nav flows trust");
        assert!(
            links(&answer).is_empty() && answer["guidance"].is_null() && answer["version"] == 0
        );
    }
    is_refused(&mcp.command(json!({"definitionId": "ship"})), "UNKNOWN_DEFINITION", "ship");
    project.nav(&["workflows", "submit", "ship", "report"]).exits(3);
    project.nav(&["workflows", "list"]).succeeds().prints("stopped");
    is_in(&mcp.submit(&global, "end", json!({})), "z");
    project.activate();
    is_in(&mcp.submit(&own, "report", json!({"failed": 0})), "verifying");
}

#[test]
fn finished_instances_are_cleaned_up_and_unfinished_ones_are_not() {
    let project = running(SHORT);
    let mut mcp = Mcp::start(&project);
    let [open, old, recent] = [(); 3].map(|()| mcp.begin("short"));
    mcp.submit(&old, "end", json!({}));
    for id in [&open, &old] {
        File::open(instance_file(&project, id).unwrap()).unwrap().set_modified(UNIX_EPOCH).unwrap();
    }
    mcp.submit(&recent, "end", json!({}));
    is_refused(&mcp.get(&old), "UNKNOWN_WORKFLOW", &old);
    assert_eq!(mcp.get(&recent)["result"]["status"], "completed");
    is_refused(&mcp.submit(&recent, "end", json!({})), "INVALID_TRANSITION", "`z`");

    let done = instance_file(&project, &recent).unwrap().parent().unwrap().to_owned();
    (0..150).for_each(|number| project.write(done.join(format!("wf_{number:032}")), ""));
    is_in(&mcp.submit(&open, "end", json!({})), "z");
    assert_eq!(files_under(&project.state().join("instances")).len(), 100);
}
