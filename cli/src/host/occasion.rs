//! An event, with all that its host inputs are worked out from.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nav_engine::record::{Identity, Mode, Provenance};
use nav_engine::shell::Place;
use nav_engine::{Event, Setting};
use nav_store::Home;
use nav_store::paths::Locator;
use nav_store::session::Session;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ulid::Ulid;

use super::call::{self, Reach};
use super::{Site, catalogue};

/// Who raised an event.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Caller {
    /// An agent's name, or `serve`. A sample has none.
    pub host: Option<String>,
    pub session: Option<String>,
    /// `main`, `plan` or a subagent's type.
    pub agent: Option<String>,
    pub model: Option<String>,
}

impl Caller {
    pub fn session(&self, home: Option<&Home>) -> Option<Session> {
        Some(Session::new(home?, self.host.as_ref()?, self.session.as_ref()?))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Occasion {
    /// A ULID, as a number.
    id: u128,
    pub event: Event,
    pub caller: Caller,
    pub root: Option<PathBuf>,
    pub(super) reach: Reach,
}

impl Occasion {
    /// An event that happens in `dir`. A tool call gains the fields that follow from its arguments.
    pub fn new(site: &Site, caller: Caller, dir: &Path, trigger: &str, mut payload: Value) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let locator = Locator::new(site.root.as_deref());
        let mut roots: Vec<String> =
            site.root.as_deref().into_iter().chain(locator.root_of(dir)).map(text).collect();
        roots.dedup();
        let place = Place {
            cwd: text(dir),
            roots,
            home: site.home().map(|home| text(&home.dir)),
            tmpdir: std::env::var("TMPDIR").ok(),
        };
        let (mut reach, mut script) = (Reach::within(dir), None);
        if let Some(fields) = payload.as_object_mut().filter(|_| trigger == catalogue::TOOL_CALL) {
            (reach, script) = call::complete(fields, &place, &locator);
        }
        let ignores_case = payload.get("paths").is_some_and(|paths| paths[0].is_string())
            && locator.ignores_case();
        let mut event = Event::new(trigger, &catalogue::fields(trigger), payload)
            .with_setting(Setting { place, ignores_case });
        if let Some(script) = script {
            event = event.with_script(script);
        }
        Self { id: new_id().0, event, caller, root: site.root.clone(), reach }
    }

    /// The id of one flow's run. It starts as the event's own does.
    pub fn run_id(&self, flow: &str) -> String {
        let of_flow =
            flow.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte));
        Ulid(self.id ^ u128::from(of_flow)).to_string()
    }

    pub fn provenance(&self, flow: &str, mode: Mode, identity: Identity) -> Provenance {
        let second = (Ulid(self.id).timestamp_ms() / 1000).cast_signed();
        let started_at = jiff::Timestamp::from_second(second).unwrap_or_default().to_string();
        Provenance { run_id: self.run_id(flow), mode, started_at, identity }
    }
}

pub fn new_id() -> Ulid {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let random = RandomState::new();
    let [high, low] = [0, 1].map(|half| u128::from(random.hash_one((half, now))));
    Ulid::from_parts(now.as_millis() as u64, high << 64 | low)
}
