use std::path::{Path, PathBuf};

use nav_engine::{Catalogue, Diagnostic, Set};
use nav_store::sources::{Saved, WORKSPACE_FLOWS};
use nav_store::workspace::{DEFINITIONS, canonical};
use nav_store::{read_named, strays};
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::survey::{misplaced, old_spellings, unread};
use crate::ui::{Tone, Ui, count};

const CATALOGUE_BYTES: u64 = 32 << 20;

/// Check definitions and report every mistake; needs no git, trust, provider or home
#[derive(clap::Args)]
pub struct Args {
    /// Flow files, folders of them, or workspaces [default: this workspace and the global set]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check against this catalogue, as printed by `nav flows catalogue`
    #[arg(long, value_name = "FILE")]
    catalogue: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    valid: bool,
    flows: usize,
    diagnostics: Vec<Diagnostic>,
    warnings: Vec<String>,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let given = args.catalogue.as_deref().map(|path| read_catalogue(ui, path)).transpose()?;
    let catalogue = given.as_ref().unwrap_or(&context.catalogue);
    let (mut sets, mut warnings) = (Vec::new(), Vec::new());
    if args.paths.is_empty() {
        let root = &context.workspace().root;
        // A given catalogue describes a project's host. The user's own flows are nav's to run.
        let (saved, global) = (Saved::workspace(root).load(catalogue), context.saved_global());
        warnings = misplaced(context, &saved, &global);
        sets.extend([(root.clone(), saved), (context.global_base().to_owned(), global)]);
    }
    for path in &args.paths {
        let (saved, strays) = find(context, path)?;
        warnings.extend(strays);
        sets.push((saved.base.clone(), saved.load(catalogue)));
    }
    warnings.extend(sets.iter().flat_map(|(_, set)| old_spellings(set)));

    let placed = |(base, set): &(PathBuf, Set)| -> Vec<Diagnostic> {
        let file = |diagnostic: &Diagnostic| context.shown(&base.join(&diagnostic.file));
        set.diagnostics.iter().map(|own| Diagnostic { file: file(own), ..own.clone() }).collect()
    };
    let diagnostics: Vec<_> = sets.iter().flat_map(placed).collect();
    let flows = sets.iter().map(|(_, set)| set.members.len()).sum();
    let report = Report { valid: diagnostics.is_empty(), flows, diagnostics, warnings };
    if args.json {
        ui.json(&report)?;
    } else {
        sets.iter().for_each(|(base, set)| ui.mistakes(context, base, set));
        report.warnings.iter().for_each(|warning| ui.warn(warning));
        match (report.valid, flows) {
            (true, 0) => ui.say("There are no flows to validate."),
            (true, _) => ui.say(Tone::Good.paint(format!("{} valid.", count(flows, "flow")))),
            (false, _) => {}
        }
    }
    match report.diagnostics.len() {
        0 => Ok(()),
        errors => Err(CommandError::failed(format!("found {}", count(errors, "mistake")))),
    }
}

fn read_catalogue(ui: &Ui, path: &Path) -> Result<Catalogue> {
    let (name, bytes) = (path.display().to_string(), read_named(path, CATALOGUE_BYTES)?);
    Catalogue::from_json(&name, &bytes).map_err(|diagnostics| {
        diagnostics.iter().for_each(|diagnostic| ui.diagnostic(&name, &bytes, diagnostic));
        CommandError::failed(format!("{name} is not a valid catalogue"))
            .advise("`nav flows catalogue` prints one")
    })
}

/// The set that `path` names, and warnings of what in it is not read.
fn find(context: &Context, given: &Path) -> Result<(Saved, Vec<String>)> {
    let path = context.dir.join(given);
    let metadata = path.metadata().map_err(|error| {
        CommandError::failed(format!("cannot read {}: {error}", given.display()))
    })?;
    if !metadata.is_dir() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !name.ends_with(".toml") {
            let message =
                format!("{} is not read as a flow: the name must end in .toml", given.display());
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
        return Ok((saved, unread(context, strays, root.join(WORKSPACE_FLOWS))));
    }
    let saved = Saved::loose(&path, None, context.home());
    let strays = strays::under(&path, &path, &saved.files);
    Ok((saved, unread(context, strays, path)))
}
