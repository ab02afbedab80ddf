//! Patterns that test one simple command. `docs/shell-patterns.md` gives the syntax.

mod error;
mod flags;
mod parse;

use serde::{Deserialize, Serialize};

pub use error::PatternError;

use crate::{Command, Place, glob, place};
use flags::{Arguments, Operand};

/// The matcher keeps one bit for each operand of the pattern, and one for its end.
const MAX_OPERANDS: usize = 63;

/// A compiled pattern, such as `git push --force|-f`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern {
    /// Each variable's name and the values that it may have.
    assignments: Vec<(String, Vec<Glob>)>,
    programs: Vec<String>,
    /// Of each inner list, one is needed.
    flags: Vec<Vec<Flag>>,
    needs_separator: bool,
    operands: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Flag {
    /// With its dashes.
    name: String,
    /// Empty if the value does not matter.
    values: Vec<Glob>,
    /// The pattern has it after an operand, which for git is the subcommand.
    follows_operand: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Step {
    /// `...`
    Skip,
    Operand {
        globs: Vec<Glob>,
        outside: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Glob {
    Plain(String),
    /// What follows a leading `~` or `$HOME`, which commands have had expanded.
    InHome(String),
}

impl Glob {
    fn matches(&self, text: &str, place: &Place) -> bool {
        match self {
            Self::Plain(glob) => glob::matches(glob, text),
            Self::InHome(glob) => place::below(text, place.home())
                .or_else(|| place::below(text, "~"))
                .is_some_and(|rest| glob::matches(glob, rest) || (glob.is_empty() && rest == "/")),
        }
    }
}

impl Pattern {
    /// Compiles `text`.
    ///
    /// # Errors
    ///
    /// If the pattern could never match, or not as it seems to.
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        parse::parse(text)
    }

    /// Every value of [`Command::program`] that this can match, or `None` if a glob decides.
    pub fn programs(&self) -> Option<Vec<String>> {
        self.programs.iter().map(|program| glob::literal(program)).collect()
    }

    /// The words of `command` that the pattern asked for, in order, if it matches.
    ///
    /// `place` must be the one that the script was parsed in.
    pub fn matches(&self, command: &Command, place: &Place) -> Option<Vec<String>> {
        let program = command.program();
        if !self.programs.iter().any(|glob| glob::matches(glob, program)) {
            return None;
        }
        let mut words = Vec::new();
        for (name, globs) in &self.assignments {
            let value = command.variable(name)?;
            globs.iter().find(|glob| glob.matches(value, place))?;
            words.push(format!("{name}={value}"));
        }
        let arguments = Arguments::of(command);
        let mut indexes = Vec::new();
        if self.needs_separator {
            indexes.push(arguments.separator?);
        }
        for choices in &self.flags {
            indexes.extend(choices.iter().find_map(|flag| arguments.find(flag, place))?);
        }
        indexes.extend(self.find_operands(&arguments.operands, command, place)?);
        indexes.sort_unstable();
        indexes.dedup();
        words.push(program.into());
        words.extend(indexes.into_iter().map(|index| command.arguments[index].text.clone()));
        Some(words)
    }

    /// The indexes of the operands that match. Every way of passing over words is followed at
    /// once: bit `n` of a state says that the first `n` steps can be done with the words so far.
    fn find_operands(
        &self,
        operands: &[Operand],
        command: &Command,
        place: &Place,
    ) -> Option<Vec<usize>> {
        let steps = self.operands.get(..self.operands.len().min(MAX_OPERANDS))?;
        let bits = || steps.iter().enumerate().map(|(index, step)| (1_u64 << index, step));
        let skips: u64 = bits().filter(|(_, step)| **step == Step::Skip).map(|(bit, _)| bit).sum();
        // Two skips are never adjacent, so one shift gets past any that is reached.
        let past_skips = |state: u64| state | (state & skips) << 1;
        let mut state = past_skips(1);
        // For each operand read: its index, and the steps that it completed.
        let mut trail = Vec::new();
        let mut operands = operands.iter();
        while state >> steps.len() == 0 {
            let operand = operands.next().filter(|_| state != 0)?;
            let word = &command.arguments[operand.index];
            let accepts = |step: &Step| match step {
                Step::Skip => false,
                Step::Operand { globs, outside } => {
                    globs.iter().any(|glob| glob.matches(&word.text, place))
                        || (*outside && place.is_outside(&command.dir, word))
                }
            };
            let taken = bits().filter(|(bit, step)| state & bit != 0 && accepts(step));
            let taken: u64 = taken.map(|(bit, _)| bit).sum();
            let passed_over = if operand.may_be_value { state } else { state & skips };
            trail.push((operand.index, taken));
            state = past_skips(taken << 1 | passed_over);
        }
        // Going backwards, the latest word that each step took lies on a path that matched.
        let mut trail = trail.into_iter().rev();
        let wanted = bits().rev().filter(|(bit, _)| bit & skips == 0);
        Some(
            wanted
                .filter_map(|(bit, _)| Some(trail.find(|(_, taken)| taken & bit != 0)?.0))
                .collect(),
        )
    }
}
