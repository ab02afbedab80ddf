//! Finds a pattern's flags among a command's arguments.

use super::Flag;
use crate::options::{self, Git, is_flag, split_value};
use crate::{Command, Place, files, glob};

/// Whether `-name` is one flag to this program, rather than four.
fn has_single_dash_words(program: &str) -> bool {
    matches!(
        program,
        "find"
            | "terraform"
            | "tofu"
            | "terragrunt"
            | "packer"
            | "vault"
            | "consul"
            | "nomad"
            | "go"
            | "gofmt"
            | "java"
            | "javac"
            | "keytool"
            | "openssl"
            | "ffmpeg"
            | "xcodebuild"
            | "sqlite3"
            | "gcc"
            | "g++"
            | "cc"
            | "clang"
            | "pwsh"
            | "powershell"
    )
}

pub(super) struct Operand {
    pub index: usize,
    /// It directly follows a flag.
    pub may_be_value: bool,
}

/// A command's arguments, sorted into flags and operands.
pub(super) struct Arguments<'a> {
    command: &'a Command,
    /// Each flag's index, and the one-letter flags that it holds.
    flags: Vec<(usize, &'a str)>,
    /// How many of `flags` are git's own, before the subcommand.
    own_flags: usize,
    pub operands: Vec<Operand>,
    pub separator: Option<usize>,
}

impl<'a> Arguments<'a> {
    pub fn of(command: &'a Command) -> Self {
        let mut arguments = Self {
            command,
            flags: Vec::new(),
            own_flags: 0,
            operands: Vec::new(),
            separator: None,
        };
        let program = command.program();
        // Git's own flags come before the subcommand, and `valued` does not describe them.
        let (valued, described) = if program == "git" {
            let git = Git::split(&command.arguments);
            ([git.valued(), "", ""], command.arguments.len() - git.arguments.len())
        } else {
            (files::usage(program).map_or([""; 3], |usage| usage.valued()), 0)
        };
        let entry = |name: &str| {
            let mut entries = valued.iter().flat_map(|list| list.split_ascii_whitespace());
            entries.find(|entry| entry.trim_end_matches('?') == name)
        };
        let needs_value = |name: &str| entry(name).is_some_and(|entry| !entry.ends_with('?'));
        let (mut may_be_value, mut is_value) = (false, false);
        for (index, word) in command.arguments().enumerate() {
            if is_value || arguments.separator.is_some() || !is_flag(word) {
                let is_toolchain = index == 0 && program == "cargo" && word.starts_with('+');
                arguments
                    .operands
                    .push(Operand { index, may_be_value: may_be_value || is_toolchain });
                (may_be_value, is_value) = (false, false);
            } else if word == "--" {
                (arguments.separator, may_be_value) = (Some(index), false);
            } else if word.starts_with("--") || has_single_dash_words(program) {
                arguments.flags.push((index, ""));
                may_be_value = !word.contains('=');
                is_value = index >= described && word.strip_prefix("--").is_some_and(needs_value);
            } else {
                // The letters end with one that takes a value: `-mfinal` holds no `-n`.
                let all = &word[1..];
                let all = &all[..all.bytes().take_while(u8::is_ascii_alphanumeric).count()];
                let valued_at = (0..all.len()).find(|at| entry(&all[*at..=*at]).is_some());
                let letters = valued_at.map_or(all, |at| &all[..=at]);
                arguments.flags.push((index, letters));
                may_be_value = !word.contains('=');
                is_value = index >= described
                    && letters.len() + 1 == word.len()
                    && valued_at.is_some_and(|at| needs_value(&letters[at..]));
            }
        }
        arguments.own_flags = arguments.flags.partition_point(|(index, _)| *index < described);
        arguments
    }

    /// Git's own letters mean something else to a subcommand: `git -C dir switch` is no
    /// `git switch -C`.
    fn candidates(&self, wanted: &Flag) -> &[(usize, &'a str)] {
        let is_bare_letter = !wanted.name.starts_with("--") && wanted.values.is_empty();
        &self.flags[if is_bare_letter && wanted.follows_operand { self.own_flags } else { 0 }..]
    }

    fn text(&self, index: usize) -> Option<&'a str> {
        self.command.arguments.get(index).map(|word| word.text.as_str())
    }

    /// The indexes of the words that supply `wanted`.
    pub fn find(&self, wanted: &Flag, place: &Place) -> Option<Vec<usize>> {
        let accepts = |value: &str| wanted.values.iter().any(|glob| glob.matches(value, place));
        let letters = wanted.name.strip_prefix('-').unwrap_or_default();
        let flags = self.candidates(wanted);
        let in_one_word = flags.iter().find_map(|&(index, held)| {
            let word = self.text(index)?;
            let (name, value) = split_value(word);
            let attached = if self.is_named(name, &wanted.name) {
                value
            } else {
                // `-nprod`, `-An prod`, or `-Dkey` where the program has no clusters.
                let held = if held.is_empty() { word.get(1..2)? } else { held };
                let at = held
                    .find(letters)
                    .filter(|_| letters.len() == 1 && !wanted.values.is_empty())?;
                let rest = &word[at + 2..];
                Some(rest.trim_prefix('=')).filter(|rest| !rest.is_empty())
            };
            match attached {
                _ if wanted.values.is_empty() => Some(vec![index]),
                Some(value) => accepts(value).then(|| vec![index]),
                None => accepts(self.text(index + 1)?).then(|| vec![index, index + 1]),
            }
        });
        in_one_word.or_else(|| find_letters(flags, letters).filter(|_| wanted.values.is_empty()))
    }

    fn is_named(&self, given: &str, wanted: &str) -> bool {
        let program = self.command.program();
        if has_single_dash_words(program) {
            return glob::matches(wanted.trim_start_matches('-'), given.trim_start_matches('-'));
        }
        let long = given.strip_prefix("--").zip(wanted.strip_prefix("--"));
        glob::matches(wanted, given)
            || long.is_some_and(|(given, wanted)| options::abbreviates(program, given, wanted))
    }
}

/// Finds each of `letters`, as often as it is given, in any clusters: `-rf` in `-f -vr`.
fn find_letters<'a>(flags: &[(usize, &'a str)], letters: &str) -> Option<Vec<usize>> {
    let find = |(at, letter): (usize, char)| {
        let holders = |&(index, held): &(usize, &'a str)| held.matches(letter).map(move |_| index);
        flags.iter().flat_map(holders).nth(letters[..at].matches(letter).count())
    };
    letters.char_indices().map(find).collect()
}
