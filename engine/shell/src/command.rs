//! One simple command that a script would run.

use std::fmt;
use std::sync::Arc;

use crate::word::Word;

/// Variables that the script sets for a command, each once, as `NAME=value`.
pub(crate) type Variables = Arc<Vec<Arc<str>>>;

pub(crate) fn value_of<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables.iter().find_map(|variable| variable.strip_prefix(name)?.strip_prefix('='))
}

/// One simple command. A wrapper and the command that it runs are one each.
#[derive(Clone, Debug)]
pub struct Command {
    pub(crate) program: Word,
    pub(crate) arguments: Vec<Word>,
    pub(crate) variables: Variables,
    pub(crate) dir: Arc<str>,
    pub(crate) input: Option<Arc<str>>,
}

impl Command {
    /// The program's base name.
    pub fn program(&self) -> &str {
        self.program.base_name()
    }

    /// The words after the program, with quotes removed. Variables stay as written, and output
    /// that is only known at run time reads `$(…)`.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = &str> {
        self.arguments.iter().map(|word| word.text.as_str())
    }

    /// The absolute directory where the command acts, after `cd`, `pushd`, `env -C` and `git -C`.
    ///
    /// It need not exist: after `cd "$dir"` its last component is the text `$dir`.
    pub fn dir(&self) -> &str {
        &self.dir
    }

    /// The text on standard input: a heredoc or here-string, or what `cat`, `echo` or `printf`
    /// pipes in from the script itself.
    pub fn input(&self) -> Option<&str> {
        self.input.as_deref()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        value_of(&self.variables, name)
    }
}

impl fmt::Display for Command {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.program.text)?;
        self.arguments().try_for_each(|argument| write!(out, " {argument}"))
    }
}
