//! Runs a child to its end, within limits.
//!
//! Each child leads a process group of its own, and the whole group is killed when the child ends, overruns or is
//! interrupted. Output goes to unnamed files rather than pipes, so that no reader competes with a child that is being
//! timed and no descendant can hold the run open.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, thread};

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
}

impl Outcome {
    /// The first lines of stderr, each indented and ended, for a report.
    pub fn stderr_excerpt(&self) -> String {
        let stderr = String::from_utf8_lossy(&self.stderr);
        stderr.lines().take(STDERR_EXCERPT_LINES).flat_map(|line| ["    stderr: ", line, "\n"]).collect()
    }
}

/// Makes Ctrl-C and its kin end the running child and fail [`run`], so that the caller can clean up. A terminal's
/// signals do not reach the children themselves, which are outside its foreground group.
pub fn stop_on_interrupt() -> io::Result<()> {
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED)).map(drop))
}

/// Runs `command` with no input, for at most `timeout`.
pub fn run(mut command: Command, timeout: Duration) -> Result<Outcome, HarnessError> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let start = Instant::now();
    let mut child =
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
        // Either fails only if there is nothing left to kill. The second reaches a child that has left its group.
        let _ = kill_process_group(pid, Signal::KILL);
        let _ = kill_process(pid, Signal::KILL);
        (overrun, elapsed)
    });

    let exit = child.wait()?;
    Ok(Outcome { status: overrun?.unwrap_or(exit.into()), stdout: read(stdout)?, stderr: read(stderr)?, elapsed })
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
        let sleeper = String::from_utf8(shell("sleep 600 & echo $!", AMPLE).stdout).unwrap();
        // A process that is dead, reaped or not, has no executable.
        let wait = format!("while [ -e /proc/{}/exe ]; do sleep 0.01; done", sleeper.trim());
        assert_eq!(shell(&wait, AMPLE).status, Status::SUCCESS);
    }

    #[test]
    fn a_missing_program_is_named() {
        let error = run(Command::new("/no/such/java"), AMPLE).unwrap_err();
        assert!(error.to_string().starts_with("cannot run /no/such/java"), "{error}");
    }
}
