//! What an editor needs to know of a flow that may not be valid yet.

use std::ops::Range;

use serde::Serialize;
use toml_edit::{Document, Item};

use super::{Edited, TRIGGER, refuse};
use crate::compile::{compile, draft};
use crate::definition::{Asks, Definition, Fallback, Header, Kind, Node, Threshold};
use crate::run::GivenInputs;
use crate::value::{Scalar, ValueType};
use crate::{Catalogue, Event, Run};

/// Whose `inputs` table is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner<'a> {
    Flow,
    Fallback,
    Node(&'a str),
}

/// A reference that can be declared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Offer {
    pub reference: String,
    /// `None` where a mistake hides it.
    pub value_type: Option<ValueType>,
}

/// The event's fields, the constants, the host inputs and, for a node, the outputs of the nodes that
/// lead to it. A match node can also read `event.args.KEY`, for any key.
pub fn in_scope(definition: &Definition, catalogue: &Catalogue, owner: Owner<'_>) -> Vec<Offer> {
    let node = definition.nodes.iter().position(|node| owner == Owner::Node(&node.id));
    let offers = draft::references(definition, catalogue, node).into_iter();
    offers.map(|(reference, value_type)| Offer { reference, value_type }).collect()
}

pub(super) fn check_new_wires(old: &Definition, new: &Definition, catalogue: &Catalogue) -> Edited {
    let known = draft::wiring_faults(old, catalogue);
    let mut faults = draft::wiring_faults(new, catalogue).into_iter();
    let fresh = faults.find(|fault| known.iter().all(|known| known.message != fault.message));
    fresh.map_or(Ok(()), |fault| match fault.hint {
        Some(hint) => refuse(format!("{}; {hint}", fault.message)),
        None => refuse(fault.message),
    })
}

/// The state that the decision `id` would send for `event`. What is known only in a run is shown as
/// its reference in angle brackets, so nothing is collected. `template` is the node's, if it has one.
pub fn state_preview(
    definition: &Definition,
    id: &str,
    template: Option<&[u8]>,
    event: &Event,
    catalogue: &Catalogue,
) -> Result<String, String> {
    let found = definition.decisions().find(|(node, _)| node.id == id);
    let (node, decision) = found.ok_or_else(|| format!("`{id}` is not a decision"))?;
    let (mut inputs, mut constants) = (node.inputs.clone(), definition.constants.clone());
    for (number, reference) in inputs.values_mut().enumerate() {
        if !(reference.starts_with("event.") || reference.starts_with("constant.")) {
            constants.insert(format!("__{number}"), Scalar::String(format!("<{reference}>")));
            *reference = format!("constant.__{number}");
        }
    }
    let mut decision = decision.clone();
    decision.asks = Asks::Noul { threshold: Threshold::Number(0.5) };
    let node =
        Node { inputs, next: Default::default(), kind: Kind::Decision(decision), ..node.clone() };
    let alone = Definition {
        flow: Header {
            start: vec![node.id.clone()],
            enabled: true,
            blocking: false,
            budget_ms: None,
            when: None,
            inputs: Default::default(),
            ..definition.flow.clone()
        },
        constants,
        nodes: vec![node],
        fallback: Fallback::default(),
        layout: Default::default(),
    };
    let flow = compile(&alone, &alone.flow.name, &|_| template, catalogue).map_err(|problems| {
        problems.into_iter().next().map(|first| first.message).unwrap_or_default()
    })?;
    let mut run = Run::new(&flow, event);
    let request = run.advance(&mut GivenInputs::default()).pop();
    let failure = || run.failure().map(|failure| failure.message.clone()).unwrap_or_default();
    request.map(|request| request.state).ok_or_else(failure)
}

/// The bytes that define the trigger and each node, by id.
pub fn owner_spans(text: &str) -> Vec<(String, Range<usize>)> {
    let Ok(document) = Document::parse(text) else { return Vec::new() };
    let nodes = (0_usize..).map_while(|index| document.get("node")?.get(index));
    let nodes = nodes.filter_map(|node| Some((node.get("id")?.as_str()?, node)));
    let owners = document.get("flow").map(|flow| (TRIGGER, flow)).into_iter().chain(nodes);
    owners.filter_map(|(id, item)| Some((id.to_owned(), extent(item)?))).collect()
}

fn extent(item: &Item) -> Option<Range<usize>> {
    let parts = item.as_table().into_iter().flatten().filter_map(|(_, part)| extent(part));
    parts.chain(item.span()).reduce(|all, part| all.start.min(part.start)..all.end.max(part.end))
}
