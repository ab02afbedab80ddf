use nav_engine::edit::{self, Edit, Owner};
use nav_engine::{Event, Files, Set};
use proptest::prelude::*;
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use crate::support::{CATALOGUE, seeded};

/// Spells its tables in every way that TOML has.
const FLOW: &str = r#"# About this flow.

[flow]
version = 1
name    = "f"   # aligned
on = "tool.pre_call"
blocking = true
budget_ms = 0x320
start = ["kind"]

[constants]
LEAST = 0.75

[[node]]
id = "kind"
type = "match"
inputs.command = "event.command"
input = "command"
inputs.tool = "event.tool"

[node.cases.push]
shell = [
  "git push -f", # short
  # The long form.
  "git push --force",
]

[node.next]
push = ["asked"]
unknown = [] # on purpose

# Last, and after the wires.
[node.cases.wipe]
shell = ['rm -r']

# ---- decisions ----

# About asked.
[[node]]
id = "asked"
type = "noul"
instructions = """
Was it asked for?"""
threshold = "constant.LEAST"
inputs = { args = "event.args", kind = "answer.kind" }
next = { no = ["gate"] }

[[node]]
id = "gate"
type = "expression"
condition = 'p < least && "p" != "x" /* p */'
[node.inputs]
p = "answer.asked"
[node.assign]
least = "p * 2"
[node.next]
true = ["deny"]

[[node]]
id = "deny"
type = "action"
action = "deny"
inputs = { p = "answer.asked", least = "variable.gate.least" }
params = { note = "{p} is under {least}; {{p}}" }

[layout]
asked = { x = 1, y = 2 }
"#;

fn attempt(text: &str, edits: Value) -> Result<String, String> {
    let edits: Vec<Edit> = serde_json::from_value(edits).unwrap();
    edit::apply(text, &edits, &CATALOGUE).map_err(|refusal| refusal.0)
}

fn load(text: &str) -> Set {
    Set::load(Files::from([("f.toml".to_owned(), text.into())]), &CATALOGUE)
}

fn changed_lines(old: &str, new: &str) -> Vec<String> {
    let diff = TextDiff::from_lines(old, new);
    let changes = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
    changes.map(|change| format!("{}{}", change.tag(), change.value().trim_end())).collect()
}

/// The edit changes exactly `lines`, and leaves the flow valid.
#[track_caller]
fn changes(edit: Value, lines: &[&str]) {
    let edited = attempt(FLOW, json!([edit])).unwrap();
    assert_eq!(changed_lines(FLOW, &edited), lines);
    assert_eq!(load(&edited).diagnostics, []);
}

fn path(path: &str) -> Vec<&str> {
    path.split('.').collect()
}

fn set(at: &str, value: Value) -> Value {
    json!({"op": "set", "path": path(at), "value": value})
}

fn rename(at: &str, to: &str) -> Value {
    json!({"op": "rename", "path": path(at), "to": to})
}

fn remove(at: &str) -> Value {
    json!({"op": "remove", "path": path(at)})
}

fn connect(node: &str, port: &str, to: &str) -> Value {
    json!({"op": "connect", "from": {"node": node, "port": port}, "to": to})
}

fn add(kind: &str) -> Value {
    json!({"op": "add_node", "kind": kind})
}

#[test]
fn setting_what_is_there_changes_no_byte() {
    let same =
        [set("flow.budget_ms", json!(800)), set("node.kind.cases.wipe.shell", json!(["rm -r"]))];
    assert_eq!(attempt(FLOW, json!(same)).unwrap(), FLOW);
}

#[test]
fn a_value_keeps_its_spacing_and_comment() {
    let edited = attempt(FLOW, json!([set("flow.name", json!("g"))])).unwrap();
    assert_eq!(
        changed_lines(FLOW, &edited),
        [r#"-name    = "f"   # aligned"#, r#"+name    = "g"   # aligned"#]
    );
    changes(
        json!({"op": "set_constant", "name": "LEAST", "value": {"Float": 1}}),
        &["-LEAST = 0.75", "+LEAST = 1.0"],
    );
}

#[test]
fn a_new_key_is_spelt_as_its_neighbours_are() {
    changes(set("node.kind.inputs.url", json!("event.args")), &[r#"+inputs.url = "event.args""#]);
    changes(set("node.gate.inputs.t", json!("event.tool")), &[r#"+t = "event.tool""#]);
    changes(
        connect("asked", "yes", "gate"),
        &[r#"-next = { no = ["gate"] }"#, r#"+next = { no = ["gate"], yes = ["gate"] }"#],
    );
    let edited =
        attempt(FLOW, json!([set("node.kind.cases.last", json!({"glob": ["x"]}))])).unwrap();
    assert!(
        edited.contains("shell = ['rm -r']\n\n[node.cases.last]\nglob = [\"x\"]\n"),
        "{edited}"
    );
}

#[test]
fn items_of_a_list_keep_their_lines_and_comments() {
    let patterns = |list| set("node.kind.cases.push.shell", list);
    changes(patterns(json!(["git push -f", "git push --force", "x"])), &[r#"+  "x","#]);
    changes(patterns(json!(["git push -f", "x", "git push --force"])), &[r#"+  "x","#]);
    changes(patterns(json!(["git push --force"])), &[r#"-  "git push -f", # short"#]);
    changes(
        patterns(json!(["git push -f"])),
        &["-  # The long form.", r#"-  "git push --force","#],
    );
    changes(
        connect("kind", "unknown", "deny"),
        &["-unknown = [] # on purpose", r#"+unknown = ["deny"] # on purpose"#],
    );
}

#[test]
fn comments_stay_with_their_items_through_any_change_of_a_list() {
    let (old, ends) = (FLOW.find("shell = [\n").unwrap(), FLOW.find("\n\n[node.next]").unwrap());
    let with = |list: &str| FLOW.replace(&FLOW[old..ends], &format!("shell = {list}"));
    let edited = |list: &str, items: &[&str]| {
        attempt(&with(list), json!([set("node.kind.cases.push.shell", json!(items))])).unwrap()
    };
    let spelt = |lines: &[&str]| format!("[\n  {}\n]", lines.join("\n  "));
    let (npm, make) = ("\"npm publish\", # CI", "# Above.\n  \"make deploy\", # production");
    let cases: [(&[&str], &[&str]); 6] = [
        (&["x", "npm publish", "make deploy"], &["\"x\",", npm, make]),
        (
            &["x", "npm publish", "y", "make deploy", "z"],
            &["\"x\",", npm, "\"y\",", make, "\"z\","],
        ),
        (&["make deploy", "npm publish"], &[make, npm]),
        (&["make deploy", "x"], &[make, "\"x\","]),
        (&["x", "npm pack", "make deploy"], &["\"x\",", "\"npm pack\", # CI", make]),
        (&["npm publish", "x"], &[npm, "# Above.\n  \"x\", # production"]),
    ];
    for (items, lines) in cases {
        assert_eq!(edited(&spelt(&[npm, make]), items), with(&spelt(lines)), "{items:?}");
    }
    assert_eq!(
        edited("[\"a\", # one\n  \"b\" # two\n]", &["a", "x", "b", "y"]),
        with("[\"a\", # one\n  \"x\",\n  \"b\", # two\n  \"y\"\n]")
    );
    assert_eq!(edited(r#"["a", "b", "c"]"#, &["c", "a", "b"]), with(r#"["c", "a", "b"]"#));
}

#[test]
fn renaming_reaches_every_use_and_nothing_else() {
    changes(
        rename("node.asked", "wanted"),
        &[
            r#"-push = ["asked"]"#,
            r#"+push = ["wanted"]"#,
            r#"-id = "asked""#,
            r#"+id = "wanted""#,
            r#"-p = "answer.asked""#,
            r#"+p = "answer.wanted""#,
            r#"-inputs = { p = "answer.asked", least = "variable.gate.least" }"#,
            r#"+inputs = { p = "answer.wanted", least = "variable.gate.least" }"#,
            "-asked = { x = 1, y = 2 }",
            "+wanted = { x = 1, y = 2 }",
        ],
    );
    changes(
        rename("node.kind.cases.push", "force"),
        &[
            "-[node.cases.push]",
            "+[node.cases.force]",
            r#"-push = ["asked"]"#,
            r#"+force = ["asked"]"#,
        ],
    );
    let uses = [
        ("node.gate.inputs.p", r#"'q < least && "p" != "x" /* p */'"#),
        ("node.gate.inputs.p", r#"least = "q * 2""#),
        ("node.deny.inputs.p", "{q} is under {least}; {{p}}"),
        ("node.gate.assign.least", r#"least = "variable.gate.q" }"#),
        ("node.kind.inputs.command", "inputs.q = \"event.command\"\ninput = \"q\"\ninputs.tool"),
        ("constants.LEAST", r#"threshold = "constant.q""#),
    ];
    for (at, expected) in uses {
        let edited = attempt(FLOW, json!([rename(at, "q")])).unwrap();
        assert!(edited.contains(expected), "{at}: {edited}");
        assert_eq!(load(&edited).diagnostics, [], "{at}");
    }
}

#[test]
fn a_name_that_is_taken_or_malformed_is_refused() {
    for (at, to, why) in [
        ("node.asked", "gate", "is taken"),
        ("node.asked", "trigger", "is taken"),
        ("node.kind.cases.push", "none", "is taken"),
        ("node.gate.inputs.p", "least", "is taken"),
        ("node.asked", "a b", "cannot be a name"),
        ("node.nobody", "x", "there is no node"),
    ] {
        assert!(attempt(FLOW, json!([rename(at, to)])).unwrap_err().contains(why), "{at} {to}");
    }
}

#[test]
fn a_node_goes_with_its_wires_and_its_own_comment() {
    let edited = attempt(FLOW, json!([remove("node.asked")])).unwrap();
    assert!(edited.contains("push = []") && edited.contains("# ---- decisions ----\n\n[[node]]"));
    assert!(!edited.contains("About asked") && !edited.contains("x = 1"), "{edited}");

    let all = ["kind", "asked", "gate", "deny"].map(|id| remove(&format!("node.{id}")));
    let empty = attempt(FLOW, json!(all)).unwrap();
    let again = attempt(&empty, json!([add("log"), connect("trigger", "event", "log")])).unwrap();
    assert_eq!(load(&again).diagnostics, []);
}

#[test]
fn cases_can_change_places() {
    let raise = json!({"op": "raise", "path": path("node.kind.cases.wipe")});
    let set = load(&attempt(FLOW, json!([raise])).unwrap());
    let ports = set.members[0].definition.as_ref().unwrap().nodes[0].ports();
    assert_eq!(ports, ["wipe", "push", "none", "unknown"]);
}

#[test]
fn every_new_node_is_valid_once_it_is_wired() {
    for kind in ["match", "expression", "noul", "choice", "score", "log", "ask_captain"] {
        let edit =
            json!({"op": "add_node", "kind": kind, "from": {"node": "asked", "port": "yes"}});
        let edited = attempt(FLOW, json!([edit])).unwrap();
        assert_eq!(load(&edited).diagnostics, [], "{edited}");
        let lost = changed_lines(FLOW, &edited).into_iter().filter(|line| line.starts_with('-'));
        assert_eq!(lost.collect::<Vec<_>>(), [r#"-next = { no = ["gate"] }"#]);
    }
}

#[test]
fn a_wire_that_breaks_a_rule_is_refused_even_beside_other_mistakes() {
    let untidy =
        attempt(FLOW, json!([add("ask_captain"), add("noul"), remove("node.gate.inputs.p")]));
    let untidy = untidy.unwrap();
    for (wire, why) in [
        (connect("gate", "false", "kind"), "form a loop"),
        (connect("deny", "then", "noul"), "leads only to actions"),
        (connect("gate", "true", "ask_captain"), "two verdicts"),
        (connect("gate", "true", "deny"), "already"),
        (connect("gate", "maybe", "deny"), "no port `maybe`"),
        (connect("gate", "true", "trigger"), "starts at the trigger"),
    ] {
        let refusal = attempt(&untidy, json!([wire])).unwrap_err();
        assert!(refusal.contains(why), "{refusal}");
    }
    attempt(&untidy, json!([connect("gate", "false", "ask_captain")])).unwrap();
}

#[test]
fn an_edit_that_would_make_the_flow_unreadable_is_refused() {
    assert!(attempt(FLOW, json!([remove("flow.on")])).unwrap_err().contains("missing"));
    assert!(
        attempt(FLOW, json!([set("flow.name.x", json!(1))])).unwrap_err().contains("not a table")
    );
}

#[test]
fn only_what_is_upstream_is_in_scope() {
    let set = load(FLOW);
    let definition = set.members[0].definition.as_ref().unwrap();
    let outputs = |owner| {
        let offers = edit::in_scope(definition, &CATALOGUE, owner).into_iter();
        let references: Vec<_> = offers.map(|offer| offer.reference).collect();
        assert!(
            references.contains(&"event.tool".into())
                && references.contains(&"constant.LEAST".into())
        );
        let is_output =
            |it: &String| ["answer", "result", "variable"].iter().any(|of| it.starts_with(of));
        references.into_iter().filter(is_output).collect::<Vec<_>>()
    };
    assert!(outputs(Owner::Flow).is_empty() && outputs(Owner::Fallback).is_empty());
    assert_eq!(outputs(Owner::Node("asked")), ["answer.kind"]);
    assert_eq!(
        outputs(Owner::Node("deny")),
        ["answer.kind", "answer.asked", "result.gate", "variable.gate.least"]
    );
}

#[test]
fn the_state_is_previewed_for_a_node_that_nothing_leads_to() {
    let set = load(&FLOW.replace(r#"push = ["asked"]"#, ""));
    let definition = set.members[0].definition.as_ref().unwrap();
    let fields = &CATALOGUE.trigger("tool.pre_call").unwrap().payload_fields;
    let event = Event::new("tool.pre_call", fields, json!({"tool": "t", "args": {"a": 1}}));
    assert_eq!(
        edit::state_preview(definition, "asked", None, &event, &CATALOGUE).unwrap(),
        "args = {\"a\":1}\nkind = \"<answer.kind>\""
    );
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn edits_and_their_opposites_give_the_text_back(choices in prop::collection::vec(0..6_usize, 1..5)) {
        let pairs = [
            (rename("node.gate", "other"), rename("node.other", "gate")),
            (add("match"), remove("node.match")),
            (set("node.deny.inputs.t", json!("event.tool")), remove("node.deny.inputs.t")),
            (set("node.kind.label", json!("\"]\n#")), remove("node.kind.label")),
            (set("flow.start", json!(["deny", "kind"])), set("flow.start", json!(["kind"]))),
            (json!({"op": "place", "id": "deny", "at": {"x": 1.5, "y": -3}}), remove("layout.deny")),
        ];
        let mut chosen = choices;
        chosen.sort_unstable();
        chosen.dedup();
        let (there, back): (Vec<_>, Vec<_>) = chosen.iter().map(|index| pairs[*index].clone()).unzip();
        let edited = attempt(FLOW, json!(there)).unwrap();
        prop_assert_ne!(&edited, FLOW);
        prop_assert_eq!(attempt(&edited, json!(back)).unwrap(), FLOW);
    }
}
