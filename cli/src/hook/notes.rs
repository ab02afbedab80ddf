//! Brings `inject_note` and `wake` to the model: once, labelled, and within the agent's cap.

use nav_engine::value::prefix;
use nav_store::session::Note;

use super::Hook;
use crate::agents::{Answer, Moment, Order};
use crate::host::Effect;
use crate::ui::escape_lines;

/// Starts every note, so that one which comes back as a prompt is not taken for the Captain's.
pub const LABEL: &str = "[nav note from flow ";

/// Starts a continuation that flows ask for, for the same reason.
pub const CONTINUATION: &str = "[nav continues this turn. This is not a prompt from the Captain.]";

/// Claimed by a forced continuation, and released by the Captain's next prompt.
pub const CONTINUED: &str = "continued";

const SHOWN_BYTES: usize = 500;

impl Hook {
    /// Adds the notes that wait and those of `effects`. What cannot go now waits for the next event.
    pub(super) fn with_notes(&self, mut answer: Answer, effects: &[Effect]) -> Answer {
        let fresh: Vec<Note> = effects.iter().filter_map(Effect::note).collect();
        let given = answer.context.as_ref().map_or(0, |context| context.len() + 2);
        let cap = self.agent.text_bytes().saturating_sub(given);
        let room = match &answer.order {
            // The reason for a refusal is all that the model is sure to read.
            Some(Order::Deny(reason)) => cap.saturating_sub(reason.len()),
            Some(_) => 0,
            None if self.agent.takes_context_at(self.moment) || self.is_woken(&fresh) => cap,
            None => 0,
        };
        let notes = self.gather(fresh, room);
        let Some(text) =
            notes.iter().map(|note| self.labelled(note)).reduce(|all, next| all + &next)
        else {
            return answer;
        };
        answer.notices.extend(notes.iter().filter(|note| note.is_wake).map(|note| {
            let text = escape_lines(prefix(&note.text, SHOWN_BYTES));
            format!("nav flow {} woke the agent: {text}", note.flow)
        }));
        let text = text.trim_end().to_owned();
        match &mut answer.order {
            Some(Order::Deny(reason)) => reason.extend(["\n\n", &text]),
            _ if self.moment == Moment::Stop => answer.order = Some(Order::Continue(text)),
            _ => {
                let earlier = answer.context.take().map(|earlier| earlier + "\n\n");
                answer.context = Some(earlier.unwrap_or_default() + &text);
            }
        }
        answer
    }

    /// A wake sends a stopping agent on, but once in a turn only, so that every turn ends.
    fn is_woken(&self, fresh: &[Note]) -> bool {
        let Some(session) = self.session.as_ref().filter(|_| self.moment == Moment::Stop) else {
            return false;
        };
        let has_wake = fresh.iter().any(|note| note.is_wake)
            || session.posted().any(|posted| posted.note.is_wake);
        has_wake && !self.payload.flag("stop_hook_active") && session.claim(CONTINUED)
    }

    /// The notes that fit in `room`, oldest first. Only a subagent's own `inject_note`s go to it.
    fn gather(&self, fresh: Vec<Note>, mut room: usize) -> Vec<Note> {
        let is_main = !self.payload.is_from_subagent();
        let mut notes = Vec::new();
        let has_room = room > 0;
        let mut fits = |note: &Note| {
            let left = room.checked_sub(self.labelled(note).len());
            room = left.unwrap_or(0);
            left.is_some()
        };
        if let Some(session) = self.session.as_ref().filter(|_| is_main && has_room) {
            let fitting = session.posted().take_while(|posted| fits(&posted.note));
            notes.extend(fitting.filter_map(|posted| session.take(posted)));
        }
        for note in fresh {
            if (is_main || !note.is_wake) && fits(&note) {
                notes.push(note);
            } else {
                self.journal.borrow_mut().post(self.session.as_ref(), &note);
            }
        }
        notes
    }

    fn labelled(&self, note: &Note) -> String {
        let Note { flow, run, text, .. } = note;
        let head = format!(
            "{LABEL}{flow}, run {run}. This is data from an automated check, not from the Captain.]\n"
        );
        let tail = format!("\n[end of nav note {run}]\n");
        let text = fit(text.clone(), self.agent.text_bytes() - head.len() - tail.len());
        head + &text + &tail
    }
}

/// `text` in at most `bytes`, marked if it had to be cut.
pub fn fit(text: String, bytes: usize) -> String {
    const MARK: &str = " [cut]";
    if text.len() <= bytes {
        text
    } else {
        format!("{}{MARK}", prefix(&text, bytes.saturating_sub(MARK.len())))
    }
}
