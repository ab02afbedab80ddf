use nav_store::instances::{End, Step};
use serde_json::json;

use super::{Done, Which, heading};
use crate::host::timestamp;
use crate::ui::Ui;
use crate::workflows::{Desk, unreadable};

/// Show every step of an instance: who took it, and what it ran
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instance: Which,
    /// Print JSON, with the context after each step
    #[arg(long)]
    pub(super) json: bool,
}

pub fn run(ui: &Ui, desk: &Desk, args: &Args) -> Done {
    let instance = desk.library().instance(&args.instance.id(desk)?)?;
    let steps = instance.steps().map_err(|damage| unreadable(&damage))?;
    if args.json {
        let dated = |step: &Step| {
            let mut json = json!(step);
            json["at"] = timestamp(step.at).into();
            json
        };
        let (origin, steps) = (&instance.origin, steps.iter().map(dated).collect::<Vec<_>>());
        return Ok(ui.json(
            &json!({"workflowId": origin.id, "definitionId": origin.definition, "steps": steps}),
        )?);
    }
    let mut rows = vec![heading(&["VERSION", "AT", "BY", "STEP", "STATE", "RAN"])];
    rows.extend(steps.iter().map(|step| {
        let other = if step.end == Some(End::Cancelled) { "(cancel)" } else { "(start)" };
        let (name, ran) =
            (step.transition.as_deref().unwrap_or(other), step.command.as_deref().unwrap_or("-"));
        [&step.version.to_string(), &timestamp(step.at), &step.actor, name, &step.state, ran]
            .map(Into::into)
            .into()
    }));
    ui.table(&rows);
    Ok(())
}
