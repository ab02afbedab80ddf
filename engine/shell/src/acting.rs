//! Where a script acts on a repository, and on which branch.

use crate::options::{self, Argument, Git};
use crate::{Command, Script};

/// Git commands that change nothing, and so do not say where a script acts.
const LOOKING: [&str; 7] = ["status", "log", "diff", "show", "rev-parse", "ls-files", "grep"];

/// The command that stands for a whole script: its first commit, or else its last git command that
/// changes something, or else its last command.
pub struct Acting<'a> {
    /// Absolute.
    pub dir: &'a str,
    /// The last change of branch that the script makes there beforehand.
    pub switch: Option<Switch>,
}

/// A change of branch, by the name that the text gives.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Switch {
    /// Empty for a detached `HEAD`.
    To(String),
    /// The operand of a plain `git checkout`, which may be a file instead.
    IfBranch(String),
}

impl Script {
    /// `None` if it has no command.
    pub fn acting(&self) -> Option<Acting<'_>> {
        let commands = self.commands();
        let verbs = || commands.iter().map(|command| Some(git(command)?.subcommand));
        let position = (verbs().position(|verb| verb == Some("commit")))
            .or_else(|| verbs().rposition(|verb| verb.is_some_and(|it| !LOOKING.contains(&it))))
            .or_else(|| verbs().rposition(|verb| verb.is_some()))
            .or(commands.len().checked_sub(1))?;
        let dir = commands[position].dir();
        let earlier = commands[..position].iter().rev().filter(|command| command.dir() == dir);
        Some(Acting { dir, switch: earlier.filter_map(git).find_map(|git| switch(&git)) })
    }
}

fn git(command: &Command) -> Option<Git<'_>> {
    (command.program() == "git").then(|| Git::split(&command.arguments))
}

fn switch(git: &Git<'_>) -> Option<Switch> {
    let is_switch = git.subcommand == "switch";
    if !is_switch && git.subcommand != "checkout" {
        return None;
    }
    let creating = if is_switch { "c C create force-create orphan" } else { "b B orphan" };
    let (valued, mut operands) = ([creating], Vec::new());
    let mut scan = options::scan("git", git.arguments, &valued);
    while let Some(argument) = scan.next() {
        match argument {
            Argument::Flag(flag) if flag.is(creating) => return Some(Switch::To(flag.value?.text)),
            Argument::Flag(flag) if flag.is("d detach") => return Some(Switch::To(String::new())),
            Argument::Flag(_) => {}
            Argument::Operand(..) if scan.past_separator() => return None,
            Argument::Operand(_, word) => operands.push(word),
        }
    }
    match operands[..] {
        [name] if name.varies || name.text == "-" => None,
        [name] if is_switch => Some(Switch::To(name.text.clone())),
        [name] => Some(Switch::IfBranch(name.text.clone())),
        _ => None,
    }
}
