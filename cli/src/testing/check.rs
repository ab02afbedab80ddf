//! Finds what keeps a case from meaning what it seems to. Such a case must not pass.

use nav_engine::catalogue::ActionKind;
use nav_engine::{Catalogue, Set, suggest};

use super::case::{Case, NONE, verdict_named};

pub struct Mistake {
    /// The key at fault.
    pub key: &'static str,
    pub message: String,
    pub hint: Option<String>,
}

impl Mistake {
    fn new(key: &'static str, message: impl Into<String>) -> Self {
        Self { key, message: message.into(), hint: None }
    }
}

/// `sets` are those whose flows the case runs.
pub fn mistakes(case: &Case, sets: &[&Set], catalogue: &Catalogue) -> Vec<Mistake> {
    let mut found = Vec::from_iter(check_event(case, catalogue).err());
    found.extend(check_expectations(case, catalogue).err());
    found.extend(check_inputs(case, catalogue).err());
    found.extend(check_flows(case, sets).err());
    found
}

/// Fails unless `name` is one of the `known` names of a `kind`.
fn known<'a>(
    key: &'static str,
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), Mistake> {
    if known.clone().any(|known| known == name) {
        return Ok(());
    }
    let message = format!("there is no {kind} `{name}`");
    Err(Mistake { key, message, hint: suggest::hint(name, known) })
}

fn check_event(case: &Case, catalogue: &Catalogue) -> Result<(), Mistake> {
    match (&case.command, &case.trigger, &case.payload) {
        (Some(command), None, None) if command.trim().is_empty() => {
            return Err(Mistake::new("command", "the command is empty"));
        }
        (Some(_), None, None) | (None, Some(_), Some(_)) => {}
        _ => {
            return Err(Mistake::new(
                "name",
                "a case has either `command`, or `trigger` and `payload`",
            ));
        }
    }
    known("trigger", "trigger", case.trigger(), catalogue.triggers.iter().map(|it| &*it.name))?;
    let (event, _) = case.stage();
    event.fault().map_or(Ok(()), |fault| {
        let hint = "`nav flows catalogue` has the fields of each trigger".to_owned();
        Err(Mistake { hint: Some(hint), ..Mistake::new("payload", fault) })
    })
}

fn check_expectations(case: &Case, catalogue: &Catalogue) -> Result<(), Mistake> {
    let actions = |kind| {
        catalogue.actions.iter().filter(move |action| action.kind == kind).map(|it| &*it.name)
    };
    if case.verdict.is_none() && case.effects.is_none() {
        return Err(Mistake::new(
            "name",
            "the case expects nothing: give it a `verdict` or `effects`",
        ));
    }
    for (key, verdict) in [("verdict", &case.verdict), ("trial", &case.trial)] {
        let verdicts = actions(ActionKind::Verdict).filter(|name| verdict_named(name) != NONE);
        if let Some(verdict) = verdict {
            known(key, "verdict", verdict_named(verdict), verdicts.chain([NONE]))?;
        }
    }
    if case.flow.is_some() && case.verdict.as_deref().is_none_or(|it| verdict_named(it) == NONE) {
        return Err(Mistake::new(
            "flow",
            "`flow` names the flow that objects, and the case expects none to",
        ));
    }
    let mut effects = case.effects.iter().flatten();
    effects.try_for_each(|it| known("effects", "effect", it.action(), actions(ActionKind::Effect)))
}

fn check_inputs(case: &Case, catalogue: &Catalogue) -> Result<(), Mistake> {
    for (name, value) in case.given_inputs() {
        known("inputs", "host input", &name, catalogue.inputs.iter().map(|it| &*it.name))?;
        if let Some(input) = catalogue.input(&name).filter(|it| !it.value_type.admits(value)) {
            return Err(Mistake::new("inputs", format!("`{name}` must be {}", input.value_type)));
        }
    }
    Ok(())
}

fn check_flows(case: &Case, sets: &[&Set]) -> Result<(), Mistake> {
    let names = sets.iter().flat_map(|set| &set.members).map(|member| &*member.name);
    case.flow.iter().try_for_each(|flow| known("flow", "flow", flow, names.clone()))?;
    for (flow, answers) in &case.answers {
        known("answers", "flow", flow, names.clone())?;
        let definition = sets.iter().find_map(|set| set.member(flow)?.definition.as_ref());
        let nodes = definition.iter().flat_map(|definition| &definition.nodes);
        let decisions =
            nodes.filter(|node| matches!(node.type_name(), "noul" | "choice" | "score"));
        for node in answers.keys() {
            known("answers", "decision", node, decisions.clone().map(|node| &*node.id))?;
        }
    }
    Ok(())
}
