use nav_store::project::{MemoryType, Project};

use crate::error::Result;
use crate::ui::Ui;

/// List the memories, oldest first
#[derive(clap::Args)]
pub struct Args {
    /// Only memories of this type
    #[arg(long = "type", short = 't', value_name = "TYPE")]
    kind: Option<MemoryType>,
    /// Resolved memories too
    #[arg(long)]
    all: bool,
}

pub fn run(ui: &Ui, project: &Project, args: &Args, json: bool) -> Result {
    let mut memories = project.memories();
    memories
        .retain(|it| (args.all || it.is_live()) && args.kind.is_none_or(|kind| kind == it.kind));
    super::show(ui, &memories, json, "There are no memories to list.")
}
