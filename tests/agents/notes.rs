//! What the hook says reaches the model exactly once, and what it answers itself never does.

use crate::common::flows::{always, guard};
use crate::harness::{Client, Step, in_every_agent};

in_every_agent!(
    notes_reach_the_model_once,
    a_wake_at_a_stop_continues_once,
    a_wake_goes_with_a_denial,
    flows_status_makes_no_model_request,
);

fn notes_reach_the_model_once(client: Client) {
    let user = client.user();
    user.guard(&[
        ("heard", &always("heard", "message.received", "event.text", "inject_note", "Heard {it}.")),
        ("saw", &always("saw", "tool.pre_call", "event.command", "inject_note", "Saw {it}.")),
        ("woke", &guard("woke", "touch second", "wake", "Wake up.")),
    ]);
    // The second command fails, which Claude Code reports with an event of its own.
    let script = ["touch first", "touch second; false", "touch third"].map(Step::shell);
    let run = user.run("the request", &script);
    assert!(user.has("first") && user.has("second") && user.has("third"));
    for note in ["Heard the request.", "Saw touch first.", "Saw touch second; false.", "Wake up."] {
        run.model_read_once(note);
    }
    assert_eq!(run.requests.len(), 4);
}

fn a_wake_at_a_stop_continues_once(client: Client) {
    let user = client.user();
    user.guard(&[
        ("check", &always("check", "turn.end", "event.text", "wake", "Run the tests.")),
        ("heard", &always("heard", "message.received", "event.text", "inject_note", "A message.")),
    ]);
    // Gemini CLI forgets that it is continuing once it has called a tool.
    let run = user.run("Work", &[Step::say("Finished"), Step::shell("touch tested")]);
    assert!(user.has("tested"));
    assert_eq!(run.requests.len(), 3);
    // Claude Code quotes the one answer twice: as feedback, and under the hook's command.
    assert_eq!(run.times_read("Run the tests."), if client == Client::Claude { 2 } else { 1 });
    run.model_read_once("A message.");
}

fn a_wake_goes_with_a_denial(client: Client) {
    let user = client.user();
    user.guard(&[
        ("stop", &guard("stop", "touch denied", "deny", "Not that one.")),
        ("woke", &guard("woke", "touch denied", "wake", "Wake up.")),
    ]);
    let run = user.run("Work", &[Step::shell("touch denied"), Step::shell("touch harmless")]);
    assert!(!user.has("denied") && user.has("harmless"));
    run.model_read_once("Not that one.");
    run.model_read_once("Wake up.");
}

fn flows_status_makes_no_model_request(client: Client) {
    let user = client.user();
    user.guard(&[("my-guard", &guard("my-guard", "touch denied", "deny", "No."))]);
    let run = user.run("flows status", &[]);
    assert!(run.requests.is_empty());
    // `codex exec` does not print a hook's answer; its terminal UI does.
    if client != Client::Codex {
        assert!(format!("{:?}", run.output).contains("my-guard"), "{:#?}", run.output);
    }
}
