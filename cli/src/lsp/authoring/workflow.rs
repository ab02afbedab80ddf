//! The names that can stand at the cursor in a file of workflows.

use lsp_types::CompletionItemKind as Icon;
use serde_json::Value;

use super::name::{Cursor, Name, Slot};
use super::outline::{Role, Tree, Word};

const FIXED_PATHS: [(&str, &str); 12] = [
    ("$.context", "What `initialContext` and earlier outputs have stored."),
    ("$.arguments", "What the transition was submitted with."),
    ("$.workflow.input", "What the workflow was started with."),
    ("$.workflow.id", "The instance's id."),
    ("$.workflow.state", "The state that the instance is in."),
    ("$.output", "What the executor gave."),
    ("$.output.exitCode", "The program's exit code."),
    ("$.output.success", "Whether the program exited with 0."),
    ("$.output.stdout", "What the program printed."),
    ("$.output.stderr", "What the program printed as errors."),
    ("$.output.json", "What the program printed, read as JSON."),
    ("$.output.truncated", "Whether the program printed more than is kept."),
];

/// The keys that nav acts on. It only guides typing: the validator does not use it.
pub fn schema() -> Value {
    serde_json::from_str(include_str!("workflow.json")).unwrap_or_default()
}

/// `None` where the schema says all that there is to say.
pub fn slot(cursor: &Cursor<'_>) -> Option<Slot> {
    let path = cursor.path();
    let ["workflows", id, rest @ ..] = &path[..] else { return None };
    let workflow = cursor.root.at(&["workflows", id]);
    let span = cursor.part(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '$'));
    if cursor.text[span.clone()].starts_with('$') {
        return Some(Slot { span, names: paths(id, workflow, rest) });
    }
    let names_a_state = match cursor.is_on_key() {
        true => matches!(rest, ["states", _]),
        false => matches!(
            rest,
            ["initialState"]
                | ["states", _, "transitions", _, "target"]
                | ["states", _, "transitions", _, "branches", _, "target"]
        ),
    };
    let state = |(name, state): (&str, &Tree)| {
        let is_terminal = state.get("terminal").text() == Some("true");
        let about = ["goal", "description"].into_iter().find_map(|key| state.get(key).text());
        Name::new(name, Icon::Class, if is_terminal { "a terminal state" } else { "a state" })
            .about(about.unwrap_or_default())
            .declared(Role::Key, &["workflows", id, "states", name])
    };
    names_a_state.then(|| cursor.word(workflow.get("states").entries().map(state)))
}

/// Where `workflow` declares or names `state`.
pub fn mentions<'t>(workflow: &'t Tree, state: &str) -> Vec<&'t Word> {
    let states = workflow.get("states");
    let transitions = states.entries().flat_map(|(_, it)| it.get("transitions").children.values());
    let moves = transitions.flat_map(|it| it.get("branches").children.values().chain([it]));
    let uses = moves.map(|it| it.get("target")).chain([workflow.get("initialState")]);
    let words = uses.filter_map(|it| it.value.as_ref()).chain(&states.get(state).key);
    words.filter(|word| word.text == state).collect()
}

/// The paths that can be read at `within`, a path below the workflow.
fn paths(id: &str, workflow: &Tree, within: &[&str]) -> Vec<Name> {
    let mut names =
        Vec::from(FIXED_PATHS.map(|(root, about)| Name::new(root, Icon::Module, "").about(about)));
    let mut add = |root: &str, what: &str, table: &[&str]| {
        names.extend(workflow.at(table).entries().map(|(key, tree)| {
            Name::new(format!("{root}.{key}"), Icon::Field, what)
                .about(tree.get("description").text().unwrap_or_default())
                .declared(Role::Key, &[&["workflows", id], table, &[key]].concat())
        }));
    };
    add("$.context", "in the initial context", &["initialContext"]);
    add("$.workflow.input", "an input", &["inputSchema", "properties"]);
    for (state, tree) in workflow.get("states").entries() {
        for (name, _) in tree.get("transitions").entries() {
            let transition = ["states", state, "transitions", name];
            add("$.context", &format!("set by {name}"), &[&transition[..], &["output"]].concat());
            if within.starts_with(&transition) {
                let arguments = [&transition[..], &["inputSchema", "properties"]].concat();
                add("$.arguments", "an argument", &arguments);
            }
        }
    }
    names
}
