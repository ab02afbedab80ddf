//! Reads the saved files of a set.
//!
//! Each file is read once. Those same bytes are then hashed, shown, parsed and stored, so nothing
//! can change between a check and its use.

use std::io;
use std::path::{Path, PathBuf};

use nav_engine::diagnostic::Code;
use nav_engine::set::{flow_name, normalise, sibling, templates_named};
use nav_engine::{Catalogue, Diagnostic, Files, Set};
use nav_trust::{Digest, Manifest};

use crate::Home;
use crate::files::{self, Links};

pub const WORKSPACE_FLOWS: &str = ".withnav/flows";
pub const GLOBAL_FLOWS: &str = "flows";
/// The built-in flow that keeps agents away from `nav`. A repository must not be able to replace it.
pub const PROTECTION: &str = "protect-nav";
const NAVIGATOR_CONFIG: &str = ".agent/.nav-config.json";

/// These stop the reading of something that cannot be a set. The format's own limits are lower.
const LARGEST_FILE: u64 = 1 << 20;
const LARGEST_SET: usize = 64 << 20;
const MOST_FILES: usize = 2048;

/// A set as it is saved, not yet parsed.
#[derive(Clone, Debug)]
pub struct Saved {
    /// What the paths in `files` are relative to.
    pub base: PathBuf,
    pub files: Files,
    /// Files that belong to the set but could not be taken into it.
    pub refused: Vec<Diagnostic>,
    links: Links,
    bytes: usize,
}

impl Saved {
    /// A symlink could bring in bytes from outside the repository, so a workspace may use none.
    pub fn workspace(root: &Path) -> Self {
        let mut saved = Self::new(root, Links::Refuse);
        saved.add_flows(WORKSPACE_FLOWS);
        saved.add_folder(".withnav/workflows", ".yaml");
        if root.join(NAVIGATOR_CONFIG).symlink_metadata().is_ok() && saved.may_enter(".agent") {
            saved.add_file(NAVIGATOR_CONFIG);
        }
        saved
    }

    /// The user's own set may use symlinks, as dotfile managers do.
    pub fn global(home: &Home) -> Self {
        let mut saved = Self::new(&home.config, Links::Follow);
        saved.add_flows(GLOBAL_FLOWS);
        saved.add_folder("workflows", ".yaml");
        saved
    }

    /// The flow files in `folder`: all, or only the one called `only`.
    pub fn loose(folder: &Path, only: Option<&str>, home: Option<&Home>) -> Self {
        let is_global = home.is_some_and(|home| folder.starts_with(&home.config));
        let mut saved = Self::new(folder, if is_global { Links::Follow } else { Links::Refuse });
        match only {
            Some(name) => saved.add_file(name),
            None => saved.add_folder("", ".toml"),
        }
        saved.add_templates();
        saved
    }

    /// Files that are not on disk, or not yet.
    pub fn draft(base: &Path, files: Files) -> Self {
        Self { files, ..Self::new(base, Links::Refuse) }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.refused.is_empty()
    }

    pub fn digest(&self) -> Digest {
        Manifest::of(&self.files).digest()
    }

    pub fn load(self, catalogue: &Catalogue) -> Set {
        let mut set = Set::load(self.files, catalogue);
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

    fn new(base: &Path, links: Links) -> Self {
        Self { base: base.to_owned(), files: Files::new(), refused: Vec::new(), links, bytes: 0 }
    }

    fn add_flows(&mut self, folder: &str) {
        self.add_folder(folder, ".toml");
        self.add_templates();
    }

    fn add_folder(&mut self, folder: &str, extension: &str) {
        if !self.may_enter(folder) {
            return;
        }
        let names = files::names_in(&self.base.join(folder)).unwrap_or_else(|error| {
            self.refuse(folder, Code::Parse, format!("cannot list the folder: {error}"));
            Vec::new()
        });
        // Editors and file managers leave hidden files such as `.#guard.toml` beside real ones.
        for name in names.iter().filter(|name| name.ends_with(extension) && !name.starts_with('.'))
        {
            let path = format!("{folder}/{name}");
            let path = path.trim_start_matches('/');
            if self.files.len() >= MOST_FILES || self.bytes > LARGEST_SET {
                let message =
                    format!("a set holds at most {MOST_FILES} files and {LARGEST_SET} bytes");
                return self.refuse(path, Code::Limit, message);
            }
            self.add_file(path);
        }
    }

    /// A template that is missing is left for the flow that names it to report.
    fn add_templates(&mut self) {
        let flows = self.files.iter().filter(|(path, _)| flow_name(path).is_some());
        let named = flows.flat_map(|(path, flow)| {
            templates_named(flow).into_iter().map(move |name| sibling(path, &name))
        });
        for path in named.collect::<std::collections::BTreeSet<_>>() {
            let exists = self.base.join(&path).symlink_metadata().is_ok();
            if exists && !self.files.contains_key(&path) && self.bytes <= LARGEST_SET {
                self.add_file(&path);
            }
        }
    }

    fn may_enter(&mut self, folder: &str) -> bool {
        let mut steps = Path::new(folder).ancestors().filter(|step| !step.as_os_str().is_empty());
        let link =
            steps.find(|step| self.links == Links::Refuse && self.base.join(step).is_symlink());
        link.inspect(|link| self.refuse_link(&link.to_string_lossy())).is_none()
    }

    fn add_file(&mut self, path: &str) {
        let full = self.base.join(path);
        match files::read(&full, self.links, LARGEST_FILE) {
            Ok((bytes, _)) => {
                self.bytes += bytes.len();
                self.files.insert(path.to_owned(), normalise(&bytes));
            }
            Err(_) if self.links == Links::Refuse && full.is_symlink() => self.refuse_link(path),
            Err(error) => {
                let is_limit = error.kind() == io::ErrorKind::FileTooLarge;
                let code = if is_limit { Code::Limit } else { Code::Parse };
                self.refuse(path, code, format!("cannot read the file: {error}"));
            }
        }
    }

    fn refuse_link(&mut self, path: &str) {
        if self.refused.iter().all(|earlier| earlier.file != path) {
            let refusal =
                Diagnostic::in_file(path, Code::Schema, "a workspace set cannot use a symlink");
            self.refused
                .push(refusal.with_hint("replace the link with a copy of what it points to"));
        }
    }

    fn refuse(&mut self, path: &str, code: Code, message: String) {
        self.refused.push(Diagnostic::in_file(path, code, message));
    }
}
