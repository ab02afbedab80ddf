use nav_engine::Set;
use nav_engine::diff::Difference;
use nav_store::git::{Commit, Repository};
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::history::History;
use crate::host::Location;
use crate::impact::Impact;
use crate::survey::Survey;
use crate::ui::{Tone, Ui, changes, markdown};

/// Show what a reload would change, or what differs between revisions, by meaning
#[derive(clap::Args)]
pub struct Args {
    /// REV against the saved flows, A..B, or A...B for what B changed since it left A
    /// [default: the running flows against the saved ones]
    #[arg(value_name = "REV|A..B")]
    revisions: Option<String>,
    /// Show changed lines instead; in markdown, as well
    #[arg(long, conflicts_with = "json")]
    text: bool,
    /// List the recorded calls that the new flows would judge differently instead
    #[arg(long, conflicts_with_all = ["text", "format"])]
    impact: bool,
    /// Exit with 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    /// A comment for a pull request
    Markdown,
    Json,
}

#[derive(Serialize)]
struct Report<'a> {
    differs: bool,
    /// Commits, or `running` and `saved`.
    from: String,
    to: String,
    workspace: &'a [Difference],
    global: &'a [Difference],
}

#[derive(Clone, Copy)]
enum Side {
    Running,
    Saved,
    Commit(Commit),
}

/// Two versions of one set.
struct Comparison<'s> {
    location: Location,
    old: Set,
    new: &'s Set,
    differences: Vec<Difference>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let format = if args.json { Format::Json } else { args.format };
    let (from, to, survey, old) = match &args.revisions {
        Some(revisions) => {
            let repository = Repository::open(context.workspace())?;
            let read = |commit| -> Result<Set> {
                Ok(repository.at(commit)?.saved()?.load(&context.catalogue))
            };
            let (from, to) = ends(&repository, revisions)?;
            let new = to.map_or_else(|| Ok(context.saved()), read)?;
            let to = to.map_or(Side::Saved, Side::Commit);
            (Side::Commit(from), to, Survey::with(context, new), Some(read(from)?))
        }
        None => (Side::Running, Side::Saved, Survey::take(context), None),
    };
    if args.impact {
        return impact(ui, &survey, args);
    }
    let comparisons = match old {
        Some(old) => vec![Comparison::new(&survey, Location::Workspace, old, &survey.saved)],
        None => vec![
            Comparison::with_running(&survey, Location::Workspace, &survey.saved)?,
            Comparison::with_running(&survey, Location::Global, &survey.global)?,
        ],
    };
    let differs = comparisons.iter().any(|comparison| comparison.old.files != comparison.new.files);
    for fault in comparisons.iter().filter_map(|comparison| comparison.fault(to)) {
        ui.warn(fault);
    }
    match format {
        Format::Text if differs => comparisons.iter().for_each(|it| it.print(ui, args.text)),
        Format::Text if args.revisions.is_none() => {
            ui.note("The saved flows are the ones that run.")
        }
        Format::Text => {
            ui.note(format!("No flow differs from {} to {}.", from.short(), to.short()))
        }
        Format::Markdown => {
            comparisons.iter().for_each(|it| ui.document(&it.markdown(from, to, args.text)));
        }
        Format::Json => {
            let at = |index: usize| comparisons.get(index).map_or(&[][..], |it| &it.differences);
            let (from, to) = (from.name(), to.name());
            ui.json(&Report { differs, from, to, workspace: at(0), global: at(1) })?;
        }
    }
    if args.exit_code && differs { Err(CommandError::silent(Exit::Failed)) } else { Ok(()) }
}

fn impact(ui: &Ui, survey: &Survey<'_>, args: &Args) -> Result {
    let history = History::of_workspace(survey.context)?;
    let impact = Impact::of(survey, &history)?;
    if args.json {
        ui.json(&impact)?;
    } else {
        ui.table(&impact.rows());
        ui.say(impact.summary());
    }
    history.conclude(ui)?;
    let fails = args.exit_code && !impact.changes.is_empty();
    if fails { Err(CommandError::silent(Exit::Failed)) } else { Ok(()) }
}

/// The commits to compare. Without a second, it is the saved set. An end left out is `HEAD`.
fn ends(repository: &Repository, revisions: &str) -> Result<(Commit, Option<Commit>)> {
    let resolve = |end: &str| repository.resolve(if end.is_empty() { "HEAD" } else { end });
    let Some((from, to)) = revisions.split_once("..") else {
        // An empty word is a script's unset variable, and must not pass for `HEAD`.
        return Ok((repository.resolve(revisions)?, None));
    };
    let (from, since_fork) = (resolve(from)?, to.strip_prefix('.'));
    let to = resolve(since_fork.unwrap_or(to))?;
    Ok((if since_fork.is_some() { repository.merge_base(from, to)? } else { from }, Some(to)))
}

impl Side {
    fn name(self) -> String {
        match self {
            Self::Running => "running".to_owned(),
            Self::Saved => "saved".to_owned(),
            Self::Commit(commit) => commit.to_string(),
        }
    }

    fn short(self) -> String {
        if let Self::Commit(commit) = self { commit.short() } else { self.name() }
    }
}

impl<'s> Comparison<'s> {
    fn new(survey: &Survey<'_>, location: Location, old: Set, new: &'s Set) -> Self {
        let differences = match old.files == new.files {
            true => Vec::new(),
            false => survey.differences(location, &old, new),
        };
        Self { location, old, new, differences }
    }

    fn with_running(survey: &Survey<'_>, location: Location, saved: &'s Set) -> Result<Self> {
        let running =
            saved.load_version(survey.running_files(location)?, &survey.context.catalogue);
        Ok(Self::new(survey, location, running, saved))
    }

    fn fault(&self, side: Side) -> Option<String> {
        let (set, command) = match side {
            Side::Commit(_) => {
                (format!("set of {}", side.short()), format!("validate --rev {}", side.short()))
            }
            _ => (format!("saved {} set", self.location), "validate".to_owned()),
        };
        (!self.new.is_valid())
            .then(|| format!("the {set} is not valid, so it cannot run; see `nav flows {command}`"))
    }

    fn print(&self, ui: &Ui, by_line: bool) {
        if self.location == Location::Global && !self.differences.is_empty() {
            ui.say(Tone::Heading.paint("In the global set:"));
        }
        let lines = match by_line {
            true => changes::by_line(&self.old.files, &self.new.files),
            false => changes::by_meaning(&self.differences),
        };
        lines.into_iter().for_each(|line| ui.say(line));
    }

    fn markdown(&self, from: Side, to: Side, with_lines: bool) -> String {
        let flows = match self.location {
            Location::Global if self.differences.is_empty() => return String::new(),
            Location::Global => "global flows",
            _ => "flows",
        };
        let title = format!("nav {flows}: {} → {}", from.short(), to.short());
        let mut page = markdown::changes(&title, &self.differences);
        page.extend(self.fault(to).map(|fault| markdown::caution(&fault)));
        if with_lines && !self.differences.is_empty() {
            page += &markdown::patch(&self.old.files, &self.new.files);
        }
        page
    }
}
