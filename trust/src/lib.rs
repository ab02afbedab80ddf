//! Digests, the local key, signed files, and the decision "may this set run?". No I/O.

mod approvals;
mod digest;
pub mod format;
mod key;
mod manifest;

pub use approvals::{Approvals, Standing};
pub use digest::Digest;
pub use key::{LocalKey, PublicKey};
pub use manifest::Manifest;
