//! `nav hook`: one event on stdin, and that agent's answer on stdout.
//!
//! Whatever goes wrong, the process prints at most one JSON object and exits with 0, since most
//! other endings let a tool call run. A tool call that cannot be judged is put to the Captain. No
//! failure blocks a prompt or a stop.

mod actions;
pub mod detached;
mod notes;
pub mod probe;
mod stop;
mod tool;
mod turn;

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nav_store::ledger::Ledger;
use nav_store::session::{Progress, Session};
use nav_store::workspace::canonical;
use serde_json::Value;

use self::actions::{Actor, Said};
use self::notes::CONTINUATION;
pub use self::notes::fit;
use crate::agents::{Agent, Answer, Moment, Order, Payload, path_in};
use crate::host::catalogue::{CONTEXT_BYTES, START, STOPPING};
use crate::host::{self, Caller, Dispatch, EVENT_BYTES, Effect, Journal, Occasion, Outcome, Site};
use crate::system;
use crate::ui::escape_lines;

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
        (Moment::AfterTool | Moment::AfterFailure, None) => hook.after_tool(),
        (Moment::Start, None) => hook.at_start(),
        (Moment::Prompt, None) => hook.at_prompt(),
        (Moment::Stop, None) => hook.at_stop(),
        (Moment::BeforeCompaction, None) => hook.at_compaction(false),
        (Moment::AfterCompaction, None) => hook.at_compaction(true),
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

    fn occasion(&self, trigger: &str, payload: Value) -> Occasion {
        Occasion::new(&self.site, self.caller.clone(), &self.dir, trigger, payload)
    }

    /// Puts an event to the flows. Those that neither block nor end at once go on in another process.
    /// `then` is given the outcome, and how many runs failed, while the inputs are still at hand.
    fn raise(
        &self,
        occasion: &Occasion,
        then: impl FnOnce(&Dispatch<'_>, &Outcome, usize),
    ) -> Outcome {
        let selection = self.site.select(&occasion.event);
        let mut dispatch = Dispatch::start(&selection.flows, occasion, self.site.home());
        detached::hand_over(dispatch.hand_over(), occasion, &self.journal.borrow());
        let runs = dispatch.finish_blocking();
        let outcome = Outcome::of(&runs, &selection.faults, occasion, self.session.as_ref());
        self.journal.borrow_mut().add(&dispatch, Some(&selection), &runs, &outcome);
        then(&dispatch, &outcome, runs.iter().filter(|run| run.failure().is_some()).count());
        outcome
    }

    /// Raises an event that is not a tool's, and adds to `answer` what its effects have to say.
    /// `prepare` comes between the runs and their effects. Gives the effects, for their notes.
    fn act(
        &self,
        trigger: &str,
        payload: Value,
        answer: &mut Answer,
        prepare: impl FnOnce(&mut Actor<'_>, &[Effect]),
    ) -> Vec<Effect> {
        let taken = answer.context.as_ref().map_or(0, |context| context.len() + 2);
        let room = self.agent.text_bytes().saturating_sub(taken);
        let occasion = self.occasion(trigger, payload).with_input(CONTEXT_BYTES, room.into());
        let apply = |dispatch: &Dispatch<'_>, outcome: &Outcome, failures: usize| {
            // With no set, only built-ins that have no effects run.
            if !self.site.has_set() {
                return;
            }
            let (facts, effects) = (dispatch.facts(), &outcome.effects);
            let mut actor = Actor::new(facts);
            prepare(&mut actor, effects);
            actor.apply_all(effects, false, &mut self.journal.borrow_mut());
            let Actor { mut progress, mut said, has_kept_loop, .. } = actor;
            progress.errors += failures as u32;
            progress.has_context |= trigger == START && !said.context.is_empty();
            progress.run.take_if(|run| trigger == STOPPING && !has_kept_loop && !run.is_paused);
            self.keep(facts.progress(), &progress);
            said.notices.extend(facts.problems().iter().map(|problem| format!("nav: {problem}")));
            self.say(said, room, answer);
        };
        self.raise(&occasion, apply).effects
    }

    fn say(
        &self,
        Said { context, notices, replies, continuations }: Said,
        room: usize,
        answer: &mut Answer,
    ) {
        let cap = self.agent.text_bytes();
        answer.notices.extend(notices.iter().map(|text| fit(escape_lines(text).into_owned(), cap)));
        if !replies.is_empty() {
            answer.order =
                Some(Order::Reply(fit(escape_lines(&replies.join("\n")).into_owned(), cap)));
            answer.context = None;
        } else if !continuations.is_empty() {
            let parts = [vec![CONTINUATION.to_owned()], continuations, context].concat();
            answer.order = Some(Order::Continue(fit(parts.join("\n"), cap)));
        } else if !context.is_empty() && self.agent.takes_context_at(self.moment) {
            let parts = answer.context.take().into_iter().chain([fit(context.join("\n\n"), room)]);
            answer.context = Some(parts.collect::<Vec<_>>().join("\n\n"));
        }
    }

    /// No failure to remember may block a prompt or a stop.
    fn keep(&self, before: &Progress, after: &Progress) {
        if let Some(session) = self.session.as_ref().filter(|_| before != after) {
            let _ = session.keep_progress(after);
        }
    }

    /// The turn's id or, where the agent has none, a new one.
    fn turn_id(&self) -> String {
        self.payload.turn().map_or_else(|| host::new_id().to_string(), str::to_owned)
    }
}
