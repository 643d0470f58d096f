//! What the runtime asks of the class library and of the compiler.

use std::time::Duration;

use bytes::Bytes;
use cortado_classfile::ClassFile;
use cortado_regcode::{InsnIndex, RegisterCode};

use crate::class::{Hints, MemberIndex};
use crate::events::Unit;
use crate::stack::CompiledSite;
use crate::{Assumption, ClassRef, Global, Local, MethodRef, PoolIndex, Result, Thread, Value};

/// The body of a native method. The receiver, if any, is the first argument. Handles made during the call are
/// released when it returns.
pub type NativeFn = fn(&Thread, MethodRef, &[Value]) -> Result<Value>;

#[derive(Clone, Copy)]
pub enum NativeBody {
    Rust(NativeFn),
    /// The body binds the method's `jni_function` and calls it. Once that is bound, the runtime may call it directly.
    Jni(NativeFn),
}

/// How the class library linked a call site: a static method, which takes the site's arguments and then the appendix.
pub struct Adapter {
    pub method: MethodRef,
    pub appendix: Option<Local>,
}

/// What a thread is doing, as `Thread.getState` reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Runnable,
    EnteringMonitor,
    Waiting { timed: bool },
    Parked { timed: bool },
    Sleeping,
}

/// A class of the boot loader, as the library has it.
pub enum BootClass {
    Bytes(Bytes),
    /// Parsed ahead of time. The file is [abridged](ClassFile::abridged).
    Prepared {
        file: &'static ClassFile,
        members: &'static MemberIndex,
        code: &'static dyn PreparedCode,
    },
}

/// The methods of a class that was parsed ahead of time.
pub trait PreparedCode: Sync {
    /// The method at this position, if it was translated too. The code holds under any options.
    fn translated(&self, method: u16) -> Option<&'static RegisterCode>;

    /// The whole class file, for the bytecode.
    fn read_original(&self) -> Bytes;
}

pub trait ClassLibrary: Sync {
    /// The class that the boot loader has for an internal name.
    fn find_boot_class(&self, name: &str) -> Option<BootClass>;

    /// Fills in the library's fields of a new `Class` object.
    fn initialize_mirror(&self, thread: &Thread, class: ClassRef, mirror: Local) -> Result<()>;

    /// Finds the body of a native method, at its first call.
    fn link_native(&self, thread: &Thread, method: MethodRef) -> Result<NativeBody>;

    /// The current thread's `JNIEnv *`.
    fn jni_env(&self) -> usize;

    /// Whether a method that has bytecode is to run as a native method instead.
    fn replaces(&self, method: MethodRef) -> bool;

    /// The hints that follow from a method's part in the library, and that no annotation states.
    fn implied_hints(&self, method: MethodRef) -> Hints;

    /// Whether `invokeinterface` reports conflicting default methods as an `AbstractMethodError`, as the library's own
    /// VM does against JVMS 6.5.
    fn conflicting_defaults_are_abstract(&self) -> bool;

    /// Arranges for a new object's `finalize` method to run once the object is unreachable.
    fn register_finalizer(&self, thread: &Thread, object: Local) -> Result<()>;

    fn note_activity(&self, thread: &Thread, activity: Activity);

    /// Computes the `MethodType`, `MethodHandle` or `Dynamic` entry at `index` (JVMS 5.4.3.5, 5.4.3.6).
    fn compute_constant(&self, thread: &Thread, class: ClassRef, index: PoolIndex) -> Result<Value>;

    /// Runs the bootstrap method of the `InvokeDynamic` entry at `index`.
    fn link_call_site(&self, thread: &Thread, class: ClassRef, index: PoolIndex) -> Result<Adapter>;

    /// Links a call from `class` to a signature-polymorphic method (JVMS 2.9.3) with the site's own descriptor.
    fn link_polymorphic(
        &self,
        thread: &Thread,
        class: ClassRef,
        method: MethodRef,
        descriptor: &str,
    ) -> Result<Adapter>;
}

pub trait Compiler: Sync {
    /// Where compiled code enters a method that has no code of its own.
    fn interpreter_adapter(&self) -> usize;

    /// The method's invocation counter has come due. The compiler sets when it next does.
    fn invocations_due(&self, thread: &Thread, method: MethodRef);

    /// The counter of the loop at `header` has come due. Returns code that finishes the method from there, if some
    /// is ready: it takes the address of the interpreter's registers, and reads them before any safepoint.
    fn iterations_due(&self, thread: &Thread, method: MethodRef, header: InsnIndex) -> Option<usize>;

    /// Returns once no thread will rely on the assumption in code that has been compiled so far.
    fn invalidate_dependents(&self, thread: &Thread, assumption: Assumption);

    /// How long all compilations have taken.
    fn time_spent(&self) -> Duration;

    /// Describes the compiled frame that a call returns to, or gives `None` for an address outside compiled code.
    fn site_at(&self, return_address: usize) -> Option<&CompiledSite>;

    /// Where to go on after the instruction at `access` has faulted in the [`NULL_ZONE`](crate::memory::NULL_ZONE), if it
    /// stands in for a null check. Called in a signal handler.
    fn null_check_exit(&self, access: usize) -> Option<usize>;

    /// The compiled code that holds the instruction at `address`. Takes no lock.
    fn unit_at(&self, address: usize) -> Option<Unit>;

    /// A full collection is starting, with compiled frames at `return_addresses`. Visits the cells of all other code,
    /// which are not to keep their objects alive.
    fn idle_code_cells(&self, return_addresses: &[usize], visit: &mut dyn FnMut(&Global));

    /// That collection has marked. Frees every cell that `is_dead`, and forgets every class that `is_unloaded`.
    fn sweep(
        &self,
        return_addresses: &[usize],
        is_dead: &dyn Fn(&Global) -> bool,
        is_unloaded: &dyn Fn(ClassRef) -> bool,
    );
}
