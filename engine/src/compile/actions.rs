//! Compiles actions, in nodes and in fallbacks.

use super::Compiler;
use super::references::{Owner, Scope};
use crate::catalogue::{self, ActionKind, DefaultFallback, Field};
use crate::definition::{Call, LONGEST_CHAIN, Param};
use crate::diagnostic::{Code, Location};
use crate::expression::Name;
use crate::flow::{ACTION_TEXT_BYTES, Action, Argument, FAILURE_ALIASES, Fallback};
use crate::suggest;
use crate::template::{Braces, Template};
use crate::value::{Scalar, ValueType};

impl<'a> Compiler<'a> {
    pub(super) fn action(
        &mut self,
        call: &Call,
        at: &Location,
        scope: &Scope<'_>,
    ) -> Option<Action> {
        let Some(offered) = self.catalogue.action(&call.action) else {
            let names = self.catalogue.actions.iter().map(|action| action.name.as_str());
            self.problems
                .add(
                    Code::UnknownAction,
                    &at.key("action"),
                    format!("unknown action `{}`", call.action),
                )
                .hint(suggest::hint(&call.action, names));
            return None;
        };
        self.check_allowed(offered, &at.key("action"));
        let table = at.key("params");
        for Field { name, .. } in offered.params.iter().filter(|field| field.required) {
            if !call.params.contains_key(name) {
                let message = format!("`{}` needs the parameter `{name}`", offered.name);
                self.problems.add(Code::InvalidParameter, &table.key(name), message);
            }
        }
        let mut params = Vec::new();
        for (name, param) in &call.params {
            let at = table.key(name);
            let Some(field) = offered.params.iter().find(|field| field.name == *name) else {
                let message = format!("`{}` has no parameter `{name}`", offered.name);
                self.problems.add(Code::InvalidParameter, &at, message).on_key().hint(
                    suggest::hint(name, offered.params.iter().map(|field| field.name.as_str())),
                );
                continue;
            };
            let argument = self.argument(param, field, &at, scope);
            params.extend(argument.map(|argument| (name.clone(), argument)));
        }
        Some(Action { name: offered.name.clone(), priority: offered.priority, params })
    }

    fn check_allowed(&mut self, action: &catalogue::Action, at: &Location) {
        let name = &action.name;
        if let Some(trigger) =
            self.trigger.filter(|trigger| !trigger.allowed_actions.contains(name))
        {
            let message = format!("`{name}` is not allowed on `{}`", trigger.name);
            self.problems
                .add(Code::ActionNotAllowed, at, message)
                .hint(format!("it allows `{}`", trigger.allowed_actions.join("`, `")));
        } else if action.kind == ActionKind::Verdict && !self.definition.flow.blocking {
            let message = format!("`{name}` is a verdict, which only a blocking flow can give");
            self.problems
                .add(Code::ActionNotAllowed, at, message)
                .hint("set `blocking = true` and a `budget_ms` in [flow]".to_owned());
        }
    }

    fn argument(
        &mut self,
        param: &Param,
        field: &Field,
        at: &Location,
        scope: &Scope<'_>,
    ) -> Option<Argument> {
        let Field { name, value_type: expected, .. } = field;
        let found = match param {
            Param::Literal(Scalar::String(text)) if *expected == ValueType::String => {
                return self.text(text, at, scope).map(Argument::Text);
            }
            Param::Literal(value) if expected.accepts(value.value_type()) && value.is_finite() => {
                return Some(Argument::Literal(value.clone()));
            }
            Param::Literal(value) => value.value_type(),
            Param::Ref(alias) => {
                let Some(position) = scope.names.iter().position(|known| known.name == alias)
                else {
                    let hint = self.declaration_hint(alias, scope);
                    let message = format!("`{alias}` is not declared here");
                    self.problems.add(Code::InvalidParameter, at, message).hint(hint);
                    return None;
                };
                match scope.names[position].value_type? {
                    found if found == *expected => return Some(Argument::Ref(position)),
                    found => found,
                }
            }
        };
        let message = format!("`{name}` must be {expected}, but this is {found}");
        self.problems.add(Code::InvalidParameter, at, message);
        None
    }

    fn text(&mut self, text: &str, at: &Location, scope: &Scope<'_>) -> Option<Template> {
        self.check_size(at, "bytes of text", text.len(), ACTION_TEXT_BYTES);
        Template::parse(text, Braces::ACTION_TEXT, &scope.names)
            .map_err(|error| {
                let code = if error.undeclared { Code::InvalidParameter } else { Code::Template };
                self.report_text_error(code, at, text, error, scope);
            })
            .ok()
    }

    pub(super) fn fallback(&mut self) -> Option<Fallback> {
        let (fallback, at) = (&self.definition.fallback, Location::root("fallback"));
        for alias in FAILURE_ALIASES.iter().filter(|alias| fallback.inputs.contains_key(**alias)) {
            let message = format!("`{alias}` is predefined in a fallback; do not declare it");
            self.problems.add(Code::Schema, &at.key("inputs").key(alias), message).on_key();
        }
        let predefined =
            FAILURE_ALIASES.map(|name| Name { name, value_type: Some(ValueType::String) });
        let mut scope = self.bind(&fallback.inputs, &at, Owner::Fallback);
        scope.names.extend(predefined);
        let chains: Vec<_> = (fallback.chains.iter())
            .map(|(key, calls)| Some((key.clone(), self.chain(calls, &at.key(key), &scope)?)))
            .collect();

        let default = self.trigger.and_then(|trigger| trigger.default_fallback.as_ref());
        let default = default.filter(|_| self.definition.flow.blocking);
        let calls: Vec<_> =
            std::iter::successors(default, |link| link.then.as_deref()).map(call_of).collect();
        let bare =
            Scope { owner: Owner::Fallback, names: predefined.to_vec(), bindings: Vec::new() };
        let own_problems = self.problems.0.len();
        let default = self.chain(&calls, &Location::root("default_fallback"), &bare);
        for problem in &mut self.problems.0[own_problems..] {
            problem
                .message
                .insert_str(0, "in the catalogue's `default_fallback` for this trigger: ");
        }
        let default = default?;
        Some(Fallback {
            inputs: scope.bindings,
            chains: chains.into_iter().collect::<Option<_>>()?,
            default,
        })
    }

    fn chain(&mut self, calls: &[Call], at: &Location, scope: &Scope<'_>) -> Option<Vec<Action>> {
        self.check_size(at, "actions in this fallback", calls.len(), LONGEST_CHAIN);
        let links = std::iter::successors(Some(at.clone()), |link| Some(link.key("then")));
        let actions: Vec<_> =
            calls.iter().zip(links).map(|(call, link)| self.action(call, &link, scope)).collect();
        if actions.iter().flatten().filter(|action| action.priority.is_some()).count() > 1 {
            self.problems.add(Code::ConflictingVerdicts, at, "this fallback gives two verdicts");
        }
        actions.into_iter().collect()
    }
}

fn call_of(link: &DefaultFallback) -> Call {
    let param = |value: &serde_json::Value| match Scalar::from_json(value) {
        Some(literal) => Param::Literal(literal),
        None => Param::Ref(value["ref"].as_str().unwrap_or_default().to_owned()),
    };
    let params = link.params.iter().map(|(name, value)| (name.clone(), param(value)));
    Call::new(link.action.clone(), params.collect())
}
