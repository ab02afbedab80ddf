//! The copy of an event that is stored: masked, and of bounded size.

use nav_engine::mask;
use nav_engine::record::{Capture, redacted_paths};
use nav_engine::run::Supplied;
use serde_json::Value;

const STRING_BYTES: usize = 32 << 10;

/// Of a session's id, a model's name and the like.
const NAME_BYTES: usize = 256;

/// Once a field has this much, what is left of its arrays and objects is dropped.
const FIELD_BYTES: usize = 128 << 10;

/// More than any trigger has.
const MOST_FIELDS: usize = 32;

/// Well within what the JSON parser reads back.
const DEEPEST: usize = 64;

/// What a value takes besides its text.
const OVERHEAD: usize = 8;

/// The copy, and the paths in it that are not as they were.
pub fn stored_payload(payload: &Value) -> (Value, Vec<String>) {
    let pruned = match payload.as_object().filter(|fields| fields.len() <= MOST_FIELDS) {
        // Each field has its own room, so that large arguments do not cost the tool's name.
        Some(fields) => fields.iter().map(|(key, value)| (key.clone(), pruned(value))).collect(),
        None => pruned(payload),
    };
    let stored = mask::within(&pruned, STRING_BYTES).unwrap_or(pruned);
    let paths = redacted_paths(payload, &stored);
    (stored, paths)
}

/// A value that is not as the flows saw it is marked as redacted, so that no replay relies on it.
pub fn stored_input(supplied: &Supplied) -> Capture {
    let value = supplied.value.as_ref().map(pruned);
    let value = value.map(|value| mask::within(&value, STRING_BYTES).unwrap_or(value));
    Capture { redacted: value != supplied.value, value, cut: supplied.cut }
}

pub fn stored_text(name: &str) -> String {
    match mask::within(&name.into(), NAME_BYTES) {
        Some(Value::String(changed)) => changed,
        _ => name.to_owned(),
    }
}

fn pruned(value: &Value) -> Value {
    prune(value, &mut { FIELD_BYTES }, DEEPEST)
}

/// Only whole values are dropped. Of a long string, this keeps more than masking reads.
fn prune(value: &Value, room: &mut usize, depth: usize) -> Value {
    *room = room.saturating_sub(OVERHEAD);
    let dropped = || Value::from(mask::CUT_MARK.trim_start());
    match value {
        Value::String(text) => {
            *room = room.saturating_sub(text.len().min(STRING_BYTES));
            nav_engine::value::prefix(text, 2 * STRING_BYTES).into()
        }
        Value::Array(_) | Value::Object(_) if depth == 0 => dropped(),
        Value::Array(items) => {
            let next = |item| (*room > 0).then(|| prune(item, room, depth - 1));
            let mut kept: Vec<_> = items.iter().map_while(next).collect();
            kept.extend((kept.len() < items.len()).then(dropped));
            kept.into()
        }
        Value::Object(fields) => {
            let mut kept = serde_json::Map::new();
            for (key, value) in fields {
                if *room == 0 {
                    kept.insert(mask::CUT_MARK.trim_start().to_owned(), dropped());
                    break;
                }
                *room = room.saturating_sub(key.len());
                kept.insert(key.clone(), prune(value, room, depth - 1));
            }
            kept.into()
        }
        scalar => scalar.clone(),
    }
}
