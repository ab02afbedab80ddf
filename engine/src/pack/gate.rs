//! Evaluates a flow's `when` from the pack, where it reads only scalar fields of the event.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{EncodeError, items};
use crate::expression::{Comparison, Expr, Operand, Operator};
use crate::flow::{Origin, Target};
use crate::value::Scalar;
use crate::{Event, Flow};

/// No number or boolean has a longer text.
const SCALAR_BYTES: usize = 32;

#[derive(Serialize, Deserialize)]
struct Gate<'a> {
    /// The field of each of the flow's inputs.
    fields: &'a [u8],
    /// With more text than this in `fields`, the run might fail on a limit instead.
    most_bytes: usize,
    when: When<'a>,
}

#[derive(Serialize, Deserialize)]
enum When<'a> {
    /// The usual `tool == "a" || tool == "b"`, as pairs of an input's position and a string.
    AnyEqual(&'a [u8]),
    /// Decoding this allocates.
    Other(Cow<'a, Expr>),
}

/// Empty for a flow with neither inputs nor `when`. `None` if only a run can tell.
pub(super) fn encode(flow: &Flow) -> Result<Option<Vec<u8>>, EncodeError> {
    if flow.inputs.is_empty() && flow.when.is_none() {
        return Ok(Some(Vec::new()));
    }
    let fields = flow.inputs.iter().map(|binding| match binding.target {
        Target::Source(index) => Some(&flow.sources[index])
            .filter(|source| {
                matches!(source.origin, Origin::Event) && source.value_type.is_scalar()
            })
            .map(|source| source.event_field()),
        Target::Output(..) => None,
    });
    let Some(fields) = fields.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let always = Expr::Literal(Scalar::Boolean(true));
    let when = flow.when.as_ref().unwrap_or(&always);
    let pairs = equalities(when).map(items::encode).transpose()?;
    let gate = Gate {
        fields: &items::encode(fields)?,
        most_bytes: flow.limits().input_bytes.min(flow.limits().run_input_bytes),
        when: pairs.as_deref().map_or(When::Other(Cow::Borrowed(when)), When::AnyEqual),
    };
    postcard::to_vec(&gate).map(Some)
}

fn equalities(when: &Expr) -> Option<Vec<(usize, &str)>> {
    let Expr::Binary(operator, operands) = when else { return None };
    match (operator, &**operands) {
        (Operator::Or, [left, right]) => Some([equalities(left)?, equalities(right)?].concat()),
        (
            Operator::Compare(Comparison::Equal),
            [Expr::Name(position), Expr::Literal(Scalar::String(text))],
        ) => Some(vec![(*position, text)]),
        _ => None,
    }
}

/// What `when` gives. `None` if the run might fail first.
pub(super) fn is_open(encoded: &[u8], event: &Event) -> Option<bool> {
    if encoded.is_empty() {
        return Some(true);
    }
    let gate: Gate<'_> = postcard::from_bytes(encoded).ok()?;
    let values = || items::decode(gate.fields).map(|name| Some(event.field(name.ok()?).into()));
    let size = |value: Option<Operand<'_>>| match value? {
        Operand::String(text) => Some(text.len()),
        _ => Some(SCALAR_BYTES),
    };
    if values().map(size).sum::<Option<usize>>()? > gate.most_bytes {
        return None;
    }
    let value = |position: usize| values().nth(position).flatten().unwrap_or(Operand::Absent);
    match &gate.when {
        When::Other(when) => when.test(&value).ok(),
        When::AnyEqual(pairs) => {
            for pair in items::decode::<(usize, &str)>(pairs) {
                let (position, wanted) = pair.ok()?;
                let Operand::String(found) = value(position) else { return None };
                if found == wanted {
                    return Some(true);
                }
            }
            Some(false)
        }
    }
}
