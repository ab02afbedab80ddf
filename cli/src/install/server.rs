//! `nav mcp` among an agent's MCP servers. No guard depends on it, so its faults are warnings.

use std::path::Path;
use std::process::Command;

use nav_store::ledger::Blanks;
use nav_store::settings::{Tree, UserFile};
use serde_json::{Value, json};

use crate::agents::setup::{Finding, TIMEOUT};
use crate::agents::{Agent, program};
use crate::mcp::NAME;

/// An error says what is wrong with the file.
type Result<T = ()> = std::result::Result<T, String>;

/// The places, among [`Blanks`], of the whole file and of its map of servers.
const FILE: &str = "mcp:file";
const SERVERS: &str = "mcp:servers";

pub struct ServersFile {
    agent: &'static dyn Agent,
    file: UserFile,
    tree: Tree,
}

impl ServersFile {
    pub fn of(agent: &'static dyn Agent, file: UserFile) -> nav_store::Result<Self> {
        Ok(Self { agent, tree: Tree::of(&file)?, file })
    }

    /// Gives the new text. Of an entry that is there, only the program's path is renewed: the rest
    /// may be the user's choice.
    pub fn register(&mut self, nav: &str, blanks: &mut Blanks) -> Result<String> {
        let servers = self.agent.servers_key();
        let entry = match self.entry() {
            Some(entry) if runs_nav(&entry) => entry,
            Some(_) => return Err(format!("another MCP server is called `{NAME}`")),
            None => {
                let whole = self.file.text.as_deref().filter(|_| self.tree.is_blank());
                for (place, text) in [(FILE, whole), (SERVERS, self.tree.blank(&[servers]))] {
                    blanks.remove(place);
                    blanks.extend(text.map(|text| (place.to_owned(), text.to_owned())));
                }
                Value::Null
            }
        };
        let mut missing = vec![("command", json!(nav)), ("args", json!(["mcp"]))];
        missing.extend(self.agent.server_settings());
        missing.retain(|(key, value)| match *key {
            "command" => entry[key] != *value,
            _ => entry[key].is_null(),
        });
        missing.iter().try_for_each(|(key, value)| self.tree.set(&[servers, NAME], key, value))?;
        let unchanged = self.file.text.clone().filter(|_| missing.is_empty());
        Ok(unchanged.unwrap_or_else(|| self.tree.text()))
    }

    /// Gives the new text, or `None` if the file held nothing else.
    pub fn unregister(&mut self, blanks: &Blanks) -> Result<Option<String>> {
        if !self.entry().is_some_and(|entry| runs_nav(&entry)) {
            return Ok(self.file.text.clone());
        }
        let servers = self.agent.servers_key();
        self.tree.remove(&[servers], NAME)?;
        match (self.tree.blank(&[servers]), blanks.get(SERVERS)) {
            (Some(_), Some(text)) => self.tree.restore_blank(&[servers], text)?,
            (Some(_), None) => self.tree.remove(&[], servers)?,
            (None, _) => {}
        }
        Ok(match blanks.get(FILE) {
            Some(text) if self.tree.is_blank() => Some(text.clone()),
            None if self.tree.is_blank() && !self.file.is_link() => None,
            _ => Some(self.tree.text()),
        })
    }

    /// Starts the registered server in `dir`, and says why the agent would get no tools from it.
    pub fn examine(&self, dir: &Path) -> Option<Finding> {
        let install = format!("run `nav install {}`", self.agent.name());
        let (fault, cure) = match self.entry() {
            None => ("is not registered".to_owned(), install),
            Some(entry) if !runs_nav(&entry) => (
                "has lost its name to another".to_owned(),
                format!("rename that one, and {install}"),
            ),
            Some(entry) if entry["enabled"] == false => {
                ("is disabled".to_owned(), "delete its `enabled = false`".to_owned())
            }
            Some(entry) => (format!("does not answer ({})", probe(&entry, dir).err()?), install),
        };
        let path = self.file.path.display();
        let message = format!("in {path}, nav's MCP server {fault}, so no workflow can be started");
        Some(Finding::warning(message, cure))
    }

    fn entry(&self) -> Option<Value> {
        self.tree.get(&[self.agent.servers_key(), NAME])
    }
}

fn runs_nav(entry: &Value) -> bool {
    let is_own = |program: &str| {
        Path::new(program).ends_with("nav")
            || super::command::own_path().is_ok_and(|own| own == program)
    };
    entry["command"].as_str().is_some_and(is_own) && entry["args"][0] == "mcp"
}

fn probe(entry: &Value, dir: &Path) -> Result {
    let mut server = Command::new(entry["command"].as_str().unwrap_or_default());
    server.args(entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str));
    let client = json!({"name": "nav doctor", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
    let output = program::run_within(TIMEOUT, server.current_dir(dir), &format!("{request}\n"))
        .map_err(|error| error.to_string())?;
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    if answer["result"]["serverInfo"]["name"] == NAME {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(complaint.lines().next().unwrap_or("no greeting").to_owned())
}
