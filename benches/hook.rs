//! The hook, which is a new process on every tool call.

use serde_json::Value;

use crate::common::Dir;
use crate::harness::{Entrant, empty, peer, race, report};
use crate::projects;

pub const DENIED: &str = "tool40 --now";
pub const PASSED: &str = "git status --short";

/// A recorded event of `agent`, with another command.
pub fn shell_event(project: &Dir, agent: &str, command: &str) -> Value {
    let name = if agent == "gemini" { "before-tool-shell" } else { "pre-tool-use-shell" };
    let mut event = project.recorded(agent, name);
    event["tool_input"]["command"] = command.into();
    event
}

/// A recorded write of `agent`, with a megabyte of source code.
fn write_event(project: &Dir, agent: &str) -> Value {
    let line = |number| {
        format!("    let value_{number} = lookup(\"key {number}\", &table)?; // a comment\n")
    };
    let mut content: String = (0..20_000).map(line).collect();
    content.truncate(1 << 20);
    let (name, key) = match agent {
        "claude" => ("pre-tool-use-write", "content"),
        "gemini" => ("before-tool-write", "content"),
        _ => {
            content = format!(
                "*** Begin Patch\n*** Add File: notes.txt\n+{}\n*** End Patch\n",
                content.replace('\n', "\n+")
            );
            ("pre-tool-use-patch", "command")
        }
    };
    let mut event = project.recorded(agent, name);
    event["tool_input"][key] = content.into();
    event
}

fn script() -> String {
    let step = |step| {
        format!(
            "if [ -f \"build/{step}.log\" ]; then\n  grep -c error build/{step}.log | tee -a build/summary.txt\nfi\n\
             echo \"step {step} took $(date +%s)\"\ncargo test -p part{step} 2>&1 | tail -n 5\n"
        )
    };
    (0..10).map(step).collect()
}

/// The hook as `agent` calls it, checked to give `decision`.
pub fn hook(project: &Dir, agent: &str, event: &Value, decision: &str) -> Entrant {
    let dir = project.in_claude().with_variable("GEMINI_PROJECT_DIR", &project.path);
    let name = event["hook_event_name"].as_str().unwrap();
    let hook = Entrant::nav(&dir, &["hook", agent, "--event", name]).reading(event);
    assert_eq!(hook.output().answer().decision(), decision);
    hook
}

pub fn against_empty() {
    let (matching, comparing, bare, starters) = (
        projects::with_match_flows(),
        projects::with_expression_flows(),
        Dir::project(),
        Dir::project(),
    );
    starters.nav(&["init", "--yes"]).succeeds();
    let cases = [
        ("64 `match` flows, deny", &matching, DENIED, "deny", Some(1.5)),
        ("64 `match` flows, pass", &matching, PASSED, "none", Some(1.5)),
        ("64 `when` flows, deny", &comparing, DENIED, "deny", Some(1.5)),
        ("64 `when` flows, pass", &comparing, PASSED, "none", Some(1.5)),
        (
            "starter flows, pass",
            &starters,
            "cargo test 2>&1 | tail -n 20 && git diff src/main.rs",
            "none",
            None,
        ),
        ("no flows", &bare, PASSED, "none", Some(1.4)),
    ];
    for (work, project, command, decision, goal) in cases {
        let event = shell_event(project, "claude", command);
        let (hook, empty) =
            (hook(project, "claude", &event, decision), empty(project).reading(&event));
        let [ours, theirs] = race(1000, [&mut || hook.time(), &mut || empty.time()]);
        report(
            &format!("hook, {work} ({:.1} MiB)", hook.peak_mib()),
            ours,
            "empty program",
            theirs,
            goal,
        );
    }
}

pub fn against_ptuf() {
    let project = projects::with_match_flows();
    projects::add_ptuf_rules(&project);
    let event = |agent, command: Option<&str>| {
        command.map_or_else(
            || write_event(&project, agent),
            |command| shell_event(&project, agent, command),
        )
    };
    let script = script();
    let cases = [
        ("deny", Some(DENIED), 500),
        ("pass", Some(PASSED), 500),
        ("50-line script", Some(&*script), 300),
        ("1 MB write", None, 100),
    ];
    for (work, command, rounds) in cases {
        let is_denied = command == Some(DENIED);
        let ptuf = Entrant::new(&project, peer(&project, "ptuf"), &["hook", "claude-code"])
            .reading(event("claude", command));
        let said = ptuf.output();
        assert_eq!(
            (said.stdout.contains("\"deny\""), said.stdout.is_empty()),
            (is_denied, !is_denied),
            "{said:?}"
        );
        let agents = ["claude", "codex", "gemini"];
        let hooks = agents.map(|agent| {
            hook(&project, agent, &event(agent, command), if is_denied { "deny" } else { "none" })
        });
        let [theirs, ours @ ..] = race(
            rounds,
            [&mut || ptuf.time(), &mut || hooks[0].time(), &mut || hooks[1].time(), &mut || {
                hooks[2].time()
            }],
        );
        for ((agent, hook), ours) in agents.iter().zip(&hooks).zip(ours) {
            report(
                &format!("`hook {agent}`, {work} ({:.1} MiB)", hook.peak_mib()),
                ours,
                "ptuf",
                theirs,
                Some(0.5),
            );
        }
    }
}
