//! Records one command, and goes on into whatever it runs.

use std::sync::Arc;

use super::{Defined, Input, Walker, shells, wrappers};
use crate::options::{self, Argument, Git};
use crate::word::{self, Word};
use crate::{Command, Unknown, files};

impl Walker<'_> {
    /// Runs the command that `words` spell, and gives what it prints.
    pub(super) fn run(&mut self, mut words: Vec<Word>, depth: usize) -> Input {
        // `…` is what `$(…)` runs, when a script that holds one is read again.
        if words.first().is_none_or(|program| program.text == "…") {
            return Input::RunTime;
        }
        let mut program = words.remove(0);
        // To zsh, `=rm` is the path of `rm`.
        if program.text.len() > 1 && program.text.starts_with('=') {
            program.text.remove(0);
        }
        let is_glob =
            |glob: &str| crate::glob::literal(glob.rsplit('/').next().unwrap_or(glob)).is_none();
        if program.base_name_varies || program.glob.as_deref().is_some_and(is_glob) {
            self.give_up(Unknown::program(&program.text));
        }
        // Matching `<outside>` will make each of these words absolute.
        if !self.affords_paths(self.shell.dir.len().saturating_mul(words.len())) {
            return Input::RunTime;
        }
        let index = self.script.commands.len();
        self.script.commands.push(Command {
            program: Word::default(),
            arguments: Vec::new(),
            variables: Arc::clone(&self.shell.variables),
            dir: Arc::clone(&self.shell.dir),
            input: match &self.shell.input {
                Input::Text { text, .. } => Some(Arc::clone(text)),
                _ => None,
            },
        });
        let name = program.base_name();
        let mut output = self.output(name, &words);
        if name == "git" {
            self.script.commands[index].dir = self.git(&words, depth + 1);
        } else {
            self.name_each(|sink| files::operands(name, &words, sink));
            self.follow(name, &words, depth + 1);
        }
        match self.defined.get(&program.text) {
            None => {}
            Some(Defined::Redirected) => self.give_up(Unknown::program(&program.text)),
            Some(Defined::Function { moves_to }) => {
                output = Input::RunTime;
                self.shell.dir = Arc::clone(moves_to.as_ref().unwrap_or(&self.shell.dir));
            }
        }
        let command = &mut self.script.commands[index];
        (command.program, command.arguments) = (program, words);
        output
    }

    /// Runs a command that another one was given.
    pub(super) fn run_inner(&mut self, words: &[Word], depth: usize) {
        if self.affords_nesting(word::length(words), depth) {
            self.run(words.to_vec(), depth);
        }
    }

    fn follow(&mut self, program: &str, arguments: &[Word], depth: usize) {
        if shells::is_shell(program) {
            self.in_subshell(|walker| walker.shell_command(program, arguments, depth));
        } else if program == "find" {
            self.find(arguments, depth);
        } else if matches!(program, "fd" | "fdfind") {
            self.fd(arguments, depth);
        } else if let Some(wrapper) = wrappers::known(program, arguments) {
            self.wrapper(program, &wrapper, arguments, depth);
        } else {
            self.builtin(program, arguments, depth);
        }
        self.extra_wrapper(program, arguments, depth);
    }

    /// Follows a git command, and gives the directory where it acts.
    fn git(&mut self, arguments: &[Word], depth: usize) -> Arc<str> {
        self.in_subshell(|walker| {
            let git = Git::split(arguments);
            git.dirs.iter().for_each(|dir| walker.change_dir(dir));
            walker.name_each(|sink| files::git_operands(&git, sink));
            if git.runs_own_alias() {
                walker.give_up(Unknown::program(git.subcommand));
            }
            let starts_with =
                |action| git.arguments.first().is_some_and(|word| word.text == action);
            match git.subcommand {
                "bisect" if starts_with("run") => walker.run_inner(&git.arguments[1..], depth),
                "submodule" => {
                    let rest =
                        git.arguments.iter().skip_while(|word| word.text != "foreach").skip(1);
                    let rest: Vec<_> =
                        rest.skip_while(|w| options::is_flag(&w.text)).cloned().collect();
                    walker.in_subshell(|walker| {
                        walker.inner_script("git", &Word::joined(&rest), depth)
                    });
                }
                "rebase" => {
                    for argument in options::scan("git", git.arguments, &[git.valued()]) {
                        if let Argument::Flag(flag) = argument
                            && flag.is("x exec")
                            && let Some(script) = &flag.value
                        {
                            walker.in_subshell(|walker| walker.inner_script("git", script, depth));
                        }
                    }
                }
                _ => {}
            }
            Arc::clone(&walker.shell.dir)
        })
    }
}
