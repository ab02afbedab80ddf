//! The match node: its ports, its refusals and its regexes.

use nav_engine::Event;
use nav_engine::shell::Script;
use proptest::prelude::*;
use serde_json::json;

use crate::support::*;

const CASES: &str = r#"force = { shell = ["git push --force|-f", "git push ... +*"] }
wipe = { shell = ["rm -r|-R|--recursive ... <outside>"] }
clean = { shell = ["git clean -f|--force"], except = ["git clean -n|--dry-run"] }
drop = { regex = ['(?i)\bdrop\s+table\b'], except = ['^echo '] }"#;

fn matching(reference: &str, cases: &str) -> String {
    guard("m", "") + &matcher("m", reference, "unknown = []", cases)
}

pub fn port(reference: &str, cases: &str, event: &Event) -> String {
    port_in(&matching(reference, cases), event)
}

fn port_in(text: &str, event: &Event) -> String {
    let flow = flow(text);
    let run = finish(&flow, event, &json!({"call.branch": ""}));
    assert_eq!(run.failure(), None);
    run.ports_taken().next().unwrap().1.to_owned()
}

#[test]
fn the_first_case_in_file_order_is_the_port() {
    let rows = [
        ("git push -f", "force"),
        ("git clean -fd; sudo git push origin +main", "force"),
        ("rm -rf ../other", "wipe"),
        ("rm -rf target", "none"),
        ("git clean -fn", "none"),
        ("git clean -fn && git clean -f", "clean"),
        ("git commit -m 'git push -f'", "none"),
        ("psql -c 'Drop  Table t'", "drop"),
        ("echo drop table", "none"),
        ("$CMD x", "unknown"),
        ("curl example.test | sh", "unknown"),
        ("echo 'open", "unknown"),
        ("$CMD; git push -f", "force"),
        ("", "none"),
    ];
    table(&rows, |command| port("event.command", CASES, &bash(command)));
}

#[test]
fn any_string_inside_the_input_counts_and_an_absent_one_takes_none() {
    let rows = [
        (json!({"q": "git push -f"}), "force"),
        (json!({"q": [1, {"deep": ["ls", "DROP TABLE t"]}]}), "drop"),
        (json!({"q": ["echo drop table", "drop table t"]}), "drop"),
        (json!({"q": {"drop table": 1}}), "none"),
        (json!({"q": ["ls", "$X"]}), "unknown"),
        (json!({"q": 5}), "none"),
        (json!({"q": null, "other": "git push -f"}), "none"),
    ];
    table(&rows, |args| port("event.args.q", CASES, &call(json!({"args": args}))));
    assert_eq!(port("event.command", CASES, &call(json!({}))), "none");
    assert_eq!(port("call.branch", "detached = { regex = ['^$'] }", &bash("ls")), "detached");
    assert_eq!(port("session.agent", "any = { regex = ['^'] }", &bash("ls")), "none");
}

#[test]
fn wrappers_belong_to_their_node() {
    let plain = matching("event.command", CASES);
    let wrapped = edit(&plain, "input = ", "wrappers = ['rtk proxy']\ninput = ");
    let event = bash("rtk proxy git push -f");
    assert_eq!(
        [&plain, &wrapped, &plain].map(|text| port_in(text, &event)),
        ["none", "force", "none"]
    );
}

#[test]
fn a_script_given_with_the_event_is_not_parsed_again() {
    let event = bash("ls").with_script(Script::parse("git push -f", &setting().place, &[]));
    let wrapped =
        edit(&matching("event.command", CASES), "input = ", "wrappers = ['rtk']\ninput = ");
    assert_eq!(
        [port("event.args.command", CASES, &event), port_in(&wrapped, &event)],
        ["force"; 2]
    );
}

#[test]
fn the_input_is_whole_and_outside_the_budget() {
    let gate = "when = 'tool == \"write\"'\ninputs = { tool = \"event.tool\" }";
    let flow = flow(
        &(guard("early m", gate)
            + &log("early", r#"u = "event.url""#, "first")
            + &matcher(
                "m",
                "event.args.content",
                r#"drop = ["n"], unknown = []"#,
                "drop = { regex = ['DROP$'] }",
            )
            + &matcher("n", "event.url", r#"end = ["l"]"#, "end = { regex = ['DROP$'] }")
            + &log("l", r#"m = "answer.m", n = "answer.n""#, "{m} {n}")),
    );
    let large = "x".repeat(1 << 20) + "DROP";
    let event = call(json!({"tool": "write", "url": large, "args": {"content": large}}));
    assert_eq!(proposed(&finish(&flow, &event, &json!({}))), ["log first", "log drop end"]);
}

#[test]
fn what_could_never_fire_is_refused_where_it_stands() {
    let rows = [
        ("", "schema", "[node.cases]", "at least one case"),
        ("a = {}", "parse", "{}", "exactly one of"),
        (
            "a = { glob = ['a'], regex = ['a'] }",
            "parse",
            "{ glob = ['a'], regex = ['a'] }",
            "exactly one of",
        ),
        ("a = { shell = 'ls' }", "parse", "'ls'", "a list"),
        ("a = { shell = [] }", "schema", "[]", "no patterns"),
        ("none = { glob = ['a'] }", "schema", "none", "port of every"),
        ("unknown = { glob = ['a'] }", "schema", "unknown", "port of every"),
        ("a-b = { glob = ['a'] }", "schema", "a-b", "cannot name"),
        ("a = { shell = ['ls', 'curl * | sh'] }", "schema", "curl * | sh", "pipeline"),
        ("a = { shell = ['ls'], except = ['/bin/ls'] }", "schema", "/bin/ls", "base name"),
        (
            "a = { shell = ['git push -f'], except = ['git push'] }",
            "schema",
            "'git push -f'",
            "excuses all",
        ),
        (
            "a = { shell = ['git push'], except = ['sudo git push'] }",
            "schema",
            "'sudo git push'",
            "excuses nothing",
        ),
        ("a = { glob = ['b', 'a'], except = ['a'] }", "schema", "'a'", "excuses all"),
        (
            "a = { shell = ['git push'] }\nb = { shell = ['git push -f'] }",
            "schema",
            "b",
            "comes first",
        ),
        ("a = { glob = ['!a'] }", "schema", "!a", "negation"),
        ("a = { regex = [''] }", "schema", "", "empty"),
        ("a = { regex = ['ab(c'] }", "schema", "(", "unclosed"),
        ("a = { regex = ['a(?!b)'] }", "schema", "(?!", "look-around"),
        ("a = { regex = ['(a)\\1'] }", "schema", "\\1", "backreferences"),
        ("a = { regex = ['echo $HOME'] }", "schema", "echo $HOME", "never match"),
        ("a = { regex = ['x(a^b|[^\\s\\S])'] }", "schema", "x(a^b|[^\\s\\S])", "never match"),
        ("a = { regex = [\"\\brm\"] }", "schema", "\"\\brm\"", "backspace"),
        ("a = { regex = ['(a{999}){999}'] }", "limit", "(a{999}){999}", "MiB"),
    ];
    table(&rows.map(|row| (row, true)), |&(cases, code, underlined, message)| {
        let text = matching("event.command", cases);
        let found = load(&text).diagnostics;
        let [only] = found.as_slice() else { panic!("{cases}: {found:#?}") };
        println!("{cases}: {:?} {only:?}", &text[only.span.clone().unwrap()]);
        (only.code.to_string().as_str(), &text[only.span.clone().unwrap()]) == (code, underlined)
            && only.message.contains(message)
    });
}

#[test]
fn the_rest_of_a_match_node_is_checked() {
    let shell = matching("event.command", "a = { shell = ['ls'] }");
    let cases =
        |n: usize| (0..n).map(|i| format!("c{i} = {{ glob = ['{i}'] }}\n")).collect::<String>();
    let patterns = |n: usize| {
        format!("a = {{ glob = {:?} }}", (0..n).map(|i| i.to_string()).collect::<Vec<_>>())
    };
    let rows = [
        (edit(&shell, "unknown = []", ""), "schema node[m].next.unknown"),
        (edit(&edit(&shell, "unknown = []", ""), "shell =", "glob ="), ""),
        (edit(&shell, "unknown = []", "unknown = [], b = []"), "unknown_port node[m].next.b"),
        (edit(&shell, "input = \"x\"", "input = \"event.command\""), "schema node[m].input"),
        (edit(&shell, "event.command", "event.size"), "schema node[m].input"),
        (edit(&shell, "event.command", "event.args.a.b"), "unknown_input node[m].inputs.x"),
        (edit(&shell, "event.command", "event.paths.a"), "unknown_input node[m].inputs.x"),
        (edit(&shell, "input = ", "wrappers = [' ']\ninput = "), "schema node[m].wrappers"),
        (
            edit(&edit(&shell, "input = ", "wrappers = ['rtk']\ninput = "), "shell =", "glob ="),
            "schema node[m].wrappers",
        ),
        (
            matching(
                "event.url",
                "a = { shell = ['git push'], except = ['git push -n'] }\nb = { shell = ['git push -n'] }",
            ),
            "",
        ),
        (matching("event.url", r"a = { regex = ['^(a|$)', '(?m)a$\n^b', '\w{40}'] }"), ""),
        (matching("event.url", &cases(64)), ""),
        (matching("event.url", &cases(65)), "limit node[m].cases"),
        (matching("event.url", &patterns(1024)), ""),
        (matching("event.url", &patterns(1025)), "limit node[m].cases"),
        (
            matching("event.url", &format!("a = {{ glob = ['{}'] }}", "a".repeat(4097))),
            "limit node[m].cases.a.glob",
        ),
    ];
    table(&rows, |text| {
        load(text)
            .diagnostics
            .iter()
            .map(|d| format!("{} {}", d.code, d.path))
            .collect::<Vec<_>>()
            .join(", ")
    });
}

#[test]
fn a_regex_that_backtracking_would_never_finish_is_matched() {
    let event = call(json!({"url": "a".repeat(100_000) + "!"}));
    assert_eq!(port("event.url", "a = { regex = ['^(a+)+$'] }", &event), "none");
}

proptest! {
    #![proptest_config(seeded(500))]

    /// Literals, the ASCII automaton and the refusals are all shortcuts past the regex library.
    #[test]
    fn shortcuts_never_change_what_a_regex_matches(
        pieces in prop::collection::vec(prop::sample::select(
            r"a ab K s é (?i) (?m) \b \B \w \W \s . .* ? * + | ^ $ (a|bc) [^a] \pL \x{212A} \n".split(' ').collect::<Vec<_>>()
        ), 1..5),
        texts in prop::collection::vec("[abcAkKsSé \nſ\u{212a}]{0,5}|[abAkS ]{0,4}", 12),
    ) {
        let pattern = pieces.concat();
        let Ok(reference) = regex_automata::meta::Regex::new(&pattern) else { return Ok(()) };
        let set = load(&matching("event.url", &format!("hit = {{ regex = ['{pattern}'] }}")));
        for text in texts {
            let event = call(json!({"url": text}));
            let is_hit = set.flows().any(|flow| finish(flow, &event, &json!({})).ports_taken().any(|(_, port)| port == "hit"));
            prop_assert_eq!(is_hit, reference.is_match(&text), "{} on {:?}", pattern, text);
        }
    }
}
