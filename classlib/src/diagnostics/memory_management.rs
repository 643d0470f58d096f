//! The beans for memory: two pools in the heap with two collectors, and one pool of metadata.

use std::sync::OnceLock;
use std::time::Instant;

use cortado_runtime::heap::{Collection, CollectorTotals, Generations};
use cortado_runtime::memory::{self, METADATA};
use cortado_runtime::{Global, Local, Result, Thread, Value, vm};

use super::management::START;
use crate::builtin::natives;
use crate::reflect::array_of;

const HELPER: &str = "sun/management/ManagementFactoryHelper";
const USAGE: &str = "java/lang/management/MemoryUsage";
/// Stands for a size or threshold that there is none of.
const UNDEFINED: i64 = -1;

/// A pool or a manager. Its bean is made once, since the library tells beans apart by identity.
pub(super) trait Managed: Copy + PartialEq + 'static {
    const ALL: [Self; 3];
    const INTERFACE: &str;

    fn cell(self) -> &'static OnceLock<Global>;

    fn create(self, thread: &Thread) -> Result<Value>;

    fn bean(self, thread: &Thread) -> Result<Local> {
        if self.cell().get().is_none() {
            let bean = thread.non_null(self.create(thread)?.reference())?;
            self.cell().get_or_init(|| Global::new(bean));
        }
        thread.non_null(self.cell().get().and_then(|cell| cell.get(thread)))
    }

    fn of(thread: &Thread, bean: Local) -> Result<Self> {
        let owns = |it: &Self| it.cell().get().and_then(|cell| cell.get(thread)) == Some(bean);
        thread.non_null(Self::ALL.into_iter().find(owns))
    }

    fn beans(thread: &Thread, wanted: impl Fn(Self) -> bool) -> Result<Local> {
        let beans = Self::ALL.into_iter().filter(|&it| wanted(it)).map(|it| it.bean(thread));
        array_of(thread, thread.boot_class(Self::INTERFACE)?, beans)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pool {
    Young,
    Old,
    Metadata,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manager {
    Minor,
    Full,
    Metadata,
}

impl Managed for Pool {
    const ALL: [Self; 3] = [Self::Young, Self::Old, Self::Metadata];
    const INTERFACE: &str = "java/lang/management/MemoryPoolMXBean";

    fn cell(self) -> &'static OnceLock<Global> {
        static CELLS: [OnceLock<Global>; 3] = [const { OnceLock::new() }; 3];
        &CELLS[self as usize]
    }

    /// Monitoring tools know a pool's role by how its name ends. A threshold of 0 is one that is yet to be set.
    fn create(self, thread: &Thread) -> Result<Value> {
        let (name, thresholds) = match self {
            Self::Young => ("Cortado Eden Space", [UNDEFINED, 0]),
            Self::Old => ("Cortado Old Gen", [0, 0]),
            Self::Metadata => ("Metaspace", [0, UNDEFINED]),
        };
        let [usage, collection] = thresholds.map(Value::from);
        let args = [thread.new_string(name)?.into(), (self != Self::Metadata).into(), usage, collection];
        thread.call_static(HELPER, "createMemoryPool", &format!("(Ljava/lang/String;ZJJ)L{};", Self::INTERFACE), &args)
    }
}

impl Managed for Manager {
    const ALL: [Self; 3] = [Self::Minor, Self::Full, Self::Metadata];
    const INTERFACE: &str = "java/lang/management/MemoryManagerMXBean";

    fn cell(self) -> &'static OnceLock<Global> {
        static CELLS: [OnceLock<Global>; 3] = [const { OnceLock::new() }; 3];
        &CELLS[self as usize]
    }

    fn create(self, thread: &Thread) -> Result<Value> {
        // The richer collectors are in a module that may not have been resolved.
        let class = match self {
            Self::Metadata => thread.boot_class("sun/management/MemoryManagerImpl")?,
            _ => thread
                .try_load_class(vm().loaders.boot(), "com/sun/management/internal/GarbageCollectorExtImpl")?
                .map_or_else(|| thread.boot_class("sun/management/GarbageCollectorImpl"), Ok)?,
        };
        thread.construct(class, "(Ljava/lang/String;)V", &[thread.new_string(self.name())?.into()]).map(Value::from)
    }
}

fn new_usage(thread: &Thread, used: usize, committed: usize, max: Option<usize>) -> Result<Local> {
    let committed = committed.max(used) as i64;
    let max = max.map_or(UNDEFINED, |max| committed.max(max as i64));
    thread.construct(thread.boot_class(USAGE)?, "(JJJJ)V", &[0, used as i64, committed, max].map(Value::from))
}

impl Pool {
    fn share_of(self, heap: Generations) -> usize {
        match self {
            Self::Young => heap.young,
            Self::Old => heap.old,
            Self::Metadata => memory::metadata_size(),
        }
    }

    pub fn used(self) -> usize {
        self.share_of(vm().heap.statistics().used)
    }

    /// What the latest collection of the pool has left in it.
    pub fn left(self) -> usize {
        let collections = Manager::ALL.into_iter().filter(|it| it.manages(self)).filter_map(|it| it.totals().last);
        collections.max_by_key(|collection| collection.began).map_or(0, |collection| self.share_of(collection.after))
    }

    pub fn usage(self, thread: &Thread, used: usize) -> Result<Local> {
        let (heap, eden_size) = (&vm().heap, vm().heap.statistics().eden_size);
        match self {
            Self::Young => new_usage(thread, used, eden_size, None),
            Self::Old => new_usage(thread, used, heap.capacity().saturating_sub(eden_size), Some(heap.max_size())),
            Self::Metadata => new_usage(thread, used, used, Some(METADATA.len())),
        }
    }
}

impl Manager {
    pub fn name(self) -> &'static str {
        ["Cortado Minor", "Cortado Full", "Metaspace Manager"][self as usize]
    }

    pub fn manages(self, pool: Pool) -> bool {
        match self {
            Self::Minor => pool == Pool::Young,
            Self::Full => pool != Pool::Metadata,
            Self::Metadata => pool == Pool::Metadata,
        }
    }

    pub fn totals(self) -> CollectorTotals {
        match self {
            Self::Minor => vm().heap.statistics().minor,
            Self::Full => vm().heap.statistics().full,
            Self::Metadata => CollectorTotals::default(),
        }
    }
}

/// The `GcInfo` of a collector's `count`th collection.
pub(super) fn new_info(thread: &Thread, builder: Local, count: u64, collection: Collection) -> Result<Local> {
    let uptime = |instant: Instant| Value::Long(instant.duration_since(START.0).as_millis() as i64);
    let usages =
        |heap| array_of(thread, thread.boot_class(USAGE)?, Pool::ALL.map(|it| it.usage(thread, it.share_of(heap))));
    let args = [
        builder.into(),
        Value::Long(count as i64),
        uptime(collection.began),
        uptime(collection.began + collection.time),
        usages(collection.before)?.into(),
        usages(collection.after)?.into(),
        thread.new_reference_array(vm().known().object, &[] as &[Local])?.into(),
    ];
    let descriptor =
        format!("(Lcom/sun/management/internal/GcInfoBuilder;JJJ[L{USAGE};[L{USAGE};[Ljava/lang/Object;)V");
    thread.construct(thread.boot_class("com/sun/management/GcInfo")?, &descriptor, &args)
}

natives! {
    "sun/management/MemoryImpl" {
        fn getMemoryPools0(thread) -> Result<Local> {
            Pool::beans(thread, |_| true)
        }

        fn getMemoryManagers0(thread) -> Result<Local> {
            Manager::beans(thread, |_| true)
        }

        fn getMemoryUsage0(thread, _: Local, in_heap: bool) -> Result<Local> {
            match in_heap {
                true => new_usage(thread, vm().heap.used(), vm().heap.capacity(), Some(vm().heap.max_size())),
                false => Pool::Metadata.usage(thread, Pool::Metadata.used()),
            }
        }
    }

    "sun/management/MemoryManagerImpl" {
        fn getMemoryPools0(thread, this: Local) -> Result<Local> {
            let manager = Manager::of(thread, this)?;
            Pool::beans(thread, |pool| manager.manages(pool))
        }
    }

    "sun/management/MemoryPoolImpl" {
        fn getMemoryManagers0(thread, this: Local) -> Result<Local> {
            let pool = Pool::of(thread, this)?;
            Manager::beans(thread, |manager| manager.manages(pool))
        }

        fn getUsage0(thread, this: Local) -> Result<Local> {
            Pool::of(thread, this).and_then(|pool| pool.usage(thread, pool.used()))
        }

        fn getPeakUsage0(thread, this: Local) -> Result<Local> {
            Pool::of(thread, this).and_then(|pool| pool.usage(thread, pool.share_of(vm().heap.statistics().peak)))
        }

        fn getCollectionUsage0(thread, this: Local) -> Result<Option<Local>> {
            let pool = Pool::of(thread, this)?;
            (pool != Pool::Metadata).then(|| pool.usage(thread, pool.left())).transpose()
        }

        fn resetPeakUsage0(thread, this: Local) -> Result<()> {
            match Pool::of(thread, this)? {
                Pool::Young => vm().heap.reset_peak(|peak| &mut peak.young),
                Pool::Old => vm().heap.reset_peak(|peak| &mut peak.old),
                Pool::Metadata => {}
            }
            Ok(())
        }
    }

    "sun/management/GarbageCollectorImpl" {
        fn getCollectionCount(thread, this: Local) -> Result<i64> {
            Ok(Manager::of(thread, this)?.totals().count as i64)
        }

        fn getCollectionTime(thread, this: Local) -> Result<i64> {
            Ok(Manager::of(thread, this)?.totals().time.as_millis() as i64)
        }
    }

    "com/sun/management/internal/GcInfoBuilder" {
        /// A `GcInfo` has no attributes beyond the standard ones.
        fn getNumGcExtAttributes(_) -> Result<i32> {
            Ok(0)
        }

        fn fillGcAttributeInfo(_) -> Result<()> {
            Ok(())
        }

        fn getLastGcInfo0(thread, this: Local, collector: Local) -> Result<Option<Local>> {
            let totals = Manager::of(thread, collector)?.totals();
            totals.last.map(|collection| new_info(thread, this, totals.count, collection)).transpose()
        }
    }
}
