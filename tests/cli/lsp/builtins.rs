//! The three built-in editor flows.

use serde_json::{Value, json};

use super::client::{Editor, configure, judge};
use crate::common::{Dir, Provider};

const QUESTIONS: [&str; 6] =
    ["contradicts_conversation", "drift", "route", "stuck", "unfinished", "worth_attention"];

#[test]
fn nothing_is_sent_until_the_users_own_config_turns_them_on() {
    let project = Dir::project();
    let provider = Provider::start(&project, |seen| judge(seen, &["worth_attention"]));
    for path in ["config.toml", ".withnav/config.toml"] {
        project.write(path, "[editor]\nbuiltin_flows = true\n");
    }
    let mut editor = Editor::start(&project);
    editor.save_with("a.rs", "while off");
    assert_eq!((editor.quit().len(), provider.seen().len()), (0, 0));

    let mut editor = Editor::start(&project);
    configure(&project, "builtin_flows = true");
    editor.save_with("a.rs", "while on");
    assert_eq!(editor.diagnostics("a.rs")[0]["code"], "navigator-default-save");
    editor.save_with("b.rs", "in the cooldown");
    assert_eq!(editor.quit(), [] as [Value; 0]);
    let seen = provider.seen();
    assert_eq!(seen.len(), 2, "one call for each save");
    assert!(seen[0].json["questions"].as_object().unwrap().keys().eq(QUESTIONS));
}

#[test]
fn a_setting_that_cannot_be_read_is_named() {
    let project = Dir::project();
    project.config().write("config.toml", "[editor]\nbuiltin_flow = true\n");
    let shown = Editor::start(&project).shown();
    assert!(shown.contains("config.toml") && shown.contains("builtin_flow"), "{shown}");
}

#[test]
fn secrets_in_a_file_reach_neither_the_provider_nor_a_record() {
    let project = Dir::project();
    let provider = Provider::start(&project, |seen| judge(seen, &["worth_attention"]));
    configure(&project, "builtin_flows = true");
    let (token, body) =
        (format!("ghp_{}", "a1B2".repeat(9)), "TUlJRXZRSUJBREFOQmdrcWhraUc5dzBC\n".repeat(12));
    let key = format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n");
    let mut editor = Editor::start(&project);
    editor.open("a.rs", &key);
    editor.edit("a.rs", [6, 0, 6, 1], "X");
    editor.edit("a.rs", [14, 0, 14, 0], &format!("connect(\"{token}\");\n"));
    editor.save("a.rs");
    editor.quit();
    for text in [provider.seen()[0].text.clone(), json!(super::runs(&project)).to_string()] {
        assert!(
            text.contains("connect(") && !text.contains(&token) && !text.contains("RXZRSUJB"),
            "{text}"
        );
    }
}

#[test]
fn the_setting_alone_lets_the_conversation_be_held_against_the_code() {
    let project = Dir::project();
    let provider =
        Provider::start(&project, |seen| judge(seen, &["code_contradicts_conversation"]));
    project.prompt("While off");
    configure(&project, "builtin_flows = true");
    let mut editor = Editor::start(&project);
    editor.open("a.rs", "fn main() {}\n");
    project.prompt("Use tabs");
    project.stop("Agreed.");
    assert_eq!(editor.diagnostics("a.rs")[0]["code"], "navigator-default-conversation");
    let seen = provider.seen();
    let has = |text| seen[0].state().contains(text);
    assert!(has("Use tabs") && has("Agreed.") && !has("While off"), "{}", seen[0].state());
}

#[test]
fn a_call_for_help_is_answered_once_and_passed_to_the_agent() {
    let project = Dir::project();
    let provider = Provider::start(&project, |seen| judge(seen, &[]));
    configure(&project, "builtin_flows = true\nidle_ms = 20");
    project.prompt("Start");
    let mut editor = Editor::start(&project);
    editor.open("a.rs", "fn main() {}\n");
    editor.edit("a.rs", [1, 0, 1, 0], "let x = 1;\n// @nav why does this fail?\n");
    assert_eq!(editor.diagnostics("a.rs")[0]["range"]["start"]["line"], 2);
    editor.save("a.rs");
    editor.quit();
    assert_eq!(provider.seen().len(), 2);
    assert_eq!(project.prompt("Next").context().matches("why does this fail?").count(), 1);
}

/// Takes each case through the built-in for `trigger`, as a flow test. A case is the fields and the
/// answers that differ from the usual ones, and the effects.
fn check(trigger: &str, payload: &Value, answers: &Value, cases: &[(Value, Value, &[&str])]) {
    let table = |usual: &Value, own: &Value| {
        let mut all = usual.as_object().unwrap().clone();
        all.extend(own.as_object().unwrap().clone());
        all.iter().map(|(key, value)| format!("{key} = {value}\n")).collect::<String>()
    };
    let case = |(number, (fields, own, effects)): (usize, &(Value, Value, &[&str]))| {
        format!(
            "[[case]]\nname = \"{number}\"\ntrigger = \"{trigger}\"\neffects = {effects:?}\n\
             [case.payload]\n{}[case.answers.navigator-default-{trigger}]\n{}",
            table(payload, fields),
            table(answers, own)
        )
    };
    let project = Dir::project();
    // Flow tests leave out what depends on the user's settings, so these run a copy.
    for name in [format!("navigator-default-{trigger}.toml"), "navigator-default.txt".to_owned()] {
        project.write(format!(".withnav/flows/{name}"), super::builtin(&name));
    }
    project.write(
        ".withnav/tests/editor.toml",
        cases.iter().enumerate().map(case).collect::<String>(),
    );
    assert_eq!(project.nav(&["flows", "test", "--json"]).succeeds().json()["passed"], cases.len());
}

#[test]
fn save_and_idle_keep_to_their_gates_thresholds_and_cooldowns() {
    let mut payload = json!({
        "uri": "file:///a.rs", "language_id": "rust", "version": 1, "diff": "", "changed_lines": 1,
        "called_for_help": false, "has_intent": true, "has_conversation": true,
        "since_last_remark_ms": 45_000, "since_last_wake_ms": 120_000,
    });
    let answers = json!({"stuck": 0.8, "drift": 0.8, "contradicts_conversation": 0.8,
        "unfinished": 0.49, "worth_attention": 0.8, "route": "metacognition"});
    let woken = json!({"since_last_wake_ms": 119_999});
    let cases: &[(_, _, &[_])] = &[
        (json!({}), json!({}), &[]),
        (json!({"changed_lines": 0}), json!({"stuck": 1.0}), &[]),
        (
            json!({"changed_lines": 0, "called_for_help": true, "since_last_remark_ms": 0}),
            json!({"stuck": 1.0}),
            &["remark", "inject_note"],
        ),
        (json!({}), json!({"stuck": 0.81, "unfinished": 1.0, "worth_attention": 1.0}), &["wake"]),
        (woken.clone(), json!({"stuck": 1.0, "drift": 1.0}), &[]),
        (woken, json!({"stuck": 1.0, "worth_attention": 1.0}), &["remark"]),
        (json!({}), json!({"drift": 0.81, "worth_attention": 1.0}), &["wake"]),
        (json!({}), json!({"drift": 1.0, "unfinished": 0.5}), &[]),
        (json!({"has_intent": false}), json!({"drift": 1.0}), &[]),
        (json!({}), json!({"contradicts_conversation": 0.81}), &["wake"]),
        (json!({"has_conversation": false}), json!({"contradicts_conversation": 1.0}), &[]),
        (json!({}), json!({"worth_attention": 0.81, "route": "cognition"}), &["remark"]),
        (json!({}), json!({"worth_attention": 1.0, "route": "silent"}), &[]),
        (json!({"since_last_remark_ms": 44_999}), json!({"worth_attention": 1.0}), &[]),
    ];
    check("save", &payload, &answers, cases);
    payload["idle_ms"] = 2000.into();
    check("idle", &payload, &answers, cases);
}

#[test]
fn conversation_keeps_to_its_gate_and_threshold() {
    let payload = json!({"text": "Agreed.", "template_file": "a.rs", "has_conversation": true, "since_last_remark_ms": 30_000});
    let cases: &[(_, _, &[_])] = &[
        (json!({}), json!({}), &["remark"]),
        (json!({}), json!({"code_contradicts_conversation": 0.8}), &[]),
        (json!({"since_last_remark_ms": 29_999}), json!({}), &[]),
        (json!({"has_conversation": false}), json!({}), &[]),
        (json!({"template_file": ""}), json!({}), &[]),
    ];
    check("conversation", &payload, &json!({"code_contradicts_conversation": 0.81}), cases);
}
