//! How runs fail, and which fallback then speaks.

use std::task::Poll;
use std::time::Duration;

use nav_engine::Run;
use nav_engine::decision::Reply;
use nav_engine::run::{Failure, FailureKind, Status, Supplied};
use serde_json::{Value, json};

use crate::support::*;

const TOOL: &str = r#"tool = "event.tool""#;

fn kind(run: &Run<'_>) -> String {
    run.failure().map_or("none".into(), |failure| failure.kind.to_string())
}

fn logs(key: &str, text: &str) -> String {
    format!("{key} = {{ action = \"log\", params = {{ text = \"{text}\" }} }}\n")
}

fn asking(fallback: &str) -> String {
    guard("l q", &format!("[fallback]\n{fallback}"))
        + &log("l", "", "dropped")
        + &noul("q", TOOL, "")
}

fn not_blocking(text: &str) -> String {
    edit(text, "blocking = true\nbudget_ms = 800", "")
}

/// What is proposed once the flow's one call has failed.
fn after(text: &str, kind: FailureKind) -> Vec<String> {
    let (flow, event, mut host) = (flow(text), bash("ls"), Scripted::default());
    let mut run = Run::new(&flow, &event);
    run.advance(&mut host);
    run.answer(0, Err(Failure::new(kind, "why")), Duration::ZERO);
    run.advance(&mut host);
    assert_eq!(run.status(), Some(Status::Failure));
    proposed(&run)
}

#[test]
fn the_fallback_is_the_own_key_then_on_failure_then_the_default() {
    let general = logs("on_failure", "{failure_kind}: {failure_message}");
    let all = general.clone()
        + &logs("on_timeout", "t")
        + &logs("on_provider_error", "p")
        + &logs("on_invalid_answer", "i");
    let rows = [
        ((asking(&all), FailureKind::Timeout), "log t"),
        ((asking(&all), FailureKind::ProviderError), "log p"),
        ((asking(&all), FailureKind::InvalidAnswer), "log i"),
        ((asking(&all), FailureKind::Limit), "log limit: why"),
        ((asking(&general), FailureKind::Timeout), "log timeout: why"),
        ((asking(&logs("on_timeout", "t")), FailureKind::Limit), "ask_captain Flow failed: why"),
        ((not_blocking(&asking("")), FailureKind::Limit), ""),
        ((asking(&all), FailureKind::Cancelled), ""),
    ];
    table(&rows, |(text, kind)| after(text, *kind).join(", "));
}

#[test]
fn a_fallback_runs_its_chain_on_its_own_inputs() {
    let chain = r#"inputs = { t = "event.tool", z = "event.url" }
        on_failure = { action = "deny", params = { note = "{t} {z} {failure_kind}" }, then = { action = "count", params = { by = 2 } } }"#;
    assert_eq!(after(&asking(chain), FailureKind::Limit), ["deny bash — limit", "count 2"]);
}

#[test]
fn a_fallback_that_cannot_be_rendered_gives_way_to_the_default() {
    let chain = r#"inputs = { u = "event.url" }
        on_failure = { action = "deny", params = { note = { ref = "u" } } }"#;
    assert_eq!(after(&asking(chain), FailureKind::Limit), ["ask_captain Flow failed: why"]);
}

#[test]
fn a_payload_must_fit_its_trigger() {
    let flow = flow(&(guard("l", "") + &log("l", "", "x")));
    let rows = [
        (json!({"tool": "a", "args": {}, "url": null, "size": 1}), "none"),
        (json!([]), "input"),
        (json!({"tool": "a"}), "input"),
        (json!({"tool": null, "args": {}}), "input"),
        (json!({"tool": "a", "args": []}), "input"),
        (json!({"tool": "a", "args": {}, "size": 1.5}), "input"),
        (json!({"tool": "a", "args": {}, "more": 1}), "input"),
    ];
    table(&rows, |payload| {
        kind(&finish(&flow, &event("tool.pre_call", payload.clone()), &json!({})))
    });
}

#[test]
fn a_host_input_may_be_absent_but_not_failed_or_mistyped() {
    let cut = |text: &str| Poll::Ready(Ok(Supplied { value: Some(text.into()), cut: true }));
    let inputs = r#"x = "workspace.dirty_files""#;
    let (action, test) = (log("n", inputs, "{x}"), expression("n", inputs, "", "is_set(x)"));
    let matching = matcher("n", "workspace.dirty_files", "", "a = { glob = ['a'] }");
    let rows = [
        ((&action, ready(json!(["a"]))), "none"),
        ((&action, ready(Value::Null)), "none"),
        ((&action, ready("a")), "input"),
        ((&action, Poll::Ready(Err("no".into()))), "input"),
        ((&action, cut("[\"a")), "none"),
        ((&test, cut("[\"a")), "limit"),
        ((&matching, cut("[\"a")), "limit"),
    ];
    table(&rows, |(node, input)| {
        let (flow, event) = (flow(&(guard("n", "") + node)), bash("ls"));
        let mut run = Run::new(&flow, &event);
        run.advance(&mut Scripted::with("workspace.dirty_files", input.clone()));
        kind(&run)
    });
}

#[test]
fn sizes_past_their_limits_fail_the_run() {
    let command = r#"c = "event.command""#;
    let both = r#"c = "event.command", u = "event.url", again = "event.url""#;
    let unreached = expression("n", "", r#"true = ["l"], false = ["e"]"#, "true")
        + &log("l", command, "")
        + &expression("e", command, "", "true");
    let by_ref = edit(&log("n", command, "x"), "'x'", r#"{ ref = "c" }"#);
    let rows = [
        ((log("n", command, "{c}"), 16_384), "none"),
        ((log("n", command, "{c}"), 16_385), "limit"),
        ((by_ref.clone(), 10), "none"),
        ((by_ref, 40_000), "limit"),
        ((unreached.clone(), 32_768), "none"),
        ((unreached, 32_769), "limit"),
        ((log("n", both, ""), 40_000), "none"),
        ((log("n", &format!("{both}, {TOOL}"), ""), 40_000), "limit"),
        ((noul("n", both, ""), 21_000), "none"),
        ((noul("n", both, ""), 22_000), "limit"),
    ];
    table(&rows, |(nodes, size)| {
        let event = call(json!({"command": "x".repeat(*size), "url": "x".repeat(*size)}));
        kind(&finish(&flow(&(guard("n", "") + nodes)), &event, &json!({"n": 1})))
    });
}

#[test]
fn one_deadline_covers_every_call() {
    let text = guard("a", "") + &noul("a", TOOL, r#"yes = ["b"]"#) + &noul("b", TOOL, "");
    let deadlines = |text: &str, first_takes: u64| {
        let (flow, event, mut host) = (flow(text), bash("ls"), Scripted::default());
        let mut run = Run::new(&flow, &event);
        let first = run.advance(&mut host).remove(0);
        host.now_ms = first_takes;
        run.answer(first.batch, Ok(reply(&first, 1)), Duration::from_millis(first_takes));
        let second = run.advance(&mut host).first().map(|request| request.deadline.as_millis());
        if let Some(deadline) = run.waits_until() {
            host.now_ms = deadline.as_millis() as u64 - 1;
            run.advance(&mut host);
            assert_eq!(run.status(), None);
            host.now_ms += 1;
            run.advance(&mut host);
        }
        assert_eq!(kind(&run), "timeout");
        (first.deadline.as_millis(), second)
    };
    assert_eq!(deadlines(&text, 500), (800, Some(800)));
    assert_eq!(deadlines(&text, 801), (800, None));
    assert_eq!(deadlines(&not_blocking(&text), 1500), (2000, Some(3500)));
}

#[test]
fn local_work_never_times_out() {
    let (flow, event) = (flow(&(guard("no", "") + &verdict("no", "deny"))), bash("ls"));
    let mut run = Run::new(&flow, &event);
    run.advance(&mut Scripted { now_ms: 60_000, ..Scripted::default() });
    assert_eq!(proposed(&run), ["deny no"]);
}

#[test]
fn a_fallback_waits_for_its_inputs_only_until_the_deadline() {
    let flow = flow(&asking(&format!(
        "inputs = {{ a = \"session.agent\" }}\n{}",
        logs("on_failure", "{a}")
    )));
    let (event, mut host) = (bash("ls"), Scripted::with("session.agent", Poll::Pending));
    let failed = |host: &mut Scripted| {
        let mut run = Run::new(&flow, &event);
        run.advance(host);
        run.answer(0, Ok(Reply::default()), Duration::ZERO);
        run.advance(host);
        assert_eq!(run.status(), None);
        run
    };
    let (mut late, mut withdrawn) = (failed(&mut host), failed(&mut host));
    host.now_ms = 800;
    late.advance(&mut host);
    assert_eq!((kind(&late), proposed(&late)), ("invalid_answer".into(), vec!["log —".to_owned()]));
    withdrawn.cancel();
    assert_eq!((withdrawn.status(), proposed(&withdrawn)), (Some(Status::Failure), vec![]));
}

#[test]
fn missing_probabilities_fail_only_where_they_are_read() {
    let given = json!({"q": {"type": "choice", "choice": "read"}});
    let reading = |reference: &str| {
        let text = guard("q", "")
            + &choice("q", TOOL, r#"read = ["l"]"#)
            + &log("l", &format!("x = \"{reference}\""), "");
        kind(&finish(&flow(&text), &bash("ls"), &given))
    };
    assert_eq!(
        [reading("answer.q"), reading("answer.q.probabilities.read")],
        ["none", "invalid_answer"]
    );
}
