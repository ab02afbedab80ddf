//! Gemini CLI. A headless run hangs on an `ask`, and nothing tells a hook whether the run is one.

mod setup;

use serde_json::{Value, json};

use super::{Agent, Ending, Moment, Payload, code_after};

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("GEMINI_PROJECT_DIR")
    }

    fn shell_tool(&self) -> &'static str {
        "run_shell_command"
    }

    fn tool_name(&self, own: String, payload: &Payload) -> String {
        // `mcp_a_b_c` alone does not say where the server's name ends.
        let mcp = |key| payload.text_in("mcp_context", key);
        if let Some((server, tool)) = mcp("server_name").zip(mcp("tool_name")) {
            return format!("mcp__{server}__{tool}");
        }
        let common = match own.as_str() {
            "run_shell_command" => "bash",
            "write_file" => "write",
            "replace" => "edit",
            "read_file" | "read_many_files" => "read",
            "web_fetch" => "fetch",
            _ => return own,
        };
        common.to_owned()
    }

    fn search_arguments(&self, tool: &str) -> Option<[&'static str; 2]> {
        (tool == "grep_search").then_some(["dir_path", "include_pattern"])
    }

    fn event_name(&self, moment: Moment) -> &'static str {
        match moment {
            Moment::Start => "SessionStart",
            Moment::Prompt => "BeforeAgent",
            Moment::BeforeTool => "BeforeTool",
            Moment::AfterTool | Moment::AfterFailure => "AfterTool",
            Moment::Stop => "AfterAgent",
            Moment::BeforeCompaction | Moment::AfterCompaction => "PreCompress",
        }
    }

    fn raises(&self, moment: Moment) -> bool {
        !matches!(moment, Moment::AfterFailure | Moment::AfterCompaction)
    }

    /// A command's exit code is among the last lines of its output, unless it is 0.
    fn ending<'p>(&self, payload: &'p Payload) -> Ending<'p> {
        const FOOTER_LINES: usize = 5;
        let output = payload.text_in("tool_response", "llmContent").unwrap_or_default();
        let is_shell = payload.text("tool_name") == Some(self.shell_tool());
        let mut footer = output.lines().rev().take(FOOTER_LINES).filter(|_| is_shell);
        let has_failed = !payload.value("tool_response")["error"].is_null()
            || footer.any(|line| code_after(line, "Exit Code: ").is_some_and(|code| code != 0));
        let output = output.split_once("Output: ").filter(|_| is_shell).map_or(output, |it| it.1);
        Ending { has_failed: Some(has_failed), output: output.into() }
    }

    fn repeats_its_words(&self) -> bool {
        true
    }

    fn subdirectory<'p>(&self, payload: &'p Payload) -> Option<&'p str> {
        let is_shell = payload.text("tool_name") == Some(self.shell_tool());
        payload.text_in("tool_input", "dir_path").filter(|_| is_shell)
    }

    /// A headless run puts the start hooks' context first, with any `<` in it escaped.
    fn typed<'p>(&self, mut prompt: &'p str) -> &'p str {
        while prompt.starts_with("<hook_context>")
            && let Some((_, rest)) = prompt.split_once("</hook_context>")
        {
            prompt = rest.trim_start_matches('\n');
        }
        prompt
    }

    fn last_words<'p>(&self, payload: &'p Payload) -> Option<&'p str> {
        payload.text("prompt_response")
    }

    fn text_bytes(&self) -> usize {
        50_000
    }

    /// Its `PreCompress` comes before every model turn, and nothing says whether it compressed.
    fn restarts_after_compaction(&self) -> bool {
        false
    }

    fn takes_context_at(&self, moment: Moment) -> bool {
        !matches!(moment, Moment::BeforeTool | Moment::Stop | Moment::BeforeCompaction)
    }

    fn denial(&self, reason: String) -> Value {
        json!({"decision": "deny", "reason": reason})
    }
}
