//! Loop mode.

use super::*;

#[test]
fn a_loop_goes_through_its_phases_until_the_exit_holds() {
    for agent in ["claude", "codex", "gemini"] {
        let project = project(json!({"loop_mode": {"max_iterations": 9}}));
        let session = Session::of(&project, agent, "session");
        let started = session.prompt(LOOP);
        has(started.context(), &["Loop mode is on"]);
        lacks(started.context(), &["NAV-BRIEF"]);
        let mut said = String::new();
        let mut stop = |words: &str| {
            // Gemini CLI repeats all that was said in the turn.
            said = if agent == "gemini" { format!("{said}{words}\n") } else { words.to_owned() };
            session.stop(&said)
        };
        let goes_on = |answer: Answer, parts: &[&str]| {
            assert_eq!(answer.decision(), "block", "{agent}: {}", answer.0);
            has(answer.notice(), &[&["NAVIGATOR_STATUS"], parts].concat());
            has(answer.reason(), &["migrate the remaining handlers"]);
        };
        goes_on(stop("Thinking"), &["Phase: INIT", "Iteration: 1/9"]);
        session.ran("grep -r Error src", 0, "");
        goes_on(stop("Progress: found four"), &["Phase: RESEARCH", "Progress: found four"]);
        session.write("handlers.rs", "");
        // The signal is not enough without the indicators, nor they without a new signal.
        goes_on(stop(SIGNAL), &["Phase: IMPL", "1 file changed"]);
        session.ran("cargo test", 0, "ok");
        goes_on(stop("Tested"), &["Phase: VERIFY", "Iteration: 4/9", "tests pass"]);
        session.write("README.md", "");
        project.commit("Migrate");
        let last = stop(SIGNAL);
        assert_eq!(last.decision(), "none");
        has(last.notice(), &["Phase: COMPLETE", "the loop is complete"]);
        session.stop("Anything else?").is_silent();
    }
}

#[test]
fn a_loop_pauses_when_it_stagnates_or_reaches_its_cap() {
    let session = Session::claude(&project(json!({})));
    session.prompt(LOOP);
    let fails = |seconds: &str| {
        session.ran("pytest", 1, &format!("2 failed in {seconds}"));
        session.stop("Trying")
    };
    assert_eq!([fails("0.1s").decision(), fails("0.2s").decision()], ["block"; 2]);
    let stuck = fails("0.3s");
    assert_eq!(stuck.decision(), "none");
    has(stuck.notice(), &["Stagnation: 3/3", "paused for stagnation"]);

    has(session.prompt("continue").context(), &["Loop mode is on"]);
    let works = |file: &str| {
        session.write(file, "");
        session.stop("Working")
    };
    has(works("a").notice(), &["Iteration: 4/6", "Phase: VERIFY"]);
    assert_eq!(works("b").decision(), "block");
    let capped = works("c");
    assert_eq!(capped.decision(), "none");
    has(capped.notice(), &["Iteration: 6/6", "3 more"]);
    session.prompt("accept").is_silent();
    session.stop("Fine").is_silent();
    session.prompt("continue").is_silent();
}

#[test]
fn a_loop_ends_whatever_its_flow_says() {
    let settings = json!({"max_iterations": 3, "never_pause_on_stagnation": true});
    let project = project(json!({"loop_mode": settings}));
    let endless = "[flow]\nversion = 1\nname = \"nav-loop\"\non = \"turn.stopping\"\nstart = [\"go\"]\n\
        [[node]]\nid = \"go\"\ntype = \"action\"\naction = \"continue_loop\"\nparams = { note = \"Go\" }";
    for _ in ["the built-in", "an endless one in its place"] {
        let session = Session::claude(&project);
        session.prompt(LOOP);
        let decisions = [(); 4].map(|()| session.stop("Idle").decision().to_owned());
        assert_eq!(decisions, ["block", "block", "none", "none"]);
        project.flow("nav-loop", endless);
        project.activate();
    }
}

#[test]
fn only_the_captains_own_words_start_a_loop() {
    let project = project(json!({"brief_hook": {"enabled": false}}));
    let session = Session::claude(&project);
    for prompt in [
        "Explain this:\n```\n// keep going until done\n```",
        "Explain this:\r\n~~~sh\r\necho until done",
        "Explain this:\n\n    while true; do all; done",
        "Explain what `loop mode` means",
        "The log says \"don't stop\" and “keep going”",
        "It's the 'run until done' banner that is ugly",
        "> finish this\nis what the ticket said",
        "How do all the parts fit?",
        "Redo allocation. We keep. Going is hard",
        "Remember this learning: workers keep going after SIGTERM",
    ] {
        session.prompt(prompt);
        assert_eq!(session.stop("Fine").decision(), "none", "{prompt}");
    }
    for prompt in ["Don’t STOP, it's the users' bug", "Can you fix `a` and keep\ngoing?"] {
        session.prompt(prompt);
        assert_eq!(session.stop("Fine").decision(), "block", "{prompt}");
    }
    // Another session is not in the loop, and a new prompt ends it.
    Session::of(&project, "claude", "other").stop("Fine").is_silent();
    assert_eq!(session.stop("Fine").decision(), "block");
    session.prompt("Wait a moment");
    session.stop("Waiting").is_silent();
}

#[test]
fn loop_mode_can_be_the_default_and_need_no_signal() {
    let settings = json!({"enabled": true, "exit_requires_explicit_signal": false, "show_status_block": false});
    let session = Session::claude(&project(json!({"loop_mode": settings})));
    session.prompt("What is this?").is_silent();
    has(session.prompt(AMBIGUOUS).context(), &["Loop mode is on"]);
    let idle = session.stop("Thinking");
    assert_eq!((idle.decision(), idle.notice()), ("block", ""));
    session.write("auth.rs", "");
    session.ran("go test ./...", 0, "ok");
    assert_eq!(session.stop("Done").decision(), "none");
}

#[test]
fn an_instruction_starts_a_loop_and_a_mention_does_not() {
    let project = project(json!({"brief_hook": {"enabled": false}}));
    let starts = |prompt: &&str| {
        Session::claude(&project).prompt(prompt).context().contains("Loop mode is on")
    };
    let mentions = [
        "stop loop mode",
        "Don't use loop mode",
        "Loop mode is broken",
        "loop mode: off",
        "Don't finish this yet",
        "I'll finish this tomorrow, just commit what we have",
        "Let's finish this tomorrow",
        "I need to finish this by Friday",
        "The workers don't stop on SIGTERM",
        "Don't stop the server",
        "The workers catch SIGTERM and keep going",
        "They catch SIGTERM, and keep going",
        "can you explain what loop mode is?",
        "Why does the spinner keep going after the request ends? Look at spinner.ts",
        "Should I keep going? Tell me",
        "do all the tests pass",
        "The job polls until complete",
        "Fix it but don't commit until done",
        "Wait until finished",
        "Fix the bug in loop mode",
    ];
    assert_eq!(mentions.into_iter().filter(starts).collect::<Vec<_>>(), [""; 0]);
    let instructions = [
        "keep going",
        "OK, please finish this",
        "Do all of the remaining items",
        "do it all",
        "complete everything",
        "Iterate until the tests pass",
        "Port the handlers and don't stop until they compile",
        "Work through the list until done",
        "Why is it red? Fix it, and keep going",
        "The build is red\nkeep going",
        "I want you to keep going",
        "Loop mode: migrate the handlers",
        "Use autonomous mode for this",
        "Migrate the handlers in loop mode",
        "In loop mode, migrate the handlers",
        "Could you run until done?",
    ];
    assert_eq!(instructions.into_iter().filter(|it| !starts(it)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_paused_loop_is_resumed_in_any_polite_form() {
    let session = Session::claude(&project(json!({"loop_mode": {"max_iterations": 1}})));
    let resumes = |reply: &str| {
        session.prompt(LOOP);
        has(session.stop("Idle").notice(), &["3 more"]);
        session.prompt(reply);
        session.stop("Idle").reason().contains("migrate the remaining handlers")
    };
    for reply in ["yes, continue", "ok continue", "please continue", "Sure, go ahead", "yes 3 more"]
    {
        assert!(resumes(reply), "{reply}");
    }
    for reply in ["don't continue", "continue tomorrow", "why continue?"] {
        assert!(!resumes(reply), "{reply}");
    }
}
