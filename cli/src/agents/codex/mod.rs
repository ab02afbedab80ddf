//! Codex. It runs a call that a hook asks about, and sets no variables for its hooks.

mod schema;
mod setup;

use std::path::Path;

use super::{Agent, Ending, Moment, Payload, code_after};

/// A longer transcript is not read.
const TRANSCRIPT_BYTES: u64 = 64 << 20;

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

    fn raises(&self, moment: Moment) -> bool {
        moment != Moment::AfterFailure
    }

    /// It gives an exit code for a patch, and none for a command.
    fn ending<'p>(&self, payload: &'p Payload) -> Ending<'p> {
        let output = payload.text("tool_response").unwrap_or_default();
        let has_failed = match payload.text("tool_name") {
            Some("Bash") => None,
            Some("apply_patch") => code_after(output, "Exit code: ").map(|code| code != 0),
            _ => Some(payload.value("tool_response")["isError"] == true),
        };
        Ending { has_failed, output: output.into() }
    }

    /// The format is private, so whatever is not as expected gives `None`.
    fn exit_code_in_transcript(&self, payload: &Payload, call: &str) -> Option<i64> {
        let path =
            Some(Path::new(payload.text("transcript_path")?)).filter(|path| path.is_file())?;
        let transcript =
            String::from_utf8(nav_store::read_named(path, TRANSCRIPT_BYTES).ok()?).ok()?;
        transcript.lines().rev().filter(|line| line.contains(call)).find_map(|line| {
            let item = serde_json::from_str::<serde_json::Value>(line).ok()?["payload"].take();
            let output = item["output"].as_str().filter(|_| item["call_id"] == call)?;
            code_after(output.split("\nOutput:").next()?, "Process exited with code ")
        })
    }
}
