//! Writes a comment for a pull request. Whatever came from the pull request stays text in it: no
//! markup, link, image, mention or quick action.

use nav_engine::Files;
use nav_engine::diff::{Difference, Impact};

use super::changes::{by_line, label};
use super::count;
use super::text::escape;

/// GitHub refuses a comment of more than 65,536 characters.
const LIST_BYTES: usize = 30_000;
const PATCH_BYTES: usize = 30_000;
const CHANGE_BYTES: usize = 1_000;

/// Every change under `title`, with the most alarming of all flows first.
pub fn changes(title: &str, differences: &[Difference]) -> String {
    let mut changes: Vec<_> = (differences.iter())
        .flat_map(|difference| difference.changes.iter().map(move |change| (difference, change)))
        .collect();
    changes.sort_by_key(|(_, change)| change.impact);
    let is_alarming = |impact| impact <= Impact::MayWeaken;
    let summary = match changes.iter().filter(|(_, change)| is_alarming(change.impact)).count() {
        _ if changes.is_empty() => "No definition changes.".to_owned(),
        0 => format!("{}, none seen to weaken protection.", count(changes.len(), "change")),
        some => format!("{}, **{some} to review with care**.", count(changes.len(), "change")),
    };
    let mut page = format!("### {}\n\n{summary}\n\n", prose(title));
    for (shown, (difference, change)) in changes.iter().enumerate() {
        if page.len() > LIST_BYTES {
            return page + &format!("- … and {} more\n\n", changes.len() - shown);
        }
        let label = match label(change.impact) {
            Some(label) if is_alarming(change.impact) => format!("**{label}**: "),
            label => label.map(|label| format!("{label}: ")).unwrap_or_default(),
        };
        let (name, edit) = (code(&difference.name), super::record::spoken(difference.edit));
        page += &format!("- {name} ({edit}): {label}{}\n", prose(&cut(&change.text, CHANGE_BYTES)));
    }
    page + if changes.is_empty() { "" } else { "\n" }
}

pub fn caution(text: &str) -> String {
    format!("> **Warning**: {}\n\n", prose(text))
}

/// A unified diff, folded away.
pub fn patch(old: &Files, new: &Files) -> String {
    let styled: String = by_line(old, new).iter().map(|line| format!("{line}\n")).collect();
    let lines = cut(&anstream::adapter::strip_str(&styled).to_string(), PATCH_BYTES);
    let fence = "`".repeat(longest_backticks(&lines).max(2) + 1);
    let lines = lines.trim_end();
    format!(
        "<details><summary>Changed lines</summary>\n\n{fence}diff\n{lines}\n{fence}\n\n</details>\n\n"
    )
}

fn cut(text: &str, bytes: usize) -> String {
    let kept = nav_engine::value::prefix(text, bytes);
    if kept.len() < text.len() { format!("{kept}…") } else { text.to_owned() }
}

/// A sentence with `code` in it. A backslash does not stop a forge from linking `@name`, `#1` or an
/// address, so a stretch with any word that is not plain becomes code too.
fn prose(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    let is_quoted = |part: &&str| !part.is_empty() && part.trim() == *part;
    if parts.len().is_multiple_of(2) || !parts.iter().skip(1).step_by(2).all(is_quoted) {
        return code(text);
    }
    let (mut written, mut pending) = (String::new(), String::new());
    for (index, part) in parts.iter().enumerate() {
        let words = if index % 2 == 1 { vec![*part] } else { part.split_inclusive(' ').collect() };
        for word in words {
            // Two spans that touch would run their backticks together.
            if index % 2 == 1 || !is_plain(word) {
                pending += word;
            } else {
                written += &(padded_code(&std::mem::take(&mut pending)) + word);
            }
        }
    }
    written + &padded_code(&pending)
}

fn is_plain(word: &str) -> bool {
    let is_harmless = |c: char| c.is_alphanumeric() || " ,.;:'\"()→…-".contains(c);
    let inner = word.trim_end_matches([' ', ',', '.', ';', ':', '"', ')']);
    let is_number = inner.chars().all(|c| !c.is_alphabetic());
    word.chars().all(is_harmless) && !inner.contains(':') && (is_number || !inner.contains('.'))
}

/// Keeps a space at the end outside the span.
fn padded_code(text: &str) -> String {
    match text.trim_end_matches(' ') {
        "" => text.to_owned(),
        trimmed => code(trimmed) + &text[trimmed.len()..],
    }
}

fn code(text: &str) -> String {
    let (text, longest) = (escape(text, |_| false), longest_backticks(text));
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{space}{text}{space}{fence}")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
