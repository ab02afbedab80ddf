//! What is known of one open file beyond its text.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use lsp_types::{Position, Range};
use serde::{Deserialize, Serialize};
use url::Url;

use super::remarks::{Placement, Remarks, common_start};
use crate::lsp::SOURCE;
use crate::lsp::documents::Document;
use crate::lsp::text::Text;

/// Other servers publish on every keystroke, so `diagnostics` waits for them to rest.
const DIAGNOSTICS_REST: Duration = Duration::from_millis(300);
const MOST_DIAGNOSTICS: usize = 100;

/// The parameters of `nav/editorState`. What is left out stays as it was.
#[derive(Deserialize)]
pub struct EditorState {
    pub uri: Url,
    pub cursor: Option<Position>,
    /// Empty for no selection.
    selection: Option<String>,
    diagnostics: Option<Vec<Finding>>,
}

/// A diagnostic of another server's.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub message: String,
    #[serde(default = "error")]
    pub severity: u8,
    pub range: Range,
    #[serde(default, skip_serializing)]
    source: Option<String>,
}

pub const fn error() -> u8 {
    1
}

/// Shared by the events of one version of a file, and set once a newer edit exists.
#[derive(Clone, Default)]
pub struct Withdrawal(Arc<AtomicBool>);

impl Withdrawal {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// What the editor has sent about a file. Each is `None` until it does.
#[derive(Clone, Default)]
pub struct Sent {
    pub cursor: Option<Position>,
    pub selection: Option<String>,
    pub diagnostics: Option<Vec<Finding>>,
}

pub struct Watch {
    pub idle_at: Option<Instant>,
    pub diagnostics_at: Option<Instant>,
    pub remarks: Remarks,
    /// The text when it was last saved or opened.
    saved: String,
    withdrawal: Withdrawal,
    edited_line: Option<usize>,
    sent: Sent,
    /// The calls for help that have had their remark.
    answered: BTreeSet<String>,
}

/// A file at the moment of an event, for another thread to work on.
pub struct Snapshot {
    pub uri: Url,
    pub path: PathBuf,
    pub language: String,
    pub version: i32,
    pub saved: String,
    pub text: String,
    /// Where the Captain last typed or, failing that, the cursor.
    pub line: usize,
    pub sent: Sent,
    pub answered: BTreeSet<String>,
    pub withdrawal: Withdrawal,
}

impl Watch {
    pub fn of(document: &Document) -> Self {
        Self {
            idle_at: None,
            diagnostics_at: None,
            remarks: Remarks::default(),
            saved: document.text().map(Text::as_str).unwrap_or_default().to_owned(),
            withdrawal: Withdrawal::default(),
            edited_line: None,
            sent: Sent::default(),
            answered: BTreeSet::new(),
        }
    }

    pub fn withdraw(&mut self) {
        std::mem::take(&mut self.withdrawal).0.store(true, Ordering::SeqCst);
    }

    pub fn edited(&mut self, before: &str, after: Option<&Text>, idle_after: Duration) {
        self.withdraw();
        let now = Instant::now();
        self.idle_at = Some(now + idle_after);
        self.diagnostics_at = self.diagnostics_at.map(|_| now + DIAGNOSTICS_REST);
        self.remarks.follow(before, after.map(Text::as_str).unwrap_or_default());
        self.edited_line =
            after.map(|it| it.position(common_start(before, it.as_str())).line as usize);
    }

    /// Takes the text as saved, so that later changes are measured from it.
    pub fn settle(&mut self, document: &Document) {
        document.text().map(Text::as_str).unwrap_or_default().clone_into(&mut self.saved);
        self.idle_at = None;
    }

    pub fn take_state(&mut self, state: EditorState) {
        self.sent.cursor = state.cursor.or(self.sent.cursor);
        if let Some(selection) = state.selection {
            self.sent.selection = Some(selection).filter(|selection| !selection.is_empty());
        }
        let Some(mut findings) = state.diagnostics else { return };
        // A remark is a diagnostic too, and must not raise the event that makes another.
        findings.retain(|finding| finding.source.as_deref() != Some(SOURCE));
        findings.sort_by_key(|finding| (finding.severity, finding.range));
        findings.truncate(MOST_DIAGNOSTICS);
        if self.sent.diagnostics.as_deref().unwrap_or_default() != findings {
            self.diagnostics_at = Some(Instant::now() + DIAGNOSTICS_REST);
        }
        self.sent.diagnostics = Some(findings);
    }

    /// `None` for a file that is too large, binary, or no file at all.
    pub fn snapshot(&self, document: &Document) -> Option<Snapshot> {
        let text = document.text().map(Text::as_str).filter(|text| !text.contains('\0'))?;
        let cursor_line = self.sent.cursor.map(|cursor| cursor.line as usize);
        Some(Snapshot {
            uri: document.uri.clone(),
            path: document.path.clone()?,
            language: document.language.clone(),
            version: document.version,
            saved: self.saved.clone(),
            text: text.to_owned(),
            line: self.edited_line.or(cursor_line).unwrap_or(0),
            sent: self.sent.clone(),
            answered: self.answered.clone(),
            withdrawal: self.withdrawal.clone(),
        })
    }

    /// `None` if the remark is about an earlier text, as when an edit overtook its report.
    pub fn add_remark(
        &mut self,
        flow: String,
        remark: String,
        place: Placement,
        text: &Text,
    ) -> Option<()> {
        Arc::ptr_eq(&place.withdrawal.0, &self.withdrawal.0).then(|| {
            self.remarks.add(flow, remark, text.span_of_lines(place.lines));
            self.answered.extend(place.call_for_help);
        })
    }
}
