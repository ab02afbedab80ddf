use nav_store::project::{MemoryType, Project, Query};

use crate::error::Result;
use crate::ui::Ui;

/// Find memories, tasks, SOPs, system docs and markers, by concept and by text
#[derive(clap::Args)]
pub struct Args {
    #[arg(required_unless_present = "contradiction")]
    words: Vec<String>,
    /// Only memories of this type
    #[arg(long = "type", short = 't', value_name = "TYPE")]
    kind: Option<MemoryType>,
    /// Only resolutions of contradictions
    #[arg(long, conflicts_with_all = ["kind", "all"])]
    contradiction: bool,
    /// Resolved memories too
    #[arg(long)]
    all: bool,
    /// The most results of each kind
    #[arg(long, short = 'n', value_name = "N", default_value_t = 5)]
    limit: usize,
}

pub fn run(ui: &Ui, project: &Project, args: &Args, json: bool) -> Result {
    let text = args.words.join(" ");
    if args.contradiction {
        let found = project.resolutions(&text, args.limit);
        return super::show(ui, &found, json, "No such contradiction has been resolved.");
    }
    let query = Query { text: &text, limit: args.limit, only: args.kind, resolved: args.all };
    let found = project.search(&query);
    if json {
        return ui.json(&found);
    }
    ui.document(&found.to_string());
    if found.is_empty() {
        ui.note(format!("Nothing is known about \"{text}\"."));
    }
    Ok(())
}
