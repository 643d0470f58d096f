//! Runs a child to its end, within limits.
//!
//! Each child leads a process group of its own, and the whole group is killed when the child ends, overruns or is
//! interrupted; in the last two cases, so are descendants that have left the group. Output goes to unnamed files rather
//! than pipes, so that no reader competes with a child that is being timed and no descendant can hold the run open.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use cortado_reports::printable;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::HarnessError;

/// How often the limits are checked. A child's end is noticed at once.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const OUTPUT_LIMIT: u64 = 256 << 20;
const STDERR_EXCERPT_LINES: usize = 10;

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// It was stopped before its output could fill the disk.
    Flooded,
}

impl Status {
    pub const SUCCESS: Self = Self::Exited(0);

    /// Whether the child ended of its own accord.
    pub fn is_exit(self) -> bool {
        matches!(self, Self::Exited(_))
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| Self::Signalled(status.signal().unwrap_or_default()), Self::Exited)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exit status {code}"),
            Self::Signalled(signal) => write!(f, "killed by signal {signal}"),
            Self::TimedOut => write!(f, "timed out"),
            Self::Flooded => write!(f, "stopped after {} MB of output", OUTPUT_LIMIT >> 20),
        }
    }
}

/// What a child did.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub elapsed: Duration,
    /// The time on the processors, of all its threads.
    pub processor_time: Duration,
    /// In bytes of resident memory.
    pub peak_memory: u64,
}

impl Outcome {
    /// A success of which only the output is known.
    pub fn of_output(stdout: Vec<u8>) -> Self {
        let (elapsed, processor_time) = Default::default();
        Self { status: Status::SUCCESS, stdout, stderr: Vec::new(), elapsed, processor_time, peak_memory: 0 }
    }

    /// The first lines of stderr, each indented and ended, for a report.
    pub fn stderr_excerpt(&self) -> String {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let shown = |line: &str| format!("    stderr: {}\n", printable(&line.replace('\t', "    ")));
        stderr.lines().take(STDERR_EXCERPT_LINES).map(shown).collect()
    }

    /// The launcher's words, if the program never ran.
    pub fn refusal_to_start(&self) -> Option<String> {
        const SIGNS: [&str; 4] = [
            "Error: Could not find or load main class",
            "Error: Unable to access jarfile",
            "Error: Could not create the Java Virtual Machine",
            "Error occurred during initialization of",
        ];
        let streams = [&self.stderr, &self.stdout].into_iter().filter(|_| self.status == Status::Exited(1));
        let mut openings = streams.map(|text| String::from_utf8_lossy(&text[..text.len().min(1000)]));
        let complains = |text: &str| text.lines().any(|line| SIGNS.iter().any(|sign| line.starts_with(sign)));
        openings.find(|text| complains(text)).map(|text| text.trim_end().into())
    }
}

/// Makes Ctrl-C and its kin end the running child and fail [`run`], so that the caller can clean up. A terminal's
/// signals do not reach the children themselves, which are outside its foreground group.
pub fn stop_on_interrupt() -> io::Result<()> {
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED)).map(drop))
}

/// Has the effect of Ctrl-C, on the runs of every thread.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

/// Runs `command` with no input, for at most `timeout`.
pub fn run(command: Command, timeout: Duration) -> Result<Outcome, HarnessError> {
    run_with_grace(command, timeout, Duration::ZERO)
}

/// As [`run`], but a child that times out is first asked to end, by `SIGTERM`, and has `grace` in which to do so.
pub fn run_with_grace(mut command: Command, timeout: Duration, grace: Duration) -> Result<Outcome, HarnessError> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let start = Instant::now();
    let child =
        command.spawn().map_err(|cause| HarnessError::Spawn { program: command.get_program().into(), cause })?;
    let pid = Pid::from_child(&child);

    let (ended, end) = mpsc::channel();
    let (overrun, elapsed) = thread::scope(|scope| {
        scope.spawn(move || {
            // The child stays unreaped, so that its id cannot pass to another process before the group is killed.
            let _ = retry_on_intr(|| waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
            let _ = ended.send(());
        });
        let overrun = loop {
            let has_ended = end.recv_timeout(POLL_INTERVAL).is_ok();
            if INTERRUPTED.load(Ordering::Relaxed) {
                break Err(HarnessError::Interrupted);
            } else if [&stdout, &stderr].iter().any(|file| file.metadata().is_ok_and(|it| it.len() > OUTPUT_LIMIT)) {
                break Ok(Some(Status::Flooded));
            } else if has_ended {
                break Ok(None);
            } else if start.elapsed() >= timeout {
                break Ok(Some(Status::TimedOut));
            }
        };
        let elapsed = start.elapsed();
        if !matches!(overrun, Ok(None)) {
            descendants(pid).into_iter().for_each(|descendant| _ = kill_process(descendant, Signal::KILL));
        }
        if matches!(overrun, Ok(Some(Status::TimedOut))) && !grace.is_zero() {
            let _ = kill_process(pid, Signal::TERM);
            let _ = end.recv_timeout(grace);
        }
        // Either fails only if there is nothing left to kill. The second reaches a child that has left its group.
        let _ = kill_process_group(pid, Signal::KILL);
        let _ = kill_process(pid, Signal::KILL);
        (overrun, elapsed)
    });

    let (exit, usage) = reap(pid)?;
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok(Outcome {
        status: overrun?.unwrap_or(exit.into()),
        stdout: read(stdout)?,
        stderr: read(stderr)?,
        elapsed,
        processor_time: time(usage.ru_utime) + time(usage.ru_stime),
        peak_memory: usage.ru_maxrss as u64 * 1024,
    })
}

fn descendants(root: Pid) -> Vec<Pid> {
    let with_parent = |entry: io::Result<fs::DirEntry>| {
        let stat = fs::read(entry.ok()?.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let pid = |field: &str| Pid::from_raw(field.parse().ok()?);
        // The name, in brackets, may hold anything. The state and the parent follow it.
        pid(stat.split(' ').next()?).zip(pid(stat.rsplit_once(") ")?.1.split(' ').nth(1)?))
    };
    let processes: Vec<_> = fs::read_dir("/proc").into_iter().flatten().filter_map(with_parent).collect();
    let (mut found, mut searched) = (vec![root], 0);
    while let Some(&parent) = found.get(searched) {
        found.extend(processes.iter().filter(|process| process.1 == parent).map(|process| process.0));
        searched += 1;
    }
    found.split_off(1)
}

fn reap(pid: Pid) -> io::Result<(ExitStatus, libc::rusage)> {
    let (mut status, mut usage) = (0, MaybeUninit::uninit());
    loop {
        // SAFETY: both pointers are to locals of the right types.
        if unsafe { libc::wait4(pid.as_raw_pid(), &mut status, 0, usage.as_mut_ptr()) } != -1 {
            // SAFETY: the call has filled it in.
            return Ok((ExitStatus::from_raw(status), unsafe { usage.assume_init() }));
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}

fn read(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(60);

    fn shell(script: &str, timeout: Duration) -> Outcome {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run(command, timeout).unwrap()
    }

    #[test]
    fn output_and_status_are_captured() {
        let outcome = shell("echo out; echo err >&2; exit 3", AMPLE);
        assert_eq!((outcome.status, &outcome.stdout[..]), (Status::Exited(3), &b"out\n"[..]));
        assert_eq!(outcome.stderr_excerpt(), "    stderr: err\n");
        assert_eq!(shell("kill -9 $$", AMPLE).status, Status::Signalled(9));
    }

    #[test]
    fn a_child_that_overruns_is_stopped() {
        assert_eq!(shell("sleep 600 & wait", Duration::ZERO).status, Status::TimedOut);
    }

    #[test]
    fn descendants_do_not_outlive_the_child() {
        assert_ends(shell("sleep 600 & echo $!", AMPLE));
    }

    #[test]
    fn an_overrun_ends_descendants_in_other_groups() {
        let outcome = shell("setsid sh -c 'echo $$; truncate -s 300M /dev/stderr; exec sleep 600' & wait", AMPLE);
        assert_eq!(outcome.status, Status::Flooded);
        assert_ends(outcome);
    }

    /// Waits for the end of the process whose id the child printed.
    fn assert_ends(outcome: Outcome) {
        let pid: u32 = String::from_utf8(outcome.stdout).unwrap().trim().parse().unwrap();
        // A process that is dead, reaped or not, has no executable.
        let wait = format!("while [ -e /proc/{pid}/exe ]; do sleep 0.01; done");
        assert_eq!(shell(&wait, AMPLE).status, Status::SUCCESS);
    }

    #[test]
    fn a_missing_program_is_named() {
        let error = run(Command::new("/no/such/java"), AMPLE).unwrap_err();
        assert!(error.to_string().starts_with("cannot run /no/such/java"), "{error}");
    }
}
