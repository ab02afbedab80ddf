//! Other projects' files, which must work unchanged. They are in the folder that `NAV_COMPAT` names.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

#[path = "../common/mod.rs"]
mod common;

mod flowgate;
mod instinctflow;
mod navigator;
mod system_one;
mod withnav;

use std::path::{Path, PathBuf};

fn sample(path: &str) -> PathBuf {
    let folder =
        std::env::var_os("NAV_COMPAT").expect("NAV_COMPAT must name the folder of samples");
    Path::new(&folder).join(path).canonicalize().unwrap()
}

fn read(path: &str) -> String {
    std::fs::read_to_string(sample(path)).unwrap()
}
