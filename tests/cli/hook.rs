//! The three adapters, on recorded events and on broken ones.

use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::flows::{always, guard, matching};
use crate::common::{Dir, NAV, Output, files_under, fixtures};

const AGENTS: [&str; 3] = ["claude", "codex", "gemini"];

/// A project whose one flow denies every call with the text of these references.
fn echoing(references: &[&str]) -> Dir {
    let project = Dir::project();
    let inputs: Vec<_> = references
        .iter()
        .enumerate()
        .map(|(n, reference)| format!("i{n} = \"{reference}\""))
        .collect();
    let note: Vec<_> = (0..references.len()).map(|n| format!("{{i{n}}}")).collect();
    let flow =
        always("echo", "tool.pre_call", "REFERENCE", "deny", &format!("<{}>", note.join(" ")));
    project.flow("echo", &flow.replace("it = \"REFERENCE\"", &inputs.join(", ")));
    project.activate();
    project
}

fn shell(project: &Dir, agent: &str, command: &str) -> Value {
    let mut event = project.recorded(
        agent,
        if agent == "gemini" { "before-tool-shell" } else { "pre-tool-use-shell" },
    );
    event["tool_input"]["command"] = command.into();
    event
}

#[test]
fn recorded_calls_look_the_same_in_every_agent() {
    let project =
        echoing(&["event.tool", "event.command", "event.paths", "event.writes", "session.agent"]);
    project.cd("sub");
    let notes = r#"— ["notes.txt"] ["notes.txt"] main"#;
    let expected = |agent: &str, name: &str| match name
        .split_once("-tool-")
        .unwrap()
        .1
        .trim_start_matches("use-")
    {
        "shell" => r#"bash touch marker ["marker"] ["marker"] main"#.to_owned(),
        "shell-subdir" => r#"bash touch here ["sub/here"] ["sub/here"] main"#.to_owned(),
        "shell-in-subagent" => {
            let role = [("claude", "general-purpose"), ("codex", "default"), ("gemini", "main")]
                .into_iter()
                .find(|(own, _)| *own == agent);
            format!(r#"bash touch child ["child"] ["child"] {}"#, role.unwrap().1)
        }
        "shell-with-patch" => r#"EOF ["other.txt"] ["other.txt"] main"#.to_owned(),
        "patch-from-shell" => r#"edit — ["other.txt"] ["other.txt"] main"#.to_owned(),
        "write" => format!("write {notes}"),
        "edit" | "patch" | "patch-update" => format!("edit {notes}"),
        "read" => r#"read — ["notes.txt"] [] main"#.to_owned(),
        "mcp" => "mcp__demo__echo — [] [] main".to_owned(),
        _ => {
            format!("{} — [] [] main", project.recorded(agent, name)["tool_name"].as_str().unwrap())
        }
    };
    let mut calls = 0;
    for agent in AGENTS {
        for file in files_under(&fixtures().join("hosts").join(agent)) {
            let name = file.file_stem().unwrap().to_str().unwrap();
            let answer = project.hook(agent, project.recorded(agent, name));
            if name.starts_with("pre-tool-") || name.starts_with("before-tool-") {
                answer.denies(&(expected(agent, name) + ">"));
                calls += 1;
            } else {
                answer.is_silent();
            }
            let bare = project.repository("../bare").as_user("nobody");
            bare.hook(agent, bare.recorded(agent, name)).is_silent();
            assert!(files_under(&bare.home).is_empty());
        }
    }
    assert_eq!(calls, 25);
}

#[test]
fn each_agent_is_answered_in_its_own_words_and_never_with_allow() {
    let lets = guard("lets", "ls", "no_objection", "").replace("{ note = \"\" }", "{}");
    let project = Dir::guarded(&[
        ("no", &guard("no", "rm", "deny", "No.")),
        ("sure", &guard("sure", "mv", "ask_captain", "Sure?")),
        ("lets", &lets),
    ]);
    for agent in AGENTS {
        let answer = project.hook(agent, shell(&project, agent, "rm x"));
        let reason = answer.reason();
        assert!(reason.starts_with("[nav flow no] No."));
        let specific = json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason});
        assert_eq!(
            answer.0,
            if agent == "gemini" {
                json!({"decision": "deny", "reason": reason})
            } else {
                json!({"hookSpecificOutput": specific})
            }
        );

        let answer = project.hook(agent, shell(&project, agent, "mv x y"));
        match agent {
            "claude" => answer.asks("[nav flow sure] Sure?"),
            _ => answer.denies("The Captain must decide"),
        }
        project.hook(agent, shell(&project, agent, "ls")).is_silent();
    }
}

#[test]
fn a_broken_tool_event_asks_only_where_a_set_runs() {
    let project = Dir::guarded(&[("no", &guard("no", "rm", "deny", "No."))]);
    let call = |input: Value| {
        json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input})
            .to_string()
    };
    let broken = [
        (String::new(), "not valid JSON"),
        ("{\"tool_name\":".to_owned(), "not valid JSON"),
        ("[]".to_owned(), "not a JSON object"),
        ("{}".to_owned(), "names no tool"),
        (call(json!({"command": ["rm", "x"]})), "tool_input.command"),
        (call(json!("rm x")), "tool_input.command"),
        (format!("{{\"tool_input\":{}", "[".repeat(100_000)), "not valid JSON"),
        (call(json!({"command": "x".repeat(17 << 20)})), "over the limit of 16 MiB"),
    ];
    for (event, cause) in &broken {
        let answer = project.run(NAV, &["hook", "claude"], event).answer();
        answer.asks(cause);
        answer.asks("To cure it");
        project
            .run(
                NAV,
                &["hook", "gemini", "--event", "BeforeTool"],
                event.replace("Bash", "run_shell_command"),
            )
            .answer()
            .denies(cause);
        for event_name in ["UserPromptSubmit", "Stop"] {
            project
                .run(NAV, &["hook", "claude", "--event", event_name], event)
                .answer()
                .is_silent();
        }
        project.cd("../bare").run(NAV, &["hook", "claude"], event).answer().is_silent();
    }
}

#[test]
fn what_a_newer_agent_adds_is_no_error() {
    let project = Dir::guarded(&[("no", &guard("no", "rm", "deny", "No."))]);
    project.hook("claude", json!({"hook_event_name": "Teleport", "tool_name": 3})).is_silent();
    project.call("Teleport", json!("free text")).is_silent();
    project.call("Teleport", Value::Null).is_silent();
    let mut event = shell(&project, "claude", "rm x");
    (event["model"], event["novelty"], event["tool_input"]["colour"]) =
        (json!({"id": 1}), json!([1]), json!("red"));
    project.hook("claude", event.clone()).denies("No.");
    project
        .run(NAV, &["hook", "Claude", "--event=pretooluse"], format!("\u{feff}{event:#}\r\n"))
        .answer()
        .denies("No.");
}

#[test]
fn the_hook_answers_by_its_own_deadline() {
    let project = Dir::guarded(&[("no", &guard("no", "rm", "deny", "No."))]);
    let stalled = ["BeforeTool", "BeforeAgent"].map(|event| {
        let mut command = project.command(NAV);
        command
            .args(["hook", "gemini", "--event", event])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        (child.stdin.take(), child)
    });
    let [call, prompt] =
        stalled.map(|(_open, child)| Output::new(&[], child.wait_with_output().unwrap()).answer());
    call.denies("no answer in time");
    prompt.is_silent();
}

#[test]
fn paths_are_resolved_and_relative_to_their_worktree() {
    let project = echoing(&["event.writes"]);
    project.commit("Start");
    project.git(&["worktree", "add", "--quiet", ".claude/worktrees/task"]);
    project.git(&["worktree", "add", "--quiet", "../linked"]);
    let outside = project.cd("../outside").path;
    symlink(project.cd("generated").path, project.path.join("alias")).unwrap();
    symlink("generated/new", project.path.join("dangling")).unwrap();
    symlink(&project.path, outside.join("link")).unwrap();
    let cases = [
        ("src/../generated/a".into(), json!(["generated/a"])),
        (project.path.join(".claude/worktrees/task/generated/a"), json!(["generated/a"])),
        ("../linked/generated/a".into(), json!(["generated/a"])),
        (outside.join("link/generated/a"), json!(["generated/a"])),
        ("alias/a".into(), json!(["alias/a", "generated/a"])),
        ("dangling".into(), json!(["dangling", "generated/new"])),
        ("../outside/a".into(), json!([outside.join("a")])),
        ("~/a".into(), json!([project.home.join("a")])),
    ];
    for (path, names) in cases {
        project
            .call("Write", json!({"file_path": path, "content": ""}))
            .denies(&format!("<{names}>"));
    }
    project.bash("echo .env >> .gitignore").denies(r#"<[".gitignore"]>"#);
    let patch = "*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: c\r\n@@\r\n+*** Add File: text\r\n*** Delete File: d\r\n*** End Patch";
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}});
    project.hook("codex", call).denies(r#"<["a b","c","d"]>"#);
}

#[test]
fn git_facts_are_of_the_place_where_the_call_acts() {
    let project =
        echoing(&["workspace.branch", "call.branch", "call.tracked", "workspace.dirty_files"]);
    project.bash("touch a").denies(r#"<main main [] [".withnav/flows/echo.toml"]>"#);
    project.write("db/old.sql", "");
    project.write(".gitignore", "ignored");
    project.commit("Start");
    project.git(&["worktree", "add", "--quiet", "-b", "topic", "../linked"]);
    ["db/new.sql", "db/old.sql", "ignored"]
        .into_iter()
        .for_each(|path| project.write(path, "changed"));
    let dirty = r#"["db/new.sql","db/old.sql"]>"#;
    project
        .bash("touch db/old.sql db/new.sql")
        .denies(&format!(r#"<main main ["db/old.sql"] {dirty}"#));
    for command in [
        "cd ../linked && git commit",
        "git -C ../linked commit -m status; git log",
        "(cd ../linked; git push)",
    ] {
        project.bash(command).denies(&format!("<main topic [] {dirty}"));
    }
    project.git(&["checkout", "--quiet", "--detach"]);
    project.bash("git commit").denies(&format!("<  [] {dirty}"));
    project.bash("cd .. && ls").denies("< — []");
}

#[test]
fn session_and_conversation_inputs() {
    let project = echoing(&[
        "session.host",
        "session.id",
        "session.agent",
        "session.model",
        "conversation.last_driver",
        "conversation.digest",
    ]);
    project.bash("ls").denies("<claude session main — — —>");
    project.prompt("first").is_silent();
    project.stop("done").is_silent();
    project.prompt("second").is_silent();
    let mut event = shell(&project, "claude", "ls");
    (event["session_id"], event["permission_mode"], event["model"]) =
        (json!("session"), json!("plan"), json!("m"));
    project
        .hook("claude", event)
        .denies("<claude session plan m second Captain: first\nAgent: done\nCaptain: second>");

    // Neither a subagent's brief nor start context is the Captain's.
    for (agent, prompts) in [
        ("codex", ["user-prompt-submit", "user-prompt-submit-in-subagent"]),
        ("gemini", ["before-agent", "before-agent-with-context"]),
    ] {
        let in_session = |mut event: Value| {
            event["session_id"] = "session".into();
            project.hook(agent, event)
        };
        prompts.into_iter().for_each(|name| in_session(project.recorded(agent, name)).is_silent());
        in_session(shell(&project, agent, "ls"))
            .denies(" make the marker Captain: make the marker");
    }
}

#[test]
fn every_address_of_a_fetch_is_judged() {
    let project = Dir::guarded(&[(
        "web",
        &matching("web", "event.url", "regex = ['^https://bad\\.example/']", "deny", "Not there."),
    )]);
    project
        .call("WebFetch", json!({"url": "https://bad.example/a", "prompt": "read"}))
        .denies("Not there.");
    project
        .call(
            "WebFetch",
            json!({"url": "https://good.example/", "prompt": "is https://bad.example/ named?"}),
        )
        .is_silent();
    let fetch = |prompt| {
        project.hook("gemini", json!({"hook_event_name": "BeforeTool", "tool_name": "web_fetch", "tool_input": {"prompt": prompt}}))
    };
    fetch("compare https://good.example/ and https://bad.example/a with https://good.example/b")
        .denies("Not there.");
    fetch("sum up https://good.example/").is_silent();
}

#[test]
fn a_megabyte_is_matched_to_its_end() {
    let project = Dir::guarded(&[
        ("no", &guard("no", "rm", "deny", "No.")),
        (
            "todo",
            &matching("todo", "event.args.content", "regex = ['FIXME']", "deny", "Finish it."),
        ),
    ]);
    let filler = "echo 'a line of text that fills the script up, and then some more of the same'\n"
        .repeat(13_000);
    project.bash(&(filler.clone() + "rm x")).denies("No.");
    project.bash(&filler).is_silent();
    project
        .call("Write", json!({"file_path": "a", "content": filler.clone() + "FIXME"}))
        .denies("Finish it.");
    project.call("Write", json!({"file_path": "a", "content": filler})).is_silent();
}

#[test]
fn two_prompts_are_answered_without_the_model() {
    let project = Dir::project();
    project.flow("no", &guard("no", "rm", "deny", "No."));
    let reply = |agent, prompt: &str| {
        let event = if agent == "gemini" { "BeforeAgent" } else { "UserPromptSubmit" };
        let answer = project.hook(agent, json!({"hook_event_name": event, "prompt": prompt})).0;
        assert_eq!(answer["continue"], false, "{answer}");
        answer["stopReason"].as_str().unwrap().to_owned()
    };
    assert!(reply("claude", "/flows reload").contains("not trusted"));
    project.bash("rm x").is_silent();
    project.nav(&["flows", "trust", "--yes"]).succeeds();
    assert!(reply("codex", " Flows  Status\n").contains("saved · not reloaded"));
    assert!(reply("gemini", "flows reload").contains("Reloaded generation 1"));
    project.bash("rm x").denies("No.");
    ["flows reload please", "flows trust", "what does flows status do?"]
        .into_iter()
        .for_each(|prompt| project.prompt(prompt).is_silent());
}
