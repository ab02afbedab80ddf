//! lsp

pub fn run() {}
