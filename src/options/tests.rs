use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use tempfile::TempDir;

use super::declaration::Form;
use super::*;
use cortado_classlib::assertions::{AssertionRule, AssertionScope};

fn request_in(environment: &Environment, line: &str) -> Result<Request, OptionError> {
    parse(line.split_whitespace().map(OsString::from), environment, |_| {})
}

fn launched(request: Result<Request, OptionError>) -> Options {
    match request {
        Ok(Request::Launch(options)) => *options,
        other => panic!("nothing is launched: {other:?}"),
    }
}

fn options(line: &str) -> Options {
    launched(request_in(&Environment::default(), line))
}

fn property<'a>(options: &'a Options, key: &str) -> Option<&'a str> {
    options.properties.iter().find(|(name, _)| name == key).and_then(|(_, value)| value.to_str())
}

fn program(kind: ProgramKind, name: &str, arguments: &[&str]) -> Option<Program> {
    Some(Program { kind, name: name.into(), arguments: arguments.iter().map(OsString::from).collect() })
}

#[test]
fn what_follows_the_main_class_is_the_programs() {
    let options = options("-cp a:b -Dx=1=2 -Dy Main -Xint @file --help");
    assert_eq!(options.program, program(ProgramKind::Class, "Main", &["-Xint", "@file", "--help"]));
    assert_eq!(options.compilation.mode, Mode::Mixed);
    assert_eq!(options.vm_arguments, ["-Dx=1=2", "-Dy"]);
    assert_eq!((property(&options, "x"), property(&options, "y")), (Some("1=2"), Some("")));
    assert_eq!(property(&options, "sun.java.command"), Some("Main -Xint @file --help"));
}

#[test]
fn the_last_class_path_wins_and_a_jar_overrides_it() {
    let environment = Environment { classpath: Some("variable".into()), ..Environment::default() };
    for (line, path) in [
        ("Main", "variable"),
        ("-classpath a --class-path b Main", "b"),
        ("--class-path=a Main", "a"),
        ("-cp a -Djava.class.path=b Main", "b"),
        ("-jar -cp a app.jar", "app.jar"),
    ] {
        assert_eq!(property(&launched(request_in(&environment, line)), "java.class.path"), Some(path), "{line}");
    }
}

#[test]
fn a_wildcard_stands_for_the_jars_of_a_folder() {
    let folder = TempDir::new().unwrap();
    for name in ["a.jar", "b.zip"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let lib = folder.path().display();
    let options = options(&format!("-cp x:{lib}/*::{lib}/a*:{lib}/none/* Main"));
    assert_eq!(property(&options, "java.class.path"), Some(&*format!("x:{lib}/a.jar::{lib}/a*:{lib}/none/*")));
}

#[test]
fn module_options_become_properties() {
    let options = options("-p mods --add-opens a/b=c --add-opens=d/e=f -Djdk.module.addopens.0=x -m app/p.Main 1");
    assert_eq!(options.program, program(ProgramKind::Module, "app/p.Main", &["1"]));
    assert_eq!(options.vm_arguments[..3], ["--module-path=mods", "--add-opens=a/b=c", "--add-opens=d/e=f"]);
    for (key, value) in [("path", "mods"), ("addopens.0", "a/b=c"), ("addopens.1", "d/e=f"), ("main", "app")] {
        assert_eq!(property(&options, &format!("jdk.module.{key}")), Some(value));
    }
}

#[test]
fn a_source_file_must_exist_unless_a_version_is_given() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("Prog.java").display().to_string();
    assert_eq!(options(&file).program, program(ProgramKind::Class, &file, &[]));
    fs::write(&file, "").unwrap();
    assert_eq!(options(&file).program, program(ProgramKind::Source, &file, &[]));

    let script = options("--source 17 script 1");
    assert_eq!(script.program, program(ProgramKind::Source, "script", &["1"]));
    assert_eq!(script.vm_arguments, ["-Djdk.internal.javac.source=17", "--add-modules=ALL-DEFAULT"]);
}

#[test]
fn argument_files_are_read_up_to_the_main_class() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("args").display().to_string();
    fs::write(&file, "-Dx='a b' # note\r\nMain @one").unwrap();
    let read = options(&format!("@{file} @two"));
    assert_eq!(property(&read, "x"), Some("a b"));
    assert_eq!(read.program, program(ProgramKind::Class, "Main", &["@one", "@two"]));
    assert_eq!(options("@@Main").program, program(ProgramKind::Class, "@Main", &[]));
    assert_eq!(options("--disable-@files @Main").program, program(ProgramKind::Class, "@Main", &[]));
}

#[test]
fn variables_surround_the_command_line() {
    let environment = Environment {
        classpath: None,
        java_tool_options: Some("-Dx=1".into()),
        jdk_java_options: Some("-Dx=2 -cp lib".into()),
        underscore_java_options: Some("-Dx=4".into()),
    };
    let mut notes = Vec::new();
    let options = launched(parse(["-Dx=3".into(), "Main".into()], &environment, |note| notes.push(note.to_owned())));
    assert_eq!(options.vm_arguments, ["-Dx=1", "-Dx=2", "-Dx=3", "-Dx=4"]);
    assert_eq!((property(&options, "x"), property(&options, "java.class.path")), (Some("4"), Some("lib")));
    assert_eq!(notes[..2], ["NOTE: Picked up JDK_JAVA_OPTIONS: -Dx=2 -cp lib", "Picked up JAVA_TOOL_OPTIONS: -Dx=1"]);
}

#[test]
fn variables_cannot_name_the_program() {
    for value in ["Main", "-jar", "--version"] {
        let environment = Environment { jdk_java_options: Some(value.into()), ..Environment::default() };
        assert!(matches!(request_in(&environment, "Main"), Err(OptionError::NotInEnvironment { .. })), "{value}");
    }
}

#[test]
fn bytes_that_are_not_utf8_pass_through() {
    let arguments = [&b"-Dx=\xFF"[..], b"Main", b"\xFE"].map(|bytes| OsStr::from_bytes(bytes).to_owned());
    let options = launched(parse(arguments, &Environment::default(), |_| {}));
    assert!(options.properties.iter().any(|(key, value)| key == "x" && value.as_bytes() == b"\xFF"));
    assert_eq!(options.program.unwrap().arguments[0].as_bytes(), b"\xFE");
}

#[test]
fn sizes_have_units() {
    let memory = options("-Xmx2G -Xms0 -Xmn0x1000 -XX:ThreadStackSize=512 Main").memory;
    let expected =
        Memory { max_heap: Some(2 << 30), nursery: Some(4096), thread_stack: Some(512 << 10), ..Memory::default() };
    assert_eq!(memory, expected);
}

#[test]
fn assertion_rules_keep_their_order() {
    let rules = [(AssertionScope::Package("app".into()), false), (AssertionScope::Class("app.Main".into()), true)];
    let rules = rules.map(|(scope, enabled)| AssertionRule { scope, enabled }).into();
    let expected = Assertions { user_default: true, system_default: true, rules };
    assert_eq!(options("-ea -esa -da:app... -enableassertions:app.Main Main").assertions, expected);
}

#[test]
fn modes_tiers_and_logs() {
    let baseline = options("-Xint -Xcomp -Xbatch -XX:TieredStopAtLevel=1 -Xlog:jit,gc*=info -verbose Main");
    assert_eq!(baseline.compilation, Compilation { mode: Mode::Compiled, batch: true, baseline_only: true });
    assert_eq!(baseline.log, Log { jit: true, class: true, link: false, gc: true });
    assert_eq!(options("-XX:TieredStopAtLevel=0 -Xmixed Main").compilation.mode, Mode::Interpreted);
    assert_eq!(options("-Xlog -Xlog:disable Main").log, Log::default());
    assert_eq!(options("-XX:DisablePass=a,b -XX:DisablePass=c Main").debugging.jit.disabled_passes, ["a", "b", "c"]);
}

#[test]
fn version_and_help_end_the_command_line() {
    let version = options("--version -nonsense Main");
    assert_eq!((version.program, version.show_version), (None, Some(Stream::Stdout)));
    assert_eq!(request_in(&Environment::default(), "-h Main").unwrap(), Request::Help(Stream::Stderr));
    assert_eq!(request_in(&Environment::default(), "-Xint").unwrap(), Request::Usage);
}

#[test]
fn tuning_flags_pass_and_unknown_ones_can_be_excused() {
    let tuned = options("-server -XX:+UseG1GC -Xshare:auto -XX:Odd -XX:+IgnoreUnrecognizedVMOptions Main");
    assert_eq!(tuned.vm_arguments.len(), 4);
}

#[test]
fn the_flags_of_server_scripts_pass_with_a_warning_for_what_is_not_done() {
    let line = "-Xlog:safepoint,os+thread=off -verbose:jni -Xloggc:gc.log -XX:OnOutOfMemoryError=restart Main";
    let mut notes = Vec::new();
    let request = parse(line.split(' ').map(OsString::from), &Environment::default(), |it| notes.push(it.to_owned()));
    assert_eq!(launched(request).log, Log { gc: true, ..Log::default() });
    assert!(matches!(&notes[..], [log, command] if log.contains("gc.log") && command.contains("restart")), "{notes:?}");
}

#[test]
fn mistakes_are_explained() {
    for (line, part) in [
        ("-XX:+UseG1Gc Main", "Did you mean -XX:+UseG1GC?"),
        ("-XX:VerifyIR Main", "Did you mean -XX:+VerifyIR?"),
        ("--classpath x Main", "Did you mean --class-path PATH?"),
        ("-frobnicate", "--help lists"),
        ("-cp", "-cp requires class path specification: write -cp PATH"),
        ("--add-opens= Main", "--add-opens requires modules"),
        ("-jar", "-jar FILE"),
        ("-Xmx1x Main", "a size such as"),
        ("-Xmx99999999999t Main", "a size such as"),
        ("-Xmx1k Main", "at least 2m"),
        ("-Xss1 Main", "a stack of"),
        ("-Xms2g -Xmx1g Main", "raise -Xmx"),
        ("-Djava.ext.dirs=lib Main", "since JDK 9"),
        ("-Xlog:jat Main", "jit, class"),
        ("--source 17 -jar a.jar", "cannot be combined"),
        ("@/no/such/file", "could not open"),
        ("-XX:+IgnoreUnrecognizedVMOptions -javaagent:a.jar Main", "JVMTI and agents"),
        ("-Djava.security.manager Main", "the Security Manager"),
    ] {
        let message = request_in(&Environment::default(), line).unwrap_err().to_string();
        assert!(message.contains(part), "{line}: {message}");
    }
}

#[test]
fn each_spelling_is_in_the_help_and_reaches_its_own_row() {
    let text = help();
    assert!(text.lines().all(|line| line.len() <= 100), "{text}");
    let rows = || table::SECTIONS.iter().flat_map(|section| section.options);
    for row in rows() {
        for name in row.names() {
            assert!(!name.is_empty() && text.contains(name), "{name}");
            let argument = if let Form::Toggle(_) = row.form { format!("-XX:+{name}") } else { name.into() };
            assert_eq!(rows().find(|other| other.matches(argument.as_ref()).is_some()).unwrap().names, row.names);
        }
    }
}

#[test]
fn compile_commands_are_echoed_until_one_is_quiet() {
    let commands = ["blackhole,a/B.c", "quiet", "inline,a/B.d"].map(|command| format!("-XX:CompileCommand={command}"));
    let line = commands.into_iter().chain(["Main".into()]).map(OsString::from);
    let mut notes = Vec::new();
    let options = launched(parse(line, &Environment::default(), |note| notes.push(note.to_owned())));
    assert_eq!(options.compile_commands.len(), 2);
    assert_eq!(notes, ["CompileCommand: blackhole,a/B.c"]);
}

#[test]
fn an_options_file_is_read_in_place_and_does_not_nest() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("options");
    let option = format!("-XX:VMOptionsFile={}", file.display());
    let request = || request_in(&Environment::default(), &format!("-Da=1 {option} -Dc=3 Main"));
    assert!(matches!(request(), Err(OptionError::OptionsFile { .. })));
    fs::write(&file, "-Db='x y'\r\n-Xint\n").unwrap();
    assert_eq!(launched(request()).vm_arguments, ["-Da=1", "-Db=x y", "-Xint", "-Dc=3"]);
    fs::write(&file, &option).unwrap();
    assert!(matches!(request(), Err(OptionError::NotInEnvironment { .. })));
}

#[test]
fn a_removed_property_may_be_set_only_to_nothing() {
    for key in ["java.endorsed.dirs", "java.ext.dirs"] {
        assert_eq!(property(&options(&format!("-D{key}= Main")), key), Some(""));
        let request = request_in(&Environment::default(), &format!("-D{key}=lib Main"));
        assert!(matches!(request, Err(OptionError::Removed { .. })));
    }
}
