use nav_engine::Set;
use nav_engine::diff::Difference;
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::Location;
use crate::survey::Survey;
use crate::ui::{Tone, Ui, changes};

/// Show what a reload would change: the running flows against the saved ones, by meaning
#[derive(clap::Args)]
pub struct Args {
    /// Show changed lines instead
    #[arg(long, conflicts_with = "json")]
    text: bool,
    /// Exit with 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    differs: bool,
    workspace: Vec<Difference>,
    global: Vec<Difference>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let survey = Survey::take(context);
    let compare = |location, saved: &Set| -> Result<Vec<Difference>> {
        let running = survey.running_files(location)?;
        if !saved.is_valid() {
            ui.warn(format!(
                "the saved {location} set is not valid, so it cannot run; see `nav flows validate`"
            ));
        }
        if running == saved.files {
            return Ok(Vec::new());
        }
        let running = Set::load(running, &context.catalogue);
        let differences = survey.differences(location, &running, saved);
        if !args.json {
            if location == Location::Global {
                ui.say(Tone::Heading.paint("In the global set:"));
            }
            let lines = match args.text {
                true => changes::by_line(&running.files, &saved.files),
                false => changes::by_meaning(&differences),
            };
            lines.into_iter().for_each(|line| ui.say(line));
        }
        Ok(differences)
    };
    let workspace = compare(Location::Workspace, &survey.saved)?;
    let global = compare(Location::Global, &survey.global)?;
    let report =
        Report { differs: !(workspace.is_empty() && global.is_empty()), workspace, global };
    if args.json {
        ui.json(&report)?;
    } else if !report.differs {
        ui.note("The saved flows are the ones that run.");
    }
    if args.exit_code && report.differs { Err(CommandError::silent(Exit::Failed)) } else { Ok(()) }
}
