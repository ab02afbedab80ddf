//! An instance that has lost a step is told from one whose writer was stopped, by every reader.

use std::fs;

use serde_json::json;

use super::client::{Mcp, is_in, is_refused};
use super::{SHIP, instance_file, running};

fn without_last_line(text: &str) -> &str {
    &text[..=text.trim_end().rfind('\n').unwrap()]
}

#[test]
fn a_lost_step_stops_every_reader() {
    let project = running(SHIP);
    let (mut mcp, nav) =
        (Mcp::start(&project), |args: &[&str]| project.nav(&[&["workflows"], args].concat()));
    let older = mcp.begin("ship");
    nav(&["cancel", &older]).succeeds();
    let cuts: [fn(&str) -> &str; 3] =
        [|it| &it[..it.len() - 1], |it| &it[..it.len() - 10], without_last_line];
    for cut in cuts {
        let id = mcp.begin("ship");
        mcp.submit(&id, "report", json!({"failed": 0}));
        project.nav(&["doctor"]).never_says(&id);
        let file = instance_file(&project, &id).unwrap();
        let left = cut(&project.read(&file)).to_owned();
        project.write(&file, &left);

        project.bash("git push").asks("cut short");
        project.bash("git status").is_silent();
        is_refused(&mcp.get(&id), "STATE_UNAVAILABLE", "cut short");
        is_refused(
            &mcp.submit(&id, "report", json!({"failed": 0})),
            "STATE_UNAVAILABLE",
            "cut short",
        );
        nav(&["list"]).prints("unreadable").tells("cut short");
        nav(&["get", "ship"]).exits(1).tells("cut short");
        nav(&["history", &id]).exits(1).tells("cut short");
        project.nav(&["doctor"]).exits(1).prints(&format!("nav workflows cancel {id}"));
        assert_eq!(project.read(&file), left);

        nav(&["cancel", &id]).succeeds();
        project.bash("git push").is_silent();
        is_refused(&mcp.get(&id), "UNKNOWN_WORKFLOW", &id);
    }
}

#[test]
fn a_finished_instance_that_lost_its_end_does_not_go_on() {
    let project = running(SHIP);
    let mut mcp = Mcp::start(&project);
    let id = mcp.begin("ship");
    project.nav(&["workflows", "cancel", &id]).succeeds();
    let file = instance_file(&project, &id).unwrap();
    project.write(&file, without_last_line(&project.read(&file)));
    is_refused(&mcp.submit(&id, "report", json!({"failed": 0})), "STATE_UNAVAILABLE", "cut short");
    project.bash("git push").is_silent();
}

#[test]
fn no_one_lost_folder_silences_a_phase() {
    let project = running(SHIP);
    let id = Mcp::start(&project).begin("ship");
    let (file, aside) = (instance_file(&project, &id).unwrap(), project.path.join("aside"));
    for folder in file.ancestors().skip(1).take(3) {
        fs::rename(folder, &aside).unwrap();
        project.bash("git push").asks("is missing");
        fs::rename(&aside, folder).unwrap();
    }
    fs::remove_dir_all(project.state().join("witnesses")).unwrap();
    project.bash("git push").denies("after review");
    // The next step brings the witness back.
    is_in(&Mcp::start(&project).submit(&id, "report", json!({"failed": 0})), "verifying");
    fs::remove_file(file).unwrap();
    project.bash("git push").asks("is missing");
}

#[test]
fn a_step_that_a_crash_cut_short_was_never_taken() {
    let project = running(SHIP);
    let mut mcp = Mcp::start(&project);
    let id = mcp.begin("ship");
    let file = instance_file(&project, &id).unwrap();
    let torn = format!("{{\"version\":1,\"state\":\"{}", "x".repeat(9000));
    project.write(&file, project.read(&file) + &torn);
    project.bash("git push").denies("after review");
    is_in(&mcp.get(&id), "implementing");
    is_in(&mcp.submit(&id, "report", json!({"failed": 0})), "verifying");
    let history = project.nav(&["workflows", "history", "ship", "--json"]).succeeds().json();
    assert_eq!(history["steps"].as_array().unwrap().len(), 2);
}
