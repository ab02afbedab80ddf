//! The names that can stand at the cursor in a file of flow tests.

use std::path::Path;

use lsp_types::CompletionItemKind as Icon;
use nav_engine::catalogue::{ActionKind, Field};
use nav_engine::definition::{Asks, Kind, schema_of};
use nav_engine::set::Member;
use nav_engine::{Catalogue, Set};
use serde_json::Value;

use super::name::{Cursor, Name, Slot};
use super::outline::Role;
use super::{flow, glossary};
use crate::host::catalogue::{NO_OBJECTION, TOOL_CALL};
use crate::testing::Case;

pub fn schema() -> Value {
    #[derive(schemars::JsonSchema)]
    #[schemars(title = "nav flow tests", deny_unknown_fields)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct File {
        /// An event, and what must come of it.
        case: Vec<Case>,
    }
    schema_of::<File>()
}

/// The flows that the cases run.
pub struct Flows<'a> {
    pub root: &'a Path,
    pub saved: Set,
    pub builtins: Set,
}

/// `None` where the schema says all that there is to say.
pub fn slot(cursor: &Cursor<'_>, flows: &Flows<'_>, catalogue: &Catalogue) -> Option<Slot> {
    let path = cursor.path();
    let ["case", index, rest @ ..] = &path[..] else { return None };
    let case = cursor.root.at(&["case", index]);
    let trigger = case.get("trigger").text().unwrap_or(TOOL_CALL);
    let actions = |kind| {
        let actions = catalogue.actions.iter().filter(move |it| it.kind == kind);
        actions.filter(|it| it.name != NO_OBJECTION).map(glossary::action)
    };
    let inputs = |group: String| {
        let inputs =
            catalogue.inputs.iter().filter(|it| it.triggers.iter().any(|it| it == trigger));
        inputs.filter_map(move |input| {
            let name = input.name.strip_prefix(&group)?;
            let name = Name::new(name, Icon::Reference, input.value_type.to_string());
            Some(name.about(glossary::meaning(&input.name)))
        })
    };
    Some(match (cursor.is_on_key(), rest) {
        (false, ["trigger"]) => cursor.word(glossary::triggers(catalogue)),
        (false, ["verdict" | "trial"]) => {
            let none = Name::new("none", Icon::Function, "a verdict").about("No flow objects.");
            cursor.word(actions(ActionKind::Verdict).chain([none]))
        }
        (false, ["effects", _] | ["effects", _, "action"]) => {
            cursor.word(actions(ActionKind::Effect))
        }
        (false, ["flow"] | ["effects", _, "flow"]) | (true, ["answers", _]) => {
            cursor.word(flows.names(trigger))
        }
        (true, ["effects", effect, "params", _]) => {
            let action = case.at(&["effects", effect, "action"]).text();
            cursor.word(glossary::parameters(catalogue, action))
        }
        (true, ["payload", _]) => {
            let field = |it: &Field| {
                glossary::field(it).about(glossary::meaning(&format!("event.{}", it.name)))
            };
            cursor.word(catalogue.trigger(trigger)?.payload_fields.iter().map(field))
        }
        (true, ["inputs", _]) => cursor.word(inputs(String::new())),
        (true, ["inputs", group, _]) => cursor.word(inputs(format!("{group}."))),
        (true, ["answers", flow, _]) => cursor.word(flows.decisions(flow)),
        (false, ["answers", flow, node]) => cursor.word(flows.answers(flow, node)?),
        _ => return None,
    })
}

impl Flows<'_> {
    fn member(&self, name: &str) -> Option<&Member> {
        self.saved.member(name).or_else(|| self.builtins.member(name))
    }

    /// A built-in has no file to go to.
    fn placed(&self, flow: &str, name: Name) -> Name {
        match self.saved.member(flow) {
            Some(member) => name.in_file(&self.root.join(&member.path)),
            None => Name { declared: None, ..name },
        }
    }

    fn names(&self, trigger: &str) -> impl Iterator<Item = Name> {
        let members = self.saved.members.iter().chain(&self.builtins.members);
        let listens =
            move |it: &&Member| it.definition.as_ref().is_none_or(|it| it.flow.on == trigger);
        members.filter(listens).map(move |Member { name, .. }| {
            let own = Name::new(name, Icon::Module, format!("a flow on {trigger}"));
            self.placed(name, own.declared(Role::Value, &["flow", "name"]))
        })
    }

    fn decisions(&self, flow: &str) -> impl Iterator<Item = Name> {
        let definition = self.member(flow).and_then(|member| member.definition.as_ref());
        let nodes = definition.into_iter().flat_map(|it| it.nodes.iter().enumerate());
        let decisions = nodes.filter(|(_, node)| matches!(node.kind, Kind::Decision(_)));
        decisions
            .map(move |(index, node)| self.placed(flow, flow::node_name(&index.to_string(), node)))
    }

    /// The options of a choice.
    fn answers(&self, flow: &str, node: &str) -> Option<impl Iterator<Item = Name>> {
        let mut decisions = self.member(flow)?.definition.as_ref()?.decisions();
        let (_, decision) = decisions.find(|(it, _)| it.id == node)?;
        let Asks::Choice { criteria } = &decision.asks else { return None };
        Some(
            criteria
                .iter()
                .map(|(it, about)| Name::new(it, Icon::EnumMember, "an option").about(about)),
        )
    }
}
