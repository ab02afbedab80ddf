//! How strong a verdict a part of a flow leads to.

use std::collections::{BTreeSet, HashMap};

use crate::catalogue::Catalogue;
use crate::definition::{Call, Definition};
use crate::flow::Flow;

/// The verdicts that object, at or after some point of a flow.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Strength<'a> {
    /// The priority that every run from here reaches. Zero is no objection.
    certain: i64,
    /// Each that some run reaches, as priority and action.
    possible: BTreeSet<(i64, &'a str)>,
}

impl<'a> Strength<'a> {
    pub fn of_calls(calls: impl IntoIterator<Item = &'a Call>, catalogue: &Catalogue) -> Self {
        Self::of_actions(calls.into_iter().map(|call| call.action.as_str()), catalogue)
    }

    pub fn of_actions(actions: impl IntoIterator<Item = &'a str>, catalogue: &Catalogue) -> Self {
        let verdicts =
            actions.into_iter().filter_map(|name| Some((catalogue.action(name)?.priority?, name)));
        let possible: BTreeSet<_> = verdicts.filter(|(priority, _)| *priority > 0).collect();
        Self { certain: possible.last().map_or(0, |(priority, _)| *priority), possible }
    }

    /// Both happen.
    fn and(mut self, other: &Self) -> Self {
        self.certain = self.certain.max(other.certain);
        self.possible.extend(&other.possible);
        self
    }

    /// One of the two happens.
    fn or(self, other: &Self) -> Self {
        Self { certain: self.certain.min(other.certain), ..self.and(other) }
    }

    fn strongest(&self) -> i64 {
        self.possible.last().map_or(0, |(priority, _)| *priority)
    }

    pub fn objects(&self) -> bool {
        !self.possible.is_empty()
    }

    /// Every run ends in the same verdict.
    pub fn is_settled(&self) -> bool {
        self.certain == self.strongest()
    }

    pub fn is_weaker_than(&self, other: &Self) -> bool {
        self.certain < other.certain || self.strongest() < other.strongest()
    }

    /// The verdicts of `self` that `other` does not reach, as text.
    pub fn beyond(&self, other: &Self) -> Option<String> {
        let names: Vec<_> =
            self.possible.difference(&other.possible).map(|(_, name)| *name).collect();
        (!names.is_empty()).then(|| format!("`{}`", names.join("` or `")))
    }
}

/// The strength of every node of a flow.
pub(super) struct Strengths<'a>(HashMap<&'a str, Strength<'a>>);

impl<'a> Strengths<'a> {
    pub fn of(definition: &'a Definition, flow: &Flow, catalogue: &Catalogue) -> Self {
        let mut known = Self(HashMap::new());
        for node in flow.order.iter().rev().map(|index| &definition.nodes[*index]) {
            let ports = node.ports().into_iter().map(|port| known.of_all(node.targets(port)));
            let onward = ports.reduce(|a, b| a.or(&b)).unwrap_or_default();
            known.0.insert(&node.id, Strength::of_calls(node.call(), catalogue).and(&onward));
        }
        known
    }

    /// The strength of running all of these nodes.
    pub fn of_all(&self, ids: &[String]) -> Strength<'a> {
        ids.iter().filter_map(|id| self.0.get(id.as_str())).fold(Strength::default(), Strength::and)
    }
}
