//! The JSON Schema of a flow file.
//!
//! It is derived from the types. Those that a file spells differently are described here, from the
//! same lists of keys that the reader uses.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::read::{NODE_KEYS, NODE_TYPES};
use super::{
    Call, Case, Definition, FALLBACK_KEYS, Fallback, Inputs, LONGEST_CHAIN, OLD_SPELLING, Param,
    Syntax,
};
use crate::Catalogue;
use crate::value::Scalar;

/// Every valid flow meets it. Wires, references and expressions are beyond a schema.
pub fn schema(catalogue: &Catalogue) -> Value {
    let triggers: Vec<_> = catalogue.triggers.iter().map(|it| it.name.as_str()).collect();
    let actions = catalogue.actions.iter().map(|it| it.name.as_str());
    let actions: Vec<_> = actions.chain([OLD_SPELLING]).collect();
    let mut schema = schema_of::<Definition>();
    restrict(&mut schema, "on", &triggers);
    restrict(&mut schema, "action", &actions);
    schema
}

/// The schema of a TOML file that holds a `T`, in one piece and in the draft that editors know best.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let for_toml = RecursiveTransform(|schema: &mut Schema| {
        // These speak of the Rust types. TOML has no null, so an optional key is only left out.
        schema.remove("default");
        schema.remove("format");
        if let Some(Value::Array(types)) = schema.get_mut("type") {
            types.retain(|name| name != "null");
        }
    });
    settings.with_transform(for_toml).into_generator().into_root_schema_for::<T>().into()
}

/// Limits each property called `key` to `names`.
fn restrict(schema: &mut Value, key: &str, names: &[&str]) {
    if let Some(property) = schema.pointer_mut(&format!("/properties/{key}")) {
        property["enum"] = json!(names);
    }
    match schema {
        Value::Array(parts) => parts.iter_mut().for_each(|part| restrict(part, key, names)),
        Value::Object(parts) => parts.values_mut().for_each(|part| restrict(part, key, names)),
        _ => {}
    }
}

/// Sorts the fields of a node and of all its kinds into one closed table for each `type`.
pub(super) fn by_node_type(schema: &mut Schema) {
    let (mut properties, mut required) = (Map::new(), vec![json!("type")]);
    gather(schema.as_value(), &mut properties, &mut required);
    let table = |(name, own_keys): (&str, &[&str])| {
        let keys = || NODE_KEYS.iter().chain(own_keys);
        let own = keys().filter_map(|key| properties.get_key_value(*key));
        let mut own: Map<_, _> = own.map(|(key, it)| (key.clone(), it.clone())).collect();
        own.insert("type".to_owned(), json!({"const": name, "description": purpose(name)}));
        let required: Vec<_> = keys().filter(|key| required.contains(&json!(key))).collect();
        json!({"properties": own, "required": required, "additionalProperties": false})
    };
    *schema = json_schema!({"type": "object", "oneOf": NODE_TYPES.map(table)});
}

fn gather(schema: &Value, properties: &mut Map<String, Value>, required: &mut Vec<Value>) {
    properties.extend(schema["properties"].as_object().cloned().unwrap_or_default());
    required.extend(schema["required"].as_array().cloned().unwrap_or_default());
    let parts = ["allOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array());
    parts.flatten().for_each(|part| gather(part, properties, required));
}

fn purpose(node_type: &str) -> &'static str {
    match node_type {
        "noul" => "Asks the provider a yes-or-no question. The answer is the probability of yes.",
        "choice" => "Asks the provider to pick one of `criteria`. The answer is the option.",
        "score" => "Asks the provider for a level. The answer is its fractional index, from 0.",
        "expression" => "Tests a condition, with no model.",
        "match" => "Matches an input against shell, glob or regex patterns, with no model.",
        _ => "Proposes a verdict or an effect.",
    }
}

macro_rules! spelt_as {
    ($type:ty, |$generator:pat_param| $schema:expr) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

spelt_as!(Scalar, |_| json_schema!({"type": ["string", "number", "boolean"]}));

spelt_as!(Param, |generator| {
    let alias = json!({"type": "string", "description": "The alias whose value is passed whole."});
    json_schema!({"anyOf": [generator.subschema_for::<Scalar>(), table([("ref", alias)], &["ref"])]})
});

spelt_as!(Case, |_| {
    let list = |about| json!({"type": "array", "items": {"type": "string"}, "description": about});
    let case = |syntax: Syntax| {
        let patterns = list(match syntax {
            Syntax::Shell => "Patterns for each simple command, such as `git push --force|-f`.",
            Syntax::Glob => "Patterns for paths, by the rules of gitignore.",
            Syntax::Regex => "Regular expressions, which match anywhere in the text.",
        });
        let except = list("Patterns of the same kind. Each excuses only what it matches.");
        table([(syntax.key(), patterns), ("except", except)], &[syntax.key()])
    };
    json_schema!({"oneOf": Syntax::ALL.map(case)})
});

spelt_as!(Fallback, |generator| {
    let call = generator.subschema_for::<Call>().to_value();
    let chain = (1..LONGEST_CHAIN).fold(call.clone(), |rest, _| {
        let mut link = call.clone();
        link["properties"]["then"] = described(rest, "One more action to propose.");
        link
    });
    let chains = FALLBACK_KEYS.map(|key| {
        let about = match key {
            "on_timeout" => "Proposed when the run or a call misses its deadline.",
            "on_provider_error" => "Proposed when the provider is unreachable or refuses.",
            "on_invalid_answer" => "Proposed when the provider's reply cannot be used.",
            _ => "Proposed for any failure that has no key of its own.",
        };
        (key, described(chain.clone(), about))
    });
    let inputs = generator.subschema_for::<Inputs>().to_value();
    let inputs = described(inputs, "Alias to reference, for the fallback's text only.");
    table(chains.into_iter().chain([("inputs", inputs)]), &[])
});

fn described(mut schema: Value, about: &str) -> Value {
    schema["description"] = about.into();
    schema
}

fn table<'k>(keys: impl IntoIterator<Item = (&'k str, Value)>, required: &[&str]) -> Schema {
    let keys: Map<_, _> = keys.into_iter().map(|(key, it)| (key.to_owned(), it)).collect();
    json_schema!({
        "type": "object", "properties": keys, "required": required, "additionalProperties": false
    })
}
