use nav_engine::workflow::Actor;

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::mcp;
use crate::workflows::Desk;

/// Offer this workspace's workflows to an agent: an MCP server on stdin and stdout
///
/// `nav install` registers it with each agent.
#[derive(clap::Args)]
pub struct Args {
    /// List the tools as flowgate.query and flowgate.command. Both spellings can always be called
    #[arg(long)]
    dotted: bool,
}

pub fn run(context: &Context, args: &Args) -> Result {
    mcp::serve(Desk::new(&context.dir, Actor::Agent), args.dotted)
        .map_err(|error| CommandError::failed(format!("cannot go on serving MCP: {error}")))
}
