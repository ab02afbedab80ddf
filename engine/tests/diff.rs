//! What each edit is said to do to protection.

use nav_engine::Set;
use nav_engine::diff::Impact::{self, Behaviour, MayWeaken, Weakens, Widens};
use nav_engine::diff::{self, Change};

use crate::support::*;

fn changes_between(old: &Set, new: &Set, beneath: Option<&'static str>) -> Vec<Change> {
    diff::between(old, new, &CATALOGUE, &|_| beneath)
        .into_iter()
        .flat_map(|found| found.changes)
        .collect()
}

/// Each edit's most alarming change must have this impact and hold these words.
#[track_caller]
fn check(text: &str, rows: &[(&str, &str, Impact, &str)]) {
    let rows: Vec<_> =
        rows.iter().map(|&(old, new, impact, words)| ((old, new, words), (impact, true))).collect();
    table(&rows, |(old, new, words)| {
        let edited = load(&text.replace(old, new));
        only_flow(&edited);
        let changes = changes_between(&load(text), &edited, None);
        println!("{new}: {changes:?}");
        let worst = changes[0].impact;
        (worst, changes.iter().any(|change| change.impact == worst && change.text.contains(words)))
    });
}

fn deciding() -> String {
    guard("q", "[constants]\nMIN = 0.5")
        + &edit(
            &noul("q", "t = 'event.tool'", "yes = ['far'], no = ['no']"),
            "0.5",
            "'constant.MIN'",
        )
        + &score("far", "t = 'event.tool'", "at_least = ['also'], below = ['l']")
        + &verdict("no", "deny")
        + &verdict("also", "deny")
        + &log("l", "", "seen")
}

#[test]
fn edits_to_a_deciding_flow() {
    let quiet = "[fallback]\non_timeout = { action = 'no_objection', params = {} }\n[constants]";
    let rows = [
        (
            "[constants]",
            "# why\n[layout]\nq = { x = 1, y = 1 }\n[constants]",
            Impact::None,
            "only comments",
        ),
        ("seen", "noted", Behaviour, "\"seen\" → \"noted\""),
        ("MIN = 0.5", "MIN = 0.3", Weakens, "threshold of `q` 0.5 → 0.3"),
        ("MIN = 0.5", "MIN = 0.7", Behaviour, "threshold of `q` 0.5 → 0.7"),
        ("at_least = \"folder\"", "at_least = \"disk\"", Weakens, "`at_least` of `far`"),
        ("[constants]", "enabled = false\n[constants]", Weakens, "disabled"),
        ("[constants]", "enforce = false\n[constants]", Weakens, "no longer enforced"),
        ("[constants]", "when = 'false'\n[constants]", MayWeaken, "`when`"),
        ("[constants]", quiet, Weakens, "`on_timeout`"),
        ("Is it?", "Was it?", MayWeaken, "instructions of `q`"),
        ("t = 'event.tool'", "t = 'event.tool', n = 'session.notes'", Widens, "`session.notes`"),
        ("\"deny\"", "\"ask_captain\"", Weakens, "no longer gives `deny`"),
        (
            "\"deny\"\nparams = { note = \"also\"",
            "\"log\"\nparams = { text = \"also\"",
            Weakens,
            "`also` no longer gives `deny`",
        ),
        (
            "at_least = ['also'], below = ['l']",
            "at_least = ['l'], below = ['also']",
            Weakens,
            "`at_least` of `far` no longer reaches `deny`",
        ),
        ("below = ['l']", "below = ['l', 'also']", Behaviour, "`below` of `far`"),
    ];
    check(&deciding(), &rows);
}

#[test]
fn edits_to_the_cases_of_a_guard() {
    let cases = "force = { shell = ['git push -f', 'git push --mirror'] }\n\
        clean = { shell = ['git clean'], except = ['git clean -n'] }\nseen = { glob = ['a', 'b'] }\n";
    let next = "force = ['no'], clean = ['ask'], seen = ['l'], unknown = ['ask']";
    let text = guard("m", "")
        + &edit(
            &matcher("m", "event.command", next, cases),
            "input = ",
            "wrappers = ['rtk']\ninput = ",
        )
        + &verdict("no", "deny")
        + &verdict("ask", "ask_captain")
        + &log("l", "", "x");
    let rows = [
        (", 'git push --mirror'", "", Weakens, "no longer matches `git push --mirror`"),
        ("--mirror'", "--mirror', 'git push -d'", Behaviour, "now matches `git push -d`"),
        (
            "--mirror']",
            "--mirror'], except = ['git push -n']",
            Weakens,
            "now excuses `git push -n`",
        ),
        (", except = ['git clean -n']", "", Behaviour, "no longer excuses"),
        (
            ", 'git push --mirror'] }\nclean = { shell = [",
            "] }\nclean = { shell = ['git push --mirror', ",
            Weakens,
            "moves",
        ),
        ("['a', 'b']", "['a']", Behaviour, "no longer matches `b`"),
        ("force = ", "forced = ", Behaviour, "moves from case `force`"),
        ("['rtk']", "[]", Weakens, "no longer looks behind `rtk`"),
        ("['rtk']", "['rtk', 'op run']", Behaviour, "now looks behind `op run`"),
        ("unknown = ['ask']", "unknown = []", Weakens, "`unknown` of `m`"),
        ("[node.cases]", "[node.cases]\nfine = { shell = ['ls'] }", Weakens, "new case `fine`"),
        ("event.command", "event.url", MayWeaken, "input `x`"),
        (cases, &cases.lines().rev().collect::<Vec<_>>().join("\n"), MayWeaken, "another order"),
    ];
    check(&text, &rows);
    let without = edit(&edit(&text, "clean = ['ask'], ", ""), "clean = {", "# {");
    check(&text, &[(&text, &without, Weakens, "case `clean` of `m` is removed")]);
}

#[test]
fn in_a_list_of_what_may_pass_it_is_the_other_way_round() {
    let text = guard("m", "")
        + &matcher(
            "m",
            "event.url",
            "none = ['no']",
            "fine = { glob = ['a', 'b'], except = ['a/x'] }",
        )
        + &verdict("no", "deny");
    let rows = [
        ("'a', 'b'", "'a', 'b', 'c'", Weakens, "now matches `c`"),
        ("'a', 'b'", "'a'", Behaviour, "no longer matches `b`"),
        ("['a/x']", "[]", Weakens, "no longer excuses"),
    ];
    check(&text, &rows);
}

#[test]
fn whole_flows_come_go_and_shadow() {
    let (none, set) = (Set::default(), load(&deciding()));
    let texts = |old, new, beneath| -> Vec<_> {
        changes_between(old, new, beneath)
            .into_iter()
            .map(|change| (change.impact, change.text))
            .collect()
    };
    assert_eq!(texts(&set, &set, None), []);
    assert_eq!(
        texts(&set, &none, None),
        [(Weakens, "the flow is deleted, and with it `deny` on `tool.pre_call`".into())]
    );
    assert_eq!(
        texts(&none, &set, None)[0],
        (Widens, "newly sends `event.tool` to the provider".into())
    );
    assert_eq!(
        texts(&none, &set, Some("global"))[0],
        (Weakens, "shadows the global flow of this name".into())
    );
    let (broken, trial) =
        (load("["), load(&edit(&deciding(), "[constants]", "enforce = false\n[constants]")));
    assert_eq!(texts(&set, &broken, None)[0].0, MayWeaken);
    assert!(texts(&none, &trial, None)[1].1.ends_with("but is not enforced"));
    assert_eq!(texts(&trial, &set, None), [(Behaviour, "the flow is now enforced".into())]);
}

#[test]
fn a_template_edit_belongs_to_its_flow() {
    let text = edit(&deciding(), "threshold", "state_template = 's.md'\nthreshold");
    let with = |template| load_with(&[("f.toml", &text), ("s.md", template)], &CATALOGUE);
    let differences = diff::between(&with("a {{t}}"), &with("b {{t}}"), &CATALOGUE, &|_| None);
    let [only] = differences.as_slice() else { panic!("{differences:?}") };
    assert_eq!((only.name.as_str(), only.changes[0].impact), ("f", MayWeaken));
}

#[test]
fn another_version_of_a_set_is_read_as_if_alone() {
    let own = "instructions = \"Is it?\"\nthreshold = 0.5\nstate_template = \"t.txt\"";
    let text = guard("q", &node("q", "noul", "it = \"event.tool\"", "", own));
    let version = |template| load_with(&[("f.toml", &text), ("t.txt", template)], &CATALOGUE);
    let digests = |set: &Set| set.flows().map(|it| it.digest()).collect::<Vec<_>>();
    let first = version("Tool: {{it}}");
    for other in [version("Tool: {{it}}"), version("Name: {{it}}"), version("{{unknown}}")] {
        let reused = first.load_version(other.files.clone(), &CATALOGUE);
        assert_eq!((digests(&reused), reused.is_valid()), (digests(&other), other.is_valid()));
    }
    assert_ne!(digests(&first), digests(&version("Name: {{it}}")));
}
