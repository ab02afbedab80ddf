//! Finds and runs other programs.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use rustix::fs::{Access, access};
use rustix::process::{Pid, Signal, kill_process_group};

/// What a shell would run for `name`. Symlinks are not resolved.
pub fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(&name))
        .find(|path| path.is_file() && access(path, Access::EXEC_OK).is_ok())
}

/// Runs `command` on a short `input`. After `limit` it is killed, with all that it started.
pub fn run_within(limit: Duration, command: &mut Command, input: &str) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = command.spawn()?;
    let group = Pid::from_child(&child);
    // A program is free not to read its input.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait_with_output()));
    receiver.recv_timeout(limit).unwrap_or_else(|_| {
        let _ = kill_process_group(group, Signal::KILL);
        Err(io::Error::other(format!("no answer in {} s", limit.as_secs())))
    })
}
