//! The command line. Each command has a file with its arguments, help and handler.

pub mod flows;
mod serve;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};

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
    /// Write, check, trust and reload flows
    #[command(subcommand)]
    Flows(flows::Command),
    /// Answer one event from an agent: JSON on stdin, that agent's answer on stdout
    Hook {
        #[arg(value_parser = agent_name(), ignore_case = true)]
        agent: &'static dyn Agent,
        /// The agent's name for the event. Without it, unreadable input counts as a tool call
        #[arg(long, value_name = "NAME")]
        event: Option<String>,
    },
    Serve(serve::Args),
    #[command(name = detached::COMMAND, hide = true)]
    FinishDetached,
}

fn agent_name() -> impl TypedValueParser<Value = &'static dyn Agent> {
    PossibleValuesParser::new(agents::ALL.map(|agent| agent.name()))
        .try_map(|name| agents::named(&name).ok_or("no such agent"))
}

pub fn run() -> ExitCode {
    let ui = Ui::default();
    let here = |command: &dyn Fn(&Context) -> Result| {
        Context::here().and_then(|context| command(&context))
    };
    let result = match Cli::parse().command {
        Command::Flows(command) => here(&|context| flows::run(&ui, context, &command)),
        Command::Hook { agent, event } => return hook::run(agent, event.as_deref()),
        Command::Serve(args) => here(&|context| serve::run(context, &args)),
        Command::FinishDetached => {
            detached::finish().map_err(|error| CommandError::failed(error.to_string()))
        }
    };
    ExitCode::from(ui.conclude(result))
}
