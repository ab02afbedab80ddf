use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::ui::Ui;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_ui: &Ui, _context: &Context, _args: &Args) -> Result {
    Err(CommandError::failed("not built yet"))
}
