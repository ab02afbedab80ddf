//! The indicators, the gate, and the finish of a task.

use super::*;
use crate::common::files_under;

fn gated() -> Dir {
    project(json!({"stop_completion": {"continue_enabled": true}}))
}

#[test]
fn the_gate_continues_each_turn_once_in_every_agent() {
    let project = gated();
    for agent in ["claude", "codex", "gemini"] {
        let session = Session::of(&project, agent, "session");
        for turn in ["first", "second"] {
            session.prompt("Look at main.rs");
            session.write("main.rs", turn);
            let held = session.stop("Done");
            assert_eq!(held.decision(), "block", "{agent}, {turn}");
            has(held.reason(), &["code_committed, tests_passing"]);
            // Gemini CLI raises the reason as a prompt, and forgets that it is continuing.
            if agent == "gemini" {
                session.prompt(held.reason()).is_silent();
            }
            session.write("main.rs", "again");
            session.stop("Done again").is_silent();
        }
    }
}

#[test]
fn the_gate_lets_through_what_is_finished_or_changed_nothing() {
    let project = gated();
    let session = Session::claude(&project);
    let fenced = "```pilot-signal\n{\"v\":2,\"type\":\"exit\"}\n```";
    for words in [SIGNAL, &format!("All done.\r\n<!-- {SIGNAL} -->\r\n"), fenced] {
        session.prompt("Look at main.rs");
        session.write("main.rs", "");
        session.stop(words).is_silent();
    }
    session.prompt("Look at main.rs");
    session.write("main.rs", "");
    assert_eq!(session.stop(&format!("Later I will say {SIGNAL}")).decision(), "block");

    // The tree was dirty before this turn.
    session.prompt("Look at main.rs");
    session.ran("cat main.rs", 0, "");
    session.ran("./report.sh > .git/report.log", 0, "");
    session.stop("Seen").is_silent();

    session.prompt("Look at main.rs");
    session.ran("./generate.sh", 0, "");
    project.write("generated.rs", "");
    assert_eq!(session.stop("Generated").decision(), "block");

    session.prompt("Look at main.rs");
    session.write("main.rs", "more");
    project.commit("Work");
    session.stop("Committed").is_silent();
}

#[test]
fn the_gate_is_off_unless_continue_enabled_says_so() {
    let session = Session::claude(&project(json!({"stop_completion": {"enabled": true}})));
    session.prompt("Look at main.rs");
    session.write("main.rs", "");
    session.stop("Done").is_silent();
}

#[test]
fn the_usual_test_commands_count_when_they_pass() {
    let project = gated();
    let passes = |agent, command: &str, code, output: &str| {
        let session = Session::of(&project, agent, "session");
        session.prompt("Look at main.rs");
        session.write("main.rs", "");
        session.ran(command, code, output);
        session.stop("Done").decision() == "none"
    };
    for command in [
        "cd api && cargo +nightly test --workspace",
        "go test ./...",
        "npm run test:unit",
        "npx vitest run",
        "uv run python3 -m pytest -q",
        "bundle exec rspec",
        "./gradlew :app:test",
        "timeout 60 mvn -q verify",
        "dotnet test",
        "vendor/bin/phpunit",
        "bash scripts/run_tests.sh",
    ] {
        assert!(passes("claude", command, 0, "12 passed; 0 failed"), "{command}");
    }
    for command in ["echo cargo test", "cargo test --no-run", "npm install test", "test -f x"] {
        assert!(!passes("claude", command, 0, ""), "{command}");
    }
    for agent in ["claude", "codex", "gemini"] {
        assert!(passes(agent, "pytest", 0, "3 passed in 0.1s"), "{agent}");
        assert!(!passes(agent, "pytest", 1, "=== 1 failed, 2 passed ==="), "{agent}");
    }
    assert!(!passes("gemini", "make test", 2, ""));
    assert!(!passes(
        "claude",
        "cargo test | tail -1",
        0,
        "test result: FAILED. 1 passed; 2 failed"
    ));
}

#[test]
fn a_task_that_the_agent_completes_is_archived_at_its_stop() {
    let project = project(json!({}));
    let old = ".agent/tasks/TASK-1-old.md";
    project.write(old, "# TASK-1: Old\nStatus: ✅ Completed\n");
    let [worker, other] = ["worker", "other"].map(|id| Session::of(&project, "claude", id));
    worker.prompt("Look at the task");
    worker.write(TASK, &format!("{TASK_TEXT}A note.\n"));
    worker.stop("Half way").is_silent();

    worker.prompt("Go on");
    worker.write(old, "# TASK-1: Old, with a typo mended\nStatus: ✅ Completed\n");
    worker.write(TASK, &TASK_TEXT.replace("🚧 In Progress", "✅ Completed"));
    worker.write(TASK, &(project.read(TASK) + "One more line.\n"));
    other.prompt("Hello");
    other.stop("Hello").is_silent();

    let stop = worker.stop("The token is renewed.");
    assert_eq!(stop.decision(), "none");
    has(stop.notice(), &["archived TASK-42", "wrote the marker", "/compact"]);
    has(&project.read(".agent/tasks/archive/TASK-42-login.md"), &["One more line."]);
    assert!(!project.path.join(TASK).exists() && project.path.join(old).exists());
    let markers = files_under(&project.path.join(".agent/.context-markers"));
    let marker = markers.iter().find(|path| path.extension().is_some_and(|it| it == "md")).unwrap();
    has(&project.read(marker), &["Completed: TASK-42: Fix the login", "The token is renewed."]);
    worker.stop("Anything else?").is_silent();
}

#[test]
fn a_pass_counts_until_code_is_edited_again() {
    let project = gated();
    for agent in ["claude", "codex"] {
        let session = Session::of(&project, agent, "session");
        let passes_after = |then: &dyn Fn()| {
            session.prompt("Look at main.rs");
            session.write("main.rs", "");
            session.ran("cargo test", 0, "ok");
            then();
            session.stop("Done").decision() == "none"
        };
        assert!(!passes_after(&|| session.write("main.rs", "more")));
        assert!(!passes_after(&|| session.ran("sed -i s/a/b/ main.rs", 0, "")));
        assert!(passes_after(&|| session.write("docs/guide.rst", "")));
        assert!(passes_after(&|| session.ran("git diff > change.log", 0, "")));
        assert!(passes_after(&|| {
            session.write("main.rs", "more");
            session.ran("cargo test", 0, "ok");
        }));
    }
}

#[test]
fn a_task_that_is_partly_done_stays() {
    let project = project(json!({}));
    let session = Session::claude(&project);
    for text in ["**Status**: Done when tests pass", "### Step 1\n**Status**: ✅ Completed"] {
        session.write(TASK, &format!("# TASK-42: Fix the login\n\n{text}\n"));
        session.stop("Done").is_silent();
    }
    session.write(TASK, "# TASK-42: Fix the login\r\r## Status\r\r✅ Completed\r");
    has(session.stop("Done").notice(), &["archived TASK-42"]);
}
