//! The list of a set's files, whose digest is the set's.

use std::collections::{BTreeMap, BTreeSet};

use crate::Digest;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest(pub(crate) BTreeMap<String, Digest>);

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

    /// A phrase for each file that differs, such as "a.toml was edited".
    pub fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let paths: BTreeSet<&String> = self.0.keys().chain(earlier.0.keys()).collect();
        let change = |path| match (earlier.0.get(path), self.0.get(path)) {
            (None, _) => Some(format!("{path} was added")),
            (_, None) => Some(format!("{path} was removed")),
            (before, after) => (before != after).then(|| format!("{path} was edited")),
        };
        paths.into_iter().filter_map(change).collect()
    }
}
