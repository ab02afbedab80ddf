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

/// `is_protected` says that no flow of the user's has replaced `protect-nav`.
pub fn send(
    agent: &'static dyn Agent,
    hook: &Installed,
    context: &Context,
    is_protected: bool,
) -> Option<Finding> {
    let ask = |command| answer(agent, hook, context, command).map(|answer| refusal(&answer));
    let verdicts = ask(HARMLESS).and_then(|harmless| match hook.moment {
        Moment::BeforeTool if is_protected => Ok((harmless, ask(FORBIDDEN)?.is_some())),
        _ => Ok((harmless, true)),
    });
    let failure = match verdicts {
        Ok((None, true)) => return None,
        Ok((Some(reason), true)) => {
            let reason = reason.lines().next().unwrap_or_default();
            let message = format!("even the harmless probe `{HARMLESS}` is stopped: {reason}");
            return Some(Finding::warning(message, None));
        }
        Ok((_, false)) => format!("it let `{FORBIDDEN}` through"),
        Err(failure) => failure,
    };
    let cure = format!("run `nav install {}`", agent.name());
    Some(Finding::problem(format!("the {} hook failed its probe: {failure}", hook.event), cure))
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
        return Err(format!(
            "{}; {}",
            output.status,
            stderr.lines().next().unwrap_or("no message")
        ));
    }
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    match answer["systemMessage"].as_str() {
        Some(notices) if notices.contains(RECEIPT) => Ok(answer),
        _ if output.stdout.is_empty() => Err("nav did not answer".to_owned()),
        _ => Err("it printed something other than nav's answer".to_owned()),
    }
}

/// The reason for a deny or an ask, in either dialect.
fn refusal(answer: &Value) -> Option<String> {
    let reason =
        answer.get("reason").or(answer.pointer("/hookSpecificOutput/permissionDecisionReason"));
    reason?.as_str().map(str::to_owned)
}
