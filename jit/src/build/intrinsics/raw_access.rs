//! `Unsafe`'s accessors and fences, which are known by the parts of their names.

use cortado_classfile::descriptor;
use cortado_runtime::MethodRef;
use cortado_ssa::{Alias, Atomic, Condition, Op, Storage, Test, Value, Writes};

use crate::build::{Builder, Outcome, Path};
use crate::queries::method_of_id;

const UNSAFE: &str = "jdk/internal/misc/Unsafe";
/// How the descriptor of an accessor that takes a base and an offset starts.
const WITH_BASE: &str = "(Ljava/lang/Object;J";

impl Builder<'_> {
    /// `args` are those after the receiver.
    pub(super) fn unsafe_access(&mut self, mut path: Path, method: MethodRef, args: &[Value]) -> Result<Outcome, Path> {
        let name = method.name();
        if let Some(sort) = name.strip_suffix("Fence") {
            self.effect(&mut path, Op::Fence { full: sort == "full" }, &[], None);
            return Ok(Outcome { path, value: None });
        }
        let descriptor = method.descriptor();
        let accessed = descriptor::parameters(descriptor).nth(2).unwrap_or(descriptor::result(descriptor));
        let Some(storage) = Storage::from_descriptor(accessed).filter(|_| descriptor.starts_with(WITH_BASE)) else {
            return Err(path);
        };
        let type_name = if storage == Storage::Ref { "reference" } else { storage.name() };
        let lower = name.to_ascii_lowercase();
        let Some((verb, mode)) = lower.split_once(type_name) else { return Err(path) };

        let (kind, is_word) = (Some(storage.kind()), matches!(storage, Storage::Int | Storage::Long | Storage::Ref));
        let atomic = |operation| Op::AtomicRaw(storage, operation);
        let (op, result) = match (verb, mode, args.len()) {
            ("get", "" | "unaligned", 2) => (Op::LoadRaw { storage, is_volatile: false }, kind),
            ("get", "volatile" | "acquire" | "opaque", 2) => (Op::LoadRaw { storage, is_volatile: true }, kind),
            ("put", "" | "unaligned", 3) => {
                (Op::StoreRaw { storage, is_volatile: false, writes: self.written_through(args[0]) }, None)
            }
            ("put", "opaque" | "release" | "volatile", 3) => {
                (Op::StoreRaw { storage, is_volatile: mode == "volatile", writes: Writes::Anything }, None)
            }
            ("compareandset" | "weakcompareandset" | "compareandexchange", _, 4) if is_word => {
                (atomic(Atomic::CompareExchange), kind)
            }
            ("getandadd", _, 3) if is_word => (atomic(Atomic::Add), kind),
            ("getandset", _, 3) if is_word => (atomic(Atomic::Exchange), kind),
            _ => return Err(path),
        };
        if mode == "release" {
            self.out.add(Op::Fence { full: false }, &[], None);
        }
        let mut value =
            if verb == "get" { self.out.add(op, args, result) } else { self.effect(&mut path, op, args, result) };
        if verb.ends_with("compareandset") {
            value = self.as_boolean(Test::Compare(storage.kind(), Condition::Eq), &[value, args[2]]);
        } else if result.is_some() && storage == Storage::Boolean {
            let (test, args) = self.nonzero(value);
            value = self.as_boolean(test, &args);
        }
        Ok(Outcome { path, value: result.map(|_| value) })
    }

    /// What a plain store with this base can change.
    fn written_through(&self, base: Value) -> Writes {
        match self.array_type(base).and_then(|array| array.element_storage()) {
            Some(storage) => Writes::elements(storage),
            None if self.out.graph.bits(base) == Some(0) && self.accesses_native_memory() => {
                Writes::Only(Alias::Native)
            }
            None => Writes::Anything,
        }
    }

    /// Whether the access is a buffer's, or began at an accessor that takes an address. Any other with no base may be
    /// to a static field.
    fn accesses_native_memory(&self) -> bool {
        let is_in = |method: MethodRef, class| method.class.loader.is_boot() && &*method.class.name == class;
        let passes_base_on = |&method: &MethodRef| is_in(method, UNSAFE) && method.descriptor().starts_with(WITH_BASE);
        let mut callers = self.out.graph.call_chain(self.out.site).map(|site| method_of_id(site.method));
        callers.find(|method| !passes_base_on(method)).is_some_and(|origin| {
            is_in(origin, "jdk/internal/misc/ScopedMemoryAccess")
                || is_in(origin, UNSAFE) && origin.descriptor().starts_with("(J")
        })
    }
}
