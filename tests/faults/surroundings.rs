//! Homes, clocks, builds and providers that are not as they should be.

use std::io::{Read, Write};
use std::time::Duration;

use serde_json::json;

use crate::common::flows::{always, asking, guard};
use crate::common::{Dir, NAV, files_under};

fn guarded() -> Dir {
    Dir::guarded(&[("guard", &guard("guard", "probe", "deny", "No."))])
}

fn call(command: &str) -> String {
    json!({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": command}}).to_string()
}

#[test]
fn a_read_only_home_changes_no_verdict() {
    let project = guarded();
    let read_only = |args: &[&str], stdin: String| {
        let script = r#"mount --bind -o ro "$HOME" "$HOME" && exec "$@""#;
        project.run(
            "unshare",
            &[
                &["--map-current-user", "--keep-caps", "--mount", "sh", "-c", script, "-", NAV],
                args,
            ]
            .concat(),
            stdin,
        )
    };
    for agent in ["claude", "codex"] {
        read_only(&["hook", agent], call("probe")).answer().denies("No.");
        read_only(&["hook", agent], call("ls")).answer().is_silent();
    }
    read_only(&["flows", "status"], String::new()).succeeds().prints("running");
    read_only(&["flows", "revoke"], String::new()).exits(1).tells("Read-only file system");
    project.bash("probe").denies("No.");
}

#[test]
fn with_no_home_the_built_ins_still_run() {
    let project = Dir::project();
    // A user with no HOME and no entry in the password file.
    let homeless = |args: &[&str], stdin: String| {
        project.run(
            "unshare",
            &[&["--map-user=54321", "env", "--unset=HOME", NAV], args].concat(),
            stdin,
        )
    };
    homeless(&["hook", "claude"], call("nav flows revoke")).answer().denies("protect-nav");
    homeless(&["hook", "claude"], call("ls")).answer().is_silent();
    homeless(&["flows", "status"], String::new()).succeeds();
    homeless(&["flows", "reload"], String::new()).exits(1).tells("no home directory");
}

#[test]
fn a_clock_that_was_set_back_stops_nothing() {
    let project = guarded();
    project.flow("alarm", &always("alarm", "message.received", "event.text", "wake", "Wake up."));
    project.activate();
    project.bash("probe").denies("No.");
    assert!(project.prompt("first").context().contains("Wake up."));
    // All that was written then lies in the future.
    let state = project.state();
    project
        .run(
            "find",
            &[state.to_str().unwrap(), "-exec", "touch", "--date=+400 days", "{}", "+"],
            "",
        )
        .succeeds();
    project.bash("probe").denies("No.");
    assert!(project.prompt("second").context().contains("Wake up."));
    project.nav(&["flows", "reload"]).succeeds();
    let runs = project.nav(&["flows", "runs", "--verdict", "deny", "--json"]).succeeds();
    assert_eq!(runs.stdout.lines().count(), 2);
}

#[test]
fn another_build_runs_the_same_state_with_no_trust_or_reload() {
    let project = guarded();
    project.bash("ls").is_silent();
    let caches = || {
        files_under(&project.state().join("snapshots"))
            .into_iter()
            .filter_map(|file| Some(file.extension()?.to_str()?.to_owned()))
    };
    let (own, other) = (caches().next().unwrap(), "0123456789ab");
    let script = format!("LC_ALL=C sed 's/{own}/{other}/g' '{NAV}' >../next; chmod +x ../next");
    project.run("sh", &["-ec", &script], "").succeeds();
    let next = project.path.join("../next");

    project.run(&next, &["hook", "claude"], call("probe")).answer().denies("No.");
    project.run(&next, &["hook", "claude"], call("ls")).answer().is_silent();
    project
        .run(&next, &["flows", "runs", "--flow", "guard", "--json"], "")
        .succeeds()
        .prints("\"ls\"");
    project.run(&next, &["flows", "reload"], "").succeeds().prints("Nothing changed");
    assert_eq!(caches().collect::<Vec<_>>(), [other]);
    project.bash("probe").denies("No.");
}

#[test]
fn a_provider_that_drips_or_speaks_no_http_ends_in_the_fallback() {
    let project =
        Dir::guarded(&[("asks", &asking("asks", "tool.pre_call", true, "event.command", "deny"))]);
    let starts = [
        ("HTTP/1.1 200 OK\r\ncontent-length: 9999\r\n\r\n", "2000 ms"),
        ("\u{1}garbage\r\n\r\n", "provider unreachable"),
    ];
    for (start, cause) in starts {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let config = format!(
            "[instinct]\nendpoint = \"http://{}/\"\nmodel = \"m\"",
            listener.local_addr().unwrap()
        );
        project.config().write("config.toml", config);
        std::thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream.write_all(start.as_bytes()).unwrap();
            while stream.write_all(b" ").is_ok() {
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        project.bash("ls").asks(cause);
    }
}
