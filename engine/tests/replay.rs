//! Replay: each status, and that a record reproduces itself.

use std::task::Poll;
use std::time::Duration;

use nav_engine::decision::Reply;
use nav_engine::record::{Identity, Record};
use nav_engine::replay::{Captures, Replay, rerun};
use nav_engine::run::{Failure, FailureKind};
use nav_engine::{Event, Run, replay};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::support::*;

const COMMAND: &str = r#"c = "event.command""#;

fn sample() -> String {
    guard("first twin", "")
        + &log("note", r#"p = "answer.second""#, "{p}")
        + &noul("first", COMMAND, r#"yes = ["no"], no = ["second"]"#)
        + &choice("twin", COMMAND, "")
        + &score("second", r#"a = "session.agent""#, r#"below = ["note"]"#)
        + &verdict("no", "deny")
}

fn recorded(text: &str, event: &Event, first: f64) -> Record {
    record(&finish(
        &flow(text),
        event,
        &json!({"first": first, "twin": "read", "second": 0, "session.agent": "main"}),
    ))
}

fn outcome(record: &Record) -> Value {
    json!([record.status, record.failure, record.actions, record.fallback_actions])
}

/// Each status but `not_reached`, then the actions proposed or `-` for no outcome.
fn summary(replay: &Replay) -> String {
    assert_eq!(replay.comparable, replay.outcome.is_some());
    let statuses = replay
        .nodes
        .iter()
        .map(|node| format!("{}:{}", node.id, json!(node.status).as_str().unwrap()));
    let actions = replay.outcome.as_ref().map_or("-".into(), |outcome| {
        let actions = outcome
            .actions
            .iter()
            .chain(&outcome.fallback_actions)
            .map(|proposal| &proposal.action);
        format!("{}{:?}", json!(outcome.status).as_str().unwrap(), actions.collect::<Vec<_>>())
            .replace('"', "")
    });
    statuses
        .filter(|status| !status.ends_with("not_reached"))
        .chain([actions])
        .collect::<Vec<_>>()
        .join(" ")
}

fn against(text: &str, record: &Record) -> String {
    summary(&replay(&flow(text), &CATALOGUE, record, &identity()))
}

#[test]
fn the_result_has_the_documented_shape() {
    let record = recorded(&sample(), &bash("ls"), 0.9);
    let result = json!(replay(&flow(&sample()), &CATALOGUE, &record, &identity()));
    let nodes = [
        ("first", "comparable"),
        ("twin", "comparable"),
        ("second", "not_reached"),
        ("note", "not_reached"),
        ("no", "not_reached"),
    ];
    assert_eq!(
        result["nodes"],
        json!(nodes.map(|(id, status)| json!({"id": id, "status": status})))
    );
    let outcome = &result["outcome"];
    assert_eq!(
        [&outcome["mode"], &outcome["run_id"], &outcome["started_at"]],
        ["replay", &record.run_id, &record.started_at]
    );
    assert_eq!((record.batches.len(), outcome["batches"].as_array().unwrap().len()), (1, 2));
}

#[test]
fn each_edit_has_its_status() {
    let record = recorded(&sample(), &bash("ls"), 0.9);
    let both = "first:comparable twin:comparable";
    let everything = "first:missing_capture twin:missing_capture second:missing_capture note:missing_capture no:missing_capture -";
    let rows = [
        (("0.5", "0.8"), format!("{both} success[deny]")),
        (("\"deny\"", "\"ask_captain\""), format!("{both} success[ask_captain]")),
        (("0.5", "0.95"), format!("{both} second:missing_capture -")),
        (("Is it?", "Was it?"), "first:question_changed -".into()),
        (
            ("write = \"Writes\", read = \"Reads\"", "read = \"Reads\", write = \"Writes\""),
            "first:comparable twin:question_changed -".into(),
        ),
        (("c = ", "d = "), "first:question_changed -".into()),
        (("event.command", "event.url"), "first:question_changed -".into()),
        (("\"twin\"]", "\"twin\"]\nenabled = false"), "skipped[]".into()),
        (("\"twin\"]", "\"twin\"]\nwhen = 'false'"), "skipped[]".into()),
        (("\"twin\"]", "\"twin\"]\ninputs = { a = 'session.notes' }"), everything.into()),
        (
            ("inputs = {  }", "inputs = { a = 'session.notes' }"),
            format!("{both} no:missing_capture -"),
        ),
    ];
    table(&rows, |(old, new)| against(&edit(&sample(), old, new), &record));
    let other_model = Identity { variant: Some("v".into()), ..identity() };
    assert_eq!(
        summary(&replay(&flow(&sample()), &CATALOGUE, &record, &other_model)),
        "first:question_changed -"
    );
    let mut other_trigger = record;
    other_trigger.event.trigger = "gone".into();
    assert_eq!(against(&sample(), &other_trigger), "skipped[]");
}

#[test]
fn without_selected_inputs_the_definition_must_be_the_same() {
    let mut record = recorded(&sample(), &bash("ls"), 0.9);
    record.nodes.iter_mut().for_each(|node| node.selected_inputs = None);
    assert_eq!(against(&sample(), &record), "first:comparable twin:comparable success[deny]");
    assert_eq!(against(&edit(&sample(), "0.5", "0.8"), &record), "first:question_changed -");
}

#[test]
fn masked_evidence_is_missing_only_where_it_is_read() {
    let record = recorded(&sample(), &call(json!({"command": "ls", "args": {"x": TOKEN}})), 0.9);
    assert_eq!(against(&sample(), &record), "first:comparable twin:comparable success[deny]");
    let reading =
        |reference| guard("m", "") + &matcher("m", reference, "", "a = { glob = ['ls'] }");
    assert_eq!(against(&reading("event.command"), &record), "success[]");
    assert_eq!(against(&reading("event.args.x"), &record), "m:missing_capture -");
    assert_eq!(
        against(&sample(), &recorded(&sample(), &bash(TOKEN), 0.9)),
        "first:missing_capture -"
    );
}

#[test]
fn a_cut_host_input_is_comparable_only_if_cut_alike() {
    let text = guard("q", "") + &noul("q", "n = 'session.notes'", "");
    let record = record(&finish(
        &flow(&text),
        &bash("ls"),
        &json!({"q": 1, "session.notes": "x".repeat(40_000)}),
    ));
    assert_eq!(against(&text, &record), "q:comparable success[]");
    let mut lowered = CATALOGUE.clone();
    lowered.limits.input_bytes = 100;
    let flow = only_flow(&load_with(&[("f.toml", &text)], &lowered));
    assert_eq!(summary(&replay(&flow, &lowered, &record, &identity())), "q:question_changed -");
    let matching = guard("m", "") + &matcher("m", "session.notes", "", "a = { glob = ['a'] }");
    assert_eq!(against(&matching, &record), "m:missing_capture -");
}

#[test]
fn a_failed_decision_fails_again_into_todays_fallback() {
    let (flow, event, mut host) = (flow(&sample()), bash("ls"), Scripted::default());
    let mut run = Run::new(&flow, &event);
    run.advance(&mut host);
    host.now_ms = 800;
    run.advance(&mut host);
    let with = |inputs: &str| {
        sample()
            + &format!(
                "[fallback]\n{inputs}\non_timeout = {{ action = 'no_objection', params = {{}} }}"
            )
    };
    let failed = "first:missing_capture twin:missing_capture";
    assert_eq!(against(&sample(), &record(&run)), format!("{failed} failure[ask_captain]"));
    assert_eq!(against(&with(""), &record(&run)), format!("{failed} failure[no_objection]"));
    assert_eq!(
        against(&with("inputs = { a = 'session.agent' }"), &record(&run)),
        format!("{failed} -")
    );
    assert_eq!(
        against(&edit(&sample(), "Is it?", "Was it?"), &record(&run)),
        "first:question_changed -"
    );
}

#[test]
fn a_flow_that_never_ran_is_replayed_in_the_recorded_place() {
    let wiping = flow(
        &(guard("m", "")
            + &matcher(
                "m",
                "event.command",
                "a = ['no'], unknown = []",
                "a = { shell = ['rm <outside>'] }",
            )
            + &verdict("no", "deny")),
    );
    let verdicts = |command| {
        let record = recorded(&sample(), &bash(command), 0.9);
        let (event, captures) =
            (record.to_event(&CATALOGUE), Captures { run: None, ..record.captures() });
        assert!(rerun(&flow(&sample()), &event, captures, &identity()).run.is_none());
        proposed(&rerun(&wiping, &event, captures, &identity()).run.unwrap()).len()
    };
    assert_eq!([verdicts("rm ../repo/x"), verdicts("rm ../other/x")], [0, 1]);
}

/// Up to seven nodes of every type, each wired from an earlier one or started.
fn any_flow() -> impl Strategy<Value = String> {
    let references = ["event.command", "event.url", "session.agent", "session.notes", "PARENT"];
    let one = (0..7_usize, select(references.to_vec()), any::<Index>(), any::<bool>());
    let fallback = select(vec![
        "",
        "[fallback]\ninputs = { a = 'session.notes' }\non_failure = { action = 'log', params = { text = '{a} {failure_kind}' } }",
    ]);
    (prop::collection::vec(one, 1..8), fallback).prop_map(|(nodes, fallback)| {
        const PORTS: [[&str; 2]; 6] = [
            ["yes", "no"],
            ["yes", "no"],
            ["at_least", "below"],
            ["true", "false"],
            ["true", "false"],
            ["hit", "none"],
        ];
        let parent = |index: usize| {
            Some(nodes[index].2.index(index + 1)).filter(|from| *from < index && nodes[*from].0 < 6)
        };
        let mut text = String::new();
        for (index, &(kind, reference, ..)) in nodes.iter().enumerate() {
            let wired = |side| {
                (0..nodes.len())
                    .filter(|to| parent(*to) == Some(index) && nodes[*to].3 == side)
                    .map(|to| format!("n{to}"))
                    .collect::<Vec<_>>()
            };
            let next = PORTS
                .get(kind)
                .map(|[a, b]| format!("{a} = {:?}, {b} = {:?}", wired(true), wired(false)))
                .unwrap_or_default();
            let answer = parent(index)
                .filter(|from| nodes[*from].0 < 3 && ![3, 5].contains(&kind))
                .map(|from| format!("answer.n{from}"));
            let reference = reference.replace("PARENT", answer.as_deref().unwrap_or("event.tool"));
            let (id, inputs) = (format!("n{index}"), format!("x = '{reference}'"));
            text += &match kind {
                0 | 1 => noul(&id, &inputs, &next),
                2 => score(&id, &inputs, &next),
                3 => expression(&id, &inputs, &next, "x == \"ls\""),
                4 => expression(&id, &inputs, &next, "is_set(x)"),
                5 => matcher(&id, &reference, &next, "hit = { glob = ['ls'] }"),
                _ => log(&id, &inputs, "{x}"),
            };
        }
        let start: Vec<_> = (0..nodes.len())
            .filter(|index| parent(*index).is_none())
            .map(|index| format!("n{index}"))
            .collect();
        guard(&start.join(" "), fallback) + &text
    })
}

proptest! {
    #![proptest_config(seeded(800))]

    #[test]
    fn a_record_reproduces_its_outcome_whatever_the_timing(
        text in any_flow(),
        notes in select(vec![ready("ls"), ready("x"), ready(Value::Null), ready(1), Poll::Pending, Poll::Ready(Err("no".into()))]),
        steps in prop::collection::vec((any::<Index>(), 0..14_u8, any::<bool>()), 0..12),
    ) {
        let (flow, event, mut host) = (flow(&text), bash("ls"), Scripted::with("session.notes", notes));
        let mut run = Run::new(&flow, &event);
        let mut outstanding = run.advance(&mut host);
        for (which, what, advances) in steps {
            if !outstanding.is_empty() {
                let request = outstanding.remove(which.index(outstanding.len()));
                let reply = match what {
                    0 => Err(Failure::new(FailureKind::ProviderError, "provider unreachable")),
                    1 => Ok(Reply::default()),
                    _ => Ok(reply(&request, what % 2)),
                };
                run.answer(request.batch, reply, Duration::ZERO);
            }
            if what == 13 {
                host.inputs.insert("session.notes", ready("late"));
            }
            if advances {
                outstanding.extend(run.advance(&mut host));
            }
        }
        host.now_ms = 800;
        run.advance(&mut host);
        let record = record(&run);
        let replayed = replay(&flow, &CATALOGUE, &record, &identity());
        prop_assert_eq!(replayed.outcome.as_ref().map(outcome), Some(outcome(&record)), "{}", summary(&replayed));
    }
}
