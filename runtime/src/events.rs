//! The one stream of events that feeds logs, reports and tests. A topic that is off costs one test of a bit.

use std::fmt::{self, Display};
use std::time::Duration;

use crate::link::Entry;
use crate::stack::Tier;
use crate::{Assumption, ClassRef, MethodRef, PoolIndex, Thread};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Topics: u8 {
        const CLASS = 1;
        const LINK = 2;
        const JIT = 4;
        const GC = 8;
        /// The topics that tell of loaded classes.
        const LOADS = Self::CLASS.bits() | Self::LINK.bits();
    }
}

/// A place in a method, by bytecode offset.
#[derive(Clone, Copy)]
pub struct Location {
    pub method: MethodRef,
    pub offset: u16,
}

/// The subject of one compilation.
#[derive(Clone, Copy)]
pub struct Unit {
    pub method: MethodRef,
    pub tier: Tier,
    /// For on-stack replacement, the bytecode offset of the loop.
    pub osr: Option<u16>,
    /// Whether it is optimised code that inlines little, and is to be replaced if it stays busy.
    pub is_provisional: bool,
}

pub enum Event<'a> {
    Loaded { class: ClassRef },
    Unloaded { class: ClassRef },
    Linked { class: ClassRef },
    Initialized { class: ClassRef },
    LinkFailed { class: ClassRef },
    InitializationFailed { class: ClassRef },
    Resolved { class: ClassRef, index: PoolIndex, entry: &'a Entry },
    Compiled { unit: Unit, code_size: usize, unresolved_sites: usize, time: Duration },
    CompileFailed { unit: Unit, reason: &'a dyn Display },
    EnteredLoop { unit: Unit },
    SitePatched { at: Location, subject: &'a dyn Display },
    Deoptimized { unit: Unit, at: Location, reason: &'a dyn Display },
    Invalidated { unit: Unit, ended: Assumption },
    Collected { full: bool, before: usize, after: usize, moved_from_compiled_frames: usize, time: Duration },
}

type Listener = Box<dyn Fn(&Event) + Send + Sync>;

#[derive(Default)]
pub struct Events {
    topics: Topics,
    listeners: Vec<(Topics, Listener)>,
}

impl Events {
    /// A listener runs on the thread that the event happened on, perhaps during a collection: it must not run Java.
    pub fn subscribe(&mut self, topics: Topics, listener: impl Fn(&Event) + Send + Sync + 'static) {
        self.topics |= topics;
        self.listeners.push((topics, Box::new(listener)));
    }

    #[inline]
    pub fn wants(&self, topics: Topics) -> bool {
        self.topics.intersects(topics)
    }

    #[inline]
    pub fn emit(&self, event: Event) {
        if self.wants(event.topic()) {
            self.deliver(&event);
        }
    }

    #[cold]
    fn deliver(&self, event: &Event) {
        for (_, listener) in self.listeners.iter().filter(|(topics, _)| topics.intersects(event.topic())) {
            listener(event);
        }
    }
}

impl Event<'_> {
    #[inline]
    pub fn topic(&self) -> Topics {
        match self {
            Self::Loaded { .. } | Self::Unloaded { .. } => Topics::LOADS,
            Self::Linked { .. }
            | Self::LinkFailed { .. }
            | Self::Initialized { .. }
            | Self::InitializationFailed { .. }
            | Self::Resolved { .. } => Topics::LINK,
            Self::Compiled { .. }
            | Self::CompileFailed { .. }
            | Self::EnteredLoop { .. }
            | Self::SitePatched { .. }
            | Self::Deoptimized { .. }
            | Self::Invalidated { .. } => Topics::JIT,
            Self::Collected { .. } => Topics::GC,
        }
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} @{}", self.method, self.offset)
    }
}

impl Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.tier, self.method)?;
        self.osr.map_or(Ok(()), |offset| write!(f, " osr@{offset}"))?;
        f.write_str(if self.is_provisional { " provisional" } else { "" })
    }
}

/// Ends a line with the instruction that the current thread is working for.
struct Cause;

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(at) = Thread::try_with_current(Thread::cause).flatten() else { return f.write_str(", for the VM") };
        match at.instruction() {
            Some(instruction) => write!(f, ", for {instruction} at {at}"),
            None => write!(f, ", for {}", at.method),
        }
    }
}

/// One line of a log. It must be made on the thread that the event happened on.
impl Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Loaded { class } => write!(f, "[class] loaded {class} by {}{Cause}", class.loader),
            Self::Linked { class } => write!(f, "[link] linked {class}{Cause}"),
            Self::LinkFailed { class } => write!(f, "[link] failed to link {class}{Cause}"),
            Self::Initialized { class } => write!(f, "[link] initialized {class}{Cause}"),
            Self::InitializationFailed { class } => write!(f, "[link] failed to initialize {class}{Cause}"),
            Self::Resolved { class, index, entry } => write!(f, "[link] resolved {class} {index} to {entry}{Cause}"),
            Self::Compiled { unit, code_size, unresolved_sites, time } => {
                write!(f, "[jit] compiled {unit}: {code_size} bytes, {unresolved_sites} unresolved, {time:.2?}")
            }
            Self::CompileFailed { unit, reason } => write!(f, "[jit] failed {unit}: {reason}"),
            Self::EnteredLoop { unit } => write!(f, "[jit] entered {unit}"),
            Self::SitePatched { at, subject } => write!(f, "[jit] patched {at}: {subject}"),
            Self::Deoptimized { unit, at, reason } => write!(f, "[jit] deoptimized {unit}: {reason} at {at}"),
            Self::Invalidated { unit, ended } => write!(f, "[jit] invalidated {unit}: {ended}"),
            Self::Unloaded { class } => write!(f, "[class] unloaded {class} of loader {}", class.loader),
            Self::Collected { full, before, after, moved_from_compiled_frames: moved, time } => write!(
                f,
                "[gc] {} {}K->{}K, {moved} moved from compiled frames, {time:.2?}",
                if *full { "full" } else { "minor" },
                before >> 10,
                after >> 10,
            ),
        }
    }
}
