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
    let ordered = with(REVIEW, "{ bar = \"0.5\" }", "{ bar = \"0.5\", cap = \"bar * 2\" }");
    let invalid = with(SHIP, "target: done", "target: gone");
    let unparsed = format!("{REVIEW}[oops");
    for (path, text, marked, to, why) in [
        (FLOW, REVIEW, "[\"wei‸gh\"]", "asked", "is taken"),
        (FLOW, REVIEW, "[\"wei‸gh\"]", "a b", "cannot be a name"),
        (FLOW, REVIEW, "\"de‸ny\"", "other", "nothing here"),
        (FLOW, &unparsed, "[\"wei‸gh\"]", "other", "cannot rename"),
        (FLOW, REVIEW, "su‸re > bar", "true", "would be an error"),
        (FLOW, &ordered, "> b‸ar", "zed", "would be an error"),
        (WORKFLOW, &invalid, "ch‸eck:", "other", "has errors"),
        (WORKFLOW, SHIP, "ch‸eck:", "done", "given twice"),
        (WORKFLOW, SHIP, "pl‸an:", "think", "phase.toml names the phase `ship/plan`"),
    ] {
        let answer = editor.ask("rename", path, &at(text, marked), json!({"newName": to}));
        assert!(answer["error"]["message"].as_str().is_some_and(|it| it.contains(why)), "{answer}");
    }
}

/// The text after renaming what is `marked` to `new`, or why that is refused.
#[track_caller]
fn renamed(editor: &mut Editor, path: &str, text: &str, marked: &str) -> Result<String, String> {
    let answer = editor.ask("rename", path, &at(text, marked), json!({"newName": "new"}));
    match answer["error"]["message"].as_str() {
        Some(why) => Err(why.to_owned()),
        None => Ok(edited(text, &answer["result"]["changes"][editor.uri(path)])),
    }
}

#[track_caller]
fn assert_refused(result: Result<String, String>, why: &str) {
    assert!(result.as_ref().is_err_and(|it| it.contains(why)), "{why}: {result:?}");
}

#[test]
fn a_mistake_that_was_there_before_stops_no_rename() {
    let text = with(REVIEW, "answer.effect.confidence", "answer.effect.oops");
    let result = renamed(&mut Editor::start(&Dir::project()), FLOW, &text, "id = \"eff‸ect\"");
    assert!(result.unwrap().contains("answer.new.oops"));
}

#[test]
fn a_state_is_renamed_only_if_every_flow_matches_it_as_before() {
    let project = Dir::project();
    let mut editor = Editor::start(&project);
    let guard = |case| matching("phase", "workflow.phases", case, "deny", "No.");
    for (case, why) in [
        (r#"glob = ["*/check"]"#, Some("matches `ship/check` but not `ship/new`")),
        (r#"regex = ["^ship/(check|plan)$"]"#, Some("matches `ship/check` but not")),
        (r#"glob = ["ship/n*"]"#, Some("matches `ship/new` but not")),
        (r#"glob = ["ship/*"], except = ["*/ch*"]"#, Some("matches `ship/new` but not")),
        (r#"glob = ["*/check"#, Some("does not parse")),
        (r#"glob = ["ship/*"]"#, None),
        (r#"glob = ["ship/check", "ship/new"]"#, None),
        (r#"glob = ["other/check", "ship/checking"]"#, None),
    ] {
        project.flow("phase", &guard(case));
        let result = renamed(&mut editor, WORKFLOW, SHIP, "ch‸eck:");
        match why {
            Some(why) => assert_refused(result, why),
            None => assert_eq!(result, Ok(SHIP.replace("check", "new")), "{case}"),
        }
    }
    project.global_flow("phase", &guard(r#"glob = ["*/check"]"#));
    assert_refused(renamed(&mut editor, WORKFLOW, SHIP, "ch‸eck:"), "withnav/flows/phase.toml");
}

#[test]
fn a_state_is_not_renamed_under_a_guard_that_compares_it() {
    let mut editor = Editor::start(&Dir::project());
    let guarded = |expr| with(SHIP, "$.context.tries < 3", expr);
    let stored = guarded("$.context.summary == 'plan'");
    let shared = with(SHIP, "{ kind: expr, expr: \"$.context.tries < 3\" }", "*guard");
    for text in [
        guarded("$.workflow.state == 'plan'"),
        guarded("$.workflow.state starts_with 'pl'"),
        with(&stored, "$.arguments.summary", "$.workflow.state"),
        format!("x-guard: &guard {{ kind: expr, expr: \"'plan' != $.workflow.state\" }}\n{shared}"),
    ] {
        assert_refused(renamed(&mut editor, WORKFLOW, &text, "pl‸an:"), "depends on the name");
        let other = renamed(&mut editor, WORKFLOW, &text, "ch‸eck:");
        assert_eq!(other, Ok(text.replace("check", "new")));
    }
    assert!(renamed(&mut editor, WORKFLOW, &stored, "pl‸an:").is_ok());
}

#[test]
fn a_renamed_state_keeps_its_anchor() {
    let mut editor = Editor::start(&Dir::project());
    for value in ["&first plan", "&first 'plan'", "&first # start\n      plan"] {
        let text = with(SHIP, "State: plan", &format!("State: {value}"));
        let text = with(&text, "target: check", "target: *first");
        let expected = text.replace("plan", "new").replace("a new", "a plan");
        assert_eq!(renamed(&mut editor, WORKFLOW, &text, "pl‸an:"), Ok(expected));
    }
}

#[test]
fn an_option_is_renamed_with_its_answers_unless_its_name_is_compared() {
    let project = Dir::project();
    let whole = "{ choice = \"adds\", probabilities = { adds = 1.0, rewrites = 0.0 } }";
    let cases =
        [CASE, &CASE.replace("\"adds\"", whole), &CASE.replace("adds", "rewrites")].concat();
    project.write(TEST, &cases);
    let mut editor = Editor::start(&project);
    let answer = editor.ask("rename", FLOW, &at(REVIEW, "ad‸ds = "), json!({"newName": "new"}));
    let edits = &answer["result"]["changes"][editor.uri(TEST)];
    assert_eq!(edited(&cases, edits), cases.replace("adds", "new"));

    let reading = |inputs: &str, condition: &str| {
        let text = with(REVIEW, "{ sure = ", &format!("{{ {inputs}, sure = "));
        with(&text, "\"sure > bar\"", &format!("'{condition}'")).replace("\"core\"", "\"adds\"")
    };
    let compared = reading("r = \"answer.effect\"", "r == \"adds\"");
    let passed = with(&reading("r = \"answer.effect\"", "true"), "\"0.5\"", "\"r\"");
    let later = |node: &str| {
        let node = format!("[[node]]\nid = \"later\"\ninputs.v = \"variable.weigh.bar\"\n{node}");
        with(&passed, "[\"refuse\"]", "[\"refuse\", \"later\"]") + &node
    };
    for (text, marked, why) in [
        (compared.clone(), "ad‸ds = ", "`weigh` compares `answer.effect` with \"adds\""),
        (reading("r = \"answer.kind\"", "r != \"push\""), "{ pu‸sh = {", "`answer.kind`"),
        (reading("r = \"answer.effect\", t = \"constant.TEAM\"", "r == t"), "ad‸ds = ", "`weigh`"),
        (later("type = 'expression'\ncondition = 'v == \"adds\"'"), "ad‸ds = ", "`later` compares"),
        (later("type = 'match'\ninput = 'v'\ncases.a.glob = ['a*']"), "ad‸ds = ", "has patterns"),
    ] {
        assert_refused(renamed(&mut editor, FLOW, &text, marked), why);
    }
    let other = renamed(&mut editor, FLOW, &compared, "rew‸rites = [");
    assert_eq!(other, Ok(compared.replace("rewrites", "new")));
}
