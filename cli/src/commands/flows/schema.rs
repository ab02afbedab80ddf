use nav_engine::definition;

use crate::context::Context;
use crate::error::Result;
use crate::lsp;
use crate::ui::Ui;

/// Print the JSON Schema of a flow file, for editors that use one
#[derive(clap::Args)]
pub struct Args {
    /// Print that of a file of flow tests instead
    #[arg(long)]
    tests: bool,
    /// Changes nothing: the schema is JSON
    #[arg(long, hide = true)]
    json: bool,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    ui.json(&if args.tests { lsp::test_schema() } else { definition::schema(&context.catalogue) })
}
