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

/// A key of the config, and whether it is on.
type Switch = (&'static str, fn(&Config) -> bool);

/// Navigator's flows, each with its off-switch and whether it holds the agent up for the Captain.
const SWITCHES: [(&str, Switch, bool); 0] = [];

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
}

impl<'a> Gates<'a> {
    pub fn new(running: &'a Running, home: Option<&'a Home>) -> Self {
        let (config, has_editor) = Default::default();
        Self { workspace: running.workspace.as_ref(), home, config, has_editor }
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
            return Some(format!("no {CONFIG} runs here"));
        };
        let (_, (key, is_on), is_interactive) = SWITCHES.iter().find(|(name, ..)| *name == flow)?;
        if !config.dispatcher.enabled {
            return Some("turned off by `dispatcher.enabled`".to_owned());
        }
        if !is_on(config) {
            return Some(format!("turned off by `{key}`"));
        }
        (*is_interactive && is_executor()).then(|| format!("{EXECUTOR} is set"))
    }
}
