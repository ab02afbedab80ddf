//! What runs in one place: the workspace, global and built-in layers.

use std::fmt;
use std::path::{Path, PathBuf};

use nav_engine::pack::{Entry, PackError, RuledOut};
use nav_engine::{Event, Flow, Pack};
use nav_store::records::{Screened, Sets};
use nav_store::state::{Layer, Running, State};
use nav_store::{Home, Workspace};
use nav_trust::Digest;
use serde::{Deserialize, Serialize};

use super::builtins::{self, Family};
use super::catalogue::{EDITOR, STOPPING, TOOL_CALL};
use super::gates::Gates;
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

    pub fn gates(&self) -> Gates<'_> {
        Gates::new(&self.running, self.home())
    }

    /// Whether any flow that runs here is about the editor.
    pub fn has_editor_flows(&self) -> bool {
        self.listens_to(EDITOR) || self.gates().has_editor()
    }

    /// Whether any flow could read the conversation. With no set, this reads the user's settings.
    pub fn keeps_turns(&self) -> bool {
        self.has_set() || self.gates().has_editor()
    }

    /// Whether a flow of the Captain's own listens to one of `triggers`.
    pub fn listens_to(&self, triggers: &[&str]) -> bool {
        let mut entries = self.running.layers().flat_map(|layer| layer.pack.entries());
        entries.any(|entry| triggers.iter().any(|trigger| entry.listens_to(trigger)))
    }

    pub fn has_navigator(&self) -> bool {
        self.running.workspace.as_ref().is_some_and(Layer::has_navigator)
    }

    /// Whether any flow could ask at a stop what the turn did.
    pub fn follows_turns(&self) -> bool {
        self.has_navigator() || self.listens_to(&[STOPPING])
    }

    pub fn select(&self, event: &Event) -> Selection<'_> {
        let mut selection = Selection::default();
        let layers = [&self.running.workspace, &self.running.global];
        // A winner hides the others even while it is disabled.
        let is_hidden = |depth: usize, name: &str| {
            let mut above =
                layers[..depth].iter().copied().flatten().flat_map(|it| it.pack.entries());
            above.any(|winner| winner.name() == name)
        };
        for (depth, layer) in layers.into_iter().enumerate() {
            let Some(layer) = layer else { continue };
            selection.sets[depth] = layer.digest.map(unscreened);
            // With a flow missing from the pack, positions are not those of the files.
            let first = if layer.damage.is_none() { 0 } else { u64::BITS };
            for (position, entry) in (first..).zip(layer.pack.entries()) {
                selection
                    .consider(event, (depth, position), entry, || is_hidden(depth, entry.name()));
            }
        }
        let (gates, depth) = (self.gates(), layers.len());
        selection.sets[depth] = builtins::digest().map(unscreened);
        for family in Family::ALL.into_iter().filter(|it| gates.may_open(*it, event.trigger())) {
            let pack = builtins::pack(family).map_err(|error| selection.faults.push(broken(error)));
            let entries = pack.into_iter().flat_map(Pack::entries);
            for (position, entry) in builtins::positions(family).iter().zip(entries) {
                let is_off = || gates.why_off(entry.name()).is_some();
                // A tool call reads no switch for a flow that its screen rules out anyway.
                if event.trigger() == TOOL_CALL || (entry.listens_to(event.trigger()) && !is_off())
                {
                    let is_out = || is_hidden(depth, entry.name()) || is_off();
                    selection.consider(event, (depth, *position), entry, is_out);
                }
            }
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

impl<'a> Selection<'a> {
    /// Takes in the flow at `position` in the layer at `depth`, unless it need not run or `is_out`.
    fn consider(
        &mut self,
        event: &Event,
        (depth, position): (usize, u32),
        entry: Entry<'a>,
        is_out: impl FnOnce() -> bool,
    ) {
        let bit = 1_u64.unbounded_shl(position);
        match (entry.ruled_out(event), &mut self.sets[depth]) {
            (Some(RuledOut::WhenFalse), Some(set)) => set.skipped |= bit,
            (Some(RuledOut::NoMatch), Some(set)) => set.unmatched |= bit,
            (None, _) if !is_out() => match entry.flow() {
                Ok(flow) => self.flows.push(flow),
                Err(error) => self.faults.push(broken(&error)),
            },
            _ => {}
        }
    }
}

fn unscreened(digest: Digest) -> Screened {
    Screened { digest, skipped: 0, unmatched: 0 }
}

fn broken(error: &PackError) -> String {
    format!("{error}. To cure it, reinstall nav.")
}
