//! Claude Code.

mod setup;

use super::{Agent, Payload};

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PROJECT_DIR")
    }

    fn tool_name(&self, own: String, payload: &Payload) -> String {
        let common = match own.as_str() {
            "Bash" => "bash",
            // It runs a shell command in the background.
            "Monitor" if payload.text_in("tool_input", "command").is_some() => "bash",
            "Write" => "write",
            "Edit" | "NotebookEdit" => "edit",
            "Read" => "read",
            "WebFetch" => "fetch",
            _ => return own,
        };
        common.to_owned()
    }

    fn search_arguments(&self, tool: &str) -> Option<[&'static str; 2]> {
        (tool == "Grep").then_some(["path", "glob"])
    }

    /// With nobody to ask, Claude Code refuses the call.
    fn can_ask(&self) -> bool {
        true
    }
}
