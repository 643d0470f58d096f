//! The lives of `java.lang.Thread`s: starting, ending, and reaching one from another.
//!
//! A thread is alive while its `eetop` field holds its key in the registry. The registry's lock is never held across
//! a safepoint.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use cortado_runtime::host::Activity;
use cortado_runtime::thread::Signals;
use cortado_runtime::{Exception, FieldRef, Global, Local, Place, Result, Thread, Value, fatal, vm};
use parking_lot::{Condvar, Mutex};

use crate::diagnostics::contention;
use crate::dialect::dialect;
use crate::fields::{NamedFields, field};

const NORMAL_PRIORITY: i32 = 5;
/// The least stack that a thread gets, whatever its constructor asked for.
const MIN_STACK_SIZE: usize = 64 << 10;

/// The bits of `Thread.threadStatus`, which are JVMTI's.
pub(crate) mod status {
    pub const ALIVE: i32 = 0x1;
    pub const TERMINATED: i32 = 0x2;
    pub const RUNNABLE: i32 = 0x4;
    pub const INDEFINITELY: i32 = 0x10;
    pub const WITH_TIMEOUT: i32 = 0x20;
    pub const SLEEPING: i32 = 0x40;
    pub const WAITING: i32 = 0x80;
    pub const IN_OBJECT_WAIT: i32 = 0x100;
    pub const PARKED: i32 = 0x200;
    pub const BLOCKED: i32 = 0x400;
    pub const IN_NATIVE: i32 = 0x40_0000;
}

struct Entry {
    object: Global,
    daemon: bool,
    /// Virtual threads, which are all daemons, are neither counted nor listed.
    is_virtual: bool,
    /// `None` until the OS thread has attached.
    signals: Option<Arc<Signals>>,
    /// An `unpark` that came before then.
    early_permit: bool,
    cpu_clock: Option<libc::clockid_t>,
}

struct Registry {
    alive: BTreeMap<i64, Entry>,
    last_key: i64,
    counts: Counts,
}

#[derive(Clone, Copy)]
pub(crate) struct Counts {
    pub started: i64,
    pub alive: i64,
    pub daemons: i64,
    pub peak: i64,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    alive: BTreeMap::new(),
    last_key: 0,
    counts: Counts { started: 0, alive: 0, daemons: 0, peak: 0 },
});
static ENDED: Condvar = Condvar::new();

struct Fields {
    key: FieldRef,
    holder: Option<FieldRef>,
    status: FieldRef,
    scoped_value_cache: FieldRef,
}

fn fields() -> &'static Fields {
    static FIELDS: OnceLock<Fields> = OnceLock::new();
    FIELDS.get_or_init(|| {
        let class = vm().known().thread_interrupted.class;
        let holder = dialect().has_thread_holder.then(|| field(class, "holder"));
        let state = holder.map_or(class, |_| {
            let class = Thread::with_current(|thread| thread.boot_class("java/lang/Thread$FieldHolder"));
            class.unwrap_or_else(|_| fatal("this JDK's Thread has no FieldHolder"))
        });
        let (key, scoped_value_cache) = (field(class, "eetop"), field(class, "scopedValueCache"));
        Fields { key, holder, status: field(state, "threadStatus"), scoped_value_cache }
    })
}

/// The object that has a thread's `threadStatus`, `priority`, `daemon` and `stackSize`. A thread whose constructor
/// has not finished may have none.
fn state(thread: &Thread, object: Local) -> Option<Local> {
    fields().holder.map_or(Some(object), |holder| holder.of(object).get(thread).reference())
}

/// One of the `int` or `boolean` fields of a thread's state, or 0.
pub(crate) fn attribute(thread: &Thread, object: Local, name: &str) -> i32 {
    state(thread, object).map_or(0, |state| state.field(name).get(thread).int())
}

fn set_status(thread: &Thread, object: Local, bits: i32) {
    state(thread, object).inspect(|&state| fields().status.of(state).set(bits));
}

pub(crate) fn is_virtual(object: Local) -> bool {
    object.class().superclass.is_some_and(|class| &*class.name == "java/lang/BaseVirtualThread")
}

pub(crate) fn scoped_value_cache(thread: &Thread) -> Result<Place> {
    Ok(fields().scoped_value_cache.of(thread.non_null(thread.object())?))
}

fn register(thread: &Thread, object: Local, daemon: bool) -> i64 {
    set_status(thread, object, status::ALIVE | status::RUNNABLE);
    let is_virtual = is_virtual(object);
    let Registry { alive, last_key, counts } = &mut *REGISTRY.lock();
    if !is_virtual {
        counts.started += 1;
        counts.alive += 1;
        counts.daemons += i64::from(daemon);
        counts.peak = counts.peak.max(counts.alive);
    }
    *last_key += 1;
    alive.insert(
        *last_key,
        Entry { object: Global::new(object), daemon, is_virtual, signals: None, early_permit: false, cpu_clock: None },
    );
    fields().key.of(object).set(*last_key);
    *last_key
}

fn unregister(key: i64) {
    let Registry { alive, counts, .. } = &mut *REGISTRY.lock();
    if let Some(entry) = alive.remove(&key).filter(|entry| !entry.is_virtual) {
        counts.alive -= 1;
        counts.daemons -= i64::from(entry.daemon);
    }
    ENDED.notify_all();
}

/// Makes the current thread the one behind a registered object.
fn bind(thread: &Thread, key: i64) {
    let mut registry = REGISTRY.lock();
    let entry = registry.alive.get_mut(&key).expect("only its own thread unregisters a started object");
    entry.object.get(thread).inspect(|&object| thread.set_object(object));
    entry.signals = Some(thread.signals().clone());
    let mut clock = 0;
    // SAFETY: the thread is this one, and the pointer is to a clock ID.
    entry.cpu_clock = (unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) } == 0).then_some(clock);
    if entry.early_permit {
        thread.signals().unpark();
    }
}

/// Gives a thread that Java did not start its `Thread` object, which is current before its constructor runs.
pub(crate) fn adopt(thread: &Thread, name: Option<&str>, group: Local, daemon: bool) -> Result<()> {
    let class = vm().known().thread_interrupted.class;
    thread.initialize(class)?;
    let object = thread.new_instance(class)?;
    // The constructor takes the priority from the current thread.
    state(thread, object).inspect(|state| state.field("priority").set(NORMAL_PRIORITY));
    bind(thread, register(thread, object, daemon));
    let (descriptor, last) = match name {
        Some(name) => ("(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", thread.new_string(name)?.into()),
        None => ("(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V", Value::NULL),
    };
    thread.call(thread.find_method(class, "<init>", descriptor)?, &[object.into(), group.into(), last])?;
    thread.non_null(state(thread, object))?.field("daemon").set(daemon);
    set_status(thread, object, status::ALIVE | status::RUNNABLE);
    MAIN_GROUP.get_or_init(|| Global::new(group));
    Ok(())
}

/// The group of the first thread.
static MAIN_GROUP: OnceLock<Global> = OnceLock::new();

/// As [`adopt`], in the main thread's group unless another is given.
pub(crate) fn adopt_foreign(thread: &Thread, name: Option<&str>, group: Option<Local>, daemon: bool) -> Result<()> {
    let group = thread.non_null(group.or_else(|| MAIN_GROUP.get()?.get(thread)))?;
    adopt(thread, name, group, daemon)?;
    // The library adds the first thread to its group by itself.
    if dialect().groups_list_threads {
        thread.call_method("add", "(Ljava/lang/Thread;)V", &[group.into(), thread.object().into()])?;
    }
    Ok(())
}

pub(crate) fn start(thread: &Thread, object: Local) -> Result<()> {
    if fields().key.of(object).get(thread).long() != 0 {
        return Err(thread.raise(Exception::Named("java/lang/IllegalThreadStateException")));
    }
    let stack_size =
        match usize::try_from(thread.non_null(state(thread, object))?.field("stackSize").get(thread).long()) {
            Ok(asked @ 1..) => asked.clamp(MIN_STACK_SIZE, 1 << 40),
            _ => vm().config.stack_size,
        };
    let name = object.field("name").get(thread).reference().map_or_else(String::new, Local::text).replace('\0', "");
    let key = register(thread, object, attribute(thread, object, "daemon") != 0);
    let run = move |thread: &Thread| {
        bind(thread, key);
        finish(thread, thread.call_method("run", "()V", &[thread.object().into()]).map(drop));
    };
    let builder = Thread::builder(stack_size).name(name);
    thread.blocking(|| builder.spawn(move || Thread::attach(stack_size, run))).map(drop).map_err(|_| {
        fields().key.of(object).set(0_i64);
        set_status(thread, object, 0);
        unregister(key);
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        thread.throw(Exception::OutOfMemory, message)
    })
}

/// Ends the current thread's Java life: reports an uncaught exception, leaves the group, and wakes those who join it.
pub(crate) fn finish(thread: &Thread, outcome: Result<()>) {
    let Some(object) = thread.object() else { return };
    let call = |name, descriptor, args: &[Value]| {
        let method = thread.find_method(fields().key.class, name, descriptor);
        method.and_then(|method| thread.call(method, args)).map_err(|thrown| thread.catch(thrown))
    };
    if let Err(thrown) = outcome {
        let args = [object.into(), thread.catch(thrown).into()];
        if let Err(second) = call("dispatchUncaughtException", "(Ljava/lang/Throwable;)V", &args) {
            let (class, name) = (second.class(), thread.name());
            eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
        }
    }
    let _ = call("exit", "()V", &[object.into()]);
    forget(thread);
}

/// Marks the current thread's object as terminated.
pub(crate) fn forget(thread: &Thread) {
    let Some(object) = thread.object() else { return };
    let key = fields().key.of(object).get(thread).long();
    let _ = thread.synchronized(object, || {
        unregister(key);
        set_status(thread, object, status::TERMINATED);
        fields().key.of(object).set(0_i64);
        thread.notify(object, true)
    });
}

/// Waits until only daemons are alive. The current thread must have finished.
pub(crate) fn await_non_daemons(thread: &Thread) {
    thread.blocking(|| ENDED.wait_while(&mut REGISTRY.lock(), |all| all.counts.alive > all.counts.daemons));
}

/// The objects of the platform threads that are alive, oldest first.
pub(crate) fn all(thread: &Thread) -> Vec<Local> {
    REGISTRY
        .lock()
        .alive
        .values()
        .filter(|entry| !entry.is_virtual)
        .filter_map(|entry| entry.object.get(thread))
        .collect()
}

pub(crate) fn counts() -> Counts {
    REGISTRY.lock().counts
}

pub(crate) fn reset_peak() {
    let counts = &mut REGISTRY.lock().counts;
    counts.peak = counts.alive;
}

/// The clock that counts a live thread's processor time.
pub(crate) fn cpu_clock(thread: &Thread, object: Local) -> Option<libc::clockid_t> {
    REGISTRY.lock().alive.get(&fields().key.of(object).get(thread).long())?.cpu_clock
}

/// Gives a thread its permit, if it is alive, by way of `wake`.
pub(crate) fn signal(thread: &Thread, object: Local, wake: fn(&Signals)) {
    let key = fields().key.of(object).get(thread).long();
    let signals = REGISTRY.lock().alive.get_mut(&key).and_then(|entry| {
        entry.early_permit = true;
        entry.signals.clone()
    });
    signals.inspect(|signals| wake(signals));
}

pub(crate) fn note_activity(thread: &Thread, activity: Activity) {
    let waiting = |timed| status::WAITING | if timed { status::WITH_TIMEOUT } else { status::INDEFINITELY };
    let bits = match activity {
        Activity::Runnable => status::RUNNABLE,
        Activity::EnteringMonitor => status::BLOCKED,
        Activity::Waiting { timed } => waiting(timed) | status::IN_OBJECT_WAIT,
        Activity::Parked { timed } => waiting(timed) | status::PARKED,
        Activity::Sleeping => waiting(true) | status::SLEEPING,
    };
    thread.scope(|| {
        let Some(object) = thread.object() else { return };
        contention::note(thread, object, activity);
        let status = state(thread, object).map(|state| fields().status.of(state));
        if let Some(status) = status.filter(|status| status.get(thread).int() & status::ALIVE != 0) {
            status.set(status::ALIVE | bits);
        }
    });
}
