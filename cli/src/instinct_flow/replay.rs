use std::path::PathBuf;

use nav_engine::record::{Record, VERSION};
use nav_engine::replay;

use super::{CatalogueArg, read, read_flow};
use crate::error::{CommandError, Result};
use crate::ui::Ui;

/// Take a flow through recorded runs, on their captured inputs and answers; calls no model
#[derive(clap::Args)]
pub struct Args {
    flow: PathBuf,
    /// One record a line, as printed by `nav flows runs --json`
    #[arg(long, value_name = "FILE")]
    runs: PathBuf,
    #[command(flatten)]
    catalogue: CatalogueArg,
}

pub fn run(ui: &Ui, args: &Args) -> Result {
    let catalogue = args.catalogue.read(ui)?;
    let flow = read_flow(ui, &args.flow, &catalogue)?;
    let runs = read(&args.runs)?;
    let lines = (1..).zip(runs.split(|byte| *byte == b'\n'));
    for (number, line) in lines.filter(|(_, line)| !line.trim_ascii().is_empty()) {
        let refuse =
            |why: String| CommandError::failed(format!("{}:{number}: {why}", args.runs.display()));
        let record: Record = serde_json::from_slice(line).map_err(|error| {
            refuse(format!("not a run record: {error}"))
                .advise("the file must hold one record a line")
        })?;
        if record.version != VERSION {
            return Err(refuse(format!(
                "the record has version {}, not {VERSION}",
                record.version
            )));
        }
        let result = serde_json::to_string(&replay(&flow, &catalogue, &record, &record.identity));
        ui.say(result.map_err(|error| refuse(error.to_string()))?);
    }
    Ok(())
}
