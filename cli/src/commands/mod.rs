//! The command line. Each command has a file with its arguments, help and handler.

mod completions;
mod dispatch;
mod doctor;
pub mod flows;
pub mod git_hook;
mod init;
pub mod install;
mod lsp;
mod mcp;
mod memory;
mod serve;
mod studio;
mod uninstall;
mod workflows;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};

use crate::agents::{self, Agent};
use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::hook::{self, detached};
use crate::ui::Ui;

/// Guardrails for coding agents, kept in git
///
/// Flows are reviewed as files, trusted by content, activated atomically and enforced in Claude Code,
/// Codex and Gemini CLI.
#[derive(Parser)]
#[command(name = "nav", version)]
#[command(after_help = "Exit codes: 0 done, 1 invalid or failed, 2 usage, 3 not trusted.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    /// Write, check, trust and reload flows
    #[command(subcommand)]
    Flows(flows::Command),
    /// Start, follow and advance workflows
    #[command(subcommand)]
    Workflows(workflows::Command),
    Memory(memory::Args),
    Dispatch(dispatch::Args),
    /// Add nav's hooks and MCP server to the agents' user-level settings, or its hooks to this repository
    Install(install::Args),
    /// Remove what `install` added
    Uninstall(install::Args),
    Doctor(doctor::Args),
    /// Answer one event from an agent: JSON on stdin, that agent's answer on stdout
    Hook {
        #[arg(value_parser = agent_name(), ignore_case = true)]
        agent: &'static dyn Agent,
        /// The agent's name for the event. Without it, unreadable input counts as a tool call
        #[arg(long, value_name = "NAME")]
        event: Option<String>,
    },
    #[command(name = git_hook::COMMAND)]
    GitHook(git_hook::Args),
    Lsp(lsp::Args),
    Mcp(mcp::Args),
    Serve(serve::Args),
    Studio(studio::Args),
    Completions(completions::Args),
    #[command(name = detached::COMMAND, hide = true)]
    FinishDetached,
}

fn agent_name() -> impl TypedValueParser<Value = &'static dyn Agent> {
    PossibleValuesParser::new(agents::ALL.map(|agent| agent.name()))
        .try_map(|name| agents::named(&name).ok_or("no such agent"))
}

pub fn command() -> clap::Command {
    Cli::command()
}

pub fn run() -> u8 {
    crate::system::expect_megabytes();
    completions::answer_if_asked();
    let ui = Ui::default();
    let here = |command: &dyn Fn(&Context) -> Result| {
        Context::here().and_then(|context| command(&context))
    };
    let result = match Cli::parse().command {
        Command::Init(args) => here(&|context| init::run(&ui, context, &args)),
        Command::Flows(command) => here(&|context| flows::run(&ui, context, &command)),
        Command::Workflows(command) => here(&|context| workflows::run(&ui, context, &command)),
        Command::Install(args) => here(&|context| install::run(&ui, context, &args)),
        Command::Uninstall(args) => here(&|context| uninstall::run(&ui, context, &args)),
        Command::Doctor(args) => here(&|context| doctor::run(&ui, context, &args)),
        Command::Hook { agent, event } => return hook::run(agent, event.as_deref()),
        Command::GitHook(args) => here(&|context| git_hook::run(&ui, context, &args)),
        Command::Memory(args) => here(&|context| memory::run(&ui, context, &args)),
        Command::Dispatch(args) => here(&|context| dispatch::run(&ui, context, &args)),
        Command::Lsp(args) => here(&|context| lsp::run(&ui, context, &args)),
        Command::Mcp(args) => here(&|context| mcp::run(context, &args)),
        Command::Serve(args) => here(&|context| serve::run(context, &args)),
        Command::Studio(args) => here(&|context| studio::run(&ui, context, &args)),
        Command::Completions(args) => completions::run(&ui, &args),
        Command::FinishDetached => {
            detached::finish().map_err(|error| CommandError::failed(error.to_string()))
        }
    };
    ui.conclude(result)
}
