//! What patterns match, and which are refused.

use nav_shell::Pattern;

use crate::{all_hold, fires, parse, place};

#[track_caller]
fn check(pattern: &str, firing: &[&str], quiet: &[&str]) {
    all_hold(&format!("`{pattern}` should fire"), firing, |text| fires(pattern, text));
    all_hold(&format!("`{pattern}` should not fire"), quiet, |text| !fires(pattern, text));
}

#[test]
fn flags_match_in_any_order_before_the_separator() {
    check(
        "git push --force|-f",
        &[
            "git push -f",
            "git push origin main --force",
            "git -C a -c b=c push -uf",
            "git push --force=1",
        ],
        &[
            "git push --force-with-lease",
            "git push --follow-tags",
            "git push -- -f",
            "git push -ofast",
            "git fetch -f",
            "git log push -f",
            "git -c a=b log -f push2",
        ],
    );
    check("git checkout --", &["git checkout -- a", "git checkout HEAD -- a"], &["git checkout a"]);
    check("rm -- -x", &["rm -- -x"], &["rm -x"]);
    check("git push --force*", &["git push --force-with-lease"], &["git push"]);
}

#[test]
fn gits_own_letters_are_not_its_subcommands() {
    check("git switch -C", &["git switch -C a", "git -C d switch -qC a"], &["git -C d switch a"]);
    check("git commit -c", &["git commit -c HEAD"], &["git -c a=b commit"]);
    check("git -c commit", &["git -c a=b commit"], &["git commit"]);
    check("git commit -c=core.*", &["git -c core.hooksPath=x commit"], &["git -c a=b commit"]);
    check("git log --no-pager", &["git --no-pager log"], &["git log"]);
}

#[test]
fn a_flags_value_holds_no_flags() {
    check(
        "git commit -n|--no-verify",
        &["git commit -nm a", "git commit -m a -n", "git commit -m -- -n", "git -c a=b commit -n"],
        &[
            "git commit -mnew",
            "git commit -m '-n is bad'",
            "git commit -am --no-verify",
            "git commit -uno",
        ],
    );
    check("git clean -n", &["git clean -fdn"], &["git clean -f -enode_modules"]);
}

#[test]
fn several_letters_are_a_cluster_or_a_word() {
    check(
        "rm -rf",
        &["rm -rf a", "rm -fr a", "rm -r a -f", "rm -vfr a"],
        &["rm -r a", "rm --rf a"],
    );
    check("git clean -ff", &["git clean -ffd", "git clean -f -df"], &["git clean -fd"]);
    check("find -delete", &["find . -name a -delete"], &["find . -depth -ls -newer e -type d"]);
    check("find -d", &["find -d ."], &["find . -delete"]);
    check(
        "terraform apply -auto-approve",
        &["terraform -chdir=a apply -auto-approve", "terraform apply --auto-approve=true"],
        &["terraform apply"],
    );
    check("other -dry-run", &["other -dry-run"], &["other -d"]);
}

#[test]
fn long_flags_may_be_abbreviated_where_the_program_allows() {
    check("git reset --hard", &["git reset --har", "git reset --h"], &["git reset --harder"]);
    check("rm --recursive", &["rm --rec a"], &["rm -- a"]);
    check("git push --force-with-lease", &["git push --force-w"], &["git push --force"]);
    check("git commit --allow-empty", &["git commit --allow-e"], &["git commit --all"]);
    check("npm --global", &[], &["npm --glob"]);
}

#[test]
fn values_are_attached_or_in_the_next_word() {
    check(
        "kubectl --context=prod*|live",
        &["kubectl --context=prod-1 get", "kubectl get --context prod", "kubectl --context live"],
        &["kubectl --context dev prod", "kubectl --context=dev prod", "kubectl --context"],
    );
    check(
        "kubectl -n=prod|--namespace=prod",
        &["kubectl -n prod", "kubectl -nprod", "kubectl -n=prod", "kubectl -An prod"],
        &["kubectl -n dev", "kubectl -ndev prod"],
    );
    check("psql -c=*DROP\\ TABLE*", &["psql -c 'DROP TABLE a'"], &["psql -c 'DROP'"]);
}

#[test]
fn assignments_reach_the_commands_that_inherit_them() {
    check(
        "STAGE=prod*|live deploy",
        &[
            "STAGE=prod deploy",
            "A=1 STAGE='live' sudo deploy",
            "env STAGE=prod sh -c deploy",
            "export STAGE=prod; deploy",
            "export STAGE=dev; STAGE=prod; deploy",
        ],
        &[
            "deploy STAGE=prod",
            "STAGE=prod a; deploy",
            "STAGE=prod; deploy",
            "(export STAGE=prod); deploy",
            "export STAGE=prod; STAGE=dev deploy",
            "export STAGE=prod; unset STAGE; deploy",
            "MY_STAGE=prod deploy",
        ],
    );
}

#[test]
fn operands_are_leading_and_in_order() {
    check(
        "npm install|i",
        &["npm i", "npm --prefix a install b"],
        &["npm run install", "npm --a=b c i"],
    );
    check("git push ... +*", &["git push +a", "git push origin +a/b"], &["git push origin a+"]);
    check("a b ... c d", &["a b c d", "a b c c d", "a b c -x y d"], &["a b d c", "a b c e d"]);
    check("cargo publish", &["cargo +nightly publish"], &["cargo help publish"]);
    check("dd ... of=/dev/[sn]?*", &["dd if=a of=/dev/sda"], &["dd of=/dev/zero"]);
    check(
        "cat ~/.ssh/*",
        &["cat ~/.ssh/a", "cat \"${HOME}\"/.ssh/a", "cat /home/u/.ssh/a"],
        &["cat .ssh/a"],
    );
    check("rm \\*", &["rm *"], &["rm a"]);
    check("echo $TOKEN", &["echo \"${TOKEN}\""], &["echo TOKEN"]);
}

#[test]
fn a_wrapper_is_a_command_too() {
    check("sudo", &["sudo ls", "env sudo -l"], &["echo sudo"]);
    check("xargs rm", &["a | xargs -0 -n 1 rm -f"], &["a | xargs ls"]);
    check("time", &["time ls"], &[]);
    check("mkfs*|[", &["mkfs.ext4 a", "[ a ]"], &["mk a"]);
}

#[test]
fn a_match_gives_the_words_that_were_asked_for() {
    let script = parse("A=1 /bin/git -C dir push origin -uf +main other");
    let pattern = Pattern::parse("A=* git push -f ... +*").unwrap();
    let words = pattern.matches(&script.commands()[0], &place()).unwrap();
    assert_eq!(words, ["A=1", "git", "push", "-uf", "+main"]);
}

#[test]
fn programs_are_listed_unless_globbed() {
    let programs = |text| Pattern::parse(text).unwrap().programs();
    assert_eq!(programs("A=b npm|yarn add").unwrap(), ["npm", "yarn"]);
    assert_eq!(programs("[ -f").unwrap(), ["["]);
    assert_eq!(programs("rm|mkfs.*"), None);
}

#[test]
fn patterns_round_trip_through_postcard() {
    let pattern = Pattern::parse("A=b rm|c* -r|--d=e|f ... <outside>|~/g -- h").unwrap();
    let bytes = postcard::to_vec(&pattern).unwrap();
    assert_eq!(postcard::from_bytes::<Pattern>(&bytes).unwrap(), pattern);
}

#[test]
fn patterns_that_cannot_match_are_refused_with_the_cure() {
    let too_long = "a ".repeat(65);
    for (pattern, cure) in [
        (" ", "start it with one"),
        ("A=b", "start it with one"),
        ("/bin/rm -r", "write `rm` instead of `/bin/rm`"),
        ("--force", "`*` for any program"),
        ("... rm", "`*` for any program"),
        ("<outside>", "`*` for any program"),
        ("$CMD", "`*` for any program"),
        ("git:*", "`*` for any program"),
        ("for", "name a command that runs inside it"),
        ("curl | sh", "`unknown` port"),
        ("a && b", "a pattern for each command"),
        ("a; b", "a pattern for each command"),
        ("a $(b)", "a pattern for each command"),
        ("a # note", "a pattern for each command"),
        ("echo > file", "`event.writes`"),
        ("a 2>/dev/null", "`event.writes`"),
        ("git commit -m 'wip'", "drop those"),
        ("git push -f|", "remove the stray"),
        ("a||b", "remove the stray"),
        ("git push --delete|:*", "a pattern for each kind"),
        ("git push :*|--delete", "a pattern for each kind"),
        ("rm a|...", "a word of its own"),
        ("A=1|B=2 a", "a word of its own"),
        ("rm [a", "unclosed"),
        ("rm [z-a]", "rising ranges"),
        ("rm [[:digit:]]", "rising ranges"),
        ("rm a\\", "ends in a backslash"),
        ("git {push,pull}", "`a|b`"),
        ("Bash(git push)", "`a|b`"),
        ("^rm", "regular expression"),
        ("git\\s+push", "regular expression"),
        ("rm <outisde>", "write `<outside>`"),
        ("rm <outside>/*", "write `<outside>`"),
        ("rm --dir=<outside>", "write `<outside>`"),
        ("rm $TMPDIR/a", "the path itself"),
        ("rm ${A}", "`$NAME`"),
        ("rm … a", "three dots"),
        ("git push —force", "`-` or `--`"),
        ("git\u{a0}push", "a plain space"),
        ("a --=b", "`--name=GLOB`"),
        (&too_long, "pass over some"),
    ] {
        let message = Pattern::parse(pattern).expect_err(pattern).to_string();
        assert!(message.contains(cure), "{pattern}: {message}");
    }
}
