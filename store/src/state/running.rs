//! Loads what runs for an event. This is the hook's path: no lock, no write, no repair.

use std::path::{Path, PathBuf};

use nav_engine::Pack;
use nav_trust::{Digest, PublicKey};

use super::generation::{Entry, GENERATION, Generation};
use super::{SetId, State};
use crate::files::read_private;
use crate::sources::Saved;
use crate::sources::navigator::{Config, Layers};
use crate::{Damage, DamageKind, Workspace};

/// The published sets that apply in one place, all from one generation.
#[derive(Debug, Default)]
pub struct Running {
    /// Zero before the first reload, and if the generation file is damaged.
    pub generation: u64,
    pub workspace: Option<Layer>,
    pub global: Option<Layer>,
    stamp: Stamp,
}

#[derive(Debug, Default)]
pub struct Layer {
    /// The workspace that published the set, or the user's config folder.
    pub origin: PathBuf,
    /// Where it was found to apply. This is not `origin` in a linked worktree that inherits it.
    pub site: PathBuf,
    pub digest: Option<Digest>,
    pub pack: Pack,
    /// Why flows that should run here are not in `pack`.
    pub damage: Option<Damage>,
    local: Option<String>,
}

impl Layer {
    /// Whether the set holds `.nav-config.json`.
    pub fn has_navigator(&self) -> bool {
        self.pack.settings().is_some()
    }

    /// That file with the local one over it, as they were at the reload.
    pub fn navigator(&self) -> Option<Config> {
        Some(self.navigator_layers()?.config())
    }

    pub fn navigator_layers(&self) -> Option<Layers> {
        Some(Layers(
            [self.pack.settings()?.to_owned()].into_iter().chain(self.local.clone()).collect(),
        ))
    }
}

/// The content of the generation file, which changes with every change to what runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Stamp(Option<Result<Vec<u8>, Damage>>);

impl Running {
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.workspace.iter().chain(&self.global)
    }

    pub fn is_damaged(&self) -> bool {
        self.layers().any(|layer| layer.damage.is_some())
    }
}

impl State {
    /// What runs for the first of `dirs` that has a workspace set. They must be canonical.
    pub fn running(&self, dirs: &[&Path]) -> Running {
        let mut file = read_private(&self.generation_path());
        loop {
            let mut running = self.read_running(file.as_deref(), dirs);
            // A reload may have deleted a snapshot, or published a set, since the file was read.
            let again = running.is_damaged().then(|| read_private(&self.generation_path()));
            match again {
                Some(again) if again != file => file = again,
                _ => {
                    running.stamp = Stamp(Some(file));
                    return running;
                }
            }
        }
    }

    /// Whether a long-lived process may go on using `running`.
    pub fn is_current(&self, running: &Running) -> bool {
        !running.is_damaged() && running.stamp == Stamp(Some(read_private(&self.generation_path())))
    }

    fn read_running(&self, file: Result<&[u8], &Damage>, dirs: &[&Path]) -> Running {
        let path = self.generation_path();
        let verified = file.map_err(Damage::clone).and_then(|file| {
            let key = self.public_key()?;
            let generation = GENERATION.open::<Generation>(file, &key);
            Ok((generation.map_err(|error| Damage::new(&path, error))?, key))
        });
        match verified {
            Ok((mut generation, key)) => {
                let published = generation.sets.len();
                self.add_unlisted(&mut generation, &key, dirs);
                let stale = Damage::new(&path, DamageKind::Stale);
                self.layer_up(&generation, dirs, |entry| match &entry.snapshot {
                    Some(snapshot) => self.load(snapshot),
                    None if generation.sets[published..].contains(entry) => {
                        (Pack::default(), Some(stale.clone()))
                    }
                    None => (
                        Pack::default(),
                        Some(Damage::new(&self.set_path(entry.id), DamageKind::Lost)),
                    ),
                })
            }
            Err(damage) => {
                let ids = self.set_ids().unwrap_or_else(|_| self.ids_with_saved_sets(dirs));
                let ran = Generation {
                    number: 0,
                    sets: ids.into_iter().map(|id| self.lost_entry(id)).collect(),
                };
                self.layer_up(&ran, dirs, |_| (Pack::default(), Some(damage.clone())))
            }
        }
    }

    /// Adds the sets on the way to `dirs` that have their own file but are not in the generation,
    /// as when an old generation file was restored.
    fn add_unlisted(&self, generation: &mut Generation, key: &PublicKey, dirs: &[&Path]) {
        let mut ids = vec![SetId::global()];
        for dir in dirs {
            let nearer =
                dir.ancestors().map(SetId::of).take_while(|id| generation.entry(*id).is_none());
            ids.extend(nearer);
        }
        for id in ids {
            if generation.entry(id).is_some() {
                continue;
            }
            match self.read_set(id, key) {
                // A file that cannot even be seen is no sign that a set ran here.
                Err(damage) if damage.is_missing() || damage.path.symlink_metadata().is_err() => {}
                // The generation came later, and left this set out on purpose.
                Ok(entry) if entry.since <= generation.number => {}
                _ => generation.sets.push(self.lost_entry(id)),
            }
        }
    }

    /// With the state wholly unreadable, saved definitions are the only sign that a set ran.
    fn ids_with_saved_sets(&self, dirs: &[&Path]) -> Vec<SetId> {
        let roots =
            dirs.iter().filter_map(|dir| Workspace::find(dir)).map(|workspace| workspace.root);
        (roots.filter(|root| !Saved::workspace(root).is_empty()).map(|root| SetId::of(&root)))
            .chain((!Saved::global(&self.home).is_empty()).then(SetId::global))
            .collect()
    }

    fn layer_up(
        &self,
        generation: &Generation,
        dirs: &[&Path],
        load: impl Fn(&Entry) -> (Pack, Option<Damage>),
    ) -> Running {
        let layer = |entry: &Entry, site: &Path| {
            let (pack, damage) = load(entry);
            Layer {
                origin: entry.place.as_ref().map_or(site, |place| &place.root).to_owned(),
                site: site.to_owned(),
                digest: entry.snapshot.as_ref().map(|snapshot| snapshot.digest),
                pack,
                damage,
                local: entry.local.clone(),
            }
        };
        let nearest = dirs.iter().find_map(|dir| generation.nearest(dir));
        Running {
            generation: generation.number,
            workspace: nearest.map(|(entry, site)| layer(entry, site)),
            global: generation.entry(SetId::global()).map(|entry| layer(entry, &self.home.config)),
            stamp: Stamp::default(),
        }
    }
}
