//! WithNav's own fixtures: its legacy captures, a flow and a catalogue.

use serde_json::{Value, json};

use crate::common::{Dir, Output};
use crate::{read, sample};

fn replay(dir: &Dir, log: &str, options: &[&str]) -> Output {
    dir.nav(&[&["lsp", "replay", "--flows", "--log", log], options].concat()).succeeds()
}

#[test]
fn the_four_trigger_lines_are_not_comparable() {
    let (dir, log) = (Dir::sandbox(), sample("withnav/withnav.jsonl"));
    let log = log.to_str().unwrap();
    assert_eq!(replay(&dir, log, &[]).stdout, "0 compared, 0 changed, 4 not comparable\n");
    let report = replay(&dir, log, &["--json"]).json();
    let lacks =
        |id: &str, key| json!({"trigger_id": id, "reason": format!("the capture has no `{key}`")});
    let not_comparable = [
        lacks("01m3qa1ereab6phh1g99p6rkm5t", "rendered_state"),
        lacks("01m3qa4ereab6phh1g99p6rkm5w", "answers"),
        lacks("01m3qa5ereab6phh1g99p6rkm5x", "rendered_state"),
        lacks("01m3qa6ereab6phh1g99p6rkm5y", "questions"),
    ];
    assert_eq!(report, json!({"changed": [], "compared": 0, "not_comparable": not_comparable}));
}

#[test]
fn a_completed_capture_is_comparable_only_with_the_questions_that_it_asked() {
    let captures = read("withnav/withnav.jsonl");
    let mut line: Value = serde_json::from_str(captures.lines().next().unwrap()).unwrap();
    line["rendered_state"] = "rust".into();
    line["template_inputs"]["conversation"] = "".into();
    line["prefilter"]["inputs"]["since_last_wake_ms"] = 0.into();
    for flag in ["called_for_help", "has_errors", "has_intent", "has_conversation"] {
        line["prefilter"]["inputs"][flag] = false.into();
    }
    let dir = Dir::sandbox();
    dir.write("log", line.to_string());
    let report = replay(&dir, "log", &["--json"]).json();
    let nodes = report["not_comparable"][0]["nodes"].as_array().unwrap();
    assert_eq!(nodes[0], json!({"id": "stuck", "status": "missing_capture"}));

    let question = &line["questions"]["worth_attention"]["instructions"];
    let flow = |question: &Value| {
        format!(
            r#"flow = {{ version = 1, name = "theirs", on = "idle", start = ["worth_attention"] }}
            [[node]]
            id = "worth_attention"
            type = "noul"
            instructions = {question}
            threshold = 0.8
            state_template = "state.txt"
            inputs = {{ language = "event.template_language" }}
            next = {{ yes = ["say"] }}
            [[node]]
            id = "say"
            type = "action"
            action = "remark"
            params = {{ prompt = "Look." }}"#
        )
    };
    dir.write("flows/state.txt", "{{language}}");
    dir.write("flows/theirs.toml", flow(question));
    replay(&dir, "log", &["--flows-dir", "flows"])
        .prints("1 compared, 0 changed, 0 not comparable");
    dir.write("flows/theirs.toml", flow(&json!("Is it worth a word?")));
    replay(&dir, "log", &["--flows-dir", "flows", "--json"]).prints("question_changed");
}

#[test]
fn its_flow_is_valid_with_its_own_catalogue_and_with_ours() {
    let dir = Dir::sandbox();
    dir.write("guard-mutations.toml", read("withnav/guard-mutations.toml"));
    dir.write("catalogue.json", read("withnav/catalogue.json"));
    for options in [&["--catalogue", "catalogue.json"][..], &[]] {
        let args = [&["flows", "validate", "guard-mutations.toml"], options].concat();
        dir.nav(&args).succeeds().prints("1 flow valid.");
    }
}
