//! Navigator's six workflows, typed as its guide has them.

use serde_json::{Value, json};

use crate::common::{NAV, files_under};
use crate::harness::{Client, Step, User, in_every_agent};

in_every_agent!(
    a_session_is_briefed_held_once_and_finishes_its_task,
    a_loop_runs_until_its_exit_holds,
    a_brief_holds_an_edit_until_the_captain_answers,
    knowledge_cards_and_dispatch,
);

const TASK: &str = ".agent/tasks/TASK-42-login.md";
const SIGNAL: &str = r#"nav-signal:v3:{"type":"exit","reason":"done"}"#;

fn navigator(client: Client, config: Value) -> User {
    let user = client.user();
    user.write(".agent/.nav-config.json", config.to_string());
    user.write(
        TASK,
        "# TASK-42: Fix the login\n\n**Status**: In Progress\n\nRenew the auth token.\n",
    );
    // It prints nothing, so only its exit code tells.
    user.write("run_tests.sh", "test -f handlers.rs\n");
    user.commit("Start");
    user.guard(&[]);
    user
}

fn a_session_is_briefed_held_once_and_finishes_its_task(client: Client) {
    let user = navigator(client, json!({"stop_completion": {"continue_enabled": true}}));
    let script = [
        Step::write("login.rs", "fn login() {}"),
        Step::say("Finished"),
        Step::shell(&format!("sed -i 's/In Progress/Completed/' {TASK}")),
        Step::say("The token is renewed"),
    ];
    let run = user.run("Start my Navigator session", &script);
    run.model_read_once("Renew the auth token.");
    run.model_read_once("Sum up the project context");
    assert_eq!(run.requests.len(), 4);
    assert!(run.requests[2].to_string().contains("looks unfinished"));
    assert!(!user.has(TASK) && user.has(".agent/tasks/archive/TASK-42-login.md"));
    let marker = user.read(".agent/.context-markers/.active");
    let marker = user.read(format!(".agent/.context-markers/{}", marker.trim()));
    assert!(marker.contains("The token is renewed"), "{marker}");

    match client {
        Client::Claude => user.resume("/compact", &[]),
        Client::Codex => {
            let options = ["-c", "model_auto_compact_token_limit=1", "--last", "Go on"];
            user.run_with(&options, "resume", &[])
        }
        // It cannot be told to compress when headless.
        Client::Gemini => return,
    };
    let markers = files_under(&user.path.join(".agent/.context-markers"));
    let mut texts = markers.iter().map(|marker| user.read(marker));
    let marker = texts.find(|text| text.contains("Before compaction")).expect("no marker");
    assert_eq!(marker.contains("agent's summary"), client == Client::Claude, "{marker}");
}

fn a_loop_runs_until_its_exit_holds(client: Client) {
    let user = navigator(client, json!({}));
    let script = [
        Step::write("draft.rs", "fn draft() {}"),
        Step::shell("sh run_tests.sh"),
        Step::say(SIGNAL),
        Step::write("handlers.rs", "fn handle() {}"),
        Step::shell("sh run_tests.sh"),
        Step::say("Tested"),
        Step::say(SIGNAL),
    ];
    let run =
        user.run("Run until done: migrate the remaining handlers to the new error type", &script);
    assert_eq!(run.requests.len(), script.len(), "{:#?}", run.output);
    assert!(run.requests[3].to_string().contains("tests fail"));
    assert!(run.times_read("Iteration: 2/5") > 0 && run.times_read("tests pass") > 0);
    assert_eq!(run.times_read("NAV-BRIEF"), 0);
}

fn a_brief_holds_an_edit_until_the_captain_answers(client: Client) {
    let user = navigator(client, json!({}));
    if client == Client::Claude {
        // It tells its hooks that `-p` is headless, and a headless run gets no brief.
        let settings = user.home.join(".claude/settings.json");
        let attended = "export CLAUDE_CODE_SESSION_ATTENDED=1; set -- '";
        user.write(&settings, user.read(&settings).replace("set -- '", attended));
    }
    let edit = Step::write("auth.rs", "fn auth() {}");
    let script = [edit.clone(), Step::shell("ls"), Step::say("Goal: one login path")];
    let run = user.run("Clean up the auth flow, it's gotten messy", &script);
    run.model_read_once("NAV-BRIEF");
    assert!(!user.has("auth.rs") && run.times_read("not confirmed the brief") > 0);

    let run = user.resume("Yes, and update the tests", &[edit]);
    assert!(user.has("auth.rs") && run.times_read("NAV-BRIEF") <= 1);
}

fn knowledge_cards_and_dispatch(client: Client) {
    let user = navigator(
        client,
        json!({"session_start_hook": {"enabled": false}, "tier1": {"enabled": true}, "pilot": {"repo": "team/app"}}),
    );
    let pitfall = "Remember this pitfall: the session cookie is scoped per-subdomain,\n\
        staging logins silently fail against the prod cookie";
    user.run(pitfall, &[]).model_read_once("stored memory mem-001");

    let run = user.resume("nav stats", &[]);
    assert!(run.requests.is_empty());
    // `codex exec` does not print a hook's answer; its terminal UI does.
    if client != Client::Codex {
        assert!(format!("{:?}", run.output).contains("Open tasks"), "{:#?}", run.output);
    }
    user.resume("ask claude", &[]).model_read_once("It was: nav stats");

    let run = user.run("What do we know about auth?", &[]);
    run.model_read_once("scoped per-subdomain");
    run.model_read_once("Fix the login");

    let dry_run = Step::shell(&format!("{NAV} dispatch TASK-42 --dry-run"));
    let run = user.run("Dispatch TASK-42 to Pilot", &[dry_run]);
    run.model_read_once("run `nav dispatch TASK-42 --dry-run`");
    assert!(run.times_read("team/app") > 0);
}
