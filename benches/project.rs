//! project

pub fn run() {}
