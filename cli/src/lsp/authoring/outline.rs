//! The keys and values of a file that need not parse, and the word at the cursor.

use std::ops::Range;
use std::sync::LazyLock;

use indexmap::IndexMap;

/// Put in at the cursor for completion, so that there is a word even where nothing is typed yet.
pub const CURSOR: char = '\u{e000}';

/// No key of any format lies deeper.
pub const DEEPEST: usize = 32;

/// A key or a value.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    /// Inside its quotes.
    pub span: Range<usize>,
    pub is_quoted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Key,
    /// A key in a TOML table's header.
    Header,
    Value,
}

/// A table, a list or a value. The items of a list go by their index.
#[derive(Debug, Default)]
pub struct Tree {
    pub key: Option<Word>,
    pub value: Option<Word>,
    pub children: IndexMap<String, Tree>,
    /// It is a YAML alias, whose content is elsewhere.
    pub is_alias: bool,
}

#[derive(Debug)]
pub struct Focus {
    /// For a key, this ends with the key.
    pub path: Vec<String>,
    pub role: Role,
    pub word: Word,
}

#[derive(Debug, Default)]
pub struct Outline {
    pub root: Tree,
    pub focus: Option<Focus>,
    cursor: Option<usize>,
}

impl Outline {
    pub fn around(cursor: Option<usize>) -> Self {
        Self { cursor, ..Self::default() }
    }

    pub fn add(&mut self, path: &[String], role: Role, word: Word) {
        if path.len() > DEEPEST {
            return;
        }
        if self.cursor.is_some_and(|cursor| (word.span.start..=word.span.end).contains(&cursor)) {
            self.focus = Some(Focus { path: path.to_vec(), role, word: word.clone() });
        }
        let tree = self.make(path);
        let slot = if role == Role::Value { &mut tree.value } else { &mut tree.key };
        slot.get_or_insert(word);
    }

    pub fn make(&mut self, path: &[String]) -> &mut Tree {
        let steps = path.iter().take(DEEPEST);
        steps.fold(&mut self.root, |tree, key| tree.children.entry(key.clone()).or_default())
    }
}

impl Tree {
    /// What is missing is empty.
    pub fn at(&self, path: &[impl AsRef<str>]) -> &Self {
        path.iter().fold(self, |tree, key| tree.get(key.as_ref()))
    }

    pub fn get(&self, key: &str) -> &Self {
        static EMPTY: LazyLock<Tree> = LazyLock::new(Tree::default);
        self.children.get(key).unwrap_or(&EMPTY)
    }

    pub fn text(&self) -> Option<&str> {
        self.value.as_ref().map(|word| word.text.as_str())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.children.iter().map(|(key, tree)| (key.as_str(), tree))
    }

    pub fn has_alias(&self) -> bool {
        self.is_alias || self.children.values().any(Self::has_alias)
    }

    /// The values of a list.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.children.values().filter_map(Self::text)
    }
}
