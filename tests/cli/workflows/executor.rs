//! The `cli` executor. Every command here is harmless if a guard fails and it does run.

use serde_json::{Value, json};

use super::client::{Mcp, is_in, is_refused, links};
use super::{FILE, instance_file, job, running};
use crate::common::flows::{asking, guard, matching};
use crate::common::{Dir, Provider, eventually, files_under};

const TOUCH: &str = "command: touch, args: [$.arguments.file]";

/// Adds a line to `runs`, and ends once `go` exists or its folder has gone.
const WAITS: &str =
    "command: sh, args: [-c, 'echo $$ >>runs; while [ ! -e go -a -e runs ]; do sleep 0.02; done']";

fn script(body: &str) -> String {
    job(&format!("command: sh, args: [-c, {body:?}]"))
}

fn run_once(project: &Dir, arguments: Value) -> Value {
    let mut mcp = Mcp::start(project);
    let id = mcp.begin("job");
    mcp.submit(&id, "run", arguments)
}

fn has(project: &Dir, file: &str) -> bool {
    project.path.join(file).exists()
}

/// The first process id in `file`, once it is there.
fn await_pid(project: &Dir, file: &str) -> String {
    let read = || std::fs::read_to_string(project.path.join(file)).ok();
    eventually("the command starts", || Some(read()?.split_once('\n')?.0.to_owned()))
}

fn await_end(pid: &str) {
    let status = || std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    eventually("the command ends", || {
        (status().is_empty() || status().contains(") Z ")).then_some(())
    });
}

fn submit_later(mcp: &mut Mcp, id: &str) -> u64 {
    let arguments = json!({"workflowId": id, "transition": "run"});
    mcp.send("tools/call", json!({"name": "flowgate_command", "arguments": arguments}))
}

#[test]
fn it_runs_in_the_workspace_with_no_shell_no_input_and_no_key() {
    let project = running(&job(TOUCH));
    let odd = "a b; touch c $(touch d) `touch e` > f *";
    is_in(&run_once(&project.cd("src"), json!({"file": odd})), "ran");
    assert!(has(&project, odd) && !["c", "d", "e", "f"].iter().any(|file| has(&project, file)));

    let report =
        "cat; echo \"[\\\"$INSTINCT_API_KEY\\\", \\\"$OWN\\\", \\\"$USERS\\\"]\"; echo note >&2";
    let project = running(&job(&format!("command: sh, args: [-c, {report:?}], env: {{OWN: own}}")));
    let keyed =
        project.with_variable("INSTINCT_API_KEY", "made-up").with_variable("USERS", "users");
    let out = run_once(&keyed, json!({}))["context"]["out"].take();
    assert_eq!(out["json"], json!(["", "own", "users"]));
    assert_eq!(
        (&out["exitCode"], &out["success"], &out["stderr"]),
        (&json!(0), &json!(true), &json!("note\n"))
    );
}

#[test]
fn a_failure_leaves_the_state_and_quotes_the_output_masked() {
    let token = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
    let project = running(&job("command: sh, args: [fail]"));
    project.write("fail", format!("echo 2 tests failed {token}; exit 3"));
    let failed = run_once(&project, json!({}));
    is_refused(&failed, "EXECUTOR_FAILED", "exited with 3\\nstdout: 2 tests failed");
    assert_eq!((&failed["result"]["status"], &failed["version"]), (&json!("failed"), &json!(0)));
    assert!(links(&failed) == ["run", "skip"] && !failed.to_string().contains(token));

    project.write(FILE, job("command: sh, args: [fail], treatNonZeroAsFailure: false"));
    project.activate();
    assert_eq!(run_once(&project, json!({}))["context"]["out"]["exitCode"], 3);

    project.write(FILE, job("command: ./absent, treatNonZeroAsFailure: false"));
    project.activate();
    is_refused(&run_once(&project, json!({})), "EXECUTOR_FAILED", "could not be run");
}

#[test]
fn output_is_capped_and_its_end_is_kept() {
    let project = running(&script("yes 0123456789 | head -c 5000000; printf 'end\\377'"));
    let out = run_once(&project, json!({}))["context"]["out"].take();
    let kept = out["stdout"].as_str().unwrap();
    assert!(kept.len() < 257 << 10 && kept.ends_with("end\u{fffd}") && out["truncated"] == true);
}

#[test]
fn the_deadline_ends_all_that_it_started() {
    let project = running(&script("sleep 60 & echo $! >child; wait"));
    let late = run_once(&project.with_variable("NAV_EXECUTOR_SECONDS", "1"), json!({}));
    is_refused(&late, "EXECUTOR_FAILED", "deadline of 1 s");
    await_end(&await_pid(&project, "child"));
    let unset = run_once(&project.with_variable("NAV_EXECUTOR_SECONDS", "soon"), json!({}));
    is_refused(&unset, "EXECUTOR_FAILED", "NAV_EXECUTOR_SECONDS");
}

#[test]
fn a_cancelled_call_a_closed_client_and_a_killed_server_each_stop_it() {
    let stops: [fn(&mut Mcp, u64); 3] = [
        |mcp, call| mcp.notify("notifications/cancelled", json!({"requestId": call})),
        |mcp, _| drop(mcp.child.stdin.take()),
        |mcp, _| mcp.child.kill().unwrap(),
    ];
    for stop in stops {
        let project = running(&job(WAITS));
        let (mut mcp, mut other) = (Mcp::start(&project), Mcp::start(&project));
        let id = mcp.begin("job");
        let call = submit_later(&mut mcp, &id);
        let pid = await_pid(&project, "runs");
        stop(&mut mcp, call);
        await_end(&pid);
        let skip = || Some(other.submit(&id, "skip", json!({}))).filter(|it| it["error"].is_null());
        assert_eq!(eventually("the instance is free", skip)["version"], 1);
    }
}

#[test]
fn racing_submits_run_it_once() {
    let project = running(&job(WAITS));
    let (mut first, mut second) = (Mcp::start(&project), Mcp::start(&project));
    let id = first.begin("job");
    let call = submit_later(&mut first, &id);
    await_pid(&project, "runs");
    for mcp in [&mut first, &mut second] {
        is_refused(&mcp.submit(&id, "run", json!({})), "STALE_WORKFLOW_VERSION", "another call");
        is_in(&mcp.get(&id), "ready");
    }
    project.nav(&["workflows", "submit", &id, "run"]).exits(1).tells("another call");
    project.write("go", "");
    is_in(&first.answer_to(call)["result"]["structuredContent"], "ran");

    // With no head start, too.
    let mut racers: Vec<_> = (0..4).map(|_| Mcp::start(&project)).collect();
    for round in 2..12 {
        is_in(&first.submit(&id, "again", json!({})), "ready");
        let calls: Vec<_> = racers.iter_mut().map(|mcp| submit_later(mcp, &id)).collect();
        let answers = racers.iter_mut().zip(calls).map(|(mcp, call)| mcp.answer_to(call));
        assert_eq!(
            answers.filter(|it| it["result"]["structuredContent"]["error"].is_null()).count(),
            1
        );
        assert_eq!(project.read("runs").lines().count(), round);
    }
}

#[test]
fn the_tool_flows_judge_the_resolved_command() {
    let project = running(&job(TOUCH));
    project.flow("no", &guard("no", "touch denied", "deny", "Not that one."));
    project.flow("ask", &guard("ask", "touch asked", "ask_captain", "Sure?"));
    project.flow("sql", &matching("sql", "event.writes", "glob = [\"*.sql\"]", "deny", "No SQL."));
    project.flow("tip", &guard("tip", "touch fine", "inject_note", "Mind the time."));
    project.activate();
    let global = project.config().path.join("config.toml").display().to_string();
    for (file, reason) in [
        ("denied", "Not that one."),
        ("a.sql", "No SQL."),
        (&global, "protect-nav"),
        ("asked", "Sure?"),
    ] {
        is_refused(&run_once(&project, json!({"file": file})), "EXECUTOR_REFUSED", reason);
        assert!(!has(&project, file));
    }
    project.nav(&["flows", "approve", "--yes"]).succeeds();
    is_in(&run_once(&project, json!({"file": "asked"})), "ran");
    let passed = run_once(&project, json!({"file": "fine"}));
    assert!(passed["notes"][0].as_str().unwrap().contains("Mind the time."), "{passed}");
    assert!(has(&project, "asked") && has(&project, "fine"));
    project.nav(&["flows", "runs"]).succeeds().prints("touch denied");
}

#[test]
fn a_flow_that_asks_the_provider_judges_it_too() {
    let project = running(&job(TOUCH));
    project.flow("risky", &asking("risky", "tool.pre_call", true, "event.command", "deny"));
    project.activate();
    let _provider = Provider::start(&project, |seen| {
        seen.answer(|_| json!(if seen.text.contains("touch bad") { 0.9 } else { 0.1 }))
    });
    is_refused(&run_once(&project, json!({"file": "bad"})), "EXECUTOR_REFUSED", "risky said yes");
    is_in(&run_once(&project, json!({"file": "good"})), "ran");
}

#[test]
fn it_runs_only_while_the_running_set_holds_it_unchanged() {
    let original = job("command: touch, args: [old]");
    let project = running(&original);
    let mut mcp = Mcp::start(&project);
    let id = mcp.begin("job");
    let edits = [job("command: touch, args: [new]"), original.replace("  job:", "  other:")];
    for edited in edits {
        project.write(FILE, edited);
        project.activate();
        is_refused(&mcp.submit(&id, "run", json!({})), "EXECUTOR_REFUSED", "no longer");
    }
    assert!(!has(&project, "old") && !has(&project, "new"));
    project.write(FILE, format!("# Only a comment is new.\n{original}"));
    project.activate();
    project.write(FILE, job("command: touch, args: [new]"));
    is_in(&mcp.submit(&id, "run", json!({})), "ran");
    assert!(has(&project, "old") && !has(&project, "new"));
}

#[test]
fn a_revocation_stops_a_chain_between_its_commands() {
    let chain = format!(
        "workflows: {{job: {{initialState: a, states: {{
          a: {{transitions: {{run: {{target: b, executor: {{kind: cli, {WAITS}}}}}}}}},
          b: {{transitions: {{next: {{target: c, actor: deterministic, executor: {{kind: cli, command: touch, args: [late]}}}}}}}},
          c: {{terminal: true}}}}}}}}"
    );
    let project = running(&chain);
    let mut mcp = Mcp::start(&project);
    let id = mcp.begin("job");
    let call = submit_later(&mut mcp, &id);
    await_pid(&project, "runs");
    project.nav(&["flows", "revoke"]).succeeds();
    project.write("go", "");
    is_refused(
        &mcp.answer_to(call)["result"]["structuredContent"],
        "CHAIN_FAILED",
        "TRUST_REVOKED",
    );
    assert!(!has(&project, "late"));
    project.activate();
    is_in(&mcp.submit(&id, "next", json!({})), "c");
    assert!(has(&project, "late"));
}

/// The workflow `job`, which runs `first` and then `second` by itself.
fn automatic(first: &str, second: &str) -> String {
    let step = |target, executor| {
        format!(
            "{{target: {target}, actor: deterministic, output: {{out: $.output.stdout}}, executor: {{kind: cli, {executor}}}}}"
        )
    };
    format!(
        "workflows: {{job: {{initialState: a, states: {{a: {{transitions: {{first: {}}}}}, \
         b: {{transitions: {{second: {}}}}}, c: {{terminal: true}}}}}}}}",
        step("b", first),
        step("c", second)
    )
}

#[test]
fn a_failed_automatic_step_is_offered_again() {
    let project = running(&automatic("command: echo", "command: test, args: [-e, fixed]"));
    let mut mcp = Mcp::start(&project);
    let failed = mcp.command(json!({"definitionId": "job"}));
    is_refused(&failed, "CHAIN_FAILED", "exited with 1");
    let got = mcp.get(failed["workflowId"].as_str().unwrap());
    assert_eq!([links(&failed), links(&got)], [["second"]; 2]);
    assert!(got["hint"].as_str().unwrap().contains("submit `second`"));
    project.nav(&["workflows", "get", "job"]).succeeds().prints("submit `second`");
    let start = json!({"hook_event_name": "SessionStart", "source": "compact"});
    assert!(project.hook("claude", start).context().contains("submit `second`"));
    project.write("fixed", "");
    let done = mcp.command(got["links"][0]["args"].clone());
    is_in(&done, "c");
    assert!(done["hint"].is_null());
}

#[test]
fn revoking_during_a_chain_exits_with_3() {
    let project = running(&automatic(WAITS, "command: echo"));
    std::thread::scope(|scope| {
        let start = scope.spawn(|| project.nav(&["workflows", "start", "job"]));
        await_pid(&project, "runs");
        project.nav(&["flows", "revoke"]).succeeds();
        project.write("go", "");
        start.join().unwrap().exits(3).tells("revoked");
    });
}

#[test]
fn a_secret_in_the_output_is_neither_kept_nor_passed_on_as_its_mask() {
    let token = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
    let project = running(&job("command: cat, args: [said]"));
    project.write("said", json!({"made": token, "count": 2}).to_string());
    let answer = run_once(&project, json!({}));
    assert_eq!(answer["context"]["out"]["json"], json!({"made": "<redacted>", "count": 2}));
    let file = instance_file(&project, answer["workflowId"].as_str().unwrap()).unwrap();
    assert!(!answer.to_string().contains(token) && !project.read(file).contains(token));

    project.write(
        FILE,
        automatic("command: cat, args: [said]", "command: touch, args: [$.context.out]"),
    );
    project.activate();
    project.write("said", token);
    project.nav(&["workflows", "start", "job"]).exits(1).tells("was a secret").never_says(token);
    project.write("said", "plain");
    project.nav(&["workflows", "start", "job"]).succeeds();
    assert!(has(&project, "plain"));
}

#[test]
fn numbers_reach_the_command_as_they_were_written() {
    let args = r#"[-c, 'echo "$V" "$@"', sh, 3.10, 010, 0x10]"#;
    let project = running(&job(&format!("command: sh, args: {args}, env: {{V: 1.50}}")));
    assert_eq!(run_once(&project, json!({}))["context"]["out"]["stdout"], "1.50 3.10 010 0x10\n");
}

#[test]
fn explain_judges_the_command_or_says_that_it_has_not() {
    let explain = |executor: &str, flow: &str| {
        let project = running(&job(executor));
        project.flow("judge", flow);
        project.activate();
        let mut mcp = Mcp::start(&project);
        let id = mcp.begin("job");
        let before = files_under(&project.state());
        let answer = mcp.query(json!({"workflowId": id, "transition": "run"}));
        assert!(files_under(&project.state()) == before && !has(&project, "made"));
        answer
    };
    let denies = guard("judge", "touch made", "deny", "Not that file.");
    let refused = explain("command: touch, args: [made]", &denies);
    assert!(refused["allowed"] == false && refused["blockedBy"]["code"] == "EXECUTOR_REFUSED");
    assert!(refused["blockedBy"]["message"].as_str().unwrap().contains("Not that file."));
    let free = explain("command: touch, args: [other]", &denies);
    assert!(free["allowed"] == true && free["notice"].is_null(), "{free:#}");
    let asks = asking("judge", "tool.pre_call", true, "event.command", "deny");
    for open in [explain(TOUCH, &denies), explain("command: touch, args: [made]", &asks)] {
        assert!(open["allowed"] == true && open["notice"].as_str().unwrap().contains("at submit"));
    }
}
