//! The bounds that keep time, memory and stack in proportion to the text.

pub(crate) const MAX_TEXT: usize = 2 << 20;
/// Low enough for an unoptimised build on a 2 MB stack.
pub(crate) const MAX_DEPTH: usize = 40;
pub(crate) const MAX_BRACE_WORDS: usize = 16_384;
pub(crate) const MAX_VARIABLES: usize = 256;
const MAX_DERIVED_TEXT: usize = 8 << 20;
const MAX_PATH_TEXT: usize = 128 << 20;

/// A stated limit that the text went past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    /// The length of the text.
    #[error("the command is longer than {} MiB", MAX_TEXT >> 20)]
    Size,
    /// Compound commands, expansions, wrappers and inner scripts, counted together.
    #[error("the command nests more than {MAX_DEPTH} levels deep")]
    Depth,
    /// The words that one word's braces give.
    #[error("a brace expansion gives more than {MAX_BRACE_WORDS} words")]
    Braces,
    /// The variables that one command inherits from the script.
    #[error("the command exports more than {MAX_VARIABLES} variables")]
    Variables,
    /// All text that is read again or produced by expansion.
    #[error("the command expands to more than {} MiB of text", MAX_DERIVED_TEXT >> 20)]
    Expansion,
    /// All operands once made absolute.
    #[error("the command's paths come to more than {} MiB", MAX_PATH_TEXT >> 20)]
    Paths,
}

/// What is left of a limit on total work.
///
/// Every step that can cost more than the text it consumes must spend from one of these first.
pub(crate) struct Budget {
    left: usize,
    limit: Limit,
}

impl Budget {
    pub fn for_derived_text() -> Self {
        Self { left: MAX_DERIVED_TEXT, limit: Limit::Expansion }
    }

    pub fn for_paths() -> Self {
        Self { left: MAX_PATH_TEXT, limit: Limit::Paths }
    }

    /// A refusal empties the budget, so that the work of asking cannot be repeated either.
    pub fn spend(&mut self, bytes: usize) -> Result<(), Limit> {
        let left = self.left.checked_sub(bytes);
        self.left = left.unwrap_or(0);
        left.map(drop).ok_or(self.limit)
    }

    pub fn is_empty(&self) -> bool {
        self.left == 0
    }
}
