//! A word as a program would receive it, as far as the text tells.

use crate::{glob, place};

/// Stands for the output of a substitution.
pub(crate) const OUTPUT: &str = "$(…)";

#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    /// After quote removal. An expansion that cannot be resolved stays as written.
    pub text: String,
    /// The word as a glob, if it has unquoted wildcards.
    pub glob: Option<Box<str>>,
    /// Some of the word is only known at run time.
    pub varies: bool,
    /// Some of what follows the last slash is.
    pub base_name_varies: bool,
    /// A process substitution, or the arguments that `xargs` reads.
    pub names_no_file: bool,
}

impl Word {
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn varying(text: impl Into<String>) -> Self {
        Self { varies: true, base_name_varies: true, ..Self::literal(text) }
    }

    /// Other text that is as certain as this word, such as a part of it.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), glob: None, ..*self }
    }

    /// The words joined by spaces, as `eval` joins them.
    pub fn joined(words: &[Self]) -> Self {
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let varies = words.iter().any(|word| word.varies || word.glob.is_some());
        Self { varies, ..Self::literal(texts.join(" ")) }
    }

    pub fn base_name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    /// The entry `name` in the directory that this word names.
    pub fn child(&self, name: &Self) -> Self {
        let as_glob =
            |word: &Self| word.glob.as_deref().map_or(glob::escape(&word.text), From::from);
        let globbed = self.glob.is_some() || name.glob.is_some();
        Self {
            text: format!("{}/{}", self.text.trim_end_matches('/'), name.text),
            glob: globbed.then(|| format!("{}/{}", as_glob(self), as_glob(name)).into()),
            varies: self.varies || name.varies,
            ..*name
        }
    }

    /// The last component of the path that this word names.
    pub fn last_component(&self) -> Self {
        fn last(path: &str) -> &str {
            path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
        }
        let glob = self.glob.as_deref().map(|glob| last(glob).into());
        Self { text: last(&self.text).into(), glob, ..*self }
    }

    pub fn absolute_glob(&self, dir: &str) -> Option<String> {
        self.glob.as_ref().map(|glob| place::join(&glob::escape(dir), glob))
    }

    /// The variable's name, if the word reads `NAME=value`.
    pub fn assigned_name(&self) -> Option<&str> {
        self.text.split_once('=').map(|(name, _)| name).filter(|name| is_name(name))
    }
}

/// Whether `text` can name a variable.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.bytes().all(is_name_byte)
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The length of the words as one line.
pub(crate) fn length(words: &[Word]) -> usize {
    words.iter().map(|word| word.text.len() + 1).sum()
}
