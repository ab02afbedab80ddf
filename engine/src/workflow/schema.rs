//! The JSON Schema of an input or of a transition's arguments.

use std::sync::Arc;

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

use crate::value::prefix;

const MOST_TOLD: usize = 8;
const TOLD_BYTES: usize = 300;
/// Bounds the filling in of defaults, which a schema that refers to itself could keep up for ever.
const MOST_VISITS: usize = 100_000;
const DEEPEST: usize = 32;

#[derive(Clone, Debug)]
pub struct Schema {
    json: Value,
    validator: Arc<Validator>,
}

impl Schema {
    /// A `$ref` reaches only into the schema itself, and patterns match in linear time.
    pub(super) fn compile(json: Value) -> Result<Self, String> {
        let options = jsonschema::options().offline().with_pattern_options(PatternOptions::regex());
        let validator = options.build(&json).map_err(|error| told(&error))?;
        Ok(Self { json, validator: Arc::new(validator) })
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    /// Fills in the defaults, and then says what is wrong.
    pub(super) fn admit(&self, value: &mut Value) -> Result<(), String> {
        self.fill(&self.json, value, 0, &mut 0);
        if self.validator.is_valid(value) {
            return Ok(());
        }
        let errors = self.validator.iter_errors(value).take(MOST_TOLD);
        Err(errors.map(|error| told(&error)).collect::<Vec<_>>().join("; "))
    }

    fn fill(&self, schema: &Value, value: &mut Value, depth: usize, visits: &mut usize) {
        *visits += 1;
        if depth > DEEPEST || *visits > MOST_VISITS {
            return;
        }
        let referred =
            schema["$ref"].as_str().and_then(|to| self.json.pointer(to.strip_prefix('#')?));
        for part in referred.into_iter().chain(schema["allOf"].as_array().into_iter().flatten()) {
            self.fill(part, value, depth + 1, visits);
        }
        match value {
            Value::Object(fields) => {
                for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                    if let Some(default) = property.get("default") {
                        fields.entry(name).or_insert_with(|| default.clone());
                    }
                    if let Some(field) = fields.get_mut(name) {
                        self.fill(property, field, depth + 1, visits);
                    }
                }
            }
            Value::Array(items) if schema["items"].is_object() => {
                items.iter_mut().for_each(|it| self.fill(&schema["items"], it, depth + 1, visits));
            }
            _ => {}
        }
    }

    pub(super) fn property_names(&self) -> impl Iterator<Item = &str> {
        self.json["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }
}

fn told(error: &jsonschema::ValidationError<'_>) -> String {
    let (at, mut what) = (error.instance_path().to_string(), error.to_string());
    if what.len() > TOLD_BYTES {
        what = prefix(&error.masked().to_string(), TOLD_BYTES).to_owned();
    }
    if at.is_empty() { what } else { format!("{at}: {what}") }
}
