//! Text that is safe to show: whatever came from a file or an event cannot act on the terminal.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Add;

use owo_colors::{OwoColorize, Style};

/// Colour goes by meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Heading,
    Good,
    Caution,
    Bad,
    Faint,
}

/// Part of one line, escaped and perhaps coloured.
#[derive(Clone, Debug, Default)]
pub struct Text {
    styled: String,
    width: usize,
}

impl Tone {
    pub fn paint(self, text: impl AsRef<str>) -> Text {
        let style = match self {
            Self::Plain => Style::new(),
            Self::Heading => Style::new().bold(),
            Self::Good => Style::new().green(),
            Self::Caution => Style::new().yellow(),
            Self::Bad => Style::new().red().bold(),
            Self::Faint => Style::new().dimmed(),
        };
        let text = escape(text.as_ref(), |c| c == '\t');
        Text { width: text.chars().count(), styled: text.style(style).to_string() }
    }
}

impl Text {
    pub(super) fn width(&self) -> usize {
        self.width
    }
}

impl<T: AsRef<str>> From<T> for Text {
    fn from(text: T) -> Self {
        Tone::Plain.paint(text)
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        Self { styled: self.styled + &other.styled, width: self.width + other.width }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.styled)
    }
}

/// Controls, and characters that reorder or hide the text around them.
fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{e0000}'..='\u{e007f}')
}

/// Writes each deceptive character that is not `kept` as JSON would, such as `\u001b`.
pub fn escape(text: &str, kept: fn(char) -> bool) -> Cow<'_, str> {
    let must_go = |c| is_deceptive(c) && !kept(c);
    if !text.contains(must_go) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !must_go(c) => escaped.push(c),
            '\n' => escaped.push_str("\\n"),
            _ => c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| {
                let _ = write!(escaped, "\\u{unit:04x}");
            }),
        }
    }
    Cow::Owned(escaped)
}

/// Escapes text of several lines.
pub fn escape_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| matches!(c, '\n' | '\t'))
}

/// "1 flow", "2 flows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
