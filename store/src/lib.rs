//! Everything that `nav` keeps on disk or reads from git.
//!
//! What an event calls here takes no lock, syncs nothing and repairs nothing. Commands change state
//! through a [`state::Writer`].

pub mod config;
pub mod editing;
mod error;
mod files;
pub mod git;
mod home;
pub mod instances;
pub mod ledger;
pub mod paths;
pub mod project;
pub mod records;
pub mod session;
pub mod settings;
pub mod sources;
pub mod state;
pub mod strays;
pub mod workspace;

pub use error::{Damage, DamageKind, Error, Result};
pub use files::{create_new, read_named};
pub use home::Home;
pub use workspace::Workspace;
