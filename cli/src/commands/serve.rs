use std::io::{self, BufRead, BufReader, BufWriter, Read, Stdout, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, Scope};

use nav_engine::suggest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::{CommandError, Result};
use crate::host::catalogue::TOOL_CALL;
use crate::host::{self, Caller, Dispatch, EVENT_BYTES, Effect, Journal, Occasion, Outcome, Site};

/// Beyond this many events that wait for a provider, the next line is read when one has ended.
const MOST_WAITING: usize = 256;

/// Answer events from any other host, one JSON line each, until stdin closes
///
/// In: {"id"?, "session"?, "trigger", "payload"}. Out: {"id", "generation", "verdict", "note",
/// "effects", "approve"?}, or {"id", "error"}. A flow that does not block may report later, in {"id", "effects"}.
#[derive(clap::Args)]
pub struct Args {}

#[derive(Deserialize)]
struct Request {
    session: Option<String>,
    trigger: String,
    payload: Value,
}

#[derive(Serialize)]
struct Response<'a> {
    id: &'a Value,
    generation: u64,
    verdict: Option<&'a str>,
    note: Option<String>,
    effects: &'a [Effect],
    #[serde(skip_serializing_if = "Option::is_none")]
    approve: Option<String>,
}

/// Lines from any thread, each whole.
struct Output(Mutex<BufWriter<Stdout>>);

struct Server<'s, 'env> {
    context: &'env Context,
    output: &'env Output,
    threads: &'s Scope<'s, 'env>,
    site: Arc<Site>,
    /// Holds a token for each event that waits.
    seats: (mpsc::SyncSender<()>, Arc<Mutex<mpsc::Receiver<()>>>),
}

pub fn run(context: &Context, _args: &Args) -> Result {
    let output = Output(Mutex::new(BufWriter::new(io::stdout())));
    let served = thread::scope(|threads| {
        let (take, leave) = mpsc::sync_channel(MOST_WAITING);
        let seats = (take, Arc::new(Mutex::new(leave)));
        Server { context, output: &output, threads, site: find_site(context), seats }.serve()
    });
    match served.and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(CommandError::failed(format!("cannot go on serving: {error}")))
        }
        _ => Ok(()),
    }
}

fn find_site(context: &Context) -> Arc<Site> {
    Arc::new(Site::find(host::find_state(), &context.dir, &context.dir))
}

impl Server<'_, '_> {
    fn serve(&mut self) -> io::Result<()> {
        let mut input = BufReader::with_capacity(1 << 16, io::stdin().lock());
        let mut line = Vec::new();
        loop {
            // Answers are held back only while another whole request is at hand.
            if !input.buffer().contains(&b'\n') {
                self.output.flush()?;
            }
            line.clear();
            if input.by_ref().take(EVENT_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            if line.len() as u64 > EVENT_BYTES && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
                let error = format!("the line is over the limit of {} MiB", EVENT_BYTES >> 20);
                self.output.send(&json!({"id": null, "error": error}));
            } else {
                self.answer(line.trim_prefix("\u{feff}".as_bytes()).trim_ascii());
            }
        }
    }

    fn answer(&mut self, line: &[u8]) {
        if line.is_empty() {
            return;
        }
        let mut request = serde_json::from_slice::<Value>(line);
        let id = request.as_mut().ok().and_then(|request| request.get_mut("id")).map(Value::take);
        let id = id.unwrap_or_default();
        match request.and_then(serde_json::from_value::<Request>) {
            Ok(request) if self.context.catalogue.trigger(&request.trigger).is_some() => {
                if !self.site.is_current() {
                    self.site = find_site(self.context);
                }
                let (site, output, is_call) =
                    (Arc::clone(&self.site), self.output, request.trigger == TOOL_CALL);
                output.surviving(&id, &site, is_call, || self.raise(id.clone(), request));
            }
            Ok(Request { trigger, .. }) => {
                let known = self.context.catalogue.triggers.iter().map(|trigger| &*trigger.name);
                let hint = suggest::hint(&trigger, known).unwrap_or_default();
                self.output.send(
                    &json!({"id": id, "error": format!("unknown trigger `{trigger}`; {hint}")}),
                );
            }
            Err(error) => {
                self.output.send(&json!({"id": id, "error": format!("not a request: {error}")}))
            }
        }
    }

    fn raise(&self, id: Value, Request { session, trigger, payload }: Request) {
        let (site, output) = (Arc::clone(&self.site), self.output);
        let caller = Caller {
            host: Some("serve".to_owned()),
            session,
            agent: Some("main".to_owned()),
            model: None,
        };
        let occasion = Occasion::new(&site, caller, &self.context.dir, &trigger, payload);
        if judge(output, &id, &site, &occasion, None) {
            return;
        }
        let _ = output.flush();
        let _ = self.seats.0.send(());
        let (leave, (answered, answer)) = (Arc::clone(&self.seats.1), mpsc::channel());
        let has_id = !id.is_null();
        self.threads.spawn(move || {
            output.surviving(&id, &site, trigger == TOOL_CALL, || {
                judge(output, &id, &site, &occasion, Some(answered));
            });
            let _ = output.flush();
            let _ = leave.lock().unwrap_or_else(PoisonError::into_inner).try_recv();
        });
        // With no id, only their order ties answers to requests.
        if !has_id {
            let _ = answer.recv();
        }
    }
}

/// Answers an event. Only a caller that gives `answered`, which is dropped once the verdict is out,
/// is made to wait; for another, false says that nothing was done.
fn judge(
    output: &Output,
    id: &Value,
    site: &Site,
    occasion: &Occasion,
    answered: Option<mpsc::Sender<()>>,
) -> bool {
    let selection = site.select(&occasion.event);
    let mut dispatch = Dispatch::start(&selection.flows, occasion, site.home());
    if answered.is_none() && dispatch.unfinished().next().is_some() {
        return false;
    }
    let session = occasion.caller.session(site.home());
    let (runs, mut journal) = (dispatch.finish_blocking(), Journal::of(site));
    let mut outcome = Outcome::of(&runs, &selection.faults, occasion, session.as_ref());
    journal.add(&dispatch, Some(&selection), &runs, &outcome);
    journal.settle(site.home(), &mut outcome, None);
    journal.write(site.home());
    output.respond(id, site, &outcome);
    if answered.map(drop).is_some() {
        let _ = output.flush();
    }
    while let Some(runs) = dispatch.finish_next() {
        let outcome = Outcome::of(&runs, &[], occasion, session.as_ref());
        journal.add(&dispatch, None, &runs, &outcome);
        journal.write(site.home());
        output.send(&json!({"id": id, "effects": outcome.effects}));
        let _ = output.flush();
    }
    true
}

impl Output {
    fn respond(&self, id: &Value, site: &Site, outcome: &Outcome) {
        self.send(&Response {
            id,
            generation: site.running.generation,
            verdict: outcome.action(),
            note: outcome.verdict.as_ref().and_then(|verdict| verdict.note()),
            effects: &outcome.effects,
            approve: outcome.approve_command(),
        });
    }

    /// A crash costs one event, and a tool call is then put to the Captain.
    fn surviving(&self, id: &Value, site: &Site, is_call: bool, work: impl FnOnce()) {
        if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
            let fault = Outcome::of_fault("nav crashed. To cure it, upgrade nav.");
            self.respond(id, site, &if is_call { fault } else { Outcome::default() });
        }
    }

    /// A failed write shows at the next flush.
    fn send(&self, line: &impl Serialize) {
        let mut out = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = serde_json::to_writer(&mut *out, line);
        let _ = out.write_all(b"\n");
    }

    fn flush(&self) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).flush()
    }
}
