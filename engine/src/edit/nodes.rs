//! Adds, removes, wires and places nodes.

use indexmap::IndexMap;

use super::document::missing;
use super::{Edited, Editor, Literal, Port, Refusal, TRIGGER, refuse};
use crate::catalogue::{Action, ActionKind, Field};
use crate::definition::{Call, Node, Param, Point};
use crate::value::{Scalar, ValueType};

/// For a flow that becomes blocking because it was given a verdict.
const BUDGET_MS: usize = 1000;

impl<'a> Editor<'a> {
    pub(super) fn node(&self, id: &str) -> Edited<&'a Node> {
        self.definition.node(id).ok_or_else(|| missing(&["node", id]))
    }

    pub(super) fn remove(&mut self, path: &[&str]) -> Edited {
        match *path {
            ["node", id] => {
                self.retarget(id, None);
                self.tree.remove(&["layout", id]);
            }
            ["node", id, "cases" | "criteria", port] => {
                self.tree.remove(&["node", id, "next", port])
            }
            _ => {}
        }
        self.tree.remove(path);
        Ok(())
    }

    /// Leads every wire that ends at `id` to another node, or removes it.
    pub(super) fn retarget(&mut self, id: &str, to: Option<&str>) {
        let definition = self.definition;
        let ports = definition.nodes.iter().flat_map(|node| {
            node.next.iter().map(|(port, targets)| (vec!["node", &node.id, "next", port], targets))
        });
        for (path, targets) in ports.chain([(vec!["flow", "start"], &definition.flow.start)]) {
            let kept = targets.iter().filter_map(|old| if old == id { to } else { Some(old) });
            self.tree.replace(&path, &Literal::strings(kept));
        }
    }

    /// Where a port's wires are written, and where they lead.
    fn wires<'p>(&self, from: &'p Port) -> Edited<(Vec<&'p str>, &'a [String])> {
        if from.node == TRIGGER {
            return Ok((vec!["flow", "start"], &self.definition.flow.start));
        }
        Ok((
            vec!["node", &from.node, "next", &from.port],
            self.node(&from.node)?.targets(&from.port),
        ))
    }

    pub(super) fn connect(&mut self, from: &Port, to: &str) -> Edited {
        let (path, targets) = self.wires(from)?;
        if to == TRIGGER {
            return refuse("a run starts at the trigger, so no wire can lead to it");
        }
        if targets.iter().any(|target| target == to) {
            return refuse(format!("`{}` leads to `{to}` already", from.port));
        }
        self.tree.set(&path, &Literal::strings(targets.iter().map(String::as_str).chain([to])))
    }

    /// The port stays, since an empty `unknown` says something.
    pub(super) fn disconnect(&mut self, from: &Port, to: &str) -> Edited {
        let (path, targets) = self.wires(from)?;
        self.tree.replace(&path, &Literal::strings(targets.iter().filter(|target| *target != to)));
        Ok(())
    }

    pub(super) fn place(&mut self, id: &str, at: Point) -> Edited {
        let whole = |number: f64| Literal::Integer(number.round() as i64);
        self.tree.set(&["layout", id], &Literal::table([("x", whole(at.x)), ("y", whole(at.y))]))
    }

    pub(super) fn add_node(
        &mut self,
        kind: &str,
        at: Option<Point>,
        from: Option<&Port>,
    ) -> Edited {
        let most = self.catalogue.limits.nodes;
        if self.definition.nodes.len() >= most {
            return refuse(format!("a flow has at most {most} nodes"));
        }
        let numbered = (2..).map(|number| format!("{kind}_{number}"));
        let mut ids = [kind.to_owned()].into_iter().chain(numbered);
        let id = ids.find(|id| self.definition.node(id).is_none()).unwrap_or_default();
        let (type_name, own) = match self.catalogue.action(kind) {
            Some(action) => {
                self.block_for(action)?;
                ("action", vec![("action", kind.into()), ("params", params(action, None))])
            }
            None => (kind, self.starting_keys(kind)?),
        };
        let entries =
            [("id", id.as_str().into()), ("type", type_name.into())].into_iter().chain(own);
        let entries: IndexMap<_, _> = entries.map(|(key, of)| (key.to_owned(), of)).collect();
        self.tree.push_node(&entries);
        at.map_or(Ok(()), |at| self.place(&id, at))?;
        from.map_or(Ok(()), |from| self.connect(from, &id))
    }

    fn starting_keys(&self, kind: &str) -> Edited<Vec<(&'static str, Literal)>> {
        let trigger = self.catalogue.trigger(&self.definition.flow.on);
        let fields = trigger.map_or(&[][..], |trigger| &trigger.payload_fields);
        let input = |name: &'a str| (name, Literal::String(format!("event.{name}")));
        let required = || fields.iter().filter(|field| field.required);
        let decision = |question: &str, own: Vec<(&'static str, Literal)>| {
            let inputs = Literal::table(required().map(|field| input(&field.name)));
            [("instructions", question.into()), ("inputs", inputs)].into_iter().chain(own).collect()
        };
        Ok(match kind {
            "noul" => decision("Is this risky?", vec![("threshold", Literal::Float(0.75))]),
            "choice" => {
                let options = [("routine", "Nothing can be lost."), ("risky", "Work can be lost.")];
                let criteria = Literal::table(options.map(|(name, text)| (name, text.into())));
                decision("Which describes this best?", vec![("criteria", criteria)])
            }
            "score" => {
                let levels = Literal::strings(["low", "medium", "high"]);
                decision(
                    "How risky is this?",
                    vec![("levels", levels), ("at_least", "high".into())],
                )
            }
            "expression" => vec![("condition", "true".into())],
            "match" => {
                let has = |name: &&str| fields.iter().any(|field| field.name == *name);
                let text = required().find(|field| field.value_type == ValueType::String);
                let field = ["command", "text"].into_iter().find(has);
                let field = field.or(text.map(|field| field.name.as_str())).unwrap_or("text");
                let (case, syntax, pattern, next) = match field {
                    "command" => ("force_push", "shell", "git push --force|-f", Some("unknown")),
                    _ => ("urgent", "regex", "(?i)urgent", None),
                };
                let patterns = Literal::table([(syntax, Literal::strings([pattern]))]);
                let ports = [case].into_iter().chain(next);
                vec![
                    ("input", field.into()),
                    ("inputs", Literal::table([input(field)])),
                    ("cases", Literal::table([(case, patterns)])),
                    ("next", Literal::table(ports.map(|port| (port, Literal::List(Vec::new()))))),
                ]
            }
            _ => return refuse(format!("`{kind}` is neither a node type nor an action")),
        })
    }

    pub(super) fn set_action(&mut self, path: &[&str], name: &str) -> Edited {
        let action = self.catalogue.action(name);
        let action = action.ok_or_else(|| Refusal(format!("unknown action `{name}`")))?;
        let old = match *path {
            ["node", id] => self.node(id)?.call(),
            ["fallback", key, ref thens @ ..] => {
                self.definition.fallback.chains.get(key).and_then(|chain| chain.get(thens.len()))
            }
            _ => return Err(missing(path)),
        };
        self.block_for(action)?;
        self.tree.set(&[path, &["action"]].concat(), &name.into())?;
        self.tree.set(&[path, &["params"]].concat(), &params(action, old))
    }

    /// Only a blocking flow can give a verdict.
    fn block_for(&mut self, action: &Action) -> Edited {
        let header = &self.definition.flow;
        let is_allowed = action.allowed_triggers.contains(&header.on);
        if header.blocking || action.kind != ActionKind::Verdict || !is_allowed {
            return Ok(());
        }
        let budget = BUDGET_MS.min(self.catalogue.limits.blocking_budget_ms);
        self.tree.set(&["flow", "blocking"], &Literal::Boolean(true))?;
        self.tree.set(&["flow", "budget_ms"], &Literal::Integer(budget as i64))
    }
}

fn params(action: &Action, old: Option<&Call>) -> Literal {
    let old = old.map(|call| &call.params);
    let value = |field: &Field| {
        let is_text = field.value_type == ValueType::String;
        let text =
            |param: &&Param| matches!(param, Param::Literal(Scalar::String(_)) | Param::Ref(_));
        let kept = old
            .and_then(|old| old.get(&field.name).or(old.values().find(text).filter(|_| is_text)));
        match (kept, field.value_type) {
            (Some(Param::Literal(value)), _) => value.into(),
            (Some(Param::Ref(alias)), _) => Literal::table([("ref", alias.as_str().into())]),
            (None, ValueType::Boolean) => Literal::Boolean(false),
            (None, ValueType::Integer | ValueType::Number) => Literal::Integer(0),
            (None, _) if action.kind == ActionKind::Verdict => "This needs the Captain.".into(),
            (None, _) => "The flow ran.".into(),
        }
    };
    let required = action.params.iter().filter(|field| field.required);
    Literal::table(required.map(|field| (field.name.as_str(), value(field))))
}
