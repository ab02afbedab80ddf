//! What a host offers to flows: triggers, inputs, actions and limits.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::diagnostic::{Code, Diagnostic, Location, Problem, Problems};
use crate::set::normalise;
use crate::value::ValueType;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    pub version: u32,
    pub triggers: Vec<Trigger>,
    pub inputs: Vec<HostInput>,
    pub actions: Vec<Action>,
    pub limits: Limits,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub name: String,
    pub payload_fields: Vec<Field>,
    pub can_block: bool,
    pub allowed_actions: Vec<String>,
    pub sample_payload: Value,
    #[serde(default)]
    pub default_fallback: Option<DefaultFallback>,
}

/// A field of a payload, or a parameter of an action.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: String,
    pub value_type: ValueType,
    pub required: bool,
}

/// What a blocking flow proposes when it fails and has no fallback of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DefaultFallback {
    pub action: String,
    pub params: Map<String, Value>,
    #[serde(default)]
    pub then: Option<Box<DefaultFallback>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostInput {
    pub name: String,
    pub input_type: InputType,
    pub value_type: ValueType,
    pub source: String,
    pub triggers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputType {
    Text,
    Image,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: String,
    pub params: Vec<Field>,
    pub kind: ActionKind,
    /// Verdicts have one, and the highest wins.
    #[serde(default)]
    pub priority: Option<i64>,
    pub allowed_triggers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    Verdict,
    Effect,
}

macro_rules! limits {
    ($($name:ident = $ceiling:expr),* $(,)?) => {
        /// Sizes are in UTF-8 bytes. A catalogue can lower each default, never raise it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Limits {
            $(pub $name: usize),*
        }

        impl Limits {
            pub const DEFAULT: Self = Self { $($name: $ceiling),* };

            fn within_defaults(self) -> Self {
                Self { $($name: self.$name.min($ceiling)),* }
            }
        }
    };
}

limits! {
    nodes = 64,
    decisions_per_run = 16,
    blocking_budget_ms = 2000,
    async_deadline_ms = 5000,
    call_deadline_ms = 2000,
    flow_bytes = 262_144,
    input_bytes = 32_768,
    run_input_bytes = 65_536,
    state_bytes = 65_536,
    template_bytes = 65_536,
    expression_bytes = 4096,
    expression_tokens = 128,
    expression_operators = 32,
    expression_nesting = 16,
    expression_ast_depth = 32,
    expression_ast_nodes = 128,
    response_bytes = 262_144,
    concurrent_calls = 4,
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Catalogue {
    /// Reads and checks a `catalogue.json`. `file` names it in diagnostics.
    pub fn from_json(file: &str, bytes: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        let mut catalogue: Self = serde_json::from_slice(&normalise(bytes)).map_err(|error| {
            let diagnostic = Diagnostic::in_file(file, Code::Parse, error.to_string());
            vec![Diagnostic {
                line: Some(error.line()),
                column: Some(error.column()),
                ..diagnostic
            }]
        })?;
        catalogue.limits = catalogue.limits.within_defaults();
        let problems = catalogue.problems();
        if problems.is_empty() {
            return Ok(catalogue);
        }
        Err(problems.into_iter().map(|problem| problem.placed(file, "", None)).collect())
    }

    pub fn trigger(&self, name: &str) -> Option<&Trigger> {
        self.triggers.iter().find(|trigger| trigger.name == name)
    }

    pub fn action(&self, name: &str) -> Option<&Action> {
        self.actions.iter().find(|action| action.name == name)
    }

    pub fn input(&self, name: &str) -> Option<&HostInput> {
        self.inputs.iter().find(|input| input.name == name)
    }

    fn problems(&self) -> Vec<Problem> {
        let mut problems = Problems::default();
        if self.version != 1 {
            let message = format!("catalogue version {} is not supported, only 1", self.version);
            problems.add(Code::Schema, &Location::root("version"), message);
        }
        for (name, value) in
            [("nodes", self.limits.nodes), ("concurrent_calls", self.limits.concurrent_calls)]
        {
            if value == 0 {
                let at = Location::root("limits").key(name);
                problems.add(Code::Limit, &at, format!("`{name}` must be at least 1"));
            }
        }
        self.check_triggers(&mut problems);
        self.check_actions(&mut problems);
        let inputs = Location::root("inputs");
        check_distinct(self.inputs.iter().map(|input| &input.name), &inputs, &mut problems);
        for input in &self.inputs {
            for name in input.triggers.iter().filter(|name| self.trigger(name).is_none()) {
                let message = format!("input `{}` names the unknown trigger `{name}`", input.name);
                problems.add(Code::UnknownTrigger, &inputs.key(&input.name), message);
            }
        }
        problems.0
    }

    fn check_triggers(&self, problems: &mut Problems) {
        let list = Location::root("triggers");
        check_distinct(self.triggers.iter().map(|trigger| &trigger.name), &list, problems);
        for trigger in &self.triggers {
            let at = list.key(&trigger.name);
            check_distinct(trigger.payload_fields.iter().map(|field| &field.name), &at, problems);
            for name in &trigger.allowed_actions {
                if !self.action(name).is_some_and(|a| a.allowed_triggers.contains(&trigger.name)) {
                    let message =
                        format!("trigger `{}` allows `{name}`, but not the reverse", trigger.name);
                    problems.add(Code::ActionNotAllowed, &at, message);
                }
            }
        }
    }

    fn check_actions(&self, problems: &mut Problems) {
        let list = Location::root("actions");
        check_distinct(self.actions.iter().map(|action| &action.name), &list, problems);
        for action in &self.actions {
            let at = list.key(&action.name);
            check_distinct(action.params.iter().map(|param| &param.name), &at, problems);
            if (action.kind == ActionKind::Verdict) != action.priority.is_some() {
                let message = format!("`{}`: verdicts have a priority, effects none", action.name);
                problems.add(Code::Schema, &at, message);
            }
            for name in &action.allowed_triggers {
                if !self.trigger(name).is_some_and(|t| t.allowed_actions.contains(&action.name)) {
                    let message =
                        format!("action `{}` allows `{name}`, but not the reverse", action.name);
                    problems.add(Code::ActionNotAllowed, &at, message);
                }
            }
        }
    }
}

fn check_distinct<'a>(
    names: impl Iterator<Item = &'a String>,
    at: &Location,
    found: &mut Problems,
) {
    let mut seen = HashSet::new();
    for name in names.filter(|name| !seen.insert(*name)) {
        found.add(Code::Schema, at, format!("`{name}` is listed twice in `{at}`"));
    }
}
