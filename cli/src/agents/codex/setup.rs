//! Codex runs a hook only after the user has reviewed it there. `nav` reads the record of that review,
//! and never writes it.

use std::path::{Path, PathBuf};

use nav_store::settings::{Document, UserFile};
use nav_store::workspace::canonical;
use nav_trust::Digest;
use serde_json::{Value, json};

use super::{Codex, schema};
use crate::agents::setup::{
    Finding, Installed, Layers, Scene, Setup, TOOL_TIMEOUT, without_bom, without_comments,
};
use crate::agents::{Moment, path_in};
use crate::host::provider::KEY_VARIABLE;
use crate::workflows::DEADLINE_VARIABLE;

impl Setup for Codex {
    fn title(&self) -> &'static str {
        "Codex"
    }

    fn settings_dir(&self, home: &Path) -> PathBuf {
        // Reviews are recorded under this spelling of the path.
        path_in("CODEX_HOME").map_or_else(|| home.join(".codex"), |dir| canonical(&dir))
    }

    fn settings_files(&self) -> &'static [&'static str] {
        &["hooks.json", "config.toml"]
    }

    fn servers_file(&self, home: &Path) -> PathBuf {
        self.settings_dir(home).join("config.toml")
    }

    fn servers_key(&self) -> &'static str {
        "mcp_servers"
    }

    /// Codex hands a server few variables. Without the first two, it and the hook could look for
    /// instances in different places.
    fn server_settings(&self) -> Vec<(&'static str, Value)> {
        let handed = ["XDG_DATA_HOME", "XDG_CONFIG_HOME", KEY_VARIABLE, DEADLINE_VARIABLE];
        vec![("env_vars", json!(handed)), ("tool_timeout_sec", TOOL_TIMEOUT.as_secs().into())]
    }

    fn accepts(&self, document: &Document) -> Result<(), String> {
        without_bom(document)?;
        without_comments(document)?;
        schema::check(document.text())
    }

    fn trusts_by_position(&self) -> bool {
        true
    }

    fn obstacles(&self, scene: &Scene<'_>) -> nav_store::Result<Vec<Finding>> {
        let own = self.servers_file(scene.home);
        let config: Value = UserFile::read(&own)?.toml()?;
        let mut findings = reviews(&self.hooks_file(scene.home), &config, scene.installed);
        for start in scene.starts() {
            let mut layers = Layers(vec![(own.clone(), config.clone())]);
            for dir in start.ancestors().take_while(|dir| dir.starts_with(scene.root)) {
                let file = UserFile::read(&dir.join(".codex/config.toml"))?;
                layers.0.insert(1, (file.path.clone(), file.toml()?));
            }
            for feature in ["hooks", "codex_hooks"] {
                let off = layers.setting(&format!("/features/{feature}"), false);
                let setting = format!("[features] {feature} = false");
                findings.extend(off.map(|path| Finding::switched_off(path, &setting)));
            }
        }
        Ok(findings)
    }
}

fn reviews(file: &Path, config: &Value, installed: &[Installed]) -> Vec<Finding> {
    let (mut unreviewed, mut disabled) = (Vec::new(), Vec::new());
    for hook in installed {
        let (group, handler) = hook.position;
        let key = format!("{}:{}:{group}:{handler}", file.display(), snake_case(hook.event));
        let state = &config["hooks"]["state"][key];
        if state["trusted_hash"] != hash(hook) {
            unreviewed.push(hook.event);
        } else if state["enabled"] == false {
            disabled.push(hook.event);
        }
    }
    let kinds = [
        (
            unreviewed,
            "Codex skips nav's hooks until you review them there",
            "start `codex`, and trust them when it asks or under /hooks",
        ),
        (
            disabled,
            "nav's hooks are disabled in Codex",
            "start `codex`, and enable them under /hooks",
        ),
    ];
    (kinds.into_iter().filter(|(events, ..)| !events.is_empty()))
        .map(|(events, what, cure)| {
            Finding::problem(format!("{what} ({})", events.join(", ")), cure)
        })
        .collect()
}

/// What Codex records for a reviewed handler: a digest of it with its defaults filled in.
fn hash(hook: &Installed) -> String {
    let mut handler = json!({"async": false, "timeout": 600});
    for field in schema::COMMAND_FIELDS.into_iter().filter(|field| !hook.handler[field].is_null()) {
        handler[field] = hook.handler[field].clone();
    }
    let mut identity = json!({"event_name": snake_case(hook.event), "hooks": [handler]});
    if !hook.matcher.is_null() && !matches!(hook.moment, Moment::Prompt | Moment::Stop) {
        identity["matcher"] = hook.matcher.clone();
    }
    identity.sort_all_objects();
    format!("sha256:{}", Digest::of(identity.to_string()).hex())
}

fn snake_case(event: &str) -> String {
    let spaced = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    spaced.skip(1).collect::<String>().to_lowercase()
}
