use nav_engine::Set;
use nav_engine::diff::Difference;
use nav_store::git::Repository;
use nav_store::project;
use nav_store::sources::navigator::CONFIG;
use serde::Serialize;

use super::reload;
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::history::History;
use crate::host::Location;
use crate::impact::Impact;
use crate::survey::{Survey, digest_of};
use crate::ui::signing::Signing;
use crate::ui::{Text, Tone, Ui, changes, count};

/// Show what changed since your last approval, and approve exactly that
#[derive(clap::Args, Default)]
pub struct Args {
    /// Approve without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Approve only if the set has this digest, as `status` prints it
    #[arg(long, value_name = "DIGEST")]
    pub expect: Option<String>,
    /// Approve this revision's set instead of the saved files
    #[arg(long, value_name = "REV")]
    pub rev: Option<String>,
    /// Then run the approved set
    #[arg(long)]
    pub reload: bool,
    /// Print JSON, and show the change on stderr
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Report {
    workspace: String,
    digest: String,
    changes: Vec<Difference>,
    impact: Option<Impact>,
    reload: Option<reload::Report>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    // The files are read once, here. What is shown, approved and reloaded is this copy.
    let (commit, set) = match &args.rev {
        Some(revision) => {
            let repository = Repository::open(context.workspace())?;
            let commit = repository.resolve(revision)?;
            (Some(commit), repository.at(commit)?.saved()?.load(&context.catalogue))
        }
        None => (None, context.saved()),
    };
    let survey = Survey::with(context, set);
    let (workspace, saved, digest) = (context.workspace(), &survey.saved, digest_of(&survey.saved));
    if let Err(damage) = &survey.approvals
        && damage.is_too_new()
    {
        return Err(damage.clone().into());
    }
    check(ui, context, saved, args.expect.as_deref(), "trusted")?;

    let show = |line: Text| if args.json { ui.note(line) } else { ui.say(line) };
    let what = format!(
        "{} ({}){} in {}",
        contents(saved),
        digest.short(),
        commit.map(|commit| format!(" of commit {}", commit.short())).unwrap_or_default(),
        workspace.root.display()
    );
    let judgement = survey.judge();
    let signing = judgement.team.as_ref().map(Signing::of).filter(|_| commit.is_none());
    // An approval would outlast the team's signers, so it is not given without the user's word.
    let rests_on_team = judgement.release().is_some() && !judgement.is_approved && !args.yes;
    let is_trusted = judgement.is_approved || rests_on_team;
    let signed = signing.map(|signing| format!("Signed {}.", signing.summary()));
    let (mut changes, mut impact) = (Vec::new(), None);
    if !is_trusted {
        let before = last_approved(&survey);
        changes = survey.differences(Location::Workspace, &before, saved);
        // The summary comes last, so that it is on the screen when the question is.
        changes::by_line(&before.files, &saved.files).into_iter().for_each(show);
        show(Text::default());
        changes::by_meaning(&changes).into_iter().for_each(show);
        if let Some(outer) = survey.enclosing() {
            let outer = outer.origin.display();
            show(
                Tone::Bad.paint("weakens protection: ")
                    + format!("sessions that start here will no longer run the flows of {outer}"),
            );
        }
        impact = recorded_impact(ui, &survey);
        impact.iter().for_each(|impact| show(impact.summary().into()));
        signed.iter().for_each(|signed| show(signed.into()));
        if !args.yes {
            ui.confirm(&format!("Trust {what}?"), Exit::NotTrusted)?;
        }
    }
    if is_trusted && saved.files.is_empty() && survey.layer(Location::Workspace).is_none() {
        show(format!("There are no flows to trust in {}.", workspace.root.display()).into());
    } else if rests_on_team {
        show(Tone::Good.paint(format!("Already trusted, by the team's signatures: {what}.")));
    } else {
        let mut writer = context.writer(ui)?;
        writer.approve(workspace, saved)?;
        reload::tell_set_aside(ui, &writer);
        show(
            Tone::Good.paint(format!(
                "{} {what}.",
                if is_trusted { "Already trusted:" } else { "Trusted" }
            )),
        );
    }
    if workspace.root.join(project::FOLDER).is_dir() && !saved.files.contains_key(CONFIG) {
        ui.hint("Navigator's workflows are off with no config; `nav init --navigator` adds one");
    }

    let reload = args
        .reload
        .then(|| reload::publish_from(ui, context, Some(saved.clone()), commit))
        .transpose()?;
    if args.json {
        let workspace = workspace.root.display().to_string();
        return ui.json(&Report { workspace, digest: digest.to_string(), changes, impact, reload });
    }
    match reload {
        Some(reloaded) => reloaded.tell(ui),
        None if survey
            .layer(Location::Workspace)
            .is_some_and(|layer| layer.digest == Some(digest)) =>
        {
            Ok(())
        }
        None if saved.files.is_empty() && is_trusted => Ok(()),
        None if commit.is_some() => {
            ui.hint("nothing that runs has changed; to run this revision's set, add --reload");
            Ok(())
        }
        None => {
            ui.hint("nothing that runs has changed; run `nav flows reload`");
            Ok(())
        }
    }
}

pub(super) fn contents(set: &Set) -> String {
    let flows = count(set.members.len(), "flow");
    match set.workflows.len() {
        0 => flows,
        workflows => format!("{flows} and {}", count(workflows, "workflow")),
    }
}

/// Refuses a set that is not valid, or not the `expected` one, before it is `vouched` for.
pub(super) fn check(
    ui: &Ui,
    context: &Context,
    set: &Set,
    expected: Option<&str>,
    vouched: &str,
) -> Result {
    if !set.is_valid() {
        ui.mistakes(context, &context.workspace().root, set);
        let message = format!("the flows are not valid, so they cannot be {vouched}");
        return Err(CommandError::failed(message));
    }
    let digest = digest_of(set);
    match expected.filter(|expected| !digest.is_named_by(expected)) {
        Some(expected) => Err(CommandError::failed(format!("the set is {digest}, not {expected}"))
            .advise("run `nav flows diff` to see what it holds")),
        None => Ok(()),
    }
}

/// `None` with no calls to compare. Trouble with the records must not keep anybody from trusting.
pub fn recorded_impact(ui: &Ui, survey: &Survey<'_>) -> Option<Impact> {
    let impact = History::of_workspace(survey.context).and_then(|history| {
        let impact = Impact::of(survey, &history)?;
        history.conclude(ui).map(|()| impact)
    });
    let tell = |error: &CommandError| {
        ui.warn(format!("the effect on recorded calls is not known: {}", error.message));
    };
    impact.inspect_err(tell).ok().filter(|impact| impact.calls > 0)
}

/// What a review starts from. Failing that, what runs, unless the signatures that let it in are in
/// doubt; failing that, everything is new.
pub fn last_approved(survey: &Survey<'_>) -> Set {
    let (workspace, digest) = (survey.context.workspace(), digest_of(&survey.saved));
    let approvals = survey.approvals.as_ref().ok();
    let basis = approvals.and_then(|all| all.basis(&workspace.root, &workspace.clone, digest));
    let approved = basis.and_then(|basis| survey.context.state().ok()?.source(basis).ok());
    let is_doubted = basis != survey.last_approved();
    let running = || survey.running_files(Location::Workspace).ok().filter(|_| !is_doubted);
    let files = approved.or_else(running);
    survey.saved.load_version(files.unwrap_or_default(), &survey.context.catalogue)
}
