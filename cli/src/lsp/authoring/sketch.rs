//! As much of a flow's definition as an outline shows, so that the compiler can say what is in scope.

use indexmap::IndexMap;
use nav_engine::definition::{
    Asks, Call, Case, Decision, Definition, Fallback, Header, Kind, Match, Node, Syntax, Threshold,
};
use nav_engine::value::Scalar;

use super::outline::Tree;

/// Far more than a flow may have. The work on references grows with the square of their number.
const MOST_NODES: usize = 256;

pub fn definition(root: &Tree) -> Definition {
    let nodes = root.get("node").entries().take(MOST_NODES);
    let flow = root.get("flow");
    Definition {
        flow: Header {
            version: 1,
            name: text(flow.get("name")),
            on: text(flow.get("on")),
            start: list(flow.get("start")),
            enabled: true,
            enforce: true,
            blocking: flow.get("blocking").text() == Some("true"),
            budget_ms: None,
            when: None,
            inputs: map(flow.get("inputs"), text),
        },
        constants: map(root.get("constants"), scalar),
        nodes: nodes.map(|(index, tree)| node(index, tree)).collect(),
        fallback: Fallback::default(),
        layout: IndexMap::new(),
    }
}

/// A node with no id yet goes by its index, which is no name. One with no type is a bare action.
fn node(index: &str, tree: &Tree) -> Node {
    let decision = |asks| {
        let instructions = text(tree.get("instructions"));
        Kind::Decision(Decision { instructions, state_template: None, asks })
    };
    let case = |_: &Tree| Case { syntax: Syntax::Glob, patterns: Vec::new(), except: Vec::new() };
    let kind = match tree.get("type").text().unwrap_or_default() {
        "noul" => decision(Asks::Noul { threshold: Threshold::Number(0.5) }),
        "choice" => decision(Asks::Choice { criteria: map(tree.get("criteria"), text) }),
        "score" => {
            decision(Asks::Score { levels: list(tree.get("levels")), at_least: String::new() })
        }
        "expression" => Kind::Expression {
            condition: text(tree.get("condition")),
            assign: map(tree.get("assign"), text),
        },
        "match" => Kind::Match(Match {
            input: text(tree.get("input")),
            cases: map(tree.get("cases"), case),
            wrappers: Vec::new(),
        }),
        _ => {
            let action = text(tree.get("action"));
            Kind::Action(Call { action, params: IndexMap::new(), old_spelling: false })
        }
    };
    Node {
        id: tree.get("id").text().unwrap_or(index).to_owned(),
        label: tree.get("label").text().map(str::to_owned),
        inputs: map(tree.get("inputs"), text),
        next: map(tree.get("next"), list),
        kind,
    }
}

fn text(tree: &Tree) -> String {
    tree.text().unwrap_or_default().to_owned()
}

fn list(tree: &Tree) -> Vec<String> {
    tree.texts().map(str::to_owned).collect()
}

fn map<T>(tree: &Tree, read: impl Fn(&Tree) -> T) -> IndexMap<String, T> {
    tree.entries().map(|(key, tree)| (key.to_owned(), read(tree))).collect()
}

fn scalar(tree: &Tree) -> Scalar {
    let bare = tree.value.as_ref().filter(|word| !word.is_quoted).map(|word| &word.text);
    let flag = || bare?.parse().ok().map(Scalar::Boolean);
    let integer = || bare?.parse().ok().map(Scalar::Integer);
    let float = || bare?.parse().ok().map(Scalar::Float);
    flag().or_else(integer).or_else(float).unwrap_or_else(|| Scalar::String(text(tree)))
}
