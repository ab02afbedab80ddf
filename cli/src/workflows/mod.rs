//! Runs workflows, for agents over MCP and for people on the command line.
//!
//! A [`Desk`] answers every operation with the JSON that the MCP tools return.

mod advance;
pub mod briefing;
mod executor;
mod library;
mod process;
pub mod starter;
mod view;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use nav_engine::workflow::{Actor, Position, Reason, Rejection, Workflow};
use nav_store::Damage;
use nav_store::instances::Instance;
use serde_json::{Value, json};

pub use self::advance::Submission;
pub use self::executor::DEADLINE_VARIABLE;
pub use self::library::{Library, instances_at};
pub use self::view::{COMMAND, QUERY};
use self::view::{Status, View};
use crate::error::cure;

/// Bounds the definitions that a long-lived process keeps parsed.
const MOST_REMEMBERED: usize = 512;
const QUERY_BYTES: usize = 4096;
pub const DEFAULT_LIMIT: usize = 10;

/// A rejection that concerns an instance is an answer, with that instance's links.
pub type Answer = Result<Value, Rejection>;

/// Whether whoever asked has stopped waiting.
pub type Abandoned<'a> = &'a dyn Fn() -> bool;

pub struct Desk {
    /// Canonical.
    dir: PathBuf,
    actor: Actor,
    library: Mutex<Arc<Library>>,
    starts: Mutex<HashMap<String, Arc<Start>>>,
}

/// What an instance started with.
struct Start {
    workflow: Workflow,
    input: Value,
}

impl Start {
    fn of(instance: &Instance) -> Result<Self, Rejection> {
        let (input, copy) = instance.start().map_err(|damage| unreadable(&damage))?;
        let workflow = Workflow::restore(&instance.origin.definition, &copy).map_err(|why| {
            let path = instance.path().display();
            let message = format!("{path} holds a definition that this nav refuses: {why}");
            Rejection::new(Reason::StateUnavailable, message)
                .advise(cancel_cure(&instance.origin.id))
        })?;
        Ok(Self { workflow, input })
    }

    fn position<'a>(&'a self, instance: &'a Instance) -> Position<'a> {
        let Instance { origin, last, .. } = instance;
        Position { id: &origin.id, state: &last.state, context: &last.context, input: &self.input }
    }
}

impl Desk {
    pub fn new(dir: &Path, actor: Actor) -> Self {
        let library = Mutex::new(Arc::new(Library::find(dir)));
        Self { dir: dir.to_owned(), actor, library, starts: Mutex::default() }
    }

    /// What runs now. This reads the generation file, so every operation follows a reload.
    pub fn library(&self) -> Arc<Library> {
        self.library_if(|_| true)
    }

    /// The same, found anew unless the one in hand `holds`.
    fn library_if(&self, holds: impl Fn(&Library) -> bool) -> Arc<Library> {
        let mut library = self.library.lock().unwrap_or_else(PoisonError::into_inner);
        if !library.site.is_current() || library.damage.is_some() || !holds(&library) {
            *library = Arc::new(Library::find(&self.dir));
        }
        Arc::clone(&library)
    }

    /// Where to begin: the search, and the instances that are under way.
    pub fn home(&self) -> Answer {
        let library = self.library();
        let mut links = vec![view::search_link()];
        for id in library.instances()?.unfinished_ids().map_err(|damage| unreadable(&damage))? {
            let instance = library.instances()?.read(&id).ok().flatten();
            let phase = instance.map(|it| format!("{}/{}", it.origin.definition, it.last.state));
            links.push(view::get_link(&id, phase.as_deref().unwrap_or("unreadable")));
        }
        Ok(json!({"resource": {"type": "gateway", "id": "home"}, "links": links}))
    }

    pub fn search(&self, query: &str, kind: Option<&str>, limit: usize) -> Answer {
        if query.len() > QUERY_BYTES {
            let message = format!("the query is over the limit of {QUERY_BYTES} bytes");
            return Err(Rejection::new(Reason::LimitExceeded, message));
        }
        let library = self.library();
        library.check()?;
        let limit = if kind.is_none_or(|kind| kind == "workflow") { limit } else { 0 };
        let found =
            library.search(query, limit).map(|(workflow, score)| view::found(workflow, score));
        let mut answer = json!({"query": query, "kind": kind, "links": [{"rel": "home", "method": QUERY, "args": {}}]});
        answer["items"] = found.collect();
        // Reading the saved set costs far more than a search, so it is done only where it explains one.
        if library.listed().all(|(_, is_global)| is_global)
            && let Some(waiting) = crate::survey::waiting(&library.site, &self.dir)
        {
            answer["notice"] = waiting.into();
        }
        Ok(answer)
    }

    pub fn describe(&self, id: &str) -> Answer {
        Ok(view::described(self.library().definition(id, &self.dir)?.0))
    }

    pub fn get(&self, id: &str) -> Answer {
        self.get_with(id, None)
    }

    /// The instance as it stands, as the answer to a call that was refused for `rejection`.
    pub fn get_with(&self, id: &str, rejection: Option<Rejection>) -> Answer {
        let library = self.library();
        let (instance, start) = self.open(&library, id)?;
        let view = View { instance: &instance, start: &start };
        Ok(match (library.check_trust(&instance), rejection) {
            (Err(stop), _) => view.stopped(stop),
            (Ok(()), Some(rejection)) => view.rejected(rejection, None),
            (Ok(()), None) => view.with_status(Status::WaitingForAction),
        })
    }

    /// What a transition would do, and whether it could be taken now. Nothing runs.
    pub fn explain(&self, id: &str, name: &str) -> Answer {
        let library = self.library();
        let (instance, start) = self.open(&library, id)?;
        let view = View { instance: &instance, start: &start };
        Ok(match library.check_trust(&instance) {
            Ok(()) => {
                let at = start.position(&instance);
                let foreseen = (start.workflow.foresee(at, name, self.actor))
                    .and_then(|step| executor::foresee(&library, &instance, &step, at));
                view.explained(name, foreseen)
            }
            Err(stop) => view.stopped(stop),
        })
    }

    /// Whether it is known, without a read, that neither a transition nor a chain after it has a command.
    pub fn runs_nothing(&self, id: &str, transition: &str) -> bool {
        let starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        starts.get(id).is_some_and(|start| {
            let mut commands = start.workflow.transitions().filter(|(.., it)| it.program.is_some());
            commands.all(|(_, name, it)| name != transition && it.actor != Actor::Deterministic)
        })
    }

    fn open(&self, library: &Library, id: &str) -> Result<(Instance, Arc<Start>), Rejection> {
        let instance = library.instance(id)?;
        let mut starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(start) = starts.get(id) {
            return Ok((instance, Arc::clone(start)));
        }
        if starts.len() >= MOST_REMEMBERED {
            starts.clear();
        }
        let start = Arc::new(Start::of(&instance)?);
        starts.insert(id.to_owned(), Arc::clone(&start));
        Ok((instance, start))
    }
}

/// The answer to a call that concerns no instance and was refused.
pub fn refusal(rejection: &Rejection) -> Value {
    json!({"error": rejection, "links": [view::search_link()]})
}

/// For an instance, or the folder of them, that cannot be read.
pub fn unreadable(damage: &Damage) -> Rejection {
    let cure = match damage.path.file_name().and_then(|name| name.to_str()) {
        _ if damage.is_too_new() => cure(damage).to_owned(),
        Some(id) if id.starts_with("wf_") => cancel_cure(id),
        _ => "the Captain can mend or delete that folder".to_owned(),
    };
    Rejection::new(Reason::StateUnavailable, damage.to_string()).advise(cure)
}

fn cancel_cure(id: &str) -> String {
    format!("the Captain can end it with `nav workflows cancel {id}`")
}

fn unavailable(error: nav_store::Error) -> Rejection {
    match error {
        nav_store::Error::Damaged(damage) => unreadable(&damage),
        other => Rejection::new(Reason::StateUnavailable, other.to_string()),
    }
}
