use std::path::PathBuf;
use std::sync::mpsc;
use std::task::Poll;
use std::time::{Duration, Instant};

use nav_engine::catalogue::Field;
use nav_engine::record::{Identity, Mode};
use nav_engine::run::{Host, Supplied};
use nav_engine::{Catalogue, Event, Run};
use serde_json::Value;

use super::{CatalogueArg, read, read_flow};
use crate::error::{CommandError, Result};
use crate::host::catalogue::{TOOL_CALL, fields};
use crate::host::provider::{Provider, SharedCall};
use crate::host::{self, Caller, Occasion, Site};
use crate::ui::Ui;

const KEY_VARIABLE: &str = "INSTINCT_API_KEY";

/// Run a flow on one event and print the record. Decisions are really asked; nothing is applied
#[derive(clap::Args)]
#[command(after_help = "The API key is read from INSTINCT_API_KEY.")]
pub struct Args {
    flow: PathBuf,
    /// A JSON file with the event's payload
    #[arg(long, value_name = "FILE")]
    payload: PathBuf,
    #[command(flatten)]
    catalogue: CatalogueArg,
    /// The provider's full /systemone URL
    #[arg(long, value_name = "URL")]
    endpoint: String,
    #[arg(long)]
    model: String,
}

/// A host that has a clock and no inputs.
struct Bare(Instant);

impl Host for Bare {
    fn input(&mut self, _name: &str) -> Poll<std::result::Result<Supplied, String>> {
        Poll::Ready(Ok(Supplied::default()))
    }

    fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }
}

pub fn run(ui: &Ui, args: &Args) -> Result {
    let catalogue = args.catalogue.read(ui)?;
    let flow = read_flow(ui, &args.flow, &catalogue)?;
    let payload = serde_json::from_slice(&read(&args.payload)?).map_err(|error| {
        CommandError::failed(format!("{} is not valid JSON: {error}", args.payload.display()))
    })?;
    if std::env::var(KEY_VARIABLE).unwrap_or_default().trim().is_empty() {
        return Err(CommandError::failed(format!("{KEY_VARIABLE} is not set"))
            .advise("set it to the provider's key, or to any word for a server that needs none"));
    }
    let provider = Provider::new(&args.endpoint, &args.model)
        .map_err(|failure| CommandError::failed(failure.message))?;

    let (id, event) = (host::new_id(), event(&catalogue, &flow.trigger, payload));
    let mut run = Run::new(&flow, &event);
    drive(&mut run, &provider);
    let identity = Identity { model: args.model.clone(), variant: None };
    // The payload is the user's own file, and the record is not stored, so it is printed as it is.
    let mut record = run.record(host::provenance(id, &flow.name, Mode::Live, identity));
    (record.event.payload, record.redacted_event_paths) = (event.payload().clone(), Vec::new());
    ui.json(&record)
}

/// With nav's catalogue, a tool call gains the fields that nav works out from its arguments. Without
/// them a guard on `event.command` would pass everything.
fn event(catalogue: &Catalogue, trigger: &str, payload: Value) -> Event {
    let declared = catalogue.trigger(trigger).map_or([].as_slice(), |it| &it.payload_fields);
    let is_declared = |own: &Field| declared.iter().any(|field| field.name == own.name);
    let is_navs = trigger == TOOL_CALL && fields(trigger).iter().all(is_declared);
    match std::env::current_dir().ok().filter(|_| is_navs) {
        Some(dir) => {
            Occasion::new(&Site::find(None, &dir, &dir), Caller::default(), &dir, trigger, payload)
                .event
        }
        None => Event::new(trigger, declared, payload),
    }
}

fn drive(run: &mut Run<'_>, provider: &Provider) {
    let (mut host, (sender, receiver)) = (Bare(Instant::now()), mpsc::channel());
    let mut calls = Vec::new();
    loop {
        let requests = run.advance(&mut host).into_iter().map(|request| (0, request));
        for (call, questions) in SharedCall::gather(requests, host.0) {
            let (sender, number) = (sender.clone(), calls.len());
            provider.ask(questions, call.deadline(), move |news| drop(sender.send((number, news))));
            calls.push(call);
        }
        let Some(limit) = run.waits_until() else { return };
        if let Ok((number, news)) = receiver.recv_timeout(limit.saturating_sub(host.elapsed())) {
            for (_, batch, reply) in calls[number].share_out(news) {
                run.answer(batch, reply, host.elapsed());
            }
        }
    }
}
