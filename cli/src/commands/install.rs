use nav_engine::{Files, mask};
use serde::Serialize;

use crate::agents::setup::Finding;
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::install::{Edit, Goal, Plan, Target};
use crate::ui::{Text, Tone, Ui, changes, count};

#[derive(clap::Args, Default)]
pub struct Args {
    /// Without any, every agent that is on PATH or has a settings folder
    #[arg(value_name = "TARGET", ignore_case = true)]
    pub targets: Vec<Target>,
    /// Edit the files without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Show the edits, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
pub struct Report {
    pub dry_run: bool,
    pub targets: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: &'static str,
    #[serde(skip)]
    title: &'static str,
    pub status: Status,
    pub files: Vec<String>,
    pub error: Option<String>,
    /// What the user has yet to do.
    pub next_steps: Vec<Finding>,
}

/// In a dry run, what would happen.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Installed,
    Uninstalled,
    Unchanged,
    Failed,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    if args.targets.is_empty() && Target::found(context).is_empty() {
        return Err(CommandError::failed("found no agent on PATH, and no agent's settings folder")
            .advise("name one, as in `nav install claude`"));
    }
    run_toward(Goal::Install, ui, context, args)
}

pub(super) fn run_toward(goal: Goal, ui: &Ui, context: &Context, args: &Args) -> Result {
    let report = carry_out(goal, ui, context, args)?;
    if args.json {
        ui.json(&report)?;
    } else {
        report.tell(ui, goal);
    }
    match report.targets.iter().any(|row| row.status == Status::Failed) {
        true => Err(CommandError::silent(Exit::Failed)),
        false => Ok(()),
    }
}

/// Asks, and edits. A target that fails does not hold up the others.
pub fn carry_out(goal: Goal, ui: &Ui, context: &Context, args: &Args) -> Result<Report> {
    context.state()?;
    let mut targets =
        if args.targets.is_empty() { Target::found(context) } else { args.targets.clone() };
    targets.sort_by_key(|target| target.name());
    targets.dedup_by_key(|target| target.name());
    let plan = || targets.iter().map(|target| target.plan(context, goal)).collect::<Vec<_>>();
    let mut plans = plan();
    let edits = plans.iter().flatten().flat_map(|plan| &plan.edits);
    let edits: Vec<_> = edits.filter(|edit| edit.is_needed()).collect();
    if args.dry_run {
        let show = |line: Text| if args.json { ui.note(line) } else { ui.say(line) };
        edits.iter().flat_map(|edit| difference(edit)).for_each(show);
    } else if !edits.is_empty() && !args.yes {
        edits.iter().for_each(|edit| ui.note(format!("  {}", edit.file.path.display())));
        let verb = if goal == Goal::Install { "Add nav to" } else { "Remove nav from" };
        ui.confirm(&format!("{verb} {}?", count(edits.len(), "file")), Exit::Failed)?;
        // A running agent rewrites some of these files every few seconds.
        plans = plan();
    }
    let rows = targets.into_iter().zip(plans).map(|(target, plan)| {
        let mut row = Row::of(target, goal, plan, args.dry_run);
        if goal == Goal::Install && row.status != Status::Failed && !args.dry_run {
            row.next_steps.extend(target.next_steps(context));
        }
        row
    });
    Ok(Report { dry_run: args.dry_run, targets: rows.collect() })
}

/// The lines around an edit may hold a key.
fn difference(edit: &Edit) -> Vec<Text> {
    let path = edit.file.path.to_string_lossy();
    let version = |text: &Option<String>| -> Files {
        let masked = text.iter().map(|text| mask::text(text).replace("\r\n", "\n").into_bytes());
        masked.map(|bytes| (path.trim_start_matches('/').to_owned(), bytes)).collect()
    };
    changes::by_line(&version(&edit.file.text), &version(&edit.text))
}

impl Row {
    fn of(target: Target, goal: Goal, plan: Result<Plan<'_>>, is_dry: bool) -> Self {
        let mut row = Self {
            name: target.name(),
            title: target.title(),
            status: Status::Failed,
            files: Vec::new(),
            error: None,
            next_steps: Vec::new(),
        };
        match plan.and_then(|plan| if is_dry { Ok(plan) } else { plan.apply().map(|()| plan) }) {
            Ok(plan) => {
                row.status = match goal {
                    _ if !plan.is_needed() => Status::Unchanged,
                    Goal::Install => Status::Installed,
                    Goal::Uninstall => Status::Uninstalled,
                };
                let told = plan.edits.iter().filter(|edit| edit.is_needed() || !plan.is_needed());
                row.files = told.map(|edit| edit.file.path.display().to_string()).collect();
                row.next_steps = plan.warnings;
            }
            Err(error) => row.error = Some(error.message),
        }
        row
    }
}

impl Report {
    pub fn tell(&self, ui: &Ui, goal: Goal) {
        if self.targets.is_empty() {
            ui.say("Found no agent.");
        }
        for row in &self.targets {
            let what = match (row.status, self.dry_run, goal) {
                (Status::Installed, false, _) => Tone::Good.paint("installed in"),
                (Status::Installed, true, _) => "would be installed in".into(),
                (Status::Uninstalled, false, _) => Tone::Good.paint("removed from"),
                (Status::Uninstalled, true, _) => "would be removed from".into(),
                (Status::Unchanged, _, Goal::Install) => "already installed in".into(),
                (Status::Unchanged, _, Goal::Uninstall) => "not installed in".into(),
                (Status::Failed, ..) => continue,
            };
            ui.say(Tone::Heading.paint(row.title) + ": " + what + " " + row.files.join(", "));
        }
        for row in &self.targets {
            for step in &row.next_steps {
                ui.warn(&step.message);
                step.cure.iter().for_each(|cure| ui.hint(cure));
            }
            if let Some(error) = &row.error {
                let verb = if goal == Goal::Install { "install" } else { "uninstall" };
                ui.note(Tone::Bad.paint("error") + ": " + error);
                ui.hint(format!(
                    "it was left alone; correct it, then run `nav {verb} {}`",
                    row.name
                ));
            }
        }
        let mut agents = self.targets.iter().filter(|row| row.name != Target::Git.name());
        if !self.dry_run && agents.any(|row| row.status == Status::Installed) {
            ui.hint("restart any agent that is running, then check with `nav doctor`");
        }
    }
}
