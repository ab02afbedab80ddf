//! The start of a session, and compaction.

use super::*;

#[test]
fn a_session_starts_with_its_project_and_resumes_the_marker_once() {
    let project = project(json!({}));
    project.write(".agent/DEVELOPMENT-README.md", "# Index\nRead system/auth.md first.\n");
    project.write(".agent/tasks/TASK-1-old.md", "# TASK-1: Long finished\nStatus: ✅ Completed\n");
    project
        .write(".agent/tasks/TASK-2-next.md", "# TASK-2: Up next\nStatus: 📋 Backlog\nIts body.\n");
    project.write(".agent/.context-markers/friday.md", "Left off at the refresh path.\n");
    project.write(".agent/.context-markers/.active", "friday.md\n");
    let session = Session::claude(&project);
    session.prompt("Remember this pitfall: the printer eats odd pages");

    let first = session.start("startup");
    let wanted = ["Task prefix TASK", "TASK-2: Up next", "Renew the auth token.", "eats odd pages"];
    has(first.context(), &wanted);
    has(first.context(), &["the refresh path", "Read system/auth.md", "✅ Completed`, commit"]);
    lacks(first.context(), &["Long finished", "Its body."]);
    lacks(session.start("startup").context(), &["the refresh path"]);

    let asked = session.prompt("Start my Navigator session");
    has(asked.context(), &["Sum up the project context"]);
    lacks(asked.context(), &["Renew the auth token."]);
    // This session began before the config ran.
    let late = Session::of(&project, "claude", "late").prompt("start my navigator session.");
    has(late.context(), &["Sum up the project context", "Renew the auth token."]);
}

#[test]
fn every_section_gets_its_share_of_each_agents_cap() {
    let project = project(json!({"session_start_hook": {"char_budget": 100_000}}));
    let long = |first: &str| format!("{first}\n{}", "ééé filler line\n".repeat(3000));
    project.write(TASK, long(TASK_TEXT));
    project.write(".agent/DEVELOPMENT-README.md", long("The index opens."));
    project.write(".agent/.context-markers/big.md", long("The marker opens."));
    for number in 100..160 {
        let text = format!("# TASK-{number}: Some more work\nStatus: Backlog\n");
        project.write(format!(".agent/tasks/TASK-{number}.md"), text);
    }
    for (agent, sizes) in
        [("claude", 8000..9501), ("codex", 8000..9501), ("gemini", 14_000..16_500)]
    {
        project.write(".agent/.context-markers/.active", "big.md");
        let answer = Session::of(&project, agent, "session").start("resume");
        let context = answer.context();
        assert!(sizes.contains(&context.len()), "{agent}: {}", context.len());
        has(context, &["Renew the auth token.", "The index opens.", "41 more in .agent/tasks/"]);
        has(context, &["[cut; the rest is in .agent/DEVELOPMENT-README.md]"]);
        assert!(context.find("The marker opens.").unwrap() < context.find("Task prefix").unwrap());
    }
}

#[test]
fn the_budget_and_the_sections_are_the_configs() {
    let settings = json!({"char_budget": 2500, "include_sections": ["tasks"]});
    let project = project(json!({"session_start_hook": settings}));
    project.write(TASK, format!("{TASK_TEXT}{}", "More.\n".repeat(2000)));
    project.write(".agent/DEVELOPMENT-README.md", "The index opens.");
    let answer = Session::claude(&project).start("startup");
    assert!(answer.context().len() <= 2500);
    has(answer.context(), &["Renew the auth token."]);
    lacks(answer.context(), &["The index opens.", "Task prefix"]);
}

#[test]
fn a_compacted_session_gets_its_own_marker_back() {
    let project = project(json!({}));
    let [one, other] = ["one", "other"].map(|id| Session::of(&project, "claude", id));
    one.prompt("Look at the parser, with password=hunter2secret");
    one.write("src/parser.rs", "");
    other.prompt("Look at the printer");
    for session in [&one, &other] {
        let answer = session.send(["PreCompact"; 2], json!({"trigger": "auto"}));
        has(answer.notice(), &["wrote the marker .agent/.context-markers/"]);
        assert_eq!(answer.context(), "");
    }
    one.send(
        ["PostCompact"; 2],
        json!({"trigger": "auto", "compact_summary": "Half of it parses."}),
    );

    let resumed = one.start("compact");
    has(resumed.context(), &["Look at the parser", "- src/parser.rs", "Half of it parses."]);
    lacks(resumed.context(), &["printer", "hunter2secret"]);
    has(other.start("compact").context(), &["Look at the printer"]);
}

#[test]
fn gemini_gets_a_marker_only_when_the_captain_compresses() {
    let project = project(json!({}));
    let session = Session::of(&project, "gemini", "session");
    session.prompt("Look at the parser");
    session.send(["PreCompress"; 2], json!({"trigger": "auto"})).is_silent();
    session.prompt("And then").is_silent();
    has(session.send(["PreCompress"; 2], json!({"trigger": "manual"})).notice(), &["marker"]);
    has(
        session.prompt("Where were we").context(),
        &["Look at the parser", "Renew the auth token."],
    );
    session.prompt("And then").is_silent();
}
