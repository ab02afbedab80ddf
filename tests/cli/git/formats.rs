//! Output for CI systems and pull requests.

use serde_json::json;

use crate::common::Dir;
use crate::common::flows::{asking, guard};
use crate::common::team::refuse;

fn mistaken(name: &str, action: &str) -> String {
    guard(name, "first", action, "No.")
}

#[test]
fn annotations_point_at_the_mistake_from_the_top_of_the_repository() {
    let project = Dir::project();
    refuse(&project, "first");
    project.nav(&["flows", "validate", "--format", "github"]).succeeds().never_says("::");
    project.flow("guard", &mistaken("guard", "denny"));
    project.write(".withnav/flow/stray.toml", "");
    let text = project.read(".withnav/flows/guard.toml");
    let line = text.lines().position(|line| line.contains("denny")).unwrap() + 1;
    let inside = project.cd("src");
    inside
        .nav(&["flows", "validate", "--format", "github"])
        .exits(1)
        .prints(&format!("::error file=.withnav/flows/guard.toml,line={line},col=10,endColumn=16,title=nav unknown_action::"))
        .prints("::warning file=.withnav/flow/stray.toml,title=nav not_read::");

    let log = inside.nav(&["flows", "validate", "--format", "sarif"]).exits(1).json();
    let results = &log["runs"][0]["results"];
    assert_eq!(
        (&results[0]["ruleId"], &results[1]["level"]),
        (&json!("unknown_action"), &json!("warning"))
    );
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": ".withnav/flows/guard.toml", "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": line, "startColumn": 10, "endLine": line, "endColumn": 17},
        })
    );
}

#[test]
fn text_from_a_file_cannot_start_a_workflow_command() {
    let project = Dir::project();
    project.flow("a,b:c 100%\n::stop-commands::x", "[flow\n");
    project.flow("guard", &mistaken("guard", r"x%0A\r\n::add-mask::y"));
    project.write("catalogue.json", "\n::error::not JSON");
    for options in [&[][..], &["--catalogue", "catalogue.json"]] {
        let output =
            project.nav(&[&["flows", "validate", "--format", "github"], options].concat()).exits(1);
        assert!(
            output.stdout.lines().all(|line| line.starts_with("::error file=")),
            "{}",
            output.stdout
        );
        assert!(!output.stdout.is_empty() && !output.stderr.contains("::"), "{output:#?}");
    }
    let output = project.nav(&["flows", "validate", "--format", "github"]);
    output.prints("flows/a%2Cb%3Ac 100%25%0A%3A%3Astop-commands%3A%3Ax.toml,").prints("x%250A");
    project.nav(&["flows", "validate", "--format", "sarif"]).prints("flows/a%2Cb%3Ac%20100%25%0A");
}

#[test]
fn a_comment_lists_what_weakens_first_and_fits_a_pull_request() {
    let project = Dir::project();
    let asked = asking("asked", "tool.pre_call", true, "event.command", "deny");
    project.flow("asked", &asked);
    refuse(&project, "first");
    project.commit("Start");
    let comment =
        || project.nav(&["flows", "diff", "HEAD", "--format", "markdown", "--text"]).succeeds();
    comment().prints("No definition changes.");

    project.flow("asked", &asked.replace("0.5", "0.25"));
    std::fs::remove_file(project.path.join(".withnav/flows/guard.toml")).unwrap();
    let page = comment().prints("**1 to review with care**").prints("```diff\n--- a/").stdout;
    let items: Vec<_> = page.lines().filter(|line| line.starts_with("- `")).collect();
    assert_eq!(
        items,
        [
            "- `guard` (removed): **weakens protection**: the flow is deleted, and with it `deny` on `tool.pre_call`",
            "- `asked` (changed): threshold of `gate` 0.5 → 0.25",
        ]
    );

    for number in 0..2000 {
        project.flow(&format!("broken{number}"), "[flow\n");
    }
    let page = comment().prints("more\n").prints("**Warning**").stdout;
    assert!(page.len() < 65_536 && page.trim_end().ends_with("```\n\n</details>"));
}
