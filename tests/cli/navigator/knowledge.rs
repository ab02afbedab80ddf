//! "Remember", "what do we know" and "dispatch", from the hook.

use super::*;

const GRAPH: &str = ".agent/knowledge/graph.json";

fn memories(project: &Dir) -> Vec<Value> {
    let graph: Value = serde_json::from_str(&project.read(GRAPH)).unwrap();
    graph["nodes"]["memories"].as_object().unwrap().values().cloned().collect()
}

#[test]
fn what_is_remembered_is_found() {
    let project = project(json!({}));
    project.write(".agent/sops/ops/rotate.md", "# Rotate the auth keys\nEvery month.\n");
    let session = Session::claude(&project);
    let stored = session.prompt(PITFALL);
    has(stored.notice(), &["stored memory mem-001: PITFALL", "per-subdomain, staging logins"]);
    has(stored.context(), &["stored memory mem-001", "do not store it yourself"]);
    has(session.prompt(PITFALL).notice(), &["already has memory mem-001"]);
    has(session.prompt("please remember we decided to bill monthly").notice(), &["DECISION"]);
    for prompt in ["Remember this pitfall:", "Remember we decided on Redis? Why", "Remember me"] {
        session.prompt(prompt).is_silent();
    }
    assert_eq!(memories(&project).len(), 2);

    let found = session.prompt("What do we know about auth?");
    has(found.context(), &["session cookie", "Fix the login", "Rotate the auth keys"]);
    lacks(found.context(), &["bill monthly"]);
    let pitfalls = session.prompt("Any pitfalls for auth?");
    has(pitfalls.context(), &["session cookie"]);
    lacks(pitfalls.context(), &["Rotate the auth keys"]);
}

#[test]
fn sixteen_sessions_remember_at_once() {
    let project = project(json!({}));
    std::thread::scope(|scope| {
        for number in 0..16 {
            let prompt = format!("Remember this pattern: rule number {number}");
            let event = json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt, "session_id": prompt});
            scope.spawn(|| has(project.hook("claude", event).notice(), &["stored memory"]));
        }
    });
    assert_eq!(memories(&project).len(), 16);
}

#[test]
fn a_failure_is_told_and_blocks_nothing() {
    let project = project(json!({}));
    let conflicted = "<<<<<<< ours\n{}\n=======\n{}\n>>>>>>> theirs\n";
    project.write(GRAPH, conflicted);
    let session = Session::claude(&project);
    for answer in [session.start("startup"), session.prompt(PITFALL)] {
        has(answer.notice(), &["graph.json", "nav memory rebuild"]);
        assert_eq!((answer.decision(), reply(&answer)), ("none", ""));
    }
    assert_eq!(project.read(GRAPH), conflicted);

    let refused = session.prompt(&format!("Remember this pitfall: {}", "word ".repeat(1000)));
    has(refused.notice(), &["could not remember"]);
    has(refused.context(), &["could not remember"]);
    project.nav(&["flows", "runs", "--json"]).succeeds().prints("\"failed\"");
}

#[test]
fn the_dispatch_phrase_leads_to_the_command() {
    let session = Session::claude(&project(json!({})));
    for prompt in [
        "Dispatch TASK-42 to Pilot",
        "please hand off task-42 to pilot.",
        "Queue TASK-42 for Pilot",
        "Can you review the plan and send TASK-42 to Pilot?",
    ] {
        has(session.prompt(prompt).context(), &["nav dispatch TASK-42 --dry-run", "TASK-42 --yes"]);
    }
    for prompt in [
        "Send flowers to Pilot",
        "Don't dispatch TASK-42 to Pilot yet",
        "Did you send TASK-42 to Pilot?",
        "I'll dispatch TASK-42 to Pilot tomorrow",
    ] {
        session.prompt(prompt).is_silent();
    }
}

#[test]
fn a_memory_is_stored_as_said_without_the_request_after_it() {
    let project = project(json!({}));
    let session = Session::claude(&project);
    for (opening, kept, request) in [
        ("Remember ", "we decided to use Redis", ". Now add the cache layer to the API"),
        ("Remember ", "we decided on v1.2. It is stable", ". Can you pin it?"),
        ("Remember ", "we decided on tabs", ", so fix the files"),
        ("Remember this pitfall: ", "the cache goes stale. Delete it first", ". Now fix the build"),
        ("Remember this pitfall: ", "the token: header must be lower case", ""),
    ] {
        session.prompt(&format!("{opening}{kept}{request}"));
        assert_eq!(memories(&project).last().unwrap()["summary"], kept);
    }
}
