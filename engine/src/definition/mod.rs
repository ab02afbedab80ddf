//! A flow as its author wrote it. Maps keep the order of the file.
//!
//! The JSON Schema is derived from these types, so editors show the comments on their fields.

mod read;
mod schema;
mod toml;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::read::{read, templates_named};
pub use self::schema::{schema, schema_of};
pub(crate) use self::toml::Source;
use crate::catalogue::Limits;
use crate::value::Scalar;

/// Alias to reference.
pub type Inputs = IndexMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(title = "nav flow", deny_unknown_fields)]
pub struct Definition {
    /// What the flow is called, and when it runs.
    pub flow: Header,
    /// Values that inputs and thresholds read as `constant.NAME`.
    #[schemars(default)]
    pub constants: IndexMap<String, Scalar>,
    /// One step of the flow. A flow has up to 64.
    #[schemars(rename = "node")]
    pub nodes: Vec<Node>,
    /// What to propose when a run fails.
    #[schemars(default)]
    pub fallback: Fallback,
    /// Where the Studio draws each node. It has no effect on runs.
    #[schemars(default)]
    pub layout: IndexMap<String, Point>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Header {
    /// The version of the format.
    #[schemars(extend("const" = 1))]
    pub version: i64,
    /// The name of the file, without `.toml`.
    #[schemars(pattern("^[a-z][a-z0-9-]{0,63}$"))]
    pub name: String,
    /// The trigger that the flow listens to.
    pub on: String,
    /// The nodes that run first.
    #[schemars(length(min = 1))]
    pub start: Vec<String>,
    /// With `false` the flow never runs, but still hides others of its name.
    #[schemars(default)]
    pub enabled: bool,
    /// With `false` the flow is on trial: it runs and is recorded, but nothing of it applies.
    #[schemars(default)]
    pub enforce: bool,
    /// With `true` the event waits for the flow. A verdict needs this.
    #[schemars(default)]
    pub blocking: bool,
    /// How long the event may wait, in milliseconds. Only a blocking flow has it, and must.
    #[schemars(range(min = 1, max = Limits::DEFAULT.blocking_budget_ms))]
    pub budget_ms: Option<i64>,
    /// An expression over the flow's inputs. Where it is false, the flow is skipped.
    pub when: Option<String>,
    /// Alias to reference, for `when` only.
    #[schemars(default)]
    pub inputs: Inputs,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(transform = schema::by_node_type)]
pub struct Node {
    /// The name by which wires and references know the node.
    #[schemars(pattern("^[A-Za-z_][A-Za-z0-9_]{0,63}$"))]
    pub id: String,
    /// Shown in drawings. It has no effect on runs.
    pub label: Option<String>,
    /// Alias to reference, for this node only.
    #[schemars(default)]
    pub inputs: Inputs,
    /// Port to the ids that it leads to.
    #[schemars(default)]
    pub next: IndexMap<String, Vec<String>>,
    #[schemars(flatten)]
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(untagged)]
pub enum Kind {
    Decision(Decision),
    Expression {
        /// An expression over the node's aliases and variables. Its value is the port.
        condition: String,
        /// Variable to expression. They are worked out in order of name, before the condition.
        #[schemars(default)]
        assign: IndexMap<String, String>,
    },
    Action(Call),
    Match(Match),
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Match {
    /// The alias whose value is matched.
    pub input: String,
    /// Name to patterns. The first case that matches is the port.
    pub cases: IndexMap<String, Case>,
    /// Further programs that run the command which follows them, as `sudo` does.
    #[schemars(default)]
    pub wrappers: Vec<String>,
}

/// The ports that follow a match node's cases.
pub const NO_CASE_PORTS: [&str; 2] = ["none", "unknown"];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Case {
    pub syntax: Syntax,
    pub patterns: Vec<String>,
    pub except: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Syntax {
    Shell,
    Glob,
    Regex,
}

impl Syntax {
    pub const ALL: [Self; 3] = [Self::Shell, Self::Glob, Self::Regex];

    /// The key that lists a case's patterns.
    pub fn key(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Glob => "glob",
            Self::Regex => "regex",
        }
    }

    /// Whether their text alone shows that `wide` matches all that `narrow` does.
    pub(crate) fn covers(self, wide: &str, narrow: &str) -> bool {
        // Each further word of a shell pattern can only ask for more.
        let asks_more = |rest: &str| self == Self::Shell && rest.starts_with(' ');
        !wide.is_empty()
            && narrow.strip_prefix(wide).is_some_and(|rest| rest.is_empty() || asks_more(rest))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Decision {
    /// The question for the provider. Nothing in it is interpolated.
    pub instructions: String,
    /// A file beside the flow, with `{{alias}}` placeholders, that lays out what the provider reads.
    pub state_template: Option<String>,
    #[schemars(flatten)]
    pub asks: Asks,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(untagged)]
pub enum Asks {
    Noul {
        /// The probability from which the port is `yes`: 0 to 1, or `"constant.NAME"`.
        threshold: Threshold,
    },
    Choice {
        /// Option to description, 2 to 16 of them. Each option is a port.
        criteria: IndexMap<String, String>,
    },
    Score {
        /// From 2 to 10 labels, weakest first.
        levels: Vec<String>,
        /// The level from which the port is `at_least`.
        at_least: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(untagged)]
pub enum Threshold {
    Number(#[schemars(range(min = 0, max = 1))] f64),
    Reference(String),
}

/// An action with its parameters, in a node or a fallback.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Call {
    /// What to propose.
    pub action: String,
    /// The action's parameters. In text, `{alias}` stands for an input.
    pub params: IndexMap<String, Param>,
    /// The file says `ask_driver`, which loads as `ask_captain`.
    #[serde(skip)]
    pub old_spelling: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Param {
    Literal(Scalar),
    Ref(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Fallback {
    pub inputs: Inputs,
    /// One of [`FALLBACK_KEYS`] to its actions, with `then` unrolled.
    pub chains: IndexMap<String, Vec<Call>>,
}

/// An action that loads as `ask_captain`.
pub const OLD_SPELLING: &str = "ask_driver";

/// The most actions that one key of a fallback may list.
pub const LONGEST_CHAIN: usize = 4;

pub const FALLBACK_KEYS: [&str; 4] =
    ["on_failure", "on_timeout", "on_provider_error", "on_invalid_answer"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Definition {
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.id == id)
    }

    /// Every action that the flow can propose, in its nodes and its own fallbacks.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.nodes.iter().filter_map(Node::call).chain(self.fallback.chains.values().flatten())
    }

    pub fn decisions(&self) -> impl Iterator<Item = (&Node, &Decision)> {
        self.nodes.iter().filter_map(|node| match &node.kind {
            Kind::Decision(decision) => Some((node, decision)),
            _ => None,
        })
    }

    /// The number that a threshold is or names.
    pub fn threshold(&self, threshold: &Threshold) -> Option<f64> {
        match threshold {
            Threshold::Number(number) => Some(*number),
            Threshold::Reference(reference) => {
                self.constants.get(reference.strip_prefix("constant.")?)?.to_json().as_f64()
            }
        }
    }
}

impl Node {
    pub fn type_name(&self) -> &'static str {
        match &self.kind {
            Kind::Decision(decision) => match decision.asks {
                Asks::Noul { .. } => "noul",
                Asks::Choice { .. } => "choice",
                Asks::Score { .. } => "score",
            },
            Kind::Expression { .. } => "expression",
            Kind::Action(_) => "action",
            Kind::Match(_) => "match",
        }
    }

    /// The node's ports. A run identifies a port by its position in this list.
    pub fn ports(&self) -> Vec<&str> {
        match &self.kind {
            Kind::Decision(decision) => match &decision.asks {
                Asks::Noul { .. } => vec!["yes", "no"],
                Asks::Choice { criteria } => criteria.keys().map(String::as_str).collect(),
                Asks::Score { .. } => vec!["at_least", "below"],
            },
            Kind::Expression { .. } => vec!["true", "false"],
            Kind::Action(_) => vec!["then"],
            Kind::Match(Match { cases, .. }) => {
                cases.keys().map(String::as_str).chain(NO_CASE_PORTS).collect()
            }
        }
    }

    pub fn targets(&self, port: &str) -> &[String] {
        self.next.get(port).map_or(&[], Vec::as_slice)
    }

    pub fn call(&self) -> Option<&Call> {
        match &self.kind {
            Kind::Action(call) => Some(call),
            _ => None,
        }
    }
}

impl Call {
    pub(crate) fn new(action: String, params: IndexMap<String, Param>) -> Self {
        let old_spelling = action == OLD_SPELLING;
        let action = if old_spelling { "ask_captain".to_owned() } else { action };
        Self { action, params, old_spelling }
    }
}

/// Whether `name` can name a flow: `[a-z][a-z0-9-]{0,63}`.
pub fn is_flow_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
}

/// Whether `name` can name a node, alias, constant, variable or option.
pub fn is_identifier(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

/// Whether `name` is a bare file name, which cannot lead out of the flow's folder.
pub fn is_template_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\', '\0'])
}
