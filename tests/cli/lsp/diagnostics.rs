use serde_json::{Value, json};

use super::client::{Editor, range};
use super::{FLOW, REVIEW, SHIP, TEST, WORKFLOW, with};
use crate::common::Dir;

fn places(found: &[Value]) -> Vec<Value> {
    found.iter().map(|it| json!([it["code"], it["range"]])).collect()
}

#[test]
fn they_are_the_validators_own_and_follow_each_edit() {
    let project = Dir::project();
    let broken = with(&with(REVIEW, "[\"weigh\"]", "[\"wiegh\"]"), "call.branch", "call.brunch");
    project.write(FLOW, &broken);
    let validated = project.nav(&["flows", "validate", "--json"]).exits(1).json();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, &broken);
    let (shown, own) = (editor.diagnostics(FLOW), validated["diagnostics"].as_array().unwrap());
    assert!(own.len() >= 2 && shown.len() == own.len(), "{shown:#?}");
    for (shown, own) in shown.iter().zip(own) {
        assert_eq!(shown["code"], own["code"]);
        assert_eq!(shown["range"]["start"]["line"], own["line"].as_u64().unwrap() - 1);
        assert!(shown["message"].as_str().unwrap().starts_with(own["message"].as_str().unwrap()));
    }
    assert!(shown[0]["message"].as_str().unwrap().contains("did you mean `weigh`?"));
    editor.change(FLOW, json!({"text": REVIEW}));
    assert_eq!(editor.diagnostics(FLOW), [] as [Value; 0]);
}

#[test]
fn positions_are_right_with_wide_characters_crlf_and_a_bom() {
    let mut editor = Editor::start(&Dir::project());
    let line = REVIEW.lines().position(|line| line.contains("{what}")).unwrap() as u32;
    for text in [REVIEW.to_owned(), REVIEW.replace('\n', "\r\n"), format!("\u{feff}{REVIEW}")] {
        editor.open(FLOW, &text);
        assert!(editor.diagnostics(FLOW).is_empty());
        editor.edit(FLOW, [line, 30, line, 34], "which");
        let expected = json!(["invalid_parameter", range([line, 30, line, 35])]);
        assert_eq!(places(&editor.diagnostics(FLOW)), [expected]);
    }
    editor.open(FLOW, "\u{feff}nope = 1");
    assert_eq!(places(&editor.diagnostics(FLOW)), [json!(["parse", range([0, 1, 0, 5])])]);
}

#[test]
fn a_flow_is_checked_against_the_buffer_of_its_template() {
    let (project, template) = (Dir::project(), ".withnav/flows/state.txt");
    project.write(template, "{{request}}");
    let mut editor = Editor::start(&project);
    editor.open(FLOW, &with(REVIEW, "threshold =", "state_template = \"state.txt\"\nthreshold ="));
    assert!(editor.diagnostics(FLOW).is_empty());
    editor.open(template, "{{other}}");
    assert_eq!(editor.diagnostics(FLOW)[0]["code"], "template");
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri(template)}}));
    assert!(editor.diagnostics(FLOW).is_empty());
}

#[test]
fn workflows_get_errors_and_warnings() {
    let project = Dir::project();
    let mut editor = Editor::start(&project);
    editor.open(WORKFLOW, &with(SHIP, "initialState: plan", "initialState: plna"));
    assert_eq!(
        places(&editor.diagnostics(WORKFLOW)),
        [json!(["unknown_state", range([3, 18, 3, 22])])]
    );
    editor.open(WORKFLOW, &with(SHIP, "goal: Make a plan", "timeoutMs: 5"));
    let found = editor.diagnostics(WORKFLOW);
    assert_eq!((&found[0]["code"], &found[0]["severity"]), (&json!("unsupported"), &json!(2)));
    project.write(".withnav/workflows/earlier.yaml", SHIP);
    editor.open(WORKFLOW, SHIP);
    assert_eq!(
        editor.diagnostics(WORKFLOW)[0]["message"],
        "`ship` is also defined in earlier.yaml"
    );
}

#[test]
fn a_test_file_is_checked_against_the_flows_as_they_are_typed() {
    let project = Dir::project();
    project.write(FLOW, REVIEW);
    let mut editor = Editor::start(&project);
    let case =
        "[[case]]\nname = \"a\"\ncommand = \"ls\"\nverdict = \"none\"\nanswers.review.asked = 1\n";
    editor.open(TEST, case);
    assert!(editor.diagnostics(TEST).is_empty());
    editor.open(FLOW, &REVIEW.replace("\"asked\"", "\"wanted\""));
    assert!(
        editor.diagnostics(TEST)[0]["message"].as_str().unwrap().contains("no decision `asked`")
    );
}

#[test]
fn global_flows_are_checked_and_other_toml_is_left_alone() {
    let project = Dir::project();
    let global = project.config().cd("flows").path.join("review.toml");
    let (mut editor, global) = (Editor::start(&project), global.to_str().unwrap());
    editor.open("Cargo.toml", "[package");
    editor.open(global, &with(REVIEW, "\"deny\"", "\"ask_driver\""));
    assert_eq!(editor.diagnostics(global)[0]["code"], "deprecated");
    assert_eq!(editor.ask("completion", "Cargo.toml", "[‸", json!({}))["result"], Value::Null);
    assert_eq!(editor.quit(), [] as [Value; 0]);
}
