//! Codex. It runs a call that a hook asks about, and sets no variables for its hooks.

mod schema;
mod setup;

use super::{Agent, Payload};

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn project_variable(&self) -> Option<&'static str> {
        None
    }

    fn tool_name(&self, own: String, _payload: &Payload) -> String {
        match own.as_str() {
            "Bash" => "bash".to_owned(),
            "apply_patch" => "edit".to_owned(),
            "view_image" => "read".to_owned(),
            _ => own,
        }
    }
}
