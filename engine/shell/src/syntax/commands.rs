//! Reads a list of commands into an [`Outline`] for the grammar.

use super::grammar::{Leaf, Outline};
use super::reader::{Parsed, Reader};
use super::words::Position;
use super::{Node, Simple, Word};
use crate::Unknown;

const KEYWORDS: [&str; 19] = [
    "if", "then", "elif", "else", "fi", "while", "until", "for", "select", "do", "done", "case",
    "esac", "{", "}", "[[", "function", "coproc", "time",
];
const COMPOUND_OPENERS: [&str; 8] = ["{", "if", "while", "until", "for", "select", "case", "[["];

/// A compound command that is still open.
struct Open {
    /// What closes it in the text.
    closer: &'static str,
    /// What closes it in the outline.
    outlined: &'static str,
}

#[derive(Default)]
struct List {
    outline: Outline,
    open: Vec<Open>,
    complete: Vec<Node>,
}

impl List {
    /// Hands over each complete command at once, so that it outlives an error in a later one.
    fn end_command(&mut self, separator: &'static str) -> Parsed<()> {
        if !self.open.is_empty() || self.outline.awaits_command() {
            self.outline.operator(separator);
        } else if !self.outline.is_empty() {
            self.complete.push(self.outline.parse()?);
        } else if separator == ";" {
            return Err(Unknown::Syntax);
        }
        Ok(())
    }

    fn finish(&mut self) -> Parsed<()> {
        self.end_command("\n")?;
        if self.outline.is_empty() { Ok(()) } else { Err(Unknown::Syntax) }
    }
}

impl Reader<'_> {
    pub fn script(mut self) -> (Node, Option<Unknown>) {
        let mut list = List::default();
        let error = self.list(&mut list).err();
        (Node::sequence(list.complete), self.deferred_error.or(error))
    }

    /// Reads what follows `$(`, `<(` or `>(`.
    pub fn substitution(&mut self) -> Parsed<Node> {
        // A line break in here does not start the bodies of heredocs opened outside.
        let outer_heredocs = std::mem::take(&mut self.heredocs);
        let was_in_substitution = std::mem::replace(&mut self.in_substitution, true);
        let mut list = List::default();
        self.nested(|reader| reader.list(&mut list))?;
        self.in_substitution = was_in_substitution;
        // Versions of bash disagree on where the body of a heredoc left open in here starts.
        if !std::mem::replace(&mut self.heredocs, outer_heredocs).is_empty() {
            self.defer(Some(Unknown::Syntax));
        }
        Ok(Node::sequence(list.complete))
    }

    fn list(&mut self, list: &mut List) -> Parsed<()> {
        loop {
            self.skip_blanks();
            match self.peek() {
                None if self.in_substitution => return Err(Unknown::Syntax),
                None => return list.finish(),
                Some(b'\n') => {
                    self.skip_blank_lines();
                    list.end_command("\n")?;
                }
                Some(b';') if self.eat(";;&") || self.eat(";;") || self.eat(";&") => {
                    self.case_arm(list)?;
                }
                Some(b';') => {
                    self.at += 1;
                    list.end_command(";")?;
                }
                Some(b'&') if self.eat("&&") => list.outline.operator("&&"),
                Some(b'&') if !self.sees("&>") && self.eat("&") => list.outline.operator("&"),
                Some(b'|') if self.eat("||") => list.outline.operator("||"),
                Some(b'|') if self.eat("|&") || self.eat("|") => list.outline.operator("|"),
                Some(b')') => {
                    self.at += 1;
                    if self.in_substitution && list.open.is_empty() {
                        return list.finish();
                    }
                    self.close(list, ")")?;
                }
                Some(b'(') => self.parenthesis(list)?,
                Some(b'!') if self.eat_keyword("!") => {}
                Some(_) => match KEYWORDS.into_iter().find(|keyword| self.eat_keyword(keyword)) {
                    Some(keyword) => self.keyword(list, keyword)?,
                    None => self.simple(list, Simple::default())?,
                },
            }
        }
    }

    fn keyword(&mut self, list: &mut List, keyword: &'static str) -> Parsed<()> {
        self.skip_blanks();
        match keyword {
            "if" => self.open(list, "if", "fi", "fi"),
            "while" | "until" => self.open(list, "while", "done", "done"),
            "{" => self.open(list, "{", "}", "}"),
            "fi" | "done" | "esac" | "}" => self.close(list, keyword),
            "for" | "select" => self.for_head(list),
            "case" => self.case_head(list),
            "[[" => self.test(list),
            "function" => {
                let name = self.word(Position::Other)?;
                self.skip_blanks();
                self.eat_empty_parentheses();
                list.outline.function(name.head);
                Ok(())
            }
            "coproc" => self.coprocess(list),
            "time" => self.time(list),
            _ => {
                list.outline.keyword(keyword);
                Ok(())
            }
        }
    }

    fn open(
        &mut self,
        list: &mut List,
        opener: &'static str,
        closer: &'static str,
        outlined: &'static str,
    ) -> Parsed<()> {
        list.outline.keyword(opener);
        list.open.push(Open { closer, outlined });
        self.descend()
    }

    fn close(&mut self, list: &mut List, closer: &str) -> Parsed<()> {
        let open = list.open.pop().filter(|open| open.closer == closer).ok_or(Unknown::Syntax)?;
        self.depth -= 1;
        list.outline.keyword(open.outlined);
        let redirections = self.redirections()?;
        if !redirections.is_empty() {
            list.outline.operator(">");
            list.outline.leaf(Leaf::Redirections(redirections));
        }
        Ok(())
    }

    fn redirections(&mut self) -> Parsed<Vec<super::Redirection>> {
        let mut redirections = Vec::new();
        loop {
            self.skip_blanks();
            match self.redirection()? {
                Some(redirection) => redirections.push(redirection),
                None => return Ok(redirections),
            }
        }
    }

    fn parenthesis(&mut self, list: &mut List) -> Parsed<()> {
        match self.arithmetic()? {
            Some(part) => self.expansions(list, vec![Word { rest: vec![part], ..Word::default() }]),
            None => {
                self.at += 1;
                self.open(list, "(", ")", ")")
            }
        }
    }

    /// Ends `[[ ]]` or `(( ))`.
    fn expansions(&mut self, list: &mut List, words: Vec<Word>) -> Parsed<()> {
        let node = Node::Redirected(Box::new(Node::Words(words)), self.redirections()?);
        list.outline.command(node);
        Ok(())
    }

    fn test(&mut self, list: &mut List) -> Parsed<()> {
        let mut words: Vec<Word> = Vec::new();
        let mut position = Position::Other;
        loop {
            self.skip_blank_lines();
            if self.eat_keyword("]]") {
                return self.expansions(list, words);
            }
            let at_operator = position == Position::Other && !self.at_word();
            if at_operator && ["&&", "||", "(", ")", "<", ">"].iter().any(|sign| self.eat(sign)) {
                continue;
            }
            let word = self.word(position)?;
            position = if word.bare() == Some("=~") { Position::Regex } else { Position::Other };
            words.push(word);
        }
    }

    fn for_head(&mut self, list: &mut List) -> Parsed<()> {
        let mut words = Vec::new();
        if let Some(part) = self.arithmetic()? {
            words.push(Word { rest: vec![part], ..Word::default() });
        } else {
            self.word(Position::Other)?;
            self.skip_blank_lines();
            if self.eat_keyword("in") {
                self.skip_blanks();
                while self.at_word() {
                    words.push(self.word(Position::Other)?);
                    self.skip_blanks();
                }
            }
        }
        self.skip_blanks();
        self.eat(";");
        self.skip_blank_lines();
        let closer = if self.eat_keyword("{") { "}" } else { "done" };
        if closer == "done" && !self.eat_keyword("do") {
            return Err(Unknown::Syntax);
        }
        self.open(list, "while", closer, "done")?;
        list.outline.command(Node::Words(words));
        list.outline.keyword("do");
        Ok(())
    }

    /// A `case` is outlined as an `if` with a branch for each arm, because the grammar's own rule
    /// parses an arm twice, which is exponential when they nest.
    fn case_head(&mut self, list: &mut List) -> Parsed<()> {
        let subject = self.word(Position::Other)?;
        self.skip_blank_lines();
        if !self.eat_keyword("in") {
            return Err(Unknown::Syntax);
        }
        self.open(list, "if", "esac", "fi")?;
        list.outline.branch(vec![subject]);
        self.case_arm(list)
    }

    fn case_arm(&mut self, list: &mut List) -> Parsed<()> {
        if list.open.last().is_none_or(|open| open.closer != "esac") {
            return Err(Unknown::Syntax);
        }
        self.skip_blank_lines();
        if self.eat_keyword("esac") {
            return self.close(list, "esac");
        }
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            self.skip_blanks();
            patterns.push(self.word(Position::Other)?);
            self.skip_blanks();
            if !self.eat("|") {
                break self.expect(")")?;
            }
        }
        list.outline.keyword("elif");
        list.outline.branch(patterns);
        Ok(())
    }

    /// Before a simple command, `time` is kept as its program so that a pattern can name it.
    fn time(&mut self, list: &mut List) -> Parsed<()> {
        for flag in ["-p", "--"] {
            self.eat_keyword(flag);
            self.skip_blanks();
        }
        if self.sees_keyword(&KEYWORDS) || self.sees_keyword(&["!"]) || self.sees("(") {
            return Ok(());
        }
        let time = Word { head: "time".into(), rest: Vec::new() };
        self.simple(list, Simple { words: vec![time], ..Simple::default() })
    }

    fn coprocess(&mut self, list: &mut List) -> Parsed<()> {
        let start = self.at;
        if !self.sees_keyword(&COMPOUND_OPENERS) {
            self.take_until(|byte| !crate::word::is_name_byte(byte));
            self.skip_blanks();
        }
        if !(self.sees_keyword(&COMPOUND_OPENERS) || self.sees("(")) {
            self.at = start;
        }
        list.outline.coprocess()
    }

    fn sees_keyword(&mut self, keywords: &[&str]) -> bool {
        let start = self.at;
        let seen = keywords.iter().any(|keyword| self.eat_keyword(keyword));
        self.at = start;
        seen
    }

    fn simple(&mut self, list: &mut List, mut simple: Simple) -> Parsed<()> {
        let start = self.at;
        let mut position = Position::Assignment;
        loop {
            if let Some(redirection) = self.redirection()? {
                simple.redirections.push(redirection);
            } else if self.at_word() {
                let word = self.word(position)?;
                if position == Position::Assignment && word.is_assignment() {
                    simple.assignments.push(word);
                } else {
                    simple.words.push(word);
                    position = Position::Other;
                }
            } else {
                break;
            }
            self.skip_blanks();
        }
        if self.at == start && simple.words.is_empty() {
            return Err(Unknown::Syntax);
        }
        let alone = simple.assignments.is_empty() && simple.redirections.is_empty();
        match simple.words.as_mut_slice() {
            [name] if alone && self.eat_empty_parentheses() => {
                list.outline.function(std::mem::take(&mut name.head));
            }
            _ => list.outline.command(Node::Simple(Simple { depth: self.depth, ..simple })),
        }
        Ok(())
    }

    fn eat_empty_parentheses(&mut self) -> bool {
        let start = self.at;
        if self.eat("(") {
            self.skip_blanks();
            if self.eat(")") {
                return true;
            }
        }
        self.at = start;
        false
    }
}
