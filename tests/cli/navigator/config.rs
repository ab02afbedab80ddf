//! `.nav-config.json`, the local file, and `PILOT_EXECUTOR`.

use super::*;
use crate::common::files_under;
use crate::common::flows::guard;

const LOCAL: &str = ".agent/.nav-config.local.json";

#[test]
fn nothing_runs_or_is_written_until_the_config_does() {
    let project = Dir::guarded(&[("push", &guard("push", "git push", "deny", "No."))]);
    project.write(CONFIG, "{}");
    project.write(TASK, TASK_TEXT);
    let session = Session::claude(&project);
    assert_eq!(session.start("startup").context(), "");
    for prompt in [AMBIGUOUS, LOOP, PITFALL] {
        session.prompt(prompt).is_silent();
        session.write("main.rs", "");
        session.stop("Done").is_silent();
    }
    let kept = format!("{:?}", files_under(&project.state().join("sessions")));
    lacks(&kept, &["progress", "deeds"]);
    assert_eq!(files_under(&project.path.join(".agent")).len(), 2);
    project.nav(&["flows", "status"]).prints("nav-*").prints("off · no .agent/.nav-config.json");

    project.activate();
    has(session.prompt(AMBIGUOUS).context(), &["NAV-BRIEF"]);
    project.nav(&["flows", "status"]).prints("off · turned off by `tier1.enabled`");
}

#[test]
fn every_built_in_has_an_off_switch() {
    let on = |config: Value| {
        let status = project(config).nav(&["flows", "status", "--json"]).json();
        let flows = status["flows"].as_array().unwrap().iter().filter(|flow| flow["off"].is_null());
        flows.map(|flow| flow["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let all = json!({"tier1": {"enabled": true}, "stop_completion": {"continue_enabled": true}});
    assert_eq!(on(all).len(), 15);
    assert_eq!(on(json!({"dispatcher": {"enabled": false}})), ["protect-nav"]);
    let hooks = ["session_start", "workflow_state", "workflow_enforcer", "compact", "brief"];
    let blocks = hooks.map(|name| format!("{name}_hook")).into_iter();
    let blocks = blocks.chain(["pilot", "knowledge_graph"].map(str::to_owned));
    assert_eq!(
        on(blocks.map(|block| (block, json!({"enabled": false}))).collect()),
        ["protect-nav"]
    );
}

#[test]
fn mistakes_are_reported_together_with_their_spans() {
    let project = project(json!({}));
    let text = "\u{feff}{\r\n  \"own\": [1],\r\n  \"tier1\": {\"enabled\": \"yes\"},\r\n  \"pilot\": true,\r\n  \
        \"brief_hook\": {\"ambiguity_threshold\": 5},\r\n  \"loop_mode\": {\"max_iterations\": 0, \"enable\": true}\r\n}";
    project.write(CONFIG, text);
    let report = project.nav(&["flows", "validate", "--json"]).exits(1).json();
    let found = report["diagnostics"].as_array().unwrap().iter();
    let found: Vec<_> =
        found.map(|it| format!("{} {}:{}", it["path"], it["line"], it["column"])).collect();
    let wanted = [
        r#""tier1.enabled" 3:24"#,
        r#""pilot" 4:12"#,
        r#""brief_hook.ambiguity_threshold" 5:41"#,
        r#""loop_mode.max_iterations" 6:35"#,
    ];
    assert_eq!(found, wanted);
    has(&report["warnings"].to_string(), &["did you mean `enabled`"]);
    for (text, cause) in
        [("{\"a\": 1,}", ":1:9"), ("", "not valid JSON"), ("[]", "not a JSON object")]
    {
        project.write(CONFIG, text);
        project.nav(&["flows", "validate"]).exits(1).tells(cause);
    }
    project.nav(&["flows", "trust", "--yes", "--reload"]).exits(1);
    has(Session::claude(&project).prompt(AMBIGUOUS).context(), &["NAV-BRIEF"]);
}

#[test]
fn the_local_file_counts_from_a_reload_and_only_while_untracked() {
    let project = project(json!({"tier1": {"rules": {"nav_stats": false}}}));
    let answers = |prompt| !reply(&Session::claude(&project).prompt(prompt)).is_empty();
    project.write(LOCAL, r#"{"tier1": {"enabled": true}}"#);
    assert!(!answers("nav version"));
    project.nav(&["flows", "reload"]).succeeds().prints("Reloaded");
    assert!(answers("nav version") && !answers("nav stats"));
    project.nav(&["flows", "reload"]).succeeds().prints("Nothing changed");

    project.write(LOCAL, r#"{"tier1": {"enabled": 1}}"#);
    project.nav(&["flows", "reload"]).exits(1).tells(".nav-config.local.json:1:23");
    project.nav(&["flows", "validate"]).exits(1).tells(".nav-config.local.json:1:23");
    assert!(answers("nav version"));

    project.write(LOCAL, r#"{"tier1": {"enabled": true}}"#);
    project.git(&["add", LOCAL]);
    project.nav(&["flows", "reload"]).succeeds().tells("git tracks it");
    assert!(!answers("nav version"));
}

#[test]
fn an_executor_is_held_up_by_guards_alone() {
    let project =
        project(json!({"tier1": {"enabled": true}, "stop_completion": {"continue_enabled": true}}));
    project.flow("push", &guard("push", "git push", "ask_captain", "Push?"));
    project.activate();
    let executor = project.with_variable("PILOT_EXECUTOR", "0");
    let session = Session::claude(&executor);
    has(session.start("startup").context(), &["Fix the login"]);
    for prompt in ["nav stats", AMBIGUOUS, LOOP] {
        session.prompt(prompt).is_silent();
        session.before_write("main.rs").is_silent();
        session.write("main.rs", "");
        session.stop("Done").is_silent();
    }
    has(session.prompt(PITFALL).notice(), &["stored memory"]);
    executor.bash("git push").denies("Push?");
    executor.bash("git status").is_silent();
    project.with_variable("PILOT_EXECUTOR", "").bash("git push").asks("Push?");
}
