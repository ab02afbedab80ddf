//! What can stand at one place in a file.
//!
//! Completion lists these names. Hover, go to definition and rename start from the one that is there.

use std::ops::Range;
use std::path::{Path, PathBuf};

use lsp_types::CompletionItemKind as Icon;

use super::outline::{CURSOR, Focus, Role, Tree};

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub icon: Icon,
    /// A few words on what it is.
    pub detail: String,
    pub about: String,
    pub declared: Option<Declaration>,
    /// False for a number or a boolean, which takes no quotes.
    pub is_text: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// `None` for the file at hand.
    pub file: Option<PathBuf>,
    /// Empty for a whole file.
    pub path: Vec<String>,
    pub role: Role,
}

pub struct Slot {
    /// The text that one of `names` would replace.
    pub span: Range<usize>,
    pub names: Vec<Name>,
}

/// The cursor, with all that is known of its file.
pub struct Cursor<'a> {
    pub text: &'a str,
    pub offset: usize,
    pub root: &'a Tree,
    pub focus: &'a Focus,
}

impl Name {
    pub fn new(text: impl Into<String>, icon: Icon, detail: impl Into<String>) -> Self {
        let (text, detail) = (text.into(), detail.into());
        Self { text, icon, detail, about: String::new(), declared: None, is_text: true }
    }

    pub fn about(self, about: impl Into<String>) -> Self {
        Self { about: about.into(), ..self }
    }

    pub fn declared(self, role: Role, path: &[&str]) -> Self {
        let path = path.iter().map(|key| (*key).to_owned()).collect();
        Self { declared: Some(Declaration { file: None, path, role }), ..self }
    }

    pub fn in_file(mut self, file: &Path) -> Self {
        let whole = Declaration { file: None, path: Vec::new(), role: Role::Key };
        self.declared.get_or_insert(whole).file = Some(file.to_owned());
        self
    }
}

impl Declaration {
    pub fn span(&self, root: &Tree) -> Option<Range<usize>> {
        let tree = root.at(&self.path);
        let word = if self.role == Role::Value { &tree.value } else { &tree.key };
        word.as_ref().map(|word| word.span.clone())
    }
}

impl Cursor<'_> {
    pub fn path(&self) -> Vec<&str> {
        self.focus.path.iter().map(String::as_str).collect()
    }

    pub fn is_on_key(&self) -> bool {
        self.focus.role != Role::Value
    }

    /// The whole word is one of `names`.
    pub fn word(&self, names: impl IntoIterator<Item = Name>) -> Slot {
        Slot { span: self.focus.word.span.clone(), names: names.into_iter().collect() }
    }

    /// The run of characters around the cursor that `belongs` accepts, within the word.
    pub fn part(&self, belongs: impl Fn(char) -> bool) -> Range<usize> {
        let (word, belongs) = (&self.focus.word.span, |c| c == CURSOR || belongs(c));
        let before = self.text[word.start..self.offset].trim_end_matches(belongs);
        let after = self.text[self.offset..word.end].trim_start_matches(belongs);
        word.start + before.len()..word.end - after.len()
    }
}
