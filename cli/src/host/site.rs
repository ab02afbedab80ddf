//! What runs in one place: the workspace, global and built-in layers.

use std::fmt;
use std::path::{Path, PathBuf};

use nav_engine::pack::RuledOut;
use nav_engine::{Event, Flow};
use nav_store::records::{Screened, Sets};
use nav_store::state::{Running, State};
use nav_store::{Home, Workspace};
use serde::{Deserialize, Serialize};

use super::builtins;
use crate::error::cure;

/// The layers, from the one that wins a name to the one that loses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    Workspace,
    Global,
    Builtin,
}

impl Location {
    pub fn name(self) -> &'static str {
        match self {
            Self::Workspace => "workspace",
            Self::Global => "global",
            Self::Builtin => "built-in",
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

pub struct Site {
    pub state: Option<State>,
    pub running: Running,
    /// What paths are relative to, and what `<outside>` is outside of.
    pub root: Option<PathBuf>,
    /// Where the session began, if that is no root.
    start: Option<PathBuf>,
}

/// The flows that an event concerns, in name order.
#[derive(Default)]
pub struct Selection<'a> {
    pub flows: Vec<&'a Flow>,
    /// Why flows that should be among them are not, each with its cure.
    pub faults: Vec<String>,
    /// For the record: the sets, and which of their flows were ruled out.
    pub(super) sets: Sets,
}

impl Site {
    /// For a call in `dir`, in a session that began in `start`. Both must be canonical.
    pub fn find(state: Option<State>, start: &Path, dir: &Path) -> Self {
        let dirs = if start == dir { &[start][..] } else { &[start, dir] };
        let running = state.as_ref().map(|state| state.running(dirs)).unwrap_or_default();
        // A session that starts in the home directory does not make all of it a project.
        let holds_home = state.as_ref().is_some_and(|state| state.home().dir.starts_with(start));
        let root = (running.workspace.as_ref().map(|layer| layer.site.clone()))
            .or_else(|| dirs.iter().find_map(|dir| Workspace::find(dir)).map(|found| found.root))
            .or_else(|| (!holds_home).then(|| start.to_owned()));
        Self { state, running, start: root.is_none().then(|| start.to_owned()), root }
    }

    /// The place whose log its events go to.
    pub fn log_root(&self) -> &Path {
        self.root.as_deref().or(self.start.as_deref()).unwrap_or(Path::new("/"))
    }

    pub fn home(&self) -> Option<&Home> {
        self.state.as_ref().map(State::home)
    }

    /// Whether the Captain has put any flows to work here.
    pub fn has_set(&self) -> bool {
        self.running.layers().next().is_some()
    }

    /// Whether a long-lived process may go on using this.
    pub fn is_current(&self) -> bool {
        self.state.as_ref().is_none_or(|state| state.is_current(&self.running))
    }

    pub fn select(&self, event: &Event) -> Selection<'_> {
        let mut selection = Selection::default();
        let [workspace, global] = [&self.running.workspace, &self.running.global].map(|layer| {
            layer.as_ref().map(|layer| (&layer.pack, layer.digest, layer.damage.is_none()))
        });
        let broken = |error: &dyn fmt::Display| format!("{error}. To cure it, reinstall nav.");
        let builtin = builtins::pack().map_err(|error| selection.faults.push(broken(error)));
        let layers = [workspace, global, builtin.ok().map(|pack| (pack, builtins::digest(), true))];
        for (depth, layer) in layers.into_iter().enumerate() {
            let Some((pack, digest, is_whole)) = layer else { continue };
            let (mut skipped, mut unmatched) = (0, 0);
            for (position, entry) in (0..).zip(pack.entries()) {
                if let Some(why) = entry.ruled_out(event) {
                    // With a flow missing from the pack, positions are not those of the files.
                    let bit = u64::from(is_whole).unbounded_shl(position);
                    skipped |= if why == RuledOut::WhenFalse { bit } else { 0 };
                    unmatched |= if why == RuledOut::NoMatch { bit } else { 0 };
                    continue;
                }
                // A winner hides the others even while it is disabled.
                let mut above =
                    layers[..depth].iter().flatten().flat_map(|(pack, ..)| pack.entries());
                if above.any(|winner| winner.name() == entry.name()) {
                    continue;
                }
                match entry.flow() {
                    Ok(flow) => selection.flows.push(flow),
                    Err(error) => selection.faults.push(broken(&error)),
                }
            }
            selection.sets[depth] = digest.map(|digest| Screened { digest, skipped, unmatched });
        }
        selection.flows.sort_by_key(|flow| &flow.name);
        selection.faults.extend(self.damage());
        selection
    }

    /// What keeps a published set from running, and the cure.
    pub fn damage(&self) -> Option<String> {
        let layer = self.running.layers().find(|layer| layer.damage.is_some())?;
        let (damage, origin) = (layer.damage.as_ref()?, layer.origin.display());
        Some(format!("The flows of {origin} cannot run: {damage}. To cure it, {}.", cure(damage)))
    }
}
