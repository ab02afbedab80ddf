use jiff::Timestamp;
use nav_store::project::Project;

use crate::error::Result;
use crate::ui::{Ui, count};

pub fn run(ui: &Ui, project: &Project, json: bool) -> Result {
    let rebuilt = project.rebuild(Timestamp::now())?;
    if json {
        return ui.json(&rebuilt);
    }
    if let Some((copy, recovery)) = rebuilt.copy.as_ref().zip(rebuilt.recovery.as_ref()) {
        ui.say(format!("Kept the damaged graph as {copy}"));
        let source = match &recovery.commit {
            _ if recovery.is_whole => "all of it".to_owned(),
            Some(commit) => format!("its whole nodes and edges, the graph of commit {commit}"),
            None => "its whole nodes and edges".to_owned(),
        };
        let (nodes, edges) = (count(rebuilt.nodes, "node"), count(rebuilt.edges, "edge"));
        ui.say(format!("Restored {nodes} and {edges} from {source} and the files"));
        let lost = format!("whatever else only the damaged graph held is now only in {copy}");
        match recovery.is_whole {
            true => ui.hint(lost),
            false => ui.warn(format!("part of the graph could not be read; {lost}")),
        }
    }
    for it in &rebuilt.updated {
        ui.say(format!(
            "{} follows its file: {} was {}, and is {}",
            it.id, it.field, it.from, it.to
        ));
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
