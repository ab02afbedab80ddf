use jiff::Timestamp;
use nav_store::project::Project;

use crate::error::Result;
use crate::ui::Ui;

/// Mark a memory as no longer true. It stays on record, and is not recalled
#[derive(clap::Args)]
pub struct Args {
    /// Such as mem-012, or 12
    id: String,
    /// The memory that replaces it
    #[arg(long, value_name = "ID")]
    superseded_by: Option<String>,
}

pub fn run(ui: &Ui, project: &Project, args: &Args, json: bool) -> Result {
    let memory = project.resolve(&args.id, args.superseded_by.as_deref(), Timestamp::now())?;
    if json {
        return ui.json(&serde_json::json!({"memory": memory}));
    }
    ui.say(format!("Resolved {}", memory.line()));
    Ok(())
}
