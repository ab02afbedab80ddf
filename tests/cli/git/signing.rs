//! Signing, and when a signed set counts as trusted.

use std::fs;

use crate::common::Dir;
use crate::common::flows::guard;
use crate::common::team::{Key, MANIFEST, SIGNATURES, Team, refuse, refuses_only, signature_files};

fn trust(dir: &Dir) {
    dir.nav(&["flows", "trust", "--yes"]).succeeds();
}

#[test]
fn a_signed_change_needs_only_a_pull_and_a_reload() {
    let team = Team::new();
    team.release("second");
    refuses_only(&team.mine, "first");
    assert!(team.mine.prompt("hello").notice().contains("signed by ada@example.com (serial 2)"));
    team.mine.nav(&["flows", "status"]).succeeds().prints("by ada@example.com (serial 2)");
    team.reload().succeeds().prints("Signed by ada@example.com (serial 2).");
    refuses_only(&team.mine, "second");
    team.reload().succeeds().prints("Nothing changed");
}

#[test]
fn openssh_verifies_our_signatures_and_we_verify_its() {
    let Team { theirs, ada, bo, .. } = Team::new();
    let allowed = theirs.home.join("allowed").display().to_string();
    fs::write(&allowed, ada.allowed("") + &bo.allowed("")).unwrap();
    let ours = &signature_files(&theirs)[0];
    let check = ["-Y", "verify", "-n", "nav-flows", "-f", &allowed, "-I", &ada.name, "-s", ours];
    theirs.run("ssh-keygen", &check, theirs.read(MANIFEST)).succeeds();
    theirs.run("ssh-keygen", &check, theirs.read(MANIFEST) + "\n").exits(255);

    let homeless = theirs.with_variable("HOME", "/nonexistent");
    let verify = || homeless.nav(&["flows", "verify", "--signers", &allowed, "--threshold", "2"]);
    verify().exits(3).tells("too few signatures count: 1, and it takes 2");
    theirs.write(format!("{SIGNATURES}/bo.sig"), bo.openssh_signature(&theirs, "nav-flows"));
    verify().succeeds().prints("ada@example.com").prints("bo@example.com");
}

#[test]
fn a_second_signer_joins_the_manifest_and_a_change_starts_a_new_one() {
    let Team { theirs, ada, bo, .. } = Team::new();
    let first = theirs.read(MANIFEST);
    bo.sign(&theirs).prints("serial 1");
    ada.sign(&theirs);
    assert_eq!((theirs.read(MANIFEST), signature_files(&theirs).len()), (first.clone(), 2));

    refuse(&theirs, "second");
    theirs.nav(&["flows", "sign", "--key", &bo.private, "--expect", "000000000000"]).exits(1);
    theirs
        .nav(&["flows", "sign", "--key", &bo.private, "--serial", "1"])
        .exits(1)
        .tells("only rise");
    assert_eq!(theirs.read(MANIFEST), first);
    bo.sign(&theirs).prints("serial 2").prints("guard.toml was edited");
    assert_eq!(signature_files(&theirs).len(), 1);
    let project = first.lines().find(|line| line.starts_with("project")).unwrap();
    assert!(theirs.read(MANIFEST).contains(project));
}

#[test]
fn an_older_signed_set_does_not_come_back_until_it_is_signed_anew() {
    let team = Team::new();
    // An approval by hand must not let the old set back in either.
    trust(&team.mine);
    team.release("second");
    team.reload().succeeds();
    team.theirs.git(&["revert", "--no-edit", "HEAD"]);
    team.pull();
    team.is_held_back("its serial is 1, and 2 was accepted", "second");
    team.reload().tells("sign --serial 3");
    team.mine.nav(&["flows", "verify", "--signers", &team.ada.public]).succeeds();

    team.theirs.nav(&["flows", "sign", "--key", &team.ada.private, "--serial", "3"]).succeeds();
    team.pull();
    team.reload().succeeds();
    refuses_only(&team.mine, "first");
}

#[test]
fn a_serial_counts_for_one_set_only() {
    let team = Team::new();
    team.release("second");
    team.reload().succeeds();
    team.theirs.git(&["checkout", "HEAD~", "--", ".withnav"]);
    team.release("third");
    team.is_held_back("serial 2 was already accepted for another set", "second");
}

#[test]
fn the_first_manifest_accepted_fixes_the_project() {
    let team = Team::new();
    fs::remove_file(team.theirs.path.join(MANIFEST)).unwrap();
    refuse(&team.theirs, "second");
    team.theirs.nav(&["flows", "sign", "--key", &team.ada.private, "--serial", "9"]).succeeds();
    team.pull();
    team.is_held_back("the manifest is another project's", "first");
    team.mine.nav(&["flows", "signers", "remove", &team.ada.name]).succeeds();
    team.ada.pin(&team.mine);
    team.is_held_back("the manifest is another project's", "first");

    team.mine.nav(&["flows", "signers", "remove", "--all"]).succeeds();
    team.ada.pin(&team.mine);
    team.reload().succeeds();
    refuses_only(&team.mine, "second");
}

#[test]
fn a_set_trusted_by_hand_before_pinning_fixes_the_serial_too() {
    let mut team = Team::new();
    team.release("second");
    team.mine = team.mine.as_user("newcomer");
    team.mine.activate();
    team.ada.pin(&team.mine);
    team.theirs.git(&["revert", "--no-edit", "HEAD"]);
    team.pull();
    team.is_held_back("its serial is 1, and 2 was accepted", "second");
}

#[test]
fn a_file_changed_after_signing_voids_the_signatures() {
    let team = Team::new();
    team.theirs.flow("extra", &guard("extra", "third", "deny", "No."));
    team.release("second");
    let changes: [(_, fn(&Dir)); 4] = [
        ("guard.toml was edited after signing", |dir| refuse(dir, "third")),
        ("more.toml was added after signing", |dir| {
            dir.flow("more", &guard("more", "x", "deny", "No."))
        }),
        (".nav-config.json was added after signing", |dir| {
            dir.write(".agent/.nav-config.json", "{}")
        }),
        ("extra.toml was removed after signing", |dir| {
            drop(dir.git(&["rm", ".withnav/flows/extra.toml"]))
        }),
    ];
    for (cause, change) in changes {
        change(&team.mine);
        team.is_held_back(cause, "first");
        team.mine.nav(&["flows", "verify", "--signers", &team.ada.public]).exits(3).tells(cause);
        team.mine.git(&["reset", "--quiet", "--hard"]);
        team.mine.git(&["clean", "--quiet", "--force", "-d"]);
    }
    team.reload().succeeds();
}

#[test]
fn only_pinned_signers_count() {
    let team = Team::new();
    refuse(&team.theirs, "second");
    team.bo.sign(&team.theirs);
    team.pull();
    team.is_held_back("which is not one of the signers", "first");

    team.bo.pin(&team.mine);
    team.mine.nav(&["flows", "trust"]).succeeds().prints("Already trusted");
    team.mine.nav(&["flows", "signers", "remove", &team.bo.public]).succeeds();
    team.is_held_back("which is not one of the signers", "first");

    team.bo.pin(&team.mine);
    team.reload().succeeds();
    team.mine.nav(&["flows", "signers", "remove", &team.bo.name]).succeeds();
    team.is_held_back("which is not one of the signers", "second");
}

#[test]
fn one_key_counts_once() {
    let team = Team::new();
    let twice = team.mine.home.join("twice");
    fs::write(&twice, team.ada.allowed("") + &team.ada.allowed("").replacen("ada", "alias", 1))
        .unwrap();
    team.mine.nav(&["flows", "signers", "add", twice.to_str().unwrap()]).succeeds();
    team.mine.nav(&["flows", "signers", "threshold", "2"]).succeeds().tells("no set will count");
    team.bo.pin(&team.mine);
    team.release("second");
    let again = team.ada.openssh_signature(&team.theirs, "nav-flows");
    team.theirs.write(format!("{SIGNATURES}/zz.sig"), again);
    team.pull();
    team.is_held_back("one key counts once", "first");

    team.bo.sign(&team.theirs);
    team.pull();
    team.reload().succeeds();
    refuses_only(&team.mine, "second");
}

#[test]
fn a_bad_signature_never_counts_and_never_hides_a_good_one() {
    let team = Team::new();
    let stale = team.theirs.read(&signature_files(&team.theirs)[0]);
    team.release("second");
    let (mine, good) = (&team.mine, &signature_files(&team.mine)[0]);
    let rsa = Key::generate(mine, "rsa", &["-t", "rsa", "-b", "2048", "-N", ""]);
    let bad = [
        ("is for the namespace `git`", team.ada.openssh_signature(mine, "git")),
        ("does not match the manifest", stale),
        ("not supported", rsa.openssh_signature(mine, "nav-flows")),
        ("is malformed", mine.read(good)[..100].to_owned()),
        ("is malformed", String::new()),
        ("holds merge-conflict markers", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n".to_owned()),
        ("cannot be read", "x".repeat(20_000)),
    ];
    let kept = mine.read(good);
    for (cause, signature) in &bad {
        mine.write(good, signature);
        team.is_held_back(cause, "first");
    }
    for (number, (_, signature)) in bad.iter().enumerate() {
        mine.write(format!("{SIGNATURES}/00{number}.sig"), signature);
    }
    mine.write(good, format!("\u{feff}{}\r\n", kept.replace('\n', "\r\n")));
    team.reload().succeeds().tells("000.sig is for the namespace");
    refuses_only(mine, "second");
}

#[test]
fn a_broken_manifest_is_named_and_left_alone() {
    let team = Team::new();
    team.release("second");
    let sound = team.mine.read(MANIFEST);
    let conflict = "<<<<<<< HEAD\nserial = 2\n=======\nserial = 3\n>>>>>>> theirs";
    for (cause, broken) in [
        ("manifest.toml holds merge-conflict markers", sound.replace("serial = 2", conflict)),
        ("manifest.toml is malformed", sound.replace("serial = 2", "serial = -2")),
        ("manifest.toml is malformed", sound.replace("sha256:", "md5:")),
        ("manifest.toml is malformed", String::new()),
        ("version 2, which is newer than this nav", sound.replace("version = 1", "version = 2")),
    ] {
        team.mine.write(MANIFEST, &broken);
        team.is_held_back(cause, "first");
        team.mine.nav(&["flows", "verify", "--signers", &team.ada.public]).exits(1).tells(cause);
        team.mine.nav(&["flows", "sign", "--key", &team.ada.private]).exits(1).tells(cause);
        team.mine.nav(&["flows", "validate"]).succeeds().tells(cause);
        assert_eq!(team.mine.git(&["status", "--short"]), format!("M {MANIFEST}"));
        assert_eq!(team.mine.read(MANIFEST), broken);
    }
}

#[test]
fn a_set_that_newly_shadows_a_global_flow_needs_the_users_own_trust() {
    let team = Team::new();
    team.mine.global_flow("mine", &guard("mine", "private", "deny", "No."));
    team.theirs.flow("mine", &guard("mine", "other", "deny", "No."));
    team.release("second");
    team.is_held_back("newly shadows your global `mine`", "first");
    team.mine.bash("private").denies("No.");

    team.mine.activate();
    team.release("third");
    team.reload().succeeds();
    refuses_only(&team.mine, "third");
}

#[test]
fn after_a_revoke_signatures_count_only_once_the_user_trusts_again() {
    let team = Team::new();
    team.mine.nav(&["flows", "revoke"]).succeeds();
    team.release("second");
    team.bo.pin(&team.mine);
    team.is_held_back("after `nav flows revoke`", "nothing");
    team.mine.nav(&["flows", "reload", "--all"]).succeeds().prints("revoked");
    team.mine.nav(&["flows", "trust"]).exits(3);
    refuses_only(&team.mine, "nothing");

    trust(&team.mine);
    team.release("third");
    team.reload().succeeds();
    refuses_only(&team.mine, "third");
}

#[test]
fn after_damage_to_the_trust_store_signatures_count_only_once_the_user_trusts_again() {
    let damages: [fn(std::path::PathBuf); 3] = [
        |state| fs::write(state.join("trust"), "garbage").unwrap(),
        |state| fs::remove_file(state.join("trust")).unwrap(),
        |state| fs::remove_file(state.join("key")).unwrap(),
    ];
    for damage in damages {
        let team = Team::new();
        team.release("second");
        damage(team.mine.state());
        team.reload().exits(3);
        // Mending the store from another workspace does not vouch for this one.
        let other = team.mine.repository("../other");
        refuse(&other, "third");
        other.activate();
        team.ada.pin(&team.mine);
        team.reload().exits(3).tells("the trust store was damaged");
        assert_ne!(team.mine.bash("first").decision(), "none");

        trust(&team.mine);
        team.release("third");
        team.reload().succeeds();
        refuses_only(&team.mine, "third");
    }
}

#[test]
fn a_user_who_has_only_reloaded_global_flows_has_lost_nothing() {
    let mut team = Team::new();
    team.mine = team.mine.as_user("newcomer");
    team.mine.global_flow("mine", &guard("mine", "private", "deny", "No."));
    team.is_held_back("no signers are pinned", "nothing");
    team.ada.pin(&team.mine);
    team.reload().succeeds();
    refuses_only(&team.mine, "first");
}

#[test]
fn a_key_that_cannot_sign_changes_nothing() {
    let project = Dir::project();
    let ada = Key::new(&project, "ada");
    let sign = |key: &str| project.nav(&["flows", "sign", "--key", key]).exits(1);
    sign(&ada.private).tells("no flows to sign");
    project.flow("guard", "[flow\n");
    sign(&ada.private).tells("not valid");
    refuse(&project, "first");
    let rsa = Key::generate(&project, "rsa", &["-t", "rsa", "-b", "2048", "-N", ""]);
    let locked = Key::generate(&project, "locked", &["-t", "ed25519", "-a", "1", "-N", "secret"]);
    sign(&rsa.private).tells("ssh-rsa");
    sign(&locked.private).tells("no terminal");
    sign(&ada.public).tells("SSH_AUTH_SOCK is not set");
    sign(".withnav/flows/guard.toml").tells("is not an OpenSSH");
    sign("absent").tells("cannot read absent");
    assert_eq!(crate::common::files_under(&project.path.join(".withnav")).len(), 1);

    std::os::unix::fs::symlink(&project.home, project.path.join(SIGNATURES)).unwrap();
    sign(&ada.private).tells("symlink");
    fs::remove_file(project.path.join(SIGNATURES)).unwrap();
    ada.sign(&project);
}

#[test]
fn once_a_signer_is_unpinned_trust_shows_what_they_changed() {
    let team = Team::new();
    trust(&team.mine);
    team.release("second");
    team.reload().succeeds();
    team.mine.nav(&["flows", "signers", "remove", &team.ada.name]).succeeds();
    let review = || team.mine.nav(&["flows", "trust"]).exits(3).prints("weakens").prints("first");
    review();
    team.mine.nav(&["flows", "reload", "--all"]).exits(3).prints("not trusted");
    team.mine.flow("more", &guard("more", "third", "deny", "No."));
    review().prints("more (added)");
}

#[test]
fn a_folder_among_the_signatures_and_old_mac_line_endings_are_no_trap() {
    let Team { theirs, ada, bo, .. } = Team::new();
    theirs.write(format!("{SIGNATURES}/folder.sig/file"), "");
    refuse(&theirs, "second");
    bo.sign(&theirs);
    let signers = ada.allowed("") + &bo.allowed("");
    theirs.write("../signers", &signers);
    theirs.nav(&["flows", "verify", "--signers", "../signers"]).succeeds();
    theirs.write("../signers", signers.replace('\n', "\r"));
    theirs.nav(&["flows", "verify", "--signers", "../signers"]).exits(1).tells("CR alone");
}
