//! `nav memory`: the project's knowledge, by hand.

mod add;
mod list;
mod rebuild;
mod resolve;
mod search;

use nav_store::project::{FOLDER, Memory, Project};
use nav_store::workspace::Kind;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::ui::Ui;

/// Store and search what the project has learned, in .agent/knowledge
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    Add(add::Args),
    Search(search::Args),
    List(list::Args),
    Resolve(resolve::Args),
    /// Bring the graph up to date with the files. A corrupt or conflicted one is restored, and kept as a copy
    Rebuild,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    with_project(ui, context, |project| match &args.command {
        Command::Add(it) => add::run(ui, project, it, args.json),
        Command::Search(it) => search::run(ui, project, it, args.json),
        Command::List(it) => list::run(ui, project, it, args.json),
        Command::Resolve(it) => resolve::run(ui, project, it, args.json),
        Command::Rebuild => rebuild::run(ui, project, args.json),
    })
}

/// Runs `command` on the workspace's `.agent/` folder, and then warns of what it could not use.
pub(super) fn with_project(
    ui: &Ui,
    context: &Context,
    command: impl FnOnce(&Project) -> Result,
) -> Result {
    let workspace = context.workspace();
    // Outside git, nothing else need mark a project's root.
    let reach = if workspace.kind == Kind::Folder { usize::MAX } else { 1 };
    let mut projects =
        workspace.root.ancestors().take(reach).map(|it| Project::new(it, context.home()));
    let project = projects.find(Project::exists).ok_or_else(|| {
        CommandError::failed(format!("there is no {FOLDER} folder in {}", workspace.root.display()))
            .advise("run `nav init --navigator`")
    })?;
    let outcome = command(&project);
    project.problems().iter().for_each(|problem| ui.warn(problem));
    outcome
}

fn show(ui: &Ui, memories: &[Memory], json: bool, if_none: &str) -> Result {
    if json {
        return ui.json(&serde_json::json!({"memories": memories}));
    }
    memories.iter().for_each(|memory| ui.say(memory.line()));
    if memories.is_empty() {
        ui.note(if_none);
    }
    Ok(())
}
