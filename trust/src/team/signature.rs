//! SSHSIG signatures by ed25519 keys, as `ssh-keygen -Y` makes and checks them.

use std::fmt;

use serde::{Deserialize, Serialize};
use ssh_key::public::{Ed25519PublicKey, KeyData};
use ssh_key::{Algorithm, HashAlg, LineEnding, PublicKey, Signature, SshSig};

/// Keeps a signature made for something else, such as a commit, from counting.
pub const NAMESPACE: &str = "nav-flows";

pub const HASH: HashAlg = HashAlg::Sha512;

/// An ed25519 SSH public key. It is shown as its fingerprint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SignerKey(#[serde(with = "hex")] [u8; 32]);

impl SignerKey {
    /// `None` for any other kind of key.
    pub fn of(key: &KeyData) -> Option<Self> {
        key.ed25519().map(|key| Self(key.0))
    }

    pub fn public(self) -> PublicKey {
        KeyData::Ed25519(Ed25519PublicKey(self.0)).into()
    }

    /// A fingerprint has slashes, and letters of both cases, so it cannot name a file.
    pub fn file_stem(self) -> String {
        hex::encode(&self.public().fingerprint(HashAlg::Sha256).as_bytes()[..8])
    }
}

impl fmt::Display for SignerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.public().fingerprint(HashAlg::Sha256).fmt(f)
    }
}

/// The bytes that a key or an agent has to sign for `manifest`.
pub fn to_be_signed(manifest: &[u8]) -> ssh_key::Result<Vec<u8>> {
    SshSig::signed_data(NAMESPACE, HASH, manifest)
}

/// The text of a `.sig` file, given `key`'s signature over [`to_be_signed`]. It is checked here,
/// since an agent may answer anything.
pub fn signature_file(key: SignerKey, manifest: &[u8], raw: &[u8]) -> ssh_key::Result<String> {
    let (public, raw) = (key.public(), Signature::new(Algorithm::Ed25519, raw)?);
    let signature = SshSig::new(public.key_data().clone(), NAMESPACE, HASH, raw)?;
    public.verify(NAMESPACE, manifest, &signature)?;
    signature.to_pem(LineEnding::LF)
}

/// The key that made the signature in `file` over `manifest`, or what is wrong with it.
pub(super) fn signed_by(file: &[u8], manifest: &[u8]) -> Result<SignerKey, String> {
    let signature = SshSig::from_pem(file.trim_ascii()).map_err(|error| match error {
        ssh_key::Error::AlgorithmUnknown | ssh_key::Error::AlgorithmUnsupported { .. } => {
            "was made by a key that is not ssh-ed25519, which is not supported".to_owned()
        }
        _ => "is malformed: it is not an SSH signature".to_owned(),
    })?;
    let key = SignerKey::of(signature.public_key()).ok_or_else(|| {
        format!("was made by an {} key, which is not supported", signature.public_key().algorithm())
    })?;
    if signature.namespace() != NAMESPACE {
        return Err(format!("is for the namespace `{}`, not `{NAMESPACE}`", signature.namespace()));
    }
    match key.public().verify(NAMESPACE, manifest, &signature) {
        Ok(()) => Ok(key),
        Err(_) => Err("does not match the manifest".to_owned()),
    }
}
