//! A position in shell text, and the small steps that move it.
//!
//! Every byte that the reader stops at is ASCII, so its position is always a character boundary.

use super::redirections::PendingHeredoc;
use crate::limits::{Budget, MAX_DEPTH};
use crate::{Limit, Unknown};

pub(super) type Parsed<T> = Result<T, Unknown>;

pub(super) struct Reader<'a> {
    pub text: &'a str,
    pub at: usize,
    pub depth: usize,
    pub budget: &'a mut Budget,
    pub heredocs: Vec<PendingHeredoc>,
    pub in_substitution: bool,
    /// The end of the text that bash reads twice, having first taken `((` for arithmetic.
    pub reread_until: usize,
    /// An error in a part that bash only parses when it gets there, and then carries on from.
    pub deferred_error: Option<Unknown>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, depth: usize, budget: &'a mut Budget) -> Self {
        let heredocs = Vec::new();
        Self {
            text,
            at: 0,
            depth,
            budget,
            heredocs,
            in_substitution: false,
            reread_until: 0,
            deferred_error: None,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Takes `token` if it is next. As in bash, a line may be continued in the middle of it.
    pub fn eat(&mut self, token: &str) -> bool {
        let start = self.at;
        for byte in token.bytes() {
            if self.at > start {
                self.skip_continuations();
            }
            if self.peek() != Some(byte) {
                self.at = start;
                return false;
            }
            self.at += 1;
        }
        true
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(Unknown::Syntax) }
    }

    pub fn sees(&mut self, token: &str) -> bool {
        let start = self.at;
        let seen = self.eat(token);
        self.at = start;
        seen
    }

    /// Takes `keyword` if it is the whole of the next word.
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let start = self.at;
        if self.eat(keyword) {
            self.skip_continuations();
            if !self.at_word() {
                return true;
            }
        }
        self.at = start;
        false
    }

    pub fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(stop).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Takes one character, or nothing at the end.
    pub fn take_char(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.chars().next().map_or(0, char::len_utf8);
        self.at += length;
        &rest[..length]
    }

    /// Whether a word starts or goes on here.
    pub fn at_word(&mut self) -> bool {
        match self.peek() {
            None | Some(b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')') => false,
            Some(b'<') => self.sees("<("),
            Some(b'>') => self.sees(">("),
            Some(b'\r') => !self.at_line_ending_return(),
            Some(_) => true,
        }
    }

    /// Bash would keep this in the word, but whoever wrote CRLF meant `--force`, not `--force\r`.
    fn at_line_ending_return(&self) -> bool {
        self.rest() == "\r" || self.rest().starts_with("\r\n")
    }

    pub fn skip_continuations(&mut self) {
        while self.text.as_bytes()[self.at..].starts_with(b"\\\n") {
            self.at += 2;
        }
    }

    /// Skips to the next token, past any comment but not past the end of the line.
    pub fn skip_blanks(&mut self) {
        loop {
            self.skip_continuations();
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\r') if self.at_line_ending_return() => self.at += 1,
                Some(b'#') => _ = self.take_until(|byte| byte == b'\n'),
                _ => return,
            }
        }
    }

    pub fn skip_blank_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_heredocs();
            self.skip_blanks();
        }
    }

    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Limit::Depth.into()) } else { Ok(()) }
    }

    /// Every recursion in the reader goes through here or through [`Self::descend`].
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.descend()?;
        let result = read(self)?;
        self.depth -= 1;
        Ok(result)
    }

    pub fn defer(&mut self, error: Option<Unknown>) {
        self.deferred_error = self.deferred_error.take().or(error);
    }
}
