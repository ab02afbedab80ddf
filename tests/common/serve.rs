//! A running `nav serve`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{Dir, NAV};

pub struct Serve {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Serve {
    pub fn start(dir: &Dir) -> Self {
        let mut command = dir.command(NAV);
        let mut child =
            command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub fn send(&mut self, line: impl ToString) {
        self.child.stdin.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|error| panic!("{error}: {line:?}"))
    }

    pub fn ask(&mut self, line: impl ToString) -> Value {
        self.send(line);
        self.receive()
    }

    pub fn bash(&mut self, command: &str) -> Value {
        self.ask(Self::bash_request(1, command))
    }

    pub fn bash_request(id: u32, command: &str) -> Value {
        let payload = json!({"tool": "bash", "args": {"command": command}, "call_id": "call"});
        json!({"id": id, "trigger": "tool.pre_call", "payload": payload})
    }
}

impl Drop for Serve {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
