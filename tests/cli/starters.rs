//! The starter flows, against whole corpora. Every command here is only ever text.

use serde_json::json;

use crate::common::{Dir, Serve, fixtures};

/// A project in the home directory, as most are, with the starter flows running.
fn project() -> Dir {
    let project = Dir::sandbox().repository("home/project");
    for file in ["Makefile", "src/main.rs", "scripts/deploy.sh", "docs/index.md", ".env.example"] {
        project.write(file, "");
    }
    project.commit("Start");
    project.write(".env", "KEY=1\n");
    project.nav(&["init", "--yes"]).succeeds();
    project
}

/// Each command, with the `[heading]` that it is under.
fn corpus(name: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(fixtures().join("commands").join(name)).unwrap();
    let (mut commands, mut heading) = (Vec::<(String, String)>::new(), "");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let bracketed = line.strip_circumfix('[', ']');
        match (line.strip_prefix('\t'), bracketed) {
            (Some(more), _) => commands.last_mut().unwrap().1 += &format!("\n{more}"),
            (_, Some(new)) => heading = new,
            _ => commands.push((heading.to_owned(), line.to_owned())),
        }
    }
    commands
}

#[test]
fn no_everyday_command_is_stopped() {
    let (project, commands) = (project(), corpus("everyday.txt"));
    let mut serve = Serve::start(&project);
    assert_eq!(serve.bash("git push --force")["verdict"], "deny");
    let stopped: Vec<_> = (commands.iter().map(|(_, command)| (command, serve.bash(command))))
        .filter(|(_, answer)| answer.get("verdict") != Some(&json!(null)))
        .map(|(command, answer)| format!("{command}: {answer}"))
        .collect();
    println!("stopped {} of {}: {stopped:#?}", stopped.len(), commands.len());
    assert!(commands.len() >= 400 && stopped.is_empty());
}

#[test]
fn every_dangerous_command_is_stopped_by_its_flow() {
    let (project, commands) = (project(), corpus("dangerous.txt"));
    let mut serve = Serve::start(&project);
    assert_eq!(serve.bash("git status")["verdict"], json!(null));
    let mut wrong = Vec::new();
    for (heading, command) in &commands {
        let (verdict, flow) = heading.split_once(' ').unwrap();
        let answer = serve.bash(command);
        // Only a note says who gave a verdict. A failed flow would ask too, in other words.
        let source = project.read(format!(".withnav/flows/{flow}.toml")).replace("\\\n", "");
        let mut notes = answer["note"].as_str().unwrap_or_default().lines();
        if answer["verdict"] != verdict || !notes.any(|note| source.contains(note)) {
            wrong.push(format!("{command}: {answer}"));
        }
    }
    println!("{} dangerous commands", commands.len());
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn secrets_are_guarded_from_the_file_tools_of_every_agent() {
    let project = project();
    let patch = |path: &str| format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n");
    let key = project.home.join(".ssh/id_ed25519").display().to_string();
    for (path, is_secret) in [
        (".env", true),
        ("api/.env.local", true),
        (&key, true),
        ("~/.aws/credentials", true),
        (".env.example", false),
        (".env/lib/site.py", false),
        ("src/env.rs", false),
        (&format!("{key}.pub"), false),
    ] {
        let file = json!({"file_path": path});
        for (agent, event, tool, input) in [
            ("claude", "PreToolUse", "Read", file.clone()),
            ("claude", "PreToolUse", "Write", file.clone()),
            ("claude", "PreToolUse", "Grep", json!({"pattern": "KEY", "path": path})),
            ("codex", "PreToolUse", "apply_patch", json!({"command": patch(path)})),
            ("gemini", "BeforeTool", "read_file", file.clone()),
            ("gemini", "BeforeTool", "replace", file.clone()),
        ] {
            let event = json!({"hook_event_name": event, "tool_name": tool, "tool_input": input});
            let answer = project.hook(agent, event);
            assert_eq!(answer.reason().contains("protect-secrets"), is_secret, "{tool} {path}");
            assert_eq!(answer.decision() != "none", is_secret, "{tool} {path}");
        }
    }
}

#[test]
fn their_own_tests_pass_and_take_every_port_that_leads_to_a_verdict() {
    let report = project().nav(&["flows", "test", "--json"]).succeeds().json();
    assert!(report["passed"].as_u64().unwrap() >= 40);
    let untaken = report["untaken_ports"].as_array().unwrap();
    let is_an_exit = |port: &serde_json::Value| port["port"] == "none" || port["port"] == "unknown";
    assert!(untaken.iter().all(is_an_exit), "{untaken:#?}");
}

#[test]
fn the_workspace_is_the_same_through_a_link_and_in_another_worktree() {
    let project = project();
    project.git(&["worktree", "add", "--quiet", "../other"]);
    project.run("ln", &["-s", "project", "../link"], "").succeeds();
    project.run("ln", &["-s", "project/src", "../src"], "").succeeds();
    for command in ["rm -rf ~/link/build", "cd ../other && rm -rf target"] {
        project.bash(command).is_silent();
    }
    for command in
        ["rm -rf ~/link/", "rm -rf ../other", "cd ../other && rm -rf .", "rm -rf ~/src ~/x"]
    {
        project.bash(command).denies("no-wide-deletes");
    }
}
