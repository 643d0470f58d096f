//! `StackWalker`. The frames under a walk cannot change while it lasts, so they are listed once, at its start, and
//! handed to the library batch by batch.

use cortado_runtime::class::Hints;
use cortado_runtime::{Exception, Local, Place, Result, Thread, Value};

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

/// Fills in up to `count` frames from `start` on, and returns where they end.
fn fill(thread: &Thread, walk: &mut Walk, mode: i64, count: i32, start: i32, frames: Local) -> Result<i32> {
    let places = (start..start.saturating_add(count)).map_while(|index| Place::element(frames, index as usize));
    places.zip(walk).try_fold(start, |index, (place, site)| {
        if mode & CLASSES_ONLY == 0 {
            let frame = thread.non_null(place.get(thread).reference())?;
            frame.field("bci").set(i32::from(site.offset));
            member_name::bind_exactly(thread, member_of(thread, frame)?, site.method)?;
        } else if mode & FINDS_CALLER != 0 && index == start && site.method.hints().contains(Hints::CALLER_SENSITIVE) {
            let message =
                format_args!("StackWalker::getCallerClass called from @CallerSensitive {} method", site.method);
            return Err(thread.throw(Exception::UnsupportedOperation, message));
        } else {
            place.set(site.method.class.mirror(thread)?);
        }
        Ok(index + 1)
    })
}

fn member_of(thread: &Thread, frame: Local) -> Result<Local> {
    thread.non_null(frame.field("memberName").get(thread).reference())
}

natives! {
    "java/lang/StackStreamFactory" {
        fn checkStackWalkModes(_) -> Result<bool> {
            Ok(true)
        }
    }

    "java/lang/StackStreamFactory$AbstractStackWalker" {
        fn callStackWalk(thread, this: Local, mode: i64, skip: i32, count: i32, start: i32, frames: Local) -> Result<Value> {
            let is_machinery = |name: &str| name == "java/lang/StackWalker" || name.starts_with("java/lang/StackStreamFactory");
            let below = thread.java_frames().skip_while(|frame| is_machinery(&frame.method.class.name));
            let shown = below.skip(skip as usize).filter(|frame| mode & SHOWS_HIDDEN != 0 || !is_hidden(frame));
            let mut walk: Walk = shown.map(Site::of).collect::<Vec<_>>().into_iter();
            let end = fill(thread, &mut walk, mode, count, start, frames)?;
            let anchor = (&raw mut walk).expose_provenance() as i64;
            let args = [this.into(), anchor.into(), skip.into(), count.into(), start.into(), end.into()];
            thread.call_method("doStackWalk", "(JIIII)Ljava/lang/Object;", &args)
        }

        fn fetchStackFrames(thread, _: Local, mode: i64, anchor: i64, count: i32, start: i32, frames: Local) -> Result<i32> {
            // SAFETY: the library uses an anchor only on its own thread, and only until `callStackWalk` returns.
            fill(thread, unsafe { &mut *(anchor as *mut Walk) }, mode, count, start, frames)
        }
    }

    "java/lang/StackTraceElement" {
        fn initStackTraceElement(thread, element: Local, frame: Local) -> Result<()> {
            let method = member_name::method_of(thread, member_of(thread, frame)?)?;
            Site { method, offset: frame.field("bci").get(thread).int() as u16 }.describe(thread, element)
        }
    }
}
