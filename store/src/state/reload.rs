//! Puts the next generation together. Nothing that runs changes before it is published, whole.

use std::collections::BTreeSet;
use std::path::Path;

use nav_engine::Set;
use nav_trust::{Approvals, Digest, Judgement, Manifest, Standing};

use super::generation::{Entry, Generation, Place, Role};
use super::{Proposal, Provenance, Published, SetId, Writer};
use crate::git::{self, Commit, Repository};
use crate::sources::navigator::Local;
use crate::workspace::{Kind, canonical};
use crate::{Error, Result, Workspace};

pub struct Reload<'r, 'w> {
    writer: &'r mut Writer<'w>,
    global: &'r Set,
    next: Generation,
    approvals: Approvals,
    has_accepted: bool,
    provenances: Vec<(SetId, Provenance)>,
}

/// A workspace's set with its judgement, which only [`Reload::weigh`] can give.
pub struct Offer<'o> {
    workspace: &'o Workspace,
    set: &'o Set,
    judgement: Judgement,
}

impl Offer<'_> {
    pub fn judgement(&self) -> &Judgement {
        &self.judgement
    }
}

impl<'w> Writer<'w> {
    /// Starts a reload of the global set, and of the workspace sets that it is then given.
    pub fn reload<'r>(&'r mut self, global: &'r Set) -> Result<Reload<'r, 'w>> {
        let (mut next, approvals) = (self.generation.clone(), self.approvals()?);
        next.sets.retain(|entry| !entry.place.as_ref().is_some_and(Place::is_removed_worktree));
        Ok(Reload {
            writer: self,
            global,
            next,
            approvals,
            has_accepted: false,
            provenances: vec![],
        })
    }
}

impl<'w> Reload<'_, 'w> {
    pub fn writer(&self) -> &Writer<'w> {
        self.writer
    }

    /// Every workspace with a set, an approval or a pinned signer, and the other worktrees of their
    /// clones. Those that may lend their set to another come first.
    pub fn workspaces(&self) -> Vec<Workspace> {
        let places = self.next.sets.iter().filter_map(|entry| entry.place.as_ref());
        let clones: BTreeSet<&Path> =
            places.clone().map(|place| &*place.clone).chain(self.approvals.clones()).collect();
        let listed = clones.iter().flat_map(|clone| git::worktrees(clone));
        let roots: BTreeSet<_> = (places.map(|place| &*place.root))
            .chain(self.approvals.current().map(|(root, _)| root))
            .chain(clones.iter().copied())
            .map(Path::to_owned)
            .chain(listed.map(|root| canonical(&root)))
            .collect();
        let find = |root: &Path| match Workspace::find(root) {
            Some(found) if found.root == root => Some(found),
            // A folder outside git stays a workspace when its `.withnav` is deleted.
            None if root.is_dir() && self.has_own(root) => Some(Workspace::folder(root)),
            _ => None,
        };
        let mut found: Vec<_> = roots.iter().filter_map(|root| find(root)).collect();
        found.sort_by_key(|found| (found.kind == Kind::LinkedWorktree, !self.has_own(&found.root)));
        found
    }

    /// Whether the set would be the workspace's own, and not inherited.
    pub fn has_own(&self, root: &Path) -> bool {
        self.next.entry(SetId::of(root)).is_some()
    }

    /// What would run in `workspace` if the reload were published now.
    pub fn runs(&self, workspace: &Workspace) -> Option<Digest> {
        self.next.at(&workspace.root)?.digest()
    }

    /// Whether the set `saved` is from before the one that would run in `workspace`.
    pub fn is_older(&self, workspace: &Workspace, saved: Digest) -> bool {
        let provenance = self.next.at(&workspace.root).and_then(|entry| self.provenance(entry));
        provenance.is_some_and(|running| running.supersedes(workspace, saved))
    }

    pub fn weigh<'o>(&self, workspace: &'o Workspace, set: &'o Set) -> Offer<'o> {
        let running = self.next.at(&workspace.root).map(Entry::digest);
        let proposal =
            Proposal { workspace, files: &set.files, global: &self.global.files, running };
        Offer {
            workspace,
            set,
            judgement: proposal.judge(Some(self.writer.state), &self.approvals),
        }
    }

    /// Takes the offered set in if it is trusted, and then it must be valid. `commit` is what it
    /// was read from, if not the worktree.
    pub fn take(&mut self, offer: &Offer<'_>, commit: Option<Commit>) -> Result<()> {
        let Offer { workspace, set, judgement } = offer;
        let (id, digest) = (SetId::of(&workspace.root), Manifest::of(&set.files).digest());
        if judgement.standing != Standing::Trusted {
            // If these very bytes are running, they can mend a damaged snapshot without new trust.
            if self.runs(workspace) == Some(digest) {
                self.writer.keep_source(set)?;
            }
            return Ok(());
        }
        if let Some(release) = judgement.release() {
            self.approvals.accept(&workspace.root, &workspace.clone, release);
            self.has_accepted = true;
        }
        if set.files.is_empty() && self.next.at(&workspace.root).is_none() {
            return Ok(());
        }
        let local = Local::read(workspace, set);
        refuse_invalid(&local.set)?;
        self.put(id, Some(Place::of(workspace)), set, local.settings)?;
        // A repository that cannot be read must not stand in the way of its guards.
        let found = match commit {
            Some(_) => Some(Provenance { digest, commit, is_committed: true }),
            None => {
                Repository::open(workspace).and_then(|git| Provenance::of_saved(&git, digest)).ok()
            }
        };
        let kept = self.writer.state.read_provenance(id, digest);
        let is_news =
            |found: &Provenance| found.is_committed || kept.is_none_or(|kept| !kept.is_committed);
        self.provenances.extend(found.filter(is_news).map(|found| (id, found)));
        Ok(())
    }

    pub fn publish(mut self) -> Result<Published> {
        self.put(SetId::global(), None, self.global, None)?;
        for snapshot in self.next.sets.iter_mut().filter_map(|entry| entry.snapshot.as_mut()) {
            self.writer.refresh(snapshot)?;
        }
        // The serial is kept first, so that no crash leaves a set running that could be rolled back.
        if self.has_accepted {
            self.writer.write_approvals(&self.approvals)?;
        }
        let published = self.writer.commit(self.next)?;
        for (id, provenance) in &self.provenances {
            // The reload has happened, and must not be reported as failed over this.
            let _ = self.writer.state.write_provenance(*id, provenance);
        }
        crate::session::forget_old(&self.writer.state.home);
        Ok(published)
    }

    fn provenance(&self, entry: &Entry) -> Option<Provenance> {
        let pending = self.provenances.iter().find(|(id, _)| *id == entry.id);
        (pending.map(|(_, provenance)| *provenance))
            .or_else(|| self.writer.state.read_provenance(entry.id, entry.digest()?))
    }

    fn put(
        &mut self,
        id: SetId,
        place: Option<Place>,
        set: &Set,
        local: Option<String>,
    ) -> Result<()> {
        let next = &mut self.next;
        refuse_invalid(set)?;
        // An empty set has an entry only where it must hide the set that a worktree would inherit.
        if set.files.is_empty() && place.as_ref().is_none_or(|place| place.role == Role::Main) {
            next.sets.retain(|entry| entry.id != id);
            return Ok(());
        }
        let snapshot = self.writer.keep_compiled(set)?;
        let kept = next
            .entry(id)
            .filter(|entry| entry.content() == (Some(snapshot.digest), local.as_deref()));
        let since = kept.map_or(next.number + 1, |entry| entry.since);
        let entry = Entry { id, place, since, snapshot: Some(snapshot), local };
        match next.sets.iter_mut().find(|old| old.id == id) {
            Some(old) => *old = entry,
            None => next.sets.push(entry),
        }
        Ok(())
    }
}

fn refuse_invalid(set: &Set) -> Result<()> {
    let Some(first) = set.diagnostics.first() else { return Ok(()) };
    Err(Error::Invalid { path: first.file.clone().into(), message: first.message.clone() })
}
