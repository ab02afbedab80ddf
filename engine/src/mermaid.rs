//! Draws a flow as a Mermaid flowchart.

use crate::definition::{Definition, Kind};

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
