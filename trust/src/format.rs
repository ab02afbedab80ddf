//! The first line of every stored file, `nav <kind> <version>`, and the signature after it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{LocalKey, PublicKey};

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub kind: &'static str,
    pub version: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("is malformed")]
    Malformed,
    #[error("is not signed by this user's key")]
    BadSignature,
    #[error("has format version {0}, which is newer than this nav")]
    TooNew(u32),
}

impl Format {
    pub fn wrap(self, body: &[u8]) -> Vec<u8> {
        [format!("nav {} {}\n", self.kind, self.version).as_bytes(), body].concat()
    }

    /// What follows the first line. The version is read before anything else, since a later format
    /// may be signed in another way and must not be taken for damage.
    pub fn body(self, file: &[u8]) -> Result<&[u8], FormatError> {
        let (header, body) = split_line(file)?;
        let version = str::from_utf8(header).ok().and_then(|header| {
            header.strip_prefix("nav ")?.strip_prefix(self.kind)?.strip_prefix(' ')?.parse().ok()
        });
        match version {
            Some(version) if version == self.version => Ok(body),
            Some(version) if version > self.version => Err(FormatError::TooNew(version)),
            _ => Err(FormatError::Malformed),
        }
    }

    pub fn encode(self, value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
        let mut json = serde_json::to_vec(value)?;
        json.push(b'\n');
        Ok(self.wrap(&json))
    }

    pub fn decode<T: DeserializeOwned>(self, file: &[u8]) -> Result<T, FormatError> {
        serde_json::from_slice(self.body(file)?).map_err(|_| FormatError::Malformed)
    }

    /// Three lines: the header, the JSON, and a signature over both.
    pub fn seal(self, value: &impl Serialize, key: &LocalKey) -> serde_json::Result<Vec<u8>> {
        let signed = self.encode(value)?;
        Ok([&signed, hex::encode(key.sign(&signed)).as_bytes(), b"\n"].concat())
    }

    pub fn open<T: DeserializeOwned>(self, file: &[u8], key: &PublicKey) -> Result<T, FormatError> {
        let (signed, signature) = self.split_signature(file)?;
        if !key.verifies(signed, &signature) {
            return Err(FormatError::BadSignature);
        }
        self.decode(signed)
    }

    /// Reads a sealed file without checking it. The result may only be used to refuse things.
    pub fn peek<T: DeserializeOwned>(self, file: &[u8]) -> Result<T, FormatError> {
        self.decode(self.split_signature(file)?.0)
    }

    fn split_signature(self, file: &[u8]) -> Result<(&[u8], [u8; 64]), FormatError> {
        let (_, last_line) = split_line(self.body(file)?)?;
        let signature =
            last_line.strip_suffix(b"\n").and_then(|hex| hex::FromHex::from_hex(hex).ok());
        Ok((&file[..file.len() - last_line.len()], signature.ok_or(FormatError::Malformed)?))
    }
}

fn split_line(bytes: &[u8]) -> Result<(&[u8], &[u8]), FormatError> {
    let end = bytes.iter().position(|byte| *byte == b'\n').ok_or(FormatError::Malformed)?;
    Ok((&bytes[..end], &bytes[end + 1..]))
}
