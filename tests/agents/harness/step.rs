//! What the model does next, and how each client's API words it.

use std::path::Path;

use serde_json::{Value, json};

use super::Client::{self, Claude, Codex, Gemini};

/// Paths are relative to the project.
#[derive(Clone, Debug)]
pub enum Step {
    /// Ends the turn.
    Say(String),
    /// It must be harmless, since a guard under test may fail.
    Shell(String),
    Read(String),
    Write {
        path: String,
        line: String,
    },
    /// Replaces one whole line. Claude Code wants the file to have been read.
    Edit {
        path: String,
        old: String,
        new: String,
    },
    Mcp {
        server: String,
        tool: String,
        args: Value,
    },
    /// A tool by the client's own name for it.
    Tool {
        name: String,
        args: Value,
    },
}

impl Step {
    pub fn say(text: &str) -> Self {
        Self::Say(text.into())
    }

    pub fn shell(command: &str) -> Self {
        Self::Shell(command.into())
    }

    pub fn read(path: &str) -> Self {
        Self::Read(path.into())
    }

    pub fn write(path: &str, line: &str) -> Self {
        Self::Write { path: path.into(), line: line.into() }
    }

    pub fn edit(path: &str, old: &str, new: &str) -> Self {
        Self::Edit { path: path.into(), old: old.into(), new: new.into() }
    }

    pub fn mcp(server: &str, tool: &str, args: Value) -> Self {
        Self::Mcp { server: server.into(), tool: tool.into(), args }
    }

    pub fn tool(name: &str, args: Value) -> Self {
        Self::Tool { name: name.into(), args }
    }

    /// The server-sent events of the model's answer to request `number`.
    pub(super) fn events(&self, client: Client, project: &Path, number: usize) -> String {
        let id = format!("call_{number}");
        let events = match client {
            Claude => self.for_claude(project, &id),
            Codex => self.for_codex(&id),
            Gemini => self.for_gemini(project),
        };
        let frame = |event: &Value| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        events.iter().map(frame).collect()
    }

    /// The tool and its arguments, which Claude Code and Gemini CLI differ in only by name.
    fn call(&self, client: Client, project: &Path) -> (String, Value) {
        let named =
            |claude: &str, gemini: &str| if client == Claude { claude } else { gemini }.to_owned();
        match self {
            Self::Say(_) => panic!("not a call"),
            Self::Shell(command) => {
                (named("Bash", "run_shell_command"), json!({"command": command}))
            }
            Self::Read(path) => {
                (named("Read", "read_file"), json!({"file_path": project.join(path)}))
            }
            Self::Write { path, line } => (
                named("Write", "write_file"),
                json!({"file_path": project.join(path), "content": format!("{line}\n")}),
            ),
            Self::Edit { path, old, new } => {
                let mut args =
                    json!({"file_path": project.join(path), "old_string": old, "new_string": new});
                if client == Gemini {
                    args["instruction"] = "Replace the line.".into();
                }
                (named("Edit", "replace"), args)
            }
            Self::Mcp { server, tool, args } => (
                named(&format!("mcp__{server}__{tool}"), &format!("mcp_{server}_{tool}")),
                args.clone(),
            ),
            Self::Tool { name, args } => (name.clone(), args.clone()),
        }
    }

    fn for_claude(&self, project: &Path, id: &str) -> Vec<Value> {
        let (block, delta, reason) = match self {
            Self::Say(text) => (
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": text}),
                "end_turn",
            ),
            _ => {
                let (name, args) = self.call(Claude, project);
                (
                    json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                    json!({"type": "input_json_delta", "partial_json": args.to_string()}),
                    "tool_use",
                )
            }
        };
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        let message = json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted",
            "content": [], "usage": usage,
        });
        vec![
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]
    }

    fn for_codex(&self, id: &str) -> Vec<Value> {
        let function = |name: &str, args: &Value| json!({"type": "function_call", "call_id": id, "name": name, "arguments": args.to_string()});
        let patch = |body: String| {
            let input = format!("*** Begin Patch\n{body}\n*** End Patch\n");
            json!({"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": input})
        };
        let item = match self {
            Self::Say(text) => json!({
                "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}],
            }),
            Self::Shell(command) => function("exec_command", &json!({"cmd": command})),
            Self::Read(path) => function("exec_command", &json!({"cmd": format!("cat '{path}'")})),
            Self::Write { path, line } => patch(format!("*** Add File: {path}\n+{line}")),
            Self::Edit { path, old, new } => {
                patch(format!("*** Update File: {path}\n@@\n-{old}\n+{new}"))
            }
            Self::Mcp { server, tool, args } => {
                let mut call = function(tool, args);
                call["namespace"] = format!("mcp__{server}").into();
                call
            }
            Self::Tool { name, args } => function(name, args),
        };
        let usage = json!({"input_tokens": 9, "output_tokens": 1, "total_tokens": 10});
        vec![
            json!({"type": "response.created", "response": {"id": id}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
        ]
    }

    fn for_gemini(&self, project: &Path) -> Vec<Value> {
        let part = match self {
            Self::Say(text) => json!({"text": text}),
            _ => {
                let (name, args) = self.call(Gemini, project);
                json!({"functionCall": {"name": name, "args": args}})
            }
        };
        let content = json!({"role": "model", "parts": [part]});
        vec![json!({"candidates": [{"content": content, "finishReason": "STOP"}]})]
    }
}
