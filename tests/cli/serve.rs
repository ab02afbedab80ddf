//! The line protocol of `nav serve`.

use serde_json::{Value, json};

use crate::common::flows::{always, guard};
use crate::common::{Dir, NAV, Serve};

#[test]
fn verdicts_combine_and_effects_add_up() {
    let project = Dir::guarded(&[
        ("b-deny", &guard("b-deny", "rm", "deny", "Second.")),
        ("a-deny", &guard("a-deny", "rm", "deny", "First.")),
        ("asks", &guard("asks", "rm|mv", "ask_captain", "Sure?")),
        ("logs", &always("logs", "tool.pre_call", "session.host", "log", "from {it}")),
    ]);
    let mut serve = Serve::start(&project);
    let effects = json!([{"flow": "logs", "action": "log", "params": {"text": "from serve"}}]);
    for (command, verdict, note) in [
        ("rm x", json!("deny"), json!("First.\nSecond.")),
        ("mv x y", json!("ask_captain"), json!("Sure?")),
        ("ls", Value::Null, Value::Null),
    ] {
        let answer = serve.bash(command);
        assert_eq!([&answer["id"], &answer["generation"]], [1, 1]);
        assert_eq!(
            [&answer["verdict"], &answer["note"], &answer["effects"]],
            [&verdict, &note, &effects]
        );
    }
}

#[test]
fn a_bad_line_gets_an_error_and_the_process_goes_on() {
    let project = Dir::guarded(&[("guard", &guard("guard", "rm", "deny", "No."))]);
    let mut serve = Serve::start(&project);
    let bad = [
        ("{not json".to_owned(), Value::Null, "not a request"),
        ("[1]".to_owned(), Value::Null, "not a request"),
        (json!({"id": "a", "payload": {}}).to_string(), json!("a"), "trigger"),
        (
            json!({"id": 7, "trigger": "tool.precall", "payload": {}}).to_string(),
            json!(7),
            "did you mean `tool.pre_call`?",
        ),
        ("x".repeat(17 << 20), Value::Null, "over the limit of 16 MiB"),
    ];
    for (line, id, error) in bad {
        let answer = serve.ask(line);
        assert!(
            answer["id"] == id && answer["error"].as_str().unwrap().contains(error),
            "{answer}"
        );
        assert_eq!(serve.bash("rm x")["verdict"], "deny");
    }
    let malformed = serve.ask(json!({"trigger": "tool.pre_call", "payload": {"tool": "bash"}}));
    assert_eq!(malformed["verdict"], "ask_captain");
    assert!(malformed["note"].as_str().unwrap().contains("lacks `args`"));
}

#[test]
fn a_file_of_requests_is_answered_in_order_however_it_was_saved() {
    let project = Dir::guarded(&[("guard", &guard("guard", "rm", "deny", "No."))]);
    let input = format!(
        "\u{feff}{}\r\n\r\n{}",
        Serve::bash_request(1, "rm x"),
        Serve::bash_request(2, "ls")
    );
    let output = project.run(NAV, &["serve"], input).succeeds().stdout;
    let answers = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let answers: Vec<_> = answers.map(|answer| json!([answer["id"], answer["verdict"]])).collect();
    assert_eq!(answers, [json!([1, "deny"]), json!([2, null])]);
}
