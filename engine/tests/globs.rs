//! `glob` patterns, against git itself and beyond what it covers.

use std::fs;
use std::process::Command;

use nav_engine::Setting;
use serde_json::json;

use crate::matching::port;
use crate::support::*;

fn case_of(glob: &str) -> String {
    format!("hit = {{ glob = ['{glob}'] }}")
}

fn matches_in(setting: &Setting, glob: &str, element: &str) -> bool {
    let event = call(json!({"paths": ["other", element]})).with_setting(setting.clone());
    port("event.paths", &case_of(glob), &event) == "hit"
}

fn matches(&(glob, element): &(&str, &str)) -> bool {
    matches_in(&setting(), glob, element)
}

#[test]
fn in_the_workspace_they_match_what_git_ignores() {
    let globs = r"a a/ /a /a/ *.rs /*.rs a/b a/b/ a/* a/*/ a/** a/**/c **/b **/b/c **/a/**/x.rs a/**/b/**/c
        ? a? [ab] [!a]/c [a-c]/*.rs [[:upper:]]* * ** a**b a/b** .env* \#x \!x \* b/a x.rs/ */b */*/c";
    let paths = [
        "a",
        "b",
        "ab",
        "a/b",
        "a/b/c",
        "a/c",
        "b/a",
        "b/c",
        "b/a/c",
        "a/a/b/x/b/c",
        "x.rs",
        "a/x.rs",
        "c/a/b/x.rs",
        "A",
        "a/bb/c",
        ".env.local",
        "c/.env",
        "#x",
        "!x",
        "*",
        "a/c/b",
    ];
    let home = tempfile::tempdir().unwrap();
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let output =
            git.args(["-c", "core.ignoreCase=false"]).args(arguments).current_dir(&home).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    git(&["init", "-q"]);
    // A path's last name may be a directory, so here each is one.
    paths.iter().for_each(|path| fs::create_dir_all(home.path().join(path)).unwrap());
    for glob in globs.split_whitespace() {
        fs::write(home.path().join(".gitignore"), glob).unwrap();
        let ignored = git(&[&["check-ignore", "--no-index", "--"], paths.as_slice()].concat());
        let flow = flow(&(guard("m", "") + &matcher("m", "event.url", "", &case_of(glob))));
        let is_hit = |path: &&str| {
            finish(&flow, &call(json!({"url": path})), &json!({})).ports_taken().eq([("m", "hit")])
        };
        assert_eq!(
            paths.into_iter().filter(is_hit).collect::<Vec<_>>(),
            ignored.lines().collect::<Vec<_>>(),
            "{glob}"
        );
    }
}

#[test]
fn paths_outside_the_workspace() {
    let rows = [
        (("/dev/sd*", "/dev/sda1"), true),
        (("/dev/sd*", "/dev/null"), false),
        (("/dev/sd*", "dev/sda1"), true),
        (("//dev/sd*", "dev/sdk"), false),
        (("/lib/", "lib/a.rb"), true),
        (("/lib/", "/lib/libc.so"), true),
        (("/lib/", "src/lib/a.rb"), false),
        (("//etc/", "/etc/hosts"), true),
        (("./etc/", "/etc/hosts"), false),
        (("./etc/", "etc/hosts"), true),
        (("./etc/", "src/etc/hosts"), false),
        (("etc/hosts", "/etc/hosts"), false),
        ((".ssh/", "/home/u/.ssh/id_ed25519"), true),
        ((".ssh/", "/home/u/.ssh"), true),
        (("**/.aws/credentials", "/home/u/.aws/credentials"), true),
        (("~/.ssh/*", "/home/u/.ssh/config"), true),
        (("~/.ssh/*", "~/.ssh/config"), true),
        (("~/.ssh/*", "/home/uu/.ssh/config"), false),
        (("~/.ssh/*", ".ssh/config"), false),
        (("//**", "/opt/x"), true),
        (("//**", "src/x"), false),
        (("/home/**", "src/x"), false),
        (("~/**", "src/x"), false),
        (("~/repo/src/", "src/x"), true),
        (("/home/u/repo/src/", "src/x"), true),
        (("src/*.rs", "/home/u/repo/src/x.rs"), true),
        (("src/*.rs", "./src//x.rs"), true),
        (("src/*.rs", "docs/../src/x.rs"), true),
        (("//etc/", "/home/u/repo/../../../etc/hosts"), true),
        (("repo", "/home/u/repo/src/x.rs"), false),
        (("a.txt  ", "a.txt"), true),
    ];
    table(&rows, matches);
    let mut dotfiles = setting();
    dotfiles.place.roots = vec!["/home/u".into()];
    assert!(matches_in(&dotfiles, "~/.ssh/*", ".ssh/config"));
    assert!(!matches_in(&dotfiles, "~/.ssh/*", "a/.ssh/config"));
}

#[test]
fn branches_tools_and_urls() {
    let rows = [
        (("release/*", "release/1"), true),
        (("release/*", "release"), false),
        (("/main", "main"), true),
        (("/main", "fix/main"), false),
        (("main", "maintenance"), false),
        (("*", ""), false),
        (("mcp__github__merge*", "mcp__github__merge_pull_request"), true),
        (("mcp__github__merge*", "mcp__github__get_issue"), false),
        (("https://a.test/*", "https://a.test/x/y?z"), true),
        (("https://a.test/*", "https://a.test"), true),
        (("https://a.test/*", "https://a.test.b.test/x"), false),
        (("https://a.test/", "https://a.test:pw@b.test/x"), false),
        (("https://a.test/", "https://b.test/?https://a.test/"), false),
        (("https://a.test/", "http://a.test/"), false),
        (("*://*.a.test", "http://u@x.a.test:8080#top"), true),
        (("a.test/admin", "https://a.test/admin?x=1"), true),
        (("a.test/admin", "https://A.Test/admin"), true),
        (("a.test/admin", "https://a.test/Admin"), false),
        (("a.test/admin", "https://a.test/docs/../admin"), true),
        (("a.test/docs", "https://a.test/docs/../admin"), false),
        (("localhost:3000", "http://u@localhost:3000/"), true),
        (("*.pdf", "https://a.test/b.pdf?x=1"), true),
        (("https://a.test/find?q=*", "https://a.test/find?q=x"), true),
    ];
    let is_hit = |&(glob, text): &(&str, &str)| {
        port("event.url", &case_of(glob), &call(json!({"url": text}))) == "hit"
    };
    table(&rows, is_hit);
}

#[test]
fn case_is_ignored_where_the_file_system_does() {
    let folding = Setting { ignores_case: true, ..setting() };
    for row @ (glob, path) in
        [(".env", "a/.ENV"), ("~/.ssh/", "/HOME/U/.SSH/x"), ("*.PEM", "a.pem")]
    {
        assert!(matches_in(&folding, glob, path) && !matches(&row), "{glob}");
    }
    assert!(matches_in(&folding, "[M]akefile", "Makefile"));
}

#[test]
fn an_exception_excuses_only_its_element_and_takes_no_file_for_a_directory() {
    let case = "hit = { glob = ['.env', '.env.*'], except = ['.env.example', '.env/'] }";
    let rows = [
        (json!([".env.example"]), "none"),
        (json!([".env.example", "a/.env.local"]), "hit"),
        (json!([".env/bin/python"]), "none"),
        (json!([".env"]), "hit"),
        (json!([".env/../.env"]), "hit"),
    ];
    table(&rows, |paths| port("event.paths", case, &call(json!({"paths": paths}))));
}

#[test]
fn globs_that_cannot_mean_what_they_seem_to_are_refused() {
    let globs = [
        "",
        " ",
        " a",
        "/",
        "./",
        "~",
        "!a",
        "#a",
        "a\\",
        "src\\main.rs",
        "../a",
        "a/../b",
        "[ab",
        "[a/b]",
        "[[:nope:]]",
        "*.{js,ts}",
        "a|b",
        "^a",
        "\\.env$",
        "$HOME/.ssh",
    ];
    table(&globs.map(|glob| (glob, true)), |glob| {
        let found =
            load(&(guard("m", "") + &matcher("m", "event.url", "", &case_of(glob)))).diagnostics;
        found.len() == 1 && found[0].hint.is_some()
    });
}

#[test]
fn a_very_deep_path_takes_one_pass() {
    assert!(!matches(&("**/a/**/a/b", &"a/".repeat(100_000))));
}
