//! Signer files, read as `ssh-keygen` reads them.

use std::fs;
use std::os::unix::fs::symlink;

use jiff::{Timestamp, ToSpan};
use serde_json::json;

use crate::common::team::{Key, MANIFEST, Team, refuse, refuses_only, signature_files};

#[test]
fn options_allow_exactly_what_they_allow_in_openssh() {
    let Team { theirs, ada, .. } = Team::new();
    // Nine hours ahead of UTC, so a time three hours ahead is past when read as local.
    let theirs = theirs.with_variable("TZ", "JST-9");
    let soon = (Timestamp::now() + 3.hours()).strftime("%Y%m%d%H%M");
    let allowed = theirs.home.join("allowed").display().to_string();
    let signature = &signature_files(&theirs)[0];
    for (options, counts) in [
        ("", true),
        (r#"namespaces="git""#, false),
        (r#"namespaces="git,nav-flows""#, true),
        (r#"NameSpaces="n?v-*s""#, true),
        (r#"namespaces="*,!nav-*""#, false),
        (r#"namespaces="!git""#, false),
        (r#"namespaces="nav-flow""#, false),
        (r#"namespaces="nav-flows?""#, false),
        (r#"namespaces="a b,**nav-flows*""#, true),
        (r#"valid-after="20200101",valid-before="29990101120000Z""#, true),
        (r#"valid-after="29990101""#, false),
        (r#"valid-before="202001011200""#, false),
        (&format!(r#"valid-before="{soon}Z""#), true),
        (&format!(r#"valid-before="{soon}""#), false),
        (r#"valid-after="2020""#, false),
        (r#"valid-after="20201301""#, false),
        (r#"valid-after="20200102",valid-before="20200101""#, false),
        (r#"namespaces="nav-flows",namespaces="nav-flows""#, false),
        ("namespaces=nav-flows", false),
    ] {
        fs::write(&allowed, format!("# The team\n\n  {}", ada.allowed(options))).unwrap();
        let check =
            ["-Y", "verify", "-n", "nav-flows", "-f", &allowed, "-I", &ada.name, "-s", signature];
        let openssh = theirs.run("ssh-keygen", &check, theirs.read(MANIFEST));
        let ours = theirs.nav(&["flows", "verify", "--signers", &allowed]);
        assert_eq!((ours.code == Some(0), openssh.code == Some(0)), (counts, counts), "{options}");
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name_and_pins_nothing() {
    let Team { mine, ada, bo, .. } = Team::new();
    let ecdsa = Key::generate(&mine, "ecdsa", &["-t", "ecdsa", "-N", ""]);
    let file = mine.home.join("allowed").display().to_string();
    for (cause, line) in [
        ("line 2: the option `cert-authority` is not supported", ada.allowed("cert-authority")),
        ("line 2: the option `no-touch-required`", ada.allowed("no-touch-required")),
        ("line 2: the key type `ecdsa-sha2-nistp256` is not supported", ecdsa.allowed("")),
        ("line 2: the key is malformed", ada.allowed("").replace("AAAAC3", "AAAAC")),
        (
            "line 2: principals must come",
            ada.allowed(r#"namespaces="git""#).replacen(&ada.name, "", 1),
        ),
        ("line 2: expected", "<<<<<<< HEAD".to_owned()),
        ("this is a private key", fs::read_to_string(&ada.private).unwrap()),
    ] {
        fs::write(&file, bo.allowed("") + &line).unwrap();
        mine.nav(&["flows", "signers", "add", &file]).exits(1).tells(cause);
        mine.nav(&["flows", "verify", "--signers", &file]).exits(1).tells(cause);
    }
    mine.nav(&["flows", "signers", "list"]).succeeds().prints(&ada.name).never_says(&bo.name);
    mine.nav(&["flows", "signers", "remove", &bo.name]).exits(1).tells("no pinned signer");
    mine.nav(&["flows", "signers", "threshold", "0"]).exits(2);

    fs::write(&file, format!("\u{feff}{}", bo.allowed("").replace('\n', "\r\n\r\n"))).unwrap();
    let pinned = mine.nav(&["flows", "signers", "add", &file, "--json"]).succeeds().json();
    let fingerprint = mine.run("ssh-keygen", &["-l", "-f", &bo.public], "").stdout;
    assert_eq!(pinned["signers"][1]["name"], bo.name);
    assert_eq!(pinned["signers"][1]["key"], fingerprint.split(' ').nth(1).unwrap());
    assert_eq!((&pinned["threshold"], &pinned["serial"]), (&json!(1), &json!(1)));
    assert_eq!(mine.git(&["status", "--short", "--ignored"]), "");
}

#[test]
fn pinning_a_key_again_replaces_its_dates() {
    let team = Team::new();
    let file = team.mine.home.join("allowed");
    fs::write(&file, team.ada.allowed(r#"valid-before="20200101Z""#)).unwrap();
    team.mine.nav(&["flows", "signers", "add", file.to_str().unwrap()]).succeeds();
    team.release("second");
    team.is_held_back("whose key expired at 2020-01-01", "first");
}

#[test]
fn signers_never_come_from_the_repository() {
    let team = Team::new();
    team.theirs.write(".withnav/allowed_signers", team.bo.allowed(""));
    team.theirs.write("keys/team", team.bo.allowed(""));
    symlink(&team.theirs.home, team.theirs.path.join("link")).unwrap();
    refuse(&team.theirs, "second");
    team.bo.sign(&team.theirs);
    team.pull();
    let mine = &team.mine;
    symlink(mine.path.join("keys/team"), mine.home.join("shortcut")).unwrap();
    for file in [".withnav/allowed_signers", "keys/team", "link/bo.pub", "../home/shortcut"] {
        mine.nav(&["flows", "signers", "add", file]).exits(1).tells("comes from the repository");
    }
    team.is_held_back("signers are never taken from the repository", "first");
    mine.nav(&["flows", "verify", "--signers", "keys/team"]).succeeds().tells("add its own key");

    team.bo.pin(mine);
    team.reload().succeeds();
    refuses_only(mine, "second");
}

#[test]
fn signers_hold_in_the_clones_worktrees_and_in_no_other_clone() {
    let team = Team::new();
    team.release("second");
    team.mine.git(&["worktree", "add", "--quiet", "../linked"]);
    team.mine.git(&["clone", "--quiet", ".", "../copy"]);
    team.mine.cd("../copy").nav(&["flows", "reload"]).exits(3).tells("no signers are pinned");
    let linked = team.mine.cd("../linked");
    linked.nav(&["flows", "reload"]).succeeds();
    refuses_only(&linked, "second");
    refuses_only(&team.mine, "first");
}
