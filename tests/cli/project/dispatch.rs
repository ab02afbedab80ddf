use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::github::{GitHub, Mishap, TOKEN};
use super::{graph, memory, project};
use crate::common::{Dir, NAV, Output, eventually, files_under};

const TASK: &str = ".agent/tasks/TASK-42-refunds.md";
const TEXT: &str =
    "# TASK-42: Add refunds\n\n**Status**: 📋 Backlog\n\n## Refs\n\n- A spec\n\n## Notes\nNone.\n";
const FIRST: &str = "https://github.example/acme/shop/issues/1";
const CONFIG: &str = ".agent/.nav-config.json";

/// Without a token, and without any `gh` to ask for one.
fn anonymous() -> (Dir, GitHub) {
    let (project, github) = (project(), GitHub::start());
    project.git(&["remote", "add", "origin", "git@github.example:acme/shop.git"]);
    project.write(TASK, TEXT);
    let path = project.cd("../bin").path;
    (project.with_variable("GITHUB_API_URL", &github.api).with_variable("PATH", path), github)
}

fn set_up() -> (Dir, GitHub) {
    let (project, github) = anonymous();
    (project.with_variable("GH_TOKEN", TOKEN), github)
}

fn dispatch(project: &Dir) -> Output {
    project.nav(&["dispatch", "TASK-42", "--yes"])
}

#[test]
fn a_task_becomes_one_labelled_issue() {
    let (project, github) = set_up();
    memory(&project, &["rebuild"]).succeeds();
    dispatch(&project).succeeds().prints(&format!("Filed TASK-42 as {FIRST}"));
    let issue = github.repository().issues[0].clone();
    assert_eq!((&issue["title"], &issue["body"]), (&json!("TASK-42: Add refunds"), &json!(TEXT)));
    assert_eq!(issue["labels"], json!([{"name": "pilot"}]));
    let noted = (TEXT.replace("📋 Backlog", "🚀 Dispatched to Pilot"))
        .replace("- A spec\n", &format!("- A spec\n- Pilot issue: {FIRST}\n"));
    assert_eq!(project.read(TASK), noted);
    assert_eq!(graph(&project)["nodes"]["tasks"]["TASK-42"]["status"], "dispatched");

    let again = project.nav(&["dispatch", "task-042", "--json"]).succeeds().json();
    assert_eq!((&again["outcome"], &again["url"]), (&json!("already_filed"), &json!(FIRST)));
    assert_eq!((github.count(), project.read(TASK)), (1, noted));
}

#[test]
fn a_file_without_status_or_refs_keeps_its_line_ends() {
    let (project, _github) = set_up();
    let example = "```\r\n## Refs\r\n- Pilot issue: https://example.com/1\r\n```";
    project.write(TASK, format!("\u{feff}# TASK-42: X\r\n\r\n{example}"));
    dispatch(&project).succeeds().prints("Filed");
    let expected = format!(
        "\u{feff}# TASK-42: X\r\n\r\n**Status**: 🚀 Dispatched to Pilot\r\n\r\n{example}\r\n\r\n\
         ## Refs\r\n\r\n- Pilot issue: {FIRST}\r\n"
    );
    assert_eq!(project.read(TASK), expected);
}

#[test]
fn nothing_is_sent_without_consent() {
    let (project, github) = anonymous();
    let dry_run = project.nav(&["dispatch", "TASK-42", "--dry-run", "--yes"]).succeeds();
    dry_run.prints("/acme/shop").prints("TASK-42: Add refunds").prints("pilot");
    project.with_variable("GH_TOKEN", TOKEN).nav(&["dispatch", "TASK-42"]).exits(1).tells("--yes");
    assert_eq!((github.repository().requests, &*project.read(TASK)), (0, TEXT));
}

#[test]
fn the_token_comes_from_the_variables_and_then_gh() {
    let (project, github) = anonymous();
    dispatch(&project).exits(1).tells("gh auth login");
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in 'auth token --hostname 127.0.0.1:'*) echo {TOKEN};; esac\n"
    );
    project.write("../bin/gh", script);
    fs::set_permissions(project.path.join("../bin/gh"), fs::Permissions::from_mode(0o755)).unwrap();

    let second = project.with_variable("GH_TOKEN", "").with_variable("GITHUB_TOKEN", "expired-one");
    dispatch(&second).exits(1).tells("HTTP 401: Bad credentials").never_says("expired-one");
    assert_eq!((github.count(), &*project.read(TASK)), (0, TEXT));
    dispatch(&second.with_variable("GH_TOKEN", TOKEN)).succeeds();
    project.write(TASK, TEXT);
    dispatch(&project).succeeds().prints("already filed");
}

#[test]
fn racing_processes_file_once() {
    let (project, github) = set_up();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| dispatch(&project).succeeds().prints(FIRST));
        }
    });
    assert_eq!((github.count(), project.read(TASK).matches("Pilot issue").count()), (1, 1));
}

#[test]
fn the_loser_of_a_race_between_machines_withdraws() {
    let (project, github) = set_up();
    github.repository().mishap = Some(Mishap::Race);
    dispatch(&project).succeeds().prints(FIRST).tells("issues/2 was closed");
    let issues = github.repository().issues.clone();
    assert_eq!((&issues[0]["state"], &issues[1]["state"]), (&json!("open"), &json!("closed")));
    assert_eq!(issues[1]["labels"], json!([]));
}

#[test]
fn a_killed_dispatch_is_finished_by_the_next() {
    let (project, github) = set_up();
    github.repository().mishap = Some(Mishap::Silence);
    let mut child = project.command(NAV).args(["dispatch", "TASK-42", "--yes"]).spawn().unwrap();
    eventually("the issue is created", || (github.count() == 1).then_some(()));
    child.kill().unwrap();
    child.wait().unwrap();

    // Meanwhile its label goes, a page of other issues comes, and the task is renamed.
    github.repository().issues[0]["labels"] = json!([]);
    (0..120).for_each(|_| drop(github.repository().open(json!({"title": "other"}))));
    project.write(TASK, TEXT.replace("Add refunds", "Refunds"));
    dispatch(&project).succeeds().prints("already filed");
    assert!(github.count() == 121 && project.read(TASK).contains(&format!("{FIRST}\n")));
}

#[test]
fn a_refusal_may_be_retried_at_once_and_a_lost_request_later() {
    let (project, github) = set_up();
    github.repository().mishap = Some(Mishap::Refused);
    dispatch(&project).exits(1).tells("HTTP 422: Validation Failed");
    github.repository().mishap = Some(Mishap::Lost);
    dispatch(&project).exits(1).tells("may exist");
    dispatch(&project).exits(1).tells("may still go through");
    assert_eq!((github.count(), &*project.read(TASK)), (0, TEXT));

    let note = &files_under(&project.state().join("filings"))[0];
    project.write(note, project.read(note).replace("\"sent\":\"20", "\"sent\":\"19"));
    github.repository().mishap = Some(Mishap::AnswerLost);
    dispatch(&project).exits(1).tells("HTTP 502");
    dispatch(&project).succeeds().prints(FIRST);
    assert_eq!(github.count(), 1);
}

#[test]
fn a_colleagues_issue_is_found_however_old() {
    let (project, github) = set_up();
    let open = |title: &str| github.repository().open(json!({"title": title, "labels": ["pilot"]}));
    open("TASK-42: An older title");
    github.repository().issues[0]["state"] = "closed".into();
    (0..120).for_each(|number| drop(open(&format!("TASK-42{number}: Another"))));
    github.repository().open(json!({"title": "TASK-42: Add refunds", "pull_request": {}}));
    dispatch(&project).exits(1).tells("already called \"TASK-42: An older title\"");
    github.repository().issues[0]["title"] = "TASK-42: Add refunds".into();
    dispatch(&project).succeeds().prints(&format!("already filed as {FIRST}\n"));
    assert_eq!(github.count(), 122);
}

#[test]
fn a_dropped_label_and_a_masked_secret_are_told() {
    let (project, github) = set_up();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    project.write(TASK, format!("{TEXT}{token}\n"));
    github.repository().mishap = Some(Mishap::LabelDropped);
    dispatch(&project).succeeds().tells("lacks the label").tells("looks like a secret");
    assert_eq!(github.repository().issues[0]["body"], format!("{TEXT}<redacted>\n"));
    assert!(project.read(TASK).contains(&token));
}

#[test]
fn only_a_running_config_chooses_the_destination() {
    let (project, _github) = set_up();
    let dry_run = || project.nav(&["dispatch", "TASK-42", "--dry-run"]);
    let configure = |pilot| project.write(CONFIG, json!({"pilot": pilot}).to_string());
    configure(json!({"repo": "acme/other", "label": "robot"}));
    dry_run().exits(3).tells("nav flows trust");
    project.activate();
    dry_run().succeeds().prints("acme/other").prints("robot").never_says("warning");
    configure(json!({"repo": "acme/../pulled"}));
    dry_run().succeeds().prints("acme/other").tells("has changed");
    project.activate();
    dry_run().exits(1).tells("OWNER/NAME");
    configure(json!({"enabled": false}));
    project.activate();
    dry_run().exits(1).tells("`pilot.enabled` is false");
}

#[test]
fn what_cannot_be_filed_is_refused_before_any_request() {
    let (project, github) = set_up();
    project.nav(&["dispatch", "TASK-4", "--yes"]).exits(1).tells("no task TASK-4");
    let dry_run = |api| {
        project.with_variable("GITHUB_API_URL", api).nav(&["dispatch", "TASK-42", "--dry-run"])
    };
    dry_run("").exits(1).tells("origin is on github.example");
    dry_run("http://github.example").exits(1).tells("https://");
    let cases = [
        (TEXT.replace("📋 Backlog", "✅ Completed").into_bytes(), "is completed"),
        (format!("{TEXT}{}", "é".repeat(65_536)).into_bytes(), "65536 characters"),
        (b"# TASK-42: caf\xe9".to_vec(), "UTF-8"),
        ("# X\n\n## Status\n\n✅ Completed\n".into(), "is completed"),
        ("# X\n\n| Status | Done |\n".into(), "is completed"),
        (Vec::new(), "empty"),
    ];
    for (text, why) in cases {
        project.write(TASK, text);
        dispatch(&project).exits(1).tells(why);
    }
    project.write(".agent/tasks/TASK-42-other.md", TEXT);
    dispatch(&project).exits(1).tells("name the file");
    assert_eq!(github.repository().requests, 0);
    project.nav(&["dispatch", "TASK-42-other.md", "--yes"]).succeeds();
}

#[test]
fn only_the_status_changes_and_prose_is_sent_as_written() {
    let (project, github) = set_up();
    let fields = "📋 Backlog | **Priority**: High | **Owner**: Ann";
    let text = TEXT.replace("📋 Backlog", fields).replace("None.", "It takes password: string");
    project.write(TASK, text.replace('\n', "\r"));
    dispatch(&project).succeeds().never_says("secret");
    assert_eq!(github.repository().issues[0]["body"], text);
    let noted = (text.replace("📋 Backlog", "🚀 Dispatched to Pilot"))
        .replace("- A spec\n", &format!("- A spec\n- Pilot issue: {FIRST}\n"));
    assert_eq!(project.read(TASK), noted.replace('\n', "\r"));
}

#[test]
fn tasks_that_share_a_heading_are_each_filed() {
    let (project, github) = set_up();
    github.repository().open(json!({"title": "Fix login"}));
    for (id, number) in [("TASK-9", 2), ("TASK-10", 3)] {
        for outcome in ["Filed", "already filed"] {
            project.write(format!(".agent/tasks/{id}.md"), "# Fix login\n");
            let filed = project.nav(&["dispatch", id, "--yes"]).succeeds();
            filed.prints(outcome).prints(&format!("issues/{number}"));
        }
        assert_eq!(github.repository().issues[number - 1]["title"], format!("{id}: Fix login"));
    }
}
