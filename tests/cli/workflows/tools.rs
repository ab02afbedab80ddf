//! The two MCP tools, and every operation of each.

use serde_json::{Value, json};

use super::client::{Mcp, is_in, is_refused, links};
use super::{FILE, SHIP, job, running};
use crate::common::{Dir, NAV};

#[test]
fn both_spellings_are_accepted_whichever_is_listed() {
    let project = running(SHIP);
    for (options, mark) in [(&[][..], '_'), (&["--dotted"], '.')] {
        let mut mcp = Mcp::with_options(&project, options);
        let listed = mcp.ask("tools/list", json!({}))["result"]["tools"].take();
        let names: Vec<_> =
            listed.as_array().unwrap().iter().map(|it| it["name"].clone()).collect();
        assert_eq!(names, [format!("flowgate{mark}query"), format!("flowgate{mark}command")]);
        for nested in ["$ref", "$defs", "anyOf", "oneOf", "\"required\""] {
            assert!(!listed.to_string().contains(nested), "{nested}");
        }
        for mark in ['_', '.'] {
            let started =
                mcp.call(&format!("flowgate{mark}command"), json!({"definitionId": "ship"}));
            let asked = json!({"workflowId": started["workflowId"]});
            is_in(&mcp.call(&format!("flowgate{mark}query"), asked), "implementing");
        }
        assert_eq!(mcp.ask("tools/call", json!({"name": "flowgate"}))["error"]["code"], -32602);
    }
}

#[test]
fn links_lead_from_home_to_a_new_phase() {
    let project = running(SHIP);
    let mut mcp = Mcp::start(&project.cd("src"));
    let follow = |mcp: &mut Mcp, link: &Value| {
        mcp.call(link["method"].as_str().unwrap(), link["args"].clone())
    };
    let home = mcp.query(json!({}));
    let found = follow(&mut mcp, &home["links"][0]);
    let started = follow(&mut mcp, &found["items"][0]["item"]["links"][0]);
    assert_eq!(started["guidance"], json!({"goal": "Implement none"}));
    assert_eq!((&started["result"]["status"], &started["version"]), (&json!("started"), &json!(0)));

    let reported = follow(&mut mcp, &started["links"][0]);
    is_in(&reported, "verifying");
    assert_eq!(reported["context"], json!({"failingTests": 0, "rounds": 1}));
    assert_eq!(reported["guidance"]["instructions"], "There are 0 failures to put right.");
    is_refused(&follow(&mut mcp, &started["links"][0]), "STALE_WORKFLOW_VERSION", "version 1");

    let reviewing = follow(&mut mcp, &reported["links"][1]);
    assert_eq!((reviewing.get("guidance"), links(&reviewing)), (None, vec!["approve"]));
    is_refused(&follow(&mut mcp, &reviewing["links"][0]), "ACTOR_MISMATCH", "nav workflows submit");
    let home = mcp.query(json!({}));
    assert_eq!(follow(&mut mcp, &home["links"][1])["result"]["status"], "waiting_for_action");
}

#[test]
fn search_describe_and_explain_change_nothing() {
    let project = running(SHIP);
    project.write(".withnav/workflows/job.yaml", job("command: make"));
    project.activate();
    let mut mcp = Mcp::start(&project);
    let mut found = |arguments| {
        let items = mcp.query(arguments)["items"].take();
        items.as_array().unwrap().iter().map(|it| it["item"]["id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(found(json!({"query": "GREEN"})), ["ship"]);
    assert_eq!(found(json!({"query": "failures", "kind": "workflow"})), ["ship"]);
    assert_eq!(found(json!({"query": ""})), ["job", "ship"]);
    assert_eq!(found(json!({"query": "", "limit": 1.0, "kind": null})), ["job"]);
    assert!(found(json!({"query": "", "kind": "skill"})).is_empty());
    assert_eq!(mcp.query(json!({"subject": "ship"}))["definition"]["initialState"], "implementing");

    let id = mcp.begin("ship");
    let summed = json!({"workflowId": id, "transition": "report", "arguments": {"failed": 2}, "summary": "Red."});
    assert_eq!(mcp.command(summed)["context"]["summary"], "Red.");
    let shut = mcp.query(json!({"workflowId": id, "transition": "request_review"}));
    assert_eq!(
        (&shut["allowed"], &shut["blockedBy"]["code"]),
        (&json!(false), &json!("GUARD_REJECTED"))
    );
    let open = mcp.query(json!({"workflowId": id, "transition": "fix"}));
    assert_eq!(
        (&open["allowed"], &open["explanation"]["target"]),
        (&json!(true), &json!("implementing"))
    );
    is_refused(
        &mcp.submit(&id, "request_review", json!({})),
        "GUARD_REJECTED",
        "failingTests is 2",
    );
    assert_eq!(mcp.get(&id)["version"], 1);
}

#[test]
fn bad_arguments_change_nothing_and_return_the_current_links() {
    let project = running(SHIP);
    let mut mcp = Mcp::start(&project);
    let id = mcp.begin("ship");
    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    let cases = [
        (json!({"transition": "reprot"}), "INVALID_TRANSITION", "`report`"),
        (json!({"transition": "report"}), "INPUT_SCHEMA_VIOLATION", "failed"),
        (json!({"transition": "report", "arguments": "{}"}), "INVALID_ARGUMENTS", "an object"),
        (json!({"transition": "report", "expectedVersion": -1}), "INVALID_ARGUMENTS", "whole"),
        (json!({"transition": "report", "expectedVersion": 7}), "STALE_WORKFLOW_VERSION", "7"),
        (json!({"transition": "report", "argument": {}}), "AMBIGUOUS_INTENT", "`arguments`"),
        (json!({"transition": "report", "definitionId": "ship"}), "AMBIGUOUS_INTENT", "hint"),
        (json!({}), "AMBIGUOUS_INTENT", "transition"),
        (
            json!({"transition": "report", "arguments": {"failed": 0, "a": deep}}),
            "LIMIT_EXCEEDED",
            "64",
        ),
        (
            json!({"transition": "report", "arguments": {"failed": 0}, "summary": "x".repeat(1 << 20)}),
            "LIMIT_EXCEEDED",
            "1 MiB",
        ),
    ];
    for (mut arguments, code, words) in cases {
        arguments["workflowId"] = id.as_str().into();
        let answer = mcp.command(arguments);
        is_refused(&answer, code, words);
        assert_eq!((links(&answer), &answer["version"]), (vec!["report"], &json!(0)));
    }
    is_refused(&mcp.command(json!({"definitionId": "shop"})), "UNKNOWN_DEFINITION", "`ship`");
    let input = json!({"definitionId": "ship", "input": {"ticket": 1}});
    is_refused(&mcp.command(input), "INPUT_SCHEMA_VIOLATION", "/ticket");
    for other in ["", "../open", &format!("../open/{id}"), &format!("wf_{:032}", 0)] {
        is_refused(&mcp.get(other), "UNKNOWN_WORKFLOW", "no instance");
    }
    assert_eq!(links(&mcp.query(json!({}))), ["search", "get"]);
}

#[test]
fn the_server_outlives_bad_lines_and_ends_with_its_client() {
    let project = running(SHIP);
    let mut mcp = Mcp::start(&project);
    for line in
        ["\n", "\r\n", "{\n", "[]\n", "{\"jsonrpc\": \"2.0\", \"id\": 99, \"method\": \"x\"}\r\n"]
    {
        mcp.write(line);
    }
    let id = mcp.begin("ship");
    is_in(&mcp.get(&id), "implementing");
    drop(mcp.child.stdin.take());
    assert!(mcp.child.wait().unwrap().success());
    assert_eq!(project.run(NAV, &["mcp"], "").succeeds().stdout, "");
}

#[test]
fn each_call_follows_the_generation_and_never_the_files() {
    let project = Dir::project();
    let mut mcp = Mcp::start(&project);
    let title = |mcp: &mut Mcp| mcp.query(json!({"subject": "ship"}))["title"].take();
    project.write(FILE, SHIP);
    is_refused(&mcp.command(json!({"definitionId": "ship"})), "UNKNOWN_DEFINITION", "not trusted");
    assert!(mcp.query(json!({"query": ""}))["notice"].as_str().unwrap().contains("not trusted"));
    project.activate();
    assert_eq!(title(&mut mcp), "Ship a change");
    project.write(FILE, SHIP.replace("Ship a change", "Ship it"));
    project.nav(&["flows", "trust", "--yes"]).succeeds();
    assert_eq!(title(&mut mcp), "Ship a change");
    project.nav(&["flows", "reload"]).succeeds();
    assert_eq!(title(&mut mcp), "Ship it");

    project.write(project.state().join("generation"), "damaged");
    is_refused(&mcp.query(json!({"query": ""})), "STATE_UNAVAILABLE", "To cure it");
    project.activate();
    assert_eq!(title(&mut mcp), "Ship it");
}

#[test]
fn a_chain_runs_by_itself_and_is_bounded() {
    let counting = |most: u32| {
        format!(
            "workflows: {{count: {{initialState: a, maxChainDepth: 5, initialContext: {{n: 0}}, states: {{
              a: {{transitions: {{up: {{actor: deterministic, target: a, output: {{n: {{add: [$.context.n, 1]}}}},
                branches: [{{when: {{kind: expr, expr: $.context.n == {most}}}, target: z}}]}}}}}},
              z: {{terminal: true}}}}}}}}"
        )
    };
    let start = json!({"definitionId": "count"});
    let project = running(&counting(5));
    let mut mcp = Mcp::start(&project);
    let done = mcp.command(start.clone());
    assert_eq!(
        (&done["result"]["status"], &done["chain"][4]["toState"]),
        (&json!("completed"), &json!("z"))
    );
    assert!(links(&done).is_empty());

    project.write(FILE, counting(7));
    project.activate();
    let cut = mcp.command(start);
    is_refused(&cut, "CHAIN_FAILED", "maxChainDepth");
    is_in(&mcp.submit(cut["workflowId"].as_str().unwrap(), "up", json!({})), "z");
}
