//! studio

pub fn run() {}
