//! Finds what an unfinished merge left in a file. In a template or a long string it would parse.

use nav_engine::Diagnostic;
use nav_engine::diagnostic::Code;

const MARKERS: [&str; 3] = ["<<<<<<<", "=======", ">>>>>>>"];

pub(super) const HOLDS_MARKERS: &str = "holds merge-conflict markers";

/// The first conflict that has all three of its markers.
pub(super) fn conflict(path: &str, bytes: &[u8]) -> Option<Diagnostic> {
    let [opening, middle, closing] = MARKERS;
    let text = str::from_utf8(bytes).ok().filter(|text| text.contains(opening))?;
    let mut lines = text.split_inclusive('\n').zip(1..).scan(0, |end, (line, number)| {
        *end += line.len();
        Some((line, number, *end - line.len()))
    });
    let mut next = |marker| lines.find(|(line, ..)| line.starts_with(marker));
    let ((_, line, start), ..) = (next(opening)?, next(middle)?, next(closing)?);
    Some(Diagnostic {
        line: Some(line),
        column: Some(1),
        span: Some(start..start + opening.len()),
        ..Diagnostic::in_file(path, Code::Parse, format!("the file {HOLDS_MARKERS}"))
            .with_hint("finish the merge, keeping one side")
    })
}
