use jiff::Timestamp;
use serde::Serialize;

use crate::agents::setup::{Finding, Level};
use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::install::{self, Health, Target};
use crate::survey::Survey;
use crate::ui::{Text, Tone, Ui, count};

/// Check that the guards would fire here, in every agent found
///
/// Reads the agents' settings and sends a probe through each installed command, and to the MCP
/// server. Exits with 1 if a guard would not fire.
#[derive(clap::Args, Default)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    /// How many of the user's own flows are published for this directory.
    flows: usize,
    /// Those that concern no one agent.
    findings: Vec<Finding>,
    agents: Vec<Health>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let (home, targets) = (context.state()?.home(), Target::found(context));
    let survey = Survey::take(context);
    let mut findings = install::of_flows(&survey);
    if targets.is_empty() {
        let cure = "install Claude Code, Codex or Gemini CLI, then run `nav install`";
        findings.push(Finding::problem("found no agent to guard", cure));
    }
    let agents: Vec<_> = targets
        .iter()
        .filter_map(Target::agent)
        .map(|it| install::examine(it, context, home))
        .collect();
    let all = findings.iter().chain(agents.iter().flat_map(|agent| &agent.findings));
    let problems = all.filter(|finding| finding.is_problem()).count();
    let flows = survey.running.layers().flat_map(|layer| layer.pack.entries()).count();
    let report = Report { ok: problems == 0, flows, findings, agents };
    if args.json {
        ui.json(&report)?;
    } else {
        section(ui, "Flows", format!("{} running here", count(flows, "flow")), &report.findings);
        for (target, health) in targets.iter().zip(&report.agents) {
            section(ui, target.title(), summary(health), &health.findings);
        }
    }
    match problems {
        0 => Ok(()),
        _ => Err(CommandError::failed(format!(
            "found {}, so a guard would not fire",
            count(problems, "problem")
        ))),
    }
}

fn section(ui: &Ui, title: &str, summary: String, findings: &[Finding]) {
    let state = match findings.iter().any(Finding::is_problem) {
        true => Tone::Bad.paint("not ok"),
        false => Tone::Good.paint("ok"),
    };
    ui.say(Tone::Heading.paint(title) + ": " + state + format!(" ({summary})"));
    for finding in findings {
        let level = match finding.level {
            Level::Problem => Tone::Bad.paint("problem"),
            Level::Warning => Tone::Caution.paint("warning"),
        };
        ui.say(Text::from("  ") + level + ": " + &finding.message);
        finding.cure.iter().for_each(|cure| ui.say(format!("     cure: {cure}")));
    }
}

fn summary(health: &Health) -> String {
    let hooks = match (health.installed, health.probe_passed) {
        (false, _) => "not installed",
        (true, true) => "installed, probe passed",
        (true, false) => "installed, probe failed",
    };
    match health.last_call {
        Some(time) => format!("{hooks}, last called {} ago", age(time)),
        None => format!("{hooks}, never called"),
    }
}

fn age(time: Timestamp) -> String {
    let seconds = usize::try_from(Timestamp::now().duration_since(time).as_secs()).unwrap_or(0);
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1, "second"));
    count(seconds / length, unit)
}
