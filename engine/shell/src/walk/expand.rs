//! Turns words as written into words as a program would receive them.

use super::braces::{self, Letter, Origin};
use super::{Input, Walker};
use crate::command::value_of;
use crate::glob;
use crate::syntax::{self, Node, Part};
use crate::word::{OUTPUT, Word, is_name};

impl Walker<'_> {
    /// Expands an argument, which braces may turn into any number of words.
    pub(super) fn expand(&mut self, word: &syntax::Word, words: &mut Vec<Word>) {
        let is_plain = |text: &&str| !text.contains(['{', '~', '*', '?', '[']);
        if let Some(text) = word.bare().filter(is_plain) {
            return words.push(Word::literal(text));
        }
        let letters = self.letters(word);
        let alternatives =
            braces::expand(&letters, &mut self.text_budget).unwrap_or_else(|limit| {
                self.give_up(limit);
                None
            });
        match alternatives {
            None => words.push(self.assemble(&letters)),
            // The empty alternative of `{,a}` is no word at all.
            Some(all) => {
                words
                    .extend(all.iter().filter(|one| !one.is_empty()).map(|one| self.assemble(one)));
            }
        }
    }

    /// Expands a word in which braces and wildcards mean nothing.
    pub(super) fn expand_whole(&mut self, word: &syntax::Word) -> Word {
        if let ("", [Part::Quoted(text)]) = (word.head.as_str(), word.rest.as_slice()) {
            return Word::literal(text);
        }
        let letters = self.letters(word);
        Word { glob: None, ..self.assemble(&letters) }
    }

    /// Walks the commands inside `parts`, whose value is not needed.
    pub(super) fn run_expansions(&mut self, parts: &[Part]) {
        for part in parts {
            match part {
                Part::Unquoted(_) | Part::Quoted(_) | Part::Variable(_) => {}
                Part::Substitution { body, .. } => _ = self.substitute(body, false),
                Part::Process { body, fed } => _ = self.substitute(body, *fed),
                Part::Computed { inner, .. } | Part::Extglob { inner, .. } => {
                    self.run_expansions(inner);
                }
            }
        }
    }

    fn substitute(&mut self, body: &Node, fed: bool) -> Input {
        self.in_subshell(|walker| {
            if fed {
                walker.shell.input = Input::RunTime;
            }
            walker.node(body)
        })
    }

    fn letters(&mut self, word: &syntax::Word) -> Vec<Letter> {
        let mut letters = Vec::with_capacity(word.head.len());
        let mut push = |text: &str, origin| {
            if text.is_empty() && origin == Origin::Quoted {
                letters.push(('"', Origin::EmptyQuotes));
            }
            letters.extend(text.chars().map(|letter| (letter, origin)));
        };
        push(&word.head, Origin::Unquoted);
        for part in &word.rest {
            match part {
                Part::Unquoted(text) => push(text, Origin::Unquoted),
                Part::Quoted(text) => push(text, Origin::Quoted),
                Part::Variable(name) => match self.known_variable(name) {
                    Some(value) => push(&value, Origin::Quoted),
                    None => ["$", name].into_iter().for_each(|text| push(text, Origin::RunTime)),
                },
                Part::Substitution { body, quoted } => match self.known_output(body, *quoted) {
                    Some(Word { text, varies: false, .. }) => push(&text, Origin::Quoted),
                    Some(Word { text, .. }) => push(&text, Origin::RunTime),
                    None => push(OUTPUT, Origin::RunTime),
                },
                Part::Process { body, fed } => {
                    self.substitute(body, *fed);
                    push(if *fed { ">(…)" } else { "<(…)" }, Origin::Process);
                }
                Part::Computed { source, inner } => {
                    self.run_expansions(inner);
                    push(source, Origin::RunTime);
                }
                Part::Extglob { source, inner } => {
                    self.run_expansions(inner);
                    push(source, Origin::Extglob);
                }
            }
        }
        letters
    }

    fn known_variable(&mut self, name: &str) -> Option<String> {
        let value = match name {
            "HOME" => self.place.home(),
            // After `TMPDIR=$(mktemp -d)`, it is a variable like any other.
            "TMPDIR" => match value_of(&self.shell.variables, name) {
                Some(value) if value.contains('$') => return None,
                Some(value) => value,
                None => self.place.tmpdir(),
            },
            "PWD" => &self.shell.dir,
            "OLDPWD" => self.shell.previous_dir.as_deref()?,
            _ => return None,
        };
        self.text_budget.spend(value.len()).ok().map(|()| value.into())
    }

    /// Walks a command substitution, and gives its value if the text tells it.
    fn known_output(&mut self, body: &Node, quoted: bool) -> Option<Word> {
        let Input::Text { text, exact } = self.substitute(body, false) else { return None };
        let text = text.trim_end_matches('\n');
        if !self.affords_text(text.len()) {
            return None;
        }
        let is_one_word = || !text.is_empty() && !text.contains([' ', '\t', '\n', '*', '?', '[']);
        match (exact, quoted) {
            (true, _) if quoted || is_one_word() => Some(Word::literal(text)),
            (false, true) if !text.is_empty() => Some(Word::varying(text)),
            _ => None,
        }
    }

    fn assemble(&self, letters: &[Letter]) -> Word {
        let (mut text, letters) = self.expand_tilde(letters);
        let mut glob = has_wildcard(letters).then(|| glob::escape(&text));
        let mut word = Word::default();
        text.reserve(letters.len());
        for (index, &(letter, origin)) in letters.iter().enumerate() {
            match origin {
                Origin::EmptyQuotes => continue,
                Origin::RunTime | Origin::Process => {
                    (word.varies, word.base_name_varies) = (true, true)
                }
                _ if letter == '/' => word.base_name_varies = false,
                _ => {}
            }
            word.names_no_file |= origin == Origin::Process;
            text.push(letter);
            let Some(glob) = &mut glob else { continue };
            let opens_extglob =
                letters.get(index + 1).is_some_and(|next| next.1 == Origin::Extglob);
            match origin {
                // An extglob is widened to `*`.
                Origin::Extglob => {}
                _ if opens_extglob => glob.push('*'),
                Origin::Unquoted => glob.push(letter),
                _ => glob::push_escaped(glob, letter),
            }
        }
        Word { text, glob: glob.map(Into::into), ..word }
    }

    /// Expands the `~` at the start of a word or of an assignment's value, and gives what is left.
    fn expand_tilde<'l>(&self, letters: &'l [Letter]) -> (String, &'l [Letter]) {
        let unquoted = |letters: &[Letter]| -> Option<String> {
            let letter =
                |&(letter, origin): &Letter| (origin == Origin::Unquoted).then_some(letter);
            letters.iter().map(letter).collect()
        };
        let expanded = || {
            let tilde = letters.iter().position(|letter| *letter == ('~', Origin::Unquoted))?;
            let before = unquoted(&letters[..tilde])?;
            if tilde > 0 && !before.strip_suffix('=').is_some_and(is_name) {
                return None;
            }
            let after = &letters[tilde + 1..];
            let (user, rest) = after.split_at(after.iter().take_while(|l| l.0 != '/').count());
            let home = self.place.home();
            let dir = match unquoted(user)?.as_str() {
                "" => home.into(),
                "+" => ".".into(),
                user if home.rsplit('/').next() == Some(user) => home.into(),
                user if user.starts_with(char::is_alphabetic) => format!("/~{user}"),
                _ => return None,
            };
            Some((before + &dir, rest))
        };
        expanded().unwrap_or((String::new(), letters))
    }
}

fn has_wildcard(letters: &[Letter]) -> bool {
    let mut in_brackets = false;
    letters.iter().any(|letter| {
        in_brackets |= *letter == ('[', Origin::Unquoted);
        matches!(letter, ('*' | '?', Origin::Unquoted) | (_, Origin::Extglob))
            || (in_brackets && *letter == (']', Origin::Unquoted))
    })
}
