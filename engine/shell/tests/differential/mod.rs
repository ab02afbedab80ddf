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

    /// The stand-ins that `text` runs in bash, and what the matcher makes of it.
    fn run(&self, seed: u64, text: &str) -> (BTreeSet<String>, Script) {
        let home = self.root.path().join(format!("home{seed}"));
        let log = self.root.path().join(format!("log{seed}"));
        fs::create_dir(&home).unwrap();
        fs::write(&log, "").unwrap();
        // Waiting for the pipes to close also waits for process substitutions.
        Command::new(installed("timeout"))
            .args(["20", "bash", "--norc", "-c", text])
            .env_clear()
            .env("PATH", self.root.path().join("bin"))
            .envs([("HOME", &home), ("TMPDIR", &home), ("LOG", &log)])
            .current_dir(&home)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let home = home.to_str().unwrap().to_owned();
        let place =
            Place { cwd: home.clone(), roots: vec![home.clone()], home: Some(home), tmpdir: None };
        let ran = fs::read_to_string(log).unwrap().lines().map(String::from).collect();
        (ran, Script::parse(text, &place, &[]))
    }
}

fn installed(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let mut candidates = env::split_paths(&path).map(|dir| dir.join(program));
    candidates
        .find(|file| Path::is_file(file))
        .unwrap_or_else(|| panic!("`{program}` is not on PATH"))
}

/// The share of scripts that were known, and how many stand-ins each of those ran on average.
fn compare(generate: fn(u64) -> String) -> (f64, f64) {
    let scripts = env::var("NAV_SHELL_SCRIPTS").map_or(250, |count| count.parse().unwrap());
    let sandbox = Sandbox::new();
    let (mut known, mut checked, mut misses) = (0, 0, Vec::new());
    for seed in 0..scripts {
        let text = generate(seed);
        let (mut ran, script) = sandbox.run(seed, &text);
        if script.unknown().is_some() {
            continue;
        }
        known += 1;
        checked += ran.len();
        ran.retain(|name| script.commands().iter().all(|command| command.program() != name));
        if !ran.is_empty() {
            misses.push(format!("seed {seed}: bash ran {ran:?} unseen in:\n{text}"));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n\n"));
    println!("{known} of {scripts} scripts were known, and ran {checked} stand-ins");
    (f64::from(known) / scripts as f64, checked as f64 / f64::from(known))
}

#[test]
fn bash_runs_nothing_unseen() {
    let (known, stand_ins) = compare(Generator::script);
    assert!(known > 0.75 && stand_ins > 5.0, "{known} known, {stand_ins} stand-ins each");
}

#[test]
fn bash_runs_nothing_unseen_in_damaged_scripts() {
    let (known, stand_ins) = compare(Generator::damaged);
    assert!(known > 0.25 && stand_ins > 4.0, "{known} known, {stand_ins} stand-ins each");
}
