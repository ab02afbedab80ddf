//! How a file differs from its saved text.

use std::ops::Range;
use std::time::Duration;

use nav_engine::mask;
use similar::{DiffTag, TextDiff};

use super::selection;
use super::watch::Snapshot;
use crate::hook::fit;

/// After this, the diff is coarser than it could be.
const DIFF_TIME: Duration = Duration::from_millis(200);
const CONTEXT_BYTES: usize = 6 << 10;
const LINE_BYTES: usize = 400;

/// A changed line that holds this and then a question mark is a call for help.
const HELP_MARK: &str = "@nav ";

pub struct Change {
    /// A unified diff, with secrets masked.
    pub diff: String,
    /// Added and removed.
    pub changed_lines: usize,
    /// What the event is about: a call for help, or else the changed lines nearest to the last edit.
    pub lines: Range<usize>,
    pub call_for_help: Option<String>,
    /// The numbered lines around `lines`, with secrets masked.
    pub context: String,
    /// With all masked that is masked in the file.
    pub selection: Option<String>,
}

impl Change {
    pub fn of(file: &Snapshot) -> Self {
        let compare = |old, new| TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
        let (written, plain): (Vec<&str>, _) =
            (file.text.lines().collect(), compare(&*file.saved, &*file.text));
        let changes = plain.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
        let changed_lines =
            changes.clone().map(|op| op.old_range().len() + op.new_range().len()).sum();
        let hunks = changes.map(|op| op.new_range());

        let is_call = |line: &usize| {
            let line = written.get(*line).copied().unwrap_or_default();
            let asks = line.split_once(HELP_MARK).is_some_and(|(_, rest)| rest.contains('?'));
            asks && !file.answered.contains(line.trim())
        };
        let call = hunks.clone().flatten().find(is_call);
        let distance = |it: &Range<usize>| {
            it.start.saturating_sub(file.line) + file.line.saturating_sub(it.end)
        };
        let nearest = || hunks.min_by_key(distance).unwrap_or(file.line..file.line);
        let lines = call.map_or_else(nearest, |line| line..line + 1);
        // What was deleted has no line, so the one that follows stands for it.
        let start = lines.start.min(written.len().saturating_sub(1));
        let lines = start..lines.end.max(start + 1);

        // Whole texts are masked, since a few lines out of a key do not look like one.
        let (saved, text) = (mask::text(&file.saved), mask::text(&file.text));
        let is_plain = saved == file.saved && text == file.text;
        let diff = if is_plain { plain } else { compare(&*saved, &*text) };
        Self {
            diff: diff.unified_diff().missing_newline_hint(false).to_string(),
            changed_lines,
            context: around(&text, start),
            selection: file.sent.selection.as_ref().map(|it| selection::masked(it, &text)),
            call_for_help: call.map(|line| written[line].trim().to_owned()),
            lines,
        }
    }
}

/// As many lines as fit, taken in turn from below and above `middle`.
fn around(text: &str, middle: usize) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let numbered =
        |at: usize| format!("{:>4}| {}\n", at + 1, fit(lines[at].to_owned(), LINE_BYTES));
    let mut nearest: Vec<usize> = (0..lines.len()).collect();
    nearest.sort_by_key(|at| at.abs_diff(middle));
    let mut room = CONTEXT_BYTES;
    let fits =
        |at: &usize| room.checked_sub(numbered(*at).len()).inspect(|left| room = *left).is_some();
    let mut kept: Vec<usize> = nearest.into_iter().take_while(fits).collect();
    kept.sort_unstable();
    kept.into_iter().map(numbered).collect()
}
