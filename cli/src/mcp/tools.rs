//! The two tools and their arguments.

use rmcp::model::{self, ToolAnnotations};
use serde_json::{Map, Value, json};

use crate::workflows::{COMMAND, QUERY};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Query,
    Command,
}

/// Its name, its JSON type and what it is for.
pub(super) type Parameter = (&'static str, &'static str, &'static str);

const OF_QUERY: &[Parameter] = &[
    ("query", "string", "Words to search the workflows for. An empty text lists them."),
    ("kind", "string", "With `query`: the kind of item. Only `workflow` exists."),
    ("limit", "integer", "With `query`: the most results to give. The default is 10."),
    ("subject", "string", "The id of a workflow definition to describe."),
    ("workflowId", "string", "An instance, whose state, guidance, context and links are given."),
    ("transition", "string", "With `workflowId`: a transition to explain, without taking it."),
];

const OF_COMMAND: &[Parameter] = &[
    ("definitionId", "string", "The workflow to start."),
    ("input", "object", "With `definitionId`: what the workflow's input schema asks for."),
    ("workflowId", "string", "The instance to advance."),
    ("transition", "string", "With `workflowId`: the transition to take, from the last `links`."),
    ("expectedVersion", "integer", "Take it only if the instance is still at this version."),
    ("arguments", "object", "What the transition's input schema asks for."),
    ("summary", "string", "A short account of the work so far, kept as `context.summary`."),
];

impl Tool {
    pub const ALL: [Self; 2] = [Self::Query, Self::Command];

    /// In either spelling.
    pub fn named(name: &str) -> Option<Self> {
        let dotted = name.replacen('_', ".", 1);
        Self::ALL.into_iter().find(|tool| tool.dotted_name() == dotted)
    }

    fn dotted_name(self) -> &'static str {
        if self == Self::Query { QUERY } else { COMMAND }
    }

    pub fn parameters(self) -> &'static [Parameter] {
        if self == Self::Query { OF_QUERY } else { OF_COMMAND }
    }

    pub fn usage(self) -> &'static str {
        match self {
            Self::Query => {
                "Read this project's workflows; it changes nothing. Give no arguments for the \
                 instances under way, `query` to search, `subject` to describe a workflow, \
                 `workflowId` for an instance's current goal, guidance and next steps, or \
                 `workflowId` and `transition` to explain a step."
            }
            Self::Command => {
                "Start or advance a workflow. Give `definitionId` (and `input`) to start one, or \
                 `workflowId` and `transition` (and `arguments`) to take a step. The `args` of a \
                 link can be sent as they are. Follow the `guidance` in the response."
            }
        }
    }

    /// The schema is flat, since some clients refuse `$ref` and unions.
    pub fn listing(self, is_dotted: bool) -> model::Tool {
        let property = |&(name, kind, about): &Parameter| {
            let mut schema = json!({"type": kind, "description": about});
            if kind == "object" {
                schema["additionalProperties"] = true.into();
            }
            (name.to_owned(), schema)
        };
        let properties: Value = self.parameters().iter().map(property).collect();
        let schema = Map::from_iter([
            ("type".to_owned(), "object".into()),
            ("properties".to_owned(), properties),
        ]);
        let name = self.dotted_name().replace('.', if is_dotted { "." } else { "_" });
        model::Tool::new(name, self.usage(), schema)
            .annotate(ToolAnnotations::new().read_only(self == Self::Query))
    }
}
