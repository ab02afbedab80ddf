use serde_json::{Value, json};

use super::client::Editor;
use super::{FLOW, REVIEW};
use crate::common::{Dir, NAV};

fn still_serves(editor: &mut Editor) {
    assert!(editor.completions(FLOW, "[flow]\non = \"‸\"").contains(&"save".to_owned()));
}

#[test]
fn malformed_messages_get_errors_and_the_server_goes_on() {
    let mut editor = Editor::start(&Dir::project());
    for (bytes, code) in [
        (&b"Content-Length: 5\r\n\r\n{nope"[..], -32700),
        (b"content-length: 2\n\n\xff\xfe", -32700),
        (b"Content-Length: 3\r\n\r\n{\"too short\": 1}", -32700),
        (b"Content-Length: 2\r\nContent-Type: text/plain\r\n\r\n[]", -32600),
        (b"Content-Length: 99999999999999\r\n\r\n{}", -32600),
    ] {
        editor.write(bytes);
        let error = editor.take(|message| message.get("error").is_some());
        assert_eq!((&error["id"], &error["error"]["code"]), (&Value::Null, &json!(code)));
        still_serves(&mut editor);
    }
    for noise in ["garbage\r\n\r\n", "Content-Length: many\r\n\r\n{}", &"x".repeat(200_000)] {
        editor.write(noise);
        still_serves(&mut editor);
    }
    assert_eq!(
        editor.request("textDocument/hover", json!({"position": 3}))["error"]["code"],
        -32602
    );
    assert_eq!(editor.request("no/such", json!({}))["error"]["code"], -32601);
    editor.notify("textDocument/didChange", json!({"textDocument": 1}));
    editor.take(|message| message["method"] == "window/logMessage");
    editor.edit("never-opened.rs", [0, 0, 0, 0], "x");
    editor.edit(FLOW, [900, 4, 0, u32::MAX], "x");
    still_serves(&mut editor);
    editor.quit();
}

#[test]
fn a_huge_or_binary_definition_gets_one_diagnostic_and_recovers() {
    let mut editor = Editor::start(&Dir::project());
    editor.open(FLOW, &format!("{}\n{REVIEW}", "#".repeat(1 << 20)));
    assert_eq!(editor.diagnostics(FLOW)[0]["code"], "limit");
    editor.edit(FLOW, [0, 0, 1, 0], "");
    assert!(editor.diagnostics(FLOW).is_empty());
    editor.open(FLOW, "\0\u{1}\u{fffd}");
    assert!(editor.diagnostics(FLOW)[0]["message"].as_str().unwrap().contains("not UTF-8 text"));
    still_serves(&mut editor);
}

#[test]
fn it_keeps_to_the_protocols_life_cycle() {
    let project = Dir::project();
    let mut editor = Editor::uninitialized(&project);
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32002);
    let started = editor.request("initialize", json!({"rootUri": null, "capabilities": {}}));
    assert_eq!(started["result"]["capabilities"]["renameProvider"]["prepareProvider"], true);
    still_serves(&mut editor);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.exit_code(), 1);
    assert_eq!(project.run(NAV, &["lsp", "--stdio"], "").succeeds().stdout, "");
}
