//! Warns of what is valid in a workflow but probably not meant.

use std::collections::{BTreeSet, HashSet};

use super::cursor::{Cursor, Reader};
use crate::diagnostic::Code;
use crate::workflow::expression::Expression;
use crate::workflow::guard::Guard;
use crate::workflow::path::{Path, Root};
use crate::workflow::{Actor, Program, Schema, State, Template, Transition, Workflow};

const GOAL_WORDS: usize = 10;

/// What a workflow's text may name.
struct Names<'w> {
    context: HashSet<&'w str>,
    /// Its states, transitions, inputs and arguments.
    others: HashSet<&'w str>,
}

impl Reader {
    pub(super) fn lint(&mut self, workflow: &Workflow, it: &Cursor<'_>) {
        let (reachable, names) = (workflow.reachable(), Names::of(workflow));
        for (name, at) in self.entries(it.get("states")) {
            let Some(state) = workflow.states.get(name) else { continue };
            if !reachable.contains(name) {
                self.warn(Code::Unreachable, &at, format!("nothing leads to the state `{name}`"));
            }
            if state.terminal != state.transitions.is_empty() {
                let message = match state.terminal {
                    true => format!("`{name}` is terminal, so its transitions are never taken"),
                    false => format!("`{name}` has no transitions and is not `terminal`"),
                };
                self.warn(Code::DeadEnd, &at, message);
            }
            self.lint_briefing(state, &at, &names);
            self.lint_transitions(state, &at, &names);
        }
    }

    fn lint_briefing(&mut self, state: &State, it: &Cursor<'_>, names: &Names<'_>) {
        if let Some((goal, at)) = state.goal.as_ref().zip(it.get("goal")) {
            let words = goal.prose().collect::<Vec<_>>().join("x").split_whitespace().count();
            if words > GOAL_WORDS {
                let message = format!("the goal has {words} words; keep it to {GOAL_WORDS}");
                self.warn(Code::LongGoal, &at, message);
            }
        }
        for (key, template) in [("goal", &state.goal), ("guidance", &state.guidance)] {
            let Some((template, at)) = template.as_ref().zip(it.get(key)) else { continue };
            let in_prose = fields_in_prose(template).filter(|word| !names.others.contains(word));
            let fields = template.paths().filter_map(Path::context_field).chain(in_prose);
            self.lint_fields(&format!("the {key} names"), fields, &at, names);
            self.lint_paths(template.paths(), &at, outside_a_step);
        }
    }

    fn lint_transitions(&mut self, state: &State, it: &Cursor<'_>, names: &Names<'_>) {
        let is_automatic = state.transitions.values().all(|it| it.actor == Actor::Deterministic);
        for (name, at) in self.entries(it.get("transitions")) {
            let Some(transition) = state.transitions.get(name) else { continue };
            if transition.actor == Actor::Deterministic && !is_automatic {
                let message =
                    format!("`{name}` is never taken: its state has other actors' transitions");
                self.warn(Code::Unreachable, &at, message);
            }
            let guards = transition.guards.iter().chain(transition.branches.iter().map(|it| &it.0));
            let fields = guards.flat_map(|guard| guard.paths()).filter_map(Path::context_field);
            self.lint_fields(&format!("a guard of `{name}` reads"), fields, &at, names);
            self.lint_reads(transition, &at, names);
        }
    }

    fn lint_reads(&mut self, transition: &Transition, it: &Cursor<'_>, names: &Names<'_>) {
        let Transition { guards, branches, output, prefill, program, .. } = transition;
        let of_args = || program.iter().flat_map(Program::paths);
        if let Some(at) = it.get("prefill") {
            self.lint_paths(prefill.values().flat_map(Expression::paths), &at, outside_a_step);
        }
        if let Some(at) = it.get("executor").and_then(|executor| executor.get("args")) {
            self.lint_fields("`args` reads", of_args().filter_map(Path::context_field), &at, names);
            self.lint_paths(of_args(), &at, |path| match path.root {
                Root::Output => Some("the command has not run yet".to_owned()),
                _ => in_a_step(transition, path),
            });
        }
        let within: [(_, Vec<_>); 3] = [
            ("guards", guards.iter().flat_map(Guard::paths).collect()),
            ("output", output.values().flat_map(Expression::paths).collect()),
            ("branches", branches.iter().flat_map(|(when, _)| when.paths()).collect()),
        ];
        for (key, paths) in within {
            let Some(at) = it.get(key) else { continue };
            self.lint_paths(paths.into_iter(), &at, |path| in_a_step(transition, path));
        }
    }

    fn lint_paths<'p>(
        &mut self,
        paths: impl Iterator<Item = &'p Path>,
        at: &Cursor<'_>,
        why_unset: impl Fn(&Path) -> Option<String>,
    ) {
        let message = |path| Some(format!("`{path}` is never set here: {}", why_unset(path)?));
        for message in paths.filter_map(message).collect::<BTreeSet<_>>() {
            self.warn(Code::UnsetField, at, message);
        }
    }

    fn lint_fields<'f>(
        &mut self,
        subject: &str,
        fields: impl Iterator<Item = &'f str>,
        at: &Cursor<'_>,
        names: &Names<'_>,
    ) {
        for field in fields.filter(|field| !names.context.contains(field)).collect::<BTreeSet<_>>()
        {
            let message =
                format!("{subject} `{field}`, which no `output` or `initialContext` sets");
            self.warn(Code::UnsetField, at, message);
        }
    }
}

impl<'w> Names<'w> {
    fn of(workflow: &'w Workflow) -> Self {
        let transitions = || workflow.transitions().map(|(.., transition)| transition);
        let set =
            transitions().flat_map(|it| it.output.keys()).chain(workflow.initial_context.keys());
        let schemas = transitions().flat_map(|it| &it.input_schema).chain(&workflow.input_schema);
        let others = (schemas.flat_map(Schema::property_names))
            .chain(workflow.states.keys().map(String::as_str))
            .chain(workflow.transitions().map(|(_, name, _)| name))
            .chain(["workflowId", "definitionId", "expectedVersion", &workflow.id]);
        Self {
            context: set.map(String::as_str).chain(["summary"]).collect(),
            others: others.collect(),
        }
    }
}

/// Why a goal, guidance or `prefill` cannot read `path`, if it cannot.
fn outside_a_step(path: &Path) -> Option<String> {
    matches!(path.root, Root::Arguments | Root::Output).then(|| {
        "it exists only during a transition, whose `output` can put it in `$.context`".to_owned()
    })
}

/// Why `path` has no value while `transition` is taken, if it has none.
fn in_a_step(transition: &Transition, path: &Path) -> Option<String> {
    match (path.root, &transition.program) {
        // It is refused, and has its own warning.
        _ if !transition.lacks.is_empty() => None,
        // A schema's defaults would be its arguments.
        (Root::Arguments, _)
            if transition.actor == Actor::Deterministic && transition.input_schema.is_none() =>
        {
            Some("a deterministic transition has no arguments".to_owned())
        }
        (Root::Output, None) => Some("this transition runs no command".to_owned()),
        (Root::Output, Some(_)) => (path.field_of(Root::Output))
            .filter(|field| !Program::YIELDS.contains(field))
            .map(|_| format!("a command yields only `{}`", Program::YIELDS.join("`, `"))),
        _ => None,
    }
}

/// Words such as `failingTests`. `macOS`, `iPhone`, `useEffect()` and `src/myFile.ts` are not fields.
fn fields_in_prose(template: &Template) -> impl Iterator<Item = &str> {
    let words = template.prose().flat_map(str::split_whitespace);
    words
        .map(|word| {
            word.trim_start_matches(['`', '"', '\'', '('])
                .trim_end_matches(['`', '"', '\'', ')', '.', ',', ':', ';', '?', '!'])
        })
        .filter(|word| {
            let humps = || word.split(|c: char| c.is_ascii_uppercase());
            word.chars().all(|c| c.is_ascii_alphabetic())
                && humps().count() > 1
                && humps().next().is_some_and(|first| first.len() > 1)
                && humps().all(|hump| !hump.is_empty())
        })
}
