//! The flows that come with the binary. The build script compiles them from `cli/builtins`.

use std::sync::LazyLock;

use nav_engine::pack::PackError;
use nav_engine::{Catalogue, Files, Pack, Set};
use nav_store::records::Builtins;
use nav_trust::Digest;

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// Of their manifest.
const DIGEST: &str = env!("NAV_BUILTINS");

pub const RECORDED: Builtins = Builtins { tag: DIGEST.split_at(12).0, files };

pub fn digest() -> Option<Digest> {
    Digest::from_hex(DIGEST)
}

pub fn pack() -> Result<&'static Pack, &'static PackError> {
    static PACK: LazyLock<Result<Pack, PackError>> = LazyLock::new(|| {
        Pack::open(include_bytes!(concat!(env!("OUT_DIR"), "/builtins.pack")).as_slice())
    });
    PACK.as_ref()
}

pub fn set(catalogue: &Catalogue) -> Set {
    Set::load(files(), catalogue)
}

fn files() -> Files {
    SOURCES.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect()
}
