//! One running command, with its output. It leads a process group of its own, which is ended as a whole.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use samediff_core::limits::{MIB, OUTPUT_BYTES};
use samediff_core::sides::Side;

use super::leftovers::{self, GRACE, Leftovers, MARK_VARIABLE, is_alive};
use super::{children, stop};
use crate::parallel::lock;

/// How long the background jobs of a command may go on printing what is compared. Every start pays it.
const LATE_OUTPUT: Duration = Duration::from_secs(1);
/// How long the last words of a command that failed are waited for.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// Enough to read what is in a pipe already.
const DRAIN: Duration = Duration::from_millis(100);
const LOG_BYTES: usize = MIB;

/// The clean-up holds it alone.
static CLEAN_UP: RwLock<()> = RwLock::new(());
static GROUPS: Mutex<BTreeMap<i32, Owner>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// It is a command of the config, which ends with its side.
    Side(Side),
    /// It is a checkout, which may go on while the other side runs.
    Samediff,
}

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

/// Whether what a command printed so far is all that it will print.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Completeness {
    Whole,
    /// Something that the command started still holds its output.
    StillOpen,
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

impl State {
    fn is_closed(&self) -> bool {
        self.closed_streams == 2
    }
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
                let kept = match stream {
                    Stream::Stdout => &mut state.streams.stdout,
                    Stream::Stderr => &mut state.streams.stderr,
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
    keep: Keep,
    shared: Arc<Shared>,
}

impl Process {
    /// `mark` is `RUN/PART`, and no other command that runs now has it.
    pub fn start(mut command: Command, mark: String, owner: Owner, keep: Keep) -> std::io::Result<Self> {
        command.env(MARK_VARIABLE, &mark).process_group(0);
        // On macOS, a command that starts while a pipe is being made would inherit it.
        let mut groups = lock(&GROUPS);
        // Only in one pipe do the lines of a log keep their order.
        let (stdout, to_stdout) = std::io::pipe()?;
        let to_stderr = if keep == Keep::Log { to_stdout.try_clone()?.into() } else { Stdio::piped() };
        command.stdin(Stdio::null()).stdout(to_stdout).stderr(to_stderr);
        if let Some(reason) = stop::reason() {
            return Err(std::io::Error::other(reason));
        }
        let (mut child, awaited) = children::spawn(&mut command)?;
        let group = child.id().cast_signed();
        groups.insert(group, owner);
        drop((groups, command));

        let shared = Arc::<Shared>::default();
        let [for_stdout, for_stderr, for_exit] = [(); 3].map(|()| Arc::clone(&shared));
        thread::spawn(move || for_stdout.collect(stdout, Stream::Stdout, keep));
        match child.stderr.take() {
            Some(stderr) => _ = thread::spawn(move || for_stderr.collect(stderr, Stream::Stderr, keep)),
            None => shared.update(|state| state.closed_streams += 1),
        }
        thread::spawn(move || {
            let code = child
                .wait()
                .ok()
                .and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
            drop(awaited);
            for_exit.update(|state| state.exit_code = code.or(Some(-1)));
        });
        Ok(Self { group, mark, keep, shared })
    }

    /// Waits for the command and its last output. A command that did not exit is ended.
    pub fn finish(&self, timeout: Duration) -> Ending {
        let started = Instant::now();
        let exit_code =
            self.wait_until(timeout, |state| state.exit_code.is_some() || state.overflowed).exit_code;
        let linger = match (exit_code, self.keep) {
            (None, _) => Duration::ZERO,
            (Some(_), Keep::Output) => timeout.saturating_sub(started.elapsed()).clamp(DRAIN, LATE_OUTPUT),
            // A daemon that it started may hold the pipe for good.
            (Some(0), Keep::Log) => DRAIN,
            (Some(_), Keep::Log) => LAST_WORDS,
        };
        let overflowed = self.wait_until(linger, |state| state.is_closed() || state.overflowed).overflowed;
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
        let lives_on = code == 0 && Leftovers::marked(&[self.group], &self.mark).exist();
        if lives_on {
            thread::sleep(time);
        }
        (!lives_on).then_some(code)
    }

    /// Those of the command and of all that it started.
    #[cfg(target_os = "linux")]
    pub fn ids(&self) -> Vec<i32> {
        Leftovers::marked(&[self.group], &self.mark).ids()
    }

    /// Ends the command and all that it started, and waits for its last output.
    pub fn stop(&self) {
        self.stop_with(Signal::TERM, GRACE);
    }

    /// The same, with another signal before SIGKILL and another time between the two.
    pub fn stop_with(&self, signal: Signal, grace: Duration) {
        let is_done = |state: &State| state.exit_code.is_some() && state.is_closed();
        Leftovers::marked(&[self.group], &self.mark).signal(signal);
        drop(self.wait_until(grace, is_done));
        Leftovers::marked(&[self.group], &self.mark).signal(Signal::KILL);
        drop(self.wait_until(GRACE, is_done));
    }

    /// Takes what it has printed so far, under [`Keep::Log`].
    pub fn take_log(&self) -> Vec<u8> {
        self.take_streams().0.stdout
    }

    /// Takes what it has printed so far, under [`Keep::Output`].
    pub fn take_streams(&self) -> (Streams, Completeness) {
        let mut state = lock(&self.shared.state);
        let completeness = if state.is_closed() { Completeness::Whole } else { Completeness::StillOpen };
        (std::mem::take(&mut state.streams), completeness)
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
        if is_alive(self.group) || !lock(&self.shared.state).is_closed() {
            self.stop();
        }
        lock(&GROUPS).remove(&self.group);
    }
}

/// Does a short piece of work that the clean-up after an interrupt must wait for.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _shared = CLEAN_UP.read();
    work()
}

/// Ends every command of this run. While the result lives, no command can start or be seen to end.
pub fn stop_all(run: &str) -> impl Sized + use<> {
    let (alone, groups) = (CLEAN_UP.write(), lock(&GROUPS));
    Leftovers::of_own_run(&Vec::from_iter(groups.keys().copied()), &[], run).stop();
    (alone, groups)
}

/// Lends `work` what the commands of these sides have left. Nothing starts meanwhile, which could be taken for an
/// orphan. With one side, a daemon that has dropped its mark is taken to be that side's.
pub fn with_leftovers<T>(run: &str, only: Option<Side>, work: impl FnOnce(Leftovers<'_>) -> T) -> T {
    let groups = lock(&GROUPS);
    let is_wanted =
        |owner: &Owner| matches!(owner, Owner::Side(side) if only.is_none_or(|only| only == *side));
    let of = |wanted: bool| {
        Vec::from_iter(groups.iter().filter(|(_, it)| is_wanted(it) == wanted).map(|(group, _)| *group))
    };
    let spared_mark = only.map(|side| format!("{run}/{}", side.other().name()));
    work(Leftovers::of_own_run(&of(true), &of(false), run).sparing(spared_mark.as_deref()))
}

/// Whether a daemon has left its group and dropped its mark, so that nothing says which side it is of.
pub fn has_unmarked_daemon() -> bool {
    let groups = lock(&GROUPS);
    leftovers::has_unmarked_orphan(&Vec::from_iter(groups.keys().copied()))
}
