use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use super::client::{Editor, configure, range, remarking};
use super::runs;
use crate::common::flows::{always, asking};
use crate::common::{Dir, Provider, Reply, Seen, eventually};

const NEVER: u64 = (1 << 62) - 1;

fn hearing(trigger: &str, reference: &str) -> Dir {
    let project = Dir::guarded(&[("say", &remarking("say", trigger, reference))]);
    project.config().write("config.toml", "");
    project
}

#[track_caller]
fn remark(editor: &mut Editor, path: &str) -> Value {
    editor.diagnostics(path).remove(0)
}

/// Ends the server, and gives the payload of each run.
fn payloads(project: &Dir, editor: Editor) -> Vec<Value> {
    editor.quit();
    runs(project).iter().map(|run| run["event"]["payload"].clone()).collect()
}

#[test]
fn a_save_carries_the_change_since_the_last_and_leaves_absent_what_was_not_sent() {
    let project = hearing("save", "editor.cursor");
    let mut editor = Editor::start(&project);
    editor.save_with("src/a.rs", "use std::io;");
    let first = json!({"range": range([0, 0, 0, 12]), "severity": 3, "source": "nav", "code": "say", "message": "—"});
    assert_eq!(remark(&mut editor, "src/a.rs"), first);
    editor.edit("src/a.rs", [1, 3, 1, 7], "run");
    editor.save("src/a.rs");
    let uri = editor.uri("src/a.rs");
    let payloads = payloads(&project, editor);
    let payload = |version: u32| payloads.iter().find(|it| it["version"] == version).unwrap();
    let diff = "@@ -1 +1,2 @@\n+use std::io;\n fn main() {}\n";
    let expected = json!({
        "uri": uri, "language_id": "rust", "version": 2, "diff": diff, "changed_lines": 1,
        "template_file": "src/a.rs", "template_language": "rust", "template_diff": diff,
        "template_context": "   1| use std::io;\n   2| fn main() {}\n", "template_intent": "",
        "template_diagnostics": "", "template_live_state": "", "template_conversation": "",
        "since_last_remark_ms": NEVER, "since_last_wake_ms": NEVER,
        "called_for_help": false, "has_intent": false, "has_conversation": false,
    });
    assert_eq!(payload(2), &expected);
    assert_eq!(payload(3)["diff"], "@@ -1,2 +1,2 @@\n use std::io;\n-fn main() {}\n+fn run() {}\n");
    assert!(payload(3)["since_last_remark_ms"].as_u64().unwrap() < NEVER);
}

#[test]
fn a_remark_moves_with_its_lines_and_clears_when_they_change() {
    let mut editor = Editor::start(&hearing("save", "session.host"));
    editor.save_with("a.rs", "fn é() {}");
    assert_eq!(remark(&mut editor, "a.rs")["message"], "lsp");
    editor.edit("a.rs", [0, 0, 0, 0], "fn above() {}\r\n");
    assert_eq!(remark(&mut editor, "a.rs")["range"], range([1, 0, 1, 9]));
    editor.edit("a.rs", [1, 9, 1, 9], "\nfn below() {}");
    editor.change("a.rs", json!({"text": "1\n2\nfn é() {}\n3\n"}));
    assert_eq!(remark(&mut editor, "a.rs")["range"], range([2, 0, 2, 9]));
    editor.edit("a.rs", [2, 9, 2, 9], " ");
    assert!(editor.diagnostics("a.rs").is_empty());
}

#[test]
fn a_pause_raises_idle_unless_the_buffer_is_the_file_on_disk() {
    let project = hearing("idle", "event.idle_ms");
    configure(&project, "idle_ms = 20");
    project.write("pulled.rs", "new\n");
    let mut editor = Editor::start(&project);
    for path in ["pulled.rs", "typed.rs"] {
        editor.open(path, "old\n");
        editor.change(path, json!({"text": "new\n"}));
    }
    assert_eq!(remark(&mut editor, "typed.rs")["message"], "20");
    assert_eq!(payloads(&project, editor).len(), 1);
}

#[test]
fn the_notification_gives_the_cursor_the_selection_and_the_diagnostics() {
    let flows =
        [("cursor", "editor.cursor"), ("files", "editor.open_files"), ("text", "editor.selection")];
    let project = Dir::project();
    flows.iter().for_each(|(name, it)| project.flow(name, &remarking(name, "diagnostics", it)));
    project.write(".gitignore", ".env\n");
    project.activate();
    let mut editor = Editor::start(&project);
    ["a.rs", "b.rs", ".env"].iter().for_each(|path| editor.open(path, "one\ntwo\n"));
    let (uri, error) = (
        editor.uri("a.rs"),
        json!({"message": "bad", "severity": 1, "range": range([1, 0, 1, 3])}),
    );
    let own = json!({"message": "a remark", "source": "nav", "range": range([0, 0, 0, 1])});
    editor.notify("nav/editorState", json!({"uri": editor.uri("b.rs"), "diagnostics": [own]}));
    let cursor = json!({"line": 1, "character": 2});
    editor.notify("nav/editorState", json!({"uri": uri, "cursor": cursor, "selection": "tw"}));
    editor.notify("nav/editorState", json!({"uri": uri, "diagnostics": [own, error]}));
    let all = editor.take(|message| message["params"]["diagnostics"][2].is_object());
    let said = [0, 1, 2].map(|at| all["params"]["diagnostics"][at]["message"].as_str().unwrap());
    let cursor = json!({"uri": uri, "line": 1, "character": 2}).to_string();
    assert_eq!(said, [&cursor, r#"["a.rs","b.rs"]"#, "tw"]);
    let payloads = payloads(&project, editor);
    assert_eq!(payloads.len(), 3);
    assert_eq!(
        (&payloads[0]["diagnostics"], &payloads[0]["has_errors"]),
        (&json!([error]), &json!(true))
    );
    assert_eq!(payloads[0]["template_diagnostics"], "line 2: error: bad\n");
}

#[test]
fn what_is_masked_in_the_file_is_masked_in_the_selection() {
    let project = hearing("save", "editor.selection");
    let line = "TUlJRXZRSUJBREFOQmdrcWhraUc5dzBC";
    let file = format!(
        "password = \"ZZQhunter2xyz9\"\nlet a = 1;\n\
         -----BEGIN PRIVATE KEY-----\n{line}\n{line}\n-----END PRIVATE KEY-----\n"
    );
    let cases = [
        ("ZZQhunter2xyz9", "<redacted>"),
        ("hunter2", "<redacted>"),
        ("xyz9\"\nlet a", "<redacted>\nlet a"),
        (&format!("{line}\r\n{line}"), "<redacted>\n<redacted>"),
        ("password = \"ZZQhunter2xyz9\"\nlet", "password = \"<redacted>\"\nlet"),
        ("pass\nlet ", "pass\nlet "),
    ];
    let mut editor = Editor::start(&project);
    for (number, (selected, expected)) in cases.iter().enumerate() {
        let path = format!("{number}.rs");
        editor.open(&path, &file);
        editor.notify("nav/editorState", json!({"uri": editor.uri(&path), "selection": selected}));
        editor.save(&path);
        assert_eq!(remark(&mut editor, &path)["message"], *expected);
    }
    let payloads = payloads(&project, editor);
    for (_, expected) in cases {
        let state = format!("Selected:\n{expected}\n");
        assert!(payloads.iter().any(|it| it["template_live_state"] == state), "{state}");
    }
    let records = json!(runs(&project)).to_string();
    assert!(!records.contains("hunter2") && !records.contains(line));
}

#[test]
fn outside_git_no_event_is_raised_for_a_hidden_file() {
    let folder = Dir::sandbox().cd("folder");
    folder.flow("say", &remarking("say", "save", "event.uri"));
    folder.activate();
    folder.repository("clone");
    let mut editor = Editor::start(&folder);
    for path in [".env", "src/.env.local", ".aws/config", "a.rs", "clone/.editorconfig"] {
        editor.save_with(path, "text");
    }
    let mut seen: Vec<_> =
        payloads(&folder, editor).iter().map(|it| it["template_file"].to_string()).collect();
    seen.sort();
    assert_eq!(seen, ["\"a.rs\"", "\"clone/.editorconfig\""]);
}

#[test]
fn conversation_follows_a_turn_in_this_workspace_and_holds_nothing_of_an_ignored_file() {
    let project = hearing("conversation", "conversation.last_driver");
    project.write(".gitignore", ".env\n");
    project.stop("Before the editor started.");
    let mut editor = Editor::start(&project);
    let other = project.repository("../other");
    other.flow("say", &remarking("say", "conversation", "event.text"));
    other.activate();
    other.hook("claude", json!({"hook_event_name": "Stop", "session_id": "elsewhere"}));
    editor.open("a.rs", "fn main() {}\n");
    project.prompt("Use a map");
    project.stop("Agreed.");
    assert_eq!(remark(&mut editor, "a.rs")["message"], "Use a map");
    editor.open(".env", "PRIVATE\n");
    project.stop("Done.");
    assert_eq!(editor.shown(), "nav flow say: Use a map");
    let mut payloads = payloads(&project, editor);
    payloads.retain(|payload| payload.get("has_conversation").is_some());
    let with_text = |text: &str| payloads.iter().find(|it| it["text"] == text).unwrap();
    assert_eq!(payloads.len(), 2);
    assert_eq!(with_text("Agreed.")["template_file"], "a.rs");
    assert!(
        !with_text("Done.").to_string().contains("PRIVATE")
            && with_text("Done.").get("uri").is_none()
    );
}

#[test]
fn no_event_is_raised_for_a_file_that_flows_may_not_see() {
    let project = hearing("save", "event.uri");
    project.write(".gitignore", "*.log\n/build/\n");
    project.write(".git/info/exclude", "mine.rs\n");
    project.repository("nested").write(".gitignore", "inner.rs\n");
    project.repository("build/clone");
    ["tracked.log", "../outside.rs", "a.log"].iter().for_each(|path| project.write(path, ""));
    project.git(&["add", "--force", "tracked.log"]);
    for (target, link) in [("../outside.rs", "out.rs"), ("a.log", "log.rs")] {
        std::os::unix::fs::symlink(target, project.path.join(link)).unwrap();
    }
    let mut editor = Editor::start(&project);
    let hidden = [
        "a.log",
        "build/deep/a.rs",
        "build/clone/a.rs",
        "mine.rs",
        "nested/inner.rs",
        "../outside.rs",
        "../project-2/a.rs",
        "out.rs",
        "log.rs",
        ".git/COMMIT_EDITMSG",
    ];
    hidden
        .iter()
        .chain(&["tracked.log", "nested/a.rs"])
        .for_each(|path| editor.save_with(path, "text"));
    editor.save_with("binary.rs", "\0");
    editor.save_with("huge.rs", &"x".repeat(1 << 20));
    let mut seen: Vec<_> =
        payloads(&project, editor).iter().map(|it| it["template_file"].to_string()).collect();
    seen.sort();
    assert_eq!(seen, ["\"nested/a.rs\"", "\"tracked.log\""]);
}

#[test]
fn a_newer_edit_cancels_the_run_and_nothing_of_it_applies() {
    let project =
        Dir::guarded(&[("tell", &asking("tell", "save", false, "event.diff", "inject_note"))]);
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let provider = Provider::start(&project, move |seen| {
        if seen.number == 0 {
            let _ = held.lock().unwrap().recv();
        }
        seen.answer(|_| json!(0.9))
    });
    project.prompt("Start");
    let mut editor = Editor::start(&project);
    editor.save_with("a.rs", "first");
    eventually("the call", || provider.seen().pop());
    editor.edit("a.rs", [0, 0, 0, 5], "second");
    // Once this is answered, the edit has been seen.
    editor.request("no/such", json!({}));
    drop(release);
    let cancelled = eventually("the record", || {
        runs(&project).into_iter().find(|it| it["flow_name"] == "tell")
    });
    assert_eq!(cancelled["failure"]["kind"], "cancelled");
    assert!(!project.prompt("Next").context().contains("tell said yes"));
    editor.save("a.rs");
    assert_eq!(editor.quit(), [] as [Value; 0]);
    assert!(project.prompt("Next").context().contains("tell said yes"));
}

#[test]
fn a_provider_that_hangs_or_fails_delays_nothing_and_is_named_once() {
    let project = Dir::guarded(&[("ask", &asking("ask", "save", false, "event.diff", "log"))]);
    let script = |seen: &Seen| if seen.number == 0 { Reply::Never } else { Reply::status(401, "") };
    let provider = Provider::start(&project, script);
    let mut editor = Editor::start(&project);
    editor.save_with("a.rs", "first");
    eventually("the call", || provider.seen().pop());
    assert!(!editor.completions(super::FLOW, "‸").is_empty());
    editor.save_with("a.rs", "second");
    assert!(
        editor.shown().starts_with("nav flow ask failed: provider rejected the request (HTTP 401)")
    );
    editor.save_with("a.rs", "third");
    editor.take(|message| message["method"] == "window/logMessage");
    assert!(editor.quit().iter().all(|message| message["method"] != "window/showMessage"));
}

#[test]
fn each_event_runs_the_generation_of_its_time_and_never_the_saved_files() {
    let project = hearing("save", "session.host");
    let mut editor = Editor::start(&project);
    project.flow("say", &remarking("say", "save", "event.language_id"));
    editor.save_with("a.rs", "text");
    assert_eq!(remark(&mut editor, "a.rs")["message"], "lsp");
    project.activate();
    editor.save_with("b.rs", "text");
    assert_eq!(remark(&mut editor, "b.rs")["message"], "rust");
}

#[test]
fn notes_go_to_the_most_recent_session_only() {
    let project = Dir::guarded(&[
        ("note", &always("note", "save", "event.template_file", "inject_note", "Saved {it}.")),
        ("wake", &always("wake", "save", "session.id", "wake", "Wake up, {it}.")),
    ]);
    let prompt = |session: &str| {
        let event =
            json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go", "session_id": session});
        project.hook("claude", event).context().to_owned()
    };
    let mut editor = Editor::start(&project);
    editor.save_with("early.rs", "text");
    assert!([editor.shown(), editor.shown()].iter().all(|it| it.contains("knows of no session")));
    assert_eq!([prompt("older"), prompt("newer")], ["", ""]);
    editor.save_with("a.rs", "text");
    assert_eq!(editor.shown(), "nav flow wake alerts your agent: Wake up, newer.");
    editor.save_with("b.rs", "text");
    editor.quit();
    assert_eq!(prompt("older"), "");
    let read = prompt("newer");
    assert!(read.contains("Saved a.rs.") && read.contains("Saved b.rs."), "{read}");
    assert_eq!(read.matches("Wake up").count(), 1, "the second is in the cooldown");
}
