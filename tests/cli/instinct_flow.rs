//! The `instinct-flow` binary.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::common::flows::{asking, guard};
use crate::common::{Dir, Output, Provider, Reply};

const BINARY: &str = env!("CARGO_BIN_EXE_instinct-flow");
const RISKY: &str = ".withnav/flows/risky.toml";

fn risky() -> String {
    asking("risky", "tool.pre_call", true, "event.command", "deny")
}

fn project() -> Dir {
    let project =
        Dir::guarded(&[("risky", &risky()), ("git", &guard("git", "git push -f", "deny", "No."))]);
    project.write("catalogue.json", project.nav(&["flows", "catalogue"]).succeeds().stdout);
    let payload = json!({"tool": "bash", "args": {"command": "git push -f"}, "call_id": "1"});
    project.write("event.json", payload.to_string());
    project
}

fn flow(dir: &Dir, args: &[&str]) -> Output {
    dir.run(BINARY, &[args, &["--catalogue", "catalogue.json"]].concat(), "")
}

fn run(dir: &Dir, file: &str, endpoint: &str) -> Output {
    flow(dir, &["run", file, "--payload", "event.json", "--endpoint", endpoint, "--model", "given"])
}

fn replay(dir: &Dir, file: &str) -> Output {
    flow(dir, &["replay", file, "--runs", "runs.jsonl"])
}

fn lines(output: Output) -> Vec<Value> {
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn validate_lists_good_files_and_diagnoses_bad_ones() {
    let project = project();
    let good = ".withnav/flows/git.toml: valid\n.withnav/flows/risky.toml: valid\n";
    project.write(".withnav/flows/deeper/unread.toml", "[flow");
    assert_eq!(flow(&project, &["validate", ".withnav/flows"]).succeeds().stdout, good);
    project.cd("empty");
    assert_eq!(flow(&project, &["validate", "empty"]).succeeds().stdout, "");
    flow(&project, &["validate", "missing"]).exits(1).tells("missing");
    project.run(BINARY, &["validate", "empty"], "").exits(2);

    project.flow("bad", &guard("bad", "ls", "explode", "No."));
    let output = flow(&project, &["validate", ".withnav/flows"]).exits(1);
    assert_eq!(output.stdout, good);
    let json = output.stderr.strip_prefix(".withnav/flows/bad.toml: ").unwrap();
    let diagnostics: Value = serde_json::from_str(json).unwrap();
    assert_eq!(
        (&diagnostics[0]["code"], &diagnostics[0]["node_id"]),
        (&json!("unknown_action"), &json!("act"))
    );

    project.write("named/other.toml", risky());
    flow(&project, &["validate", "named"])
        .exits(1)
        .tells("named/other.toml: ")
        .never_says("\"code\"");
}

#[test]
fn run_asks_the_given_provider_and_applies_nothing() {
    let project = project();
    let configured = Provider::start(&project, |_| Reply::status(500, ""));
    let given = Provider::start(&project.as_user("other"), |seen| match seen.number {
        0 => seen.answer(|_| json!(0.9)),
        _ => Reply::status(400, "no"),
    });
    run(&project, RISKY, &given.endpoint).exits(1).tells("INSTINCT_API_KEY");

    let keyed = project.with_variable("INSTINCT_API_KEY", "key");
    let record = run(&keyed, RISKY, &given.endpoint).succeeds().json();
    assert_eq!((&record["mode"], &record["identity"]["model"]), (&json!("live"), &json!("given")));
    assert_eq!(record["actions"][0]["action"], "deny");
    assert_eq!(record["application"]["status"], "not_applied");
    assert_eq!(given.seen()[0].header("authorization"), Some("Bearer key"));
    project.write("runs.jsonl", record.to_string());
    assert_eq!(
        lines(replay(&project, RISKY).succeeds())[0]["outcome"]["actions"],
        record["actions"]
    );

    let failed = run(&keyed, RISKY, &given.endpoint).succeeds().json();
    assert_eq!(failed["failure"]["kind"], "provider_error");
    let matched = run(&keyed, ".withnav/flows/git.toml", &given.endpoint).succeeds().json();
    assert_eq!(matched["actions"][0]["action"], "deny");
    assert_eq!((given.seen().len(), configured.seen().len()), (2, 0));
}

#[test]
fn it_reads_only_regular_files_within_the_limit() {
    let project = project();
    project.write("runs.jsonl", "\n");
    replay(&project, RISKY).succeeds();
    symlink(project.path.join(RISKY), project.cd("linked").path.join("risky.toml")).unwrap();
    replay(&project, "linked/risky.toml").exits(1).tells("symlink");
    flow(&project, &["validate", "linked"]).exits(1).tells("symlink");
    flow(&project, &["replay", RISKY, "--runs", "linked"]).exits(1).tells("not a regular file");
    let runs = std::fs::File::create(project.path.join("runs.jsonl")).unwrap();
    runs.set_len((32 << 20) + 1).unwrap();
    replay(&project, RISKY).exits(1).tells("over the limit");
}

#[test]
fn it_replays_what_nav_recorded() {
    let project = project();
    let provider = Provider::start(&project, |seen| seen.answer(|_| json!(0.6)));
    project.bash("git push -f").denies("No.");
    project.bash("ls").denies("said yes");
    let recorded =
        |name| project.nav(&["flows", "runs", "--flow", name, "--json"]).succeeds().stdout;
    let verdicts = |file| -> Vec<Value> {
        let results = lines(replay(&project, file).succeeds());
        results
            .iter()
            .map(|it| json!([it["comparable"], it["outcome"]["actions"][0]["action"]]))
            .collect()
    };
    project.write("runs.jsonl", recorded("git"));
    assert_eq!(verdicts(".withnav/flows/git.toml"), [json!([true, "deny"]), json!([true, null])]);

    let runs = recorded("risky");
    project.write("runs.jsonl", format!("\u{feff}{}", runs.replace('\n', "\r\n\r\n")));
    assert_eq!(verdicts(RISKY), [json!([true, "deny"]), json!([true, "deny"])]);
    project.flow("risky", &risky().replace("0.5", "0.7"));
    assert_eq!(verdicts(RISKY), [json!([true, null]), json!([true, null])]);
    project.flow("risky", &risky().replace("Is it", "Was it"));
    assert_eq!(verdicts(RISKY), [json!([false, null]), json!([false, null])]);
    assert_eq!(provider.seen().len(), 2);

    project.write("runs.jsonl", runs.replacen('\n', "\n{torn\n", 1));
    assert_eq!(lines(replay(&project, RISKY).exits(1).tells("runs.jsonl:2")).len(), 1);
}
