//! The language server, from the editor's message to the server's answer.

use std::time::{Duration, Instant};

use serde_json::json;

use self::client::Editor;
use crate::common::Dir;
use crate::harness::{Entrant, Timing, race, report};

#[path = "../tests/editors/client.rs"]
mod client;

const FLOW: &str = ".withnav/flows/chain.toml";
const FRAME: Timing = Timing { median: Duration::from_millis(16), p99: Duration::from_millis(16) };

/// 64 nodes in a row, each under a comment of `padding` bytes. The last line holds a reference.
fn chain(padding: usize) -> String {
    let comment = format!("# {}\n", "é".repeat(padding / 2));
    let node = |n: usize| {
        let work = match n % 2 {
            0 => format!(
                "type = \"match\"\ninput = \"it\"\ninputs = {{ it = \"event.command\" }}\n\
                 cases = {{ hit = {{ shell = [\"tool{n} --force|-f\", \"git push{n}\"] }} }}\n\
                 next = {{ none = [\"n{}\"], unknown = [] }}",
                n + 1
            ),
            _ => format!(
                "type = \"expression\"\ninputs = {{ it = \"answer.n{}\" }}\ncondition = 'it != \"hit\"'\n\
                 next = {{ true = [\"n{}\"] }}",
                n - 1,
                n + 1
            ),
        };
        format!("{comment}[[node]]\nid = \"n{n}\"\n{work}\n")
    };
    format!(
        "[flow]\nversion = 1\nname = \"chain\"\non = \"tool.pre_call\"\nstart = [\"n0\"]\n{}\
         [[node]]\nid = \"n63\"\ntype = \"action\"\naction = \"log\"\nparams = {{ text = \"{{it}}\" }}\n\
         inputs.it = \"answer.n0\"",
        (0..63).map(node).collect::<String>()
    )
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

pub fn run() {
    for (size, padding) in [("64 nodes", 0), ("64 nodes in 240 KB", 3600)] {
        let (project, text) = (Dir::project(), chain(padding));
        project.write(FLOW, &text);
        let validate = Entrant::nav(&project, &["flows", "validate", FLOW]);
        validate.output().prints("1 flow valid.");
        let [mut typing, mut asking] = [(); 2].map(|()| Editor::start(&project));
        for editor in [&mut typing, &mut asking] {
            editor.open(FLOW, &text);
            editor.diagnostics(FLOW);
        }
        // The edits break and mend the last reference in turn.
        let (line, column, mut is_broken) = (text.matches('\n').count() as u32, 20, false);
        let mut edit = || {
            is_broken = !is_broken;
            timed(|| {
                typing.edit(
                    FLOW,
                    [line, column, line, column + 1],
                    if is_broken { "x" } else { "n" },
                );
                assert_eq!(typing.diagnostics(FLOW).is_empty(), !is_broken);
            })
        };
        let at = json!({"textDocument": {"uri": asking.uri(FLOW)}, "position": {"line": line, "character": column}});
        let mut complete = || {
            timed(|| {
                assert!(
                    asking.request("textDocument/completion", at.clone())["result"][31].is_object()
                )
            })
        };
        let [edit, complete, validate] =
            race(300, [&mut edit, &mut complete, &mut || validate.time()]);
        let work = format!("diagnostics after an edit, {size}");
        report(&work, edit, "one frame", FRAME, Some(1.0));
        report(&work, edit, "`flows validate`", validate, None);
        report(
            &format!("completion of a reference, {size}"),
            complete,
            "one frame",
            FRAME,
            Some(1.0),
        );
    }
    keystroke_in_a_large_file();
}

/// A file that is no definition still has to be kept up to date, before the next request is read.
fn keystroke_in_a_large_file() {
    let mut editor = Editor::start(&Dir::project());
    editor.open("large.rs", &"let größe = measure(&input, 42);\n".repeat(29_000));
    let mut keystroke = || {
        timed(|| {
            editor.edit("large.rs", [20_000, 0, 20_000, 0], "x");
            editor.request("no/such", json!({}));
        })
    };
    let [keystroke] = race(300, [&mut keystroke]);
    report("a keystroke in 1 MB of code", keystroke, "one frame", FRAME, Some(1.0));
}
