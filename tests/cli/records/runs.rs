//! What a record holds, and `nav flows runs`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::common::flows::{always, asking, matching};
use crate::common::{Provider, Reply, eventually};

const TOKEN: &str = "ghp_0123456789abcdefghijABCDEFGHIJ012345";

fn applied(record: &Value) -> Value {
    let actions = record["application"]["actions"].as_array().unwrap();
    let actions: Vec<_> =
        actions.iter().map(|of| json!([of["action"], of["status"], of["message"]])).collect();
    json!([record["application"]["status"], actions])
}

fn path(record: &Value) -> Vec<(&str, Option<&str>)> {
    let nodes = record["nodes"].as_array().unwrap();
    nodes.iter().map(|node| (node["id"].as_str().unwrap(), node["port"].as_str())).collect()
}

#[test]
fn every_event_is_recorded_whether_or_not_a_flow_fired() {
    let project = project();
    project.bash("ls").is_silent();
    project.bash(FORCE).denies("No force pushes.");
    project.prompt("Hello").is_silent();

    let listed = flows(&project, &["runs"]).succeeds().stdout;
    let rows: Vec<_> = listed.lines().map(|row| row[38..].trim()).collect();
    assert_eq!(
        rows,
        [
            "claude  none  ls",
            "claude  deny  git push --force  [git: deny]",
            "claude  none  message.received Hello"
        ]
    );
    let [passed, denied] = &runs_of(&project, "git")[..] else { panic!() };
    assert_eq!((&passed["status"], &passed["mode"]), (&json!("success"), &json!("live")));
    assert_eq!(path(passed), [("gate", Some("none")), ("act", None)]);
    assert_eq!(applied(passed), json!(["not_applied", []]));
    assert_eq!(denied["actions"][0]["params"]["note"], "No force pushes.");
    assert_eq!(applied(denied), json!(["applied", [["deny", "applied", null]]]));
    assert_eq!(passed["definition_digest"], denied["definition_digest"]);
}

#[test]
fn a_rebuilt_record_is_the_one_that_a_run_gives() {
    let gated = with_header(
        &guard("gated", "ls", "deny", "No."),
        "when = 'tool == \"read\"'\ninputs = { tool = \"event.tool\" }",
    );
    let hosted = matching("hosted", "call.branch", "glob = [\"release\"]", "deny", "No.");
    let project = Dir::guarded(&[("git", &no_force()), ("gated", &gated), ("hosted", &hosted)]);
    Serve::start(&project).bash("ls > out");
    project.write("payload.json", Serve::bash_request(1, "ls > out")["payload"].to_string());

    let rebuilt = records(&project, &[]);
    assert_eq!(rebuilt.len(), 4);
    for record in rebuilt {
        let name = record["flow_name"].as_str().unwrap();
        let sample = flows(&project, &["run", name, "--payload", "payload.json", "--json"]).json();
        for key in
            ["definition_digest", "event", "setting", "inputs", "status", "actions", "cost_usd"]
        {
            assert_eq!(record[key], sample[key], "{key} of {name}");
        }
        assert_eq!(path(&record), path(&sample));
        assert_eq!(record["nodes"][0]["selected_inputs"], sample["nodes"][0]["selected_inputs"]);
    }
}

#[test]
fn a_masked_payload_does_not_change_what_a_record_says_happened() {
    // Each would act on the stored copy, and did not on the real command.
    let matches = matching("matches", "event.command", "regex = [\"<redacted>\"]", "deny", "No.");
    let when =
        "when = 'is_set(it) && it == \"echo <redacted>\"'\ninputs = { it = \"event.command\" }";
    let gated = with_header(&always("gated", CALL, "event.tool", "deny", "No."), when);
    let project = Dir::guarded(&[("matches", &matches), ("gated", &gated)]);
    project.bash(&format!("echo {TOKEN}")).is_silent();
    project.bash("echo <redacted>").denies("No.");

    let (matches, gated) = (&runs_of(&project, "matches")[0], &runs_of(&project, "gated")[0]);
    assert_eq!(matches["event"]["payload"]["command"], "echo <redacted>");
    assert_eq!(matches["redacted_event_paths"], json!(["event.args", "event.command"]));
    assert_eq!((&matches["status"], &matches["actions"]), (&json!("success"), &json!([])));
    assert_eq!(path(matches), [("gate", Some("none")), ("act", None)]);
    assert_eq!((&gated["status"], &gated["actions"]), (&json!("skipped"), &json!([])));
}

#[test]
fn a_masked_command_that_could_not_be_read_took_unknown() {
    let project = project();
    project.bash("A_TOKEN=secret $PROGRAM").is_silent();
    project.bash("A_TOKEN=secret make").is_silent();
    let runs = runs_of(&project, "git");
    assert_eq!([path(&runs[0])[0].1, path(&runs[1])[0].1], [Some("unknown"), Some("none")]);
}

#[test]
fn no_secret_reaches_a_state_file_or_the_provider() {
    let project = Dir::guarded(&[
        ("git", &no_force()),
        ("judge", &asking("judge", CALL, true, "event.args", "deny")),
        ("later", &asking("later", CALL, false, "conversation.last_driver", "inject_note")),
        ("quote", &always("quote", CALL, "event.args", "log", "{it}")),
    ]);
    let provider = Provider::start(&project, |seen| seen.answer(|_| json!(1)));
    let key = "-----BEGIN PRIVATE KEY-----\nPLANTEDaGVsbG8gd29ybGQgaGVsbG8gd29ybGQ=\n-----END PRIVATE KEY-----";
    let token = "ghp_PLANTED0123456789abcdefghijABCDEFGHIJ";
    project.prompt(&format!("Use {token}"));
    let calls = [
        (
            "Bash",
            json!({"command": format!("DB_PASSWORD=PLANTED {FORCE} https://me:PLANTED@example.com")}),
        ),
        ("Bash", json!({"command": format!("curl -H 'Authorization: Bearer PLANTED' -o {token}")})),
        ("Write", json!({"file_path": "id", "content": key})),
        ("mcp__db__connect", json!({"password": "PLANTED", token: [{"api_key": "PLANTED"}]})),
    ];
    for (tool, input) in &calls {
        let event = json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "model": token});
        project.in_claude().hook("claude", event).denies("judge");
        flows(&project, &["approve", "--yes"]).succeeds().never_says("PLANTED");
    }
    eventually("the late runs", || (runs_of(&project, "later").len() == calls.len()).then_some(()));

    assert_eq!(provider.seen().len(), 2 * calls.len());
    provider
        .seen()
        .iter()
        .for_each(|seen| assert!(!seen.text.contains("PLANTED"), "{}", seen.text));
    for file in files_under(&project.state()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
        assert!(!text.contains("PLANTED"), "{}: {text}", file.display());
    }
}

#[test]
fn a_long_string_is_cut_and_marked_and_no_cut_leaves_half_a_secret() {
    let project = project();
    let secrets = [
        "ghp_PLANTED0123456789abcdefghij",
        "https://me:PLANTED@example.com",
        "password = \"a PLANTED b\"",
    ];
    let mut serve = Serve::start(&project);
    for (secret, before_the_cut) in
        secrets.iter().flat_map(|secret| (0..40).step_by(3).map(move |n| (secret, n)))
    {
        let content =
            format!("{} {secret} {}", "x".repeat(32_768 - before_the_cut), "é".repeat(50_000));
        let payload = json!({"tool": "write", "args": {"content": content, "file_path": "a"}, "call_id": "c"});
        serve.ask(json!({"trigger": CALL, "payload": payload}));
    }
    serve.bash(&"x".repeat(32_768));

    let mut records = runs_of(&project, "git");
    let whole = records.pop().unwrap();
    assert_eq!(
        (commands(std::slice::from_ref(&whole))[0].len(), &whole["redacted_event_paths"]),
        (32_768, &Value::Null)
    );
    assert_eq!(records.len(), 42);
    for record in records {
        let args = &record["event"]["payload"]["args"];
        let content = args["content"].as_str().unwrap();
        assert!(content.ends_with(" [cut]") && content.len() < 32_800, "{}", &content[32_700..]);
        assert!(!content.contains('P'), "{}", &content[32_700..]);
        assert_eq!(
            (&args["file_path"], &record["redacted_event_paths"]),
            (&json!("a"), &json!(["event.args"]))
        );
    }
}

#[test]
fn a_wide_or_deep_payload_is_stored_within_bounds() {
    let project = Dir::guarded(&[(
        "all",
        &matching("all", "event.args", "regex = [\"bad\"]", "deny", "No."),
    )]);
    let deep = (0..124).fold(json!("bad"), |inner, _| json!([inner]));
    project.call("mcp__a__b", json!({"deep": deep})).denies("No.");
    project.call("mcp__a__b", json!({"wide": vec!["bad bad bad"; 100_000]})).denies("No.");

    let listed = flows(&project, &["runs", "--verdict", "deny"]).succeeds().never_says("damaged");
    assert_eq!(listed.stdout.lines().count(), 2);
    assert!(fs::metadata(&log_files(&project, "objections")[0]).unwrap().len() < 200_000);
}

#[test]
fn the_application_says_what_really_happened() {
    let project = Dir::guarded(&[
        ("asks", &guard("asks", "git", "ask_captain", "Sure?")),
        ("git", &no_force()),
        ("wakes", &always("wakes", CALL, "event.tool", "wake", "Look.")),
    ]);
    project.bash(FORCE).denies("No force pushes.");
    project.bash("git status").asks("Sure?");
    let no_session = json!({"session_id": null, "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git log"}});
    project.hook("claude", no_session).asks("Sure?");

    let of = |flow| runs_of(&project, flow).iter().map(applied).collect::<Vec<_>>();
    let lost =
        json!(["not_applied", [["ask_captain", "not_applied", "a stronger verdict was given"]]]);
    assert_eq!(of("asks")[..2], [lost, json!(["applied", [["ask_captain", "applied", null]]])]);
    assert_eq!(
        of("wakes"),
        [
            json!(["applied", [["wake", "applied", null]]]),
            json!(["suppressed", [["wake", "suppressed", "wake cooldown"]]]),
            json!([
                "failed",
                [["wake", "failed", "the event names no session to keep the note for"]]
            ]),
        ]
    );
}

#[test]
fn a_trial_is_recorded_and_nothing_of_it_applies() {
    let note = always("note", CALL, "event.tool", "inject_note", "Careful.");
    let project = Dir::guarded(&[("git", &on_trial(&no_force())), ("note", &on_trial(&note))]);
    project.bash(FORCE).is_silent();

    flows(&project, &["runs", "--verdict", "deny"])
        .prints("none  git push --force  [git: deny, not enforced;");
    let record = &runs_of(&project, "git")[0];
    assert_eq!((&record["verdict"], &record["enforce"]), (&json!("deny"), &json!(false)));
    assert_eq!(
        applied(record),
        json!(["not_applied", [["deny", "not_applied", "enforce = false"]]])
    );
    flows(&project, &["health"]).prints("git (trial)").prints("not enforced, from git: 1 deny");
    flows(&project, &["approve", "--yes"]).exits(1).tells("no refused call");

    project.flow("git", &no_force());
    project.flow("note", &note);
    project.activate();
    project.bash(FORCE).denies("Careful.");
    project.flow("git", &on_trial(&no_force()));
    flows(&project, &["trust"]).exits(3).prints("weakens protection").prints("no longer enforced");
}

#[test]
fn a_run_that_ends_late_joins_its_event() {
    let project = Dir::guarded(&[("later", &asking("later", CALL, false, "event.command", "log"))]);
    let _provider = Provider::start(&project, |seen| seen.answer(|_| json!(1)));
    project.bash("from hook").is_silent();
    serve_all(&project, ["from serve".to_owned()]);

    let late =
        eventually("both runs", || Some(runs_of(&project, "later")).filter(|runs| runs.len() == 2));
    assert_eq!(commands(&late), ["from hook", "from serve"]);
    assert_eq!(
        (&late[0]["identity"]["model"], &late[0]["cost_usd"]),
        (&json!("scripted"), &json!(0.5))
    );
    assert_eq!(late[0]["event_id"], runs_of(&project, "protect-nav")[0]["event_id"]);
    let listed =
        flows(&project, &["runs"]).never_says("unfinished").prints("from hook  [later: log]");
    assert_eq!((listed.stdout.lines().count(), &health(&project)["events"]), (2, &json!(2)));
}

#[test]
fn faults_that_gave_an_ask_are_recorded() {
    let project = project();
    project.run(NAV, &["hook", "claude"], "{").answer().asks("not valid JSON");
    fs::write(project.state().join("generation"), "torn").unwrap();
    project.bash("ls").asks("cannot run");

    let [unreadable, damaged] = &records(&project, &["--failed", "--verdict", "ask"])[..] else {
        panic!()
    };
    assert!(unreadable["failure"]["message"].as_str().unwrap().contains("not valid JSON"));
    assert!(damaged["failure"]["message"].as_str().unwrap().contains("generation is malformed"));
    assert_eq!(
        (&damaged["flow_name"], &damaged["application"]["status"]),
        (&json!("nav"), &json!("applied"))
    );
    assert_eq!(runs_of(&project, "git"), [] as [Value; 0], "it did not run");
}

#[test]
fn where_no_set_runs_only_what_a_builtin_did_is_recorded() {
    let project = Dir::project();
    project.bash("ls > out").is_silent();
    project.prompt("Hello");
    assert_eq!(log_files(&project, ""), [] as [PathBuf; 0]);
    flows(&project, &["runs"]).succeeds().tells("No events are recorded here.");

    project.bash("nav flows revoke").denies("protect-nav");
    assert_eq!(commands(&records(&project, &[])), ["nav flows revoke"]);
}

#[test]
fn global_flows_are_recorded_in_each_workspace_and_a_shadowed_one_is_not() {
    let project = Dir::project();
    let other = project.cd("..").repository("other");
    project.global_flow("git", &guard("git", "hg", "deny", "No."));
    project.flow("git", &no_force());
    project.activate();
    project.cd("sub").bash("pwd").is_silent();
    other.cd("sub").bash("ls").is_silent();

    let (own, global) = (runs_of(&project, "git"), runs_of(&other, "git"));
    assert_eq!((commands(&own), commands(&global)), (vec!["pwd"], vec!["ls"]));
    assert_ne!(own[0]["definition_digest"], global[0]["definition_digest"]);
}

#[test]
fn a_probe_is_not_recorded() {
    let project = project();
    project.with_variable("NAV_PROBE", "1").bash(FORCE).denies("No force pushes.");
    project.bash("ls").is_silent();
    assert_eq!(commands(&runs_of(&project, "git")), ["ls"]);
}

#[test]
fn runs_are_filtered_by_flow_verdict_agent_and_time() {
    let judge = with_header(
        &asking("judge", CALL, true, "event.command", "deny"),
        "when = 'it == \"make\"'\ninputs = { it = \"event.command\" }",
    );
    let project = Dir::guarded(&[("git", &no_force()), ("judge", &judge)]);
    let _provider = Provider::start(&project, |_| Reply::status(400, "no"));
    project.bash("old").is_silent();
    age(&project, 3);
    project.bash(FORCE).denies("No force");
    project.hook("codex", shell_event("ls")).is_silent();
    project.bash("make").asks("Flow failed");

    let git = |filter: &[&str]| {
        commands(&records(&project, &[&["--flow", "git"], filter].concat())).join(", ")
    };
    assert_eq!(git(&[]), "old, git push --force, ls, make");
    assert_eq!(git(&["--verdict", "deny"]), FORCE);
    assert_eq!(git(&["--verdict", "none"]), "old, ls, make");
    assert_eq!(git(&["--agent", "Codex"]), "ls");
    assert_eq!(git(&["--since", "2h"]), "git push --force, ls, make");
    assert_eq!(git(&["--since", "2000-01-01", "--until", "90m"]), "old");
    assert_eq!(git(&["--until", "2000-01-01T00:00:00+02:00"]), "");
    assert_eq!(git(&["--limit", "2"]), "ls, make");
    for filter in [&["--verdict", "ask"][..], &["--verdict", "ask_captain"], &["--failed"]] {
        assert_eq!(commands(&records(&project, filter)), ["make"]);
    }
    flows(&project, &["runs", "--verdict", "none"])
        .prints("ls")
        .never_says("make")
        .never_says(FORCE);
    flows(&project, &["runs", "--flow", "gti"]).succeeds().tells("No run passes the filter");
    flows(&project, &["runs", "--since", "soon"]).exits(2).tells("such as 30m");
}

#[test]
fn an_id_names_an_event_or_one_run_from_any_directory() {
    let project = project();
    project.bash("ls").is_silent();
    project.bash(&format!("{FORCE} \u{1b}[2J")).denies("No force");
    let record = &runs_of(&project, "git")[1];
    let (event, run) = (record["event_id"].as_str().unwrap(), record["run_id"].as_str().unwrap());

    let elsewhere = project.cd("../elsewhere");
    assert_eq!(records(&elsewhere, &[run]), std::slice::from_ref(record));
    assert_eq!(records(&project, &[&event[..14].to_lowercase()]).len(), 2);
    flows(&project, &["runs", event])
        .prints("verdict: deny")
        .prints("1 flow did not fire: protect-nav")
        .never_says("\u{1b}");
    flows(&project, &["runs", run, "--as-test"]).prints("[[case]]").prints("verdict = \"deny\"");
    flows(&project, &["runs", "01"]).exits(1).tells("its first 8 characters");
    for unknown in ["ZZZZZZZZZZZZZZ", "éééééééééééé"] {
        flows(&project, &["runs", unknown]).exits(1).tells("no recorded event has the id");
    }
}

#[test]
fn follow_prints_each_event_once_across_rotations() {
    let project = project();
    project.bash("echo 0").is_silent();
    let mut command = project.command(NAV);
    command.args(["flows", "runs", "--follow", "--json", "--flow", "git"]).stdout(Stdio::piped());
    let mut follower = command.spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut next = || {
        commands(&[serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()])[0].to_owned()
    };
    assert_eq!(next(), "echo 0");
    for round in 0..3 {
        let sent = (0..20).map(|number| format!("echo {round} {number} {}", "x".repeat(10_000)));
        serve_all(&project, sent.clone());
        sent.for_each(|command| assert!(next() == command, "{}", &command[..10]));
    }
    assert!(log_files(&project, "quiet").len() > 1);

    drop(lines);
    project.bash("echo last").is_silent();
    assert!(follower.wait().unwrap().success(), "it ends when its reader has gone");
}
