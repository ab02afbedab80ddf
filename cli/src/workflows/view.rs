//! The JSON of answers: the guide's fields, with flowgate's own beside them.

use nav_engine::workflow::{Position, Reason, Rejection, Transition, Workflow};
use nav_store::instances::{End, Instance};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Start;

/// The tools, as links name them.
pub const QUERY: &str = "flowgate.query";
pub const COMMAND: &str = "flowgate.command";

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Started,
    WaitingForAction,
    Executed,
    Rejected,
    Failed,
    Completed,
    Cancelled,
    Stopped,
}

pub(super) struct View<'a> {
    pub instance: &'a Instance,
    pub start: &'a Start,
}

impl View<'_> {
    pub fn with_status(&self, status: Status) -> Value {
        let (workflow, at) = (&self.start.workflow, self.start.position(self.instance));
        let mut answer = self.bare(status);
        if self.instance.last.end != Some(End::Cancelled) {
            let [goal, instructions] = workflow.briefing(at).map(Value::from);
            if !(goal.is_null() && instructions.is_null()) {
                answer["guidance"] = object([("goal", goal), ("instructions", instructions)]);
            }
            answer["links"] =
                workflow.offered(at).map(|(name, it)| self.link(at, name, it)).collect();
            if let Some(stall) = workflow.stall(at) {
                answer["hint"] = stall.into();
            }
        }
        answer
    }

    pub fn rejected(&self, rejection: Rejection, attempted: Option<&str>) -> Value {
        let has_failed = matches!(rejection.code, Reason::ExecutorFailed | Reason::ChainFailed);
        let mut answer =
            self.with_status(if has_failed { Status::Failed } else { Status::Rejected });
        answer["error"] = json!(rejection);
        if let Some(attempted) = attempted {
            answer["error"]["attemptedTransition"] = attempted.into();
        }
        answer
    }

    /// With nothing of the definition's text, which is not trusted now.
    pub fn stopped(&self, why: Rejection) -> Value {
        let mut answer = self.bare(Status::Stopped);
        answer["error"] = json!(why);
        answer
    }

    /// `foreseen` holds what is left to be decided at a submit, if anything.
    pub fn explained(&self, name: &str, foreseen: Result<Option<&str>, Rejection>) -> Value {
        let is_open = self.instance.last.end.is_none();
        let transition = self.start.workflow.transition(&self.instance.last.state, name);
        let mut answer = self.with_status(Status::WaitingForAction);
        answer["transition"] = name.into();
        answer["allowed"] = (is_open && foreseen.is_ok()).into();
        match foreseen {
            Ok(None) => {}
            Ok(Some(undecided)) => answer["notice"] = undecided.into(),
            Err(why) => {
                answer[if transition.is_some() { "blockedBy" } else { "error" }] = json!(why)
            }
        }
        if let Some(it) = transition {
            let branches =
                it.branches().map(|(when, target)| json!({"when": when, "target": target}));
            answer["explanation"] = object([
                ("title", it.title.as_str().into()),
                ("description", it.description.as_deref().into()),
                ("actor", it.actor.name().into()),
                ("target", it.target.as_str().into()),
                ("guards", it.guards().into()),
                ("branches", branches.collect()),
                ("command", it.program.as_ref().map(ToString::to_string).into()),
                ("inputSchema", it.input_schema.as_ref().map(|it| it.json().clone()).into()),
            ]);
        }
        answer
    }

    fn bare(&self, status: Status) -> Value {
        let Instance { origin, last, .. } = self.instance;
        let status = match last.end {
            Some(End::Completed) => Status::Completed,
            Some(End::Cancelled) => Status::Cancelled,
            None => status,
        };
        let workflow = json!({
            "id": origin.id,
            "definitionId": origin.definition,
            "definitionVersion": self.start.workflow.version,
            "state": last.state,
            "version": last.version,
        });
        object([
            ("context", last.context.clone()),
            ("definitionId", origin.definition.as_str().into()),
            ("links", json!([])),
            ("result", json!({"status": status})),
            ("state", last.state.as_str().into()),
            ("terminal", last.end.is_some().into()),
            ("version", last.version.into()),
            ("workflow", workflow),
            ("workflowId", origin.id.as_str().into()),
        ])
    }

    fn link(&self, at: Position<'_>, name: &str, transition: &Transition) -> Value {
        let args = object([
            ("arguments", transition.prefilled(at).into()),
            ("expectedVersion", self.instance.last.version.into()),
            ("transition", name.into()),
            ("workflowId", at.id.into()),
        ]);
        object([
            ("actor", transition.actor.name().into()),
            ("args", args),
            ("description", transition.description.as_deref().into()),
            ("inputSchema", transition.input_schema.as_ref().map(|it| it.json().clone()).into()),
            ("method", COMMAND.into()),
            ("rel", name.into()),
            ("title", transition.title.as_str().into()),
            ("transition", name.into()),
        ])
    }
}

pub(super) fn found(workflow: &Workflow, score: f64) -> Value {
    object([("item", item(workflow)), ("score", score.into())])
}

pub(super) fn described(workflow: &Workflow) -> Value {
    let mut answer = item(workflow);
    answer["definition"] = workflow.definition();
    answer["definitionVersion"] = workflow.version.as_str().into();
    answer
}

fn item(workflow: &Workflow) -> Value {
    let start = object([
        ("args", json!({"definitionId": workflow.id, "input": {}})),
        ("inputSchema", workflow.input_schema.as_ref().map(|it| it.json().clone()).into()),
        ("method", COMMAND.into()),
        ("rel", "start".into()),
    ]);
    object([
        ("description", workflow.description.as_deref().unwrap_or_default().into()),
        ("id", workflow.id.as_str().into()),
        ("kind", "workflow".into()),
        ("links", Value::Array(vec![start])),
        ("tags", workflow.tags.as_slice().into()),
        ("title", workflow.title.as_str().into()),
    ])
}

pub(super) fn search_link() -> Value {
    let title = "Search the workflows; an empty query lists them";
    json!({"rel": "search", "title": title, "method": QUERY, "args": {"query": ""}})
}

pub(super) fn get_link(id: &str, phase: &str) -> Value {
    json!({"rel": "get", "title": phase, "method": QUERY, "args": {"workflowId": id}})
}

/// Without the fields that are null. Unlike `json!`, it moves its values.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let mut map = Map::new();
    map.extend(
        fields.into_iter().filter(|it| !it.1.is_null()).map(|(key, it)| (key.to_owned(), it)),
    );
    Value::Object(map)
}
