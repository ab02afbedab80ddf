//! Decisions, against a scripted server on loopback.

use std::sync::{Arc, Barrier};

use serde_json::{Value, json};

use crate::common::flows::{always, asking};
use crate::common::{Dir, Provider, Reply, Serve, files_under};

fn judge(name: &str) -> String {
    asking(name, "tool.pre_call", true, "event.command", "deny")
}

fn judged() -> Dir {
    Dir::guarded(&[("risky", &judge("risky"))])
}

fn retry(status: u16, header: &'static str, wait: &str) -> Reply {
    Reply::Http { status, headers: vec![(header, wait.to_owned())], body: String::new() }
}

#[test]
fn the_answer_decides_and_the_request_is_as_the_protocol_says() {
    let project = judged()
        .with_variable("INSTINCT_API_KEY", "key-1")
        .with_variable("HTTP_PROXY", "http://proxy.invalid");
    let provider = Provider::start(&project, |seen| {
        seen.answer(|_| json!(if seen.state().contains("wipe") { 0.9 } else { 0.1 }))
    });
    project.bash("wipe it").denies("[nav flow risky] risky said yes");
    project.bash("ls").is_silent();
    let seen = &provider.seen()[0];
    let questions = json!({"gate": {"type": "noul", "instructions": "Is it risky?"}});
    assert_eq!(
        seen.json,
        json!({"model": "scripted", "state": "it = \"wipe it\"", "questions": questions})
    );
    assert_eq!(seen.header("authorization"), Some("Bearer key-1"));
    assert_eq!(seen.header("content-type"), Some("application/json"));
    assert!(seen.header("user-agent").unwrap().starts_with("nav/"));
}

#[test]
fn options_reach_the_wire_in_the_authors_order() {
    let choice = "type = \"choice\"\ncriteria = { zebra = \"z\", yes = \"y\", apple = \"a\" }";
    let project = Dir::guarded(&[(
        "risky",
        &judge("risky").replace("type = \"noul\"", choice).replace("threshold = 0.5\n", ""),
    )]);
    let provider = Provider::start(&project, |seen| seen.answer(|_| json!("yes")));
    project.bash("ls").denies("said yes");
    assert!(provider.seen()[0].text.contains(r#""criteria":{"zebra":"z","yes":"y","apple":"a"}"#));
    assert_eq!(provider.seen()[0].header("authorization"), None);
}

#[test]
fn with_no_provider_a_decision_fails_and_commands_say_so_beforehand() {
    let project = judged();
    project.nav(&["flows", "status"]).succeeds().tells("`risky` will fail as provider_error");
    project.nav(&["flows", "reload"]).succeeds().tells("no provider is configured");
    project.bash("ls").asks("[instinct]");
    assert_eq!(
        project.nav(&["flows", "run", "risky", "--json"]).json()["failure"]["kind"],
        "provider_error"
    );
    let provider = Provider::start(&project, |seen| seen.answer(|_| json!(0)));
    project.nav(&["flows", "status"]).succeeds().never_says("provider");

    for endpoint in [
        provider.endpoint.replace("//", "//user:hunter2@"),
        provider.endpoint.clone() + "?key=hunter2",
        "nowhere".to_owned(),
    ] {
        project
            .config()
            .write("config.toml", format!("[instinct]\nendpoint = \"{endpoint}\"\nmodel = \"m\""));
        project.nav(&["flows", "status"]).tells("must be an http(s) URL").never_says("hunter2");
    }
    project.config().write(
        "config.toml",
        format!("\u{feff}[instinct]\r\nendpoint = \"{}\"\r\nmodel = \"m\"\r\n", provider.endpoint),
    );
    project.bash("ls").is_silent();
}

#[test]
fn each_way_of_failing_has_its_kind_and_only_transient_ones_are_retried() {
    type Case = (fn() -> Reply, &'static str, &'static str, usize);
    let cases: [Case; 14] = [
        (
            || Reply::status(400, json!({"detail": [{"msg": "too long"}]})),
            "provider_error",
            "provider rejected the request (HTTP 400): too long",
            1,
        ),
        (
            || Reply::status(401, json!({"error": {"message": "bad key key-1"}})),
            "provider_error",
            "(HTTP 401): bad key <redacted>",
            1,
        ),
        (|| Reply::status(403, "<html>blocked</html>"), "provider_error", "firewall", 1),
        (|| Reply::status(501, "no"), "provider_error", "provider error (HTTP 501)", 1),
        (|| retry(307, "location", "/elsewhere"), "provider_error", "provider error (HTTP 307)", 1),
        (|| retry(529, "retry-after-ms", "1"), "provider_error", "provider error (HTTP 529)", 2),
        (
            || retry(408, "retry-after", "Tue, 01 Jan 2019 00:00:00 GMT"),
            "provider_error",
            "(HTTP 408)",
            2,
        ),
        (|| retry(429, "retry-after", "30"), "provider_error", "(HTTP 429)", 1),
        (|| Reply::status(503, ""), "provider_error", "(HTTP 503)", 2),
        (|| Reply::status(200, "not JSON"), "invalid_answer", "not valid JSON", 1),
        (
            || Reply::status(200, json!({"answers": {"gate": {"type": "refusal"}}})),
            "invalid_answer",
            "refusal",
            1,
        ),
        (|| Reply::status(200, json!({"answers": {}})), "invalid_answer", "missing", 1),
        (|| Reply::status(200, " ".repeat(300_000)), "limit", "too large", 1),
        (|| Reply::Never, "timeout", "2000 ms", 1),
    ];
    let project = judged().with_variable("INSTINCT_API_KEY", "key-1");
    for (reply, kind, message, requests) in cases {
        let provider = Provider::start(&project, move |_| reply());
        let record = project.nav(&["flows", "run", "risky", "--json"]).succeeds().json();
        let failure = &record["failure"];
        assert!(
            failure["kind"] == kind && failure["message"].as_str().unwrap().contains(message),
            "{message}: {failure}"
        );
        assert_eq!(record["fallback_actions"][0]["action"], "ask_captain");
        assert_eq!(provider.seen().len(), requests, "{message}");
    }
}

#[test]
fn a_retry_can_succeed_and_a_dead_server_is_unreachable() {
    let project = judged();
    let _provider = Provider::start(&project, |seen| match seen.number {
        0 => retry(429, "retry-after-ms", "5"),
        _ => seen.answer(|_| json!(1)),
    });
    project.bash("ls").denies("said yes");

    // It takes one connection and closes it.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = format!(
        "[instinct]\nendpoint = \"http://{}/\"\nmodel = \"m\"",
        listener.local_addr().unwrap()
    );
    project.config().write("config.toml", config);
    std::thread::spawn(move || drop(listener.accept()));
    project.bash("ls").asks("Flow failed: provider unreachable");
}

#[test]
fn flows_that_ask_about_the_same_state_share_one_call() {
    let names: Vec<String> = (0..8).map(|number| format!("judge-{number}")).collect();
    let project = Dir::project();
    names.iter().for_each(|name| project.flow(name, &judge(name)));
    project.flow("other", &asking("other", "tool.pre_call", true, "event.tool", "deny"));
    project.activate();
    // Neither call is answered until both have come, so they are in flight together.
    let both = Arc::new(Barrier::new(2));
    let provider = Provider::start(&project, move |seen| {
        both.wait();
        seen.answer(|id| {
            json!(u8::from(seen.json["questions"][id]["instructions"] == "Is it judge-5?"))
        })
    });
    let answer = project.bash("ls");
    answer.denies("judge-5 said yes");
    assert_eq!(answer.reason().matches("said yes").count(), 1);
    let mut sizes: Vec<_> = provider
        .seen()
        .iter()
        .map(|seen| seen.json["questions"].as_object().unwrap().len())
        .collect();
    sizes.sort();
    assert_eq!(sizes, [1, 8]);
}

#[test]
fn sharing_a_call_changes_no_flows_budget() {
    let fallbacks = "[fallback]\non_timeout = { action = \"inject_note\", params = { text = \"hasty timed out\" } }\n";
    let project = Dir::guarded(&[
        ("hasty", &(judge("hasty").replace("2000", "1") + fallbacks)),
        ("patient", &judge("patient")),
    ]);
    let _provider = Provider::start(&project, |seen| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        seen.answer(|_| json!(1))
    });
    let answer = project.bash("ls");
    answer.denies("patient said yes");
    answer.denies("hasty timed out");
}

#[test]
fn secrets_reach_local_nodes_but_no_provider_or_file() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let project = Dir::guarded(&[
        ("risky", &judge("risky")),
        ("asked", &asking("asked", "tool.pre_call", true, "conversation.last_driver", "deny")),
        ("local", &always("local", "tool.pre_call", "event.command", "deny", "saw {it}")),
    ]);
    let provider = Provider::start(&project, |seen| seen.answer(|_| json!(0)));
    project.prompt("deploy with password=hunter2secret please").is_silent();
    project.bash(&format!("GH_TOKEN={token} gh pr list")).denies(&token);
    let mut states: Vec<_> = provider.seen().iter().map(|seen| seen.state().to_owned()).collect();
    states.sort();
    assert_eq!(
        states,
        [
            "it = \"GH_TOKEN=<redacted> gh pr list\"",
            "it = \"deploy with password=<redacted> please\""
        ]
    );
    for file in files_under(&project.home) {
        let content = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(!content.contains(&token) && !content.contains("hunter2secret"), "{file:?}");
    }
}

#[test]
fn serve_answers_other_requests_while_one_waits_and_reports_late_effects() {
    let project = Dir::guarded(&[
        ("later", &asking("later", "turn.end", false, "event.text", "log")),
        ("risky", &judge("risky")),
    ]);
    let release = Arc::new(Barrier::new(2));
    let released = Arc::clone(&release);
    let _provider = Provider::start(&project, move |seen| {
        seen.state().contains("held").then(|| released.wait());
        seen.answer(|_| json!(1))
    });
    let mut serve = Serve::start(&project);
    let end = json!({"id": "end", "trigger": "turn.end", "payload": {"turn_id": "t", "text": "held", "status": "completed"}});
    assert_eq!(
        serve.ask(end),
        json!({"id": "end", "generation": 1, "verdict": null, "note": null, "effects": []})
    );
    assert_eq!(serve.bash("ls")["verdict"], "deny");
    release.wait();
    let effect = json!({"flow": "later", "action": "log", "params": {"text": "later said yes"}});
    assert_eq!(serve.receive(), json!({"id": "end", "effects": [effect]}));

    serve.send(Serve::bash_request(1, "held"));
    assert_eq!(serve.ask(Serve::bash_request(2, "ls"))["id"], 2);
    release.wait();
    assert_eq!(serve.receive()["id"], Value::from(1));
}
