//! Letting one refused call through.

use super::*;
use crate::common::Answer;
use crate::common::flows::matching;

fn approve(dir: &Dir) {
    flows(dir, &["approve", "--yes"]).succeeds();
}

/// Runs the command that a refusal names.
fn approve_as_told(dir: &Dir, refusal: &Answer) {
    let command =
        refusal.reason().split('`').find(|part| part.starts_with("nav flows approve ")).unwrap();
    dir.nav(&command.split(' ').skip(1).chain(["--yes"]).collect::<Vec<_>>()).succeeds();
}

#[test]
fn an_ask_on_codex_is_answered_once_and_on_record() {
    let project = Dir::guarded(&[("git", &guard("git", FORCE, "ask_captain", "Sure?"))]);
    let call = || project.hook("codex", shell_event(FORCE));
    let refusal = call();
    refusal.denies("Sure?");
    flows(&project, &["approve"])
        .exits(1)
        .prints("command: git push --force")
        .prints("ask from git: Sure?")
        .tells("--yes");
    call().denies("Sure?");

    approve_as_told(&project.cd("../elsewhere"), &refusal);
    approve(&project);
    call().is_silent();
    call().denies("Sure?");

    let runs = runs_of(&project, "git");
    assert_eq!(runs[2]["approval"], runs[1]["event_id"]);
    assert_eq!(runs[2]["application"]["status"], "not_applied");
    flows(&project, &["runs"]).prints("approved  git push --force");
    assert_eq!(health(&project)["approved_calls"], 1);
    let passed = runs[2]["event_id"].as_str().unwrap();
    flows(&project, &["approve", passed, "--yes"]).exits(1).tells("already been let through");
}

#[test]
fn only_exactly_that_call_passes() {
    let project = project().in_claude();
    let command = format!("A_TOKEN=one {FORCE}");
    project.call("Bash", json!({"command": command, "description": "Push"})).denies("No force");
    approve(&project);

    project.bash(&format!("{command} origin")).denies("No force");
    project.bash(&format!("A_TOKEN=two {FORCE}")).denies("No force");
    project.cd("sub").bash(&command).denies("No force");
    project.call("Bash", json!({"command": command, "run_in_background": true})).denies("No force");
    project.call("Bash", json!({"description": "Push again", "command": command})).is_silent();
}

#[test]
fn a_description_that_is_content_counts() {
    let project = Dir::guarded(&[(
        "mcp",
        &matching("mcp", "event.tool", "glob = [\"mcp__*\"]", "deny", "No."),
    )]);
    let file = |text: &str| project.call("mcp__tickets__file", json!({"description": text}));
    file("one").denies("No.");
    approve(&project);
    file("two").denies("No.");
    file("one").is_silent();
}

#[test]
fn an_approval_lasts_ten_minutes() {
    let project = project();
    for (seconds, decision) in [(570, "none"), (600, "deny")] {
        project.bash(FORCE).denies("No force");
        approve(&project);
        let path = log_files(&project, "")
            .into_iter()
            .find(|path| path.parent().unwrap().ends_with("approvals"))
            .unwrap();
        let text = fs::read_to_string(&path).unwrap();
        let granted =
            serde_json::from_str::<Value>(text.lines().nth(1).unwrap()).unwrap()["granted"]
                .as_u64()
                .unwrap();
        fs::write(&path, text.replace(&granted.to_string(), &(granted - seconds).to_string()))
            .unwrap();
        assert_eq!(project.bash(FORCE).decision(), decision);
    }
}

#[test]
fn of_many_hooks_at_once_one_gets_the_approval() {
    let project = project();
    project.bash(FORCE).denies("No force");
    approve(&project);
    let passed = std::thread::scope(|scope| {
        let hooks: Vec<_> = (0..16).map(|_| scope.spawn(|| project.bash(FORCE))).collect();
        hooks
            .into_iter()
            .map(|hook| hook.join().unwrap())
            .filter(|of| of.decision() == "none")
            .count()
    });
    assert_eq!(passed, 1);
}

#[test]
fn serve_names_the_command_and_honours_it() {
    let project = Dir::guarded(&[(
        "sql",
        &matching("sql", "event.paths", "glob = [\"*.sql\"]", "deny", "No."),
    )]);
    let mut serve = Serve::start(&project);
    let mut read = |path: &str, id: &str| {
        serve.ask(json!({"trigger": CALL, "payload": {"tool": "read", "args": {}, "paths": [path], "call_id": id}}))
    };
    let refusal = read("a.sql", "1");
    let id = refusal["approve"].as_str().unwrap().strip_prefix("nav flows approve ").unwrap();
    let report = flows(&project, &["approve", id, "--yes", "--json"]).succeeds().json();
    assert_eq!(report["payload"]["paths"], json!(["a.sql"]));

    let verdicts = [read("b.sql", "2"), read("a.sql", "3"), read("a.sql", "4")]
        .map(|of| of["verdict"].clone());
    assert_eq!(verdicts, [json!("deny"), Value::Null, json!("deny")]);
}

#[test]
fn one_approval_covers_a_patch_that_codex_raises_twice() {
    let project = Dir::guarded(&[(
        "txt",
        &matching("txt", "event.writes", "glob = [\"*.txt\"]", "deny", "No."),
    )]);
    let event = |name| project.recorded("codex", &format!("pre-tool-use-{name}"));
    let (shell, patch) = (event("shell-with-patch"), event("patch-from-shell"));
    project.hook("codex", shell.clone()).denies("No.");
    approve(&project);
    project.hook("codex", patch.clone()).denies("No.");
    project.hook("codex", shell.clone()).is_silent();

    let (mut of_another_call, mut of_other_files) = (patch.clone(), event("patch"));
    of_another_call["parent_tool_use_id"] = "call_8".into();
    of_other_files["parent_tool_use_id"] = patch["parent_tool_use_id"].clone();
    project.hook("codex", of_another_call).denies("No.");
    project.hook("codex", of_other_files).denies("No.");
    project.hook("codex", patch.clone()).is_silent();
    project.hook("codex", patch).denies("No.");
    project.hook("codex", shell).denies("No.");
}

#[test]
fn one_approval_covers_a_fetch_of_several_addresses() {
    let project = Dir::guarded(&[
        ("asks", &matching("asks", "event.url", "regex = [\"three\"]", "ask_captain", "Sure?")),
        ("web", &matching("web", "event.url", "regex = [\"one|two\"]", "deny", "No.")),
    ]);
    let prompt = "Compare https://one.example https://two.example https://three.example https://four.example";
    let fetch = || {
        let event = json!({"hook_event_name": "BeforeTool", "tool_name": "web_fetch", "tool_input": {"prompt": prompt}});
        project.hook("gemini", event)
    };
    approve_as_told(&project, &fetch());
    fetch().is_silent();
    fetch().denies("No.");
    approve(&project);
    fetch().is_silent();
    assert_eq!(
        runs_of(&project, "asks")[2]["application"]["status"],
        "not_applied",
        "it lost to the deny"
    );
}

#[test]
fn the_agent_cannot_approve_and_cannot_be_given_leave_to() {
    let project = project();
    project.bash(FORCE).denies("nav flows approve");
    let own = project.bash("nav flows approve --yes");
    own.denies("protect-nav");
    assert!(!own.reason().contains("nav flows approve"));
    let forged = project.state().join("runs/any/approvals/any");
    project.call("Write", json!({"file_path": forged, "content": ""})).denies("protect-nav");

    flows(&project, &["approve", "--yes"])
        .exits(1)
        .tells("no approval overrides")
        .tells("`git push --force`");
    project.bash("nav flows approve --yes").denies("protect-nav");
    project.bash(FORCE).denies("No force");
}

#[test]
fn what_was_not_refused_cannot_be_approved() {
    let project = project();
    project.bash("ls").is_silent();
    flows(&project, &["approve", "--yes"]).exits(1).tells("no refused call is recorded here");
    let id = runs_of(&project, "git")[0]["run_id"].clone();
    flows(&project, &["approve", id.as_str().unwrap(), "--yes"]).exits(1).tells("was not refused");
    project.run(NAV, &["hook", "codex"], "[]").answer().denies("not a JSON object");
    flows(&project, &["approve", "--yes"]).exits(1).tells("could not be read");
}
