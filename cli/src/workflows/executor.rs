//! The `cli` executor: the one place where `nav` runs a repository's command.

use std::time::Duration;

use nav_engine::mask;
use nav_engine::workflow::{Invocation, Move, Reason, Rejection};
use nav_store::instances::Instance;
use serde_json::{Value, json};

use super::process::{self, Ending};
use super::{Abandoned, Library};
use crate::hook::detached;
use crate::host::catalogue::TOOL_CALL;
use crate::host::{Caller, Dispatch, Journal, Occasion, Outcome, new_id};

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
    let running =
        library.current(instance).and_then(|it| it.transition(&instance.last.state, admitted.name));
    if running.is_none_or(|it| it.program != admitted.transition.program || !it.lacks.is_empty()) {
        let message = format!(
            "`{}` was not run: the running set no longer has this command in `{}`",
            invocation.program, admitted.name
        );
        return Err(Rejection::new(Reason::ExecutorRefused, message)
            .advise("start the workflow anew, and have the Captain cancel this instance"));
    }
    let command = invocation.to_string();
    let outcome = judge(library, &command);
    notes.extend(outcome.effects.iter().filter_map(|effect| {
        effect.note().map(|note| format!("[nav note from flow {}] {}", note.flow, note.text))
    }));
    if !outcome.objects() {
        return Ok(());
    }
    let message = format!("the flows refuse `{}`:\n{}", mask::text(&command), outcome.reasons());
    let way_out = (outcome.approve_command())
        .map(|command| format!("only the Captain can let it through, by running `{command}`"));
    Err(Rejection::new(Reason::ExecutorRefused, message).hint(way_out))
}

/// As the hook would judge the same command from an agent.
fn judge(library: &Library, command: &str) -> Outcome {
    let site = &library.site;
    let caller = Caller {
        host: Some("workflow".to_owned()),
        agent: Some("main".to_owned()),
        ..Caller::default()
    };
    let call =
        json!({"tool": "bash", "args": {"command": command}, "call_id": new_id().to_string()});
    let occasion = Occasion::new(site, caller, site.log_root(), TOOL_CALL, call);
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

/// Runs a command that was cleared, and gives what `$.output` reads.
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
            return Ok(json!({
                "exitCode": code,
                "success": code == 0,
                "stdout": ran.stdout.text,
                "stderr": ran.stderr.text,
                "json": json.flatten(),
                "truncated": ran.stdout.is_cut || ran.stderr.is_cut,
            }));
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
