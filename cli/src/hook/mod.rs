//! `nav hook`: one event on stdin, and that agent's answer on stdout.
//!
//! Whatever goes wrong, the process prints at most one JSON object and exits with 0, since most
//! other endings let a tool call run. A tool call that cannot be judged is put to the Captain. No
//! failure blocks a prompt or a stop.

pub mod detached;
mod notes;
pub mod probe;
mod tool;
mod turn;

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nav_store::ledger::Ledger;
use nav_store::session::Session;
use nav_store::workspace::canonical;
use serde_json::Value;

use crate::agents::{Agent, Answer, Moment, Payload, path_in};
use crate::host::{self, Caller, Dispatch, EVENT_BYTES, Journal, Occasion, Outcome, Site};
use crate::system;

/// The hook answers by then. An agent lets a call run when its own, longer timeout is over.
pub const DEADLINE: Duration = Duration::from_secs(7);

const LARGE_EVENT_BYTES: u64 = 100_000;

/// One call of the hook.
struct Hook {
    agent: &'static dyn Agent,
    moment: Moment,
    payload: Payload,
    /// Where the event happens. Canonical.
    dir: PathBuf,
    /// Where the session began. Canonical.
    start: PathBuf,
    caller: Caller,
    session: Option<Session>,
    site: Site,
    journal: RefCell<Journal>,
}

/// `event` is the agent's name for the event, which holds even if stdin cannot be read.
pub fn run(agent: &'static dyn Agent, event: Option<&str>) -> u8 {
    let expected = event.map_or(Some(Moment::BeforeTool), |event| agent.moment(event));
    let late = "The flows gave no answer in time. To find out why, run `nav doctor`.";
    system::exit_after(DEADLINE, answer_fault(agent, expected, late));

    // Gemini CLI reads stderr as an answer.
    panic::set_hook(Box::new(|_| {}));
    let mut moment = expected;
    let respond = || {
        let payload = read_event();
        let named = payload.as_ref().ok().and_then(|payload| payload.text("hook_event_name"));
        if let (None, Some(named)) = (event, named) {
            moment = agent.moment(named);
        }
        moment
            .map(|moment| agent.render(moment, respond(agent, moment, payload)))
            .unwrap_or_default()
    };
    let answer = panic::catch_unwind(AssertUnwindSafe(respond)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str);
        let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        let fault =
            format!("nav crashed ({}). To cure it, upgrade nav.", nav_engine::mask::text(cause));
        answer_fault(agent, moment, &fault)
    });
    system::disarm();
    if !answer.is_empty() {
        // If the agent has stopped listening, there is nobody left to tell.
        let _ = io::stdout().write_all(answer.as_bytes());
    }
    0
}

fn answer_fault(agent: &'static dyn Agent, moment: Option<Moment>, fault: &str) -> String {
    let Some(moment @ Moment::BeforeTool) = moment else { return String::new() };
    let order = tool::order(agent, &Outcome::of_fault(fault));
    agent.render(moment, Answer { order, ..Answer::default() })
}

/// The error completes the sentence "the event …".
fn read_event() -> Result<Payload, String> {
    let (mut stdin, mut bytes) = (io::stdin().lock(), Vec::new());
    let mut is_over = |limit: u64, bytes: &mut Vec<u8>| {
        let wanted = limit + 1 - bytes.len() as u64;
        let read = stdin.by_ref().take(wanted).read_to_end(bytes);
        read.map(|read| read as u64 == wanted)
            .map_err(|error| format!("could not be read ({error})"))
    };
    let is_large = is_over(LARGE_EVENT_BYTES, &mut bytes)?;
    if is_large {
        system::expect_megabytes();
        // A copy lies on the huge pages, and grows there.
        bytes = bytes.to_vec();
    }
    if is_large && is_over(EVENT_BYTES, &mut bytes)? {
        // An agent whose write fails may not wait for the answer.
        let _ = io::copy(&mut stdin, &mut io::sink());
        return Err(format!("is over the limit of {} MiB", EVENT_BYTES >> 20));
    }
    bytes.shrink_to_fit();
    Payload::parse(&bytes).map_err(|error| match error.is_data() {
        true => "is not a JSON object".to_owned(),
        false => format!("is not valid JSON ({error})"),
    })
}

fn respond(agent: &'static dyn Agent, moment: Moment, payload: Result<Payload, String>) -> Answer {
    let unreadable = payload.as_ref().err().cloned();
    let mut hook = Hook::new(agent, moment, payload.unwrap_or_default());
    let is_probe = probe::is_set();
    if let Some(home) = hook.site.home().filter(|_| !is_probe) {
        Ledger::new(home, agent.name()).note_call();
    }
    let mut answer = match (moment, unreadable) {
        (Moment::BeforeTool, Some(why)) => hook.unreadable_call(&why),
        (_, Some(_)) => Answer::default(),
        (Moment::BeforeTool, None) => hook.before_tool(),
        _ if is_probe => Answer::default(),
        (Moment::AfterTool, None) => hook.with_notes(Answer::default(), &[]),
        (Moment::Start, None) => hook.at_start(),
        (Moment::Prompt, None) => hook.at_prompt(),
        (Moment::Stop, None) => hook.at_stop(),
    };
    hook.journal.get_mut().write(hook.site.home());
    answer.notices.extend(is_probe.then(|| probe::RECEIPT.to_owned()));
    answer
}

impl Hook {
    fn new(agent: &'static dyn Agent, moment: Moment, payload: Payload) -> Self {
        let owned = |text: Option<&str>| text.map(str::to_owned);
        let caller = Caller {
            host: Some(agent.name().to_owned()),
            session: owned(payload.text("session_id")),
            agent: Some(payload.role().to_owned()),
            model: owned(payload.text("model")),
        };
        let state = host::find_state();
        let session = caller.session(state.as_ref().map(|state| state.home()));
        let own = || std::env::current_dir().unwrap_or_else(|_| PathBuf::from("/"));
        let cwd = match payload.text("cwd").map(Path::new) {
            Some(cwd) if cwd.is_absolute() => cwd.to_owned(),
            cwd => own().join(cwd.unwrap_or(Path::new(""))),
        };
        let real_cwd = canonical(&cwd);
        let start = match agent.project_variable().and_then(path_in) {
            Some(project) if project == cwd => real_cwd.clone(),
            Some(project) => canonical(&project),
            None => session
                .as_ref()
                .map_or_else(|| real_cwd.clone(), |known| known.first_dir(&real_cwd)),
        };
        let dir =
            agent.subdirectory(&payload).map_or(real_cwd, |below| canonical(&cwd.join(below)));
        let site = Site::find(state, &start, &dir);
        let journal = Journal::of(&site).into();
        Self { agent, moment, payload, dir, start, caller, session, site, journal }
    }

    /// Puts an event to the flows. Those that neither block nor end at once go on in another process.
    fn raise(&self, trigger: &str, payload: Value) -> Outcome {
        let occasion = Occasion::new(&self.site, self.caller.clone(), &self.dir, trigger, payload);
        let selection = self.site.select(&occasion.event);
        let mut dispatch = Dispatch::start(&selection.flows, &occasion, self.site.home());
        let mut journal = self.journal.borrow_mut();
        detached::hand_over(dispatch.hand_over(), &occasion, &journal);
        let runs = dispatch.finish_blocking();
        let outcome = Outcome::of(&runs, &selection.faults, &occasion, self.session.as_ref());
        journal.add(&dispatch, Some(&selection), &runs, &outcome);
        outcome
    }

    /// The turn's id or, where the agent has none, a new one.
    fn turn_id(&self) -> String {
        self.payload.turn().map_or_else(|| host::new_id().to_string(), str::to_owned)
    }
}
