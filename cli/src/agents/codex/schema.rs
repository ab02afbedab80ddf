//! The shape that Codex demands of `hooks.json`. One value of another type voids the whole file.

#![expect(dead_code, reason = "the fields are there to be checked, not read")]

use serde::Deserialize;

/// The fields of a command handler that Codex keeps.
pub const COMMAND_FIELDS: [&str; 7] =
    ["type", "command", "timeout", "async", "statusMessage", "additionalContextLimit", "onFailure"];

pub fn check(text: &str) -> Result<(), String> {
    serde_json::from_str::<File>(text).map(drop).map_err(|error| error.to_string())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    description: Option<String>,
    #[serde(default)]
    hooks: Events,
}

/// Codex passes over events that it does not know.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Events {
    session_start: Vec<Group>,
    session_end: Vec<Group>,
    user_prompt_submit: Vec<Group>,
    pre_tool_use: Vec<Group>,
    post_tool_use: Vec<Group>,
    permission_request: Vec<Group>,
    pre_compact: Vec<Group>,
    post_compact: Vec<Group>,
    subagent_start: Vec<Group>,
    subagent_stop: Vec<Group>,
    stop: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    #[serde(default)]
    hooks: Vec<Handler>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Handler {
    Command {
        command: String,
        timeout: Option<u64>,
        #[serde(default)]
        r#async: bool,
        status_message: Option<String>,
        additional_context_limit: Option<u64>,
        on_failure: Option<OnFailure>,
    },
    McpTool {
        server: String,
        tool: String,
        timeout: Option<u64>,
    },
    Prompt {},
    Agent {},
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OnFailure {
    Continue,
    Block,
}
