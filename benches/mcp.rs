//! mcp

pub fn run() {}
