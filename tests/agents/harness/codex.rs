//! Codex's review of hooks, through the calls that its terminal UI makes to its app server.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Map, Value, json};

use super::{Client, User};

impl User {
    /// Trusts every hook, as a user does when Codex asks. The other clients have no such step.
    pub fn review(&self) {
        if self.client != Client::Codex {
            return;
        }
        let trusted = |hook: &Value| {
            (hook["key"].as_str().unwrap().to_owned(), json!({"trusted_hash": hook["currentHash"]}))
        };
        let state: Map<_, _> = self.codex_hooks().iter().map(trusted).collect();
        let edit = json!({"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"});
        self.ask_codex("config/batchWrite", json!({"edits": [edit]}));
    }

    /// The hooks that Codex has loaded, each with its `command` and `trustStatus`.
    pub fn codex_hooks(&self) -> Vec<Value> {
        let listed = self.ask_codex("hooks/list", json!({"cwds": [self.path]}));
        listed["data"][0]["hooks"].as_array().unwrap().clone()
    }

    fn ask_codex(&self, method: &str, params: Value) -> Value {
        let mut command = self.command("timeout");
        command.args(["60", "codex", "app-server"]).stderr(Stdio::null());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let hello = json!({"clientInfo": {"name": "test", "version": "1"}});
        for (id, (method, params)) in [("initialize", hello), (method, params)].iter().enumerate() {
            let request = json!({"id": id, "method": method, "params": params});
            writeln!(server.stdin.as_mut().unwrap(), "{request}").unwrap();
        }
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let answer = lines.find_map(|line| {
            serde_json::from_str::<Value>(&line.unwrap()).ok().filter(|message| message["id"] == 1)
        });
        server.wait().unwrap();
        let answer = answer.unwrap();
        answer.get("result").unwrap_or_else(|| panic!("{method}: {answer}")).clone()
    }
}
