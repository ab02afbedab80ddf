//! The Studio's server, without a browser. `cli/studio/tests` drives the page.

mod client;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use self::client::{Response, Studio};
use crate::common::flows::{asking, guard};
use crate::common::{Dir, eventually, files_under};

const FILE: &str = ".withnav/flows/g.toml";

impl Studio {
    #[track_caller]
    fn refuses(&self, name: &str, request: Value, why: &str) -> Value {
        let Response { status, body, .. } = self.call(name, request);
        assert!(
            status >= 400 && body["message"].as_str().unwrap().contains(why),
            "{status} {body}"
        );
        body
    }

    /// The flow as `copy`, `rename` and `delete` name it.
    fn seen(&self, flow: Value) -> Value {
        json!({"revision": self.ok("open", flow.clone())["revision"], "flow": flow})
    }

    /// A request to save `g` with one piece of its text replaced.
    fn edit(&self, from: &str, to: &str) -> Value {
        let opened = self.ok("open", workspace("g"));
        let text = opened["text"].as_str().unwrap().replace(from, to);
        json!({"draft": {"flow": workspace("g"), "text": text}, "revision": opened["revision"]})
    }

    fn trust(&self) -> Value {
        self.ok("overview", json!({}))["status"]["trust"].take()
    }
}

fn workspace(name: &str) -> Value {
    json!({"loc": "workspace", "name": name})
}

fn global(name: &str) -> Value {
    json!({"loc": "global", "name": name})
}

fn flow(name: &str) -> String {
    guard(name, "make deploy", "deny", "first note")
}

fn guarded() -> (Dir, Studio) {
    let project = Dir::guarded(&[("g", &flow("g"))]);
    let studio = Studio::start(&project);
    (project, studio)
}

fn with_template(name: &str) -> String {
    asking("g", "turn.end", false, "event.text", "log")
        .replace("threshold", &format!("state_template = \"{name}\"\nthreshold"))
}

#[test]
fn every_call_needs_this_launchs_token_and_the_studios_own_host_and_origin() {
    let (project, studio) = guarded();
    assert!(studio.host.starts_with("127.0.0.1:"));
    let ([host, token], port) = (studio.credentials(), &studio.host["127.0.0.1".len()..]);
    let status = |headers: &[&str]| {
        let headers: Vec<_> = headers.iter().map(|header| (*header).to_owned()).collect();
        studio.send("POST /api/overview", &headers, "{}").status
    };
    assert_eq!(status(&[&host, &token]), 200);
    assert_eq!(status(&[&host, &token, &format!("Origin: http://{}", studio.host)]), 200);
    assert_eq!(status(&[&format!("Host: localhost{port}"), &token]), 200);

    let [_, of_another_launch] = Studio::start(&project).credentials();
    for wrong in ["X: y", "Authorization: Bearer ", &token[..token.len() - 1], &of_another_launch] {
        assert_eq!(status(&[&host, wrong]), 401, "{wrong}");
    }
    for name in ["rebound.example", "127.0.0.1.rebound.example", "localhost.example"] {
        assert_eq!(status(&[&format!("Host: {name}{port}"), &token]), 403, "{name}");
    }
    for origin in ["null", "http://other.example", "http://127.0.0.1:1"] {
        assert_eq!(status(&[&host, &token, &format!("Origin: {origin}")]), 403, "{origin}");
    }
    let in_query = format!("POST /api/overview?token={}", studio.token);
    assert_eq!(studio.send(&in_query, &[host], "{}").status, 401);
    assert_eq!(studio.send("GET /", &[format!("Host: rebound.example{port}")], "").status, 403);
}

#[test]
fn the_page_comes_with_a_strict_policy_and_a_fresh_nonce() {
    let (_project, studio) = guarded();
    let policy = || {
        let page = studio.send("GET /", &studio.credentials()[..1], "");
        assert_eq!(page.status, 200);
        let mut lines = page.head.lines();
        lines.find_map(|line| line.strip_prefix("content-security-policy: ")).unwrap().to_owned()
    };
    assert!(
        policy().starts_with("default-src 'none'; script-src 'self';")
            && !policy().contains("unsafe")
    );
    assert_ne!(policy(), policy());
}

#[test]
fn a_port_that_is_taken_is_named() {
    let (project, studio) = guarded();
    let port = studio.host.rsplit(':').next().unwrap();
    let second = project.nav(&["studio", "--no-open", "--port", port]);
    assert!(
        second.stderr.contains(&format!("cannot listen on {}", studio.host)),
        "{}",
        second.stderr
    );
}

#[test]
fn the_opener_gets_a_private_file_instead_of_the_token() {
    let project = Dir::project();
    project
        .write("opener", "#!/bin/sh\necho \"$@\" > arguments.tmp && mv arguments.tmp arguments\n");
    fs::set_permissions(project.path.join("opener"), fs::Permissions::from_mode(0o755)).unwrap();
    let studio = Studio::with(&project.with_variable("BROWSER", project.path.join("opener")), &[]);
    let arguments =
        eventually("the opener runs", || fs::read_to_string(project.path.join("arguments")).ok());
    let page = arguments.trim();
    assert!(
        !page.contains(&studio.token) && fs::read_to_string(page).unwrap().contains(&studio.token)
    );
    assert_eq!(fs::metadata(page).unwrap().permissions().mode() & 0o777, 0o600);
    studio.trust();
    assert!(!fs::exists(page).unwrap());
}

#[test]
fn a_save_keeps_trust_and_only_a_reload_changes_what_runs() {
    let (project, studio) = guarded();
    studio.ok("save", studio.edit("make deploy", "make release"));
    assert_eq!(studio.trust(), "trusted");
    project.bash("make deploy").denies("first note");
    assert_eq!(studio.ok("reload", json!({}))["succeeded"], true);
    project.bash("make release").denies("first note");
    project.bash("make deploy").is_silent();
}

#[test]
fn a_save_does_not_vouch_for_anything_else_on_disk() {
    let (project, studio) = guarded();
    let edit = studio.edit("first", "second");
    project.flow("pulled", &flow("pulled"));
    studio.ok("save", edit);
    assert_eq!(studio.trust(), "untrusted");
    assert_eq!(studio.ok("reload", json!({}))["succeeded"], false);

    project.activate();
    project.write(".withnav/flows/unseen.md", "{{it}}");
    let mut edit = studio.edit("", "");
    edit["draft"]["text"] = with_template("unseen.md").into();
    studio.ok("save", edit);
    assert_eq!(studio.trust(), "untrusted");

    project.activate();
    let mut edit = studio.edit("", "");
    edit["draft"]["text"] = flow("g").into();
    studio.ok("save", edit);
    assert_eq!(studio.trust(), "trusted");
}

#[test]
fn trust_approves_exactly_the_digest_shown_and_does_not_reload() {
    let project = Dir::project();
    let studio = Studio::start(&project);
    studio.ok("create", json!({"flow": workspace("first"), "on": "turn.end"}));
    assert_eq!(studio.trust(), "untrusted");
    let shown = studio.ok("review", json!({}))["digest"].take();
    project.flow("g", &(flow("g") + "# \u{202e}\n"));
    studio.refuses("trust", json!({"digest": shown}), "changed while");
    assert_eq!(studio.trust(), "untrusted");

    let review = studio.ok("review", json!({}));
    assert!(review["lines"].as_array().unwrap().contains(&json!("+# \\u202e")));
    studio.ok("trust", json!({"digest": review["digest"]}));
    assert_eq!(studio.trust(), "trusted");
    project.bash("make deploy").is_silent();
}

#[test]
fn an_untrusted_flow_is_edited_but_not_sampled_replayed_or_made_global() {
    let (project, studio) = guarded();
    let draft = studio.edit("", "")["draft"].take();
    let payload = json!({"tool": "bash", "args": {"command": "make deploy"}, "call_id": "c"});
    let sample = json!({"draft": draft, "payload": payload.to_string()});
    let record = studio.ok("sample", sample.clone())["record"].take();
    assert_eq!(record["actions"][0]["action"], "deny");
    assert_eq!(record["application"]["status"], "not_applied");
    let replay = json!({"draft": draft, "run_id": record["run_id"]});
    assert_eq!(studio.ok("replay", replay.clone())["outcome"]["actions"], record["actions"]);

    project.flow("pulled", &flow("pulled"));
    studio.refuses("sample", sample, "not trusted");
    studio.refuses("replay", replay, "not trusted");
    let copy = json!({"from": studio.seen(workspace("pulled")), "to": global("mine")});
    studio.refuses("copy", copy.clone(), "trust this workspace");
    studio.ok("save", studio.edit("first", "second"));
    project.activate();
    studio.ok("copy", copy);
}

#[test]
fn every_action_is_described() {
    let (_project, studio) = guarded();
    let overview = studio.ok("overview", json!({}));
    assert_eq!(overview["meanings"]["start_loop"], "On a prompt: starts a loop");
    for action in overview["catalogue"]["actions"].as_array().unwrap() {
        let meaning = &overview["meanings"][action["name"].as_str().unwrap()];
        assert_ne!(meaning.as_str().unwrap(), "", "{action}");
    }
}

#[test]
fn a_sample_comes_from_the_main_agent() {
    let (_project, studio) = guarded();
    let payload = json!({"tool": "bash", "args": {"command": "make deploy"}, "call_id": "c"});
    for (agent, status) in [("main", "success"), ("plan", "skipped")] {
        let header = format!(
            "[flow]\nwhen = 'agent == \"{agent}\"'\ninputs = {{ agent = \"session.agent\" }}"
        );
        let draft = studio.edit("[flow]", &header)["draft"].take();
        let sample = json!({"draft": draft, "payload": payload.to_string()});
        assert_eq!(studio.ok("sample", sample)["record"]["status"], status);
    }
}

#[test]
fn a_conflict_shows_both_versions_and_loses_neither() {
    let (project, studio) = guarded();
    let mut save = studio.edit("first", "my");
    let theirs = flow("g").replace("first", "their");
    project.flow("g", &theirs);
    let conflict = studio.refuses("save", save.clone(), "changed on disk")["conflict"].take();
    let side = |name: &str| -> String {
        conflict["stretches"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it[name].as_str().unwrap())
            .collect()
    };
    assert_eq!(
        (side("disk"), json!(side("draft"))),
        (theirs.clone(), save["draft"]["text"].clone())
    );
    assert_eq!(project.read(FILE), theirs);

    (save["revision"], save["overwrite"]) = (conflict["revision"].clone(), true.into());
    let kept = studio.ok("save", save)["kept"].take();
    assert_eq!(project.read(kept.as_str().unwrap()), theirs);
    assert!(project.read(FILE).contains("my note"));
    assert_eq!(studio.trust(), "untrusted");
}

#[test]
fn a_file_keeps_its_mark_line_ends_and_mode() {
    let (project, studio) = guarded();
    let stored = format!("\u{feff}{}", flow("g").replace('\n', "\r\n").replacen("\r\n", "\n", 1));
    project.write(FILE, &stored);
    fs::set_permissions(project.path.join(FILE), fs::Permissions::from_mode(0o640)).unwrap();
    studio.ok("save", studio.edit("", ""));
    assert_eq!(project.read(FILE), stored);
    studio.ok("save", studio.edit("first", "second"));
    assert_eq!(project.read(FILE), stored.replace("first", "second"));
    assert_eq!(fs::metadata(project.path.join(FILE)).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(studio.trust(), "trusted");
}

#[test]
fn nothing_invalid_is_written_and_nothing_outside_the_flow_folders() {
    let (project, studio) = guarded();
    let before = files_under(&project.path);
    studio.refuses("save", studio.edit("deny", "destroy"), "not valid");
    for name in ["../outside", "/outside", "a/b", "", "Upper", "protect-nav", "g"] {
        let create = json!({"flow": workspace(name), "on": "turn.end"});
        assert_eq!(studio.call("create", create).status, 422, "{name}");
        let save = json!({"draft": {"flow": workspace(name), "text": flow(name) + "\n"}});
        assert!(studio.call("save", save).status >= 400, "{name}");
    }
    let built_in = json!({"loc": "builtin", "name": "protect-nav"});
    studio.refuses("delete", studio.seen(built_in), "read-only");
    assert_eq!((files_under(&project.path), project.read(FILE)), (before, flow("g")));
    assert_eq!(studio.send("POST /api/save", &studio.credentials(), "{").status, 400);
}

#[test]
fn a_save_follows_no_symlink() {
    let (project, studio) = guarded();
    let (save, elsewhere) = (studio.edit("first", "second"), project.cd("../elsewhere"));
    elsewhere.write("flows/g.toml", flow("g"));
    let links = [(FILE, "flows/g.toml"), (".withnav/flows", "flows"), (".withnav", "")];
    for (number, (link, target)) in links.into_iter().enumerate() {
        fs::rename(project.path.join(link), project.path.join(format!("aside-{number}"))).unwrap();
        symlink(elsewhere.path.join(target), project.path.join(link)).unwrap();
        studio.refuses("save", save.clone(), "symlink");
    }

    symlink(elsewhere.path.join("flows/g.toml"), project.config().cd("flows").path.join("g.toml"))
        .unwrap();
    let opened = studio.ok("open", global("g"));
    assert!(opened["read_only"]["message"].as_str().unwrap().contains("symlink"));
    let draft = json!({"flow": global("g"), "text": save["draft"]["text"]});
    studio.refuses("save", json!({"draft": draft, "revision": opened["revision"]}), "symlink");
    assert_eq!(elsewhere.read("flows/g.toml"), flow("g"));
}

#[test]
fn copies_carry_their_templates_and_renaming_or_deleting_keeps_trust() {
    let project = Dir::project();
    project.write(".withnav/flows/state.md", "{{it}}");
    project.flow("g", &with_template("state.md"));
    project.activate();
    let studio = Studio::start(&project);
    studio.ok("copy", json!({"from": studio.seen(workspace("g")), "to": global("mine")}));
    assert_eq!(project.config().read("flows/state.md"), "{{it}}");

    studio.ok("rename", json!({"from": studio.seen(workspace("g")), "name": "h"}));
    assert!(!project.path.join(FILE).exists());
    assert_eq!(studio.trust(), "trusted");
    project.nav(&["flows", "validate"]).succeeds();

    let text = project.read(".withnav/flows/h.toml");
    studio.refuses(
        "delete",
        json!({"flow": workspace("h"), "revision": "older"}),
        "changed on disk",
    );
    let kept = studio.ok("delete", studio.seen(workspace("h")))["kept"].take();
    assert_eq!(project.read(kept.as_str().unwrap()), text);
    assert_eq!(studio.trust(), "trusted");
}
