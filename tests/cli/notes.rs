//! `inject_note` and `wake`.

use std::sync::{Arc, Barrier};

use serde_json::json;

use crate::common::flows::{always, asking, guard};
use crate::common::{Dir, Provider, eventually};

#[test]
fn a_note_reaches_the_model_once_where_the_agent_takes_context() {
    let project = Dir::guarded(&[("tip", &guard("tip", "make", "inject_note", "Use -j2."))]);
    let context = project.bash("make").context().to_owned();
    assert!(
        context.starts_with("[nav note from flow tip, run ")
            && context.contains("not from the Captain.]\nUse -j2.")
    );
    project.bash("ls").is_silent();

    // Gemini CLI drops context before a tool.
    let event = |name| json!({"hook_event_name": name, "tool_name": "run_shell_command", "tool_input": {"command": "make"}});
    project.hook("gemini", event("BeforeTool")).is_silent();
    project
        .hook("gemini", json!({"hook_event_name": "AfterTool", "session_id": "other"}))
        .is_silent();
    let after = project.hook("gemini", event("AfterTool"));
    assert!(after.context().contains("Use -j2."));
    assert_eq!(after.0["hookSpecificOutput"]["hookEventName"], "AfterTool");
    project.hook("gemini", event("AfterTool")).is_silent();
}

#[test]
fn a_note_from_a_stop_waits_for_the_main_agent() {
    let project = Dir::guarded(&[(
        "echo",
        &always("echo", "turn.end", "event.text", "inject_note", "You said {it}"),
    )]);
    project.stop("password=hunter2secret").is_silent();
    let mut in_subagent = project.recorded("claude", "pre-tool-use-shell-in-subagent");
    in_subagent["session_id"] = "session".into();
    project.hook("claude", in_subagent).is_silent();
    assert!(project.prompt("next").context().contains("You said password=<redacted>"));
    project.prompt("next").is_silent();
}

#[test]
fn notes_keep_within_the_cap_and_none_is_lost() {
    let project = Dir::project();
    for (name, letter, length) in [("a", "é", 8000), ("b", "B", 6000), ("c", "C", 6000)] {
        project.flow(name, &guard(name, "make", "inject_note", &letter.repeat(length)));
    }
    project.activate();
    let contexts = ["make", "ls", "ls"].map(|command| project.bash(command).context().to_owned());
    assert!(contexts.iter().all(|context| context.len() < 10_000));
    assert!(
        contexts[0].contains("é [cut]")
            && contexts[1].contains(&"B".repeat(6000))
            && contexts[2].contains(&"C".repeat(6000))
    );
    project.bash("ls").is_silent();
}

#[test]
fn racing_hooks_deliver_a_note_once() {
    let project = Dir::guarded(&[(
        "echo",
        &always("echo", "turn.end", "event.text", "inject_note", "<{it}>"),
    )]);
    (0..4).for_each(|turn| project.stop(&turn.to_string()).is_silent());
    let all: String = std::thread::scope(|scope| {
        let hooks: Vec<_> =
            (0..8).map(|_| scope.spawn(|| project.bash("ls").context().to_owned())).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    assert!((0..4).all(|turn| all.matches(&format!("<{turn}>")).count() == 1), "{all}");
}

#[test]
fn a_wake_continues_a_stop_once_and_is_not_the_captains_prompt() {
    let project = Dir::guarded(&[
        ("alarm", &always("alarm", "turn.end", "event.text", "wake", "Run the tests.")),
        ("heard", &always("heard", "message.received", "event.text", "inject_note", "heard {it}")),
        (
            "last",
            &always("last", "tool.pre_call", "conversation.last_driver", "deny", "asked: <{it}>"),
        ),
    ]);
    let prompt = |text: &str| {
        project.hook("gemini", json!({"hook_event_name": "BeforeAgent", "prompt": text}))
    };
    let stop = || {
        project.hook("gemini", json!({"hook_event_name": "AfterAgent", "prompt_response": "done"}))
    };
    assert!(prompt("fix it").context().contains("heard fix it"));
    let woken = stop();
    assert_eq!(woken.decision(), "block");
    assert!(
        woken.reason().contains("Run the tests.")
            && woken.notice().contains("alarm woke the agent: Run the tests.")
    );
    prompt(woken.reason()).is_silent();
    project
        .hook("gemini", json!({"hook_event_name": "BeforeTool", "tool_name": "glob"}))
        .denies("asked: <fix it>");
    stop().is_silent();

    // The cooldown outlasts the turn, and is the session's own.
    assert!(!prompt("more").context().contains("Run the tests."));
    stop().is_silent();
    assert_eq!(project.stop("done").decision(), "block");
}

#[test]
fn a_flow_that_does_not_block_finishes_after_the_hook_has_gone() {
    let project = Dir::guarded(&[(
        "slow",
        &asking("slow", "tool.pre_call", false, "event.command", "inject_note"),
    )]);
    let release = Arc::new(Barrier::new(2));
    let released = Arc::clone(&release);
    let provider = Provider::start(&project, move |seen| {
        released.wait();
        seen.answer(|_| json!(1))
    });
    // This reads the hook's pipes to their end, which comes while the provider is still silent.
    project.bash("ls").is_silent();
    release.wait();
    let after = || project.hook("claude", json!({"hook_event_name": "PostToolUse"}));
    let context = eventually("the note", || {
        Some(after().context().to_owned()).filter(|context| !context.is_empty())
    });
    assert!(context.contains("slow said yes"));
    after().is_silent();
    assert_eq!(provider.seen().len(), 1);
}
