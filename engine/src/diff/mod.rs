//! What changes between two sets, by meaning.

mod cases;
mod flow;
mod strength;

use std::collections::BTreeSet;

use serde::Serialize;

use self::flow::Version;
use crate::catalogue::Catalogue;
use crate::set::{Set, flow_name};
use crate::workflow::{self, is_workflow_file};

/// What a change does to protection, most alarming first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Impact {
    Weakens,
    /// More leaves the machine, or more can be run.
    Widens,
    /// It decides when a verdict is given, and which way it leans cannot be told from the text.
    MayWeaken,
    Behaviour,
    None,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub impact: Impact,
    pub text: String,
}

impl Change {
    pub(crate) fn new(impact: Impact, text: impl Into<String>) -> Self {
        Self { impact, text: text.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Added,
    Removed,
    Changed,
}

impl Edit {
    pub(crate) fn of(path: &str, old: &Set, new: &Set) -> Self {
        match (old.files.contains_key(path), new.files.contains_key(path)) {
            (false, _) => Self::Added,
            (_, false) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

/// The changes to one flow, with its templates, to one workflow, or to one other file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub name: String,
    pub path: String,
    pub edit: Edit,
    /// Most alarming first, and never empty.
    pub changes: Vec<Change>,
}

/// `beneath` gives the layer, such as "global", of a flow that one of this name would hide.
pub fn between(
    old: &Set,
    new: &Set,
    catalogue: &Catalogue,
    beneath: &dyn Fn(&str) -> Option<&'static str>,
) -> Vec<Difference> {
    let templates: BTreeSet<String> =
        [old, new].into_iter().flat_map(Set::template_paths).collect();
    let paths: BTreeSet<&String> = old.files.keys().chain(new.files.keys()).collect();
    let mut differences = workflow::diff::between(old, new);
    for path in paths.into_iter().filter(|path| !is_workflow_file(path)) {
        let edit = Edit::of(path, old, new);
        let is_edited = old.files.get(path) != new.files.get(path);
        let mut changes = match flow_name(path) {
            Some(name) => flow_changes(name, old, new, catalogue),
            None if is_edited && !templates.contains(path) => {
                vec![Change::new(Impact::Behaviour, "its text differs; --text shows how")]
            }
            None => Vec::new(),
        };
        if let Some(layer) = flow_name(path).and_then(beneath) {
            changes.extend(match edit {
                Edit::Added => Some(Change::new(
                    Impact::Weakens,
                    format!("shadows the {layer} flow of this name"),
                )),
                Edit::Removed => Some(Change::new(
                    Impact::Behaviour,
                    format!("the {layer} flow of this name runs again"),
                )),
                Edit::Changed => None,
            });
        }
        if changes.is_empty() && is_edited && flow_name(path).is_some() {
            changes.push(Change::new(Impact::None, "only comments, labels or layout differ"));
        }
        if !changes.is_empty() {
            changes.sort_by_key(|change| change.impact);
            let name = flow_name(path).unwrap_or(path).to_owned();
            differences.push(Difference { name, path: path.clone(), edit, changes });
        }
    }
    differences.sort_by_key(|difference| difference.changes.first().map(|change| change.impact));
    differences
}

fn flow_changes(name: &str, old: &Set, new: &Set, catalogue: &Catalogue) -> Vec<Change> {
    let version = |set| Version::of(set, name, catalogue);
    let (before, after) = (version(old), version(new));
    let content =
        |set: &Set| set.member(name).and_then(|member| set.files.get(&member.path)).cloned();
    match (before, after) {
        (Some(before), Some(after)) => flow::changed(&before, &after),
        (None, Some(after)) => flow::added(&after),
        (Some(before), None) if new.member(name).is_none() => flow::removed(&before),
        (None, None) if content(old) == content(new) => Vec::new(),
        _ if new.member(name).is_none() => vec![Change::new(Impact::Behaviour, "it was not valid")],
        _ => vec![Change::new(Impact::MayWeaken, "it is not valid, so it cannot be compared")],
    }
}
