//! Tells listeners of collections and of crossed thresholds.
//!
//! The first listener or threshold starts a thread that looks at the heap's statistics at intervals, so the collector
//! knows nothing of this. Of several collections within one interval, listeners hear of each collector's last.

use std::sync::Once;
use std::time::Duration;

use cortado_runtime::{Local, Result, Thread, Value, clock, fatal, vm};

use super::memory_management::{Managed, Manager, Pool, new_info};
use crate::builtin::natives;
use crate::fields::NamedFields;
use crate::threads;

const NAME: &str = "Notification Thread";
const INTERVAL: Duration = Duration::from_millis(10);

/// Each manager's count of collections.
type Counts = [u64; 3];

fn counts() -> Counts {
    Manager::ALL.map(|manager| manager.totals().count)
}

fn start_watching() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let (stack_size, seen) = (vm().config.stack_size, counts());
        let run = move |thread: &Thread| threads::finish(thread, watch(thread, seen));
        let started = Thread::builder(stack_size).name(NAME.into()).spawn(move || Thread::attach(stack_size, run));
        started.unwrap_or_else(|error| fatal(format_args!("cannot start the notification thread: {error}")));
    });
}

fn watch(thread: &Thread, mut seen: Counts) -> Result<()> {
    threads::adopt_foreign(thread, Some(NAME), None, true)?;
    loop {
        thread.blocking(|| std::thread::sleep(INTERVAL));
        let now = counts();
        // Neither a listener's exception nor a moment without memory is a reason to stop.
        thread.scope(|| _ = notify(thread, seen, now).map_err(|thrown| thread.catch(thrown)));
        seen = now;
    }
}

fn notify(thread: &Thread, seen: Counts, now: Counts) -> Result<()> {
    let has_run = |manager: &Manager| seen[*manager as usize] != now[*manager as usize];
    for pool in Pool::ALL {
        sense(thread, pool, ("usageThreshold", "usageSensor"), pool.used(), false)?;
        if Manager::ALL.into_iter().filter(has_run).any(|manager| manager.manages(pool)) {
            sense(thread, pool, ("collectionThreshold", "gcSensor"), pool.left(), true)?;
        }
    }
    Manager::ALL.into_iter().filter(has_run).try_for_each(|manager| report_collection(thread, manager))
}

/// Compares `used` with a threshold, and moves its sensor; `fields` names the two. Unless it `repeats`, a sensor is
/// triggered only on the way up.
fn sense(thread: &Thread, pool: Pool, fields: (&str, &str), used: usize, repeats: bool) -> Result<()> {
    let bean = pool.bean(thread)?;
    let (threshold, sensor) = (bean.field(fields.0).get(thread).long(), bean.field(fields.1).get(thread));
    let is_on = thread.non_null(sensor.reference())?.field("on").get(thread).int() != 0;
    let is_over = threshold > 0 && used as i64 >= threshold;
    if is_over && (repeats || !is_on) {
        let args = [sensor, Value::Int(1), pool.usage(thread, used)?.into()];
        thread.call_method("trigger", "(ILjava/lang/management/MemoryUsage;)V", &args)?;
    } else if is_on && !is_over {
        thread.call_method("clear", "()V", &[sensor])?;
    }
    Ok(())
}

fn report_collection(thread: &Thread, manager: Manager) -> Result<()> {
    const DESCRIPTOR: &str = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    let (bean, totals) = (Value::from(manager.bean(thread)?), manager.totals());
    let has_listeners = thread.call_method("hasListeners", "()Z", &[bean])?.int() != 0;
    let Some(collection) = totals.last.filter(|_| has_listeners) else { return Ok(()) };
    let builder = thread.call_method("getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;", &[bean])?;
    let info = new_info(thread, thread.non_null(builder.reference())?, totals.count, collection)?;
    let action = if manager == Manager::Minor { "end of minor GC" } else { "end of major GC" };
    let cause = if collection.was_requested { "System.gc()" } else { "Allocation Failure" };
    let mut args = vec![bean, Value::Long(clock::current_millis())];
    for text in [manager.name(), action, cause] {
        args.push(thread.new_string(text)?.into());
    }
    args.push(info.into());
    thread.call_method("createGCNotification", DESCRIPTOR, &args).map(drop)
}

natives! {
    "sun/management/MemoryPoolImpl com/sun/management/internal/GarbageCollectorExtImpl" {
        /// The beans themselves keep the thresholds, the sensors and the listeners.
        fn setUsageThreshold0 | setCollectionThreshold0 | setPoolUsageSensor | setPoolCollectionSensor
            | setNotificationEnabled(_, _this: Local) -> Result<()> {
            start_watching();
            Ok(())
        }
    }
}
