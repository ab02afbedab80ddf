//! Digests, the local key, signed files, and the decision "may this set run?". No I/O.

mod approvals;
mod digest;
pub mod format;
mod judgement;
mod key;
mod manifest;
pub mod team;

pub use approvals::{Accepted, Approvals, Standing, Team};
pub use digest::Digest;
pub use judgement::{Candidate, Judgement};
pub use key::{LocalKey, PublicKey};
pub use manifest::Manifest;
