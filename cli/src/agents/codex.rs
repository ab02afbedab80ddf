//! Codex. It runs a call that a hook asks about, and sets no variables for its hooks.

use std::path::{Path, PathBuf};

use super::{Agent, Payload, path_in};

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn settings_dir(&self, home: &Path) -> PathBuf {
        path_in("CODEX_HOME").unwrap_or_else(|| home.join(".codex"))
    }

    fn settings_files(&self) -> &'static [&'static str] {
        &["hooks.json", "config.toml"]
    }

    fn project_variable(&self) -> Option<&'static str> {
        None
    }

    fn tool_name(&self, own: String, _payload: &Payload) -> String {
        match own.as_str() {
            "Bash" => "bash".to_owned(),
            "apply_patch" => "edit".to_owned(),
            _ => own,
        }
    }
}
