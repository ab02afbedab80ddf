//! Flow tests: cases that put an event to the saved flows, offline, and say what must come of it.

mod case;
mod check;
mod file;
mod judge;
mod recorded;

pub use self::case::Case;
pub use self::file::TestFile;
pub use self::judge::{Judged, judge};
pub use self::recorded::case_of;

pub const TESTS: &str = ".withnav/tests";
