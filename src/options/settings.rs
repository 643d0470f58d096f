//! The state that options act on while a command line is read, and the syntax of their values.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;

use cortado_classlib::boot_path;
use cortado_classlib::reports::VersionLine;

use super::{CompileCommand, Log, Mode, Options, ProgramKind, Report, Stream, class_path};

const STACK_SIZES: std::ops::RangeInclusive<usize> = 64 << 10..=1 << 30;

/// The properties through which module options reach the JDK, after `jdk.module.`. A `-D` may not set them.
const MODULE_PROPERTIES: [&str; 9] = [
    "addexports",
    "addmods",
    "addopens",
    "addreads",
    "enable.native.access",
    "limitmods",
    "patch",
    "path",
    "upgrade.path",
];

/// Tags of HotSpot's log that start-up scripts commonly select, and that Cortado has no events for.
const SILENT_TAGS: &str = "age aot async biasedlocking cds codecache compilation deoptimization ergo exceptions heap \
                           jfr jni jvmti library metaspace module monitorinflation nmt os pagesize phases redefine ref \
                           safepoint startuptime stringdedup stringtable thread tlab verification vmthread";

/// Why an option's value is not taken.
pub enum Refusal {
    /// It is not of the form described.
    Expected(&'static str),
    /// It needs the feature named.
    Unsupported(&'static str),
    /// No supported JDK has it any more.
    Removed,
}

pub type Outcome<T = ()> = Result<T, Refusal>;

/// An option that ends the launcher's part of the command line.
pub enum Ending {
    Help(Stream),
    /// Start the VM only to print the version or a report.
    Report,
    Program(ProgramKind, OsString),
}

#[derive(Default)]
pub struct Settings {
    pub options: Options,
    pub ending: Option<Ending>,
    pub jar: bool,
    /// A report on modules takes the place of the program, but options may follow it.
    pub runs_no_program: bool,
    pub source_version: Option<OsString>,
    pub argument_files_disabled: bool,
    /// A file whose options are to be read before the next argument.
    pub options_file: Option<OsString>,
    pub ignore_unrecognized: bool,
    /// `-XX:TieredStopAtLevel=0`, which holds whichever mode is given later.
    pub never_compile: bool,
    /// The compile commands that were taken before any `quiet`. JMH uses a blackhole only if the VM echoes it.
    pub echoed_commands: Vec<String>,
    quiet_commands: bool,
    pub warnings: Vec<String>,
}

impl Settings {
    pub fn print_version(&mut self, stream: Stream) {
        self.options.show_version = Some(stream);
        self.ending = Some(Ending::Report);
    }

    pub fn print_version_line(&mut self, line: VersionLine) {
        self.options.reports.push(Report::Version(line));
        self.ending = Some(Ending::Report);
    }

    pub fn print_report(&mut self, report: Report) -> Outcome {
        self.options.reports.push(report);
        self.runs_no_program = true;
        Ok(())
    }

    pub fn validate_modules(&mut self) {
        self.put_property("jdk.module.validation".as_ref(), "true".as_ref());
        self.runs_no_program = true;
    }

    pub fn append_to_boot_path(&mut self, path: &OsStr) -> Outcome {
        let earlier = self.options.properties.iter().filter(|(key, _)| key == boot_path::APPENDED);
        let paths: Vec<&OsStr> = earlier.map(|(_, value)| value.as_os_str()).chain([path]).collect();
        self.set_property(boot_path::APPENDED, paths.join(OsStr::new(":")))
    }

    /// A command that cannot be followed only costs speed, so it is no error, and neither is an unreadable file.
    pub fn add_compile_commands(&mut self, lines: &str) -> Outcome {
        for line in lines.lines() {
            match CompileCommand::parse(line) {
                Ok(Some(command)) => {
                    self.options.compile_commands.push(command);
                    self.echoed_commands.extend((!self.quiet_commands).then(|| line.trim().into()));
                }
                Ok(None) => self.quiet_commands |= line.trim().eq_ignore_ascii_case("quiet"),
                Err(error) => self.warnings.push(format!("ignoring the compile command '{line}': {error}")),
            }
        }
        Ok(())
    }

    pub fn read_compile_commands(&mut self, path: &OsStr) -> Outcome {
        let lines = fs::read_to_string(path).unwrap_or_else(|cause| {
            self.warnings.push(format!("cannot read the compile commands in {}: {cause}", path.display()));
            String::new()
        });
        self.add_compile_commands(&lines)
    }

    /// A command that HotSpot would run after a failure. Whoever counts on it should know that it will not be run.
    pub fn ignore_command(&mut self, command: &OsStr) -> Outcome {
        self.warnings.push(format!("Cortado will not run '{}' after a failure", command.display()));
        Ok(())
    }

    pub fn set_property(&mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Outcome {
        self.put_property(key.as_ref(), value.as_ref());
        Ok(())
    }

    pub fn put_property(&mut self, key: &OsStr, value: &OsStr) {
        let properties = &mut self.options.properties;
        match properties.iter_mut().find(|(known, _)| known == key) {
            Some((_, old)) => *old = value.into(),
            None => properties.push((key.into(), value.into())),
        }
    }

    /// Adds `prefix.0`, then `prefix.1` and so on, which is how the JDK reads an option that may be repeated.
    pub fn add_numbered_property(&mut self, prefix: &str, value: &OsStr) -> Outcome {
        let in_series = |key: &OsStr| key.as_bytes().starts_with(prefix.as_bytes());
        let number = self.options.properties.iter().filter(|(key, _)| in_series(key)).count();
        self.set_property(format!("{prefix}.{number}"), value)
    }

    /// `-Dkey=value`, where the value may be left out.
    pub fn define(&mut self, definition: &OsStr) -> Outcome {
        let mut parts = definition.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        let (key, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        if key == "java.security.manager" && value != "allow" && value != "disallow" {
            return Err(Refusal::Unsupported("the Security Manager"));
        }
        let is_removed = key == "java.endorsed.dirs" || key == "java.ext.dirs";
        if is_removed && value.as_bytes().iter().any(|&byte| byte != b'"') {
            return Err(Refusal::Removed);
        }
        let module_property = key.to_str().and_then(|key| key.strip_prefix("jdk.module."));
        let unnumbered = module_property.map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
        if unnumbered.is_some_and(|name| MODULE_PROPERTIES.contains(&name)) {
            self.warnings.push(format!("ignoring -D{}: only the module options set it", key.display()));
            return Ok(());
        }
        self.set_property(key, value)
    }

    pub fn set_class_path(&mut self, path: &OsStr) {
        self.put_property("java.class.path".as_ref(), &class_path::expand_wildcards(path));
    }

    pub fn set_main_module(&mut self, name: &OsStr) -> Outcome {
        self.ending = Some(Ending::Program(ProgramKind::Module, name.into()));
        let module = name.as_bytes().split(|&byte| byte == b'/').next().unwrap_or_default();
        self.set_property("jdk.module.main", OsStr::from_bytes(module))
    }

    pub fn set_assertions(&mut self, scope: &OsStr, enabled: bool) -> Outcome {
        self.options.assertions.set(text(scope)?, enabled);
        Ok(())
    }

    pub fn set_finalization(&mut self, mode: &OsStr) -> Outcome {
        self.options.tuning.omits_finalization = match text(mode)? {
            "enabled" => false,
            "disabled" => true,
            _ => return Err(Refusal::Expected("enabled or disabled")),
        };
        Ok(())
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.options.compilation.mode = mode;
    }

    pub fn stop_at_level(&mut self, level: &OsStr) -> Outcome {
        let level = count(level).ok().filter(|&level| level <= 4).ok_or(Refusal::Expected("a level from 0 to 4"))?;
        self.never_compile = level == 0;
        self.options.compilation.baseline_only = level < 4;
        Ok(())
    }

    /// `-Xlog:topics`. HotSpot's longer forms, such as `gc*=info:stdout` and `class+load`, select by their first tag.
    pub fn log(&mut self, selection: &OsStr) -> Outcome {
        let mut fields = text(selection)?.split(':');
        let (selectors, output) = (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
        if !matches!(output, "" | "stderr") {
            self.warnings.push(format!("-Xlog writes to stderr, not to {output}"));
        }
        let log = &mut self.options.log;
        for selector in selectors.split(',') {
            let on = selector != "disable" && !selector.ends_with("=off");
            match selector.split(['+', '*', '=']).next().unwrap_or_default() {
                "jit" => log.jit = on,
                "class" => log.class = on,
                "link" => log.link = on,
                "gc" => log.gc = on,
                // A threshold of warnings or errors asks for no events.
                "all" if selector.ends_with("=warning") || selector.ends_with("=error") => *log = Log::default(),
                "" | "all" | "disable" => *log = Log { jit: on, class: on, link: on, gc: on },
                tag if SILENT_TAGS.split(' ').any(|silent| silent == tag) => {}
                _ => return Err(Refusal::Expected("jit, class, link, gc or all, separated by commas")),
            }
        }
        Ok(())
    }

    pub fn verbose(&mut self, topic: &OsStr) -> Outcome {
        match text(topic)? {
            "" | "class" => self.options.log.class = true,
            "gc" => self.options.log.gc = true,
            "jni" | "module" => {}
            _ => return Err(Refusal::Expected("-verbose:class or -verbose:gc")),
        }
        Ok(())
    }
}

/// Stores a value that parsed.
pub fn store<T>(field: &mut Option<T>, value: Outcome<impl Into<T>>) -> Outcome {
    *field = Some(value?.into());
    Ok(())
}

pub fn text(value: &OsStr) -> Outcome<&str> {
    value.to_str().ok_or(Refusal::Expected("UTF-8 text"))
}

pub fn count(value: &OsStr) -> Outcome<usize> {
    text(value)?.parse().map_err(|_| Refusal::Expected("a whole number"))
}

pub fn percentage(value: &OsStr) -> Outcome<f64> {
    let number = text(value)?.parse().ok().filter(|number| (0.0..=100.0).contains(number));
    number.ok_or(Refusal::Expected("a percentage from 0 to 100"))
}

/// A number of bytes, in decimal or hexadecimal, with an optional k, m, g or t.
pub fn size(value: &OsStr) -> Outcome<usize> {
    let value = text(value)?.to_ascii_lowercase();
    let mut units = ['k', 'm', 'g', 't'].into_iter().zip([10, 20, 30, 40]);
    let (digits, shift) =
        units.find_map(|(unit, shift)| Some((value.strip_suffix(unit)?, shift))).unwrap_or((&value, 0));
    let number = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| usize::from_str_radix(hex, 16));
    number.ok().and_then(|number| number.checked_mul(1 << shift)).ok_or(Refusal::Expected("a size such as 512m or 4g"))
}

pub fn heap_limit(value: &OsStr) -> Outcome<usize> {
    Some(size(value)?)
        .filter(|&bytes| bytes >= cortado_runtime::heap::MIN_SIZE)
        .ok_or(Refusal::Expected("a heap of at least 2m"))
}

/// A size where zero asks for the default.
pub fn optional_size(value: &OsStr) -> Outcome<Option<usize>> {
    Ok(Some(size(value)?).filter(|&bytes| bytes != 0))
}

/// A stack's size in multiples of `unit` bytes.
pub fn stack_size(value: &OsStr, unit: usize) -> Outcome<Option<usize>> {
    match optional_size(value)?.map(|units| units.saturating_mul(unit)) {
        Some(bytes) if !STACK_SIZES.contains(&bytes) => Err(Refusal::Expected("a stack of 64k to 1g")),
        bytes => Ok(bytes),
    }
}
