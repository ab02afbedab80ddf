//! A stop, which flows can turn into one more round of work, and a compaction.

use nav_store::session::{Deed, Speaker};
use nav_trust::Digest;
use serde_json::json;

use super::Hook;
use super::actions::kept;
use super::notes::CONTINUED;
use super::turn::RESTART;
use crate::agents::Answer;
use crate::host::catalogue::{COMPACTED, COMPACTING, STOPPING, TURN_END};
use crate::navigator::BRIEF_WAITS;

impl Hook {
    pub(super) fn at_stop(&self) -> Answer {
        let (id, text) = (self.turn_id(), self.note_last_words());
        self.remember(Speaker::Agent, text);
        let (mut answer, mut effects) = (Answer::default(), Vec::new());
        if self.site.follows_turns() {
            self.confirm_tests();
            let continued = self.payload.flag("stop_hook_active")
                || self.session.as_ref().is_some_and(|session| session.has_claimed(CONTINUED));
            let stop = json!({"turn_id": id, "text": text, "continued": continued});
            effects = self.act(STOPPING, stop, &mut answer, |_, _| {});
            self.session.iter().for_each(|session| session.clear_task_edits());
        }
        if answer.order.is_none() {
            self.note_latest(Some((&id, text)));
            let end = json!({"turn_id": id, "text": text, "status": "completed"});
            effects.extend(self.act(TURN_END, end, &mut answer, |_, _| {}));
        } else if let Some(session) = &self.session {
            // Gemini CLI forgets that it is continuing once it has called a tool.
            session.claim(CONTINUED);
        }
        self.with_notes(answer, &effects)
    }

    /// Gives what the agent has said since it last stopped, and keeps it if it is a brief.
    fn note_last_words(&self) -> &str {
        let all = self.agent.last_words(&self.payload).unwrap_or_default();
        let Some(session) = self.session.as_ref().filter(|_| self.site.has_set()) else {
            return all;
        };
        let before = session.progress().unwrap_or_default();
        let rest = before.said.and_then(|(length, digest)| {
            let (earlier, rest) = all.split_at_checked(length)?;
            (Digest::of(earlier) == digest && !rest.trim().is_empty()).then(|| rest.trim_start())
        });
        let (text, mut after) = (rest.unwrap_or(all), before.clone());
        let repeats = self.agent.repeats_its_words() && self.site.follows_turns();
        after.said = repeats.then(|| (all.len(), Digest::of(all)));
        if let Some(brief) = after.brief.as_mut().filter(|brief| brief.text.is_none())
            && session.has_claimed(BRIEF_WAITS)
        {
            brief.text = Some(kept(text));
        }
        self.keep(&before, &after);
        text
    }

    /// A test run whose exit code the hook was not given may have it in the transcript by now.
    fn confirm_tests(&self) {
        let Some(session) = &self.session else { return };
        let last = session.deeds().into_iter().rfind(|deed| matches!(deed, Deed::Tested { .. }));
        if let Some(Deed::Tested { unsure: Some(call), .. }) = last
            && let Some(code) = self.agent.exit_code_in_transcript(&self.payload, &call)
        {
            let _ = session.add_deeds(&[Deed::Tested { passed: code == 0, unsure: None }]);
        }
    }

    pub(super) fn at_compaction(&self, is_over: bool) -> Answer {
        let reason = self.payload.text("trigger").unwrap_or("auto");
        let mut answer = Answer::default();
        // An agent that does not restart raises this before every model turn, compacting or not.
        let is_real = self.agent.restarts_after_compaction() || reason == "manual";
        if !is_real || self.payload.is_from_subagent() || !self.site.has_set() {
            return answer;
        }
        if let Some(session) =
            self.session.as_ref().filter(|_| !self.agent.restarts_after_compaction())
        {
            session.claim(RESTART);
        }
        let (trigger, payload) = match is_over {
            false => (COMPACTING, json!({"reason": reason})),
            true => {
                let summary = self.payload.text("compact_summary").map(kept);
                (COMPACTED, json!({"reason": reason, "summary": summary}))
            }
        };
        let effects = self.act(trigger, payload, &mut answer, |actor, _| {
            // A marker from before this compaction is not the one to extend or resume.
            actor.progress.marker.take_if(|_| !is_over);
        });
        self.with_notes(answer, &effects)
    }
}
