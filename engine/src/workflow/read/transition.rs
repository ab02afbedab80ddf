//! Reads a transition: its guards, expressions, branches and executor.

use indexmap::IndexMap;

use super::Surroundings;
use super::cursor::{Cursor, Reader};
use crate::diagnostic::Code;
use crate::workflow::expression::{Expression, Operator};
use crate::workflow::guard::{Comparison, Guard};
use crate::workflow::path::{Path, Root};
use crate::workflow::yaml::Content;
use crate::workflow::{Actor, Program, Transition};

const KEYS: &[&str] = &[
    "target",
    "title",
    "description",
    "actor",
    "guards",
    "inputSchema",
    "output",
    "prefill",
    "executor",
    "branches",
];
const GUARDS: [&str; 4] = ["expr", "all_of", "any_of", "not"];
const EXECUTORS: [&str; 2] = ["noop", "cli"];

/// Keys of flowgate's that nav lacks, on a transition or an executor.
const BEYOND: &[&str] = &[
    "capability",
    "connection",
    "delegate",
    "idempotencyKey",
    "maxFires",
    "maxFiresPerVisit",
    "max_fires_per_visit",
    "reliability",
    "retries",
    "retry",
    "skills",
    "timeout",
    "timeoutMs",
];
const GUARDS_BEYOND: [&str; 5] =
    ["role", "permission", "evidence", "guidance_acknowledged", "script_acknowledged"];
const EXECUTORS_BEYOND: [&str; 6] = ["mcp", "rest", "human", "workflow", "script", "parallel"];

const REFUSED: &str = "this transition";

/// When a guard is tested.
#[derive(Clone, Copy, PartialEq)]
enum Timing {
    BeforeCommand,
    AfterCommand,
}

impl Reader {
    pub(super) fn transition(
        &mut self,
        name: &str,
        it: &Cursor<'_>,
        around: &Surroundings<'_>,
    ) -> Transition {
        let mut lacks = Vec::new();
        self.check_keys(it, KEYS, &mut lacks);
        let target = self.required(it, "target");
        let actors = [Actor::Agent, Actor::Human, Actor::Deterministic].map(|it| (it.name(), it));
        let mut branches = Vec::new();
        for branch in self.items(it.get("branches")) {
            self.keys(&branch, &["when", "target"], &[]);
            let when = self
                .required(&branch, "when")
                .and_then(|when| self.guard(&when, Timing::AfterCommand, &mut lacks));
            let target = self.required(&branch, "target");
            branches.extend(when.zip(Some(self.state_name(target, around))));
        }
        let output = self.expressions(it.get("output"));
        if !output.is_empty() {
            lacks.extend_from_slice(&around.output_lacks);
        }
        Transition {
            target: self.state_name(target, around),
            title: self.prose(it.get("title")).unwrap_or_else(|| name.to_owned()),
            description: self.prose(it.get("description")),
            actor: self.choice(it.get("actor"), "actor", &actors).unwrap_or_default(),
            input_schema: self.schema(it),
            program: it.get("executor").and_then(|executor| self.executor(&executor, &mut lacks)),
            guards: self.guards(it.get("guards"), Timing::BeforeCommand, &mut lacks),
            prefill: self.expressions(it.get("prefill")),
            output,
            branches,
            lacks,
        }
    }

    pub(super) fn check_keys(&mut self, it: &Cursor<'_>, known: &[&str], lacks: &mut Vec<String>) {
        for (key, beyond) in self.keys(it, known, BEYOND) {
            lacks.push(self.lacking(&beyond, format!("`{key}`"), REFUSED));
        }
    }

    fn kind<'n>(&mut self, it: &Cursor<'n>) -> Option<(String, Cursor<'n>)> {
        let kind = self.required(it, "kind");
        self.text(kind.clone()).zip(kind)
    }

    fn guards(
        &mut self,
        list: Option<Cursor<'_>>,
        timing: Timing,
        lacks: &mut Vec<String>,
    ) -> Vec<Guard> {
        self.items(list).iter().filter_map(|guard| self.guard(guard, timing, lacks)).collect()
    }

    fn guard(&mut self, it: &Cursor<'_>, timing: Timing, lacks: &mut Vec<String>) -> Option<Guard> {
        let (kind, at_kind) = self.kind(it)?;
        let mut operand = |key| {
            self.keys(it, &["kind", key], &[]);
            self.required(it, key)
        };
        match kind.as_str() {
            "expr" | "jsonpath" => {
                let expr = operand("expr")?;
                let parsed = Comparison::parse(&self.text(Some(expr.clone()))?);
                let guard =
                    Guard::Comparison(Box::new(self.take(Code::Expression, &expr, parsed)?));
                let output = guard.paths().into_iter().find(|path| path.root == Root::Output);
                if let Some(path) = output.filter(|_| timing == Timing::BeforeCommand) {
                    let message = format!(
                        "`{path}` is never set here: `guards` are tested before the command runs"
                    );
                    let hint = "test it in `branches`, as `[{when: GUARD, target: STATE}]`";
                    self.error_at(Code::Expression, &expr, expr.span(), message, || {
                        Some(hint.to_owned())
                    });
                }
                Some(guard)
            }
            "all_of" | "any_of" => {
                let members = operand("guards");
                let join = if kind == "all_of" { Guard::AllOf } else { Guard::AnyOf };
                Some(join(self.guards(members, timing, lacks)))
            }
            "not" => {
                let inner = operand("guard")?;
                Some(Guard::Not(Box::new(self.guard(&inner, timing, lacks)?)))
            }
            _ if GUARDS_BEYOND.contains(&kind.as_str()) => {
                lacks.push(self.lacking(&at_kind, format!("the `{kind}` guard"), REFUSED));
                Some(Guard::Unsupported(kind))
            }
            _ => {
                self.unknown(Code::Schema, &at_kind, "guard", &kind, GUARDS);
                None
            }
        }
    }

    fn expressions(&mut self, map: Option<Cursor<'_>>) -> IndexMap<String, Expression> {
        let entries = self.entries(map).into_iter();
        entries.filter_map(|(name, it)| Some((name.to_owned(), self.expression(&it)?))).collect()
    }

    fn expression(&mut self, it: &Cursor<'_>) -> Option<Expression> {
        if let Some(path) = it.as_str().filter(|text| text.starts_with("$.")) {
            return self.take(Code::Expression, it, Path::parse(path)).map(Expression::Path);
        }
        self.warn_of_inner_path(it, "join text and paths with `concat`");
        let only_key = match &it.node.content {
            Content::Map(map) if map.len() == 1 => map.keys().next(),
            _ => None,
        };
        let literal = |it: &Cursor<'_>| Some(Expression::Literal(it.node.to_json()));
        let Some((name, inner)) = only_key.and_then(|key| Some((key, it.written(key)?))) else {
            return literal(it);
        };
        let operator = match (name.as_str(), Operator::named(name)) {
            ("set", _) => return literal(&inner),
            (name, None) if name != "concat" => return literal(it),
            (_, operator) => operator,
        };
        let operands = self.items(Some(inner.clone()));
        let operands: Vec<_> = operands.iter().map(|operand| self.expression(operand)).collect();
        let operands: Vec<_> = operands.into_iter().collect::<Option<_>>()?;
        let Some(operator) = operator else { return Some(Expression::Concat(operands)) };
        let pair = operands.try_into().map_err(|_| format!("`{name}` takes two operands"));
        Some(Expression::Arithmetic(operator, self.take(Code::Expression, &inner, pair)?))
    }

    fn executor(&mut self, it: &Cursor<'_>, lacks: &mut Vec<String>) -> Option<Program> {
        if it.get("kind").is_none() && it.get("capability").is_some() {
            lacks.push(self.lacking(it, "a `capability`".to_owned(), REFUSED));
            return None;
        }
        let (kind, at_kind) = self.kind(it)?;
        match kind.as_str() {
            "cli" => return self.program(it, lacks),
            "noop" => self.check_keys(it, &["kind"], lacks),
            _ if EXECUTORS_BEYOND.contains(&kind.as_str()) => {
                lacks.push(self.lacking(&at_kind, format!("the `{kind}` executor"), REFUSED));
            }
            _ => self.unknown(Code::Schema, &at_kind, "executor", &kind, EXECUTORS),
        }
        None
    }
}
