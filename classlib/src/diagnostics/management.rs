//! The `java.lang.management` beans for the runtime, classes and memory. The heap is one pool, with two collectors.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use cortado_runtime::heap::CollectorTotals;
use cortado_runtime::memory::{self, METADATA};
use cortado_runtime::{Exception, Global, Local, Result, Thread, Value, vm};

use crate::builtin::{natives, system};
use crate::fields::{NamedFields, field};
use crate::jni::entry::in_vm;

const HELPER: &str = "sun/management/ManagementFactoryHelper";
const COLLECTORS: [&str; 2] = ["Cortado Minor", "Cortado Full"];
/// Stands for a size or threshold that there is none of.
const UNDEFINED: i64 = -1;

/// When the VM started, on the monotonic clock and in milliseconds since the epoch.
pub(crate) static START: LazyLock<(Instant, i64)> =
    LazyLock::new(|| (Instant::now(), system::since_epoch().as_millis() as i64));

/// The table through which `libmanagement` calls the VM. Builtins stand in for every native method that works, so all
/// it has to answer is which version it is.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> &'static [extern "C" fn() -> i64; 64] {
    const GET_VERSION: usize = 2;
    static VERSION: OnceLock<i32> = OnceLock::new();
    static TABLE: [extern "C" fn() -> i64; 64] = {
        let mut table = [refuse as _; 64];
        table[GET_VERSION] = get_version as _;
        table
    };

    extern "C" fn get_version() -> i64 {
        VERSION.get().copied().unwrap_or_default().into()
    }

    extern "C" fn refuse() -> i64 {
        let _ = in_vm(|thread| thread.throw(Exception::UnsupportedOperation, "Cortado does not monitor this"));
        0
    }

    VERSION.get_or_init(|| version);
    &TABLE
}

/// Makes a set of beans the first time that it is asked for, since the library tells beans apart by identity.
fn beans(
    thread: &Thread,
    cell: &OnceLock<Global>,
    interface: &str,
    make: impl FnOnce() -> Result<Vec<Local>>,
) -> Result<Local> {
    if cell.get().is_none() {
        let array = thread.new_reference_array(thread.boot_class(interface)?, &make()?)?;
        cell.get_or_init(|| Global::new(array));
    }
    thread.clone_object(thread.non_null(cell.get().and_then(|cell| cell.get(thread)))?)
}

fn create(thread: &Thread, factory: &str, descriptor: &str, name: &str, rest: &[Value]) -> Result<Local> {
    let args = [&[thread.new_string(name)?.into()], rest].concat();
    thread.non_null(thread.call_static(HELPER, factory, descriptor, &args)?.reference())
}

fn pools(thread: &Thread) -> Result<Local> {
    static POOLS: OnceLock<Global> = OnceLock::new();
    beans(thread, &POOLS, "java/lang/management/MemoryPoolMXBean", || {
        let descriptor = "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;";
        let rest = [true.into(), UNDEFINED.into(), UNDEFINED.into()];
        Ok(vec![create(thread, "createMemoryPool", descriptor, "Cortado Heap", &rest)?])
    })
}

fn collectors(thread: &Thread) -> Result<Local> {
    static MANAGERS: OnceLock<Global> = OnceLock::new();
    beans(thread, &MANAGERS, "java/lang/management/MemoryManagerMXBean", || {
        let descriptor = "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;";
        COLLECTORS
            .iter()
            .map(|name| create(thread, "createGarbageCollector", descriptor, name, &[Value::NULL]))
            .collect()
    })
}

fn totals(thread: &Thread, collector: Local) -> CollectorTotals {
    let name = collector.field("name").get(thread).reference().map(Local::text);
    let statistics = vm().heap.statistics();
    if name.as_deref() == Some(COLLECTORS[0]) { statistics.minor } else { statistics.full }
}

fn usage(thread: &Thread, used: usize, committed: usize, max: usize) -> Result<Local> {
    let sizes = [used, committed.max(used), max.max(used)].map(|size| Value::Long(size as i64));
    let class = thread.boot_class("java/lang/management/MemoryUsage")?;
    thread.construct(class, "(JJJJ)V", &[&[UNDEFINED.into()], &sizes[..]].concat())
}

fn heap_usage(thread: &Thread, used: usize) -> Result<Local> {
    usage(thread, used, vm().heap.capacity().min(vm().heap.max_size()), vm().heap.max_size())
}

/// A switch that the beans can turn off and on. Measuring costs nothing, so it changes only what they report.
pub(super) struct Switch(AtomicBool);

pub(super) static CPU_TIME: Switch = Switch(AtomicBool::new(true));
pub(super) static ALLOCATED_MEMORY: Switch = Switch(AtomicBool::new(true));

impl Switch {
    pub fn set(&self, on: bool) -> Result<()> {
        self.0.store(on, Relaxed);
        Ok(())
    }
}

natives! {
    "sun/management/VMManagementImpl" {
        fn getVersion0(_) -> Result<String> {
            Ok("3.0".into())
        }

        fn initOptionalSupportFields(thread) -> Result<()> {
            let class = thread.boot_class("sun/management/VMManagementImpl")?;
            for name in ["currentThreadCpuTimeSupport", "otherThreadCpuTimeSupport", "threadAllocatedMemorySupport"] {
                field(class, name).static_place().set(true);
            }
            Ok(())
        }

        fn isThreadCpuTimeEnabled(_) -> Result<bool> {
            Ok(CPU_TIME.0.load(Relaxed))
        }

        fn isThreadAllocatedMemoryEnabled(_) -> Result<bool> {
            Ok(ALLOCATED_MEMORY.0.load(Relaxed))
        }

        /// None of these can be turned on.
        fn isThreadContentionMonitoringEnabled | getVerboseClass | getVerboseGC(_) -> Result<bool> {
            Ok(false)
        }

        fn getTotalClassCount(_) -> Result<i64> {
            Ok(vm().loaders.all().iter().map(|loader| loader.defined_classes().len() as i64).sum())
        }

        /// No class is ever unloaded.
        fn getUnloadedClassCount(_) -> Result<i64> {
            Ok(0)
        }

        fn getProcessId(_) -> Result<i32> {
            Ok(std::process::id() as i32)
        }

        fn getVmArguments0(thread) -> Result<Value> {
            thread.call_static("jdk/internal/misc/VM", "getRuntimeArguments", "()[Ljava/lang/String;", &[])
        }

        fn getStartupTime(_) -> Result<i64> {
            Ok(START.1)
        }

        fn getUptime0(_) -> Result<i64> {
            Ok(START.0.elapsed().as_millis() as i64)
        }
    }

    "sun/management/MemoryImpl" {
        fn getMemoryPools0(thread) -> Result<Local> {
            pools(thread)
        }

        fn getMemoryManagers0(thread) -> Result<Local> {
            collectors(thread)
        }

        fn getMemoryUsage0(thread, _: Local, heap: bool) -> Result<Local> {
            match heap {
                true => heap_usage(thread, vm().heap.used()),
                false => usage(thread, memory::metadata_size(), 0, METADATA.len()),
            }
        }
    }

    "sun/management/MemoryManagerImpl" {
        fn getMemoryPools0(thread) -> Result<Local> {
            pools(thread)
        }
    }

    "sun/management/MemoryPoolImpl" {
        fn getMemoryManagers0(thread) -> Result<Local> {
            collectors(thread)
        }

        fn getUsage0(thread) -> Result<Local> {
            heap_usage(thread, vm().heap.used())
        }

        fn getPeakUsage0(thread) -> Result<Local> {
            heap_usage(thread, vm().heap.statistics().peak.max(vm().heap.used()))
        }

        fn getCollectionUsage0(thread) -> Result<Local> {
            heap_usage(thread, vm().heap.statistics().left_by_last_collection)
        }

        fn resetPeakUsage0(_) -> Result<()> {
            vm().heap.reset_peak();
            Ok(())
        }
    }

    "sun/management/GarbageCollectorImpl" {
        fn getCollectionCount(thread, this: Local) -> Result<i64> {
            Ok(totals(thread, this).count as i64)
        }

        fn getCollectionTime(thread, this: Local) -> Result<i64> {
            Ok(totals(thread, this).time.as_millis() as i64)
        }
    }

    "com/sun/management/internal/Flag" {
        fn initialize(_) -> Result<()> {
            Ok(())
        }

        /// Cortado has none of HotSpot's flags.
        fn getInternalFlagCount | getFlags(_) -> Result<i32> {
            Ok(0)
        }
    }
}
