//! Draws a flow or a workflow as a Mermaid flowchart.

use crate::definition::{Definition, Kind};
use crate::workflow::{Actor, Workflow};

pub fn draw(definition: &Definition) -> String {
    // Node ids such as `end` are Mermaid keywords, so the chart goes by position.
    let position = |id: &String| definition.nodes.iter().position(|node| node.id == *id);
    let header = &definition.flow;
    let mut lines = vec![
        "flowchart LR".to_owned(),
        format!("  trigger([{}])", label([Some(&*header.on), header.when.as_deref()])),
    ];
    for (index, node) in definition.nodes.iter().enumerate() {
        let (open, detail, close) = match &node.kind {
            Kind::Decision(decision) => ("{{", decision.instructions.as_str(), "}}"),
            Kind::Expression { condition, .. } => ("{", condition.as_str(), "}"),
            Kind::Action(call) => ("[", call.action.as_str(), "]"),
            Kind::Match(matched) => {
                let reference = node.inputs.get(&matched.input).unwrap_or(&matched.input);
                ("[/", reference.as_str(), "/]")
            }
        };
        let title = node.label.as_deref().unwrap_or(&node.id);
        let text = label([Some(title), Some(detail).filter(|detail| *detail != title)]);
        lines.push(format!("  n{index}{open}{text}{close}"));
    }
    lines.extend(header.start.iter().filter_map(position).map(|to| format!("  trigger --> n{to}")));
    for (from, node) in definition.nodes.iter().enumerate() {
        for (port, targets) in &node.next {
            let wire = |to| format!("  n{from} -->|{}| n{to}", label([Some(&**port), None]));
            lines.extend(targets.iter().filter_map(position).map(wire));
        }
    }
    lines.join("\n") + "\n"
}

pub fn draw_workflow(workflow: &Workflow) -> String {
    let mut lines = vec!["flowchart LR".to_owned(), "  start((start))".to_owned()];
    for (index, (name, state)) in workflow.states.iter().enumerate() {
        let (open, close) = if state.terminal { ("([", "])") } else { ("[", "]") };
        let text = label([Some(name), state.goal.as_ref().map(|goal| goal.text())]);
        lines.push(format!("  s{index}{open}{text}{close}"));
    }
    let position = |state: &str| workflow.states.get_index_of(state).unwrap_or_default();
    lines.push(format!("  start --> s{}", position(&workflow.initial_state)));
    for (from, name, transition) in workflow.transitions() {
        let (arrow, name) = match transition.actor {
            Actor::Agent => ("-->", name.to_owned()),
            Actor::Human => ("==>", format!("{name}, by a person")),
            Actor::Deterministic => ("-.->", name.to_owned()),
        };
        let usual = (transition.guards().join(", "), transition.target.as_str());
        for (condition, to) in transition.branches().chain([usual]) {
            let text = label([Some(&name), Some(&*condition).filter(|it| !it.is_empty())]);
            lines.push(format!("  s{} {arrow}|{text}| s{}", position(from), position(to)));
        }
    }
    lines.join("\n") + "\n"
}

/// Quoted text in which nothing is markup.
fn label(lines: [Option<&str>; 2]) -> String {
    let escape = |line: &str| -> String {
        let escape_char = |c: char| match c {
            _ if c.is_alphanumeric() || " _.,?-'".contains(c) => c.to_string(),
            _ if c.is_control() => " ".to_owned(),
            _ => format!("#{};", u32::from(c)),
        };
        line.chars().map(escape_char).collect()
    };
    format!("\"{}\"", lines.into_iter().flatten().map(escape).collect::<Vec<_>>().join("<br>"))
}
