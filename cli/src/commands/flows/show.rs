use clap::ValueEnum;
use nav_engine::{Set, mermaid};
use serde_json::json;

use super::no_such_flow;
use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::host::Location;
use crate::host::gates::Gates;
use crate::survey::Survey;
use crate::ui::Ui;

/// Print a flow's or workflow's definition, built-in ones too
#[derive(clap::Args)]
pub struct Args {
    name: String,
    #[arg(long, value_enum, default_value = "source")]
    format: Format,
    /// The workflow, where a flow has the same name
    #[arg(long)]
    workflow: bool,
    /// Print the version that runs, not the saved one
    #[arg(long)]
    running: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Its file
    #[value(alias = "toml", alias = "yaml")]
    Source,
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
    let sets = || survey.sets().into_iter();
    let flows = sets().filter(|_| !args.workflow).filter_map(|(location, set)| {
        let member = set.member(&args.name)?;
        Some((location, set, &member.path, member.definition.as_ref().map(mermaid::draw)))
    });
    let workflows = sets().filter_map(|(location, set)| match set.workflow(&args.name) {
        Some(it) => Some((location, set, &it.path, Some(mermaid::draw_workflow(it)))),
        // A workflow that is not valid is known only by its file.
        None => {
            let file = format!("workflows/{}.yaml", args.name);
            let fault = set.diagnostics.iter().find(|fault| fault.file.ends_with(&file))?;
            set.files.get_key_value(&fault.file).map(|(path, _)| (location, set, path, None))
        }
    });
    // A shell makes the file that it redirects this command to before the command runs.
    let found = flows.chain(workflows).min_by_key(|(_, set, path, _)| set.files[*path].is_empty());
    let (location, set, path, drawing) = found.ok_or_else(|| no_such_flow(&survey, &args.name))?;
    let text = match args.format {
        Format::Source => String::from_utf8_lossy(&set.files[path]).into_owned(),
        Format::Mermaid => drawing.ok_or_else(|| {
            let message = format!("`{}` does not parse, so it cannot be drawn", args.name);
            CommandError::failed(message).advise("run `nav flows validate`")
        })?,
    };
    if args.json {
        let path = (location != Location::Builtin).then(|| survey.base(location).join(path));
        let path = path.as_ref().map(|path| path.to_string_lossy());
        return ui
            .json(&json!({"name": args.name, "location": location, "path": path, "text": text}));
    }
    ui.document(&text);
    if location == Location::Builtin
        && let Some(why) = Gates::new(&survey.running, context.home()).why_off(&args.name)
    {
        ui.note(format!("`{}` is off here: {why}", args.name));
    }
    Ok(())
}
