//! `workflow.phases`, and the guidance that a new context is given.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use super::client::{Mcp, is_refused};
use super::{SHIP, instance_file, job, running};

#[test]
fn a_phase_forbids_a_push_and_a_second_instance_sheds_no_guard() {
    let project = running(SHIP);
    let mut mcp = Mcp::start(&project);
    project.bash("git push").is_silent();
    let (first, second) = (mcp.begin("ship"), mcp.begin("ship"));
    for id in [&first, &second] {
        mcp.submit(id, "report", json!({"failed": 0}));
        project.bash("git push").denies("after review");
        project.in_claude().cd("..").bash("git push").denies("after review");
        project.bash("git status").is_silent();
        mcp.submit(id, "request_review", json!({}));
    }
    project.bash("git push").is_silent();
    let third = mcp.begin("ship");
    project.nav(&["flows", "explain", "git push"]).prints("after review");
    project.nav(&["workflows", "cancel", &third]).succeeds();
    project.bash("git push").is_silent();
}

#[test]
fn a_phase_forbids_a_workflows_own_push() {
    let project =
        running(&job("command: git, args: [push, --dry-run]").replace("ready", "verifying"));
    let mut mcp = Mcp::start(&project);
    let id = mcp.begin("job");
    is_refused(&mcp.submit(&id, "run", json!({})), "EXECUTOR_REFUSED", "after review");
}

#[test]
fn an_unreadable_instance_is_a_failure_and_never_a_missing_phase() {
    type Damage = fn(&Path);
    let damages: [(Damage, &str); 5] = [
        (|file| fs::write(file, "").unwrap(), "malformed"),
        (|file| fs::write(file, &fs::read(file).unwrap()[..400]).unwrap(), "malformed"),
        (|file| fs::set_permissions(file, Permissions::from_mode(0o666)).unwrap(), "insecure"),
        (|file| fs::remove_file(file).unwrap(), "is missing"),
        (|file| fs::remove_file(file).and_then(|()| fs::create_dir(file)).unwrap(), "unreadable"),
    ];
    let project = running(SHIP);
    for (damage, cause) in damages {
        let id = Mcp::start(&project).begin("ship");
        damage(&instance_file(&project, &id).unwrap());
        let answer = project.bash("git push");
        answer.asks(cause);
        answer.asks(&format!("nav workflows cancel {id}"));
        project.bash("git status").is_silent();
        is_refused(&Mcp::start(&project).get(&id), "STATE_UNAVAILABLE", cause);
        project.nav(&["workflows", "list"]).succeeds().prints("unreadable").tells(cause);
        project.nav(&["workflows", "cancel", &id]).succeeds();
        project.bash("git push").is_silent();
    }
}

#[test]
fn a_newer_instance_is_refused_by_name_and_kept() {
    let project = running(SHIP);
    let id = Mcp::start(&project).begin("ship");
    let file = instance_file(&project, &id).unwrap();
    let newer = project.read(&file).replacen('1', "9", 1);
    project.write(&file, &newer);
    project.bash("git push").asks("upgrade");
    project.nav(&["workflows", "cancel", &id]).exits(1).tells("upgrade");
    assert_eq!(project.read(&file), newer);
}

#[test]
fn guidance_is_given_again_at_a_start_and_after_compaction() {
    let project = running(SHIP);
    let start = |agent, source| {
        project.hook(agent, json!({"hook_event_name": "SessionStart", "source": source}))
    };
    assert_eq!(start("claude", "startup").context(), "");
    let mut mcp = Mcp::start(&project);
    let id = mcp.begin("ship");
    mcp.submit(&id, "report", json!({"failed": 2}));
    // Gemini CLI has no event after a compaction, so every prompt brings the guidance.
    let prompt =
        project.hook("gemini", json!({"hook_event_name": "BeforeAgent", "prompt": "Go on"}));
    let starts =
        [("claude", "startup"), ("claude", "compact"), ("codex", "compact"), ("gemini", "resume")];
    for answer in starts.map(|(agent, source)| start(agent, source)).iter().chain([&prompt]) {
        for words in
            [&id, "Goal: Get the suite green", "There are 2 failures", "fix, request_review"]
        {
            assert!(answer.context().contains(words), "no {words:?} in {answer:?}");
        }
    }
    assert_eq!(project.prompt("Go on").context(), "");
    project.nav(&["flows", "revoke"]).succeeds();
    assert_eq!(start("claude", "startup").context(), "");
}
