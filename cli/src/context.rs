//! Where a command runs: its directory, workspace and home, each resolved once.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use nav_engine::{Catalogue, Set};
use nav_store::sources::Saved;
use nav_store::state::{Running, State, Writer};
use nav_store::workspace::canonical;
use nav_store::{Home, Workspace};

use crate::error::{CommandError, Result};
use crate::host;
use crate::ui::Ui;

pub struct Context {
    /// Canonical.
    pub dir: PathBuf,
    pub catalogue: Catalogue,
    state: Option<State>,
    workspace: OnceCell<Workspace>,
}

impl Context {
    pub fn here() -> Result<Self> {
        let dir = std::env::current_dir().map_err(|error| {
            CommandError::failed(format!("cannot use the current directory: {error}"))
        })?;
        Ok(Self::at(&dir))
    }

    pub fn at(dir: &Path) -> Self {
        Self {
            dir: canonical(dir),
            catalogue: host::catalogue(),
            state: host::find_state(),
            workspace: OnceCell::new(),
        }
    }

    /// A folder outside git whose `.withnav` was deleted is still a workspace while its set runs.
    /// Any other directory is a workspace with nothing saved.
    pub fn workspace(&self) -> &Workspace {
        self.workspace.get_or_init(|| {
            Workspace::find(&self.dir).unwrap_or_else(|| {
                let running = self.running().workspace;
                Workspace::folder(running.as_ref().map_or(&self.dir, |layer| &layer.site))
            })
        })
    }

    pub fn home(&self) -> Option<&Home> {
        self.state.as_ref().map(State::home)
    }

    pub fn state(&self) -> Result<&State> {
        self.state.as_ref().ok_or_else(|| {
            CommandError::failed("there is no home directory to keep nav's state in")
                .advise("set HOME")
        })
    }

    /// Takes the state's lock, saying so if it has to wait.
    pub fn writer(&self, ui: &Ui) -> Result<Writer<'_>> {
        let waiting = |lock: &Path| {
            ui.note(format!("Waiting for another nav command, which holds {}", lock.display()));
        };
        Ok(self.state()?.write(waiting)?)
    }

    /// What an event in this directory would run.
    pub fn running(&self) -> Running {
        self.state.as_ref().map(|state| state.running(&[&self.dir])).unwrap_or_default()
    }

    pub fn saved(&self) -> Set {
        Saved::workspace(&self.workspace().root).load(&self.catalogue)
    }

    pub fn saved_global(&self) -> Set {
        self.home().map(|home| Saved::global(home).load(&self.catalogue)).unwrap_or_default()
    }

    /// What the paths of the global set are relative to.
    pub fn global_base(&self) -> &Path {
        self.home().map_or(Path::new(""), |home| &home.config)
    }

    /// `path` as the user would type it here.
    pub fn shown(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.dir).ok().filter(|rest| *rest != Path::new(""));
        relative.unwrap_or(path).display().to_string()
    }
}
