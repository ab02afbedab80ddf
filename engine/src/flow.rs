//! A flow compiled for running: checked, with names resolved to positions and no need of the
//! catalogue.

use serde::{Deserialize, Serialize};

use crate::catalogue::Limits;
use crate::decision::Question;
use crate::expression::Expr;
use crate::matching::Matcher;
use crate::template::Template;
use crate::value::{Scalar, ValueType};

/// The cap on each text parameter of an action, as written and as rendered.
pub const ACTION_TEXT_BYTES: usize = 16_384;

/// The aliases that every fallback has, after those that it declares.
pub(crate) const FAILURE_ALIASES: [&str; 2] = ["failure_kind", "failure_message"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flow {
    pub name: String,
    pub trigger: String,
    pub enabled: bool,
    /// False for a trial: the host records the flow's verdict without applying it.
    pub enforce: bool,
    pub blocking: bool,
    /// The run's one deadline: the flow's budget, or the host's allowance if it does not block.
    pub budget_ms: u64,
    pub(crate) digest: [u8; 32],
    /// `None` for the defaults, which would take up much of a pack.
    pub(crate) own_limits: Option<Box<Limits>>,
    /// Every event, constant and host reference, once each.
    pub(crate) sources: Vec<Source>,
    pub(crate) inputs: Vec<Binding>,
    pub(crate) when: Option<Expr>,
    pub(crate) start: NodeSet,
    /// In file order.
    pub(crate) nodes: Vec<Node>,
    /// Positions in `nodes`, in topological order.
    pub(crate) order: Vec<usize>,
    pub(crate) fallback: Fallback,
}

/// Nodes by position. A flow has at most 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NodeSet(u64);

impl NodeSet {
    pub const CAPACITY: usize = 64;

    pub fn insert(&mut self, node: usize) {
        self.0 |= 1 << node;
    }

    pub fn contains(self, node: usize) -> bool {
        self.0 & (1 << node) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..Self::CAPACITY).filter(move |node| self.contains(*node))
    }
}

impl FromIterator<usize> for NodeSet {
    fn from_iter<I: IntoIterator<Item = usize>>(nodes: I) -> Self {
        Self(nodes.into_iter().fold(0, |set, node| set | 1 << node))
    }
}

/// A value that comes from outside the graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Source {
    pub reference: String,
    pub origin: Origin,
    pub value_type: ValueType,
    /// An expression somewhere in the flow reads it, so cutting it could change a result.
    pub must_be_whole: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Origin {
    Event,
    Constant(Scalar),
    Host,
}

impl Source {
    /// The reference without `event.`.
    pub fn event_field(&self) -> &str {
        self.reference.trim_prefix("event.")
    }
}

/// An alias and what it reads. Each list of bindings is sorted by alias.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub alias: String,
    pub reference: String,
    pub target: Target,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Target {
    Source(usize),
    Output(usize, Output),
}

/// A part of what a node produced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Output {
    Answer,
    Confidence,
    Probability(String),
    Result,
    /// By position in the node's sorted assignments.
    Variable(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Node {
    pub id: String,
    pub inputs: Vec<Binding>,
    pub ports: Vec<Port>,
    /// The nodes with a wire into this one.
    pub wired_from: NodeSet,
    pub work: Work,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Port {
    pub name: String,
    pub targets: NodeSet,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Work {
    Decision(Decision),
    /// Each assignment sees the node's inputs and then the assignments before it.
    Expression {
        assign: Vec<(String, Expr)>,
        condition: Expr,
    },
    Action(Action),
    Match(Matcher),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub question: Question,
    /// A noul's threshold, or the index of a score's `at_least`.
    pub cutoff: f64,
    pub state: Option<Template>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Action {
    pub name: String,
    /// Only verdicts have one.
    pub priority: Option<i64>,
    pub params: Vec<(String, Argument)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Argument {
    Literal(Scalar),
    Text(Template),
    /// By position in the owner's inputs.
    Ref(usize),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Fallback {
    pub inputs: Vec<Binding>,
    /// By key, such as `on_timeout`.
    pub chains: Vec<(String, Vec<Action>)>,
    /// The trigger's default, for a blocking flow. It sees only [`FAILURE_ALIASES`].
    pub default: Vec<Action>,
}

impl Flow {
    pub fn has_decisions(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.work, Work::Decision(_)))
    }

    /// The host inputs that the flow names.
    pub fn host_inputs(&self) -> impl Iterator<Item = &str> {
        let from_host = |source: &&Source| matches!(source.origin, Origin::Host);
        self.sources.iter().filter(from_host).map(|source| source.reference.as_str())
    }

    /// Covers the parsed definition and its templates, as records give it.
    pub fn digest(&self) -> String {
        format!("sha256:{}", hex::encode(self.digest))
    }

    pub fn limits(&self) -> &Limits {
        self.own_limits.as_deref().unwrap_or(&Limits::DEFAULT)
    }

    /// Every port at which a run chooses its way, as node id and port, in file order.
    pub fn ports(&self) -> impl Iterator<Item = (&str, &str)> {
        self.nodes.iter().flat_map(|node| {
            let count = match &node.work {
                Work::Action(_) => 0,
                Work::Match(matcher) if !matcher.reads_shell() => matcher.unknown_port(),
                _ => node.ports.len(),
            };
            node.ports[..count].iter().map(|port| (node.id.as_str(), port.name.as_str()))
        })
    }
}
