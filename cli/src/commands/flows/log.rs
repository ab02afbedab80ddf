use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use nav_engine::diff::Difference;
use nav_engine::set::{MOST_FLOWS, flow_name, sibling, templates_named};
use nav_engine::workflow::is_workflow_file;
use nav_engine::{Files, Set};
use nav_store::git::{Repository, Revision};
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::host::Location;
use crate::survey::Survey;
use crate::ui::{Text, Tone, Ui, changes};

/// How far the walk may run ahead of the comparing.
const REVISIONS_AHEAD: usize = 32;
const MOST_PARSED: usize = 2 * MOST_FLOWS;

/// List the commits that changed the flows, newest first, with what each changed by meaning
#[derive(clap::Args)]
pub struct Args {
    /// Only changes to this flow or workflow
    name: Option<String>,
    /// Start from this revision instead of HEAD
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Stop after this many commits
    #[arg(long, short = 'n', value_name = "N")]
    max_count: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Entry {
    commit: nav_store::git::Commit,
    subject: String,
    author: String,
    email: String,
    date: String,
    /// The clone ends here, so `changes` is all that the commit holds.
    shallow: bool,
    /// From its first parent.
    changes: Vec<Difference>,
}

/// Compares revisions, for one definition or all.
struct Comparer<'a> {
    survey: &'a Survey<'a>,
    name: Option<&'a str>,
    /// What one commit changed a flow from is what an earlier commit changed it to.
    parsed: Vec<Set>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let mut repository = Repository::open(context.workspace())?;
    let tip = match &args.rev {
        Some(revision) => Some(repository.resolve(revision)?),
        None => repository.head()?,
    };
    let (sender, revisions) = mpsc::sync_channel(REVISIONS_AHEAD);
    // Walking is mostly unpacking and comparing is mostly parsing, so they go side by side.
    let walk = thread::spawn(move || {
        let send = |found| sender.send(found).map_or(ControlFlow::Break(()), ControlFlow::Continue);
        tip.map_or(Ok(()), |tip| repository.history(tip, send))
    });
    let survey = Survey::take(context);
    let name = args.name.as_deref().map(stem);
    let mut comparer = Comparer { survey: &survey, name, parsed: Vec::new() };
    let found = revisions.into_iter().filter_map(|revision| comparer.entry(revision));
    let limit = args.max_count.unwrap_or(usize::MAX);
    let mut entries = Vec::new();
    for entry in found.take(limit) {
        if !args.json {
            print(ui, &entry);
        }
        entries.push(entry);
    }
    // With enough found, the walk ends with the process.
    if entries.len() < limit {
        walk.join().map_err(|_| CommandError::failed("the walk through the history failed"))??;
    }
    match name {
        _ if !entries.is_empty() || limit == 0 => {}
        Some(name)
            if survey.saved.workflow(name).is_none()
                && survey.saved.files.keys().all(|path| stem(path) != name) =>
        {
            return Err(super::no_such_flow(&survey, name));
        }
        _ => ui.note(format!("No commit changes {}.", name.unwrap_or("the flows"))),
    }
    if args.json { ui.json(&entries) } else { Ok(()) }
}

/// A definition's name, from its path or from the name itself.
fn stem(path: &str) -> &str {
    let name = Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path);
    name.strip_suffix(".toml").or(name.strip_suffix(".yaml")).unwrap_or(name)
}

impl Comparer<'_> {
    /// A merge is listed only for what none of its parents has.
    fn entry(&mut self, revision: Revision) -> Option<Entry> {
        let Revision { commit, subject, author, email, date, files, parents, is_cut_off } =
            revision;
        let is_filtered = self.name.is_some();
        let mut from_each = parents.iter().map(|parent| self.compare(parent, &files));
        let changes = from_each.next().filter(|changes| !changes.is_empty())?;
        let is_own = !is_filtered || from_each.all(|changes| !changes.is_empty());
        is_own.then_some(Entry {
            commit,
            subject,
            author,
            email,
            date,
            shallow: is_cut_off,
            changes,
        })
    }

    /// Parses only what may differ: a flow with its templates, and the workflows all together,
    /// since two files may claim one id.
    fn compare(&mut self, old: &Files, new: &Files) -> Vec<Difference> {
        let name = self.name;
        let differs = |path: &String| old.get(path) != new.get(path);
        let is_wanted = |path: &str| name.is_none_or(|name| stem(path) == name);
        let workflows_differ =
            old.keys().chain(new.keys()).any(|path| is_workflow_file(path) && differs(path));
        let needed_for = |(path, bytes): (&String, &Vec<u8>)| {
            let mut paths = vec![path.clone()];
            let is_needed = if flow_name(path).is_some() {
                paths.extend(templates_named(bytes).iter().map(|name| sibling(path, name)));
                is_wanted(path) && paths.iter().any(differs)
            } else {
                differs(path) || (workflows_differ && is_workflow_file(path))
            };
            is_needed.then_some(paths)
        };
        let [old, new] = [old, new].map(|files| {
            let needed = files.iter().filter_map(needed_for).flatten();
            let with_content = |path| files.get(&path).map(|bytes| (path, bytes.clone()));
            self.parse(needed.filter_map(with_content).collect())
        });
        let mut differences = self.survey.differences(Location::Workspace, &old, &new);
        differences.retain(|it| is_wanted(&it.path) || name == Some(&it.name));
        if self.parsed.len() == MOST_PARSED {
            self.parsed.remove(0);
        }
        self.parsed.push(old);
        differences
    }

    fn parse(&mut self, files: Files) -> Set {
        match self.parsed.iter().rposition(|set| set.files == files) {
            Some(at) => self.parsed.remove(at),
            None => Set::load(files, &self.survey.context.catalogue),
        }
    }
}

fn print(ui: &Ui, entry: &Entry) {
    let Entry { commit, subject, author, email, date, .. } = entry;
    ui.say(Tone::Caution.paint(commit.short()) + " " + Tone::Heading.paint(subject));
    let day = date.split('T').next().unwrap_or(date);
    ui.say(Tone::Faint.paint(format!("{author} <{email}>, {day}")));
    if entry.shallow {
        ui.say("  This shallow clone ends here; `git fetch --unshallow` gets the rest. It holds:");
    }
    changes::by_meaning(&entry.changes)
        .into_iter()
        .for_each(|line| ui.say(Text::from("  ") + line));
    ui.say("");
}
