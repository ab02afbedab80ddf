//! The flows that come with the binary. The build script compiles them from `cli/builtins`.

use std::sync::OnceLock;

use nav_engine::pack::{Entry, PackError};
use nav_engine::{Catalogue, Files, Pack, Set};
use nav_store::records::Builtins;
use nav_trust::Digest;

pub use super::family::Family;

/// For each family: its pack, and the position of each of its flows among all the built-ins.
const PACKS: [(&[u8], &[u32]); Family::ALL.len()] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// Of their manifest.
const DIGEST: &str = env!("NAV_BUILTINS");

pub const RECORDED: Builtins = Builtins { tag: DIGEST.split_at(12).0, files };

pub fn digest() -> Option<Digest> {
    Digest::from_hex(DIGEST)
}

pub fn pack(family: Family) -> Result<&'static Pack, &'static PackError> {
    static OPENED: [OnceLock<Result<Pack, PackError>>; PACKS.len()] =
        [const { OnceLock::new() }; PACKS.len()];
    OPENED[family as usize].get_or_init(|| Pack::open(PACKS[family as usize].0)).as_ref()
}

pub(super) fn positions(family: Family) -> &'static [u32] {
    PACKS[family as usize].1
}

/// Every built-in, on or off.
pub fn entries<'a>() -> impl Iterator<Item = Entry<'a>> {
    Family::ALL.into_iter().flat_map(pack).flat_map(|pack| pack.entries())
}

pub fn set(catalogue: &Catalogue) -> Set {
    Set::load(files(), catalogue)
}

fn files() -> Files {
    SOURCES.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect()
}
