//! How finished a turn looks, by what its tool calls did and by git.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use nav_store::session::Deed;
use nav_trust::Digest;
use serde_json::Value;

/// `nav` itself writes here, and that must not count as work left uncommitted.
const OWN_FOLDER: &str = ".agent/";
const MARKERS: &str = ".agent/.context-markers/";

/// Those that the phase COMPLETE needs.
const COMPLETE_INDICATORS: usize = 4;

/// What the hooks saw in one turn.
#[derive(Default)]
pub struct Seen {
    pub written: BTreeSet<String>,
    /// A command ran that may have changed files.
    pub has_run: bool,
    /// What commands named as written, which may be mere logs.
    named: BTreeSet<String>,
    pub has_committed: bool,
    has_read: bool,
    /// Whether the last test run passed.
    tests: Option<bool>,
    /// Code was written after that run.
    is_untested: bool,
    has_closed_ticket: bool,
    error: Option<Digest>,
}

impl Seen {
    pub fn of(deeds: &[Deed]) -> Self {
        let (mut seen, mut was_unsure) = (Self::default(), false);
        for deed in deeds {
            if let Deed::Wrote(paths) | Deed::Ran(paths) = deed {
                seen.is_untested |= paths.iter().any(|path| is_code(path));
            }
            match deed {
                Deed::Read => seen.has_read = true,
                Deed::Wrote(paths) => seen.written.extend(paths.iter().cloned()),
                Deed::Ran(paths) => {
                    seen.has_run = true;
                    seen.named.extend(paths.iter().cloned());
                }
                Deed::Committed => seen.has_committed = true,
                Deed::Tested { passed, unsure } => {
                    // The exit code of an unsure run is noted at the stop, and is no new run.
                    seen.is_untested &= was_unsure && unsure.is_none();
                    was_unsure = unsure.is_some();
                    seen.tests = Some(*passed);
                    seen.error = seen.error.filter(|_| !passed);
                }
                Deed::Failed(error) => seen.error = Some(*error),
                Deed::ClosedTicket => seen.has_closed_ticket = true,
            }
        }
        seen
    }

    pub fn tests_pass(&self) -> bool {
        self.tests == Some(true) && !self.is_untested
    }
}

/// Whether writing it could change what the tests say.
fn is_code(path: &str) -> bool {
    let path = path.to_lowercase();
    let name = path.rsplit('/').next().unwrap_or(&path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "txt"));
    let is_notice = matches!(stem, "readme" | "license" | "changelog" | "notes");
    let is_prose = matches!(extension, "md" | "mdx" | "rst" | "adoc" | "log" | "out")
        || (extension == "txt" && (is_notice || path.starts_with("docs/")));
    !is_prose && !path.starts_with(OWN_FOLDER) && !path.starts_with(".git/")
}

pub struct Completion {
    pub changed: BTreeSet<String>,
    indicators: [(&'static str, bool); 5],
    pub phase: &'static str,
    /// The same for two iterations that left things alike.
    pub standing: Digest,
    pub summary: String,
}

pub struct Evidence<'a> {
    pub seen: &'a Seen,
    pub root: &'a Path,
    /// `None` outside git.
    pub dirty: Option<&'a [String]>,
    pub began: Option<SystemTime>,
    pub has_tickets: bool,
    pub has_signal: bool,
}

impl Completion {
    pub fn of(
        Evidence { seen, root, dirty, began, has_tickets, has_signal }: Evidence<'_>,
    ) -> Self {
        let is_fresh = |path: &&String| {
            seen.has_run && began.is_some_and(|began| changed_since(&root.join(path), began))
        };
        let outside_own =
            || dirty.into_iter().flatten().filter(|path| !path.starts_with(OWN_FOLDER));
        // Git says what commands changed, as far as it still can.
        let is_unlisted =
            |path: &&String| dirty.is_none() || seen.has_committed || path.starts_with(OWN_FOLDER);
        let by_commands =
            outside_own().filter(is_fresh).chain(seen.named.iter().filter(is_unlisted));
        let changed: BTreeSet<String> = seen.written.iter().chain(by_commands).cloned().collect();
        let is_committed = dirty.is_some() && outside_own().next().is_none();
        let is_doc =
            |path: &String| path.to_lowercase().ends_with(".md") && !path.starts_with(MARKERS);
        let indicators = [
            ("code_committed", is_committed),
            ("tests_passing", seen.tests_pass()),
            ("docs_updated", changed.iter().any(is_doc)),
            ("marker_created", changed.iter().any(|path| path.starts_with(MARKERS))),
            ("ticket_closed", !has_tickets || seen.has_closed_ticket),
        ];
        let count = indicators.iter().filter(|(_, holds)| *holds).count();
        let phases = [
            ("COMPLETE", has_signal && count >= COMPLETE_INDICATORS),
            ("VERIFY", seen.tests.is_some()),
            ("IMPL", !changed.is_empty()),
            ("RESEARCH", seen.has_read),
        ];
        let phase = phases.into_iter().find(|(_, holds)| *holds).map_or("INIT", |(name, _)| name);
        let tests = match seen.tests {
            Some(true) if seen.is_untested => "code changed since the tests",
            Some(true) => "tests pass",
            Some(false) => "tests fail",
            None => "tests not run",
        };
        let tree = if is_committed { "tree clean" } else { "not committed" };
        Self {
            standing: Digest::of(format!("{:?}", (phase, indicators, &changed, seen.error))),
            summary: format!(
                "{} changed, {tests}, {tree}",
                crate::ui::count(changed.len(), "file")
            ),
            changed,
            indicators,
            phase,
        }
    }

    pub fn indicators(&self, met: bool) -> Vec<&'static str> {
        self.indicators.iter().filter(|(_, holds)| *holds == met).map(|(name, _)| *name).collect()
    }

    pub fn indicator(&self, name: &str) -> Option<bool> {
        self.indicators.iter().find(|(own, _)| *own == name).map(|(_, holds)| *holds)
    }
}

/// A file that is gone changed when its folder did. The inode's time also shows a move.
fn changed_since(path: &Path, began: SystemTime) -> bool {
    path.ancestors().find_map(|path| path.symlink_metadata().ok()).is_some_and(|found| {
        let since_epoch = Duration::new(found.ctime().unsigned_abs(), found.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH + since_epoch >= began
    })
}

/// Whether the agent says that it is done. A mention within a sentence does not count.
pub fn has_exit_signal(text: &str) -> bool {
    let is_exit =
        |json: &str| serde_json::from_str::<Value>(json).is_ok_and(|it| it["type"] == "exit");
    let in_line = |line: &str| {
        let line = line.trim().trim_matches('`');
        let commented = line.strip_circumfix("<!--", "-->");
        commented.unwrap_or(line).trim().strip_prefix("nav-signal:v3:").is_some_and(is_exit)
    };
    let mut fenced = text.split("```pilot-signal").skip(1).filter_map(|it| it.split("```").next());
    text.lines().any(in_line) || fenced.any(is_exit)
}

/// What the agent's last `Progress:` line says.
pub fn own_progress(text: &str) -> Option<&str> {
    let said = text.lines().rev().find_map(|line| line.trim().strip_prefix("Progress:"))?;
    Some(nav_engine::value::prefix(said.trim(), 200)).filter(|said| !said.is_empty())
}
