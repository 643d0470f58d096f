//! The `java.lang.management` beans for the runtime, classes and the compiler, and which optional figures there are.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use cortado_runtime::{Exception, Result, Value, clock, vm};

use crate::builtin::natives;
use crate::fields::field;
use crate::jni::entry::in_vm;

/// When the VM started, on the monotonic clock and in milliseconds since the epoch.
pub(crate) static START: LazyLock<(Instant, i64)> = LazyLock::new(|| (Instant::now(), clock::current_millis()));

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

/// A switch that the beans can turn off and on.
pub(super) struct Switch(AtomicBool);

pub(super) static CPU_TIME: Switch = Switch(AtomicBool::new(true));
pub(super) static ALLOCATED_MEMORY: Switch = Switch(AtomicBool::new(true));
pub(super) static CONTENTION_TIMES: Switch = Switch(AtomicBool::new(false));

impl Switch {
    pub fn is_on(&self) -> bool {
        self.0.load(Relaxed)
    }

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
            let features = [
                "currentThreadCpuTime",
                "otherThreadCpuTime",
                "threadAllocatedMemory",
                "threadContentionMonitoring",
                "objectMonitorUsage",
                "synchronizerUsage",
                "gcNotification",
                "compTimeMonitoring",
            ];
            features.iter().for_each(|name| field(class, &format!("{name}Support")).static_place().set(true));
            Ok(())
        }

        fn isThreadCpuTimeEnabled(_) -> Result<bool> {
            Ok(CPU_TIME.is_on())
        }

        fn isThreadAllocatedMemoryEnabled(_) -> Result<bool> {
            Ok(ALLOCATED_MEMORY.is_on())
        }

        fn isThreadContentionMonitoringEnabled(_) -> Result<bool> {
            Ok(CONTENTION_TIMES.is_on())
        }

        /// Neither can be turned on.
        fn getVerboseClass | getVerboseGC(_) -> Result<bool> {
            Ok(false)
        }

        fn getTotalClassCount(_) -> Result<i64> {
            let loaded: usize = vm().loaders.all().iter().map(|loader| loader.defined_classes().len()).sum();
            Ok((loaded + vm().loaders.totals.unloaded_classes()) as i64)
        }

        fn getUnloadedClassCount(_) -> Result<i64> {
            Ok(vm().loaders.totals.unloaded_classes() as i64)
        }

        fn getTotalCompileTime(_) -> Result<i64> {
            Ok(vm().compiler.map_or(0, |compiler| compiler.time_spent().as_millis() as i64))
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
