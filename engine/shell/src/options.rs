//! Splits a program's arguments into flags and operands, as `getopt` would.
//!
//! Tables name flags without their dashes, separated by spaces: `"o output"`.

use crate::word::Word;

/// Programs that take any unambiguous start of a long option.
const ABBREVIATING: &str = "git rm cp mv ln chmod chown chgrp sed grep tar sort tee touch mkdir \
    rmdir shred truncate install wget env timeout nice xargs stdbuf sudo su flock watch setsid";

/// Options in their own right that happen to start a longer one: `--all` and `--allow-empty`.
const WHOLE_OPTIONS: &str = "all auto branch color diff edit file files filter force ignore index \
    list merge merges null patch path quiet ref remote reverse root sign stage stat tag text";

pub(crate) fn listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

/// Whether `program` would take `--given` for `--full`.
///
/// A start that ends where a dash follows is more likely an option of its own, as `--force` is
/// beside `--force-with-lease`.
pub(crate) fn abbreviates(program: &str, given: &str, full: &str) -> bool {
    let Some(rest) = full.strip_prefix(given) else { return false };
    let whole = || (rest.starts_with('-') && full != "dry-run") || listed(WHOLE_OPTIONS, given);
    !given.is_empty() && listed(ABBREVIATING, program) && !whole()
}

/// `python`, `python3`, `python3.12` and so on.
pub(crate) fn is_python(program: &str) -> bool {
    let is_version = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    program.strip_prefix("python").is_some_and(is_version)
}

pub(crate) fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

pub(crate) enum Argument<'a> {
    Flag(Flag<'a>),
    /// With its index among the arguments.
    Operand(usize, &'a Word),
}

pub(crate) struct Flag<'a> {
    program: &'a str,
    name: &'a str,
    long: bool,
    pub value: Option<Word>,
}

impl Flag<'_> {
    pub fn is(&self, list: &str) -> bool {
        list.split_ascii_whitespace().any(|entry| self.is_named(entry.trim_end_matches('?')))
    }

    /// Whether an expansion is part of its name, as in `--$name`.
    pub fn name_varies(&self) -> bool {
        self.name.contains('$')
    }

    fn is_named(&self, name: &str) -> bool {
        self.name == name || (self.long && abbreviates(self.program, self.name, name))
    }
}

pub(crate) struct Arguments<'a> {
    program: &'a str,
    words: &'a [Word],
    valued: &'a [&'a str],
    next: usize,
    /// The letters of the previous word that are still to be read.
    cluster: &'a str,
    past_separator: bool,
}

/// `valued` lists the flags that take a value. A trailing `?` marks one whose value is optional,
/// and so has to be attached.
pub(crate) fn scan<'a>(
    program: &'a str,
    words: &'a [Word],
    valued: &'a [&'a str],
) -> Arguments<'a> {
    Arguments { program, words, valued, next: 0, cluster: "", past_separator: false }
}

impl<'a> Arguments<'a> {
    pub fn past_separator(&self) -> bool {
        self.past_separator
    }

    pub fn words_read(&self) -> usize {
        self.next.min(self.words.len())
    }

    /// Takes the next word, whatever it looks like.
    pub fn take_word(&mut self) -> Option<&'a Word> {
        self.next += 1;
        self.words.get(self.next - 1)
    }

    fn flag(&mut self, name: &'a str, long: bool, attached: Option<&str>) -> Argument<'a> {
        let mut flag = Flag { program: self.program, name, long, value: None };
        let mut entries = self.valued.iter().flat_map(|list| list.split_ascii_whitespace());
        let entry = entries.find(|entry| flag.is_named(entry.trim_end_matches('?')));
        match (attached, entry) {
            (Some(value), _) if long || entry.is_some() => {
                flag.value = Some(self.words[self.next - 1].with_text(value));
                self.cluster = "";
            }
            (None, Some(entry)) if !entry.ends_with('?') => {
                flag.value = self.words.get(self.next).cloned();
                self.next += 1;
            }
            _ => {}
        }
        Argument::Flag(flag)
    }
}

impl<'a> Iterator for Arguments<'a> {
    type Item = Argument<'a>;

    fn next(&mut self) -> Option<Argument<'a>> {
        loop {
            if let Some(letter) = self.cluster.chars().next() {
                let (name, rest) = self.cluster.split_at(letter.len_utf8());
                self.cluster = rest;
                return Some(self.flag(name, false, Some(rest).filter(|rest| !rest.is_empty())));
            }
            let word = self.words.get(self.next)?;
            self.next += 1;
            if self.past_separator || !is_flag(&word.text) {
                return Some(Argument::Operand(self.next - 1, word));
            }
            match word.text.strip_prefix("--") {
                None => self.cluster = &word.text[1..],
                Some("") => self.past_separator = true,
                Some(long) => {
                    let (name, value) = split_value(long);
                    return Some(self.flag(name, true, value));
                }
            }
        }
    }
}

pub(crate) fn split_value(flag: &str) -> (&str, Option<&str>) {
    flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))
}

/// A git command line, split at its subcommand.
pub(crate) struct Git<'a> {
    /// The values of `-C`, in order.
    pub dirs: Vec<Word>,
    /// The values of `-c`.
    settings: Vec<Word>,
    pub subcommand: &'a str,
    pub arguments: &'a [Word],
}

impl<'a> Git<'a> {
    pub fn split(arguments: &'a [Word]) -> Self {
        let mut git =
            Self { dirs: Vec::new(), settings: Vec::new(), subcommand: "", arguments: &[] };
        for argument in scan("git", arguments, &["C c git-dir work-tree namespace config-env"]) {
            match argument {
                Argument::Flag(flag) if flag.is("C") => git.dirs.extend(flag.value),
                Argument::Flag(flag) if flag.is("c config-env") => git.settings.extend(flag.value),
                Argument::Flag(_) => {}
                Argument::Operand(index, word) => {
                    (git.subcommand, git.arguments) = (&word.text, &arguments[index + 1..]);
                    break;
                }
            }
        }
        git
    }

    /// Whether the subcommand is an alias that this very command line defines.
    pub fn runs_own_alias(&self) -> bool {
        let mut keys =
            self.settings.iter().filter_map(|it| split_value(&it.text).0.split_once('.'));
        keys.any(|(section, name)| {
            section.eq_ignore_ascii_case("alias") && name.eq_ignore_ascii_case(self.subcommand)
        })
    }

    /// The subcommand's flags that take a value.
    pub fn valued(&self) -> &'static str {
        match self.subcommand {
            "commit" => "m message F file C c t S? u? author date",
            "checkout" => "b B orphan conflict",
            "switch" => "c C orphan",
            "restore" => "s source",
            "clean" => "e exclude",
            "push" => "o push-option",
            "stash" => "m message",
            "tag" => "m message F file u",
            "merge" => "m F file s X",
            "rebase" => "x exec s X onto",
            "log" | "show" | "diff" => "S G n L grep author",
            "grep" => "e f A B C m",
            "blame" => "L",
            "worktree" => "b B reason",
            _ => "",
        }
    }
}
