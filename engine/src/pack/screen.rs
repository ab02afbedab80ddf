//! Tells from the pack, without allocating, that none of a flow's cases can match an event.
//!
//! It serves flows in which only match nodes on the event run for as long as each takes `none`.
//! Each such node is a [`Probe`], and takes `none` unless the event shows one of its [`Clue`]s.

use serde::{Deserialize, Serialize};

use super::{EncodeError, items};
use crate::event::COMMAND;
use crate::flow::{Node, Origin, Target, Work};
use crate::matching::{Case, Glob, Literal, Matcher, any_text};
use crate::shell::{Command, Script};
use crate::{Event, Flow};

#[derive(Serialize, Deserialize)]
struct Probe<'a> {
    /// The reference without `event.`.
    field: &'a str,
    clues: &'a [u8],
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Clue<'a> {
    /// A command of `event.command` has this program and, unless it is empty, this argument.
    Command {
        program: &'a [u8],
        argument: &'a [u8],
    },
    /// `event.command` may run commands that were not seen.
    Unknown,
    Glob(#[serde(borrow)] Glob<&'a str>),
    Literal(#[serde(borrow)] Literal<&'a [u8]>),
    AnyText,
}

/// `None` if the flow can do something even when nothing matches.
pub(super) fn encode(flow: &Flow) -> Result<Option<Vec<u8>>, EncodeError> {
    let (mut active, mut probes) = (flow.start, Vec::new());
    for &index in &flow.order {
        if !active.contains(index) {
            continue;
        }
        let node = &flow.nodes[index];
        let (Work::Match(matcher), [binding]) = (&node.work, node.inputs.as_slice()) else {
            return Ok(None);
        };
        let Target::Source(source) = binding.target else { return Ok(None) };
        let source = &flow.sources[source];
        if !matches!(source.origin, Origin::Event) {
            return Ok(None);
        }
        let field = source.event_field();
        let probe = Probe { field, clues: &encode_clues(node, matcher, field == COMMAND)? };
        postcard::to_extend(&probe, &mut probes)?;
        active = active.union(node.ports[matcher.none_port()].targets);
    }
    Ok(Some(probes))
}

fn encode_clues(
    node: &Node,
    matcher: &Matcher,
    reads_command: bool,
) -> Result<Vec<u8>, EncodeError> {
    let (mut clues, mut commands) = (Vec::new(), Vec::new());
    for case in &matcher.cases {
        match case {
            Case::Shell(patterns) => {
                for (text, pattern) in &patterns.any {
                    match pattern.programs().filter(|_| reads_command) {
                        Some(programs) => commands
                            .extend(programs.into_iter().map(|name| (name, plain_operand(text)))),
                        None => clues.push(Clue::AnyText),
                    }
                }
            }
            Case::Glob(patterns) => {
                clues.extend(patterns.any.iter().map(|(_, glob)| Clue::Glob(glob.borrowed())));
            }
            Case::Regex(patterns) => {
                for (_, regex) in &patterns.any {
                    clues
                        .extend(regex.literals.iter().map(|found| Clue::Literal(found.borrowed())));
                    clues.extend(regex.literals.is_empty().then_some(Clue::AnyText));
                }
            }
        }
    }
    // Where none of the node's wrappers runs, the script is the same without them.
    commands.extend(matcher.wrappers.iter().map(|w| (crate::event::program_of(w).to_owned(), "")));
    commands.sort_unstable();
    commands.dedup();
    clues.extend(commands.iter().map(|(program, argument)| Clue::Command {
        program: program.as_bytes(),
        argument: argument.as_bytes(),
    }));
    if matcher.reads_shell() && !node.ports[matcher.unknown_port()].targets.is_empty() {
        clues.push(Clue::Unknown);
    }
    if clues.contains(&Clue::AnyText) {
        clues = vec![Clue::AnyText];
    }
    items::encode(clues)
}

/// The first operand of a shell pattern that only one argument can match, as `push` in
/// `git push -f`. Empty if there is none.
fn plain_operand(pattern: &str) -> &str {
    let is_plain = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let from_program = pattern.split_ascii_whitespace().skip_while(|word| word.contains('='));
    // A backslash may join two words.
    from_program.skip(1).find(is_plain).filter(|_| !pattern.contains('\\')).unwrap_or_default()
}

/// True only if no node would take a port that leads anywhere but to another probe.
pub(super) fn nothing_matches(encoded: &[u8], event: &Event) -> bool {
    items::decode::<Probe<'_>>(encoded).all(|probe| probe.is_ok_and(|probe| probe.is_clear(event)))
}

impl Probe<'_> {
    fn is_clear(&self, event: &Event) -> bool {
        let Some(value) = event.select(self.field) else { return true };
        let any = |test: &dyn Fn(&str) -> bool| any_text(Some(value), &mut |text| test(text));
        let in_script = |test: &dyn Fn(&Script) -> bool| event.script().is_none_or(test);
        let shows = |clue| match clue {
            Clue::Command { program, argument } => in_script(&|script| {
                script.commands().iter().any(|command| is_like(command, program, argument))
            }),
            Clue::Unknown => in_script(&|script| script.unknown().is_some()),
            Clue::Glob(glob) => any(&|text| glob.matches(text, event.setting(), true)),
            Clue::Literal(literal) => any(&|text| literal.may_be_in(text)),
            Clue::AnyText => true,
        };
        !any(&|_| true) || items::decode(self.clues).all(|clue| clue.is_ok_and(|c| !shows(c)))
    }
}

fn is_like(command: &Command, program: &[u8], argument: &[u8]) -> bool {
    command.program().as_bytes() == program
        && (argument.is_empty() || command.arguments().any(|word| word.as_bytes() == argument))
}
