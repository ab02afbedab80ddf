//! The `cli` executor: the one place where `nav` runs a repository's command.

use std::time::Duration;

use nav_engine::mask;
use nav_engine::workflow::{Invocation, Move, Position, Reason, Rejection};
use nav_store::instances::Instance;
use serde_json::{Value, json};

use super::process::{self, Ending};
use super::{Abandoned, Library};
use crate::hook::detached;
use crate::host::catalogue::TOOL_CALL;
use crate::host::{Caller, Dispatch, Journal, Occasion, Outcome, Site, new_id};

pub const DEADLINE_VARIABLE: &str = "NAV_EXECUTOR_SECONDS";
const DEADLINE: Duration = Duration::from_secs(600);
/// How much of the end of each stream a failure quotes.
const QUOTED_BYTES: usize = 2000;

/// Refuses a command unless the running set holds it and the tool flows have no objection.
pub(super) fn clear(
    library: &Library,
    instance: &Instance,
    admitted: &Move<'_>,
    invocation: &Invocation,
    notes: &mut Vec<String>,
) -> Result<(), Rejection> {
    library.check_trust(instance)?;
    check_running(library, instance, admitted)?;
    let command = invocation.to_string();
    let outcome = judge(library, &command);
    notes.extend(outcome.effects.iter().filter_map(|effect| {
        effect.note().map(|note| format!("[nav note from flow {}] {}", note.flow, note.text))
    }));
    if !outcome.objects() {
        return Ok(());
    }
    let way_out = (outcome.approve_command())
        .map(|command| format!("only the Captain can let it through, by running `{command}`"));
    Err(refusal(&command, &outcome).hint(way_out))
}

/// What [`clear`] would say, as far as this machine alone can tell, and what it leaves open.
/// Nothing is sent, recorded or applied.
pub(super) fn foresee(
    library: &Library,
    instance: &Instance,
    step: &Move<'_>,
    at: Position<'_>,
) -> Result<Option<&'static str>, Rejection> {
    let Some(program) = &step.transition.program else { return Ok(None) };
    check_running(library, instance, step)?;
    if program.reads_arguments() {
        return Ok(Some(
            "its command depends on the arguments, so the flows have not judged it: they do at \
             submit, and may refuse it",
        ));
    }
    let Some(command) = step.invocation(at)?.map(|it| it.to_string()) else { return Ok(None) };
    let (site, occasion) = (&library.site, as_tool_call(&library.site, &command));
    let selection = site.select(&occasion.event);
    let mut dispatch = Dispatch::start(&selection.flows, &occasion, site.home());
    let is_undecided = dispatch.unfinished().any(|flow| flow.blocking);
    let outcome = Outcome::of(&dispatch.take_ended(), &selection.faults, &occasion, None);
    if outcome.objects() {
        return Err(refusal(&command, &outcome)
            .advise("a submit is refused too, unless the Captain has approved this command"));
    }
    Ok(is_undecided.then_some(
        "a flow that needs the provider or git judges its command only at submit, and may refuse it",
    ))
}

fn check_running(library: &Library, instance: &Instance, step: &Move<'_>) -> Result<(), Rejection> {
    let running =
        library.current(instance).and_then(|it| it.transition(&instance.last.state, step.name));
    if running.is_some_and(|it| it.program == step.transition.program && it.lacks.is_empty()) {
        return Ok(());
    }
    let message =
        format!("the running set no longer has this command in `{}`, so it is not run", step.name);
    Err(Rejection::new(Reason::ExecutorRefused, message)
        .advise("start the workflow anew, and have the Captain cancel this instance"))
}

fn refusal(command: &str, outcome: &Outcome) -> Rejection {
    let message = format!("the flows refuse `{}`:\n{}", mask::text(command), outcome.reasons());
    Rejection::new(Reason::ExecutorRefused, message)
}

fn as_tool_call(site: &Site, command: &str) -> Occasion {
    let caller = Caller {
        host: Some("workflow".to_owned()),
        agent: Some("main".to_owned()),
        ..Caller::default()
    };
    let call =
        json!({"tool": "bash", "args": {"command": command}, "call_id": new_id().to_string()});
    Occasion::new(site, caller, site.log_root(), TOOL_CALL, call)
}

/// As the hook would judge the same command from an agent.
fn judge(library: &Library, command: &str) -> Outcome {
    let (site, occasion) = (&library.site, as_tool_call(&library.site, command));
    let (selection, mut journal) = (site.select(&occasion.event), Journal::of(site));
    let mut dispatch = Dispatch::start(&selection.flows, &occasion, site.home());
    detached::hand_over(dispatch.hand_over(), &occasion, &journal);
    let runs = dispatch.finish_blocking();
    let mut outcome = Outcome::of(&runs, &selection.faults, &occasion, None);
    journal.add(&dispatch, Some(&selection), &runs, &outcome);
    journal.settle(site.home(), &mut outcome, None);
    journal.write(site.home());
    outcome
}

/// Runs a command that was cleared, and gives what `$.output` reads, with its secrets masked.
pub(super) fn run(
    library: &Library,
    admitted: &Move<'_>,
    invocation: &Invocation,
    abandoned: Abandoned<'_>,
) -> Result<Value, Rejection> {
    let failed = |what: String| {
        Rejection::new(Reason::ExecutorFailed, format!("`{}` {what}", invocation.program))
    };
    let deadline = deadline().map_err(|why| failed(format!("was not run: {why}")))?;
    let ran = process::run(invocation, library.site.log_root(), deadline, abandoned)
        .map_err(|error| failed(format!("could not be run: {error}")))?;
    let tolerates_failure =
        admitted.transition.program.as_ref().is_some_and(|it| !it.fails_on_non_zero);
    let what = match ran.ending {
        Ending::Exited(code) if code == 0 || tolerates_failure => {
            let json =
                (!ran.stdout.is_cut).then(|| serde_json::from_str::<Value>(&ran.stdout.text).ok());
            let output = json!({
                "exitCode": code,
                "success": code == 0,
                "stdout": ran.stdout.text,
                "stderr": ran.stderr.text,
                "json": json.flatten(),
                "truncated": ran.stdout.is_cut || ran.stderr.is_cut,
            });
            return Ok(mask::value(&output).unwrap_or(output));
        }
        Ending::Exited(code) => format!("exited with {code}"),
        Ending::Signalled(signal) => format!("was ended by signal {signal}"),
        Ending::Late => format!("was stopped at its deadline of {} s", deadline.as_secs()),
        Ending::Abandoned => "was stopped, since its call was cancelled".to_owned(),
    };
    let streams = [("stdout", &ran.stdout.text), ("stderr", &ran.stderr.text)];
    let quoted =
        streams.into_iter().filter(|(_, text)| !text.trim().is_empty()).map(|(name, text)| {
            let text = mask::text(text.trim_end());
            format!(
                "\n{name}: {}",
                &text[text.ceil_char_boundary(text.len().saturating_sub(QUOTED_BYTES))..]
            )
        });
    Err(failed(what + &quoted.collect::<String>()))
}

fn deadline() -> Result<Duration, String> {
    let Some(given) = std::env::var_os(DEADLINE_VARIABLE).filter(|it| !it.is_empty()) else {
        return Ok(DEADLINE);
    };
    let seconds = given.to_str().and_then(|it| it.trim().parse().ok()).filter(|it| *it > 0);
    seconds
        .map(Duration::from_secs)
        .ok_or(format!("{DEADLINE_VARIABLE} is not a number of seconds"))
}
