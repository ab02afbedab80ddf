//! The keys and the fixed values that a JSON Schema allows at the cursor.

use lsp_types::CompletionItemKind as Icon;
use nav_engine::value::text_of;
use serde_json::Value;

use super::name::{Cursor, Name, Slot};
use super::outline::{Role, Tree};

pub fn slot(schema: &Value, cursor: &Cursor<'_>) -> Slot {
    let path = cursor.path();
    if !cursor.is_on_key() {
        return cursor.word(shapes_at(schema, cursor.root, &path).into_iter().flat_map(values));
    }
    let shapes = shapes_at(schema, cursor.root, &path[..path.len().saturating_sub(1)]);
    let properties = shapes.into_iter().filter_map(|shape| shape["properties"].as_object());
    let fits =
        |(_, shape): &(&String, &Value)| cursor.focus.role != Role::Header || is_table(shape);
    let key =
        |(key, shape): (&String, &Value)| Name::new(key, Icon::Property, "").about(about(shape));
    cursor.word(properties.flatten().filter(fits).map(key))
}

fn is_table(shape: &Value) -> bool {
    shape["type"] == "object" || shape["type"][0] == "object" || shape["items"]["type"] == "object"
}

fn about(shape: &Value) -> &str {
    shape["description"].as_str().unwrap_or_default()
}

fn values(shape: &Value) -> Vec<Name> {
    let flags = [Value::Bool(true), Value::Bool(false)];
    let flags = flags.iter().filter(|_| shape["type"] == "boolean");
    let listed = shape["enum"].as_array().into_iter().flatten().chain(shape.get("const"));
    let name = |value: &Value| Name {
        is_text: value.is_string(),
        ..Name::new(text_of(value), Icon::EnumMember, "").about(about(shape))
    };
    listed.chain(flags).map(name).collect()
}

fn shapes_at<'s>(schema: &'s Value, mut tree: &Tree, path: &[&str]) -> Vec<&'s Value> {
    let mut shapes = forms(schema, schema, tree);
    for key in path {
        tree = tree.get(key);
        let child = |shape: &'s Value| {
            let open = || ["additionalProperties", "items"].iter().find_map(|it| shape.get(it));
            shape["properties"].get(key).or_else(open)
        };
        let children = shapes.into_iter().filter_map(child);
        shapes = children.flat_map(|shape| forms(schema, shape, tree)).collect();
    }
    shapes
}

/// `shape` and its alternatives. Once a key such as `type` picks one of them, the rest are left out.
fn forms<'s>(schema: &'s Value, shape: &'s Value, tree: &Tree) -> Vec<&'s Value> {
    let named = shape["$ref"].as_str().and_then(|name| schema.pointer(name.strip_prefix('#')?));
    let listed = ["oneOf", "anyOf"].into_iter().filter_map(|key| shape[key].as_array()).flatten();
    let is_picked = |form: &&Value| {
        let mut properties = form["properties"].as_object().into_iter().flatten();
        properties.any(|(key, it)| tree.get(key).text().is_some_and(|text| it["const"] == text))
    };
    let picked = listed.clone().find(is_picked);
    let parts = picked.map_or_else(|| listed.collect(), |form| vec![form]).into_iter().chain(named);
    [shape].into_iter().chain(parts.flat_map(|part| forms(schema, part, tree))).collect()
}
