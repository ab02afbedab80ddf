//! The main job from end to end, and a first flow.

use serde_json::{Value, json};

use crate::common::flows::guard;
use crate::common::{Dir, Serve};

const FORCE: &str = "git push --force origin main";
const RESET: &str = "git reset --hard";

#[test]
fn a_pulled_change_runs_only_after_trust_and_reload() {
    let sandbox = Dir::sandbox();
    sandbox.git(&["init", "--quiet", "--bare", "--initial-branch=main", "origin"]);
    sandbox.git(&["clone", "--quiet", "origin", "theirs"]);
    let theirs = sandbox.cd("theirs").as_user("teammate");
    let push = |message| {
        theirs.commit(message);
        theirs.git(&["push", "--quiet", "origin", "HEAD:main"]);
    };
    theirs.flow("git", &guard("git", "git push --force", "deny", "No force pushes."));
    push("Guard pushes");

    sandbox.git(&["clone", "--quiet", "origin", "mine"]);
    let mine = sandbox.cd("mine");
    let mut serve = Serve::start(&mine);
    // Checks that the hook and the server deny this command and pass the other.
    let mut only_denies = |denied: Option<&str>| {
        for command in [FORCE, RESET] {
            let is_denied = Some(command) == denied;
            assert_eq!(
                mine.bash(command).decision(),
                if is_denied { "deny" } else { "none" },
                "{command}"
            );
            assert_eq!(
                serve.bash(command)["verdict"],
                json!(is_denied.then_some("deny")),
                "{command}"
            );
        }
    };
    only_denies(None);
    mine.activate();
    only_denies(Some(FORCE));

    theirs.flow("git", &guard("git", "git reset --hard", "deny", "No resets."));
    push("Guard resets instead");
    mine.git(&["pull", "--quiet"]);
    only_denies(Some(FORCE));
    mine.nav(&["flows", "diff"]).succeeds().prints("weakens protection").prints("git push --force");
    mine.nav(&["flows", "diff", "--exit-code"]).exits(1);
    mine.nav(&["flows", "reload"]).exits(3).tells("nav flows trust");
    mine.nav(&["flows", "trust"]).exits(3).tells("--yes");
    only_denies(Some(FORCE));
    mine.nav(&["flows", "trust", "--yes"]).succeeds().prints("+cases").prints("weakens protection");
    only_denies(Some(FORCE));
    mine.nav(&["flows", "reload"]).succeeds().prints("generation 2");
    only_denies(Some(RESET));
    mine.nav(&["flows", "diff", "--exit-code"]).succeeds();

    theirs.flow("git", &guard("git", "git push --force", "deny", "No force pushes."));
    theirs.flow("broken", "[flow\n");
    push("Break a file");
    mine.git(&["pull", "--quiet"]);
    mine.nav(&["flows", "trust", "--yes"]).exits(1).tells("broken.toml:1");
    mine.nav(&["flows", "reload"]).exits(3).tells("not valid");
    only_denies(Some(RESET));

    mine.nav(&["flows", "revoke"]).succeeds();
    only_denies(None);
}

#[test]
fn a_first_flow_is_written_trusted_and_sampled() {
    let project = Dir::project();
    project.nav(&["flows", "new", "message-test", "--on", "message.received"]).succeeds();
    let edited = project
        .read(".withnav/flows/message-test.toml")
        .replace(
            "[[node]]",
            "when = 'text == \"test\"'\n[flow.inputs]\ntext = \"event.text\"\n\n[[node]]",
        )
        .replace("message-test ran", "Matched test");
    project.flow("message-test", &edited);
    project.nav(&["flows", "validate"]).succeeds().prints("1 flow valid");
    let sample = |text: &str, format: &[&str]| {
        project.write(
            "event.json",
            json!({"command_id": "sample", "author": "captain", "text": text}).to_string(),
        );
        project
            .nav(&[&["flows", "run", "message-test", "--payload", "event.json"], format].concat())
    };
    sample("test", &[]).exits(3).tells("not trusted");
    project.nav(&["flows", "trust", "--yes"]).succeeds();
    project.nav(&["flows", "status"]).succeeds().prints("saved · not reloaded");
    project.nav(&["flows", "reload"]).succeeds();
    project.nav(&["flows", "list"]).succeeds().never_says("not reloaded");

    sample("test", &[]).succeeds().prints("proposes log: Matched test").prints("not applied");
    for text in ["Test", "test\n"] {
        sample(text, &[]).succeeds().prints("skipped: when is false");
    }
    let record = sample("test", &["--json"]).succeeds().json();
    assert_eq!(
        record["actions"],
        json!([{"node_id": "log", "action": "log", "params": {"text": "Matched test"}}])
    );
    assert_eq!((&record["mode"], &record["status"]), (&json!("sample"), &json!("success")));
    assert_eq!(record["application"]["status"], "not_applied");
    assert_eq!(record["failure"], Value::Null);
}
