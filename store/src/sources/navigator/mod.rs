//! Navigator's settings: `.nav-config.json`, which is part of a workspace's set, and the Captain's
//! own `.nav-config.local.json` over it.
//!
//! A reload keeps only the keys that differ from their defaults, so that events have little to read.

mod check;
mod config;

use nav_engine::diagnostic::Code;
use nav_engine::{Diagnostic, Files, Set};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) use self::check::Checked;
pub use self::config::*;
use super::selection::Selection;
use super::source::{Disk, Source};
use crate::Workspace;
use crate::git::Repository;
use crate::workspace::Kind;

pub const CONFIG: &str = ".agent/.nav-config.json";
pub const LOCAL_CONFIG: &str = ".agent/.nav-config.local.json";

/// A config that is not parsed yet: JSON that has been checked, each layer overriding the last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layers(pub(crate) Vec<String>);

impl Layers {
    pub fn config(&self) -> Config {
        let mut all = Value::Null;
        for layer in &self.0 {
            merge(&mut all, serde_json::from_str(layer).unwrap_or_default());
        }
        serde_json::from_value(all).unwrap_or_default()
    }
}

impl Config {
    /// What a set says, without the local file. A key that is not valid keeps its default. `None` if
    /// the set has no config.
    pub fn of_files(files: &Files) -> Option<Self> {
        Some(Layers(vec![settings(files)?]).config())
    }
}

/// What a compiled set carries of its config.
pub(crate) fn settings(files: &Files) -> Option<String> {
    Some(Checked::of(CONFIG, files.get(CONFIG)?).without_defaults().to_string())
}

fn merge(under: &mut Value, over: Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.into_iter()
                .for_each(|(key, value)| merge(under.entry(key).or_insert(Value::Null), value));
        }
        (under, over) => *under = over,
    }
}

/// The local file of a workspace. It needs no trust, so it must not be able to come with a pull.
#[derive(Debug, Default)]
pub struct Local {
    /// The file alone, with its mistakes and warnings.
    pub set: Set,
    /// Its valid keys. `None` if there are none, or the file does not count.
    pub(crate) settings: Option<String>,
}

impl Local {
    /// It counts only beside a set that holds a config.
    pub fn read(workspace: &Workspace, beside: &Set) -> Self {
        let (disk, mut local) = (Disk::strict(&workspace.root), Self::default());
        if !beside.files.contains_key(CONFIG) || disk.kind(LOCAL_CONFIG).is_none() {
            return local;
        }
        if let Some(why) = why_ignored(workspace) {
            let message = format!("is not read: {why}");
            local.set.warnings.push(Diagnostic::in_file(LOCAL_CONFIG, Code::Unsupported, message));
            return local;
        }
        let mut selection = Selection::new(&disk);
        selection.add_if_present(LOCAL_CONFIG);
        let saved = selection.finish(&workspace.root);
        local.set.diagnostics = saved.refused;
        if let Some(bytes) = saved.files.get(LOCAL_CONFIG) {
            let checked = Checked::of(LOCAL_CONFIG, bytes);
            local.settings = Some(checked.known.to_string()).filter(|known| known != "{}");
            checked.report(&mut local.set);
        }
        local.set.files = saved.files;
        local
    }
}

fn why_ignored(workspace: &Workspace) -> Option<String> {
    if workspace.kind == Kind::Folder {
        return None;
    }
    let (folder, name) = LOCAL_CONFIG.split_once('/')?;
    let names = Repository::open(workspace)
        .and_then(|repository| Ok(repository.staged()?.names(folder)))
        .map_err(|error| error.to_string())
        .and_then(|names| names.map_err(|error| error.to_string()));
    match names {
        // Where the file system ignores case, any spelling is this file.
        Ok(names) => names.iter().any(|other| other.eq_ignore_ascii_case(name)).then(|| {
            format!("git tracks it; run `git rm --cached {LOCAL_CONFIG}` and add it to .gitignore")
        }),
        Err(error) => Some(format!("whether git tracks it is unknown ({error})")),
    }
}
