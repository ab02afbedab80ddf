//! Runs one program without a shell, for a bounded time and with bounded output.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use nav_engine::workflow::Invocation;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::Abandoned;
use crate::host::provider::KEY_VARIABLE;
use crate::system;

/// Of each stream. The end is kept, since that is where tools sum up.
const KEPT_BYTES: usize = 256 << 10;
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// How long output is awaited from a process that has left the group and so outlives it.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Ran {
    pub ending: Ending,
    pub stdout: Stream,
    pub stderr: Stream,
}

pub(super) enum Ending {
    Exited(i32),
    Signalled(i32),
    Late,
    Abandoned,
}

pub(super) struct Stream {
    pub text: String,
    pub is_cut: bool,
}

#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    is_cut: bool,
}

/// Whatever the program started in its process group ends with it.
pub(super) fn run(
    invocation: &Invocation,
    dir: &Path,
    deadline: Duration,
    abandoned: Abandoned<'_>,
) -> io::Result<Ran> {
    let Invocation { program, args, env } = invocation;
    let mut command =
        Command::new(if program.contains('/') { dir.join(program) } else { program.into() });
    command
        .args(args)
        .current_dir(dir)
        .env("PWD", dir)
        .envs(env.iter().cloned())
        .env_remove(KEY_VARIABLE);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    system::end_with_this_thread(&mut command);
    let (mut child, started) = (command.spawn()?, Instant::now());
    let (reading, all_read) = mpsc::channel::<()>();
    let tails =
        [follow(child.stdout.take(), reading.clone()), follow(child.stderr.take(), reading)];

    // The child is not reaped before its group is killed, so that its number cannot be another's.
    let (pid, peek) = (
        Pid::from_child(&child),
        WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT,
    );
    let stopped = loop {
        match waitid(WaitId::Pid(pid), peek) {
            Ok(None) if started.elapsed() >= deadline => break Some(Ending::Late),
            Ok(None) if abandoned() => break Some(Ending::Abandoned),
            Ok(None) => thread::sleep((started.elapsed() / 8).min(LONGEST_PAUSE)),
            _ => break None,
        }
    };
    let _ = kill_process_group(pid, Signal::KILL);
    // It may have moved itself to another group.
    let _ = child.kill();
    let status = child.wait()?;
    let _ = all_read.recv_timeout(GRACE);
    let own = status
        .code()
        .map_or(Ending::Signalled(status.signal().unwrap_or_default()), Ending::Exited);
    let [stdout, stderr] = tails.map(|tail| {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        Stream {
            is_cut: tail.is_cut,
            text: String::from_utf8_lossy(tail.bytes.make_contiguous()).into_owned(),
        }
    });
    Ok(Ran { ending: stopped.unwrap_or(own), stdout, stderr })
}

/// Reads `pipe` on another thread, which drops `reading` at the end.
fn follow(pipe: Option<impl Read + Send + 'static>, reading: mpsc::Sender<()>) -> Arc<Mutex<Tail>> {
    let tail = Arc::<Mutex<Tail>>::default();
    let shared = Arc::downgrade(&tail);
    thread::spawn(move || {
        let (Some(mut pipe), _reading) = (pipe, reading) else { return };
        let mut chunk = [0; 1 << 16];
        while let Ok(count @ 1..) = pipe.read(&mut chunk)
            && let Some(tail) = shared.upgrade()
        {
            let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
            tail.bytes.extend(&chunk[..count]);
            let surplus = tail.bytes.len().saturating_sub(KEPT_BYTES);
            tail.bytes.drain(..surplus);
            tail.is_cut |= surplus > 0;
        }
    });
    tail
}
