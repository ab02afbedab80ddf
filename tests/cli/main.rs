//! The real binary, with real git, in throwaway homes.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

#[path = "../common/mod.rs"]
mod common;

mod authoring;
mod completions;
mod damage;
mod doctor;
mod explain;
mod flow_tests;
mod git;
mod hook;
mod init;
mod install;
mod instinct_flow;
mod lsp;
mod manual;
mod model;
mod navigator;
mod notes;
mod project;
mod protection;
mod provider;
mod recipes;
mod records;
mod serve;
mod starters;
mod story;
mod studio;
mod trust;
mod workflows;
