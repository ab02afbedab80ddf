//! Hover, go to definition and rename.

use serde_json::{Value, json};

use super::client::{CURSOR, Editor, range};
use super::{FLOW, REVIEW, SHIP, TEST, WORKFLOW, with};
use crate::common::Dir;
use crate::common::flows::matching;

const CASE: &str =
    "[[case]]\nname = \"a\"\nflow = \"review\"\nanswers.review = { effect = \"adds\" }\n";

/// `text` with the cursor where `marked`, a part of it, has one.
#[track_caller]
fn at(text: &str, marked: &str) -> String {
    with(text, &marked.replace(CURSOR, ""), marked)
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, character] =
        ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units: Vec<_> = text[start..].encode_utf16().take(character).collect();
    start + String::from_utf16(&units).unwrap().len()
}

fn edited(text: &str, edits: &Value) -> String {
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        let span = offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
        result.replace_range(span, edit["newText"].as_str().unwrap());
    }
    result
}

#[test]
fn hover_says_what_a_name_is() {
    let mut editor = Editor::start(&Dir::project());
    for (path, text, marked, said) in [
        (FLOW, REVIEW, "tool.pre‸_call", "Before a tool runs"),
        (FLOW, REVIEW, "bud‸get_ms", "How long the event may wait"),
        (FLOW, REVIEW, "\"no‸ul\"", "yes-or-no"),
        (FLOW, REVIEW, "[\"as‸ked\"", "Was it asked for?\n\nPorts: `yes`, `no`"),
        (FLOW, REVIEW, "constant.SU‸RE", "`SURE = 0.8`"),
        (FLOW, REVIEW, "su‸re > bar", "`sure`: a number\n\n`answer.effect.confidence`"),
        (FLOW, REVIEW, "\"de‸ny\"", "Parameters: `note`"),
        (WORKFLOW, SHIP, "initialState: pl‸an", "Make a plan"),
        (WORKFLOW, SHIP, "bran‸ches", "Other targets"),
        (TEST, CASE, "ans‸wers", "What the provider would answer"),
    ] {
        let hover = editor.ask("hover", path, &at(text, marked), json!({}));
        let shown = hover["result"]["contents"]["value"].as_str().unwrap_or_default();
        assert!(shown.contains(said), "{marked}: {hover}");
    }
    let loud = with(REVIEW, "Was it asked for?", "![x](y) <img>");
    let hover = editor.ask("hover", FLOW, &at(&loud, "[\"as‸ked\""), json!({}));
    assert!(hover["result"]["contents"]["value"].as_str().unwrap().contains("!\\[x](y) \\<img>"));
}

#[test]
fn definition_leads_to_the_declaration() {
    let project = Dir::project();
    project.write(FLOW, REVIEW);
    let mut editor = Editor::start(&project);
    for (path, text, from, to) in [
        (TEST, CASE, "{ eff‸ect", "id = \"‸effect\""),
        (TEST, CASE, "\"rev‸iew\"", "name = \"‸review\""),
        (FLOW, REVIEW, "[\"wei‸gh\"]", "id = \"‸weigh\""),
        (FLOW, REVIEW, "answer.effect.con‸fidence", "id = \"‸effect\""),
        (FLOW, REVIEW, "constant.S‸URE", "‸SURE = 0.8"),
        (FLOW, REVIEW, "{wh‸at}", "‸what = "),
        (FLOW, REVIEW, "> b‸ar", "{ ‸bar = "),
        (FLOW, REVIEW, "rew‸rites = [", "‸rewrites = \""),
        (WORKFLOW, SHIP, "\"ch‸eck\"", "‸check:"),
        (WORKFLOW, SHIP, "$.context.tr‸ies", "‸tries: 0"),
    ] {
        let found = editor.ask("definition", path, &at(text, from), json!({}))["result"].take();
        let (file, target) = if path == WORKFLOW { (WORKFLOW, SHIP) } else { (FLOW, REVIEW) };
        assert_eq!(found["uri"], editor.uri(file), "{from}");
        assert_eq!(
            Some(offset(target, &found["range"]["start"])),
            at(target, to).find(CURSOR),
            "{from}"
        );
    }
}

#[test]
fn a_node_is_renamed_with_its_wires_references_position_and_answers() {
    let project = Dir::project();
    project.write(TEST, CASE);
    let mut editor = Editor::start(&project);
    let expected =
        (REVIEW.replace("\"effect\"", "\"does\"").replace("answer.effect", "answer.does"))
            .replace("effect = { x", "does = { x");
    for ending in ["\n", "\r\n"] {
        let text = REVIEW.replace('\n', ending);
        for marked in ["id = \"eff‸ect\"", "[\"‸effect\"]", "answer.effect.con‸fidence"] {
            let answer = editor.ask("rename", FLOW, &at(&text, marked), json!({"newName": "does"}));
            let changes = &answer["result"]["changes"];
            assert_eq!(edited(&text, &changes[editor.uri(FLOW)]), expected.replace('\n', ending));
            assert_eq!(edited(CASE, &changes[editor.uri(TEST)]), CASE.replace("effect", "does"));
        }
    }
    let answer = editor.ask("prepareRename", FLOW, &at(REVIEW, "\"ans‸wer.effect\""), json!({}));
    let line = REVIEW.lines().position(|line| line.starts_with("what =")).unwrap() as u32;
    assert_eq!(answer["result"], range([line, 15, line, 21]));
}

#[test]
fn aliases_constants_and_states_are_renamed() {
    let mut editor = Editor::start(&Dir::project());
    for (path, text, marked, expected) in [
        (FLOW, REVIEW, "{wh‸at}", REVIEW.replace("what =", "new =").replace("{what}", "{new}")),
        (FLOW, REVIEW, "S‸URE = ", REVIEW.replace("SURE", "new")),
        (WORKFLOW, SHIP, "ch‸eck:", SHIP.replace("check", "new")),
    ] {
        let answer = editor.ask("rename", path, &at(text, marked), json!({"newName": "new"}));
        assert_eq!(edited(text, &answer["result"]["changes"][editor.uri(path)]), expected);
    }
}

#[test]
fn a_rename_that_would_break_something_is_refused() {
    let project = Dir::project();
    project.flow(
        "phase",
        &matching("phase", "workflow.phases", "glob = [\"ship/plan\"]", "deny", "No."),
    );
    let mut editor = Editor::start(&project);
    let unparsed = format!("{REVIEW}[oops");
    for (path, text, marked, to, why) in [
        (FLOW, REVIEW, "[\"wei‸gh\"]", "asked", "is taken"),
        (FLOW, REVIEW, "[\"wei‸gh\"]", "a b", "cannot be a name"),
        (FLOW, REVIEW, "\"de‸ny\"", "other", "nothing here"),
        (FLOW, &unparsed, "[\"wei‸gh\"]", "other", "cannot rename"),
        (WORKFLOW, SHIP, "ch‸eck:", "done", "given twice"),
        (WORKFLOW, SHIP, "pl‸an:", "think", "phase.toml names the phase `ship/plan`"),
    ] {
        let answer = editor.ask("rename", path, &at(text, marked), json!({"newName": to}));
        assert!(answer["error"]["message"].as_str().is_some_and(|it| it.contains(why)), "{answer}");
    }
}
