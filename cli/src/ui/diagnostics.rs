//! Shows mistakes in definitions, underlined in their source.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use nav_engine::{Diagnostic, Set};

use super::text::escape;
use super::{Ui, escape_lines};
use crate::context::Context;

impl Ui {
    /// Every mistake in a set whose paths are relative to `base`.
    pub fn mistakes(&self, context: &Context, base: &Path, set: &Set) {
        for diagnostic in &set.diagnostics {
            let source = set.files.get(&diagnostic.file).map_or(&[][..], Vec::as_slice);
            self.diagnostic(&context.shown(&base.join(&diagnostic.file)), source, diagnostic);
        }
    }

    pub fn diagnostic(&self, path: &str, source: &[u8], diagnostic: &Diagnostic) {
        let one_line = |text| escape(text, |_| false);
        let (path, source) = (one_line(path), str::from_utf8(source).unwrap_or_default());
        let title = Level::ERROR.primary_title(one_line(&diagnostic.message));
        let group = Group::with_title(title.id(diagnostic.code.to_string()));
        let mut group = match diagnostic.span.clone().filter(|span| span.end <= source.len()) {
            Some(span) => {
                // Escaping changes lengths, so the span is measured again.
                let parts = [&source[..span.start], &source[span.clone()], &source[span.end..]];
                let parts = parts.map(escape_lines);
                let span = parts[0].len()..parts[0].len() + parts[1].len();
                let snippet = Snippet::source(parts.concat()).path(path);
                group.element(snippet.annotation(AnnotationKind::Primary.span(span)))
            }
            None => group.element(Origin::path(path)),
        };
        if let Some(hint) = &diagnostic.hint {
            group = group.element(Level::HELP.message(one_line(hint)));
        }
        self.stderr(&(Renderer::styled().render(&[group]) + "\n\n"));
    }
}
