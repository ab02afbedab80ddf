//! Renames something, and every use of it.

use super::document::missing;
use super::{Edited, Editor, TRIGGER, refuse};
use crate::definition::{Asks, Call, Inputs, Kind, NO_CASE_PORTS, Param, Threshold, is_identifier};
use crate::expression;
use crate::value::Scalar;

impl Editor<'_> {
    pub(super) fn rename(&mut self, path: &[&str], to: &str) -> Edited {
        let Some((&from, parent)) = path.split_last().filter(|_| self.tree.get(path).is_some())
        else {
            return Err(missing(path));
        };
        if from == to {
            return Ok(());
        }
        if !is_identifier(to) {
            return refuse(format!(
                "`{to}` cannot be a name: use up to 64 letters, digits and `_`, not starting with a digit"
            ));
        }
        let is_reserved = match parent {
            ["node"] => to == TRIGGER,
            ["node", _, "cases"] => NO_CASE_PORTS.contains(&to),
            _ => false,
        };
        if is_reserved || self.tree.get(&[parent, &[to]].concat()).is_some() {
            return refuse(format!("the name `{to}` is taken"));
        }
        match *parent {
            ["node"] => return self.rename_node(from, to),
            ["constants"] => self.redirect("constant", from, to),
            ["node", id, "cases" | "criteria"] => {
                self.tree.rename_key(&["node", id, "next", from], to);
                self.redirect(&format!("answer.{id}.probabilities"), from, to);
            }
            ["node", id, "assign"] => {
                self.rename_in_node(id, from, to)?;
                self.redirect(&format!("variable.{id}"), from, to);
            }
            ["node", id, "inputs"] => self.rename_in_node(id, from, to)?,
            ["flow", "inputs"] => {
                if let Some(when) = &self.definition.flow.when {
                    self.rename_in_expression(&["flow", "when"], when, from, to);
                }
            }
            ["fallback", "inputs"] => {
                for (key, chain) in &self.definition.fallback.chains {
                    let mut path = vec!["fallback", key];
                    for call in chain {
                        self.rename_in_call(&path, call, from, to);
                        path.push("then");
                    }
                }
            }
            _ => {}
        }
        self.tree.rename_key(path, to);
        Ok(())
    }

    fn rename_node(&mut self, from: &str, to: &str) -> Edited {
        self.retarget(from, Some(to));
        ["answer", "result", "variable"].iter().for_each(|kind| self.redirect(kind, from, to));
        self.tree.rename_key(&["layout", from], to);
        self.tree.set(&["node", from, "id"], &to.into())
    }

    /// Makes each reference to `family.from`, or to a part of it, name `family.to`.
    fn redirect(&mut self, family: &str, from: &str, to: &str) {
        let (definition, old) = (self.definition, format!("{family}.{from}"));
        let mut redirect = |path: &[&str], reference: &str| {
            let rest = reference.strip_prefix(&old);
            if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with('.')) {
                self.tree.replace(path, &format!("{family}.{to}{rest}").as_str().into());
            }
        };
        let mut tables: Vec<(Vec<&str>, &Inputs)> = vec![
            (vec!["flow"], &definition.flow.inputs),
            (vec!["fallback"], &definition.fallback.inputs),
        ];
        tables.extend(definition.nodes.iter().map(|node| (vec!["node", &node.id], &node.inputs)));
        for (owner, inputs) in tables {
            for (alias, reference) in inputs {
                redirect(&[&owner[..], &["inputs", alias]].concat(), reference);
            }
        }
        for (node, decision) in definition.decisions() {
            if let Asks::Noul { threshold: Threshold::Reference(reference) } = &decision.asks {
                redirect(&["node", &node.id, "threshold"], reference);
            }
        }
    }

    /// A state template is another file, and is left for validation to point at.
    fn rename_in_node(&mut self, id: &str, from: &str, to: &str) -> Edited {
        let node = self.node(id)?;
        match &node.kind {
            Kind::Expression { condition, assign } => {
                if assign.contains_key(to) || node.inputs.contains_key(to) {
                    return refuse(format!("the name `{to}` is taken"));
                }
                self.rename_in_expression(&["node", id, "condition"], condition, from, to);
                for (name, text) in assign {
                    self.rename_in_expression(&["node", id, "assign", name], text, from, to);
                }
            }
            Kind::Action(call) => self.rename_in_call(&["node", id], call, from, to),
            Kind::Match(matcher) if matcher.input == from => {
                self.tree.replace(&["node", id, "input"], &to.into());
            }
            Kind::Match(_) | Kind::Decision(_) => {}
        }
        Ok(())
    }

    fn rename_in_expression(&mut self, path: &[&str], text: &str, from: &str, to: &str) {
        let mut renamed = text.to_owned();
        for span in expression::mentions(text, from).into_iter().rev() {
            renamed.replace_range(span, to);
        }
        self.tree.replace(path, &renamed.as_str().into());
    }

    fn rename_in_call(&mut self, owner: &[&str], call: &Call, from: &str, to: &str) {
        for (name, param) in &call.params {
            let path = [owner, &["params", name]].concat();
            match param {
                Param::Ref(alias) if alias == from => {
                    self.tree.replace(&[&path[..], &["ref"]].concat(), &to.into());
                }
                Param::Literal(Scalar::String(text)) => {
                    // A doubled brace is a brace, and opens no placeholder.
                    let (old, new) = (format!("{{{from}}}"), format!("{{{to}}}"));
                    let parts: Vec<_> =
                        text.split("{{").map(|part| part.replace(&old, &new)).collect();
                    self.tree.replace(&path, &parts.join("{{").as_str().into());
                }
                _ => {}
            }
        }
    }
}
