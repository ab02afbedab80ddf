//! `nav flows replay`.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;
use crate::common::flows::{always, asking, matching};
use crate::common::{Provider, Reply};

fn replayed(dir: &Dir, args: &[&str]) -> Vec<Value> {
    json_lines(&flows(dir, &[&["replay", "--json"], args].concat()).succeeds())
}

#[test]
fn any_whole_record_replays_to_its_own_outcome() {
    let only = |flow: String, when: &str| {
        with_header(&flow, &format!("when = '{when}'\ninputs = {{ it = \"event.command\" }}"))
    };
    let project = Dir::guarded(&[
        (
            "branch",
            &matching("branch", "call.tracked", "glob = [\"*\"]", "ask_captain", "Tracked."),
        ),
        ("gated", &only(always("gated", CALL, "session.host", "log", "From {it}"), "it == \"ls\"")),
        ("git", &no_force()),
        ("judge", &only(asking("judge", CALL, true, "event.command", "deny"), "it != \"ls\"")),
        ("later", &asking("later", CALL, false, "event.paths", "inject_note")),
        ("wipe", &on_trial(&guard("wipe", "rm -r ... <outside>", "deny", "No."))),
        ("writes", &matching("writes", "event.writes", "glob = [\"*.sql\"]", "deny", "No.")),
    ]);
    project.write("kept", "");
    project.commit("Add a file");
    let _provider = Provider::start(&project, |seen| match seen.state().len() % 5 {
        0 => Reply::status(400, "no"),
        1 => seen.answer(|_| json!("nonsense")),
        rest => seen.answer(|_| json!(rest as f64 / 6.0)),
    });
    let simple = prop::sample::select(vec![
        "ls",
        FORCE,
        "git push",
        "rm -r /etc",
        "rm -r build",
        "echo > a.sql",
        "echo é > kept",
        "$X y",
        "cd ..",
        "'",
    ]);
    let command = (
        prop::collection::vec(simple, 1..4),
        prop::sample::select(vec!["; ", " && ", " | ", "\n"]),
    )
        .prop_map(|(commands, joint)| commands.join(joint));
    let mut runner = TestRunner::deterministic();
    serve_all(&project, (0..60).map(|_| command.new_tree(&mut runner).unwrap().current()));

    let (records, results) = (records(&project, &[]), replayed(&project, &[]));
    assert_eq!((records.len(), results.len()), (60 * 8, 60 * 8));
    for record in &records {
        let result = results.iter().find(|result| result["run_id"] == record["run_id"]).unwrap();
        assert_eq!(
            (&result["comparable"], &result["changed"]),
            (&json!(true), &json!(false)),
            "{record}"
        );
        let ports = |of: &Value| {
            of["nodes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|node| node["port"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(ports(&result["outcome"]), ports(record), "{record}");
        for key in ["status", "failure", "actions", "fallback_actions", "started_at"] {
            assert_eq!(result["outcome"][key], record[key], "{key} of {record}");
        }
    }
    for status in ["success", "skipped", "failure"] {
        assert!(records.iter().any(|record| record["status"] == status), "no {status} was tried");
    }
}

#[test]
fn each_status_comes_about_as_the_rules_say() {
    let judge = asking("judge", CALL, true, "event.command", "deny");
    let project = Dir::guarded(&[("judge", &judge)]);
    let provider = Provider::start(&project, |seen| seen.answer(|_| json!(0.6)));
    project.bash("ls").denies("judge said yes");
    let with = |old: &str, new: &str| {
        assert!(judge.contains(old));
        project.flow("judge", &judge.replace(old, new));
        flows(&project, &["trust", "--yes"]).succeeds();
        let result = replayed(&project, &["judge"]).remove(0);
        assert_eq!(result["comparable"], result["outcome"].is_object());
        json!([result["nodes"][0]["status"], result["nodes"][1]["status"], result["changed"]])
    };

    assert_eq!(with("0.5", "0.55"), json!(["comparable", "not_reached", false]));
    assert_eq!(with("0.5", "0.7"), json!(["comparable", "not_reached", true]));
    flows(&project, &["replay"])
        .prints("judge: 1 run; 1 compared, 1 changed, 0 not comparable")
        .prints("deny → nothing");
    assert_eq!(with("Is it", "Was it"), json!(["question_changed", "not_reached", null]));
    assert_eq!(
        with("event.command", "event.tool"),
        json!(["question_changed", "not_reached", null])
    );
    assert_eq!(
        with("event.command", "call.branch"),
        json!(["missing_capture", "not_reached", null])
    );
    assert_eq!(with("gate", "other"), json!(["missing_capture", "not_reached", null]));
    flows(&project, &["replay", "judge"]).prints("missing capture at other");
    let config = project.config();
    config.write("config.toml", config.read("config.toml").replace("scripted", "another"));
    assert_eq!(with("0.5", "0.5"), json!(["question_changed", "not_reached", null]));
    assert_eq!((provider.seen().len(), runs_of(&project, "judge").len()), (1, 1));
}

#[test]
fn a_masked_record_is_comparable_only_for_flows_that_read_the_rest() {
    let tools = matching("tools", "event.tool", "glob = [\"fetch\"]", "deny", "No.");
    let project = Dir::guarded(&[("git", &no_force()), ("tools", &tools)]);
    project.bash("ls").is_silent();
    project.bash("A_TOKEN=secret make").is_silent();
    let id = runs_of(&project, "git")[1]["event_id"].clone();
    let comparable = |flow| {
        json!(
            replayed(&project, &[flow, "--run", id.as_str().unwrap()])
                .iter()
                .map(|of| &of["comparable"])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!((comparable("git"), comparable("tools")), (json!([false]), json!([true])));
}

#[test]
fn an_untrusted_flow_is_not_replayed() {
    let project = project();
    project.bash("ls").is_silent();
    flows(&project, &["replay", "git"]).succeeds().prints("1 compared");
    project.flow("git", &guard("git", "ls", "deny", "No."));
    flows(&project, &["replay", "git"]).exits(3).tells("nav flows trust").never_says("compared");
    flows(&project, &["replay"]).exits(3).prints("protect-nav: 1 run");
    flows(&project, &["replay", "gti"]).exits(1).tells("did you mean `git`?");
}
