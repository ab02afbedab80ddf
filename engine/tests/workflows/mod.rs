//! Workflows, without a store or a process.

mod changes;
mod moves;
mod reading;
mod search;

use nav_engine::workflow::{Actor, Position, Rejection, Workflow};
use nav_engine::{Files, Set};
use serde_json::{Value, json};

fn load(text: &str) -> Set {
    Set::load_workflows(Files::from([("workflows/w.yaml".to_owned(), text.into())]))
}

#[track_caller]
fn workflow(text: &str) -> Workflow {
    let mut set = load(text);
    assert_eq!(set.diagnostics, []);
    set.workflows.remove(0)
}

/// The workflow `w`, which starts in `a` and has these other keys.
fn file(keys: &str) -> String {
    format!("workflows: {{w: {{initialState: a, {keys}}}}}")
}

/// From `a`, `go` has these keys and leads to `b`, and `skip` leads to `c`.
fn one_step(keys: &str) -> String {
    file(&format!(
        "states: {{a: {{transitions: {{go: {{target: b, {keys}}}, skip: {{target: c}}}}}}, \
         b: {{terminal: true}}, c: {{terminal: true}}}}"
    ))
}

/// An instance in memory.
struct Walk {
    workflow: Workflow,
    state: String,
    context: Value,
    input: Value,
}

impl Walk {
    #[track_caller]
    fn of(text: &str) -> Self {
        let workflow = workflow(text);
        let (state, context) = (workflow.initial_state.clone(), json!(workflow.initial_context));
        Self { workflow, state, context, input: json!({}) }
    }

    fn at(&self) -> Position<'_> {
        Position { id: "wf_0", state: &self.state, context: &self.context, input: &self.input }
    }

    fn take(&mut self, name: &str, arguments: Value) -> Result<(), Rejection> {
        let admitted = self.workflow.admit(self.at(), name, Actor::Agent, arguments)?;
        (self.state, self.context) = admitted.complete(self.at(), &json!({}), None)?;
        Ok(())
    }
}
