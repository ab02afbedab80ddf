//! A compiled set as bytes, laid out so that an event decodes only the flows that it may concern.
//!
//! The layout belongs to one build of the engine. It is a cache, never a stored format.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::expression::{Expr, Operand};
use crate::flow::{Origin, Target};
use crate::{Event, Flow};

#[derive(Debug, thiserror::Error)]
#[error("a compiled flow could not be decoded: {0}")]
pub struct PackError(#[from] postcard::Error);

#[derive(Debug, Default)]
pub struct Pack {
    /// A [`Stored`] for each flow, one after another.
    bytes: Cow<'static, [u8]>,
    decoded: Vec<OnceLock<Box<Flow>>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Stored<'a> {
    name: &'a str,
    trigger: &'a str,
    enabled: bool,
    enforce: bool,
    blocking: bool,
    screen: &'a [u8],
    flow: &'a [u8],
}

/// One flow of a pack, not yet decoded.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    stored: Stored<'a>,
    decoded: &'a OnceLock<Box<Flow>>,
}

impl Pack {
    pub fn encode<'a>(flows: impl IntoIterator<Item = &'a Flow>) -> Result<Vec<u8>, PackError> {
        flows.into_iter().try_fold(Vec::new(), |bytes, flow| {
            let stored = Stored {
                name: &flow.name,
                trigger: &flow.trigger,
                enabled: flow.enabled,
                enforce: flow.enforce,
                blocking: flow.blocking,
                screen: &postcard::to_stdvec(&Screen::of(flow))?,
                flow: &postcard::to_stdvec(flow)?,
            };
            Ok(postcard::to_extend(&stored, bytes)?)
        })
    }

    /// `bytes` must come from [`Pack::encode`] in this same build.
    pub fn open(bytes: impl Into<Cow<'static, [u8]>>) -> Result<Self, PackError> {
        let bytes = bytes.into();
        let (mut rest, mut count) = (&*bytes, 0);
        while !rest.is_empty() {
            rest = postcard::take_from_bytes::<Stored<'_>>(rest)?.1;
            count += 1;
        }
        Ok(Self { bytes, decoded: (0..count).map(|_| OnceLock::new()).collect() })
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        // `open` has read every entry once, so none can fail to read here.
        self.decoded.iter().scan(&*self.bytes, |rest, decoded| {
            let (stored, after) = postcard::take_from_bytes(rest).ok()?;
            *rest = after;
            Some(Entry { stored, decoded })
        })
    }
}

impl<'a> Entry<'a> {
    pub fn name(&self) -> &'a str {
        self.stored.name
    }

    pub fn is_blocking(&self) -> bool {
        self.stored.blocking
    }

    pub fn is_enforced(&self) -> bool {
        self.stored.enforce
    }

    pub fn listens_to(&self, trigger: &str) -> bool {
        self.stored.enabled && self.stored.trigger == trigger
    }

    /// False only if a run would surely neither propose anything nor fail.
    pub fn may_concern(&self, event: &Event) -> bool {
        let rules_out = |screen: Screen<'_>| event.fault().is_none() && screen.rules_out(event);
        self.listens_to(event.trigger())
            && !postcard::from_bytes(self.stored.screen).is_ok_and(rules_out)
    }

    pub fn flow(&self) -> Result<&'a Flow, PackError> {
        if let Some(flow) = self.decoded.get() {
            return Ok(flow);
        }
        let flow = postcard::from_bytes(self.stored.flow)?;
        Ok(self.decoded.get_or_init(|| flow))
    }
}

/// The little of a flow that it takes to see that an event is none of its business.
#[derive(Default, Serialize, Deserialize)]
struct Screen<'a> {
    /// The flow's inputs, if all are scalar fields of the event.
    #[serde(borrow)]
    fields: Vec<&'a str>,
    when: Option<Cow<'a, Expr>>,
    /// With more text than this in `fields`, the run might fail on a limit instead.
    most_bytes: usize,
}

impl<'a> Screen<'a> {
    fn of(flow: &'a Flow) -> Self {
        let fields = flow.inputs.iter().map(|binding| match binding.target {
            Target::Source(index) => Some(&flow.sources[index])
                .filter(|source| {
                    matches!(source.origin, Origin::Event) && source.value_type.is_scalar()
                })
                .map(|source| source.event_field()),
            Target::Output(..) => None,
        });
        let Some(fields) = fields.collect() else { return Self::default() };
        let most_bytes = flow.limits.input_bytes.min(flow.limits.run_input_bytes);
        Self { fields, when: flow.when.as_ref().map(Cow::Borrowed), most_bytes }
    }

    fn rules_out(&self, event: &Event) -> bool {
        /// No number or boolean has a longer text.
        const SCALAR_BYTES: usize = 32;
        let value = |position: usize| Operand::from(event.field(self.fields[position]));
        let size = |position| match value(position) {
            Operand::String(text) => text.len(),
            _ => SCALAR_BYTES,
        };
        (0..self.fields.len()).map(size).sum::<usize>() <= self.most_bytes
            && self.when.as_ref().is_some_and(|when| when.test(&value) == Ok(false))
    }
}
