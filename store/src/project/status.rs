//! Finds a task's own status among those of its steps, and reads what it says.

use std::ops::Range;

use super::{TaskStatus, markdown};

const STATUS: &str = "Status";

/// Sections that are about the whole task. Any other may be one of its steps.
#[rustfmt::skip]
const OWN_SECTIONS: &[&str] = &[
    "metadata", "meta", "overview", "summary", "details", "info", "information", "properties", "context",
];
const PARTS: &[&str] = &["step", "phase", "part", "stage", "milestone", "subtask"];

/// What stands between two fields on a line.
const SEPARATORS: [char; 3] = ['|', '·', '•'];
const EMPHASIS: [char; 3] = ['*', '_', '`'];

const DONE: &[&str] = &["completed", "complete", "implemented", "done"];

/// These say the same after a check mark.
const DELIVERED: &[&str] =
    &["finished", "shipped", "merged", "released", "deployed", "closed", "resolved", "fixed"];

/// They go on to say when or how it was done. "Complete rewrite" and "done when" do not.
#[rustfmt::skip]
const CIRCUMSTANCES: &[&str] = &[
    "on", "in", "at", "by", "as", "and", "via", "with", "today", "yesterday", "successfully",
];
const MONTHS: &[&str] =
    &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Each says that work is left.
#[rustfmt::skip]
const RESERVATIONS: &[&str] = &[
    "progress", "pending", "need", "needs", "needed", "todo", "remaining", "remains", "left", "except",
    "but", "when", "once", "if", "until", "unless", "not", "yet", "partial", "partially", "partly",
    "mostly", "almost", "awaiting", "waiting", "wip", "blocked", "outstanding", "untested", "failing",
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|it| it.eq_ignore_ascii_case(word))
}

fn names_part(text: &str) -> bool {
    words(text).next().is_some_and(|word| is_among(word, PARTS))
}

impl TaskStatus {
    /// What a document says of the whole task.
    pub fn of(document: &str) -> Self {
        find(document).map_or(Self::Unknown, Self::named)
    }

    /// Completed only without reservation, as that archives a task.
    pub(super) fn named(value: &str) -> Self {
        let value = value.to_lowercase();
        let mut words = words(&value);
        let sign = value.trim_start_matches(['*', '_', '`', ' ']).chars().next();
        match (words.next().unwrap_or_default(), words.next().unwrap_or_default(), sign) {
            ("blocked", ..) => Self::Blocked,
            ("dispatched", ..) => Self::Dispatched,
            ("deprecated", ..) => Self::Deprecated,
            ("in", "progress", _) | (.., Some('🚧')) => Self::InProgress,
            ("research", ..) => Self::Research,
            ("design", ..) => Self::Design,
            ("backlog" | "planned", ..) | (.., Some('📋')) => Self::Backlog,
            _ if is_done(&value, sign == Some('✅')) => Self::Completed,
            (.., Some('✅')) if value.contains("in progress") => Self::InProgress,
            _ => Self::Unknown,
        }
    }
}

/// `value` is in lower case.
fn is_done(value: &str, is_checked: bool) -> bool {
    let says_done = |word| DONE.contains(&word) || (is_checked && DELIVERED.contains(&word));
    let Some(first) = words(value).find(|word| !matches!(*word, "all" | "fully" | "100")) else {
        return is_checked;
    };
    let rest = &value[span(value, first).end..];
    let next = rest.trim_start_matches([' ', '*', '_', '`']);
    let is_circumstance = |word: &str| {
        CIRCUMSTANCES.contains(&word)
            || word.contains(|c: char| c.is_ascii_digit())
            || MONTHS.iter().any(|month| word.starts_with(month))
    };
    let is_whole =
        !next.starts_with(char::is_alphanumeric) || words(next).next().is_some_and(is_circumstance);
    let is_reserved = words(rest).any(|word| RESERVATIONS.contains(&word) || PARTS.contains(&word))
        || rest.contains(['?', '🚧', '⏳'])
        || rest.contains("in review")
        || (rest.contains('%') && !rest.contains("100%"));
    let is_dated = is_checked && first.len() == 4 && first.parse::<u16>().is_ok();
    ((says_done(first) && is_whole) || is_dated) && !is_reserved
}

/// Where `part`, a slice of `text`, is in it.
fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let name = line.trim_start_matches('#');
    (name.len() < line.len() && name.starts_with(' ')).then(|| (line.len() - name.len(), name))
}

/// Such as `Status`, `**Status:**` and `📊 Current status`.
fn is_status_label(text: &str) -> bool {
    let is_filler = |word: &&str| is_among(word, &["current", "task", "overall", "implementation"]);
    let mut words = words(text).filter(|word| !is_filler(word));
    words.next().is_some_and(|word| word.eq_ignore_ascii_case(STATUS)) && words.next().is_none()
}

fn is_item(line: &str) -> bool {
    let bare = line.trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", "+ ", ". "].iter().any(|mark| bare.starts_with(mark))
}

/// The value of the first status that is not a step's, as a slice of `text`.
fn find(text: &str) -> Option<&str> {
    let mut lines = markdown::prose(text).map(|it| it.1).filter(|line| !line.trim().is_empty());
    // The level of the heading that opened a step.
    let mut step = None;
    let (mut has_title, mut is_in_list) = (false, false);
    while let Some(line) = lines.next() {
        let is_indented = line.starts_with("  ") || line.starts_with('\t');
        is_in_list = if is_indented { is_in_list } else { is_item(line) };
        let found = if let Some((level, name)) = heading(line) {
            step = step.filter(|opened| level > *opened);
            let is_first = !std::mem::replace(&mut has_title, true);
            let is_title = is_first && (level == 1 || (level == 2 && !names_part(name)));
            let value = markdown::field(line, STATUS).map(own_part);
            let is_own = words(name).last().is_some_and(|word| is_among(word, OWN_SECTIONS))
                && !names_part(name);
            if is_status_label(name) && value.is_none_or(str::is_empty) {
                under_heading(lines.clone())
            } else {
                step = step.or((!is_title && !is_own && value.is_none()).then_some(level));
                value
            }
        } else if line.trim() == "---" {
            // A footer is about the whole document.
            step = step.filter(|_| lines.clone().any(|line| heading(line).is_some()));
            None
        } else if step.is_some() || (is_indented && is_in_list) {
            None
        } else if line.trim_start().starts_with('|') {
            in_line(line).or_else(|| in_table(line, lines.clone()))
        } else {
            in_line(line)
        };
        if found.is_some() && step.is_none() {
            return found;
        }
    }
    None
}

/// A list of several things, or a paragraph of prose, is not one status.
fn under_heading<'t>(mut lines: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    const MOST_WORDS: usize = 5;
    let line = lines.next().filter(|line| !line.starts_with(['#', '|']))?;
    let is_listed =
        is_item(line) && lines.next().is_some_and(|it| is_item(it) && !it.contains(':'));
    let value = own_part(if is_item(line) { line.split_once(' ')?.1 } else { line });
    let is_status = !is_listed
        && !value.starts_with('[')
        && words(label(value)).count() <= MOST_WORDS
        && TaskStatus::named(value) != TaskStatus::Unknown;
    is_status.then_some(value)
}

/// In a line of one field or several.
fn in_line(line: &str) -> Option<&str> {
    let (first, _) = line.split_once(':')?;
    let starts = line.match_indices(SEPARATORS).map(|(at, mark)| at + mark.len());
    let starts = starts.chain(line.match_indices("**").map(|it| it.0));
    let is_of_fields = |at: &usize| !names_part(first) && (*at > first.len() || *at <= 1);
    let mut starts = [0].into_iter().chain(starts.filter(is_of_fields));
    starts.find_map(|at| markdown::field(&line[at..], STATUS)).map(own_part)
}

/// A row `| Status | value |`, or a column of a table that has a single row.
fn in_table<'t>(row: &'t str, below: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    let cells = |row: &'t str| row.trim().trim_matches('|').split('|').map(str::trim);
    let column = cells(row).position(is_status_label)?;
    let beside = cells(row).nth(column + 1).filter(|_| column % 2 == 0 && !names_part(row));
    let mut below = below.take_while(|line| line.trim_start().starts_with('|'));
    let is_header = below.next().is_some_and(|it| it.contains('-') && words(it).next().is_none());
    if !is_header || beside.is_some_and(|it| TaskStatus::named(it) != TaskStatus::Unknown) {
        return beside;
    }
    let only = below.next().filter(|_| below.next().is_none() && !names_part(row))?;
    cells(only).nth(column)
}

/// A field's value without the fields and comments that follow it on its line.
fn own_part(value: &str) -> &str {
    let ends = [value.find(SEPARATORS), value.find("<!--"), value.find("<br")];
    let value = value[..ends.into_iter().flatten().min().unwrap_or(value.len())].trim();
    let next_field = value.match_indices(':').find_map(|(colon, _)| {
        let name = value[..colon].trim_end_matches(EMPHASIS);
        let is_bold = name.len() < colon || value[colon + 1..].starts_with("**");
        let start = if is_bold { name.rfind("**")? } else { name.rfind([' ', '\t'])? + 1 };
        let name = name[start..].trim_start_matches('*');
        let is_field = name.starts_with(char::is_uppercase)
            && !is_among(name, &["progress", "pilot"])
            && !is_among(name, RESERVATIONS)
            && words(&value[..start]).next().is_some();
        is_field.then_some(start)
    });
    value[..next_field.unwrap_or(value.len())]
        .trim_end_matches([' ', '\t', ',', ';', '-', '—', '–', '/'])
}

/// The status itself, without a remark after it or emphasis around it.
fn label(value: &str) -> &str {
    let marks = [" (", " [", ",", ";", ": ", ". ", " - ", " — ", " – "];
    let end = marks.iter().filter_map(|mark| value.find(mark)).min();
    let label = value[..end.unwrap_or(value.len())].trim_end();
    Some(label.trim_matches(EMPHASIS)).filter(|bare| !bare.contains(EMPHASIS)).unwrap_or(label)
}

/// Changes nothing but the status. A document without one gets it under its title.
pub(super) fn replaced(text: &str, status: &str) -> String {
    let Some(old) = find(text).map(|value| span(text, label(value))) else {
        return markdown::with_field(text, STATUS, status);
    };
    let space = if text[..old.start].ends_with(':') { " " } else { "" };
    [&text[..old.start], space, status, &text[old.end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::TaskStatus::{self, *};

    #[test]
    fn a_status_is_read_in_any_dress() {
        let cases = [
            ("**Status**: 🚧 In Progress", InProgress),
            ("\u{feff}status: in-progress\r\n", InProgress),
            ("# T\r\r**Status**: 🚧 In Progress\r\rText\r", InProgress),
            ("- **Status:** Implemented (v2)", Completed),
            ("## Status: ✅", Completed),
            ("Status: **Complete**", Completed),
            ("Status: ✅ Completed 2026-01-02, all tests pass", Completed),
            ("Status: ✅ Shipped in v3", Completed),
            ("Status: Done | Next step: none", Completed),
            ("**Owner**: Ann | **Status**: Done", Completed),
            ("Status: 🚧 Implemented, in review", InProgress),
            ("Status: 📋 Planned", Backlog),
            ("Status: 🚀 Dispatched to Pilot", Dispatched),
            ("```\nStatus: done\n```\nStatus: Blocked", Blocked),
            ("Status codes: done", Unknown),
            ("# T\n## Why\nSo.\n## Status\n\n✅ Completed\n", Completed),
            ("# T\n| Field | Value |\n|---|---|\n| **Status** | ✅ Completed |", Completed),
            ("# T\n| Owner | Status |\n|---|---|\n| Ann | Done |", Completed),
            ("# T\n## Metadata\n- Status: done", Completed),
            ("# T\n## Plan\nGo.\n\n---\n**Status**: Done", Completed),
        ];
        cases.iter().for_each(|(text, status)| assert_eq!(TaskStatus::of(text), *status, "{text}"));
    }

    #[test]
    fn what_is_partly_done_is_open() {
        for text in [
            "Status: not implemented",
            "Status: step 1 complete",
            "Status: ✅ Phase 1 done, phase 2 in progress",
            "Status: ✅ Ready for review",
            "Status: Complete rewrite needed",
            "Status: Done when tests pass",
            "Status: Implemented, needs tests",
            "Status: Completed (phase 1 of 3)",
            "Status: Complete: 40%",
            "# T\n### Step 1\n**Status**: ✅ Completed\n### Step 2\n",
            "# T\n## Phase 1\n### Status\n✅ Completed\n",
            "# T\n## Step 1\nStatus: done\n## Status\n🚧 In Progress",
            "# T\n- Parser\n  - Status: done\n",
            "# T\n- Step 1: parse | Status: done\n",
            "# T\n## Status\n- [ ] Done\n",
            "# T\n## Status\n- ✅ Done\n- 🚧 Docs\n",
            "# T\n| Item | Status |\n|---|---|\n| a | Done |\n| b | Planned |",
        ] {
            assert!(TaskStatus::of(text).is_open(), "{text}");
        }
    }

    #[test]
    fn only_the_status_is_replaced() {
        for text in [
            "**Status**: @ | **Priority**: High | **Owner**: Ann",
            "**Owner**: Ann · **Status**: @ · **Due date**: May",
            "**Status:** @ **Due date:** May",
            "Status: @, Priority: High",
            "Status: @ Priority: High",
            "Status: @ (since May) <!-- keep -->",
            "**Status: @**  \r\nMore",
            "# T\r\r## Status\r\r@\r",
            "| Status | @ |\n| Owner | Ann |",
            "| Status | Owner |\n|-|-|\n| @ | Ann |",
        ] {
            assert_eq!(super::replaced(&text.replace('@', "📋 Backlog"), "@"), text);
        }
        let step = "\n\n### Step 1\nStatus: done";
        assert_eq!(
            super::replaced(&format!("# T{step}"), "@"),
            format!("# T\n\n**Status**: @{step}")
        );
    }
}
