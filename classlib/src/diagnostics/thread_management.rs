//! `ThreadMXBean`: counts, processor time, allocation and stack traces. The bean names a thread by its `getId`, and
//! the current one by 0.

use cortado_runtime::{Local, Place, Result, Thread, Value, vm};

use super::management::{ALLOCATED_MEMORY, CPU_TIME};
use crate::builtin::{backtrace, natives, system};
use crate::fields::NamedFields;
use crate::threads;

/// The answer for a thread that is not alive, and for what is not measured.
const UNKNOWN: i64 = -1;

fn find(thread: &Thread, id: i64) -> Option<Local> {
    match id {
        0 => thread.object(),
        _ => threads::all(thread).into_iter().find(|object| object.field("tid").get(thread).long() == id),
    }
}

fn ids_in(thread: &Thread, array: Local) -> Vec<i64> {
    array.with_elements(thread, |ids: &mut [i64]| ids.to_vec())
}

fn total_time(thread: &Thread, id: i64) -> Option<i64> {
    system::clock(threads::cpu_clock(thread, find(thread, id)?)?)
}

fn user_time(thread: &Thread, id: i64) -> Option<i64> {
    // The low two bits of a Linux processor-time clock choose what it counts, and 1 is time in user mode.
    system::clock(threads::cpu_clock(thread, find(thread, id)?)? & !3 | 1)
}

fn allocated(thread: &Thread, id: i64) -> Option<i64> {
    let object = find(thread, id)?;
    if thread.object() == Some(object) {
        return Some(thread.allocated_bytes() as i64);
    }
    thread.stop_world(|all| {
        Some(all.iter().find(|other| thread.object_of(other) == Some(object))?.allocated_bytes() as i64)
    })
}

fn measure_each(thread: &Thread, ids: Local, results: Local, measure: fn(&Thread, i64) -> Option<i64>) -> Result<()> {
    for (id, place) in ids_in(thread, ids).into_iter().zip((0..).map_while(|index| Place::element(results, index))) {
        place.set(thread.scope(|| measure(thread, id)).unwrap_or(UNKNOWN));
    }
    Ok(())
}

/// A `ThreadInfo` for each thread, with at most `depth` frames unless that is negative.
fn describe(thread: &Thread, objects: &[Option<Local>], depth: i32) -> Result<Local> {
    const DESCRIPTOR: &str =
        "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;)V";
    let class = thread.boot_class("java/lang/management/ThreadInfo")?;
    let new = |(object, mut trace): (&Option<Local>, Vec<_>)| {
        let Some(object) = *object else { return Ok(None) };
        trace.truncate(depth as usize);
        let status = threads::attribute(thread, object, "threadStatus");
        let state = [object.into(), status.into(), object.field("parkBlocker").get(thread), Value::NULL];
        let trace = backtrace::new_elements(thread, &trace)?;
        thread.construct(class, DESCRIPTOR, &[&state[..], &[UNKNOWN.into(); 4], &[trace.into()]].concat()).map(Some)
    };
    let infos = objects.iter().zip(backtrace::of_threads(thread, objects)).map(new).collect::<Result<Vec<_>>>()?;
    thread.new_reference_array(class, &infos)
}

fn find_each(thread: &Thread, ids: Local) -> Vec<Option<Local>> {
    ids_in(thread, ids).into_iter().map(|id| find(thread, id)).collect()
}

natives! {
    "sun/management/VMManagementImpl" {
        fn getTotalThreadCount(_) -> Result<i64> {
            Ok(threads::counts().started)
        }

        fn getLiveThreadCount(_) -> Result<i32> {
            Ok(threads::counts().alive as i32)
        }

        fn getPeakThreadCount(_) -> Result<i32> {
            Ok(threads::counts().peak as i32)
        }

        fn getDaemonThreadCount(_) -> Result<i32> {
            Ok(threads::counts().daemons as i32)
        }
    }

    "sun/management/ThreadImpl" {
        fn getThreads(thread) -> Result<Local> {
            thread.new_reference_array(vm().known().thread_interrupted.class, &threads::all(thread))
        }

        fn resetPeakThreadCount0(_) -> Result<()> {
            threads::reset_peak();
            Ok(())
        }

        fn setThreadCpuTimeEnabled0(_, on: bool) -> Result<()> {
            CPU_TIME.set(on)
        }

        fn setThreadAllocatedMemoryEnabled0(_, on: bool) -> Result<()> {
            ALLOCATED_MEMORY.set(on)
        }

        fn getThreadTotalCpuTime0(thread, id: i64) -> Result<i64> {
            Ok(total_time(thread, id).unwrap_or(UNKNOWN))
        }

        fn getThreadUserCpuTime0(thread, id: i64) -> Result<i64> {
            Ok(user_time(thread, id).unwrap_or(UNKNOWN))
        }

        fn getThreadAllocatedMemory0(thread, id: i64) -> Result<i64> {
            Ok(allocated(thread, id).unwrap_or(UNKNOWN))
        }

        fn getThreadTotalCpuTime1(thread, ids: Local, results: Local) -> Result<()> {
            measure_each(thread, ids, results, total_time)
        }

        fn getThreadUserCpuTime1(thread, ids: Local, results: Local) -> Result<()> {
            measure_each(thread, ids, results, user_time)
        }

        fn getThreadAllocatedMemory1(thread, ids: Local, results: Local) -> Result<()> {
            measure_each(thread, ids, results, allocated)
        }

        fn getTotalThreadAllocatedMemory(_) -> Result<i64> {
            Ok(vm().heap.allocated_bytes() as i64)
        }

        fn getThreadInfo1(thread, ids: Local, depth: i32, results: Local) -> Result<()> {
            let infos = describe(thread, &find_each(thread, ids), depth)?;
            thread.copy_array(infos, 0, results, 0, infos.length() as i32)
        }

        fn dumpThreads0(thread, ids: Option<Local>, _monitors: bool, _synchronizers: bool, depth: i32) -> Result<Local> {
            let all = || threads::all(thread).into_iter().map(Some).collect();
            describe(thread, &ids.map_or_else(all, |ids| find_each(thread, ids)), depth)
        }
    }
}
