//! Things in files that are no error, but would make somebody rely on a flow in vain.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use nav_engine::Set;
use nav_engine::definition::Kind;
use nav_engine::workflow::is_workflow_file;
use nav_engine::workflow::phases::Phases;
use nav_store::sources::navigator::Local;
use nav_store::sources::{GLOBAL_FLOWS, WORKSPACE_FLOWS};
use nav_store::strays;

use crate::context::Context;

const PHASES: &str = "workflow.phases";

pub struct Warning {
    pub path: PathBuf,
    /// Its kind, for tools that group findings.
    pub code: String,
    /// Its line and column.
    pub start: Option<(usize, usize)>,
    /// Completes "PATH …".
    pub predicate: String,
}

impl Warning {
    pub fn text(&self, context: &Context) -> String {
        let start = self.start.map(|(line, column)| format!(":{line}:{column}:"));
        format!("{}{} {}", context.shown(&self.path), start.unwrap_or_default(), self.predicate)
    }
}

/// For the workspace's saved set and the global one.
pub fn of_saved(context: &Context, saved: &Set, global: &Set) -> Vec<Warning> {
    let (root, config) = (&context.workspace().root, context.global_base());
    let strays = strays::in_workspace(root, &context.dir, &saved.files);
    let mut warnings = unread(context, strays, &root.join(WORKSPACE_FLOWS));
    if context.home().is_some() {
        let strays = strays::under(config, &global.files);
        warnings.extend(unread(context, strays, &config.join(GLOBAL_FLOWS)));
    }
    let local = Local::read(context.workspace(), saved).set;
    warnings.extend(of_set(root, saved).chain(of_set(root, &local)).chain(of_set(config, global)));
    for (base, set) in [(root.as_path(), saved), (config, global)] {
        warnings.extend(unknown_phases(base, set, &[saved, global]));
    }
    warnings
}

/// For the patterns on `workflow.phases` in `set` that match no phase of the workflows in `known`.
pub fn unknown_phases(base: &Path, set: &Set, known: &[&Set]) -> Vec<Warning> {
    // The phases of a workflow that is not valid are not known, and it has its own errors.
    if known.iter().flat_map(|set| &set.diagnostics).any(|it| is_workflow_file(&it.file)) {
        return Vec::new();
    }
    let (phases, mut warnings) =
        (Phases::of(known.iter().flat_map(|it| &it.workflows)), Vec::new());
    for member in &set.members {
        let enabled = member.definition.iter().filter(|definition| definition.flow.enabled);
        for node in enabled.flat_map(|definition| &definition.nodes) {
            let Kind::Match(matcher) = &node.kind else { continue };
            if node.inputs.get(&matcher.input).is_none_or(|reference| reference != PHASES) {
                continue;
            }
            for case in matcher.cases.values() {
                warnings.extend(case.patterns.iter().chain(&case.except).filter_map(|pattern| {
                    let (why, id) = (phases.miss(case.syntax, pattern)?, &node.id);
                    Some(Warning {
                        path: base.join(&member.path),
                        code: "unknown_phase".into(),
                        start: None,
                        predicate: format!("has `{pattern}` in the node `{id}`, which matches no phase of any workflow: {why}"),
                    })
                }));
            }
        }
    }
    warnings
}

/// For each of `strays`, which belong in `folder`.
pub fn unread(context: &Context, strays: Vec<PathBuf>, folder: &Path) -> Vec<Warning> {
    let predicate = format!("is not read: flows are {}/NAME.toml", context.shown(folder));
    let workflows = context.shown(&folder.with_file_name("workflows"));
    let warn = |path: PathBuf| {
        let is_yaml =
            |it: &OsStr| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml");
        let predicate = match path.extension().is_some_and(is_yaml) {
            true => format!("is not read: workflows are {workflows}/NAME.yaml"),
            false => predicate.clone(),
        };
        Warning { path, code: "not_read".into(), start: None, predicate }
    };
    strays.into_iter().map(warn).collect()
}

/// For what the files of a set say.
pub fn of_set(base: &Path, set: &Set) -> impl Iterator<Item = Warning> {
    let in_workflows = set.warnings.iter().map(|warning| Warning {
        path: base.join(&warning.file),
        code: warning.code.to_string(),
        start: warning.line.zip(warning.column),
        predicate: warning.message.clone(),
    });
    old_spellings(base, set).chain(in_workflows)
}

fn old_spellings(base: &Path, set: &Set) -> impl Iterator<Item = Warning> {
    let members = set.members.iter().filter(|member| {
        let mut calls = member.definition.iter().flat_map(|definition| definition.calls());
        calls.any(|call| call.old_spelling)
    });
    members.map(|member| Warning {
        path: base.join(&member.path),
        code: "deprecated".into(),
        start: None,
        predicate: "has an old spelling: `ask_driver` is deprecated; write `ask_captain`"
            .to_owned(),
    })
}
