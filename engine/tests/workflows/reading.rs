//! What is refused in a workflow's file, what is warned of, and where each is shown.

use nav_engine::diagnostic::Code;
use nav_engine::workflow::{Reason, Workflow};
use nav_engine::{Diagnostic, Files, Set};
use proptest::prelude::*;
use serde_json::json;

use super::{Walk, file, load, one_step, workflow};
use crate::support::seeded;

/// Each with the text that it underlines.
fn marked<'t>(text: &'t str, found: &[Diagnostic]) -> Vec<(Code, &'t str)> {
    found.iter().map(|it| (it.code, &text[it.span.clone().unwrap()])).collect()
}

#[test]
fn every_mistake_is_underlined_in_one_pass() {
    let text = "workflows:
  w:
    title: Café ☕
    initialState: frist
    states:
      first:
        gaol: Begin
        guidance: '{{ $.contxt.x }}'
        transitions:
          go: {target: nowhere, actor: robot}
          on: {guards: [{kind: expr, expr: $.context.a && b}]}
";
    let set = load(text);
    assert_eq!(
        marked(text, &set.diagnostics),
        [
            (Code::UnknownState, "frist"),
            (Code::Schema, "gaol"),
            (Code::Template, "'{{ $.contxt.x }}'"),
            (Code::UnknownState, "nowhere"),
            (Code::Schema, "robot"),
            (Code::Schema, "on"),
            (Code::Expression, "$.context.a && b"),
        ]
    );
    let misspelt = &set.diagnostics[1];
    assert_eq!((misspelt.line, misspelt.column), (Some(7), Some(9)));
    assert!(misspelt.hint.as_ref().unwrap().contains("goal"));
    assert!(set.workflows.is_empty());
}

#[test]
fn a_transition_is_read_strictly() {
    let cases = [
        ("gaurds: []", "unknown key `gaurds`"),
        ("guards: [{kind: regex}]", "unknown guard `regex`"),
        ("guards: [{kind: expr, expr: '1 == 1 && 2 == 2'}]", "all_of"),
        ("guards: [{kind: expr, expr: '$.context.a == yes'}]", "`yes` is no path"),
        ("guards: {kind: expr}", "expected a list"),
        ("executor: {kind: shell}", "unknown executor `shell`"),
        ("executor: {kind: cli}", "`command` is missing"),
        ("executor: {kind: cli, command: $.arguments.program}", "must be a literal"),
        ("executor: {kind: cli, command: make, env: {PATH: $.arguments.p}}", "must be a literal"),
        ("executor: {kind: cli, command: make, env: {A=B: c}}", "cannot name a variable"),
        ("executor: {kind: cli, command: make, shell: true}", "unknown key `shell`"),
        ("executor: {kind: cli, command: ''}", "no name"),
        ("output: {a: {add: [1]}}", "two operands"),
        ("output: {a: $.env.HOME}", "starts with none of"),
        ("inputSchema: {type: thing}", "JSON Schema"),
        ("inputSchema: {$ref: other.json}", "JSON Schema"),
        ("branches: [{target: b}]", "`when` is missing"),
    ];
    for (keys, message) in cases {
        let found = load(&one_step(keys)).diagnostics;
        assert!(found.len() == 1 && found[0].message.contains(message), "{keys}: {found:?}");
    }
}

#[test]
fn a_guard_cannot_read_the_output_and_a_branch_can() {
    let (run, passed) =
        ("executor: {kind: cli, command: make}", "{kind: expr, expr: $.output.success != false}");
    let nested = format!("{{kind: not, guard: {{kind: any_of, guards: [{passed}]}}}}");
    for guard in [passed, &nested] {
        let text = one_step(&format!("{run}, guards: [{guard}]"));
        let found = load(&text).diagnostics;
        assert_eq!(marked(&text, &found), [(Code::Expression, "$.output.success != false")]);
        assert!(found[0].hint.as_ref().unwrap().contains("`branches`"));
        let set = load(&one_step(&format!("{run}, branches: [{{when: {guard}, target: c}}]")));
        assert_eq!((set.diagnostics, set.warnings), (vec![], vec![]));
    }
}

#[test]
fn a_command_line_is_no_command() {
    let found = load(&one_step("executor: {kind: cli, command: cargo test -q}")).diagnostics;
    assert_eq!(
        found[0].hint.as_deref(),
        Some(r#"write `command: cargo` and `args: ["test", "-q"]`"#)
    );
}

#[test]
fn a_path_that_can_have_no_value_where_it_stands_is_a_warning() {
    let run = |keys: &str| one_step(&format!("executor: {{kind: cli, command: make, {keys}}}"));
    let state = |keys: &str| file(&format!("states: {{a: {{terminal: true, {keys}}}}}"));
    let cases = [
        (one_step("prefill: {a: $.arguments.a}"), "only during a transition"),
        (one_step("prefill: {a: {concat: [x, $.output.stdout]}}"), "only during a transition"),
        (state("goal: '{{ $.arguments.a }}'"), "`$.arguments.a` is never set"),
        (state("guidance: '{{ $.output.stdout }}'"), "`$.output.stdout` is never set"),
        (run("args: [$.output.stdout]"), "has not run yet"),
        (run("args: [$.context.lost]"), "`lost`"),
        (one_step("output: {a: $.output.success}"), "runs no command"),
        (
            one_step(
                "branches: [{when: {kind: expr, expr: $.output.success != false}, target: c}]",
            ),
            "runs no command",
        ),
        (
            one_step("executor: {kind: cli, command: make}, output: {a: $.output.passed}"),
            "yields only",
        ),
        (
            run("args: [$.arguments.a]")
                .replace("target: b,", "target: b, actor: deterministic,")
                .replace("{target: c}", "{target: c, actor: deterministic}"),
            "has no arguments",
        ),
        (run("args: ['--x=$.context.a']"), "not expanded"),
        (run("args: ['{{ $.context.a }}']"), "not expanded"),
        (run("env: {A: 'x$.input.a'}"), "not expanded"),
        (one_step("output: {a: 'v{{ $.arguments.a }}'}"), "`concat`"),
    ];
    for (text, message) in cases {
        let set = load(&text);
        let found = &set.warnings;
        assert!(
            set.is_valid() && found.len() == 1 && found[0].message.contains(message),
            "{text}: {found:?}"
        );
    }
    let sound = one_step(
        "executor: {kind: cli, command: jq, args: ['{$.items}', 'x$.inputs', $.arguments.a]}, \
         prefill: {a: $.input.a}, output: {a: $.output.json.a, b: {set: x$.context.a}}",
    );
    assert_eq!(load(&sound).warnings, []);
}

#[test]
fn a_number_that_is_read_as_text_keeps_its_spelling_in_a_copy_too() {
    let original = workflow(&one_step(
        "title: 1.10, output: {n: &n 0x10}, executor: {kind: cli, command: 007, env: {V: 3.10}, \
         args: [3.10, 010, *n, 1e3, +1, True, 12345678901234567890123, 5]}",
    ));
    for it in [&original, &Workflow::restore("w", &original.copy().unwrap()).unwrap()] {
        let go = it.transition("a", "go").unwrap();
        assert_eq!(
            go.program.as_ref().unwrap().to_string(),
            "V=3.10 007 3.10 010 0x10 1e3 +1 True 12345678901234567890123 5"
        );
        assert_eq!(go.title, "1.10");
        assert_eq!(it.definition()["states"]["a"]["transitions"]["go"]["output"]["n"], 16);
    }
}

#[test]
fn a_file_that_is_no_set_of_workflows_says_why() {
    let deep = format!("workflows: {}", "[".repeat(100));
    let cases = [
        ("", "no `workflows`"),
        ("states: {}", "`workflows` is missing"),
        ("workflows: {}\nworkflows: {}", "given twice"),
        ("workflows: {}\n---\nworkflows: {}", "second YAML document"),
        ("workflows: !include other.yaml", "tag"),
        ("workflows: &loop {w: *loop}", "inside its own anchor"),
        ("workflows: {a/b: {initialState: a, states: {a: {terminal: true}}}}", "no `/`"),
        (&deep, "64 levels"),
    ];
    for (text, message) in cases {
        let found = load(text).diagnostics;
        assert!(found.iter().any(|it| it.message.contains(message)), "{text}: {found:?}");
    }
}

#[test]
fn an_id_is_defined_once_in_a_set() {
    let files = ["workflows/a.yaml", "workflows/b.yaml"].map(|it| (it.into(), one_step("").into()));
    let found = Set::load_workflows(Files::from(files)).diagnostics;
    assert_eq!(found[0].file, "workflows/b.yaml");
    assert!(found[0].message.contains("also defined in workflows/a.yaml"));
}

#[test]
fn an_alias_bomb_is_refused_and_anchors_work() {
    let level =
        |n: usize| format!("x-{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 9].join(","));
    let bomb = format!("x-0: &l0 [lol]\n{}workflows: {{}}", (1..40).map(level).collect::<String>());
    assert_eq!(load(&bomb).diagnostics[0].code, Code::Limit);

    let set = load(
        "x-step: &step {target: b, title: Shared}\nworkflows: {w: {initialState: a, states: \
         {a: {transitions: {one: *step, two: {<<: *step, title: Own}}}, b: {terminal: true}}}}",
    );
    assert_eq!((set.diagnostics.len(), set.warnings.len()), (0, 0));
    let titles: Vec<_> = set.workflows[0].transitions().map(|(.., it)| &it.title).collect();
    assert_eq!(titles, ["Shared", "Own"]);
}

#[test]
fn what_is_probably_not_meant_is_a_warning() {
    let text = file(
        "initialContext: {known: 0}, states: {
          a: {goal: one two three four five six seven eight nine ten eleven,
              guidance: 'On macOS, read failingTests, lintErrors, {{ $.context.known }} and {{ $.context.lost }}.',
              transitions: {go: {target: stuck, output: {failingTests: 1}}}},
          stuck: {goal: one two three four five six seven eight nine ten},
          island: {terminal: true}}",
    );
    let set = load(&text);
    assert_eq!(
        marked(&text, &set.warnings),
        [
            (Code::LongGoal, "goal"),
            (Code::UnsetField, "guidance"),
            (Code::UnsetField, "guidance"),
            (Code::DeadEnd, "stuck"),
            (Code::Unreachable, "island"),
        ]
    );
    assert!(set.warnings[1].message.contains("`lintErrors`"));
    assert!(set.warnings[2].message.contains("`lost`"));
    assert!(set.is_valid());
}

#[test]
fn what_nav_lacks_is_named_and_never_counts_as_success() {
    let passes = "{kind: expr, expr: 1 == 1}";
    let cases = [
        ("rest", "executor: {kind: rest, path: /x}".to_owned()),
        ("human", "executor: {kind: human, queue: q}".to_owned()),
        ("connection", "executor: {kind: cli, connection: box, args: [a]}".to_owned()),
        ("connection", "executor: {kind: cli, connection: box, command: make}".to_owned()),
        ("reliability", "reliability: {timeoutMs: 1}".to_owned()),
        ("role", "guards: [{kind: role, role: admin}]".to_owned()),
        ("evidence", "guards: [{kind: not, guard: {kind: evidence}}]".to_owned()),
        (
            "permission",
            format!("guards: [{{kind: any_of, guards: [{passes}, {{kind: permission}}]}}]"),
        ),
        ("role", "branches: [{when: {kind: role}, target: a}]".to_owned()),
    ];
    for (name, keys) in cases {
        let text = one_step(&keys);
        assert!(load(&text).warnings[0].message.contains(&format!("`{name}`")), "{keys}");
        let mut walk = Walk::of(&text);
        let refusal = walk.take("go", json!({})).unwrap_err();
        assert!(refusal.code == Reason::UnsupportedFeature && refusal.message.contains(name));
        walk.take("skip", json!({})).unwrap();
    }
    let entered =
        file("states: {a: {transitions: {go: {target: b}}}, b: {onEnter: {}, terminal: true}}");
    assert!(Walk::of(&entered).take("go", json!({})).unwrap_err().message.contains("onEnter"));
}

#[test]
fn a_copy_restores_the_definition_in_its_order() {
    let original = workflow(&file(
        "states: {a: {goal: \"two\\nlines\", transitions: {z: {target: a}, m: {target: a, output: {n: 1.5}}}}}",
    ));
    let copy = original.copy().unwrap();
    let restored = Workflow::restore("w", &copy).unwrap();
    assert!(!copy.contains('\n'));
    assert_eq!(restored.definition(), original.definition());
    assert_eq!(restored.transitions().map(|it| it.1).collect::<Vec<_>>(), ["z", "m"]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_file_gives_spans_that_are_in_it(at in 0..300_usize, cut in 0..6_usize, put in "[-é☕{}\\[\\]:,&*!|>'\"#$. \n\t]{0,4}") {
        let mut text: Vec<char> = one_step(
            "title: Né ☕, guards: [{kind: expr, expr: '$.context.a[0] <= \"é\"'}], \
             output: {a: {concat: [$.arguments.b, x]}}, executor: {kind: cli, command: c, args: [$.input.d]}",
        )
        .chars()
        .collect();
        let at = at % text.len();
        text.splice(at..(at + cut).min(text.len()), put.chars());
        let text: String = text.into_iter().collect();
        let set = load(&text);
        for span in set.diagnostics.iter().chain(&set.warnings).filter_map(|it| it.span.clone()) {
            prop_assert!(text.get(span).is_some());
        }
    }
}
