//! The live host: takes an event to the flows that run for it, and brings back what they decide.
//!
//! The hook, `serve` and samples all go through here. A [`Site`] knows what runs in a place, an
//! [`Occasion`] is an event with the facts that its inputs come from, and a [`Dispatch`] drives the
//! runs to an [`Outcome`]. A [`Journal`] puts that on record.

mod approval;
pub mod builtins;
mod call;
pub mod catalogue;
mod dispatch;
mod entry;
mod family;
pub mod gates;
mod inputs;
mod journal;
mod occasion;
mod outcome;
mod patch;
mod protected;
pub mod provider;
mod site;
pub mod stage;
mod upfront;

use nav_store::Home;
pub use nav_store::records::Caller;
use nav_store::state::{Build, State};

pub use self::catalogue::catalogue;
pub use self::dispatch::Dispatch;
pub use self::entry::strongest;
pub use self::journal::Journal;
pub use self::occasion::{Occasion, new_id, provenance, run_id, short_id, timestamp};
pub use self::outcome::{Effect, Outcome, is_objection};
pub use self::site::{Location, Selection, Site};
pub use self::upfront::{input, inputs_upfront};

/// No agent sends more than this in one event.
pub const EVENT_BYTES: u64 = 16 << 20;

/// `None` for a user without a home, where only the built-in flows run.
pub fn find_state() -> Option<State> {
    Home::find().map(|home| State::new(home, Build { id: env!("NAV_BUILD"), catalogue }))
}
