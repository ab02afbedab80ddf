//! Gathers what it takes to say whether a workspace's set may run.

use std::collections::BTreeSet;

use jiff::Timestamp;
use nav_engine::set::flow_name;
use nav_engine::workflow::is_workflow_file;
use nav_engine::{Files, Set};
use nav_trust::{Approvals, Candidate, Digest, Judgement, Manifest};

use super::State;
use crate::Workspace;
use crate::sources::signatures;

/// A set for a workspace, and what it would run in place of and beside.
#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    pub workspace: &'a Workspace,
    pub files: &'a Files,
    pub global: &'a Files,
    /// The set that runs there, if any, with its digest unless that is lost.
    pub running: Option<Option<Digest>>,
}

impl Proposal<'_> {
    /// The signatures are those saved in the workspace. They can vouch only for the very bytes
    /// that their manifest lists, so it does not matter that they are read later than the set.
    pub fn judge(self, state: Option<&State>, approvals: &Approvals) -> Judgement {
        let Workspace { root, clone, .. } = self.workspace;
        let bundle = signatures::saved(root);
        let with_workflows = bundle.is_some() && self.global.keys().any(|it| is_workflow_file(it));
        let global = names(self.global, with_workflows);
        let mut shadowed: Vec<_> =
            names(self.files, with_workflows).intersection(&global).cloned().collect();
        for known in self.running.flatten().into_iter().chain(approvals.last(root, clone)) {
            if let Some(state) = state.filter(|_| bundle.is_some() && !shadowed.is_empty()) {
                let earlier = names(&state.source(known).unwrap_or_default(), with_workflows);
                shadowed.retain(|name| !earlier.contains(name));
            }
        }
        let candidate = Candidate {
            worktree: root,
            clone,
            manifest: &Manifest::of(self.files),
            replaces: self.running.is_some(),
            bundle: bundle.as_ref(),
            newly_shadowed: shadowed,
        };
        approvals.judge(candidate, Timestamp::now())
    }
}

/// The flows and, if they are worth parsing, the workflows.
fn names(files: &Files, with_workflows: bool) -> BTreeSet<String> {
    let flows = files.keys().filter_map(|path| flow_name(path)).map(str::to_owned);
    let set = if with_workflows { Set::load_workflows(files.clone()) } else { Set::default() };
    flows.chain(set.workflows.iter().map(|it| format!("workflow {}", it.id))).collect()
}
