//! What relies on a name without referring to it, as a pattern or a compared text does. A rename
//! would leave that valid and change what it means, and only its author can rewrite it.

use std::path::Path;

use nav_engine::definition::{Case, Definition, Kind as NodeKind, Node};
use nav_engine::set::Member;
use nav_engine::value::Scalar;
use nav_engine::workflow::Workflow;
use nav_engine::workflow::phases::Phases;
use nav_store::sources::{Saved, WORKSPACE_WORKFLOWS};

use super::outline::Tree;
use super::{Authoring, Kind};

const PHASES: &str = "workflow.phases";
const STATE: &str = "$.workflow.state";

/// The keys of a workflow whose values are never compared with a state's name.
const INERT: [&str; 8] =
    ["initialState", "target", "goal", "guidance", "title", "description", "kind", "actor"];

/// One state of a workflow, as flows see it.
struct Phase {
    name: String,
    alone: Phases,
}

impl Phase {
    fn of(workflow: &Workflow, state: &str) -> Self {
        let mut alone = workflow.clone();
        alone.states.retain(|name, _| name == state);
        Self { name: format!("{}/{state}", workflow.id), alone: Phases::of([&alone]) }
    }

    fn fits(&self, case: &Case) -> bool {
        let any = |all: &[String]| all.iter().any(|it| self.alone.miss(case.syntax, it).is_none());
        any(&case.patterns) && !any(&case.except)
    }

    fn is_named_in(&self, text: &str) -> bool {
        let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_-/".contains(c));
        words.any(|word| word == self.name)
    }
}

impl Authoring<'_> {
    /// Why a flow would treat `after` otherwise than `before`, the workflows beside `file`. Several
    /// can share their states through an anchor.
    pub(super) fn on_phases(
        self,
        file: &Path,
        before: &[Workflow],
        after: &[Workflow],
    ) -> Option<String> {
        let mut renamed = Vec::new();
        for (old, new) in before.iter().zip(after) {
            let names = old.states.keys().zip(new.states.keys()).filter(|(from, to)| from != to);
            renamed.extend(names.map(|(from, to)| (Phase::of(old, from), Phase::of(new, to))));
        }
        // A flow of either set can guard a workflow of the other.
        let own = file.ancestors().nth(3);
        let own = own.filter(|root| file.starts_with(root.join(WORKSPACE_WORKFLOWS)));
        let workspace = Saved::workspace(own.unwrap_or(&self.context.workspace().root));
        let mut sets = [workspace].into_iter().chain(self.context.home().map(Saved::global));
        sets.find_map(|saved| {
            let base = saved.base.clone();
            let belongs = |path: &Path| Kind::of(path, self.context) == Some(Kind::Flow);
            let files = self.with_buffers(saved, belongs).files;
            let set = nav_engine::Set::load_flows(files, &self.context.catalogue);
            set.members.iter().find_map(|member| {
                let text = String::from_utf8_lossy(set.files.get(&member.path)?);
                let why = renamed.iter().find_map(|(old, new)| in_flow(member, &text, old, new))?;
                Some(format!("{} {why}", self.context.shown(&base.join(&member.path))))
            })
        })
    }
}

fn in_flow(flow: &Member, text: &str, old: &Phase, new: &Phase) -> Option<String> {
    let (from, to) = (&old.name, &new.name);
    if old.is_named_in(text) && !new.is_named_in(text) {
        return Some(format!("names the phase `{from}`; first have it name `{to}` too"));
    }
    let Some(definition) = &flow.definition else {
        return text.contains(PHASES).then(|| format!("reads `{PHASES}`, and does not parse"));
    };
    definition.nodes.iter().find_map(|node| {
        let NodeKind::Match(matcher) = &node.kind else { return None };
        node.inputs.get(&matcher.input).filter(|reference| *reference == PHASES)?;
        let (name, case) = matcher.cases.iter().find(|(_, it)| old.fits(it) != new.fits(it))?;
        let (hit, missed) = if old.fits(case) { (from, to) } else { (to, from) };
        Some(format!(
            "has the case `{name}`, which matches `{hit}` but not `{missed}`; \
             first have it treat both alike"
        ))
    })
}

/// Why the workflow `id` in the file `root` would act otherwise once its state `from` is `to`.
pub fn on_state(root: &Tree, id: &str, from: &str, to: &str) -> Option<String> {
    let mut values = Vec::new();
    // Through an alias, it can use any part of the file.
    let own = root.at(&["workflows", id]);
    collect(if own.has_alias() { root } else { own }, "", &mut values);
    // The state can be stored and compared later, so the two need not be in one guard.
    values.iter().find(|(_, text)| text.contains(STATE))?;
    let relies = |(key, text): &&(&str, &str)| {
        let is_partial = text.contains("starts_with") || text.contains("contains");
        let tells_apart = |literal: &str| {
            let tests = |name: &str| {
                let within = [literal.starts_with(name), literal.contains(name)];
                (name.starts_with(literal), name.contains(literal), within)
            };
            literal == from || (is_partial && tests(from) != tests(to))
        };
        match *key {
            "expr" => text.split(['\'', '"']).skip(1).step_by(2).any(tells_apart),
            _ => *text == from,
        }
    };
    let (_, text) = values.iter().find(relies)?;
    Some(format!(
        "the workflow reads `{STATE}`, and `{text}` depends on the name; change that first"
    ))
}

/// The values below `tree` that are not inert, each with its key.
fn collect<'t>(tree: &'t Tree, key: &'t str, values: &mut Vec<(&'t str, &'t str)>) {
    values.extend(tree.text().filter(|_| !INERT.contains(&key)).map(|text| (key, text)));
    tree.entries().for_each(|(key, child)| collect(child, key, values));
}

/// Why `flow` would act otherwise once `from`, an option or a case of the node `id`, has another name.
pub fn on_answer(flow: &Definition, id: &str, from: &str) -> Option<String> {
    let (answer, quoted) = (format!("answer.{id}"), format!("\"{from}\""));
    let mut readers: Vec<&Node> = Vec::new();
    // A variable can pass the answer on.
    let carries = |readers: &[&Node], reference: &str| {
        let is_of = |node: &&Node| reference.starts_with(&format!("variable.{}.", node.id));
        reference == answer || readers.iter().any(is_of)
    };
    while let Some(next) = flow.nodes.iter().find(|node| {
        readers.iter().all(|known| known.id != node.id)
            && node.inputs.values().any(|reference| carries(&readers, reference))
    }) {
        readers.push(next);
    }
    let spells = |node: &Node| match &node.kind {
        NodeKind::Expression { condition, assign } => {
            assign.values().chain([condition]).any(|text| text.contains(&quoted))
        }
        _ => false,
    };
    let holds_name = |reference: &String| match reference.split('.').collect::<Vec<_>>()[..] {
        ["constant", name] => {
            matches!(flow.constants.get(name), Some(Scalar::String(text)) if text == from)
        }
        ["variable", id, _] => flow.node(id).is_some_and(spells),
        _ => false,
    };
    readers.iter().find_map(|node| match &node.kind {
        NodeKind::Expression { .. } if spells(node) || node.inputs.values().any(holds_name) => {
            Some(format!(
                "the node `{}` compares `{answer}` with {quoted}; change that first",
                node.id
            ))
        }
        NodeKind::Match(matcher) if carries(&readers, node.inputs.get(&matcher.input)?) => {
            Some(format!("the node `{}` has patterns for `{answer}`; rename it by hand", node.id))
        }
        _ => None,
    })
}
