//! Stack traces. A `Throwable` keeps its trace as a `long[]` of [`Site`]s, and only a program that looks at the trace
//! pays for `StackTraceElement`s. If any of the classes could be unloaded, it keeps an `Object[]` of that and their keepers.

use std::fmt;
use std::sync::OnceLock;

use cortado_runtime::class::Hints;
use cortado_runtime::stack::JavaFrame;
use cortado_runtime::{AccessFlags, FieldRef, Local, MethodRef, Result, Thread, vm};
use smallvec::SmallVec;

use super::natives;
use crate::fields::{NamedFields, field};
use crate::library;
use crate::reflect::class::name_of;

const USUAL_MAX_DEPTH: usize = 1024;
/// What `StackTraceElement.lineNumber` holds when there is no line.
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

/// A position in a method's bytecode.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub method: MethodRef,
    pub offset: u16,
}

impl Site {
    pub fn of(frame: JavaFrame) -> Self {
        Self { method: frame.method, offset: frame.bytecode_offset().unwrap_or(0) }
    }

    fn pack(self) -> i64 {
        i64::from(self.method.address()) << 32 | i64::from(self.offset)
    }

    fn unpack(bits: i64) -> Option<Self> {
        // SAFETY: only `pack` fills a backtrace, which keeps its classes loaded.
        unsafe { MethodRef::from_address((bits >> 32) as u32) }.map(|method| Self { method, offset: bits as u16 })
    }

    pub fn line(self) -> i32 {
        match self.method.access.contains(AccessFlags::NATIVE) {
            true => NATIVE_LINE,
            false => self.method.line_number(self.offset).map_or(UNKNOWN_LINE, i32::from),
        }
    }

    /// Fills in a `StackTraceElement`.
    pub fn describe(self, thread: &Thread, element: Local) -> Result<()> {
        static FIELDS: OnceLock<([FieldRef; 4], [FieldRef; 4])> = OnceLock::new();
        let (texts, [class_name, mirror_field, loader_name, line]) = FIELDS.get_or_init(|| {
            let fields = |names: [&str; 4]| names.map(|name| field(element.class(), name));
            let others = fields(["declaringClass", "declaringClassObject", "classLoaderName", "lineNumber"]);
            (fields(["methodName", "fileName", "moduleName", "moduleVersion"]), others)
        });
        thread.scope(|| {
            let (class, mirror) = (self.method.class, self.method.class.mirror(thread)?);
            let version = class.module.details().and_then(|details| details.version.as_deref());
            let values = [Some(self.method.name()), class.defined().file.source_file(), class.module.name(), version];
            for (field, text) in texts.iter().zip(values) {
                field.of(element).set(text.map(|text| thread.intern_text(text)).transpose()?);
            }
            if let Some(loader) = class.loader.object(thread) {
                loader_name.of(element).set(loader.field("name").get(thread));
            }
            class_name.of(element).set(name_of(thread, mirror)?);
            mirror_field.of(element).set(mirror);
            line.of(element).set(self.line());
            Ok(())
        })
    }
}

/// As a line of a stack trace.
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.method.class, self.method.name())?;
        match (self.line(), self.method.class.defined().file.source_file()) {
            (NATIVE_LINE, _) => f.write_str("(Native Method)"),
            (_, None) => f.write_str("(Unknown Source)"),
            (UNKNOWN_LINE, Some(file)) => write!(f, "({file})"),
            (line, Some(file)) => write!(f, "({file}:{line})"),
        }
    }
}

pub(crate) fn is_hidden(frame: &JavaFrame) -> bool {
    frame.method.hints().contains(Hints::HIDDEN) && !library().settings.tuning.shows_hidden_frames
}

fn max_depth() -> usize {
    library().settings.tuning.max_trace_depth.unwrap_or(USUAL_MAX_DEPTH)
}

/// The stack trace of a thread that is stopped. Its classes stay loaded until the current scope ends.
pub(crate) fn visible_sites(thread: &Thread, other: &Thread) -> impl Iterator<Item = Site> {
    let sites = other.java_frames().filter(|frame| !is_hidden(frame)).map(Site::of);
    sites.inspect(|site| _ = site.method.class.keeper(thread))
}

/// The stack traces of some `Thread` objects, all at one moment. A thread that is not alive has an empty one.
fn of_threads(thread: &Thread, objects: &[impl Into<Option<Local>> + Copy]) -> Vec<Vec<Site>> {
    thread.stop_world(|all| {
        let trace = |object: Option<Local>| {
            let found = all.iter().find(|other| object.is_some() && thread.scope(|| thread.object_of(other) == object));
            found.into_iter().flat_map(|other| visible_sites(thread, other)).take(max_depth()).collect()
        };
        objects.iter().map(|&object| trace(object.into())).collect()
    })
}

/// A `StackTraceElement[]`.
pub(crate) fn new_elements(thread: &Thread, sites: &[Site]) -> Result<Local> {
    let class = thread.boot_class("java/lang/StackTraceElement")?;
    thread.initialize(class)?;
    let new = |site: &Site| thread.new_instance(class).and_then(|new| site.describe(thread, new).map(|()| new));
    thread.new_reference_array(class, &sites.iter().map(new).collect::<Result<Vec<_>>>()?)
}

struct Fields {
    backtrace: FieldRef,
    depth: FieldRef,
}

fn fields() -> &'static Fields {
    static FIELDS: OnceLock<Fields> = OnceLock::new();
    let field = |name| field(vm().known().throwable, name);
    FIELDS.get_or_init(|| Fields { backtrace: field("backtrace"), depth: field("depth") })
}

pub(crate) fn of_exception(thread: &Thread, exception: Local) -> Option<Local> {
    fields().backtrace.of(exception).get(thread).reference()
}

/// A backtrace starts with an empty entry if the frame that threw is a hidden one.
fn recorded(thread: &Thread, backtrace: Option<Local>) -> Vec<Option<Site>> {
    let unpack = |bits: &mut [i64]| bits.iter().copied().map(Site::unpack).collect();
    let sites = backtrace.and_then(|backtrace| match backtrace.class().hub().is_reference_array() {
        true => backtrace.references(thread).next()?,
        false => Some(backtrace),
    });
    sites.map_or_else(Vec::new, |sites| sites.with_elements(thread, unpack))
}

fn record(thread: &Thread, sites: &[i64]) -> Result<Local> {
    let mut parts: SmallVec<[Local; 4]> = SmallVec::from_elem(thread.new_primitive_array(sites)?, 1);
    for keeper in sites.iter().filter_map(|&site| Site::unpack(site)?.method.class.keeper(thread)) {
        if !parts.contains(&keeper) {
            parts.push(keeper);
        }
    }
    if parts.len() == 1 { Ok(parts[0]) } else { thread.new_reference_array(vm().known().object, &parts) }
}

/// Where an exception was made, unless that is hidden.
pub(crate) fn origin(thread: &Thread, exception: Local) -> Option<Site> {
    *recorded(thread, of_exception(thread, exception)).first()?
}

/// Fills in an array of `StackTraceElement`s.
pub(crate) fn describe_all(thread: &Thread, backtrace: Option<Local>, elements: Local) -> Result<()> {
    let mut pairs = recorded(thread, backtrace).into_iter().flatten().zip(elements.references(thread));
    pairs.try_for_each(|(site, element)| site.describe(thread, thread.non_null(element)?))
}

natives! {
    "java/lang/Throwable" {
        fn fillInStackTrace(thread, this: Local) -> Result<Local> {
            if library().settings.tuning.omits_traces {
                return Ok(this);
            }
            let is_own = |frame: &JavaFrame, name| this.is_instance_of(frame.method.class) && frame.method.name() == name;
            let frames = thread.java_frames().skip_while(|frame| is_own(frame, "fillInStackTrace"));
            let mut frames = frames.skip_while(|frame| is_own(frame, "<init>")).peekable();
            let mut backtrace: SmallVec<[i64; 32]> = frames.next_if(is_hidden).map(|_| 0).into_iter().collect();
            let start = backtrace.len();
            backtrace.extend(frames.filter(|frame| !is_hidden(frame)).take(max_depth()).map(|frame| Site::of(frame).pack()));
            // With no room for its trace, the exception still matters more than the lack of memory.
            match record(thread, &backtrace) {
                Ok(array) => {
                    fields().backtrace.of(this).set(array);
                    fields().depth.of(this).set((backtrace.len() - start) as i32);
                }
                Err(thrown) => _ = thread.catch(thrown),
            }
            Ok(this)
        }
    }

    "java/lang/Thread" {
        fn getStackTrace0(thread, this: Local) -> Result<Local> {
            new_elements(thread, &of_threads(thread, &[this]).concat())
        }

        fn dumpThreads(thread, wanted: Local) -> Result<Local> {
            let traces = of_threads(thread, &wanted.references(thread).collect::<Vec<_>>());
            let arrays = traces.iter().map(|trace| new_elements(thread, trace)).collect::<Result<Vec<_>>>()?;
            thread.new_reference_array(thread.boot_class("[Ljava/lang/StackTraceElement;")?, &arrays)
        }
    }
}
