//! What the few commands print whose output the text itself tells.

use std::sync::Arc;

use super::{Input, Walker};
use crate::syntax::escapes;
use crate::word::Word;

impl Walker<'_> {
    pub(super) fn output(&self, program: &str, arguments: &[Word]) -> Input {
        let are = |expected: &[&str]| arguments.iter().map(|word| &word.text).eq(expected);
        let exactly = |text: Arc<str>| Input::Text { text, exact: true };
        // Shells disagree on the flags and escapes of `echo` and `printf`.
        let roughly = |text: String| Input::Text { text: text.into(), exact: false };
        match (program, arguments) {
            ("cat", _) if matches!(self.shell.input, Input::Elsewhere) => Input::RunTime,
            ("cat", _) if are(&[]) || are(&["-"]) => self.shell.input.clone(),
            ("pwd", _) => exactly(Arc::clone(&self.shell.dir)),
            ("git", _) if are(&["rev-parse", "--show-toplevel"]) => self
                .place
                .root_of(&self.shell.dir)
                .map_or(Input::RunTime, |root| exactly(root.into())),
            ("echo", [flag, rest @ ..]) if matches!(flag.text.as_str(), "-e" | "-ne" | "-en") => {
                roughly(escapes::decode(&Word::joined(rest).text) + "\n")
            }
            ("echo", [flag, rest @ ..]) if flag.text == "-n" => roughly(Word::joined(rest).text),
            ("echo", _) => roughly(Word::joined(arguments).text + "\n"),
            ("printf", [format]) => roughly(escapes::decode(&format.text)),
            ("printf", [format, rest @ ..]) => match format.text.as_str() {
                "%s" => roughly(rest.iter().map(|word| word.text.as_str()).collect()),
                "%s\\n" => roughly(rest.iter().flat_map(|word| [&word.text, "\n"]).collect()),
                _ => Input::RunTime,
            },
            _ => Input::RunTime,
        }
    }
}
