//! Claude Code.

mod setup;

use super::{Agent, Ending, Payload};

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

    fn is_headless(&self) -> bool {
        match std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED") {
            Some(attended) => attended == "0",
            None => std::env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|way| way == "sdk-cli"),
        }
    }

    fn ending<'p>(&self, payload: &'p Payload) -> Ending<'p> {
        let error = payload.text("error");
        let printed = ["stdout", "stderr"].map(|key| payload.text_in("tool_response", key));
        let output = match error {
            Some(error) => error.into(),
            None => printed.into_iter().flatten().collect::<Vec<_>>().join("\n").into(),
        };
        let has_failed = error.is_some() || payload.value("tool_response")["interrupted"] == true;
        Ending { has_failed: Some(has_failed), output }
    }

    /// With nobody to ask, Claude Code refuses the call.
    fn can_ask(&self) -> bool {
        true
    }
}
