//! The calls into the C library that Rust has no safe form of.

#![expect(unsafe_code, reason = "signals, start-up and allocator tuning have no safe interface")]

use std::ffi::CStr;
use std::sync::OnceLock;
use std::time::Duration;

static LAST_WORDS: OnceLock<String> = OnceLock::new();

/// Ends the process with status 0, after printing `last_words`, unless [`disarm`] is called in time.
/// A watchdog thread would do the same, but costs a fifth of the hook's time to start.
pub fn exit_after(deadline: Duration, last_words: String) {
    extern "C" fn expire(_signal: libc::c_int) {
        let words = LAST_WORDS.get().map_or("", String::as_str);
        // SAFETY: both calls are async-signal-safe, and `words` is never changed or freed.
        unsafe {
            libc::write(libc::STDOUT_FILENO, words.as_ptr().cast(), words.len());
            libc::_exit(0);
        }
    }
    LAST_WORDS.get_or_init(|| last_words);
    // SAFETY: `expire` has the signature of a handler and does only what a handler may.
    unsafe {
        libc::signal(libc::SIGALRM, expire as *const () as libc::sighandler_t);
        libc::alarm(deadline.as_secs() as libc::c_uint);
    }
}

/// Makes a write past `ulimit -f` an error. By default it ends the process.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal has no preconditions.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Has the program killed if this thread dies first, as it does when `nav` is killed.
#[cfg(target_os = "linux")]
pub fn end_with_this_thread(command: &mut std::process::Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    let arrange = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: `arrange` makes one system call, and neither allocates nor locks.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, arrange) };
}

#[cfg(not(target_os = "linux"))]
pub fn end_with_this_thread(_command: &mut std::process::Command) {}

pub fn disarm() {
    // SAFETY: cancelling an alarm has no preconditions.
    unsafe { libc::alarm(0) };
}

/// In a static binary, limits a name-service database to services that are built into glibc. Others
/// are plug-ins, which crash a program linked with another version of it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn keep_lookups_in_process(database: &CStr, services: &CStr) {
    unsafe extern "C" {
        fn __nss_configure_lookup(
            database: *const libc::c_char,
            services: *const libc::c_char,
        ) -> libc::c_int;
    }
    // SAFETY: both are C strings, and callers come here before any lookup in `database` starts.
    unsafe {
        let has_dynamic_loader = libc::getauxval(libc::AT_BASE) != 0;
        if !has_dynamic_loader {
            __nss_configure_lookup(database.as_ptr(), services.as_ptr());
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn keep_lookups_in_process(_database: &CStr, _services: &CStr) {}

/// The part of Rust's own start-up that `nav` needs. The rest prepares a message for stack overflows,
/// and takes a quarter of the time that a hook may spend.
pub fn start_up() {
    // SAFETY: none of these calls touches memory, other than to read a C string.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A file that was opened in the place of a closed stream would be printed into.
        for stream in [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO] {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
}

/// Puts the next few megabytes of the heap on huge pages, where the kernel has them. Faulting in
/// small pages is otherwise half the time that a large event takes.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn expect_megabytes() {
    const HUGE_PAGE: usize = 2 << 20;
    // SAFETY: the advice is about a part of `block`, and changes no content. `block` is never used.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, (4 * HUGE_PAGE) as libc::c_int);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
        let block = libc::malloc(3 * HUGE_PAGE).cast::<u8>();
        if !block.is_null() {
            let gap = block.align_offset(HUGE_PAGE);
            libc::madvise(block.add(gap).cast(), 2 * HUGE_PAGE, libc::MADV_HUGEPAGE);
            // Keeping only the gap makes the first huge page the next place to allocate from.
            std::hint::black_box(libc::realloc(block.cast(), gap.max(1)));
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn expect_megabytes() {}
