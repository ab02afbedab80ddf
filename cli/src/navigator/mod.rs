//! The scoring and parsing behind Navigator's host inputs. What comes of them is up to flows: the
//! built-in ones are in `cli/builtins`.
//!
//! [`Facts`] only reads, so that samples and tests can use it. The hook applies actions.

mod ambiguity;
mod cards;
mod commands;
mod completion;
mod context;
mod facts;
mod inputs;
mod loops;
mod mood;
pub mod observe;
mod prompt;
mod words;

pub use self::facts::Facts;
pub use self::inputs::{Unready, is_input, staged};

/// Claimed while a brief waits for the Captain's answer.
pub const BRIEF_WAITS: &str = "brief-waits";

fn listed(names: &[&str]) -> String {
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
