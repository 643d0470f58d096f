//! Starting a program in each of `java`'s ways, ending it, and refusing what cannot be started.

use std::fs;
use std::process::Command;

use crate::support::{Program, Run, cortado, jdk};
use cortado_harness::Status;
use tempfile::TempDir;

const ECHO: &str = r#"
    public class Main {
        public static void main(String[] args) {
            System.out.println(String.join("|", args) + " " + System.getProperty("key"));
        }
    }"#;

/// Checks that a run failed before the program began, and said each of `phrases`.
#[track_caller]
fn assert_refused(run: &Run, phrases: &[&str]) {
    assert_eq!((run.status, &*run.stdout), (Status::Exited(1), ""), "{}", run.stderr);
    let is_clear = !run.stderr.contains("\tat ") && !run.stderr.contains("panic");
    assert!(is_clear && phrases.iter().all(|phrase| run.stderr.contains(phrase)), "{}", run.stderr);
}

fn pack(program: &Program, options: &[&str]) {
    let jar = Command::new(jdk().home().join("bin/jar"));
    program.run_with(jar, ["-c", "-f", "app.jar"].iter().chain(options).chain(&["Main.class"])).succeeded();
}

#[test]
fn a_program_runs_from_a_folder_a_jar_or_its_source() {
    let program = Program::compile(ECHO);
    pack(&program, &["-e", "Main"]);
    for naming in [&["Main"][..], &["-cp", "app.jar", "Main"], &["-jar", "app.jar"], &["Main.java"]] {
        let run = program.run(["-Dkey=value"].iter().chain(naming).chain(&["a b", "-c"])).succeeded();
        assert_eq!((&*run.stdout, &*run.stderr), ("a b|-c value\n", ""), "{naming:?}");
    }
}

#[test]
fn a_module_uses_only_what_is_exported_to_it() {
    let main = r#"
        package app;
        public class Main {
            public static void main(String[] args) throws Exception {
                System.out.println(Main.class.getModule() + " " + Class.forName("java.sql.Date").getModule());
                java.lang.invoke.MethodHandles.lookup().findClass("jdk.internal.misc.VM");
            }
        }"#;
    let program =
        Program::compile_files(&[("module-info.java", "module app { requires java.sql; }"), ("app/Main.java", main)]);
    let launch = ["--module-path", ".", "--module", "app/app.Main"];
    let refused = program.run(launch);
    assert_eq!(refused.stdout, "module app module java.sql\n");
    assert!(refused.stderr.contains("IllegalAccessException"), "{}", refused.stderr);
    program.run(["--add-exports", "java.base/jdk.internal.misc=app"].iter().chain(&launch)).succeeded();
}

#[test]
fn a_program_ends_as_it_does_under_java() {
    let program = Program::compile(
        r#"
        public class Main {
            static { if (Boolean.getBoolean("early")) throw new IllegalStateException("early"); }

            public static void main(String[] args) {
                Thread main = Thread.currentThread();
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                switch (args[0]) {
                    case "throw" -> throw new RuntimeException("outer", new Error("inner"));
                    case "exit" -> System.exit(42);
                    case "assert" -> { assert args.length == 0 : "enabled"; }
                    default -> new Thread(() -> {
                        try { main.join(); } catch (InterruptedException e) { return; }
                        System.out.println(main.getState());
                    }).start();
                }
            }
        }"#,
    );
    let command_lines = [
        "Main throw",
        "Main exit",
        "Main outlive",
        "-Dearly=true Main",
        "Main assert",
        "-ea Main assert",
        "-ea -da:Main Main assert",
        "-ea:... Main assert",
    ];
    for line in command_lines {
        let [run, reference] = [program.run(line.split(' ')), program.run_reference(line.split(' '))];
        assert_eq!(
            (run.status, run.stdout, run.stderr),
            (reference.status, reference.stdout, reference.stderr),
            "{line}"
        );
    }
}

/// Checks that each command line gives the reference's stdout and exit status.
#[track_caller]
fn assert_agree(program: &Program, command_lines: &[&str]) {
    for line in command_lines {
        let [run, reference] = [program.run(line.split(' ')), program.run_reference(line.split(' '))];
        assert_eq!((run.status, run.stdout), (reference.status, reference.stdout), "{line}: {}", run.stderr);
    }
}

#[test]
fn reports_are_those_of_java() {
    let program = Program::compile(ECHO);
    let modules =
        ["--list-modules --limit-modules java.sql Main", "-d java.logging", "-d absent", "--validate-modules"];
    assert_agree(&program, &modules);
    assert_agree(&program, &["--dry-run Main", "--dry-run Absent"]);
    let run = program.run(["-XshowSettings", "-Xmx64m", "-Dkey=value", "Main"]).succeeded();
    assert!(run.stderr.contains("Max. Heap Size: 64.00M") && run.stderr.contains("key = value"), "{}", run.stderr);
    assert_eq!(run.stdout, " value\n");
}

#[test]
fn tuning_flags_that_a_program_can_see_are_honoured() {
    let program = Program::compile(
        r#"
        public class Main {
            public static void main(String[] args) {
                if (args.length > 1) System.out.println(new long[1 << 24].length);
                var weak = new java.lang.ref.WeakReference<>(new Object());
                System.gc();
                System.out.println(weak.get() == null);
                System.out.println(Integer.valueOf(900) == Integer.valueOf(900));
                try { args[0] = null; args[0].length(); } catch (NullPointerException e) { System.out.println(e); }
            }
        }"#,
    );
    let flags = "-XX:+DisableExplicitGC -XX:AutoBoxCacheMax=1000 -XX:-ShowCodeDetailsInExceptionMessages Main x";
    assert_agree(&program, &[flags, "Main x"]);
    let run = program.run(["-Xmx16m", "-XX:+ExitOnOutOfMemoryError", "Main", "x", "fill"]);
    assert!(run.status == Status::Exited(3) && run.stderr.contains("OutOfMemoryError"), "{run:?}");
}

#[test]
fn the_librarys_switches_for_lambdas_are_honoured() {
    let program = Program::compile(
        r#"
        public class Main {
            public static void main(String[] args) {
                Runnable lambda = () -> {};
                System.out.println(lambda.getClass().getDeclaredFields().length);
            }
        }"#,
    );
    assert_agree(&program, &["Main", "-Djdk.internal.lambda.disableEagerInitialization=true Main"]);
}

#[test]
fn finalization_can_be_disabled() {
    let program = Program::compile(
        r#"
        public class Main {
            static int finalized;
            @SuppressWarnings({"deprecation", "removal"})
            @Override protected void finalize() { finalized++; }
            public static void main(String[] args) {
                // An object that awaits its finalizer is not yet phantom reachable.
                var phantom = new java.lang.ref.PhantomReference<>(new Main(), null);
                System.gc();
                System.out.print(phantom.refersTo(null));
            }
        }"#,
    );
    assert_eq!(program.run(["--finalization=enabled", "Main"]).succeeded().stdout, "false");
    assert_eq!(program.run(["--finalization=disabled", "Main"]).succeeded().stdout, "true");
}

#[test]
fn the_boot_loader_reads_patches_and_an_appended_path() {
    let main = r#"
        public class Main {
            public static void main(String[] args) throws Exception {
                Class<?> found = Class.forName(args[0]);
                System.out.println(found.getModule().getName() + " " + found.getClassLoader() + " " + found.getPackage());
                System.out.println(found.getResource(found.getSimpleName() + ".class") != null);
            }
        }"#;
    let program = Program::compile_files(&[("Main.java", main), ("extra/Tool.java", "package extra; class Tool {}")]);
    pack(&program, &["extra/Tool.class"]);
    fs::create_dir(program.folder().join("patch")).unwrap();
    fs::rename(program.folder().join("extra"), program.folder().join("patch/extra")).unwrap();
    assert_agree(
        &program,
        &[
            "-Xbootclasspath/a:absent:app.jar Main extra.Tool",
            "-Xbootclasspath/a:patch -Xbootclasspath/a:absent Main extra.Tool",
            "-Xbootclasspath/a:app.jar Main Main",
            "--patch-module java.base=patch Main extra.Tool",
            "--patch-module java.logging=absent:patch Main extra.Tool",
        ],
    );
}

#[test]
fn the_version_names_the_library_and_the_vm() {
    let mut command = cortado();
    command.arg("-version");
    let run = Run::of(command).succeeded();
    assert!(run.stdout.is_empty() && run.stderr.contains(jdk().version()) && run.stderr.contains("Cortado"), "{run:?}");
}

#[test]
fn a_missing_or_unsupported_jdk_is_refused() {
    let home = TempDir::new().unwrap();
    let mut command = cortado();
    command.env_remove("JAVA_HOME").env("PATH", home.path()).arg("Main");
    assert_refused(&Run::of(command), &["no JDK found", "--jdk or JAVA_HOME"]);

    fs::write(home.path().join("release"), "JAVA_VERSION=\"11.0.2\"\n").unwrap();
    let mut command = cortado();
    command.arg("--jdk").arg(home.path()).arg("Main");
    assert_refused(&Run::of(command), &["is JDK 11", "--jdk or JAVA_HOME"]);
}

#[test]
fn a_bad_option_is_refused() {
    let options = [
        ("-Xnit", ["-Xnit", "Did you mean -Xint?"]),
        ("-Xmx100t", ["over the limit", "-Xmx"]),
        ("--add-modules=absent", ["Module absent not found", "--module-path"]),
    ];
    for (option, phrases) in options {
        let mut command = cortado();
        command.args([option, "Main"]);
        assert_refused(&Run::of(command), &phrases);
    }
}

#[test]
fn a_mistake_is_named_in_the_words_of_java() {
    let program = Program::compile(ECHO);
    let values = ["-Xmxa", "-Xmsa", "-Xssa", "-XX:NewRatio=a", "-Xms2g -Xmx1g Main"];
    for line in values.into_iter().chain(["-XX:+Odd", "-XX:Odd=1", "--odd", "-cp", "-p", "-jar", "-m", "@absent"]) {
        let reference = program.run_reference(line.split(' '));
        let said = reference.stderr + &reference.stdout;
        let cause = said.lines().find(|line| !line.starts_with("Error occurred")).unwrap();
        assert_refused(&program.run(line.split(' ')), &[cause]);
    }
}

#[test]
fn the_full_version_is_the_jdks() {
    let program = Program::compile(ECHO);
    for option in ["-fullversion", "--full-version"] {
        let [run, reference] = [program.run([option, "Main"]).succeeded(), program.run_reference([option, "Main"])];
        assert_eq!((run.stdout, run.stderr), (reference.stdout, reference.stderr));
    }
    let internal = program.run(["-Xinternalversion"]).succeeded().stdout;
    assert!(internal.starts_with("Cortado") && internal.contains(jdk().version()), "{internal}");
}

#[test]
fn a_missing_main_class_or_method_is_refused() {
    let program = Program::compile("class Main {}");
    assert_refused(&program.run(["Absent"]), &["Could not find or load main class Absent", "-cp"]);
    assert_refused(&program.run(["Main"]), &["Main method not found", "public static void main"]);
}

#[test]
fn a_damaged_class_file_is_refused() {
    let program = Program::compile("public class Main { public static void main(String[] args) { int x = 0x1234; } }");
    let file = program.folder().join("Main.class");
    let intact = fs::read(&file).unwrap();
    let changed = |at: usize, byte| [&intact[..at], &[byte], &intact[at + 1..]].concat();
    const SIPUSH: [u8; 3] = [0x11, 0x12, 0x34];
    const ASTORE_1: u8 = 0x4c;
    let store = intact.windows(SIPUSH.len()).position(|bytes| bytes == SIPUSH).unwrap() + SIPUSH.len();
    let damages = [
        (intact[..intact.len() / 2].to_vec(), "Truncated class file"),
        (changed(0, 0), "Incompatible magic value"),
        (changed(7, 99), "UnsupportedClassVersionError"),
        (changed(store, ASTORE_1), "VerifyError"),
    ];
    for (bytes, cause) in damages {
        fs::write(&file, bytes).unwrap();
        assert_refused(&program.run(["Main"]), &[cause, "compile the class again"]);
    }
}

#[test]
fn an_unusable_jar_is_refused() {
    let program = Program::compile(ECHO);
    let run = || program.run(["-jar", "app.jar"]);
    assert_refused(&run(), &["Unable to access jarfile app.jar", "path"]);
    pack(&program, &[]);
    assert_refused(&run(), &["no main manifest attribute", "Main-Class"]);
    fs::write(program.folder().join("app.jar"), "PK, but no more").unwrap();
    assert_refused(&run(), &["Invalid or corrupt jarfile app.jar", "build it again"]);
}

#[test]
fn each_form_of_main_runs_where_the_jdk_allows_it() {
    let source = r#"
        public class Main { void main() { System.out.println("instance"); } }
        class Bare { static void main() { System.out.println("bare"); } }
        class Heir extends Parent {}
        class Parent { void main(String[] args) { System.out.println(getClass() + " " + args[0]); } }"#;
    let program = Program::compile(source);
    for class in ["Main", "Bare", "Heir"] {
        let arguments = ["--enable-preview", class, "argument"];
        let (ours, reference) = (program.run(arguments), program.run_reference(arguments));
        assert_eq!(ours.status == Status::SUCCESS, jdk().feature_version() >= 21, "{ours:?}");
        assert_eq!((ours.status, ours.stdout), (reference.status, reference.stdout));
    }
}
