//! Calls to one running `nav mcp`, against a ping of that same process.

#[path = "../tests/cli/workflows/client.rs"]
mod client;

use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::client::{Mcp, is_in};
use crate::common::Dir;
use crate::harness::{race, report};

const SHIP: &str = include_str!("../fixtures/workflows/ship.yaml");
const ROUNDS: usize = 2000;

const VERBS: [&str; 10] = [
    "Ship", "Migrate", "Audit", "Refactor", "Document", "Profile", "Upgrade", "Retire", "Port",
    "Harden",
];
const PARTS: [&str; 7] =
    ["billing", "gateway", "parser", "storage", "frontend", "scheduler", "search"];

pub fn run() {
    measure(200, Some(3.0));
    measure(2000, None);
}

/// Each has words of its own, so that the vocabulary grows with their number.
fn with_workflows(count: usize) -> Dir {
    let project = Dir::project();
    for number in 0..count {
        let (verb, part) = (VERBS[number % VERBS.len()], PARTS[number % PARTS.len()]);
        let text = (SHIP.replace("  ship:", &format!("  {part}-{number}:")))
            .replace("Ship a change", &format!("{verb} the {part} of service{number}"))
            .replace("to put right", &format!("to put right in {part}{number}"));
        project.write(format!(".withnav/workflows/{number}.yaml"), text);
    }
    project.activate();
    project
}

fn measure(count: usize, goal: Option<f64>) {
    let project = with_workflows(count);
    let mut mcp = Mcp::start(&project);
    let (watched, moved) = (mcp.begin("billing-0"), mcp.begin("billing-0"));
    is_in(&mcp.submit(&watched, "report", json!({"failed": 2})), "verifying");
    // Every workflow has the last word, so all are scored and ranked.
    let query = json!({"query": "migrate billing suite"});
    assert_eq!(mcp.query(query.clone())["items"][0]["score"], 19.0);

    let mcp = RefCell::new(mcp);
    // From the write of the request to the end of the answer's line.
    let time = |method: &str, params: Value, expected: &str| {
        let mcp = &mut *mcp.borrow_mut();
        let (request, started) = (mcp.request(method, params), Instant::now());
        mcp.write(&request);
        let (answer, took) = (mcp.read(), started.elapsed());
        assert!(answer.contains(expected), "{answer}");
        took
    };
    let call = |tool: &str, arguments: Value, expected: &str| {
        time("tools/call", json!({"name": tool, "arguments": arguments}), expected)
    };
    let ping = || time("ping", json!({}), "\"result\"");

    let [pinged, got, searched] = race(
        ROUNDS,
        [
            &mut || ping(),
            &mut || call("flowgate_query", json!({"workflowId": watched}), "2 failures"),
            &mut || call("flowgate_query", query.clone(), "Migrate the billing"),
        ],
    );
    report(&format!("MCP get, {count} workflows"), got, "MCP ping", pinged, goal);
    report(&format!("MCP search, {count} workflows"), searched, "MCP ping", pinged, goal);

    let mut transitions = ["report", "fix"].into_iter().cycle();
    let mut submit = || {
        let step = json!({"workflowId": moved, "transition": transitions.next(), "arguments": {"failed": 1}});
        call("flowgate_command", step, "\"executed\"")
    };
    let mut file = File::create(project.state().join("synced")).unwrap();
    let mut allowance = || ping() * 3 + append_and_sync(&mut file);
    let [submitted, allowed] = race(ROUNDS / 4, [&mut submit, &mut allowance]);
    let work = format!("MCP durable submit, {count} workflows");
    report(&work, submitted, "3 pings and a file sync", allowed, goal.map(|_| 1.0));
}

fn append_and_sync(file: &mut File) -> Duration {
    let started = Instant::now();
    file.write_all(&[b'x'; 160]).and_then(|()| file.sync_all()).unwrap();
    started.elapsed()
}
