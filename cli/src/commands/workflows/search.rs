use super::{Done, heading, items, text};
use crate::ui::Ui;
use crate::workflows::{DEFAULT_LIMIT, Desk};

/// Find workflows by their titles, tags, goals and guidance
#[derive(clap::Args)]
pub struct Args {
    /// Without any, every workflow is found
    words: Vec<String>,
    #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT)]
    limit: usize,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

pub fn run(ui: &Ui, desk: &Desk, args: &Args) -> Done {
    let answer = desk.search(&args.words.join(" "), None, args.limit)?;
    if args.json {
        return Ok(ui.json(&answer)?);
    }
    let mut rows = vec![heading(&["WORKFLOW", "SCORE", "TITLE"])];
    rows.extend(items(&answer["items"]).map(|found| {
        let (item, score) = (&found["item"], found["score"].as_f64().unwrap_or_default());
        vec![text(&item["id"]).into(), format!("{score:.1}").into(), text(&item["title"]).into()]
    }));
    if rows.len() > 1 {
        ui.table(&rows)
    } else {
        ui.say("No workflow matches.")
    }
    answer["notice"].as_str().into_iter().for_each(|notice| ui.hint(notice));
    Ok(())
}
