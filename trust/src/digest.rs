//! A SHA-256 digest.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// The digits that are shown to people, and the fewest that they may give back.
const SHORT_DIGITS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(#[serde(with = "hex")] [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn from_hex(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }

    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }

    pub fn short(&self) -> String {
        self.hex()[..SHORT_DIGITS].to_owned()
    }

    /// Whether `text` is this digest as `nav` prints it, whole or shortened.
    pub fn is_named_by(&self, text: &str) -> bool {
        let text = text.trim().to_ascii_lowercase();
        let digits = text.trim_prefix("sha256:");
        digits.len() >= SHORT_DIGITS && self.hex().starts_with(digits)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.hex())
    }
}
