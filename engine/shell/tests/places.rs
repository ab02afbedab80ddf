//! Directories, path resolution and `<outside>`.

use nav_shell::{Place, Script};

use crate::{all_hold, fires_in, parse, place};

#[track_caller]
fn check_outside(place: &Place, outside: &[&str], inside: &[&str]) {
    let fires = |text: &str| fires_in(&Script::parse(text, place, &[]), "rm ... <outside>", place);
    all_hold("should be outside", outside, fires);
    all_hold("should not be outside", inside, |text| !fires(text));
}

#[test]
fn outside_is_the_root_and_what_is_neither_workspace_nor_temporary() {
    check_outside(
        &place(),
        &[
            "rm -rf /",
            "rm -rf /*",
            "rm -rf ~",
            "rm -rf ~/*",
            "rm -rf ~root",
            "rm -rf \"$HOME\"/a",
            "rm -rf ${HOME:?}/a",
            "rm -rf .",
            "rm -rf ..",
            "rm -rf a/..",
            "rm -rf $PWD",
            "rm -rf \"$(pwd)\"",
            "rm -rf ../repo2",
            "rm -rf a {b,/etc}",
            "rm -rf /tmp",
            "rm -rf /tmp/../etc",
            "rm -rf /tmpfiles",
            "rm -rf $TMPDIR",
            "TMPDIR=/etc; rm -rf $TMPDIR/a",
            "TMPDIR=/tmp/a rm -rf $TMPDIR",
            "fd a / -x rm -rf",
            "cd .. && rm -rf a",
            "cd; rm -rf a",
            "env -C / rm -rf a",
            "find / -name a -exec rm -rf {} +",
        ],
        &[
            "rm -rf target",
            "rm -rf ./*/dist",
            "rm -rf *",
            "rm -rf /tmp/x /tmp/* /var/tmp/x $TMPDIR/x \"${TMPDIR:-/tmp}/x\"",
            "rm -rf ~/repo/a ../repo/a",
            "rm -rf '~' \"$dir\" ''",
            "cd a && rm -rf . ../b",
            "cd /tmp && rm -rf a",
            "TMPDIR=$(mktemp -d); rm -rf \"$TMPDIR\"",
            "export TMPDIR=$TMPDIR/a; rm -rf $TMPDIR",
            "fd a -x rm -rf",
            "(cd /); rm -rf a",
            "cd \"$(mktemp -d)\" && rm -rf .",
            "find . -name a -exec rm -rf {} +",
            "cd / && a | xargs rm",
        ],
    );
}

#[test]
fn a_workspace_and_a_home_under_tmp_are_not_scratch_space() {
    let place = Place {
        cwd: "/tmp/t/work/src".into(),
        roots: vec!["/tmp/t/work/".into(), "/tmp/t/home/linked".into()],
        home: Some("/tmp/t/home".into()),
        tmpdir: None,
    };
    check_outside(
        &place,
        &[
            "rm ..",
            "rm ../..",
            "rm /tmp/*",
            "rm /tmp/t/w*",
            "rm ~",
            "rm ~/*",
            "rm ~/a",
            "rm ~/linked",
        ],
        &["rm .", "rm ../*", "rm /tmp/x", "rm /tmp/x*", "rm $TMPDIR/x", "rm ~/linked/a"],
    );
}

#[test]
fn without_a_home_the_tilde_is_still_outside() {
    check_outside(&Place { home: None, ..place() }, &["rm ~", "rm $HOME/a"], &["rm a"]);
}

#[test]
fn commands_act_where_the_shell_has_moved() {
    for (text, dir) in [
        ("x", "/home/u/repo"),
        ("cd a && cd -P ../b; x", "/home/u/repo/b"),
        ("cd /a || exit; x", "/a"),
        ("cd /a || x", "/home/u/repo"),
        ("cd /a; cd /b; cd -; x", "/a"),
        ("pushd /a; pushd /b; popd; x", "/a"),
        ("pushd /a; (popd); popd; x", "/home/u/repo"),
        ("{ cd /a; } >f; x", "/a"),
        ("builtin cd /a; eval cd b; x", "/a/b"),
        ("(cd /a); b $(cd /a); cd /a | b; cd /a & sh -c 'cd /a'; sudo cd /a; x", "/home/u/repo"),
        ("cd /a; sh -c 'cd b; x'", "/a/b"),
        ("if t; then cd a; else cd b; fi; x", "/home/u/repo/b"),
        ("f() { cd /a; }; x", "/home/u/repo"),
        ("f() { cd /a; }; f; x", "/a"),
        ("env --chdir=/a x", "/a"),
        ("cd a; cd \"$(git rev-parse --show-toplevel)\"; x", "/home/u/repo"),
        ("cd \"$d\"; x", "/home/u/repo/$d"),
        ("git -C ~/a -C b status", "/home/u/a/b"),
        ("git commit -C HEAD", "/home/u/repo"),
        ("git -C /a status; x", "/home/u/repo"),
    ] {
        assert_eq!(parse(text).commands().last().unwrap().dir(), dir, "{text}");
    }
}

#[test]
fn paths_are_relative_to_the_innermost_root() {
    let place = Place { roots: vec!["/w/".into(), "/w/trees/a".into()], ..place() };
    for (path, relative) in [
        ("/w", Some(".")),
        ("/w/trees/ab", Some("trees/ab")),
        ("/w/trees/a", Some(".")),
        ("/w/trees/a/src/b", Some("src/b")),
        ("/work", None),
        ("/", None),
    ] {
        assert_eq!(place.relative(path), relative, "{path}");
    }
    let everything = Place { roots: vec!["/".into()], ..place };
    assert_eq!(["/", "/a"].map(|path| everything.relative(path)), [Some("."), Some("a")]);
}

#[test]
fn paths_resolve_as_text() {
    for (path, resolved) in [
        ("a/./b//c/", "/home/u/repo/a/b/c"),
        ("../../../../a", "/a"),
        ("/", "/"),
        ("~", "/home/u"),
        ("~/a", "/home/u/a"),
        ("~a", "/home/u/repo/~a"),
    ] {
        assert_eq!(place().resolve(path), resolved);
    }
}
