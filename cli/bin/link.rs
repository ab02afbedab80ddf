//! Links the binaries statically and at a fixed address on Linux with glibc.
//!
//! A hook is a new process on every tool call, and the dynamic loader alone would double its time.
//! `-C target-feature=+crt-static` does the same job, but only from a Cargo config file, which
//! `cargo install --git` ignores and which moves the output to a folder named after the target.

#![expect(clippy::print_stdout, reason = "a build script speaks to Cargo on stdout")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Each library that the standard library links by name, and the archives that stand in for it.
const STAND_INS: &[(&str, &[&str])] = &[
    ("c", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
    ("gcc_s", &["libgcc_eh.a", "libgcc.a"]),
    ("m", &["libm.a"]),
    ("dl", &["libdl.a"]),
    ("pthread", &["libpthread.a"]),
    ("rt", &["librt.a"]),
    ("util", &["libutil.a"]),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=cli/bin/link.rs");
    println!("cargo::rerun-if-env-changed=NAV_LINK");
    let variable = |name| env::var(name).unwrap_or_default();
    let native_glibc =
        variable("TARGET") == variable("HOST") && variable("TARGET").contains("-linux-gnu");
    if !native_glibc || variable("NAV_LINK") == "dynamic" {
        return Ok(());
    }

    // rustc asks for shared libraries, but the linker takes an archive that it finds first.
    let folder = PathBuf::from(variable("OUT_DIR"));
    for (library, archives) in STAND_INS {
        let Some(paths) = archives.iter().map(|name| locate(name)).collect::<Option<Vec<_>>>()
        else {
            println!("cargo::warning=no static glibc here, so hooks will start more slowly");
            return Ok(());
        };
        fs::write(folder.join(format!("lib{library}.a")), format!("GROUP({})", paths.join(" ")))?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    println!("cargo::rustc-link-arg-bins=-no-pie");
    println!("cargo::rustc-link-arg-bins=-static");

    // Not every linker takes a script, so one that the user chose is left alone.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let has_own_linker = !variable("RUSTC_LINKER").is_empty() || flags.contains("link");
    if variable("PROFILE") == "release" && !has_own_linker {
        fs::write(folder.join("hot.ld"), hot_script(include_str!("hot.txt")))?;
        println!("cargo::rustc-link-arg-bins=-T{}", folder.join("hot.ld").display());
    }
    Ok(())
}

/// Places the functions that a hook runs side by side, so that it faults in few pages of a large
/// binary. `benches/list-hot-functions` writes the list. A stale name in it costs only speed.
fn hot_script(functions: &str) -> String {
    let sections = |name: &str| match name.starts_with("libc.a:") {
        true => format!("*{name}(.text .text.*)\n"),
        false => format!("*(.text.{name} .text.unlikely.{name})\n"),
    };
    let sections: String = functions.lines().map(sections).collect();
    format!("SECTIONS {{ .text.hot : {{ *crt1.o(.text) {sections} }} }} INSERT AFTER .text;\n")
}

/// The quoted path of an archive of the C toolchain, if it is installed.
fn locate(archive: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={archive}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    Path::new(path.trim()).is_absolute().then(|| format!("\"{}\"", path.trim()))
}
