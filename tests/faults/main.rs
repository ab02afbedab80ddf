//! Kills, full disks, races and other trouble. It needs strace, and the right to trace a child.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

#[path = "../common/mod.rs"]
mod common;

mod fuzz;
mod interruptions;
mod races;
mod spellings;
mod surroundings;
