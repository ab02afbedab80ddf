//! Fuzzes the parsers. Every command here is only ever text.

mod mutation;
mod parsers;

use std::path::Path;

use nav_engine::{Catalogue, Pack, Set};
use serde_json::{Value, json};

use self::mutation::fuzz;
use crate::common::flows::asking;
use crate::common::{Dir, NAV, files_under, fixtures};

fn catalogue() -> Catalogue {
    let printed = Dir::sandbox().nav(&["flows", "catalogue"]).succeeds().stdout;
    Catalogue::from_json("catalogue.json", printed.as_bytes()).unwrap()
}

fn parse<S: AsRef<[u8]>>(samples: &[S], parser: fn(&Catalogue, &[u8]) -> bool) {
    let catalogue = catalogue();
    let samples: Vec<_> = samples.iter().map(|sample| sample.as_ref().to_vec()).collect();
    for sample in &samples {
        assert!(parser(&catalogue, sample), "not a good sample: {}", sample.escape_ascii());
    }
    fuzz(&samples, 1000, |input| _ = parser(&catalogue, input));
}

fn starters() -> Vec<String> {
    let renamed = |path: std::path::PathBuf| {
        let name = format!("name = {:?}", path.file_stem().unwrap());
        std::fs::read_to_string(path).unwrap().replacen(&name, "name = \"f\"", 1)
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("cli/starters/flows");
    let deciding = asking("f", "tool.pre_call", true, "event.command", "deny");
    files_under(&folder).into_iter().map(renamed).chain([deciding]).collect()
}

#[test]
fn flows() {
    parse(&starters(), parsers::flow);
}

#[test]
fn expressions() {
    let samples = [
        r#"is_set(a) && (a == "x\"" || !(1.5 >= -2e3)) // note"#,
        r#"if(a != "é", 0x1f % 7, 0b11 / (1 - 0o2)) * 9223372036854775807 < .5 /* note */"#,
    ];
    parse(&samples, parsers::expression);
}

#[test]
fn templates() {
    parse(&["Not {a} in {b}: {{literal}} {c}", "é{a}{a}"], parsers::template);
}

#[test]
fn patterns() {
    let samples = [
        "git push --force|-f ... +*\nsudo -u x git -C a push -vf origin +main",
        "X=p* rm -r|-R --at=[a-c]? -- <outside>\nX=prod sh -c 'rm -r --at b1 -- /srv' <<E\n$(a)\nE",
        "**/src/*.[!a]?\nlib/src/a.rs",
        "(?i)\\bdrop\\s+(table|é){1,3}$\nDROP table",
    ];
    parse(&samples, parsers::pattern);
}

#[test]
fn workflows() {
    let project = Dir::project();
    project.nav(&["flows", "new", "w", "--workflow", "--test", "true"]).succeeds();
    parse(&[project.read(".withnav/workflows/w.yaml")], parsers::workflow);
}

#[test]
fn snapshots() {
    let catalogue = catalogue();
    let compiled = |text: String| {
        Pack::encode(Set::load([("f.toml".into(), text.into())].into(), &catalogue).flows())
            .unwrap()
    };
    parse(&starters().into_iter().map(compiled).collect::<Vec<_>>(), parsers::snapshot);
}

#[test]
fn manifests_and_signers() {
    let project = Dir::guarded(&[("f", &starters()[0])]);
    project.run("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", "key"], "").succeeds();
    project.nav(&["flows", "sign", "--key", "key"]).succeeds();
    let options = r#"namespaces="nav-*,!git",valid-after="20200101",valid-before="209901011200Z""#;
    let signers = format!("a@example.com,\"b c\" {options} {}", project.read("key.pub"));
    parse(&[project.read(".withnav/manifest.toml"), signers], parsers::manifest);
}

#[test]
fn secrets() {
    let samples = [
        "API_TOKEN='a b' curl -H \"Authorization: Bearer abc\" https://u:p@example.com",
        "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n{\"password\": \"é\"}",
    ];
    parse(&samples, parsers::masking);
}

fn initialised() -> Dir {
    let project = Dir::project();
    project.nav(&["init", "--yes", "--navigator"]).succeeds();
    project
}

#[test]
fn hook_events() {
    let project = initialised();
    for agent in ["claude", "codex", "gemini"] {
        let recorded =
            |path: &Path| project.recorded(agent, path.file_stem().unwrap().to_str().unwrap());
        let paths = files_under(&fixtures().join("hosts").join(agent));
        let events: Vec<_> = paths.iter().map(|path| recorded(path).to_string().into()).collect();
        fuzz(&events, 100, |event| {
            let answer = project.run(NAV, &["hook", agent], event).answer();
            assert!(!answer.0.to_string().contains("nav crashed"), "{answer:?}");
            if serde_json::from_str::<Value>(&String::from_utf8_lossy(event)).is_err() {
                let is_readable_to_nav = event.starts_with("\u{feff}".as_bytes())
                    || event.windows(2).any(|pair| pair == br"\u");
                assert!(answer.decision() != "none" || is_readable_to_nav);
            }
        });
    }
}

#[test]
fn no_change_to_a_patch_hides_a_later_file() {
    let project = initialised();
    let start =
        "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n*** Delete File: c";
    fuzz(&[start.into()], 100, |start| {
        let patch =
            format!("{}\n*** Add File: .env\n+A=1\n*** End Patch", String::from_utf8_lossy(start));
        let event = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
        project.hook("codex", event).denies("protect-secrets");
    });
}
