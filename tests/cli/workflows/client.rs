//! A running `nav mcp`, spoken to line by line.

#![allow(dead_code, reason = "each suite uses a part of this")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::common::{Dir, NAV};

pub struct Mcp {
    pub child: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

impl Mcp {
    pub fn start(dir: &Dir) -> Self {
        Self::with_options(dir, &[])
    }

    pub fn with_options(dir: &Dir, options: &[&str]) -> Self {
        let mut command = dir.command(NAV);
        command.arg("mcp").args(options).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut mcp =
            Self { output: BufReader::new(child.stdout.take().unwrap()), child, last_id: 0 };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        mcp.ask("initialize", hello);
        mcp.notify("notifications/initialized", json!({}));
        mcp
    }

    /// `line` ends with a line feed.
    pub fn write(&mut self, line: &str) {
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    pub fn read(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&format!("{}\n", json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    /// The line of a request with a new id.
    pub fn request(&mut self, method: &str, params: Value) -> String {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        format!("{request}\n")
    }

    /// Gives the id of a request whose answer is not awaited.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        let line = self.request(method, params);
        self.write(&line);
        self.last_id
    }

    /// Passes over the answers to other requests.
    pub fn answer_to(&mut self, id: u64) -> Value {
        loop {
            let line = self.read();
            let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line:?}"));
            if message["id"] == id {
                return message;
            }
        }
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.answer_to(id)
    }

    /// The structured result, which the text must repeat.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let answer = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let result = &answer["result"];
        let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}"));
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), result["structuredContent"]);
        result["structuredContent"].clone()
    }

    pub fn query(&mut self, arguments: Value) -> Value {
        self.call("flowgate_query", arguments)
    }

    pub fn command(&mut self, arguments: Value) -> Value {
        self.call("flowgate_command", arguments)
    }

    /// Gives the id of a new instance.
    #[track_caller]
    pub fn begin(&mut self, definition: &str) -> String {
        let answer = self.command(json!({"definitionId": definition}));
        answer["workflowId"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned()
    }

    pub fn get(&mut self, id: &str) -> Value {
        self.query(json!({"workflowId": id}))
    }

    pub fn submit(&mut self, id: &str, transition: &str, arguments: Value) -> Value {
        self.command(json!({"workflowId": id, "transition": transition, "arguments": arguments}))
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The transitions that an answer offers.
pub fn links(answer: &Value) -> Vec<&str> {
    answer["links"].as_array().unwrap().iter().map(|link| link["rel"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn is_refused(answer: &Value, code: &str, words: &str) {
    let error = &answer["error"];
    assert!(error["code"] == code && error.to_string().contains(words), "{answer:#}");
}

#[track_caller]
pub fn is_in(answer: &Value, state: &str) {
    assert!(answer["state"] == state && answer["error"].is_null(), "{answer:#}");
}
