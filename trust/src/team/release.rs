//! `manifest.toml`: what a team signs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, Table, value};

use crate::{Digest, Manifest};

const VERSION: i64 = 1;
const HEADER: &str = "# Written by `nav flows sign`. Any edit voids the signatures.\n";

/// One numbered version of a project's set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Release {
    /// Keeps a set that the same people signed for another project from counting here.
    pub project: String,
    /// Keeps an earlier set from coming back.
    pub serial: u32,
    #[serde(skip)]
    pub manifest: Manifest,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReleaseError {
    #[error("is malformed: {0}")]
    Malformed(String),
    #[error("has format version {0}, which is newer than this nav")]
    TooNew(i64),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    project: String,
    serial: u32,
    files: BTreeMap<String, String>,
}

impl Release {
    pub fn parse(bytes: &[u8]) -> Result<Self, ReleaseError> {
        let malformed = |why: &str| ReleaseError::Malformed(why.trim().to_owned());
        let text = str::from_utf8(bytes).map_err(|_| malformed("it is not UTF-8 text"))?;
        let mut document =
            text.parse::<DocumentMut>().map_err(|error| malformed(error.message()))?;
        match document.remove("version").as_ref().and_then(Item::as_integer) {
            Some(VERSION) => {}
            Some(version) if version > VERSION => return Err(ReleaseError::TooNew(version)),
            _ => return Err(malformed("it has no known `version`")),
        }
        let Written { project, serial, files } =
            toml_edit::de::from_document(document).map_err(|error| malformed(error.message()))?;
        let entry = |(path, digest): (String, String)| {
            // A NUL would let one entry pass for two in the set's digest.
            match digest.strip_prefix("sha256:").and_then(Digest::from_hex) {
                Some(digest) if !path.contains('\0') => Ok((path, digest)),
                _ => Err(malformed(&format!("`{path}` is not a path with a SHA-256 digest"))),
            }
        };
        let manifest = Manifest(files.into_iter().map(entry).collect::<Result<_, _>>()?);
        Ok(Self { project, serial, manifest })
    }

    pub fn to_toml(&self) -> String {
        let mut document = DocumentMut::new();
        document["version"] = value(VERSION);
        document["project"] = value(&self.project);
        document["serial"] = value(i64::from(self.serial));
        let files = self.manifest.0.iter().map(|(path, digest)| (path, value(digest.to_string())));
        document["files"] = Item::Table(Table::from_iter(files));
        format!("{HEADER}{document}")
    }
}
