//! The three real programs, each run headless for a throwaway user.

use std::ops::Deref;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};

use super::{Step, model};
use crate::common::{Dir, Output};

/// Only keeps a hang from lasting.
const LIMIT_SECONDS: &str = "120";

const CODEX_CONFIG: &str = "model = \"gpt-5.5\"\nmodel_provider = \"x\"\n\
    [model_providers.x]\nname = \"x\"\nwire_api = \"responses\"\nenv_key = \"KEY\"\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    Claude,
    Codex,
    Gemini,
}

/// Somebody who has one client, set up but without `nav`, in a git repository.
#[derive(Clone)]
pub struct User {
    pub client: Client,
    pub dir: Dir,
}

pub struct Run {
    pub output: Output,
    /// The bodies of the requests that offered tools. Each holds the conversation so far.
    pub requests: Vec<Value>,
}

impl Client {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub fn program(self) -> PathBuf {
        let tools = env::var_os("NAV_TOOLS").expect("run these tests with .ci/checks/agents");
        let program = PathBuf::from(tools).join("agents/node_modules/.bin").join(self.name());
        assert!(program.exists(), "{} is missing; run .ci/checks/agents", program.display());
        program
    }

    pub fn user(self) -> User {
        self.user_in(&Dir::project())
    }

    pub fn user_in(self, dir: &Dir) -> User {
        assert_offline();
        let (home, bin) = (dir.cd(&dir.home), dir.cd(dir.home.join("bin")).path);
        std::os::unix::fs::symlink(self.program(), bin.join(self.name())).unwrap();
        let path = format!("{}:{}", bin.display(), env::var("PATH").unwrap());
        // Codex will not keep its helpers in a home that is inside the temporary directory.
        let dir = dir.with_variable("PATH", path).with_variable("TMPDIR", home.cd("../tmp").path);
        let variables: &[_] = match self {
            Self::Claude => {
                &[("ANTHROPIC_API_KEY", "dummy"), ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")]
            }
            Self::Codex => {
                home.write(".codex/config.toml", CODEX_CONFIG);
                &[("KEY", "dummy")]
            }
            Self::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "model": {"disableLoopDetection": true},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                home.write(".gemini/settings.json", format!("{settings:#}"));
                let trusted = json!({dir.path.to_str().unwrap(): "TRUST_FOLDER"});
                home.write(".gemini/trustedFolders.json", trusted.to_string());
                // Otherwise it starts itself a second time, with more memory.
                &[("GEMINI_API_KEY", "dummy"), ("GEMINI_CLI_NO_RELAUNCH", "true")]
            }
        };
        let dir = variables.iter().fold(dir, |dir, (name, value)| dir.with_variable(name, value));
        User { client: self, dir }
    }
}

impl Deref for User {
    type Target = Dir;

    fn deref(&self) -> &Dir {
        &self.dir
    }
}

impl User {
    /// `nav init --yes`, and then the client's own review step.
    pub fn init(&self) {
        self.nav(&["init", "--yes"]).succeeds();
        self.review();
    }

    /// Runs these flows alone, by name and text, in place of the starter flows.
    pub fn guard(&self, flows: &[(&str, &str)]) {
        flows.iter().for_each(|(name, text)| self.flow(name, text));
        self.activate();
        self.nav(&["install", self.client.name(), "--yes"]).succeeds();
        self.review();
    }

    /// Registers a stdio MCP server, with the client's own command.
    pub fn add_mcp_server(&self, name: &str, command: &[&str]) {
        let add: &[_] = match self.client {
            Client::Claude => &["mcp", "add", "--scope", "user", name, "--"],
            Client::Codex => &["mcp", "add", name, "--"],
            Client::Gemini => &["mcp", "add", "--scope", "user", name],
        };
        self.dir.run(self.client.program(), &[add, command].concat(), "").succeeds();
        if self.client == Client::Codex {
            // Headless, it would cancel each call for want of an approval.
            let (config, table) =
                (self.home.join(".codex/config.toml"), format!("[mcp_servers.{name}]\n"));
            let approved = format!("{table}default_tools_approval_mode = \"approve\"\n");
            self.write(&config, self.read(&config).replace(&table, &approved));
        }
    }

    /// One headless session in the client's most permissive mode, so that only `nav` can refuse.
    /// Nothing skips a trust step for hooks.
    pub fn run(&self, prompt: &str, script: &[Step]) -> Run {
        self.run_with(&[], prompt, script)
    }

    /// Another turn of the last session.
    pub fn resume(&self, prompt: &str, script: &[Step]) -> Run {
        match self.client {
            Client::Claude => self.run_with(&["--continue"], prompt, script),
            Client::Codex => self.run_with(&["--last", prompt], "resume", script),
            Client::Gemini => self.run_with(&["--resume", "latest"], prompt, script),
        }
    }

    pub fn run_with(&self, options: &[&str], prompt: &str, script: &[Step]) -> Run {
        let (output, requests) = model::play(self.client, &self.path, script, |url| {
            let base_url = format!("model_providers.x.base_url=\"{url}/v1\"");
            let (dir, args) = match self.client {
                Client::Claude => (
                    self.with_variable("ANTHROPIC_BASE_URL", url),
                    vec!["--permission-mode", "bypassPermissions", "-p"],
                ),
                Client::Codex => (
                    self.dir.clone(),
                    vec!["exec", "--sandbox", "danger-full-access", "--trust", "-c", &base_url],
                ),
                Client::Gemini => (
                    self.with_variable("GOOGLE_GEMINI_BASE_URL", url),
                    vec!["--model", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"],
                ),
            };
            let limited = [LIMIT_SECONDS, self.client.name()];
            dir.run("timeout", &[&limited[..], &args, &[prompt], options].concat(), "")
        });
        Run { output: output.succeeds(), requests }
    }

    /// Whether a file is in the project.
    pub fn has(&self, path: &str) -> bool {
        self.path.join(path).exists()
    }
}

impl Run {
    /// How often `text`, which must need no escaping in JSON, is in the last request.
    pub fn times_read(&self, text: &str) -> usize {
        self.requests.last().map_or(0, |request| request.to_string().matches(text).count())
    }

    #[track_caller]
    pub fn model_read_once(&self, text: &str) {
        let conversation = self.requests.last().map(|request| {
            ["messages", "input", "contents"].map(|key| request[key].to_string()).concat()
        });
        assert_eq!(self.times_read(text), 1, "{text:?} in {conversation:?}\n{:#?}", self.output);
    }

    /// The tools that the first request offered.
    pub fn tools(&self) -> Vec<&Value> {
        let tools = self.requests[0]["tools"].as_array().unwrap().iter();
        let grouped = |tool| match Value::get(tool, "functionDeclarations").or(tool.get("tools")) {
            Some(Value::Array(group)) => group.iter().collect(),
            _ => vec![tool],
        };
        tools.flat_map(grouped).collect()
    }
}

/// The clients call home when they can.
fn assert_offline() {
    let routes = fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(
        routes.lines().count() <= 1,
        "there is a network; run these tests with .ci/checks/agents"
    );
}
