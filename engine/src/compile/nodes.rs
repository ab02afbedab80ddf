//! Compiles decision and expression nodes, and hands the other types to their own modules.

use std::collections::HashSet;

use indexmap::IndexMap;
use sha2::Digest;

use super::Compiler;
use super::graph::Graph;
use super::references::{Owner, Scope};
use crate::decision::Question;
use crate::definition::{self, Asks, Kind, Threshold, is_template_name};
use crate::diagnostic::{Code, Location};
use crate::expression::Name;
use crate::flow::{Decision, Node, Work};
use crate::suggest;
use crate::template::{Braces, Template};
use crate::value::ValueType;

const LABEL_BYTES: usize = 128;
const QUESTION_TEXT_BYTES: usize = 4096;
const MOST_ASSIGNMENTS: usize = 16;

impl<'a> Compiler<'a> {
    pub(super) fn node(&mut self, index: usize, graph: &Graph) -> Option<Node> {
        let node = &self.definition.nodes[index];
        let at = Location::node(index, Some(&node.id));
        let label_bytes = node.label.as_ref().map_or(0, String::len);
        self.check_size(&at.key("label"), "bytes in the label", label_bytes, LABEL_BYTES);
        let owner = Owner::Node { node, ancestors: graph.ancestors[index] };
        let mut scope = self.bind(&node.inputs, &at, owner);
        let work = match &node.kind {
            Kind::Decision(decision) => Work::Decision(self.decision(decision, &at, &scope)?),
            Kind::Expression { condition, assign } => {
                self.expression_node(index, condition, assign, &at, &mut scope)?
            }
            Kind::Action(call) => Work::Action(self.action(call, &at, &scope)?),
            Kind::Match(written) => Work::Match(self.matcher(node, written, &at, &scope)?),
        };
        Some(Node {
            id: node.id.clone(),
            inputs: scope.bindings,
            ports: graph.ports[index].clone(),
            wired_from: graph.wired_from[index],
            work,
        })
    }

    fn expression_node(
        &mut self,
        index: usize,
        condition: &str,
        assign: &'a IndexMap<String, String>,
        at: &Location,
        scope: &mut Scope<'a>,
    ) -> Option<Work> {
        let table = at.key("assign");
        self.check_size(&table, "assignments", assign.len(), MOST_ASSIGNMENTS);
        let mut sorted: Vec<_> = assign.iter().collect();
        sorted.sort();
        let mut compiled = Vec::new();
        for (name, text) in sorted {
            self.check_key(Code::Expression, "a variable", name, &table);
            if scope.names.iter().any(|alias| alias.name == name) {
                let message = format!("`{name}` is already an input of this node");
                self.problems.add(Code::Expression, &table.key(name), message).on_key();
            }
            let (expr, value_type) = self.expression(text, &table.key(name), scope).unzip();
            // An object or array is held as its JSON text.
            let value_type =
                value_type.flatten().map(|t| if t.is_scalar() { t } else { ValueType::String });
            scope.names.push(Name { name, value_type });
            self.variable_types[index].push(value_type);
            compiled.push(expr.map(|expr| (name.clone(), expr)));
        }
        let condition = self.condition(condition, &at.key("condition"), scope)?;
        Some(Work::Expression { assign: compiled.into_iter().collect::<Option<_>>()?, condition })
    }

    fn decision(
        &mut self,
        decision: &definition::Decision,
        at: &Location,
        scope: &Scope<'_>,
    ) -> Option<Decision> {
        let instructions = decision.instructions.clone();
        let (size, limit) = (instructions.len(), QUESTION_TEXT_BYTES);
        self.check_size(&at.key("instructions"), "bytes of instructions", size, limit);
        if scope.names.is_empty() && decision.state_template.is_none() {
            let message = "a decision needs at least one input: the instinct has nothing to judge";
            let field = self.trigger.and_then(|trigger| trigger.payload_fields.first());
            let field = field.map_or("text", |field| &field.name);
            self.problems.add(Code::Schema, &at.key("inputs"), message).hint(format!(
                "instructions are only the question; give it evidence in [node.inputs], such as \
                 `{field} = \"event.{field}\"`"
            ));
        }
        let (question, cutoff) = match &decision.asks {
            Asks::Noul { threshold } => {
                (Question::Noul { instructions }, self.threshold(threshold, &at.key("threshold")))
            }
            Asks::Choice { criteria } => {
                self.check_criteria(criteria, &at.key("criteria"));
                let options = criteria.clone().into_iter().collect();
                (Question::Choice { instructions, options }, Some(0.0))
            }
            Asks::Score { levels, at_least } => {
                let cutoff = self.level(levels, at_least, at);
                (Question::Score { instructions, levels: levels.clone() }, cutoff)
            }
        };
        let state = match &decision.state_template {
            Some(name) => Some(self.state_template(name, &at.key("state_template"), scope)?),
            None => None,
        };
        Some(Decision { question, cutoff: cutoff?, state })
    }

    fn threshold(&mut self, threshold: &Threshold, at: &Location) -> Option<f64> {
        let number = self.definition.threshold(threshold).filter(|n| (0.0..=1.0).contains(n));
        if number.is_none() {
            let names = self.definition.constants.keys().map(|name| format!("constant.{name}"));
            let names: Vec<String> =
                names.filter(|name| Threshold::Reference(name.clone()) != *threshold).collect();
            let hint = match threshold {
                Threshold::Reference(name) => suggest::hint(name, names.iter().map(String::as_str)),
                Threshold::Number(_) => None,
            };
            let message = "a threshold is a number from 0 to 1, or \"constant.NAME\" naming one";
            self.problems.add(Code::Schema, at, message).hint(hint);
        }
        number
    }

    fn check_criteria(&mut self, criteria: &IndexMap<String, String>, at: &Location) {
        if !(2..=16).contains(&criteria.len()) {
            self.problems.add(Code::Schema, at, "a choice has from 2 to 16 options");
        }
        for (option, description) in criteria {
            self.check_key(Code::Schema, "an option", option, at);
            self.check_description(description, &at.key(option));
        }
    }

    fn check_description(&mut self, text: &str, at: &Location) {
        if !(1..=QUESTION_TEXT_BYTES).contains(&text.len()) {
            let message = format!("this text must have from 1 to {QUESTION_TEXT_BYTES} bytes");
            self.problems.add(Code::Schema, at, message);
        }
    }

    /// The index of `at_least` among the levels.
    fn level(&mut self, levels: &[String], at_least: &str, node: &Location) -> Option<f64> {
        let at = node.key("levels");
        if !(2..=10).contains(&levels.len()) {
            self.problems.add(Code::Schema, &at, "a score has from 2 to 10 levels");
        }
        let mut seen = HashSet::new();
        for (item, level) in levels.iter().enumerate() {
            self.check_description(level, &at.item(item));
            if !seen.insert(level) {
                self.problems.add(Code::Schema, &at.item(item), "this level is listed twice");
            }
        }
        let index = levels.iter().position(|level| level == at_least);
        if index.is_none() {
            self.problems
                .add(Code::Schema, &node.key("at_least"), "`at_least` must be one of the levels")
                .hint(suggest::hint(at_least, levels.iter().map(String::as_str)));
        }
        index.map(|index| index as f64)
    }

    fn state_template(&mut self, name: &str, at: &Location, scope: &Scope<'_>) -> Option<Template> {
        let content = match (self.siblings)(name) {
            _ if !is_template_name(name) => Err("must be the bare name of a file beside the flow"),
            Some(bytes) => str::from_utf8(bytes).map_err(|_| "is not UTF-8 text"),
            None => Err("is not a file beside the flow"),
        };
        let text = content
            .map_err(|why| {
                self.problems.add(Code::Template, at, format!("template `{name}` {why}"))
            })
            .ok()?;
        self.check_size(
            at,
            "bytes in the template",
            text.len(),
            self.catalogue.limits.template_bytes,
        );
        self.digest.update(text.len().to_le_bytes());
        self.digest.update(text);
        let error = match Template::parse(text, Braces::STATE, &scope.names) {
            Ok(template) => return Some(template),
            Err(error) => error,
        };
        let line = text[..error.span.start].matches('\n').count() + 1;
        let hint = error.undeclared.then(|| self.declaration_hint(&text[error.span], scope));
        let message = format!("{name}, line {line}: {}", error.message);
        self.problems.add(Code::Template, at, message).hint(hint.or(error.hint));
        None
    }
}
