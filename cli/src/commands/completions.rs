use std::collections::BTreeSet;

use clap::Command;
use clap::builder::PossibleValuesParser;
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};
use nav_engine::Set;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::host::builtins;
use crate::ui::Ui;

/// Set by the script, which calls `nav` back with the words typed so far.
const VARIABLE: &str = "NAV_COMPLETE";

/// Each argument that names a definition: its command, its id, and what it can name.
const NAMING: &[(&str, &str, &str, Names)] = &[
    ("flows", "log", "name", both),
    ("flows", "replay", "name", flows),
    ("flows", "run", "name", flows),
    ("flows", "runs", "flow", flows),
    ("flows", "show", "name", both),
    ("workflows", "start", "workflow", workflows),
];

type Names = fn(&Set) -> Vec<&str>;

/// Print a script that completes commands, options and the names of flows
///
/// For bash, add `source <(nav completions bash)` to ~/.bashrc, and likewise for zsh. For fish, add
/// `nav completions fish | source` to config.fish.
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = PossibleValuesParser::new(Shells::builtins().names()), ignore_case = true)]
    shell: String,
}

pub fn run(ui: &Ui, args: &Args) -> Result {
    let (shells, mut script) = (Shells::builtins(), Vec::new());
    let shell = shells.completer(&args.shell.to_ascii_lowercase());
    let shell = shell.ok_or_else(|| CommandError::failed("there is no such shell"))?;
    shell
        .write_registration(VARIABLE, "nav", "nav", "nav", &mut script)
        .map_err(|error| CommandError::failed(error.to_string()))?;
    ui.document(&String::from_utf8_lossy(&script));
    Ok(())
}

/// Ends the process if the script called it.
pub fn answer_if_asked() {
    CompleteEnv::with_factory(with_names).var(VARIABLE).complete();
}

fn with_names() -> Command {
    NAMING.iter().fold(super::command(), |nav, &(group, command, argument, names)| {
        let offer = |arg: clap::Arg| arg.add(ArgValueCandidates::new(move || candidates(names)));
        nav.mut_subcommand(group, |group| {
            group.mut_subcommand(command, |command| command.mut_arg(argument, offer))
        })
    })
}

fn candidates(names: Names) -> Vec<CompletionCandidate> {
    let Ok(context) = Context::here() else { return Vec::new() };
    let sets = [context.saved(), context.saved_global(), builtins::set(&context.catalogue)];
    // An untrusted file chose the name, and not every shell quotes what it inserts.
    let is_plain = |name: &&str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let names: BTreeSet<&str> = sets.iter().flat_map(names).filter(is_plain).collect();
    names.into_iter().map(CompletionCandidate::new).collect()
}

fn flows(set: &Set) -> Vec<&str> {
    set.members.iter().map(|member| &*member.name).collect()
}

fn workflows(set: &Set) -> Vec<&str> {
    set.workflows.iter().map(|workflow| &*workflow.id).collect()
}

fn both(set: &Set) -> Vec<&str> {
    [flows(set), workflows(set)].concat()
}
