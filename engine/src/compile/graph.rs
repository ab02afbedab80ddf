//! Checks the wires of a flow and orders its nodes.

use std::ops::ControlFlow;

use super::bad_identifier;
use crate::definition::{Definition, is_identifier};
use crate::diagnostic::{Code, Location, Problem, Problems};
use crate::flow::{Node, NodeSet, Port, Work};
use crate::suggest;

const MOST_SEARCH_STEPS: usize = 100_000;

pub(super) struct Graph {
    pub start: NodeSet,
    pub ports: Vec<Vec<Port>>,
    pub wired_from: Vec<NodeSet>,
    pub ancestors: Vec<NodeSet>,
    /// Topological, with any nodes that a cycle holds back at the end.
    pub order: Vec<usize>,
}

impl Graph {
    /// `None` if there are no nodes, or too many to hold.
    pub fn build(
        definition: &Definition,
        most_nodes: usize,
        problems: &mut Problems,
    ) -> Option<Self> {
        let count = definition.nodes.len();
        let most_nodes = most_nodes.min(NodeSet::CAPACITY);
        if !(1..=most_nodes).contains(&count) {
            let message = format!("{count} nodes; a flow has from 1 to {most_nodes}");
            problems.add(Code::Limit, &Location::root("node").item(most_nodes), message);
        }
        if !(1..=NodeSet::CAPACITY).contains(&count) {
            return None;
        }
        check_ids(definition, problems);
        let start_at = Location::root("flow").key("start");
        let mut graph = Self {
            start: resolve(definition, &definition.flow.start, &start_at, problems),
            ports: Vec::new(),
            wired_from: vec![NodeSet::default(); count],
            ancestors: Vec::new(),
            order: Vec::new(),
        };
        for index in 0..count {
            graph.wire(definition, index, problems);
        }
        graph.find_ancestors();
        graph.sort();
        graph.check_shape(definition, problems);
        Some(graph)
    }

    fn wire(&mut self, definition: &Definition, index: usize, problems: &mut Problems) {
        let node = &definition.nodes[index];
        let names = node.ports();
        let port = |name: &&str| Port { name: (*name).to_owned(), targets: NodeSet::default() };
        let mut ports: Vec<Port> = names.iter().map(port).collect();
        for (name, ids) in &node.next {
            let at = Location::node(index, Some(&node.id)).key("next").key(name);
            let targets = resolve(definition, ids, &at, problems);
            // A misspelt port still counts as a wire, or its targets would be called unreachable.
            targets.iter().for_each(|target| self.wired_from[target].insert(index));
            match ports.iter_mut().find(|port| port.name == *name) {
                Some(port) => port.targets = targets,
                None => {
                    let message = format!("this {} node has no port `{name}`", node.type_name());
                    problems
                        .add(Code::UnknownPort, &at, message)
                        .on_key()
                        .hint(suggest::hint(name, names.iter().copied()));
                }
            }
            for target in targets.iter().map(|target| &definition.nodes[target]) {
                if node.call().is_some() && target.call().is_none() {
                    let message =
                        format!("`then` leads only to actions, and `{}` is not one", target.id);
                    problems.add(Code::Schema, &at, message);
                }
            }
        }
        self.ports.push(ports);
    }

    fn find_ancestors(&mut self) {
        self.ancestors.clone_from(&self.wired_from);
        for via in 0..self.ancestors.len() {
            let beyond = self.ancestors[via];
            for ancestors in self.ancestors.iter_mut().filter(|found| found.contains(via)) {
                *ancestors = ancestors.union(beyond);
            }
        }
    }

    /// Repeatedly takes the earliest node in the file whose sources have all been taken.
    fn sort(&mut self) {
        let all = 0..self.wired_from.len();
        let mut taken = NodeSet::default();
        while let Some(next) = all
            .clone()
            .find(|node| !taken.contains(*node) && self.wired_from[*node].is_within(taken))
        {
            taken.insert(next);
            self.order.push(next);
        }
        self.order.extend(all.filter(|node| !taken.contains(*node)));
    }

    fn check_shape(&self, definition: &Definition, problems: &mut Problems) {
        let mut in_reported_cycle = NodeSet::default();
        for (index, node) in definition.nodes.iter().enumerate() {
            let (at, ancestors) = (Location::node(index, Some(&node.id)), self.ancestors[index]);
            if ancestors.contains(index) && !in_reported_cycle.contains(index) {
                let cycle: NodeSet = ancestors
                    .iter()
                    .filter(|other| self.ancestors[*other].contains(index))
                    .collect();
                let ids: Vec<&str> =
                    cycle.iter().map(|i| definition.nodes[i].id.as_str()).collect();
                let message = format!("the wires of `{}` form a loop", ids.join("`, `"));
                problems.add(Code::Cycle, &at.key("next"), message);
                in_reported_cycle = in_reported_cycle.union(cycle);
            }
            if !self.start.contains(index) && !ancestors.iter().any(|a| self.start.contains(a)) {
                problems
                    .add(
                        Code::Unreachable,
                        &at.key("id"),
                        format!("nothing leads to `{}`", node.id),
                    )
                    .hint("wire a port to it, list it in `start`, or delete it".to_owned());
            }
        }
    }

    /// Tries every combination of ports, for a run with two verdicts or too many decisions.
    pub fn check_every_run(&self, nodes: &[Node], most_decisions: usize, problems: &mut Problems) {
        let mut search = Search { nodes, most_decisions, steps: 0 };
        if let ControlFlow::Break(problem) = search.visit(&self.order, self.start, 0, None) {
            problems.0.push(*problem);
        }
    }
}

fn check_ids(definition: &Definition, problems: &mut Problems) {
    for (index, node) in definition.nodes.iter().enumerate() {
        let (id, at) = (&node.id, Location::node(index, Some(&node.id)).key("id"));
        if !is_identifier(id) {
            bad_identifier(problems, Code::Schema, "a node", id, &at);
        } else if id == "trigger" {
            problems.add(Code::Schema, &at, "the id `trigger` is reserved");
        } else if definition.nodes[..index].iter().any(|earlier| earlier.id == *id) {
            problems.add(Code::Schema, &at, format!("two nodes have the id `{id}`"));
        }
    }
}

fn resolve(
    definition: &Definition,
    ids: &[String],
    at: &Location,
    problems: &mut Problems,
) -> NodeSet {
    let known = || definition.nodes.iter().map(|node| node.id.as_str());
    let position = |(item, id): (usize, &String)| {
        let position = known().position(|known| known == id);
        if position.is_none() {
            problems
                .add(Code::UnknownNode, &at.item(item), format!("there is no node `{id}`"))
                .hint(suggest::hint(id, known()));
        }
        position
    };
    ids.iter().enumerate().filter_map(position).collect()
}

struct Search<'a> {
    nodes: &'a [Node],
    most_decisions: usize,
    steps: usize,
}

impl Search<'_> {
    fn visit(
        &mut self,
        order: &[usize],
        active: NodeSet,
        mut decisions: usize,
        mut verdict: Option<usize>,
    ) -> ControlFlow<Box<Problem>> {
        let Some(position) = order.iter().position(|node| active.contains(*node)) else {
            return ControlFlow::Continue(());
        };
        let (index, nodes) = (order[position], self.nodes);
        let node = &nodes[index];
        let stop = |code, message: String, hint: &str| {
            let at = Location::node(index, Some(&node.id)).key("id");
            let mut problem = Problem::new(code, &at, message);
            problem.hint(hint.to_owned());
            ControlFlow::Break(Box::new(problem))
        };
        match &node.work {
            Work::Decision(_) => decisions += 1,
            Work::Action(action) if action.priority.is_some() => {
                if let Some(first) = verdict.replace(index) {
                    return stop(
                        Code::ConflictingVerdicts,
                        format!(
                            "one run can reach two verdicts, `{}` and `{}`",
                            nodes[first].id, node.id
                        ),
                        "put them behind different ports of one node, or in separate flows",
                    );
                }
            }
            _ => {}
        }
        if decisions > self.most_decisions {
            let message = format!("one run can reach more than {} decisions", self.most_decisions);
            return stop(Code::Limit, message, "split the flow");
        }
        for (earlier, port) in node.ports.iter().enumerate() {
            // Many cases lead to the same few actions, and trying one of them is enough.
            if matches!(node.work, Work::Match(_))
                && node.ports[..earlier].iter().any(|other| other.targets == port.targets)
            {
                continue;
            }
            self.steps += 1;
            if self.steps > MOST_SEARCH_STEPS {
                let message = "the flow has too many combinations of ports to check".to_owned();
                return stop(Code::Limit, message, "split the flow");
            }
            self.visit(&order[position + 1..], active.union(port.targets), decisions, verdict)?;
        }
        ControlFlow::Continue(())
    }
}
