//! What changes between two versions of a set's workflows, by meaning.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Actor, Transition, Workflow, is_workflow_file};
use crate::Set;
use crate::diff::{Change, Difference, Edit, Impact};

/// One for each workflow that differs, and for each edited file in which none does.
pub(crate) fn between(old: &Set, new: &Set) -> Vec<Difference> {
    let (before, after) = (by_id(old), by_id(new));
    let is_faulted = |path: &str| new.diagnostics.iter().any(|fault| fault.file == path);
    let (mut differences, mut explained) = (Vec::new(), BTreeSet::new());
    for id in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (was, is) = (before.get(id).copied(), after.get(id).copied());
        let (workflow, edit, mut changes) = match (was, is) {
            (Some(was), Some(is)) => (is, Edit::Changed, changed(was, is)),
            (None, Some(is)) => {
                let text = format!("a workflow with the states `{}`", names(is).join("`, `"));
                (is, Edit::Added, vec![Change::new(Impact::Behaviour, text)])
            }
            (Some(was), None) if !is_faulted(&was.path) => {
                let text = "it can no longer be started, so flows that match its phases go quiet";
                (was, Edit::Removed, vec![Change::new(Impact::Weakens, text)])
            }
            _ => continue,
        };
        changes.extend(is.into_iter().flat_map(|is| new_commands(was, is)));
        if !changes.is_empty() {
            changes.sort_by_key(|change| change.impact);
            explained.extend(was.into_iter().chain(is).map(|it| &it.path));
            let (name, path) = (workflow.id.clone(), workflow.path.clone());
            differences.push(Difference { name, path, edit, changes });
        }
    }
    let paths = old.files.keys().chain(new.files.keys()).filter(|path| is_workflow_file(path));
    for path in paths.collect::<BTreeSet<_>>() {
        let change = match old.files.get(path) == new.files.get(path) {
            false if is_faulted(path) => {
                Change::new(Impact::MayWeaken, "it is not valid, so it cannot be compared")
            }
            false if !explained.contains(path) => {
                Change::new(Impact::None, "only comments, layout or unread keys differ")
            }
            _ => continue,
        };
        let (name, path, edit) = (path.clone(), path.clone(), Edit::of(path, old, new));
        differences.push(Difference { name, path, edit, changes: vec![change] });
    }
    differences
}

/// Calls out each added workflow that hides one of the `global` set.
pub fn note_shadows(differences: &mut [Difference], global: &Set) {
    for added in differences.iter_mut().filter(|it| it.edit == Edit::Added) {
        if is_workflow_file(&added.path) && global.workflow(&added.name).is_some() {
            let change = Change::new(Impact::Weakens, "shadows the global workflow of this name");
            added.changes.insert(0, change);
        }
    }
}

fn by_id(set: &Set) -> BTreeMap<&str, &Workflow> {
    set.workflows.iter().map(|workflow| (workflow.id.as_str(), workflow)).collect()
}

fn names(workflow: &Workflow) -> Vec<&str> {
    workflow.states.keys().map(String::as_str).collect()
}

/// A command also counts as new if its transition was always refused, could not be reached, or had
/// another actor.
fn new_commands(old: Option<&Workflow>, new: &Workflow) -> Vec<Change> {
    let (before, after) = (old.map(Workflow::reachable).unwrap_or_default(), new.reachable());
    let runnable = new.transitions().filter(|(.., it)| it.lacks.is_empty());
    let changes = runnable.filter_map(|(state, name, is)| {
        let program = is.program.as_ref()?.to_string();
        let could_run = old.and_then(|old| old.transition(state, name)).is_some_and(|was| {
            was.program.as_ref().is_some_and(|it| it.to_string() == program)
                && was.lacks.is_empty()
                && was.actor == is.actor
                && (before.contains(state) || !after.contains(state))
        });
        let unasked = if is.actor == Actor::Deterministic { ", unasked" } else { "" };
        let text = format!("`{state}.{name}` can run `{program}`{unasked}");
        (!could_run).then(|| Change::new(Impact::Widens, text))
    });
    changes.collect()
}

fn changed(old: &Workflow, new: &Workflow) -> Vec<Change> {
    let (before, after) = (old.definition(), new.definition());
    let mut changes = keys_changed("", &before, &after, &["states"]);
    let mut say = |impact, text: String| changes.push(Change::new(impact, text));
    for state in old.states.keys().filter(|state| !new.states.contains_key(*state)) {
        say(
            Impact::Weakens,
            format!("the state `{state}` is gone, so flows that match it go quiet"),
        );
    }
    for state in new.states.keys().filter(|state| !old.states.contains_key(*state)) {
        say(Impact::Behaviour, format!("the state `{state}` is new"));
    }
    for (state, name, _) in old.transitions().filter(|(at, it, _)| new.transition(at, it).is_none())
    {
        say(Impact::Behaviour, format!("the transition `{state}.{name}` is gone"));
    }
    for state in new.states.keys().filter(|state| old.states.contains_key(*state)) {
        let [was, is] = [&before, &after].map(|it| &it["states"][state]);
        changes.extend(keys_changed(&format!("{state}."), was, is, &["transitions"]));
    }
    for (state, name, is) in new.transitions() {
        let at = format!("{state}.{name}");
        let Some(was) = old.transition(state, name) else {
            let text = format!("the transition `{at}` is new, and leads to `{}`", is.target);
            changes.push(Change::new(Impact::MayWeaken, text));
            continue;
        };
        changes.extend(checks_changed(&at, was, is));
        let [was, is] = [&before, &after].map(|it| &it["states"][state]["transitions"][name]);
        changes.extend(keys_changed(&format!("{at}."), was, is, &["guards", "actor", "executor"]));
    }
    changes
}

fn checks_changed(at: &str, old: &Transition, new: &Transition) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut say =
        |impact, text: String| changes.push(Change::new(impact, format!("`{at}` {text}")));
    let [before, after] = [old, new].map(|it| BTreeSet::from_iter(it.guards()));
    before
        .difference(&after)
        .for_each(|it| say(Impact::Weakens, format!("loses the guard `{it}`")));
    after
        .difference(&before)
        .for_each(|it| say(Impact::Behaviour, format!("gains the guard `{it}`")));
    match (old.actor, new.actor) {
        (was, is) if was == is => {}
        (Actor::Human, _) => say(Impact::Weakens, "no longer needs a person".to_owned()),
        (_, is) => say(Impact::Behaviour, format!("now has the actor `{}`", is.name())),
    }
    match (&old.program, &new.program) {
        (Some(was), is) if is.as_ref().is_none_or(|is| is.to_string() != was.to_string()) => {
            say(Impact::MayWeaken, format!("no longer runs `{was}`"));
        }
        (Some(was), Some(is)) if was.fails_on_non_zero != is.fails_on_non_zero => {
            match is.fails_on_non_zero {
                true => say(Impact::Behaviour, format!("now fails when `{is}` does")),
                false => say(Impact::Weakens, format!("no longer fails when `{is}` does")),
            }
        }
        _ => {}
    }
    match (old.lacks.is_empty(), new.lacks.is_empty()) {
        (false, true) => {
            say(Impact::MayWeaken, "was always refused, and can now be taken".to_owned())
        }
        (true, false) => say(Impact::Behaviour, "is now always refused".to_owned()),
        _ => {}
    }
    changes
}

/// The keys of a map that differ, but for those that are `told` of elsewhere.
fn keys_changed(at: &str, old: &Value, new: &Value, told: &[&str]) -> Vec<Change> {
    let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
    let keys: BTreeSet<&str> = keys.map(String::as_str).filter(|key| !told.contains(key)).collect();
    let change = |key: &str| {
        let impact = match key {
            "goal" | "guidance" | "title" | "description" | "tags" | "aliases" | "prefill"
            | "linkFilter" => Impact::Behaviour,
            _ => Impact::MayWeaken,
        };
        let text = match (&old[key], &new[key]) {
            (was, Value::Null) => format!("`{at}{key}` is removed; it was {was}"),
            (Value::Null, is) => format!("`{at}{key}` is set to {is}"),
            (was, is) => format!("`{at}{key}` goes from {was} to {is}"),
        };
        Change::new(impact, text)
    };
    keys.into_iter().filter(|key| old[key] != new[key]).map(change).collect()
}
