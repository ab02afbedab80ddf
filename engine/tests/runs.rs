//! Runs that succeed: ports, order, rendering, batching and cutting.

use std::task::Poll;
use std::time::Duration;

use nav_engine::decision::WireQuestion;
use nav_engine::run::{GivenInputs, Request, Status};
use nav_engine::verdict::Verdict;
use nav_engine::{Event, Flow, Run};
use serde_json::json;

use crate::support::*;

const TOOL: &str = r#"tool = "event.tool""#;

fn ids(requests: &[Request<'_>]) -> Vec<String> {
    let join =
        |r: &Request<'_>| r.questions.iter().map(|(id, _)| *id).collect::<Vec<_>>().join("+");
    requests.iter().map(join).collect()
}

fn state(flow: &Flow, event: &Event) -> String {
    Run::new(flow, event).advance(&mut Scripted::default()).remove(0).state
}

#[test]
fn a_flow_is_skipped_by_its_trigger_its_switch_or_its_gate() {
    let text = guard("l", "when = 'tool == \"bash\"'\ninputs = { tool = \"event.tool\" }")
        + &log("l", "", "x");
    let status =
        |text: &str, event: Event| finish(&flow(text), &event, &json!({})).status().unwrap();
    assert_eq!(status(&text, bash("ls")), Status::Success);
    assert_eq!(status(&text, call(json!({"tool": "Bash"}))), Status::Skipped);
    assert_eq!(status(&text, event("turn.end", json!({"text": ""}))), Status::Skipped);
    assert_eq!(status(&edit(&text, "when", "enabled = false\nwhen"), bash("ls")), Status::Skipped);
}

#[test]
fn decisions_take_the_port_at_or_above_their_cutoff() {
    let rows = [
        ((noul("q", TOOL, ""), json!(0.5)), "yes"),
        ((noul("q", TOOL, ""), json!(0.499)), "no"),
        ((choice("q", TOOL, ""), json!("read")), "read"),
        ((score("q", TOOL, ""), json!("folder")), "at_least"),
        ((score("q", TOOL, ""), json!(0.99)), "below"),
    ];
    table(&rows, |(node, answer)| {
        let (flow, event) = (flow(&(guard("q", "") + node)), bash("ls"));
        finish(&flow, &event, &json!({"q": answer})).ports_taken().next().unwrap().1.to_owned()
    });
}

#[test]
fn outputs_are_floats_and_absent_where_a_node_did_not_run() {
    let inputs = r#"a = "answer.c", b = "answer.c.confidence", c = "answer.c.probabilities.read", d = "answer.s", e = "answer.s.probabilities.2""#;
    let flow = flow(
        &(guard("c", "")
            + &choice("c", TOOL, r#"read = ["l"], write = ["s"]"#)
            + &score("s", TOOL, r#"at_least = ["l"]"#)
            + &log("l", inputs, "{a} {b} {c} {d} {e} {{a}}")),
    );
    let whole = json!({"type": "choice", "choice": "read", "confidence": 1, "probabilities": {"read": 1, "write": 0, "other": 0}});
    let with = |given| proposed(&finish(&flow, &bash("ls"), &given));
    assert_eq!(with(json!({"c": whole})), ["log read 1.0 1.0 — — {a}"]);
    assert_eq!(with(json!({"c": "write", "s": 1.25})), ["log write 1.0 0.0 1.25 0.25 {a}"]);
}

#[test]
fn actions_are_listed_in_topological_order_whatever_the_timing() {
    let flow = flow(
        &(guard("q early", "")
            + &log("late", "", "late")
            + &noul("q", TOOL, r#"yes = ["late", "both"]"#)
            + &log("both", "", "both")
            + &edit(&log("early", "", "early"), "next = {", r#"next = { then = ["both"]"#)),
    );
    assert_eq!(
        proposed(&finish(&flow, &bash("ls"), &json!({"q": 1}))),
        ["log late", "log early", "log both"]
    );
    assert_eq!(proposed(&finish(&flow, &bash("ls"), &json!({"q": 0}))), ["log early", "log both"]);
}

#[test]
fn ready_decisions_with_the_same_state_share_a_call() {
    let flow = flow(
        &(guard("a e c", "")
            + &noul("a", TOOL, r#"yes = ["d"]"#)
            + &expression("e", "", r#"true = ["b"]"#, "true")
            + &noul("b", TOOL, "")
            + &noul("c", r#"name = "event.tool""#, "")
            + &noul("d", r#"name = "event.tool""#, "")),
    );
    let (event, mut host) = (bash("ls"), Scripted::default());
    let mut run = Run::new(&flow, &event);
    let first = run.advance(&mut host);
    assert_eq!(ids(&first), ["a+b", "c"]);
    run.answer(first[0].batch, Ok(reply(&first[0], 1)), Duration::ZERO);
    assert_eq!(ids(&run.advance(&mut host)), ["d"], "a call already sent is not joined");
}

#[test]
fn four_calls_are_in_flight_at_most() {
    let nodes: String = "abcde"
        .chars()
        .map(|id| noul(&id.to_string(), &format!("{id} = \"event.tool\""), ""))
        .collect();
    let (flow, event, mut host) =
        (flow(&(guard("a b c d e", "") + &nodes)), bash("ls"), Scripted::default());
    let mut run = Run::new(&flow, &event);
    let first = run.advance(&mut host);
    assert_eq!(ids(&first), ["a", "b", "c", "d"]);
    assert!(run.advance(&mut host).is_empty());
    run.answer(first[2].batch, Ok(reply(&first[2], 1)), Duration::ZERO);
    assert_eq!(ids(&run.advance(&mut host)), ["e"]);
}

#[test]
fn a_node_waits_only_for_what_it_names() {
    let flow = flow(
        &(guard("a eager patient", "")
            + &noul("a", TOOL, r#"yes = ["eager", "patient"]"#)
            + &noul("eager", r#"x = "event.tool""#, "")
            + &noul("patient", r#"p = "answer.a""#, "")),
    );
    let (event, mut host) = (bash("ls"), Scripted::default());
    let mut run = Run::new(&flow, &event);
    let first = run.advance(&mut host);
    assert_eq!(ids(&first), ["a", "eager"]);
    run.answer(first[0].batch, Ok(reply(&first[0], 0.75)), Duration::ZERO);
    let second = run.advance(&mut host);
    assert_eq!((ids(&second), second[0].state.as_str()), (vec!["patient".to_owned()], "p = 0.75"));
}

#[test]
fn a_host_input_is_collected_once_and_only_if_reached() {
    let agent = r#"a = "session.agent""#;
    let flow = flow(
        &(guard("e", "")
            + &expression("e", agent, r#"true = ["yes"], false = ["no"]"#, r#"a == "plan""#)
            + &log("yes", agent, "{a}")
            + &log("no", r#"d = "workspace.dirty_files""#, "{d}")),
    );
    let (event, mut host) = (bash("ls"), Scripted::with("session.agent", Poll::Pending));
    let mut run = Run::new(&flow, &event);
    run.advance(&mut host);
    assert_eq!(run.waits_until(), Some(Duration::from_millis(800)));
    let mut host = Scripted::with("session.agent", ready("plan"));
    run.advance(&mut host);
    assert_eq!(
        (proposed(&run), host.asked),
        (vec!["log plan".to_owned()], vec!["session.agent".to_owned()])
    );
}

#[test]
fn state_is_rendered_by_default_or_by_template() {
    let inputs = r#"t = "event.tool", a = "event.args", u = "event.url", Z = "constant.ONE""#;
    let text = guard("q", "[constants]\nONE = 1.0") + &noul("q", inputs, "");
    let event = call(json!({"tool": "a\"{{u}}", "args": {"z": [1e-7], "a": "é"}}));
    let args = r#"{"a":"é","z":[1e-7]}"#;
    assert_eq!(
        state(&flow(&text), &event),
        format!("Z = 1.0\na = {args}\nt = \"a\\\"{{{{u}}}}\"\nu = <absent>")
    );
    let files = [
        ("f.toml", &*(text + "state_template = \"s.md\"")),
        ("s.md", "{{{{{{t}}}}}} {{a}} {{u}}\n"),
    ];
    let templated = only_flow(&load_with(&files, &CATALOGUE));
    assert_eq!(state(&templated, &event), format!("{{{{a\"{{{{u}}}}}}}} {args} <absent>\n"));
}

#[test]
fn options_keep_the_authors_order_to_the_wire_and_the_record() {
    let (flow, event) = (flow(&(guard("q", "") + &choice("q", TOOL, ""))), bash("ls"));
    let wire = r#"{"type":"choice","instructions":"Which?","criteria":{"write":"Writes","read":"Reads","other":"Else"}}"#;
    let asked = Run::new(&flow, &event).advance(&mut Scripted::default())[0].questions[0].1;
    assert_eq!(serde_json::to_string(&WireQuestion::from(asked)).unwrap(), wire);
    let record = record(&finish(&flow, &event, &json!({"q": "read"})));
    assert!(serde_json::to_string(&record).unwrap().contains(wire));
}

#[test]
fn a_large_input_is_cut_on_a_character_boundary_and_marked() {
    let reading =
        |field: &str| flow(&(guard("q", "") + &noul("q", &format!("x = \"event.{field}\""), "")));
    let fits = "é".repeat(16_384);
    assert_eq!(state(&reading("command"), &bash(&fits)), format!("x = \"{fits}\""));
    let cut = format!("x = \"a{}\" [cut]", "é".repeat(16_383));
    assert_eq!(state(&reading("command"), &bash(&format!("a{fits}"))), cut);
    let as_text = format!(r#"x = "{{\"ab\":\"{}" [cut]"#, "é".repeat(16_380));
    assert_eq!(state(&reading("args"), &call(json!({"args": {"ab": fits}}))), as_text);
}

#[test]
fn the_highest_verdict_wins_and_tied_notes_go_by_flow_name() {
    let proposal = |id: &str, action| {
        let flow = flow(&(guard(id, "") + &verdict(id, action)));
        finish(&flow, &bash("ls"), &json!({})).proposals()[0].clone()
    };
    let (z, a, ask) = (proposal("z", "deny"), proposal("a", "deny"), proposal("q", "ask_driver"));
    let combined = Verdict::combine([("zeta", &z), ("mid", &ask), ("alpha", &a)]).unwrap();
    assert_eq!((combined.action.as_str(), combined.note().unwrap().as_str()), ("deny", "a\nz"));
    assert_eq!(Verdict::combine([("mid", &ask)]).unwrap().action, "ask_captain");
    let effect = nav_engine::run::Proposal { priority: None, ..ask };
    assert_eq!(Verdict::combine([("mid", &effect)]), None);
}

#[test]
fn an_offline_run_stops_at_a_decision_with_no_answer() {
    let flow = flow(
        &(guard("m", "")
            + &matcher("m", "event.tool", r#"hit = ["q"]"#, "hit = { glob = ['bash'] }")
            + &noul("q", TOOL, "")),
    );
    let event = bash("ls");
    let mut run = Run::new(&flow, &event);
    assert_eq!(run.finish(&mut GivenInputs::default(), |id, _| Err(id)), Err("q"));
    assert_eq!(run.ports_taken().collect::<Vec<_>>(), [("m", "hit")]);
    assert_eq!(
        flow.ports().collect::<Vec<_>>(),
        [("m", "hit"), ("m", "none"), ("q", "yes"), ("q", "no")]
    );
}

#[test]
fn an_event_crosses_threads_and_processes() {
    fn shared<T: Send + Sync>(value: T) -> T {
        value
    }
    let event = shared(bash("cd /etc && ls"));
    let copy: Event = serde_json::from_str(&serde_json::to_string(&event).unwrap()).unwrap();
    assert_eq!((copy.setting(), copy.payload()), (event.setting(), event.payload()));
    assert_eq!(copy.script().unwrap().commands()[1].dir(), "/etc");
    assert!(call(json!({})).script().is_none());
}
