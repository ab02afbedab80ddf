//! Works out what a tool call touches, in the same way for every agent.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use nav_engine::shell::{Command, Place, Script};
use nav_store::paths::{Located, Locator, entries};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::patch;

/// The arguments in which the agents' own tools name files.
const PATH_ARGUMENTS: [&str; 4] = ["file_path", "notebook_path", "path", "include"];

/// Git commands that change nothing, and so do not say where a script acts.
const LOOKING: [&str; 7] = ["status", "log", "diff", "show", "rev-parse", "ls-files", "grep"];

/// Where a call acts and what it changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reach {
    pub dir: PathBuf,
    pub written: Vec<Located>,
    /// What it would delete, move away or change the mode of, along with all that is inside.
    pub uprooted: Vec<PathBuf>,
}

impl Reach {
    pub fn within(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), written: Vec::new(), uprooted: Vec::new() }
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
    let mut reach =
        Reach::within(Path::new(script.as_ref().and_then(acting_dir).unwrap_or(&place.cwd)));
    let mut named = named_by_payload(payload, place);
    if let Some(script) = &script {
        named.extend(
            script.files_on_disk(entries).into_iter().map(|file| (file.path, file.written)),
        );
        for command in script.commands() {
            let resolve =
                |path| Place { cwd: command.dir().to_owned(), ..place.clone() }.resolve(path);
            named.extend(patched_by(command).map(|path| (resolve(path), true)));
            reach.uprooted.extend(uprooted_by(command).map(resolve).map(PathBuf::from));
        }
    }

    let (mut paths, mut writes) = (BTreeSet::new(), BTreeSet::new());
    for (path, is_written) in named {
        for located in locator.locate(Path::new(&path)) {
            paths.insert(located.name());
            if is_written {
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

/// The directory of the last git command that changes something, or else of the last command.
fn acting_dir(script: &Script) -> Option<&str> {
    let git = || script.commands().iter().filter(|command| command.program() == "git");
    let changes = |command: &&Command| {
        let mut words = command.arguments().zip(std::iter::once("").chain(command.arguments()));
        let verb =
            words.find(|(word, last)| !word.starts_with('-') && !matches!(*last, "-C" | "-c"));
        verb.is_some_and(|(verb, _)| !LOOKING.contains(&verb))
    };
    git().rfind(changes).or(git().next_back()).or(script.commands().last()).map(Command::dir)
}

fn patched_by(command: &Command) -> impl Iterator<Item = &str> {
    let is_patch = matches!(command.program(), "apply_patch" | "applypatch");
    let patches = is_patch.then(|| command.input().into_iter().chain(command.arguments()));
    patches.into_iter().flatten().flat_map(patch::files)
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
