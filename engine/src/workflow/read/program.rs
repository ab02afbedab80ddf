//! Reads a `cli` executor.

use super::cursor::{Cursor, Reader};
use crate::diagnostic::Code;
use crate::workflow::path::Path;
use crate::workflow::{Argument, Program};

const KEYS: &[&str] = &["kind", "command", "args", "env", "treatNonZeroAsFailure"];
const ONLY_ARGS: &str = "only `args` may hold paths";

impl Reader {
    pub(super) fn program(&mut self, it: &Cursor<'_>, lacks: &mut Vec<String>) -> Option<Program> {
        self.check_keys(it, KEYS, lacks);
        let args = self.items(it.get("args")).iter().filter_map(|arg| self.argument(arg)).collect();
        let mut env = Vec::new();
        for (name, value) in self.entries(it.get("env")) {
            let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_name {
                self.error(Code::Schema, &value, format!("`{name}` cannot name a variable"));
            }
            env.extend(self.literal(&value, "a variable").map(|value| (name.to_owned(), value)));
        }
        let fails_on_non_zero = self.flag(it.get("treatNonZeroAsFailure")).unwrap_or(true);
        // A connection would name the command.
        let command = match it.get("connection") {
            Some(_) => it.get("command"),
            None => self.required(it, "command"),
        };
        Some(Program { command: self.command(&command?)?, args, env, fails_on_non_zero })
    }

    fn command(&mut self, it: &Cursor<'_>) -> Option<String> {
        let command = self.literal(it, "the program")?;
        let words: Vec<_> = command.split_whitespace().collect();
        match words[..] {
            [only] if only == command => return Some(command),
            [] => self.error(Code::Schema, it, "the program has no name"),
            [program, ref args @ ..] => {
                let message = "`command` is one program: no shell splits it into words".to_owned();
                let mut hint = format!("write `command: {program}` and `args: {args:?}`");
                if program.contains('/') {
                    hint += "; to run a path with a space in it, give it to `env` in `args`";
                }
                self.error_at(Code::Schema, it, it.span(), message, || Some(hint));
            }
        }
        None
    }

    fn argument(&mut self, it: &Cursor<'_>) -> Option<Argument> {
        let text = self.text(Some(it.clone()))?;
        if text.starts_with("$.") {
            return self.take(Code::Expression, it, Path::parse(&text)).map(Argument::Path);
        }
        self.warn_of_inner_path(it, "a path must be a whole argument, without braces");
        Some(Argument::Literal(text))
    }

    /// What decides which code runs must be there to read when the set is trusted.
    fn literal(&mut self, it: &Cursor<'_>, what: &str) -> Option<String> {
        let text = self.text(Some(it.clone()))?;
        if text.starts_with("$.") {
            self.error(Code::Schema, it, format!("{what} must be a literal; {ONLY_ARGS}"));
            return None;
        }
        self.warn_of_inner_path(it, ONLY_ARGS);
        Some(text)
    }

    pub(super) fn warn_of_inner_path(&mut self, it: &Cursor<'_>, advice: &str) {
        if it.as_str().is_some_and(Path::occurs_in) {
            let message = format!("the path in this text is not expanded: {advice}");
            self.warn(Code::Expression, it, message);
        }
    }
}
