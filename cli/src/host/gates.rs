//! Which built-in flows are on in one place. A flow of the Captain's own is never turned off here,
//! whatever its name.

use std::cell::OnceCell;

use nav_store::Home;
use nav_store::sources::navigator::{CONFIG, Config};
use nav_store::state::{Layer, Running};

use super::builtins::Family;
use super::catalogue::EDITOR;

/// Marks a session as one that Pilot runs, with no Captain at hand.
pub const EXECUTOR: &str = "PILOT_EXECUTOR";

/// One of Navigator's behaviours.
struct Switch {
    key: &'static str,
    is_on: fn(&Config) -> bool,
    /// It answers for the model or holds it up, which only makes sense with a Captain at hand.
    is_interactive: bool,
    flows: &'static [&'static str],
}

const DISPATCHER: &str = "dispatcher.enabled";

const SWITCHES: [Switch; 9] = [
    Switch {
        key: "session_start_hook.enabled",
        is_on: |config| config.session_start_hook.enabled,
        is_interactive: false,
        flows: &["nav-session", "nav-session-prompt"],
    },
    Switch {
        key: "workflow_state_hook.enabled",
        is_on: |config| config.workflow_state_hook.enabled,
        is_interactive: false,
        flows: &["nav-finish"],
    },
    Switch {
        key: "stop_completion.continue_enabled",
        is_on: |config| config.stop_completion.is_on(),
        is_interactive: true,
        flows: &["nav-completion-gate"],
    },
    Switch {
        key: "compact_hook.enabled",
        is_on: |config| config.compact_hook.enabled,
        is_interactive: false,
        flows: &["nav-compact-marker", "nav-compact-summary"],
    },
    Switch {
        key: "workflow_enforcer_hook.enabled",
        is_on: |config| config.workflow_enforcer_hook.enabled,
        is_interactive: true,
        flows: &["nav-loop", "nav-loop-start"],
    },
    Switch {
        key: "tier1.enabled",
        is_on: |config| config.tier1.enabled,
        is_interactive: true,
        flows: &["nav-cards"],
    },
    Switch {
        key: "brief_hook.enabled",
        is_on: |config| config.brief_hook.enabled,
        is_interactive: true,
        flows: &["nav-brief", "nav-brief-gate"],
    },
    Switch {
        key: "pilot.enabled",
        is_on: |config| config.pilot.enabled,
        is_interactive: false,
        flows: &["nav-dispatch"],
    },
    Switch {
        key: "knowledge_graph.enabled",
        is_on: |config| config.knowledge_graph.enabled,
        is_interactive: false,
        flows: &["nav-knowledge", "nav-remember"],
    },
];

/// Each switch of `config`, and whether it is on.
pub fn features(config: &Config) -> impl Iterator<Item = (&'static str, bool)> {
    let of_flows = SWITCHES.iter().map(|switch| (switch.key, (switch.is_on)(config)));
    let others =
        [(DISPATCHER, config.dispatcher.enabled), ("loop_mode.enabled", config.loop_mode.enabled)];
    of_flows.chain(others)
}

/// The one place that reads [`EXECUTOR`]. Any value but the empty one counts.
pub fn is_executor() -> bool {
    std::env::var_os(EXECUTOR).is_some_and(|value| !value.is_empty())
}

/// Each file is read once, and only if a flow that it governs is asked about.
pub struct Gates<'a> {
    workspace: Option<&'a Layer>,
    home: Option<&'a Home>,
    config: OnceCell<Option<Config>>,
    has_editor: OnceCell<bool>,
    /// The environment has a say.
    is_live: bool,
}

impl<'a> Gates<'a> {
    pub fn new(running: &'a Running, home: Option<&'a Home>) -> Self {
        let (config, has_editor) = Default::default();
        Self { workspace: running.workspace.as_ref(), home, config, has_editor, is_live: true }
    }

    /// As they would be on any machine where a set with `config` ran.
    pub fn of_config(config: Option<Config>) -> Self {
        let (config, has_editor) = (config.into(), false.into());
        Self { workspace: None, home: None, config, has_editor, is_live: false }
    }

    /// False if no flow of `family` can run on `trigger`. It reads nothing.
    pub fn may_open(&self, family: Family, trigger: &str) -> bool {
        match family {
            Family::Always => true,
            Family::Navigator => self.workspace.is_some_and(Layer::has_navigator),
            Family::Editor => EDITOR.contains(&trigger),
        }
    }

    /// Why the built-in `flow` does not run here.
    pub fn why_off(&self, flow: &str) -> Option<String> {
        match Family::of(flow) {
            Family::Always => None,
            Family::Navigator => self.why_navigator_is_off(flow),
            Family::Editor => (!self.has_editor())
                .then(|| "`builtin_flows` is not set under [editor] in config.toml".to_owned()),
        }
    }

    pub fn has_editor(&self) -> bool {
        let read = || nav_store::config::Config::read(self.home?).ok();
        *self.has_editor.get_or_init(|| read().is_some_and(|config| config.editor.builtin_flows))
    }

    fn why_navigator_is_off(&self, flow: &str) -> Option<String> {
        let Some(config) = self.config.get_or_init(|| self.workspace?.navigator()) else {
            return Some(format!("no {CONFIG} runs here; `nav init --navigator` writes one"));
        };
        let Switch { key, is_on, is_interactive, .. } =
            SWITCHES.iter().find(|switch| switch.flows.contains(&flow))?;
        if !config.dispatcher.enabled {
            return Some(format!("turned off by `{DISPATCHER}`"));
        }
        if !is_on(config) {
            return Some(format!("turned off by `{key}`"));
        }
        (*is_interactive && self.is_live && is_executor()).then(|| format!("{EXECUTOR} is set"))
    }
}
