mod fresh;
mod recorded;

use nav_engine::record::Record;
use nav_engine::run::Status;
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::catalogue::{ASK, DENY};
use crate::host::{Location, is_objection};
use crate::ui::{Text, Tone, Ui, record};

/// Say what the flows make of a shell command, and why. Nothing is run, applied or recorded
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nav flows explain 'git push -f origin main'")]
pub struct Args {
    /// In quotes, as one word [default: the last recorded call that a flow objected to]
    command: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    /// The command, or what the recorded call was about.
    subject: String,
    recorded: Option<Recorded>,
    verdict: Option<String>,
    flows: Vec<Row>,
    /// Why flows that should run here cannot.
    faults: Vec<String>,
}

#[derive(Serialize)]
struct Recorded {
    id: String,
    time: String,
    /// The Captain's approval let the call through.
    approved: bool,
}

#[derive(Serialize)]
struct Row {
    name: String,
    location: Option<Location>,
    file: Option<String>,
    state: State,
    /// For a flow that is waiting, what it would say if it ran, where that can be told offline.
    verdict: Option<String>,
    /// The flow has `enforce = false`.
    trial: bool,
    shadowed_by: Option<Location>,
    run: Option<Record>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    /// It proposed something, or failed.
    Fired,
    NoMatch,
    WhenFalse,
    Disabled,
    Shadowed,
    /// It does not block, and would go on to ask the provider.
    Later,
    Untrusted,
    NotReloaded,
    Invalid,
}

impl Row {
    fn new(name: &str, location: Option<Location>, state: State) -> Self {
        let (file, verdict, shadowed_by, run) = Default::default();
        Self {
            name: name.to_owned(),
            location,
            file,
            state,
            verdict,
            trial: false,
            shadowed_by,
            run,
        }
    }

    fn with_run(self, run: Record, verdict: Option<String>, trial: bool) -> Self {
        let state = match run.status {
            Status::Skipped => State::WhenFalse,
            Status::Success if run.actions.is_empty() => State::NoMatch,
            _ => State::Fired,
        };
        Self { state, verdict, trial, run: Some(run), ..self }
    }

    fn title(&self) -> Text {
        let origin = self.location.map(Location::name).into_iter().chain(self.file.as_deref());
        let origin: Vec<_> = origin.collect();
        let origin =
            if origin.is_empty() { "its set is lost".to_owned() } else { origin.join(", ") };
        Tone::Heading.paint(&self.name) + Tone::Faint.paint(format!(" ({origin})"))
    }

    fn outcome(&self) -> Text {
        let waiting = |why: &str, cure: &str| {
            let verb = if self.trial { "record" } else { "say" };
            let would =
                self.verdict.as_ref().map(|verdict| format!(", and would {verb} {verdict}"));
            Tone::Caution.paint(why)
                + would.unwrap_or_default()
                + format!("; run `nav flows {cure}`")
        };
        match self.state {
            State::Fired if self.trial && self.verdict.is_some() => {
                verdict(self.verdict.as_deref()) + ", on trial and not enforced"
            }
            State::Fired if self.verdict.is_some() => verdict(self.verdict.as_deref()),
            State::Fired => "no verdict".into(),
            State::NoMatch => "nothing matched".into(),
            State::WhenFalse => "`when` is false".into(),
            State::Disabled => Tone::Caution.paint("disabled"),
            State::Shadowed => {
                let winner = self.shadowed_by.map_or("", Location::name);
                Tone::Caution.paint("shadowed") + format!(" by the {winner} flow of that name")
            }
            State::Later => "does not block, and would ask the provider afterwards".into(),
            State::Untrusted => waiting("the saved file is untrusted", "trust --reload"),
            State::NotReloaded => waiting("the saved file is not reloaded", "reload"),
            State::Invalid => waiting("the saved file is not valid", "validate"),
        }
    }

    /// A flow that only ever took `none` has nothing to show.
    fn steps(&self) -> Vec<Text> {
        let is_telling = |run: &&Record| {
            let mut ports = run.nodes.iter().filter_map(|node| Some((node.port.as_ref()?, node)));
            self.state == State::Fired
                || ports.any(|(port, node)| port != "none" || node.evidence.is_some())
        };
        let Some(run) = self.run.as_ref().filter(is_telling) else { return Vec::new() };
        let failure = run.failure.iter().map(|failure| {
            Tone::Bad.paint(format!("  failed ({})", failure.kind)) + ": " + &failure.message
        });
        failure.chain(record::path(run)).collect()
    }
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let mut report = match args.command.as_deref() {
        Some(command) if command.trim().is_empty() => {
            return Err(CommandError::new(Exit::Usage, "the command to explain is empty"));
        }
        Some(command) => fresh::explain(context, command),
        None => recorded::explain(ui, context)?,
    };
    // What decided comes first.
    let decided = report.verdict.clone();
    report
        .flows
        .sort_by_key(|row| (row.state != State::Fired, row.trial || row.verdict != decided));
    if args.json {
        return ui.json(&report);
    }
    print(ui, &report);
    Ok(())
}

fn print(ui: &Ui, report: &Report) {
    ui.say(verdict(report.verdict.as_deref()) + ": " + &report.subject);
    if let Some(Recorded { id, time, approved }) = &report.recorded {
        let approved = if *approved { ", and let through by your approval" } else { "" };
        ui.say(Tone::Faint.paint(format!("recorded at {time} as {id}{approved}")));
    }
    report.faults.iter().for_each(|fault| ui.say(Tone::Bad.paint("nav: ") + fault));
    ui.say("");
    // Beside a verdict, the flows that merely had nothing to say are only noise.
    let is_objected_to = is_objection(report.verdict.as_deref());
    let is_noise =
        |row: &&Row| is_objected_to && matches!(row.state, State::NoMatch | State::WhenFalse);
    for row in report.flows.iter().filter(|row| !is_noise(row)) {
        ui.say(row.title() + ": " + row.outcome());
        row.steps().into_iter().for_each(|line| ui.say(line));
    }
    if report.faults.is_empty()
        && report.flows.iter().all(|row| row.location == Some(Location::Builtin))
        && !is_objected_to
    {
        ui.hint("no flow of yours listens to tool calls here; `nav init` writes some");
    }
}

fn verdict(action: Option<&str>) -> Text {
    match action {
        Some(DENY) => Tone::Bad.paint(DENY),
        Some(ASK) => Tone::Caution.paint(ASK),
        other => Tone::Good.paint(other.unwrap_or("none")),
    }
}
