//! Tells from the arguments that are present which operation a call asks for.

use nav_engine::suggest;
use nav_engine::workflow::{Reason, Rejection};
use serde_json::{Map, Value, json};

use super::tools::Tool;
use crate::workflows::{Abandoned, Answer, DEFAULT_LIMIT, Desk, Submission, refusal};

struct Arguments(Map<String, Value>);

pub(super) fn answer(
    desk: &Desk,
    tool: Tool,
    mut given: Map<String, Value>,
    abandoned: Abandoned<'_>,
) -> Answer {
    // Models fill the arguments that they do not mean with null.
    given.retain(|_, value| !value.is_null());
    let mut arguments = Arguments(given);
    let rejection = match arguments.check(tool) {
        Ok(()) => match arguments.perform(desk, tool, abandoned) {
            Some(answer) => return answer,
            None => {
                let names: Vec<_> = arguments.0.keys().map(String::as_str).collect();
                let message = format!("the arguments [{}] select no operation", names.join(", "));
                Rejection::new(Reason::AmbiguousIntent, message).advise(tool.usage())
            }
        },
        Err(rejection) => rejection,
    };
    let current =
        arguments.text("workflowId").and_then(|id| desk.get_with(id, Some(rejection.clone())).ok());
    Ok(current.unwrap_or_else(|| refusal(&rejection)))
}

/// Whether a call is sure to run no program.
pub(super) fn is_brief(desk: &Desk, tool: Tool, given: &Map<String, Value>) -> bool {
    let text = |name| given.get(name).and_then(Value::as_str);
    let submit = text("workflowId").zip(text("transition"));
    tool == Tool::Query || submit.is_some_and(|(id, name)| desk.runs_nothing(id, name))
}

impl Arguments {
    fn check(&self, tool: Tool) -> Result<(), Rejection> {
        let known = tool.parameters();
        for (name, value) in &self.0 {
            let Some((_, kind, _)) = known.iter().find(|it| it.0 == name) else {
                let hint = suggest::hint(name, known.iter().map(|it| it.0));
                let message = format!("this tool has no argument `{name}`");
                return Err(Rejection::new(Reason::AmbiguousIntent, message).hint(hint));
            };
            let (is_right, wanted) = match *kind {
                "integer" => (whole(value).is_some(), "a whole number, 0 or more"),
                "object" => (value.is_object(), "an object"),
                _ => (value.is_string(), "a string"),
            };
            if !is_right {
                return Err(Rejection::new(
                    Reason::InvalidArguments,
                    format!("`{name}` must be {wanted}"),
                ));
            }
        }
        Ok(())
    }

    fn perform(&mut self, desk: &Desk, tool: Tool, abandoned: Abandoned<'_>) -> Option<Answer> {
        Some(match tool {
            Tool::Query if self.0.is_empty() => desk.home(),
            Tool::Query if self.are(&["query"], &["kind", "limit"]) => {
                let limit =
                    self.0.get("limit").and_then(whole).map_or(DEFAULT_LIMIT, |it| it as usize);
                desk.search(self.text("query")?, self.text("kind"), limit)
            }
            Tool::Query if self.are(&["subject"], &[]) => desk.describe(self.text("subject")?),
            Tool::Query if self.are(&["workflowId"], &["transition"]) => {
                match self.text("transition") {
                    Some(transition) => desk.explain(self.text("workflowId")?, transition),
                    None => desk.get(self.text("workflowId")?),
                }
            }
            Tool::Command if self.are(&["definitionId"], &["input"]) => {
                let input = self.take_object("input");
                desk.start(self.text("definitionId")?, input, abandoned)
            }
            Tool::Command
                if self.are(
                    &["workflowId", "transition"],
                    &["expectedVersion", "arguments", "summary"],
                ) =>
            {
                let submission = Submission {
                    arguments: self.take_object("arguments"),
                    id: self.text("workflowId")?.to_owned(),
                    transition: self.text("transition")?.to_owned(),
                    expected_version: self.0.get("expectedVersion").and_then(whole),
                    summary: self.text("summary").map(str::to_owned),
                };
                desk.submit(submission, abandoned)
            }
            _ => return None,
        })
    }

    fn are(&self, needed: &[&str], optional: &[&str]) -> bool {
        needed.iter().all(|name| self.0.contains_key(*name))
            && self.0.keys().all(|name| needed.contains(&&**name) || optional.contains(&&**name))
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    fn take_object(&mut self, name: &str) -> Value {
        self.0.remove(name).unwrap_or_else(|| json!({}))
    }
}

/// Some clients write every number with a fraction.
fn whole(value: &Value) -> Option<u64> {
    let exact = || value.as_f64().filter(|it| *it >= 0.0 && it.fract() == 0.0).map(|it| it as u64);
    value.as_u64().or_else(exact)
}
