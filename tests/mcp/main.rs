//! The official Python client gets the response that flowgate's guide to phase guidance shows.
//! The guide is the file that `NAV_GUIDE` names. Run `.ci/checks/mcp`.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

#[path = "../common/mod.rs"]
mod common;

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Dir, NAV};

/// All that the guide's fragment lacks to be a file.
const BEFORE: &str = r#"version: "1.0.0"
workflows:
  change:
    initialState: implementing
"#;
const AFTER: &str = "      implementing:
        transitions:
          report:
            target: verifying
            output: {failingTests: $.arguments.failed, lintErrors: $.arguments.lint}
      awaiting_review:
        terminal: true
";

/// The guide's fragment made whole, and the response that it shows.
fn example() -> (String, Value) {
    let path = env::var_os("NAV_GUIDE").expect("run these tests with .ci/checks/mcp");
    let guide = std::fs::read_to_string(path).unwrap();
    let block = |first: &'static str| {
        guide.lines().skip_while(move |line| *line != first).take_while(|line| !line.is_empty())
    };
    let states: String = block("states:").flat_map(|line| ["    ", line, "\n"]).collect();
    (
        [BEFORE, &states, AFTER].concat(),
        serde_json::from_str(&block("{").collect::<String>()).unwrap(),
    )
}

/// The guide's fields, without those that flowgate's own code puts beside them.
fn as_in_the_guide(answer: &Value) -> Value {
    let links = answer["links"].as_array().unwrap().iter();
    let links = links.map(|link| json!({"transition": link["transition"], "title": link["title"]}));
    let [state, guidance, context] = ["state", "guidance", "context"].map(|key| &answer[key]);
    json!({"state": state, "guidance": guidance, "context": context, "links": links.collect::<Value>()})
}

/// `mode` is how the client opens the connection.
fn follow_the_guide(mode: &str, options: &[&str], [query, command]: [&str; 2]) {
    let (project, (file, expected)) = (Dir::project(), example());
    project.write(".withnav/workflows/change.yaml", file);
    project.nav(&["flows", "validate"]).succeeds().never_says("warning");
    project.activate();

    let mut python = project.command("python3");
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp/client.py"));
    python.args([mode, NAV, "mcp"]).args(options).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut client = python.spawn().unwrap();
    let (mut input, output) = (client.stdin.take().unwrap(), client.stdout.take().unwrap());
    let mut lines = BufReader::new(output).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    assert_eq!(next(), json!([query, command]));
    let mut call = |tool: &str, arguments: Value| {
        writeln!(input, "{}", json!([tool, arguments])).unwrap();
        next()["structuredContent"].take()
    };

    assert_eq!(call(query, json!({"query": "lint"}))["items"][0]["item"]["id"], "change");
    let id = call(command, json!({"definitionId": "change"}))["workflowId"].take();
    let red =
        json!({"workflowId": id, "transition": "report", "arguments": {"failed": 2, "lint": 1}});
    assert_eq!(as_in_the_guide(&call(command, red)), expected);
    assert_eq!(as_in_the_guide(&call(query, json!({"workflowId": id}))), expected);
    let refused = call(command, json!({"workflowId": id, "transition": "merge"}));
    assert_eq!(refused["error"]["code"], "INVALID_TRANSITION");
    assert_eq!(as_in_the_guide(&refused), expected);
    let ended = call(command, json!({"workflowId": id, "transition": "request_review"}));
    assert_eq!((&ended["state"], &ended["links"]), (&json!("awaiting_review"), &json!([])));
    drop(input);
    assert!(client.wait().unwrap().success());
}

#[test]
fn with_the_newest_protocol_that_both_speak() {
    follow_the_guide("auto", &[], ["flowgate_query", "flowgate_command"]);
}

#[test]
fn with_the_initialize_handshake_and_dotted_names() {
    follow_the_guide("legacy", &["--dotted"], ["flowgate.query", "flowgate.command"]);
}
