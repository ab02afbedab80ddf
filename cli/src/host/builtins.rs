//! The flows that come with the binary. The build script compiles them from `cli/builtins`.

use std::sync::LazyLock;

use nav_engine::pack::PackError;
use nav_engine::{Catalogue, Pack, Set};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

pub fn pack() -> Result<&'static Pack, &'static PackError> {
    static PACK: LazyLock<Result<Pack, PackError>> = LazyLock::new(|| {
        Pack::open(include_bytes!(concat!(env!("OUT_DIR"), "/builtins.pack")).as_slice())
    });
    PACK.as_ref()
}

pub fn set(catalogue: &Catalogue) -> Set {
    let files = SOURCES.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec()));
    Set::load(files.collect(), catalogue)
}
