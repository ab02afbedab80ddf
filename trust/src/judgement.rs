//! May this set run? It may if the user approved it, or if the team that they pinned signed it.

use std::path::Path;

use jiff::Timestamp;

use crate::team::{Bundle, Objection, Release, Verification};
use crate::{Approvals, Manifest, Standing};

/// A set that would run in a worktree, with all that bears on whether it may.
pub struct Candidate<'a> {
    pub worktree: &'a Path,
    pub clone: &'a Path,
    pub manifest: &'a Manifest,
    /// Whether a set runs there now.
    pub replaces: bool,
    pub bundle: Option<&'a Bundle>,
    /// The user's global flows that it would hide, and that are not hidden there yet.
    pub newly_shadowed: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub standing: Standing,
    /// Whether it is trusted without any signature.
    pub is_approved: bool,
    /// `None` if the set has no manifest.
    pub team: Option<Verification>,
}

impl Judgement {
    /// The release that the set is, if its signatures count.
    pub fn release(&self) -> Option<&Release> {
        self.team.as_ref()?.accepted()
    }
}

impl Approvals {
    pub fn judge(&self, candidate: Candidate<'_>, now: Timestamp) -> Judgement {
        let Candidate { worktree, clone, manifest, replaces, bundle, newly_shadowed } = candidate;
        // An empty set can do no harm but to take the place of one that guards.
        let own = match !replaces && *manifest == Manifest::default() {
            true => Standing::Trusted,
            false => self.standing(worktree, clone, manifest.digest()),
        };
        let mut team = bundle.map(|bundle| self.team(clone).policy.verify(manifest, bundle, now));
        if let Some(team) = &mut team
            && let Some(release) = team.accepted()
        {
            let shadows =
                (!newly_shadowed.is_empty()).then_some(Objection::Shadows(newly_shadowed));
            team.objection = self.objection(worktree, clone, release).or(shadows);
        }
        let is_signed = team.as_ref().is_some_and(|team| team.accepted().is_some());
        let standing = if is_signed { Standing::Trusted } else { own };
        Judgement { standing, is_approved: own == Standing::Trusted, team }
    }
}
