//! The names that can stand at the cursor in a flow.

use std::path::Path;

use lsp_types::CompletionItemKind as Icon;
use nav_engine::Catalogue;
use nav_engine::catalogue::{Action, ActionKind};
use nav_engine::definition::{Definition, Kind, Node, is_identifier};
use nav_engine::edit::{Offer, Owner, TRIGGER, in_scope};
use nav_engine::value::ValueType;

use super::name::{Cursor, Name, Slot};
use super::outline::{Role, Tree};
use super::{glossary, names_in, sketch};

/// The tables of a node whose keys are names that its author makes up, and what each key is.
const DECLARING: [(&str, &str); 3] =
    [("assign", "a variable"), ("cases", "a case"), ("criteria", "an option")];

const BUILT_IN_WORDS: [(&str, &str); 4] = [
    (
        "is_set",
        "`is_set(alias)`: whether the input is present. Any other use of an absent one fails.",
    ),
    ("if", "`if(condition, then, otherwise)`: only the chosen branch is worked out."),
    ("true", ""),
    ("false", ""),
];

/// The flow around the cursor, seen from the table whose `inputs` apply there.
struct Scope<'a> {
    catalogue: &'a Catalogue,
    definition: &'a Definition,
    root: &'a Tree,
    /// `flow`, `fallback`, or `node` and an index.
    owner: &'a [&'a str],
}

/// `None` where the schema says all that there is to say.
pub fn slot(cursor: &Cursor<'_>, file: &Path, catalogue: &Catalogue) -> Option<Slot> {
    let (path, definition) = (cursor.path(), sketch::definition(cursor.root));
    let (owner, rest) = path.split_at_checked(if path.first()? == &"node" { 2 } else { 1 })?;
    let scope = Scope { catalogue, definition: &definition, root: cursor.root, owner };
    // A fallback's actions are read as a node's is, below the keys that chain them.
    let chain = match (owner, rest) {
        (["fallback"], [key, links @ ..]) if *key != "inputs" => {
            1 + links.iter().take_while(|link| **link == "then").count()
        }
        _ => 0,
    };
    let (call, rest) = (cursor.root.at(&path[..owner.len() + chain]), &rest[chain..]);
    if cursor.is_on_key() {
        return Some(match (owner[0], rest) {
            ("constants", [_]) => cursor.word(scope.constants()),
            ("layout", [_]) => {
                let trigger = Name::new(TRIGGER, Icon::Event, "the trigger's card");
                cursor.word(scope.nodes(|_| true).chain([trigger]))
            }
            (_, ["inputs", _]) => cursor.word(scope.aliases()),
            ("node", ["next", _]) => cursor.word(scope.ports()),
            ("node", [table, _]) if DECLARING.iter().any(|(known, _)| known == table) => {
                cursor.word(scope.declared_in(table))
            }
            (_, ["params", _]) => {
                cursor.word(glossary::parameters(catalogue, call.get("action").text()))
            }
            _ => return None,
        });
    }
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    Some(match (owner[0], rest) {
        ("flow", ["on"]) => cursor.word(glossary::triggers(catalogue)),
        ("flow", ["name"]) => {
            cursor.word([Name::new(file.file_stem()?.to_str()?, Icon::File, "the file's name")])
        }
        ("flow", ["start", _]) => cursor.word(scope.nodes(|_| true)),
        ("node", ["id"]) => cursor.word(scope.nodes(|node| node.id == cursor.focus.word.text)),
        ("node", ["next", _, _]) => cursor.word(scope.targets()),
        (_, ["inputs", _]) => cursor.word(scope.references(|_| true)),
        ("node", ["threshold"]) => cursor.word(scope.references(|offer| {
            let is_number = offer.value_type.is_some_and(ValueType::is_numeric);
            is_number && offer.reference.starts_with("constant.")
        })),
        ("node", ["at_least"]) => {
            let level = |level| Name::new(level, Icon::EnumMember, "a level");
            cursor.word(call.get("levels").texts().map(level))
        }
        ("node", ["state_template"]) => cursor.word(templates(file.parent()?)),
        ("node", ["input"]) | (_, ["params", _, "ref"]) => cursor.word(scope.aliases()),
        ("node" | "fallback", ["action"]) => cursor.word(scope.actions()),
        ("flow", ["when"]) | ("node", ["condition"] | ["assign", _]) => {
            let words =
                BUILT_IN_WORDS.map(|(it, about)| Name::new(it, Icon::Keyword, "").about(about));
            let names = scope.aliases().chain(scope.declared_in("assign")).chain(words);
            Slot { span: cursor.part(is_in_name), names: names.collect() }
        }
        (_, ["params", _]) => {
            let span = cursor.part(is_in_name);
            // A doubled brace is a brace, and opens no placeholder.
            let before = cursor.text[cursor.focus.word.span.start..span.start].chars().rev();
            let is_placeholder = before.take_while(|c| *c == '{').count() % 2 == 1;
            Slot { span, names: scope.aliases().filter(|_| is_placeholder).collect() }
        }
        _ => return None,
    })
}

/// A node as others name it. `index` is its place in the file.
pub fn node_name(index: &str, node: &Node) -> Name {
    let about = match &node.kind {
        Kind::Decision(decision) => decision.instructions.clone(),
        Kind::Expression { condition, .. } => format!("`{condition}`"),
        Kind::Action(call) => format!("`{}`. {}", call.action, glossary::meaning(&call.action)),
        Kind::Match(matcher) => format!("Matches `{}`.", matcher.input),
    };
    let label = node.label.iter().map(|label| format!("{label}\n\n")).collect::<String>();
    Name::new(&node.id, Icon::Class, format!("{} node", node.type_name()))
        .about(format!("{label}{about}\n\nPorts: `{}`", node.ports().join("`, `")))
        .declared(Role::Value, &["node", index, "id"])
}

fn templates(folder: &Path) -> impl Iterator<Item = Name> {
    let names = names_in(folder, "").into_iter().filter(|name| !name.ends_with(".toml"));
    names.map(|name| Name::new(&name, Icon::File, "a template").in_file(&folder.join(name)))
}

impl Scope<'_> {
    /// Each with its key in the outline.
    fn indexed(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.root.get("node").entries().map(|(index, _)| index).zip(&self.definition.nodes)
    }

    fn node(&self) -> Option<&Node> {
        self.indexed().find(|(index, _)| self.owner == ["node", index]).map(|(_, node)| node)
    }

    fn nodes(&self, fits: impl Fn(&Node) -> bool) -> impl Iterator<Item = Name> {
        let nodes = self.indexed().filter(move |(_, node)| is_identifier(&node.id) && fits(node));
        nodes.map(|(index, node)| node_name(index, node))
    }

    fn has_type(&self) -> bool {
        let written = self.root.at(self.owner).get("type").text();
        self.node().is_some_and(|node| written == Some(node.type_name()))
    }

    /// An action leads only to actions.
    fn targets(&self) -> impl Iterator<Item = Name> {
        let own = self.node();
        let is_action = self.has_type() && own.and_then(Node::call).is_some();
        self.nodes(move |node| {
            own.is_none_or(|own| own.id != node.id) && (!is_action || node.call().is_some())
        })
    }

    fn ports(&self) -> Vec<Name> {
        let ports = self.node().filter(|_| self.has_type()).map(Node::ports).unwrap_or_default();
        let declared: Vec<_> =
            self.declared_in("cases").chain(self.declared_in("criteria")).collect();
        let port = |port| {
            let own = declared.iter().find(|name| name.text == port).cloned();
            own.unwrap_or_else(|| Name::new(port, Icon::EnumMember, "a port"))
        };
        ports.into_iter().map(port).collect()
    }

    fn declared_in(&self, table: &str) -> impl Iterator<Item = Name> {
        let found = DECLARING.iter().find(|(known, _)| *known == table);
        found.into_iter().flat_map(move |&(table, what)| {
            self.root.at(self.owner).get(table).entries().map(move |(key, tree)| {
                Name::new(key, Icon::Variable, what)
                    .about(tree.text().unwrap_or_default())
                    .declared(Role::Key, &[self.owner, &[table, key]].concat())
            })
        })
    }

    fn constants(&self) -> impl Iterator<Item = Name> {
        self.definition.constants.iter().map(|(name, value)| {
            Name::new(name, Icon::Constant, value.value_type().to_string())
                .about(format!("`{name} = {value}`"))
                .declared(Role::Key, &["constants", name])
        })
    }

    fn offers(&self) -> Vec<Offer> {
        let owner = self.node().map_or(Owner::Flow, |node| Owner::Node(&node.id));
        in_scope(self.definition, self.catalogue, owner)
    }

    fn references(&self, fits: impl Fn(&Offer) -> bool) -> Vec<Name> {
        self.offers().iter().filter(|offer| fits(offer)).map(|it| self.reference(it)).collect()
    }

    /// A reference leads to the constant or the node that it reads.
    fn reference(&self, Offer { reference, value_type }: &Offer) -> Name {
        let detail = value_type.map(|it| it.to_string()).unwrap_or_default();
        let own = Name::new(reference, Icon::Reference, detail).about(glossary::meaning(reference));
        let mut parts = reference.split('.');
        let source = match (parts.next(), parts.next()) {
            (Some("constant"), Some(name)) => self.constants().find(|it| it.text == name),
            (Some("answer" | "result" | "variable"), Some(id)) => {
                self.nodes(|it| it.id == id).next()
            }
            _ => None,
        };
        match source {
            Some(Name { about, declared, .. }) => Name { about, declared, ..own },
            None => own,
        }
    }

    fn aliases(&self) -> impl Iterator<Item = Name> {
        let offers = self.offers();
        let inputs = self.root.at(self.owner).get("inputs").entries();
        let declared = inputs.map(move |(alias, tree)| {
            let reference = tree.text().unwrap_or_default();
            let offer = offers.iter().find(|offer| offer.reference == reference);
            let (detail, about) =
                offer.map(|it| self.reference(it)).map(|it| (it.detail, it.about)).unzip();
            Name::new(alias, Icon::Variable, detail.unwrap_or_default())
                .about(format!("`{reference}`\n\n{}", about.unwrap_or_default()))
                .declared(Role::Key, &[self.owner, &["inputs", alias]].concat())
        });
        let of_failure = ["failure_kind", "failure_message"].into_iter();
        let of_failure = of_failure.filter(|_| self.owner == ["fallback"]);
        declared.chain(of_failure.map(|it| Name::new(it, Icon::Variable, "a string")))
    }

    /// Until the trigger is known, any action may be meant.
    fn actions(&self) -> impl Iterator<Item = Name> {
        let flow = &self.definition.flow;
        let is_allowed = |action: &&Action| {
            self.catalogue.trigger(&flow.on).is_none() || action.allowed_triggers.contains(&flow.on)
        };
        self.catalogue.actions.iter().filter(is_allowed).map(|action| {
            let mut name = glossary::action(action);
            if action.kind == ActionKind::Verdict && !flow.blocking {
                name.detail += ", which needs `blocking = true`";
            }
            name
        })
    }
}
