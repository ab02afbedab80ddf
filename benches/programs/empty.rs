//! The floor for any process.

fn main() {}
