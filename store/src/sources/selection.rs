//! Which files belong to a set. The rules are the same wherever it is read from.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use nav_engine::diagnostic::Code;
use nav_engine::set::{flow_name, normalise, sibling, templates_named};
use nav_engine::{Diagnostic, Files};

use super::Saved;
use super::source::{Source, is_listed, join};

/// These stop the reading of something that cannot be a set. The format's own limits are lower.
pub(super) const LARGEST_FILE: u64 = 1 << 20;
const LARGEST_SET: usize = 64 << 20;
pub(super) const MOST_FILES: usize = 2048;

pub(super) struct Selection<'s> {
    source: &'s dyn Source,
    files: Files,
    refused: Vec<Diagnostic>,
    bytes: usize,
}

impl<'s> Selection<'s> {
    pub fn new(source: &'s dyn Source) -> Self {
        Self { source, files: Files::new(), refused: Vec::new(), bytes: 0 }
    }

    pub fn finish(self, base: &Path) -> Saved {
        Saved { base: base.to_owned(), files: self.files, refused: self.refused }
    }

    pub fn add_flows(&mut self, folder: &str) {
        self.add_folder(folder, ".toml");
        self.add_templates();
    }

    pub fn add_folder(&mut self, folder: &str, extension: &str) {
        if self.refuse_detour(folder) {
            return;
        }
        let names = self.source.names(folder).unwrap_or_else(|error| {
            self.refuse(folder, Code::Parse, format!("cannot list the folder: {error}"));
            Vec::new()
        });
        for name in names.iter().filter(|name| is_listed(name, extension)) {
            let path = join(folder, name);
            if self.files.len() >= MOST_FILES || self.bytes > LARGEST_SET {
                let message =
                    format!("a set holds at most {MOST_FILES} files and {LARGEST_SET} bytes");
                return self.refuse(&path, Code::Limit, message);
            }
            self.add_file(&path);
        }
    }

    /// A template that is missing is left for the flow that names it to report.
    pub fn add_templates(&mut self) {
        let flows = self.files.iter().filter(|(path, _)| flow_name(path).is_some());
        let named = flows.flat_map(|(path, flow)| {
            templates_named(flow).into_iter().map(move |name| sibling(path, &name))
        });
        for path in named.collect::<BTreeSet<_>>() {
            if !self.files.contains_key(&path) && self.bytes <= LARGEST_SET {
                self.add_if_present(&path);
            }
        }
    }

    pub fn add_if_present(&mut self, path: &str) {
        if self.source.kind(path).is_some() && !self.refuse_detour(path) {
            self.add_file(path);
        }
    }

    pub fn add_file(&mut self, path: &str) {
        match self.source.read(path, LARGEST_FILE) {
            Ok(bytes) => {
                self.bytes += bytes.len();
                self.files.insert(path.to_owned(), normalise(&bytes));
            }
            Err(_) if self.refuse_detour(path) => {}
            Err(error) => {
                let is_limit = error.kind() == io::ErrorKind::FileTooLarge;
                let code = if is_limit { Code::Limit } else { Code::Parse };
                self.refuse(path, code, format!("cannot read the file: {error}"));
            }
        }
    }

    /// Whether `path` is refused for how it is reached.
    fn refuse_detour(&mut self, path: &str) -> bool {
        let Some((step, kind)) = self.source.detour(path) else { return false };
        if self.refused.iter().all(|earlier| earlier.file != step) {
            let message = format!("a workspace set cannot use a {kind}");
            let hint = format!("replace the {kind} with a copy of what it points to");
            self.refused.push(Diagnostic::in_file(step, Code::Schema, message).with_hint(hint));
        }
        true
    }

    fn refuse(&mut self, path: &str, code: Code, message: String) {
        self.refused.push(Diagnostic::in_file(path, code, message));
    }
}
