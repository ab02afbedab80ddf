//! `find` and `fd`: the commands of `-exec` and its kin, and the files of `-delete`.

use super::Walker;
use crate::files::Mention;
use crate::options::{self, Argument};
use crate::word::Word;

const FOUND: &str = "{}";

impl Walker<'_> {
    pub(super) fn find(&mut self, arguments: &[Word], depth: usize) {
        let is_option =
            |word: &&Word| matches!(word.text.as_str(), "-H" | "-L" | "-P" | "-E" | "--");
        let arguments = &arguments[arguments.iter().take_while(is_option).count()..];
        let is_start = |word: &&Word| !word.text.starts_with(['-', '(', '!']);
        let (starts, mut rest) = arguments.split_at(arguments.iter().take_while(is_start).count());
        let here = [Word::literal(".")];
        let starts = if starts.is_empty() { &here } else { starts };
        // What the tests so far tell of the names that an action gets.
        let mut names: Vec<Word> = Vec::new();
        while let [primary, after @ ..] = rest {
            rest = after;
            match (primary.text.as_str(), after) {
                ("!" | "-not", [test, _, after @ ..]) if test.text.ends_with("name") => {
                    rest = after
                }
                ("-name" | "-iname", [name, after @ ..]) => {
                    let glob =
                        name.text.contains(['*', '?', '[']).then(|| name.text.as_str().into());
                    names.push(Word { glob, ..name.clone() });
                    rest = after;
                }
                // In `-name x -prune -o …`, the action is for everything but `x`.
                ("-prune", [next, ..]) if next.text == "-o" => names.clear(),
                ("-fprint" | "-fprint0" | "-fprintf" | "-fls", [file, ..]) => {
                    self.name(Mention::Written(file));
                }
                ("-delete", _) => {
                    let deleted = self.found(starts, &names);
                    deleted.iter().for_each(|file| self.name(Mention::Written(file)));
                }
                ("-exec" | "-execdir" | "-ok" | "-okdir", _) => {
                    let command;
                    (command, rest) = after.split_at(command_length(after));
                    self.run_with_found(command, starts, &names, depth);
                }
                _ => {}
            }
        }
    }

    pub(super) fn fd(&mut self, arguments: &[Word], depth: usize) {
        const VALUED: &str = "x exec X exec-batch e extension t type E exclude d max-depth min-depth \
            S size j threads c color o owner changed-within changed-before";
        // The pattern, then the starting points.
        let (mut operands, mut commands) = (Vec::new(), Vec::new());
        let mut scan = options::scan("fd", arguments, &[VALUED]);
        while let Some(argument) = scan.next() {
            match argument {
                Argument::Operand(_, word) => operands.push(word.clone()),
                Argument::Flag(flag) if flag.is("x exec X exec-batch") => {
                    let rest = std::iter::from_fn(|| scan.take_word().cloned());
                    let rest = rest.take_while(|word| word.text != ";");
                    commands.push(flag.value.into_iter().chain(rest).collect::<Vec<_>>());
                }
                Argument::Flag(_) => {}
            }
        }
        let here = [Word::literal(".")];
        let starts = operands.get(1..).filter(|starts| !starts.is_empty()).unwrap_or(&here);
        for mut command in commands {
            if !command.iter().any(|word| word.text.contains(FOUND)) {
                command.push(Word::literal(FOUND));
            }
            self.run_with_found(&command, starts, &[], depth);
        }
    }

    /// Likenesses of what is found: each name directly under each starting point.
    fn found(&mut self, starts: &[Word], names: &[Word]) -> Vec<Word> {
        let anything = [Word::literal(FOUND)];
        let names = if names.is_empty() { &anything } else { names };
        let pairs = starts.iter().flat_map(|start| names.iter().map(move |name| (start, name)));
        pairs
            .take_while(|(start, name)| self.affords_text(start.text.len() + name.text.len() + 8))
            .map(|(start, name)| Word { varies: true, base_name_varies: true, ..start.child(name) })
            .collect()
    }

    fn run_with_found(&mut self, command: &[Word], starts: &[Word], names: &[Word], depth: usize) {
        let mut words = Vec::with_capacity(command.len());
        for word in command {
            match word.text.as_str() {
                FOUND => words.extend(self.found(starts, names)),
                text if text.contains(FOUND) => words.push(Word::varying(text)),
                _ => words.push(word.clone()),
            }
        }
        self.in_subshell(|walker| walker.run_inner(&words, depth));
    }
}

fn command_length(words: &[Word]) -> usize {
    let ends = |index: &usize| match words[*index].text.as_str() {
        "+" => *index > 0 && words[index - 1].text == FOUND,
        text => text == ";",
    };
    (0..words.len()).find(ends).unwrap_or(words.len())
}
