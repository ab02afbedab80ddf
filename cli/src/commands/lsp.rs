use std::path::PathBuf;

use nav_engine::Set;
use nav_store::read_named;
use nav_store::sources::Saved;
use nav_store::workspace::canonical;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::host::builtins;
use crate::lsp::{self, legacy};
use crate::ui::{Ui, count};

const LOG_BYTES: u64 = 1 << 30;

/// Serve an editor over stdio: help with definitions, and flows on the editor's events
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    /// Changes nothing; some editors always pass it
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    Replay(ReplayArgs),
}

/// Replay the captures in a withnav.jsonl against the editor flows, with no model calls
#[derive(clap::Args)]
struct ReplayArgs {
    /// Replay against the built-in editor flows, which is the default
    #[arg(long)]
    flows: bool,
    /// Replay against the flows in this folder instead
    #[arg(long, value_name = "DIR")]
    flows_dir: Option<PathBuf>,
    /// The captures [default: withnav.jsonl in nav's data directory]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Print each capture that changed or is not comparable, as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    match &args.command {
        Some(Command::Replay(args)) => replay(ui, context, args),
        None if lsp::serve(context) => Ok(()),
        None => Err(CommandError::failed("the editor said `exit` before `shutdown`")),
    }
}

fn replay(ui: &Ui, context: &Context, args: &ReplayArgs) -> Result {
    let flows = flows(ui, context, args)?;
    let path = match &args.log {
        Some(path) => path.clone(),
        None => context.state()?.home().state.join("withnav.jsonl"),
    };
    let log = read_named(&path, LOG_BYTES)
        .map_err(|error| CommandError::from(error).advise("name the captures with --log FILE"))?;
    let report = legacy::replay(&log, &flows, &context.catalogue);
    if args.json {
        return ui.json(&report);
    }
    let (changed, not_comparable) = (report.changed.len(), report.not_comparable.len());
    ui.say(format!(
        "{} compared, {changed} changed, {not_comparable} not comparable",
        report.compared
    ));
    if changed + not_comparable > 0 {
        ui.hint("--json says which, and why");
    }
    Ok(())
}

fn flows(ui: &Ui, context: &Context, args: &ReplayArgs) -> Result<Set> {
    let Some(dir) = &args.flows_dir else { return Ok(builtins::set(&context.catalogue)) };
    let folder = canonical(&context.dir.join(dir));
    let set = Saved::loose(&folder, None, context.home()).load(&context.catalogue);
    ui.mistakes(context, &folder, &set);
    match (set.diagnostics.len(), set.members.len()) {
        (0, 0) => Err(CommandError::failed(format!("there are no flows in {}", dir.display()))
            .advise("name the folder that holds the .toml files, such as .withnav/flows")),
        (0, _) => Ok(set),
        (mistakes, _) => Err(CommandError::failed(format!("found {}", count(mistakes, "mistake")))),
    }
}
