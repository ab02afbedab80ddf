//! Checks a definition against a catalogue and compiles it.
//!
//! Mistakes accumulate: a part that is wrong yields `None` or an unknown type, and the rest is
//! still checked, so that the author sees everything in one pass.

mod actions;
pub(crate) mod draft;
mod graph;
mod header;
mod matching;
mod nodes;
mod references;

use sha2::{Digest, Sha256};

use self::graph::Graph;
use self::references::{Owner, Scope};
use crate::catalogue::{Catalogue, Limits, Trigger};
use crate::definition::{Definition, is_identifier};
use crate::diagnostic::{Code, Location, Problem, Problems};
use crate::expression::{self, Expr};
use crate::flow::{Flow, Source};
use crate::value::ValueType;

/// Gives the content of a file beside the flow.
pub(crate) type Siblings<'a> = &'a dyn Fn(&str) -> Option<&'a [u8]>;

pub(crate) fn compile<'a>(
    definition: &'a Definition,
    file_stem: &str,
    siblings: Siblings<'a>,
    catalogue: &'a Catalogue,
) -> Result<Flow, Vec<Problem>> {
    let mut compiler = Compiler::new(definition, siblings, catalogue);
    match compiler.flow(file_stem) {
        Some(flow) if compiler.problems.is_empty() => Ok(flow),
        _ => Err(compiler.problems.0),
    }
}

struct Compiler<'a> {
    definition: &'a Definition,
    catalogue: &'a Catalogue,
    siblings: Siblings<'a>,
    trigger: Option<&'a Trigger>,
    problems: Problems,
    sources: Vec<Source>,
    /// For each node compiled so far, the types of its variables in sorted order.
    variable_types: Vec<Vec<Option<ValueType>>>,
    digest: Sha256,
}

impl<'a> Compiler<'a> {
    fn new(definition: &'a Definition, siblings: Siblings<'a>, catalogue: &'a Catalogue) -> Self {
        Self {
            definition,
            catalogue,
            siblings,
            trigger: catalogue.trigger(&definition.flow.on),
            problems: Problems::default(),
            sources: Vec::new(),
            variable_types: vec![Vec::new(); definition.nodes.len()],
            digest: Sha256::new(),
        }
    }

    fn flow(&mut self, file_stem: &str) -> Option<Flow> {
        let (definition, limits) = (self.definition, self.catalogue.limits);
        let header = &definition.flow;
        self.check_header(file_stem);
        let at = Location::root("flow");
        let scope = self.bind(&header.inputs, &at, Owner::Flow);
        let when = header.when.as_ref().map(|when| self.condition(when, &at.key("when"), &scope));
        let fallback = self.fallback();

        let graph = Graph::build(definition, limits.nodes, &mut self.problems)?;
        let mut nodes = vec![None; definition.nodes.len()];
        for &index in &graph.order {
            nodes[index] = self.node(index, &graph);
        }
        let nodes = nodes.into_iter().collect::<Option<Vec<_>>>()?;
        if self.problems.is_empty() {
            graph.check_every_run(&nodes, limits.decisions_per_run, &mut self.problems);
        }
        let budget_ms = header.budget_ms.and_then(|budget| u64::try_from(budget).ok());
        Some(Flow {
            name: header.name.clone(),
            trigger: header.on.clone(),
            enabled: header.enabled,
            enforce: header.enforce,
            blocking: header.blocking,
            budget_ms: budget_ms.unwrap_or(limits.async_deadline_ms as u64),
            digest: self.digest.finalize_reset().into(),
            own_limits: (limits != Limits::DEFAULT).then(|| Box::new(limits)),
            sources: std::mem::take(&mut self.sources),
            inputs: scope.bindings,
            when: when.map_or(Some(None), |when| when.map(Some))?,
            start: graph.start,
            nodes,
            order: graph.order,
            fallback: fallback?,
        })
    }

    fn expression(
        &mut self,
        text: &str,
        at: &Location,
        scope: &Scope<'a>,
    ) -> Option<(Expr, Option<ValueType>)> {
        expression::parse(text, &scope.names, &self.catalogue.limits)
            .map_err(|error| self.report_text_error(Code::Expression, at, text, error, scope))
            .ok()
    }

    fn condition(&mut self, text: &str, at: &Location, scope: &Scope<'a>) -> Option<Expr> {
        let (expr, value_type) = self.expression(text, at, scope)?;
        if let Some(found) = value_type.filter(|found| *found != ValueType::Boolean) {
            let message = format!("this must be true or false, but it is {found}");
            self.problems.add(Code::Expression, at, message);
        }
        Some(expr)
    }

    /// Reports a key of a table that is not an identifier.
    fn check_key(&mut self, code: Code, what: &str, key: &str, table: &Location) {
        if !is_identifier(key) {
            bad_identifier(&mut self.problems, code, what, key, &table.key(key)).on_key();
        }
    }

    fn check_size(&mut self, at: &Location, what: &str, found: usize, limit: usize) {
        if found > limit {
            self.problems.add(Code::Limit, at, format!("{found} {what}; the limit is {limit}"));
        }
    }
}

fn bad_identifier<'p>(
    problems: &'p mut Problems,
    code: Code,
    what: &str,
    name: &str,
    at: &Location,
) -> &'p mut Problem {
    problems
        .add(code, at, format!("`{name}` cannot name {what}"))
        .hint("use up to 64 letters, digits and `_`, not starting with a digit".to_owned())
}
