//! What the VM writes to stderr when it is asked for its threads, and when it crashes.

use std::fs;
use std::process::Command;

use crate::support::{Program, Run};
use cortado_harness::Status;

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

#[track_caller]
fn assert_reported(run: &Run, parts: &[&str]) {
    assert_eq!(run.status, Status::Signalled(libc::SIGABRT), "{}", run.stderr);
    assert_eq!(run.stderr.matches("Error: Cortado").count(), 1, "{}", run.stderr);
    for part in parts {
        assert!(run.stderr.contains(part), "{part} is not in:\n{}", run.stderr);
    }
}

#[test]
fn a_wild_access_is_reported_with_its_frames_and_its_tier() {
    let program = Program::compile(
        r#"
        public class Main {
            static void poke(sun.misc.Unsafe unsafe, long address) { unsafe.putInt(address, 1); }

            public static void main(String[] args) throws Exception {
                var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                var unsafe = (sun.misc.Unsafe) field.get(null);
                long memory = unsafe.allocateMemory(4);
                for (int i = 0; i < 100_000; i++) poke(unsafe, memory);
                poke(unsafe, 16);
            }
        }"#,
    );
    let cause = "SIGSEGV at address 0x10 in thread \"main\"";
    let frames = ["\tat Main.main(Main.java:11) [interpreter]", "Native frames:", "interp::calls::call_native"];
    assert_reported(&program.run(["-Xint", "Main"]), &[&[cause], &frames[..]].concat());
    assert_reported(
        &program.run(["-Xbatch", "-XX:CompileCommand=dontinline,Main.poke", "Main"]),
        &[cause, " in optimized Main.poke"],
    );
}

#[test]
fn a_fault_in_a_library_is_reported_whatever_state_it_leaves() {
    const LIBRARY: &str = "
        static void store(volatile int *address) { *address = 1; }
        static int descend(int depth) { return descend(depth + 1) + 1; }
        void Java_Main_store(void) { store((int *) 16); }
        void Java_Main_jump(void) { ((void (*)(void)) 16)(); }
        void Java_Main_overflow(void) { descend(0); }";
    let program = Program::compile(
        r#"
        public class Main {
            static native void store();
            static native void jump();
            static native void overflow();

            public static void main(String[] args) {
                System.load(new java.io.File("libfaults.so").getAbsolutePath());
                switch (args[0]) {
                    case "jump" -> jump();
                    case "overflow" -> overflow();
                    default -> java.util.stream.Stream.generate(() -> new Thread(Main::store)).limit(4).forEach(Thread::start);
                }
            }
        }"#,
    );
    fs::write(program.folder().join("faults.c"), LIBRARY).unwrap();
    program.run_with(Command::new("cc"), ["-shared", "-fPIC", "-w", "-o", "libfaults.so", "faults.c"]).succeeded();
    assert_reported(&program.run(["Main", "store"]), &["\tat Main.store(", ": store\n", ": Java_Main_store\n"]);
    assert_reported(&program.run(["Main", "jump"]), &["Instruction: 0x10, outside any library", "\tat Main.jump("]);
    assert_reported(&program.run(["Main", "overflow"]), &["libfaults.so+0x", "\tat Main.overflow("]);
}
