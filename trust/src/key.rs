//! The user's local ed25519 key, which signs approvals and what a reload publishes.

use ed25519_dalek::{Signature, Signer, SigningKey, Verifier, VerifyingKey};
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::format::{Format, FormatError};

const FORMAT: Format = Format { kind: "key", version: 1 };

pub struct LocalKey(SigningKey);

#[derive(Clone, Debug)]
pub struct PublicKey(VerifyingKey);

/// The public half is stored so that an event need not derive it. The checksum lets an event see
/// damage to either half, so that events and writers agree on whether the key is usable.
#[derive(Serialize, Deserialize)]
struct KeyFile {
    #[serde(with = "hex")]
    secret: [u8; 32],
    #[serde(with = "hex")]
    public: [u8; 32],
    checksum: Digest,
}

impl KeyFile {
    fn new(secret: [u8; 32], public: [u8; 32]) -> Self {
        Self { secret, public, checksum: Digest::of([secret, public].as_flattened()) }
    }

    fn decode(file: &[u8]) -> Result<Self, FormatError> {
        let stored: Self = FORMAT.decode(file)?;
        let is_intact = Self::new(stored.secret, stored.public).checksum == stored.checksum;
        is_intact.then_some(stored).ok_or(FormatError::Malformed)
    }
}

impl LocalKey {
    /// `seed` must come from a secure source of randomness.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&seed))
    }

    pub fn decode(file: &[u8]) -> Result<Self, FormatError> {
        KeyFile::decode(file).map(|stored| Self::from_seed(stored.secret))
    }

    pub fn encode(&self) -> serde_json::Result<Vec<u8>> {
        FORMAT.encode(&KeyFile::new(self.0.to_bytes(), self.0.verifying_key().to_bytes()))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    pub(crate) fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.0.sign(message).to_bytes()
    }
}

impl PublicKey {
    /// Reads the public half of a key file.
    pub fn decode(file: &[u8]) -> Result<Self, FormatError> {
        let public = KeyFile::decode(file)?.public;
        VerifyingKey::from_bytes(&public).map(Self).map_err(|_| FormatError::Malformed)
    }

    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        self.0.verify(message, &Signature::from_bytes(signature)).is_ok()
    }
}
