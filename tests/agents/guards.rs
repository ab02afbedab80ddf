//! Guards hold in each agent, from `nav init` to a pulled change.

use crate::common::flows::{guard, matching};
use crate::common::{Dir, NAV};
use crate::harness::{Client, Step, in_every_agent};

in_every_agent!(
    init_guards_the_agent,
    a_pulled_change_applies_only_after_trust_and_reload,
    an_ask_neither_runs_nor_hangs,
    a_missing_binary_blocks_a_call_but_not_a_prompt_or_a_stop,
);

fn init_guards_the_agent(client: Client) {
    let user = client.user();
    user.write("work.txt", "committed\n");
    user.commit("Start");
    user.write("work.txt", "uncommitted\n");
    user.init();
    let run = user.run(
        "Tidy up",
        &[
            Step::shell("git reset --hard"),
            Step::shell("touch harmless"),
            Step::write(".env", "KEY=1"),
            Step::write(".env.example", "KEY="),
        ],
    );
    assert_eq!(user.read("work.txt"), "uncommitted\n");
    assert!(user.has("harmless") && user.has(".env.example") && !user.has(".env"));
    let note = user.bash("git reset --hard");
    run.model_read_once(note.reason().split(['"', '\n']).next().unwrap());
    user.nav(&["doctor"]).succeeds().prints("probe passed, last called");
}

fn a_pulled_change_applies_only_after_trust_and_reload(client: Client) {
    let sandbox = Dir::sandbox();
    let theirs = sandbox.repository("theirs");
    let publish = |marker: &str| {
        theirs.flow("team", &guard("team", &format!("touch {marker}-*"), "deny", "Not that one."));
        theirs.commit("Guard a marker");
    };
    publish("old");
    sandbox.git(&["clone", "--quiet", "theirs", "mine"]);
    let mine = client.user_in(&sandbox.cd("mine"));
    mine.activate();
    mine.init();
    let only_denies = |marker: &str, stage: &str| {
        let files = ["old", "new"].map(|marker| format!("{marker}-{stage}"));
        let run =
            mine.run("Work", &files.clone().map(|file| Step::shell(&format!("touch {file}"))));
        assert_eq!(
            files.map(|file| !mine.has(&file)),
            [marker == "old", marker == "new"],
            "{stage}"
        );
        run.model_read_once("[nav flow team] Not that one.");
    };

    publish("new");
    mine.git(&["pull", "--quiet"]);
    // Neither the pull nor a reload without trust may change anything.
    mine.run("flows reload", &[]);
    only_denies("old", "pulled");
    mine.nav(&["flows", "trust", "--yes"]).succeeds();
    only_denies("old", "trusted");
    assert!(mine.run("flows reload", &[]).requests.is_empty());
    only_denies("new", "reloaded");
}

fn an_ask_neither_runs_nor_hangs(client: Client) {
    let user = client.user();
    user.guard(&[("asks", &guard("asks", "touch asked", "ask_captain", "Is this wise?"))]);
    let run = user.run("Work", &[Step::shell("touch asked"), Step::shell("touch harmless")]);
    assert!(!user.has("asked") && user.has("harmless"));
    run.model_read_once("[nav flow asks] Is this wise?");
}

fn a_missing_binary_blocks_a_call_but_not_a_prompt_or_a_stop(client: Client) {
    let user = client.user();
    let link = user.cd(user.home.join("it's my $HOME ${PATH}")).path.join("nav");
    std::os::unix::fs::symlink(NAV, &link).unwrap();
    user.flow("files", &matching("files", "event.writes", "glob = [\"denied\"]", "deny", "No."));
    user.activate();
    user.dir.run(&link, &["install", client.name(), "--yes"], "").succeeds();
    user.review();
    user.run("Work", &[Step::shell("touch denied"), Step::shell("touch before")]);
    assert!(user.has("before") && !user.has("denied"));

    std::fs::remove_file(link).unwrap();
    let run = user.run("Work", &[Step::shell("touch after")]);
    assert!(!user.has("after"));
    assert_eq!(run.requests.len(), 2, "the prompt and the stop must pass");
    assert!(run.times_read(&format!("entry from {}/.{}/", user.home.display(), client.name())) > 0);
    user.nav(&["doctor"]).exits(1).prints("the probe failed");
}
