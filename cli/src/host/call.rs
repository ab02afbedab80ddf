//! Works out what a tool call touches, in the same way for every agent.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use nav_engine::shell::{Acting, Command, Place, Script, Switch};
use nav_store::paths::{Located, Locator, entries};
use nav_store::workspace::canonical;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::patch;

/// The arguments in which the agents' own tools name files.
const PATH_ARGUMENTS: [&str; 4] = ["file_path", "notebook_path", "path", "include"];

/// Where a call acts and what it changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reach {
    pub dir: PathBuf,
    /// The change of branch that it makes there first.
    pub switch: Option<Switch>,
    /// Other worktrees of the clone that it enters, and other names by which it reaches a root.
    pub other_roots: BTreeSet<String>,
    pub written: Vec<Located>,
    /// What it would delete, move away or change the mode of, along with all that is inside.
    pub uprooted: Vec<PathBuf>,
}

impl Reach {
    pub fn within(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), ..Self::default() }
    }
}

/// Adds `command`, `url`, `paths` and `writes` to a payload that lacks them. Gives the parsed
/// command too, so that it is parsed once.
pub fn complete(
    payload: &mut Map<String, Value>,
    place: &Place,
    locator: &Locator<'_>,
) -> (Reach, Option<Script>) {
    for (tool, field) in [("bash", "command"), ("fetch", "url")] {
        let argument = payload.get("args").and_then(|args| args.get(field));
        if payload.get("tool").is_some_and(|own| own == tool)
            && payload.get(field).is_none_or(Value::is_null)
            && let Some(text) = argument.filter(|text| text.is_string()).cloned()
        {
            payload.insert(field.to_owned(), text);
        }
    }
    let command = payload.get("command").and_then(Value::as_str);
    let script = command.map(|command| Script::parse(command, place, &[]));
    let mut reach = match script.as_ref().and_then(Script::acting) {
        Some(Acting { dir, switch }) => Reach { switch, ..Reach::within(Path::new(dir)) },
        None => Reach::within(Path::new(&place.cwd)),
    };
    let mut named = named_by_payload(payload, place);
    if let Some(script) = &script {
        named.extend(
            script.files_on_disk(entries).into_iter().map(|file| (file.path, file.written)),
        );
        for command in script.commands() {
            let resolve =
                |path| Place { cwd: command.dir().to_owned(), ..place.clone() }.resolve(path);
            named.extend(patched_by(command).into_iter().map(|path| (resolve(path), true)));
            reach.uprooted.extend(uprooted_by(command).map(resolve).map(PathBuf::from));
        }
        let entered: BTreeSet<_> = script.commands().iter().map(Command::dir).collect();
        for dir in entered.into_iter().filter(|dir| place.relative(dir).is_none()) {
            let root = locator.root_of(Path::new(dir));
            reach.other_roots.extend(root.map(|root| root.to_string_lossy().into_owned()));
        }
    }

    let (mut paths, mut writes) = (BTreeSet::new(), BTreeSet::new());
    for (path, is_written) in named {
        for located in locator.locate(Path::new(&path)) {
            paths.insert(located.name());
            if is_written {
                reach.other_roots.extend(alias_of_root(Path::new(&path), &located));
                writes.insert(located.name());
                reach.written.push(located);
            }
        }
    }
    for (field, names) in [("paths", paths), ("writes", writes)] {
        // A mistyped field stays, so that the event's check reports it.
        if payload.get(field).is_none_or(|given| given.is_null() || given.is_array()) {
            payload.insert(field.to_owned(), names.into_iter().collect());
        }
    }
    (reach, script)
}

/// Absolute paths, each with whether it is written.
fn named_by_payload(payload: &Map<String, Value>, place: &Place) -> Vec<(String, bool)> {
    let tool = payload.get("tool").and_then(Value::as_str).unwrap_or_default();
    let args = payload.get("args").unwrap_or(&Value::Null);
    let mut named: Vec<(&str, bool)> = Vec::new();
    named.extend(strings(payload.get("paths")).map(|path| (path, false)));
    named.extend(strings(payload.get("writes")).map(|path| (path, true)));
    // An MCP tool's `path` may be on any machine.
    if !tool.starts_with("mcp__") {
        let given = PATH_ARGUMENTS.iter().flat_map(|key| strings(args.get(key)));
        named.extend(given.map(|path| (path, matches!(tool, "write" | "edit"))));
    }
    if tool == "edit" {
        named.extend(strings(args.get("command")).flat_map(patch::files).map(|path| (path, true)));
    }
    let named = named.into_iter().filter(|(path, _)| !path.is_empty());
    named.map(|(path, is_written)| (place.resolve(path), is_written)).collect()
}

/// A string, or the strings of an array.
fn strings(value: Option<&Value>) -> impl Iterator<Item = &str> {
    let items = value.and_then(Value::as_array).into_iter().flatten();
    value.into_iter().chain(items).filter_map(Value::as_str)
}

fn patched_by(command: &Command) -> Vec<&str> {
    let has = |words: &[&str]| command.arguments().any(|word| words.contains(&word));
    match command.program() {
        "apply_patch" | "applypatch" => {
            command.input().into_iter().chain(command.arguments()).flat_map(patch::files).collect()
        }
        "git" if !has(&["apply", "am"]) => Vec::new(),
        "git" | "patch" if !has(&["--check", "--stat", "--dry-run"]) => {
            patch::files_of_diff(command.input().unwrap_or_default()).collect()
        }
        _ => Vec::new(),
    }
}

/// The start of `named` that is the file's root under another name, as when a link leads to it.
fn alias_of_root(named: &Path, file: &Located) -> Option<String> {
    let root = file.root.as_deref().filter(|root| !named.starts_with(root))?;
    let depth = file.absolute.strip_prefix(root).ok()?.components().count();
    let alias = named.ancestors().nth(depth).filter(|alias| canonical(alias) == root)?;
    Some(alias.to_string_lossy().into_owned())
}

fn uprooted_by(command: &Command) -> impl Iterator<Item = &str> {
    let operands = || command.arguments().filter(|word| !word.starts_with('-'));
    let count = match command.program() {
        "rm" | "trash" | "chmod" | "chown" => usize::MAX,
        "mv" => operands().count().saturating_sub(1),
        _ => 0,
    };
    operands().take(count)
}
