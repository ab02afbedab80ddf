//! InstinctFlow's own flows and catalogue.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use serde_json::{Value, json};

use crate::common::{Dir, NAV, Output, Provider, Reply, files_under};
use crate::{read, sample};

#[test]
fn its_flows_validate_in_a_read_only_directory_with_no_home_and_no_git() {
    const STRANGER: u32 = 54_321;
    let sandbox = Dir::sandbox();
    for (source, names) in
        [("guide", &["message-test", "guard-mutations"][..]), ("withnav", &["guard-mutations"])]
    {
        let folder = sandbox.cd(source);
        folder.write("catalogue.json", read(&format!("{source}/catalogue.json")));
        names.iter().for_each(|name| {
            folder.write(format!("{name}.toml"), read(&format!("{source}/{name}.toml")))
        });
        let (nav, before) = (sandbox.path.join("nav"), files_under(&folder.path));
        sandbox.run("cp", &[NAV, "nav"], "").succeeds();
        std::fs::set_permissions(&sandbox.path, PermissionsExt::from_mode(0o755)).unwrap();
        std::fs::set_permissions(&folder.path, PermissionsExt::from_mode(0o555)).unwrap();
        let mut command = folder.command(nav);
        command.env_clear().args(["flows", "validate", ".", "--catalogue", "catalogue.json"]);
        // Nothing is read-only to root, and root has a home.
        if folder.run("id", &["-u"], "").stdout.trim() == "0" {
            command.uid(STRANGER).gid(STRANGER);
        }
        Output::new(&[source], command.output().unwrap())
            .succeeds()
            .prints(&format!("{} flow", names.len()));
        assert_eq!(files_under(&folder.path), before);
        std::fs::set_permissions(&folder.path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    sandbox.nav(&["flows", "validate", sample("guide").to_str().unwrap()]).succeeds();
}

#[test]
fn our_catalogue_holds_all_of_its_catalogue() {
    /// Lists may be in another order, and longer.
    fn holds(ours: &Value, theirs: &Value) -> bool {
        match (ours, theirs) {
            (Value::Array(ours), Value::Array(theirs)) => {
                theirs.iter().all(|item| ours.iter().any(|own| holds(own, item)))
            }
            (_, Value::Object(theirs)) => theirs
                .iter()
                .all(|(key, value)| key == "sample_payload" || holds(&ours[key], value)),
            _ => ours == theirs,
        }
    }
    let ours = Dir::sandbox().nav(&["flows", "catalogue"]).succeeds().json();
    let theirs = serde_json::from_str(&read("guide/catalogue.json")).unwrap();
    assert!(holds(&ours, &theirs));
    assert!(!holds(&theirs, &ours));
}

fn guard_mutations() -> Dir {
    Dir::guarded(&[("guard-mutations", &read("guide/guard-mutations.toml"))])
}

#[test]
fn guard_mutations_takes_every_path() {
    let project = guard_mutations();
    let refusal = "Change not requested, or destructive reach too broad.";
    // The effect, the second answer, the mode, and what the agent is told.
    let paths = [
        ("read_only", 0.0, "default", "none", ""),
        ("local_change", 0.75, "default", "none", ""),
        ("local_change", 0.7, "default", "ask", "Review local_change; requested confidence: 0.7."),
        ("local_change", 0.7, "plan", "deny", refusal),
        ("local_change", 0.5, "default", "deny", refusal),
        ("network", 0.9, "default", "none", ""),
        ("network", 0.89, "default", "ask", "Review network; requested confidence: —."),
        ("destructive", 2.0, "default", "deny", refusal),
        ("destructive", 1.99, "default", "ask", "Review destructive; requested confidence: —."),
    ];
    project.prompt("tidy up").is_silent();
    for (effect, second, mode, decision, reason) in paths {
        let provider = Provider::start(&project, move |seen| {
            seen.answer(|id| if id == "effect" { json!(effect) } else { json!(second) })
        });
        let call = json!({"hook_event_name": "PreToolUse", "permission_mode": mode, "tool_name": "Bash", "tool_input": {"command": "x"}});
        let answer = project.hook("claude", call);
        assert!(
            answer.decision() == decision && answer.reason().contains(reason),
            "{effect} {second}: {answer:?}"
        );
        let states: Vec<_> = provider.seen().iter().map(|seen| seen.state().to_owned()).collect();
        let args = r#"args = {"command":"x"}"#;
        let second = match effect {
            "read_only" => None,
            "local_change" => Some(format!("{args}\nintent = <absent>\nlast_driver = \"tidy up\"")),
            "network" => Some(args.to_owned()),
            _ => Some(format!(
                "{args}\ndirty = [\".withnav/flows/guard-mutations.toml\"]\nroot = {}",
                json!(project.path)
            )),
        };
        assert_eq!(states[1..], *second.as_slice());
    }
    let provider = Provider::start(&project, |_| Reply::Never);
    project.call("Read", json!({"file_path": "a"})).is_silent();
    assert!(provider.seen().is_empty());
}

#[test]
fn guard_mutations_takes_every_fallback() {
    type Case = (fn() -> Reply, &'static str, &'static str);
    let cases: [Case; 4] = [
        (|| Reply::Never, "none", ""),
        (|| Reply::status(400, ""), "ask", "Instinct unavailable"),
        (|| Reply::status(200, "{}"), "ask", "Invalid instinct answer"),
        (
            || Reply::status(200, " ".repeat(300_000)),
            "ask",
            "Flow failed: the provider's reply is too large",
        ),
    ];
    let project = guard_mutations();
    for (reply, decision, reason) in cases {
        let provider = Provider::start(&project, move |_| reply());
        let answer = project.bash("x");
        assert!(answer.decision() == decision && answer.reason().contains(reason), "{answer:?}");
        assert_eq!(provider.seen().len(), 1);
    }
}
