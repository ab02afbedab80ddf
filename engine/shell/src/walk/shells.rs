//! Finds the script that a shell is given, and reads it.

use super::{Input, Walker};
use crate::Unknown;
use crate::files::Mention;
use crate::word::Word;

pub(super) fn is_shell(program: &str) -> bool {
    matches!(program, "sh" | "bash" | "dash" | "zsh" | "ksh" | "mksh" | "ash" | "rbash")
        || matches!(program, "fish" | "csh" | "tcsh")
}

impl Walker<'_> {
    pub(super) fn shell_command(&mut self, shell: &str, arguments: &[Word], depth: usize) {
        let (mut from_argument, mut from_input, mut only_checks) = (false, false, false);
        let mut rest = arguments;
        while let [word, after @ ..] = rest
            && word.text.starts_with(['-', '+'])
        {
            if word.varies {
                self.give_up(Unknown::Script(shell.into()));
            }
            rest = after;
            let mut values = 0;
            match word.text.as_str() {
                "-" | "--" => break,
                "--version" | "--help" => return,
                "--rcfile" | "--init-file" => values = 1,
                "--command" => from_argument = true,
                long if long.starts_with("--") => {}
                letters => {
                    from_argument |= letters.contains('c');
                    from_input |= letters.contains('s');
                    values = letters.matches(['o', 'O']).count();
                    only_checks =
                        letters.starts_with('-') && (only_checks || letters.contains('n'));
                }
            }
            rest = rest.get(values..).unwrap_or_default();
        }
        match rest.first() {
            Some(script) if from_argument => self.inner_script(shell, script, depth),
            None if from_argument => {}
            Some(file) if !from_input => {
                self.name(Mention::Read(file));
                if !only_checks {
                    self.script_file(shell, file, depth);
                }
            }
            _ if only_checks => {}
            _ => self.script_input(shell, self.shell.input.clone(), depth),
        }
    }

    /// A file with a known name is no more unknown than any other program.
    pub(super) fn script_file(&mut self, shell: &str, file: &Word, depth: usize) {
        self.script_input(shell, self.contents(file), depth);
    }

    pub(super) fn script_input(&mut self, shell: &str, input: Input, depth: usize) {
        match input {
            Input::Elsewhere => {}
            Input::RunTime => self.give_up(Unknown::Script(shell.into())),
            Input::Text { text, exact } => {
                // A shell inside the script could only read the rest of it, which is seen here.
                let outer = std::mem::replace(&mut self.shell.input, Input::Elsewhere);
                self.inner_text(shell, &text, exact, depth);
                self.shell.input = outer;
            }
        }
    }

    pub(super) fn inner_script(&mut self, shell: &str, script: &Word, depth: usize) {
        self.inner_text(shell, &script.text, !script.varies, depth);
    }

    /// A script with run-time parts could hold anything, but what it visibly holds still counts.
    fn inner_text(&mut self, shell: &str, text: &str, exact: bool, depth: usize) {
        if !exact {
            self.give_up(Unknown::Script(shell.into()));
        }
        if self.affords_nesting(text.len(), depth) {
            self.text(text, depth);
        }
    }
}
