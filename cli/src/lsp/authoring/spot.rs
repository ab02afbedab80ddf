//! Answers the requests about one position in a definition.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use lsp_types::{
    CompletionItem, CompletionItemTextEdit, Contents, Documentation, Hover, Location,
    MarkupContent, MarkupKind, WorkspaceEdit,
};
use nav_engine::definition;

use super::name::{Cursor, Declaration, Name, Slot};
use super::outline::{CURSOR, Outline, Role};
use super::{Authoring, Kind, cases, flow, rename, shape, workflow};
use crate::lsp::text::Text;
use crate::ui::escape_lines;

pub struct Spot<'a> {
    pub(super) authoring: Authoring<'a>,
    pub(super) kind: Kind,
    pub(super) path: &'a Path,
    pub(super) text: &'a Text,
    pub(super) offset: usize,
}

impl Spot<'_> {
    pub fn completions(&self) -> Vec<CompletionItem> {
        let mut marked = self.text.as_str().to_owned();
        marked.insert(self.offset, CURSOR);
        let outline = self.kind.outline(&marked, Some(self.offset));
        let (Some(Slot { span, names }), Some(focus)) =
            (self.slot(&marked, &outline), &outline.focus)
        else {
            return Vec::new();
        };
        // Editors apply only an edit that holds the cursor.
        let span = span.start..span.end.saturating_sub(CURSOR.len_utf8()).max(self.offset);
        let siblings = outline.root.at(&focus.path[..focus.path.len().saturating_sub(1)]);
        let is_taken = |name: &Name| match focus.role {
            Role::Key => siblings.children.contains_key(&name.text),
            // A `[[header]]` is written again for each item.
            Role::Header => {
                let present = siblings.children.get(&name.text);
                present.is_some_and(|tree| !tree.children.contains_key("0"))
            }
            Role::Value => false,
        };
        let lacks_quotes =
            self.kind != Kind::Workflow && focus.role == Role::Value && !focus.word.is_quoted;
        // Editors narrow the list by the word after the last dot only.
        let typed = marked.get(span.start..self.offset).unwrap_or_default();
        let family = &typed[..typed.rfind('.').map_or(0, |dot| dot + 1)];
        let mut seen = HashSet::new();
        let fits = |it: &Name| {
            let is_meant = it.text.starts_with(family) && !it.text.contains(CURSOR);
            is_meant && !is_taken(it) && seen.insert(it.text.clone())
        };
        let item = |(rank, name): (usize, Name)| {
            let quote = if lacks_quotes && name.is_text { "\"" } else { "" };
            let edit = self.text.edit(span.clone(), &format!("{quote}{}{quote}", name.text));
            let about = Some(name.about.replace(CURSOR, "")).filter(|about| !about.is_empty());
            CompletionItem {
                label: name.text,
                kind: Some(name.icon),
                detail: Some(name.detail).filter(|detail| !detail.is_empty()),
                documentation: about.map(|about| Documentation::MarkupContent(markdown(&about))),
                sort_text: Some(format!("{rank:04}")),
                text_edit: Some(CompletionItemTextEdit::TextEdit(edit)),
                ..CompletionItem::default()
            }
        };
        names.into_iter().filter(fits).enumerate().map(item).collect()
    }

    pub fn hover(&self) -> Option<Hover> {
        let (span, Name { text, detail, about, .. }) = self.name()?;
        let detail = if detail.is_empty() { detail } else { format!(": {detail}") };
        let contents = markdown(format!("`{text}`{detail}\n\n{about}").trim_end());
        Some(Hover {
            contents: Contents::MarkupContent(contents),
            range: Some(self.text.range(span)),
        })
    }

    pub fn definition(&self) -> Option<Location> {
        let declared = self.name()?.1.declared?;
        let (path, text) = self.file_of(&declared)?;
        let kind = Kind::of(path, self.authoring.context);
        let span = kind.and_then(|kind| declared.span(&kind.outline(text.as_str(), None).root));
        Some(Location {
            uri: self.authoring.uri(path)?,
            range: text.range(span.unwrap_or_default()),
        })
    }

    /// The part of the text at the cursor that a rename would change.
    pub fn renamable(&self) -> Option<lsp_types::Range> {
        let (span, name) = self.name()?;
        name.declared.filter(rename::is_renamable)?;
        // In a reference, the name of its node or constant is the second part.
        let is_reference = self.kind == Kind::Flow && name.text.contains('.');
        let (family, own) = match name.text.split_once('.').filter(|_| is_reference) {
            Some((family, rest)) => (family.len() + 1, rest.split('.').next()?),
            None => (0, name.text.as_str()),
        };
        Some(self.text.range(span.start + family..span.start + family + own.len()))
    }

    /// The error says why it cannot be done.
    pub fn rename(&self, to: &str) -> Result<WorkspaceEdit, String> {
        let declared = self.name().and_then(|(_, name)| name.declared).filter(rename::is_renamable);
        let found = declared.as_ref().and_then(|it| Some((it, self.file_of(it)?)));
        let (declared, (path, text)) = found.ok_or("there is nothing here that can be renamed")?;
        let changes = self.authoring.rename(path, &text, declared, to)?;
        Ok(WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() })
    }

    fn file_of<'d>(&'d self, declared: &'d Declaration) -> Option<(&'d Path, Text)> {
        let path = declared.file.as_deref().unwrap_or(self.path);
        Some((path, self.authoring.read(path)?))
    }

    /// The name that stands at the cursor.
    fn name(&self) -> Option<(Range<usize>, Name)> {
        let text = self.text.as_str();
        let Slot { span, names } = self.slot(text, &self.kind.outline(text, Some(self.offset)))?;
        let name = names.into_iter().find(|name| name.text == text[span.clone()])?;
        Some((span, name))
    }

    fn slot(&self, text: &str, outline: &Outline) -> Option<Slot> {
        let catalogue = &self.authoring.context.catalogue;
        let (root, focus) = (&outline.root, outline.focus.as_ref()?);
        let cursor = Cursor { text, offset: self.offset, root, focus };
        let own = match self.kind {
            Kind::Flow => flow::slot(&cursor, self.path, catalogue),
            Kind::Test => {
                cases::slot(&cursor, &self.authoring.flows_under_test(self.path)?, catalogue)
            }
            Kind::Workflow => workflow::slot(&cursor),
        };
        let schema = || match self.kind {
            Kind::Flow => definition::schema(catalogue),
            Kind::Test => cases::schema(),
            Kind::Workflow => workflow::schema(),
        };
        Some(own.unwrap_or_else(|| shape::slot(&schema(), &cursor)))
    }
}

/// A definition's own text is shown here, so it is kept from adding images, links or HTML.
fn markdown(text: &str) -> MarkupContent {
    let mut value = String::new();
    for line in escape_lines(text).split_inclusive('\n') {
        let is_paired =
            line.matches('`').count() % 2 == 0 && !line.contains("``") && !line.contains("\\`");
        let mut is_code = false;
        for c in line.chars() {
            is_code ^= c == '`' && is_paired;
            if !is_code && (matches!(c, '[' | '<' | '\\') || (c == '`' && !is_paired)) {
                value.push('\\');
            }
            value.push(c);
        }
    }
    MarkupContent { kind: MarkupKind::Markdown, value }
}
