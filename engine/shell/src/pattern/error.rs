//! Why a pattern is refused.

use super::MAX_OPERANDS;

/// Why a pattern could never match as written. Each message says what to write instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    #[error("the pattern names no program; start it with one, as in `git push --force`")]
    NoProgram,
    #[error("`{0}` cannot come first; start with a program's name, or `*` for any program")]
    NotAProgram(String),
    #[error("programs are matched by base name; write `{name}` instead of `{path}`")]
    ProgramPath { path: String, name: String },
    #[error("`{0}` is shell syntax, never a program; name a command that runs inside it")]
    Keyword(String),
    #[error(
        "`{0}` is shell syntax, but a pattern tests one simple command; write a pattern for each \
         command, or put a backslash before a literal character"
    )]
    Operator(String),
    #[error(
        "a pattern tests one simple command, not a pipeline; write a pattern for each command \
         (`curl … | sh` takes the `unknown` port), or `a|b` without spaces for alternatives"
    )]
    Pipe,
    #[error(
        "`{0}` is a redirection, which patterns do not see; match `event.writes` or `event.paths` with a `glob`"
    )]
    Redirection(String),
    #[error(
        "commands are matched with quotes removed; drop those in `{0}`, and write a space as `\\ `"
    )]
    Quote(String),
    #[error("`{0}` has an empty alternative; remove the stray `|`")]
    EmptyAlternative(String),
    #[error("`{0}` mixes flags with other words; write a pattern for each kind")]
    MixedAlternatives(String),
    #[error("`{0}` cannot be an alternative; write it as a word of its own, in another pattern")]
    NotAnAlternative(String),
    #[error("`{glob}` {flaw}")]
    Glob { glob: String, flaw: &'static str },
    #[error(
        "`{0}` uses braces or parentheses, which do not group here; write alternatives as `a|b`"
    )]
    Grouping(String),
    #[error(
        "`{0}` reads as a regular expression; write a glob, where `*` is any text and both ends are anchored"
    )]
    Regex(String),
    #[error(
        "`{0}` is not a placeholder; write `<outside>` as an operand of its own, or `*` for any operand"
    )]
    Placeholder(String),
    #[error(
        "`{0}` is expanded before commands are matched; write the path itself, `<outside>` or `*`"
    )]
    Expanded(String),
    #[error("`{word}` holds the character {found:?}; write {instead}")]
    Lookalike { word: String, found: char, instead: &'static str },
    #[error("`{0}` is not a flag; write `-x`, `--name` or `--name=GLOB`")]
    Flag(String),
    #[error("the pattern has more than {MAX_OPERANDS} operands; pass over some with `...`")]
    TooLong,
}
