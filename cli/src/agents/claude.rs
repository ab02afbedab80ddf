//! Claude Code.

use std::path::{Path, PathBuf};

use super::{Agent, Payload, path_in};

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn settings_dir(&self, home: &Path) -> PathBuf {
        path_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"))
    }

    fn settings_files(&self) -> &'static [&'static str] {
        &["settings.json", "settings.local.json"]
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
            "Edit" | "MultiEdit" | "NotebookEdit" => "edit",
            "Read" => "read",
            "WebFetch" => "fetch",
            _ => return own,
        };
        common.to_owned()
    }

    /// With nobody to ask, Claude Code refuses the call.
    fn can_ask(&self) -> bool {
        true
    }
}
