//! Reads one word: its quotes, and the expansions and commands inside it.

use super::reader::{Parsed, Reader};
use super::{Part, Word, escapes};
use crate::Unknown;
use crate::word::{is_name, is_name_byte};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    /// Before the program, where `a[1 + 1]=x` is one word.
    Assignment,
    /// After `=~`, where `|` and parentheses belong to the word.
    Regex,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Double,
    Heredoc,
    /// As in double quotes, so `'$(x)'` runs `x`.
    Arithmetic,
}

impl Word {
    pub(super) fn is_assignment(&self) -> bool {
        let assigns = |text: &str| text.starts_with('=') || text.starts_with("+=");
        let length = self.head.bytes().take_while(|byte| is_name_byte(*byte)).count();
        let (name, after) = self.head.split_at(length);
        is_name(name)
            && match self.rest.as_slice() {
                [Part::Computed { source, .. }, Part::Unquoted(next), ..] if after.is_empty() => {
                    source.starts_with('[') && assigns(next)
                }
                _ => assigns(after),
            }
    }

    fn unquoted_end(&self) -> &str {
        match self.rest.last() {
            None => &self.head,
            Some(Part::Unquoted(text)) => text,
            Some(_) => "",
        }
    }
}

fn is_special(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
        || matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`')
}

impl<'a> Reader<'a> {
    pub fn word(&mut self, position: Position) -> Parsed<Word> {
        let start = self.at;
        let mut word = Word::default();
        if position == Position::Assignment {
            word.head.push_str(self.take_until(|byte| !is_name_byte(byte)));
            if is_name(&word.head) && self.eat("[") {
                word.rest.push(self.computed(self.at - 1, b']', Quoting::Arithmetic)?);
            }
        }
        loop {
            match self.peek() {
                Some(b'(') if self.parenthesised(&mut word, position)? => {}
                Some(b'|') if position == Position::Regex => word.push_unquoted(self.take_char()),
                _ if !self.at_word() => break,
                Some(b'\\') => match self.escaped() {
                    "\n" => {}
                    "" => word.push_quoted("\\"),
                    escaped => word.push_quoted(escaped),
                },
                Some(b'\'') => word.push_quoted(self.single_quoted()?),
                Some(b'"') => self.double_quoted(&mut word)?,
                Some(b'$') => self.dollar(&mut word, Quoting::None)?,
                Some(b'`') => self.backquoted(&mut word, Quoting::None)?,
                Some(b'<' | b'>') => word.rest.push(self.process_substitution()?),
                Some(b'\r') => word.push_unquoted(self.take_char()),
                _ => word.push_unquoted(self.take_until(is_special)),
            }
        }
        if self.at == start { Err(Unknown::Syntax) } else { Ok(word) }
    }

    /// Reads the rest of the text as the body of an unquoted heredoc.
    pub fn heredoc_text(&mut self, word: &mut Word) -> Parsed<()> {
        self.quoted_text(word, Quoting::Heredoc)
    }

    /// Reads `((…))` if that is next. `((a) || b)` is two subshells instead.
    pub fn arithmetic(&mut self) -> Parsed<Option<Part>> {
        let start = self.at;
        if !(self.eat("((") && self.closes_twice()?) {
            self.at = start;
            return Ok(None);
        }
        let inner = self.enclosed(b')', Quoting::Arithmetic)?;
        self.expect(")")?;
        Ok(Some(Part::Computed { source: self.text[start..self.at].into(), inner }))
    }

    /// Looks ahead rather than parsing both ways, which would double the work at each level.
    fn closes_twice(&mut self) -> Parsed<bool> {
        let start = self.at;
        let (mut open, mut quote) = (1_usize, None);
        while open > 0 {
            match (self.take_char(), quote) {
                ("", _) => return Err(Unknown::Syntax),
                ("\\", None | Some("\"")) => _ = self.take_char(),
                (next, Some(closer)) if next == closer => quote = None,
                (next @ ("'" | "\""), None) => quote = Some(next),
                ("(", None) => open += 1,
                (")", None) => open -= 1,
                _ => {}
            }
        }
        self.skip_continuations();
        let twice = self.peek() == Some(b')');
        if !twice {
            self.reread_until = self.reread_until.max(self.at);
        }
        self.budget.spend(self.at - start)?;
        self.at = start;
        Ok(twice)
    }

    /// Takes a backslash and gives the character after it.
    pub fn escaped(&mut self) -> &'a str {
        self.at += 1;
        self.take_char()
    }

    pub fn single_quoted(&mut self) -> Parsed<&'a str> {
        self.at += 1;
        let text = self.take_until(|byte| byte == b'\'');
        self.expect("'").map(|()| text)
    }

    /// Reads the `'…'` of `$'…'`.
    pub fn ansi_quoted(&mut self) -> Parsed<String> {
        self.at += 1;
        let start = self.at;
        loop {
            self.take_until(|byte| matches!(byte, b'\'' | b'\\'));
            if self.peek() != Some(b'\\') {
                let text = &self.text[start..self.at];
                return self.expect("'").map(|()| escapes::decode(text));
            }
            self.escaped();
        }
    }

    fn double_quoted(&mut self, word: &mut Word) -> Parsed<()> {
        self.at += 1;
        self.quoted_text(word, Quoting::Double)?;
        self.expect("\"")
    }

    fn quoted_text(&mut self, word: &mut Word, quoting: Quoting) -> Parsed<()> {
        let double = quoting == Quoting::Double;
        loop {
            let stops = |byte| matches!(byte, b'\\' | b'$' | b'`') || (double && byte == b'"');
            word.push_quoted(self.take_until(stops));
            match self.peek() {
                Some(b'\\') => match self.escaped() {
                    "\n" => {}
                    escaped @ ("$" | "`" | "\\") => word.push_quoted(escaped),
                    "\"" if double => word.push_quoted("\""),
                    kept => ["\\", kept].into_iter().for_each(|text| word.push_quoted(text)),
                },
                Some(b'$') => self.dollar(word, quoting)?,
                Some(b'`') => self.backquoted(word, quoting)?,
                _ => return Ok(()),
            }
        }
    }

    fn dollar(&mut self, word: &mut Word, quoting: Quoting) -> Parsed<()> {
        let start = self.at;
        let quoted = quoting != Quoting::None;
        self.at += 1;
        self.skip_continuations();
        match self.peek() {
            Some(b'(') => {
                let part = match self.arithmetic()? {
                    Some(Part::Computed { source, inner }) => {
                        Part::Computed { source: format!("${source}"), inner }
                    }
                    _ => {
                        self.at += 1;
                        Part::Substitution { body: Box::new(self.substitution()?), quoted }
                    }
                };
                word.rest.push(part);
            }
            Some(b'{') => word.rest.push(self.parameter(start, quoting)?),
            Some(b'[') => {
                self.at += 1;
                word.rest.push(self.computed(start, b']', Quoting::Arithmetic)?);
            }
            Some(b'\'') if !quoted => word.push_quoted(&self.ansi_quoted()?),
            Some(b'"') if !quoted => self.double_quoted(word)?,
            Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => {
                word.rest.push(Part::Variable(self.take_char().into()));
            }
            Some(byte) if is_name_byte(byte) => {
                word.rest.push(Part::Variable(self.take_until(|byte| !is_name_byte(byte)).into()));
            }
            _ => word.push_quoted("$"),
        }
        Ok(())
    }

    /// Reads the `{…}` of `${…}`.
    fn parameter(&mut self, start: usize, quoting: Quoting) -> Parsed<Part> {
        self.at += 1;
        // `${ list; }` runs commands from bash 5.3 on, and is an error before.
        if matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'|')) {
            self.defer(Some(Unknown::Syntax));
        }
        let name = self.take_until(|byte| !is_name_byte(byte));
        if self.eat("}") {
            return Ok(Part::Variable(name.into()));
        }
        let operator = self.rest().trim_prefix(':');
        let has_default = operator.starts_with(['-', '=', '?']);
        let has_arithmetic = self.rest().starts_with([':', '[']) && !has_default;
        let part =
            self.computed(start, b'}', if has_arithmetic { Quoting::Arithmetic } else { quoting })?;
        let source = &self.text[start..self.at];
        if source.ends_with("@P}") {
            self.defer(Some(Unknown::Script("${…@P}".into())));
        }
        let runs_nothing = matches!(&part, Part::Computed { inner, .. } if inner.is_empty());
        let always_set = matches!(name, "HOME" | "TMPDIR" | "PWD");
        Ok(if always_set && has_default && runs_nothing {
            Part::Variable(name.into())
        } else {
            part
        })
    }

    fn computed(&mut self, start: usize, closer: u8, quoting: Quoting) -> Parsed<Part> {
        let inner = self.enclosed(closer, quoting)?;
        Ok(Part::Computed { source: self.text[start..self.at].into(), inner })
    }

    /// Reads through the matching `closer`, and gives the parts on the way that can run commands.
    fn enclosed(&mut self, closer: u8, quoting: Quoting) -> Parsed<Vec<Part>> {
        self.nested(|reader| {
            let mut inside = Word::default();
            let mut open = 1_usize;
            // Where single quotes do not stop expansion, they still hide the closer.
            let mut hidden = false;
            while open > 0 {
                match reader.peek().ok_or(Unknown::Syntax)? {
                    b'\\' if hidden && reader.sees("\\'") => reader.at += 1,
                    b'\\' => _ = reader.escaped(),
                    b'\'' if quoting == Quoting::None => _ = reader.single_quoted()?,
                    b'\'' => (hidden, reader.at) = (!hidden, reader.at + 1),
                    b'"' if !hidden => reader.double_quoted(&mut inside)?,
                    b'$' if !hidden && quoting != Quoting::Heredoc && reader.sees("$'") => {
                        reader.dollar(&mut inside, Quoting::None)?;
                    }
                    b'$' => reader.dollar(&mut inside, quoting)?,
                    b'`' => reader.backquoted(&mut inside, quoting)?,
                    b'<' | b'>' if quoting == Quoting::None && reader.at_word() => {
                        inside.rest.push(reader.process_substitution()?);
                    }
                    byte => {
                        reader.take_char();
                        let opens = matches!((byte, closer), (b'(', b')') | (b'[', b']'));
                        open += usize::from(opens && !hidden);
                        open -= usize::from(byte == closer && !hidden);
                    }
                }
            }
            let is_text = |part: &Part| matches!(part, Part::Quoted(_) | Part::Variable(_));
            inside.rest.retain(|part| !is_text(part));
            Ok(inside.rest)
        })
    }

    fn backquoted(&mut self, word: &mut Word, quoting: Quoting) -> Parsed<()> {
        self.at += 1;
        let mut script = String::new();
        loop {
            script.push_str(self.take_until(|byte| matches!(byte, b'`' | b'\\')));
            if self.peek() != Some(b'\\') {
                break self.expect("`")?;
            }
            match self.escaped() {
                "\n" => {}
                escaped @ ("$" | "`" | "\\") => script.push_str(escaped),
                "\"" if quoting == Quoting::Double => script.push('"'),
                kept => script.extend(["\\", kept]),
            }
        }
        self.budget.spend(script.len())?;
        let (body, error) = self.nested(|at| Ok(super::parse(&script, at.depth, at.budget)))?;
        self.defer(error);
        word.rest
            .push(Part::Substitution { body: Box::new(body), quoted: quoting != Quoting::None });
        Ok(())
    }

    fn process_substitution(&mut self) -> Parsed<Part> {
        let fed = self.eat(">(");
        if !fed {
            self.expect("<(")?;
        }
        Ok(Part::Process { body: Box::new(self.substitution()?), fed })
    }

    /// Reads an array, an extglob or a regex group, if the `(` that is next opens one.
    fn parenthesised(&mut self, word: &mut Word, position: Position) -> Parsed<bool> {
        let start = self.at;
        let before = word.unquoted_end();
        let follows_name = before.ends_with('=') && word.rest.is_empty();
        if follows_name && word.is_assignment() && position != Position::Regex {
            self.at += 1;
            let inner = self.nested(Self::array_elements)?;
            word.rest.push(Part::Computed { source: self.text[start..self.at].into(), inner });
        } else if position == Position::Regex
            || (before.ends_with(['?', '*', '+', '@', '!']) && !self.sees("()"))
        {
            self.at += 1;
            let inner = self.enclosed(b')', Quoting::None)?;
            word.rest.push(Part::Extglob { source: self.text[start..self.at].into(), inner });
        }
        Ok(self.at > start)
    }

    fn array_elements(&mut self) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        loop {
            self.skip_blank_lines();
            if self.eat(")") {
                return Ok(parts);
            }
            if self.eat("[") {
                parts.extend(self.enclosed(b']', Quoting::Arithmetic)?);
            } else {
                parts.extend(self.word(Position::Other)?.rest);
            }
        }
    }
}
