//! The triggers, inputs and actions that `nav` offers to flows.
//!
//! The build script includes this file too, so it uses nothing else from this crate.

use nav_engine::Catalogue;
use nav_engine::catalogue::{
    Action, ActionKind, DefaultFallback, Field, HostInput, InputType, Limits, Trigger,
};
use nav_engine::value::ValueType::{self, Array, Boolean, Integer, Object, String as Text};
use serde_json::{Map, Value, json};

pub const TOOL_CALL: &str = "tool.pre_call";
pub const MESSAGE: &str = "message.received";
pub const TURN_END: &str = "turn.end";

pub const ASK: &str = "ask_captain";
pub const DENY: &str = "deny";
pub const INJECT_NOTE: &str = "inject_note";
pub const NO_OBJECTION: &str = "no_objection";
pub const WAKE: &str = "wake";

pub const ASK_PRIORITY: i64 = 1;

const ALL: &[&str] = &["conversation", "diagnostics", "idle", MESSAGE, "save", TOOL_CALL, TURN_END];
pub const EDITOR: &[&str] = &["conversation", "diagnostics", "idle", "save"];
const TOOL: &[&str] = &[TOOL_CALL];

/// Triggers and the payload fields that they share. A `?` marks an optional field.
type FieldGroup = (&'static [&'static str], &'static [(&'static str, ValueType)]);

const FIELDS: &[FieldGroup] = &[
    (TOOL, &[("tool", Text), ("args", Object), ("call_id", Text)]),
    (TOOL, &[("command?", Text), ("url?", Text), ("paths?", Array), ("writes?", Array)]),
    (&[MESSAGE], &[("command_id", Text), ("author", Text), ("text", Text)]),
    (&[MESSAGE], &[("selected_skill?", Object)]),
    (&[TURN_END, "conversation"], &[("turn_id", Text), ("text", Text)]),
    (&[TURN_END], &[("status", Text)]),
    (&["conversation"], &[("uri?", Text)]),
    (
        &["save", "idle", "diagnostics"],
        &[("uri", Text), ("language_id", Text), ("version", Integer)],
    ),
    (&["diagnostics"], &[("diagnostics", Array)]),
    (&["save", "idle", "diagnostics"], &[("diff", Text)]),
    (&["idle"], &[("idle_ms", Integer)]),
    (
        EDITOR,
        &[
            ("template_file?", Text),
            ("template_language?", Text),
            ("template_intent?", Text),
            ("template_diff?", Text),
            ("template_context?", Text),
            ("template_diagnostics?", Text),
            ("template_live_state?", Text),
            ("template_conversation?", Text),
            ("changed_lines?", Integer),
            ("since_last_remark_ms?", Integer),
            ("since_last_wake_ms?", Integer),
            ("called_for_help?", Boolean),
            ("has_errors?", Boolean),
            ("has_intent?", Boolean),
            ("has_conversation?", Boolean),
        ],
    ),
];

const INPUTS: &[(&str, ValueType, &[&str])] = &[
    ("call.branch", Text, TOOL),
    ("call.protected", Array, TOOL),
    ("call.tracked", Array, TOOL),
    ("conversation.digest", Text, ALL),
    ("conversation.last_driver", Text, ALL),
    ("conversation.last_turns", Array, ALL),
    ("editor.cursor", Object, EDITOR),
    ("editor.open_files", Array, EDITOR),
    ("editor.selection", Text, EDITOR),
    ("intent.record", Text, ALL),
    ("session.agent", Text, ALL),
    ("session.host", Text, ALL),
    ("session.id", Text, ALL),
    ("session.model", Text, ALL),
    ("session.workspace", Text, ALL),
    ("workflow.phases", Array, ALL),
    ("workspace.branch", Text, ALL),
    ("workspace.dirty_files", Array, ALL),
    ("workspace.root", Text, ALL),
];

/// Name, text parameter, priority if it is a verdict, and triggers.
type ActionRow = (&'static str, Option<&'static str>, Option<i64>, &'static [&'static str]);

const ACTIONS: &[ActionRow] = &[
    (ASK, Some("note"), Some(ASK_PRIORITY), TOOL),
    (DENY, Some("note"), Some(2), TOOL),
    (INJECT_NOTE, Some("text"), None, ALL),
    ("log", Some("text"), None, ALL),
    (NO_OBJECTION, None, Some(0), TOOL),
    ("remark", Some("prompt"), None, EDITOR),
    (WAKE, Some("note"), None, ALL),
];

pub fn catalogue() -> Catalogue {
    let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let input = |&(name, value_type, triggers): &(&str, ValueType, &[&str])| HostInput {
        name: name.to_owned(),
        input_type: InputType::Text,
        value_type,
        source: name.split('.').next().unwrap_or(name).to_owned(),
        triggers: owned(triggers),
    };
    let action = |&(name, param, priority, triggers): &ActionRow| Action {
        name: name.to_owned(),
        params: param.iter().map(|param| field(&(param, Text))).collect(),
        kind: if priority.is_some() { ActionKind::Verdict } else { ActionKind::Effect },
        priority,
        allowed_triggers: owned(triggers),
    };
    Catalogue {
        version: 1,
        triggers: ALL.iter().map(|name| trigger(name)).collect(),
        inputs: INPUTS.iter().map(input).collect(),
        actions: ACTIONS.iter().map(action).collect(),
        limits: Limits::DEFAULT,
    }
}

/// The fields of one trigger, which is all of the catalogue that an event needs.
pub fn fields(trigger: &str) -> Vec<Field> {
    let groups = FIELDS.iter().filter(|(triggers, _)| triggers.contains(&trigger));
    groups.flat_map(|(_, fields)| *fields).map(field).collect()
}

fn field(&(name, value_type): &(&str, ValueType)) -> Field {
    let required = !name.ends_with('?');
    Field { name: name.trim_end_matches('?').to_owned(), value_type, required }
}

fn trigger(name: &str) -> Trigger {
    let allowed = ACTIONS.iter().filter(|(.., triggers)| triggers.contains(&name));
    Trigger {
        name: name.to_owned(),
        payload_fields: fields(name),
        can_block: matches!(name, TOOL_CALL | MESSAGE),
        allowed_actions: allowed.map(|(action, ..)| (*action).to_owned()).collect(),
        sample_payload: sample(name),
        default_fallback: (name == TOOL_CALL).then(|| DefaultFallback {
            action: ASK.to_owned(),
            params: Map::from_iter([("note".to_owned(), "Flow failed: {failure_message}".into())]),
            then: None,
        }),
    }
}

fn sample(trigger: &str) -> Value {
    let mut edit = json!({"uri": "file:///project/src/main.rs", "language_id": "rust", "version": 1, "diff": ""});
    match trigger {
        TOOL_CALL => {
            return json!({"tool": "bash", "args": {"command": "git status"}, "call_id": "sample"});
        }
        MESSAGE => {
            return json!({"command_id": "sample", "author": "captain", "text": "Fix the tests"});
        }
        TURN_END => {
            return json!({"turn_id": "sample", "text": "They pass.", "status": "completed"});
        }
        "conversation" => return json!({"turn_id": "sample", "text": "They pass."}),
        "idle" => edit["idle_ms"] = 1000.into(),
        "diagnostics" => edit["diagnostics"] = json!([]),
        _ => {}
    }
    edit
}
