//! Edits to the text of a flow. Each changes only its own lines, so comments and order survive.
//!
//! An edit may leave the flow invalid, as a node is before it is wired, but never unreadable.

mod document;
mod lines;
mod names;
mod nodes;
mod outline;
mod values;

use indexmap::IndexMap;
use serde::Deserialize;
use toml_edit::DocumentMut;

use self::document::Tree;
pub use self::outline::{Offer, Owner, in_scope, owner_spans, state_preview};
use crate::Catalogue;
use crate::definition::{self, Definition, Point, Source};
use crate::value::Scalar;

/// The id that stands for the trigger in wires and in the layout.
pub const TRIGGER: &str = "trigger";

/// Keys from the root of the file. After `node` comes a node's id.
pub type Path = Vec<String>;

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    /// Tables on the way are created. What is equal already is not touched.
    Set {
        path: Path,
        value: Literal,
    },
    /// Keeps `1.0` apart from `1`, which JSON's writers may not.
    SetConstant {
        name: String,
        value: Scalar,
    },
    /// A node goes with its wires and position, and a case or option with its wires.
    Remove {
        path: Path,
    },
    /// A node, alias, constant, variable, case or option is renamed wherever it is used.
    Rename {
        path: Path,
        to: String,
    },
    /// Swaps an entry with the one before it.
    Raise {
        path: Path,
    },
    /// Appends a node that has what its type needs. `kind` is a node type or the name of an action.
    AddNode {
        kind: String,
        at: Option<Point>,
        from: Option<Port>,
    },
    /// Gives an action, in a node or a fallback, the parameters of another and keeps its text.
    SetAction {
        path: Path,
        action: String,
    },
    Connect {
        from: Port,
        to: String,
    },
    Disconnect {
        from: Port,
        to: String,
    },
    Place {
        id: String,
        at: Point,
    },
}

/// The trigger has one port, whatever it is called.
#[derive(Clone, Debug, Deserialize)]
pub struct Port {
    pub node: String,
    pub port: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Literal {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(String),
    List(Vec<Literal>),
    Table(IndexMap<String, Literal>),
}

/// Why an edit was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

type Edited<T = ()> = Result<T, Refusal>;

fn refuse<T>(why: impl Into<String>) -> Edited<T> {
    Err(Refusal(why.into()))
}

/// `text` with all of `edits`, or why one of them cannot be made. The text must be normalised.
pub fn apply(text: &str, edits: &[Edit], catalogue: &Catalogue) -> Result<String, Refusal> {
    let (mut text, mut definition) = (text.to_owned(), read(text)?);
    // Positions depend on nothing that another position changes, and come by the dozen.
    let are_places =
        |a: &Edit, b: &Edit| matches!((a, b), (Edit::Place { .. }, Edit::Place { .. }));
    for step in edits.chunk_by(are_places) {
        let document: DocumentMut = text.parse().map_err(|error| Refusal(format!("{error}")))?;
        let before = document.to_string();
        let mut editor = Editor { tree: Tree(document), definition: &definition, catalogue };
        step.iter().try_for_each(|edit| editor.make(edit))?;
        text = lines::carry_over(&text, &before, editor.tree.0.to_string());
        let edited = read(&text)?;
        if let [Edit::Connect { .. } | Edit::AddNode { from: Some(_), .. }] = step {
            outline::check_new_wires(&definition, &edited, catalogue)?;
        }
        definition = edited;
    }
    Ok(text)
}

fn read(text: &str) -> Edited<Definition> {
    let source = Source::parse("", text).map_err(|diagnostic| Refusal(diagnostic.message))?;
    definition::read(&source).map_err(|problem| Refusal(problem.message))
}

struct Editor<'a> {
    tree: Tree,
    /// As it was before the edit.
    definition: &'a Definition,
    catalogue: &'a Catalogue,
}

impl Editor<'_> {
    fn make(&mut self, edit: &Edit) -> Edited {
        match edit {
            Edit::Set { path, value } => self.tree.set(&keys(path), value),
            Edit::SetConstant { name, value } => self.tree.set(&["constants", name], &value.into()),
            Edit::Remove { path } => self.remove(&keys(path)),
            Edit::Rename { path, to } => self.rename(&keys(path), to),
            Edit::Raise { path } => self.tree.raise(&keys(path)),
            Edit::AddNode { kind, at, from } => self.add_node(kind, *at, from.as_ref()),
            Edit::SetAction { path, action } => self.set_action(&keys(path), action),
            Edit::Connect { from, to } => self.connect(from, to),
            Edit::Disconnect { from, to } => self.disconnect(from, to),
            Edit::Place { id, at } => self.place(id, *at),
        }
    }
}

fn keys(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

impl Literal {
    fn table<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        Self::Table(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    fn strings(items: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::List(items.into_iter().map(|item| item.as_ref().into()).collect())
    }
}

impl From<&str> for Literal {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<&Scalar> for Literal {
    fn from(scalar: &Scalar) -> Self {
        match scalar {
            Scalar::Boolean(flag) => Self::Boolean(*flag),
            Scalar::Integer(number) => Self::Integer(*number),
            Scalar::Float(number) => Self::Float(*number),
            Scalar::String(text) => Self::String(text.clone()),
        }
    }
}
