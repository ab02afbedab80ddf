//! Tells a record why a match node took its port, with nothing of a secret in it.

use serde_json::Value;

use crate::mask::{self, MASK};
use crate::matching::{Finding, any_text};
use crate::record::Evidence;
use crate::shell::Unknown;

impl Finding<'_> {
    /// `masked_input` is the node's input with its secrets masked, if it has any.
    pub(super) fn evidence(&self, masked_input: Option<&Value>) -> Evidence {
        // Out of its context, or cut short, a secret may not look like one. So a quote is kept
        // only if masking left it in the input.
        let safe = |quote: &String| {
            let quote = mask::text(quote);
            let is_left = masked_input.is_none()
                || any_text(masked_input, &mut |text| text.contains(&*quote));
            if is_left { quote.into_owned() } else { MASK.to_owned() }
        };
        let hit = match self {
            Self::Hit(hit) => hit,
            Self::Unknown(Unknown::Program(word)) => {
                return Evidence::Unknown { reason: Unknown::Program(safe(word)).to_string() };
            }
            Self::Unknown(other) => return Evidence::Unknown { reason: other.to_string() },
        };
        let pattern = hit.pattern.to_owned();
        let subject = hit.subject.iter().map(safe).collect::<Vec<_>>().join(" ");
        let words = hit.words.iter().map(safe).collect();
        match hit.excused_by {
            None => Evidence::Matched { pattern, subject, words },
            Some(except) => Evidence::Excused { pattern, subject, except: except.to_owned() },
        }
    }
}
