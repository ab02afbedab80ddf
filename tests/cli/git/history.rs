//! `diff`, `log` and `trust` on revisions.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::common::Dir;
use crate::common::flows::{asking, guard};
use crate::common::team::{refuse, refuses_only};

fn logged(dir: &Dir, args: &[&str], field: &str) -> Vec<String> {
    let log = dir.nav(&[&["flows", "log", "--json"], args].concat()).succeeds().json();
    log.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap().to_owned()).collect()
}

fn saved_digest(dir: &Dir) -> Value {
    dir.nav(&["flows", "status", "--json"]).json()["digests"]["saved"].clone()
}

#[test]
fn revisions_are_compared_by_meaning_with_what_weakens_first() {
    let project = Dir::project();
    let asked = asking("asked", "tool.pre_call", true, "event.command", "deny");
    project.flow("asked", &asked);
    refuse(&project, "first");
    project.commit("Start");
    project.git(&["tag", "--annotate", "--message=v1", "v1"]);
    project.flow("asked", &asked.replace("0.5", "0.25"));
    project.commit("Lower the threshold");
    project.flow("guard", &guard("guard", "first", "ask_captain", "No."));
    let diff = |revisions| project.nav(&["flows", "diff", revisions]).succeeds();

    for revisions in ["v1..HEAD", "HEAD~..", "v1...main"] {
        diff(revisions).prints("0.5 → 0.25").never_says("guard");
    }
    diff("HEAD").prints("weakens protection").never_says("asked");
    let both = diff("v1").stdout;
    assert!(
        both.find("guard (changed)").unwrap() < both.find("asked (changed)").unwrap(),
        "{both}"
    );
    project.nav(&["flows", "diff", "v1..v1", "--exit-code"]).succeeds().tells("No flow differs");
    project
        .nav(&["flows", "diff", "v1..", "--exit-code", "--text"])
        .exits(1)
        .prints("+threshold = 0.25");
    let report = project.nav(&["flows", "diff", "HEAD", "--format", "json"]).json();
    assert_eq!(
        (&report["from"], &report["to"]),
        (&json!(project.git(&["rev-parse", "HEAD"])), &json!("saved"))
    );
}

#[test]
fn three_dots_leave_out_what_the_base_did_meanwhile() {
    let project = Dir::project();
    refuse(&project, "first");
    project.commit("Start");
    project.git(&["branch", "topic"]);
    project.flow("later", &guard("later", "second", "deny", "No."));
    project.commit("Add a guard");
    project.nav(&["flows", "diff", "main..topic"]).succeeds().prints("later (removed)");
    project.nav(&["flows", "diff", "main...topic", "--exit-code"]).succeeds();
}

#[test]
fn the_log_lists_the_commits_that_git_lists() {
    let project = Dir::project();
    let mut clock = 1_700_000_000;
    let mut git = |args: &[&str]| {
        clock += 60;
        project.with_variable("GIT_COMMITTER_DATE", format!("{clock} +0000")).git(args);
    };
    let mut commit = |branch: &str, flow: &str, program: &str, merge: &[&str]| {
        git(&["switch", "--quiet", branch]);
        if !merge.is_empty() {
            git(&[&["merge", "--quiet", "--no-ff", "--no-commit"], merge].concat());
        }
        match flow {
            "" => project.write(format!("src/{program}"), program),
            _ => project.flow(flow, &guard(flow, program, "deny", "No.")),
        }
        git(&["add", "--all"]);
        git(&["commit", "--quiet", "--message", program]);
    };
    project.with_variable("GIT_COMMITTER_DATE", "1600000000 +0000").commit("Empty");
    ["side", "dropped", "plain"].iter().for_each(|name| drop(project.git(&["branch", name])));
    commit("main", "a", "one", &[]);
    commit("side", "b", "two", &[]);
    commit("main", "", "code", &[]);
    commit("dropped", "c", "lost", &[]);
    commit("plain", "", "more", &[]);
    commit("main", "", "joined", &["side"]);
    commit("main", "", "discarded", &["--strategy=ours", "dropped"]);
    commit("main", "a", "evil", &["plain"]);

    let by_git = |path| project.git(&["log", "--format=%H", "--", path]);
    for _ in ["without a commit-graph", "with one"] {
        assert_eq!(logged(&project, &[], "commit").join("\n"), by_git(".withnav"));
        assert_eq!(logged(&project, &["b"], "commit").join("\n"), by_git(".withnav/flows/b.toml"));
        project.git(&["gc", "--quiet"]);
    }
    assert_eq!(logged(&project, &[], "subject"), ["evil", "joined", "two", "one"]);
    assert_eq!(logged(&project, &["a.toml", "-n", "1"], "subject"), ["evil"]);
    assert_eq!(logged(&project, &["--rev", "dropped"], "subject"), ["lost"]);
    assert_eq!(
        logged(&project, &[], "date")[0],
        project.git(&["log", "-1", "--format=%aI"]).replace('Z', "+00:00")
    );
    project.nav(&["flows", "log", "c"]).exits(1).tells("no flow `c`");
}

#[test]
fn the_log_follows_a_template_and_passes_over_files_outside_the_set() {
    let project = Dir::project();
    let flow = asking("asked", "tool.pre_call", true, "event.command", "deny");
    project.flow("asked", &flow.replace("threshold", "state_template = \"state.md\"\nthreshold"));
    project.write(".withnav/flows/state.md", "Before {{it}}");
    project.commit("Start");
    project.write(".withnav/tests/asked.toml", "");
    project.commit("Test it");
    project.write(".withnav/flows/state.md", "After {{it}}");
    project.with_variable("GIT_AUTHOR_NAME", "Eve\u{202e}").commit("Reword \u{1b}[2J\n\nBody");
    assert_eq!(logged(&project, &["asked"], "subject"), ["Reword \u{1b}[2J", "Start"]);
    let log = project.nav(&["flows", "log"]).succeeds().prints("state template");
    log.prints(r"Reword \u001b[2J").prints(r"Eve\u202e <test@example.com>").never_says("Test it");
}

#[test]
fn a_commit_and_the_index_hold_the_same_set_as_the_disk() {
    for format in ["sha1", "sha256"] {
        let project = Dir::sandbox().cd("project");
        project.git(&["init", "--quiet", "--object-format", format]);
        let flow = asking("asked", "tool.pre_call", true, "event.command", "deny");
        let flow = flow.replace("threshold", "state_template = \"state.md\"\nthreshold");
        project.flow("asked", &format!("\u{feff}{}", flow.replace('\n', "\r\n")));
        project.write(".withnav/flows/state.md", "{{it}}\r\n");
        project.write(".agent/.nav-config.json", "{}");
        for ignored in
            ["flows/unnamed.md", "flows/.hidden.toml", "flows/sub/deep.toml", "tests/t.toml"]
        {
            project.write(format!(".withnav/{ignored}"), "[flow\n");
        }
        project.run("chmod", &["+x", ".withnav/flows/asked.toml"], "").succeeds();
        project.commit("Start");
        let validate =
            |args: &[&str]| project.nav(&[&["flows", "validate", "--json"], args].concat()).json();
        let (on_disk, digest) = (validate(&[]), saved_digest(&project));
        assert_eq!(
            (&on_disk["valid"], on_disk["warnings"].as_array().unwrap().len()),
            (&json!(true), 1)
        );

        fs::remove_dir_all(project.path.join(".withnav")).unwrap();
        assert_eq!(validate(&["--rev", "HEAD"]), on_disk);
        assert_eq!(validate(&["--staged"]), on_disk);
        let trusted = project.nav(&["flows", "trust", "--rev", "HEAD", "--yes", "--json"]).json();
        assert_eq!(trusted["digest"], digest);

        project.git(&["checkout", "--quiet", "--", "."]);
        project.git(&["sparse-checkout", "set", "--sparse-index", "elsewhere"]);
        assert_eq!(validate(&["--staged"]), on_disk);
    }
}

#[test]
fn what_is_refused_on_disk_is_refused_in_git() {
    let faults: [(_, fn(&Dir)); 6] = [
        ("cannot use a symlink", |dir| {
            symlink("guard.toml", dir.path.join(".withnav/flows/x.toml")).unwrap()
        }),
        ("cannot use a symlink", |dir| {
            symlink("flows", dir.path.join(".withnav/workflows")).unwrap()
        }),
        ("cannot use a submodule", |dir| dir.repository(".withnav/workflows").commit("Inner")),
        ("not a regular file", |dir| dir.write(".withnav/flows/x.toml/inner", "")),
        ("over 1048576 bytes", |dir| dir.flow("x", &"#".repeat(2 << 20))),
        ("merge-conflict markers", |dir| {
            dir.write(".agent/.nav-config.json", "<<<<<<< a\n{}\n=======\n[]\n>>>>>>> b\n");
        }),
    ];
    for (cause, fault) in faults {
        let project = Dir::project();
        refuse(&project, "first");
        fault(&project);
        project.commit("Start");
        let on_disk = project.nav(&["flows", "validate", "--json"]).exits(1).prints(cause).json();
        for source in [&["--rev", "HEAD"][..], &["--staged"]] {
            let in_git = project.nav(&[&["flows", "validate", "--json"], source].concat()).exits(1);
            assert_eq!(in_git.json(), on_disk);
        }
        project.nav(&["flows", "trust", "--rev", "HEAD", "--yes"]).exits(1).tells(cause);
    }
}

#[test]
fn an_unfinished_merge_is_named_in_the_worktree_and_in_the_index() {
    let project = Dir::project();
    let note = |text| {
        guard("guard", "first", "deny", "@").replace("\"@\"", &format!("\"\"\"\n{text}\n\"\"\""))
    };
    project.flow("guard", &note("Base"));
    project.commit("Start");
    project.git(&["branch", "side"]);
    for branch in ["side", "main"] {
        project.git(&["switch", "--quiet", branch]);
        project.flow("guard", &note(branch));
        project.commit(branch);
    }
    project.nav(&["flows", "validate"]).succeeds();
    project.run("git", &["merge", "side"], "").exits(1);
    // The markers are inside a string, so the file still parses.
    project
        .nav(&["flows", "validate"])
        .exits(1)
        .tells("merge-conflict markers")
        .tells("guard.toml:");
    project.nav(&["flows", "validate", "--staged"]).exits(1).tells("unresolved merge conflict");
}

#[test]
fn a_revision_that_cannot_be_read_is_an_error_and_changes_nothing() {
    let project = Dir::project();
    refuse(&project, "second");
    project.commit("Start");
    refuse(&project, "first");
    project.commit("Change");
    project.activate();
    let blob = project.git(&["rev-parse", "HEAD~:.withnav/flows/guard.toml"]);
    fs::remove_file(project.path.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    for (revision, cause) in [
        ("nowhere", "unknown revision `nowhere`"),
        ("", "unknown revision ``"),
        ("HEAD~9", "unknown revision `HEAD~9`"),
        ("HEAD^{tree}", "does not name a commit"),
        ("HEAD~", &format!("is missing the object {blob}")),
    ] {
        project.nav(&["flows", "diff", revision]).exits(1).tells(cause);
        for command in [&["validate"][..], &["log"], &["trust", "--yes", "--reload"]] {
            project
                .nav(&[&["flows"], command, &["--rev", revision]].concat())
                .exits(1)
                .tells(cause);
        }
    }
    refuses_only(&project, "first");
    project.nav(&["flows", "reload"]).succeeds().prints("Nothing changed");
}

#[test]
fn the_base_branch_guards_a_pull_request_that_removes_its_guard() {
    let project = Dir::project();
    refuse(&project, "first");
    project.commit("Start");
    project.git(&["switch", "--quiet", "--create", "topic"]);
    refuse(&project, "second");
    project.commit("Loosen");
    project.nav(&["flows", "trust", "--rev", "main", "--reload"]).exits(3).tells("--yes");
    project.nav(&["flows", "trust", "--rev", "main", "--yes", "--reload"]).succeeds();
    project.nav(&["flows", "reload"]).exits(3);
    refuses_only(&project, "first");
    project
        .nav(&["flows", "status"])
        .prints(&format!("commit {}", &project.git(&["rev-parse", "main"])[..10]));
}
