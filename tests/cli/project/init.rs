use super::memory;
use crate::common::{Dir, flows};

const CONFIG: &str = ".agent/.nav-config.json";

fn init(project: &Dir) -> crate::common::Output {
    project.with_variable("PATH", "/nonexistent").nav(&["init", "--navigator", "--yes"])
}

fn runs_what_is_saved(project: &Dir) -> bool {
    project.nav(&["flows", "diff", "--exit-code"]).code == Some(0)
}

#[test]
fn a_new_project_gets_a_running_config_and_templates() {
    let project = Dir::project();
    project.nav(&["init", "--navigator"]).exits(1).tells("--yes");
    assert!(!project.path.join(".agent").exists());

    init(&project).succeeds().prints(CONFIG).prints(".agent/templates/marker.md");
    assert!(runs_what_is_saved(&project));
    project.nav(&["flows", "validate"]).succeeds().never_says("warning");
    project.git(&["check-ignore", ".agent/.nav-config.local.json"]);
    memory(&project, &["rebuild"]).prints("0 documents");

    project.write(".agent/tasks/TASK-01-x.md", project.read(".agent/templates/task.md"));
    memory(&project, &["search", "task 1"]).prints("[backlog]");
    init(&project).succeeds().never_says("Wrote");
}

#[test]
fn it_joins_a_trusted_set_and_replaces_nothing() {
    let guard = flows::always("no", "tool.pre_call", "event.tool", "deny", "No.");
    let project = Dir::guarded(&[("no", &guard)]);
    project.write(".agent/DEVELOPMENT-README.md", "mine");
    init(&project).succeeds().prints(CONFIG);
    assert_eq!(project.read(".agent/DEVELOPMENT-README.md"), "mine");
    assert!(runs_what_is_saved(&project));
    project.bash("ls").denies("No.");
}

#[test]
fn it_trusts_nothing_that_it_did_not_write() {
    let guard = flows::always("no", "tool.pre_call", "event.tool", "deny", "No.");
    for (path, text) in [(".withnav/flows/no.toml", guard.as_str()), (CONFIG, "{}")] {
        let project = Dir::project();
        project.write(path, text);
        init(&project).exits(3);
        assert_eq!(project.read(path), text);
        assert!(!runs_what_is_saved(&project));
    }
}
