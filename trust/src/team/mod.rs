//! Team signing: a manifest in the repository, SSH signatures over it, and who may make them.

mod release;
mod signature;
mod signers;
mod verification;

pub use release::{Release, ReleaseError};
pub use signature::{HASH, NAMESPACE, SignerKey, signature_file, to_be_signed};
pub use signers::{Signer, SignersError, parse_signers};
pub use verification::{Bundle, Checked, Objection, Policy, Verification};
