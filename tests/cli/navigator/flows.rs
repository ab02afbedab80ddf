//! The built-ins are flows like any other, and their parts serve the Captain's own.

use super::*;
use crate::common::flows::always;

#[test]
fn a_built_in_can_be_shown_replayed_and_edited() {
    let project = project(json!({}));
    let session = Session::claude(&project);
    session.prompt(AMBIGUOUS);
    session.before_write("auth.rs").asks("brief");
    project.nav(&["flows", "explain"]).succeeds().prints("nav-brief-gate (built-in): ask_captain");
    session.prompt(LOOP);
    session.stop("Thinking");
    let replayed = project.nav(&["flows", "replay"]).succeeds();
    replayed
        .prints("nav-brief: 2 runs; 2 compared, 0 changed")
        .prints("nav-loop: 1 run; 1 compared");

    // As a shell leaves it when the command's output is redirected there.
    project.flow("nav-brief", "");
    let shown = project.nav(&["flows", "show", "nav-brief"]).succeeds().stdout;
    project.flow("nav-brief", &shown.replace("at most 2 open", "at most 9 open"));
    project.activate();
    project.nav(&["flows", "replay", "nav-brief"]).succeeds().prints("1 changed");
    let brief = session.prompt(AMBIGUOUS);
    has(brief.context(), &["at most 9 open"]);
    lacks(brief.context(), &["at most 2 open"]);
}

#[test]
fn flow_tests_run_the_built_ins_that_the_saved_config_turns_on() {
    let project = project(json!({}));
    let cases = r#"
        [[case]]
        name = "remembers"
        trigger = "message.received"
        payload = { author = "captain", text = "Remember this pitfall: it bites" }
        effects = [{ action = "remember", params = { summary = "it bites" } }, "add_context"]

        [[case]]
        name = "waits"
        command = "touch auth.rs"
        inputs = { intent.waiting = true }
        verdict = "ask"
    "#;
    project.write(".withnav/tests/navigator.toml", cases);
    project.nav(&["flows", "test"]).succeeds().prints("2 passed").never_says("failed (");
    assert!(!project.path.join(".agent/knowledge").exists());
    std::fs::remove_file(project.path.join(CONFIG)).unwrap();
    project.nav(&["flows", "test"]).exits(1).prints("0 passed");
}

#[test]
fn the_new_parts_work_without_the_config() {
    let note = |name, on, reference, action, text| {
        let flow = always(name, on, reference, action, text);
        let has_text = matches!(action, "add_context" | "answer_prompt");
        (name, if has_text { flow.replace("{ note =", "{ text =") } else { flow })
    };
    let flows = [
        note("hello", "session.start", "event.source", "add_context", "Source {it}."),
        note("saw", "tool.post_call", "event.status", "inject_note", "It {it}."),
        note("again", "turn.stopping", "completion.tests_passing", "continue_once", "Tests {it}."),
    ];
    let project = Dir::guarded(&flows.each_ref().map(|(name, flow)| (*name, flow.as_str())));
    let session = Session::claude(&project);
    assert_eq!(session.start("clear").context(), "[nav flow hello]\nSource clear.");
    session.prompt(AMBIGUOUS).is_silent();
    let failure = project.recorded("claude", "post-tool-use-failure");
    has(project.hook("claude", failure).context(), &["It failed."]);
    session.ran("cargo test", 0, "");
    has(session.stop("Done").reason(), &["Tests true."]);
    session.stop("Done").is_silent();

    project.flow(
        "echo",
        &note("echo", "message.received", "prompt.kind", "answer_prompt", "A {it}.").1,
    );
    project.activate();
    assert_eq!(reply(&session.prompt("Why?")), "A question.");
}

#[test]
fn damaged_session_state_blocks_no_prompt_or_stop() {
    let project = project(json!({}));
    let session = Session::claude(&project);
    session.prompt(LOOP);
    session.write("main.rs", "");
    for file in crate::common::files_under(&project.state().join("sessions")) {
        project.write(file, "\0junk");
    }
    session.stop("Done").is_silent();
    session.prompt(LOOP);
    assert_eq!(session.stop("Thinking").decision(), "block");
}
