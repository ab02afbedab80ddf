//! A flow as its author wrote it. Maps keep the order of the file.

mod read;
mod toml;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub(crate) use self::read::{read, templates_named};
pub(crate) use self::toml::Source;
use crate::value::Scalar;

/// Alias to reference.
pub type Inputs = IndexMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Definition {
    pub flow: Header,
    pub constants: IndexMap<String, Scalar>,
    pub nodes: Vec<Node>,
    pub fallback: Fallback,
    pub layout: IndexMap<String, Point>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Header {
    pub version: i64,
    pub name: String,
    pub on: String,
    pub start: Vec<String>,
    pub enabled: bool,
    pub enforce: bool,
    pub blocking: bool,
    pub budget_ms: Option<i64>,
    pub when: Option<String>,
    pub inputs: Inputs,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Node {
    pub id: String,
    pub label: Option<String>,
    pub inputs: Inputs,
    /// Port to the ids that it leads to.
    pub next: IndexMap<String, Vec<String>>,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Kind {
    Decision(Decision),
    Expression { condition: String, assign: IndexMap<String, String> },
    Action(Call),
    Match(Match),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Match {
    /// The alias whose value is matched.
    pub input: String,
    pub cases: IndexMap<String, Case>,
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

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decision {
    pub instructions: String,
    pub state_template: Option<String>,
    pub asks: Asks,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Asks {
    Noul { threshold: Threshold },
    Choice { criteria: IndexMap<String, String> },
    Score { levels: Vec<String>, at_least: String },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Threshold {
    Number(f64),
    Reference(String),
}

/// An action with its parameters, in a node or a fallback.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Call {
    pub action: String,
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

pub const FALLBACK_KEYS: [&str; 4] =
    ["on_failure", "on_timeout", "on_provider_error", "on_invalid_answer"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
        let old_spelling = action == "ask_driver";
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
