//! Which recorded tool calls another set of flows would judge differently.
//!
//! No provider is called and nothing is applied. Only verdicts and flow names come out, never a
//! note, so the flows need not be trusted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use nav_engine::pack::Entry as Packed;
use nav_engine::record::{Capture, Identity};
use nav_engine::replay::{Captures, rerun};
use nav_engine::set::Member;
use nav_engine::{Event, Flow, Pack};
use nav_store::records::Entry;
use serde::Serialize;

use crate::error::{CommandError, Result};
use crate::history::{History, identity_today, subject, time_of};
use crate::host::catalogue::{ASK, DENY, TOOL_CALL};
use crate::host::{short_id, strongest};
use crate::survey::Survey;
use crate::ui::{Text, Tone, count, events};

#[derive(Default, Serialize)]
pub struct Impact {
    pub calls: usize,
    /// Calls whose verdict would depend on something that was masked, cut or never captured.
    pub not_comparable: usize,
    /// Oldest first.
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    id: String,
    at: String,
    agent: Option<String>,
    call: String,
    before: Verdict,
    after: Verdict,
    /// Those that give the stronger of the two.
    flows: Vec<String>,
}

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    None,
    AskCaptain,
    Deny,
}

impl Verdict {
    fn of(action: Option<&str>) -> Self {
        match action {
            Some(DENY) => Self::Deny,
            Some(ASK) => Self::AskCaptain,
            _ => Self::None,
        }
    }

    fn fate(self) -> &'static str {
        match self {
            Self::None => "passed",
            Self::AskCaptain => "asked about",
            Self::Deny => "denied",
        }
    }

    fn shown(self) -> Text {
        events::verdict(match self {
            Self::None => None,
            Self::AskCaptain => Some(ASK),
            Self::Deny => Some(DENY),
        })
    }
}

/// A kind of change: the verdict before, if that was the stronger, and after. They sort as they are told.
type Kind = (Option<Reverse<Verdict>>, Reverse<Verdict>);

/// A flow that can object to a call.
struct Guard<'a> {
    flow: &'a Flow,
    packed: Packed<'a>,
    /// The strongest verdict that it can give. Any flow can fail, and then asks.
    ceiling: Verdict,
}

impl Impact {
    /// Of running the survey's saved sets. `history` must be its workspace's.
    pub fn of(survey: &Survey<'_>, history: &History<'_>) -> Result<Self> {
        if !(survey.saved.is_valid() && survey.global.is_valid()) {
            return Err(CommandError::failed(
                "the flows are not valid, so they cannot be tried on calls",
            )
            .advise("run `nav flows validate`"));
        }
        let mut winners: BTreeMap<&str, &Member> = BTreeMap::new();
        for member in survey.members() {
            winners.entry(&member.name).or_insert(member);
        }
        let defined =
            winners.into_values().filter_map(|of| of.flow.as_ref().zip(of.definition.as_ref()));
        let defined: Vec<_> = defined
            .filter(|(flow, _)| {
                flow.enabled && flow.enforce && flow.blocking && flow.trigger == TOOL_CALL
            })
            .collect();
        let pack = Pack::encode(defined.iter().map(|(flow, _)| *flow)).and_then(Pack::open);
        let pack = pack.map_err(nav_store::Error::from)?;
        let guards: Vec<_> = (defined.iter().zip(pack.entries()))
            .map(|((flow, definition), packed)| {
                let verdicts = definition.calls().map(|call| Verdict::of(Some(&call.action)));
                Guard { flow, packed, ceiling: verdicts.fold(Verdict::AskCaptain, Verdict::max) }
            })
            .collect();

        let (mut impact, today) = (Self::default(), identity_today(survey.context));
        for entry in
            history.events().iter().filter(|entry| entry.trigger == TOOL_CALL && !entry.late)
        {
            let call = PastCall {
                history,
                entry,
                event: history.stored_event(entry),
                inputs: known_inputs(entry),
                today: today.as_ref(),
            };
            impact.calls += 1;
            match call.judge(&guards) {
                Some((after, flows)) => impact.changes.extend(change(entry, after, flows)),
                None => impact.not_comparable += 1,
            }
        }
        Ok(impact)
    }

    /// In one sentence.
    pub fn summary(&self) -> String {
        if self.calls == 0 {
            return "No calls are recorded here, so there are none to compare.".to_owned();
        }
        let of_all = format!("of your last {}", count(self.calls, "call"));
        let mut kinds = BTreeMap::new();
        for Change { before, after, .. } in &self.changes {
            // What a call was matters only if it would now get off more lightly.
            let was = (after < before).then_some(Reverse(*before));
            *kinds.entry((was, Reverse(*after))).or_insert(0) += 1;
        }
        let part = |(position, ((was, Reverse(after)), number)): (usize, (Kind, usize))| {
            let share = match (position, was) {
                (0, None) => format!("{number} {of_all}"),
                (0, Some(_)) => format!("Of your last {}, {number}", count(self.calls, "call")),
                _ => number.to_string(),
            };
            let tense = if number == 1 { "was" } else { "were" };
            match was {
                None => format!("{share} would now be {}", after.fate()),
                Some(Reverse(was)) if after == Verdict::None => {
                    format!("{share} that {tense} {} would pass", was.fate())
                }
                Some(Reverse(was)) => {
                    format!("{share} that {tense} {} would be {}", was.fate(), after.fate())
                }
            }
        };
        let parts: Vec<_> = kinds.into_iter().enumerate().map(part).collect();
        match (parts.is_empty(), self.not_comparable) {
            (true, 0) => format!("No verdict {of_all} would change."),
            (true, unknown) if unknown == self.calls => {
                format!("{unknown} {of_all} could not be compared.")
            }
            (true, unknown) => {
                let compared = count(self.calls - unknown, "other");
                format!(
                    "{unknown} {of_all} could not be compared; no verdict would change in the {compared}."
                )
            }
            (false, 0) => format!("{}.", parts.join("; ")),
            (false, unknown) => format!("{}; {unknown} could not be compared.", parts.join("; ")),
        }
    }

    /// A row for each change.
    pub fn rows(&self) -> Vec<Vec<Text>> {
        let row = |change: &Change| {
            vec![
                Tone::Faint.paint(short_id(&change.id)),
                (&change.at).into(),
                change.before.shown() + " → " + change.after.shown(),
                Text::from(&change.call)
                    + Tone::Faint.paint(format!("  [{}]", change.flows.join(", "))),
            ]
        };
        self.changes.iter().map(row).collect()
    }
}

struct PastCall<'a> {
    history: &'a History<'a>,
    entry: &'a Entry,
    /// Its command is parsed once, for all the flows.
    event: Event,
    inputs: BTreeMap<String, Capture>,
    today: Option<&'a Identity>,
}

impl PastCall<'_> {
    /// The verdict and the flows that give it. `None` if a flow that cannot be replayed might give
    /// a stronger one.
    fn judge(&self, guards: &[Guard<'_>]) -> Option<(Verdict, Vec<String>)> {
        let (mut verdict, mut flows, mut possible) = (Verdict::None, Vec::new(), Verdict::None);
        for guard in guards {
            match self.verdict_of(guard) {
                None => possible = possible.max(guard.ceiling),
                Some(own) if own == Verdict::None || own < verdict => {}
                Some(own) if own == verdict => flows.push(guard.flow.name.clone()),
                Some(own) => (verdict, flows) = (own, vec![guard.flow.name.clone()]),
            }
        }
        (verdict >= possible).then_some((verdict, flows))
    }

    fn verdict_of(&self, Guard { flow, packed, .. }: &Guard<'_>) -> Option<Verdict> {
        let redacted_event_paths = &self.entry.redacted;
        // The screen cannot know what was masked.
        if redacted_event_paths.is_empty() && !packed.may_concern(&self.event) {
            return Some(Verdict::None);
        }
        let past = self.entry.full.iter().find(|run| run.record.flow_name == flow.name);
        let (record, nobody) = (past.map(|run| &run.record), Identity::default());
        let identity = self.today.or(record.map(|record| &record.identity)).unwrap_or(&nobody);
        let captures = Captures { redacted_event_paths, inputs: &self.inputs, run: record };
        match rerun(flow, &self.event, captures, identity).run {
            Some(run) => Some(Verdict::of(strongest(run.proposals()).map(|of| &*of.action))),
            // A flow that has not changed would do what it did, even on what can no longer be read.
            None => (self.history.ran_unchanged(self.entry, flow))
                .then(|| Verdict::of(past.and_then(|run| run.verdict.as_deref()))),
        }
    }
}

/// What flows collected, and what any could have been told about the session.
fn known_inputs(entry: &Entry) -> BTreeMap<String, Capture> {
    let (caller, root) = (&entry.caller, entry.setting.place.roots.first().cloned());
    let facts = [
        ("session.host", &caller.host),
        ("session.id", &caller.session),
        ("session.agent", &caller.agent),
        ("session.model", &caller.model),
        ("session.workspace", &root),
        ("workspace.root", &root),
    ];
    let mut inputs = entry.inputs.clone();
    for (name, fact) in facts {
        let marks = [nav_engine::mask::MASK, nav_engine::mask::CUT_MARK];
        let redacted = fact.iter().any(|text| marks.iter().any(|mark| text.contains(mark)));
        let capture = || Capture { value: fact.clone().map(Into::into), cut: false, redacted };
        inputs.entry(name.to_owned()).or_insert_with(capture);
    }
    inputs
}

fn change(entry: &Entry, after: Verdict, mut flows: Vec<String>) -> Option<Change> {
    let before = Verdict::of(entry.verdict.as_deref());
    if after < before {
        let gave_it = entry.full.iter().filter(|run| !run.trial && run.verdict == entry.verdict);
        flows = gave_it.map(|run| run.record.flow_name.clone()).collect();
    }
    (after != before).then(|| Change {
        id: entry.id.clone(),
        at: time_of(entry),
        agent: entry.caller.host.clone(),
        call: subject(entry),
        before,
        after,
        flows,
    })
}
