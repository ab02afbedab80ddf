use super::{Which, show};
use crate::error::Result;
use crate::ui::Ui;
use crate::workflows::Desk;

/// Show an instance's phase, guidance, context and next steps
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instance: Which,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ui: &Ui, desk: &Desk, args: &Args) -> Result {
    show(ui, &desk.get(&args.instance.id(desk)?)?, args.json)
}
