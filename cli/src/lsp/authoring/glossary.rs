//! The catalogue's triggers, fields, inputs and actions as names, each with a line on what it means.

use std::collections::HashMap;
use std::sync::LazyLock;

use lsp_types::CompletionItemKind as Icon;
use nav_engine::Catalogue;
use nav_engine::catalogue::{Action, ActionKind, Field, Trigger};

use super::name::Name;

/// Its tables are the one place that says what each name means.
const REFERENCE: &str = include_str!("../../../../docs/catalogue.md");

/// For names that share a row there, or have none.
const FURTHER: &[(&str, &str)] = &[
    ("save", "A file was saved in the editor."),
    ("idle", "Typing has paused after an edit."),
    ("diagnostics", "The editor's diagnostics for a file have changed."),
    ("conversation", "An agent's turn has ended while the editor is open."),
    ("remark", "Shows the text in the editor, at the changed lines."),
    ("event.text", "The prompt, or the agent's last message."),
    ("event.diff", "The change since the file was last saved, as a unified diff."),
    ("event.changed_lines", "The lines added and removed since the file was last saved."),
    ("event.called_for_help", "Whether a changed line holds a question for `@nav`."),
    ("editor.cursor", "`{uri, line, character}`, if the editor sends it."),
    ("editor.open_files", "The workspace's files that are open in the editor."),
    ("editor.selection", "The selected text, if the editor sends it."),
];

/// Empty for a name that nothing describes. A field goes by its reference, such as `event.tool`.
pub fn meaning(name: &str) -> &'static str {
    static MEANINGS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
        let further = FURTHER.iter().map(|&(name, meaning)| (name.to_owned(), meaning.to_owned()));
        REFERENCE.split("\n\n").flat_map(rows).chain(further).collect()
    });
    let of_family = || MEANINGS.get(&format!("{}.KEY", name.split_once('.')?.0));
    MEANINGS.get(name).or_else(of_family).map_or("", String::as_str)
}

/// Each name in the first column of a table, with what its row says of it.
fn rows(table: &str) -> Vec<(String, String)> {
    let prefix = if table.starts_with("| Field") { "event." } else { "" };
    let mut found = Vec::new();
    for row in table.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.trim_matches('|').split('|').map(str::trim).collect();
        let said = if table.starts_with("| Trigger") { cells.get(1) } else { cells.last() };
        let said = without_links(said.copied().unwrap_or_default());
        let mut family = "";
        for name in cells[0].split('`').skip(1).step_by(2) {
            // `loop.goal`, `.phase` names two of one family.
            let own = if name.starts_with('.') { family } else { prefix };
            found.push((format!("{own}{name}"), said.clone()));
            family = name.split('.').next().filter(|it| !it.is_empty()).unwrap_or(family);
        }
    }
    found
}

fn without_links(text: &str) -> String {
    let mut parts = text.split("](");
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| part.split_once(')').map_or(part, |(_, after)| after));
    [first].into_iter().chain(rest).collect::<String>().replace('[', "")
}

pub fn triggers(catalogue: &Catalogue) -> impl Iterator<Item = Name> {
    catalogue.triggers.iter().map(|Trigger { name, can_block, payload_fields, .. }| {
        let detail = if *can_block { "a trigger that can block" } else { "a trigger" };
        Name::new(name, Icon::Event, detail).about(with_fields(name, "Fields", payload_fields))
    })
}

pub fn action(Action { name, kind, params, .. }: &Action) -> Name {
    let detail = if *kind == ActionKind::Verdict { "a verdict" } else { "an effect" };
    Name::new(name, Icon::Function, detail).about(with_fields(name, "Parameters", params))
}

/// The parameters of the action called `action`.
pub fn parameters<'c>(
    catalogue: &'c Catalogue,
    action: Option<&str>,
) -> impl Iterator<Item = Name> + use<'c> {
    let action = action.and_then(|action| catalogue.action(action));
    action
        .into_iter()
        .flat_map(|it| it.params.iter().map(|param| field(param).about(meaning(&it.name))))
}

pub fn field(Field { name, value_type, required }: &Field) -> Name {
    Name::new(
        name,
        Icon::Field,
        format!("{value_type}{}", if *required { "" } else { ", optional" }),
    )
}

fn with_fields(name: &str, heading: &str, fields: &[Field]) -> String {
    let spelt = |it: &Field| format!("`{}`{}", it.name, if it.required { "" } else { "?" });
    match fields.iter().map(spelt).collect::<Vec<_>>().join(", ") {
        list if list.is_empty() => meaning(name).to_owned(),
        list => format!("{}\n\n{heading}: {list}", meaning(name)),
    }
}
