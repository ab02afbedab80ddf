use jiff::Timestamp;
use nav_store::project::Project;

use crate::error::Result;
use crate::ui::{Ui, count};

pub fn run(ui: &Ui, project: &Project, json: bool) -> Result {
    let rebuilt = project.rebuild(Timestamp::now())?;
    if json {
        return ui.json(&rebuilt);
    }
    if let Some(copy) = &rebuilt.copy {
        ui.say(format!("Kept the damaged graph as {copy}"));
    }
    for it in &rebuilt.renumbered {
        ui.say(format!("Two memories were {}; this one is now {}: {}", it.from, it.to, it.summary));
    }
    let outcome = if rebuilt.changed { "Rebuilt the graph" } else { "The graph is up to date" };
    let memories = if rebuilt.memories == 1 { "memory" } else { "memories" };
    let documents = count(rebuilt.documents, "document");
    ui.say(format!("{outcome}: {} {memories}, {documents}", rebuilt.memories));
    Ok(())
}
