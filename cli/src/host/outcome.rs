//! What the runs on one event ask of their host.

use nav_engine::Run;
use nav_engine::mask;
use nav_engine::run::Proposal;
use nav_engine::verdict::Verdict;
use nav_store::session::{Note, Session};
use serde::Serialize;
use serde_json::{Map, Value};

use super::catalogue::{ASK, ASK_PRIORITY, DENY, INJECT_NOTE, TOOL_CALL, WAKE};
use super::{Occasion, run_id};

/// Stands for the flow's name where `nav` itself has to ask.
pub(super) const NAV: &str = "nav";

#[derive(Debug, Default)]
pub struct Outcome {
    pub verdict: Option<Verdict>,
    /// In order of flow name, then of the flow's nodes.
    pub effects: Vec<Effect>,
    /// The id under which the Captain can approve the call that the verdict objects to.
    pub(super) refusal: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Effect {
    pub flow: String,
    pub action: String,
    pub params: Map<String, Value>,
    #[serde(skip)]
    pub(super) run: String,
    /// Among the proposals of its run.
    #[serde(skip)]
    position: usize,
}

impl Outcome {
    /// Applies `runs`, which have ended. Each of `faults` is a reason why some flow could not run.
    pub fn of(
        runs: &[Run<'_>],
        faults: &[String],
        occasion: &Occasion,
        session: Option<&Session>,
    ) -> Self {
        // Nothing of a trial applies: its notes could speak of a refusal that never happened.
        let proposals = || {
            runs.iter().filter(|run| run.flow().enforce).flat_map(|run| {
                let proposals = run.proposals().iter().enumerate();
                proposals.map(|(position, proposal)| (run.flow(), position, proposal))
            })
        };
        let asks: Vec<Proposal> = faults.iter().map(|fault| asking(fault)).collect();
        let asks =
            asks.iter().filter(|_| occasion.event.trigger() == TOOL_CALL).map(|ask| (NAV, ask));
        let verdicts = proposals().map(|(flow, _, proposal)| (flow.name.as_str(), proposal));
        let effects = proposals()
            .filter(|(.., proposal)| proposal.priority.is_none())
            .filter(|(.., proposal)| {
                proposal.action != WAKE || session.is_none_or(Session::may_wake)
            })
            .map(|(flow, position, proposal)| Effect {
                flow: flow.name.clone(),
                action: proposal.action.clone(),
                params: proposal.params.clone(),
                run: run_id(occasion.id(), &flow.name),
                position,
            });
        let verdict = Verdict::combine(verdicts.chain(asks));
        Self { verdict, effects: effects.collect(), refusal: None }
    }

    /// For a tool call that could not be put to the flows at all.
    pub fn of_fault(fault: &str) -> Self {
        Self { verdict: Verdict::combine([(NAV, &asking(fault))]), ..Self::default() }
    }

    pub fn action(&self) -> Option<&str> {
        self.verdict.as_ref().map(|verdict| verdict.action.as_str())
    }

    pub fn objects(&self) -> bool {
        is_objection(self.action())
    }

    /// What the Captain can run to let the refused call through once.
    pub fn approve_command(&self) -> Option<String> {
        self.refusal.as_ref().map(|id| format!("nav flows approve {id}"))
    }

    pub(super) fn has_effect(&self, flow: &str, position: usize) -> bool {
        self.effects.iter().any(|effect| effect.flow == flow && effect.position == position)
    }

    /// The verdict's notes, each under the name of its flow.
    pub fn reasons(&self) -> String {
        let reasons = self.verdict.iter().flat_map(|verdict| &verdict.reasons);
        let lines = reasons.map(|reason| match (reason.flow.as_str(), reason.note.as_deref()) {
            (NAV, note) => format!("[nav] {}", note.unwrap_or_default()),
            (flow, note) => format!("[nav flow {flow}] {}", note.unwrap_or_default()),
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Takes in the outcome of another part of the same call. The stronger verdict stands.
    pub fn absorb(&mut self, other: Self) {
        let priority = |outcome: &Self| outcome.verdict.as_ref().map(|verdict| verdict.priority);
        if priority(&other) > priority(self) {
            self.verdict = other.verdict;
        }
        self.effects.extend(other.effects);
    }
}

impl Effect {
    /// A parameter, or nothing if it has none of that name.
    pub fn text(&self, param: &str) -> &str {
        self.params.get(param).and_then(Value::as_str).unwrap_or_default()
    }

    /// What it has to tell the model, if anything.
    pub fn note(&self) -> Option<Note> {
        let text = match self.action.as_str() {
            INJECT_NOTE => self.params.get("text"),
            WAKE => self.params.get("note"),
            _ => None,
        };
        Some(Note {
            flow: self.flow.clone(),
            run: self.run.clone(),
            is_wake: self.action == WAKE,
            text: mask::text(text?.as_str()?).into_owned(),
        })
    }
}

pub fn is_objection(action: Option<&str>) -> bool {
    matches!(action, Some(ASK | DENY))
}

pub(super) fn asking(note: &str) -> Proposal {
    Proposal {
        node_id: None,
        action: ASK.to_owned(),
        params: Map::from_iter([("note".to_owned(), note.into())]),
        priority: Some(ASK_PRIORITY),
    }
}
