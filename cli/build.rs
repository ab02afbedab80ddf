//! Compiles the built-in flows, so that no event has to, and names this build.

#[path = "src/host/catalogue.rs"]
mod catalogue;
#[path = "src/host/family.rs"]
mod family;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use nav_engine::set::normalise;
use nav_engine::{Files, Pack, Set};
use nav_trust::Manifest;

use self::family::Family;

/// Everything that decides what a set compiles to.
const COMPILER: [&str; 5] = [
    "../engine/src",
    "../engine/shell/src",
    "../store/src/sources/navigator",
    "../Cargo.lock",
    "src/host/catalogue.rs",
];

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let builtins = Set::load(read(&["builtins"])?, &catalogue::catalogue());
    if !builtins.is_valid() {
        return Err(format!("invalid built-in flows: {:#?}", builtins.diagnostics).into());
    }
    let mut packs = String::new();
    for family in Family::ALL {
        let all = (0_u32..).zip(builtins.flows());
        let (positions, flows): (Vec<_>, Vec<_>) =
            all.filter(|(_, flow)| Family::of(&flow.name) == family).unzip();
        let path = out.join(format!("{family:?}.pack"));
        fs::write(&path, Pack::encode(flows)?)?;
        packs += &format!("(include_bytes!({path:?}), &{positions:?}),");
    }
    fs::write(out.join("packs.rs"), format!("[{packs}]"))?;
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
