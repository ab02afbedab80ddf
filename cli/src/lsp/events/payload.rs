//! The payloads of the editor's triggers.

use std::time::Duration;

use nav_engine::mask;
use nav_store::session::EndedTurn;
use serde_json::{Value, json};

use super::change::Change;
use super::watch::{self, Finding, Sent, Snapshot};
use crate::hook::fit;

/// The time since something that has never happened.
const NEVER: u64 = (1 << 62) - 1;

const DIFF_BYTES: usize = 256 << 10;

/// All the `template_` fields together fit in a state, and the diff in the text of an action.
const TEMPLATE_BYTES: usize = 8 << 10;

pub enum Cause {
    Save,
    Idle(Duration),
    Diagnostics,
    Turn(EndedTurn),
}

/// The file that an event is about.
pub struct Subject {
    pub file: Snapshot,
    /// Within the workspace.
    pub name: String,
    pub change: Change,
}

/// What is known of the Captain's work with the agent.
pub struct Background {
    pub intent: String,
    pub conversation: String,
    pub since_remark: Option<Duration>,
    pub since_wake: Option<Duration>,
}

impl Cause {
    pub fn trigger(&self) -> &'static str {
        match self {
            Self::Save => "save",
            Self::Idle(_) => "idle",
            Self::Diagnostics => "diagnostics",
            Self::Turn(_) => "conversation",
        }
    }

    pub fn payload(&self, subject: Option<&Subject>, background: &Background) -> Value {
        let part =
            |of: fn(&Subject) -> String| fit(subject.map(of).unwrap_or_default(), TEMPLATE_BYTES);
        let millis = |since: Option<Duration>| since.map_or(NEVER, |it| it.as_millis() as u64);
        let Background { intent, conversation, .. } = background;
        // The end of a conversation matters most.
        let said = &conversation
            [conversation.ceil_char_boundary(conversation.len().saturating_sub(TEMPLATE_BYTES))..];
        let mut payload = json!({
            "template_file": part(|it| it.name.clone()),
            "template_language": part(|it| it.file.language.clone()),
            "template_diff": part(|it| it.change.diff.clone()),
            "template_context": part(|it| it.change.context.clone()),
            "template_diagnostics": part(|it| listed(&it.file.sent)),
            "template_live_state": part(live_state),
            "template_intent": fit(intent.clone(), TEMPLATE_BYTES),
            "template_conversation": said,
            "changed_lines": subject.map_or(0, |it| it.change.changed_lines),
            "called_for_help": subject.is_some_and(|it| it.change.call_for_help.is_some()),
            "since_last_remark_ms": millis(background.since_remark),
            "since_last_wake_ms": millis(background.since_wake),
            "has_intent": !intent.is_empty(),
            "has_conversation": !conversation.is_empty(),
        });
        let findings = subject.and_then(|it| it.file.sent.diagnostics.as_ref());
        if let Some(findings) = findings {
            payload["has_errors"] = findings.iter().any(|it| it.severity == watch::error()).into();
        }
        if let Some(Subject { file, change, .. }) = subject {
            payload["uri"] = file.uri.as_str().into();
            if !matches!(self, Self::Turn(_)) {
                payload["language_id"] = file.language.as_str().into();
                payload["version"] = file.version.into();
                payload["diff"] = fit(change.diff.clone(), DIFF_BYTES).into();
            }
        }
        match self {
            Self::Save => {}
            Self::Idle(pause) => payload["idle_ms"] = millis(Some(*pause)).into(),
            Self::Diagnostics => payload["diagnostics"] = json!(findings),
            Self::Turn(turn) => {
                payload["turn_id"] = turn.id.as_str().into();
                payload["text"] = turn.text.as_str().into();
            }
        }
        payload
    }
}

fn listed(sent: &Sent) -> String {
    let line = |Finding { message, severity, range, .. }: &Finding| {
        let severity =
            ["error", "warning", "note", "hint"].get(usize::from(*severity).wrapping_sub(1));
        let (line, message) = (u64::from(range.start.line) + 1, mask::text(message));
        format!("line {line}: {}: {message}\n", severity.unwrap_or(&"note"))
    };
    sent.diagnostics.iter().flatten().map(line).collect()
}

fn live_state(Subject { file, change, .. }: &Subject) -> String {
    let cursor =
        file.sent.cursor.map(|it| format!("The cursor is on line {}.\n", u64::from(it.line) + 1));
    let selection = change.selection.as_ref().map(|it| format!("Selected:\n{it}\n"));
    cursor.into_iter().chain(selection).collect()
}
