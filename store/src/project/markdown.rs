//! Finds titles, fields and sections in Markdown that people and models write freely.

use std::ops::Range;

use nav_engine::value::prefix;

const LONGEST_TITLE: usize = 1024;

/// Each line outside code blocks, without its line end, and the offset that it starts at. A CRLF
/// gives an empty line too.
pub(super) fn prose(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let body = text.trim_start_matches('\u{feff}');
    let (mut next, mut fence) = (text.len() - body.len(), None::<&str>);
    body.split_inclusive(['\n', '\r']).filter_map(move |whole| {
        let start = next;
        next += whole.len();
        let line = whole.trim();
        let run = |mark: char| &line[..line.len() - line.trim_start_matches(mark).len()];
        let marks = [run('`'), run('~')].into_iter().find(|marks| marks.len() >= 3);
        match (fence, marks.filter(|marks| !line[marks.len()..].contains('`'))) {
            (None, None) => return Some((start, whole.trim_end_matches(['\r', '\n']))),
            (None, opening) => fence = opening,
            (Some(open), Some(marks)) if marks == line && marks.starts_with(open) => fence = None,
            (Some(_), _) => {}
        }
        None
    })
}

pub(super) fn title(text: &str) -> Option<&str> {
    let title = prose(text).find_map(|(_, line)| line.strip_prefix("# "))?;
    Some(prefix(title.trim(), LONGEST_TITLE)).filter(|title| !title.is_empty())
}

/// The value in a line such as `**Name**: value`, with or without the bold or a bullet.
pub(super) fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let line = line.trim_start_matches([' ', '\t', '-', '*', '_', '>', '#']);
    let rest = line.split_at_checked(name.len()).filter(|it| it.0.eq_ignore_ascii_case(name))?.1;
    let value = rest.strip_prefix(":**").or_else(|| rest.strip_prefix(":__"));
    Some(value.or_else(|| rest.trim_start_matches(['*', '_']).strip_prefix(':'))?.trim_start())
}

/// Where the value of each such field is.
pub(super) fn fields(text: &str, name: &str) -> impl Iterator<Item = Range<usize>> {
    prose(text).filter_map(move |(start, line)| {
        let value = field(line, name)?;
        let start = start + line.len() - value.len();
        Some(start..start + value.trim_end().len())
    })
}

pub(super) fn newline(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text[at..]) {
        _ if text.contains("\r\n") => "\r\n",
        Some(first) if first.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// Adds a field under the title.
pub(super) fn with_field(text: &str, name: &str, value: &str) -> String {
    let (line, gap) = (format!("**{name}**: {value}"), newline(text).repeat(2));
    match prose(text).find(|(_, line)| line.starts_with("# ")) {
        Some((start, title)) => inserted(text, start + title.len(), &(gap + &line)),
        None => inserted(text, prose(text).next().map_or(0, |it| it.0), &(line + &gap)),
    }
}

/// Adds a last item to a level-two section, which is added if need be.
pub(super) fn with_item(text: &str, section: &str, item: &str) -> String {
    let is_heading = |line: &str| {
        line.strip_prefix("## ").is_some_and(|name| name.trim().eq_ignore_ascii_case(section))
    };
    let end_of_line = newline(text);
    let mut lines = prose(text).skip_while(|(_, line)| !is_heading(line));
    let Some(heading) = lines.next() else {
        return appended(text, &format!("## {section}\n\n- {item}"));
    };
    let content = lines.take_while(|(_, line)| !line.starts_with('#') && line.trim() != "---");
    let (start, last) =
        content.filter(|(_, line)| !line.trim().is_empty()).last().unwrap_or(heading);
    let gap = end_of_line.repeat(if last.trim_start().starts_with(['-', '*']) { 1 } else { 2 });
    inserted(text, start + last.len(), &format!("{gap}- {item}"))
}

/// Adds a last block after an empty line.
pub(super) fn appended(text: &str, block: &str) -> String {
    let gap = if text.ends_with(['\n', '\r']) { "\n" } else { "\n\n" };
    text.to_owned() + &format!("{gap}{}\n", block.trim_end()).replace('\n', newline(text))
}

fn inserted(text: &str, at: usize, new: &str) -> String {
    [&text[..at], new, &text[at..]].concat()
}

/// With each run of space and control characters made one space.
pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(super) fn shortened(text: &str, limit: usize) -> String {
    let text = one_line(text);
    if text.len() > limit { format!("{}…", prefix(&text, limit).trim_end()) } else { text }
}
