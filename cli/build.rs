//! Compiles the built-in flows, so that no event has to, and names this build.

#[path = "src/host/catalogue.rs"]
mod catalogue;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use nav_engine::set::normalise;
use nav_engine::{Files, Pack, Set};
use nav_trust::Manifest;

/// Everything that decides what a set compiles to.
const COMPILER: [&str; 4] =
    ["../engine/src", "../engine/shell/src", "../Cargo.lock", "src/host/catalogue.rs"];

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let builtins = Set::load(read(&["builtins"])?, &catalogue::catalogue());
    if !builtins.is_valid() {
        return Err(format!("invalid built-in flows: {:#?}", builtins.diagnostics).into());
    }
    fs::write(out.join("builtins.pack"), Pack::encode(builtins.flows())?)?;
    let text = |(path, bytes): (&String, &Vec<u8>)| {
        format!("({path:?}, {:?}),", String::from_utf8_lossy(bytes))
    };
    let sources: String = builtins.files.iter().map(text).collect();
    fs::write(out.join("builtins.rs"), format!("&[{sources}]"))?;
    println!("cargo::rustc-env=NAV_BUILTINS={}", Manifest::of(&builtins.files).digest().hex());
    println!("cargo::rustc-env=NAV_BUILD={}", Manifest::of(&read(&COMPILER)?).digest().short());
    Ok(())
}

fn read(paths: &[&str]) -> io::Result<Files> {
    let mut files = Files::new();
    for path in paths {
        println!("cargo::rerun-if-changed={path}");
        add(Path::new(path), &mut files)?;
    }
    Ok(files)
}

fn add(path: &Path, files: &mut Files) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| add(&entry?.path(), files));
    }
    files.insert(path.display().to_string(), normalise(&fs::read(path)?));
    Ok(())
}
