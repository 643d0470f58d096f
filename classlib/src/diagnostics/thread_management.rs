//! `ThreadMXBean`: counts, processor time, allocation, stack traces and locks. The bean names a thread by its
//! `getId`, and the current one by 0.

use cortado_runtime::{Local, Place, Result, Thread, Value, clock, vm};

use super::contention;
use super::management::{ALLOCATED_MEMORY, CONTENTION_TIMES, CPU_TIME};
use super::thread_state::{self, ThreadState};
use crate::builtin::{backtrace, natives};
use crate::fields::NamedFields;
use crate::threads::{self, status};

const THREAD_INFO: &str = "java/lang/management/ThreadInfo";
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
    clock::read(threads::cpu_clock(thread, find(thread, id)?)?)
}

fn user_time(thread: &Thread, id: i64) -> Option<i64> {
    // The low two bits of a Linux processor-time clock choose what it counts, and 1 is time in user mode.
    clock::read(threads::cpu_clock(thread, find(thread, id)?)? & !3 | 1)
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

/// What a `ThreadInfo` is to hold.
#[derive(Clone, Copy)]
struct Detail {
    /// The most frames, unless it is negative.
    depth: i32,
    monitors: bool,
    synchronizers: bool,
}

fn new_info(thread: &Thread, state: &ThreadState, detail: Detail, synchronizers: &[Local]) -> Result<Local> {
    const DESCRIPTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
                              [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    let status = state.status | if state.is_in_native { status::IN_NATIVE } else { 0 };
    let mut args = vec![state.object.into(), status.into(), state.awaited.into(), state.owner.into()];
    for pauses in contention::kinds() {
        let figures = [pauses.count(thread, state.object), pauses.millis(thread, state.object).unwrap_or(UNKNOWN)];
        args.extend(figures.map(Value::from));
    }
    let trace = &state.trace[..state.trace.len().min(detail.depth as usize)];
    let listed = state.monitors.iter().filter(|(_, depth)| detail.monitors && depth.is_none_or(|at| at < trace.len()));
    let (monitors, depths): (Vec<_>, Vec<_>) =
        listed.map(|&(object, at)| (object, at.map_or(-1, |at| at as i32))).unzip();
    let is_owned =
        |lock: &Local| thread.scope(|| thread_state::synchronizer_owner(thread, *lock) == Some(state.object));
    let owned: Vec<_> = synchronizers.iter().copied().filter(is_owned).collect();
    let arrays = [
        backtrace::new_elements(thread, trace)?,
        thread.new_reference_array(vm().known().object, &monitors)?,
        thread.new_primitive_array(&depths)?,
        thread.new_reference_array(vm().known().object, &owned)?,
    ];
    args.extend(arrays.map(Value::from));
    thread.construct(thread.boot_class(THREAD_INFO)?, DESCRIPTOR, &args)
}

/// A `ThreadInfo` for each thread, or null for one that is not alive.
fn describe(thread: &Thread, objects: &[Option<Local>], detail: Detail) -> Result<Local> {
    let class = thread_state::synchronizer_class(thread)?;
    let synchronizers = if detail.synchronizers { thread.instances_of(class) } else { Vec::new() };
    let states = thread_state::of_threads(thread, &objects.iter().copied().flatten().collect::<Vec<_>>())?;
    let states = objects.iter().map(|&object| states.iter().find(|state| Some(state.object) == object));
    let infos = states.map(|state| state.map(|state| new_info(thread, state, detail, &synchronizers)).transpose());
    thread.new_reference_array(thread.boot_class(THREAD_INFO)?, &infos.collect::<Result<Vec<_>>>()?)
}

/// A `Thread[]`, or null if there is no deadlock.
fn find_deadlocked(thread: &Thread, any_lock: bool) -> Result<Option<Local>> {
    let states = thread_state::of_threads(thread, &threads::all(thread))?;
    let found: Vec<_> = thread_state::deadlocked(&states, any_lock).iter().map(|state| state.object).collect();
    (!found.is_empty()).then(|| thread.new_reference_array(vm().known().thread_interrupted.class, &found)).transpose()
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
            let infos = describe(thread, &find_each(thread, ids), Detail { depth, monitors: false, synchronizers: false })?;
            thread.copy_array(infos, 0, results, 0, infos.length() as i32)
        }

        fn dumpThreads0(thread, ids: Option<Local>, monitors: bool, synchronizers: bool, depth: i32) -> Result<Local> {
            let all = || threads::all(thread).into_iter().map(Some).collect();
            let objects = ids.map_or_else(all, |ids| find_each(thread, ids));
            describe(thread, &objects, Detail { depth, monitors, synchronizers })
        }

        fn findMonitorDeadlockedThreads0(thread) -> Result<Option<Local>> {
            find_deadlocked(thread, false)
        }

        fn findDeadlockedThreads0(thread) -> Result<Option<Local>> {
            find_deadlocked(thread, true)
        }

        fn setThreadContentionMonitoringEnabled0(_, on: bool) -> Result<()> {
            CONTENTION_TIMES.set(on)
        }

        /// The library asks only for all threads at once.
        fn resetContentionTimes0(thread) -> Result<()> {
            for object in threads::all(thread) {
                contention::kinds().iter().for_each(|pauses| pauses.reset_time(object));
            }
            Ok(())
        }
    }
}
