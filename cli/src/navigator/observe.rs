//! Notes what tool calls do, for the stop to judge the turn by.

use std::path::Path;

use nav_engine::Event;
use nav_engine::shell::Command;
use nav_store::project::{Project, TaskStatus};
use nav_store::session::{Deed, Session, TaskEdit};
use serde_json::Value;

use super::{BRIEF_WAITS, commands};

const TASKS: &str = ".agent/tasks/";

/// The agents' own tools for finding things.
const SEARCHES: [&str; 6] = ["read", "Grep", "Glob", "grep_search", "glob", "list_directory"];

/// Those that return only once the Captain has answered.
const QUESTIONS: [&str; 4] = ["AskUserQuestion", "ExitPlanMode", "ask_user", "request_user_input"];

/// A task that is completed before a call was not completed by it.
pub fn before_call(event: &Event, root: &Path, session: &Session) {
    let is_completed = |path: &&str| {
        let task = Project::new(root, None).task_at(Path::new(path));
        task.is_some_and(|task| task.status == TaskStatus::Completed)
    };
    // Failing to take note must not fail the event.
    let _ = session.add_task_edits(&edits(task_files(event).filter(is_completed), true));
}

pub fn after_call(event: &Event, session: &Session) {
    let text = |field| event.field(field).and_then(Value::as_str).unwrap_or_default();
    let (tool, status, output) = (text("tool"), text("status"), text("output"));
    let commands = event.script().map(|script| script.commands()).unwrap_or_default();
    let any = |test: fn(&Command) -> bool| commands.iter().any(test);
    let (has_failed, is_shell) = (status == "failed", tool == "bash");
    // A script may have written its files before it failed.
    let written: Vec<String> =
        written(event).filter(|_| is_shell || !has_failed).map(str::to_owned).collect();
    // An edit that ran while a brief waited was put to the Captain, and they let it through.
    if !written.is_empty() || (QUESTIONS.contains(&tool) && !has_failed) {
        session.release(BRIEF_WAITS);
    }

    let mut deeds = Vec::new();
    if is_shell && !(written.is_empty() && commands.iter().all(commands::only_looks)) {
        deeds.push(Deed::Ran(written));
    } else if !written.is_empty() {
        deeds.push(Deed::Wrote(written));
    } else if is_shell || SEARCHES.contains(&tool) {
        deeds.push(Deed::Read);
    }
    deeds.extend((any(commands::commits) && !has_failed).then_some(Deed::Committed));
    let is_test = any(commands::runs_tests) && event.payload()["args"]["run_in_background"] != true;
    let has_failed = has_failed || (is_test && commands::shows_failure(output));
    if is_test {
        let unsure = (status == "unknown" && !has_failed).then(|| text("call_id").to_owned());
        deeds.push(Deed::Tested { passed: !has_failed, unsure });
    }
    if has_failed {
        deeds.push(Deed::Failed(commands::error_signature(output)));
    } else if any(commands::closes_ticket) || is_ticket_tool(tool, &event.payload()["args"]) {
        deeds.push(Deed::ClosedTicket);
    }
    let _ = session.add_deeds(&deeds);
    let _ = session.add_task_edits(&edits(task_files(event), false));
}

fn edits<'e>(paths: impl Iterator<Item = &'e str>, was_completed: bool) -> Vec<TaskEdit> {
    paths.map(|path| TaskEdit { path: path.to_owned(), was_completed }).collect()
}

/// Those inside the workspace.
fn written(event: &Event) -> impl Iterator<Item = &str> {
    let writes = event.field("writes").and_then(Value::as_array).into_iter().flatten();
    writes.filter_map(Value::as_str).filter(|path| !path.starts_with('/'))
}

/// The task files that a call writes, or that a program of unknown effect is told of.
fn task_files(event: &Event) -> impl Iterator<Item = &str> {
    let command = event.field("command").and_then(Value::as_str).unwrap_or_default();
    let is_unknown =
        || event.script().is_some_and(|script| !script.commands().iter().all(commands::only_looks));
    let mentioned =
        command.match_indices(TASKS).filter(move |_| is_unknown()).filter_map(|(at, _)| {
            command[at..].split_inclusive(".md").next().filter(|path| !path.contains(['\n', '"']))
        });
    written(event).filter(|path| path.starts_with(TASKS)).chain(mentioned)
}

/// An MCP tool that closes an issue, or updates one to a closed state.
fn is_ticket_tool(tool: &str, args: &Value) -> bool {
    let Some(name) = tool.strip_prefix("mcp__").map(str::to_ascii_lowercase) else { return false };
    let is_closed = |key: &&str| {
        let state = args[*key].as_str().unwrap_or_default().to_ascii_lowercase();
        matches!(&*state, "closed" | "done" | "completed" | "resolved")
    };
    (name.contains("issue") || name.contains("ticket"))
        && (name.contains("close") || ["state", "status"].iter().any(is_closed))
}
