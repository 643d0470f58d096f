//! Signals. A handler only writes the signal's number to a pipe; a thread reads it and attaches to the VM to act.

use std::ffi::c_int;
use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;

use cortado_runtime::{Thread, fatal, vm};
use libc::sighandler_t;

use super::natives;
use crate::{diagnostics, threads};

/// The values by which `Signal.handle0` means the default action, ignoring, and a Java handler.
const DEFAULT: i64 = 0;
const IGNORE: i64 = 1;
const JAVA: i64 = 2;

macro_rules! signals {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

const SIGNALS: &[(&str, c_int)] = signals! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM
    SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH
    SIGIO SIGPOLL SIGPWR SIGSYS
};

static PIPE: OnceLock<PipeWriter> = OnceLock::new();

extern "C" fn forward(signal: c_int) {
    if let Some(pipe) = PIPE.get() {
        // SAFETY: `write` may be called in a handler, and the interrupted code gets its `errno` back.
        unsafe {
            let errno = *libc::__errno_location();
            libc::write(pipe.as_raw_fd(), [signal as u8].as_ptr().cast(), 1);
            *libc::__errno_location() = errno;
        }
    }
}

/// Unlike ignoring a signal, this is not inherited by child processes.
extern "C" fn discard(_: c_int) {}

fn address(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

/// Returns the earlier handler.
fn install(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: the handler is one of this module's, or one that the system gave out before.
    unsafe { libc::signal(signal, handler) }
}

fn start_dispatcher() -> PipeWriter {
    let stack_size = vm().config.stack_size;
    let builder = Thread::builder(stack_size).name("Signal Dispatcher".into());
    let started = std::io::pipe().and_then(|(reader, writer)| builder.spawn(|| dispatch(reader)).map(|_| writer));
    install(libc::SIGQUIT, address(forward));
    install(libc::SIGPIPE, address(discard));
    install(libc::SIGXFSZ, address(discard));
    started.unwrap_or_else(|error| fatal(format_args!("cannot start the signal dispatcher: {error}")))
}

fn dispatch(mut pipe: PipeReader) {
    let mut signal = [0];
    while pipe.read_exact(&mut signal).is_ok() {
        Thread::attach(vm().config.stack_size, |thread| {
            let outcome =
                threads::adopt_foreign(thread, Some("Signal Dispatcher"), None, true).and_then(|()| match c_int::from(
                    signal[0],
                ) {
                    libc::SIGQUIT => diagnostics::print_thread_dump(thread),
                    other => {
                        thread.call_static("jdk/internal/misc/Signal", "dispatch", "(I)V", &[other.into()]).map(drop)
                    }
                });
            threads::finish(thread, outcome);
        });
    }
}

natives! {
    "jdk/internal/misc/Signal" {
        fn findSignal0(_, name: String) -> Result<i32> {
            Ok(SIGNALS.iter().find(|(known, _)| known.strip_prefix("SIG") == Some(&name)).map_or(-1, |&(_, number)| number))
        }

        /// Returns the earlier handler, or -1 for a signal that the program may not handle.
        fn handle0(_, signal: i32, handler: i64) -> Result<i64> {
            if [libc::SIGQUIT, libc::SIGSEGV, libc::SIGFPE, libc::SIGILL].contains(&signal) {
                return Ok(-1);
            }
            PIPE.get_or_init(start_dispatcher);
            let earlier = install(signal, if handler == JAVA { address(forward) } else { handler as sighandler_t });
            // A process started under `nohup` goes on ignoring the signals that would end it.
            if earlier == libc::SIG_IGN && [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].contains(&signal) {
                install(signal, earlier);
            }
            Ok(match earlier {
                libc::SIG_DFL => DEFAULT,
                libc::SIG_IGN => IGNORE,
                _ if earlier == address(forward) => JAVA,
                other => other as i64,
            })
        }

        fn raise0(_, signal: i32) -> Result<()> {
            // SAFETY: `raise` has no preconditions.
            unsafe { libc::raise(signal) };
            Ok(())
        }
    }
}
