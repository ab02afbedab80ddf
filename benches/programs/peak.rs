//! Runs its arguments and prints their peak memory in KiB on stderr.
//!
//! A child's peak starts at its parent's, so the benchmark cannot measure it itself.

use std::ffi::{c_int, c_long};

unsafe extern "C" {
    fn getrusage(who: c_int, usage: *mut [c_long; 18]) -> c_int;
}

fn main() {
    const CHILDREN: c_int = -1;
    /// `ru_maxrss` follows two `timeval`s.
    const MAX_RSS: usize = 4;
    let mut words = std::env::args_os().skip(1);
    std::process::Command::new(words.next().unwrap()).args(words).status().unwrap();
    let mut usage = [0; 18];
    assert_eq!(unsafe { getrusage(CHILDREN, &mut usage) }, 0);
    eprintln!("{}", usage[MAX_RSS]);
}
