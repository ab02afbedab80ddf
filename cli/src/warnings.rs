//! Things in files that are no error, but would make somebody rely on a flow in vain.

use std::path::{Path, PathBuf};

use nav_engine::Set;
use nav_store::sources::{GLOBAL_FLOWS, WORKSPACE_FLOWS};
use nav_store::strays;

use crate::context::Context;

pub struct Warning {
    pub path: PathBuf,
    /// Its kind, for tools that group findings.
    pub code: &'static str,
    /// Completes "PATH …".
    pub predicate: String,
}

impl Warning {
    pub fn text(&self, context: &Context) -> String {
        format!("{} {}", context.shown(&self.path), self.predicate)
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
    warnings.extend(old_spellings(root, saved).chain(old_spellings(config, global)));
    warnings
}

/// For each of `strays`, which belong in `folder`.
pub fn unread(context: &Context, strays: Vec<PathBuf>, folder: &Path) -> Vec<Warning> {
    let predicate = format!("is not read: flows are {}/NAME.toml", context.shown(folder));
    let warn = |path| Warning { path, code: "not_read", predicate: predicate.clone() };
    strays.into_iter().map(warn).collect()
}

pub fn old_spellings(base: &Path, set: &Set) -> impl Iterator<Item = Warning> {
    let members = set.members.iter().filter(|member| {
        let mut calls = member.definition.iter().flat_map(|definition| definition.calls());
        calls.any(|call| call.old_spelling)
    });
    members.map(|member| Warning {
        path: base.join(&member.path),
        code: "deprecated",
        predicate: "has an old spelling: `ask_driver` is deprecated; write `ask_captain`"
            .to_owned(),
    })
}
