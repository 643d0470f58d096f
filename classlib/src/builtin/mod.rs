//! Native methods written in Rust. They take precedence over JNI, and are several times cheaper to call.

pub(crate) mod backtrace;
mod checksum;
mod inflater;
mod object;
mod reference;
mod signal;
pub(crate) mod system;
pub(crate) mod table;
mod thread;
mod unsafe_access;
pub(crate) mod vm_internals;

use std::sync::LazyLock;

use cortado_runtime::MethodRef;
use cortado_runtime::host::NativeFn;
pub(crate) use reference::register_finalizer;
use rustc_hash::FxHashMap;
pub(crate) use table::natives;
use table::{Builtins, Table};

use crate::dialect::dialect;
use crate::{diagnostics, invoke, properties, reflect};

const TABLES: &[Table] = &[
    backtrace::NATIVES,
    checksum::NATIVES,
    inflater::NATIVES,
    object::NATIVES,
    reference::NATIVES,
    signal::NATIVES,
    system::NATIVES,
    thread::NATIVES,
    unsafe_access::NATIVES,
    vm_internals::NATIVES,
    diagnostics::management::NATIVES,
    diagnostics::memory_management::NATIVES,
    diagnostics::memory_notifications::NATIVES,
    diagnostics::null_pointer::NATIVES,
    diagnostics::stack_walker::NATIVES,
    diagnostics::thread_management::NATIVES,
    invoke::member_name::NATIVES,
    properties::NATIVES,
    reflect::access_control::NATIVES,
    reflect::array::NATIVES,
    reflect::call::NATIVES,
    reflect::callers::NATIVES,
    reflect::class::NATIVES,
    reflect::loader::NATIVES,
    reflect::members::NATIVES,
    reflect::module::NATIVES,
    reflect::nesting::NATIVES,
    reflect::pool::NATIVES,
    crate::snapshot::modules::NATIVES,
];

pub(crate) fn find(method: MethodRef) -> Option<NativeFn> {
    if !method.class.loader.is_boot() {
        return None;
    }
    static BY_CLASS: LazyLock<FxHashMap<&str, Vec<Builtins>>> = LazyLock::new(|| {
        let mut by_class = FxHashMap::<_, Vec<_>>::default();
        for &(classes, builtins) in dialect().natives.iter().chain(TABLES).copied().flatten() {
            classes.split(' ').for_each(|class| by_class.entry(class).or_default().push(builtins));
        }
        by_class
    });
    let wanted = method.name().as_bytes();
    let mut builtins = BY_CLASS.get(&*method.class.name)?.iter().copied().flatten();
    let lists_wanted = |names: &str| names.as_bytes().split(|&byte| byte == b' ').any(|name| name == wanted);
    builtins.find(|(names, _)| lists_wanted(names)).map(|&(_, function)| function)
}
