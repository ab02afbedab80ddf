use serde_json::json;

use super::reload::tell_set_aside;
use crate::context::Context;
use crate::error::Result;
use crate::ui::Ui;

/// Withdraw your trust and stop this clone's flows at once
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let workspace = context.workspace();
    let mut writer = context.writer(ui)?;
    let published = writer.revoke(workspace)?;
    tell_set_aside(ui, &writer);
    let (root, generation) = (workspace.root.display().to_string(), published.generation);
    if let Some(outer) = context.running().workspace {
        let outer = outer.origin.display();
        ui.warn(format!(
            "the flows of {outer}, which holds this workspace, run here; revoke them there"
        ));
    }
    if args.json {
        return ui.json(&json!({"workspace": root, "generation": generation, "stopped": published.workspace_changed}));
    }
    ui.say(match published.workspace_changed {
        true => format!("Revoked. The flows of {root} have stopped (generation {generation})."),
        false => format!("Revoked. No flows of {root} were running."),
    });
    Ok(())
}
