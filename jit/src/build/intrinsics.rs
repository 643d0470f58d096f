//! Methods of the class library that compile to something other than a call. Arithmetic ones are operations of register
//! code already. The names here are the same in every supported JDK.

use std::mem::offset_of;

use cortado_classfile::descriptor;
use cortado_runtime::class::Hub;
use cortado_runtime::object::ELEMENTS_OFFSET;
use cortado_runtime::thread::offsets;
use cortado_runtime::{ClassRef, MethodRef, vm};
use cortado_ssa::{
    Alias, Atomic, BinaryOp, Boxing, Condition, Kind, Null, Op, Routine, Storage, Test, Type, UnaryOp, Value, Writes,
};

use super::access::{done, giving, is_concrete};
use super::{Builder, Outcome, Path, Scope};
use crate::jit;
use crate::queries::{class_id, class_of_id, field_info};
use crate::support::kernels::{self, Kernel};
use crate::support::routines;

impl Builder<'_> {
    /// The ways out of the call, or the path back if the method is no intrinsic here.
    pub(super) fn intrinsic(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        method: MethodRef,
        args: &[Value],
    ) -> Result<Vec<Outcome>, Path> {
        if jit().options.is_blackhole(method) {
            args.iter().for_each(|&arg| _ = self.out.add(Op::Consume, &[arg], None));
            return Ok(Vec::from_iter(done(path)));
        }
        if !method.class.loader.is_boot() {
            return Err(path);
        }
        let known_class = |index: usize| {
            self.out.graph.known_object(*args.get(index)?).and_then(|object| self.queries.mirrored_class(object))
        };
        let (receiver_class, non_null) = (known_class(0), Type { non_null: true, ..self.result_type(method) });
        let outcome = match (&*method.class.name, method.name(), receiver_class) {
            ("java/lang/Object", "getClass", _) => self.get_class(scope, path, args[0], non_null),
            ("java/lang/Object", "hashCode", _) | ("java/lang/System", "identityHashCode", _) => {
                return Ok(self.try_leaf(scope, path, method, args, &routines::existing_hash, Writes::Nothing));
            }
            ("java/lang/Object", "clone", _)
                if let Some(array) = self.array_type(args[0]).filter(|_| self.out.type_of(args[0]).exact) =>
            {
                self.clone_array(scope, path, array, args[0])
            }
            ("java/lang/Object", "clone", _) if self.array_type(args[0]).is_some() => {
                let ty = Type { non_null: true, ..self.out.type_of(args[0]) };
                self.call_routine(scope, path, &routines::clone_array, args, Kind::Ref, ty)
            }
            ("java/lang/System", "arraycopy", _) => return Ok(self.copy_array(scope, path, method, args)),
            ("java/lang/reflect/Array", "newArray", Some(element)) if element.existing_array_class().is_some() => {
                element.existing_array_class().and_then(|array| self.new_array(scope, path, array, args[1]))
            }
            ("java/lang/reflect/Array", "newArray", None) => {
                return Ok(self.try_leaf(scope, path, method, args, &routines::try_new_array_of, Writes::Nothing));
            }
            ("java/lang/Class", "isInstance", Some(class)) if !class.is_primitive() => {
                giving(path, self.as_boolean(Test::Instance(class_id(class), Null::Fails), &args[1..]))
            }
            ("java/lang/Class", "isInstance", None) => {
                giving(path, self.leaf(&routines::mirror_is_instance, args, Kind::Int))
            }
            ("java/lang/Class", "isArray", Some(class)) => giving(path, self.out.graph.int(class.is_array().into())),
            ("java/lang/Class", "isArray", None) => {
                giving(path, self.leaf(&routines::mirror_is_array, args, Kind::Int))
            }
            ("java/lang/Class", "isPrimitive", Some(class)) => {
                giving(path, self.out.graph.int(class.is_primitive().into()))
            }
            ("java/lang/Class", "isInterface", Some(class)) => {
                giving(path, self.out.graph.int(class.is_interface().into()))
            }
            ("java/lang/Class", "isPrimitive", None) if method.code().is_none() => {
                giving(path, self.leaf(&routines::mirror_is_primitive, args, Kind::Int))
            }
            ("java/lang/Class", "isInterface", None) if method.code().is_none() => {
                giving(path, self.leaf(&routines::mirror_is_interface, args, Kind::Int))
            }
            ("java/lang/Integer" | "java/lang/Long" | "java/lang/Short" | "java/lang/Character", "valueOf", _)
                if let Some(boxing) = self.boxing(method, args) =>
            {
                let (value, ty) = (self.out.narrow(boxing.field.storage, args[0]), Type::exactly(boxing.field.holder));
                self.throwing(scope, path, Op::Box(boxing), &[value], Some(Kind::Ref), ty)
            }
            // Where these are native, they are pure C functions that ignore their `JNIEnv` and class.
            ("java/lang/StrictMath", ..) if let Some(function) = method.direct_jni_function() => {
                let function = self.out.graph.long(function as i64);
                let routine = if args.len() == 1 { &routines::call_unary_math } else { &routines::call_binary_math };
                giving(path, self.leaf(routine, &[&[function], args].concat(), Kind::Double))
            }
            ("java/lang/Thread", "currentThread", _) => {
                giving(path, self.out.add_typed(Op::LoadWord(offsets::OBJECT as u32), &[], Some(Kind::Ref), non_null))
            }
            ("java/lang/ref/Reference", "reachabilityFence", _) => {
                self.out.add(Op::KeepAlive, args, None);
                done(path)
            }
            ("java/lang/invoke/MethodHandleImpl", "isCompileConstant", _) => {
                giving(path, self.out.graph.int(self.out.graph.is_constant(args[0]).into()))
            }
            ("java/lang/invoke/MethodHandleImpl", "profileBoolean", _) => giving(path, args[0]),
            ("java/lang/StringUTF16", "getChar", _) => {
                let offset = self.char_offset(args[1]);
                giving(
                    path,
                    self.out.add(
                        Op::LoadRaw { storage: Storage::Char, is_volatile: false },
                        &[args[0], offset],
                        Some(Kind::Int),
                    ),
                )
            }
            ("java/lang/StringUTF16", "putChar", _) => {
                let args = [args[0], self.char_offset(args[1]), args[2]];
                self.effect(&mut path, Op::StoreRaw { storage: Storage::Char, is_volatile: false }, &args, None);
                done(path)
            }
            ("jdk/internal/misc/Unsafe", "allocateInstance", _) => {
                let class = known_class(1).filter(|class| class.is_initialized() && is_concrete(*class));
                let Some(class) = class else { return Err(path) };
                self.new_instance(scope, path, class)
            }
            ("java/lang/Class", "isAssignableFrom", Some(class)) if known_class(1).is_some() => {
                let is_subtype = known_class(1).is_some_and(|other| other.is_subtype_of(class));
                giving(path, self.out.graph.int(is_subtype.into()))
            }
            ("java/lang/Class", "isAssignableFrom", _) => {
                let (test, operands) = self.nonzero(args[1]);
                let (present, null) = self.split(path, test, &operands, 1.0);
                null.into_iter().for_each(|path| self.call_to_fail(scope, path, method, args));
                present.and_then(|path| {
                    self.out.enter(path.block);
                    giving(path, self.leaf(&routines::mirror_is_supertype, args, Kind::Int))
                })
            }
            ("java/math/BigInteger", "multiplyToLen", _) if self.out.graph.bits(args[4]).is_some() => {
                let length = self.out.binary(BinaryOp::IAdd, args[1], args[3]);
                self.new_array(scope, path, vm().known().array_of(Storage::Int), length).and_then(|product| {
                    let (mut path, product) = product.parts();
                    let multiply = Op::Leaf(&kernels::big_integers::multiply_into, writes_elements(Storage::Int));
                    self.effect(&mut path, multiply, &[&args[..4], &[product]].concat(), None);
                    giving(path, product)
                })
            }
            ("jdk/internal/misc/Unsafe", ..) if !method.is_static() => {
                Some(self.unsafe_access(path, method, &args[1..])?)
            }
            (class, name, _) => match kernels::find(class, name, method.descriptor()) {
                Some(Kernel::Whole(routine, writes)) => {
                    let kind = method.signature().result.map(|result| result.kind());
                    let leaf = Op::Leaf(routine, writes.map_or(Writes::Nothing, writes_elements));
                    let value = match writes {
                        Some(_) => self.effect(&mut path, leaf, args, kind),
                        None => self.out.add(leaf, args, kind),
                    };
                    Some(Outcome { path, value: kind.map(|_| value) })
                }
                Some(Kernel::Partial(routine, storage)) => {
                    return Ok(self.try_leaf(scope, path, method, args, routine, writes_elements(storage)));
                }
                Some(Kernel::Digest(routine)) => {
                    let Some(state) = method.class.field_named("state") else { return Err(path) };
                    let storage = Storage::from_descriptor(&state.descriptor()[1..]);
                    let state = self.out.add(Op::Load(field_info(state)), &args[..1], Some(Kind::Ref));
                    let compress = Op::Leaf(routine, storage.map_or(Writes::Anything, writes_elements));
                    self.effect(&mut path, compress, &[state, args[1], args[2]], None);
                    done(path)
                }
                Some(Kernel::Allocating(routine)) => self.call_routine(scope, path, routine, args, Kind::Ref, non_null),
                None => return Err(path),
            },
        };
        Ok(Vec::from_iter(outcome))
    }

    fn leaf(&mut self, routine: &'static Routine, args: &[Value], kind: Kind) -> Value {
        self.out.add(Op::Leaf(routine, Writes::Nothing), args, Some(kind))
    }

    /// JLS 5.1.7 fixes the lowest value that is cached.
    fn boxing(&self, value_of: MethodRef, args: &[Value]) -> Option<Boxing> {
        (self.optimizes() && self.out.graph.kind(args[0]) != Kind::Ref).then_some(())?;
        self.queries.boxing(value_of.class, if value_of.descriptor().starts_with("(C)") { 0 } else { i8::MIN.into() })
    }

    pub(super) fn array_type(&self, value: Value) -> Option<ClassRef> {
        self.out.type_of(value).class.map(class_of_id).filter(|class| class.is_array())
    }

    fn char_offset(&mut self, index: Value) -> Value {
        let index = self.out.unary(UnaryOp::I2L, index);
        let bytes = self.out.with_integer(BinaryOp::LShl, index, 1);
        self.out.with_integer(BinaryOp::LAdd, bytes, ELEMENTS_OFFSET as i64)
    }

    /// Calls `routine`, which does the common case of `method`, and the method itself if that gives 0.
    pub(super) fn try_leaf(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        method: MethodRef,
        args: &[Value],
        routine: &'static Routine,
        writes: Writes,
    ) -> Vec<Outcome> {
        let kind = method.signature().result.map(|result| result.kind());
        let result = self.effect(&mut path, Op::Leaf(routine, writes), args, kind.or(Some(Kind::Int)));
        let (test, operands) = self.nonzero(result);
        let (quick, slow) = self.split(path, test, &operands, 1.0);
        let slow = slow.and_then(|path| self.call_directly(scope, path, method, args));
        quick.map(|path| Outcome { path, value: kind.map(|_| result) }).into_iter().chain(slow).collect()
    }

    fn get_class(&mut self, scope: &mut Scope, path: Path, object: Value, ty: Type) -> Option<Outcome> {
        let exact = Some(self.out.type_of(object)).filter(|ty| ty.exact).and_then(|ty| ty.class);
        if let Some(mirror) = exact.and_then(|class| self.queries.mirror(class_of_id(class))) {
            return giving(path, self.out.constant(Kind::Ref, mirror));
        }
        let cell = self.out.add(Op::LoadHub(offset_of!(Hub, mirror_cell) as u32), &[object], Some(Kind::Int));
        let mirror = self.out.add(Op::LoadCell(Storage::Ref), &[cell], Some(Kind::Ref));
        let ty = Type { class: Some(class_id(vm().known().class)), ..ty };
        self.throwing(scope, path, Op::OrElse(&routines::mirror_of_object), &[mirror, object], Some(Kind::Ref), ty)
    }

    /// `args` are those after the receiver.
    fn unsafe_access(&mut self, mut path: Path, method: MethodRef, args: &[Value]) -> Result<Outcome, Path> {
        let name = method.name();
        if let Some(sort) = name.strip_suffix("Fence") {
            self.effect(&mut path, Op::Fence { full: sort == "full" }, &[], None);
            return Ok(Outcome { path, value: None });
        }
        let descriptor = method.descriptor();
        let accessed = descriptor::parameters(descriptor).nth(2).unwrap_or(descriptor::result(descriptor));
        let Some(storage) =
            Storage::from_descriptor(accessed).filter(|_| descriptor.starts_with("(Ljava/lang/Object;J"))
        else {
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
            ("put", "" | "unaligned" | "opaque" | "release" | "volatile", 3) => {
                (Op::StoreRaw { storage, is_volatile: mode == "volatile" }, None)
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
}

pub(super) fn writes_elements(storage: Storage) -> Writes {
    // Register code reads and writes a `boolean[]` as bytes.
    Writes::Only(Alias::Elements(if storage == Storage::Boolean { Storage::Byte } else { storage }))
}
