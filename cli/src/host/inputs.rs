//! Host inputs. Each is worked out once for an event, and only when a reached node names it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::task::Poll;
use std::time::{Duration, Instant};

use nav_engine::run::{Host, Supplied};
use nav_engine::shell::Switch;
use nav_store::instances::Instances;
use nav_store::paths::Locator;
use nav_store::session::{Conversation, Session, Speaker};
use nav_store::workspace::Kind;
use nav_store::{Home, Workspace, git};
use serde_json::{Value, json};

use super::{Occasion, gates, protected};
use crate::navigator::{self, Facts, Unready};
use crate::{agents, workflows};

pub type Collected = Result<Supplied, String>;

/// The one input whose time grows with the repository, and so is waited for like a provider.
const SLOW: &str = "workspace.dirty_files";

pub struct Inputs<'a> {
    occasion: &'a Occasion,
    home: Option<&'a Home>,
    started: Instant,
    known: BTreeMap<String, Collected>,
    slow: Slow,
    /// Boxed, since no usual tool call needs it.
    facts: OnceCell<Box<Facts<'a>>>,
}

#[derive(PartialEq)]
enum Slow {
    Unwanted,
    Wanted,
    Started,
}

impl Host for Inputs<'_> {
    fn input(&mut self, name: &str) -> Poll<Collected> {
        if !self.known.contains_key(name) {
            let collected = match name {
                SLOW => Err(Unready),
                _ if navigator::is_input(name) => self.of_navigator(name),
                _ => Ok(self.collect(name)),
            };
            let Ok(collected) = collected else {
                if self.slow == Slow::Unwanted {
                    self.slow = Slow::Wanted;
                }
                return Poll::Pending;
            };
            self.known.insert(name.to_owned(), collected);
        }
        Poll::Ready(self.known[name].clone())
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }
}

impl<'a> Inputs<'a> {
    pub fn new(occasion: &'a Occasion, home: Option<&'a Home>) -> Self {
        Self {
            occasion,
            home,
            started: Instant::now(),
            known: BTreeMap::new(),
            slow: Slow::Unwanted,
            facts: OnceCell::new(),
        }
    }

    pub fn occasion(&self) -> &'a Occasion {
        self.occasion
    }

    /// Those that any run has been given.
    pub fn collected(&self) -> impl Iterator<Item = (&str, &Supplied)> {
        self.known.iter().filter_map(|(name, known)| Some((name.as_str(), known.as_ref().ok()?)))
    }

    pub fn started(&self) -> Instant {
        self.started
    }

    /// The work that a run waits for and that has not been started. Its result goes to [`Self::supply`].
    pub fn slow_work(&mut self) -> Option<impl FnOnce() -> Collected + Send + use<>> {
        (self.slow == Slow::Wanted).then(|| {
            self.slow = Slow::Started;
            let root = self.occasion.root.clone();
            move || in_git(root.as_deref(), git::dirty_files)
        })
    }

    pub fn supply(&mut self, collected: Collected) {
        self.known.insert(SLOW.to_owned(), collected);
    }

    pub fn facts(&self) -> &Facts<'a> {
        self.facts.get_or_init(|| Box::new(Facts::new(self.occasion, self.home)))
    }

    fn of_navigator(&self, name: &str) -> Result<Collected, Unready> {
        let facts = self.facts();
        // A guard that reads the intent must not take a damaged one for none.
        if name == "intent.record"
            && let Some(Err(damage)) = facts.session.as_ref().map(Session::progress)
        {
            return Ok(Err(damage.to_string()));
        }
        // Where git cannot be read, these know as little as they do outside git.
        if let Some(dirty) = self.known.get(SLOW) {
            facts.supply_dirty(dirty.as_ref().ok().and_then(|dirty| dirty.value.as_ref()));
        }
        Ok(Ok(facts.input(name)?.into()))
    }

    fn collect(&self, name: &str) -> Collected {
        let Occasion { caller, root, reach, .. } = self.occasion;
        if let Some(given) = self.occasion.given(name) {
            return Ok(Some(given.clone()).into());
        }
        Ok(match name {
            "session.headless" => {
                let agent = caller.host.as_deref().and_then(agents::named);
                Some(gates::is_executor() || agent.is_some_and(|agent| agent.is_headless())).into()
            }
            "session.host" => caller.host.clone().into(),
            "session.id" => caller.session.clone().into(),
            "session.agent" => caller.agent.clone().into(),
            "session.model" => caller.model.clone().into(),
            "session.workspace" | "workspace.root" => {
                root.as_ref().map(|root| root.to_string_lossy()).into()
            }
            "workflow.phases" => Some(self.phases()?).into(),
            "workspace.branch" => in_git(root.as_deref(), git::branch)?,
            "call.branch" => in_git(Some(&reach.dir), |root| match &reach.switch {
                Some(Switch::To(name)) => Ok(name.clone()),
                Some(Switch::IfBranch(name)) if git::has_branch(root, name)? => Ok(name.clone()),
                _ => git::branch(root),
            })?,
            "call.tracked" => Some(self.tracked().map_err(|error| error.to_string())?).into(),
            "call.protected" => Some(protected::touched(reach, self.home)).into(),
            _ if name.starts_with("conversation.") => match caller.session(self.home) {
                Some(session) => of_conversation(
                    name,
                    session.conversation().map_err(|damage| damage.to_string())?,
                ),
                None => Supplied::default(),
            },
            _ => Supplied::default(),
        })
    }

    /// Of the session's worktree and, if the call is made in another of the clone's, of that one too.
    fn phases(&self) -> Result<Vec<String>, String> {
        let Some(home) = self.home else { return Ok(Vec::new()) };
        let locator = Locator::new(self.occasion.root.as_deref());
        let made_in = self.occasion.event.setting().place.roots.iter().map(Path::new);
        let own = self.occasion.root.as_deref().into_iter();
        let roots: BTreeSet<_> =
            own.chain(made_in).chain(locator.root_of(&self.occasion.reach.dir)).collect();
        let mut phases = BTreeSet::new();
        for root in roots {
            phases.extend(Instances::of(home, root).phases().map_err(|damage| {
                let why = workflows::unreadable(&damage);
                format!("{}; {}", why.message, why.hint.unwrap_or_default())
            })?);
        }
        Ok(phases.into_iter().collect())
    }

    /// Each file is looked up in the worktree that holds it, which may be a submodule.
    fn tracked(&self) -> nav_store::Result<Vec<String>> {
        let written = &self.occasion.reach.written;
        let mut by_worktree: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
        for file in written {
            let holder = file.absolute.ancestors().find_map(Workspace::worktree_at);
            if let Some(holder) = holder {
                by_worktree.entry(holder.root).or_default().push(file);
            }
        }
        let mut tracked = Vec::new();
        for (root, files) in by_worktree {
            let relative = files.iter().filter_map(|file| file.absolute.strip_prefix(&root).ok());
            let found = git::committed(&root, &relative.collect::<Vec<_>>())?;
            tracked
                .extend(files.iter().zip(found).filter(|(_, is)| *is).map(|(file, _)| file.name()));
        }
        tracked.sort();
        tracked.dedup();
        Ok(tracked)
    }
}

/// A fact about the worktree around `dir`, which is absent outside git.
fn in_git<T: Into<Value>>(
    dir: Option<&Path>,
    fact: impl Fn(&Path) -> nav_store::Result<T>,
) -> Collected {
    let worktree = dir.and_then(Workspace::find).filter(|found| found.kind != Kind::Folder);
    let value = worktree.map(|worktree| fact(&worktree.root)).transpose();
    value.map(Supplied::from).map_err(|error| error.to_string())
}

fn of_conversation(name: &str, conversation: Conversation) -> Supplied {
    let turns = Some(conversation.turns).filter(|turns| !turns.is_empty());
    match name {
        "conversation.last_driver" => {
            Supplied { cut: conversation.request_is_cut, ..conversation.request.into() }
        }
        "conversation.last_turns" => turns.map(|turns| json!(turns)).into(),
        _ => {
            let lines = turns.iter().flatten().map(|turn| match turn.author {
                Speaker::Captain => format!("Captain: {}", turn.text),
                Speaker::Agent => format!("Agent: {}", turn.text),
            });
            lines.reduce(|text, line| text + "\n" + &line).into()
        }
    }
}
