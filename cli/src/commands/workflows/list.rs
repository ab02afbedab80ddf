use nav_engine::workflow::Rejection;
use nav_store::instances::End;
use serde::Serialize;
use serde_json::json;

use super::{Done, SHORT_ID_BYTES, heading};
use crate::error::CommandError;
use crate::host::{Location, timestamp};
use crate::ui::Ui;
use crate::workflows::{Desk, Library, unreadable};

/// List the workflows that can be started, and this worktree's instances
#[derive(clap::Args)]
pub struct Args {
    /// Finished instances too
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

#[derive(Default, Serialize)]
struct Row {
    id: String,
    definition: Option<String>,
    state: Option<String>,
    version: Option<u64>,
    status: &'static str,
    updated_at: Option<String>,
    error: Option<String>,
}

pub fn run(ui: &Ui, desk: &Desk, args: &Args) -> Done {
    let library = desk.library();
    let location = |is_global| if is_global { Location::Global } else { Location::Workspace };
    let instances = instances(&library, args.all)?;
    if args.json {
        let listed = library.listed().map(|(it, is_global)| json!({"id": it.id, "title": it.title, "location": location(is_global)}));
        ui.json(&json!({"workflows": listed.collect::<Vec<_>>(), "instances": instances}))?;
        return Ok(library.check().map_err(CommandError::from)?);
    }
    let mut rows = vec![heading(&["WORKFLOW", "FROM", "TITLE"])];
    rows.extend(library.listed().map(|(it, is_global)| {
        [&it.id, location(is_global).name(), &it.title].map(Into::into).into()
    }));
    if rows.len() > 1 {
        ui.table(&rows);
    } else {
        ui.say("No workflows run here.");
        ui.hint("`nav flows new NAME --workflow` writes one, and `nav flows status` shows any that wait");
    }
    if !instances.is_empty() {
        let mut rows = vec![heading(&["INSTANCE", "PHASE", "STATUS", "UPDATED"])];
        rows.extend(instances.iter().map(|row| {
            let phase = row
                .definition
                .as_ref()
                .zip(row.state.as_ref())
                .map(|(it, at)| format!("{it}/{at}"));
            let (phase, updated) =
                (phase.as_deref().unwrap_or("-"), row.updated_at.as_deref().unwrap_or("-"));
            [&row.id[..SHORT_ID_BYTES], phase, row.status, updated].map(Into::into).into()
        }));
        ui.say("");
        ui.table(&rows);
    }
    instances.iter().filter_map(|row| row.error.as_ref()).for_each(|error| ui.warn(error));
    Ok(library.check().map_err(CommandError::from)?)
}

fn instances(library: &Library, all: bool) -> Result<Vec<Row>, Rejection> {
    // Outside a project there are workflows, but no instances.
    let Ok(store) = library.instances() else { return Ok(Vec::new()) };
    let mut ids = store.unfinished_ids().map_err(|damage| unreadable(&damage))?;
    if all {
        ids.extend(store.finished_ids().map_err(|damage| unreadable(&damage))?);
    }
    let row = |id: String| match library.instance(&id) {
        Ok(instance) => Row {
            id,
            status: match instance.last.end {
                Some(End::Completed) => "completed",
                Some(End::Cancelled) => "cancelled",
                None if library.check_trust(&instance).is_err() => "stopped",
                None => "active",
            },
            definition: Some(instance.origin.definition),
            state: Some(instance.last.state),
            version: Some(instance.last.version),
            updated_at: Some(timestamp(instance.last.at)),
            error: None,
        },
        Err(why) => {
            let error = Some(format!("{}; {}", why.message, why.hint.unwrap_or_default()));
            Row { id, status: "unreadable", error, ..Row::default() }
        }
    };
    let mut rows: Vec<_> = ids.into_iter().map(row).collect();
    rows.sort_by(|a, b| b.updated_at.cmp(&a.updated_at));
    Ok(rows)
}
