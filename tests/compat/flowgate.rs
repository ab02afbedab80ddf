//! Two of mcp-flowgate's own examples.

#[path = "../cli/workflows/client.rs"]
mod client;

use serde_json::json;

use self::client::{Mcp, is_in, is_refused, links};
use crate::common::Dir;
use crate::common::team::write_program;
use crate::read;

fn with_both() -> Dir {
    let project = Dir::project();
    for name in ["deploy-pipeline", "content-publish"] {
        project.write(
            format!(".withnav/workflows/{name}.yaml"),
            read(&format!("flowgate/{name}.yaml")),
        );
    }
    project
}

#[test]
fn both_load_with_a_warning_for_each_thing_that_nav_lacks() {
    let project = with_both();
    let report = project.nav(&["flows", "validate", "--json"]).succeeds().json();
    assert_eq!(report["workflows"], 2);
    let warnings = report["warnings"].as_array().unwrap();
    let lacked = ["audit", "connections", "mcp", "rest", "human", "evidence", "reliability"];
    let names =
        |warning: &serde_json::Value, name| warning.to_string().contains(&format!("`{name}`"));
    assert!(lacked.iter().all(|name| warnings.iter().any(|it| names(it, name))), "{warnings:#?}");
    assert!(warnings.iter().all(|it| lacked.iter().any(|name| names(it, name))), "{warnings:#?}");
    project
        .nav(&["flows", "trust", "--yes"])
        .succeeds()
        .prints("`lint-check <$.input.service>`, unasked");
}

#[test]
fn content_publish_starts_and_refuses_the_step_that_needs_a_gateway() {
    let project = with_both();
    project.activate();
    let mut mcp = Mcp::start(&project);
    assert_eq!(
        mcp.query(json!({"query": "brand review"}))["items"][0]["item"]["id"],
        "content_publish"
    );
    let input = json!({"topic": "Tides", "audience": "Sailors"});
    let started = mcp.command(json!({"definitionId": "content_publish", "input": input}));
    let refused = mcp.command(started["links"][0]["args"].clone());
    is_refused(&refused, "UNSUPPORTED_FEATURE", "`mcp` executor");
    assert_eq!(refused["state"], "idea");
}

#[test]
fn deploy_pipeline_runs_to_its_end() {
    let project = with_both();
    project.activate();
    let stand_in = |name: &str, result| {
        let text = format!("#!/bin/sh\necho {name} \"$@\" >>calls\necho '{result}'\n");
        write_program(&project, &format!("bin/{name}"), &text);
    };
    stand_in("lint-check", json!({"passed": true, "report": "clean"}));
    stand_in("test-runner", json!({"passed": true, "count": 12, "coverage": 91.5}));
    stand_in("deploy", json!({"deploymentId": "d-1"}));
    let path = format!("{}/bin:{}", project.path.display(), std::env::var("PATH").unwrap());
    let mut mcp = Mcp::start(&project.with_variable("PATH", path));
    let start = json!({"definitionId": "deploy_pipeline", "input": {"service": "api"}});

    let halted = mcp.command(start.clone());
    is_refused(&halted, "CHAIN_FAILED", "`build-artifact` could not be run");
    assert_eq!(halted["state"], "build");

    stand_in("build-artifact", json!({"artifactId": "a-7", "imageTag": "v7"}));
    project.write("calls", "");
    let ready = mcp.command(start);
    is_in(&ready, "ready_to_deploy");
    assert_eq!((links(&ready), &ready["version"]), (vec!["deploy", "abort"], &json!(3)));
    assert_eq!(ready["guidance"]["goal"], "Confirm deployment");
    let done = mcp.command(ready["links"][0]["args"].clone());
    is_in(&done, "deployed");
    assert_eq!(
        done["context"],
        json!({
            "lintPassed": true, "lintReport": "clean", "testsPassed": true, "testCount": 12,
            "coverage": 91.5, "artifactId": "a-7", "imageTag": "v7", "deploymentId": "d-1",
        })
    );
    assert_eq!(
        project.read("calls"),
        "lint-check api\ntest-runner api\nbuild-artifact api staging\ndeploy a-7 staging\n"
    );
}
