//! An agent's event as it arrives. It is read by key, so that a newer agent's additions are no error.

use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub struct Payload(Map<String, Value>);

impl Payload {
    pub fn parse(bytes: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(bytes.trim_prefix("\u{feff}".as_bytes())).map(Self)
    }

    /// A string that is not empty.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn text_in(&self, object: &str, key: &str) -> Option<&str> {
        self.0.get(object)?.get(key)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn value(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    pub fn flag(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| *value == true)
    }

    /// Moves a value out, since a tool's input may be large.
    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    pub fn is_from_subagent(&self) -> bool {
        self.text("agent_id").is_some()
    }

    /// The host input `session.agent`.
    pub fn role(&self) -> &str {
        match self.text("permission_mode") {
            _ if self.is_from_subagent() => self.text("agent_type").unwrap_or("subagent"),
            Some("plan") => "plan",
            _ => "main",
        }
    }

    /// The id of the turn, where the agent has one.
    pub fn turn(&self) -> Option<&str> {
        self.text("prompt_id").or(self.text("turn_id"))
    }
}
