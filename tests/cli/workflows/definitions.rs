//! Workflows are part of the set, so the commands of flows serve them too.

use serde_json::json;

use super::client::Mcp;
use super::{FILE, NO_EARLY_PUSH, SHIP, job, running};
use crate::common::Dir;
use crate::common::team::Team;

#[test]
fn validate_shows_mistakes_and_warnings_in_the_source() {
    let project = Dir::project();
    project.write(FILE, SHIP.replace("goal: Get the suite green", "goal: Read lintErrors"));
    project.nav(&["flows", "validate"]).succeeds().tells("main.yaml").tells("`lintErrors`");
    project.write(FILE, SHIP.replace("target: reviewing", "target: reveiwing"));
    project.nav(&["flows", "validate", FILE]).exits(1).tells("main.yaml:38:21").tells("^^^^^^^^^");
    let report = project.nav(&["flows", "validate", "--json"]).exits(1).json();
    assert_eq!(report["diagnostics"][0]["code"], "unknown_state");
    project.nav(&["flows", "trust", "--yes"]).exits(1);
    project.nav(&["flows", "status"]).prints("invalid");

    let level = |n: usize| format!("a{n}: &a{n} [*a{m}, *a{m}, *a{m}, *a{m}]\n", m = n - 1);
    project.write(FILE, "a0: &a0 x\n".to_owned() + &(1..60).map(level).collect::<String>());
    project.nav(&["flows", "validate"]).exits(1).tells("aliases expand");
    project.write(FILE, SHIP);
    project.write(".withnav/workflows/other.yml", SHIP);
    project.nav(&["flows", "validate"]).succeeds().tells("other.yml is not read");
}

#[test]
fn a_pattern_that_matches_no_phase_is_a_warning() {
    let project = running(SHIP);
    let flow = ".withnav/flows/no-early-push.toml";
    let matching = |case: &str| {
        project.write(
            flow,
            NO_EARLY_PUSH.replace(r#"glob = ["*/implementing", "*/verifying"]"#, case),
        );
        project.activate();
        project.git(&["add", "."]);
    };
    let commands: [&[&str]; 6] = [
        &["validate"],
        &["validate", flow],
        &["validate", "."],
        &["validate", "--staged"],
        &["status"],
        &["reload"],
    ];
    let all = || commands.map(|args| project.nav(&[&["flows"], args].concat()).succeeds());
    matching("glob = ['ship/implementng', '*/verifing', '*/done'], except = ['shop/*']");
    for said in all() {
        said.tells("`ship/implementng`")
            .tells("mean `ship/implementing`")
            .tells("mean `*/verifying`")
            .tells("`ship/done` is terminal")
            .tells("mean `ship/*`");
    }
    matching("regex = ['^ship/testing$']");
    project.nav(&["flows", "validate"]).tells("matches no phase");

    project.config().write("workflows/job.yaml", job("command: make"));
    matching("glob = ['ship/*', 'verifying', 'job/ready']");
    for said in all() {
        said.never_says("matches no phase");
    }
    let bare = Dir::project();
    bare.flow("no-early-push", NO_EARLY_PUSH);
    bare.nav(&["flows", "validate"]).succeeds().tells("no workflow here");
}

#[test]
fn reload_counts_workflows() {
    let project = Dir::project();
    project.write(FILE, SHIP);
    project
        .nav(&["flows", "trust", "--yes", "--reload"])
        .prints(": 1 workflow.")
        .never_says("0 workspace");
    project.flow("no-early-push", NO_EARLY_PUSH);
    project.activate();
    project.nav(&["flows", "reload"]).prints("1 workspace flow, 0 global flows and 1 workflow");
}

#[test]
fn a_bom_and_crlf_make_no_difference() {
    let project = running(SHIP);
    project.write(FILE, format!("\u{feff}{}", SHIP.replace('\n', "\r\n")));
    project.nav(&["flows", "diff", "--exit-code"]).succeeds();
    project.nav(&["flows", "reload"]).succeeds();
}

#[test]
fn an_edit_needs_trust_and_is_shown_by_meaning() {
    let project = running(SHIP);
    project.commit("Add the workflow");
    project.write(FILE, SHIP.replace("            actor: human\n", ""));
    project.write(".withnav/workflows/job.yaml", job("command: deploy, args: [\"a\\e[2J\"]"));
    project.nav(&["flows", "reload"]).exits(3);
    project.nav(&["workflows", "start", "job"]).exits(1).tells("not trusted");
    project.nav(&["flows", "diff", "--exit-code"]).exits(1).prints("no longer needs a person");
    project.commit("Drop the approval");
    let log = project.nav(&["flows", "log", "ship"]).succeeds().never_says("deploy");
    log.prints("Drop the approval").prints("no longer needs a person").prints("Add the workflow");
    let trusted = project.nav(&["flows", "trust", "--yes", "--reload"]).succeeds();
    trusted.prints("widens reach: `ready.run` can run `deploy").never_says("\u{1b}");
    project.nav(&["workflows", "start", "job"]).succeeds();
}

#[test]
fn show_prints_and_draws_a_workflow() {
    let project = running(SHIP);
    assert_eq!(project.nav(&["flows", "show", "ship"]).succeeds().stdout, SHIP);
    let chart = project.nav(&["flows", "show", "ship", "--format", "mermaid"]).succeeds();
    chart
        .prints("s1[\"verifying<br>Get the suite green\"]")
        .prints("s2 ==>|\"approve, by a person\"| s3");
    project.nav(&["flows", "show", "shop"]).exits(1).tells("`ship`");
}

#[test]
fn a_workspace_workflow_shadows_a_global_one_only_once_trusted() {
    let project = Dir::project();
    project.config().write("workflows/mine.yaml", SHIP.replace("Ship a change", "Mine"));
    project.write(FILE, SHIP);
    project.nav(&["flows", "reload"]).exits(3);
    let mut mcp = Mcp::start(&project);
    assert_eq!(mcp.query(json!({"subject": "ship"}))["title"], "Mine");
    project.nav(&["flows", "trust", "--yes", "--reload"]).succeeds().prints("shadows the global");
    assert_eq!(mcp.query(json!({"subject": "ship"}))["title"], "Ship a change");
    assert_eq!(mcp.query(json!({"query": ""}))["items"].as_array().unwrap().len(), 1);
    project.nav(&["flows", "status"]).prints("shadowed");
}

#[test]
fn a_teams_signature_covers_its_workflows() {
    let team = Team::new();
    team.theirs.write(FILE, SHIP);
    team.pull();
    team.is_held_back("main.yaml", "first");
    team.release("second");
    team.reload().succeeds();
    team.mine.nav(&["workflows", "start", "ship"]).succeeds();

    // Signed or not, it does not take the place of one of the Captain's own unasked.
    team.mine.config().write("workflows/job.yaml", job("command: mine"));
    team.theirs.write(".withnav/workflows/job.yaml", job("command: theirs"));
    team.release("third");
    team.is_held_back("job", "second");
}

#[test]
fn the_documented_example_is_valid() {
    let page = include_str!("../../../docs/workflows.md");
    let project = Dir::project();
    project.write(FILE, page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap());
    project.nav(&["flows", "validate"]).succeeds().prints("1 workflow valid").never_says("warning");
}
