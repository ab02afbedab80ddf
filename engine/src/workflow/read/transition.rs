//! Reads a transition: its guards, expressions, branches and executor.

use indexmap::IndexMap;

use super::Surroundings;
use super::cursor::{Cursor, Reader};
use crate::diagnostic::Code;
use crate::workflow::expression::{Expression, Operator};
use crate::workflow::guard::{Comparison, Guard};
use crate::workflow::path::Path;
use crate::workflow::yaml::Content;
use crate::workflow::{Actor, Argument, Program, Transition};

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
const CLI_KEYS: &[&str] = &["kind", "command", "args", "env", "treatNonZeroAsFailure"];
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
            let when =
                self.required(&branch, "when").and_then(|when| self.guard(&when, &mut lacks));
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
            guards: self.guards(it.get("guards"), &mut lacks),
            prefill: self.expressions(it.get("prefill")),
            output,
            branches,
            lacks,
        }
    }

    fn check_keys(&mut self, it: &Cursor<'_>, known: &[&str], lacks: &mut Vec<String>) {
        for (key, beyond) in self.keys(it, known, BEYOND) {
            lacks.push(self.lacking(&beyond, format!("`{key}`"), REFUSED));
        }
    }

    fn kind<'n>(&mut self, it: &Cursor<'n>) -> Option<(String, Cursor<'n>)> {
        let kind = self.required(it, "kind");
        self.text(kind.clone()).zip(kind)
    }

    fn guards(&mut self, list: Option<Cursor<'_>>, lacks: &mut Vec<String>) -> Vec<Guard> {
        self.items(list).iter().filter_map(|guard| self.guard(guard, lacks)).collect()
    }

    fn guard(&mut self, it: &Cursor<'_>, lacks: &mut Vec<String>) -> Option<Guard> {
        let (kind, at_kind) = self.kind(it)?;
        let mut operand = |key| {
            self.keys(it, &["kind", key], &[]);
            self.required(it, key)
        };
        match kind.as_str() {
            "expr" | "jsonpath" => {
                let expr = operand("expr")?;
                let parsed = Comparison::parse(&self.text(Some(expr.clone()))?);
                Some(Guard::Comparison(Box::new(self.take(Code::Expression, &expr, parsed)?)))
            }
            "all_of" | "any_of" => {
                let members = operand("guards");
                let join = if kind == "all_of" { Guard::AllOf } else { Guard::AnyOf };
                Some(join(self.guards(members, lacks)))
            }
            "not" => {
                let inner = operand("guard")?;
                Some(Guard::Not(Box::new(self.guard(&inner, lacks)?)))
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

    fn program(&mut self, it: &Cursor<'_>, lacks: &mut Vec<String>) -> Option<Program> {
        self.check_keys(it, CLI_KEYS, lacks);
        let mut args = Vec::new();
        for arg in self.items(it.get("args")) {
            args.extend(self.text(Some(arg.clone())).and_then(
                |text| match text.starts_with("$.") {
                    true => {
                        self.take(Code::Expression, &arg, Path::parse(&text)).map(Argument::Path)
                    }
                    false => Some(Argument::Literal(text)),
                },
            ));
        }
        let mut env = Vec::new();
        for (name, value) in self.entries(it.get("env")) {
            let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_name {
                self.error(Code::Schema, &value, format!("`{name}` cannot name a variable"));
            }
            env.extend(self.literal(value, "a variable").map(|value| (name.to_owned(), value)));
        }
        let fails_on_non_zero = self.flag(it.get("treatNonZeroAsFailure")).unwrap_or(true);
        // A connection would name the command.
        let command = match it.get("connection") {
            Some(_) => it.get("command"),
            None => self.required(it, "command"),
        };
        let command = self.literal(command?, "the program")?;
        Some(Program { command, args, env, fails_on_non_zero })
    }

    /// What decides which code runs must be there to read when the set is trusted.
    fn literal(&mut self, it: Cursor<'_>, what: &str) -> Option<String> {
        let text = self.text(Some(it.clone()))?;
        let checked = match text.starts_with("$.") {
            true => Err(format!("{what} must be a literal; only `args` may hold paths")),
            false => Ok(text),
        };
        self.take(Code::Schema, &it, checked)
    }
}
