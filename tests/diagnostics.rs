//! What the VM writes to stderr when it is asked for its threads, and when it crashes.

mod support;

use cortado_harness::Status;
use support::Program;

#[test]
fn sigquit_lists_the_threads_and_the_program_goes_on() {
    let program = Program::compile(
        r#"
        public class Main {
            static synchronized void sleep() {
                synchronized (new StringBuilder()) { java.util.concurrent.locks.LockSupport.park("blocker"); }
            }

            public static void main(String[] args) throws Exception {
                Thread sleeper = new Thread(Main::sleep, "sleeper");
                sleeper.setDaemon(true);
                sleeper.start();
                while (sleeper.getState() != Thread.State.WAITING) Thread.yield();
                // Signals are dispatched in order, so the dump is complete by the time the second is handled.
                var handled = new java.util.concurrent.Semaphore(0);
                sun.misc.Signal.handle(new sun.misc.Signal("USR1"), signal -> handled.release());
                for (String name : new String[] {"QUIT", "USR1"}) {
                    new ProcessBuilder("sh", "-c", "kill -" + name + " " + ProcessHandle.current().pid()).start().waitFor();
                }
                handled.acquire();
                System.out.println("alive");
            }
        }"#,
    );
    let run = program.run(["Main"]).succeeded();
    assert_eq!(run.stdout, "alive\n");
    let sleeper =
        " daemon prio=5\n   java.lang.Thread.State: WAITING\n\tat jdk.internal.misc.Unsafe.park(Native Method)";
    for part in ["\"main\" #1 prio=5", "\tat Main.main(Main.java:", "\"sleeper\" #", sleeper] {
        assert!(run.stderr.contains(part), "{part} is not in:\n{}", run.stderr);
    }
    let after_frame = run.stderr.lines().skip_while(|line| !line.contains("Main.sleep(")).skip(1);
    let locked: Vec<_> = after_frame.map_while(|line| line.strip_prefix("\t- locked <")?.split_once("> ")).collect();
    assert_eq!(
        locked.iter().map(|(_, class)| *class).collect::<Vec<_>>(),
        ["(a java.lang.StringBuilder)", "(a java.lang.Class)"]
    );
}

#[test]
fn a_wild_access_is_reported_with_the_java_frames() {
    let program = Program::compile(
        r#"
        public class Main {
            public static void main(String[] args) throws Exception {
                var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                ((sun.misc.Unsafe) field.get(null)).putInt(16, 1);
            }
        }"#,
    );
    let run = program.run(["-Xint", "Main"]);
    assert_eq!(run.status, Status::Signalled(libc::SIGABRT));
    for part in ["SIGSEGV at address 0x10 in thread \"main\"", "\tat Main.main(Main.java:6)"] {
        assert!(run.stderr.contains(part), "{part} is not in:\n{}", run.stderr);
    }
}
