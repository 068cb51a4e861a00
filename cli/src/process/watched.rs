//! Running commands so that none outlives the run.
//!
//! Each command leads a process group of its own, which is ended as a whole. On Linux, a process
//! that left its group is found by a mark in its environment.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};
use samediff_core::limits::{MIB, OUTPUT_BYTES};

use crate::parallel::lock;

const MARK_VARIABLE: &str = "SAMEDIFF_RUN";
/// How long a process has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long a command's children may keep its output open after it has ended.
const LINGER: Duration = Duration::from_secs(1);
const LOG_BYTES: usize = MIB;

static GROUPS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// Both streams, apart and whole, up to the limit.
    Output,
    /// The end of both streams, mixed.
    Log,
}

/// What a command printed.
#[derive(Default)]
pub struct Streams {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Stream {
    Stdout,
    Stderr,
}

#[derive(Default)]
struct State {
    streams: Streams,
    closed_streams: usize,
    overflowed: bool,
    /// As a shell reports it: 128 plus the signal, for a process that a signal ended.
    exit_code: Option<i32>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }

    fn collect(&self, mut pipe: impl Read, stream: Stream, keep: Keep) {
        let mut chunk = vec![0; 1 << 16];
        while let Ok(length @ 1..) = pipe.read(&mut chunk) {
            self.update(|state| {
                let kept = match (keep, stream) {
                    (Keep::Output, Stream::Stderr) => &mut state.streams.stderr,
                    _ => &mut state.streams.stdout,
                };
                if keep == Keep::Log && kept.len() > 2 * LOG_BYTES {
                    kept.drain(..kept.len() - LOG_BYTES);
                }
                if kept.len() + length > OUTPUT_BYTES {
                    state.overflowed = true;
                } else {
                    kept.extend_from_slice(&chunk[..length]);
                }
            });
        }
        self.update(|state| state.closed_streams += 1);
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Exited(i32),
    TimedOut,
    /// It printed more than the limit.
    Overflowed,
}

/// A running command. Dropping it ends the command and all that it started.
pub struct Process {
    group: i32,
    mark: String,
    shared: Arc<Shared>,
}

impl Process {
    /// `mark` is `RUN/PART`, and no other command that runs now has it.
    pub fn start(mut command: Command, mark: String, keep: Keep) -> std::io::Result<Self> {
        command.env(MARK_VARIABLE, &mark).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut groups = lock(&GROUPS);
        let mut child = command.spawn()?;
        let group = child.id().cast_signed();
        groups.insert(group);
        drop(groups);

        let shared = Arc::<Shared>::default();
        let [for_stdout, for_stderr, for_exit] = [(); 3].map(|()| Arc::clone(&shared));
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        thread::spawn(move || stdout.map(|pipe| for_stdout.collect(pipe, Stream::Stdout, keep)));
        thread::spawn(move || stderr.map(|pipe| for_stderr.collect(pipe, Stream::Stderr, keep)));
        thread::spawn(move || {
            let code = child
                .wait()
                .ok()
                .and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
            for_exit.update(|state| state.exit_code = code.or(Some(-1)));
        });
        Ok(Self { group, mark, shared })
    }

    /// Waits for the command and its last output. A command that did not exit is ended.
    pub fn finish(&self, timeout: Duration) -> Ending {
        let exit_code =
            self.wait_until(timeout, |state| state.exit_code.is_some() || state.overflowed).exit_code;
        let linger = if exit_code.is_some() { LINGER } else { Duration::ZERO };
        let overflowed =
            self.wait_until(linger, |state| state.closed_streams == 2 || state.overflowed).overflowed;
        match exit_code {
            Some(code) if !overflowed => Ending::Exited(code),
            _ => {
                self.stop();
                if overflowed { Ending::Overflowed } else { Ending::TimedOut }
            }
        }
    }

    /// The exit code, if the command dies within `time`. One that exits with 0 and leaves a
    /// server running in the background has not died.
    pub fn dies_within(&self, time: Duration) -> Option<i32> {
        let code = self.wait_until(time, |state| state.exit_code.is_some()).exit_code?;
        let lives_on = code == 0 && (is_alive(self.group) || !marked(&self.mark).is_empty());
        if lives_on {
            thread::sleep(time);
        }
        (!lives_on).then_some(code)
    }

    /// Ends the command and all that it started, and waits for its last output.
    pub fn stop(&self) {
        let is_done = |state: &State| state.exit_code.is_some() && state.closed_streams == 2;
        signal(&[self.group], &self.mark, Signal::TERM);
        drop(self.wait_until(GRACE, is_done));
        signal(&[self.group], &self.mark, Signal::KILL);
        drop(self.wait_until(GRACE, is_done));
    }

    /// Takes what it has printed so far, under [`Keep::Log`].
    pub fn take_log(&self) -> Vec<u8> {
        self.take_streams().stdout
    }

    /// Takes what it has printed so far, under [`Keep::Output`].
    pub fn take_streams(&self) -> Streams {
        std::mem::take(&mut lock(&self.shared.state).streams)
    }

    fn wait_until(&self, time: Duration, done: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited =
            self.shared.changed.wait_timeout_while(lock(&self.shared.state), time, |state| !done(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Searching for marks is slow, so a quiet daemon is left for the end of its side.
        if is_alive(self.group) || lock(&self.shared.state).closed_streams < 2 {
            self.stop();
        }
        lock(&GROUPS).remove(&self.group);
    }
}

/// Does a short piece of work that the clean-up after an interrupt must wait for.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _groups = lock(&GROUPS);
    work()
}

/// Ends every command of this run. While the result lives, no command can start or be seen to end.
pub fn stop_all(run: &str) -> impl Sized + use<> {
    let groups = lock(&GROUPS);
    stop_marked(&Vec::from_iter(groups.iter().copied()), run);
    groups
}

/// Ends `groups`, and every process that carries the mark of `run`.
pub fn stop_marked(groups: &[i32], run: &str) {
    let started = Instant::now();
    let mut next = Some(Signal::TERM);
    while let Some(sent) = next.take() {
        if !signal(groups, run, sent) {
            return;
        }
        let any_left = || groups.iter().any(|group| is_alive(*group)) || !marked(run).is_empty();
        while any_left() && started.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(10));
        }
        next = (sent == Signal::TERM).then_some(Signal::KILL);
    }
}

/// Whether there was anything to signal.
fn signal(groups: &[i32], mark: &str, signal: Signal) -> bool {
    // A second SIGTERM makes many servers give up their orderly stop.
    let in_a_group = |pid: &Pid| {
        rustix::process::getpgid(Some(*pid)).is_ok_and(|group| groups.contains(&group.as_raw_pid()))
    };
    let strays = marked(mark).into_iter().filter(|pid| !in_a_group(pid)).map(|pid| kill_process(pid, signal));
    let groups = groups
        .iter()
        .filter_map(|group| Pid::from_raw(*group))
        .map(|group| kill_process_group(group, signal));
    strays.chain(groups).filter(Result::is_ok).count() > 0
}

fn is_alive(group: i32) -> bool {
    Pid::from_raw(group).is_some_and(|group| test_kill_process_group(group).is_ok())
}

/// The processes whose mark is `mark`, or starts with `mark/`.
fn marked(mark: &str) -> Vec<Pid> {
    let variable = format!("{MARK_VARIABLE}={mark}");
    let is_mark = |entry: &[u8]| matches!(entry.strip_prefix(variable.as_bytes()), Some([] | [b'/', ..]));
    let marked_pid = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        fs::read(entry.path().join("environ")).ok()?.split(|byte| *byte == 0).any(is_mark).then_some(pid)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(marked_pid).collect()
}
