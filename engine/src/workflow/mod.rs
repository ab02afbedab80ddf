//! Workflows: state machines whose phases tell an agent what they are for.
//!
//! A YAML file is read into [`Workflow`]s. A host keeps each instance's [`Position`], asks
//! [`Workflow::admit`] whether a move may be made, runs its executor, and gets the next position
//! from [`Move::complete`].

pub mod diff;
mod expression;
mod guard;
mod machine;
mod path;
pub mod phases;
mod read;
mod schema;
pub mod search;
mod template;
mod yaml;

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value};

use self::expression::Expression;
use self::guard::Guard;
pub use self::machine::{Invocation, Move, Position, Reason, Rejection};
use self::path::{Path, Root};
pub(crate) use self::read::file as read_file;
pub use self::schema::Schema;
use self::template::Template;
use self::yaml::Node;

/// The most that an input, a transition's arguments or a context may hold, as JSON.
pub const DATA_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Workflow {
    pub id: String,
    /// Its file, within its set. Empty for a restored copy.
    pub path: String,
    /// Its file's `version`.
    pub version: String,
    pub title: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub input_schema: Option<Schema>,
    pub initial_state: String,
    pub initial_context: Map<String, Value>,
    pub max_chain_depth: usize,
    pub states: IndexMap<String, State>,
    /// As written, with aliases expanded.
    source: Node,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub goal: Option<Template>,
    pub guidance: Option<Template>,
    pub description: Option<String>,
    pub terminal: bool,
    pub transitions: IndexMap<String, Transition>,
    hides_failing_links: bool,
    /// What entering it needs and nav lacks.
    lacks: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Transition {
    pub target: String,
    pub title: String,
    pub description: Option<String>,
    pub actor: Actor,
    pub input_schema: Option<Schema>,
    /// `None` for `noop` too.
    pub program: Option<Program>,
    /// What it needs and nav lacks, such as "the `rest` executor". It is then always refused.
    pub lacks: Vec<String>,
    guards: Vec<Guard>,
    output: IndexMap<String, Expression>,
    prefill: IndexMap<String, Expression>,
    branches: Vec<(Guard, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    #[default]
    Agent,
    Human,
    Deterministic,
}

/// A `cli` executor.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    command: String,
    args: Vec<Argument>,
    env: Vec<(String, String)>,
    pub fails_on_non_zero: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Argument {
    Literal(String),
    Path(Path),
}

impl Workflow {
    /// One line of JSON, from which any later build can [`Self::restore`] the definition.
    pub fn copy(&self) -> serde_json::Result<String> {
        serde_json::to_string(&(&self.version, &self.source))
    }

    pub fn restore(id: &str, copy: &str) -> Result<Self, String> {
        let (version, source): (String, Node) =
            serde_json::from_str(copy).map_err(|error| error.to_string())?;
        read::copy(id, &version, &source)
    }

    /// The definition as written.
    pub fn definition(&self) -> Value {
        self.source.to_json()
    }

    /// Each with the name of its state, and its own.
    pub fn transitions(&self) -> impl Iterator<Item = (&str, &str, &Transition)> {
        self.states.iter().flat_map(|(from, state)| {
            state.transitions.iter().map(move |(name, it)| (from.as_str(), name.as_str(), it))
        })
    }

    pub fn transition(&self, state: &str, name: &str) -> Option<&Transition> {
        self.states.get(state)?.transitions.get(name)
    }

    /// The states that an instance can come to.
    fn reachable(&self) -> HashSet<&str> {
        let (mut reached, mut pending) = (HashSet::new(), vec![self.initial_state.as_str()]);
        while let Some(name) = pending.pop() {
            if let Some(state) =
                self.states.get(name).filter(|it| reached.insert(name) && !it.terminal)
            {
                pending.extend(state.transitions.values().flat_map(Transition::targets));
            }
        }
        reached
    }

    pub fn is_terminal(&self, state: &str) -> bool {
        self.states.get(state).is_some_and(|state| state.terminal)
    }
}

impl Transition {
    /// Each guard, in words.
    pub fn guards(&self) -> Vec<String> {
        self.guards.iter().map(Guard::to_string).collect()
    }

    /// Each branch's condition, in words, and its target.
    pub fn branches(&self) -> impl Iterator<Item = (String, &str)> {
        self.branches.iter().map(|(when, target)| (when.to_string(), target.as_str()))
    }

    fn targets(&self) -> impl Iterator<Item = &str> {
        self.branches.iter().map(|(_, target)| target.as_str()).chain([self.target.as_str()])
    }
}

impl Program {
    /// What `$.output` holds once it has run.
    pub const YIELDS: [&str; 6] = ["exitCode", "success", "stdout", "stderr", "json", "truncated"];

    /// Whether its command line is known only at a submit.
    pub fn reads_arguments(&self) -> bool {
        self.paths().any(|path| path.root == Root::Arguments)
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.args.iter().filter_map(|argument| match argument {
            Argument::Literal(_) => None,
            Argument::Path(path) => Some(path),
        })
    }
}

impl Actor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Human => "human",
            Self::Deterministic => "deterministic",
        }
    }
}

/// Whether `path`, within a set, is a file of workflows.
pub fn is_workflow_file(path: &str) -> bool {
    path.ends_with(".yaml") && path.rsplit('/').nth(1).is_none_or(|folder| folder == "workflows")
}
