//! Applies the effects that are not notes: those that answer the event, move the session on, or write
//! to the project. The Captain is told what was written, and of whatever failed.

use std::path::Path;

use nav_engine::mask;
use nav_engine::value::prefix;
use nav_store::project::{MemoryType, NewMemory, Project};
use nav_store::session::{Brief, Loop, Progress, Session};

use super::notes::{CONTINUED, fit};
use crate::host::catalogue::*;
use crate::host::{Effect, Journal};
use crate::navigator::{BRIEF_WAITS, Facts};

/// However high the config sets `max_iterations`.
const MOST_ITERATIONS: u32 = 100;

/// How many more a paused loop gets when the Captain sends it on.
const MORE_ITERATIONS: u32 = 3;

/// Of each text that is kept with the session.
const KEPT_BYTES: usize = 8000;

/// The error completes "nav flow F could not ACTION: …".
type Applied = Result<(), String>;

/// What the effects of one event come to.
pub(super) struct Actor<'f> {
    pub facts: &'f Facts<'f>,
    /// As it will be after the event.
    pub progress: Progress,
    pub said: Said,
    /// A flow continued or paused the loop, which otherwise ends at a stop.
    pub has_kept_loop: bool,
}

#[derive(Default)]
pub(super) struct Said {
    /// For the model.
    pub context: Vec<String>,
    /// For the Captain.
    pub notices: Vec<String>,
    pub replies: Vec<String>,
    pub continuations: Vec<String>,
}

impl<'f> Actor<'f> {
    pub fn new(facts: &'f Facts<'f>) -> Self {
        let progress = facts.progress().clone();
        Self { facts, progress, said: Said::default(), has_kept_loop: false }
    }

    /// With `is_late`, the event has been answered, and only the project can still be written to.
    pub fn apply_all(&mut self, effects: &[Effect], is_late: bool, journal: &mut Journal) {
        for effect in effects.iter().filter(|effect| is_for_actor(effect)) {
            let applied = match &*effect.action {
                REMEMBER => self.remember(effect),
                ARCHIVE_TASKS => self.archive(effect),
                WRITE_MARKER => self.write_marker(effect),
                _ if is_late => {
                    Err("the event had been answered; make the flow blocking".to_owned())
                }
                CONTINUE_ONCE if !self.may_continue_once() => {
                    journal.suppress(effect, "the turn has been continued once");
                    continue;
                }
                _ => self.apply(effect),
            };
            if let Err(why) = applied {
                journal.fail(effect, &why);
                self.progress.errors += 1;
                self.report(format!("flow {} could not {}: {why}", effect.flow, effect.action));
            }
        }
    }

    fn apply(&mut self, effect: &Effect) -> Applied {
        let label = format!("[nav flow {}]\n", effect.flow);
        let labelled = |param| format!("{label}{}", masked(effect, param));
        match &*effect.action {
            ADD_CONTEXT => match self.said.context.last_mut() {
                Some(last) if last.starts_with(&label) => {
                    last.extend(["\n", &masked(effect, "text")])
                }
                _ => self.said.context.push(labelled("text")),
            },
            TELL_CAPTAIN => self.said.notices.push(masked(effect, "text")),
            ANSWER_PROMPT if self.facts.field("author") != "captain" => {
                return Err("the prompt is not the Captain's".to_owned());
            }
            ANSWER_PROMPT => {
                self.said.replies.push(masked(effect, "text"));
                self.progress.answered = Some(kept(self.facts.field("text")));
                self.progress.answers += 1;
            }
            CONTINUE_ONCE => self.said.continuations.push(labelled("note")),
            CONTINUE_LOOP => {
                self.end_iteration(false)?;
                self.said.continuations.push(labelled("note"));
            }
            PAUSE_LOOP => self.end_iteration(true)?,
            START_LOOP => self.start_loop(effect)?,
            OPEN_BRIEF => {
                self.session()?.claim(BRIEF_WAITS);
                let request = kept(self.facts.field("text"));
                self.progress.brief = Some(Brief { request, ..Brief::default() });
            }
            EXTEND_MARKER => {
                if let Some(name) = &self.progress.marker {
                    let text = fit(masked(effect, "text"), KEPT_BYTES);
                    self.project()?.append_to_marker(name, &text).map_err(told)?;
                }
            }
            RESUME_MARKER => {
                if let Some(marker) = self.facts.marker() {
                    self.project()?.marker_resumed(marker).map_err(told)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Without a fuse that lasts, Gemini CLI would go on for ever.
    fn may_continue_once(&self) -> bool {
        let blows = |session: &Session| session.claim(CONTINUED) && session.has_claimed(CONTINUED);
        !self.said.continuations.is_empty()
            || (!self.facts.is_continued() && self.facts.session.as_ref().is_some_and(blows))
    }

    fn start_loop(&mut self, effect: &Effect) -> Applied {
        self.session()?;
        let most = self.facts.config().loop_mode.max_iterations.get().min(MOST_ITERATIONS);
        let (done, most) = (self.facts.resumed_loop())
            .map_or((0, most), |run| (run.done, run.most.max(run.done + MORE_ITERATIONS)));
        let goal = kept(effect.text("goal"));
        self.progress.run = Some(Loop { goal, done, most, ..Loop::default() });
        Ok(())
    }

    /// The count is kept before the agent is sent on, so that every loop ends whatever its flow says.
    fn end_iteration(&mut self, is_paused: bool) -> Applied {
        let run = self.facts.running_loop().ok_or("no loop is running")?;
        let done = run.done + 1;
        if done >= run.most && !is_paused {
            return Err(format!("the loop has had its {} iterations", run.most));
        }
        let standing = self.facts.standing().ok();
        self.progress.run = Some(Loop { done, standing, is_paused, ..run.clone() });
        self.session()?.keep_progress(&self.progress).map_err(told)?;
        self.has_kept_loop = true;
        Ok(())
    }

    fn remember(&mut self, effect: &Effect) -> Applied {
        let kind: MemoryType = effect
            .text("kind")
            .parse()
            .map_err(|_| "`kind` must be pitfall, pattern, decision or learning".to_owned())?;
        let new =
            NewMemory { kind, summary: effect.text("summary").to_owned(), ..NewMemory::default() };
        let stored = self.project()?.remember(&new, jiff::Timestamp::now()).map_err(told)?;
        let verb = if stored.is_new { "stored" } else { "already has" };
        self.report(format!("{verb} memory {}: {}", stored.memory.id, stored.memory));
        Ok(())
    }

    /// One task that cannot be moved does not hold back the others.
    fn archive(&mut self, effect: &Effect) -> Applied {
        let (project, mut applied) = (self.project()?, Ok(()));
        for task in effect.text("paths").lines().filter_map(|path| project.task_at(Path::new(path)))
        {
            match project.archive_task(&task) {
                Ok(Some(path)) => self.report(format!("archived {} as {path}", task.id)),
                Ok(None) => {}
                Err(error) => applied = Err(told(error)),
            }
        }
        applied
    }

    fn write_marker(&mut self, effect: &Effect) -> Applied {
        let (label, text) = (effect.text("label"), effect.text("text"));
        let marker =
            self.project()?.write_marker(label, text, jiff::Timestamp::now()).map_err(told)?;
        self.report(format!("wrote the marker {}", marker.path));
        self.progress.marker = Some(marker.name);
        Ok(())
    }

    /// To the Captain and, if it goes on, to the model, which must not claim what did not happen.
    fn report(&mut self, deed: String) {
        let deed = format!("nav: {}", mask::prose(&deed));
        self.said.context.push(deed.clone());
        self.said.notices.push(deed);
    }

    fn project(&self) -> Result<&'f Project, String> {
        self.facts
            .project()
            .ok_or_else(|| "there is no .agent folder; run `nav init --navigator`".into())
    }

    fn session(&self) -> Result<&'f Session, String> {
        self.facts.session.as_ref().ok_or_else(|| "the event names no session".into())
    }
}

fn is_for_actor(effect: &Effect) -> bool {
    !matches!(&*effect.action, INJECT_NOTE | WAKE | LOG)
}

/// `text` as it may be kept with the session.
pub(super) fn kept(text: &str) -> String {
    prefix(&mask::text(text), KEPT_BYTES).to_owned()
}

fn masked(effect: &Effect, param: &str) -> String {
    mask::prose(effect.text(param).trim_end()).into_owned()
}

fn told(error: nav_store::Error) -> String {
    error.to_string()
}
