//! The three versions of each set (saved, trusted and running) side by side.

use std::path::Path;

use nav_engine::diff::{self, Difference};
use nav_engine::set::Member;
use nav_engine::{Files, Set};
use nav_store::git::Repository;
use nav_store::sources::Saved;
use nav_store::sources::navigator::Config;
use nav_store::state::{Layer, Proposal, Provenance, Running, State};
use nav_store::workspace::Kind;
use nav_store::{Damage, Workspace, strays};
use nav_trust::{Approvals, Digest, Judgement, Manifest, Standing};

use crate::context::Context;
use crate::error::Result;
use crate::host::gates::Gates;
use crate::host::provider::Provider;
use crate::host::{Location, Site, builtins};
use crate::ui::signing::Signing;
use crate::warnings;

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

    /// The flows of [`Self::sets`], without the built-ins that the saved config leaves off.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        let gates = Gates::of_config(Config::of_files(&self.saved.files));
        let on = self.builtins.members.iter().filter(move |it| gates.why_off(&it.name).is_none());
        self.saved.members.iter().chain(&self.global.members).chain(on)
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
        self.judge().standing
    }

    /// The same with its grounds: the user's approval, or the team's signatures.
    pub fn judge(&self) -> Judgement {
        let proposal = Proposal {
            workspace: self.context.workspace(),
            files: &self.saved.files,
            global: &self.global.files,
            running: self.layer(Location::Workspace).map(|layer| layer.digest),
        };
        let none = Approvals::default();
        proposal.judge(self.context.state().ok(), self.approvals.as_ref().unwrap_or(&none))
    }

    /// The commit that the saved workspace set is from. `None` outside git.
    pub fn saved_provenance(&self) -> Result<Option<Provenance>> {
        let workspace = self.context.workspace();
        if workspace.kind == Kind::Folder {
            return Ok(None);
        }
        Ok(Some(Provenance::of_saved(&Repository::open(workspace)?, digest_of(&self.saved))?))
    }

    /// The commit that the set which runs here was reloaded from.
    pub fn running_provenance(&self) -> Option<Provenance> {
        self.context.state().ok()?.provenance(self.running.workspace.as_ref()?)
    }

    /// Whether the saved workspace set is from before the one that runs, as on an old branch.
    pub fn is_older(&self) -> bool {
        let running = self.layer(Location::Workspace).and_then(|_| self.running_provenance());
        running.is_some_and(|it| it.supersedes(self.context.workspace(), digest_of(&self.saved)))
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
        let mut differences = diff::between(old, new, &self.context.catalogue, &beneath);
        if location == Location::Workspace {
            nav_engine::workflow::diff::note_shadows(&mut differences, &self.global);
        }
        differences
    }

    /// Things that are no error, but would make somebody rely on a flow in vain.
    pub fn warnings(&self) -> Vec<String> {
        let context = self.context;
        let in_files = warnings::of_saved(context, &self.saved, &self.global);
        let mut warnings: Vec<_> = in_files.iter().map(|warning| warning.text(context)).collect();
        warnings.extend(strays::signer_lists(&context.workspace().root).iter().map(|path| {
            let path = context.shown(path);
            format!("{path} is not read: signers are never taken from the repository")
        }));
        let gates = Gates::new(&self.running, context.home());
        let on = self.builtins.flows().filter(|flow| gates.why_off(&flow.name).is_none());
        let flows = self.saved.flows().chain(self.global.flows()).chain(on);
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

/// Why the definitions saved for a session that began in `start` do not run, if the Captain should
/// hear of it. This is on the path of prompts, so no flow is compiled, and git is opened only for a
/// set that is not the one running.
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
    let state = site.state.as_ref()?;
    let proposal = Proposal {
        workspace: &workspace,
        files: &saved.files,
        global: &Saved::global(state.home()).files,
        running: layer.map(|layer| layer.digest),
    };
    let judgement = proposal.judge(Some(state), &state.approvals().unwrap_or_default());
    let running = layer.and_then(|layer| state.provenance(layer));
    if judgement.standing == Standing::Revoked
        || running.is_some_and(|running| running.supersedes(&workspace, saved.digest()))
    {
        return None;
    }
    let signing = judgement.team.as_ref().map(Signing::of).filter(|signing| signing.counts);
    let (state, next) = match (judgement.standing, signing) {
        (Standing::Trusted, signing) => {
            let signed = signing.map(|signing| format!("signed {} and ", signing.summary()));
            (signed.unwrap_or_default() + "trusted but not reloaded", "`nav flows reload`")
        }
        _ => ("not trusted".to_owned(), "`nav flows trust`, then `nav flows reload`"),
    };
    let meanwhile = if layer.is_some() { "the earlier ones still run" } else { "they do not run" };
    Some(format!(
        "The flows saved in {} are {state}, so {meanwhile}. Run {next}.",
        workspace.root.display()
    ))
}
