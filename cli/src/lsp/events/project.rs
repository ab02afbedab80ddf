//! A workspace that the editor has open: what runs there, and which of its files flows may see.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use nav_store::session::Latest;
use nav_store::workspace::canonical;
use nav_store::{Workspace, git};

use super::Report;
use crate::host::{self, Site};
use crate::lsp::Input;

/// Nothing watches files, so the end of an agent's turn is looked for this often.
const GLANCE: Duration = Duration::from_millis(250);

pub struct Project {
    pub root: PathBuf,
    site: Mutex<Arc<Site>>,
}

impl Project {
    /// `None` where there is no workspace, as in the home directory.
    pub fn at(dir: PathBuf) -> Option<Self> {
        let site = Site::find(host::find_state(), &dir, &dir);
        Some(Self { root: site.root.clone()?, site: Mutex::new(Arc::new(site)) })
    }

    /// What runs here now. This checks the generation.
    pub fn site(&self) -> Arc<Site> {
        let mut site = self.site.lock().unwrap_or_else(PoisonError::into_inner);
        if !site.is_current() {
            *site = Arc::new(Site::find(host::find_state(), &self.root, &self.root));
        }
        Arc::clone(&site)
    }

    pub fn latest(&self) -> Option<Latest> {
        let site = self.site();
        Some(Latest::of(site.home()?, site.log_root()))
    }

    /// Reports each turn that ends from now on.
    pub fn follow_turns(self, reports: Sender<Input>) -> Arc<Self> {
        let project = Arc::new(self);
        let (own, mut known) = (Arc::clone(&project), project.latest().and_then(|it| it.turn()));
        thread::spawn(move || {
            loop {
                thread::sleep(GLANCE);
                let Some(turn) = own.latest().and_then(|latest| latest.turn()) else { continue };
                let is_known = known.as_ref().is_some_and(|known| {
                    (&known.id, &known.caller.session, &known.text)
                        == (&turn.id, &turn.caller.session, &turn.text)
                });
                if !is_known {
                    known = Some(turn.clone());
                    let _ = reports.send(Input::Report(Report::TurnEnded(Arc::clone(&own), turn)));
                }
            }
        });
        project
    }

    /// The path within the workspace of a file that flows may see. A link is judged with its target.
    pub fn admit(&self, path: &Path) -> nav_store::Result<Option<String>> {
        let target = canonical(path);
        let is_admitted = self.admits(path)? && (target == path || self.admits(&target)?);
        let name = path.strip_prefix(&self.root).ok().filter(|_| is_admitted);
        Ok(name.map(|name| name.to_string_lossy().into_owned()))
    }

    fn admits(&self, path: &Path) -> nav_store::Result<bool> {
        let Ok(within) = path.strip_prefix(&self.root) else { return Ok(false) };
        if within.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            return Ok(false);
        }
        // A repository inside the workspace has rules of its own, and may itself be ignored.
        let mut unruled = within;
        for folder in path.ancestors().skip(1).filter(|it| Workspace::worktree_at(it).is_some()) {
            unruled = folder.strip_prefix(&self.root).unwrap_or(Path::new(""));
            if git::ignored(folder, path.strip_prefix(folder).unwrap_or(path))? {
                return Ok(false);
            }
            if self.root.starts_with(folder) {
                break;
            }
        }
        // Where git has no say, hidden files are the ones likely to be private.
        Ok(!unruled.iter().any(|part| part.as_encoded_bytes().starts_with(b".")))
    }
}
