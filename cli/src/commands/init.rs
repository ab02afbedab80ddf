use std::fs;
use std::path::{Path, PathBuf};

use nav_engine::{Files, Set};
use nav_store::project::{INDEX, Project};
use nav_store::sources::navigator::{CONFIG, Config, LOCAL_CONFIG};
use nav_store::sources::{GLOBAL_FLOWS, Saved, WORKSPACE_FLOWS};
use nav_trust::Standing;
use serde::Serialize;

use super::flows::{reload, trust};
use super::install;
use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::Location;
use crate::install::Goal;
use crate::survey::Survey;
use crate::testing::TESTS;
use crate::ui::{Ui, count};

struct Starter {
    name: &'static str,
    flow: &'static str,
    tests: &'static str,
}

macro_rules! starters {
    ($($name:literal),*) => {
        &[$(Starter {
            name: $name,
            flow: include_str!(concat!("../../starters/flows/", $name, ".toml")),
            tests: include_str!(concat!("../../starters/tests/", $name, ".toml")),
        }),*]
    };
}

const STARTERS: &[Starter] = starters![
    "hidden-commands",
    "keep-history",
    "keep-uncommitted-work",
    "no-device-writes",
    "no-piped-downloads",
    "no-wide-deletes",
    "protect-secrets"
];

/// What `--navigator` writes beside the config, where nothing of that name is.
const TEMPLATES: [(&str, &str); 4] = [
    (INDEX, include_str!("../../templates/index.md")),
    (".agent/templates/task.md", include_str!("../../templates/task.md")),
    (".agent/templates/marker.md", include_str!("../../templates/marker.md")),
    (IGNORED, include_str!("../../templates/gitignore")),
];

const IGNORED: &str = ".agent/.gitignore";

/// Of the Navigator whose config format this is.
const NAVIGATOR_VERSION: &str = "7.0.0";

/// Write starter flows where there are none, trust and reload them, and install into your agents
#[derive(clap::Args)]
pub struct Args {
    /// Go ahead without asking. Flows that init did not write still need your review
    #[arg(long, short)]
    yes: bool,
    /// Put the starter flows in your global set, which applies in every directory
    #[arg(long)]
    global: bool,
    /// Also create .agent/, whose config turns on Navigator's workflows: tasks, briefs, loops and memory
    #[arg(long, conflicts_with = "global")]
    navigator: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    written: Vec<String>,
    reload: reload::Report,
    install: install::Report,
}

/// What `init` did to a set.
#[derive(Default)]
struct Start {
    written: Vec<PathBuf>,
    /// The starter flows as they were approved, which no later edit of their files can change.
    approved: Option<Set>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    context.state()?;
    let start =
        if args.global { add_global(ui, context, args)? } else { start(ui, context, args)? };
    if !args.json {
        start.written.iter().for_each(|path| ui.say(format!("Wrote {}", context.shown(path))));
    }
    let written = start.written.iter().map(|path| path.display().to_string()).collect();
    let reload = reload::publish(ui, context, start.approved)?;

    // The hooks go in even if the workspace's flows are not trusted: they run the global flows,
    // and tell of those that wait.
    let asked = install::Args { yes: args.yes, json: args.json, ..install::Args::default() };
    let carry_out = || install::carry_out(Goal::Install, ui, context, &asked);
    let (reloaded, install) = if args.json {
        let report = Report { written, reload, install: carry_out()? };
        ui.json(&report)?;
        (outcome_of(report.reload), report.install)
    } else {
        let reloaded = reload.tell(ui);
        let install = match carry_out() {
            Ok(install) => install,
            Err(declined) => return reloaded.and(Err(declined)),
        };
        install.tell(ui, Goal::Install);
        (reloaded, install)
    };
    if install.targets.is_empty() {
        ui.hint("once Claude Code, Codex or Gemini CLI is here, run `nav install`");
    }
    match reloaded {
        Err(untrusted) if args.global => ui.warn(untrusted.message),
        other => other?,
    }
    match install.targets.iter().any(|row| row.status == install::Status::Failed) {
        true => Err(CommandError::silent(Exit::Failed)),
        false => Ok(()),
    }
}

/// Whether the workspace's flows were reloaded, with nothing printed.
fn outcome_of(reload: reload::Report) -> Result {
    let mut outcome = Ok(());
    Ui::capture(|quiet| {
        outcome = reload.tell(quiet);
        Ok(())
    });
    outcome
}

fn start(ui: &Ui, context: &Context, args: &Args) -> Result<Start> {
    let (survey, workspace) = (Survey::take(context), context.workspace());
    // Any file makes a set, even one that is no flow or cannot be read.
    let is_saved = !survey.saved.files.is_empty() || !survey.saved.is_valid();
    if is_saved {
        let start = if args.navigator { join_set(ui, &survey, args)? } else { Start::default() };
        if survey.standing() != Standing::Trusted && ui.can_ask() && !args.json {
            trust::run(ui, context, &trust::Args { reload: true, ..trust::Args::default() })?;
        }
        return Ok(start);
    }
    let root = &workspace.root;
    if survey.layer(Location::Workspace).is_some()
        && !survey.running_files(Location::Workspace)?.is_empty()
    {
        let message = format!("flows still run in {}, though their files are gone", root.display());
        return Err(CommandError::new(Exit::NotTrusted, message)
            .advise("bring the files back, or run `nav flows revoke` and then `nav init`"));
    }
    if context
        .home()
        .is_some_and(|home| nav_store::workspace::canonical(&home.dir).starts_with(root))
    {
        let message = format!("{} holds your home directory, so it is no project", root.display());
        return Err(CommandError::failed(message).advise(
            "run `nav init` in a project, or `nav init --global` to guard every directory",
        ));
    }
    if let Some(outer) = survey.enclosing() {
        let outer = outer.origin.display();
        ui.warn(format!("with flows of its own, this workspace no longer runs those of {outer}"));
    }
    for starter in STARTERS.iter().filter(|starter| survey.global.member(starter.name).is_some()) {
        ui.warn(format!(
            "here the starter `{}` replaces your global flow of that name",
            starter.name
        ));
    }
    let verb =
        if args.navigator { "Create .agent/, and write and trust" } else { "Write and trust" };
    let navigator = if args.navigator { navigator_files(ui, root)? } else { Files::new() };
    agree(ui, args, verb, STARTERS.len(), &root.join(WORKSPACE_FLOWS))?;

    let mut flows = files_in(WORKSPACE_FLOWS, STARTERS.iter().map(|it| (it.name, it.flow)));
    flows.extend(navigator.get(CONFIG).map(|config| (CONFIG.to_owned(), config.clone())));
    let mut files = files_in(TESTS, STARTERS.iter().map(|it| (it.name, it.tests)));
    // A repository could lead a link anywhere.
    let is_linked = root.join(TESTS).is_symlink();
    files.retain(|path, _| !is_linked && root.join(path).symlink_metadata().is_err());
    files.extend(flows.clone());
    files.extend(navigator);
    write_and_approve(ui, context, &files, flows)
}

/// Writes `files` and approves `set`, which is what the workspace's set then is.
fn write_and_approve(ui: &Ui, context: &Context, files: &Files, set: Files) -> Result<Start> {
    let workspace = context.workspace();
    let approved = Saved::draft(&workspace.root, set).load(&context.catalogue);
    let mut writer = context.writer(ui)?;
    let written = write(&workspace.root, files)?;
    // Left untrusted, they would be a stranger's flows to the next `init`.
    writer.approve(workspace, &approved).inspect_err(|_| remove(&written))?;
    reload::tell_set_aside(ui, &writer);
    Ok(Start { written, approved: Some(approved) })
}

/// Adds `.agent/` to a workspace that has a set. The config needs no review if the rest has had one.
fn join_set(ui: &Ui, survey: &Survey, args: &Args) -> Result<Start> {
    let root = &survey.context.workspace().root;
    let files = navigator_files(ui, root)?;
    if !args.yes && !files.is_empty() {
        let question =
            format!("Write {} in {}/.agent?", count(files.len(), "file"), root.display());
        ui.confirm(&question, Exit::Failed)?;
    }
    match files.get(CONFIG) {
        Some(config) if survey.standing() == Standing::Trusted && survey.saved.is_valid() => {
            let mut set = survey.saved.files.clone();
            set.insert(CONFIG.to_owned(), config.clone());
            write_and_approve(ui, survey.context, &files, set)
        }
        _ => Ok(Start { written: write(root, &files)?, approved: None }),
    }
}

/// Those files of a new `.agent/` that the workspace lacks.
fn navigator_files(ui: &Ui, root: &Path) -> Result<Files> {
    let config = Config { version: Some(NAVIGATOR_VERSION.to_owned()), ..Config::default() };
    let config = serde_json::to_string_pretty(&config).map_err(nav_store::Error::from)? + "\n";
    let (project, mut files) = (Project::new(root, None), Files::new());
    for (path, text) in TEMPLATES.into_iter().chain([(CONFIG, config.as_str())]) {
        if !project.holds(path)? {
            files.insert(path.to_owned(), nav_engine::set::normalise(text.as_bytes()));
        }
    }
    if files.contains_key(CONFIG) && !files.contains_key(IGNORED) {
        ui.hint(format!("if you use {LOCAL_CONFIG}, list it in {IGNORED}"));
    }
    Ok(files)
}

/// Adds the starters that the global set lacks. It is the user's own, and needs no trust.
fn add_global(ui: &Ui, context: &Context, args: &Args) -> Result<Start> {
    let (base, saved) = (context.global_base(), context.saved_global());
    let missing = STARTERS.iter().filter(|starter| saved.member(starter.name).is_none());
    let added = files_in(GLOBAL_FLOWS, missing.map(|it| (it.name, it.flow)));
    if added.is_empty() || !saved.is_valid() {
        return Ok(Start::default());
    }
    let whole = saved.files.into_iter().chain(added.clone()).collect();
    let whole = Saved::draft(base, whole).load(&context.catalogue);
    if !whole.is_valid() {
        ui.mistakes(context, base, &whole);
        return Err(CommandError::failed("the global set has no room for the starter flows"));
    }
    agree(ui, args, "Write", added.len(), &base.join(GLOBAL_FLOWS))?;
    Ok(Start { written: write(base, &added)?, approved: None })
}

fn agree(ui: &Ui, args: &Args, verb: &str, flows: usize, folder: &Path) -> Result {
    let question = format!("{verb} {} in {}?", count(flows, "starter flow"), folder.display());
    if args.yes { Ok(()) } else { ui.confirm(&question, Exit::Failed) }
}

fn files_in<'a>(folder: &str, texts: impl Iterator<Item = (&'a str, &'a str)>) -> Files {
    // A checkout of nav itself may have turned the line ends.
    let bytes = |text: &str| nav_engine::set::normalise(text.as_bytes());
    texts.map(|(name, text)| (format!("{folder}/{name}.toml"), bytes(text))).collect()
}

/// All of the files or none. It replaces nothing.
fn write(base: &Path, files: &Files) -> Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    for (path, bytes) in files {
        let path = base.join(path);
        nav_store::create_new(&path, bytes).inspect_err(|_| remove(&written))?;
        written.push(path);
    }
    Ok(written)
}

fn remove(written: &[PathBuf]) {
    // The error that led here is the one to report.
    written.iter().for_each(|path| drop(fs::remove_file(path)));
}
