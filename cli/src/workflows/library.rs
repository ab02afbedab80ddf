//! The workflows that run in one place, all from one generation.

use std::path::Path;
use std::sync::OnceLock;

use nav_engine::workflow::search::Index;
use nav_engine::workflow::{Reason, Rejection, Workflow};
use nav_engine::{Files, Set, suggest};
use nav_store::Workspace;
use nav_store::instances::{Instance, Instances};
use nav_store::state::Layer;
use nav_trust::Manifest;

use super::unreadable;
use crate::error::cure;
use crate::host::{self, Site};
use crate::survey;

pub struct Library {
    pub site: Site,
    /// Why workflows that should be here may not be.
    pub(super) damage: Option<Rejection>,
    /// By id, each with whether it is global. A workspace's comes before a global one of its id.
    workflows: Vec<(Workflow, bool)>,
    /// The positions of those that are not shadowed.
    listed: Vec<usize>,
    index: OnceLock<Index>,
    instances: Option<Instances>,
}

impl Library {
    pub(super) fn find(dir: &Path) -> Self {
        let site = Site::find(host::find_state(), dir, dir);
        let mut damage = site.damage().map(|text| Rejection::new(Reason::StateUnavailable, text));
        let mut workflows = Vec::new();
        for (layer, is_global) in [(&site.running.workspace, false), (&site.running.global, true)] {
            let source = |layer: &Layer| Some(site.state.as_ref()?.source(layer.digest?));
            match layer.as_ref().and_then(source) {
                Some(Ok(files)) => workflows.extend(
                    Set::load_workflows(files).workflows.into_iter().map(|it| (it, is_global)),
                ),
                Some(Err(lost)) => {
                    let message = format!("the workflows cannot be loaded: {lost}");
                    damage =
                        Some(Rejection::new(Reason::StateUnavailable, message).advise(cure(&lost)));
                }
                None => {}
            }
        }
        workflows.sort_by(|a, b| a.0.id.cmp(&b.0.id));
        let mut listed: Vec<usize> = (0..workflows.len()).collect();
        listed.dedup_by_key(|position| &workflows[*position].0.id);
        let instances = instances_at(&site);
        Self { site, damage, workflows, listed, index: OnceLock::new(), instances }
    }

    /// Whether the worktree at its root is still the one that was there.
    pub(super) fn has_same_worktree(&self) -> bool {
        self.instances == instances_at(&self.site)
    }

    pub fn check(&self) -> Result<(), Rejection> {
        self.damage.clone().map_or(Ok(()), Err)
    }

    /// Those that can be started, by id, each with whether it is global.
    pub fn listed(&self) -> impl Iterator<Item = (&Workflow, bool)> {
        self.listed.iter().map(|position| &self.workflows[*position]).map(|it| (&it.0, it.1))
    }

    pub(super) fn search(
        &self,
        query: &str,
        limit: usize,
    ) -> impl Iterator<Item = (&Workflow, f64)> {
        let index = self.index.get_or_init(|| Index::of(self.listed().map(|it| it.0)));
        index
            .search(query, limit)
            .into_iter()
            .map(|(at, score)| (&self.workflows[self.listed[at]].0, score))
    }

    pub(super) fn definition(&self, id: &str, dir: &Path) -> Result<(&Workflow, bool), Rejection> {
        self.check()?;
        self.listed().find(|it| it.0.id == id).ok_or_else(|| {
            let hint = survey::waiting(&self.site, dir)
                .or_else(|| suggest::hint(id, self.listed().map(|it| it.0.id.as_str())));
            Rejection::new(Reason::UnknownDefinition, format!("no workflow `{id}` runs here"))
                .hint(hint)
        })
    }

    /// The running version of an instance's definition, in the set that it came from.
    pub(super) fn current(&self, instance: &Instance) -> Option<&Workflow> {
        let origin = &instance.origin;
        let mut all = self.workflows.iter();
        all.find(|it| it.0.id == origin.definition && it.1 == origin.is_global).map(|it| &it.0)
    }

    pub fn instances(&self) -> Result<&Instances, Rejection> {
        self.instances.as_ref().ok_or_else(|| {
            let (message, hint) = match self.site.home() {
                Some(_) => (
                    "workflows belong to a project, and this is none",
                    "start in a project's folder",
                ),
                None => ("there is no home directory to keep workflows in", "set HOME"),
            };
            Rejection::new(Reason::StateUnavailable, message).advise(hint)
        })
    }

    pub fn instance(&self, id: &str) -> Result<Instance, Rejection> {
        self.instances()?.read(id).map_err(|damage| unreadable(&damage))?.ok_or_else(|| {
            let message = format!("there is no instance `{id}` in this worktree");
            Rejection::new(Reason::UnknownWorkflow, message)
                .advise("a query with no arguments, or `nav workflows list`, gives those under way")
        })
    }

    /// Whether an instance may go on.
    pub fn check_trust(&self, instance: &Instance) -> Result<(), Rejection> {
        self.check()?;
        check_trust(&self.site, instance)
    }
}

/// `None` outside a project, or without a home.
pub fn instances_at(site: &Site) -> Option<Instances> {
    Some(Instances::of(site.home()?, site.root.as_deref()?))
}

/// Every instance of a workspace's workflows stops while the workspace's trust is revoked.
pub(super) fn check_trust(site: &Site, instance: &Instance) -> Result<(), Rejection> {
    // No set runs either once the Captain has approved the deletion of the last file.
    let is_emptied = || {
        let root = site.root.as_deref()?;
        let workspace = Workspace::find(root).unwrap_or_else(|| Workspace::folder(root));
        let last =
            site.state.as_ref()?.approvals().ok()?.last(&workspace.root, &workspace.clone)?;
        Some(last == Manifest::of(&Files::new()).digest())
    };
    if instance.origin.is_global || site.running.workspace.is_some() || is_emptied() == Some(true) {
        return Ok(());
    }
    let message = "this instance is stopped: trust in its workspace was revoked";
    Err(Rejection::new(Reason::TrustRevoked, message)
        .advise("the Captain can run `nav flows trust --reload`, or `nav workflows cancel`"))
}
