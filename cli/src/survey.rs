//! The three versions of each set (saved, trusted and running) side by side.

use std::path::{Path, PathBuf};

use nav_engine::diff::{self, Difference};
use nav_engine::{Files, Set};
use nav_store::sources::{GLOBAL_FLOWS, Saved};
use nav_store::state::{Layer, Running, State, standing};
use nav_store::{Damage, Workspace, strays};
use nav_trust::{Approvals, Digest, Manifest, Standing};

use crate::context::Context;
use crate::error::Result;
use crate::host::provider::Provider;
use crate::host::{Location, Site, builtins};

pub struct Survey<'c> {
    pub context: &'c Context,
    pub saved: Set,
    pub global: Set,
    pub builtins: Set,
    pub running: Running,
    pub approvals: Result<Approvals, Damage>,
}

pub fn digest_of(set: &Set) -> Digest {
    Manifest::of(&set.files).digest()
}

impl<'c> Survey<'c> {
    pub fn take(context: &'c Context) -> Self {
        Self::with(context, context.saved())
    }

    /// With `saved` in place of the workspace's files.
    pub fn with(context: &'c Context, saved: Set) -> Self {
        Self {
            context,
            saved,
            global: context.saved_global(),
            builtins: builtins::set(&context.catalogue),
            running: context.running(),
            approvals: context.state().map_or(Ok(Approvals::default()), State::approvals),
        }
    }

    /// The saved sets, from the one that wins a name to the one that loses it.
    pub fn sets(&self) -> [(Location, &Set); 3] {
        [
            (Location::Workspace, &self.saved),
            (Location::Global, &self.global),
            (Location::Builtin, &self.builtins),
        ]
    }

    /// What the paths of a set are relative to.
    pub fn base(&self, location: Location) -> &Path {
        match location {
            Location::Workspace => &self.context.workspace().root,
            Location::Global => self.context.global_base(),
            Location::Builtin => Path::new(""),
        }
    }

    /// What runs for this workspace or globally. An enclosing workspace's set is not this one's.
    pub fn layer(&self, location: Location) -> Option<&Layer> {
        match location {
            Location::Workspace => {
                self.running.workspace.as_ref().filter(|layer| layer.site == self.base(location))
            }
            Location::Global => self.running.global.as_ref(),
            Location::Builtin => None,
        }
    }

    /// The set of a workspace around this one, which runs here while this one has none.
    pub fn enclosing(&self) -> Option<&Layer> {
        self.running.workspace.as_ref().filter(|_| self.layer(Location::Workspace).is_none())
    }

    pub fn running_files(&self, location: Location) -> Result<Files> {
        let Some(layer) = self.layer(location) else { return Ok(Files::new()) };
        match (layer.digest, &layer.damage) {
            (Some(digest), _) => Ok(self.context.state()?.source(digest)?),
            (None, damage) => damage.clone().map_or(Ok(Files::new()), |damage| Err(damage.into())),
        }
    }

    /// Whether the saved workspace set may run.
    pub fn standing(&self) -> Standing {
        let (workspace, replaces) =
            (self.context.workspace(), self.layer(Location::Workspace).is_some());
        let none = Approvals::default();
        standing(
            self.approvals.as_ref().unwrap_or(&none),
            workspace,
            digest_of(&self.saved),
            replaces,
        )
    }

    pub fn last_approved(&self) -> Option<Digest> {
        let workspace = self.context.workspace();
        self.approvals.as_ref().ok()?.last(&workspace.root, &workspace.clone)
    }

    /// What changes from `old` to `new`, which are versions of the set at `location`.
    pub fn differences(&self, location: Location, old: &Set, new: &Set) -> Vec<Difference> {
        let beneath = |name: &str| {
            let mut lower = self.sets().into_iter().filter(|(other, _)| *other > location);
            lower.find(|(_, set)| set.member(name).is_some()).map(|(other, _)| other.name())
        };
        diff::between(old, new, &self.context.catalogue, &beneath)
    }

    /// Things that are no error, but would make somebody rely on a flow in vain.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = misplaced(self.context, &self.saved, &self.global);
        warnings.extend([&self.saved, &self.global].into_iter().flat_map(old_spellings));
        let flows = self.sets().into_iter().flat_map(|(_, set)| set.flows());
        let asking: Vec<_> = flows
            .filter(|flow| flow.enabled && flow.has_decisions())
            .map(|flow| &*flow.name)
            .collect();
        if !asking.is_empty()
            && let Err(failure) = Provider::configured(self.context.home())
        {
            let flows = asking.join("`, `");
            warnings.push(format!(
                "decisions in `{flows}` will fail as provider_error: {}",
                failure.message
            ));
        }
        warnings
    }
}

/// A warning for each definition that lies where none is read.
pub fn misplaced(context: &Context, saved: &Set, global: &Set) -> Vec<String> {
    let root = &context.workspace().root;
    let mut warnings = unread(
        context,
        strays::in_workspace(root, &context.dir, &saved.files),
        root.join(nav_store::sources::WORKSPACE_FLOWS),
    );
    if let Some(home) = context.home() {
        let strays = strays::under(&home.config, &home.config, &global.files);
        warnings.extend(unread(context, strays, home.config.join(GLOBAL_FLOWS)));
    }
    warnings
}

/// A warning for each of `strays`, which belong in `folder`.
pub fn unread(context: &Context, strays: Vec<PathBuf>, folder: PathBuf) -> Vec<String> {
    let folder = context.shown(&folder);
    let warn = |path: &PathBuf| {
        format!("{} is not read: flows are {folder}/NAME.toml", context.shown(path))
    };
    strays.iter().map(warn).collect()
}

pub fn old_spellings(set: &Set) -> Vec<String> {
    let members = set.members.iter().filter(|member| {
        member
            .definition
            .iter()
            .flat_map(|definition| definition.calls())
            .any(|call| call.old_spelling)
    });
    members
        .map(|member| format!("{}: `ask_driver` is deprecated; write `ask_captain`", member.path))
        .collect()
}

/// Why the definitions saved for a session that began in `start` do not run, if the Captain should
/// hear of it. This is on the path of prompts, so nothing is parsed.
pub fn waiting(site: &Site, start: &Path) -> Option<String> {
    if let Some(damage) = site.damage() {
        return Some(damage);
    }
    let workspace = Workspace::find(start)?;
    let saved = Saved::workspace(&workspace.root);
    let layer = site.running.workspace.as_ref().filter(|layer| layer.site == workspace.root);
    if layer.map_or(saved.is_empty(), |layer| layer.digest == Some(saved.digest())) {
        return None;
    }
    let approvals = site.state.as_ref()?.approvals().unwrap_or_default();
    let (state, next) = match standing(&approvals, &workspace, saved.digest(), layer.is_some()) {
        Standing::Revoked => return None,
        Standing::Trusted => ("trusted but not reloaded", "`nav flows reload`"),
        Standing::Untrusted => ("not trusted", "`nav flows trust`, then `nav flows reload`"),
    };
    let meanwhile = if layer.is_some() { "the earlier ones still run" } else { "they do not run" };
    Some(format!(
        "The flows saved in {} are {state}, so {meanwhile}. Run {next}.",
        workspace.root.display()
    ))
}
