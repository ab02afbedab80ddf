use clap::ValueEnum;
use nav_engine::{Set, mermaid};
use serde_json::json;

use super::no_such_flow;
use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::host::Location;
use crate::survey::Survey;
use crate::ui::Ui;

/// Print a flow's definition, built-in ones too
#[derive(clap::Args)]
pub struct Args {
    name: String,
    #[arg(long, value_enum, default_value = "toml")]
    format: Format,
    /// Print the version that runs, not the saved one
    #[arg(long)]
    running: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Toml,
    /// A flowchart
    Mermaid,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let mut survey = Survey::take(context);
    if args.running {
        let load = |location| {
            survey.running_files(location).map(|files| Set::load(files, &context.catalogue))
        };
        (survey.saved, survey.global) = (load(Location::Workspace)?, load(Location::Global)?);
    }
    let mut sets = survey.sets().into_iter();
    let found = sets.find_map(|(location, set)| Some((location, set, set.member(&args.name)?)));
    let (location, set, member) = found.ok_or_else(|| no_such_flow(&survey, &args.name))?;
    let text = match (args.format, &member.definition) {
        (Format::Toml, _) => String::from_utf8_lossy(&set.files[&member.path]).into_owned(),
        (Format::Mermaid, Some(definition)) => mermaid::draw(definition),
        (Format::Mermaid, None) => {
            let message = format!("`{}` does not parse, so it cannot be drawn", args.name);
            return Err(CommandError::failed(message).advise("run `nav flows validate`"));
        }
    };
    if args.json {
        let path =
            (location != Location::Builtin).then(|| survey.base(location).join(&member.path));
        let path = path.as_ref().map(|path| path.to_string_lossy());
        return ui
            .json(&json!({"name": member.name, "location": location, "path": path, "text": text}));
    }
    ui.document(&text);
    Ok(())
}
