//! Commands and `serve` against OPA, the standard policy engine, with the same 64 rules.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::common::flows::asking;
use crate::common::{Dir, NAV, Provider, Serve, eventually};
use crate::harness::{Entrant, Timing, peer, race, report};
use crate::projects::{self, RULES};

fn with_both() -> Dir {
    let project = projects::with_match_flows();
    project.commit("Add flows");
    for rule in 0..RULES {
        let policy =
            format!("package guard\n\ndeny contains \"No.\" if input.program == \"tool{rule}\"\n");
        project.write(format!("../policies/tool{rule}.rego"), policy);
    }
    project
}

/// Before each `diff`, `trust` and `reload`, one flow has changed.
pub fn commands() {
    let project = with_both();
    let opa = Entrant::new(&project, peer(&project, "opa"), &["check", "../policies"]);
    opa.output().succeeds();
    let names = ["validate", "status", "diff", "trust", "reload"];
    let commands = names.map(|name| {
        Entrant::nav(
            &project,
            &[&["flows", name][..], if name == "trust" { &["--yes"] } else { &[] }].concat(),
        )
    });
    let (original, mut edits) = (project.read(".withnav/flows/tool7.toml"), 0);
    // They depend on each other, so they keep their order and only OPA's place among them moves.
    let mut times = [(); 6].map(|()| Vec::new());
    while edits < 100 {
        edits += 1;
        project.flow("tool7", &original.replace("No.", &format!("No, {edits}.")));
        for (position, command) in commands.iter().enumerate() {
            times[5].extend((edits % 5 == position).then(|| opa.time()));
            times[position].push(command.time());
        }
    }
    project.bash("tool7").denies("No, 100.");
    let [ours @ .., theirs] = times.map(Timing::of);
    for (name, ours) in names.into_iter().zip(ours) {
        report(
            &format!("`{name}`, 64 flows"),
            ours,
            "`opa check`",
            theirs,
            Some(if name == "validate" { 0.2 } else { 0.5 }),
        );
    }
}

const IN_FLIGHT: usize = 100;
const BATCH: usize = 5000;

/// One in eight is denied.
fn program(number: usize) -> String {
    if number.is_multiple_of(8) {
        format!("tool{}", number / 8 % RULES)
    } else {
        format!("other{number}")
    }
}

/// Keeps [`IN_FLIGHT`] of `requests` unanswered. `is_denial` reads one answer.
fn pump(requests: &[String], to: &mut dyn Write, is_denial: &mut dyn FnMut() -> bool) -> Duration {
    let (started, mut denials) = (Instant::now(), 0);
    for position in 0..requests.len() + IN_FLIGHT {
        denials += usize::from(position >= IN_FLIGHT && is_denial());
        requests
            .get(position)
            .into_iter()
            .for_each(|request| to.write_all(request.as_bytes()).unwrap());
    }
    assert_eq!(denials, requests.len() / 8);
    started.elapsed()
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn serve() {
    let project = with_both();
    let mut nav = Server(
        project
            .command(NAV)
            .arg("serve")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (mut to_nav, mut from_nav) =
        (nav.0.stdin.take().unwrap(), BufReader::new(nav.0.stdout.take().unwrap()).lines());
    let lines: Vec<_> = (0..BATCH)
        .map(|n| format!("{}\n", Serve::bash_request(n as u32, &format!("{} --now", program(n)))))
        .collect();
    let mut ours = || {
        pump(&lines, &mut to_nav, &mut || from_nav.next().unwrap().unwrap().contains("\"deny\""))
    };

    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut opa = project.command(peer(&project, "opa"));
    opa.args([
        "run",
        "--server",
        "--addr",
        &address,
        "--skip-version-check",
        "--log-level",
        "error",
        "../policies",
    ]);
    let _opa = Server(opa.stderr(Stdio::null()).spawn().unwrap());
    let mut to_opa = eventually("OPA listens", || TcpStream::connect(&address).ok());
    to_opa.set_nodelay(true).unwrap();
    let mut from_opa = BufReader::new(to_opa.try_clone().unwrap());
    let post = |number| {
        let body = json!({"input": {"program": program(number)}}).to_string();
        format!(
            "POST /v1/data/guard/deny HTTP/1.1\r\nHost: {address}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
    };
    let posts: Vec<_> = (0..BATCH).map(post).collect();
    let mut read_response = || {
        let headers =
            from_opa.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let length =
            headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last();
        std::io::read_to_string(from_opa.by_ref().take(length.unwrap())).unwrap().contains("No.")
    };

    let [our_time, their_time] =
        race(10, [&mut ours, &mut || pump(&posts, &mut to_opa, &mut read_response)]);
    (11 * BATCH..1_000_000).step_by(BATCH).for_each(|_| _ = ours());
    let status = project.read(format!("/proc/{}/status", nav.0.id()));
    let peak = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok()
    });
    let work = format!("`serve`, 5,000 events ({:.1} MiB after a million)", peak.unwrap() / 1024.0);
    report(&work, our_time, "`opa run --server`", their_time, Some(0.5));
}

pub fn shared_call() {
    const LATENCY: Duration = Duration::from_millis(100);
    let project = Dir::project();
    for name in (0..8).map(|number| format!("judge-{number}")) {
        project.flow(&name, &asking(&name, "tool.pre_call", true, "event.command", "deny"));
    }
    project.activate();
    let provider = Provider::start(&project, |seen| {
        std::thread::sleep(LATENCY);
        seen.answer(|_| json!(0))
    });
    let hook = crate::hook::hook(
        &project,
        "claude",
        &project.recorded("claude", "pre-tool-use-shell"),
        "none",
    );
    assert_eq!(provider.seen().len(), 1);
    let [ours] = race(30, [&mut || hook.time()]);
    report(
        "hook, 8 flows in one provider call",
        ours,
        "the provider's wait",
        Timing::of(vec![LATENCY]),
        Some(1.1),
    );
}
