//! `nav dispatch`: a task document becomes a labelled GitHub issue.

mod destination;
mod github;
mod once;

use nav_engine::mask;
use nav_store::project::{Filing, Project, Task};
use serde::Serialize;

use self::destination::Destination;
use self::github::{GitHub, NewIssue};
use super::memory::with_project;
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::ui::{Text, Ui, count};

/// GitHub's limits, in characters.
const LONGEST_TITLE: usize = 256;
const LONGEST_BODY: usize = 65_536;

/// File a task as a labelled GitHub issue for Pilot, once, and note the issue in the task's file
///
/// The token comes from GH_TOKEN, GITHUB_TOKEN or `gh auth token`. GITHUB_API_URL names a server other
/// than github.com.
#[derive(clap::Args)]
pub struct Args {
    /// The task's id, such as TASK-42, or its file's name
    task: String,
    /// Show the issue. Nothing is sent or changed
    #[arg(long)]
    dry_run: bool,
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
enum Outcome {
    DryRun { repository: String, title: String, label: String, body: String },
    Filed { url: String },
    AlreadyFiled { url: String },
}

#[derive(Serialize)]
struct Report<'a> {
    task: &'a str,
    path: &'a str,
    #[serde(flatten)]
    outcome: &'a Outcome,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    with_project(ui, context, |project| {
        let task = project.task(&args.task)?;
        let outcome = dispatch(ui, context, project, &task, args)?;
        if args.json {
            return ui.json(&Report { task: &task.id, path: &task.path, outcome: &outcome });
        }
        match outcome {
            Outcome::DryRun { repository, title, label, body } => {
                let body = format!("{}, {}", task.path, count(body.chars().count(), "character"));
                let rows = [
                    ("Repository", repository),
                    ("Title", title),
                    ("Label", label),
                    ("Body", body),
                ];
                ui.table(&rows.map(|(name, value)| vec![Text::from(name), value.into()]));
                ui.note("This is a dry run; nothing was sent.");
            }
            Outcome::Filed { url } => ui.say(format!("Filed {} as {url}", task.id)),
            Outcome::AlreadyFiled { url } => {
                ui.say(format!("{} was already filed as {url}", task.id))
            }
        }
        Ok(())
    })
}

fn dispatch(
    ui: &Ui,
    context: &Context,
    project: &Project,
    task: &Task,
    args: &Args,
) -> Result<Outcome> {
    let on_record =
        |text: &str| Task::issue_in(text).map(|url| Outcome::AlreadyFiled { url: url.into() });
    let text = project.task_text(task)?;
    if let Some(outcome) = on_record(&text) {
        return Ok(outcome);
    }
    let destination = Destination::find(ui, context)?;
    project.check_editable(task)?;
    let issue = draft(ui, task, &text, &destination.label)?;
    let (repository, label) = (destination.shown(), destination.label.clone());
    if args.dry_run {
        return Ok(Outcome::DryRun { repository, title: issue.title, label, body: issue.body });
    }
    if !args.yes {
        let question =
            format!("File \"{}\" in {repository} with the label \"{label}\"?", issue.title);
        ui.confirm(&question, Exit::Failed)?;
    }

    let github = GitHub::connect(&destination)?;
    let filing = Filing::begin(context.state()?.home(), &repository, &task.id)?;
    // Another process may have filed it while this one waited for an answer or the lock.
    if let Some(outcome) = on_record(&project.task_text(task)?) {
        return Ok(outcome);
    }
    let (filed, is_new) = once::file(ui, &github, &filing, task, &issue)?;
    let url = filed.html_url.to_string();
    if filed.state == "open" && !filed.has_label(&label) {
        ui.warn(format!("{url} lacks the label \"{label}\", so Pilot will not pick it up"));
        ui.hint("add the label there; GitHub drops it unless the token has push access");
    }
    project.record_dispatch(task, &url).map_err(|error| {
        CommandError::failed(format!("{} is filed as {url}, but {error}", task.id))
            .advise("run this again to note it; it will not be filed twice")
    })?;
    Ok(if is_new { Outcome::Filed { url } } else { Outcome::AlreadyFiled { url } })
}

fn draft(ui: &Ui, task: &Task, text: &str, label: &str) -> Result<NewIssue> {
    let refuse = |why: String| Err(CommandError::failed(format!("{}: {why}", task.path)));
    if !task.status.is_open() {
        return refuse(format!("the task is {}; change its status to dispatch it", task.status));
    }
    let title = task.issue_title();
    let (title, body) = (mask::prose(&title), mask::prose(text));
    if body.trim().is_empty() {
        return refuse("it is empty".to_owned());
    }
    for (part, text, limit) in [("title", &title, LONGEST_TITLE), ("text", &body, LONGEST_BODY)] {
        if text.chars().count() > limit {
            return refuse(format!("its {part} is over GitHub's limit of {limit} characters"));
        }
    }
    if body != text {
        ui.warn(format!("{} holds what looks like a secret, which the issue masks", task.path));
    }
    Ok(NewIssue { title: title.into(), body: body.into(), labels: [label.to_owned()] })
}
