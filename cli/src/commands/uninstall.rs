use super::install::{Args, run_toward};
use crate::context::Context;
use crate::error::Result;
use crate::install::Goal;
use crate::ui::Ui;

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    run_toward(Goal::Uninstall, ui, context, args)
}
