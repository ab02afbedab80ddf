//! Retention, concurrent writers and damage.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::common::flows::matching;

fn bytes_on_disk(dir: &Dir, start: &str) -> u64 {
    log_files(dir, start).iter().map(|path| fs::metadata(path).unwrap().len()).sum()
}

fn padded(command: &str, number: usize, bytes: usize) -> String {
    format!("{command} {number} #{}", "x".repeat(bytes))
}

#[test]
fn sixteen_processes_lose_nothing_across_rotations() {
    let project = project();
    let sent = |process: usize| {
        (0..60).map(move |n| padded(if n % 3 == 0 { FORCE } else { "ls" }, process * 60 + n, 2000))
    };
    std::thread::scope(|scope| {
        for process in 0..16 {
            let project = &project;
            scope.spawn(move || {
                serve_all(project, sent(process).take(57));
                sent(process).skip(57).for_each(|command| drop(project.bash(&command)));
            });
        }
    });

    let records = runs_of(&project, "git");
    let recorded: BTreeSet<_> = commands(&records).into_iter().map(str::to_owned).collect();
    assert_eq!(records.len(), 960);
    assert!(recorded == (0..16).flat_map(sent).collect());
    assert!(log_files(&project, "quiet").len() > 3 && log_files(&project, "objections").len() > 3);
    assert_eq!(
        (&health(&project)["damaged_entries"], &health_of(&project, "git")["runs"]),
        (&json!(0), &json!(960))
    );
}

#[test]
fn a_flood_of_one_kind_pushes_out_no_other_and_is_still_counted() {
    let logs = matching("logs", "event.command", "regex = [\"^echo\"]", "log", "Seen.");
    let project = Dir::guarded(&[("git", &no_force()), ("logs", &logs)]);
    project.bash(FORCE).denies("No force");
    serve_all(&project, (0..1100).map(|number| format!("echo {number}")));
    serve_all(&project, (0..3000).map(|number| padded("ls", number, 300)));

    let records = runs_of(&project, "git");
    let kept = commands(&records);
    assert_eq!((kept.len(), kept[0], kept[1], kept[1000]), (2001, FORCE, "echo 100", "echo 1099"));
    assert!(kept[1001].starts_with("ls 2000 ") && kept[2000].starts_with("ls 2999 "));
    let on_disk =
        log_files(&project, "quiet").into_iter().map(|path| fs::read_to_string(path).unwrap());
    assert!(
        on_disk.map(|text| text.matches("\n{").count()).sum::<usize>() < 2200,
        "old segments are deleted"
    );
    let (git, logs) = (health_of(&project, "git"), health_of(&project, "logs"));
    assert_eq!((&git["runs"], &git["verdicts"]), (&json!(4101), &json!({"deny": 1})));
    assert_eq!((&logs["runs"], &logs["fired"]), (&json!(4101), &json!(1100)));
}

#[test]
fn large_events_are_kept_up_to_the_allowance_in_bytes() {
    let project = project();
    let write = |number: usize| {
        let args = json!({"number": number, "a": " ".repeat(30_000), "b": " ".repeat(30_000)});
        format!(
            "{}\n",
            json!({"trigger": CALL, "payload": {"tool": "t", "args": args, "call_id": "c"}})
        )
    };
    project.run(NAV, &["serve"], (0..180).map(write).collect::<String>()).succeeds();

    let kept = runs_of(&project, "git");
    let entry_bytes =
        fs::read_to_string(&log_files(&project, "quiet")[0]).unwrap().lines().nth(1).unwrap().len();
    assert_eq!(kept.len(), (8 << 20) / entry_bytes);
    assert_eq!(kept.last().unwrap()["event"]["payload"]["args"]["number"], 179);
    assert!(bytes_on_disk(&project, "") < (9 << 20) + 200_000);
}

#[test]
fn events_are_kept_for_seven_days_and_then_deleted() {
    let project = project();
    project.bash(FORCE).denies("No force");
    project.bash("echo older").is_silent();
    age(&project, 48);
    project.bash("echo newer").is_silent();
    age(&project, 5 * 24 - 1);
    assert_eq!(commands(&runs_of(&project, "git")), [FORCE, "echo older", "echo newer"]);

    age(&project, 2);
    assert_eq!(commands(&runs_of(&project, "git")), ["echo newer"]);
    project.bash("echo today").is_silent();
    let stored: String =
        log_files(&project, "").iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(
        stored.contains("echo newer") && !stored.contains("echo older") && !stored.contains(FORCE)
    );

    age(&project, 8 * 24);
    flows(&project.cd("../elsewhere"), &["reload"]).succeeds();
    assert_eq!(
        fs::read_dir(project.state().join("runs")).unwrap().count(),
        0,
        "an idle log goes too"
    );
}

#[test]
fn quiet_runs_are_rebuilt_from_the_definitions_that_ran() {
    let project = project();
    project.bash("ls").is_silent();
    let before = records(&project, &[]);
    for round in 0..10 {
        project.flow("git", &guard("git", "ls", "deny", &format!("Round {round}.")));
        project.activate();
    }
    flows(&project, &["revoke"]).succeeds();
    assert_eq!((before.len(), &records(&project, &[])), (2, &before));
    assert!(
        files_under(&project.state().join("definitions")).len() <= 6,
        "sets that nothing names go"
    );

    // The built-ins are read from there too, so another binary gives the same records.
    fs::remove_dir_all(project.state().join("definitions")).unwrap();
    flows(&project, &["runs", "--json"])
        .succeeds()
        .tells("their flows are lost")
        .never_says("flow_name");
    assert_eq!(health(&project)["capture_drops"], 1);
}

#[test]
fn damage_costs_only_the_damaged_entries() {
    let project = project();
    serve_all(&project, ["echo 1", "echo 2", "echo 3"].map(str::to_owned));
    let path = &log_files(&project, "quiet")[0];
    let text = fs::read_to_string(path).unwrap().replacen("\"echo 2\"", "\u{0}\u{ff}", 1);
    fs::write(path, &text[..text.len() - 40]).unwrap();
    assert_eq!(health(&project)["damaged_entries"], 2);
    project.bash("echo 4").is_silent();
    append(path, b"\xff\xfe\r\n\r\n{}\n");
    project.bash("echo 5").is_silent();

    assert_eq!(commands(&runs_of(&project, "git")), ["echo 1", "echo 4", "echo 5"]);
    flows(&project, &["runs"]).succeeds().tells("skipped 4 damaged lines");
    flows(&project, &["health"]).succeeds().prints("Damaged entries, which were skipped: 4.");
    assert_eq!(health(&project)["capture_failures"], 4);
}

#[test]
fn a_newer_entry_is_refused_by_name_and_kept() {
    let project = project();
    project.bash(FORCE).denies("No force");
    let path = &log_files(&project, "objections")[0];
    append(path, "{\"version\":2,\"anything\":[]}\n");

    for command in
        [&["runs"][..], &["health"], &["replay"], &["diff", "--impact"], &["approve", "--yes"]]
    {
        flows(&project, command)
            .exits(1)
            .tells(path.to_str().unwrap())
            .tells("format version 2")
            .tells("upgrade nav");
    }
    project.bash(FORCE).denies("No force");
    project.flow("git", &on_trial(&no_force()));
    flows(&project, &["trust", "--yes", "--reload"]).succeeds().tells("format version 2");
    assert!(fs::read_to_string(path).unwrap().contains("anything"));
}

#[test]
fn failing_to_record_changes_no_verdict() {
    let project = project();
    let holds = || {
        project.bash(FORCE).denies("No force pushes.");
        project.bash("ls").is_silent();
    };
    holds();
    let limited = ["-c", "ulimit -f 0; exec \"$0\" hook claude", NAV];
    project
        .run("bash", &limited, shell_event(FORCE).to_string())
        .answer()
        .denies("No force pushes.");
    assert_eq!(runs_of(&project, "git").len(), 2);

    // Whatever has taken a segment's place is moved out of the way, and not written through.
    let (quiet, objections) =
        (&log_files(&project, "quiet")[0], &log_files(&project, "objections")[0]);
    [quiet, objections].iter().for_each(|path| fs::remove_file(path).unwrap());
    project.run("mkfifo", &[quiet.to_str().unwrap()], "").succeeds();
    project.write("victim", "");
    std::os::unix::fs::symlink(project.path.join("victim"), objections).unwrap();
    holds();
    assert_eq!((runs_of(&project, "git").len(), project.read("victim")), (2, String::new()));

    fs::remove_dir_all(project.state().join("runs")).unwrap();
    fs::write(project.state().join("runs"), "").unwrap();
    holds();
    flows(&project, &["health"]).tells("nothing is being recorded");
}

#[test]
fn records_are_private_whatever_the_umask() {
    let project = project();
    let script = "umask 0; \"$0\" hook claude && \"$0\" flows approve --yes";
    project.run("bash", &["-c", script, NAV], shell_event(FORCE).to_string()).succeeds();
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let files =
        [log_files(&project, ""), files_under(&project.state().join("definitions"))].concat();
    assert_eq!(files.len(), 3);
    for file in &files {
        assert_eq!(mode(file), 0o600, "{}", file.display());
        let mut folders =
            file.ancestors().skip(1).take_while(|dir| dir.starts_with(project.state()));
        assert!(folders.all(|dir| mode(dir) == 0o700), "{}", file.display());
    }

    let log = &log_files(&project, "objections")[0];
    fs::set_permissions(log, fs::Permissions::from_mode(0o644)).unwrap();
    project.bash(&format!("{FORCE} origin")).denies("No force");
    assert_eq!(mode(log), 0o600);
}
