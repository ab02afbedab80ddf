//! The real Claude Code, Codex and Gemini CLI, with only the model scripted. Run `.ci/checks/agents`.
//!
//! Every command here is harmless if a guard fails and it does run.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

#[path = "../common/mod.rs"]
mod common;
mod harness;

mod editor;
mod guards;
mod navigator;
mod notes;
mod setup;
mod tools;
mod workflows;
