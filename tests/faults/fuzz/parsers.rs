//! One function for each parser. Each takes any bytes, says whether they were accepted, and panics if
//! a promise is broken.

use nav_engine::run::GivenInputs;
use nav_engine::set::normalise;
use nav_engine::shell::Place;
use nav_engine::{Catalogue, Event, Pack, Run, Set, Setting, mask, mermaid};
use nav_trust::team::{Release, parse_signers};
use serde_json::{Value, json};

const COMMAND: &str = "cd src && sudo git push -f origin é | tee ../out > /dev/null";

fn call(catalogue: &Catalogue, command: &str) -> Event {
    let payload = json!({
        "tool": "bash", "call_id": "a", "args": {"command": command},
        "command": command, "paths": [command, "a/b.rs"],
    });
    let place = Place { cwd: "/w".into(), roots: vec!["/w".into()], home: None, tmpdir: None };
    Event::new(
        "tool.pre_call",
        &catalogue.trigger("tool.pre_call").unwrap().payload_fields,
        payload,
    )
    .with_setting(Setting { place, ignores_case: false })
}

fn load(catalogue: &Catalogue, path: &str, bytes: &[u8]) -> Set {
    Set::load([(path.to_owned(), normalise(bytes))].into(), catalogue)
}

/// A file is valid or has a diagnostic, and its compiled form screens out no call that it would judge.
fn judge(catalogue: &Catalogue, text: &[u8], command: &str) -> bool {
    let set = load(catalogue, "f.toml", text);
    assert_eq!(set.is_valid(), set.flows().count() == 1);
    set.members.iter().flat_map(|member| &member.definition).for_each(|it| drop(mermaid::draw(it)));
    let pack = Pack::open(Pack::encode(set.flows()).unwrap()).unwrap();
    let event = call(catalogue, command);
    for entry in pack.entries().filter(|entry| entry.listens_to(event.trigger())) {
        let mut run = Run::new(entry.flow().unwrap(), &event);
        let _ =
            run.finish(&mut GivenInputs::default(), |_, question| question.answer_from(&json!(1)));
        assert!(entry.may_concern(&event) || run.proposals().is_empty());
    }
    set.is_valid()
}

pub fn flow(catalogue: &Catalogue, bytes: &[u8]) -> bool {
    judge(catalogue, bytes, COMMAND)
}

/// A flow whose first node has the fields `gate`, and whose denial has `note`.
fn flow_with(gate: &str, note: &str) -> Vec<u8> {
    let inputs = r#"inputs = { a = "event.command", b = "event.paths", c = "event.args" }"#;
    format!(
        "[flow]\nversion = 1\nname = 'f'\non = 'tool.pre_call'\nblocking = true\nbudget_ms = 9\n\
         start = ['gate']\n[[node]]\nid = 'gate'\n{inputs}\n{gate}\n\
         [[node]]\nid = 'no'\ntype = 'action'\naction = 'deny'\n{inputs}\nparams.note = {}\n",
        Value::from(note)
    )
    .into_bytes()
}

fn condition(text: &str) -> String {
    format!("type = 'expression'\ncondition = {}\nnext.true = ['no']", Value::from(text))
}

pub fn expression(catalogue: &Catalogue, bytes: &[u8]) -> bool {
    flow(catalogue, &flow_with(&condition(&String::from_utf8_lossy(bytes)), "No."))
}

pub fn template(catalogue: &Catalogue, bytes: &[u8]) -> bool {
    flow(catalogue, &flow_with(&condition("true"), &String::from_utf8_lossy(bytes)))
}

/// The first line is tried as each kind of pattern, on the rest.
pub fn pattern(catalogue: &Catalogue, bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (pattern, command) = text.split_once('\n').unwrap_or((&text, COMMAND));
    let mut is_valid = false;
    for (kind, input, unknown) in
        [("shell", "a", "next.unknown = []"), ("glob", "b", ""), ("regex", "a", "")]
    {
        let gate = format!(
            "type = 'match'\ninput = '{input}'\ncases.hit.{kind} = [{}]\nnext.hit = ['no']\n{unknown}",
            Value::from(pattern)
        );
        is_valid |= judge(catalogue, &flow_with(&gate, "No."), command);
    }
    is_valid
}

pub fn workflow(catalogue: &Catalogue, bytes: &[u8]) -> bool {
    let set = load(catalogue, "workflows/w.yaml", bytes);
    for workflow in &set.workflows {
        mermaid::draw_workflow(workflow);
        let restored =
            nav_engine::workflow::Workflow::restore(&workflow.id, &workflow.copy().unwrap());
        assert_eq!(restored.unwrap().definition(), workflow.definition());
    }
    set.is_valid()
}

pub fn snapshot(catalogue: &Catalogue, bytes: &[u8]) -> bool {
    let event = call(catalogue, COMMAND);
    Pack::open(bytes.to_vec()).is_ok_and(|pack| {
        pack.entries().all(|entry| {
            entry.may_concern(&event);
            entry.flow().is_ok()
        })
    })
}

pub fn manifest(_: &Catalogue, bytes: &[u8]) -> bool {
    if let Ok(release) = Release::parse(bytes) {
        assert_eq!(Release::parse(release.to_toml().as_bytes()).unwrap(), release);
        return true;
    }
    parse_signers(bytes, &jiff::tz::TimeZone::UTC).is_ok()
}

pub fn masking(_: &Catalogue, bytes: &[u8]) -> bool {
    const SECRET: &str = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
    let text = format!("{} {SECRET}", String::from_utf8_lossy(bytes));
    let masked = mask::text(&text);
    assert!(!masked.contains(SECRET));
    !masked.as_bytes().starts_with(bytes)
}
