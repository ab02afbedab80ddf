//! An event, with all that its host inputs are worked out from.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nav_engine::record::{Identity, Mode, Provenance};
use nav_engine::shell::Place;
use nav_engine::value::prefix;
use nav_engine::{Event, Setting};
use nav_store::paths::Locator;
use nav_store::sources::navigator::Layers;
use nav_store::state::Layer;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ulid::Ulid;

use super::call::{self, Reach};
use super::{Caller, Site, catalogue};

/// The time, to the nanosecond. An event's id and those of its runs all start with it.
const SHORT_ID_CHARS: usize = 14;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Occasion {
    /// A ULID, as a number.
    id: u128,
    pub event: Event,
    pub caller: Caller,
    pub root: Option<PathBuf>,
    pub(super) reach: Reach,
    /// The host gave `paths` or `writes` itself.
    pub(super) names_its_paths: bool,
    /// Host inputs that only the host which raised the event can know.
    given: BTreeMap<String, Value>,
    /// The running set's `.nav-config.json`.
    pub navigator: Option<Layers>,
}

impl Occasion {
    /// An event that happens in `dir`. A tool call gains the fields that follow from its arguments.
    pub fn new(site: &Site, caller: Caller, dir: &Path, trigger: &str, mut payload: Value) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let locator = Locator::new(site.root.as_deref());
        let mut roots: Vec<String> =
            site.root.as_deref().into_iter().chain(locator.root_of(dir)).map(text).collect();
        roots.dedup();
        let mut place = Place {
            cwd: text(dir),
            roots,
            home: site.home().map(|home| text(&home.dir)),
            tmpdir: std::env::var("TMPDIR").ok(),
        };
        let names_its_paths = ["paths", "writes"].iter().any(|field| !payload[field].is_null());
        let (mut reach, mut script) = (Reach::within(dir), None);
        let is_call = matches!(trigger, catalogue::TOOL_CALL | catalogue::TOOL_RESULT);
        if let Some(fields) = payload.as_object_mut().filter(|_| is_call) {
            (reach, script) = call::complete(fields, &place, &locator);
        }
        place.roots.extend(reach.other_roots.iter().cloned());
        let ignores_case = payload.get("paths").is_some_and(|paths| paths[0].is_string())
            && locator.ignores_case();
        let mut event = Event::new(trigger, &catalogue::fields(trigger), payload)
            .with_setting(Setting { place, ignores_case });
        if let Some(script) = script {
            event = event.with_script(script);
        }
        let (root, given) = (site.root.clone(), BTreeMap::new());
        let navigator = site.running.workspace.as_ref().and_then(Layer::navigator_layers);
        Self { id: new_id().0, event, caller, root, reach, names_its_paths, given, navigator }
    }

    /// Gives the host input `name`, such as `editor.selection`. Null leaves it absent.
    pub fn with_input(mut self, name: &str, value: Value) -> Self {
        if !value.is_null() {
            self.given.insert(name.to_owned(), value);
        }
        self
    }

    pub fn given(&self, name: &str) -> Option<&Value> {
        self.given.get(name)
    }

    pub fn id(&self) -> Ulid {
        Ulid(self.id)
    }

    pub fn provenance(&self, flow: &str, mode: Mode, identity: Identity) -> Provenance {
        provenance(self.id(), flow, mode, identity)
    }
}

pub fn provenance(event: Ulid, flow: &str, mode: Mode, identity: Identity) -> Provenance {
    let started_at = timestamp(event.timestamp_ms() / 1000);
    Provenance { run_id: run_id(event, flow), mode, started_at, identity }
}

/// RFC 3339, in UTC, for a number of seconds since the epoch.
pub fn timestamp(second: u64) -> String {
    jiff::Timestamp::from_second(second.cast_signed()).unwrap_or_default().to_string()
}

/// The id of one flow's run. It starts as the event's own does.
pub fn run_id(event: Ulid, flow: &str) -> String {
    // FNV-1a, whose products spread even one-letter names over all the bits.
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    Ulid(event.0 ^ u128::from(flow.bytes().fold(0xcbf2_9ce4_8422_2325, mix) >> 8)).to_string()
}

/// What people are shown of an id.
pub fn short_id(id: &str) -> &str {
    prefix(id, SHORT_ID_CHARS)
}

/// The nanoseconds come first in the random part, so that ids sort in the order of their events.
pub fn new_id() -> Ulid {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let (nanos, random) = (now.subsec_nanos() % 1_000_000, RandomState::new().hash_one(now) >> 4);
    Ulid::from_parts(now.as_millis() as u64, u128::from(nanos) << 60 | u128::from(random))
}
