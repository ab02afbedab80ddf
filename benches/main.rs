//! `cargo bench [-- GROUP…]` prints ratios between whole processes, each from one interleaved run.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a benchmark fails by panicking"
)]
#![allow(clippy::print_stdout, reason = "the table is the result")]

#[path = "../tests/common/mod.rs"]
mod common;

mod commands;
mod harness;
mod hook;
mod lsp;
mod mcp;
mod policies;
mod project;
mod projects;
mod records;
mod repository;
mod studio;

const GROUPS: &[(&str, fn())] = &[
    ("hook", hook::against_empty),
    ("ptuf", hook::against_ptuf),
    ("commands", policies::commands),
    ("sizes", commands::at_two_sizes),
    ("serve", policies::serve),
    ("provider", policies::shared_call),
    ("git", repository::against_tiny_and_git),
    ("records", records::with_a_full_log),
    ("studio", studio::run),
    ("mcp", mcp::run),
    ("project", project::run),
    ("lsp", lsp::run),
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|word| GROUPS.iter().all(|(name, _)| name != word)) {
        panic!(
            "no group {unknown} among {:?}",
            GROUPS.iter().map(|(name, _)| name).collect::<Vec<_>>()
        );
    }
    harness::print_header();
    for (_, group) in GROUPS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        group();
    }
}
