//! The catalogue's triggers, fields, inputs and actions as names, each with a line on what it means.

use lsp_types::CompletionItemKind as Icon;
use nav_engine::Catalogue;
use nav_engine::catalogue::{Action, ActionKind, Field, Trigger};

use super::name::Name;

const MEANINGS: &[(&str, &str)] = &[
    ("tool.pre_call", "Before a tool runs, in subagents too."),
    ("message.received", "A prompt has arrived."),
    ("turn.end", "The main agent has stopped."),
    ("save", "A file was saved in the editor."),
    ("idle", "Typing has paused after an edit."),
    ("diagnostics", "The editor's diagnostics for a file have changed."),
    ("conversation", "An agent's turn has ended while the editor is open."),
    ("deny", "Refuses the call. The model reads the note."),
    ("ask_captain", "Puts the call to the Captain, with the note."),
    ("no_objection", "Leaves the agent's own review in force."),
    ("inject_note", "Gives the model the text once, labelled as data from a flow."),
    ("wake", "Alerts the main agent and shows the note to the Captain, at most every 120 s."),
    ("log", "Appears in the record only."),
    ("remark", "Shows the text in the editor, at the changed lines."),
    (
        "event.tool",
        "`bash`, `write`, `edit`, `read`, `fetch`, `mcp__server__tool` or the tool's own name.",
    ),
    ("event.args", "The tool's input, unchanged. A match node can read `event.args.KEY`."),
    ("event.command", "The shell text."),
    ("event.url", "The address fetched."),
    ("event.paths", "Every file that the call names, relative to the workspace where inside it."),
    ("event.writes", "Those of `paths` that the call would create, change, move or delete."),
    ("event.text", "The prompt, or the agent's last message."),
    ("event.author", "`captain`, or `subagent` for a brief."),
    ("event.diff", "The change since the file was last saved, as a unified diff."),
    ("event.changed_lines", "The lines added and removed since the file was last saved."),
    ("event.called_for_help", "Whether a changed line holds a question for `@nav`."),
    ("call.branch", "The branch where the call acts; empty when detached."),
    ("call.protected", "What the call would change of nav's state or an agent's hook settings."),
    ("call.tracked", "Those of `event.writes` that exist in `HEAD`."),
    ("conversation.digest", "The last 8 prompts and replies, as text."),
    ("conversation.last_driver", "The Captain's newest prompt."),
    ("conversation.last_turns", "The last 8 prompts and replies, as `{author, text}` items."),
    ("editor.cursor", "`{uri, line, character}`, if the editor sends it."),
    ("editor.open_files", "The workspace's files that are open in the editor."),
    ("editor.selection", "The selected text, if the editor sends it."),
    ("intent.record", "What the Captain is working towards."),
    ("session.agent", "`main`, `plan`, or a subagent's type."),
    ("session.host", "`claude`, `codex`, `gemini`, `serve`, `lsp` or `workflow`."),
    ("session.id", "The session, as the agent names it."),
    ("session.model", "The model, as the agent names it."),
    ("session.workspace", "The workspace's path."),
    ("workflow.phases", "`workflow/state` for each workflow that is under way."),
    ("workspace.branch", "The workspace's branch; empty when detached."),
    ("workspace.dirty_files", "The paths that `git status` lists."),
    ("workspace.root", "The workspace's path."),
];

pub fn meaning(name: &str) -> &'static str {
    MEANINGS.iter().find(|(known, _)| *known == name).map_or("", |(_, meaning)| meaning)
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
