//! One adapter for each agent: how it words its events, and how it must be answered.
//!
//! Agents are strict about answers. An unknown key or another agent's spelling lets the call run, so
//! each adapter writes exactly what its agent is known to accept. None ever answers `allow`, which
//! would skip the agent's own review.

mod claude;
mod codex;
mod gemini;
mod payload;
pub mod program;
pub mod setup;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

pub use self::payload::Payload;

pub const ALL: [&dyn Agent; 3] = [&claude::Claude, &codex::Codex, &gemini::Gemini];

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.into_iter().find(|agent| agent.name().eq_ignore_ascii_case(name))
}

/// The points in a session at which `nav` is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    Prompt,
    BeforeTool,
    AfterTool,
    /// In place of the last, where the agent tells the two apart.
    AfterFailure,
    Stop,
    BeforeCompaction,
    AfterCompaction,
}

impl Moment {
    const ALL: [Self; 8] = [
        Self::Start,
        Self::Prompt,
        Self::BeforeTool,
        Self::AfterTool,
        Self::AfterFailure,
        Self::Stop,
        Self::BeforeCompaction,
        Self::AfterCompaction,
    ];
}

/// How a tool call ended.
pub struct Ending<'p> {
    /// `None` if the agent does not say.
    pub has_failed: Option<bool>,
    pub output: Cow<'p, str>,
}

/// What the hook tells the agent to do in place of going on.
#[derive(Debug)]
pub enum Order {
    Deny(String),
    /// Only for an agent that [`Agent::can_ask`].
    Ask(String),
    /// Answers a prompt without the model.
    Reply(String),
    /// Sends the model on at a stop.
    Continue(String),
}

#[derive(Debug, Default)]
pub struct Answer {
    pub order: Option<Order>,
    /// For the model.
    pub context: Option<String>,
    /// For the Captain.
    pub notices: Vec<String>,
}

/// The defaults are the dialect that Claude Code and Codex share.
pub trait Agent: setup::Setup + Sync {
    /// As typed after `nav hook`.
    fn name(&self) -> &'static str;

    /// The variable that holds the directory in which the session began.
    fn project_variable(&self) -> Option<&'static str>;

    /// Its own name for the tool that runs a command.
    fn shell_tool(&self) -> &'static str {
        "Bash"
    }

    /// The name that flows know a tool by.
    fn tool_name(&self, own: String, payload: &Payload) -> String;

    /// For a tool that prints matching lines: the arguments that say where, and in which files.
    fn search_arguments(&self, _tool: &str) -> Option<[&'static str; 2]> {
        None
    }

    /// Whether an `ask` surely ends in a question or a refusal, never in the call or a hang.
    fn can_ask(&self) -> bool {
        false
    }

    fn event_name(&self, moment: Moment) -> &'static str {
        match moment {
            Moment::Start => "SessionStart",
            Moment::Prompt => "UserPromptSubmit",
            Moment::BeforeTool => "PreToolUse",
            Moment::AfterTool => "PostToolUse",
            Moment::AfterFailure => "PostToolUseFailure",
            Moment::Stop => "Stop",
            Moment::BeforeCompaction => "PreCompact",
            Moment::AfterCompaction => "PostCompact",
        }
    }

    fn raises(&self, _moment: Moment) -> bool {
        true
    }

    /// Whether it is known that nobody attends the session.
    fn is_headless(&self) -> bool {
        false
    }

    fn ending<'p>(&self, payload: &'p Payload) -> Ending<'p>;

    /// For a call whose [`Ending`] did not tell.
    fn exit_code_in_transcript(&self, _payload: &Payload, _call: &str) -> Option<i64> {
        None
    }

    /// Whether its last words at a stop start with those of the turn's earlier stops.
    fn repeats_its_words(&self) -> bool {
        false
    }

    /// Where a call runs, relative to the event's `cwd`.
    fn subdirectory<'p>(&self, _payload: &'p Payload) -> Option<&'p str> {
        None
    }

    /// A prompt without what the agent put in front of it.
    fn typed<'p>(&self, prompt: &'p str) -> &'p str {
        prompt
    }

    fn last_words<'p>(&self, payload: &'p Payload) -> Option<&'p str> {
        payload.text("last_assistant_message")
    }

    /// How much text reaches the model whole in one answer.
    fn text_bytes(&self) -> usize {
        9500
    }

    /// Whether it raises [`Moment::Start`] again once it has compacted the conversation.
    fn restarts_after_compaction(&self) -> bool {
        true
    }

    fn takes_context_at(&self, moment: Moment) -> bool {
        !matches!(moment, Moment::Stop | Moment::BeforeCompaction | Moment::AfterCompaction)
    }

    /// The JSON that refuses a tool call.
    fn denial(&self, reason: String) -> Value {
        permission("deny", reason)
    }
}

impl dyn Agent {
    pub fn moments(&self) -> impl Iterator<Item = Moment> {
        Moment::ALL.into_iter().filter(|moment| self.raises(*moment))
    }

    pub fn moment(&self, event: &str) -> Option<Moment> {
        self.moments().find(|moment| self.event_name(*moment).eq_ignore_ascii_case(event))
    }

    /// What a search names. It can show all of a file, so guards must see it as they see a read.
    pub fn searched(&self, tool: &str, args: &Value) -> Option<Vec<String>> {
        let [place, files] = self.search_arguments(tool)?.map(|key| args[key].as_str());
        let files = files.map(|files| Path::new(place.unwrap_or_default()).join(files));
        let files = files.map(|files| files.to_string_lossy().into_owned());
        Some(place.map(str::to_owned).into_iter().chain(files).collect())
    }

    /// All that goes to stdout: one JSON object, or nothing.
    pub fn render(&self, moment: Moment, answer: Answer) -> String {
        let mut json = match answer.order {
            Some(Order::Deny(reason)) => self.denial(reason),
            Some(Order::Ask(reason)) => permission("ask", reason),
            Some(Order::Reply(text)) => json!({"continue": false, "stopReason": text}),
            Some(Order::Continue(reason)) => json!({"decision": "block", "reason": reason}),
            None if answer.context.is_none() && answer.notices.is_empty() => return String::new(),
            None => Value::Object(Map::new()),
        };
        if let Some(context) = answer.context {
            json[SPECIFIC]["additionalContext"] = context.into();
        }
        if let Some(specific) = json.get_mut(SPECIFIC) {
            specific["hookEventName"] = self.event_name(moment).into();
        }
        if !answer.notices.is_empty() {
            json["systemMessage"] = answer.notices.join("\n").into();
        }
        json.to_string() + "\n"
    }
}

const SPECIFIC: &str = "hookSpecificOutput";

fn permission(decision: &str, reason: String) -> Value {
    json!({SPECIFIC: {"permissionDecision": decision, "permissionDecisionReason": reason}})
}

/// The number after the first `label` in `text`.
fn code_after(text: &str, label: &str) -> Option<i64> {
    let rest = text.split_once(label)?.1;
    rest.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}

/// The path in an environment variable, unless that is unset or empty.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
