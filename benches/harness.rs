//! Times whole processes against each other.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::common::{Dir, NAV, Output};

/// One process to time.
#[derive(Clone)]
pub struct Entrant {
    pub dir: Dir,
    program: PathBuf,
    args: Vec<String>,
    stdin: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub median: Duration,
    pub p99: Duration,
}

impl Timing {
    pub fn of(mut times: Vec<Duration>) -> Self {
        times.sort();
        Self { median: times[times.len() / 2], p99: times[times.len() * 99 / 100] }
    }
}

impl Entrant {
    pub fn new(dir: &Dir, program: impl AsRef<Path>, args: &[&str]) -> Self {
        let args = args.iter().map(|arg| (*arg).to_owned()).collect();
        Self { dir: dir.clone(), program: program.as_ref().to_owned(), args, stdin: Vec::new() }
    }

    pub fn nav(dir: &Dir, args: &[&str]) -> Self {
        Self::new(dir, installed(dir, Path::new(NAV)), args)
    }

    pub fn reading(self, stdin: impl ToString) -> Self {
        Self { stdin: stdin.to_string().into_bytes(), ..self }
    }

    /// Runs it once, so that the caller can check that it does the work that is timed.
    pub fn output(&self) -> Output {
        let args: Vec<&str> = self.args.iter().map(String::as_str).collect();
        self.dir.run(&self.program, &args, &self.stdin)
    }

    /// From the spawn to the exit, with stdin and stdout on pipes as an agent has them.
    pub fn time(&self) -> Duration {
        let mut command = self.dir.command(&self.program);
        command.args(&self.args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        // The empty program does not read its input.
        let _ = child.stdin.take().unwrap().write_all(&self.stdin);
        child.wait_with_output().unwrap();
        started.elapsed()
    }

    pub fn peak_mib(&self) -> f64 {
        let mut measured = Self { program: built("peak"), ..self.clone() };
        measured.args.insert(0, self.program.display().to_string());
        measured.output().stderr.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

/// Times each job `rounds` times. Every round runs them all, starting one further along.
pub fn race<const N: usize>(rounds: usize, jobs: [&mut dyn FnMut() -> Duration; N]) -> [Timing; N] {
    let warm_up = rounds / 10 + 1;
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..warm_up + rounds {
        for job in (0..N).map(|turn| (turn + round) % N) {
            let time = jobs[job]();
            times[job].extend((round >= warm_up).then_some(time));
        }
    }
    times.map(Timing::of)
}

pub fn print_header() {
    println!(
        "| Work | nav, ms (p99) | Against | its ms | Ratio | Goal |\n|---|---|---|---|---|---|"
    );
}

/// Prints one comparison. `goal` is the highest ratio that is wanted.
pub fn report(work: &str, ours: Timing, against: &str, theirs: Timing, goal: Option<f64>) {
    let ms = |time: Duration| time.as_secs_f64() * 1e3;
    let ratio = ours.median.div_duration_f64(theirs.median);
    let (median, p99, theirs) = (ms(ours.median), ms(ours.p99), ms(theirs.median));
    let goal = goal.map(|goal| format!("≤ {goal}{}", if ratio > goal { ", missed" } else { "" }));
    println!(
        "| {work} | {median:.2} ({p99:.2}) | {against} | {theirs:.2} | {ratio:.2} | {} |",
        goal.unwrap_or_default()
    );
}

/// An empty static Rust program.
pub fn empty(dir: &Dir) -> Entrant {
    Entrant::new(dir, installed(dir, &built("empty")), &[])
}

/// A program to compare with, from `$NAV_TOOLS/NAME/bin` or else `PATH`.
pub fn peer(dir: &Dir, name: &str) -> PathBuf {
    let tools = std::env::var_os("NAV_TOOLS").map(|tools| Path::new(&tools).join(name).join("bin"));
    let path = std::env::var_os("PATH").unwrap();
    let mut candidates =
        tools.into_iter().chain(std::env::split_paths(&path)).map(|folder| folder.join(name));
    let found = candidates.find(|program| program.is_file());
    installed(
        dir,
        &found.unwrap_or_else(|| panic!("no {name}; docs/benchmark.md says how to install it")),
    )
}

/// A copy in the sandbox. How a file was written decides how fast its pages map, so every program
/// gets there in the same way, and a build that runs meanwhile cannot replace it.
fn installed(dir: &Dir, program: &Path) -> PathBuf {
    let copy = dir.cd(dir.home.join("bin")).path.join(program.file_name().unwrap());
    if !copy.exists() {
        std::fs::copy(program, &copy).unwrap();
    }
    copy
}

/// One of `benches/programs`, static and at a fixed address.
fn built(name: &str) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if !program.exists() {
        let source = format!("{}/benches/programs/{name}.rs", env!("CARGO_MANIFEST_DIR"));
        let flags =
            ["-O", "-Ctarget-feature=+crt-static", "-Crelocation-model=static", "-Cstrip=symbols"];
        let mut rustc = std::process::Command::new("rustc");
        assert!(
            rustc
                .args(flags)
                .args(["--edition=2024", &source, "-o"])
                .arg(&program)
                .status()
                .unwrap()
                .success()
        );
    }
    program
}
