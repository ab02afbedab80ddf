//! Compares two valid versions of one flow.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::cases::{self, Cases};
use super::strength::{Strength, Strengths};
use super::{Change, Impact};
use crate::catalogue::Catalogue;
use crate::definition::{Asks, Call, Definition, FALLBACK_KEYS, Inputs, Kind, Node, Param};
use crate::set::{Set, sibling};
use crate::value::Scalar;

pub(super) struct Version<'a> {
    definition: &'a Definition,
    strengths: Strengths<'a>,
    set: &'a Set,
    path: &'a str,
    catalogue: &'a Catalogue,
}

/// Settings by the words that name them, with their values as text.
type Settings = IndexMap<String, String>;

impl<'a> Version<'a> {
    pub fn of(set: &'a Set, name: &str, catalogue: &'a Catalogue) -> Option<Self> {
        let member = set.member(name)?;
        let definition = member.definition.as_ref()?;
        let strengths = Strengths::of(definition, member.flow.as_ref()?, catalogue);
        Some(Self { definition, strengths, set, path: &member.path, catalogue })
    }

    fn strength(&self) -> Strength<'a> {
        self.strengths.of_all(&self.definition.flow.start)
    }

    fn guards(&self) -> bool {
        let header = &self.definition.flow;
        header.enabled && header.enforce && self.strength().objects()
    }

    /// What a running version sends to the provider: each event or host reference that a decision
    /// reads, directly or through a variable.
    fn sent(&self) -> BTreeSet<&'a str> {
        let definition = self.definition;
        let mut readers: Vec<&Node> = definition.decisions().map(|(node, _)| node).collect();
        let (mut seen, mut sent) = (BTreeSet::new(), BTreeSet::new());
        while let Some(reader) = readers.pop().filter(|_| definition.flow.enabled) {
            for reference in reader.inputs.values() {
                match reference.split('.').collect::<Vec<_>>()[..] {
                    ["variable", id, ..] if seen.insert(id) => readers.extend(definition.node(id)),
                    ["variable" | "answer" | "result" | "constant", ..] => {}
                    _ => drop(sent.insert(reference.as_str())),
                }
            }
        }
        sent
    }

    /// The fallback in force for `key`, as text and strength.
    fn fallback(&self, key: &str) -> (String, Strength<'a>) {
        let Definition { flow, fallback, .. } = self.definition;
        if let Some(chain) = fallback.chains.get(key).or(fallback.chains.get("on_failure")) {
            let text: Vec<_> = chain.iter().map(describe_call).collect();
            return (text.join(", then "), Strength::of_calls(chain, self.catalogue));
        }
        let default = self.catalogue.trigger(&flow.on).and_then(|on| on.default_fallback.as_ref());
        match default.filter(|_| flow.blocking).map(|default| default.action.as_str()) {
            Some(action) => {
                (format!("the default `{action}`"), Strength::of_actions([action], self.catalogue))
            }
            None => ("nothing".to_owned(), Strength::default()),
        }
    }

    /// What decides whether the flow runs at all.
    fn gate(&self) -> Settings {
        let header = &self.definition.flow;
        let mut settings = self.inputs(&header.inputs);
        settings.insert("trigger".to_owned(), format!("`{}`", header.on));
        settings.extend(header.when.iter().map(|when| ("`when`".to_owned(), format!("`{when}`"))));
        settings
    }

    /// A constant is shown with its value, so that changing it shows wherever it is read.
    fn inputs(&self, inputs: &Inputs) -> Settings {
        let describe = |(alias, reference): (&String, &String)| {
            let constant = reference
                .strip_prefix("constant.")
                .and_then(|name| self.definition.constants.get(name));
            (
                format!("input `{alias}`"),
                constant.map_or_else(|| format!("`{reference}`"), Scalar::to_string),
            )
        };
        inputs.iter().map(describe).collect()
    }

    /// Everything about a node but its wires, its cutoff and its cases.
    fn settings(&self, node: &Node) -> Settings {
        let mut settings = self.inputs(&node.inputs);
        let mut set = |name: &str, value: String| drop(settings.insert(name.to_owned(), value));
        set("type", node.type_name().to_owned());
        match &node.kind {
            Kind::Decision(decision) => {
                set("instructions", format!("{:?}", decision.instructions));
                let template = decision.state_template.as_ref();
                if let Some(bytes) =
                    template.and_then(|name| self.set.files.get(&sibling(self.path, name)))
                {
                    set("state template", format!("{:?}", String::from_utf8_lossy(bytes)));
                }
                match &decision.asks {
                    Asks::Noul { .. } => {}
                    Asks::Score { levels, .. } => set("levels", format!("{levels:?}")),
                    Asks::Choice { criteria } => {
                        set("options", list(criteria.keys()));
                        criteria.iter().for_each(|(name, text)| {
                            set(&format!("option `{name}`"), format!("{text:?}"))
                        });
                    }
                }
            }
            Kind::Expression { condition, assign } => {
                set("condition", format!("`{condition}`"));
                assign.iter().for_each(|(name, text)| {
                    set(&format!("variable `{name}`"), format!("`{text}`"))
                });
            }
            Kind::Match(matched) => set("matched input", format!("`{}`", matched.input)),
            Kind::Action(call) => {
                set("action", format!("`{}`", call.action));
                call.params
                    .iter()
                    .for_each(|(name, param)| set(&format!("`{name}`"), describe_param(param)));
            }
        }
        settings
    }

    /// The point between a decision's two ports: its name, its number and its text.
    fn cutoff(&self, node: &Node) -> Option<(&'static str, f64, String)> {
        let Kind::Decision(decision) = &node.kind else { return None };
        match &decision.asks {
            Asks::Noul { threshold } => {
                self.definition.threshold(threshold).map(|n| ("threshold", n, n.to_string()))
            }
            Asks::Score { levels, at_least } => {
                let index = levels.iter().position(|level| level == at_least)?;
                Some(("`at_least`", index as f64, format!("{at_least:?}")))
            }
            Asks::Choice { .. } => None,
        }
    }
}

pub(super) fn added(new: &Version<'_>) -> Vec<Change> {
    let header = &new.definition.flow;
    let actions: BTreeSet<_> = new.definition.calls().map(|call| &call.action).collect();
    let state = match (header.enabled, header.enforce) {
        (false, _) => ", but is disabled",
        (true, false) => ", but is not enforced",
        (true, true) => "",
    };
    let summary = format!("on `{}` it can propose {}{state}", header.on, list(actions));
    let mut changes = vec![Change::new(Impact::Behaviour, summary)];
    changes.extend(newly_sent(&BTreeSet::new(), new));
    changes
}

pub(super) fn removed(old: &Version<'_>) -> Vec<Change> {
    let on = &old.definition.flow.on;
    vec![match old.strength().beyond(&Strength::default()).filter(|_| old.guards()) {
        Some(verdicts) => Change::new(
            Impact::Weakens,
            format!("the flow is deleted, and with it {verdicts} on `{on}`"),
        ),
        None if old.definition.flow.enabled => Change::new(Impact::Weakens, "the flow is deleted"),
        None => Change::new(Impact::None, "the flow was disabled, and is deleted"),
    }]
}

pub(super) fn changed(old: &Version<'_>, new: &Version<'_>) -> Vec<Change> {
    let mut comparison = Comparison { old, new, changes: Vec::new() };
    comparison.header();
    comparison.fallbacks();
    comparison.nodes();
    comparison.changes.extend(newly_sent(&old.sent(), new));
    comparison.changes
}

fn newly_sent(before: &BTreeSet<&str>, new: &Version<'_>) -> Option<Change> {
    let sent: Vec<&str> = new.sent().into_iter().filter(|name| !before.contains(name)).collect();
    (!sent.is_empty())
        .then(|| Change::new(Impact::Widens, format!("newly sends {} to the provider", list(sent))))
}

struct Comparison<'v, 'a> {
    old: &'v Version<'a>,
    new: &'v Version<'a>,
    changes: Vec<Change>,
}

impl Comparison<'_, '_> {
    /// `impact` counts only if the old version was guarding something.
    fn add(&mut self, impact: Impact, text: String) {
        self.changes
            .push(Change::new(if self.old.guards() { impact } else { Impact::Behaviour }, text));
    }

    fn weakens_if(&mut self, weakens: bool, text: String) {
        self.add(if weakens { Impact::Weakens } else { Impact::Behaviour }, text);
    }

    fn settings(&mut self, old: &Settings, new: &Settings, owner: &str, impact: Impact) {
        for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
            let text = match (old.get(name), new.get(name)) {
                (before, after) if before == after => continue,
                (Some(before), Some(after)) if before.len() + after.len() > 400 => {
                    "changed".to_owned()
                }
                (Some(before), Some(after)) => format!("{before} → {after}"),
                (None, Some(after)) => format!("is new: {after}"),
                (_, None) => "is removed".to_owned(),
            };
            self.add(impact, format!("{name}{owner} {text}"));
        }
    }

    fn header(&mut self) {
        let (old, new) = (self.old, self.new);
        let (before, after) = (&old.definition.flow, &new.definition.flow);
        match (before.enabled, after.enabled) {
            (true, false) => {
                self.changes.push(Change::new(Impact::Weakens, "the flow is disabled"))
            }
            (false, true) => self.add(Impact::Behaviour, "the flow is enabled".to_owned()),
            _ => {}
        }
        match (before.enforce, after.enforce) {
            (true, false) => self.add(
                Impact::Weakens,
                "the flow is no longer enforced: its verdicts are only recorded".to_owned(),
            ),
            (false, true) => self.add(Impact::Behaviour, "the flow is now enforced".to_owned()),
            _ => {}
        }
        if let Some(lost) = old.strength().beyond(&new.strength()) {
            self.weakens_if(
                new.strength().is_weaker_than(&old.strength()),
                format!("the flow no longer gives {lost}"),
            );
        }
        if let Some(gained) = new.strength().beyond(&old.strength()) {
            self.add(Impact::Behaviour, format!("the flow can now give {gained}"));
        }
        self.settings(&old.gate(), &new.gate(), "", Impact::MayWeaken);
        match (before.budget_ms, after.budget_ms) {
            (Some(_), None) => self.add(Impact::Weakens, "the flow no longer blocks".to_owned()),
            (None, Some(budget)) => {
                self.add(Impact::Behaviour, format!("the flow now blocks, for up to {budget} ms"))
            }
            (Some(was), Some(is)) if was != is => {
                let loses_by_timeout =
                    is < was && new.fallback("on_timeout").1.is_weaker_than(&new.strength());
                self.add(
                    if loses_by_timeout { Impact::MayWeaken } else { Impact::Behaviour },
                    format!("budget {was} ms → {is} ms"),
                );
            }
            _ => {}
        }
        self.wires("the trigger", &before.start, &after.start);
    }

    fn fallbacks(&mut self) {
        let (old, new) = (self.old, self.new);
        for key in FALLBACK_KEYS {
            let is_written = [old, new]
                .iter()
                .any(|version| version.definition.fallback.chains.contains_key(key));
            let ((before, was), (after, is)) = (old.fallback(key), new.fallback(key));
            if is_written && before != after {
                self.weakens_if(is.is_weaker_than(&was), format!("`{key}` {before} → {after}"));
            }
        }
        let inputs = |version: &Version<'_>| version.inputs(&version.definition.fallback.inputs);
        self.settings(&inputs(old), &inputs(new), " of the fallback", Impact::Behaviour);
    }

    fn nodes(&mut self) {
        let (old, new) = (self.old.definition, self.new.definition);
        for node in &new.nodes {
            match old.node(&node.id) {
                Some(before) => self.node(before, node),
                None => self
                    .add(Impact::Behaviour, format!("new {} node `{}`", node.type_name(), node.id)),
            }
        }
        for node in old.nodes.iter().filter(|node| new.node(&node.id).is_none()) {
            self.add(Impact::Behaviour, format!("node `{}` is removed", node.id));
        }
        let effects = |own: &Definition, other: &Definition| -> Vec<String> {
            let kept = own
                .nodes
                .iter()
                .filter(|node| node.call().is_some() && other.node(&node.id).is_some());
            kept.map(|node| node.id.clone()).collect()
        };
        if effects(old, new) != effects(new, old) {
            self.add(Impact::Behaviour, "the actions are in another order".to_owned());
        }
    }

    fn node(&mut self, before: &Node, after: &Node) {
        let (old, new, id) = (self.old, self.new, &after.id);
        let strength =
            |version: &Version<'_>| version.strengths.of_all(std::slice::from_ref(id)).objects();
        let decides = before.call().is_none() && strength(old);
        let impact = if decides { Impact::MayWeaken } else { Impact::Behaviour };
        self.settings(&old.settings(before), &new.settings(after), &format!(" of `{id}`"), impact);
        let [was, is] = [before, after].map(|node| Strength::of_calls(node.call(), new.catalogue));
        if let Some(lost) = was.beyond(&is).filter(|_| is.is_weaker_than(&was)) {
            self.add(Impact::Weakens, format!("`{id}` no longer gives {lost}"));
        }
        let cases = Cases::of(before, &old.strengths).zip(Cases::of(after, &new.strengths));
        for (impact, text) in cases.iter().flat_map(|(old, new)| cases::changes(old, new)) {
            self.add(impact, text);
        }

        if let (Some((name, was, was_text)), Some((_, is, is_text))) =
            (old.cutoff(before), new.cutoff(after))
            && was != is
            && let [above, below] = after.ports()[..]
        {
            // Raising the cutoff moves runs from the port above it to the one below.
            let (from, to) = if is > was { (above, below) } else { (below, above) };
            let [from, to] = [from, to].map(|port| new.strengths.of_all(after.targets(port)));
            self.weakens_if(
                to.is_weaker_than(&from),
                format!("{name} of `{id}` {was_text} → {is_text}"),
            );
        }
        let mut ports = before.ports();
        ports.extend(after.ports().into_iter().filter(|port| !before.ports().contains(port)));
        // What a removed case matched has been followed to where it goes now.
        ports.retain(|port| cases.is_none() || after.ports().contains(port));
        for port in ports {
            self.wires(&format!("`{port}` of `{id}`"), before.targets(port), after.targets(port));
        }
    }

    fn wires(&mut self, port: &str, before: &[String], after: &[String]) {
        if BTreeSet::from_iter(before) == BTreeSet::from_iter(after) {
            return;
        }
        let (was, is) = (self.old.strengths.of_all(before), self.new.strengths.of_all(after));
        let route = format!("{} → {}", list(before), list(after));
        let text = match was.beyond(&is) {
            Some(lost) => format!("{port} no longer reaches {lost} (it leads to {route})"),
            None => format!("{port} leads to {route}"),
        };
        let impact = match (is.is_weaker_than(&was), was.objects()) {
            (true, _) => Impact::Weakens,
            (false, true) if !was.is_weaker_than(&is) && !is.is_settled() => Impact::MayWeaken,
            _ => Impact::Behaviour,
        };
        self.add(impact, text);
    }
}

fn list<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    if names.is_empty() { "nothing".to_owned() } else { names.join(", ") }
}

fn describe_param(param: &Param) -> String {
    match param {
        Param::Literal(value) => value.to_string(),
        Param::Ref(alias) => format!("`{alias}`"),
    }
}

fn describe_call(call: &Call) -> String {
    let params: Vec<_> = call.params.values().map(describe_param).collect();
    format!("`{}` {}", call.action, params.join(" ")).trim_end().to_owned()
}
