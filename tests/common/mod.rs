//! A throwaway machine for tests that run the real binary and real git.

#![allow(dead_code, unused_imports, reason = "each test binary uses a part of this")]
#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

pub mod flows;
mod output;
mod provider;
mod serve;
pub mod team;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::output::{Answer, Output};
pub use self::provider::{Provider, Reply, Seen};
pub use self::serve::Serve;

pub const NAV: &str = env!("CARGO_BIN_EXE_nav");

/// A directory to run things in, as a user with a home of their own and an otherwise empty environment.
#[derive(Clone)]
pub struct Dir {
    pub path: PathBuf,
    pub home: PathBuf,
    variables: Vec<(String, String)>,
    sandbox: Arc<TempDir>,
}

impl Dir {
    /// An empty directory that holds only the new user's home.
    pub fn sandbox() -> Self {
        let sandbox = Arc::new(tempfile::Builder::new().prefix("sandbox").tempdir().unwrap());
        let path = sandbox.path().canonicalize().unwrap();
        Self { home: PathBuf::new(), path, variables: Vec::new(), sandbox }.as_user("home")
    }

    /// A new git repository in a new sandbox.
    pub fn project() -> Self {
        Self::sandbox().repository("project")
    }

    /// A project in which `flows`, by name and text, are trusted and running.
    pub fn guarded(flows: &[(&str, &str)]) -> Self {
        let project = Self::project();
        flows.iter().for_each(|(name, text)| project.flow(name, text));
        project.activate();
        project
    }

    /// The same directory, as somebody with another home.
    pub fn as_user(&self, name: &str) -> Self {
        let home = self.sandbox.path().canonicalize().unwrap().join(name);
        fs::create_dir_all(&home).unwrap();
        Self { home, ..self.clone() }
    }

    pub fn with_variable(&self, name: &str, value: impl AsRef<Path>) -> Self {
        let mut dir = self.clone();
        dir.variables.push((name.to_owned(), value.as_ref().display().to_string()));
        dir
    }

    /// Another directory, which is created if need be.
    pub fn cd(&self, path: impl AsRef<Path>) -> Self {
        let path = self.path.join(path);
        fs::create_dir_all(&path).unwrap();
        Self { path: path.canonicalize().unwrap(), ..self.clone() }
    }

    pub fn repository(&self, path: &str) -> Self {
        let dir = self.cd(path);
        dir.git(&["init", "--quiet", "--initial-branch=main"]);
        dir
    }

    pub fn config(&self) -> Self {
        self.cd(self.home.join(".config/withnav"))
    }

    pub fn state(&self) -> PathBuf {
        self.home.join(".local/share/nav")
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path.join(path)).unwrap()
    }

    pub fn flow(&self, name: &str, text: &str) {
        self.write(format!(".withnav/flows/{name}.toml"), text);
    }

    pub fn global_flow(&self, name: &str, text: &str) {
        self.config().write(format!("flows/{name}.toml"), text);
    }

    pub fn activate(&self) {
        self.nav(&["flows", "trust", "--yes", "--reload"]).succeeds();
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().current_dir(&self.path).env("HOME", &self.home);
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, program: impl AsRef<Path>, args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
        let mut command = self.command(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
        std::thread::scope(|scope| {
            scope.spawn(move || pipe.write_all(stdin));
            Output::new(args, child.wait_with_output().unwrap())
        })
    }

    pub fn nav(&self, args: &[&str]) -> Output {
        self.run(NAV, args, "")
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.run("git", args, "").succeeds().stdout.trim().to_owned()
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    /// Sends an event, with a session and this directory filled in unless it has its own.
    pub fn hook(&self, agent: &str, mut event: Value) -> Answer {
        let fields = event.as_object_mut().unwrap();
        fields.entry("session_id").or_insert("session".into());
        fields.entry("cwd").or_insert(self.path.to_str().into());
        self.run(NAV, &["hook", agent], event.to_string()).answer()
    }

    /// What the hook tells Claude Code about a tool call, in a session that began here.
    pub fn call(&self, tool: &str, input: Value) -> Answer {
        let event =
            json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
        self.in_claude().hook("claude", event)
    }

    /// The same for a shell command, which is only ever text.
    pub fn bash(&self, command: &str) -> Answer {
        self.call("Bash", json!({"command": command}))
    }

    pub fn prompt(&self, text: &str) -> Answer {
        self.in_claude()
            .hook("claude", json!({"hook_event_name": "UserPromptSubmit", "prompt": text}))
    }

    pub fn stop(&self, text: &str) -> Answer {
        self.in_claude()
            .hook("claude", json!({"hook_event_name": "Stop", "last_assistant_message": text}))
    }

    /// Keeps this as the session's first directory through later calls of [`Self::cd`].
    pub fn in_claude(&self) -> Self {
        let is_set = self.variables.iter().any(|(name, _)| name == "CLAUDE_PROJECT_DIR");
        if is_set { self.clone() } else { self.with_variable("CLAUDE_PROJECT_DIR", &self.path) }
    }

    /// A recorded event of `fixtures/hosts`, moved to this directory.
    pub fn recorded(&self, agent: &str, name: &str) -> Value {
        let text =
            fs::read_to_string(fixtures().join(format!("hosts/{agent}/{name}.json"))).unwrap();
        serde_json::from_str(&text.replace("/home/dev/project", self.path.to_str().unwrap()))
            .unwrap()
    }
}

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")
}

/// Every file under `dir`, sorted.
pub fn files_under(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}

/// Polls for what another process will do. The limit only keeps a failure from hanging.
pub fn eventually<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(30), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
