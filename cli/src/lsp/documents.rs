//! The files that the editor has open.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::TextDocumentContentChangeEvent as Change;
use lsp_types::TextDocumentItem;
use nav_store::workspace::canonical;
use url::Url;

use super::text::{READ_BYTES, Text};

/// The text of a larger file is not kept. It comes again with the next save.
const KEPT_BYTES: usize = 16 << 20;

pub struct Document {
    pub uri: Url,
    /// In its canonical folder, though it may itself be a link. `None` for what is no file.
    pub path: Option<PathBuf>,
    pub language: String,
    pub version: i32,
    kept: Option<Text>,
}

#[derive(Default)]
pub struct Documents(pub BTreeMap<Url, Document>);

impl Document {
    pub fn open(item: TextDocumentItem) -> Self {
        let path = item.uri.to_file_path().ok().filter(|_| item.uri.scheme() == "file");
        Self {
            path: path.and_then(|path| Some(canonical(path.parent()?).join(path.file_name()?))),
            uri: item.uri,
            language: item.language_id.into(),
            version: item.version,
            kept: keep(&item.text),
        }
    }

    /// `None` while the file is too large.
    pub fn text(&self) -> Option<&Text> {
        self.kept.as_ref().filter(|text| text.as_str().len() <= READ_BYTES)
    }

    pub fn is_as_on_disk(&self) -> bool {
        let both = self.path.as_deref().and_then(Text::on_disk).zip(self.text());
        both.is_some_and(|(saved, own)| saved.as_str() == own.as_str())
    }

    pub fn replace(&mut self, text: &str) {
        self.kept = keep(text);
    }

    pub fn change(&mut self, change: &Change) {
        match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => self.replace(&whole.text),
            Change::TextDocumentContentChangePartial(part) => {
                let fits = |text: &Text| text.as_str().len() + part.text.len() <= KEPT_BYTES;
                let text = self.kept.take().filter(fits);
                self.kept = text.map(|text| text.edited(part.range, &part.text));
            }
        }
    }
}

fn keep(text: &str) -> Option<Text> {
    (text.len() <= KEPT_BYTES).then(|| Text::new(text))
}

impl Documents {
    pub fn at(&self, path: &Path) -> Option<&Document> {
        self.0.values().find(|document| document.path.as_deref() == Some(path))
    }
}
