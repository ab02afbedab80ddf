//! What a shell command would run and which files it names.
//!
//! [`Script::parse`] reads the text (`syntax`) and follows it as bash would (`walk`), without
//! running anything or touching the disk. A [`Pattern`] then tests each [`Command`] found.
//! Whatever cannot be told from the text is reported as [`Unknown`], never passed over.

mod acting;
mod command;
mod files;
mod glob;
mod limits;
mod options;
mod pattern;
mod place;
mod script;
mod syntax;
mod unknown;
mod walk;
mod word;

pub use acting::{Acting, Switch};
pub use command::Command;
pub use files::File;
pub use limits::Limit;
pub use pattern::{Pattern, PatternError};
pub use place::Place;
pub use script::Script;
pub use unknown::Unknown;
