//! Session start and a knowledge query, in a project with a long history.

use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::common::Dir;
use crate::harness::{Entrant, empty, race, report};

const CONCEPTS: [&str; 8] =
    ["authentication", "database", "deployment", "testing", "api", "frontend", "billing", "search"];

/// Made-up words, of which a few are common and most are rare, as in prose.
fn prose(seed: usize, words: usize) -> String {
    const SYLLABLES: [&str; 16] = [
        "ba", "cor", "di", "fen", "ga", "hul", "ki", "lom", "mu", "nar", "po", "qui", "ro", "sut",
        "ta", "vex",
    ];
    let mut state = seed as u64;
    let mut word = || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let rank = 4096_f64.powf((state >> 40) as f64 / f64::from(1 << 24)) as usize;
        [0, 4, 8].map(|shift| SYLLABLES[(rank >> shift) % 16]).concat()
    };
    (0..words).map(|_| word()).collect::<Vec<_>>().join(" ")
}

fn task_path(number: usize) -> String {
    format!(".agent/tasks/TASK-{number}-{}.md", CONCEPTS[number % 8])
}

/// About 4 KB. None is archived, so that session start has to look at them all.
fn task(number: usize, edition: usize) -> String {
    let status = match number {
        1 => "🚧 In Progress",
        _ if number.is_multiple_of(5) => "📋 Backlog",
        _ => "✅ Completed",
    };
    let (concept, title, body) =
        (CONCEPTS[number % 8], prose(number, 4), prose(number + edition, 500));
    format!("# TASK-{number}: {concept} {title}\n\n**Status**: {status}\n\n{body}\n")
}

fn project(memories: usize, tasks: usize) -> Dir {
    let project = Dir::project();
    project.write(".agent/.nav-config.json", "{}");
    project.write(".agent/DEVELOPMENT-README.md", format!("# Index\n\n{}\n", prose(0, 500)));
    (1..=tasks).for_each(|number| project.write(task_path(number), task(number, 0)));
    let memory = |number: usize| {
        let (id, summary) = (format!("mem-{number:03}"), prose(number, 16));
        let path = format!("memories/pitfalls/{id}.md");
        project.write(
            format!(".agent/knowledge/{path}"),
            format!("# Pitfall: {id}\n\n## Summary\n{summary}\n"),
        );
        let concepts = [CONCEPTS[number % 8], CONCEPTS[number / 8 % 8]];
        let node = json!({
            "type": "pitfall", "summary": summary, "path": path, "confidence": 0.9, "concepts": concepts,
            "created": "2026-01-01", "last_validated": "2026-01-01",
        });
        (id, node)
    };
    let memories: Map<_, _> = (1..=memories).map(memory).collect();
    project.write(
        ".agent/knowledge/graph.json",
        format!("{:#}", json!({"nodes": {"memories": memories}})),
    );
    project.nav(&["memory", "rebuild"]).succeeds();
    project.activate();
    project.in_claude()
}

/// Checks that the answer has both a task and a memory.
fn hook(project: &Dir, mut event: Value) -> Entrant {
    (event["session_id"], event["cwd"]) = ("session".into(), project.path.to_str().into());
    let hook = Entrant::nav(project, &["hook", "claude"]).reading(event);
    hook.output().prints("TASK-").prints("PITFALL");
    hook
}

pub fn run() {
    for (memories, tasks, rounds, goal) in [(2000, 500, 300, Some(10.0)), (20_000, 5000, 40, None)]
    {
        let project = project(memories, tasks);
        let start = hook(&project, json!({"hook_event_name": "SessionStart", "source": "startup"}));
        let prompt = "What do we know about auth?";
        let query =
            hook(&project, json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
        let empty = empty(&project);
        let tell = |work: &str, ours, theirs, goal| {
            report(
                &format!("{work}, {memories} memories, {tasks} tasks"),
                ours,
                "empty program",
                theirs,
                goal,
            );
        };
        let [started, queried, theirs] =
            race(rounds, [&mut || start.time(), &mut || query.time(), &mut || empty.time()]);
        tell("session start", started, theirs, goal);
        tell("knowledge query", queried, theirs, goal);

        let mut edition = 0;
        let mut after_an_edit = || {
            edition += 1;
            project.write(task_path(1), task(1, edition));
            // A file is not cached in the instant after it changed.
            std::thread::sleep(Duration::from_millis(25));
            query.time()
        };
        let [edited, theirs] = race(rounds / 10, [&mut after_an_edit, &mut || empty.time()]);
        tell("first query after a task is edited", edited, theirs, None);

        let mut without_a_cache = || {
            std::fs::remove_dir_all(project.state().join("projects")).unwrap();
            query.time()
        };
        let [cold, theirs] = race(rounds / 10, [&mut without_a_cache, &mut || empty.time()]);
        tell("first query ever", cold, theirs, None);
    }
}
