//! The triggers, inputs and actions that `nav` offers to flows.
//!
//! The build script includes this file too, so it uses nothing else from this crate.

use nav_engine::Catalogue;
use nav_engine::catalogue::{
    Action, ActionKind, DefaultFallback, Field, HostInput, InputType, Limits, Trigger,
};
use nav_engine::value::ValueType::{self, Array, Boolean, Integer, Number, Object, String as Text};
use serde_json::{Map, Value, json};

pub const TOOL_CALL: &str = "tool.pre_call";
pub const MESSAGE: &str = "message.received";
pub const TURN_END: &str = "turn.end";
pub const START: &str = "session.start";
pub const TOOL_RESULT: &str = "tool.post_call";
pub const STOPPING: &str = "turn.stopping";
pub const COMPACTING: &str = "context.compacting";
pub const COMPACTED: &str = "context.compacted";

pub const CONTEXT_BYTES: &str = "session.context_bytes";

pub const ASK: &str = "ask_captain";
pub const DENY: &str = "deny";
pub const INJECT_NOTE: &str = "inject_note";
pub const NO_OBJECTION: &str = "no_objection";
pub const WAKE: &str = "wake";
pub const LOG: &str = "log";

pub const ADD_CONTEXT: &str = "add_context";
pub const ANSWER_PROMPT: &str = "answer_prompt";
pub const ARCHIVE_TASKS: &str = "archive_tasks";
pub const CONTINUE_LOOP: &str = "continue_loop";
pub const CONTINUE_ONCE: &str = "continue_once";
pub const EXTEND_MARKER: &str = "extend_marker";
pub const OPEN_BRIEF: &str = "open_brief";
pub const PAUSE_LOOP: &str = "pause_loop";
pub const REMEMBER: &str = "remember";
pub const RESUME_MARKER: &str = "resume_marker";
pub const START_LOOP: &str = "start_loop";
pub const TELL_CAPTAIN: &str = "tell_captain";
pub const WRITE_MARKER: &str = "write_marker";

pub const ASK_PRIORITY: i64 = 1;

const ALL: &[&str] = &[
    COMPACTED,
    COMPACTING,
    "conversation",
    "diagnostics",
    "idle",
    MESSAGE,
    "save",
    START,
    TOOL_RESULT,
    TOOL_CALL,
    TURN_END,
    STOPPING,
];
pub const EDITOR: &[&str] = &["conversation", "diagnostics", "idle", "save"];
const TOOL: &[&str] = &[TOOL_CALL];
const TOOLS: &[&str] = &[TOOL_CALL, TOOL_RESULT];
const PROMPT: &[&str] = &[MESSAGE];
const STOP: &[&str] = &[STOPPING];
const COMPACTION: &[&str] = &[COMPACTED, COMPACTING];

/// Where the model takes context at once.
const OPENING: &[&str] = &[MESSAGE, START];

/// The events that an agent raises one at a time.
const IN_TURN: &[&str] = &[COMPACTED, COMPACTING, MESSAGE, START, TURN_END, STOPPING];

/// Triggers and the payload fields that they share. A `?` marks an optional field.
type FieldGroup = (&'static [&'static str], &'static [(&'static str, ValueType)]);

const FIELDS: &[FieldGroup] = &[
    (TOOLS, &[("tool", Text), ("args", Object), ("call_id", Text)]),
    (TOOLS, &[("command?", Text), ("url?", Text), ("paths?", Array), ("writes?", Array)]),
    (&[TOOL_RESULT], &[("status", Text), ("output?", Text)]),
    (&[START], &[("source", Text)]),
    (COMPACTION, &[("reason", Text)]),
    (&[COMPACTED], &[("summary?", Text)]),
    (&[MESSAGE], &[("command_id", Text), ("author", Text), ("text", Text)]),
    (&[MESSAGE], &[("selected_skill?", Object)]),
    (&[TURN_END, STOPPING, "conversation"], &[("turn_id", Text), ("text", Text)]),
    (STOP, &[("continued", Boolean)]),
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
    ("completion.code_committed", Boolean, STOP),
    ("completion.count", Integer, STOP),
    ("completion.docs_updated", Boolean, STOP),
    ("completion.marker_created", Boolean, STOP),
    ("completion.mutated", Boolean, STOP),
    ("completion.signalled", Boolean, STOP),
    ("completion.tasks", Text, STOP),
    ("completion.tests_passing", Boolean, STOP),
    ("completion.ticket_closed", Boolean, STOP),
    ("completion.titles", Text, STOP),
    ("completion.unmet", Text, STOP),
    ("conversation.digest", Text, ALL),
    ("conversation.last_driver", Text, ALL),
    ("conversation.last_turns", Array, ALL),
    ("editor.cursor", Object, EDITOR),
    ("editor.open_files", Array, EDITOR),
    ("editor.selection", Text, EDITOR),
    ("intent.record", Text, ALL),
    ("intent.waiting", Boolean, ALL),
    ("loop.goal", Text, STOP),
    ("loop.iteration", Integer, STOP),
    ("loop.max_iterations", Integer, STOP),
    ("loop.phase", Text, STOP),
    ("loop.stagnation", Integer, STOP),
    ("loop.status", Text, STOP),
    ("navigator.ambiguity_threshold", Number, PROMPT),
    ("navigator.append_post_compact_summary", Boolean, &[COMPACTED]),
    ("navigator.contradiction_field", Boolean, PROMPT),
    ("navigator.exit_requires_explicit_signal", Boolean, STOP),
    ("navigator.never_pause_on_stagnation", Boolean, STOP),
    ("navigator.show_status_block", Boolean, STOP),
    ("navigator.stagnation_threshold", Integer, STOP),
    ("project.card", Text, PROMPT),
    ("project.context", Text, OPENING),
    ("project.knowledge", Text, PROMPT),
    ("project.memories", Text, PROMPT),
    ("project.resolutions", Text, PROMPT),
    ("prompt.ambiguity", Number, PROMPT),
    ("prompt.complexity", Number, PROMPT),
    ("prompt.kind", Text, PROMPT),
    ("prompt.memory_kind", Text, PROMPT),
    ("prompt.skips_brief", Boolean, PROMPT),
    ("prompt.subject", Text, PROMPT),
    ("prompt.undefined", Text, PROMPT),
    ("session.agent", Text, ALL),
    (CONTEXT_BYTES, Integer, OPENING),
    ("session.has_context", Boolean, PROMPT),
    ("session.headless", Boolean, ALL),
    ("session.host", Text, ALL),
    ("session.id", Text, ALL),
    ("session.model", Text, ALL),
    ("session.summary", Text, IN_TURN),
    ("session.workspace", Text, ALL),
    ("workflow.phases", Array, ALL),
    ("workspace.branch", Text, ALL),
    ("workspace.dirty_files", Array, ALL),
    ("workspace.root", Text, ALL),
];

/// Name, text parameters, priority if it is a verdict, and triggers.
type ActionRow = (&'static str, &'static [&'static str], Option<i64>, &'static [&'static str]);

const ACTIONS: &[ActionRow] = &[
    (ADD_CONTEXT, &["text"], None, OPENING),
    (ANSWER_PROMPT, &["text"], None, PROMPT),
    (ARCHIVE_TASKS, &["paths"], None, STOP),
    (ASK, &["note"], Some(ASK_PRIORITY), TOOL),
    (CONTINUE_LOOP, &["note"], None, STOP),
    (CONTINUE_ONCE, &["note"], None, STOP),
    (DENY, &["note"], Some(2), TOOL),
    (EXTEND_MARKER, &["text"], None, IN_TURN),
    (INJECT_NOTE, &["text"], None, ALL),
    (LOG, &["text"], None, ALL),
    (NO_OBJECTION, &[], Some(0), TOOL),
    (OPEN_BRIEF, &[], None, PROMPT),
    (PAUSE_LOOP, &[], None, STOP),
    ("remark", &["prompt"], None, EDITOR),
    (REMEMBER, &["kind", "summary"], None, IN_TURN),
    (RESUME_MARKER, &[], None, OPENING),
    (START_LOOP, &["goal"], None, PROMPT),
    (TELL_CAPTAIN, &["text"], None, IN_TURN),
    (WAKE, &["note"], None, ALL),
    (WRITE_MARKER, &["label", "text"], None, IN_TURN),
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
    let action = |&(name, params, priority, triggers): &ActionRow| Action {
        name: name.to_owned(),
        params: params.iter().map(|param| field(&(param, Text))).collect(),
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
        can_block: name != TURN_END && !EDITOR.contains(&name),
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
        TOOL_RESULT => {
            let args = json!({"command": "git status"});
            return json!({"tool": "bash", "args": args, "call_id": "sample", "status": "succeeded"});
        }
        START => return json!({"source": "startup"}),
        STOPPING => return json!({"turn_id": "sample", "text": "They pass.", "continued": false}),
        COMPACTING | COMPACTED => return json!({"reason": "manual"}),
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
