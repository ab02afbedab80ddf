//! The real binary, with real git, in throwaway homes.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

#[path = "../common/mod.rs"]
mod common;

mod story;
mod trust;
mod model;
mod damage;
mod provider;
mod serve;
mod hook;
mod notes;
mod authoring;
