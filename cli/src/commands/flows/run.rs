use std::path::{Path, PathBuf};

use nav_engine::Flow;
use nav_engine::record::Mode;
use nav_trust::Standing;
use serde_json::Value;

use super::no_such_flow;
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::provider::Provider;
use crate::host::{self, Caller, Dispatch, EVENT_BYTES, Location, Occasion, Site};
use crate::survey::Survey;
use crate::ui::{Ui, record};

/// Run a saved flow on a sample event. Decisions are really asked; nothing is applied
#[derive(clap::Args)]
pub struct Args {
    name: String,
    /// A JSON file with the event's payload, or `-` for stdin [default: the trigger's sample]
    #[arg(long, value_name = "FILE")]
    payload: Option<PathBuf>,
    /// Print the run's record
    #[arg(long)]
    json: bool,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let survey = Survey::take(context);
    let flow = runnable(ui, &survey, &args.name)?;
    let payload = match &args.payload {
        Some(path) => read_payload(path)?,
        None => context
            .catalogue
            .trigger(&flow.trigger)
            .map(|on| on.sample_payload.clone())
            .unwrap_or_default(),
    };
    let site = Site::find(host::find_state(), &context.workspace().root, &context.dir);
    let occasion = Occasion::new(
        &site,
        Caller { agent: Some("main".to_owned()), ..Caller::default() },
        &context.dir,
        &flow.trigger,
        payload,
    );
    let mut dispatch = Dispatch::start(&[flow], &occasion, context.home());
    for run in dispatch.finish_next().unwrap_or_default() {
        let identity = Provider::identity(context.home());
        let record = run.record(occasion.provenance(&flow.name, Mode::Sample, identity));
        match args.json {
            true => ui.json(&record)?,
            false => {
                record::describe(&record, flow.enabled).into_iter().for_each(|line| ui.say(line))
            }
        }
    }
    Ok(())
}

/// The saved flow that would run under `name`. An untrusted one neither runs nor hides another.
pub fn runnable<'s>(ui: &Ui, survey: &'s Survey<'_>, name: &str) -> Result<&'s Flow> {
    let is_trusted = survey.standing() == Standing::Trusted;
    let mut sets = survey
        .sets()
        .into_iter()
        .filter(|(location, _)| is_trusted || *location != Location::Workspace);
    let is_waiting = !is_trusted && survey.saved.member(name).is_some();
    let Some((location, set, member)) =
        sets.find_map(|(location, set)| Some((location, set, set.member(name)?)))
    else {
        return Err(match is_waiting {
            true => CommandError::new(
                Exit::NotTrusted,
                format!("`{name}` is not trusted, so it cannot run"),
            )
            .advise("run `nav flows trust`"),
            false => no_such_flow(survey, name),
        });
    };
    if is_waiting {
        ui.warn(format!("this is the {location} `{name}`; the workspace's is not trusted"));
    }
    member.flow.as_ref().ok_or_else(|| {
        ui.mistakes(survey.context, survey.base(location), set);
        CommandError::failed(format!("`{name}` is not valid"))
    })
}

pub fn read_payload(path: &Path) -> Result<Value> {
    let file = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
    serde_json::from_slice(&nav_store::read_named(file, EVENT_BYTES)?).map_err(|error| {
        CommandError::failed(format!("{} is not valid JSON: {error}", path.display()))
            .advise("`nav flows catalogue` has a sample payload for each trigger")
    })
}
