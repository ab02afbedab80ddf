//! Runs the recipes of docs/ci.md as they are written there.
//!
//! Two programs are stood in for: `cargo`, whose release build `.ci/checks/release` covers, and
//! `npx`, which would start a model. The forge is a server on loopback.

use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use serde_json::Value;

use crate::common::flows::guard;
use crate::common::team::{Team, refuse, refuses_only, write_program};
use crate::common::{Dir, NAV, Output};

const PAGE: &str = include_str!("../../docs/ci.md");

/// A pull request from `topic` to `main`, and the job that has checked it out.
struct Pipeline {
    team: Team,
    job: Dir,
    /// The path, headers and body of each request to the forge.
    posted: Receiver<String>,
}

fn blocks() -> impl Iterator<Item = &'static str> {
    PAGE.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1)
}

fn block(containing: &str) -> &'static str {
    blocks().find(|block| block.contains(containing)).unwrap()
}

impl Pipeline {
    fn new() -> Self {
        let team = Team::new();
        let catalogue =
            team.theirs.with_variable("PATH", path_with(NAV.strip_suffix("/nav").unwrap()));
        shell(&catalogue, block("> catalogue.json")).succeeds();
        team.bo.sign(&team.theirs);
        team.theirs.commit("Set up CI");
        team.mine.git(&["clone", "--quiet", "../theirs", "../job"]);
        team.theirs.git(&["switch", "--quiet", "--create", "topic"]);

        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let (forge, (sender, posted)) =
            (format!("http://{}", server.server_addr()), mpsc::channel());
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let headers: String =
                    request.headers().iter().map(|it| format!("{it}\n")).collect();
                let mut seen = format!("{} {}\n{headers}\n", request.method(), request.url());
                request.as_reader().read_to_string(&mut seen).unwrap();
                sender.send(seen).unwrap();
                request.respond(tiny_http::Response::empty(201)).unwrap();
            }
        });

        let job = team.mine.cd("../job").as_user("runner");
        let (home, bin) = (job.cd(&job.home), job.home.join("bin"));
        let cargo = format!(
            "#!/bin/sh\n[ \"$*\" = 'install --locked --git URL --rev REV nav' ] && ln -sf '{NAV}' \"$HOME/bin\"\n"
        );
        write_program(&home, "bin/cargo", &cargo);
        write_program(
            &home,
            "bin/npx",
            "#!/bin/sh\ngrep -q 'hook claude' \"$HOME/.claude/settings.json\"\n",
        );
        let variables = [
            ("PATH", &*path_with(bin.to_str().unwrap())),
            ("NAV_GIT", "URL"),
            ("NAV_REV", "REV"),
            ("NAV_SIGNERS", &(team.ada.allowed("") + &team.bo.allowed(""))),
            ("GITHUB_API_URL", &forge),
            ("GITHUB_BASE_REF", "main"),
            ("GITHUB_REPOSITORY", "team/shop"),
            ("GITHUB_STEP_SUMMARY", &format!("{}/summary", home.path.display())),
            ("RUNNER_TEMP", home.path.to_str().unwrap()),
            ("CI_API_V4_URL", &forge),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &job.git(&["rev-parse", "origin/main"])),
            ("CI_MERGE_REQUEST_IID", "7"),
            ("CI_MERGE_REQUEST_PROJECT_ID", "42"),
            ("NAV_COMMENT_TOKEN", "test-token"),
        ];
        let job = variables.iter().fold(job, |job, (name, value)| job.with_variable(name, value));
        Self { team, job, posted }
    }

    /// Commits to the pull request what has been saved, and checks it out for the job.
    fn push(&self) {
        self.team.theirs.commit("Propose");
        self.job.git(&["fetch", "--quiet"]);
        self.job.git(&["checkout", "--quiet", "--detach", "origin/topic"]);
    }

    fn yaml(&self, containing: &str) -> Value {
        let convert = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)";
        self.job.run("python3", &["-c", convert], block(containing)).succeeds().json()
    }

    /// Runs a workflow's steps until one fails, and gives the last one's output.
    fn github(&self, file: &str, is_fork: bool) -> Output {
        let evaluate = |expression: &Value| match expression.as_str().unwrap() {
            "${{ github.event.number }}" => "7".to_owned(),
            "${{ github.event.pull_request.head.repo.fork }}" => is_fork.to_string(),
            "${{ github.token }}" | "${{ secrets.ANTHROPIC_API_KEY }}" => "test-token".to_owned(),
            other => panic!("no value for {other}"),
        };
        let workflow = self.yaml(file);
        let steps =
            workflow["jobs"].as_object().unwrap().values().next().unwrap()["steps"].as_array();
        let mut last: Option<Output> = None;
        for step in steps.unwrap().iter().filter(|step| step["run"].is_string()) {
            if last.as_ref().is_some_and(|last| last.code != Some(0)) {
                break;
            }
            let variables = step["env"].as_object().into_iter().flatten();
            let job = variables
                .fold(self.job.clone(), |job, (name, it)| job.with_variable(name, evaluate(it)));
            last = Some(shell(&job, step["run"].as_str().unwrap()));
        }
        last.unwrap()
    }

    /// Takes a pull request from no change, through a mistake and a lack of signatures, to a pass.
    fn review(&self, run: impl Fn() -> Output, posted_has: &[&str]) {
        let Team { theirs, ada, bo, .. } = &self.team;
        self.push();
        run().succeeds().prints("Verified");
        theirs.flow("guard", "[flow\n");
        self.push();
        run().exits(1).tells("found 1 mistake");
        assert_eq!(self.posted.try_iter().count(), 0);

        theirs.flow("guard", &guard("guard", "first", "ask_captain", "No."));
        ada.sign(theirs);
        self.push();
        run().exits(3).tells("too few signatures");
        let comment = self.posted.try_recv().unwrap().replace("%20", " ").replace('+', " ");
        for text in posted_has.iter().chain(&["weakens protection"]) {
            assert!(comment.contains(text), "no {text} in {comment}");
        }
        bo.sign(theirs);
        self.push();
        run().succeeds().prints("Verified");
        assert_eq!(self.posted.try_iter().count(), 1);
    }
}

fn path_with(folder: &str) -> String {
    format!("{folder}:{}", env::var("PATH").unwrap())
}

fn shell(dir: &Dir, script: &str) -> Output {
    dir.run("bash", &["-e", "-c", script], "")
}

#[test]
fn every_block_of_the_page_has_a_test_here() {
    let tested = [
        "> catalogue.json",
        "flows.yml",
        "> nav.sarif",
        "gitlab-ci",
        "pre-commit-config",
        "agent.yml",
        "devcontainer.json",
    ];
    assert_eq!(blocks().collect::<Vec<_>>(), tested.map(block));
}

#[test]
fn the_files_pass_their_linters() {
    let project = Dir::project();
    for file in ["flows.yml", "agent.yml"] {
        project.run("actionlint", &["-"], block(file)).succeeds();
    }
    project
        .run("actionlint", &["-"], block("flows.yml").replace("event.number", "number"))
        .exits(1);
    project.write("gitlab.yml", block("gitlab-ci"));
    project
        .run("check-jsonschema", &["--builtin-schema", "vendor.gitlab-ci", "gitlab.yml"], "")
        .succeeds();
}

#[test]
fn github_actions() {
    let pipeline = Pipeline::new();
    let wanted = [
        "POST /repos/team/shop/issues/7/comments",
        "Bearer test-token",
        r####""body": "### nav flows"####,
    ];
    pipeline.review(|| pipeline.github("flows.yml", false), &wanted);
    pipeline.github("flows.yml", true).succeeds();
    assert_eq!(pipeline.posted.try_iter().count(), 0);
    assert!(pipeline.job.read(pipeline.job.home.join("summary")).contains("weakens protection"));
    shell(&pipeline.job, block("> nav.sarif")).succeeds();
    assert!(pipeline.job.read("nav.sarif").contains("2.1.0"));
}

#[test]
fn gitlab_ci() {
    let pipeline = Pipeline::new();
    let config = pipeline.yaml("gitlab-ci");
    let lines =
        config["flows"]["script"].as_array().unwrap().iter().map(|line| line.as_str().unwrap());
    let script = format!("set -o pipefail\n{}", lines.collect::<Vec<_>>().join("\n"));
    let wanted = ["POST /projects/42/merge_requests/7/notes", "PRIVATE-TOKEN: test-token", "body="];
    pipeline.review(|| shell(&pipeline.job, &script), &wanted);
}

#[test]
fn pre_commit() {
    let Pipeline { team, job, .. } = Pipeline::new();
    job.write(".pre-commit-config.yaml", block("pre-commit-config"));
    shell(&job, "cargo install --locked --git URL --rev REV nav; pre-commit install").succeeds();
    let commit = || shell(&job, "git add --all; git commit --message=Change 2>&1");
    let push = || shell(&job, "git push origin HEAD:refs/heads/mine 2>&1");
    job.flow("guard", "[flow\n");
    commit().exits(1).prints("guard.toml:1");
    refuse(&job, "second");
    commit().succeeds();
    push().exits(1).prints("guard (changed)").prints("edited after signing");
    team.ada.sign(&job);
    commit().succeeds();
    push().succeeds().prints("guard (changed)");
}

#[test]
fn a_headless_agent() {
    let pipeline = Pipeline::new();
    pipeline.team.theirs.git(&["rm", "--quiet", "-r", ".withnav"]);
    pipeline.push();
    pipeline.github("agent.yml", false).succeeds();
    pipeline.job.nav(&["flows", "reload"]).exits(3);
    refuses_only(&pipeline.job, "first");
}

#[test]
fn a_dev_container() {
    let pipeline = Pipeline::new();
    let config: Value =
        serde_json::from_str(block("devcontainer.json").split_once('\n').unwrap().1).unwrap();
    let run = |stage: &str| pipeline.job.run("sh", &["-c", config[stage].as_str().unwrap()], "");
    for stage in ["onCreateCommand", "postCreateCommand", "postStartCommand"] {
        run(stage).succeeds();
    }
    refuses_only(&pipeline.job, "first");
    refuse(&pipeline.team.theirs, "second");
    pipeline.push();
    run("postStartCommand").exits(3).tells("edited after signing");
    refuses_only(&pipeline.job, "first");
}
