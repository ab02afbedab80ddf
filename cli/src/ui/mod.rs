//! Owns the terminal. Results go to stdout and everything else to stderr.

pub mod changes;
mod diagnostics;
pub mod events;
pub mod findings;
pub mod markdown;
pub mod record;
pub mod signing;
mod text;

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};

use serde::Serialize;

pub use self::text::{Text, Tone, count, escape_lines};
use crate::error::{CommandError, Exit, Result};

#[derive(Default)]
pub struct Ui {
    /// Where both streams go instead, for a command that is answered inside an agent.
    captured: Option<RefCell<String>>,
    lost_output: RefCell<Option<io::Error>>,
}

impl Ui {
    /// What `command` prints, its error included, as plain text.
    pub fn capture(command: impl FnOnce(&Ui) -> Result) -> String {
        let ui = Self { captured: Some(RefCell::default()), ..Self::default() };
        ui.conclude(command(&ui));
        let printed = ui.captured.map(RefCell::into_inner).unwrap_or_default();
        anstream::adapter::strip_str(printed.trim_end()).to_string()
    }

    /// Reports how a command ended, and gives its exit code.
    pub fn conclude(&self, result: Result) -> u8 {
        let lost = self.lost_output.take().filter(|lost| lost.kind() != io::ErrorKind::BrokenPipe);
        let lost = lost.map(|lost| CommandError::failed(format!("cannot write to stdout: {lost}")));
        let Some(error) = result.err().or(lost) else { return 0 };
        if !error.message.is_empty() {
            self.note(Tone::Bad.paint("error") + ": " + &error.message);
        }
        if let Some(hint) = &error.hint {
            self.hint(hint);
        }
        error.exit as u8
    }

    /// One line of the result.
    pub fn say(&self, line: impl Into<Text>) {
        self.stdout(&format!("{}\n", line.into()));
    }

    /// A result of several lines, such as a file.
    pub fn document(&self, text: &str) {
        self.stdout(&escape_lines(text));
    }

    /// Rows of the result, in aligned columns.
    pub fn table(&self, rows: &[Vec<Text>]) {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column| rows.iter().filter_map(|row| row.get(column)).map(Text::width).max();
        let widths: Vec<usize> = (0..columns).filter_map(width).collect();
        for row in rows {
            let Some((last, others)) = row.split_last() else { continue };
            let padded = others.iter().zip(&widths).fold(Text::default(), |line, (cell, width)| {
                line + cell.clone() + " ".repeat(width - cell.width() + 2)
            });
            self.say(padded + last.clone());
        }
    }

    pub fn json(&self, value: &impl Serialize) -> Result {
        self.json_text(serde_json::to_string_pretty(value))
    }

    /// JSON on one line.
    pub fn json_line(&self, value: &impl Serialize) -> Result {
        self.json_text(serde_json::to_string(value))
    }

    /// Whether stdout has failed, as it does once its reader has gone.
    pub fn has_lost_output(&self) -> bool {
        self.lost_output.borrow().is_some()
    }

    fn json_text(&self, json: serde_json::Result<String>) -> Result {
        let json =
            json.map_err(|error| CommandError::failed(format!("cannot print JSON: {error}")))?;
        self.document(&(json + "\n"));
        Ok(())
    }

    /// One line that is not part of the result.
    pub fn note(&self, line: impl Into<Text>) {
        self.stderr(&format!("{}\n", line.into()));
    }

    pub fn warn(&self, message: impl Into<Text>) {
        self.note(Tone::Caution.paint("warning") + ": " + message);
    }

    pub fn hint(&self, hint: impl Into<Text>) {
        self.note(Tone::Heading.paint("hint") + ": " + hint);
    }

    pub fn can_ask(&self) -> bool {
        self.captured.is_none() && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Fails with `exit` unless the user says yes.
    pub fn confirm(&self, question: &str, exit: Exit) -> Result {
        if !self.can_ask() {
            let message = format!("there is no terminal to ask on: {question}");
            return Err(
                CommandError::new(exit, message).advise("to agree, run it again with --yes")
            );
        }
        self.stderr(&format!("{} [y/N] ", Tone::Heading.paint(question)));
        let mut answer = String::new();
        let _ = io::stdin().read_line(&mut answer);
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(CommandError::new(exit, "declined; nothing was changed")),
        }
    }

    fn stdout(&self, styled: &str) {
        match &self.captured {
            Some(captured) => captured.borrow_mut().push_str(styled),
            None => {
                if let Err(error) = anstream::stdout().write_all(styled.as_bytes()) {
                    self.lost_output.replace(Some(error));
                }
            }
        }
    }

    fn stderr(&self, styled: &str) {
        match &self.captured {
            Some(captured) => captured.borrow_mut().push_str(styled),
            None => drop(anstream::stderr().write_all(styled.as_bytes())),
        }
    }
}
