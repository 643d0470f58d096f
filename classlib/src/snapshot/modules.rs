//! The module graph, which takes the library most of its boot to build.
//!
//! The first phase of booting always runs, so properties, encodings, the CPU count and random seeds are this run's.
//! The second phase then finds the built-in loaders and the boot layer ready, in the fields where HotSpot's class data
//! sharing would put them. The VM's own tables are rebuilt by repeating the calls that the library made to fill them.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use cortado_runtime::link::State;
use cortado_runtime::object::{Archive, Unpacked};
use cortado_runtime::{ClassRef, Global, Local, MethodRef, Result, Thread, Value, vm};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::store::Store;
use crate::boot::initialized;
use crate::builtin::{self, natives};
use crate::fields::field;
use crate::library;

const MODULE: &str = "java/lang/Module";
const LOADERS: &str = "jdk/internal/loader/ArchivedClassLoaders";
const LAYER: &str = "jdk/internal/module/ArchivedBootLayer";

/// The fields that hold this run's class path, or belong to this process.
const OMITTED: [(&str, &str); 4] = [
    ("jdk/internal/loader/BuiltinClassLoader", "ucp"),
    ("java/lang/ClassLoader", "classLoaderValueMap"),
    ("java/lang/ClassLoader", "vmloader"),
    (MODULE, "vmmodule"),
];

/// The archive's first two roots are the loaders' holder and the boot layer.
#[derive(Serialize, Deserialize)]
struct Contents<'a> {
    #[serde(borrow)]
    archive: Archive<'a>,
    calls: Vec<Call<u32>>,
}

/// A call of one of `Module`'s native methods.
#[derive(Serialize, Deserialize)]
struct Call<Object> {
    method: u16,
    args: Vec<Argument<Object>>,
}

#[derive(Serialize, Deserialize)]
enum Argument<Object> {
    Int(i32),
    Ref(Option<Object>),
}

impl<A> Call<A> {
    fn map<B>(&self, mut convert: impl FnMut(&A) -> B) -> Call<B> {
        let args = self.args.iter().map(|arg| match arg {
            Argument::Int(value) => Argument::Int(*value),
            Argument::Ref(object) => Argument::Ref(object.as_ref().map(&mut convert)),
        });
        Call { method: self.method, args: args.collect() }
    }
}

/// What is going on during the second phase of booting.
enum Activity {
    Recording(Vec<Call<Global>>),
    /// The calls, whose objects are the elements of the array.
    Replaying(Vec<Call<u32>>, Global),
}

static ACTIVITY: Mutex<Option<Activity>> = Mutex::new(None);

/// Runs the second phase of booting, from the snapshot if there is one, and else makes one if the phase succeeds.
pub(crate) fn around(thread: &Thread, second_phase: impl FnOnce() -> Result<bool>) -> Result<bool> {
    let shapes_modules = |key: &[u8]| key.starts_with(b"jdk.module.") || key.starts_with(b"jdk.boot.class.path");
    let applies = !library().settings.properties.iter().any(|(key, _)| shapes_modules(key.as_bytes()));
    let Some(store) = Store::find("snapshot").filter(|_| applies) else { return second_phase() };
    if !store.read().map_or(Ok(false), |bytes| thread.scope(|| restore(thread, &bytes)))? {
        *ACTIVITY.lock() = Some(Activity::Recording(Vec::new()));
    }
    let has_booted = second_phase()?;
    let activity = ACTIVITY.lock().take();
    if let Some(Activity::Recording(calls)) = activity.filter(|_| has_booted) {
        thread
            .scope(|| capture(thread, &calls))?
            .inspect(|bytes| store.write(|file| file.write_all(&store.seal(bytes))));
    }
    Ok(has_booted)
}

/// Whether the library calls `method` to tell the VM about modules, and the calls are to be kept.
pub(crate) fn records(method: MethodRef) -> bool {
    &*method.class.name == MODULE && matches!(*ACTIVITY.lock(), Some(Activity::Recording(_)))
}

pub(crate) fn record_and_call(thread: &Thread, method: MethodRef, args: &[Value]) -> Result<Value> {
    if let Some(Activity::Recording(calls)) = &mut *ACTIVITY.lock() {
        let args = args.iter().map(|&arg| match arg {
            Value::Ref(object) => Argument::Ref(object.map(Global::new)),
            _ => Argument::Int(arg.int()),
        });
        calls.push(Call { method: method.index(), args: args.collect() });
    }
    builtin::find(method).expect("Module's natives are built in")(thread, method, args)
}

fn static_object(thread: &Thread, class: ClassRef, name: &str) -> Result<Local> {
    thread.non_null(field(class, name).static_place().get(thread).reference())
}

fn capture(thread: &Thread, calls: &[Call<Global>]) -> Result<Option<Vec<u8>>> {
    let loaders = static_object(thread, thread.boot_class(LOADERS)?, "archivedClassLoaders")?;
    let layer = static_object(thread, thread.boot_class("java/lang/System")?, "bootLayer")?;
    let mut objects = Vec::new();
    let mut position = |object: &Global| {
        objects.push(object.get(thread));
        objects.len() as u32 - 1
    };
    let calls = calls.iter().map(|call| call.map(&mut position)).collect();
    let mut roots = vec![loaders, layer, thread.new_reference_array(vm().known().object, &objects)?];
    // The library's constants get these from the holder, so it cannot refer to the constants.
    let held = loaders.class().get().fields.iter().filter(|field| !field.is_static());
    roots.extend(held.filter_map(|field| field.of(loaders).get(thread).reference()));

    let omitted = OMITTED.iter().map(|&(class, name)| Ok(field(thread.boot_class(class)?, name)));
    let archive = thread.pack(&roots, &omitted.collect::<Result<Vec<_>>>()?);
    Ok(archive.and_then(|archive| postcard::to_stdvec(&Contents { archive, calls }).ok()))
}

/// Whether the library will find the graph. If not, it has lost nothing but time.
fn restore(thread: &Thread, bytes: &[u8]) -> Result<bool> {
    let Ok(Contents { archive, calls }) = postcard::from_bytes(bytes) else { return Ok(false) };
    // SAFETY: the store gives back only what this build wrote for this JDK, whole.
    let unpacked = unsafe { thread.unpack(&archive) }?;
    let has_no_loaders = thread.boot_class("jdk/internal/loader/BuiltinClassLoader")?.state() < State::Initializing;
    let Some(Unpacked { roots, classes }) = unpacked.filter(|_| has_no_loaders) else { return Ok(false) };
    field(initialized(thread, LOADERS)?, "archivedClassLoaders").static_place().set(roots[0]);
    thread.call_static(LAYER, "archive", "(Ljava/lang/ModuleLayer;)V", &[roots[1].into()])?;
    classes.into_iter().try_for_each(|class| thread.initialize(class))?;
    *ACTIVITY.lock() = Some(Activity::Replaying(calls, Global::new(roots[2])));
    Ok(true)
}

natives! {
    "jdk/internal/misc/CDS" {
        fn defineArchivedModules(thread) -> Result<()> {
            let Some(Activity::Replaying(calls, objects)) = ACTIVITY.lock().take() else { return Ok(()) };
            let objects: Vec<_> = thread.non_null(objects.get(thread))?.references(thread).collect();
            let module = thread.boot_class(MODULE)?;
            calls.iter().try_for_each(|call| {
                let args = call.args.iter().map(|arg| match *arg {
                    Argument::Int(value) => Value::Int(value),
                    Argument::Ref(index) => Value::Ref(index.and_then(|index| objects[index as usize])),
                });
                thread.call(module.methods[usize::from(call.method)].as_meta(), &args.collect::<Vec<_>>()).map(drop)
            })
        }
    }
}
