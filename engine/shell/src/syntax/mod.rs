//! Shell text as a tree.
//!
//! `brush-parser` supplies the grammar of lists, pipelines and compound commands. Its tokenizer
//! and word parser are not used: they recurse without bound, take exponential time on nested
//! expansions, and misread a heredoc or a `case` inside `$( )`.

mod commands;
pub(crate) mod escapes;
mod grammar;
mod reader;
mod redirections;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

use crate::Unknown;
use crate::limits::Budget;
use reader::Reader;

/// Parses `text`, found `depth` levels down. After an error, the tree holds what came before it.
pub(crate) fn parse(text: &str, depth: usize, budget: &mut Budget) -> (Node, Option<Unknown>) {
    Reader::new(text, depth, budget).script()
}

pub(crate) enum Node {
    Simple(Simple),
    /// Words that are expanded but not run: `[[ ]]`, `(( ))` and the heads of `for` and `case`.
    Words(Vec<Word>),
    Sequence(Vec<Node>),
    /// The right side of `||`, inside a sequence.
    Fallback(Box<Node>),
    /// Of which at most one runs.
    Branches(Vec<Node>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    Redirected(Box<Node>, Vec<Redirection>),
    Function(String, Box<Node>),
}

impl Node {
    fn sequence(mut nodes: Vec<Self>) -> Self {
        if nodes.len() == 1 { nodes.swap_remove(0) } else { Self::Sequence(nodes) }
    }
}

#[derive(Default)]
pub(crate) struct Simple {
    pub assignments: Vec<Word>,
    pub words: Vec<Word>,
    pub redirections: Vec<Redirection>,
    pub depth: usize,
}

pub(crate) struct Redirection {
    pub replaces_stdin: bool,
    pub target: Target,
}

pub(crate) enum Target {
    Read(Word),
    Write(Word),
    /// `<&` or `>&`. The second also writes to a file, if the word is not a descriptor.
    Duplicate {
        word: Word,
        output: bool,
    },
    HereString(Word),
    /// Filled in when the reader reaches the end of the line.
    Heredoc(Rc<OnceCell<Word>>),
}

#[derive(Default)]
pub(crate) struct Word {
    /// The unquoted text that the word starts with, which for most words is all of it.
    pub head: String,
    pub rest: Vec<Part>,
}

pub(crate) enum Part {
    Unquoted(String),
    Quoted(String),
    Variable(String),
    Substitution {
        body: Box<Node>,
        quoted: bool,
    },
    /// `<( )`, or `>( )` if it is `fed` by the command.
    Process {
        body: Box<Node>,
        fed: bool,
    },
    /// `${…}`, arithmetic, a subscript or an array, with the expansions inside it.
    Computed {
        source: String,
        inner: Vec<Part>,
    },
    Extglob {
        source: String,
        inner: Vec<Part>,
    },
}

impl Word {
    /// The whole word, if nothing in it is quoted or expanded.
    pub fn bare(&self) -> Option<&str> {
        self.rest.is_empty().then_some(&self.head)
    }

    fn push_unquoted(&mut self, text: &str) {
        match self.rest.last_mut() {
            None => self.head.push_str(text),
            Some(Part::Unquoted(last)) => last.push_str(text),
            Some(_) => self.rest.push(Part::Unquoted(text.into())),
        }
    }

    fn push_quoted(&mut self, text: &str) {
        match self.rest.last_mut() {
            Some(Part::Quoted(last)) => last.push_str(text),
            _ => self.rest.push(Part::Quoted(text.into())),
        }
    }
}
