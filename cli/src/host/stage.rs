//! The made-up machine on which flow tests happen, so that they give the same result on every real one.

use std::collections::BTreeMap;
use std::path::Path;

use nav_engine::shell::Place;
use nav_engine::{Event, Setting};
use nav_store::Home;
use nav_store::paths::Locator;
use serde_json::{Map, Value, json};

use super::{call, catalogue, protected};

/// Neither exists, so no file, link or repository under them has a say.
pub const HOME: &str = "/nav-test/home";
pub const WORKSPACE: &str = "/nav-test/home/project";

/// An event in `dir`, which is relative to the workspace, and the host inputs that follow from it.
pub fn event(
    trigger: &str,
    mut payload: Map<String, Value>,
    dir: &str,
) -> (Event, BTreeMap<String, Value>) {
    let mut place = Place {
        cwd: WORKSPACE.to_owned(),
        roots: vec![WORKSPACE.to_owned()],
        home: Some(HOME.to_owned()),
        tmpdir: None,
    };
    place.cwd = place.resolve(dir);
    let mut inputs = vec![
        ("session.agent", json!("main")),
        ("session.workspace", json!(WORKSPACE)),
        ("workflow.phases", json!([])),
        ("workspace.root", json!(WORKSPACE)),
    ];
    if matches!(trigger, catalogue::TOOL_CALL | catalogue::TOOL_RESULT) {
        let locator = Locator::new(Some(Path::new(WORKSPACE)));
        let (reach, _) = call::complete(&mut payload, &place, &locator);
        let dir = Path::new(HOME).to_owned();
        let home =
            Home { config: dir.join(".config/withnav"), state: dir.join(".local/share/nav"), dir };
        inputs.push(("call.protected", json!(protected::touched(&reach, Some(&home)))));
        inputs.push(("call.tracked", json!([])));
    }
    let event = Event::new(trigger, &catalogue::fields(trigger), payload.into())
        .with_setting(Setting { place, ignores_case: false });
    (event, inputs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
