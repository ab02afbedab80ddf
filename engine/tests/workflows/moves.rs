//! Guards, expressions, schemas, actors, branches and chains.

use nav_engine::workflow::{Actor, Reason};
use serde_json::{Value, json};

use super::{Walk, file, one_step};

fn guarded(guard: &str) -> Result<(), Reason> {
    let mut walk = Walk::of(&one_step(&format!("guards: [{guard}]")));
    walk.context = json!({"n": 2, "text": "release 1", "list": [{"ok": true}], "none": null});
    walk.take("go", json!({"given": 1.0})).map_err(|rejection| rejection.code)
}

fn expr(text: &str) -> String {
    format!("{{kind: expr, expr: {text:?}}}")
}

#[test]
fn a_guard_is_one_comparison() {
    let pairs = [
        ("$.context.n == 2.0", "$.context.n == '2'"),
        ("$.context.n!=3", "$.context.n != 2"),
        ("$.context.n < 3", "$.context.n < 2"),
        ("$.context.n <= 2", "$.context.text <= 'z'"),
        ("$.context.n > $.arguments.given", "$.context.none > -1"),
        ("$.context.n >= -2e0", "$.context.n >= 2.5"),
        ("$.context.text starts_with 'release '", "$.context.text starts_with '1'"),
        ("$.context.text contains \"e 1\"", "$.context.text contains 'a == b'"),
        ("$.context.list[0].ok == true", "$.context.list.0.ok == false"),
        ("$.context.none == null", "$.arguments.absent != null"),
        ("$.workflow.input.absent == null", "9007199254740993 == 9007199254740992"),
    ];
    for (holds, fails) in pairs {
        assert_eq!(guarded(&expr(holds)), Ok(()), "{holds}");
        assert_eq!(guarded(&expr(fails)), Err(Reason::GuardRejected), "{fails}");
    }
}

#[test]
fn an_unset_path_is_neither_true_nor_false() {
    let (yes, no, unset) = (expr("1 == 1"), expr("1 == 2"), expr("$.context.absent == null"));
    let cases = [
        (unset.clone(), Err(Reason::GuardUnsetSlot)),
        (format!("{{kind: not, guard: {unset}}}"), Err(Reason::GuardUnsetSlot)),
        (format!("{{kind: not, guard: {no}}}"), Ok(())),
        (format!("{{kind: any_of, guards: [{unset}, {yes}]}}"), Ok(())),
        (format!("{{kind: any_of, guards: [{unset}, {no}]}}"), Err(Reason::GuardUnsetSlot)),
        ("{kind: any_of, guards: []}".to_owned(), Err(Reason::GuardRejected)),
        (format!("{{kind: all_of, guards: [{yes}, {no}]}}"), Err(Reason::GuardRejected)),
        (format!("{no}, {unset}"), Err(Reason::GuardRejected)),
        ("{kind: jsonpath, expr: 1 == 1}".to_owned(), Ok(())),
    ];
    for (guard, outcome) in cases {
        assert_eq!(guarded(&guard), outcome, "{guard}");
    }
}

#[test]
fn a_rejection_names_the_guard_and_its_values() {
    let guards = [expr("1 == 1"), expr("$.context.failing <= $.arguments.most")].join(", ");
    let mut walk = Walk::of(&one_step(&format!("guards: [{guards}]")));
    walk.context = json!({"failing": 2});
    assert_eq!(
        walk.take("go", json!({"most": 0})).unwrap_err().message,
        "the guard `$.context.failing <= $.arguments.most` failed: $.context.failing is 2, \
         $.arguments.most is 0"
    );
}

#[test]
fn outputs_are_computed_from_the_old_context() {
    let cases = [
        ("$.context.n", json!(6)),
        ("$.context.absent", Value::Null),
        ("'$.context.list[*].f'", json!([1, null])),
        ("$.arguments.given", json!("$.context.n")),
        ("{add: [$.context.absent, 1]}", json!(1)),
        ("{subtract: [$.context.n, 0.5]}", json!(5.5)),
        ("{multiply: [0.5, {add: [$.context.n, 2]}]}", json!(4)),
        ("{divide: [$.context.n, 4]}", json!(1.5)),
        ("{divide: [$.context.n, 0]}", Value::Null),
        ("{add: [$.arguments.given, 1]}", Value::Null),
        ("{concat: [v, $.context.n, $.context.absent]}", json!("v6")),
        ("{set: $.context.n}", json!("$.context.n")),
        ("{add: 1, more: 2}", json!({"add": 1, "more": 2})),
        ("no", json!("no")),
    ];
    for (expression, value) in cases {
        let mut walk = Walk::of(&one_step(&format!("output: {{n: 0, it: {expression}}}")));
        walk.context = json!({"n": 6, "list": [{"f": 1}, {}]});
        walk.take("go", json!({"given": "$.context.n"})).unwrap();
        assert_eq!((&walk.context["it"], &walk.context["n"]), (&value, &json!(0)), "{expression}");
    }
}

#[test]
fn guidance_is_expanded_in_one_pass_and_trimmed() {
    let mut walk = Walk::of(&file(
        "states: {a: {goal: '{{$.workflow.id}} in {{ $.workflow.state }}', guidance: \"{{ $.context.text }} \
         {{ $.context.list }} {{ $.context.none }} {{ $.context.a.b }} {{ $.workflow.input.n }} {{ x }}\\n\"}}",
    ));
    walk.context = json!({"text": "{{ $.workflow.id }}", "list": ["x"], "none": null});
    walk.input = json!({"n": 1});
    assert_eq!(
        walk.workflow.briefing(walk.at()).map(Option::unwrap),
        ["wf_0 in a", "{{ $.workflow.id }} [\"x\"] (null) (b: unset) 1 {{ x }}"]
    );
}

#[test]
fn defaults_are_filled_in_before_a_schema_is_checked() {
    let text = one_step(
        "output: {got: $.arguments}, inputSchema: {required: [n, deep], properties: \
         {n: {type: integer}, deep: {default: {}, properties: {mode: {default: safe}}}}}",
    );
    let mut walk = Walk::of(&text);
    let refusal = walk.take("go", json!({"n": "1"})).unwrap_err();
    assert!(refusal.code == Reason::InputSchemaViolation && refusal.message.contains("/n"));
    walk.take("go", json!({"n": 1})).unwrap();
    assert_eq!(walk.context["got"], json!({"n": 1, "deep": {"mode": "safe"}}));
}

#[test]
fn a_prefill_is_only_a_suggestion() {
    let mut walk = Walk::of(&one_step("prefill: {n: $.context.n}, output: {got: $.arguments.n}"));
    walk.context = json!({"n": 3});
    let prefilled = walk.workflow.transition("a", "go").unwrap().prefilled(walk.at());
    assert_eq!(prefilled, Some(json!({"n": 3})));
    walk.take("go", json!({})).unwrap();
    assert_eq!(walk.context["got"], Value::Null);
}

#[test]
fn checks_run_in_order() {
    let walk = Walk::of(&one_step(&format!(
        "actor: human, inputSchema: {{required: [n]}}, guards: [{}]",
        expr("$.arguments.n == 1")
    )));
    let code = |name, by, arguments| {
        walk.workflow.admit(walk.at(), name, by, arguments).err().map(|it| it.code)
    };
    assert_eq!(code("gone", Actor::Agent, json!({})), Some(Reason::InvalidTransition));
    assert_eq!(code("go", Actor::Agent, json!({})), Some(Reason::ActorMismatch));
    assert_eq!(code("go", Actor::Human, json!({})), Some(Reason::InputSchemaViolation));
    assert_eq!(code("go", Actor::Human, json!({"n": 2})), Some(Reason::GuardRejected));
    assert_eq!(code("go", Actor::Human, json!({"n": 1})), None);
}

#[test]
fn failing_links_are_hidden_only_on_request() {
    let offered = |of_workflow: &str, of_state: &str| {
        let walk = Walk::of(&file(&format!(
            "{of_workflow} states: {{a: {{{of_state} transitions: {{shut: {{target: a, guards: [{}]}}, \
             open: {{target: a, actor: human}}, own: {{target: a, actor: deterministic}}}}}}}}",
            expr("1 == 2")
        )));
        walk.workflow.offered(walk.at()).map(|it| it.0).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(offered("", ""), "shut open");
    assert_eq!(offered("linkFilter: byGuards,", ""), "open");
    assert_eq!(offered("linkFilter: byGuards,", "linkFilter: all,"), "shut open");
}

#[test]
fn the_first_branch_that_holds_after_the_output_wins() {
    let (big, any) = (expr("$.context.n > 9"), expr("$.context.n > 0"));
    let text = one_step(&format!(
        "output: {{n: $.arguments.n}}, branches: [{{when: {big}, target: a}}, {{when: {any}, target: c}}]"
    ));
    for (n, state) in [(10, "a"), (1, "c"), (0, "b")] {
        let mut walk = Walk::of(&text);
        walk.take("go", json!({"n": n})).unwrap();
        assert_eq!(walk.state, state);
    }
}

#[test]
fn a_chain_takes_the_one_step_that_passes() {
    let step = |guard| format!("{{actor: deterministic, target: a, guards: [{}]}}", expr(guard));
    let (low, odd) = (step("$.context.n < 2"), step("$.context.n == 1"));
    let mut walk =
        Walk::of(&file(&format!("states: {{a: {{transitions: {{low: {low}, odd: {odd}}}}}}}")));
    for (n, next) in [(0, Ok("low")), (1, Err(Reason::ChainFailed)), (2, Err(Reason::ChainFailed))]
    {
        walk.context = json!({"n": n});
        assert_eq!(walk.workflow.next_automatic(walk.at()).map_err(|it| it.code), next.map(Some));
    }
    walk.context = json!({"n": 0});
    assert_eq!(walk.take("odd", json!({})).unwrap_err().code, Reason::ActorMismatch);

    let mut lone = Walk::of(&file(&format!("states: {{a: {{transitions: {{odd: {odd}}}}}}}")));
    lone.context = json!({"n": 0});
    assert_eq!(lone.take("odd", json!({})).unwrap_err().code, Reason::GuardRejected);
}

#[test]
fn a_command_is_shown_with_each_argument_as_one_word() {
    let walk = Walk::of(&one_step(
        "executor: {kind: cli, command: make, args: [-j, 2, $.arguments.goal], env: {CI: a b}}",
    ));
    let resolved = |arguments| {
        let admitted = walk.workflow.admit(walk.at(), "go", Actor::Agent, arguments).unwrap();
        admitted.invocation(walk.at()).map(|it| it.unwrap().to_string()).map_err(|it| it.code)
    };
    assert_eq!(
        resolved(json!({"goal": "it's; $(x)"})).unwrap(),
        r"CI='a b' make -j 2 'it'\''s; $(x)'"
    );
    assert_eq!(resolved(json!({})), Err(Reason::ExecutorFailed));
}

#[test]
fn a_context_cannot_grow_without_bound() {
    let mut walk = Walk::of(&file(
        "initialContext: {s: x}, states: {a: {transitions: {go: {target: a, output: \
         {s: {concat: [$.context.s, $.context.s]}}}}}}",
    ));
    let refusal = (0..21).find_map(|_| walk.take("go", json!({})).err()).unwrap();
    assert_eq!(refusal.code, Reason::LimitExceeded);
    assert_eq!(walk.context["s"].as_str().unwrap().len(), 1 << 19);
}
