//! A client of `nav lsp` that speaks the protocol itself.

#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::flows::always;
use crate::common::{Dir, NAV, Reply, Seen};

/// Marks the cursor in a text.
pub const CURSOR: char = '‸';

pub struct Editor {
    dir: Dir,
    child: Child,
    inbox: Receiver<Value>,
    /// Messages that came while another was awaited.
    pub unread: Vec<Value>,
    versions: HashMap<String, u32>,
    requests: u32,
}

impl Editor {
    pub fn start(dir: &Dir) -> Self {
        let mut editor = Self::uninitialized(dir);
        let root = format!("file://{}", dir.path.display());
        editor.request("initialize", json!({"rootUri": root, "capabilities": {}}));
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uninitialized(dir: &Dir) -> Self {
        let mut command = dir.command(NAV);
        command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut output, (sender, inbox)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 {
                if header.ends_with("\r\n\r\n") {
                    let length = header.trim().strip_prefix("Content-Length: ").unwrap();
                    let body = output.by_ref().take(length.parse().unwrap());
                    let _ = sender.send(serde_json::from_reader(body).unwrap());
                    header.clear();
                }
            }
        });
        Self {
            dir: dir.clone(),
            child,
            inbox,
            unread: Vec::new(),
            versions: HashMap::new(),
            requests: 0,
        }
    }

    pub fn uri(&self, path: &str) -> String {
        format!("file://{}", self.dir.path.join(path).display())
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn frame(&mut self, body: impl AsRef<[u8]>) {
        let body = body.as_ref();
        self.write([format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.frame(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.frame(
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string(),
        );
        self.take(|message| message["id"] == id)
    }

    /// The first message that `is_wanted`. The limit only keeps a failure from hanging.
    #[track_caller]
    pub fn take(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(found) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(found);
            }
            match self.inbox.recv_timeout(Duration::from_secs(30)) {
                Ok(message) => self.unread.push(message),
                Err(error) => panic!("{error}, after {:#?}", self.unread),
            }
        }
    }

    fn next_version(&mut self, path: &str) -> Value {
        let version = self.versions.entry(path.to_owned()).or_default();
        *version += 1;
        json!({"version": *version, "uri": self.uri(path)})
    }

    pub fn open(&mut self, path: &str, text: &str) {
        let mut item = self.next_version(path);
        (item["text"], item["languageId"]) = (text.into(), "rust".into());
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
    }

    pub fn change(&mut self, path: &str, change: Value) {
        let params = json!({"textDocument": self.next_version(path), "contentChanges": [change]});
        self.notify("textDocument/didChange", params);
    }

    /// Replaces `[line, character, line, character]`.
    pub fn edit(&mut self, path: &str, at: [u32; 4], text: &str) {
        self.change(path, json!({"range": range(at), "text": text}));
    }

    pub fn save(&mut self, path: &str) {
        self.notify("textDocument/didSave", json!({"textDocument": {"uri": self.uri(path)}}));
    }

    /// Opens a file of one line, adds `line` above it and saves.
    pub fn save_with(&mut self, path: &str, line: &str) {
        self.open(path, "fn main() {}\n");
        self.edit(path, [0, 0, 0, 0], &format!("{line}\n"));
        self.save(path);
    }

    /// The next diagnostics for the file's current version.
    #[track_caller]
    pub fn diagnostics(&mut self, path: &str) -> Vec<Value> {
        let (uri, version) = (self.uri(path), self.versions[path]);
        let found =
            self.take(|it| it["params"]["uri"] == uri && it["params"]["version"] == version);
        found["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// The next message that is put before the user.
    #[track_caller]
    pub fn shown(&mut self) -> String {
        let shown = self.take(|message| message["method"] == "window/showMessage");
        shown["params"]["message"].as_str().unwrap().to_owned()
    }

    /// Opens `marked` without its cursor, and asks `textDocument/METHOD` there.
    pub fn ask(&mut self, method: &str, path: &str, marked: &str, mut params: Value) -> Value {
        self.open(path, &marked.replace(CURSOR, ""));
        let (before, _) = marked.split_once(CURSOR).unwrap();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["position"] = json!({"line": before.matches('\n').count(), "character": character});
        params["textDocument"] = json!({"uri": self.uri(path)});
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn completions(&mut self, path: &str, marked: &str) -> Vec<String> {
        let items = self.ask("completion", path, marked, json!({}));
        let items = items["result"].as_array().unwrap_or_else(|| panic!("{items}"));
        items.iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
    }

    /// Ends the server, which waits for its runs. Gives every message that was not taken.
    pub fn quit(mut self) -> Vec<Value> {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        assert_eq!(self.exit_code(), 0);
        self.unread.drain(..).chain(self.inbox.iter()).collect()
    }

    pub fn exit_code(&mut self) -> i32 {
        self.child.wait().unwrap().code().unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn range([line, character, end_line, end_character]: [u32; 4]) -> Value {
    json!({"start": {"line": line, "character": character},
           "end": {"line": end_line, "character": end_character}})
}

/// Adds `[editor]` with `settings` to the user's `config.toml`, which must exist.
pub fn configure(dir: &Dir, settings: &str) {
    let (config, name) = (dir.config(), "config.toml");
    let provider = config.read(name).split("[editor]").next().unwrap().to_owned();
    config.write(name, format!("{provider}[editor]\n{settings}\n"));
}

/// Answers the built-in flows: a high probability for each of `likely`, and a low one for the rest.
pub fn judge(seen: &Seen, likely: &[&str]) -> Reply {
    seen.answer(|id| match id {
        "route" => json!("metacognition"),
        _ => json!(if likely.contains(&id) { 0.9 } else { 0.1 }),
    })
}

/// A flow whose remark is the value of `reference`.
pub fn remarking(name: &str, on: &str, reference: &str) -> String {
    always(name, on, reference, "remark", "{it}").replace("note =", "prompt =")
}
