//! A compiled set as bytes, laid out so that an event decodes only the flows that it may concern.
//!
//! The layout belongs to one build of the engine. It is a cache, never a stored format.

mod gate;
mod items;
mod screen;

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::{Event, Flow};

pub type EncodeError = postcard::SerializerError<!, !>;
type DecodeError = postcard::DeserializerError<postcard::UnexpectedEnd, !>;

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    #[error("a compiled flow could not be encoded: {0}")]
    Encode(#[from] EncodeError),
    #[error("a compiled flow could not be decoded: {0}")]
    Decode(#[from] DecodeError),
}

#[derive(Debug, Default)]
pub struct Pack {
    /// The settings, if any, and then a [`Stored`] for each flow, one after another.
    bytes: Cow<'static, [u8]>,
    /// Where the flows start.
    first: usize,
    decoded: Vec<OnceLock<Box<Flow>>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Stored<'a> {
    name: &'a str,
    trigger: &'a str,
    enabled: bool,
    enforce: bool,
    blocking: bool,
    gate: Option<&'a [u8]>,
    screen: Option<&'a [u8]>,
    /// Without the name and trigger.
    flow: &'a [u8],
}

/// One flow of a pack, not yet decoded.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    stored: Stored<'a>,
    decoded: &'a OnceLock<Box<Flow>>,
}

/// Why a run would surely neither propose anything nor fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RuledOut {
    OtherTrigger,
    Disabled,
    /// The run would be skipped.
    WhenFalse,
    /// The run would succeed, with no case matched.
    NoMatch,
}

impl Pack {
    pub fn encode<'a>(flows: impl IntoIterator<Item = &'a Flow>) -> Result<Vec<u8>, PackError> {
        Self::encode_with(None, flows)
    }

    /// `settings` is whatever else the host needs of the set at an event.
    pub fn encode_with<'a>(
        settings: Option<&str>,
        flows: impl IntoIterator<Item = &'a Flow>,
    ) -> Result<Vec<u8>, PackError> {
        let mut bytes = postcard::to_vec(&settings)?;
        for flow in flows {
            let (gate, screen) = (gate::encode(flow)?, screen::encode(flow)?);
            let nameless = Flow { name: String::new(), trigger: String::new(), ..flow.clone() };
            let stored = Stored {
                name: &flow.name,
                trigger: &flow.trigger,
                enabled: flow.enabled,
                enforce: flow.enforce,
                blocking: flow.blocking,
                gate: gate.as_deref(),
                screen: screen.as_deref(),
                flow: &postcard::to_vec(&nameless)?,
            };
            postcard::to_extend(&stored, &mut bytes)?;
        }
        Ok(bytes)
    }

    /// `bytes` must come from [`Pack::encode`] in this same build.
    pub fn open(bytes: impl Into<Cow<'static, [u8]>>) -> Result<Self, PackError> {
        let bytes = bytes.into();
        let (_, flows) = postcard::take_from_bytes::<Option<&[u8]>>(&bytes)?;
        let count = items::decode::<Stored<'_>>(flows).try_fold(0, |n, e| e.map(|_| n + 1))?;
        let first = bytes.len() - flows.len();
        Ok(Self { bytes, first, decoded: (0..count).map(|_| OnceLock::new()).collect() })
    }

    pub fn settings(&self) -> Option<&str> {
        postcard::from_bytes(&self.bytes[..self.first]).ok()?
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        // `open` has read every entry once, so none can fail to read here.
        let stored = items::decode(&self.bytes[self.first..]).flatten();
        stored.zip(&self.decoded).map(|(stored, decoded)| Entry { stored, decoded })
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
        self.ruled_out(event).is_none()
    }

    /// Why the flow need not run, if that shows without decoding it.
    pub fn ruled_out(&self, event: &Event) -> Option<RuledOut> {
        let Stored { trigger, enabled, gate, screen, .. } = self.stored;
        if trigger != event.trigger() {
            return Some(RuledOut::OtherTrigger);
        }
        if !enabled {
            return Some(RuledOut::Disabled);
        }
        if !gate::is_open(gate.filter(|_| event.fault().is_none())?, event)? {
            return Some(RuledOut::WhenFalse);
        }
        screen::nothing_matches(screen?, event).then_some(RuledOut::NoMatch)
    }

    pub fn flow(&self) -> Result<&'a Flow, PackError> {
        if let Some(flow) = self.decoded.get() {
            return Ok(flow);
        }
        let mut flow: Box<Flow> = postcard::from_bytes(self.stored.flow)?;
        (flow.name, flow.trigger) = (self.stored.name.to_owned(), self.stored.trigger.to_owned());
        Ok(self.decoded.get_or_init(|| flow))
    }
}
