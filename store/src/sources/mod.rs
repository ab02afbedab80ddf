//! Reads the saved files of a set.
//!
//! Each file is read once. Those same bytes are then hashed, shown, parsed and stored, so nothing
//! can change between a check and its use.

mod conflicts;
pub mod navigator;
mod selection;
pub mod signatures;
pub(crate) mod source;

use std::path::{Path, PathBuf};

use nav_engine::diagnostic::Code;
use nav_engine::{Catalogue, Diagnostic, Files, Set};
use nav_trust::{Digest, Manifest};

use self::selection::Selection;
use self::source::{Disk, Source};
use crate::Home;
use crate::files::Links;

pub const WORKSPACE_FLOWS: &str = ".withnav/flows";
pub const GLOBAL_FLOWS: &str = "flows";
pub const WORKSPACE_WORKFLOWS: &str = ".withnav/workflows";
pub const GLOBAL_WORKFLOWS: &str = "workflows";
/// The built-in flow that keeps agents away from `nav`. A repository must not be able to replace it.
pub const PROTECTION: &str = "protect-nav";
/// The entries at the top of a workspace that hold all of its set.
pub(crate) const TOP_FOLDERS: [&str; 2] = [".agent", crate::workspace::DEFINITIONS];

/// A set as it is saved, not yet parsed.
#[derive(Clone, Debug)]
pub struct Saved {
    /// What the paths in `files` are relative to.
    pub base: PathBuf,
    pub files: Files,
    /// Files that belong to the set but could not be taken into it.
    pub refused: Vec<Diagnostic>,
}

impl Saved {
    /// A symlink could bring in bytes from outside the repository, so a workspace may use none.
    pub fn workspace(root: &Path) -> Self {
        Self::workspace_in(&Disk::strict(root), root)
    }

    pub(crate) fn workspace_in(source: &dyn Source, root: &Path) -> Self {
        let mut selection = Selection::new(source);
        selection.add_flows(WORKSPACE_FLOWS);
        selection.add_folder(WORKSPACE_WORKFLOWS, ".yaml");
        selection.add_if_present(navigator::CONFIG);
        selection.finish(root)
    }

    /// The user's own set may use symlinks, as dotfile managers do.
    pub fn global(home: &Home) -> Self {
        let disk = Disk { base: &home.config, links: Links::Follow };
        let mut selection = Selection::new(&disk);
        selection.add_flows(GLOBAL_FLOWS);
        selection.add_folder(GLOBAL_WORKFLOWS, ".yaml");
        selection.finish(&home.config)
    }

    /// The flow files in `folder`: all, or only the one called `only`.
    pub fn loose(folder: &Path, only: Option<&str>, home: Option<&Home>) -> Self {
        let is_global = home.is_some_and(|home| folder.starts_with(&home.config));
        let disk =
            Disk { base: folder, links: if is_global { Links::Follow } else { Links::Refuse } };
        let mut selection = Selection::new(&disk);
        match only {
            Some(name) => selection.add_file(name),
            None if folder.ends_with(GLOBAL_WORKFLOWS) => selection.add_folder("", ".yaml"),
            None => selection.add_folder("", ".toml"),
        }
        selection.add_templates();
        selection.finish(folder)
    }

    /// Files that are not on disk, or not yet.
    pub fn draft(base: &Path, files: Files) -> Self {
        Self { base: base.to_owned(), files, refused: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.refused.is_empty()
    }

    pub fn digest(&self) -> Digest {
        Manifest::of(&self.files).digest()
    }

    pub fn load(self, catalogue: &Catalogue) -> Set {
        let mut set = Set::load(self.files, catalogue);
        if let Some(config) = set.files.get(navigator::CONFIG).cloned() {
            navigator::Checked::of(navigator::CONFIG, &config).report(&mut set);
        }
        for found in set.files.iter().filter_map(|(path, bytes)| conflicts::conflict(path, bytes)) {
            // Whatever else is wrong with the file follows from that.
            set.diagnostics.retain(|other| other.file != found.file);
            set.diagnostics.push(found);
        }
        set.diagnostics.splice(..0, self.refused);
        if let Some(member) = set.member(PROTECTION)
            && self.base.join(&member.path).parent().is_some_and(|at| at.ends_with(WORKSPACE_FLOWS))
        {
            let message = format!("only a global flow can replace the built-in `{PROTECTION}`");
            let refusal = Diagnostic::in_file(&member.path, Code::Schema, message);
            set.diagnostics.push(refusal.with_hint("give this flow another name"));
        }
        set
    }
}
