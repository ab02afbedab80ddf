use serde_json::json;

use super::client::{CURSOR, Editor, range};
use super::{FLOW, REVIEW, SHIP, TEST, WORKFLOW, with};
use crate::common::Dir;

/// The text to replace, what replaces it, names that must be offered, and names that must not.
type Case<'a> = (&'a str, &'a str, &'a [&'a str], &'a [&'a str]);

fn check(project: &Dir, path: &str, text: &str, cases: &[Case<'_>]) {
    let mut editor = Editor::start(project);
    for (old, new, wanted, unwanted) in cases {
        let offered = editor.completions(path, &with(text, old, new));
        let has = |name: &&str| offered.iter().any(|it| it == name);
        assert!(wanted.iter().all(has) && !unwanted.iter().any(has), "{new}: {offered:?}");
    }
}

#[test]
fn in_a_flow_only_what_fits_is_offered() {
    #[rustfmt::skip]
    let cases: &[Case<'_>] = &[
        ("\"tool.pre_call\"", "\"‸\"", &["save", "tool.pre_call"], &["deny"]),
        ("name = \"review\"", "name = \"‸\"", &["review"], &[]),
        ("[\"kind\"]", "[\"kind\", \"‸\"]", &["weigh", "refuse"], &["trigger"]),
        ("\"event.tool\"", "\"‸\"", &["event.tool", "constant.TEAM", "call.branch"], &["answer.kind", "editor.cursor"]),
        ("\"answer.effect\"", "\"ans‸\"",
         &["answer.kind", "answer.effect.probabilities.adds", "answer.asked", "result.weigh", "variable.weigh.bar"],
         &["answer.reach", "answer.asked.confidence"]),
        ("\"constant.SURE\"", "\"‸\"", &["constant.SURE"], &["constant.TEAM", "event.tool"]),
        ("sure > bar", "sure > ‸", &["sure", "bar", "is_set"], &["tool", "what"]),
        ("tool == \"bash\"", "‸", &["tool"], &["sure"]),
        ("{what}", "{‸}", &["what"], &["sure"]),
        ("{what}", "{{‸", &[], &["what"]),
        ("{failure_kind}", "{‸}", &["failure_message"], &["what"]),
        ("input = \"command\"", "input = \"‸\"", &["command"], &["args"]),
        ("rewrites = [", "‸\nrewrites = [", &["adds"], &["rewrites", "yes"]),
        ("unknown = []", "‸", &["unknown", "none"], &["push"]),
        ("{ no = [\"weigh\"] }", "{ no = [\"‸\"] }", &["weigh", "reach"], &["asked"]),
        ("action = \"deny\"", "action = \"deny\"\nnext.then = [\"‸\"]", &[], &["weigh"]),
        ("action = \"deny\"", "action = \"‸\"", &["deny", "wake"], &["remark", "ask_driver"]),
        ("note = \"Nö 🚀: the effect is {what}.\"", "‸", &["note"], &["text"]),
        ("{ text = \"{failure_kind}\" }", "{ ‸ }", &["text"], &["note"]),
        ("at_least = \"the repository\"", "at_least = \"‸\"", &["one branch"], &[]),
        ("type = \"noul\"", "type = \"‸\"", &["noul", "choice", "score", "expression", "action", "match"], &[]),
        ("threshold = \"constant.SURE\"", "‸", &["threshold", "label"], &["criteria", "instructions"]),
        ("shell = [\"git push\"]", "‸", &["shell", "glob", "except"], &[]),
        ("blocking = true", "blocking = ‸", &["true", "false"], &[]),
        ("budget_ms = 900", "‸", &["budget_ms", "enforce"], &["on"]),
        ("[node.params]", "[node.‸]", &["params", "next"], &["label", "inputs", "criteria"]),
        ("effect = { x", "‸\neffect = { x", &["trigger", "kind"], &["effect"]),
        ("# what", "# ‸", &[], &["id", "effect"]),
    ];
    check(&Dir::project(), FLOW, REVIEW, cases);
}

#[test]
fn half_typed_toml_still_gets_it() {
    #[rustfmt::skip]
    let cases: &[Case<'_>] = &[
        ("\"answer.effect.confidence\" }", "\"answer.‸", &["answer.asked"], &["answer.reach", "event.tool"]),
        ("\"answer.effect.confidence\" }", "answer.‸", &["answer.asked"], &[]),
        ("[\"kind\"]", "[\"‸", &["kind", "refuse"], &[]),
        ("[\"asked\", \"reach\"]", "[\"asked\", ‸", &["reach", "refuse"], &[]),
        ("\"tool.pre_call\"", "‸", &["save"], &[]),
        ("[layout]\neffect = { x = 1, y = 2 }", "[[‸", &["node", "layout"], &["flow"]),
        ("[layout]\neffect = { x = 1, y = 2 }", "[[node]]\n‸", &["id", "type"], &[]),
    ];
    let project = Dir::project();
    check(&project, FLOW, REVIEW, cases);
    let broken =
        with(REVIEW, "inputs = { command = \"event.command\" }", "inputs = { command = [\"ev");
    check(&project, FLOW, &broken, &[("\"answer.effect\"", "\"‸\"", &["answer.kind"], &[])]);
    check(&project, FLOW, "x", &[("x", "‸", &["flow", "node"], &[])]);
}

#[test]
fn an_item_replaces_its_own_word_and_brings_quotes_where_they_are_missing() {
    let mut editor = Editor::start(&Dir::project());
    let mut edit = |line: &str| {
        let marked = format!("[flow]\r\n{line}\r\n");
        let items = editor.ask("completion", FLOW, &marked, json!({}))["result"].take();
        items.as_array().unwrap().iter().find(|it| it["label"] == "save").unwrap()["textEdit"]
            .clone()
    };
    assert_eq!(edit("on = \"🚀‸x\""), json!({"range": range([1, 6, 1, 9]), "newText": "save"}));
    assert_eq!(edit("on = sa‸"), json!({"range": range([1, 5, 1, 7]), "newText": "\"save\""}));
}

/// The text comes from the tables of docs/catalogue.md, so a name that has no row there fails here.
#[test]
fn every_trigger_host_input_and_action_is_described() {
    let project = Dir::project();
    let (catalogue, mut editor) =
        (project.nav(&["flows", "catalogue"]).json(), Editor::start(&project));
    for trigger in catalogue["triggers"].as_array().unwrap() {
        let on = &trigger["name"];
        for rest in [
            "on = ‸".to_owned(),
            format!("on = {on}\ninputs.it = ‸"),
            format!("on = {on}\n[[node]]\naction = ‸"),
        ] {
            let items =
                editor.ask("completion", FLOW, &format!("[flow]\n{rest}"), json!({}))["result"]
                    .take();
            assert!(items[0].is_object());
            for item in items.as_array().unwrap() {
                let said = item["documentation"]["value"].as_str().unwrap_or_default();
                let is_described =
                    !said.is_empty() && !said.starts_with('\n') && !said.contains(".md");
                assert!(
                    is_described || item["label"].as_str().unwrap().starts_with("event."),
                    "{item}"
                );
            }
        }
    }
}

#[test]
fn in_a_workflow() {
    #[rustfmt::skip]
    let cases: &[Case<'_>] = &[
        ("initialState: plan", "initialState: ‸", &["plan", "check", "done"], &[]),
        ("target: done", "target: \"d‸", &["done"], &[]),
        ("target: check }", "target: ‸", &["done"], &[]),
        ("goal: Make a plan", "gu‸", &["guidance", "terminal"], &["transitions", "target"]),
        ("target: done", "‸", &["target", "actor"], &["executor"]),
        ("target: done", "actor: ‸", &["human"], &["done"]),
        ("command: \"true\"", "‸", &["command", "args"], &["kind"]),
        ("kind: expr", "kind: ‸", &["expr", "not"], &["cli"]),
        ("$.context.tries", "$.‸", &["$.context.tries", "$.context.summary"], &["$.arguments.summary"]),
        ("$.arguments.summary", "$‸", &["$.arguments.summary", "$.output.stdout"], &[]),
    ];
    check(&Dir::project(), WORKFLOW, SHIP, cases);
}

/// The keys that guide typing are listed apart from the reader's, which refuses any that it lacks.
#[test]
fn every_key_offered_in_a_workflow_is_one_that_the_validator_knows() {
    let mut editor = Editor::start(&Dir::project());
    let spots = [
        ("    initialState", "    ‸\n    initialState"),
        ("        goal", "        ‸\n        goal"),
        ("            target: done", "            ‸\n            target: done"),
        ("kind: cli", "‸, kind: cli"),
    ];
    for (old, new) in spots {
        let marked = with(SHIP, old, new);
        let mut keys = editor.completions(WORKFLOW, &marked);
        assert!(!keys.is_empty());
        keys.push("bogus".to_owned());
        for key in keys {
            editor.open(WORKFLOW, &marked.replace(CURSOR, &format!("{key}: ~")));
            let said = json!(editor.diagnostics(WORKFLOW)).to_string();
            assert_eq!(said.contains(&format!("`{key}`")), key == "bogus", "{said}");
        }
    }
}

#[test]
fn in_a_test_file() {
    let project = Dir::project();
    project.write(FLOW, REVIEW);
    #[rustfmt::skip]
    let cases: &[Case<'_>] = &[
        ("HERE", "‸", &["command", "verdict", "answers"], &["name"]),
        ("HERE", "verdict = \"‸", &["deny", "none"], &["log"]),
        ("HERE", "effects = [\"‸", &["wake"], &["deny"]),
        ("HERE", "flow = \"‸\"", &["review", "protect-nav"], &["navigator-default-save"]),
        ("HERE", "answers.review.‸", &["effect", "asked", "reach"], &["weigh"]),
        ("HERE", "answers = { review = { effect = \"‸", &["adds", "rewrites"], &[]),
        ("HERE", "inputs.call.‸", &["branch"], &["call.branch"]),
        ("HERE", "trigger = \"save\"\n[case.payload]\n‸", &["uri", "diff"], &["tool"]),
    ];
    check(&project, TEST, "[[case]]\nname = \"a\"\nHERE\n", cases);
}

#[test]
fn no_cut_of_a_file_crashes_a_request() {
    let mut editor = Editor::start(&Dir::project());
    for (path, text) in [(FLOW, REVIEW), (WORKFLOW, SHIP)] {
        for (at, _) in text.char_indices().step_by(17) {
            let (before, after) = text.split_at(at);
            editor.completions(path, &format!("{before}{CURSOR}"));
            let answer = editor.ask("hover", path, &format!("{CURSOR}{after}"), json!({}));
            assert!(answer.get("result").is_some(), "{answer}");
            editor.unread.clear();
        }
        for odd in ["[", "{ a = ", "a.", "- ", "\0", "\"", "\r"] {
            editor.completions(path, &format!("a = {}{CURSOR}", odd.repeat(5000)));
        }
    }
}
