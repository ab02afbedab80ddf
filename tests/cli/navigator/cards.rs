//! Zero-token answers.

use super::*;

#[test]
fn five_exact_commands_get_cards() {
    let project = project(json!({"version": "6.1.0", "tier1": {"enabled": true}}));
    let session = Session::claude(&project);
    has(reply(&session.prompt("graph health")), &["no graph yet", "nav memory rebuild"]);
    session.prompt(PITFALL);
    for number in 10..22 {
        project.write(format!(".agent/.context-markers/m{number}.md"), "");
    }
    project.write(format!(".agent/.context-markers/z\u{1b}[2J{}.md", "long".repeat(30)), "");
    for (command, parts) in [
        ("nav stats", &["Memories              1", "Markers               13", "answers    2"][..]),
        ("  Show Features\n", &["on  tier1.enabled", "off stop_completion.continue_enabled"]),
        ("list markers", &["13", "m13.md", "m21.md"]),
        ("graph health", &["1.0.0", "Indexed concepts"]),
        ("NAV VERSION", &[env!("CARGO_PKG_VERSION"), "6.1.0", "Navigator 7"]),
    ] {
        let answer = session.prompt(command);
        assert_eq!(answer.0["continue"], false);
        has(reply(&answer), &[parts, &["╭", "ask claude"]].concat());
        lacks(reply(&answer), &["m12.md", "\u{1b}"]);
        assert!(
            reply(&answer).lines().all(|line| line.chars().count() == 60),
            "{}",
            reply(&answer)
        );
    }
    session.prompt("nav stats please").is_silent();
}

#[test]
fn ask_claude_hands_over_the_question_just_answered() {
    let project = project(json!({"tier1": {"enabled": true, "rules": {"nav_version": false}}}));
    let session = Session::claude(&project);
    session.prompt("nav version").is_silent();
    session.prompt("ask claude").is_silent();
    session.prompt("list markers");
    Session::of(&project, "claude", "other").prompt("ask claude").is_silent();
    let handed = session.prompt("Ask Claude");
    assert_eq!(reply(&handed), "");
    has(handed.context(), &["It was: list markers"]);
    session.prompt("ask claude").is_silent();
}

#[test]
fn cards_ship_off() {
    Session::claude(&project(json!({}))).prompt("nav stats").is_silent();
}
