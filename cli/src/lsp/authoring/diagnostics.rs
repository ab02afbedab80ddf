//! The validator's own diagnostics, for a file as the editor has it.

use std::path::Path;

use lsp_types::DiagnosticSeverity as Severity;
use nav_engine::definition::OLD_SPELLING;
use nav_engine::set::templates_named;
use nav_engine::{Diagnostic, Set};
use nav_store::sources::Saved;

use super::{Authoring, Kind, names_in};
use crate::lsp::documents::Document;
use crate::lsp::text::{READ_BYTES, Text};
use crate::lsp::transport::diagnostic;
use crate::testing::TestFile;
use crate::warnings;

/// Editors slow down when they are given many more.
const MOST_SHOWN: usize = 200;

impl Authoring<'_> {
    /// `None` for a file that is no definition.
    pub fn diagnostics(self, document: &Document) -> Option<Vec<lsp_types::Diagnostic>> {
        let path = document.path.as_deref()?;
        let (kind, name) = (Kind::of(path, self.context)?, path.file_name()?.to_str()?);
        let Some(text) = document.text() else {
            let message = format!("the file is over the limit of {READ_BYTES} bytes");
            return Some(vec![diagnostic(Default::default(), Severity::Error, "limit", &message)]);
        };
        let (errors, mut warnings) = match kind {
            Kind::Test => (self.check_tests(path, name, text)?, Vec::new()),
            Kind::Flow | Kind::Workflow => {
                let set = self.load(kind, path, text)?;
                let warnings = warnings_of(&set, name, text);
                // What is wrong with a template is a mistake of the flow that names it.
                let is_own = |it: &Diagnostic| it.file == name || kind == Kind::Flow;
                (set.diagnostics.into_iter().filter(is_own).collect(), warnings)
            }
        };
        let errors = errors.iter().map(|it| placed(it, name, text, Severity::Error));
        warnings.splice(..0, errors.take(MOST_SHOWN));
        warnings.truncate(MOST_SHOWN);
        Some(warnings)
    }

    /// A flow with its templates, or a file of workflows with the others, whose ids it must not take.
    pub(super) fn load(self, kind: Kind, path: &Path, text: &Text) -> Option<Set> {
        let (folder, name, home) =
            (path.parent()?, path.file_name()?.to_str()?, self.context.home());
        let others = match kind {
            Kind::Flow => templates_named(text.as_str().as_bytes()),
            _ => names_in(folder, ".yaml"),
        };
        let mut saved = Saved::draft(folder, Default::default());
        for other in others.iter().filter(|other| folder.join(other).symlink_metadata().is_ok()) {
            let read = Saved::loose(folder, Some(other), home);
            saved.files.extend(read.files);
            saved.refused.extend(read.refused);
        }
        let mut saved =
            self.with_buffers(saved, |path| others.iter().any(|it| folder.join(it) == path));
        saved.files.insert(name.to_owned(), text.as_str().into());
        Some(saved.load(&self.context.catalogue))
    }

    fn check_tests(self, path: &Path, name: &str, text: &Text) -> Option<Vec<Diagnostic>> {
        let (flows, bytes) = (self.flows_under_test(path)?, text.as_str().as_bytes());
        let sets = [&flows.saved, &flows.builtins];
        Some(TestFile::read(name, bytes, &sets, &self.context.catalogue).err().unwrap_or_default())
    }
}

fn warnings_of(set: &Set, name: &str, text: &Text) -> Vec<lsp_types::Diagnostic> {
    let own = set.warnings.iter().filter(|warning| warning.file == name);
    let own = own.map(|warning| placed(warning, name, text, Severity::Warning));
    let deprecated = warnings::of_set(Path::new(""), set).filter(|it| it.code == "deprecated");
    let deprecated = deprecated.flat_map(|warning| {
        text.as_str().match_indices(OLD_SPELLING).map(move |(at, spelling)| {
            let (range, message) = (text.range(at..at + spelling.len()), &warning.predicate);
            diagnostic(range, Severity::Warning, &warning.code, &format!("the flow {message}"))
        })
    });
    own.chain(deprecated).collect()
}

/// A mistake with no place in the file called `name` is put on its first line.
fn placed(
    found: &Diagnostic,
    name: &str,
    text: &Text,
    severity: Severity,
) -> lsp_types::Diagnostic {
    let is_own = found.file == name;
    let span = found.span.clone().filter(|_| is_own).unwrap_or_else(|| text.span_of_lines(0..1));
    let file = if is_own { String::new() } else { format!("{}: ", found.file) };
    let hint = found.hint.iter().map(|hint| format!("\n{hint}")).collect::<String>();
    let message = format!("{file}{}{hint}", found.message);
    diagnostic(text.range(span), severity, &found.code.to_string(), &message)
}
