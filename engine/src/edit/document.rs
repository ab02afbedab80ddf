//! Finds, sets, moves and removes the entries of a flow's TOML, however its tables are spelt.

use indexmap::IndexMap;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Key, Table, Value};

use super::values::{insert_item, remove_item, text, update, with_table, written};
use super::{Edited, Literal, Refusal, refuse};

pub(super) struct Tree(pub DocumentMut);

const NODES: &str = "node";

impl Tree {
    pub fn get(&mut self, path: &[&str]) -> Option<&mut Item> {
        let (mut item, mut path) = (self.0.as_item_mut(), path);
        if let [NODES, id, rest @ ..] = path {
            let nodes = item.as_table_mut()?.get_mut(NODES)?;
            let index = node_index(nodes, id)?;
            (item, path) = (nodes.get_mut(index)?, rest);
        }
        path.iter().try_fold(item, |item, key| item.as_table_like_mut()?.get_mut(key))
    }

    pub fn set(&mut self, path: &[&str], literal: &Literal) -> Edited {
        if let Some(item) = self.get(path) {
            update(item, literal);
            return Ok(());
        }
        let (key, parent) = match path {
            [] | [NODES, _] => return Err(missing(path)),
            [parent @ .., key] => (key, parent),
        };
        let Some(holder) = self.get(parent) else {
            return self.set(parent, &Literal::table([(*key, literal.clone())]));
        };
        if !holder.is_table_like() {
            return refuse(format!("`{}` is not a table", parent.join(".")));
        }
        let is_section = matches!(path, [_] | ["flow" | "fallback", "inputs"] | [NODES, _, _]);
        let item = match (&mut *holder, literal) {
            // Order is meaning among cases, and an inline one would be printed before the sections.
            (Item::Table(table), Literal::Table(entries))
                if !table.is_dotted()
                    && (is_section || (parent.len() > 1 && ends_in_section(table))) =>
            {
                Item::Table(section(entries, last_position(table)))
            }
            _ => Item::Value(written(literal)),
        };
        with_table(holder, |table| drop(table.insert(key, item)));
        Ok(())
    }

    /// Sets an entry only if it is there.
    pub fn replace(&mut self, path: &[&str], literal: &Literal) {
        self.get(path).into_iter().for_each(|item| update(item, literal));
    }

    /// The entry need not be there.
    pub fn remove(&mut self, path: &[&str]) {
        let Some((key, parent)) = path.split_last() else { return };
        let section = self.get(path).and_then(|item| item.as_table());
        let remarks = section.and_then(|table| Some((table.position()?, loose_comments(table)?)));
        match self.get(parent) {
            Some(nodes) if parent == [NODES] => remove_node(nodes, key),
            Some(holder) => with_table(holder, |table| drop(table.remove(key))),
            None => {}
        }
        if let Some((position, comments)) = remarks {
            self.keep_comments(position, comments);
        }
    }

    /// Puts `comments` before whatever follows `position`.
    fn keep_comments(&mut self, position: isize, comments: String) {
        let mut sections = Vec::new();
        each_section(&mut self.0, &mut |table| sections.extend(table.position()));
        let Some(next) = sections.into_iter().filter(|other| *other > position).min() else {
            let trailing = comments + &text(Some(self.0.trailing()));
            return self.0.set_trailing(trailing);
        };
        each_section(&mut self.0, &mut |table| {
            if table.position() == Some(next) {
                let prefix = format!("{comments}{}", text(table.decor().prefix()));
                table.decor_mut().set_prefix(prefix);
            }
        });
    }

    pub fn push_node(&mut self, entries: &IndexMap<String, Literal>) {
        let end = last_position(&mut self.0);
        match self.0.get_mut(NODES) {
            Some(Item::Value(Value::Array(nodes))) if !nodes.is_empty() => {
                let node: InlineTable = entries.iter().map(|(k, of)| (k, written(of))).collect();
                insert_item(nodes, nodes.len(), node.into());
            }
            Some(Item::ArrayOfTables(nodes)) => {
                let end = nodes.iter_mut().filter_map(last_position).max();
                nodes.push(node_section(entries, end));
            }
            _ => {
                self.0.remove(NODES);
                let nodes = ArrayOfTables::from_iter([node_section(entries, end)]);
                self.0.insert(NODES, Item::ArrayOfTables(nodes));
            }
        }
    }

    /// The entry need not be there.
    pub fn rename_key(&mut self, path: &[&str], to: &str) {
        let Some((from, parent)) = path.split_last() else { return };
        self.rearrange(parent, |entries| {
            for (key, _) in entries.iter_mut().filter(|(key, _)| key.get() == *from) {
                *key = Key::new(to)
                    .with_leaf_decor(key.leaf_decor().clone())
                    .with_dotted_decor(key.dotted_decor().clone());
            }
        });
    }

    pub fn raise(&mut self, path: &[&str]) -> Edited {
        let (name, parent) = path.split_last().ok_or_else(|| missing(path))?;
        let mut outcome = refuse(format!("nothing comes before `{name}`"));
        self.rearrange(parent, |entries| {
            let own = entries.iter().position(|(key, _)| key.get() == *name);
            let Some(own) = own.filter(|own| *own > 0) else { return };
            let [(_, upper), (_, lower)] = &mut entries[own - 1..=own] else { return };
            match (as_section(upper), as_section(lower)) {
                (Some(upper), Some(lower)) => {
                    let position = upper.position();
                    upper.set_position(lower.position());
                    lower.set_position(position);
                }
                (None, None) => {}
                _ => {
                    outcome = refuse("a [section] cannot come before a key; move it in the text");
                    return;
                }
            }
            entries.swap(own - 1, own);
            outcome = Ok(());
        });
        outcome
    }

    fn rearrange(&mut self, path: &[&str], change: impl FnOnce(&mut [(Key, Item)])) {
        let Some(holder) = self.get(path) else { return };
        with_table(holder, |table| {
            let entry =
                |(name, item): (&str, &Item)| Some((table.key(name)?.clone(), item.clone()));
            let mut entries: Vec<_> = table.iter().filter_map(entry).collect();
            change(&mut entries);
            table.clear();
            for (key, item) in entries {
                table.entry_format(&key).or_insert(item);
            }
        });
    }
}

pub(super) fn missing(path: &[&str]) -> Refusal {
    Refusal(match path {
        [NODES, id] => format!("there is no node `{id}`"),
        _ => format!("there is no `{}`", path.join(".")),
    })
}

fn node_index(nodes: &Item, id: &str) -> Option<usize> {
    let mut nodes = (0_usize..).map_while(|index| nodes.get(index));
    nodes.position(|node| node.get("id").and_then(Item::as_str) == Some(id))
}

fn remove_node(nodes: &mut Item, id: &str) {
    match (node_index(nodes, id), &mut *nodes) {
        // The key is required, and no sections would leave it out.
        (Some(_), Item::ArrayOfTables(tables)) if tables.len() == 1 => {
            *nodes = Item::Value(Array::new().into());
        }
        (Some(index), Item::ArrayOfTables(tables)) => drop(tables.remove(index)),
        (Some(index), Item::Value(Value::Array(array))) => remove_item(array, index),
        _ => {}
    }
}

fn as_section(item: &mut Item) -> Option<&mut Table> {
    item.as_table_mut().filter(|table| !table.is_dotted())
}

fn ends_in_section(table: &Table) -> bool {
    table.iter().last().and_then(|(_, last)| last.as_table()).is_some_and(|last| !last.is_dotted())
}

/// Sections with the same position are printed in the order of the tree, so it follows that one.
fn section(entries: &IndexMap<String, Literal>, position: Option<isize>) -> Table {
    let mut table: Table = entries.iter().map(|(key, of)| (key, written(of))).collect();
    table.set_position(position);
    table
}

fn node_section(entries: &IndexMap<String, Literal>, position: Option<isize>) -> Table {
    let mut node = section(entries, position);
    for (key, literal) in entries {
        if let Literal::Table(entries) = literal {
            let mut part = section(entries, position);
            part.decor_mut().set_prefix("");
            node.insert(key, Item::Table(part));
        }
    }
    node
}

fn each_section(table: &mut Table, visit: &mut dyn FnMut(&mut Table)) {
    if !table.is_implicit() && !table.is_dotted() {
        visit(table);
    }
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(table) => each_section(table, visit),
            Item::ArrayOfTables(all) => all.iter_mut().for_each(|table| each_section(table, visit)),
            _ => {}
        }
    }
}

fn last_position(table: &mut Table) -> Option<isize> {
    let mut last = None;
    each_section(table, &mut |section| last = last.max(section.position()));
    last
}

/// The comments above a section that a blank line parts from it, and which are not about it alone.
fn loose_comments(table: &Table) -> Option<String> {
    let mut prefix = text(table.decor().prefix());
    prefix.truncate(prefix.rfind("\n\n")? + 1);
    prefix.contains('#').then_some(prefix)
}
