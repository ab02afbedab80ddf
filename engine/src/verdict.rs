//! Combines what the flows on one event proposed.

use serde::Serialize;

use crate::run::Proposal;

/// The verdict with the highest priority, and every flow that gave it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub action: String,
    pub priority: i64,
    /// In flow-name order.
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reason {
    pub flow: String,
    pub note: Option<String>,
}

impl Verdict {
    /// Takes each proposal with its flow's name. `None` if no flow gave a verdict.
    pub fn combine<'a>(
        proposals: impl IntoIterator<Item = (&'a str, &'a Proposal)>,
    ) -> Option<Self> {
        let mut verdicts: Vec<_> = (proposals.into_iter())
            .filter_map(|(flow, proposal)| Some((proposal.priority?, flow, proposal)))
            .collect();
        verdicts.sort_by_key(|(priority, flow, _)| (std::cmp::Reverse(*priority), *flow));
        let &(priority, _, winner) = verdicts.first()?;
        let tied = verdicts.iter().take_while(|(other, ..)| *other == priority);
        let reasons = tied.map(|(_, flow, proposal)| Reason {
            flow: (*flow).to_owned(),
            note: proposal.params.get("note").and_then(|note| note.as_str()).map(str::to_owned),
        });
        Some(Self { action: winner.action.clone(), priority, reasons: reasons.collect() })
    }

    /// The tied notes, one to a line.
    pub fn note(&self) -> Option<String> {
        let notes: Vec<_> =
            self.reasons.iter().filter_map(|reason| reason.note.as_deref()).collect();
        (!notes.is_empty()).then(|| notes.join("\n"))
    }
}
