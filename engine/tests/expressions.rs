//! The expression language, through the assignment `v` of one node.

use proptest::prelude::*;
use serde_json::json;

use crate::support::*;

/// The value as JSON, or `absent`, `fails` (when run) or `invalid`.
fn value_of(text: &&str) -> String {
    let inputs = r#"tool = "event.tool", size = "event.size", url = "event.url", args = "event.args", nan = "event.size""#;
    let own = format!("condition = 'true'\nassign = {{ v = {} }}", json!(text));
    let set = load(&(guard("e", "") + &node("e", "expression", inputs, "", &own)));
    let Some(flow) = set.flows().next() else {
        assert_eq!(set.diagnostics[0].code.to_string(), "expression", "{text}");
        return "invalid".into();
    };
    let event = call(json!({"size": 7, "args": {"b": 1.0, "a": "é"}}));
    let record = record(&finish(flow, &event, &json!({})));
    match record.failure {
        Some(failure) => {
            assert_eq!(failure.kind.to_string(), "expression");
            "fails".into()
        }
        None => {
            record.nodes[0].variables["v"].as_ref().map_or("absent".into(), ToString::to_string)
        }
    }
}

#[test]
fn literals() {
    let rows = [
        ("true", "true"),
        ("0x1F + 0o17 + 0b11", "49"),
        ("9223372036854775807", "9223372036854775807"),
        ("9223372036854775808 > 9223372036854775807", "true"),
        (".5 + 5.", "5.5"),
        ("1e-3", "0.001"),
        ("1E+2", "100.0"),
        ("1e-7", "1e-7"),
        ("0x1e-1", "29"),
        (r#""a\"b\\c""#, r#""a\"b\\c""#),
        ("\"a\nb\"", r#""a\nb""#),
        ("1 /* one */ + // more\n 2", "3"),
        (r#""// kept""#, r#""// kept""#),
    ];
    table(&rows, value_of);
}

#[test]
fn precedence_and_association() {
    let rows = [
        ("1 + 2 * 3", "7"),
        ("(1 + 2) * 3", "9"),
        ("10 - 4 - 3", "3"),
        ("100 / 10 / 5", "2"),
        ("2 * 7 % 4", "2"),
        ("- -2 - -3", "5"),
        ("!!true", "true"),
        ("!true == false", "true"),
        ("true || false && false", "true"),
        ("1 < 2 == true", "true"),
        ("1 + 1 == 2 && 2 >= 2 && 1 <= 0 || 1 != 1", "false"),
    ];
    table(&rows, value_of);
}

#[test]
fn numbers() {
    let rows = [
        ("size / 2", "3"),
        ("-7 / 2", "-3"),
        ("-7 % 3", "-1"),
        ("7 / 2.0", "3.5"),
        ("-7.5 % 2", "-1.5"),
        ("2 * 0.5", "1.0"),
        ("if(true, 7, 0.5) / 2", "3"),
        ("1 == 1.0", "true"),
        ("-1 < -0.5 && -0.5 < 0 && 0 == -0.0", "true"),
        ("9007199254740993 == 9007199254740992.0", "false"),
        ("9007199254740993 > 9007199254740992.0", "true"),
        ("1e300 > 1 && -1e300 < 1", "true"),
        ("9223372036854775807 + 1", "fails"),
        ("-(-9223372036854775807 - 1)", "fails"),
        ("1 / 0", "fails"),
        ("1 % 0", "fails"),
        ("1 / 0.0", "fails"),
        ("1e308 * 10", "fails"),
    ];
    table(&rows, value_of);
}

#[test]
fn strings_objects_and_absence() {
    let rows = [
        (r#"tool == "bash" && tool != "Bash""#, "true"),
        (r#""Z" < "a" && "z" < "é""#, "true"),
        ("args", r#""{\"a\":\"é\",\"b\":1.0}""#),
        ("is_set(args) && !is_set(url)", "true"),
        ("(url)", "absent"),
        ("if(true, url, tool)", "absent"),
        ("url == url", "fails"),
        (r#"if(url == "", 1, 2)"#, "fails"),
        (r#"is_set(url) && url == """#, "false"),
        ("true || 1 / 0 == 1", "true"),
        ("if(false, 1 / 0, 2)", "2"),
    ];
    table(&rows, value_of);
}

#[test]
fn nothing_else_exists() {
    let texts = [
        "",
        "+1",
        "2 ^ 2",
        "size = 1",
        "1; 2",
        "true ? 1 : 2",
        "1 in [1]",
        "(1, 2)",
        "args[0]",
        "args.a",
        "tool + tool",
        "if(true, 1, 2,)",
        "if(true, 1)",
        "len(tool)",
        "is_set(1)",
        "is_set(gone)",
        "1_000",
        "0x",
        "0xFFFFFFFFFFFFFFFF",
        "1e999",
        "1.2.3",
        "inf",
        "Infinity",
        "nan",
        r#""\n""#,
        "'a'",
        "\"a",
        "/* a",
        "(1",
        "1)",
        "1 2",
        "true < false",
        "1 == true",
        "tool == 1",
        "args == args",
        "!1",
        "-true",
        "1 && true",
        "if(1, 1, 2)",
        "if(true, 1, tool)",
        "1 < 2 < 3",
        "true and true",
        "true & true",
        "gone",
    ];
    table(&texts.map(|text| (text, "invalid")), value_of);
}

#[test]
fn limits_are_exact() {
    let nested = |n| format!("{}1{}", "(".repeat(n), ")".repeat(n));
    let long = |n: usize| format!("1{}", " ".repeat(n - 1));
    let negated = |n| format!("{}1", "-".repeat(n));
    let sum = |n| vec!["1"; n].join("+");
    let halves = |n: usize| format!("({})+({})", sum(16), sum(n - 15));
    let tokens = |sign: &str| format!("{sign}{}", vec![nested(15); 4].join("+"));
    for (fits, over) in [
        (nested(16), nested(17)),
        (long(4096), long(4097)),
        (negated(31), negated(32)),
        (halves(32), halves(33)),
        (tokens("-"), tokens("--")),
    ] {
        assert_ne!(value_of(&&*fits), "invalid", "{fits}");
        assert_eq!(value_of(&&*over), "invalid", "{over}");
    }
}

#[test]
fn assignments_run_in_sorted_order_and_reach_later_nodes() {
    let own = "condition = 'b == 4'\nassign = { b = 'a * 2', a = 'B + 1', B = '1' }";
    let flow = flow(
        &(guard("e", "")
            + &node("e", "expression", "", r#"true = ["l"]"#, own)
            + &log("l", r#"a = "variable.e.a", r = "result.e""#, "{a} {r}")),
    );
    assert_eq!(proposed(&finish(&flow, &bash("ls"), &json!({}))), ["log 2 true"]);
}

proptest! {
    #![proptest_config(seeded(400))]

    /// `value_of` checks the code of each refusal and the kind of each failure.
    #[test]
    fn any_text_gives_a_value_or_an_expression_error(pieces in prop::collection::vec(
        prop::sample::select("1 0 .5 e x é \" \\ ( ) , - ! + / % * < == && || if is_set url size in [ . /* */ //".split(' ').collect::<Vec<_>>()),
        0..8,
    ), gap in " ?") {
        value_of(&&*pieces.join(&gap));
    }
}
