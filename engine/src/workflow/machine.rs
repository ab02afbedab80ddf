//! Which moves an instance may make, and where they lead.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};

use super::guard::Guard;
use super::path::{Root, Scope};
use super::{Actor, Argument, DATA_BYTES, Program, Schema, State, Transition, Workflow};
use crate::value::text_of;
use crate::{mask, suggest};

/// Deeper data could be stored but not read back.
const DEEPEST: usize = 64;

/// Where an instance stands.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub id: &'a str,
    pub state: &'a str,
    pub context: &'a Value,
    pub input: &'a Value,
}

/// Codes are a contract with clients; messages are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Reason {
    AmbiguousIntent,
    InvalidArguments,
    UnknownDefinition,
    UnknownWorkflow,
    StaleWorkflowVersion,
    InvalidTransition,
    ActorMismatch,
    UnsupportedFeature,
    InputSchemaViolation,
    GuardUnsetSlot,
    GuardRejected,
    ExecutorRefused,
    ExecutorFailed,
    ChainFailed,
    LimitExceeded,
    TrustRevoked,
    StateUnavailable,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rejection {
    pub code: Reason,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// A transition whose checks have passed.
pub struct Move<'w> {
    pub name: &'w str,
    pub transition: &'w Transition,
    workflow: &'w Workflow,
    arguments: Value,
}

/// A program with its arguments resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}

impl Rejection {
    pub fn new(code: Reason, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<Option<String>>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn advise(self, hint: impl Into<String>) -> Self {
        self.hint(hint.into())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl<'a> Position<'a> {
    fn scope(self, arguments: &'a Value) -> Scope<'a> {
        let Self { id, state, context, input } = self;
        Scope { id, state, context, input, arguments, output: &Value::Null }
    }
}

impl Workflow {
    /// The input of a new instance, with its defaults.
    pub fn admit_input(&self, mut input: Value) -> Result<Value, Rejection> {
        self.check_entry(&self.initial_state)?;
        check_data("the input", self.input_schema.as_ref(), &mut input)?;
        Ok(input)
    }

    /// The current goal and guidance.
    pub fn briefing(&self, at: Position<'_>) -> [Option<String>; 2] {
        let Some(state) = self.states.get(at.state) else { return [None, None] };
        [&state.goal, &state.guidance].map(|it| Some(it.as_ref()?.render(&at.scope(&Value::Null))))
    }

    /// Why an instance rests in a state that nav should have left by itself, and what to do.
    pub fn stall(&self, at: Position<'_>) -> Option<String> {
        let next = self.next_automatic(at).transpose()?;
        let next = next.and_then(|name| self.foresee(at, name, Actor::Deterministic));
        Some(match next {
            Ok(Move { name, .. }) => format!(
                "the automatic step `{name}` failed, was stopped or is still running; submit \
                 `{name}` to try it again"
            ),
            Err(why) => format!(
                "no automatic step can be taken: {}. The Captain can run `nav workflows cancel {}`",
                why.message, at.id
            ),
        })
    }

    /// The transitions to list, in file order. A deterministic one is listed only to be tried again.
    pub fn offered(&self, at: Position<'_>) -> impl Iterator<Item = (&str, &Transition)> {
        let state = self.open_state(at.state);
        let filters = state.is_some_and(|state| state.hides_failing_links);
        let retry = self.next_automatic(at).ok().flatten();
        (state.into_iter().flat_map(|state| &state.transitions))
            .filter(move |(name, it)| it.actor != Actor::Deterministic || retry == Some(name))
            .filter(move |(_, it)| {
                !filters || it.lacks.is_empty() && it.check_guards(&at.scope(&Value::Null)).is_ok()
            })
            .map(|(name, transition)| (name.as_str(), transition))
    }

    /// Whether `by` may take the transition `name` now.
    pub fn admit(
        &self,
        at: Position<'_>,
        name: &str,
        by: Actor,
        mut arguments: Value,
    ) -> Result<Move<'_>, Rejection> {
        let (name, transition) = self.permit(at, name, by)?;
        check_data("the arguments", transition.input_schema.as_ref(), &mut arguments)?;
        transition.check_guards(&at.scope(&arguments))?;
        Ok(Move { name, transition, workflow: self, arguments })
    }

    /// Whether `by` could take it, before any arguments are known.
    pub fn foresee(&self, at: Position<'_>, name: &str, by: Actor) -> Result<Move<'_>, Rejection> {
        let (name, transition) = self.permit(at, name, by)?;
        transition.check_guards(&at.scope(&Value::Null))?;
        Ok(Move { name, transition, workflow: self, arguments: Value::Null })
    }

    fn permit(
        &self,
        at: Position<'_>,
        name: &str,
        by: Actor,
    ) -> Result<(&str, &Transition), Rejection> {
        let found = self.open_state(at.state).and_then(|it| it.transitions.get_key_value(name));
        let (name, transition) = found.ok_or_else(|| {
            let message = format!("`{name}` is not a transition of the state `{}`", at.state);
            let hint = suggest::hint(name, self.offered(at).map(|(name, _)| name));
            Rejection::new(Reason::InvalidTransition, message).hint(hint)
        })?;
        match transition.actor {
            Actor::Human if by != Actor::Human => {
                let command = format!("nav workflows submit {} {}", at.id, word(name));
                return Err(Rejection::new(
                    Reason::ActorMismatch,
                    format!("only a person can take `{name}`"),
                )
                .advise(format!("ask the Captain to run `{command}` in their own terminal")));
            }
            // Naming the step that a chain would take is how a failed chain is tried again.
            Actor::Deterministic
                if by != Actor::Deterministic && self.next_automatic(at)? != Some(name) =>
            {
                let message = format!("`{name}` is deterministic: only nav itself takes it");
                return Err(Rejection::new(Reason::ActorMismatch, message));
            }
            _ => {}
        }
        refuse_lacking(&format!("`{name}`"), &transition.lacks)?;
        if transition.branches.is_empty() {
            self.check_entry(&transition.target)?;
        }
        Ok((name, transition))
    }

    /// The transition to take unasked, in a state that has only deterministic ones.
    pub fn next_automatic(&self, at: Position<'_>) -> Result<Option<&str>, Rejection> {
        let Some(State { transitions, .. }) = self.open_state(at.state) else { return Ok(None) };
        if transitions.values().any(|it| it.actor != Actor::Deterministic) {
            return Ok(None);
        }
        if transitions.len() <= 1 {
            return Ok(transitions.keys().next().map(String::as_str));
        }
        let (mut passing, mut failing) = (Vec::new(), Vec::new());
        for (name, transition) in transitions {
            // What nav cannot test might have passed, so no other step is taken in its place.
            refuse_lacking(&format!("`{name}`"), &transition.lacks)?;
            match transition.check_guards(&at.scope(&Value::Null)) {
                Ok(()) => passing.push(name.as_str()),
                Err(rejection) => failing.push(format!("`{name}`: {}", rejection.message)),
            }
        }
        let message = match passing[..] {
            [only] => return Ok(Some(only)),
            [] => format!("no transition of `{}` passes. {}", at.state, failing.join("; ")),
            _ => format!("`{}` all pass, and only one may", passing.join("`, `")),
        };
        Err(Rejection::new(Reason::ChainFailed, message))
    }

    fn open_state(&self, name: &str) -> Option<&State> {
        self.states.get(name).filter(|state| !state.terminal)
    }

    fn check_entry(&self, name: &str) -> Result<(), Rejection> {
        let lacks = self.states.get(name).map_or(&[][..], |state| &state.lacks);
        refuse_lacking(&format!("entering `{name}`"), lacks)
    }
}

impl Transition {
    /// The arguments that it suggests.
    pub fn prefilled(&self, at: Position<'_>) -> Option<Value> {
        let scope = at.scope(&Value::Null);
        let values = self.prefill.iter().map(|(name, it)| (name.clone(), it.evaluate(&scope)));
        (!self.prefill.is_empty()).then(|| values.collect())
    }

    fn check_guards(&self, scope: &Scope<'_>) -> Result<(), Rejection> {
        for guard in &self.guards {
            if !test(guard, scope)? {
                let values = Some(guard.values(scope)).filter(|values| !values.is_empty());
                let values = values.map(|values| format!(": {values}")).unwrap_or_default();
                let message = format!("the guard `{guard}` failed{values}");
                return Err(Rejection::new(Reason::GuardRejected, message));
            }
        }
        Ok(())
    }
}

impl Move<'_> {
    /// What must be run before [`Self::complete`], if anything.
    pub fn invocation(&self, at: Position<'_>) -> Result<Option<Invocation>, Rejection> {
        let Some(program) = &self.transition.program else { return Ok(None) };
        let scope = at.scope(&self.arguments);
        let resolve = |argument: &Argument| match argument {
            Argument::Literal(text) => Ok(text.clone()),
            Argument::Path(path) => {
                let value = path.read(&scope).filter(|value| !value.is_null());
                let why = match value.map(|value| text_of(&value).into_owned()) {
                    None => "has no value",
                    Some(text) if path.root == Root::Context && text.trim() == mask::MASK => {
                        "was a secret, and nav keeps none; pass it on in a file"
                    }
                    Some(text) => return Ok(text),
                };
                let message = format!("`{}` was not run: {path} {why}", program.command);
                Err(Rejection::new(Reason::ExecutorFailed, message))
            }
        };
        let args = program.args.iter().map(resolve).collect::<Result<_, _>>()?;
        Ok(Some(Invocation { program: program.command.clone(), args, env: program.env.clone() }))
    }

    /// The next state and context, given what the executor yielded.
    pub fn complete(
        &self,
        at: Position<'_>,
        output: &Value,
        summary: Option<&str>,
    ) -> Result<(String, Value), Rejection> {
        let scope = Scope { output, ..at.scope(&self.arguments) };
        let mut context: Map<_, _> = at.context.as_object().cloned().unwrap_or_default();
        context.extend(summary.map(|summary| ("summary".to_owned(), summary.into())));
        let mut room = DATA_BYTES;
        for (name, expression) in &self.transition.output {
            let value = expression.evaluate(&scope);
            check_size("the context", &value, &mut room)?;
            context.insert(name.clone(), value);
        }
        let context = Value::Object(context);
        check_size("the context", &context, &mut { DATA_BYTES })?;
        let mut target = &self.transition.target;
        for (when, branch) in &self.transition.branches {
            if test(when, &Scope { context: &context, ..scope })? {
                target = branch;
                break;
            }
        }
        self.workflow.check_entry(target)?;
        Ok((target.clone(), context))
    }
}

fn test(guard: &Guard, scope: &Scope<'_>) -> Result<bool, Rejection> {
    guard.holds(scope).map_err(|unset| {
        let message = format!("the guard `{guard}` reads {unset}, which is not set");
        Rejection::new(Reason::GuardUnsetSlot, message)
    })
}

fn refuse_lacking(subject: &str, lacks: &[String]) -> Result<(), Rejection> {
    if lacks.is_empty() {
        return Ok(());
    }
    let message = format!("{subject} needs {}, which nav does not support", lacks.join(" and "));
    Err(Rejection::new(Reason::UnsupportedFeature, message))
}

fn check_data(what: &str, schema: Option<&Schema>, value: &mut Value) -> Result<(), Rejection> {
    check_size(what, value, &mut { DATA_BYTES })?;
    schema.map_or(Ok(()), |schema| schema.admit(value)).map_err(|errors| {
        Rejection::new(Reason::InputSchemaViolation, format!("the schema refuses {what}: {errors}"))
    })
}

fn check_size(what: &str, value: &Value, room: &mut usize) -> Result<(), Rejection> {
    fn fits(value: &Value, own: usize, depth: usize, room: &mut usize) -> bool {
        let Some(left) = room.checked_sub(own + value.as_str().map_or(4, str::len)) else {
            return false;
        };
        *room = left;
        match value {
            _ if depth > DEEPEST => false,
            Value::Array(items) => items.iter().all(|item| fits(item, 1, depth + 1, room)),
            Value::Object(map) => map.iter().all(|(key, it)| fits(it, key.len(), depth + 1, room)),
            _ => true,
        }
    }
    if fits(value, 0, 0, room) {
        return Ok(());
    }
    let message =
        format!("{what} would be over the limit of {} MiB or {DEEPEST} levels", DATA_BYTES >> 20);
    Err(Rejection::new(Reason::LimitExceeded, message))
}

/// As a shell would have to be told it: each word stays one word, and none is expanded.
impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&command_line(&self.env, &self.program, self.args.iter().map(|arg| word(arg))))
    }
}

/// A path is shown in angle brackets, which a literal would have in quotes.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let args = self.args.iter().map(|argument| match argument {
            Argument::Literal(text) => word(text),
            Argument::Path(path) => format!("<{path}>"),
        });
        f.write_str(&command_line(&self.env, &self.command, args))
    }
}

fn command_line(
    env: &[(String, String)],
    program: &str,
    args: impl Iterator<Item = String>,
) -> String {
    const KEYWORDS: &str =
        "case coproc do done elif else esac fi for function if in select then time until while";
    let is_syntax = program.contains('=') || KEYWORDS.split(' ').any(|keyword| keyword == program);
    let program = if is_syntax { quoted(program) } else { word(program) };
    let assignments = env.iter().map(|(name, value)| format!("{name}={}", word(value)));
    assignments.chain([program]).chain(args).collect::<Vec<_>>().join(" ")
}

/// Quoted only where need be, so that flows which match the text see what a person would type.
fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) { text.to_owned() } else { quoted(text) }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
