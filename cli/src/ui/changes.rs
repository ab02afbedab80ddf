//! Shows how two sets differ: by meaning, or line by line.

use std::collections::BTreeSet;

use nav_engine::Files;
use nav_engine::diff::{Difference, Edit, Impact};
use similar::TextDiff;

use super::{Text, Tone};

/// Each flow with what changes in it, most alarming first.
pub fn by_meaning(differences: &[Difference]) -> Vec<Text> {
    let mut lines = Vec::new();
    for difference in differences {
        let edit = match difference.edit {
            Edit::Added => "added",
            Edit::Removed => "removed",
            Edit::Changed => "changed",
        };
        lines.push(Tone::Heading.paint(&difference.name) + format!(" ({edit})"));
        for change in &difference.changes {
            let tone = match change.impact {
                Impact::Weakens | Impact::Widens => Tone::Bad,
                Impact::MayWeaken => Tone::Caution,
                Impact::Behaviour | Impact::None => Tone::Faint,
            };
            let label = label(change.impact).map(|label| tone.paint(format!("{label}: ")));
            lines.push(Text::from("  ") + label.unwrap_or_default() + &change.text);
        }
    }
    lines
}

pub(super) fn label(impact: Impact) -> Option<&'static str> {
    match impact {
        Impact::Weakens => Some("weakens protection"),
        Impact::Widens => Some("widens reach"),
        Impact::MayWeaken => Some("may weaken protection"),
        Impact::Behaviour => None,
        Impact::None => Some("no change in behaviour"),
    }
}

/// A unified diff.
pub fn by_line(old: &Files, new: &Files) -> Vec<Text> {
    let mut lines = Vec::new();
    let paths: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    for path in paths.into_iter().filter(|path| old.get(*path) != new.get(*path)) {
        let [before, after] = [("--- a", old), ("+++ b", new)].map(|(side, files)| {
            let (name, bytes) = match files.get(path) {
                Some(bytes) => (format!("{side}/{path}"), bytes.as_slice()),
                None => (format!("{} /dev/null", &side[..3]), &[][..]),
            };
            lines.push(Tone::Heading.paint(name));
            // A lone carriage return would count as the end of a line.
            super::escape_lines(&String::from_utf8_lossy(bytes)).into_owned()
        });
        let diff = TextDiff::from_lines(before.as_str(), after.as_str()).unified_diff().to_string();
        lines.extend(diff.lines().map(|line| match line.as_bytes().first() {
            Some(b'+') => Tone::Good.paint(line),
            Some(b'-') => Tone::Bad.paint(line),
            Some(b'@') => Tone::Faint.paint(line),
            _ => line.into(),
        }));
    }
    lines
}
