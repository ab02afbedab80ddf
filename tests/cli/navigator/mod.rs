//! Navigator's workflows, as the hook sees them.

mod brief;
mod cards;
mod completion;
mod config;
mod flows;
mod knowledge;
mod loops;
mod session;

use serde_json::{Value, json};

use crate::common::{Answer, Dir};

const CONFIG: &str = ".agent/.nav-config.json";
const TASK: &str = ".agent/tasks/TASK-42-login.md";
const TASK_TEXT: &str =
    "# TASK-42: Fix the login\n\n**Status**: 🚧 In Progress\n\nRenew the auth token.\n";

const AMBIGUOUS: &str = "Clean up the auth flow, it's gotten messy";
const LOOP: &str = "Run until done: migrate the remaining handlers to the new error type";
const PITFALL: &str = "Remember this pitfall: the session cookie is scoped per-subdomain,\n\
    staging logins silently fail against the prod cookie";
const SIGNAL: &str = r#"nav-signal:v3:{"type":"exit","reason":"done"}"#;

/// A clean repository with one task, in which `config` runs.
fn project(config: Value) -> Dir {
    let project = Dir::project();
    project.write(CONFIG, config.to_string());
    project.write(TASK, TASK_TEXT);
    project.commit("Start");
    project.activate();
    project
}

/// One session of an agent.
struct Session {
    dir: Dir,
    agent: &'static str,
    id: &'static str,
}

impl Session {
    fn claude(dir: &Dir) -> Self {
        Self::of(dir, "claude", "session")
    }

    fn of(dir: &Dir, agent: &'static str, id: &'static str) -> Self {
        Self { dir: dir.clone(), agent, id }
    }

    /// `names` are the event's in Claude Code and Codex, and in Gemini CLI.
    fn send(&self, names: [&str; 2], mut event: Value) -> Answer {
        event["hook_event_name"] = names[usize::from(self.agent == "gemini")].into();
        event["session_id"] = self.id.into();
        self.dir.hook(self.agent, event)
    }

    fn start(&self, source: &str) -> Answer {
        self.send(["SessionStart"; 2], json!({"source": source}))
    }

    fn prompt(&self, text: &str) -> Answer {
        self.send(["UserPromptSubmit", "BeforeAgent"], json!({"prompt": text}))
    }

    fn stop(&self, text: &str) -> Answer {
        let event = json!({"last_assistant_message": text, "prompt_response": text});
        self.send(["Stop", "AfterAgent"], event)
    }

    fn write_call(&self, path: &str) -> Value {
        if self.agent == "codex" {
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n+\n*** End Patch\n");
            return json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
        }
        let tool = if self.agent == "gemini" { "write_file" } else { "Write" };
        json!({"tool_name": tool, "tool_input": {"file_path": self.dir.path.join(path)}})
    }

    fn before_write(&self, path: &str) -> Answer {
        self.send(["PreToolUse", "BeforeTool"], self.write_call(path))
    }

    /// As the agent's own tool would.
    fn write(&self, path: &str, text: &str) {
        self.before_write(path);
        self.dir.write(path, text);
        self.send(["PostToolUse", "AfterTool"], self.write_call(path));
    }

    /// Reports that `command`, which is only ever text, has run.
    fn ran(&self, command: &str, code: u8, output: &str) {
        let (mut after, mut event) =
            ("PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}));
        match (self.agent, code) {
            ("claude", 0) => event["tool_response"] = json!({"stdout": output}),
            ("claude", _) => {
                after = "PostToolUseFailure";
                event["error"] = format!("Exit code {code}\n{output}").into();
            }
            ("codex", _) => event["tool_response"] = output.into(),
            _ => {
                let code = if code == 0 { String::new() } else { format!("Exit Code: {code}\n") };
                let content = format!("Output: {output}\n{code}Process Group PGID: 1");
                event["tool_name"] = "run_shell_command".into();
                event["tool_response"] = json!({"llmContent": content});
            }
        }
        self.send([after, "AfterTool"], event);
    }
}

#[track_caller]
fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
fn lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} in:\n{text}");
    }
}

/// What the hook answers a prompt with, in place of the model.
fn reply(answer: &Answer) -> &str {
    answer.0["stopReason"].as_str().unwrap_or_default()
}
