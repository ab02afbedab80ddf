//! Reads redirections, and the bodies of heredocs once their line ends.

use std::cell::OnceCell;
use std::rc::Rc;

use super::reader::{Parsed, Reader};
use super::words::Position;
use super::{Redirection, Target, Word};
use crate::Unknown;
use crate::word::is_name_byte;

/// Each comes before those that it starts with.
const OPERATORS: [&str; 12] =
    ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];

pub(super) struct PendingHeredoc {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

impl<'a> Reader<'a> {
    /// Reads a redirection, if one is next.
    pub fn redirection(&mut self) -> Parsed<Option<Redirection>> {
        let start = self.at;
        let descriptor = self.descriptor();
        let may_follow = match self.peek() {
            Some(b'<' | b'>') => !self.at_word(),
            Some(b'&') => descriptor.is_empty(),
            _ => false,
        };
        let Some(operator) =
            OPERATORS.into_iter().find(|operator| may_follow && self.eat(operator))
        else {
            self.at = start;
            return Ok(None);
        };
        self.skip_blanks();
        let target = match operator {
            "<<" | "<<-" => self.heredoc(operator == "<<-")?,
            // The dash ends the word: `>&-cmd` closes the output and runs `cmd`.
            "<&" | ">&" if self.eat("-") => {
                Target::Duplicate { word: Word::default(), output: false }
            }
            _ => {
                let word = self.word(Position::Other)?;
                match operator {
                    "<<<" => Target::HereString(word),
                    "<" => Target::Read(word),
                    "<&" | ">&" => Target::Duplicate { word, output: operator == ">&" },
                    _ => Target::Write(word),
                }
            }
        };
        let replaces_stdin = match descriptor {
            "" => operator.starts_with('<'),
            digits => digits.bytes().all(|digit| digit == b'0'),
        };
        Ok(Some(Redirection { replaces_stdin, target }))
    }

    /// Takes what may be the `2` of `2>` or the `{fd}` of `{fd}>`.
    fn descriptor(&mut self) -> &'a str {
        let start = self.at;
        if !self.eat("{") {
            self.take_until(|byte| !byte.is_ascii_digit());
        } else if self.take_until(|byte| !is_name_byte(byte)).is_empty() || !self.eat("}") {
            self.at = start;
        }
        let descriptor = &self.text[start..self.at];
        self.skip_continuations();
        descriptor
    }

    fn heredoc(&mut self, strips_tabs: bool) -> Parsed<Target> {
        // On its second reading, bash takes the body from whatever lines come next.
        if self.at < self.reread_until {
            self.defer(Some(Unknown::Syntax));
        }
        let (mut delimiter, mut expands) = (String::new(), true);
        let mut in_double_quotes = false;
        while in_double_quotes || self.at_word() {
            // Bash compares these as written, by rules that differ between versions.
            if ["$(", "${", "$[", "`", "<(", ">("].into_iter().any(|opener| self.sees(opener)) {
                return Err(Unknown::Syntax);
            }
            let next = self.peek().ok_or(Unknown::Syntax)?;
            match next {
                b'\\' => match self.escaped() {
                    "\n" => continue,
                    escaped @ ("$" | "`" | "\\" | "\"") => delimiter.push_str(escaped),
                    kept if in_double_quotes => delimiter.extend(["\\", kept]),
                    escaped => delimiter.push_str(escaped),
                },
                b'"' => (in_double_quotes, self.at) = (!in_double_quotes, self.at + 1),
                b'\'' if !in_double_quotes => delimiter.push_str(self.single_quoted()?),
                b'$' if !in_double_quotes && self.rest().starts_with("$'") => {
                    self.at += 1;
                    delimiter.push_str(&self.ansi_quoted()?);
                }
                b'$' if !in_double_quotes && self.rest().starts_with("$\"") => self.at += 1,
                _ => {
                    delimiter.push_str(self.take_char());
                    continue;
                }
            }
            expands = false;
        }
        if delimiter.is_empty() && expands {
            return Err(Unknown::Syntax);
        }
        let body = Rc::default();
        self.heredocs.push(PendingHeredoc {
            delimiter,
            expands,
            strips_tabs,
            body: Rc::clone(&body),
        });
        Ok(Target::Heredoc(body))
    }

    /// Reads the bodies of the heredocs opened on the line that just ended.
    pub fn read_heredocs(&mut self) {
        let crlf = self.text[..self.at].ends_with("\r\n");
        for heredoc in std::mem::take(&mut self.heredocs) {
            let text = self.heredoc_lines(&heredoc, crlf);
            let mut body = Word::default();
            if !heredoc.expands {
                body.push_quoted(&text);
            } else if let Err(error) = self.expand_heredoc(&text, &mut body) {
                self.defer(Some(error));
            }
            heredoc.body.get_or_init(|| body);
        }
    }

    fn expand_heredoc(&mut self, text: &str, body: &mut Word) -> Parsed<()> {
        self.budget.spend(text.len())?;
        let mut reader = Reader::new(text, self.depth, self.budget);
        reader.nested(|reader| reader.heredoc_text(body))?;
        reader.deferred_error.map_or(Ok(()), Err)
    }

    /// As in bash, a heredoc whose delimiter never comes ends with the text.
    fn heredoc_lines(&mut self, heredoc: &PendingHeredoc, crlf: bool) -> String {
        let mut text = String::new();
        while self.peek().is_some() {
            if heredoc.strips_tabs {
                self.take_until(|byte| byte != b'\t');
            }
            let (line_start, source) = (text.len(), self.rest());
            self.heredoc_line(&mut text, heredoc.expands);
            if let Some(after) = text[line_start..].strip_prefix(&heredoc.delimiter) {
                // Inside a substitution, bash also accepts `EOF)`.
                let closes = self.in_substitution && after.contains(')');
                if closes {
                    let rereads = source.starts_with(&heredoc.delimiter);
                    if rereads && self.budget.spend(after.len()).is_ok() {
                        self.at = self.text.len() - source.len() + heredoc.delimiter.len();
                    } else {
                        self.defer(Some(Unknown::Syntax));
                    }
                }
                if closes || after.is_empty() || (crlf && after == "\r") {
                    text.truncate(line_start);
                    break;
                }
            }
            text.push('\n');
        }
        text
    }

    fn heredoc_line(&mut self, text: &mut String, joins_lines: bool) {
        loop {
            let line = self.take_until(|byte| byte == b'\n');
            let backslashes = line.bytes().rev().take_while(|byte| *byte == b'\\').count();
            if !(self.eat("\n") && joins_lines && backslashes % 2 == 1) {
                return text.push_str(line);
            }
            text.push_str(&line[..line.len() - 1]);
        }
    }
}
