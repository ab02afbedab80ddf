//! The `instinct-flow` program: the engine alone, for any catalogue, with no trust, state or settings.

mod replay;
mod run;
mod validate;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use nav_engine::definition::is_flow_name;
use nav_engine::{Catalogue, Diagnostic, Flow, Set};
use nav_store::sources::Saved;

use crate::error::{CommandError, Result};
use crate::ui::Ui;

const LARGEST_FILE: u64 = 32 << 20;

/// Validate, run and replay flows against a host's catalogue
#[derive(Parser)]
#[command(name = "instinct-flow", version)]
#[command(after_help = "Exit codes: 0 done, 1 invalid or failed, 2 usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Validate(validate::Args),
    Run(run::Args),
    Replay(replay::Args),
}

#[derive(clap::Args)]
struct CatalogueArg {
    /// The host's catalogue, as printed by `nav flows catalogue`
    #[arg(long, value_name = "FILE")]
    catalogue: PathBuf,
}

pub(crate) fn command() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    let ui = Ui::default();
    let result = match Cli::parse().command {
        Command::Validate(args) => validate::run(&ui, &args),
        Command::Run(args) => run::run(&ui, &args),
        Command::Replay(args) => replay::run(&ui, &args),
    };
    ExitCode::from(ui.conclude(result))
}

impl CatalogueArg {
    fn read(&self, ui: &Ui) -> Result<Catalogue> {
        let name = self.catalogue.display().to_string();
        Catalogue::from_json(&name, &read(&self.catalogue)?).map_err(|diagnostics| {
            tell(ui, &self.catalogue, &diagnostics);
            CommandError::failed(format!("{name} is not a valid catalogue"))
                .advise("`nav flows catalogue` prints one")
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    require_regular(path)?;
    Ok(nav_store::read_named(path, LARGEST_FILE)?)
}

fn require_regular(path: &Path) -> Result {
    let refuse = |why: &str| CommandError::failed(format!("cannot read {}: {why}", path.display()));
    match path.symlink_metadata().map_err(|error| refuse(&error.to_string()))? {
        metadata if metadata.is_file() => Ok(()),
        metadata if metadata.is_symlink() => Err(refuse("it is a symlink")),
        _ => Err(refuse("it is not a regular file")),
    }
}

/// One flow file with its templates, as a set of its own.
fn load(path: &Path, catalogue: &Catalogue) -> Set {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Saved::loose(&nav_store::workspace::canonical(folder), Some(&name), None).load(catalogue)
}

fn read_flow(ui: &Ui, path: &Path, catalogue: &Catalogue) -> Result<Flow> {
    require_regular(path)?;
    let set = load(path, catalogue);
    if !set.is_valid() {
        tell_of_flow(ui, path, &set);
        return Err(CommandError::failed(format!("{} is not valid", path.display())));
    }
    set.members.into_iter().find_map(|member| member.flow).ok_or_else(|| {
        CommandError::failed(format!(
            "{} is not a flow: the name must end in .toml",
            path.display()
        ))
    })
}

/// In plain words if the file is only unreadable or misnamed, and otherwise as [`tell`] does.
fn tell_of_flow(ui: &Ui, path: &Path, set: &Set) {
    let is_misnamed = set.members.iter().any(|member| {
        let name = member.definition.as_ref().map(|definition| &definition.flow.name);
        name.is_some_and(|name| is_flow_name(name) && *name != member.name)
    });
    match set.diagnostics.as_slice() {
        [only] if is_misnamed || set.files.is_empty() => {
            ui.note(format!("{}: {}", path.display(), only.message));
        }
        diagnostics => tell(ui, path, diagnostics),
    }
}

/// `<path>: ` and then a JSON array.
fn tell(ui: &Ui, path: &Path, diagnostics: &[Diagnostic]) {
    let json = serde_json::to_string_pretty(diagnostics).unwrap_or_default();
    let mut lines = json.lines();
    ui.note(format!("{}: {}", path.display(), lines.next().unwrap_or_default()));
    lines.for_each(|line| ui.note(line));
}
