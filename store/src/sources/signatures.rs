//! The team's manifest and signatures, which lie beside a set and are no part of it.

use std::path::Path;

use nav_engine::set::normalise;
use nav_trust::team::{Bundle, SignerKey};

use super::conflicts::{HOLDS_MARKERS, conflict};
use super::selection::{LARGEST_FILE, MOST_FILES};
use super::source::{Disk, Kind, Source, is_listed, join};
use crate::error::IoContext;
use crate::{Error, Result, files};

pub const MANIFEST: &str = ".withnav/manifest.toml";
pub const SIGNATURES: &str = ".withnav/signatures";

/// Many times the size of any SSH signature.
const LARGEST_SIGNATURE: u64 = 16 << 10;

/// `None` if the workspace at `root` has no manifest.
pub fn saved(root: &Path) -> Option<Bundle> {
    read(&Disk::strict(root))
}

pub(crate) fn read(source: &dyn Source) -> Option<Bundle> {
    source.kind(MANIFEST)?;
    let file = |path: &str, limit| {
        if let Some((_, kind)) = source.detour(path) {
            return Err(format!("is reached through a {kind}, which is refused"));
        }
        let bytes = source.read(path, limit).map_err(|error| format!("cannot be read: {error}"))?;
        conflict(path, &bytes).map_or(Ok(normalise(&bytes)), |_| Err(HOLDS_MARKERS.to_owned()))
    };
    let refusal = |why| vec![(SIGNATURES.to_owned(), Err(why))];
    let signatures = match signature_paths(source) {
        Ok(paths) if paths.len() > MOST_FILES => {
            refusal(format!("holds more than {MOST_FILES} signatures"))
        }
        Ok(paths) => {
            paths.iter().map(|path| (path.clone(), file(path, LARGEST_SIGNATURE))).collect()
        }
        Err(error) => refusal(format!("cannot be listed: {error}")),
    };
    Some(Bundle { manifest: file(MANIFEST, LARGEST_FILE), signatures })
}

fn signature_paths(source: &dyn Source) -> std::io::Result<Vec<String>> {
    let names = source.names(SIGNATURES)?.into_iter().filter(|name| is_listed(name, ".sig"));
    Ok(names.map(|name| join(SIGNATURES, &name)).collect())
}

/// Saves `key`'s signature and gives its path. A new `manifest` takes the old signatures with it.
pub fn save(
    root: &Path,
    manifest: Option<&[u8]>,
    key: SignerKey,
    signature: &str,
) -> Result<String> {
    let (disk, path) = (Disk::strict(root), format!("{SIGNATURES}/{}.sig", key.file_stem()));
    if let Some((step, kind)) = disk.detour(SIGNATURES) {
        let message = format!("signatures cannot be kept in a {kind}");
        return Err(Error::Invalid { path: root.join(step), message });
    }
    let earlier = signature_paths(&disk).doing("list", &root.join(SIGNATURES))?;
    files::replace_shared(&root.join(&path), signature.as_bytes())?;
    if let Some(manifest) = manifest {
        files::replace_shared(&root.join(MANIFEST), manifest)?;
        let is_void = |old: &&String| **old != path && disk.kind(old) != Some(Kind::Folder);
        for void in earlier.iter().filter(is_void) {
            files::remove(&root.join(void))?;
        }
    }
    Ok(path)
}
