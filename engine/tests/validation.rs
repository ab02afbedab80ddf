//! Every validation code and limit, and where each mistake is shown.

use nav_engine::set::{normalise, templates_named};
use nav_engine::{Catalogue, Set, mermaid};
use serde_json::{Value, json};

use crate::support::*;

const TOOL: &str = r#"tool = "event.tool""#;

fn sample() -> String {
    guard(
        "which",
        "when = 'tool == \"bash\"'\ninputs = { tool = \"event.tool\" }\n[constants]\nMIN = 0.5",
    ) + &choice("which", TOOL, r#"write = ["sure"], read = ["far"]"#)
        + &noul("sure", r#"args = "event.args""#, r#"no = ["no"]"#)
        + &score("far", TOOL, r#"at_least = ["calc"]"#)
        + &expression("calc", r#"n = "answer.far""#, r#"true = ["note"]"#, "n > 1")
        + &verdict("no", "deny")
        + &log("note", r#"kind = "answer.which""#, "it is {kind}")
}

fn codes_of(set: &Set) -> String {
    set.diagnostics.iter().map(|found| found.code.to_string()).collect::<Vec<_>>().join(" ")
}

fn codes(text: &str) -> String {
    codes_of(&load(text))
}

fn edited(&(old, new): &(&str, &str)) -> String {
    codes(&edit(&sample(), old, new))
}

fn many(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn each_mistake_has_its_code() {
    let note = r#"kind = "answer.which""#;
    let rows = [
        (("version = 1", "version = 1"), ""),
        (("version = 1", "version = = 1"), "parse"),
        (("version = 1", "version = \"1\""), "parse"),
        (("version = 1\n", ""), "parse"),
        (("version = 1", "version = 1\nenforced = false"), "parse"),
        (("[constants]", "[constant]"), "parse"),
        (("MIN = 0.5", "MIN = [1]"), "parse"),
        (("\"noul\"", "\"bool\""), "parse"),
        (("threshold = 0.5", "threshold = 0.5\nlevels = []"), "parse"),
        (("params = { note = \"no\" }", ""), "parse"),
        (("version = 1", "version = 2"), "schema"),
        (("name = \"f\"", "name = \"F\""), "schema"),
        (("name = \"f\"", "name = \"g\""), "schema"),
        (("MIN = 0.5", "MIN = inf"), "schema"),
        (("MIN = 0.5", "1st = 0.5"), "schema"),
        (("args = ", "a-b = "), "schema"),
        (("threshold = 0.5", "threshold = 1.01"), "schema"),
        (("threshold = 0.5", "threshold = nan"), "schema"),
        (("threshold = 0.5", "threshold = 1"), ""),
        (("threshold = 0.5", "threshold = \"constant.MIN\""), ""),
        (("threshold = 0.5", "threshold = \"constant.MAX\""), "schema"),
        (("\"Else\"", "\"\""), "schema"),
        (("other =", "a-b ="), "schema"),
        (("\"disk\"", "\"file\""), "schema"),
        (("[\"file\", \"folder\", \"disk\"]", "[\"folder\"]"), "schema"),
        (("at_least = \"folder\"", "at_least = \"dir\""), "schema"),
        (("args = \"event.args\"", ""), "schema"),
        (("[constants]", "[layout]\ngone = { x = 1, y = 2 }\n[constants]"), "schema"),
        (("[constants]", "[layout]\nsure = { x = inf, y = 2 }\n[constants]"), "schema"),
        (("[constants]", "[layout]\ntrigger = { x = 1, y = 2.5 }\n[constants]"), ""),
        (
            ("[constants]", "[fallback.inputs]\nfailure_kind = \"event.tool\"\n[constants]"),
            "schema",
        ),
        (("blocking = true", "blocking = false"), "schema action_not_allowed"),
        (("budget_ms = 800", ""), "limit"),
        (("budget_ms = 800", "budget_ms = 0"), "limit"),
        (("budget_ms = 800", "budget_ms = 2000"), ""),
        (("budget_ms = 800", "budget_ms = 2001"), "limit"),
        (("tool.pre_call", "tool.precall"), "unknown_trigger"),
        (("[\"which\"]", "[\"which\", \"gone\"]"), "unknown_node"),
        (("no = [\"no\"]", "no = [\"no\", \"gone\"]"), "unknown_node"),
        (("no = [\"no\"]", "false = [\"no\"]"), "unknown_port"),
        (("true = [\"note\"]", "true = [\"note\"], false = [\"far\"]"), "cycle"),
        (("no = [\"no\"]", ""), "unreachable"),
        (("event.args", "event.argv"), "unknown_input"),
        (("event.args", "event.args.command"), "unknown_input"),
        (("event.args", "turn.summary"), "unknown_input"),
        (("event.args", "constant.MAX"), "unknown_input"),
        ((note, "kind = \"answer.which.probabilities.read\""), ""),
        ((note, "kind = \"answer.which.probabilities.0\""), "unknown_input"),
        ((note, "kind = \"answer.far.probabilities.2\""), ""),
        ((note, "kind = \"answer.far.probabilities.3\""), "unknown_input"),
        ((note, "kind = \"answer.calc\""), "unknown_input"),
        ((note, "kind = \"result.calc\""), ""),
        ((note, "kind = \"answer.sure\""), "not_upstream"),
        ((note, "kind = \"answer.gone\""), "unknown_input not_upstream"),
        (("n = \"answer.far\"", "n = \"result.calc\""), "not_upstream"),
        ((TOOL, "tool = \"answer.which\""), "not_upstream"),
        (("event.args", "screen.shot"), "image_unsupported"),
        ((note, "kind = \"screen.shot\""), ""),
        (("n > 1", "n + 1"), "expression"),
        (("'''n > 1'''", "'true'\nassign = { n = '1' }"), "expression"),
        (("'''n > 1'''", "'true'\nassign = { 'a b' = '1' }"), "expression"),
        (("'''n > 1'''", "'true'\nassign = { a = 'b', b = '1' }"), "expression"),
        (("{kind}", "{kind"), "template"),
        (("{kind}", "{ kind }"), "template"),
        (("{kind}", "{{kind}"), "template"),
        (("threshold = 0.5", "threshold = 0.5\nstate_template = \"gone.md\""), "template"),
        (("\"deny\"", "\"refuse\""), "unknown_action"),
        (("\"deny\"", "\"ask_driver\""), ""),
        (("{kind}", "{tool}"), "invalid_parameter"),
        (("note = \"no\"", ""), "invalid_parameter"),
        (("note = \"no\"", "note = \"no\", more = 1"), "invalid_parameter"),
        (("note = \"no\"", "note = 1"), "invalid_parameter"),
        (("note = \"no\"", "note = { ref = \"gone\" }"), "invalid_parameter"),
        (("'it is {kind}'", "{ ref = \"kind\" }"), ""),
    ];
    table(&rows, edited);
}

#[test]
fn mistakes_in_the_shape_of_a_flow_have_their_codes() {
    let note = || log("a", "", "x");
    let on = |trigger, text: String| edit(&text, "tool.pre_call", trigger);
    let count = |params: &str| {
        let own = format!("action = \"count\"\nparams = {{ {params} }}");
        guard("a", "") + &node("a", "action", "n = \"event.size\"", "", &own)
    };
    let fork = |next| {
        guard("q", "") + &noul("q", TOOL, next) + &verdict("a", "deny") + &verdict("b", "deny")
    };
    let deny = r#"action = "deny", params = { note = "" }"#;
    let rows = [
        (guard("", "") + &note(), "schema unreachable"),
        (guard("a", "") + &note() + &note(), "schema unreachable"),
        (guard("trigger", "") + &log("trigger", "", "x"), "schema"),
        (guard("a-b", "") + &log("a-b", "", "x"), "schema"),
        (on("turn.end", guard("a", "") + &note()), "schema"),
        (on("message.received", guard("a", "") + &verdict("a", "deny")), "action_not_allowed"),
        (
            guard("a", "")
                + &edit(&note(), "next = {", "next = { then = [\"q\"]")
                + &noul("q", TOOL, ""),
            "schema",
        ),
        (format!("node = []\n{}", guard("a", "")), "limit"),
        (count("by = 1, weight = 2"), ""),
        (count("by = 1.0"), "invalid_parameter"),
        (count("by = { ref = \"n\" }"), ""),
        (count("by = 1, weight = { ref = \"n\" }"), "invalid_parameter"),
        (fork(r#"yes = ["a"], no = ["b"]"#), ""),
        (fork(r#"yes = ["a", "b"]"#), "conflicting_verdicts"),
        (
            guard("a", &format!("[fallback]\non_failure = {{ {deny}, then = {{ {deny} }} }}"))
                + &note(),
            "conflicting_verdicts",
        ),
    ];
    table(&rows, |text| codes(text));
}

#[test]
fn each_limit_is_exact() {
    type Build<'a> = &'a dyn Fn(usize) -> String;
    let sized = |old: &'static str| move |n: usize| edit(&sample(), old, &"x".repeat(n));
    let ids = |n| many(n, " ", |i| format!("n{i}"));
    let chain = |n: usize| {
        let next =
            |i: usize| if i + 1 < n { format!("yes = [\"n{}\"]", i + 1) } else { String::new() };
        guard("n0", "") + &many(n, "", |i| noul(&format!("n{i}"), TOOL, &next(i)))
    };
    let fallback = |n| {
        let links = many(n, ", then = ", |_| r#"{ action = "log", params = { text = "" }"#.into());
        guard("a", &format!("[fallback]\non_timeout = {links}{}", " }".repeat(n)))
            + &log("a", "", "")
    };
    let more = |old: &'static str, had: usize, item: fn(usize) -> String| {
        move |n: usize| edit(&sample(), old, &format!("{old}, {}", many(n - had, ", ", item)))
    };
    let limits: [(&str, usize, &str, Build<'_>); 13] = [
        ("nodes", 64, "limit", &|n| {
            guard(&ids(n), "") + &many(n, "", |i| log(&format!("n{i}"), "", ""))
        }),
        ("decisions", 16, "limit", &chain),
        ("fallback", 4, "limit", &fallback),
        ("instructions", 4096, "limit", &sized("Is it?")),
        ("text", 16_384, "limit", &sized("it is {kind}")),
        ("option", 4096, "schema", &sized("Else")),
        ("level", 4096, "schema", &sized("disk")),
        ("label", 128, "limit", &|n| sample() + &format!("label = \"{}\"", "x".repeat(n))),
        ("file", 262_144, "limit", &|n| sample() + &"#".repeat(n - sample().len())),
        ("inputs", 16, "limit", &more("\"event.args\"", 1, |i| format!("a{i} = \"event.tool\""))),
        ("options", 16, "schema", &more("\"Else\"", 3, |i| format!("o{i} = \"x\""))),
        ("levels", 10, "schema", &more("\"disk\"", 3, |i| format!("\"{i}\""))),
        ("assignments", 16, "limit", &|n| {
            let assign = many(n, ", ", |i| format!("v{i} = '1'"));
            edit(&sample(), "'''n > 1'''", &format!("'true'\nassign = {{ {assign} }}"))
        }),
    ];
    for (what, most, code, build) in limits {
        assert_eq!([codes(&build(most)), codes(&build(most + 1))], ["", code], "{what}");
    }
}

#[test]
fn a_search_of_too_many_combinations_is_a_limit() {
    let nodes = |n| many(n, "", |i| expression(&format!("n{i}"), "", "", "true"));
    let of = |n| codes(&(guard(&many(n, " ", |i| format!("n{i}")), "") + &nodes(n)));
    assert_eq!([of(15), of(40)], ["", "limit"]);
}

#[test]
fn a_set_holds_64_flows() {
    let of = |count: usize| {
        let file =
            |i| (format!("f{i}.toml"), edit(&sample(), "\"f\"", &format!("\"f{i}\"")).into_bytes());
        codes_of(&Set::load((0..count).map(file).collect(), &CATALOGUE))
    };
    assert_eq!([of(64), of(65)], ["", "limit"]);
}

#[test]
fn state_templates_are_checked() {
    let (fits, too_long) = ("x".repeat(65_536), "x".repeat(65_537));
    let rows = [
        (("s.md", "{{args}} {{{{ }}}}"), ""),
        (("s.md", "{args}"), "template"),
        (("s.md", "{{ args }}"), "template"),
        (("s.md", "{{tool}}"), "template"),
        (("d/s.md", "x"), "template"),
        (("..", "x"), "template"),
        (("s.md", &*fits), ""),
        (("s.md", &*too_long), "limit"),
    ];
    let with = |name: &str| {
        edit(&sample(), "threshold", &format!("state_template = \"{name}\"\nthreshold"))
    };
    table(&rows, |&(name, text)| {
        codes_of(&load_with(&[("f.toml", &with(name)), (name, text)], &CATALOGUE))
    });
    assert_eq!(templates_named(with("s.md").as_bytes()), ["s.md"]);
    assert!(templates_named(with("../s.md").as_bytes()).is_empty());
}

#[test]
fn common_mistakes_are_underlined_with_a_hint() {
    let rows = [
        (("tool ==", "event.tool =="), "event.tool", "flow.when", "write its alias, `tool`"),
        (
            ("tool ==", "event.url =="),
            "event.url",
            "flow.when",
            "declare `url = \"event.url\"` in [flow.inputs]",
        ),
        (("== \"bash\"", "in [\"bash\"]"), "in", "flow.when", "there is no `in [...]`"),
        (("== \"bash\"", "= \"bash\""), "=", "flow.when", "`==`"),
        (("args = \"event.args\"", ""), "{  }", "node[sure].inputs", "give it evidence"),
        (("event.args", "event.argz"), "\"event.argz\"", "node[sure].inputs.args", "`event.args`"),
        (("threshold", "treshold"), "treshold", "node[sure].treshold", "`threshold`"),
        (("[\"no\"]", "[\"no\", \"nose\"]"), "\"nose\"", "node[sure].next.no", "`note`"),
        (
            ("{kind}", "é {tool}"),
            "tool",
            "node[note].params.text",
            "declare `tool = \"event.tool\"`",
        ),
        (("[constants]", "<<<<<<< HEAD\n[constants]"), "<<<<<<<", "", "finish the merge"),
    ];
    for ((old, new), underlined, path, hint) in rows {
        let text = edit(&sample(), old, new);
        let set = load(&text);
        let [found] = set.diagnostics.as_slice() else { panic!("{new}: {:#?}", set.diagnostics) };
        assert_eq!((&text[found.span.clone().unwrap()], found.path.as_str()), (underlined, path));
        assert!(found.hint.as_ref().is_some_and(|given| given.contains(hint)), "{found:#?}");
        let line = text.lines().nth(found.line.unwrap() - 1).unwrap();
        let from_column: String = line.chars().skip(found.column.unwrap() - 1).collect();
        assert!(from_column.starts_with(underlined), "{found:#?}");
    }
}

#[test]
fn mistakes_accumulate_in_file_order() {
    let text = [("800", "0"), ("event.args", "event.x"), ("n > 1", "n >"), ("\"deny\"", "\"ban\"")]
        .iter()
        .fold(sample(), |text, (old, new)| edit(&text, old, new));
    let set = load(&text);
    assert_eq!(codes_of(&set), "limit unknown_input expression unknown_action");
    assert_eq!(set.diagnostics[1].node_id.as_deref(), Some("sure"));
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let clean = edit(&sample(), "\"Is it?\"", "\"\"\"Is\nit?\"\"\"");
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(normalise(saved.as_bytes()), clean.as_bytes());
    assert_eq!(normalise("\u{feff}\u{feff}a\rb\r\r\n".as_bytes()), "\u{feff}a\rb\r\n".as_bytes());
    let utf16: Vec<u8> = clean.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let set = Set::load([("f.toml".to_owned(), utf16)].into(), &CATALOGUE);
    assert!(set.diagnostics[0].message.contains("UTF-8"), "{:?}", set.diagnostics);
    let catalogue = format!("\u{feff}{}", CATALOGUE_JSON.replace('\n', "\r\n"));
    Catalogue::from_json("c", catalogue.as_bytes()).unwrap();
}

#[test]
fn no_truncation_of_a_flow_panics_or_passes_in_silence() {
    let text = edit(&sample(), "Is it?", "é😀");
    for end in (0..text.find("text = 'it").unwrap()).filter(|end| text.is_char_boundary(*end)) {
        assert!(!load(&text[..end]).is_valid(), "{}", &text[..end]);
    }
}

#[test]
fn catalogues_are_checked_and_can_only_lower_limits() {
    let with = |pointer: &str, value: &Value| {
        let mut catalogue: Value = serde_json::from_str(CATALOGUE_JSON).unwrap();
        *catalogue.pointer_mut(pointer).unwrap() = value.clone();
        Catalogue::from_json("c", catalogue.to_string().as_bytes())
    };
    let rows = [
        (("/version", json!(2)), "schema"),
        (("/limits", json!({"node": 1})), "parse"),
        (("/limits", json!({"nodes": 0})), "limit"),
        (("/limits", json!({"concurrent_calls": 0})), "limit"),
        (("/inputs/0/name", json!("session.notes")), "schema"),
        (("/inputs/0/triggers", json!(["gone"])), "unknown_trigger"),
        (("/actions/0/priority", Value::Null), "schema"),
        (("/actions/0/kind", json!("effect")), "schema"),
        (("/actions/0/allowed_triggers", json!([])), "action_not_allowed"),
        (("/triggers/1/allowed_actions", json!(["log"])), "action_not_allowed"),
    ];
    table(&rows, |(pointer, value)| with(pointer, value).unwrap_err()[0].code.to_string());
    let lowered = with("/limits", &json!({"nodes": 5, "input_bytes": 1 << 20})).unwrap();
    assert_eq!(lowered.limits.input_bytes, 32_768);
    assert_eq!(codes_of(&load_with(&[("f.toml", &sample())], &lowered)), "limit");
}

#[test]
fn a_chart_shows_nodes_and_wires_with_text_as_text() {
    let text = guard("end", "")
        + &matcher("end", "event.url", r#"hit = ["no"]"#, "hit = { glob = ['x'] }")
        + &verdict("no", "deny")
        + "label = '\"]; <b>'";
    let chart = mermaid::draw(load(&text).members[0].definition.as_ref().unwrap());
    let expected = [
        "flowchart LR",
        "  trigger([\"tool.pre_call\"])",
        "  n0[/\"end<br>event.url\"/]",
        "  n1[\"#34;#93;#59; #60;b#62;<br>deny\"]",
        "  trigger --> n0",
        "  n0 -->|\"hit\"| n1",
    ];
    assert_eq!(chart.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_flow_in_the_reference_does_what_it_says() {
    let page = include_str!("../../docs/flow-format.md");
    let text = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let flow = only_flow(&load_with(&[("protect-history.toml", text)], &CATALOGUE));
    let rows = [
        ("git push -f", "deny Refused (force_push). Ask the Captain first."),
        ("git clean -fd", "deny Refused (clean). Ask the Captain first."),
        ("git clean -fdn", ""),
        ("$CMD", "ask_captain This command cannot be read before it runs."),
    ];
    table(&rows, |command| proposed(&finish(&flow, &bash(command), &json!({}))).concat());
}
