//! `nav flows test`.

use serde_json::json;

use crate::common::flows::{always, asking, guard, matching};
use crate::common::{Dir, Output, Provider, files_under};

const FORCE: &str = "command = 'git push -f'\n";

fn project() -> Dir {
    let project = Dir::project();
    project.flow("git", &guard("git", "git push -f", "deny", "No."));
    project
}

fn test(dir: &Dir, case: &str) -> Output {
    dir.write(".withnav/tests/a.toml", format!("[[case]]\nname = 'one'\n{case}\n"));
    dir.nav(&["flows", "test"])
}

#[test]
fn untrusted_flows_are_tested_and_untaken_ports_are_named() {
    let project = project();
    test(&project, &format!("{FORCE}verdict = 'deny'\nflow = 'git'"))
        .succeeds()
        .prints("git: gate.none, gate.unknown")
        .prints("1 passed, 0 failed");
    test(&project, "command = 'git push'\nverdict = 'none'").succeeds().prints("git: gate.hit");
    assert!(files_under(&project.home).is_empty());
}

#[test]
fn a_wrong_verdict_fails_with_its_place_and_the_path_taken() {
    let project = project();
    test(&project, &format!("{FORCE}verdict = 'none'"))
        .exits(1)
        .prints("FAILED one (.withnav/tests/a.toml:2)")
        .prints("expected the verdict none, but got deny from git")
        .prints("gate → hit");
    let report = project.nav(&["flows", "test", "--json"]).exits(1).json();
    assert_eq!((&report["failed"], &report["cases"][0]["verdict"]), (&json!(1), &json!("deny")));
    test(&project, &format!("{FORCE}verdict = 'ask'")).exits(1);
    test(&project, &format!("{FORCE}verdict = 'deny'\nflow = 'protect-nav'")).exits(1);
    test(&project, "command = 'ls'\nverdict = 'deny'").exits(1).prints("but got none");
}

#[test]
fn nothing_passes_by_default() {
    let project = project();
    project.nav(&["flows", "test"]).exits(1).tells("no test files");
    let none = "command = 'ls'\nverdict = 'none'\n";
    for (case, message) in [
        (format!("{none}verdcit = 'deny'"), "a.toml:5:1"),
        (format!("{none}[[cases]]"), "unknown key `cases`"),
        (format!("{none}[[case]]\nname = 'one'\n{none}"), "an earlier case has this name"),
        (format!("{none}trigger = 'save'"), "either `command`, or"),
        (format!("{none}inputs = {{ 'call.brnach' = 'main' }}"), "did you mean `call.branch`?"),
        (format!("{none}inputs = {{ 'call.tracked' = 'a' }}"), "`call.tracked` must be"),
        (format!("{none}answers = {{ gti = {{ gate = 1 }} }}"), "no flow `gti`"),
        (format!("{none}answers = {{ git = {{ gate = 1 }} }}"), "no decision `gate`"),
        (format!("{none}effects = ['deny']"), "no effect `deny`"),
        (format!("{none}effects = [{{ action = 'log', prams = {{}} }}]"), "an effect is"),
        (format!("{none}flow = 'git'"), "expects none"),
        ("command = 'ls'".to_owned(), "expects nothing"),
        ("command = ''\nverdict = 'none'".to_owned(), "is empty"),
        ("command = 'ls'\nverdict = 'allow'".to_owned(), "no verdict `allow`"),
        ("trigger = 'tool.precall'\npayload = {}\nverdict = 'none'".to_owned(), "no trigger"),
        ("trigger = 'tool.pre_call'\npayload = {}\nverdict = 'ask'".to_owned(), "lacks `tool`"),
    ] {
        test(&project, &case).exits(1).tells(message);
    }
    test(&project, none).succeeds();
    project.write(".withnav/tests/b.toml", "# later\n");
    project.nav(&["flows", "test"]).exits(1).tells("has no cases");
    project.nav(&["flows", "test", ".withnav/tests/a.toml"]).succeeds();
    project
        .nav(&["flows", "test", ".withnav/tests/a.toml", "gone.toml"])
        .exits(1)
        .tells("gone.toml");
    project.flow("git", "[flow");
    project.nav(&["flows", "test", ".withnav/tests/a.toml"]).exits(1).tells("git.toml");
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let project = project();
    let text = format!("\u{feff}[[case]]\nname = 'one'\n{FORCE}verdict = 'deny'\n");
    project.write(".withnav/tests/a.toml", text.replace('\n', "\r\n"));
    project.nav(&["flows", "test"]).succeeds().prints("1 passed");
    project.write(".withnav/tests/old/b.toml", &text);
    project.write(".withnav/tests/c.TOML", &text);
    project.nav(&["flows", "test"]).exits(1).tells("not read").tells("old/b.toml").tells("c.TOML");
}

#[test]
fn decisions_take_the_cases_answers_and_never_a_providers() {
    let project = Dir::project();
    let provider = Provider::start(&project, |seen| seen.answer(|_| json!(1.0)));
    project.flow("risky", &asking("risky", "tool.pre_call", true, "event.command", "ask_captain"));
    let case = |answer: &str, verdict: &str| {
        test(&project, &format!("command = 'ls'\nverdict = '{verdict}'\n{answer}"))
    };
    case("answers.risky.gate = 0.9", "ask_captain").succeeds();
    case("answers.risky.gate = false", "none").succeeds();
    for verdict in ["none", "ask_captain"] {
        case("", verdict).exits(1).prints("give `answers.risky.gate`");
        case("answers.risky.gate = 7", verdict).exits(1).prints("from 0 to 1");
    }
    assert!(provider.seen().is_empty());
}

#[test]
fn effects_are_compared_whole() {
    let project = Dir::project();
    project.flow("echo", &always("echo", "message.received", "event.text", "log", "Got {it}"));
    let event = "trigger = 'message.received'\npayload = { author = 'captain', text = 'hi' }";
    for (effects, code) in [
        ("['log']", 0),
        ("[{ action = 'log', flow = 'echo', params = { text = 'Got hi' } }]", 0),
        ("[{ action = 'log', params = { text = 'Got ho' } }]", 1),
        ("['log', 'log']", 1),
        ("[]", 1),
    ] {
        test(&project, &format!("{event}\neffects = {effects}")).exits(code);
    }
}

#[test]
fn a_flow_on_trial_is_shown_and_does_not_count_as_a_guard() {
    let project = Dir::project();
    let flow = guard("git", "git push -f", "deny", "No.");
    project.flow("git", &flow.replace("start =", "enforce = false\nstart ="));
    test(&project, &format!("{FORCE}verdict = 'deny'"))
        .exits(1)
        .prints("deny from git is on trial");
    test(&project, &format!("{FORCE}verdict = 'none'\ntrial = 'deny'"))
        .succeeds()
        .prints("on trial");
    test(&project, &format!("{FORCE}verdict = 'none'\ntrial = 'none'")).exits(1);
}

#[test]
fn the_machine_has_no_say() {
    let project = Dir::project().with_variable("TMPDIR", "/scratch");
    project.flow("main", &matching("main", "call.branch", "glob = ['main']", "deny", "Main."));
    project.flow("env", &matching("env", "event.paths", "glob = ['.env']", "deny", "Env."));
    project.flow("wipe", &guard("wipe", "rm -r <outside>", "deny", "Wipe."));
    project.global_flow("ls", &guard("ls", "ls", "deny", "Global."));
    project.write(".env", "");
    project.activate();
    for (case, verdict) in [
        ("command = 'ls'", "none"),
        ("command = 'ls'\ninputs = { call.branch = 'main' }", "deny"),
        ("command = 'cat .e*'", "none"),
        ("command = 'rm -r /scratch/a'", "deny"),
        ("command = 'rm -r .'", "deny"),
        ("command = 'rm -r .'\ndir = 'src'", "none"),
        ("command = 'touch ~/.config/withnav/config.toml'", "deny"),
    ] {
        test(&project, &format!("{case}\nverdict = '{verdict}'")).succeeds();
        project.cd("src").with_variable("HOME", "").nav(&["flows", "test"]).succeeds();
    }
}

#[test]
fn recorded_events_become_cases_that_pass_elsewhere() {
    let flows = [
        ("env", matching("env", "event.paths", "glob = ['.env']", "deny", "Env.")),
        ("main", matching("main", "call.branch", "glob = ['main']", "log", "Main.")),
        ("risky", asking("risky", "tool.pre_call", true, "event.tool", "ask_captain")),
        ("wipe", guard("wipe", "rm -r <outside>", "deny", "Wipe.")),
    ];
    let flows: Vec<_> = flows.iter().map(|(name, text)| (*name, text.as_str())).collect();
    let project = Dir::guarded(&flows).in_claude();
    let _provider = Provider::start(&project, |seen| {
        seen.answer(|_| json!(if seen.state().contains("read") { 0.8 } else { 0.1 }))
    });
    project.write("api/.env", "");
    let root = project.path.display();
    project.cd("api").bash("cat .e*").denies("Env.");
    project.bash(&format!("rm -r {root}")).denies("Wipe.");
    project.cd("api").bash(&format!("rm -r . {root}/a\necho \"it's\" '''\\'")).is_silent();
    project.call("Read", json!({"file_path": format!("{root}/a"), "limit": null})).asks("said yes");

    let runs = project.nav(&["flows", "runs", "--flow", "main", "--json"]).succeeds().stdout;
    let case = |line: &str| {
        let id = serde_json::from_str::<serde_json::Value>(line).unwrap()["run_id"].clone();
        project.nav(&["flows", "runs", id.as_str().unwrap(), "--as-test"]).succeeds().stdout
    };
    let cases: String = runs.lines().map(case).collect();
    assert!(!cases.contains(&root.to_string()), "{cases}");

    let other = Dir::project();
    flows.iter().for_each(|(name, text)| other.flow(name, text));
    other.write(".withnav/tests/recorded.toml", &cases);
    other.nav(&["flows", "test"]).succeeds().prints("4 passed");
    other.flow("env", &guard("env", "true", "deny", "Env."));
    other.nav(&["flows", "test"]).exits(1).prints("3 passed, 1 failed");
}
