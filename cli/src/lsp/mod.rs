//! `nav lsp`: a language server that helps to write definitions and raises the editor's events.
//!
//! One thread owns the open files and answers the editor. It never waits for anything else: flows
//! run on threads of their own and report back to it.

mod authoring;
mod documents;
mod events;
pub mod legacy;
mod server;
mod text;
mod transport;

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

pub use self::authoring::glossary::meaning;
pub use self::authoring::test_schema;
use self::server::{Server, Stage};
use crate::context::Context;

/// The `source` of the diagnostics that the server publishes.
const SOURCE: &str = "nav";

enum Input {
    Message(Result<lsp_server::Message, transport::Malformed>),
    Report(events::Report),
    Closed,
}

/// Serves until the editor says `exit` or closes stdin. False for an `exit` with no `shutdown`.
pub fn serve(context: &Context) -> bool {
    let (sender, inputs) = mpsc::channel();
    let mut server = Server::new(context, sender.clone());
    // Reading apart from answering means that the editor's writes never block.
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(message) = transport::read(&mut input) {
            let _ = sender.send(Input::Message(message));
        }
        let _ = sender.send(Input::Closed);
    });
    loop {
        let patience = server.next_chore().map(|at| at.saturating_duration_since(Instant::now()));
        // Messages come before chores, so a burst of edits is checked once.
        let input = inputs.recv_timeout(patience.unwrap_or(Duration::MAX));
        surviving(|| match input {
            Ok(Input::Message(Ok(message))) => server.receive(message),
            Ok(Input::Message(Err(malformed))) => malformed.answer(),
            Ok(Input::Report(report)) => server.take_report(report),
            Err(RecvTimeoutError::Timeout) => server.do_chore(),
            Ok(Input::Closed) | Err(RecvTimeoutError::Disconnected) => {
                server.stage = Stage::Exited { is_orderly: true };
            }
        });
        if let Stage::Exited { is_orderly } = server.stage {
            server.finish();
            return is_orderly;
        }
    }
}

/// A crash costs one message.
fn surviving<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}
