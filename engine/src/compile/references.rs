//! Resolves the references of an `inputs` table.

use super::Compiler;
use crate::catalogue::InputType;
use crate::definition::{Asks, Inputs, Kind, Node};
use crate::diagnostic::{Code, Location, TextError};
use crate::event::{ARGS, argument_key};
use crate::expression::Name;
use crate::flow::{Binding, NodeSet, Origin, Output, Source, Target};
use crate::suggest;
use crate::value::ValueType;

const MOST_INPUTS: usize = 16;

/// Whose `inputs` table it is.
#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    Flow,
    Fallback,
    Node { node: &'a Node, ancestors: NodeSet },
}

impl Owner<'_> {
    fn table(self) -> &'static str {
        match self {
            Self::Flow => "[flow.inputs]",
            Self::Fallback => "[fallback.inputs]",
            Self::Node { .. } => "this node's [node.inputs]",
        }
    }

    fn evaluates_expressions(self) -> bool {
        matches!(
            self,
            Self::Flow | Self::Node { node: Node { kind: Kind::Expression { .. }, .. }, .. }
        )
    }

    fn is_match(self) -> bool {
        matches!(self, Self::Node { node: Node { kind: Kind::Match(_), .. }, .. })
    }

    fn is_decision(self) -> bool {
        matches!(self, Self::Node { node: Node { kind: Kind::Decision(_), .. }, .. })
    }
}

/// What an owner's expressions, templates and parameters can name.
pub(super) struct Scope<'a> {
    pub owner: Owner<'a>,
    /// Starts with the aliases of `bindings`, in the same order, unless a reference was wrong.
    pub names: Vec<Name<'a>>,
    pub bindings: Vec<Binding>,
}

type Resolved = Option<(Target, Option<ValueType>)>;

impl<'a> Compiler<'a> {
    pub(super) fn bind(
        &mut self,
        inputs: &'a Inputs,
        at: &Location,
        owner: Owner<'a>,
    ) -> Scope<'a> {
        let at = at.key("inputs");
        self.check_size(&at, "inputs", inputs.len(), MOST_INPUTS);
        let mut sorted: Vec<_> = inputs.iter().collect();
        sorted.sort();
        let mut scope = Scope { owner, names: Vec::new(), bindings: Vec::new() };
        for (alias, reference) in sorted {
            self.check_key(Code::Schema, "an alias", alias, &at);
            let (target, value_type) = self.resolve(reference, &at.key(alias), owner).unzip();
            scope.names.push(Name { name: alias, value_type: value_type.flatten() });
            scope.bindings.extend(target.map(|target| Binding {
                alias: alias.clone(),
                reference: reference.clone(),
                target,
            }));
        }
        scope
    }

    pub(super) fn resolve(&mut self, reference: &str, at: &Location, owner: Owner<'a>) -> Resolved {
        let (kind, rest) = reference.split_once('.').unwrap_or((reference, ""));
        let found = match kind {
            "answer" | "result" | "variable" => return self.resolve_output(reference, at, owner),
            "constant" => (self.definition.constants.get(rest))
                .map(|value| (Origin::Constant(value.clone()), value.value_type())),
            // With an unknown trigger there is nothing to check its fields against.
            "event" => {
                // An argument may be of any type. Like an object, it is searched for strings.
                let is_key = |key: &str| !key.is_empty() && !key.contains('.');
                let is_argument = owner.is_match() && argument_key(rest).is_some_and(is_key);
                (self.trigger?.payload_fields.iter())
                    .find(|field| field.name == if is_argument { ARGS } else { rest })
                    .map(|field| (Origin::Event, field.value_type))
            }
            _ => self.host_input(reference, at, owner).map(|found| (Origin::Host, found)),
        };
        let Some((origin, value_type)) = found else {
            self.report_unknown(reference, at);
            return None;
        };
        let known = self.sources.iter().position(|source| source.reference == reference);
        let index = known.unwrap_or_else(|| {
            let reference = reference.to_owned();
            self.sources.push(Source { reference, origin, value_type, must_be_whole: false });
            self.sources.len() - 1
        });
        self.sources[index].must_be_whole |= owner.evaluates_expressions();
        Some((Target::Source(index), Some(value_type)))
    }

    fn host_input(&mut self, name: &str, at: &Location, owner: Owner<'_>) -> Option<ValueType> {
        let input = self.catalogue.input(name)?;
        if self.trigger.is_some_and(|trigger| !input.triggers.contains(&trigger.name)) {
            return None;
        }
        if input.input_type == InputType::Image && owner.is_decision() {
            let message = format!("`{name}` is an image, which a decision cannot read");
            self.problems.add(Code::ImageUnsupported, at, message);
        }
        Some(input.value_type)
    }

    fn resolve_output(&mut self, reference: &str, at: &Location, owner: Owner<'_>) -> Resolved {
        let id = reference.split('.').nth(1).unwrap_or_default();
        let index = self.definition.nodes.iter().position(|node| node.id == id);
        let output = index.and_then(|index| {
            self.outputs(index).into_iter().find(|(spelling, ..)| spelling == reference)
        });
        if output.is_none() {
            self.report_unknown(reference, at);
        }
        let hint = match owner {
            Owner::Node { ancestors, .. }
                if index.is_some_and(|index| ancestors.contains(index)) =>
            {
                let (_, output, value_type) = output?;
                return Some((Target::Output(index?, output), value_type));
            }
            Owner::Node { .. } => "a node reads only from nodes whose wires lead to it".to_owned(),
            _ => format!("{} can read the event, constants and host inputs", owner.table()),
        };
        self.problems
            .add(Code::NotUpstream, at, format!("`{id}` does not run before this"))
            .hint(hint);
        None
    }

    /// Every reference to what a node produces, with its type.
    fn outputs(&self, index: usize) -> Vec<(String, Output, Option<ValueType>)> {
        let node = &self.definition.nodes[index];
        let id = &node.id;
        let answer = |value_type| (format!("answer.{id}"), Output::Answer, Some(value_type));
        let graded = |value_type, keys: Vec<String>| {
            let number = Some(ValueType::Number);
            let probability = |key| {
                (format!("answer.{id}.probabilities.{key}"), Output::Probability(key), number)
            };
            [answer(value_type), (format!("answer.{id}.confidence"), Output::Confidence, number)]
                .into_iter()
                .chain(keys.into_iter().map(probability))
                .collect()
        };
        match &node.kind {
            Kind::Decision(decision) => match &decision.asks {
                Asks::Noul { .. } => vec![answer(ValueType::Number)],
                Asks::Choice { criteria } => {
                    graded(ValueType::String, criteria.keys().cloned().collect())
                }
                Asks::Score { levels, .. } => {
                    graded(ValueType::Number, (0..levels.len()).map(|i| i.to_string()).collect())
                }
            },
            Kind::Expression { assign, .. } => {
                let mut names: Vec<_> = assign.keys().collect();
                names.sort();
                let variable = |(position, name)| {
                    let value_type = self.variable_types[index].get(position).copied().flatten();
                    (format!("variable.{id}.{name}"), Output::Variable(position), value_type)
                };
                std::iter::once((format!("result.{id}"), Output::Result, Some(ValueType::Boolean)))
                    .chain(names.into_iter().enumerate().map(variable))
                    .collect()
            }
            Kind::Match(_) => vec![answer(ValueType::String)],
            Kind::Action(_) => Vec::new(),
        }
    }

    /// Every reference that resolves somewhere in this flow.
    pub(super) fn known_references(&self) -> Vec<String> {
        let on = &self.definition.flow.on;
        let fields = self.trigger.iter().flat_map(|trigger| &trigger.payload_fields);
        let host_inputs = self.catalogue.inputs.iter().filter(|input| input.triggers.contains(on));
        let nodes = 0..self.definition.nodes.len();
        (fields.map(|field| format!("event.{}", field.name)))
            .chain(self.definition.constants.keys().map(|name| format!("constant.{name}")))
            .chain(host_inputs.map(|input| input.name.clone()))
            .chain(nodes.flat_map(|index| self.outputs(index)).map(|(spelling, ..)| spelling))
            .collect()
    }

    fn report_unknown(&mut self, reference: &str, at: &Location) {
        let known = self.known_references();
        let family = reference.split('.').next().unwrap_or_default();
        let related = known.iter().map(String::as_str).filter(|known| known.starts_with(family));
        let hint = if reference.starts_with("event.") && reference.matches('.').count() > 1 {
            Some(
                "only the event's top-level fields can be read, and `event.args.KEY` by a match \
                 node, which searches all that lies below it"
                    .to_owned(),
            )
        } else {
            suggest::nearest(reference, known.iter().map(String::as_str))
                .or(ending_in(&known, reference))
                .map(|nearest| format!("did you mean `{nearest}`?"))
                .or_else(|| suggest::hint(reference, related))
        };
        let message = format!("a flow on `{}` has no input `{reference}`", self.definition.flow.on);
        self.problems.add(Code::UnknownInput, at, message).hint(hint);
    }

    pub(super) fn report_text_error(
        &mut self,
        code: Code,
        at: &Location,
        text: &str,
        error: TextError,
        scope: &Scope<'_>,
    ) {
        let hint =
            error.undeclared.then(|| self.declaration_hint(&text[error.span.clone()], scope));
        self.problems.add(code, at, error.message).within(error.span).hint(hint.or(error.hint));
    }

    /// How to make `name` usable in `scope`.
    pub(super) fn declaration_hint(&self, name: &str, scope: &Scope<'_>) -> String {
        let table = scope.owner.table();
        if let Some((_, last)) = name.rsplit_once('.') {
            let declared = scope.bindings.iter().find(|binding| binding.reference == name);
            return match declared {
                Some(binding) => format!("write its alias, `{}`", binding.alias),
                None => format!(
                    "references go by an alias: declare `{last} = \"{name}\"` in {table}, then write `{last}`"
                ),
            };
        }
        if let Some(nearest) = suggest::nearest(name, scope.names.iter().map(|known| known.name)) {
            return format!("did you mean `{nearest}`?");
        }
        let known = self.known_references();
        let elsewhere = self.definition.flow.inputs.get(name).map(String::as_str);
        let reference = elsewhere.or(ending_in(&known, name)).unwrap_or("…");
        format!("declare `{name} = \"{reference}\"` in {table}; each table serves only its owner")
    }
}

fn ending_in<'k>(references: &'k [String], name: &str) -> Option<&'k str> {
    references.iter().map(String::as_str).find(|known| known.rsplit('.').next() == Some(name))
}
