//! `nav flows health`.

use super::*;
use crate::common::flows::asking;
use crate::common::{Provider, Reply};

#[test]
fn health_counts_runs_verdicts_fallbacks_time_and_cost() {
    let judge = asking("judge", CALL, true, "event.command", "deny");
    let idle = guard("idle", "terraform", "deny", "No.");
    let project = Dir::guarded(&[("git", &no_force()), ("idle", &idle), ("judge", &judge)]);
    let _provider = Provider::start(&project, |seen| match seen.state() {
        state if state.contains("broken") => Reply::status(400, "no"),
        state => {
            std::thread::sleep(std::time::Duration::from_millis(20));
            seen.answer(|_| json!(u8::from(state.contains("bad"))))
        }
    });
    for command in ["ls", "bad", "broken", "git push --force broken"] {
        project.bash(command);
    }
    flows(&project, &["run", "git"]).succeeds();

    let judge = health_of(&project, "judge");
    let counts =
        ["runs", "fired", "failures", "fallbacks_applied", "cost_usd", "cost_unknown_runs"];
    assert_eq!(
        json!(counts.map(|key| &judge[key])),
        json!([4, 1, 2, 1, 1.0, 2]),
        "one fallback lost to a deny"
    );
    assert_eq!(judge["verdicts"], json!({"deny": 1, "ask_captain": 2}));
    assert!(judge["p95_ms"].as_f64().unwrap() >= 20.0_f64.max(judge["p50_ms"].as_f64().unwrap()));
    assert_eq!(health_of(&project, "git")["runs"], 4, "a sample is not counted");
    flows(&project, &["health"])
        .succeeds()
        .prints("≥$1.0000")
        .prints("Never fired: idle, protect-nav.");
}

#[test]
fn health_covers_the_last_day_by_the_hour() {
    let project = project();
    project.bash(FORCE);
    age(&project, 20);
    serve_all(&project, [FORCE, FORCE, "ls"].map(str::to_owned));
    age(&project, 5);
    project.bash("ls");

    let git = health_of(&project, "git");
    let busy =
        |key: &str| git[key].as_array().unwrap().iter().filter_map(Value::as_u64).sum::<u64>();
    assert_eq!((busy("hourly_runs"), busy("hourly_fired"), &git["runs"]), (4, 2, &json!(4)));
    assert_eq!(git["hourly_runs"].as_array().unwrap().len(), 24);
    flows(&project, &["health"]).prints("4 events since").prints("·█····");
    assert_eq!(runs_of(&project, "git").len(), 5);
}

#[test]
fn a_run_that_never_reported_is_counted() {
    let project = Dir::guarded(&[("later", &asking("later", CALL, false, "event.command", "log"))]);
    let _provider = Provider::start(&project, |_| Reply::Never);
    Serve::start(&project).bash("ls");
    flows(&project, &["runs"]).prints("[later: unfinished]");
    assert_eq!(health(&project)["unfinished_runs"], 0, "it may still end");
    age(&project, 1);
    assert_eq!(health(&project)["unfinished_runs"], 1);
}
