use std::time::Duration;

use clap::builder::PossibleValuesParser;
use nav_engine::record::Record;
use nav_store::records::{Cursor, Entry, FullRun, now};
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::history::{self, History, PastRun};
use crate::host::catalogue::TOOL_CALL;
use crate::host::catalogue::{ASK, DENY, NO_OBJECTION};
use crate::host::{run_id, short_id};
use crate::testing;
use crate::ui::{Tone, Ui, count, events};

/// How many events are listed, unless `--limit` says otherwise.
const LISTED: usize = 20;

const POLL: Duration = Duration::from_millis(200);

const NO_VERDICT: &str = "none";

/// List the events that flows saw here and what came of them, or show one
#[derive(clap::Args)]
pub struct Args {
    /// An event's id, a run's, or the start of one
    #[arg(conflicts_with_all = ["verdict", "agent", "since", "until", "failed", "follow", "limit"])]
    id: Option<String>,
    /// Only the runs of this flow
    #[arg(long, value_name = "NAME")]
    flow: Option<String>,
    /// Only runs that gave this verdict, enforced or not
    #[arg(long, value_parser = verdicts())]
    verdict: Option<String>,
    /// Only events from claude, codex, gemini or serve, or from one kind of subagent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only from this time on: an age such as 30m, 2h or 7d, a date in UTC, or an RFC 3339 time
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Duration>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Duration>,
    /// Only runs that failed
    #[arg(long)]
    failed: bool,
    /// At most this many of the newest events [default: 20, or all with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Go on printing events as they happen
    #[arg(long, short, conflicts_with = "until")]
    follow: bool,
    /// Print each run's record on a line of its own
    #[arg(long)]
    json: bool,
    /// Print the event as a case for a file in .withnav/tests
    #[arg(long, requires = "id", conflicts_with_all = ["json", "flow"])]
    as_test: bool,
}

/// A record, with what only its event knows.
#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    record: &'a Record,
    event_id: &'a str,
    agent: Option<&'a str>,
    verdict: Option<&'a str>,
    enforce: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<&'a str>,
}

fn verdicts() -> PossibleValuesParser {
    let ask = clap::builder::PossibleValue::new("ask").alias(ASK);
    PossibleValuesParser::new([DENY.into(), ask, NO_OBJECTION.into(), NO_VERDICT.into()])
}

/// The time since the epoch.
fn time(text: &str) -> Result<Duration, String> {
    let of_age = |age: jiff::Span| {
        let age = age.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
        Some(now().saturating_sub(age.unsigned_abs()))
    };
    let in_utc = |local: jiff::civil::DateTime| jiff::tz::Offset::UTC.to_timestamp(local).ok();
    let instant = || text.parse::<jiff::Timestamp>().ok().or_else(|| in_utc(text.parse().ok()?));
    (text.parse().ok().and_then(of_age))
        .or_else(|| Some(instant()?.as_duration().try_into().unwrap_or_default()))
        .ok_or_else(|| {
            "give an age such as 30m, 2h or 7d, or a time such as 2027-01-31T09:00:00Z".into()
        })
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    if let Some(id) = &args.id {
        return show(ui, context, args, id);
    }
    let (log, mut cursor) = (history::log_here(context)?, Cursor::default());
    let mut history = History::of(context, log.read_on(&mut cursor)?, log);
    let passed = list(ui, &history, args, args.limit.or((!args.json).then_some(LISTED)))?;
    if passed == 0 && !args.follow {
        ui.note(match history.events().len() {
            0 => "No events are recorded here.".to_owned(),
            kept => format!("No run passes the filter, in {}.", count(kept, "recorded event")),
        });
    }
    history.conclude(ui)?;
    while args.follow && !ui.has_lost_output() {
        std::thread::sleep(POLL);
        history.found = history.log.read_on(&mut cursor)?;
        if !history.events().is_empty() || history.found.too_new.is_some() {
            list(ui, &history, args, None)?;
            history.conclude(ui)?;
        }
    }
    Ok(())
}

/// Gives how many events pass the filter.
fn list(ui: &Ui, history: &History<'_>, args: &Args, limit: Option<usize>) -> Result<usize> {
    let passing: Vec<_> =
        history.events().iter().filter(|event| args.admits(history, event)).collect();
    let (older, listed) =
        passing.split_at(limit.map_or(0, |most| passing.len().saturating_sub(most)));
    if args.json {
        for event in listed.iter().take_while(|_| !ui.has_lost_output()) {
            let runs = match args.wants_quiet_runs() {
                true => history.runs(event, |flow| args.wants_flow(flow)),
                false => history.full_runs(event, |flow| args.wants_flow(flow)),
            };
            let wanted = |run: &&PastRun| args.wants_run(run.verdict.as_deref(), &run.record);
            runs.iter().filter(wanted).try_for_each(|run| ui.json_line(&line(event, run)))?;
        }
    } else {
        if !older.is_empty() && args.limit.is_none() {
            ui.note(
                Tone::Faint
                    .paint(format!("{} not shown; see --limit", count(older.len(), "older event"))),
            );
        }
        ui.table(&listed.iter().map(|event| events::row(event)).collect::<Vec<_>>());
    }
    Ok(passing.len())
}

fn show(ui: &Ui, context: &Context, args: &Args, id: &str) -> Result {
    let (history, position) = History::holding(context, id)?;
    let event = &history.events()[position];
    if args.as_test {
        if event.trigger == TOOL_CALL && event.payload["tool"].is_null() {
            return Err(CommandError::failed("that call could not be read, so it makes no case"));
        }
        ui.document(&testing::case_of(event));
        return Ok(());
    }
    let is_named = |flow: &str| run_id(event.ulid(), flow).eq_ignore_ascii_case(id.trim());
    let mut runs = history.runs(event, |flow| args.wants_flow(flow));
    let is_one_run = args.flow.is_some() || runs.iter().any(|run| is_named(&run.record.flow_name));
    runs.retain(|run| !is_one_run || args.flow.is_some() || is_named(&run.record.flow_name));
    if let Some(flow) = args.flow.as_ref().filter(|_| runs.is_empty()) {
        return Err(CommandError::failed(format!(
            "`{flow}` did not run on {}",
            short_id(&event.id)
        )));
    }
    match args.json {
        true => runs.iter().try_for_each(|run| ui.json_line(&line(event, run)))?,
        false => {
            events::describe(event, &runs, is_one_run).into_iter().for_each(|line| ui.say(line))
        }
    }
    history.conclude(ui)
}

fn line<'a>(event: &'a Entry, run: &'a PastRun) -> Line<'a> {
    Line {
        record: &run.record,
        event_id: &event.id,
        agent: event.caller.host.as_deref(),
        verdict: run.verdict.as_deref(),
        enforce: !run.trial,
        approval: event.approval.as_deref(),
    }
}

impl Args {
    fn admits(&self, history: &History<'_>, event: &Entry) -> bool {
        let callers = [&event.caller.host, &event.caller.agent];
        let is_from =
            |name: &String| callers.into_iter().flatten().any(|own| own.eq_ignore_ascii_case(name));
        let mut full = event.full.iter().filter(|run| self.wants_flow(&run.record.flow_name));
        let wanted = |run: &FullRun| self.wants_run(run.verdict.as_deref(), &run.record);
        let has_runs = match &self.flow {
            _ if !self.wants_quiet_runs() => full.any(wanted),
            // JSON lists runs, and is filtered run by run. A row stands for all of them.
            None => self.json || full.all(wanted),
            Some(flow) => full.all(wanted) && history.involves(event, flow),
        };
        has_runs
            && self.agent.as_ref().is_none_or(is_from)
            && self.since.is_none_or(|since| event.time() >= since)
            && self.until.is_none_or(|until| event.time() < until)
    }

    fn wants_flow(&self, name: &str) -> bool {
        self.flow.as_ref().is_none_or(|flow| flow == name)
    }

    fn wants_quiet_runs(&self) -> bool {
        !self.failed && self.verdict.as_ref().is_none_or(|verdict| verdict == NO_VERDICT)
    }

    fn wants_run(&self, verdict: Option<&str>, record: &Record) -> bool {
        let wanted = self.verdict.as_deref().map(|name| if name == "ask" { ASK } else { name });
        wanted.is_none_or(|wanted| wanted == verdict.unwrap_or(NO_VERDICT))
            && (!self.failed || record.failure.is_some())
    }
}
