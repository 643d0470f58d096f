//! The internal classes through which the library asks about its VM.

use std::time::Duration;

use cortado_runtime::clock::{NANOS_PER_SECOND, nano_time, since_epoch};
use cortado_runtime::{ClassRef, Exception, Local, Result, Thread, Value, vm};

use super::natives;
use crate::jni::new_direct_buffer;

/// A performance counter. Nothing outside the process reads them, so it is plain memory that lasts for good.
fn counter(thread: &Thread, contents: &[u8], size: usize) -> Result<Local> {
    let memory = vec![0_u64; size.div_ceil(size_of::<u64>())].leak().as_mut_ptr().cast::<u8>();
    // SAFETY: the memory has at least `size` bytes.
    unsafe { memory.copy_from(contents.as_ptr(), contents.len().min(size)) };
    new_direct_buffer(thread, memory as usize, size as i32)
}

/// Waits until no thread is inside one of `ScopedMemoryAccess`'s accessors. A scope that was marked as closing before
/// then can be freed, since compiled code checks the scope at every access.
pub(crate) fn await_scoped_accesses(thread: &Thread, accessors: ClassRef) {
    let accesses = |other: &&Thread| {
        other.java_frames().any(|frame| frame.method.class == accessors && frame.method.name().ends_with("Internal"))
    };
    while thread.stop_world(|threads| threads.iter().any(accesses)) {
        thread.blocking(|| std::thread::sleep(Duration::from_micros(50)));
    }
}

natives! {
    "java/util/concurrent/atomic/AtomicLong" {
        fn VMSupportsCS8(_) -> Result<bool> {
            Ok(cfg!(target_has_atomic = "64"))
        }
    }

    "jdk/internal/misc/VM" {
        fn initialize(_) -> Result<()> {
            Ok(())
        }

        /// The time since `offset` in nanoseconds, or -1 if that is 2³² seconds or more away.
        fn getNanoTimeAdjustment(_, offset: i64) -> Result<i64> {
            let now = since_epoch();
            let seconds = (now.as_secs() as i64).checked_sub(offset).filter(|seconds| seconds.unsigned_abs() < 1 << 32);
            Ok(seconds.map_or(-1, |seconds| seconds * NANOS_PER_SECOND + i64::from(now.subsec_nanos())))
        }

        fn latestUserDefinedLoader0(thread) -> Result<Option<Local>> {
            let classes = thread.java_frames().map(|frame| frame.method.class);
            let is_reflection = |name: &str| name.starts_with("jdk/internal/reflect/Generated");
            let mut candidates = classes.filter(|class| !class.loader.is_privileged() && !is_reflection(&class.name));
            Ok(candidates.next().and_then(|class| class.loader.object(thread)))
        }
    }

    "jdk/internal/platform/CgroupMetrics" {
        fn isUseContainerSupport(_) -> Result<bool> {
            Ok(true)
        }

        /// The root control group has no limits, so a limit at the top of the hierarchy is a container's.
        fn isContainerized0(_) -> Result<bool> {
            Ok(std::path::Path::new("/sys/fs/cgroup/memory.max").exists())
        }
    }

    "jdk/internal/misc/CDS" {
        /// There is no archive of shared classes. The snapshot fills the library's fields unasked.
        fn isDumpingClassList0 | isDumpingArchive0 | isSharingEnabled0 | needsClassInitBarrier0(_) -> Result<bool> {
            Ok(false)
        }

        fn getCDSConfigStatus(_) -> Result<i32> {
            Ok(0)
        }

        fn initializeFromArchive(_) -> Result<()> {
            Ok(())
        }

        /// Zero tells the library to choose its own seed.
        fn getRandomSeedForDumping(_) -> Result<i64> {
            Ok(0)
        }
    }

    "jdk/internal/perf/Perf" {
        fn registerNatives | detach(_) -> Result<()> {
            Ok(())
        }

        fn attach | attach0(thread) -> Result<Value> {
            Err(thread.throw(Exception::IllegalArgument, "Cortado does not share performance counters"))
        }

        fn createLong(thread, _: Local, _name: Local, _variability: i32, _units: i32, value: i64) -> Result<Local> {
            counter(thread, &value.to_ne_bytes(), size_of::<i64>())
        }

        fn createByteArray(
            thread, _: Local, _name: Local, _variability: i32, _units: i32, value: Local, size: i32,
        ) -> Result<Local> {
            let contents = value.with_elements(thread, |bytes: &mut [u8]| bytes.to_vec());
            counter(thread, &contents, size.max(0) as usize)
        }

        fn highResCounter(_) -> Result<i64> {
            Ok(nano_time())
        }

        fn highResFrequency(_) -> Result<i64> {
            Ok(NANOS_PER_SECOND)
        }
    }

    "jdk/internal/misc/ScopedMemoryAccess" {
        fn registerNatives(_) -> Result<()> {
            Ok(())
        }
    }

    "jdk/internal/misc/PreviewFeatures" {
        fn isPreviewEnabled(_) -> Result<bool> {
            Ok(vm().config.release.preview)
        }
    }

    "jdk/internal/vm/ForeignLinkerSupport" {
        /// Denying this gives an error that names no feature. A linker knows its layouts, and only its calls are refused.
        fn isSupported0(_) -> Result<bool> {
            Ok(true)
        }
    }

    "jdk/internal/foreign/abi/NativeEntryPoint jdk/internal/foreign/abi/UpcallLinker" {
        fn registerNatives(_) -> Result<()> {
            Ok(())
        }
    }

    "jdk/internal/vm/vector/VectorSupport" {
        fn registerNatives(_) -> Result<()> {
            Ok(())
        }

        /// The compiler knows no vector shapes, so the library computes lane by lane.
        fn getMaxLaneCount(_) -> Result<i32> {
            Ok(-1)
        }

        fn getCPUFeatures(_) -> Result<String> {
            Ok(String::new())
        }
    }
}
