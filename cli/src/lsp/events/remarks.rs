//! Remarks, which move with their lines and go when those change.

use std::ops::Range;

use lsp_types::{Diagnostic, DiagnosticSeverity};
use url::Url;

use super::watch::Withdrawal;
use crate::lsp::text::Text;
use crate::lsp::transport::diagnostic;

const MOST_IN_A_FILE: usize = 20;

/// Where the remarks of one event go.
#[derive(Clone)]
pub struct Placement {
    pub uri: Url,
    pub lines: Range<usize>,
    pub withdrawal: Withdrawal,
    /// The line that a remark there answers.
    pub call_for_help: Option<String>,
}

#[derive(Default)]
pub struct Remarks(Vec<Remark>);

struct Remark {
    flow: String,
    text: String,
    /// Whole lines, without the end of the last.
    span: Range<usize>,
}

impl Remarks {
    /// A pause and the save after it see the same change, and may well say the same of it.
    pub fn add(&mut self, flow: String, text: String, span: Range<usize>) {
        self.0.retain(|earlier| (&earlier.text, &earlier.span) != (&text, &span));
        self.0.push(Remark { flow, text, span });
        self.0.drain(..self.0.len().saturating_sub(MOST_IN_A_FILE));
    }

    pub fn follow(&mut self, before: &str, after: &str) {
        self.0.retain_mut(|remark| {
            moved(&remark.span, before, after).map(|to| remark.span = to).is_some()
        });
    }

    pub fn diagnostics(&self, text: &Text) -> Vec<Diagnostic> {
        let shown = |it: &Remark| {
            diagnostic(
                text.range(it.span.clone()),
                DiagnosticSeverity::Information,
                &it.flow,
                &it.text,
            )
        };
        self.0.iter().map(shown).collect()
    }
}

/// The number of bytes before the first difference.
pub fn common_start(one: &str, other: &str) -> usize {
    one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count()
}

/// Where the lines at `span` of `before` are in `after`, if they are as they were.
fn moved(span: &Range<usize>, before: &str, after: &str) -> Option<Range<usize>> {
    let lines = before.get(span.clone())?;
    let holds = |text: &str, start: &usize| {
        let Some((above, rest)) = text.split_at_checked(*start) else { return false };
        let ends_line = |below: &str| below.is_empty() || below.starts_with('\n');
        (above.is_empty() || above.ends_with('\n'))
            && rest.strip_prefix(lines).is_some_and(ends_line)
    };
    let only_place = |text: &str| {
        let mut places = text.match_indices(lines).map(|(at, _)| at).filter(|at| holds(text, at));
        places.next().filter(|_| places.next().is_none())
    };
    let is_edit_below = common_start(before, after) >= span.end;
    let is_edit_above = after.ends_with(&before[span.start..]);
    let start = (is_edit_below.then_some(span.start).filter(|start| holds(after, start)))
        .or_else(|| {
            let shifted = is_edit_above.then(|| after.len() - (before.len() - span.start));
            shifted.filter(|start| holds(after, start))
        })
        // An editor that sends the whole text can change both sides at once.
        .or_else(|| only_place(before).and(only_place(after)))?;
    Some(start..start + lines.len())
}
