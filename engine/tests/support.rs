//! Short ways to write a flow, an event and a host.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::LazyLock;
use std::task::Poll;
use std::time::Duration;

use nav_engine::decision::Reply;
use nav_engine::record::{Identity, Mode, Provenance, Record};
use nav_engine::run::{GivenInputs, Host, Request, Supplied};
use nav_engine::shell::Place;
use nav_engine::{Catalogue, Event, Flow, Run, Set, Setting};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub const CATALOGUE_JSON: &str = include_str!("catalogue.json");
pub const TOKEN: &str = "ghp_0123456789abcdefghijABCDEFGHIJ012345";

pub static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| Catalogue::from_json("catalogue.json", CATALOGUE_JSON.as_bytes()).unwrap());

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A blocking tool flow named `f`. `rest` goes on from inside `[flow]`.
pub fn guard(start: &str, rest: &str) -> String {
    let start: Vec<_> = start.split_whitespace().collect();
    format!(
        "[flow]\nversion = 1\nname = \"f\"\non = \"tool.pre_call\"\nblocking = true\n\
         budget_ms = 800\nstart = {start:?}\n{rest}\n"
    )
}

/// `inputs` and `next` are the insides of inline tables.
pub fn node(id: &str, kind: &str, inputs: &str, next: &str, own: &str) -> String {
    format!(
        "\n[[node]]\nid = \"{id}\"\ntype = \"{kind}\"\ninputs = {{ {inputs} }}\n\
         next = {{ {next} }}\n{own}\n"
    )
}

pub fn noul(id: &str, inputs: &str, next: &str) -> String {
    node(id, "noul", inputs, next, "instructions = \"Is it?\"\nthreshold = 0.5")
}

pub fn choice(id: &str, inputs: &str, next: &str) -> String {
    let own = "instructions = \"Which?\"\ncriteria = { write = \"Writes\", read = \"Reads\", other = \"Else\" }";
    node(id, "choice", inputs, next, own)
}

pub fn score(id: &str, inputs: &str, next: &str) -> String {
    let own = "instructions = \"How far?\"\nlevels = [\"file\", \"folder\", \"disk\"]\nat_least = \"folder\"";
    node(id, "score", inputs, next, own)
}

pub fn expression(id: &str, inputs: &str, next: &str, condition: &str) -> String {
    node(id, "expression", inputs, next, &format!("condition = '''{condition}'''"))
}

/// A match node whose input is `x`. `cases` are the lines of `[node.cases]`.
pub fn matcher(id: &str, reference: &str, next: &str, cases: &str) -> String {
    let own = format!("input = \"x\"\n[node.cases]\n{cases}");
    node(id, "match", &format!("x = \"{reference}\""), next, &own)
}

pub fn log(id: &str, inputs: &str, text: &str) -> String {
    node(id, "action", inputs, "", &format!("action = \"log\"\nparams = {{ text = '{text}' }}"))
}

pub fn verdict(id: &str, action: &str) -> String {
    node(id, "action", "", "", &format!("action = \"{action}\"\nparams = {{ note = \"{id}\" }}"))
}

pub fn load_with(files: &[(&str, &str)], catalogue: &Catalogue) -> Set {
    let file = |(path, text): &(&str, &str)| (path.to_string(), text.as_bytes().to_vec());
    Set::load(files.iter().map(file).collect(), catalogue)
}

pub fn load(text: &str) -> Set {
    load_with(&[("f.toml", text)], &CATALOGUE)
}

#[track_caller]
pub fn only_flow(set: &Set) -> Flow {
    assert!(set.is_valid(), "{:#?}", set.diagnostics);
    set.flows().next().unwrap().clone()
}

#[track_caller]
pub fn flow(text: &str) -> Flow {
    only_flow(&load(text))
}

pub fn setting() -> Setting {
    let place = Place {
        cwd: "/home/u/repo".into(),
        roots: vec!["/home/u/repo".into()],
        home: Some("/home/u".into()),
        tmpdir: None,
    };
    Setting { place, ignores_case: false }
}

pub fn event(trigger: &str, payload: Value) -> Event {
    let fields = &CATALOGUE.trigger(trigger).unwrap().payload_fields;
    Event::new(trigger, fields, payload).with_setting(setting())
}

/// A `bash` call, with `fields` added or replaced.
pub fn call(fields: Value) -> Event {
    let mut payload = json!({"tool": "bash", "args": {}});
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    event("tool.pre_call", payload)
}

pub fn bash(command: &str) -> Event {
    call(json!({"command": command, "args": {"command": command}}))
}

/// Runs to the end. `given` holds host inputs by reference and short answers by node id.
pub fn finish<'a>(flow: &'a Flow, event: &'a Event, given: &Value) -> Run<'a> {
    let mut run = Run::new(flow, event);
    let mut inputs = GivenInputs(serde_json::from_value(given.clone()).unwrap());
    run.finish(&mut inputs, |id, question| question.answer_from(&given[id])).unwrap();
    run
}

/// Each proposal as its action and its parameters.
pub fn proposed(run: &Run<'_>) -> Vec<String> {
    let describe = |proposal: &nav_engine::run::Proposal| {
        let params = proposal.params.values().map(|value| nav_engine::value::text_of(value));
        std::iter::once(proposal.action.as_str().into()).chain(params).collect::<Vec<_>>().join(" ")
    };
    run.proposals().iter().map(describe).collect()
}

pub fn identity() -> Identity {
    Identity { model: "m".into(), variant: None }
}

/// The record, as a reader of its JSON gets it.
pub fn record(run: &Run<'_>) -> Record {
    let record = run.record(Provenance {
        run_id: "01ARZ3NDEKTSV4RRFFQ69G5FAV".into(),
        mode: Mode::Live,
        started_at: "2026-01-02T03:04:05Z".into(),
        identity: identity(),
    });
    serde_json::from_str(&serde_json::to_string(&record).unwrap()).unwrap()
}

/// A host whose clock and inputs a test sets.
#[derive(Default)]
pub struct Scripted {
    pub now_ms: u64,
    pub inputs: BTreeMap<&'static str, Poll<Result<Supplied, String>>>,
    pub asked: Vec<String>,
}

impl Scripted {
    pub fn with(name: &'static str, input: Poll<Result<Supplied, String>>) -> Self {
        Self { inputs: [(name, input)].into(), ..Self::default() }
    }
}

pub fn ready(value: impl Into<Value>) -> Poll<Result<Supplied, String>> {
    Poll::Ready(Ok(Some(value).into()))
}

impl Host for Scripted {
    fn input(&mut self, name: &str) -> Poll<Result<Supplied, String>> {
        self.asked.push(name.to_owned());
        self.inputs.get(name).cloned().unwrap_or(Poll::Ready(Ok(Supplied::default())))
    }

    fn elapsed(&self) -> Duration {
        Duration::from_millis(self.now_ms)
    }
}

/// Gives each question of `request` the same short answer.
pub fn reply(request: &Request<'_>, short: impl Into<Value>) -> Reply {
    let short = short.into();
    let answers =
        request.questions.iter().map(|(id, q)| (id.to_string(), q.answer_from(&short).unwrap()));
    Reply { answers: answers.collect(), ..Reply::default() }
}

/// Fails with every row that does not hold, rather than the first.
#[track_caller]
pub fn table<I: Debug, E: Debug, F: Debug + PartialEq<E>>(rows: &[(I, E)], find: impl Fn(&I) -> F) {
    let describe = |(input, expected): &(I, E)| {
        let found = find(input);
        (found != *expected).then(|| {
            format!("{:.700}\n  gives {found:?}\n    not {expected:?}", format!("{input:?}"))
        })
    };
    let wrong: Vec<_> = rows.iter().filter_map(describe).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// `text` with its first `old` replaced.
#[track_caller]
pub fn edit(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "no `{old}` in {text}");
    text.replacen(old, new, 1)
}
