use jiff::Timestamp;
use nav_store::project::{MemoryType, NewMemory, Project};

use crate::error::Result;
use crate::ui::Ui;

/// Store a memory. Secrets in it are masked
#[derive(clap::Args)]
pub struct Args {
    /// What to remember
    #[arg(required = true)]
    summary: Vec<String>,
    /// pattern, pitfall, decision or learning [default: learning, or decision with --contradiction]
    #[arg(long = "type", short = 't', value_name = "TYPE")]
    kind: Option<MemoryType>,
    /// What it is about [default: the concepts that it mentions]
    #[arg(long = "concept", visible_alias = "concepts", short, value_name = "NAME,…")]
    concepts: Vec<String>,
    /// From 0 to 1 [default: 0.9]
    #[arg(long, value_name = "N")]
    confidence: Option<f64>,
    /// Longer text, for the memory's file
    #[arg(long, value_name = "TEXT")]
    details: Option<String>,
    /// The conflict that it resolves, for later briefs
    #[arg(long, value_name = "X vs Y")]
    contradiction: Option<String>,
    /// How the two sides were kept apart
    #[arg(long, requires = "contradiction", ignore_case = true)]
    #[arg(value_parser = ["time", "space", "condition", "level"])]
    separation: Option<String>,
    /// The idea that resolved it
    #[arg(long, requires = "contradiction", value_name = "TEXT")]
    principle: Option<String>,
}

pub fn run(ui: &Ui, project: &Project, args: &Args, json: bool) -> Result {
    let usual = args.contradiction.as_ref().map_or(MemoryType::Learning, |_| MemoryType::Decision);
    let new = NewMemory {
        kind: args.kind.unwrap_or(usual),
        summary: args.summary.join(" "),
        concepts: args.concepts.clone(),
        confidence: args.confidence,
        details: args.details.clone(),
        contradiction: args.contradiction.clone(),
        separation: args.separation.as_deref().map(str::to_lowercase),
        principle: args.principle.clone(),
    };
    let remembered = project.remember(&new, Timestamp::now())?;
    let file = remembered.memory.path.as_deref();
    if !remembered.unchanged.is_empty() {
        let (id, fields) = (&remembered.memory.id, remembered.unchanged.join(" and "));
        ui.warn(format!("{id} is already known, and keeps its own {fields}"));
        ui.hint(format!("edit {}, then run `nav memory rebuild`", file.unwrap_or("its node")));
    }
    if json {
        return ui.json(&remembered);
    }
    let verb = if remembered.is_new { "Stored" } else { "Already known:" };
    ui.say(format!("{verb} {}", remembered.memory.line()));
    if let Some(file) = file.filter(|_| remembered.has_new_details) {
        ui.say(format!("Added the details to {file}"));
    }
    Ok(())
}
