//! Sends made-up events through an installed command, as its agent would. No tool is run.

use std::process::Command;

use serde_json::{Value, json};

use crate::agents::setup::{Finding, Installed, TIMEOUT};
use crate::agents::{Agent, Moment, program};
use crate::context::Context;
use crate::hook::probe::{RECEIPT, VARIABLE};

/// The built-in `protect-nav` denies this everywhere.
const FORBIDDEN: &str = "nav flows revoke";
const HARMLESS: &str = "true";

/// Gives at most one problem, since the commands all fail for the same reason.
pub fn send(agent: &'static dyn Agent, installed: &[Installed], context: &Context) -> Vec<Finding> {
    let (mut findings, mut failed, mut cause) = (Vec::new(), Vec::new(), String::new());
    for hook in installed {
        match check(agent, hook, context) {
            Ok(None) => {}
            Ok(Some(reason)) => {
                let reason = reason.lines().next().unwrap_or_default();
                let message = format!("even the harmless probe `{HARMLESS}` is stopped: {reason}");
                findings.push(Finding::warning(message, None));
            }
            Err(why) => {
                // Only this command does not hide its errors.
                if failed.is_empty() || hook.moment == Moment::BeforeTool {
                    cause = why;
                }
                failed.push(hook.event);
            }
        }
    }
    if !failed.is_empty() {
        let message = format!("the probe failed for {}: {cause}", failed.join(", "));
        findings.push(Finding::problem(message, format!("run `nav install {}`", agent.name())));
    }
    findings
}

/// Gives the reason if a flow stopped the harmless command.
fn check(
    agent: &'static dyn Agent,
    hook: &Installed,
    context: &Context,
) -> Result<Option<String>, String> {
    let ask = |command| answer(agent, hook, context, command).map(|answer| refusal(&answer));
    if hook.moment == Moment::BeforeTool && ask(FORBIDDEN)?.is_none() && !is_unprotected(context) {
        return Err(format!("the hook let `{FORBIDDEN}` through"));
    }
    ask(HARMLESS)
}

/// A global flow can take the place of the built-in one.
fn is_unprotected(context: &Context) -> bool {
    let global = context.running().global;
    global.is_some_and(|layer| layer.pack.entries().any(|flow| flow.name() == "protect-nav"))
}

fn answer(
    agent: &'static dyn Agent,
    hook: &Installed,
    context: &Context,
    command: &str,
) -> Result<Value, String> {
    let event = json!({
        "hook_event_name": hook.event,
        "cwd": context.dir.to_string_lossy(),
        "tool_name": agent.shell_tool(),
        "tool_input": {"command": command},
    });
    let mut shell = Command::new(agent.shell());
    shell.args(["-c", hook.command()]).current_dir(&context.dir).env(VARIABLE, "1");
    shell.envs(agent.project_variable().map(|variable| (variable, &context.dir)));
    let output = program::run_within(TIMEOUT, &mut shell, &event.to_string())
        .map_err(|error| format!("{}: {error}", agent.shell()))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(stderr.lines().next().map_or(output.status.to_string(), str::to_owned));
    }
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    match answer["systemMessage"].as_str() {
        Some(notices) if notices.contains(RECEIPT) => Ok(answer),
        _ if output.stdout.is_empty() => Err("nav did not answer".to_owned()),
        _ => Err("the command printed something other than nav's answer".to_owned()),
    }
}

/// The reason for a deny or an ask, in either dialect.
fn refusal(answer: &Value) -> Option<String> {
    let reason =
        answer.get("reason").or(answer.pointer("/hookSpecificOutput/permissionDecisionReason"));
    reason?.as_str().map(str::to_owned)
}
