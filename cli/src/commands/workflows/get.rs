use super::{Done, Which, show};
use crate::ui::Ui;
use crate::workflows::Desk;

/// Show an instance's phase, guidance, context and next steps
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instance: Which,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

pub fn run(ui: &Ui, desk: &Desk, args: &Args) -> Done {
    show(ui, &desk.get(&args.instance.id(desk)?)?, args.json)
}
