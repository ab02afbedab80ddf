//! The intent brief.

use super::*;
use crate::common::flows::always;

#[test]
fn an_edit_asks_until_the_captain_answers_and_the_brief_is_then_the_intent() {
    let project = project(json!({"tier1": {"enabled": true}}));
    project
        .flow("echo", &always("echo", "tool.pre_call", "intent.record", "inject_note", "<{it}>"));
    project.activate();
    let add =
        ["memory", "add", "--contradiction", "auth strictness vs speed", "Cache the auth check"];
    project.nav(&add).succeeds();
    let session = Session::claude(&project);
    session.prompt("Remember this pitfall: the auth flow drops the redirect");

    let brief = session.prompt(AMBIGUOUS);
    let fields = ["Goal:", "Scope:", "Approach:", "Limits:", "Verify:", "Won't do:", "Contradict:"];
    has(brief.context(), &fields);
    has(brief.context(), &["NAV-BRIEF (ambiguity 0.5", "drops the redirect", "three candidates"]);
    has(brief.context(), &["Prior resolutions", "auth strictness vs speed"]);
    session.before_write("auth.rs").asks("not confirmed the brief");
    project.bash("sed -i s/a/b/ auth.rs").asks("not confirmed the brief");
    assert_eq!(project.bash("cat auth.rs > /tmp/scratch").decision(), "none");
    assert_eq!(Session::of(&project, "claude", "other").before_write("auth.rs").decision(), "none");

    session.stop("Goal: one login path");
    session.prompt("nav stats");
    session.prompt("<task-notification>A search has ended.</task-notification>");
    session.before_write("auth.rs").asks("not confirmed the brief");
    lacks(session.prompt("Yes, and also refactor all of the tests").context(), &["NAV-BRIEF"]);
    let after = session.before_write("auth.rs");
    assert_eq!(after.decision(), "none");
    has(after.context(), &[AMBIGUOUS, "Goal: one login path", "answer: Yes, and also refactor"]);
}

#[test]
fn an_answer_within_the_turn_lifts_the_gate() {
    let session = Session::claude(&project(json!({})));
    session.prompt(AMBIGUOUS);
    session.send(["PostToolUse"; 2], json!({"tool_name": "Read", "tool_input": {}}));
    session.before_write("auth.rs").asks("brief");
    session.send(["PostToolUse"; 2], json!({"tool_name": "AskUserQuestion", "tool_input": {}}));
    session.before_write("auth.rs").is_silent();
}

#[test]
fn only_an_ambiguous_task_gets_a_brief() {
    let project = project(json!({}));
    let fires = |prompt: &str| {
        let session = Session::claude(&project);
        session.prompt("Hello");
        session.prompt(prompt).context().contains("NAV-BRIEF")
    };
    for prompt in [
        "Improve the app",
        "Fix the 3 bugs",
        "Rewrite the \"quick fix\" banner, e.g. its colour",
        "cleanup the auth flow",
        "The auth flow is messy, please clean it up",
        "I'd like you to refactor the auth flow",
        "Look at the auth flow and simplify or improve it. Then update the docs",
        "Explain the bug and fix it",
        "Login is slow\n- add a cache",
        "Don't change the API, add a wrapper",
        "Fix failing tests",
        "Fix what is broken",
        "After that update the docs",
    ] {
        assert!(fires(prompt), "{prompt}");
    }
    for prompt in [
        "Clean up the auth flow, just do it",
        "Quick fix: improve the app",
        "Refactor everything, and skip the brief",
        "Clean up `src/auth.rs`",
        "Add 3 retries",
        "Fix the login; done when it loads",
        "Could we improve the app",
        "Improve the app?",
        "ok, fix it",
        "The prefix is wrong",
        "run the build",
        "the build is failing",
        "Build failed again",
        "Build times are slow",
        "Update: the tests pass",
        "Explain the design",
        "Explain the design and build steps",
        "Show me the last change",
        "git add and commit",
        "Don't change anything, explain the auth flow",
        "Don't add, remove or rename anything",
    ] {
        assert!(!fires(prompt), "{prompt}");
    }
    let pasted = format!("Improve the app:\n```\n{}\n```", "word ".repeat(20_000));
    assert!(fires(&pasted));
}

#[test]
fn nobody_is_asked_in_a_headless_run_or_a_subagent() {
    let project = project(json!({}));
    let headless = project.with_variable("CLAUDE_CODE_SESSION_ATTENDED", "0");
    Session::claude(&headless).prompt(AMBIGUOUS).is_silent();
    let event = json!({"prompt": AMBIGUOUS, "agent_id": "child"});
    Session::of(&project, "codex", "session").send(["UserPromptSubmit"; 2], event).is_silent();
    // That variable says nothing of a Codex that a headless Claude Code started.
    let codex = Session::of(&headless, "codex", "session");
    has(codex.prompt(AMBIGUOUS).context(), &["NAV-BRIEF"]);
    codex.before_write("auth.rs").denies("not confirmed the brief");
}

#[test]
fn the_threshold_and_the_seventh_field_are_the_configs() {
    let settings = json!({"ambiguity_threshold": 0.7, "contradiction_field": false});
    let session = Session::claude(&project(json!({"brief_hook": settings})));
    session.prompt(AMBIGUOUS).is_silent();
    let brief = session.prompt("Improve the app");
    has(brief.context(), &["ambiguity 0.7", "Won't do:"]);
    lacks(brief.context(), &["Contradict"]);
}

#[test]
fn a_refusal_keeps_the_gate_shut_until_the_next_answer() {
    let project = project(json!({}));
    let session = Session::of(&project, "codex", "session");
    session.prompt(AMBIGUOUS);
    for refusal in
        ["no, that scope is wrong, redo the brief", "Nope", "The scope is wrong", "Redo the brief"]
    {
        has(session.prompt(refusal).context(), &["has not accepted the brief"]);
        session.before_write("auth.rs").denies("Replying to the brief is enough");
    }
    for answer in ["yes", "Only the login", "no problem", "No, go ahead", "no, just do it"] {
        session.prompt(answer).is_silent();
        session.before_write("auth.rs").is_silent();
        has(session.prompt(AMBIGUOUS).context(), &["NAV-BRIEF"]);
    }
}
