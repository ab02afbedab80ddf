//! What is recorded, and the commands that read it.

mod approve;
mod health;
mod impact;
mod replay;
mod runs;
mod storage;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::flows::guard;
use crate::common::{Dir, NAV, Output, Serve, files_under};

const FORCE: &str = "git push --force";
const CALL: &str = "tool.pre_call";

fn no_force() -> String {
    guard("git", FORCE, "deny", "No force pushes.")
}

fn project() -> Dir {
    Dir::guarded(&[("git", &no_force())])
}

/// `flow` with more keys in its `[flow]` table.
fn with_header(flow: &str, keys: &str) -> String {
    flow.replacen("start = ", &format!("{keys}\nstart = "), 1)
}

fn on_trial(flow: &str) -> String {
    with_header(flow, "enforce = false")
}

fn flows(dir: &Dir, args: &[&str]) -> Output {
    dir.nav(&[&["flows"], args].concat())
}

fn json_lines(output: &Output) -> Vec<Value> {
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The records that pass `filter`, oldest first.
fn records(dir: &Dir, filter: &[&str]) -> Vec<Value> {
    json_lines(&flows(dir, &[&["runs", "--json"], filter].concat()).succeeds())
}

fn runs_of(dir: &Dir, flow: &str) -> Vec<Value> {
    records(dir, &["--flow", flow])
}

fn commands(records: &[Value]) -> Vec<&str> {
    records.iter().map(|record| record["event"]["payload"]["command"].as_str().unwrap()).collect()
}

fn health(dir: &Dir) -> Value {
    flows(dir, &["health", "--json"]).succeeds().json()
}

fn health_of(dir: &Dir, flow: &str) -> Value {
    health(dir)["flows"].as_array().unwrap().iter().find(|of| of["name"] == flow).unwrap().clone()
}

/// Puts many commands to one `nav serve`, and gives its answers.
fn serve_all(dir: &Dir, commands: impl IntoIterator<Item = String>) -> Vec<Value> {
    let request = |(id, command): (u32, String)| format!("{}\n", Serve::bash_request(id, &command));
    let requests: String = (0..).zip(commands).map(request).collect();
    json_lines(&dir.run(NAV, &["serve"], requests).succeeds())
}

fn shell_event(command: &str) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}})
}

/// The files of the logs whose names start with `start`.
fn log_files(dir: &Dir, start: &str) -> Vec<PathBuf> {
    let mut files = files_under(&dir.state().join("runs"));
    files.retain(|path| path.file_name().unwrap().to_str().unwrap().starts_with(start));
    files
}

fn append(path: &PathBuf, bytes: impl AsRef<[u8]>) {
    fs::write(path, [&fs::read(path).unwrap(), bytes.as_ref()].concat()).unwrap();
}

/// Makes every recorded event, and every file of the logs, `hours` older.
fn age(dir: &Dir, hours: u64) {
    const DIGITS: &str = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    let older = |line: &str| {
        let Some((before, rest)) = line.split_once(r#""id":""#) else { return format!("{line}\n") };
        let digits = rest[..10].chars().map(|digit| DIGITS.find(digit).unwrap() as u64);
        let time = digits.fold(0, |time, digit| time << 5 | digit) - hours * 3_600_000;
        let digit = |place: u64| DIGITS.as_bytes()[(time >> (5 * place) & 31) as usize] as char;
        let time: String = (0..10).rev().map(digit).collect();
        format!("{before}\"id\":\"{time}{}\n", &rest[10..])
    };
    for path in log_files(dir, "") {
        let written = fs::metadata(&path).unwrap().modified().unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap().lines().map(older).collect::<String>())
            .unwrap();
        let then = written - std::time::Duration::from_secs(hours * 3600);
        fs::File::open(&path).unwrap().set_modified(then).unwrap();
    }
}
