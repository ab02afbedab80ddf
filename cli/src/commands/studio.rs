use std::net::{Ipv4Addr, TcpListener};

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::studio::{Studio, browser};
use crate::ui::Ui;

/// Edit flows in a browser. The first line printed is the address, which lets its holder grant trust
#[derive(clap::Args)]
pub struct Args {
    /// Listen on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let port = args.port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        CommandError::failed(format!("cannot listen on 127.0.0.1:{port}: {error}"))
            .advise("choose another with --port, or leave it out for any free one")
    })?;
    let failed = |error| CommandError::failed(format!("cannot serve the Studio: {error}"));
    let mut studio =
        Studio::new(context, listener.local_addr().map_err(failed)?).map_err(failed)?;
    ui.say(studio.url());
    ui.note(format!("The Studio serves {}. Ctrl-C stops it.", context.workspace().root.display()));
    if !args.no_open
        && let Err(error) = browser::open(context, &mut studio)
    {
        ui.warn(format!("{}; open the address yourself", error.message));
    }
    studio.serve(listener).map_err(failed)
}
