//! Builtins that change the shell's state, or run text in it.

use std::sync::Arc;

use super::{Defined, Input, Walker};
use crate::limits::MAX_VARIABLES;
use crate::options::{self, Argument, is_flag};
use crate::word::Word;
use crate::{Limit, place};

impl Walker<'_> {
    pub(super) fn builtin(&mut self, program: &str, arguments: &[Word], depth: usize) {
        let flag_count = arguments.iter().take_while(|word| is_flag(&word.text)).count();
        let (flags, operands) = arguments.split_at(flag_count);
        let has_flag = |letter| flags.iter().any(|flag| flag.text.contains(letter));
        match (program, operands) {
            ("cd", []) => self.change_dir(&Word::literal(self.place.home())),
            ("cd", [dir, ..]) if dir.text == "-" => {
                self.move_to(
                    self.shell.previous_dir.clone().unwrap_or(Arc::clone(&self.shell.dir)),
                );
            }
            ("cd", [dir, ..]) => self.change_dir(dir),
            ("pushd", [dir]) if !has_flag('n') && !dir.text.starts_with('+') => {
                self.pushed_dirs.push((Arc::clone(&self.shell.dir), self.shell.pushed));
                self.shell.pushed = Some(self.pushed_dirs.len() - 1);
                self.change_dir(dir);
            }
            ("popd", []) if flags.is_empty() => {
                if let Some((dir, under)) =
                    self.shell.pushed.map(|top| self.pushed_dirs[top].clone())
                {
                    self.shell.pushed = under;
                    self.move_to(dir);
                }
            }
            ("export", _) => operands.iter().for_each(|assignment| self.export(assignment)),
            ("declare" | "typeset" | "local", _) if has_flag('x') => {
                operands.iter().for_each(|assignment| self.export(assignment));
            }
            ("unset", _) => operands.iter().for_each(|name| self.set_variable(&name.text, None)),
            ("eval", _) => self.inner_script(program, &Word::joined(operands), depth),
            ("source" | ".", [file, ..]) => self.script_file(program, file, depth),
            ("trap", [action, _, ..]) if action.text != "-" => {
                self.run_later(program, action, depth)
            }
            ("alias", _) => operands.iter().for_each(|definition| self.alias(definition, depth)),
            ("hash", [_, names @ ..]) if has_flag('p') => {
                self.defined
                    .extend(names.iter().map(|name| (name.text.clone(), Defined::Redirected)));
            }
            ("mapfile" | "readarray" | "compgen", _) => {
                for argument in options::scan(program, arguments, &["C c d n O s u W"]) {
                    if let Argument::Flag(flag) = argument
                        && flag.is("C")
                        && let Some(callback) = &flag.value
                    {
                        self.run_later(program, callback, depth);
                    }
                }
            }
            _ => {}
        }
    }

    fn run_later(&mut self, program: &str, script: &Word, depth: usize) {
        self.in_subshell(|walker| {
            walker.shell.input = Input::RunTime;
            walker.inner_script(program, script, depth);
        });
    }

    fn alias(&mut self, definition: &Word, depth: usize) {
        if let Some((name, text)) = definition.text.split_once('=') {
            self.run_later("alias", &definition.with_text(text), depth);
            self.defined.insert(name.into(), Defined::Redirected);
        }
    }

    pub(super) fn change_dir(&mut self, dir: &Word) {
        // Each `cd` may lengthen the path, so the text of them all is what has to be bounded.
        if self.affords_paths(self.shell.dir.len() + dir.text.len()) {
            self.move_to(place::join(&self.shell.dir, &dir.text).into());
        }
    }

    fn move_to(&mut self, dir: Arc<str>) {
        self.shell.previous_dir = Some(std::mem::replace(&mut self.shell.dir, dir));
    }

    /// Passes `NAME=value` on to the commands that follow.
    pub(super) fn export(&mut self, assignment: &Word) {
        if let Some(name) = assignment.assigned_name() {
            self.set_variable(name, Some(&assignment.text));
        }
    }

    pub(super) fn update_if_exported(&mut self, assignment: &Word) {
        let is_exported = |name| name == "TMPDIR" || self.variable_index(name).is_some();
        if assignment.assigned_name().is_some_and(is_exported) {
            self.export(assignment);
        }
    }

    pub(super) fn set_variable(&mut self, name: &str, assignment: Option<&str>) {
        // Commands share the list, so each change copies it.
        if !self.affords_text(self.shell.variables.len()) {
            return;
        }
        let index = self.variable_index(name);
        let variables = Arc::make_mut(&mut self.shell.variables);
        index.map(|index| variables.swap_remove(index));
        if variables.len() < MAX_VARIABLES {
            variables.extend(assignment.map(Arc::from));
        } else {
            self.give_up(Limit::Variables);
        }
    }

    fn variable_index(&self, name: &str) -> Option<usize> {
        let sets_name =
            |text: &Arc<str>| text.strip_prefix(name).is_some_and(|r| r.starts_with('='));
        self.shell.variables.iter().position(sets_name)
    }
}
