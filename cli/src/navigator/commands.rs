//! What a shell command is for: running tests, closing a ticket, or only looking.

use nav_engine::shell::Command;
use nav_trust::Digest;

#[rustfmt::skip]
const TEST_PROGRAMS: &[&str] = &[
    "pytest", "py.test", "unittest", "tox", "nox", "nose2", "behave", "jest", "vitest", "mocha", "ava",
    "jasmine", "karma", "rspec", "cucumber", "phpunit", "pest", "ctest", "bats", "prove", "busted",
    "gotestsum", "ginkgo",
];

/// Those that run tests when one of their first operands is `test` or the like.
#[rustfmt::skip]
const TEST_DRIVERS: &[&str] = &[
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "make", "gmake", "just", "task", "mvn", "mvnw",
    "gradle", "gradlew", "sbt", "lein", "dotnet", "mix", "rebar3", "swift", "xcodebuild", "rake", "rails",
    "composer", "artisan", "manage.py", "dart", "flutter", "bazel", "bazelisk", "meson", "ninja", "zig",
    "stack", "cabal", "dune", "playwright", "ng", "nx", "turbo", "hatch", "pdm", "gleam", "forge",
];

/// Other operands that mean the same to one driver.
#[rustfmt::skip]
const TEST_TARGETS: [(&str, &str); 11] = [
    ("cargo", "nextest"), ("cargo", "t"), ("npm", "t"), ("make", "check"), ("mvn", "verify"),
    ("mvnw", "verify"), ("gradle", "check"), ("gradlew", "check"), ("rake", "spec"), ("dune", "runtest"),
    ("cypress", "run"),
];

/// Each runs what follows its own words.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "npx", "bunx", "uvx", "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "bundle exec",
    "pnpm exec", "npm exec", "pnpm", "yarn", "coverage run", "python", "php", "sh", "bash",
];

const NOT_A_RUN: &[&str] = &[
    "--help",
    "-h",
    "--version",
    "--no-run",
    "--list",
    "--collect-only",
    "--dry-run",
    "-DskipTests",
];
const NOT_A_TARGET: &[&str] = &["install", "add", "remove", "uninstall", "new", "init", "help"];

#[rustfmt::skip]
const LOOKING: &[&str] = &[
    "ls", "cat", "head", "tail", "grep", "rg", "find", "fd", "wc", "pwd", "cd", "echo", "printf", "which",
    "stat", "file", "tree", "diff", "sed", "awk", "sort", "uniq", "cut", "tr", "jq", "nl", "du", "date",
    "true", "test", "[",
];
const GIT_LOOKING: &[&str] =
    &["status", "log", "diff", "show", "blame", "grep", "ls-files", "rev-parse", "branch"];

/// Words beside which a count above zero means that tests failed.
const FAILURE_NOUNS: &[&str] = &["failed", "failing", "failure", "failures", "error", "errors"];

/// How runners and shells start a line about a failure.
const FAILURE_OPENINGS: &[&str] = &[
    "FAIL",
    "--- FAIL",
    "not ok",
    "error:",
    "error[",
    "npm ERR!",
    "npm error",
    "make: ***",
    "Traceback",
    "[ERROR]",
    "BUILD FAILED",
    "test result: FAILED",
    "No module named",
];

pub fn runs_tests(command: &Command) -> bool {
    let words: Vec<&str> = [command.program()].into_iter().chain(command.arguments()).collect();
    if words.iter().any(|word| NOT_A_RUN.contains(word)) {
        return false;
    }
    let operands: Vec<&str> = words.iter().copied().filter(|word| !word.starts_with('-')).collect();
    (command.program() == "node" && words.contains(&"--test")) || are_tests(&operands)
}

fn are_tests(words: &[&str]) -> bool {
    const FIRST_OPERANDS: usize = 4;
    let Some((program, operands)) = words.split_first() else { return false };
    let program = program.rsplit('/').next().unwrap_or(program);
    let program = if program.starts_with("python") { "python" } else { program };
    let mut targets =
        operands.iter().take(FIRST_OPERANDS).take_while(|word| !NOT_A_TARGET.contains(word));
    let is_target = |word: &&str| {
        let is_named = word.split([':', '-', '_']).any(|part| matches!(part, "test" | "tests"));
        (is_named && TEST_DRIVERS.contains(&program)) || TEST_TARGETS.contains(&(program, word))
    };
    let launched = |launcher: &&str| match launcher.split_once(' ') {
        Some(words) => operands.get(1..).filter(|_| words == (program, operands[0])),
        None => (*launcher == program).then_some(operands),
    };
    TEST_PROGRAMS.contains(&program)
        || is_test_script(program)
        || targets.any(is_target)
        || LAUNCHERS.iter().filter_map(launched).any(are_tests)
}

/// Such as `run_tests.sh`. Without an extension, `test` is the shell's own.
fn is_test_script(name: &str) -> bool {
    let stem = name.strip_suffix(".sh").or(name.strip_suffix(".py"));
    stem.is_some_and(|stem| {
        stem.split(['-', '_']).any(|part| matches!(part, "test" | "tests" | "runtests"))
    })
}

/// Whether it changes no file but those that it names as written.
pub fn only_looks(command: &Command) -> bool {
    match command.program() {
        "git" => command.arguments().next().is_some_and(|verb| GIT_LOOKING.contains(&verb)),
        "find" => !command.arguments().any(|word| word == "-delete"),
        program => LOOKING.contains(&program),
    }
}

pub fn commits(command: &Command) -> bool {
    command.program() == "git"
        && !only_looks(command)
        && command.arguments().any(|word| word == "commit")
}

pub fn closes_ticket(command: &Command) -> bool {
    let mut words = command.arguments();
    matches!(
        (command.program(), words.next(), words.next()),
        ("gh" | "glab", Some("issue"), Some("close")) | ("jira", Some("issue"), Some("move"))
    )
}

/// A pipe hides an exit code and Codex gives none, so a test run's output is read too.
pub fn shows_failure(output: &str) -> bool {
    output.lines().any(is_about_failure)
}

fn is_about_failure(line: &str) -> bool {
    let words = || line.split([' ', ',', ';', '=', '(', ')']).filter(|word| !word.is_empty());
    let is_noun = |word: &str| {
        FAILURE_NOUNS.iter().any(|noun| word.trim_end_matches('.').eq_ignore_ascii_case(noun))
    };
    let is_count = |word: &str| word.parse::<u32>().is_ok_and(|count| count > 0);
    // "2 failed" or "Failures: 2", but not the first two words of "3 Failures: 0".
    let counts = |(one, next): (&str, &str)| {
        (is_count(one) && is_noun(next))
            || (one.strip_suffix(':').is_some_and(is_noun) && is_count(next))
    };
    // A test that passes may have anything in its name.
    let is_pass = ["ok ", "✓", "✔", "PASS"].iter().any(|mark| line.trim_start().starts_with(mark));
    !is_pass
        && (FAILURE_OPENINGS.iter().any(|opening| line.trim_start().starts_with(opening))
            || line.ends_with("not found")
            || words().zip(words().skip(1)).any(counts))
}

/// The same for two runs that fail alike, whatever their timings and process ids.
pub fn error_signature(output: &str) -> Digest {
    let is_steady =
        |word: &&str| !word.contains(|c: char| c.is_ascii_digit()) || word.parse::<u8>().is_ok();
    let lines = output.lines().filter(|line| is_about_failure(line));
    Digest::of(lines.flat_map(str::split_whitespace).filter(is_steady).collect::<String>())
}
