//! An event: a trigger and its payload, checked once for every flow that listens.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::catalogue::Field;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    trigger: String,
    payload: Value,
    fault: Option<String>,
}

impl Event {
    /// A payload that does not fit `fields` still makes an event, on which each run fails.
    pub fn new(trigger: &str, fields: &[Field], payload: Value) -> Self {
        Self { trigger: trigger.to_owned(), fault: find_fault(fields, &payload), payload }
    }

    pub fn trigger(&self) -> &str {
        &self.trigger
    }

    pub fn payload(&self) -> &Value {
        &self.payload
    }

    /// How the payload breaks its trigger's declaration, if it does.
    pub fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    /// A top-level field. One that is null is absent.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.payload.get(name).filter(|value| !value.is_null())
    }
}

fn find_fault(fields: &[Field], payload: &Value) -> Option<String> {
    let Some(payload) = payload.as_object() else {
        return Some("the payload must be a JSON object".to_owned());
    };
    if let Some(key) = payload.keys().find(|key| fields.iter().all(|field| field.name != **key)) {
        return Some(format!(
            "the payload has the unknown field `{}`",
            crate::value::prefix(key, 64)
        ));
    }
    fields.iter().find_map(|Field { name, value_type, required }| match payload.get(name) {
        None | Some(Value::Null) => required.then(|| format!("the payload lacks `{name}`")),
        Some(value) if value_type.admits(value) => None,
        Some(_) => Some(format!("the payload's `{name}` must be {value_type}")),
    })
}
