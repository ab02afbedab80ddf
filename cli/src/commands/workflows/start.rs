use super::{Done, json_object, show};
use crate::ui::Ui;
use crate::workflows::Desk;

/// Start an instance of a workflow in this worktree
#[derive(clap::Args)]
pub struct Args {
    workflow: String,
    /// What its input schema asks for: a JSON object, or @FILE
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

pub fn run(ui: &Ui, desk: &Desk, args: &Args) -> Done {
    let input = json_object("--input", args.input.as_deref())?;
    show(ui, &desk.start(&args.workflow, input, &|| false)?, args.json)
}
