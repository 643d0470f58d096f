//! `StackWalker`. The frames under a walk cannot change while it lasts, so they are listed once, at its start, and
//! handed to the library batch by batch.

use std::ops::Range;

use cortado_runtime::class::Hints;
use cortado_runtime::{Exception, Local, MethodRef, Place, Result, Thread, Value};

use crate::builtin::backtrace::{Site, is_hidden};
use crate::builtin::natives;
use crate::fields::NamedFields;
use crate::invoke::member_name;

/// The bits of a walk's mode.
const CLASSES_ONLY: i64 = 0x2;
const FINDS_CALLER: i64 = 0x4;
const SHOWS_HIDDEN: i64 = 0x20;

/// The frames still to be handed over. The library keeps its address as the walk's *anchor*.
type Walk = std::vec::IntoIter<Site>;

/// How the library's frame objects name their methods.
#[derive(Clone, Copy)]
pub(crate) enum Frames {
    /// By a `MemberName`. A walk of classes only has a `Class` in place of each frame.
    MemberNames,
    /// By a `ResolvedMethodName` and flags. A walk of classes only has a `Class` in place of that name.
    ResolvedMethods,
}

impl Frames {
    /// The position that a `StackFrameInfo` stands for.
    pub fn site(self, thread: &Thread, frame: Local) -> Result<Site> {
        let method = match self {
            Self::MemberNames => member_name::method_of(thread, part(thread, frame, "memberName")?)?,
            Self::ResolvedMethods => {
                let address = part(thread, frame, "classOrMemberName")?.field("vmtarget").get(thread).int();
                // SAFETY: only `store` writes the field.
                thread.non_null(unsafe { MethodRef::from_address(address as u32) })?
            }
        };
        Ok(Site { method, offset: frame.field("bci").get(thread).int() as u16 })
    }

    fn store(self, thread: &Thread, site: Site, place: Place, classes_only: bool) -> Result<()> {
        let (method, class) = (site.method, site.method.class.mirror(thread)?);
        if classes_only && matches!(self, Self::MemberNames) {
            place.set(class);
            return Ok(());
        }
        let frame = thread.non_null(place.get(thread).reference())?;
        if !classes_only {
            frame.field("bci").set(i32::from(site.offset));
        }
        if matches!(self, Self::MemberNames) {
            return member_name::bind_exactly(thread, part(thread, frame, "memberName")?, method);
        }
        let flags = frame.field("flags");
        flags.set(member_name::with_frame_flags(flags.get(thread).int(), method));
        frame.field("classOrMemberName").set(if classes_only { class } else { resolved_name(thread, method, class)? });
        Ok(())
    }
}

fn part(thread: &Thread, frame: Local, name: &str) -> Result<Local> {
    thread.non_null(frame.field(name).get(thread).reference())
}

fn resolved_name(thread: &Thread, method: MethodRef, holder: Local) -> Result<Local> {
    let name = thread.new_instance(crate::boot::initialized(thread, "java/lang/invoke/ResolvedMethodName")?)?;
    name.field("vmholder").set(holder);
    name.field("vmtarget").set(method.address() as i32);
    Ok(name)
}

/// The part of the library's buffer that is to be filled next.
pub(crate) struct Batch {
    frames: Frames,
    mode: i64,
    buffer: Local,
    indices: Range<i32>,
}

impl Batch {
    pub fn of_length(frames: Frames, mode: i64, buffer: Local, start: i32, length: i32) -> Self {
        Self { frames, mode, buffer, indices: start..start.saturating_add(length) }
    }

    /// Starts a walk with this batch, and lets `walker` consume it.
    pub fn begin(self, thread: &Thread, walker: Local, skip: i32) -> Result<Value> {
        let is_machinery =
            |name: &str| name == "java/lang/StackWalker" || name.starts_with("java/lang/StackStreamFactory");
        let below = thread.java_frames().skip_while(|frame| is_machinery(&frame.method.class.name));
        let shown = below.skip(skip as usize).filter(|frame| self.mode & SHOWS_HIDDEN != 0 || !is_hidden(frame));
        let mut walk: Walk = shown.map(Site::of).collect::<Vec<_>>().into_iter();
        let (start, end) = (self.indices.start, self.fill(thread, &mut walk)?);
        let anchor = (&raw mut walk).expose_provenance() as i64;
        let args = [walker.into(), anchor.into(), skip.into(), (end - start).into(), start.into(), end.into()];
        thread.call_method("doStackWalk", "(JIIII)Ljava/lang/Object;", &args)
    }

    /// Goes on with the walk that the library knows by `anchor`, and returns the index where the frames end.
    pub fn resume(self, thread: &Thread, anchor: i64) -> Result<i32> {
        // SAFETY: the library uses an anchor only on its own thread, and only until `begin` returns.
        self.fill(thread, unsafe { &mut *(anchor as *mut Walk) })
    }

    fn fill(&self, thread: &Thread, walk: &mut Walk) -> Result<i32> {
        let start = self.indices.start;
        let places = self.indices.clone().map_while(|index| Place::element(self.buffer, index as usize));
        places.zip(walk).try_fold(start, |index, (place, site)| {
            if self.mode & FINDS_CALLER != 0 && index == start && site.method.hints().contains(Hints::CALLER_SENSITIVE)
            {
                let message =
                    format_args!("StackWalker::getCallerClass called from @CallerSensitive {} method", site.method);
                return Err(thread.throw(Exception::UnsupportedOperation, message));
            }
            self.frames.store(thread, site, place, self.mode & CLASSES_ONLY != 0).map(|()| index + 1)
        })
    }
}

natives! {
    "java/lang/StackStreamFactory" {
        fn checkStackWalkModes(_) -> Result<bool> {
            Ok(true)
        }
    }
}
