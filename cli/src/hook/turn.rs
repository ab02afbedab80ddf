//! The start of a session, and a prompt. Neither can be refused.

use std::time::SystemTime;

use nav_store::session::{Latest, Speaker, forget_old};
use serde_json::json;

use super::Hook;
use super::actions::{Actor, kept};
use super::notes::{CONTINUATION, CONTINUED, LABEL, fit};
use crate::agents::{Answer, Order};
use crate::commands::flows::{reload, status};
use crate::context::Context;
use crate::host::Effect;
use crate::host::catalogue::{ANSWER_PROMPT, MESSAGE, START};
use crate::navigator::BRIEF_WAITS;
use crate::survey;
use crate::ui::{Ui, escape_lines};
use crate::workflows::briefing;

/// Claimed when the Captain has been told that definitions wait.
const TOLD: &str = "told";

/// Claude Code raises the end of background work as a prompt. It answers no brief and ends no loop.
const NOTIFICATION: &str = "<task-notification>";

/// Claimed at a compaction after which the agent raises no start, so that the next prompt does.
pub(super) const RESTART: &str = "restart";

impl Hook {
    pub(super) fn at_start(&self) -> Answer {
        self.site.home().into_iter().for_each(forget_old);
        self.site.home().into_iter().for_each(nav_store::records::forget_old);
        self.note_latest(None);
        let mut answer = Answer { context: self.briefing(), ..self.with_notice() };
        let effects = self.start(self.payload.text("source").unwrap_or("startup"), &mut answer);
        self.with_notes(answer, &effects)
    }

    fn start(&self, source: &str, answer: &mut Answer) -> Vec<Effect> {
        if !self.site.has_navigator() && !self.site.listens_to(&[START]) {
            return Vec::new();
        }
        self.act(START, json!({"source": source}), answer, |_, _| {})
    }

    pub(super) fn at_prompt(&self) -> Answer {
        let text = self.agent.typed(self.payload.text("prompt").unwrap_or_default());
        // Gemini CLI raises a forced continuation as a prompt.
        if text.starts_with(LABEL) || text.starts_with(CONTINUATION) {
            return Answer::default();
        }
        let message =
            |author| json!({"command_id": self.turn_id(), "author": author, "text": text});
        let author = match self.payload.is_from_subagent() {
            true => Some("subagent"),
            false => text.starts_with(NOTIFICATION).then_some("system"),
        };
        if let Some(author) = author {
            let mut answer = Answer::default();
            let effects = self.act(MESSAGE, message(author), &mut answer, |_, _| {});
            return self.with_notes(answer, &effects);
        }
        if let Some(reply) = self.command(text) {
            return Answer { order: Some(Order::Reply(reply)), ..Answer::default() };
        }
        let mut answer = self.with_notice();
        self.session.iter().for_each(|session| session.release(CONTINUED));
        self.note_latest(None);
        answer.notices.extend(self.remember(Speaker::Captain, text));
        if !self.agent.restarts_after_compaction() {
            answer.context = self.briefing();
        }
        let mut effects = self.act(MESSAGE, message("captain"), &mut answer, |actor, effects| {
            if effects.iter().all(|effect| effect.action != ANSWER_PROMPT) {
                self.begin_turn(actor, text);
            }
        });
        if !self.agent.restarts_after_compaction()
            && answer.order.is_none()
            && let Some(session) = self.session.as_ref().filter(|it| it.has_claimed(RESTART))
        {
            session.release(RESTART);
            effects.extend(self.start("compact", &mut answer));
        }
        self.with_notes(answer, &effects)
    }

    /// A prompt that goes to the model ends any loop, and answers any brief.
    fn begin_turn(&self, Actor { facts, progress, .. }: &mut Actor<'_>, prompt: &str) {
        let Some(session) = &self.session else { return };
        (progress.answered, progress.said) = (None, None);
        // A loop that is sent on is judged by all of its work.
        if progress.run.take().is_none() || facts.resumed_loop().is_none() {
            progress.turn_began = self.site.follows_turns().then(SystemTime::now);
            session.clear_deeds();
        }
        if facts.refuses_brief() {
            progress.brief.iter_mut().for_each(|brief| brief.text = None);
        }
        if facts.brief_waits() && !facts.is_aside() {
            session.release(BRIEF_WAITS);
            progress.brief.iter_mut().for_each(|brief| brief.answer = Some(kept(prompt)));
        }
    }

    /// Answers `/flows status` and `/flows reload`. Some agents keep the slash for themselves.
    fn command(&self, prompt: &str) -> Option<String> {
        let mut words = prompt.split_whitespace();
        let (first, verb) = (words.next()?, words.next()?.to_ascii_lowercase());
        if !first.trim_prefix('/').eq_ignore_ascii_case("flows") || words.next().is_some() {
            return None;
        }
        let context = || Context::at(self.site.root.as_ref().unwrap_or(&self.start));
        let reply = match verb.as_str() {
            "status" => Ui::capture(|ui| status::run(ui, &context(), &status::Args::default())),
            "reload" => Ui::capture(|ui| reload::run(ui, &context(), &reload::Args::default())),
            _ => return None,
        };
        Some(fit(reply, self.agent.text_bytes()))
    }

    /// The goal and guidance of the workflows under way, which a new context has lost.
    fn briefing(&self) -> Option<String> {
        const LEAST_BYTES: usize = 1000;
        let (briefings, room) = (briefing::of(&self.site), self.agent.text_bytes() * 2 / 3);
        let each = room.checked_div(briefings.len())?.max(LEAST_BYTES);
        let fitted: Vec<_> = briefings.into_iter().map(|text| fit(text, each)).collect();
        Some(fit(fitted.join("\n\n"), room))
    }

    /// Tells the Captain, once in a session, of definitions that do not run.
    fn with_notice(&self) -> Answer {
        let session = self.session.as_ref().filter(|session| !session.has_claimed(TOLD));
        let notice = session.and_then(|session| {
            survey::waiting(&self.site, &self.start).filter(|_| session.claim(TOLD))
        });
        let notices =
            notice.iter().map(|notice| format!("nav: {}", escape_lines(notice))).collect();
        Answer { notices, ..Answer::default() }
    }

    /// Tells the language server of this session, and of the id and text of a turn that has ended.
    pub(super) fn note_latest(&self, turn: Option<(&str, &str)>) {
        let is_wanted = || self.session.is_some() && self.site.has_editor_flows();
        let Some(home) = self.site.home().filter(|_| is_wanted()) else { return };
        let latest = Latest::of(home, self.site.log_root());
        // An editor that misses this must not disturb the agent.
        let _ = latest.note_caller(&self.caller);
        let _ = turn.map(|(id, text)| latest.note_turn(&self.caller, id, text));
    }

    /// Keeps a turn for the `conversation.*` inputs, only where there are flows to read them. Gives a
    /// notice if that fails, since they would go on reading an older request.
    pub(super) fn remember(&self, speaker: Speaker, text: &str) -> Option<String> {
        let session =
            self.session.as_ref().filter(|_| !text.is_empty() && self.site.keeps_turns())?;
        let error = session.add_turn(speaker, text).err()?;
        Some(format!("nav: flows will not see this prompt: {}", escape_lines(&error.to_string())))
    }
}
