//! Runs generated scripts in real bash, and checks that whatever ran was seen or called unknown.

mod generator;

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use generator::{Generator, STAND_INS};
use nav_shell::{Place, Script};
use tempfile::TempDir;

/// Harmless programs that the scripts need to be real.
const REAL: [&str; 9] =
    ["bash", "cat", "env", "find", "nice", "nohup", "stdbuf", "timeout", "xargs"];

struct Sandbox {
    root: TempDir,
}

impl Sandbox {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let bin = root.path().join("bin");
        fs::create_dir(&bin).unwrap();
        for program in REAL {
            symlink(installed(program), bin.join(program)).unwrap();
        }
        // The scripts use bash's syntax whichever name they call it by.
        symlink(installed("bash"), bin.join("sh")).unwrap();
        // Written by a child: were the file open here while another test forks, running it could
        // fail as busy.
        let write =
            "printf '%s\\n' '#!/bin/sh' 'echo \"${0##*/}\" >>\"$LOG\"' >\"$0\"; chmod +x \"$0\"";
        let recorder = root.path().join("recorder");
        assert!(Command::new("sh").args(["-c", write]).arg(&recorder).status().unwrap().success());
        for number in 0..STAND_INS {
            symlink(&recorder, bin.join(format!("p{number}"))).unwrap();
        }
        Self { root }
    }

    /// Runs `text` in bash, unless the matcher calls it unknown.
    fn run(&self, text: &str) -> Option<Outcome> {
        let home = TempDir::new_in(&self.root).unwrap();
        let (home, log) = (home.path().to_str().unwrap(), home.path().join("log"));
        let place = Place { cwd: home.into(), roots: vec![home.into()], ..Place::default() };
        let script = Script::parse(text, &place, &[]);
        if script.unknown().is_some() {
            return None;
        }
        fs::write(&log, "").unwrap();
        fs::write(log.with_file_name("empty"), "").unwrap();
        // Waiting for the pipes to close also waits for process substitutions.
        Command::new(installed("timeout"))
            .args(["5", "bash", "--norc", "-c", text])
            .env_clear()
            .envs([("PATH", &self.root.path().join("bin")), ("LOG", &log)])
            .envs([("HOME", home), ("TMPDIR", home), ("FUNCNEST", "8")])
            .current_dir(home)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let programs = script.commands().iter().map(|command| command.program());
        let is_stand_in = |name: &&str| name.trim_end_matches(char::is_numeric) == "p";
        Some(Outcome {
            ran: fs::read_to_string(log).unwrap().lines().map(String::from).collect(),
            seen: programs.filter(is_stand_in).map(String::from).collect(),
        })
    }
}

/// The stand-ins that bash ran, and those that the matcher saw.
struct Outcome {
    ran: BTreeSet<String>,
    seen: BTreeSet<String>,
}

impl Outcome {
    fn unseen(&self) -> Vec<&str> {
        self.ran.difference(&self.seen).map(String::as_str).collect()
    }
}

fn installed(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let mut candidates = env::split_paths(&path).map(|dir| dir.join(program));
    candidates
        .find(|file| Path::is_file(file))
        .unwrap_or_else(|| panic!("`{program}` is not on PATH"))
}

fn compare(generate: fn(u64) -> String, least_known: f64) {
    let scripts = env::var("NAV_SHELL_SCRIPTS").map_or(200, |count| count.parse().unwrap());
    let sandbox = Sandbox::new();
    let (mut known, mut seen, mut ran, mut misses) = (0, 0, 0, Vec::new());
    for seed in 0..scripts {
        let text = generate(seed);
        let Some(outcome) = sandbox.run(&text) else { continue };
        known += 1;
        seen += outcome.seen.len();
        ran += outcome.ran.len();
        if let unseen @ [_, ..] = outcome.unseen().as_slice() {
            misses.push(format!("seed {seed}: bash ran {unseen:?} unseen in:\n{text}"));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n\n"));
    // Calling everything unknown, or scripts that die on their first line, would miss nothing too.
    let summary = format!("{known} of {scripts} scripts known; {ran} stand-ins ran, {seen} seen");
    println!("{summary}");
    assert!(known as f64 > scripts as f64 * least_known, "{summary}");
    assert!(ran > known * 5 && ran as f64 > seen as f64 * 0.8, "{summary}");
}

#[test]
fn bash_runs_nothing_unseen() {
    compare(Generator::script, 0.75);
}

#[test]
fn bash_runs_nothing_unseen_in_damaged_scripts() {
    compare(Generator::damaged, 0.25);
}

/// A script file is never read, so this is a real miss for the comparison to find.
#[test]
fn a_command_that_runs_unseen_is_noticed() {
    let outcome = Sandbox::new().run("p0; echo p1 > script; bash script").unwrap();
    assert_eq!(outcome.unseen(), ["p1"]);
}
