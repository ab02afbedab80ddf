//! The Studio's API at a usual size, and at ten times its flows, nodes and recorded events.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/studio/client.rs"]
mod client;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::client::Studio;
use crate::common::flows::guard;
use crate::common::{Dir, NAV, Serve};
use crate::harness::{race, report};

const FLOWS: usize = 6;
const NODES: usize = 6;
const EVENTS: usize = 100;
const ROUNDS: usize = 100;

/// A project whose flow `chain` is open, and whose log is filled.
struct Editing {
    project: Dir,
    studio: Studio,
    text: String,
}

/// Match nodes in a row, each for one program, that share one action.
fn chain(nodes: usize) -> String {
    let rule = |rule: usize| {
        let next = if rule + 1 < nodes { format!("\"rule{}\"", rule + 1) } else { String::new() };
        format!(
            "[[node]]\nid = \"rule{rule}\"\ntype = \"match\"\ninput = \"it\"\n\
             inputs = {{ it = \"event.command\" }}\ncases.hit = {{ shell = [\"tool{rule}\"] }}\n\
             next = {{ hit = [\"refuse\"], none = [{next}], unknown = [] }}\n\n"
        )
    };
    format!(
        "[flow]\nversion = 1\nname = \"chain\"\non = \"tool.pre_call\"\nblocking = true\n\
         budget_ms = 1000\nstart = [\"rule1\"]\n\n{}[[node]]\nid = \"refuse\"\ntype = \"action\"\n\
         action = \"deny\"\nparams = {{ note = \"No.\" }}\n",
        (1..nodes).map(rule).collect::<String>()
    )
}

fn flow() -> Value {
    json!({"loc": "workspace", "name": "chain"})
}

impl Editing {
    fn at(scale: usize) -> Self {
        let (project, text) = (Dir::project(), chain(NODES * scale));
        project.flow("chain", &text);
        for name in (1..FLOWS * scale).map(|number| format!("other{number}")) {
            project.flow(&name, &guard(&name, &name, "deny", "No."));
        }
        project.activate();
        let event = |number: usize| {
            format!("{}\n", Serve::bash_request(number as u32, &format!("tool{}", number % NODES)))
        };
        let events: String = (0..EVENTS * scale).map(event).collect();
        project.run(NAV, &["serve"], events).succeeds();
        Self { studio: Studio::start(&project), project, text }
    }

    fn draft(&self) -> Value {
        json!({"flow": flow(), "text": self.text})
    }

    /// On a new connection, until the answer is parsed. A refusal ends the benchmark.
    fn time(&self, call: &str, request: fn(&Self) -> Value) -> Duration {
        let request = request(self);
        let started = Instant::now();
        self.studio.ok(call, request);
        started.elapsed()
    }

    fn edit(&self, edit: Value) -> Value {
        json!({"draft": self.draft(), "edits": [edit]})
    }

    /// Each one changes the file, so that it is written and approved again.
    fn save(&self) -> Value {
        let opened = self.studio.ok("open", flow());
        let text = opened["text"].as_str().unwrap().replace("\"No.", "\"No..");
        json!({"draft": {"flow": flow(), "text": text}, "revision": opened["revision"]})
    }

    fn review(&self) -> Value {
        self.project.flow("chain", &self.text.replace("\"tool1\"", "\"tool0\""));
        json!({})
    }
}

/// What the user does, the call that it makes, and its request.
type Work = (&'static str, &'static str, fn(&Editing) -> Value);

const WORK: &[Work] = &[
    ("list the flows", "overview", |_| json!({})),
    ("open a flow", "open", |_| flow()),
    ("type in the TOML view", "check", Editing::draft),
    ("type in a field", "edit", |it| {
        it.edit(json!({"op": "set", "path": ["node", "refuse", "params", "note"], "value": "Ask."}))
    }),
    ("draw a wire", "edit", |it| {
        let from = json!({"node": "rule1", "port": "unknown"});
        it.edit(json!({"op": "connect", "from": from, "to": "refuse"}))
    }),
    (
        "select a node",
        "inspect",
        |it| json!({"draft": it.draft(), "owner": "refuse", "payload": "{}"}),
    ),
    ("run a sample", "sample", |it| {
        let payload = json!({"tool": "bash", "call_id": "1", "args": {"command": "ls"}});
        json!({"draft": it.draft(), "payload": payload.to_string()})
    }),
    ("recent runs", "runs", |_| flow()),
    ("health", "health", |_| json!({})),
    ("save", "save", Editing::save),
    // Last, since it leaves the set untrusted.
    ("review before trust", "review", Editing::review),
];

pub fn run() {
    let (usual, large) = (Editing::at(1), Editing::at(10));
    for &(work, call, request) in WORK {
        let [ours, theirs] =
            race(ROUNDS, [&mut || large.time(call, request), &mut || usual.time(call, request)]);
        // Each event holds a run of each flow, so these calls read a hundred times the runs.
        let goal = if matches!(call, "runs" | "health" | "review") { None } else { Some(10.0) };
        report(&format!("Studio, {work}, 10× size"), ours, "usual size", theirs, goal);
    }
}
