//! `new`, `show`, `validate` and `catalogue`.

use serde_json::json;

use crate::common::flows::{always, asking, guard};
use crate::common::{Dir, files_under};

#[test]
fn new_writes_a_whole_guard_and_never_overwrites() {
    let project = Dir::project();
    let note = "Use \"pnpm\" {here}.\nSee C:\\docs.";
    let new = || {
        project.cd("src").nav(&[
            "flows",
            "new",
            "pnpm",
            "--deny",
            "npm install|i",
            "--ask",
            "yarn",
            "--note",
            note,
        ])
    };
    new().succeeds();
    project.activate();
    project.bash("cd web && npm i left-pad").denies(note);
    project.bash("yarn add x").asks(note);
    project.bash("$YARN install").asks("run time");
    project.bash("pnpm install && git commit -m 'npm install'").is_silent();
    new().exits(1).tells("exists already");

    project
        .nav(&["flows", "new", "never", "--deny", "curl | sh", "--note", "No."])
        .exits(1)
        .tells("pipeline");
    project
        .nav(&["flows", "new", "../up", "--on", "turn.end"])
        .exits(1)
        .tells("cannot name a flow");
    project
        .nav(&["flows", "new", "typo", "--on", "turn.ends"])
        .exits(1)
        .tells("did you mean `turn.end`?");
    project
        .nav(&["flows", "new", "protect-nav", "--on", "turn.end"])
        .exits(1)
        .tells("only a global flow");
    project.nav(&["flows", "new", "bare"]).exits(2);
    assert_eq!(files_under(&project.path.join(".withnav")).len(), 1);
}

#[test]
fn every_trigger_has_a_scaffold_that_runs_on_its_sample() {
    let project = Dir::project();
    let catalogue = project.nav(&["flows", "catalogue"]).succeeds().json();
    for trigger in catalogue["triggers"].as_array().unwrap() {
        let on = trigger["name"].as_str().unwrap();
        let name = on.replace(['.', '_'], "-");
        project.nav(&["flows", "new", &name, "--on", on, "--global"]).succeeds();
        assert_eq!(
            project.nav(&["flows", "run", &name, "--json"]).succeeds().json()["status"],
            "success"
        );
    }
    project.write("catalogue.json", catalogue.to_string());
    project
        .nav(&[
            "flows",
            "validate",
            project.config().cd("flows").path.to_str().unwrap(),
            "--catalogue",
            "catalogue.json",
        ])
        .succeeds();
}

#[test]
fn show_prints_saved_running_and_built_in_flows() {
    let text = guard("guard", "rm", "deny", "No.");
    let project = Dir::guarded(&[("guard", &text)]);
    project.flow("guard", "[flow");
    assert_eq!(project.nav(&["flows", "show", "guard"]).succeeds().stdout, "[flow");
    assert_eq!(project.nav(&["flows", "show", "guard", "--running"]).succeeds().stdout, text);
    project
        .nav(&["flows", "show", "protect-nav", "--format", "mermaid"])
        .succeeds()
        .prints("flowchart");
    project.nav(&["flows", "show", "gaurd"]).exits(1).tells("did you mean `guard`?");
}

#[test]
fn validate_reports_everything_in_one_pass_underlined_and_with_hints() {
    let project = Dir::project();
    let gated = |name, when: &str| {
        always(name, "message.received", "event.text", "log", "x").replacen(
            "start",
            &format!("inputs = {{ text = \"event.text\" }}\nwhen = '{when}'\nstart"),
            1,
        )
    };
    project.flow("dotted", &gated("dotted", "event.text == \"é\""));
    project.flow("listed", &gated("listed", "text in [\"a\"]"));
    project.flow(
        "blind",
        &asking("blind", "turn.end", false, "X", "lgo").replace("inputs = { it = \"X\" }", ""),
    );
    project.flow("fine", &guard("fine", "rm", "ask_driver", "Sure?"));
    (project.nav(&["flows", "validate"]).exits(1))
        .tells(".withnav/flows/dotted.toml:6:9")
        .tells("^^^^^^^^^^")
        .tells("write its alias, `text`")
        .tells("||")
        .tells("a decision needs at least one input")
        .tells("did you mean `log`?")
        .tells("`ask_driver` is deprecated");
    let report = project.nav(&["flows", "validate", "--json"]).exits(1).json();
    let dotted = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .find(|found| found["file"] == ".withnav/flows/dotted.toml")
        .unwrap();
    assert_eq!(
        json!([dotted["code"], dotted["path"], dotted["line"], dotted["column"]]),
        json!(["expression", "flow.when", 6, 9])
    );
    project.nav(&["flows", "validate", ".withnav/flows/fine.toml"]).succeeds();
    for path in [".", ".withnav", ".withnav/flows"] {
        project.nav(&["flows", "validate", path]).exits(1).tells("dotted.toml");
    }
    project.nav(&["flows", "validate", "missing"]).exits(1).tells("cannot read missing");
    assert!(files_under(&project.home).is_empty());
}

#[test]
fn a_definition_where_none_is_read_gets_a_warning() {
    for path in [
        ".withnav/flow/a.toml",
        ".withnav/flows/git/a.toml",
        ".withnav/flows/a.TOML",
        ".withnav/flows/a.toml.txt",
        ".withnav/a.toml",
    ] {
        let project = Dir::project();
        project.write(path, guard("a", "rm", "deny", "No."));
        for command in ["status", "validate", "reload"] {
            project.nav(&["flows", command]).succeeds().tells(&format!("{path} is not read"));
        }
    }
}

#[test]
fn a_fifo_in_place_of_a_definition_is_refused_without_waiting() {
    let project = Dir::project();
    project.cd(".withnav/flows").run("mkfifo", &["pipe.toml"], "").succeeds();
    project.nav(&["flows", "validate"]).exits(1).tells("not a regular file");
    project.nav(&["flows", "trust", "--yes"]).exits(1);
    project.bash("ls").is_silent();
}
