//! Asks the compiler about a definition that is being edited, whatever else is wrong with it.

use super::Compiler;
use super::graph::Graph;
use super::references::Owner;
use crate::catalogue::Catalogue;
use crate::definition::Definition;
use crate::diagnostic::{Code, Location, Problem, Problems};
use crate::expression::Expr;
use crate::flow::{Node, Work};
use crate::value::{Scalar, ValueType};

/// What the node at `index` can read or, with none, what the flow and its fallback can.
pub(crate) fn references(
    definition: &Definition,
    catalogue: &Catalogue,
    index: Option<usize>,
) -> Vec<(String, Option<ValueType>)> {
    let mut compiler = Compiler::new(definition, &|_| None, catalogue);
    let graph = Graph::build(definition, catalogue.limits.nodes, &mut compiler.problems);
    let mut owner = Owner::Flow;
    if let Some((index, graph)) = index.zip(graph) {
        let ancestors = graph.ancestors[index];
        // A variable's type is known once its node is compiled.
        for &earlier in graph.order.iter().filter(|earlier| ancestors.contains(**earlier)) {
            compiler.node(earlier, &graph);
        }
        owner = Owner::Node { node: &definition.nodes[index], ancestors };
    }
    let known = compiler.known_references().into_iter();
    let resolved = |reference: String| {
        let (_, value_type) = compiler.resolve(&reference, &Location::default(), owner)?;
        Some((reference, value_type))
    };
    known.filter_map(resolved).collect()
}

/// The mistakes that a wire can make: a loop, a wrong end, or a run that breaks a rule.
pub(crate) fn wiring_faults(definition: &Definition, catalogue: &Catalogue) -> Vec<Problem> {
    let mut faults = Problems::default();
    let Some(graph) = Graph::build(definition, catalogue.limits.nodes, &mut faults) else {
        return faults.0;
    };
    faults.0.retain(|fault| fault.code != Code::Unreachable);
    if faults.0.iter().all(|fault| fault.code != Code::Cycle) {
        let mut compiler = Compiler::new(definition, &|_| None, catalogue);
        // A node that does not compile still has its ports.
        let stand_in = |index: usize| Node {
            id: definition.nodes[index].id.clone(),
            inputs: Vec::new(),
            ports: graph.ports[index].clone(),
            wired_from: graph.wired_from[index],
            work: Work::Expression {
                assign: Vec::new(),
                condition: Expr::Literal(Scalar::Boolean(true)),
            },
        };
        let node = |index| compiler.node(index, &graph).unwrap_or_else(|| stand_in(index));
        let nodes: Vec<_> = (0..definition.nodes.len()).map(node).collect();
        graph.check_every_run(&nodes, catalogue.limits.decisions_per_run, &mut faults);
    }
    faults.0
}
