//! The list of a set's files, whose digest is the set's.

use std::collections::BTreeMap;

use crate::Digest;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest(BTreeMap<String, Digest>);

impl Manifest {
    pub fn of(files: &BTreeMap<String, Vec<u8>>) -> Self {
        Self(files.iter().map(|(path, bytes)| (path.clone(), Digest::of(bytes))).collect())
    }

    /// Stored approvals rest on this encoding, so it never changes. It is what `sha256sum --zero`
    /// prints for the sorted paths; no path can hold the NUL that ends an entry.
    pub fn digest(&self) -> Digest {
        let entry = |(path, digest): (&String, &Digest)| format!("{}  {path}\0", digest.hex());
        Digest::of(self.0.iter().map(entry).collect::<String>())
    }
}
