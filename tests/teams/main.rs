//! Team features against outside programs. `.ci/checks/teams` installs them and runs this.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

#[path = "../common/mod.rs"]
mod common;

mod formats;
mod keys;
mod recipes;
