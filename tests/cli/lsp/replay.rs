//! `nav lsp replay`. WithNav's own captures are in tests/compat.

use serde_json::{Map, Value, json};

use super::client::{Editor, configure, judge};
use super::{builtin, runs};
use crate::common::flows::guard;
use crate::common::{Dir, Output, Provider, eventually};

/// A run's record as a line of `withnav.jsonl`.
fn capture(run: &Value) -> Value {
    let (payload, batch) = (run["event"]["payload"].as_object().unwrap(), &run["batches"][0]);
    let template = |(key, it): (&String, &Value)| {
        Some((key.strip_prefix("template_")?.to_owned(), it.clone()))
    };
    let answer = |node: &Value| (node["id"].as_str().unwrap().to_owned(), node["answer"].clone());
    let nodes = run["nodes"].as_array().unwrap().iter().filter(|node| node["answer"].is_object());
    let requested = run["actions"][0]["action"].as_str().unwrap_or("silent");
    json!({
        "kind": "trigger", "trigger_id": run["flow_name"], "ts": run["started_at"],
        "event": run["event"]["trigger"], "uri": payload["uri"], "version": 1,
        "requested_action": requested.replace("wake", "wake_cognition"),
        "questions": batch["questions"], "rendered_state": batch["state"], "model": "scripted",
        "answers": nodes.map(answer).collect::<Map<_, _>>(),
        "template_inputs": payload.iter().filter_map(template).collect::<Map<_, _>>(),
        "prefilter": {"inputs": payload},
    })
}

/// One live run of each built-in: a silent conversation, a wake on idle and a remark on save.
fn captures(project: &Dir) -> (Provider, [Value; 3]) {
    let provider = Provider::start(project, |seen| judge(seen, &["stuck", "worth_attention"]));
    configure(project, "builtin_flows = true\nidle_ms = 20");
    let run_of = |event: &str| {
        let name = format!("navigator-default-{event}");
        eventually(event, || runs(project).into_iter().find(|run| run["flow_name"] == name))
    };
    let mut editor = Editor::start(project);
    editor.open("a.rs", "fn main() {}\n");
    editor.notify("nav/editorState", json!({"uri": editor.uri("a.rs"), "diagnostics": []}));
    project.stop("Done.");
    let conversation = run_of("conversation");
    editor.edit("a.rs", [0, 0, 0, 0], "use std::io;\n");
    let idle = run_of("idle");
    editor.save("a.rs");
    (provider, [conversation, idle, run_of("save")].each_ref().map(capture))
}

fn replay(project: &Dir, lines: &[Value], options: &[&str]) -> Output {
    let log: String = lines.iter().map(|line| format!("{line}\r\n")).collect();
    let others = "\u{feff}not JSON\n\n{\"kind\": \"feedback\"}\n[1]\n";
    project.write(project.state().join("withnav.jsonl"), format!("{others}{log}"));
    project.nav(&[&["lsp", "replay", "--flows"], options].concat())
}

#[test]
fn captures_of_our_built_ins_are_comparable_with_them_and_with_edited_copies() {
    let project = Dir::guarded(&[("guard", &guard("guard", "git push", "deny", "No."))]);
    let (provider, lines) = captures(&project);
    let requested = lines.each_ref().map(|line| line["requested_action"].as_str().unwrap());
    assert_eq!(requested, ["silent", "wake_cognition", "remark"]);
    let all_alike = "3 compared, 0 changed, 0 not comparable\n";
    assert_eq!(replay(&project, &lines, &[]).succeeds().stdout, all_alike);

    let copy = |name: &str, old: &str, new: &str| {
        let name = format!("navigator-default{name}");
        project.write(format!("other/{name}"), builtin(&name).replace(old, new));
    };
    copy(".txt", "unchanged", "");
    copy("-idle.toml", "SURE = 0.8", "SURE = 0.95");
    copy("-save.toml", "keep failing", "fail again");
    let report = replay(&project, &lines, &["--flows-dir", "other", "--json"]).succeeds().json();
    let changed = json!([{"trigger_id": "navigator-default-idle", "historical": "wake_cognition", "candidate": "silent"}]);
    assert_eq!((&report["compared"], &report["changed"]), (&json!(1), &changed));
    assert_eq!(report["not_comparable"][0]["reason"], "no flow listens to `conversation`");
    assert_eq!(
        report["not_comparable"][1]["nodes"][0],
        json!({"id": "stuck", "status": "question_changed"})
    );

    for (pointer, value, why) in [
        ("/rendered_state", json!("other"), "question_changed"),
        ("/template_inputs/diff", json!("other"), "question_changed"),
        ("/answers/drift/noul", json!(7), "the run fails"),
        ("/answers", json!({}), "missing_capture"),
        ("/prefilter/inputs/has_errors", Value::Null, "no `prefilter.inputs.has_errors`"),
        ("/version", json!("one"), "the run fails"),
        ("/event", json!("turn.end"), "not an editor trigger"),
    ] {
        let mut line = lines[2].clone();
        *line.pointer_mut(pointer).unwrap() = value;
        replay(&project, &[line], &["--json"]).succeeds().prints(why).prints("\"compared\": 0");
    }
    assert_eq!(provider.seen().len(), 3, "a replay asks nothing");
}

#[test]
fn a_missing_log_or_unusable_flows_are_named() {
    let project = Dir::project();
    project.nav(&["lsp", "replay"]).exits(1).tells("withnav.jsonl").tells("--log");
    replay(&project, &[], &["--flows-dir", "nowhere"]).exits(1).tells("no flows in nowhere");
    project.write("bad/a.toml", "[flow");
    replay(&project, &[], &["--flows-dir", "bad"]).exits(1).tells("bad/a.toml");
    replay(&project, &[], &[]).succeeds().prints("0 compared, 0 changed, 0 not comparable");
}
