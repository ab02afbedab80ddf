//! With glibc, the program skips Rust's own start-up, which a hook has no time for. Elsewhere the
//! standard library needs it to find the arguments.

#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "this is the only function of that name")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    const PANICKED: u8 = 101;
    // Unlike a return, this flushes stdout.
    std::process::exit(std::panic::catch_unwind(nav_cli::main).unwrap_or(PANICKED).into())
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    nav_cli::main().into()
}
