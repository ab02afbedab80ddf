//! The hook with a full log, and `diff --impact` over one.

use crate::common::{Dir, NAV, Serve};
use crate::harness::{Entrant, empty, race, report};
use crate::hook::{DENIED, PASSED, hook, shell_event};
use crate::projects::{self, RULES};

const COMMANDS: [&str; 4] = [
    "git status --short",
    "cargo test -p part 2>&1 | tail -n 20",
    "grep -rn 'fn main' src | head && sed -n 1,80p src/main.rs",
    "npm run build > build.log",
];

/// Records `events` calls, of which every `denied_every`th is denied.
fn fill(project: &Dir, events: usize, denied_every: usize) {
    let request = |number: usize| {
        let command =
            if number.is_multiple_of(denied_every) { DENIED } else { COMMANDS[number % 4] };
        format!("{}\n", Serve::bash_request(number as u32, &format!("{command} # {number}")))
    };
    project.run(NAV, &["serve"], (0..events).map(request).collect::<String>()).succeeds();
}

pub fn with_a_full_log() {
    let project = projects::with_match_flows();
    fill(&project, 6000, 2);
    for (work, command, decision) in [("deny", DENIED, "deny"), ("pass", PASSED, "none")] {
        let event = shell_event(&project, "claude", command);
        let (hook, empty) =
            (hook(&project, "claude", &event, decision), empty(&project).reading(&event));
        let [ours, theirs] = race(1000, [&mut || hook.time(), &mut || empty.time()]);
        report(&format!("hook, full log, {work}"), ours, "empty program", theirs, Some(1.5));
    }

    // The hooks are timed in another project, so that they add nothing to this log.
    let changed = projects::with_match_flows();
    fill(&changed, 1000, 25);
    for rule in 0..RULES {
        let path = format!(".withnav/flows/tool{rule}.toml");
        let other = if rule == 40 { "npm run".to_owned() } else { format!("other{rule}") };
        changed.write(
            &path,
            changed.read(&path).replace(&format!("[\"tool{rule}\"]"), &format!("[\"{other}\"]")),
        );
    }
    let impact = Entrant::nav(&changed, &["flows", "diff", "--impact"]);
    impact
        .output()
        .prints("240 of your last 1000 calls would now be denied; 40 that were denied would pass.");
    let hook = hook(&project, "claude", &shell_event(&project, "claude", PASSED), "none");
    let [ours, theirs] =
        race(20, [&mut || impact.time(), &mut || (0..100).map(|_| hook.time()).sum()]);
    report(
        "`diff --impact`, 1,000 events, 64 changed flows",
        ours,
        "100 hook calls",
        theirs,
        Some(1.0),
    );
}
