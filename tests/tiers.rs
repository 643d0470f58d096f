//! What the compiler does in the default mode, read from the event stream.
//!
//! Compilation runs in the background, so a program cannot count on having been compiled after any fixed amount of
//! work. Instead its stderr goes to a file, and it keeps working until it reads there of the event that it needs.

use std::fs::{self, File};

use crate::support::{Program, cortado};

/// `Log.has(text)` says whether the VM has logged `text`, and gives up after a few minutes. `Log.mark` adds a line.
const LOG: &str = r#"
import java.nio.file.*;

class Log {
    static final long DEADLINE = System.nanoTime() + 240_000_000_000L;

    static boolean has(String text) throws Exception {
        if (System.nanoTime() > DEADLINE) throw new AssertionError("never logged: " + text);
        return Files.readString(Path.of("events")).contains(text);
    }

    /// The compiler turns its first requests down.
    static void startCompiler() throws Exception {
        for (long i = 1; i % 100_000 != 0 || !has("[jit] compiled"); i++) {}
    }

    static void mark(String name) {
        System.err.println("[mark] " + name);
    }
}
"#;

struct Trace {
    stdout: String,
    events: String,
}

impl Trace {
    fn of(main: &str, options: &[&str]) -> Self {
        let program = Program::compile_files(&[("Main.java", main), ("Log.java", LOG)]);
        let log = program.folder().join("events");
        let mut command = cortado();
        command.current_dir(program.folder()).stderr(File::create(&log).unwrap());
        let output =
            command.args(["-XX:+FatalCompileErrors", "-XX:+VerifyIR"]).args(options).arg("Main").output().unwrap();
        let trace =
            Self { stdout: String::from_utf8(output.stdout).unwrap(), events: fs::read_to_string(log).unwrap() };
        assert!(output.status.success(), "{:?}\n{}", output.status, trace.matching(&["Main"]).join("\n"));
        trace
    }

    /// The events that contain all of `parts`.
    fn matching(&self, parts: &[&str]) -> Vec<&str> {
        self.events.lines().filter(|line| parts.iter().all(|part| line.contains(part))).collect()
    }

    /// The part of the trace between two marks.
    fn between(&self, first: &str, last: &str) -> Self {
        let (_, rest) = self.events.split_once(&format!("[mark] {first}\n")).expect("the first mark");
        let (events, _) = rest.split_once(&format!("[mark] {last}\n")).expect("the last mark");
        Self { stdout: String::new(), events: events.into() }
    }

    #[track_caller]
    fn assert_count(&self, parts: &[&str], count: usize) {
        assert_eq!(
            self.matching(parts).len(),
            count,
            "events with {parts:?} among:\n{}",
            self.matching(&["Main"]).join("\n")
        );
    }
}

/// A program in which `Main.visit(boolean)` is warmed, with `false`, to baseline code and no further, before `then`.
///
/// Optimised code may cut off a path that never ran, so the calls stop short of that tier and wait for the compiler.
fn warmed(members: &str, then: &str) -> String {
    format!(
        r#"
        public class Main {{
            {members}

            public static void main(String[] args) throws Exception {{
                Log.startCompiler();
                for (int i = 0; i < 1500; i++) visit(false);
                while (!Log.has("compiled baseline Main.visit")) Thread.sleep(5);
                Log.mark("warm");
                {then}
                Log.mark("done");
            }}
        }}"#
    )
}

#[test]
fn a_hot_loop_enters_native_code_in_the_middle_of_its_method() {
    let main = r#"
        public class Main {
            public static void main(String[] args) throws Exception {
                long sum = 0, i = 0;
                double half = 0;
                String kept = new String("kept");
                for (; i % 4096 != 0 || !Log.has("entered optimized Main.main"); i++) {
                    sum += i;
                    half += 0.5;
                }
                System.out.println((sum == i * (i - 1) / 2) + " " + (half == i / 2.0) + " " + kept);
            }
        }"#;
    let trace = Trace::of(main, &["-Xlog:jit"]);
    assert_eq!(trace.stdout, "true true kept\n");
    assert!(!trace.matching(&["[jit] entered optimized Main.main", " osr@"]).is_empty());
}

#[test]
fn compiled_code_resolves_a_call_a_field_and_a_class_once_each_and_stays_compiled() {
    let members = r#"
        static class Callee { static int twice(int x) { return 2 * x; } }
        static class Holder { static int value = 21; }
        static class Fresh {}
        static Object made;

        static int visit(boolean rare) {
            if (!rare) return 0;
            made = new Fresh();
            return Callee.twice(Holder.value);
        }"#;
    let then = "for (int i = 0; i < 3; i++) System.out.println(visit(true));";
    let trace = Trace::of(&warmed(members, then), &["-Xlog:jit,link"]);
    assert_eq!(trace.stdout, "42\n42\n42\n");

    let visits = trace.between("warm", "done");
    for subject in ["class Main$Fresh", "field Main$Holder.value", "method Main$Callee.twice(I)I"] {
        visits.assert_count(&["[link] resolved Main #", subject], 1);
        // Only compiled code patches, and the last of these sites is reached only through the others.
        visits.assert_count(&["[jit] patched Main.visit", subject], 1);
    }
    trace.assert_count(&["[jit] deoptimized", "Main.visit"], 0);
    trace.assert_count(&["[jit] compiled", "Main.visit"], 1);
}

#[test]
fn eight_threads_race_through_one_unresolved_site() {
    // The initialiser does not finish until the other seven threads are waiting for it, at the compiled site.
    let members = r#"
        static final Thread[] threads = new Thread[8];
        static int initializations;

        static class Slow {
            static int value;
            static {
                initializations++;
                for (Thread other : threads) {
                    while (!java.util.Arrays.toString(other.getStackTrace()).contains("Main.visit")) Thread.yield();
                }
                value = 42;
            }
        }

        static int visit(boolean rare) {
            return rare ? Slow.value : 0;
        }"#;
    let then = r#"
        int[] seen = new int[threads.length];
        for (int i = 0; i < threads.length; i++) {
            int index = i;
            threads[i] = new Thread(() -> seen[index] = visit(true));
        }
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
        System.out.println(initializations + " " + java.util.Arrays.toString(seen));"#;
    let trace = Trace::of(&warmed(members, then), &["-Xlog:jit,link"]);
    assert_eq!(trace.stdout, "1 [42, 42, 42, 42, 42, 42, 42, 42]\n");

    let race = trace.between("warm", "done");
    race.assert_count(&["[link] resolved Main #", "field Main$Slow.value"], 1);
    race.assert_count(&["[jit] patched Main.visit", "field Main$Slow.value"], 1);
    trace.assert_count(&["[jit] deoptimized", "Main.visit"], 0);
}

#[test]
fn a_collection_moves_objects_that_compiled_frames_hold() {
    let members = r#"
        static volatile Object garbage;
        static boolean full;

        static int visit(boolean collect) {
            int[] numbers = {1, 2, 3};
            StringBuilder text = new StringBuilder("held");
            if (collect) {
                if (full) System.gc();
                else for (int i = 0; i < 100; i++) garbage = new byte[200_000];
            }
            return numbers[2] + text.length();
        }"#;
    let then = "System.out.println(visit(true)); full = true; System.out.println(visit(true));";
    let trace = Trace::of(&warmed(members, then), &["-Xlog:jit,gc", "-XX:+VerifyHeap"]);
    assert_eq!(trace.stdout, "7\n7\n");

    let visit = trace.between("warm", "done");
    for collection in ["[gc] minor", "[gc] full"] {
        assert!(!visit.matching(&[collection, ", 2 moved from compiled frames"]).is_empty(), "{}", visit.events);
    }
}

#[test]
fn a_failed_speculation_deoptimises_through_an_inlined_frame_and_is_not_repeated() {
    let main = r#"
        public class Main {
            static int inner(int x) { return x < 0 ? -x : x + 1; }
            static long outer(int x, long kept) { return inner(x) + kept; }
            static void warm() { for (int i = 0; i < 20_000; i++) outer(i, i); }

            public static void main(String[] args) {
                for (int round = 0; round < 3; round++) {
                    warm();
                    System.out.println(outer(-5, 1L << 40));
                }
            }
        }"#;
    let trace = Trace::of(main, &["-Xlog:jit", "-Xbatch"]);
    assert_eq!(trace.stdout, "1099511627781\n".repeat(3));
    trace.assert_count(&["[jit] deoptimized optimized Main.outer", "untaken-path at Main.inner"], 1);
}

#[test]
fn a_null_check_that_keeps_failing_is_compiled_again_once() {
    let main = r#"
        public class Main {
            int field = 3;
            static int read(Main main) { return main.field; }

            public static void main(String[] args) {
                Main present = new Main();
                int sum = 0, thrown = 0;
                for (int i = 0; i < 40_000; i++) {
                    try {
                        sum += read(i >= 20_000 && i % 100 == 0 ? null : present);
                    } catch (NullPointerException e) {
                        thrown++;
                    }
                }
                System.out.println(sum + " " + thrown);
            }
        }"#;
    let trace = Trace::of(
        main,
        &["-Xlog:jit", "-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Main::read"],
    );
    assert_eq!(trace.stdout, "119400 200\n");
    let is_x86 = cfg!(target_arch = "x86_64") && crate::support::emulated().is_none();
    trace.assert_count(&["[jit] compiled optimized Main.read"], if is_x86 { 2 } else { 1 });
}

#[test]
fn a_divisor_is_a_constant_until_it_changes() {
    let main = r#"
        public class Main {
            static long rest(long x, long by) { return x % by + (int) x / (int) by; }

            public static void main(String[] args) {
                for (long by : new long[] {7, 7 + (1L << 32), -3}) {
                    long sum = 0;
                    for (int i = -10_000; i < 20_000; i++) sum += rest(i, by);
                    System.out.println(sum);
                }
            }
        }"#;
    let trace = Trace::of(
        main,
        &["-Xlog:jit", "-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Main::rest"],
    );
    let sum = |by: i64| (-10_000..20_000).map(|x| x % by + x / i64::from(by as i32)).sum::<i64>();
    assert_eq!(trace.stdout, format!("{}\n{}\n{}\n", sum(7), sum(7 + (1 << 32)), sum(-3)));
    trace.assert_count(&["[jit] deoptimized optimized Main.rest", "changed-divisor"], 2);
}

#[test]
fn a_nest_of_short_loops_is_entered_at_its_outermost() {
    let main = r#"
        public class Main {
            public static void main(String[] args) {
                long sum = 0;
                for (int row = 0; row < 3000; row++) {
                    for (int column = 0; column < 100; column++) sum += row ^ column;
                }
                System.out.println(sum);
            }
        }"#;
    let trace = Trace::of(main, &["-Xlog:jit", "-Xbatch"]);
    let sum: i64 = (0..3000).flat_map(|row| (0..100).map(move |column| row ^ column)).sum();
    assert_eq!(trace.stdout, format!("{sum}\n"));
    trace.assert_count(&["[jit] compiled optimized Main.main"], 1);
    trace.assert_count(&["[jit] entered optimized Main.main", " osr@8"], 1);
}

#[test]
fn provisional_code_is_replaced_only_if_it_stays_busy() {
    let steps = "x = step(x);".repeat(90);
    let main = format!(
        r#"
        public class Main {{
            static int step(int x) {{ return (x * 31 + (x >>> 7) ^ x << 3) * 17 + (x >> 11 | x << 5) + 1; }}
            static int many(int x) {{ {steps} return x; }}

            public static void main(String[] args) {{
                int x = 0;
                for (int i = 0; i < 10_000; i++) x = many(x);
                Log.mark("warm");
                for (int i = 0; i < 40_000; i++) x = many(x);
                Log.mark("done");
            }}
        }}"#
    );
    let options = ["-Xlog:jit", "-Xbatch", "-XX:+AssumeBacklog", "-XX:CompileCommand=dontinline,Main::many"];
    let trace = Trace::of(&main, &options);
    trace.assert_count(&["[jit] compiled optimized Main.many", " provisional"], 1);
    trace.assert_count(&["[jit] compiled optimized Main.step", " provisional"], 0);
    trace.between("warm", "done").assert_count(&["[jit] compiled optimized Main.many(I)I: "], 1);
}

#[test]
fn what_a_long_loop_does_once_is_not_inlined() {
    let main = r#"
        public class Main {
            static int[] table;
            static int[] prepare() { return new int[] {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43}; }
            static int step(int x) { return (x * 31 + table[x & 7]) * 17 ^ (x >>> 3) + table[x >>> 29] * 5; }

            public static void main(String[] args) {
                int x = 0;
                for (int i = 0; i < 200_000; i++) {
                    if (table == null) table = prepare();
                    x = step(x);
                }
            }
        }"#;
    let events = Trace::of(main, &["-Xbatch", "-XX:PrintIR=Main.main"]).events;
    let (_, graph) = events.rsplit_once("\noptimized Main.main").expect("the loop is optimised");
    assert!(graph.contains("Call(Main.prepare") && !graph.contains("Call(Main.step"), "{graph}");
}

#[test]
fn a_long_interpreted_loop_uses_no_native_stack() {
    let main = r#"
        public class Main {
            static int step(int x) { return x % 3 == 0 ? x / 3 : x + 1; }

            public static void main(String[] args) {
                long sum = 0;
                Object[] box = new Object[1];
                for (int i = 0; i < 3_000_000; i++) {
                    box[0] = new int[] {step(i)};
                    synchronized (box) { sum += ((int[]) box[0])[0]; }
                }
                System.out.println(sum);
            }
        }"#;
    let expected: u64 = (0..3_000_000).map(|x| if x % 3 == 0 { x / 3 } else { x + 1 }).sum();
    let trace = Trace::of(main, &["-Xint", "-Xss256k", "-Xlog:jit"]);
    assert_eq!(trace.stdout, format!("{expected}\n"));
    trace.assert_count(&["[jit]"], 0);
}

#[test]
fn compile_commands_keep_methods_out_of_the_compiler_and_of_their_callers() {
    let program = Program::compile(
        r#"
        public class Main {
            static int excluded(int x) { return x + 1; }
            static int apart(int x) { return x * 3; }
            static int caller(int x) { return apart(excluded(x)); }
            public static void main(String[] args) { for (int i = 0; i < 300_000; i++) caller(i); }
        }"#,
    );
    fs::write(program.folder().join("commands"), "quiet\ndontinline,Main.apa*\n").unwrap();
    let optimized = |commands: &[&str]| {
        let log = program.run(commands.iter().chain(&["-Xbatch", "-Xlog:jit", "Main"])).succeeded().stderr;
        ["excluded", "apart"].map(|name| log.contains(&format!("compiled optimized Main.{name}")))
    };
    assert_eq!(
        optimized(&["-XX:CompileCommand=exclude,Main::excluded", "-XX:CompileCommandFile=commands"]),
        [false, true]
    );
    assert_eq!(optimized(&["-XX:CompileCommand=dontinline,Main::excluded"]), [true, false]);
}

#[test]
fn a_blackhole_keeps_its_argument_and_an_inline_command_overrides_size() {
    let program = Program::compile(&format!(
        r#"
        public class Main {{
            static void consume(long value) {{}}
            static int large(int x) {{ {} return x; }}
            static int caller(int x) {{ consume(Long.reverseBytes(x)); return large(x); }}
            public static void main(String[] args) {{ for (int i = 0; i < 20_000; i++) caller(i); }}
        }}"#,
        "x = x * 31 + (x >> 3);".repeat(100)
    ));
    let final_ir = |command: &str| {
        let log = program.run([command, "-Xbatch", "-XX:PrintIR=optimized Main.caller", "Main"]).succeeded().stderr;
        let ir = log.rsplit_once(" after ").expect("the caller is optimised").1;
        ["ReverseBytes", "Call"].map(|operation| ir.contains(operation))
    };
    assert_eq!(final_ir("-XX:CompileCommand=quiet"), [false, true]);
    assert_eq!(final_ir("-XX:CompileCommand=blackhole,Main::consume"), [true, true]);
    assert_eq!(final_ir("-XX:CompileCommand=inline,Main::large"), [false, false]);
}

#[test]
fn asking_what_a_reference_refers_to_keeps_nothing_alive() {
    let source = "
        import java.lang.ref.WeakReference;

        public class Main {
            static boolean survives(boolean collects) {
                WeakReference<Object> weak = new WeakReference<>(new Object());
                boolean wasCleared = weak.refersTo(null);
                if (collects) System.gc();
                return !wasCleared && collects && !weak.refersTo(null);
            }

            public static void main(String[] args) {
                int survivors = 0;
                for (int i = 0; i < 12_000; i++) survivors += survives(i % 1000 == 9) ? 1 : 0;
                System.out.println(survivors);
            }
        }";
    let run = Program::compile(source).run(["-Xbatch", "-Xlog:jit", "Main"]).succeeded();
    assert_eq!(run.stdout, "0\n");
    assert!(run.stderr.contains("compiled optimized Main.survives"), "{}", run.stderr);
}
