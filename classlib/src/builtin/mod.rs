//! Native methods written in Rust. They take precedence over JNI, and are several times cheaper to call.

pub(crate) mod backtrace;
mod checksum;
mod memory;
mod object;
mod reference;
mod signal;
pub(crate) mod system;
pub(crate) mod table;
mod thread;

use cortado_runtime::MethodRef;
use cortado_runtime::host::NativeFn;
pub(crate) use reference::register_finalizer;
use table::Table;
pub(crate) use table::natives;

use crate::dialect::dialect;
use crate::{diagnostics, invoke, properties, reflect};

const TABLES: &[Table] = &[
    backtrace::NATIVES,
    checksum::NATIVES,
    memory::NATIVES,
    object::NATIVES,
    reference::NATIVES,
    signal::NATIVES,
    system::NATIVES,
    thread::NATIVES,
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
    let lists = |names: &str, wanted: &str| names.split(' ').any(|name| name == wanted);
    let tables = dialect().natives.iter().chain(TABLES);
    let classes = tables.copied().flatten().filter(|(names, _)| lists(names, &method.class.name));
    let mut builtins = classes.flat_map(|(_, builtins)| *builtins);
    builtins.find(|(names, _)| lists(names, method.name())).map(|&(_, function)| function)
}
