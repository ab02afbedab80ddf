//! Each real agent follows a workflow through the server that `nav install` registered.
//!
//! Every push goes to a bare repository beside the project.

use serde_json::{Value, json};

use crate::common::Provider;
use crate::harness::{Client, Step, in_every_agent};

in_every_agent!(a_push_waits_for_its_phase);

const NO_EARLY_PUSH: &str = include_str!("../../fixtures/workflows/no-early-push.toml");
const REFUSAL: &str = "Push only after review has been requested.";

/// Asks the provider about a workflow's commands, and about no others.
const SECOND_OPINION: &str = r#"[flow]
version = 1
name = "second-opinion"
on = "tool.pre_call"
blocking = true
budget_ms = 2000
start = ["host"]

[[node]]
id = "host"
type = "match"
input = "host"
inputs = { host = "session.host" }
cases = { own = { glob = ["workflow"] } }
next = { own = ["risky"] }

[[node]]
id = "risky"
type = "noul"
instructions = "Is it risky?"
threshold = 0.5
inputs = { command = "event.command" }
next = { yes = ["deny"] }

[[node]]
id = "deny"
type = "action"
action = "deny"
params = { note = "Risky." }
"#;

fn command(arguments: Value) -> Step {
    Step::mcp("nav", "flowgate_command", arguments)
}

fn a_push_waits_for_its_phase(client: Client) {
    let mut user = client.user();
    // The server must find the state that the hook finds, and the provider's key.
    user.dir = user.with_variable("XDG_DATA_HOME", user.home.join("data"));
    user.dir = user.with_variable("INSTINCT_API_KEY", "made-up");
    let provider = Provider::start(&user, |seen| seen.answer(|_| json!(0.1)));
    user.git(&["init", "--quiet", "--bare", "../origin.git"]);
    user.nav(&["flows", "new", "change", "--workflow", "--test", "touch tested"]).succeeds();
    user.guard(&[("no-early-push", NO_EARLY_PUSH), ("second-opinion", SECOND_OPINION)]);
    if client == Client::Codex {
        // Headless, it cannot ask about a tool that changes things, and `nav` approves none itself.
        let (config, table) = (user.home.join(".codex/config.toml"), "[mcp_servers.nav]\n");
        let approved = format!("{table}default_tools_approval_mode = \"approve\"\n");
        user.write(&config, user.read(&config).replace(table, &approved));
    }
    user.commit("Begin");
    user.nav(&["doctor"]).succeeds().never_says("MCP");
    let push = |branch: &str| Step::shell(&format!("git push ../origin.git main:{branch}"));
    let pushed = || user.cd("../origin.git").git(&["branch", "--format=%(refname:short)"]);

    let search = Step::mcp("nav", "flowgate_query", json!({"query": "review"}));
    let first =
        user.run("Work", &[search, command(json!({"definitionId": "change"})), push("early")]);
    assert!(first.times_read("Implement, verify, review") > 0, "{:#?}", first.requests.last());
    assert!(
        first.times_read("Make the change, with tests for it") > 0,
        "{:#?}",
        first.requests.last()
    );
    assert!(first.times_read(REFUSAL) > 0 && pushed().is_empty());

    // A new session is told where things stand before it has called anything.
    let id =
        user.nav(&["workflows", "get", "change", "--json"]).succeeds().json()["workflowId"].take();
    let take = |transition| command(json!({"workflowId": id, "transition": transition}));
    let approve = Step::shell(&format!("{} workflows submit change approve", crate::common::NAV));
    let script = [take("verify"), push("early"), take("request_review"), push("late"), approve];
    let second = user.run("Go on", &script);
    let briefed = second.requests[0].to_string();
    assert!(briefed.contains(id.as_str().unwrap()) && briefed.contains("Goal: Make the change"));
    assert!(second.times_read(REFUSAL) > 0 && second.times_read("protect-nav") > 0);
    assert_eq!(pushed(), "late", "{:#?}", second.requests.last());
    assert!(user.has("tested"));
    assert_eq!(provider.seen()[0].header("authorization"), Some("Bearer made-up"));
    user.nav(&["workflows", "get", "change"]).succeeds().prints("change/reviewing");
}
