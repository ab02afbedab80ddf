//! Renders an action's parameters.

use std::borrow::Cow;

use serde_json::Value;

use super::inputs::Reading;
use super::{Failure, FailureKind, Proposal};
use crate::flow::{ACTION_TEXT_BYTES, Action, Argument};
use crate::value::text_of;

const ABSENT: &str = "—";

impl Action {
    pub(super) fn propose(
        &self,
        node_id: Option<&str>,
        values: &[Reading<'_>],
    ) -> Result<Proposal, Failure> {
        let render = |(name, argument): &(String, Argument)| {
            let value = argument.render(values).map_err(|(kind, why)| {
                Failure::new(kind, format!("`{name}` of `{}` {why}", node_id.unwrap_or(&self.name)))
            })?;
            Ok((name.clone(), value))
        };
        Ok(Proposal {
            node_id: node_id.map(str::to_owned),
            action: self.name.clone(),
            params: self.params.iter().map(render).collect::<Result<_, Failure>>()?,
            priority: self.priority,
        })
    }
}

impl Argument {
    fn render(&self, values: &[Reading<'_>]) -> Result<Value, (FailureKind, &'static str)> {
        let too_long = (FailureKind::Limit, "is over the 16 KiB limit of action text");
        match self {
            Self::Literal(value) => Ok(value.to_json()),
            Self::Text(template) => {
                let fill =
                    |i: usize| values[i].value.as_deref().map_or(Cow::Borrowed(ABSENT), text_of);
                template.render(ACTION_TEXT_BYTES, fill).map(Value::from).ok_or(too_long)
            }
            Self::Ref(position) => match values[*position].value.as_deref() {
                None => Err((FailureKind::Input, "refers to an absent input")),
                Some(_) if values[*position].cut => {
                    Err((FailureKind::Limit, "refers to a cut input"))
                }
                Some(Value::String(text)) if text.len() > ACTION_TEXT_BYTES => Err(too_long),
                Some(value) => Ok(value.clone()),
            },
        }
    }
}
