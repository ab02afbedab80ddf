//! Turns a YAML file into workflows, with every mistake and warning in one pass.

mod cursor;
mod lint;
mod program;
mod transition;

use std::collections::BTreeMap;

use indexmap::IndexMap;

use self::cursor::{Cursor, Note, Reader};
use super::yaml::{self, Content, Node};
use super::{Schema, State, Template, Workflow};
use crate::Diagnostic;
use crate::diagnostic::{Code, Location, Problem};

const NAME_BYTES: usize = 128;
const DEFAULT_CHAIN_DEPTH: usize = 50;
const DEEPEST_CHAIN: u64 = 1000;

const WORKFLOW_KEYS: &[&str] = &[
    "initialState",
    "states",
    "title",
    "description",
    "tags",
    "aliases",
    "inputSchema",
    "initialContext",
    "linkFilter",
    "maxChainDepth",
];
const STATE_KEYS: &[&str] =
    &["goal", "guidance", "description", "terminal", "transitions", "linkFilter"];

/// Keys of flowgate's that nav lacks, on a workflow or a state.
const BEYOND: &[&str] = &[
    "blackboard",
    "capabilities",
    "delegate",
    "lexicon",
    "onEnter",
    "onTimeout",
    "runId",
    "scripts",
    "skills",
    "slots",
    "timeoutMs",
    "while",
    "while_max_iterations",
];
/// Those of them that constrain what `output` may write.
const SLOT_TYPES: [&str; 2] = ["blackboard", "slots"];

#[derive(Default)]
pub(crate) struct File {
    /// Those that are valid.
    pub workflows: Vec<Workflow>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// `taken` gives the file of each id that the set has so far, and gains this file's.
pub(crate) fn file(path: &str, text: &str, taken: &mut BTreeMap<String, String>) -> File {
    let root = match yaml::parse(text) {
        Ok(Some(root)) => root,
        Ok(None) => {
            let empty = Diagnostic::in_file(path, Code::Schema, "the file has no `workflows`");
            return File { errors: vec![empty], ..File::default() };
        }
        Err(fault) => {
            let problem = Problem::new(fault.code, &Location::default(), fault.message);
            return File {
                errors: vec![problem.placed(path, text, Some(fault.span))],
                ..File::default()
            };
        }
    };
    let (mut reader, root) = (Reader::default(), Cursor { node: &root, at: Location::default() });
    let version = reader.text(root.get("version")).unwrap_or_else(|| "1.0.0".to_owned());
    for (key, it) in reader.entries(Some(root.clone())) {
        // By custom, `x-` keys are there only to hold anchors.
        if !matches!(key, "version" | "workflows") && !key.starts_with("x-") {
            reader.ignored(key, &it);
        }
    }
    let (all, mut workflows) = (reader.required(&root, "workflows"), Vec::new());
    for (id, it) in reader.entries(all) {
        let errors = reader.error_count;
        if let Some(other) = taken.insert(id.to_owned(), path.to_owned()) {
            reader.error(Code::Schema, &it, format!("`{id}` is also defined in {other}"));
        }
        let workflow = Workflow { path: path.to_owned(), ..reader.workflow(id, &version, &it) };
        if reader.error_count == errors {
            reader.lint(&workflow, &it);
            workflows.push(workflow);
        }
    }
    let place = |mut notes: Vec<Note>| {
        notes.sort_by_key(|(_, span)| span.start);
        notes.into_iter().map(|(problem, span)| problem.placed(path, text, Some(span))).collect()
    };
    File { workflows, errors: place(reader.errors), warnings: place(reader.warnings) }
}

pub(super) fn copy(id: &str, version: &str, source: &Node) -> Result<Workflow, String> {
    let mut reader = Reader::default();
    let workflow = reader.workflow(id, version, &Cursor { node: source, at: Location::root(id) });
    match reader.errors.first() {
        Some((problem, _)) => Err(format!("{}: {}", problem.at, problem.message)),
        None => Ok(workflow),
    }
}

/// What a workflow hands down to its states.
struct Surroundings<'a> {
    states: &'a IndexMap<&'a str, Cursor<'a>>,
    hides_failing_links: bool,
    /// What an `output` needs and nav lacks.
    output_lacks: Vec<String>,
}

impl Reader {
    /// The result means nothing if a mistake was noted.
    fn workflow(&mut self, id: &str, version: &str, it: &Cursor<'_>) -> Workflow {
        self.check_name(id, it);
        let mut output_lacks = Vec::new();
        for (key, beyond) in self.keys(it, WORKFLOW_KEYS, BEYOND) {
            match SLOT_TYPES.contains(&key) {
                true => output_lacks.push(self.lacking(
                    &beyond,
                    format!("`{key}`"),
                    "a transition with `output`",
                )),
                false => self.ignored(key, &beyond),
            }
        }
        let states = self.required(it, "states");
        let states: IndexMap<_, _> = self.entries(states).into_iter().collect();
        let hides_failing_links = self.link_filter(it).unwrap_or(false);
        let around = Surroundings { states: &states, hides_failing_links, output_lacks };
        let initial = self.required(it, "initialState");
        let initial_context = self.entries(it.get("initialContext")).into_iter();
        let max_chain_depth = it.get("maxChainDepth").and_then(|depth| {
            let number =
                depth.node.to_json().as_u64().filter(|it| (1..=DEEPEST_CHAIN).contains(it));
            let expected = || format!("expected a whole number from 1 to {DEEPEST_CHAIN}");
            self.take(Code::Schema, &depth, number.ok_or_else(expected))
        });
        Workflow {
            id: id.to_owned(),
            path: String::new(),
            version: version.to_owned(),
            title: self.prose(it.get("title")).unwrap_or_else(|| id.to_owned()),
            description: self.prose(it.get("description")),
            tags: self.texts(it.get("tags")),
            aliases: self.texts(it.get("aliases")),
            input_schema: self.schema(it),
            initial_state: self.state_name(initial, &around),
            initial_context: initial_context
                .map(|(key, it)| (key.to_owned(), it.node.to_json()))
                .collect(),
            max_chain_depth: max_chain_depth.map_or(DEFAULT_CHAIN_DEPTH, |depth| depth as usize),
            states: states
                .iter()
                .map(|(name, it)| ((*name).to_owned(), self.state(name, it, &around)))
                .collect(),
            source: it.node.with_texts(&self.spelt),
        }
    }

    fn state(&mut self, name: &str, it: &Cursor<'_>, around: &Surroundings<'_>) -> State {
        self.check_name(name, it);
        let (mut lacks, mut leaving_lacks) = (Vec::new(), Vec::new());
        for (key, beyond) in self.keys(it, STATE_KEYS, BEYOND) {
            let what = format!("`{key}`");
            match key {
                "onEnter" => lacks.push(self.lacking(&beyond, what, "entering this state")),
                "while" | "slots" => {
                    leaving_lacks.push(self.lacking(&beyond, what, "leaving this state"))
                }
                _ => self.ignored(key, &beyond),
            }
        }
        let mut transitions = IndexMap::new();
        for (name, it) in self.entries(it.get("transitions")) {
            self.check_name(name, &it);
            let mut transition = self.transition(name, &it, around);
            transition.lacks.extend_from_slice(&leaving_lacks);
            transitions.insert(name.to_owned(), transition);
        }
        State {
            goal: self.template(it.get("goal")),
            guidance: self.template(it.get("guidance")),
            description: self.prose(it.get("description")),
            terminal: self.flag(it.get("terminal")).unwrap_or(false),
            hides_failing_links: self.link_filter(it).unwrap_or(around.hides_failing_links),
            transitions,
            lacks,
        }
    }

    /// A phase is `workflow/state`, so neither may hold a slash.
    fn check_name(&mut self, name: &str, it: &Cursor<'_>) {
        let is_odd = |c: char| c == '/' || c.is_control();
        if name.is_empty() || name.len() > NAME_BYTES || name.contains(is_odd) {
            let message =
                format!("a name has 1 to {NAME_BYTES} bytes, and no `/` or control character");
            self.error_at(Code::Schema, it, it.node.key_span.clone(), message, || None);
        }
    }

    fn state_name(&mut self, it: Option<Cursor<'_>>, around: &Surroundings<'_>) -> String {
        let Some((name, it)) = self.text(it.clone()).zip(it) else { return String::new() };
        if !around.states.contains_key(name.as_str()) {
            self.unknown(Code::UnknownState, &it, "state", &name, around.states.keys().copied());
        }
        name
    }

    fn link_filter(&mut self, it: &Cursor<'_>) -> Option<bool> {
        self.choice(it.get("linkFilter"), "link filter", &[("byGuards", true), ("all", false)])
    }

    fn template(&mut self, it: Option<Cursor<'_>>) -> Option<Template> {
        let text = self.text(it.clone()).filter(|text| !text.trim().is_empty())?;
        self.take(Code::Template, &it?, Template::parse(&text))
    }

    fn schema(&mut self, owner: &Cursor<'_>) -> Option<Schema> {
        let it = owner.get("inputSchema")?;
        let compiled = match it.node.content {
            Content::Map(_) => Schema::compile(it.node.to_json()),
            _ => Err("expected a map".to_owned()),
        };
        self.take(
            Code::Schema,
            &it,
            compiled.map_err(|why| format!("not a usable JSON Schema: {why}")),
        )
    }

    /// Warns that `what` is not supported, so that `refused` is, and gives it back.
    fn lacking(&mut self, it: &Cursor<'_>, what: String, refused: &str) -> String {
        self.warn(
            Code::Unsupported,
            it,
            format!("{what} is not supported, so {refused} is refused"),
        );
        what
    }

    fn ignored(&mut self, key: &str, it: &Cursor<'_>) {
        self.warn(Code::Unsupported, it, format!("`{key}` is not supported, and is ignored"));
    }
}
