use super::{Done, Which, json_object, show};
use crate::ui::Ui;
use crate::workflows::{Desk, Submission};

/// Take a transition, one that only a person may take included
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instance: Which,
    transition: String,
    /// What its input schema asks for: a JSON object, or @FILE
    #[arg(long, value_name = "JSON")]
    arguments: Option<String>,
    /// Take it only if the instance is still at this version
    #[arg(long, value_name = "N")]
    expected_version: Option<u64>,
    /// Kept as `summary` in the context
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

pub fn run(ui: &Ui, desk: &Desk, args: &Args) -> Done {
    let submission = Submission {
        arguments: json_object("--arguments", args.arguments.as_deref())?,
        id: args.instance.id(desk)?,
        transition: args.transition.clone(),
        expected_version: args.expected_version,
        summary: args.summary.clone(),
    };
    show(ui, &desk.submit(submission, &|| false)?, args.json)
}
