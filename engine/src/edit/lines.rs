//! Keeps the lines that an edit did not touch where they were.
//!
//! `toml_edit` prints nearly every document as it was written, but it gathers dotted keys that were
//! apart, and spells a key the same in every header.

use similar::{Algorithm, DiffOp, capture_diff_slices};
use toml_edit::DocumentMut;

/// `original`, which prints as `before`, with the change from `before` to `after`.
pub(super) fn carry_over(original: &str, before: &str, after: String) -> String {
    if before == after {
        return original.to_owned();
    }
    if original == before {
        return after;
    }
    let merged = merge(original, before, &after);
    let prints_the_same = |merged: &String| {
        merged.parse::<DocumentMut>().is_ok_and(|document| document.to_string() == after)
    };
    merged.filter(prints_the_same).unwrap_or(after)
}

fn merge(original: &str, before: &str, after: &str) -> Option<String> {
    let [original, before, after] =
        [original, before, after].map(|text| text.lines().collect::<Vec<_>>());
    let homes = homes(&before, &original)?;
    // Each original line, with what is put after it. The first slot is the start of the file.
    let mut slots: Vec<Vec<&str>> = vec![Vec::new()];
    slots.extend(original.iter().map(|line| vec![*line]));
    for op in capture_diff_slices(Algorithm::Myers, &before, &after) {
        if matches!(op, DiffOp::Equal { .. }) {
            continue;
        }
        let (old, new) = (op.old_range(), op.new_range());
        old.clone().for_each(|line| slots[homes[line] + 1].clear());
        for (offset, line) in new.enumerate() {
            let anchor = (old.start + offset + 1).min(old.end).checked_sub(1);
            slots[anchor.map_or(0, |anchor| homes[anchor] + 1)].push(after[line]);
        }
    }
    Some(slots.concat().join("\n") + "\n")
}

/// For each printed line, the original line that it came from.
fn homes(printed: &[&str], original: &[&str]) -> Option<Vec<usize>> {
    let (mut homes, mut spare) = (vec![None; printed.len()], Vec::new());
    for op in capture_diff_slices(Algorithm::Myers, printed, original) {
        match op {
            DiffOp::Equal { .. } => {
                op.old_range()
                    .zip(op.new_range())
                    .for_each(|(line, home)| homes[line] = Some(home));
            }
            _ => spare.extend(op.new_range()),
        }
    }
    let bare = |line: &str| line.replace([' ', '\t', '"', '\''], "");
    let find = |(home, line): (Option<usize>, &&str)| {
        home.or_else(|| {
            let found = spare.iter().position(|home| bare(original[*home]) == bare(line))?;
            Some(spare.remove(found))
        })
    };
    homes.into_iter().zip(printed).map(find).collect()
}
