//! How an agent takes hooks and MCP servers, and what keeps it from calling the hooks.

use std::path::{Path, PathBuf};
use std::time::Duration;

use nav_store::settings::{Document, UserFile};
use serde::Serialize;
use serde_json::Value;

use super::Moment;

/// How long an agent waits for the hook. It is well over [`crate::hook::DEADLINE`].
pub const TIMEOUT: Duration = Duration::from_secs(10);

/// How long an agent waits for an MCP tool, which may run a chain of commands.
pub const TOOL_TIMEOUT: Duration = Duration::from_secs(3600);

/// The defaults are what Claude Code and Codex share.
pub trait Setup {
    /// The product's name.
    fn title(&self) -> &'static str;

    /// The folder of the user-level settings.
    fn settings_dir(&self, home: &Path) -> PathBuf;

    /// The files, there or in a project, that can add or turn off hooks. Hooks go in the first.
    fn settings_files(&self) -> &'static [&'static str];

    fn hooks_file(&self, home: &Path) -> PathBuf {
        self.settings_dir(home).join(self.settings_files()[0])
    }

    /// The file that lists the user's MCP servers.
    fn servers_file(&self, home: &Path) -> PathBuf;

    /// The key of that list.
    fn servers_key(&self) -> &'static str {
        "mcpServers"
    }

    /// What the entry for `nav mcp` needs besides its command and arguments.
    fn server_settings(&self) -> Vec<(&'static str, Value)>;

    /// Anywhere but before a tool, blocking on failure would refuse every prompt or never stop.
    fn handler(&self, moment: Moment, command: String) -> Handler {
        let on_failure = (moment == Moment::BeforeTool).then_some("block");
        Handler { name: None, kind: "command", command, timeout: TIMEOUT.as_secs(), on_failure }
    }

    /// What runs a hook's command.
    fn shell(&self) -> &'static str {
        "/bin/sh"
    }

    /// Whether the agent would load this hooks file. The error says what it would trip over.
    fn accepts(&self, document: &Document) -> Result<(), String>;

    /// Whether a hook that moves within its file has to be reviewed again.
    fn trusts_by_position(&self) -> bool {
        false
    }

    /// What else would keep the agent from calling the installed hooks.
    fn obstacles(&self, scene: &Scene<'_>) -> nav_store::Result<Vec<Finding>>;

    /// What only the agent's own program can tell.
    fn own_report(&self, _scene: &Scene<'_>) -> Vec<Finding> {
        Vec::new()
    }
}

/// One hook, as settings files hold it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Handler {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'static str>,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub command: String,
    /// In the agent's own unit.
    pub timeout: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<&'static str>,
}

/// A handler that was found to run `nav`.
pub struct Installed {
    pub moment: Moment,
    pub event: &'static str,
    /// The index of its group, and its index in that group.
    pub position: (usize, usize),
    pub matcher: Value,
    pub handler: Value,
}

impl Installed {
    pub fn command(&self) -> &str {
        self.handler["command"].as_str().unwrap_or_default()
    }
}

/// A session that the user might start.
pub struct Scene<'a> {
    pub home: &'a Path,
    /// Canonical.
    pub dir: &'a Path,
    /// The workspace that holds `dir`.
    pub root: &'a Path,
    pub installed: &'a [Installed],
}

impl<'a> Scene<'a> {
    /// The places where a session is likely to start: the workspace's root, and here.
    pub fn starts(&self) -> Vec<&'a Path> {
        if self.dir == self.root { vec![self.dir] } else { vec![self.root, self.dir] }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub level: Level,
    pub message: String,
    pub cure: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// A guard would not fire.
    Problem,
    Warning,
}

impl Finding {
    pub fn problem(message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Problem, message: message.into(), cure: Some(cure.into()) }
    }

    pub fn warning(message: impl Into<String>, cure: impl Into<Option<String>>) -> Self {
        Self { level: Level::Warning, message: message.into(), cure: cure.into() }
    }

    pub fn is_problem(&self) -> bool {
        self.level == Level::Problem
    }

    pub(super) fn switched_off(path: &Path, setting: &str) -> Self {
        let message = format!("{} turns hooks off with `{setting}`", path.display());
        Self::problem(message, "delete that setting")
    }
}

/// Settings files, of which a later one overrides an earlier one.
pub(super) struct Layers(pub Vec<(PathBuf, Value)>);

impl Layers {
    /// An agent takes nothing from a project's file that is malformed.
    pub fn json(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let read = |path: PathBuf| {
            let value = UserFile::read(&path).ok()?.json().ok()?.value().clone();
            Some((path, value))
        };
        Self(paths.into_iter().filter_map(read).collect())
    }

    /// The file that has the last word on the setting at `place`, if that word is `value`.
    pub fn setting(&self, place: &str, value: bool) -> Option<&Path> {
        let mut last_first = self.0.iter().rev();
        let (path, set) = last_first.find_map(|(path, all)| Some((path, all.pointer(place)?)))?;
        (*set == value).then_some(path)
    }
}

pub(super) fn without_comments(document: &Document) -> Result<(), String> {
    document.first_comment_line().map_or(Ok(()), |line| Err(format!("line {line} has a comment")))
}

pub(super) fn without_bom(document: &Document) -> Result<(), String> {
    if document.has_bom() { Err("it starts with a byte-order mark".to_owned()) } else { Ok(()) }
}
