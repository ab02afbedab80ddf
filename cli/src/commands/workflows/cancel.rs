use serde_json::json;

use super::{Done, Which};
use crate::ui::Ui;
use crate::workflows::Desk;

/// End an instance where it stands, so that its phase no longer holds
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instance: Which,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

pub fn run(ui: &Ui, desk: &Desk, args: &Args) -> Done {
    let id = args.instance.id(desk)?;
    desk.cancel(&id)?;
    if args.json {
        return Ok(ui.json(&json!({"workflowId": id, "result": {"status": "cancelled"}}))?);
    }
    ui.say(format!("Cancelled {id}"));
    Ok(())
}
