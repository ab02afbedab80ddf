//! Why a script may run commands that were not seen.

use crate::Limit;

/// Why a script may run commands that were not seen.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    /// The text, or a script inside it, is not valid bash.
    #[error("the command does not parse as a shell script")]
    Syntax,
    /// Holds the start of the word that names the program.
    #[error("the program `{}` is only known at run time", .0.escape_debug())]
    Program(String),
    /// Holds the shell, or the builtin such as `eval`, that would run the script.
    #[error("the script given to `{}` is only known at run time", .0.escape_debug())]
    Script(String),
    /// The text is too large or too deep to be followed to its end.
    #[error(transparent)]
    Limit(#[from] Limit),
}

impl Unknown {
    pub(crate) fn program(word: &str) -> Self {
        const LONGEST_QUOTE: usize = 60;
        Self::Program(word.chars().take(LONGEST_QUOTE).collect())
    }
}
