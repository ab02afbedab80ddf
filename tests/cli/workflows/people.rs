//! `nav workflows …`, and the starter workflow.

use serde_json::json;

use super::client::{Mcp, is_in, is_refused};
use super::{SHIP, running};
use crate::common::Dir;

#[test]
fn a_person_follows_a_workflow_to_its_end() {
    let project = running(SHIP);
    let nav = |args: &[&str]| project.nav(&[&["workflows"], args].concat());
    nav(&["list"]).succeeds().prints("Ship a change");
    nav(&["search", "suite", "green"]).succeeds().prints("ship");
    nav(&["search", "zebra"]).succeeds().prints("No workflow matches");
    nav(&["start", "ship", "--input", "[]"]).exits(2).tells("--input is not a JSON object");
    project.write("input.json", "\u{feff}{\"ticket\": \"T\\u001b[2J-1\"}\r\n");
    nav(&["start", "ship", "--input", "@input.json"])
        .succeeds()
        .prints("Implement T")
        .never_says("\u{1b}");
    nav(&["submit", "ship", "report", "--arguments", r#"{"failed": 1}"#])
        .succeeds()
        .prints("failingTests = 1");
    nav(&["submit", "ship", "request_review"])
        .exits(1)
        .tells("failingTests is 1")
        .prints("ship/verifying");
    nav(&["submit", "ship", "fix", "--expected-version", "0"])
        .exits(1)
        .tells("STALE_WORKFLOW_VERSION");
    nav(&["submit", "ship", "fix"]).succeeds();

    let id = nav(&["get", "ship", "--json"]).succeeds().json()["workflowId"].take();
    let (id, mut mcp) = (id.as_str().unwrap(), Mcp::start(&project));
    mcp.submit(id, "report", json!({"failed": 0}));
    mcp.submit(id, "request_review", json!({}));
    nav(&["get", &id[..11]]).succeeds().prints("a person only");
    nav(&["submit", id, "approve"]).succeeds().prints("ship/done, version 5, completed");
    nav(&["list"]).never_says(&id[..11]);
    nav(&["list", "--all"]).prints("completed");
    nav(&["history", "ship"]).succeeds().prints("request_review");
    let steps = nav(&["history", id, "--json"]).json()["steps"].take();
    let actors: Vec<_> =
        steps.as_array().unwrap().iter().map(|step| step["actor"].clone()).collect();
    assert_eq!(actors, ["human", "human", "human", "agent", "agent", "human"]);
    nav(&["cancel", id]).exits(1).tells("finished already");
}

#[test]
fn a_name_must_mean_one_instance_and_a_cancelled_one_goes_no_further() {
    let project = running(SHIP);
    let mut mcp = Mcp::start(&project);
    project.nav(&["workflows", "get", "ship"]).exits(1).tells("nav workflows list");
    let (first, second) = (mcp.begin("ship"), mcp.begin("ship"));
    project.nav(&["workflows", "cancel", "ship"]).exits(1).tells("any of 2");
    project.nav(&["workflows", "cancel", ""]).exits(1);
    project.nav(&["workflows", "cancel", &first]).succeeds();
    is_refused(
        &mcp.submit(&first, "report", json!({"failed": 0})),
        "INVALID_TRANSITION",
        "cancelled",
    );
    project.nav(&["workflows", "get", "ship"]).succeeds().prints(&second);
}

#[test]
fn a_workflows_name_means_the_last_to_finish_once_none_is_under_way() {
    let project = running(SHIP);
    let mut mcp = Mcp::start(&project);
    for _ in 0..2 {
        let id = mcp.begin("ship");
        project.nav(&["workflows", "get", "ship"]).succeeds().prints(&id);
        project.nav(&["workflows", "cancel", "ship"]).succeeds();
        project.nav(&["workflows", "history", "ship", "--json"]).succeeds().prints(&id);
    }
}

#[test]
fn every_refusal_is_json_if_that_was_asked_for() {
    let project = running(SHIP);
    let cases: [(&[&str], i32, &str); 6] = [
        (&["submit", "zz", "zz"], 1, "UNKNOWN_WORKFLOW"),
        (&["get", "zz"], 1, "UNKNOWN_WORKFLOW"),
        (&["history", "zz"], 1, "UNKNOWN_WORKFLOW"),
        (&["cancel", "zz"], 1, "UNKNOWN_WORKFLOW"),
        (&["start", "zz"], 1, "UNKNOWN_DEFINITION"),
        (&["start", "ship", "--input", "[]"], 2, "INVALID_ARGUMENTS"),
    ];
    for (args, exit, code) in cases {
        let answer = project.nav(&[&["workflows"], args, &["--json"]].concat()).exits(exit).json();
        assert_eq!(answer["error"]["code"], code);
    }
}

#[test]
fn the_starter_runs_the_projects_tests_before_review() {
    let project = Dir::project();
    project.write("Makefile", "test:\n\t@test -e fixed || { echo one test fails; exit 1; }\n");
    project
        .nav(&["flows", "new", "change", "--workflow"])
        .succeeds()
        .prints("workflows/change.yaml");
    project.nav(&["flows", "validate"]).succeeds().prints("1 workflow valid").never_says("warning");
    project.nav(&["flows", "trust", "--yes", "--reload"]).succeeds().prints("can run `make test`");
    let mut mcp = Mcp::start(&project);
    let id = mcp.begin("change");
    mcp.submit(&id, "verify", json!({}));
    is_refused(&mcp.submit(&id, "request_review", json!({})), "EXECUTOR_FAILED", "one test fails");
    project.write("fixed", "");
    is_in(&mcp.submit(&id, "request_review", json!({})), "reviewing");
    project.nav(&["workflows", "submit", "change", "approve"]).succeeds();
    project.nav(&["workflows", "history", &id]).prints("make test");
}

#[test]
fn the_starter_finds_the_test_command_or_says_that_it_guessed() {
    let project = Dir::project();
    let new = |name: &str, more: &[&str]| {
        project.nav(&[&["flows", "new", name, "--workflow"], more].concat())
    };
    new("bare", &[]).succeeds().tells("--test");
    project.write("package.json", r#"{"scripts": {"test": "jest"}}"#);
    new("node", &[]).succeeds().never_says("warning");
    new("null", &["--test", "lint && check \"a: b\""]).succeeds();
    project
        .nav(&["flows", "diff"])
        .prints("can run `npm test`")
        .prints("can run `sh -c 'lint && check \"a: b\"'`");
    new("node", &[]).exits(1).tells("exists already");
    new("blank", &["--test", " "]).exits(2);
    new("both", &["--on", "tool.pre_call"]).exits(2);
    new("mine", &["--global"]).succeeds();
    project.nav(&["flows", "reload"]).exits(3);
    project.nav(&["workflows", "list"]).succeeds().prints("mine").never_says("node");
}
