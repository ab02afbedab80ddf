//! The record of a run: its shape, its evidence, and that no secret is in it.

use std::time::Duration;

use nav_engine::Run;
use nav_engine::decision::{Reply, Usage};
use nav_engine::run::{Failure, FailureKind};
use serde_json::{Value, json};

use crate::support::*;

fn json_of(run: &Run<'_>) -> Value {
    serde_json::to_value(record(run)).unwrap()
}

#[test]
fn a_record_has_the_documented_shape() {
    let flow = flow(
        &(guard("q", "")
            + &noul("q", r#"a = "session.agent""#, r#"yes = ["e"], no = ["l"]"#)
            + &node(
                "e",
                "expression",
                "",
                r#"true = ["no"]"#,
                "condition = 'v > 1'\nassign = { v = '2' }",
            )
            + &verdict("no", "deny")
            + &log("l", "", "x")),
    );
    let event = call(json!({})).with_setting(Default::default());
    let (mut run, mut host) =
        (Run::new(&flow, &event), Scripted::with("session.agent", ready("plan")));
    let request = run.advance(&mut host).remove(0);
    let usage = Some(Usage { input_tokens: 3, output_tokens: 1 });
    host.now_ms = 40;
    run.answer(
        0,
        Ok(Reply { usage, cost_usd: Some(0.5), ..reply(&request, 0.75) }),
        Duration::from_millis(40),
    );
    run.advance(&mut host);
    let agent = json!({"value": "plan", "cut": false, "redacted": false});
    let expected = json!({
        "version": 1, "run_id": "01ARZ3NDEKTSV4RRFFQ69G5FAV", "flow_name": "f", "definition_digest": flow.digest(),
        "mode": "live", "started_at": "2026-01-02T03:04:05Z", "duration_ms": 40, "budget_ms": 800,
        "event": {"trigger": "tool.pre_call", "payload": {"tool": "bash", "args": {}}},
        "identity": {"model": "m", "variant": null},
        "inputs": {"session.agent": agent},
        "nodes": [
            {"id": "q", "status": "completed", "port": "yes", "duration_ms": 40, "answer": {"type": "noul", "noul": 0.75},
             "result": null, "variables": {}, "batch_id": "b1", "error": null,
             "selected_inputs": {"a": {"reference": "session.agent", "captured": agent}}},
            {"id": "e", "status": "completed", "port": "true", "duration_ms": 0, "answer": null, "result": true,
             "variables": {"v": 2}, "batch_id": null, "error": null, "selected_inputs": {}},
            {"id": "no", "status": "completed", "port": "then", "duration_ms": 0, "answer": null, "result": null,
             "variables": {}, "batch_id": null, "error": null, "selected_inputs": {}},
            {"id": "l", "status": "not_reached", "port": null, "duration_ms": 0, "answer": null, "result": null,
             "variables": {}, "batch_id": null, "error": null},
        ],
        "batches": [{"id": "b1", "node_ids": ["q"], "state": "a = \"plan\"", "duration_ms": 40, "usage": usage, "cost_usd": 0.5,
                     "questions": {"q": {"type": "noul", "instructions": "Is it?"}}}],
        "status": "success", "failure": null,
        "actions": [{"node_id": "no", "action": "deny", "params": {"note": "no"}}], "fallback_actions": [],
        "usage": usage, "cost_usd": 0.5, "application": {"status": "not_applied", "actions": []},
    });
    assert_eq!(json_of(&run), expected);
}

#[test]
fn a_failure_marks_outstanding_calls_and_lists_the_fallback() {
    let flow = flow(
        &(guard("l a b", "")
            + &log("l", "", "x")
            + &noul("a", "a = 'event.tool'", "")
            + &noul("b", "b = 'event.tool'", "")),
    );
    let (event, mut host) = (bash("ls"), Scripted::default());
    let mut run = Run::new(&flow, &event);
    run.advance(&mut host);
    run.answer(
        0,
        Err(Failure::new(FailureKind::ProviderError, format!("bad key {TOKEN}"))),
        Duration::ZERO,
    );
    run.advance(&mut host);
    let record = json_of(&run);
    assert_eq!(
        [0, 1, 2].map(|index| &record["nodes"][index]["status"]),
        ["completed", "failed", "failed"]
    );
    assert_eq!(
        record["failure"],
        json!({"kind": "provider_error", "message": "bad key <redacted>"})
    );
    let fallback = json!([{"node_id": null, "action": "ask_captain", "params": {"note": "Flow failed: bad key <redacted>"}}]);
    assert_eq!(
        (&record["actions"], &record["fallback_actions"], &record["usage"]),
        (&json!([]), &fallback, &Value::Null)
    );
    assert!(!record.to_string().contains(TOKEN));
}

#[test]
fn the_digest_follows_meaning_and_templates_but_not_comments() {
    let text = guard("q", "") + &noul("q", "", "") + "state_template = 's.md'";
    let digest = |text: &str, template| {
        only_flow(&load_with(&[("f.toml", text), ("s.md", template)], &CATALOGUE)).digest()
    };
    assert_eq!(digest(&text, "a"), digest(&format!("# note\n{text}"), "a"));
    assert_ne!(digest(&text, "a"), digest(&text, "b"));
    assert_ne!(digest(&text, "a"), digest(&edit(&text, "0.5", "0.6"), "a"));
}

fn evidence(reference: &str, case: &str, args: Value) -> Value {
    let flow = flow(
        &(guard("m", "") + &matcher("m", reference, "unknown = []", &format!("a = {{ {case} }}"))),
    );
    let record = json_of(&finish(&flow, &call(json!({"args": args})), &json!({})));
    assert!(!record.to_string().contains("hunter"), "{record}");
    record["nodes"][0]["evidence"].clone()
}

#[test]
fn a_match_node_says_why_it_took_its_port() {
    let clean = "shell = ['git clean -f'], except = ['git clean -n']";
    let rows = [
        (
            (clean, "ls; sudo git clean -d -f"),
            json!({"kind": "matched", "pattern": "git clean -f", "subject": "git clean -d -f", "words": ["git", "clean", "-f"]}),
        ),
        (
            (clean, "git clean -fn"),
            json!({"kind": "excused", "pattern": "git clean -f", "subject": "git clean -fn", "except": "git clean -n"}),
        ),
        (
            (clean, "$X y"),
            json!({"kind": "unknown", "reason": "the program `$X` is only known at run time"}),
        ),
        ((clean, "ls"), Value::Null),
        (
            ("glob = ['*.pem']", "a/b.pem"),
            json!({"kind": "matched", "pattern": "*.pem", "subject": "a/b.pem", "words": ["a/b.pem"]}),
        ),
        (
            ("regex = ['b+']", "abbc"),
            json!({"kind": "matched", "pattern": "b+", "subject": "abbc", "words": ["bb"]}),
        ),
    ];
    table(&rows, |(case, text)| evidence("event.args.x", case, json!({"x": text})));
}

#[test]
fn evidence_hides_a_secret_that_only_its_context_gives_away() {
    let rows = [
        (
            ("event.args.x", "shell = ['db ... *']", json!({"x": "db --password 'a hunter'"})),
            "db --password <redacted>",
        ),
        (
            ("event.args.x", "regex = ['h.{5}']", json!({"x": "password=hunter2 ls"})),
            "password=<redacted> ls",
        ),
        (("event.args.password", "regex = ['.+']", json!({"password": "hunter2"})), "<redacted>"),
        (("event.args", "glob = ['*']", json!({"db": {"password": "hunter2"}})), "<redacted>"),
        (
            (
                "event.args.x",
                "glob = ['*']",
                json!({"x": format!("{} ghp_hunter{}", "a".repeat(240), "0".repeat(30))}),
            ),
            "<redacted>",
        ),
    ];
    table(&rows, |(reference, case, args)| {
        evidence(reference, case, args.clone())["subject"].clone()
    });
}

#[test]
fn secrets_reach_local_nodes_but_no_request_or_record() {
    let inputs = r#"c = "event.command", a = "event.args", n = "session.notes""#;
    let own = format!("condition = 'c == \"echo {TOKEN}\"'\nassign = {{ copy = 'a', same = 'n' }}");
    let flow = flow(
        &(guard("e", "")
            + &node("e", "expression", inputs, r#"true = ["q"]"#, &own)
            + &noul("q", &format!("{inputs}, v = 'variable.e.copy'"), r#"yes = ["l"]"#)
            + &log("l", inputs, "{c} {a} {n}")),
    );
    let event = call(
        json!({"command": format!("echo {TOKEN}"), "args": {"password": "hunter2", "line": "A_TOKEN=\"hunter3\""}}),
    );
    let run = finish(&flow, &event, &json!({"q": 1, "session.notes": "password: hunter4"}));
    assert!(proposed(&run)[0].contains(TOKEN));
    let record = json_of(&run);
    assert!(
        !record.to_string().contains(TOKEN) && !record.to_string().contains("hunter"),
        "{record:#}"
    );
    assert_eq!(record["redacted_event_paths"], json!(["event.args", "event.command"]));
    assert_eq!(
        [&record["batches"][0]["redacted"], &record["inputs"]["session.notes"]["redacted"]],
        [true; 2]
    );
}

#[test]
fn a_secret_is_masked_before_it_is_cut() {
    let flow = flow(&(guard("q", "") + &noul("q", "c = 'event.command'", "")));
    let event = bash(&format!("{} {TOKEN}", "x".repeat(32_768 - 16)));
    let record = json_of(&finish(&flow, &event, &json!({"q": 1})));
    assert!(!record.to_string().contains(&TOKEN[..8]));
}
