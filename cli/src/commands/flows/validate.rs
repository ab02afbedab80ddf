use std::path::{Path, PathBuf};

use nav_engine::set::normalise;
use nav_engine::{Catalogue, Diagnostic, Set};
use nav_store::git::{Repository, Stored};
use nav_store::sources::navigator::{CONFIG, Local};
use nav_store::sources::signatures::{self, MANIFEST};
use nav_store::sources::{Saved, WORKSPACE_FLOWS};
use nav_store::workspace::{DEFINITIONS, canonical};
use nav_store::{read_named, strays};
use nav_trust::team::{Bundle, Objection};
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::ui::findings::{Finding, sarif};
use crate::ui::{Tone, Ui, count};
use crate::warnings::{self, Warning, unread};

const CATALOGUE_BYTES: u64 = 32 << 20;
const CONFIG_BYTES: u64 = 1 << 20;

/// Check definitions and report every mistake; needs no git, trust, provider or home
#[derive(clap::Args)]
pub struct Args {
    /// Flow or workflow files, folders of them, or workspaces [default: this workspace and the global set]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check against this catalogue, as printed by `nav flows catalogue`
    #[arg(long, value_name = "FILE")]
    catalogue: Option<PathBuf>,
    /// Check this revision's set instead of the saved files
    #[arg(long, value_name = "REV", conflicts_with_all = ["paths", "staged"])]
    rev: Option<String>,
    /// Check the set that is staged for the next commit
    #[arg(long, conflicts_with = "paths")]
    staged: bool,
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
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

/// Sets, each with what its paths are relative to.
#[derive(Default)]
struct Checked {
    sets: Vec<(PathBuf, Set)>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct Report {
    valid: bool,
    flows: usize,
    workflows: usize,
    diagnostics: Vec<Diagnostic>,
    warnings: Vec<String>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let format = if args.json { Format::Json } else { args.format };
    let given = args.catalogue.as_ref().map(|path| read_catalogue(ui, context, path, format));
    let given = given.transpose()?;
    let catalogue = given.as_ref().unwrap_or(&context.catalogue);
    let checked = if args.staged || args.rev.is_some() {
        let repository = Repository::open(context.workspace())?;
        let stored = match &args.rev {
            Some(revision) => repository.at(repository.resolve(revision)?)?,
            None => repository.staged()?,
        };
        in_git(context, &stored, catalogue)?
    } else if args.paths.is_empty() {
        let root = &context.workspace().root;
        // A given catalogue describes a project's host. The user's own flows are nav's to run.
        let (saved, global) = (Saved::workspace(root).load(catalogue), context.saved_global());
        let mut warnings = warnings::of_saved(context, &saved, &global);
        warnings.extend(broken_manifest(root, signatures::saved(root)));
        let local = Local::read(context.workspace(), &saved).set;
        let sets = [(root.as_path(), saved), (root, local), (context.global_base(), global)];
        let sets = sets.map(|(base, set)| (base.to_owned(), set)).into();
        Checked { sets, warnings }
    } else {
        let mut checked = Checked::default();
        for path in &args.paths {
            let (saved, strays) = find(context, path)?;
            checked.add(saved, catalogue, strays);
        }
        // Files that are named by themselves may be meant for this workspace.
        let is_whole = |(base, _): &(PathBuf, Set)| base.join(DEFINITIONS).exists();
        let here = (!checked.sets.iter().all(is_whole)).then(|| context.saved());
        checked.check_phases(context, here.as_ref());
        checked
    };
    checked.print(ui, context, format)?;
    checked.conclude()
}

/// Checks a set that git holds, and speaks only of what is wrong.
pub fn quietly(ui: &Ui, context: &Context, stored: &Stored<'_>) -> Result {
    let checked = in_git(context, stored, &context.catalogue)?;
    checked.tell_faults(ui, context);
    checked.conclude()
}

fn in_git(context: &Context, stored: &Stored<'_>, catalogue: &Catalogue) -> Result<Checked> {
    let (root, saved) = (&context.workspace().root, stored.saved()?);
    let mut warnings = unread(context, stored.strays(&saved.files)?, &root.join(WORKSPACE_FLOWS));
    warnings.extend(broken_manifest(root, stored.signatures()?));
    let mut checked = Checked::default();
    checked.add(saved, catalogue, warnings);
    checked.check_phases(context, None);
    Ok(checked)
}

/// The set is sound without its manifest, but no signature can count.
fn broken_manifest(root: &Path, bundle: Option<Bundle>) -> Option<Warning> {
    let Err(Objection::Manifest(predicate)) = bundle?.release() else { return None };
    Some(Warning { path: root.join(MANIFEST), code: "manifest".into(), start: None, predicate })
}

impl Checked {
    fn add(&mut self, saved: Saved, catalogue: &Catalogue, warnings: Vec<Warning>) {
        let (base, set) = (saved.base.clone(), saved.load(catalogue));
        self.warnings.extend(warnings.into_iter().chain(warnings::of_set(&base, &set)));
        self.sets.push((base, set));
    }

    /// Against the workflows of all its sets, the global ones and any `more`.
    fn check_phases(&mut self, context: &Context, more: Option<&Set>) {
        let global = context.saved_global();
        let known: Vec<_> =
            self.sets.iter().map(|(_, set)| set).chain([&global]).chain(more).collect();
        for (base, set) in &self.sets {
            self.warnings.extend(warnings::unknown_phases(base, set, &known));
        }
    }

    /// Each with its file's path and content.
    fn mistakes(&self) -> impl Iterator<Item = (PathBuf, &[u8], &Diagnostic)> {
        self.sets.iter().flat_map(|(base, set)| {
            set.diagnostics.iter().map(|diagnostic| {
                let source = set.files.get(&diagnostic.file).map_or(&[][..], Vec::as_slice);
                (base.join(&diagnostic.file), source, diagnostic)
            })
        })
    }

    fn print(&self, ui: &Ui, context: &Context, format: Format) -> Result {
        let flows = self.sets.iter().map(|(_, set)| set.members.len()).sum();
        let workflows = self.sets.iter().map(|(_, set)| set.workflows.len()).sum();
        let valid = self.mistakes().next().is_none();
        let findings = || -> Vec<Finding> {
            let root = &context.workspace().root;
            let errors =
                self.mistakes().map(|(path, text, it)| Finding::error(root, &path, text, it));
            errors.chain(self.warnings.iter().map(|it| Finding::warning(root, it))).collect()
        };
        match format {
            Format::Text => self.tell_faults(ui, context),
            Format::Github => findings().iter().for_each(|finding| ui.say(finding.annotation())),
            Format::Sarif => return ui.json(&sarif(&findings())),
            Format::Json => {
                let placed = |(path, _, own): (PathBuf, _, &Diagnostic)| Diagnostic {
                    file: context.shown(&path),
                    ..own.clone()
                };
                let diagnostics = self.mistakes().map(placed).collect();
                let warnings = self.warnings.iter().map(|warning| warning.text(context)).collect();
                return ui.json(&Report { valid, flows, workflows, diagnostics, warnings });
            }
        }
        match (valid, flows) {
            (true, _) if workflows > 0 => {
                let (flows, workflows) = (count(flows, "flow"), count(workflows, "workflow"));
                ui.say(Tone::Good.paint(format!("{flows} and {workflows} valid.")));
            }
            (true, 0) => ui.say("There are no flows to validate."),
            (true, _) => ui.say(Tone::Good.paint(format!("{} valid.", count(flows, "flow")))),
            (false, _) => {}
        }
        Ok(())
    }

    fn tell_faults(&self, ui: &Ui, context: &Context) {
        self.sets.iter().for_each(|(base, set)| ui.mistakes(context, base, set));
        self.warnings.iter().for_each(|warning| ui.warn(warning.text(context)));
    }

    fn conclude(&self) -> Result {
        match self.mistakes().count() {
            0 => Ok(()),
            errors => Err(CommandError::failed(format!("found {}", count(errors, "mistake")))),
        }
    }
}

fn read_catalogue(ui: &Ui, context: &Context, path: &Path, format: Format) -> Result<Catalogue> {
    let (name, bytes) = (path.display().to_string(), read_named(path, CATALOGUE_BYTES)?);
    let diagnostics = match Catalogue::from_json(&name, &bytes) {
        Ok(catalogue) => return Ok(catalogue),
        Err(diagnostics) => diagnostics,
    };
    let file = Set { files: [(name.clone(), bytes)].into(), diagnostics, ..Set::default() };
    Checked { sets: vec![(context.dir.clone(), file)], warnings: vec![] }
        .print(ui, context, format)?;
    Err(CommandError::failed(format!("{name} is not a valid catalogue"))
        .advise("`nav flows catalogue` prints one"))
}

/// The set that `path` names, and warnings of what in it is not read.
fn find(context: &Context, given: &Path) -> Result<(Saved, Vec<Warning>)> {
    let path = context.dir.join(given);
    let metadata = path.metadata().map_err(|error| {
        CommandError::failed(format!("cannot read {}: {error}", given.display()))
    })?;
    if let Some(root) = path.ancestors().nth(2).filter(|_| path.ends_with(CONFIG)) {
        let config = (CONFIG.to_owned(), normalise(&read_named(&path, CONFIG_BYTES)?));
        return Ok((Saved::draft(&canonical(root), [config].into()), Vec::new()));
    }
    if !metadata.is_dir() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !name.ends_with(".toml") && !name.ends_with(".yaml") {
            let message = format!(
                "{} is not read: the name must end in .toml, or .yaml for workflows",
                given.display()
            );
            return Err(CommandError::failed(message));
        }
        let folder = canonical(path.parent().unwrap_or(&path));
        return Ok((Saved::loose(&folder, Some(&name), context.home()), Vec::new()));
    }
    let path = canonical(&path);
    let root = if path.ends_with(DEFINITIONS) { path.parent().unwrap_or(&path) } else { &path };
    if root.join(DEFINITIONS).exists() {
        let saved = Saved::workspace(root);
        let strays = strays::in_workspace(root, root, &saved.files);
        return Ok((saved, unread(context, strays, &root.join(WORKSPACE_FLOWS))));
    }
    let saved = Saved::loose(&path, None, context.home());
    let strays = strays::under(&path, &saved.files);
    Ok((saved, unread(context, strays, &path)))
}
