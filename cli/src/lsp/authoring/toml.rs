//! Outlines TOML that may be half typed. What is left open ends where the next statement starts.

use std::collections::HashSet;

use toml_parser::Source;
use toml_parser::lexer::{Token, TokenKind as Kind};

use super::outline::{CURSOR, DEEPEST, Outline, Role, Word};

pub fn outline(text: &str, cursor: Option<usize>) -> Outline {
    let source = Source::new(text);
    let matters = |it: &Token| !matches!(it.kind(), Kind::Whitespace | Kind::Comment);
    let tokens = source.lex().filter(matters).collect();
    let outline = Outline::around(cursor);
    let mut scanner = Scanner { source, tokens, next: 0, outline, lists: HashSet::new() };
    let mut table = Vec::new();
    while scanner.peek(0) != Kind::Eof {
        match scanner.peek(0) {
            Kind::LeftSquareBracket => table = scanner.header(),
            _ => scanner.pair(&table),
        }
        while !scanner.eat(Kind::Newline) && scanner.peek(0) != Kind::Eof {
            scanner.next += 1;
        }
    }
    scanner.outline
}

struct Scanner<'t> {
    source: Source<'t>,
    tokens: Vec<Token>,
    next: usize,
    outline: Outline,
    /// The paths that a `[[header]]` has named.
    lists: HashSet<Vec<String>>,
}

fn is_word(kind: Kind) -> bool {
    kind == Kind::Atom || quote(kind).is_some()
}

fn quote(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::BasicString => Some("\""),
        Kind::LiteralString => Some("'"),
        Kind::MlBasicString => Some("\"\"\""),
        Kind::MlLiteralString => Some("'''"),
        _ => None,
    }
}

impl Scanner<'_> {
    fn peek(&self, ahead: usize) -> Kind {
        self.tokens.get(self.next + ahead).map_or(Kind::Eof, Token::kind)
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let is_next = self.peek(0) == kind;
        self.next += usize::from(is_next);
        is_next
    }

    /// Whether the token so far `ahead` starts where the one before it ends.
    fn is_joined(&self, ahead: usize) -> bool {
        let pair = self.tokens.get(self.next + ahead - 1..=self.next + ahead);
        pair.is_some_and(|pair| pair[0].span().end() == pair[1].span().start())
    }

    fn header(&mut self) -> Vec<String> {
        self.next += 1;
        let is_list = self.eat(Kind::LeftSquareBracket);
        let mut path = self.keys(Vec::new(), Role::Header);
        if is_list {
            self.lists.insert(path.clone());
            let index = self.outline.make(&path).children.len();
            path.push(index.to_string());
            self.outline.make(&path);
        }
        path
    }

    fn keys(&mut self, mut path: Vec<String>, role: Role) -> Vec<String> {
        while is_word(self.peek(0)) && path.len() < DEEPEST {
            let word = self.word();
            path.push(word.text.clone());
            self.outline.add(&path, role, word);
            if !self.eat(Kind::Dot) {
                break;
            }
            if role == Role::Header && self.lists.contains(&path) {
                let last = self.outline.make(&path).children.len().saturating_sub(1);
                path.push(last.to_string());
            }
        }
        path
    }

    fn pair(&mut self, table: &[String]) {
        let path = self.keys(table.to_vec(), Role::Key);
        if path.len() > table.len() && self.eat(Kind::Equals) {
            self.value(&path);
        }
    }

    fn value(&mut self, path: &[String]) {
        match self.peek(0) {
            _ if path.len() >= DEEPEST => {}
            Kind::LeftSquareBracket => self.items(path, Kind::RightSquareBracket),
            Kind::LeftCurlyBracket => self.items(path, Kind::RightCurlyBracket),
            kind if is_word(kind) => {
                let mut word = self.word();
                // A float, or a reference that has no quotes yet.
                while kind == Kind::Atom
                    && matches!(self.peek(0), Kind::Atom | Kind::Dot)
                    && self.is_joined(0)
                {
                    let part = self.word();
                    word.text += &part.text;
                    word.span.end = part.span.end;
                }
                self.outline.add(path, Role::Value, word);
            }
            _ => {}
        }
    }

    /// A list or an inline table.
    fn items(&mut self, path: &[String], closer: Kind) {
        self.next += 1;
        let (is_list, mut count) = (closer == Kind::RightSquareBracket, 0);
        while !self.eat(closer) {
            let before = self.next;
            match self.peek(0) {
                Kind::Eof | Kind::RightSquareBracket | Kind::RightCurlyBracket => return,
                Kind::Newline if self.is_before_statement(is_list) => return,
                Kind::Newline | Kind::Comma => {}
                _ if is_list => {
                    self.value(&[path, &[count.to_string()]].concat());
                    count += 1;
                }
                _ => self.pair(path),
            }
            self.next = self.next.max(before + 1);
        }
    }

    /// At the end of a line inside brackets, whether the next line is meant to be outside them.
    fn is_before_statement(&self, in_list: bool) -> bool {
        let is_unindented = self.is_joined(1);
        match (self.peek(1), self.peek(2)) {
            (Kind::LeftSquareBracket, Kind::LeftSquareBracket | Kind::Atom) => is_unindented,
            (first, Kind::Equals | Kind::Dot) => is_word(first) && (in_list || is_unindented),
            _ => false,
        }
    }

    fn word(&mut self) -> Word {
        let token = self.tokens[self.next];
        self.next += 1;
        let (start, end) = (token.span().start(), token.span().end());
        let raw = &self.source.input()[start..end];
        let Some(quote) = quote(token.kind()) else {
            return Word { text: raw.to_owned(), span: start..end, is_quoted: false };
        };
        let (start, inside) = (start + quote.len(), &raw[quote.len()..]);
        let (mut text, closed) = (String::new(), inside.strip_suffix(quote));
        // A string that is left open takes in the brackets after the cursor, which are not its own.
        let typed = || inside.split_inclusive(CURSOR).next().unwrap_or_default();
        let inside = closed.unwrap_or_else(typed);
        match self.source.get(token).filter(|_| closed.is_some()) {
            Some(raw) => _ = raw.decode_scalar(&mut text, &mut ()),
            None => text += inside,
        }
        Word { text, span: start..start + inside.len(), is_quoted: true }
    }
}
