//! What a pack rules out without decoding, and what that costs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use nav_engine::pack::RuledOut;
use nav_engine::run::Status;
use nav_engine::{Event, Flow, Pack};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::support::*;

const ON_BASH: &str =
    "when = 'tool == \"bash\" || tool == \"sh\"'\ninputs = { tool = \"event.tool\" }";

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[expect(unsafe_code, reason = "an allocator is the only place from which to see allocations")]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocated_by<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = ALLOCATED.get();
    (work(), ALLOCATED.get() - before)
}

fn pack(flow: &Flow) -> Pack {
    Pack::open(Pack::encode([flow]).unwrap()).unwrap()
}

fn denying(header: &str, reference: &str, case: &str) -> String {
    guard("m", header)
        + &matcher("m", reference, r#"hit = ["no"], unknown = []"#, &format!("hit = {{ {case} }}"))
        + &verdict("no", "deny")
}

#[test]
fn an_entry_says_why_it_is_ruled_out_and_allocates_nothing() {
    let push = denying(ON_BASH, "event.command", "shell = ['git push -f', 'rm -r']");
    let asks = edit(&push, "unknown = []", "unknown = ['no']");
    let wraps = edit(&push, "input = ", "wrappers = ['rtk']\ninput = ");
    let secrets = denying("", "event.paths", "glob = ['.env', '~/.ssh/']");
    let drops = denying("", "event.args.sql", r"regex = ['(?i)\bdrop\s']");
    let disabled = edit(&push, "when", "enabled = false\nwhen");
    let otherwise = edit(&push, "unknown = []", "unknown = [], none = ['no']");
    let rows = [
        ((&push, bash("git push")), None),
        ((&push, bash("ls | sudo rm x")), None),
        ((&push, bash("git status; echo rm")), Some(RuledOut::NoMatch)),
        ((&push, bash("$X")), Some(RuledOut::NoMatch)),
        ((&push, call(json!({}))), Some(RuledOut::NoMatch)),
        ((&push, call(json!({"tool": "write"}))), Some(RuledOut::WhenFalse)),
        ((&push, call(json!({"tool": "write", "size": "x"}))), None),
        ((&push, event("turn.end", json!({"text": ""}))), Some(RuledOut::OtherTrigger)),
        ((&disabled, bash("git push")), Some(RuledOut::Disabled)),
        ((&otherwise, bash("ls")), None),
        ((&asks, bash("$X")), None),
        ((&asks, bash("ls")), Some(RuledOut::NoMatch)),
        ((&wraps, bash("rtk ls")), None),
        ((&wraps, bash("ls")), Some(RuledOut::NoMatch)),
        ((&secrets, call(json!({"paths": []}))), Some(RuledOut::NoMatch)),
        ((&secrets, call(json!({"paths": ["a", "/b"]}))), Some(RuledOut::NoMatch)),
        ((&secrets, call(json!({"paths": ["a/.env"]}))), None),
        ((&drops, call(json!({"args": {"sql": "select 1"}}))), Some(RuledOut::NoMatch)),
        ((&drops, call(json!({"args": {"sql": "dRoP x"}}))), None),
    ];
    table(&rows, |(text, event)| {
        let pack = pack(&flow(text));
        event.script();
        let (why, bytes) = allocated_by(|| pack.entries().next().unwrap().ruled_out(event));
        assert_eq!(bytes, 0, "{text}");
        why
    });
}

#[test]
fn a_large_argument_is_matched_in_place() {
    let flow = flow(&denying(ON_BASH, "event.args.content", "regex = ['DROP$']"));
    let event = call(json!({"args": {"content": "x".repeat(1 << 20) + "DROP"}}));
    let (proposals, bytes) = allocated_by(|| proposed(&finish(&flow, &event, &json!({}))));
    assert_eq!(proposals, ["deny no"]);
    assert!(bytes < 200_000, "{bytes}");
}

#[test]
fn a_pack_is_small_and_gives_its_flows_back() {
    let flow =
        flow(&denying("enforce = false", "event.command", "shell = ['git push --force|-f']"));
    let bytes = Pack::encode([&flow; 64]).unwrap();
    assert!(bytes.len() < 64 * 350, "{}", bytes.len() / 64);
    assert!(Pack::open(bytes[..bytes.len() - 1].to_vec()).is_err());
    let pack = Pack::open(bytes).unwrap();
    let last = pack.entries().nth(63).unwrap();
    assert_eq!((last.name(), last.is_blocking(), last.is_enforced()), ("f", true, false));
    assert_eq!(format!("{:?}", last.flow().unwrap()), format!("{flow:?}"));
}

fn any_flow() -> impl Strategy<Value = String> {
    let header = select(vec![
        "",
        "",
        ON_BASH,
        "when = 'u == \"x\" || t == \"bash\"'\ninputs = { u = \"event.url\", t = \"event.tool\" }",
        "when = 'c != \"ls\"'\ninputs = { c = \"event.command\" }",
        "inputs = { c = \"event.command\" }",
        "when = 'is_set(a)'\ninputs = { a = \"event.args\" }",
    ]);
    let reference = select(vec![
        "event.command",
        "event.command",
        "event.args.command",
        "event.paths",
        "event.url",
        "call.branch",
    ]);
    let case = select(vec![
        "shell = ['git push -f']",
        "shell = ['git push|pull', 'rm -r <outside>']",
        "shell = ['A=1 git ... push'], except = ['git -n']",
        "shell = ['git -C x push', 'git -- x']",
        r"shell = ['echo a\ x', 'git pu*']",
        "shell = ['g* push']",
        "glob = ['.env', '~/x']",
        "regex = ['(?i)PUSH', 'x$']",
        "regex = ['^$']",
    ]);
    let next = select(vec![
        "unknown = []",
        "unknown = []",
        "unknown = ['l']",
        "unknown = [], none = ['l']",
    ]);
    let one = (reference, case, select(vec!["", "", "wrappers = ['rtk']\n"])).prop_map(
        |(reference, case, wrappers)| {
            let wrappers = if case.starts_with("shell") { wrappers } else { "" };
            edit(
                &matcher("ID", reference, "hit = ['l'], NEXT", &format!("hit = {{ {case} }}")),
                "input = ",
                &format!("{wrappers}input = "),
            )
        },
    );
    (header, one.clone(), one, next, any::<bool>()).prop_map(
        |(header, first, second, next, is_chained)| {
            let (start, onward) = if is_chained {
                ("a", "unknown = [], none = ['b']")
            } else {
                ("a b", "unknown = []")
            };
            guard(start, header)
                + &first.replace("ID", "a").replace("NEXT", onward)
                + &second.replace("ID", "b").replace("NEXT", next)
                + &log("l", "", "x")
        },
    )
}

fn any_call() -> impl Strategy<Value = Event> {
    let commands = [
        "ls",
        "",
        "git status",
        "git push -f",
        "/bin/git pull",
        "A=1 git -C x push",
        "git -- x",
        "rm -r /x",
        "rtk git push -f",
        "rtk $X",
        "sudo rtk sh -c 'git pull'",
        "$X",
        "echo 'a x'",
        "echo '",
        "gh push",
        "git pu\\sh --force -f",
    ];
    let command =
        prop::collection::vec(select(commands.to_vec()), 1..3).prop_map(|parts| parts.join("; "));
    let command = prop_oneof![20 => command, 1 => Just("x".repeat(33_000))];
    let paths = select(vec![
        json!(null),
        json!([]),
        json!(["a"]),
        json!(["a", ".env"]),
        json!(["/home/u/x"]),
        json!([""]),
    ]);
    (select(vec!["bash", "bash", "write"]), prop::option::weighted(0.8, command), paths, select(vec![None, Some(""), Some("x")]))
        .prop_map(|(tool, command, paths, url)| {
            call(json!({"tool": tool, "command": command, "args": {"command": command}, "paths": paths, "url": url}))
        })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn what_is_ruled_out_would_have_done_nothing(text in any_flow(), events in prop::collection::vec(any_call(), 12)) {
        let flow = flow(&text);
        let pack = pack(&flow);
        let entry = pack.entries().next().unwrap();
        for event in &events {
            let given = json!({"call.branch": "git push"});
            let run = finish(&flow, event, &given);
            prop_assert_eq!(proposed(&finish(entry.flow().unwrap(), event, &given)), proposed(&run));
            let Some(why) = entry.ruled_out(event) else { continue };
            let status = if why == RuledOut::NoMatch { Status::Success } else { Status::Skipped };
            prop_assert_eq!((run.status(), proposed(&run)), (Some(status), vec![]), "{:?}", event.payload());
        }
    }
}
