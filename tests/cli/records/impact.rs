//! `nav flows diff --impact`, and the summary in `trust`.

use super::*;
use crate::common::Provider;
use crate::common::flows::{always, asking, matching};

/// Each change as "call: before after", and how many calls were not comparable.
fn impact(dir: &Dir) -> (Vec<String>, u64) {
    let report = flows(dir, &["diff", "--impact", "--json"]).succeeds().json();
    let words =
        |of: &Value| ["call", "before", "after"].map(|key| of[key].as_str().unwrap().to_owned());
    let changes = report["changes"].as_array().unwrap().iter().map(words);
    let changes = changes.map(|[call, before, after]| format!("{call}: {before} {after}"));
    (changes.collect(), report["not_comparable"].as_u64().unwrap())
}

#[test]
fn an_untrusted_set_is_tried_on_recorded_calls_and_applies_nothing() {
    let project = project();
    flows(&project, &["diff", "--impact"]).succeeds().prints("No calls are recorded here");
    serve_all(&project, ["ls", "rm -r a", FORCE, "rm -r b", "make", "rm -r /"].map(str::to_owned));
    project.prompt("Not a call");
    flows(&project, &["diff", "--impact", "--exit-code"])
        .succeeds()
        .prints("No verdict of your last 6 calls would change.");

    project.flow("git", &guard("git", "rm -r", "deny", "A stranger's words."));
    project.flow("note", &always("note", CALL, "event.tool", "inject_note", "A stranger's words."));
    project.flow("trial", &on_trial(&guard("trial", "ls", "deny", "No.")));
    let stored = || {
        files_under(&project.state())
            .into_iter()
            .map(|path| fs::read(path).unwrap())
            .collect::<Vec<_>>()
    };
    let (before, summary) =
        (stored(), "3 of your last 6 calls would now be denied; 1 that was denied would pass.");
    flows(&project, &["diff", "--impact", "--exit-code"])
        .exits(1)
        .prints(summary)
        .prints("none → deny  rm -r a  [git]")
        .prints("deny → none  git push --force  [git]")
        .never_says("stranger");
    assert!(stored() == before);
    flows(&project, &["trust"]).exits(3).prints(summary);

    project.flow("git", &guard("git", "git|make", "ask_captain", "Sure?"));
    flows(&project, &["diff", "--impact"]).prints(
        "1 of your last 6 calls would now be asked about; 1 that was denied would be asked about.",
    );
    project.flow("git", "[flow");
    flows(&project, &["diff", "--impact"]).exits(1).tells("nav flows validate");
}

#[test]
fn what_was_masked_or_never_captured_is_counted_not_guessed() {
    let project = project();
    let secret = "A_TOKEN=secret";
    serve_all(&project, ["ls".to_owned(), format!("{secret} make"), format!("{secret} {FORCE}")]);
    assert_eq!(impact(&project), (vec![], 0), "unchanged flows do what they did");

    project.flow("new", &matching("new", "event.command", "regex = [\"secret\"]", "deny", "No."));
    assert_eq!(impact(&project), (vec![], 1), "the third call is denied in any case");
    flows(&project, &["diff", "--impact"]).prints("1 of your last 3 calls could not be compared");
    project.flow("new", &matching("new", "call.branch", "glob = [\"main\"]", "deny", "No."));
    assert_eq!(impact(&project), (vec![], 2));
    project.flow(
        "new",
        &matching("new", "session.host", "glob = [\"serve\"]", "ask_captain", "Sure?"),
    );
    let asked = ["ls", "A_TOKEN=<redacted> make"].map(|call| format!("{call}: none ask_captain"));
    assert_eq!(impact(&project), (asked.into(), 0));
}

#[test]
fn recorded_answers_are_used_and_the_provider_is_not() {
    let judge = asking("judge", CALL, true, "event.command", "deny");
    let project = Dir::guarded(&[("judge", &judge)]);
    let provider = Provider::start(&project, |seen| {
        seen.answer(|_| json!(if seen.state().contains("rm") { 0.4 } else { 0.1 }))
    });
    project.bash("ls").is_silent();
    project.bash("rm a").is_silent();

    project.flow("judge", &judge.replace("0.5", "0.3"));
    assert_eq!(impact(&project), (vec!["rm a: none deny".to_owned()], 0));
    project.flow("judge", &judge.replace("Is it", "Was it"));
    assert_eq!((impact(&project), provider.seen().len()), ((vec![], 2), 2));
}

#[test]
fn paths_are_judged_from_where_each_call_was_made() {
    let project = project().in_claude();
    project.cd("deep/down").bash("rm -r ../..").is_silent();
    project.cd("deep/down").bash("rm -r ..").is_silent();
    project.global_flow("wipe", &guard("wipe", "rm -r ... <outside>", "deny", "No."));
    assert_eq!(impact(&project), (vec!["rm -r ../..: none deny".to_owned()], 0));
}
