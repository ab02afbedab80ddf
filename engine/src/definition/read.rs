//! Reads the shape of a flow: its keys and their types. Meaning is checked when it is compiled.

use super::toml::{Entry, Parsed, Source, Table};
use super::{
    Asks, Call, Case, Decision, Definition, FALLBACK_KEYS, Fallback, Header, Kind, Match, Node,
    Param, Point, Syntax, Threshold, is_template_name,
};
use crate::diagnostic::{Code, Location, Problem};
use crate::suggest;

pub(super) const NODE_KEYS: [&str; 5] = ["id", "type", "label", "inputs", "next"];

/// Each node type and the keys that it adds to [`NODE_KEYS`].
pub(super) const NODE_TYPES: [(&str, &[&str]); 6] = [
    ("noul", &["instructions", "state_template", "threshold"]),
    ("choice", &["instructions", "state_template", "criteria"]),
    ("score", &["instructions", "state_template", "levels", "at_least"]),
    ("expression", &["condition", "assign"]),
    ("action", &["action", "params"]),
    ("match", &["input", "cases", "wrappers"]),
];

pub(crate) fn read(source: &Source<'_>) -> Parsed<Definition> {
    let root = source.root().table()?.only(&["flow", "constants", "node", "fallback", "layout"])?;
    Ok(Definition {
        flow: header(root.required("flow")?)?,
        constants: root.map("constants", Entry::scalar)?,
        nodes: root.required("node")?.list(node)?,
        fallback: root.optional("fallback", fallback)?.unwrap_or_default(),
        layout: root.map("layout", point)?,
    })
}

/// The sibling files that a flow names, even if the flow is otherwise wrong.
pub(crate) fn templates_named(source: &Source<'_>) -> Vec<String> {
    let template = |_, node: Entry<'_>| node.table()?.optional("state_template", Entry::string);
    let names = source.root().table().and_then(|root| root.required("node")?.list(template));
    names.into_iter().flatten().flatten().filter(|name| is_template_name(name)).collect()
}

fn header(entry: Entry<'_>) -> Parsed<Header> {
    let table = entry.table()?.only(&[
        "version",
        "name",
        "on",
        "start",
        "enabled",
        "enforce",
        "blocking",
        "budget_ms",
        "when",
        "inputs",
    ])?;
    Ok(Header {
        version: table.required("version")?.integer()?,
        name: table.required("name")?.string()?,
        on: table.required("on")?.string()?,
        start: table.required("start")?.strings()?,
        enabled: table.optional("enabled", Entry::boolean)?.unwrap_or(true),
        enforce: table.optional("enforce", Entry::boolean)?.unwrap_or(true),
        blocking: table.optional("blocking", Entry::boolean)?.unwrap_or(false),
        budget_ms: table.optional("budget_ms", Entry::integer)?,
        when: table.optional("when", Entry::string)?,
        inputs: table.map("inputs", Entry::string)?,
    })
}

fn node(index: usize, entry: Entry<'_>) -> Parsed<Node> {
    let mut table = entry.table()?;
    table.at = Location::node(index, None);
    let id = table.required("id")?.string()?;
    table.at = Location::node(index, Some(&id));

    let type_name = table.required("type")?.string()?;
    let Some((_, own_keys)) = NODE_TYPES.iter().find(|(name, _)| *name == type_name) else {
        let message = format!("unknown node type `{type_name}`");
        let mut problem = Problem::new(Code::Parse, &table.at.key("type"), message);
        problem.hint(suggest::hint(&type_name, NODE_TYPES.map(|(name, _)| name)));
        return Err(Box::new(problem));
    };
    let table = table.only(&[&NODE_KEYS, *own_keys].concat())?;
    let kind = match type_name.as_str() {
        "expression" => Kind::Expression {
            condition: table.required("condition")?.string()?,
            assign: table.map("assign", Entry::string)?,
        },
        "action" => Kind::Action(call(&table)?),
        "match" => Kind::Match(Match {
            input: table.required("input")?.string()?,
            cases: table.required("cases")?.map(case)?,
            wrappers: table.optional("wrappers", Entry::strings)?.unwrap_or_default(),
        }),
        decision => Kind::Decision(Decision {
            instructions: table.required("instructions")?.string()?,
            state_template: table.optional("state_template", Entry::string)?,
            asks: asks(decision, &table)?,
        }),
    };
    Ok(Node {
        id,
        label: table.optional("label", Entry::string)?,
        inputs: table.map("inputs", Entry::string)?,
        next: table.map("next", Entry::strings)?,
        kind,
    })
}

fn asks(type_name: &str, table: &Table<'_>) -> Parsed<Asks> {
    Ok(match type_name {
        "noul" => Asks::Noul {
            threshold: match table.required("threshold")? {
                entry if entry.is_string() => Threshold::Reference(entry.string()?),
                entry => Threshold::Number(entry.number()?),
            },
        },
        "choice" => Asks::Choice { criteria: table.required("criteria")?.map(Entry::string)? },
        _ => Asks::Score {
            levels: table.required("levels")?.strings()?,
            at_least: table.required("at_least")?.string()?,
        },
    })
}

fn case(entry: Entry<'_>) -> Parsed<Case> {
    let table = entry.table()?.only(&["shell", "glob", "regex", "except"])?;
    let mut lists = Syntax::ALL.into_iter().filter_map(|kind| Some((kind, table.get(kind.key())?)));
    let (Some((syntax, patterns)), None) = (lists.next(), lists.next()) else {
        let message = "a case has exactly one of `shell`, `glob` and `regex`";
        let mut problem = Problem::new(Code::Parse, &table.at, message);
        problem.hint("for two kinds of pattern, wire two cases to the same node".to_owned());
        return Err(Box::new(problem));
    };
    let except = table.optional("except", Entry::strings)?.unwrap_or_default();
    Ok(Case { syntax, patterns: patterns.strings()?, except })
}

fn call(table: &Table<'_>) -> Parsed<Call> {
    let action = table.required("action")?.string()?;
    let params = table.required("params").map_err(|mut missing| {
        missing.hint("an action needs `params` even when it is empty: `params = {}`".to_owned());
        missing
    })?;
    Ok(Call::new(action, params.map(param)?))
}

fn param(entry: Entry<'_>) -> Parsed<Param> {
    if entry.is_table() {
        return Ok(Param::Ref(entry.table()?.only(&["ref"])?.required("ref")?.string()?));
    }
    entry.scalar().map(Param::Literal)
}

fn fallback(entry: Entry<'_>) -> Parsed<Fallback> {
    let table = entry.table()?.only(&[&["inputs"], FALLBACK_KEYS.as_slice()].concat())?;
    let mut fallback =
        Fallback { inputs: table.map("inputs", Entry::string)?, ..Fallback::default() };
    for key in FALLBACK_KEYS {
        let mut next = table.get(key);
        while let Some(entry) = next {
            let link = entry.table()?.only(&["action", "params", "then"])?;
            fallback.chains.entry(key.to_owned()).or_default().push(call(&link)?);
            next = link.get("then");
        }
    }
    Ok(fallback)
}

fn point(entry: Entry<'_>) -> Parsed<Point> {
    let table = entry.table()?.only(&["x", "y"])?;
    Ok(Point { x: table.required("x")?.number()?, y: table.required("y")?.number()? })
}
