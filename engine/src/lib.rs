//! Flow definitions, their validation and their runs.
//!
//! The engine has no files, clock or network. A host hands it bytes, time, inputs and answers, and
//! a [`Catalogue`] says which triggers, inputs and actions that host has.
//!
//! Text is read into a [`definition::Definition`], which is checked and compiled into a [`Flow`].
//! A [`Set`] is the flows of one place, a [`Pack`] is a set made quick to load, and a [`Run`] takes
//! one flow through one [`Event`].

pub mod catalogue;
mod compile;
pub mod decision;
pub mod definition;
pub mod diagnostic;
pub mod diff;
pub mod edit;
mod event;
mod expression;
pub mod flow;
pub mod mask;
mod matching;
pub mod mermaid;
pub mod pack;
pub mod record;
pub mod run;
pub mod set;
pub mod suggest;
mod template;
pub mod value;
pub mod verdict;
pub mod workflow;

pub use catalogue::Catalogue;
pub use diagnostic::Diagnostic;
pub use event::{Event, Setting};
pub use flow::Flow;
pub use nav_shell as shell;
pub use pack::Pack;
pub use run::Run;
pub use run::replay::{self, replay};
pub use set::{Files, Set};
