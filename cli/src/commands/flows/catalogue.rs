use crate::context::Context;
use crate::error::Result;
use crate::ui::Ui;

/// Print the triggers, inputs, actions and limits that flows can use, as JSON
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, as it always does
    #[arg(long)]
    json: bool,
}

pub fn run(ui: &Ui, context: &Context, _args: &Args) -> Result {
    ui.json(&context.catalogue)
}
