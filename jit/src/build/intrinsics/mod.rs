//! Methods of the class library that compile to something other than a call. Arithmetic ones are operations of register
//! code already. A name here means the same in every supported JDK that has it.

mod copying;
mod raw_access;
mod reflection;

use cortado_runtime::object::ELEMENTS_OFFSET;
use cortado_runtime::thread::offsets;
use cortado_runtime::{ClassRef, MethodRef, vm};
use cortado_ssa::{BinaryOp, Boxing, Condition, Kind, Op, Routine, Storage, Test, Type, UnaryOp, Value, Writes};

use super::access::{done, giving};
use super::{Builder, Outcome, Path, Scope};
use crate::jit;
use crate::queries::{class_of_id, field_info};
use crate::support::kernels::{self, Kernel};
use crate::support::routines;

impl Builder<'_> {
    /// The ways out of the call, or the path back if the method is no intrinsic here.
    pub(super) fn intrinsic(
        &mut self,
        scope: &mut Scope,
        path: Path,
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
        match (&*method.class.name, method.name()) {
            ("java/lang/System", "arraycopy") => Ok(self.copy_array(scope, path, method, args)),
            ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "refersTo0") => {
                Ok(self.refers_to(path, args))
            }
            _ => self
                .reflective_intrinsic(scope, path, method, args)
                .or_else(|path| self.inline_intrinsic(scope, path, method, args))
                .map(Vec::from_iter)
                .or_else(|path| self.call_kernel(scope, path, method, args)),
        }
    }

    /// A branch, with a node on each side so that it stays one. A test of a select's result would compare again where
    /// it stands, and so keep the referent alive until then.
    fn refers_to(&mut self, path: Path, args: &[Value]) -> Vec<Outcome> {
        let referent = self.out.add(Op::Load(field_info(vm().known().referent)), &args[..1], Some(Kind::Ref));
        let likelihood = if self.out.graph.bits(args[1]).is_some() { 0.1 } else { 0.8 };
        let (same, other) = self.split(path, Test::Compare(Kind::Ref, Condition::Eq), &[referent, args[1]], likelihood);
        let answer = |(path, answer): (Option<Path>, i32)| {
            self.out.enter(path.as_ref()?.block);
            self.out.add(Op::KeepAlive, &args[..1], None);
            giving(path?, self.out.graph.int(answer))
        };
        [(same, 1), (other, 0)].into_iter().filter_map(answer).collect()
    }

    fn inline_intrinsic(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        method: MethodRef,
        args: &[Value],
    ) -> Result<Option<Outcome>, Path> {
        Ok(match (&*method.class.name, method.name()) {
            ("java/lang/Object", "clone") if let Some(array) = self.array_type(args[0]) => {
                self.clone_array(scope, path, array, args[0])
            }
            ("java/lang/Integer" | "java/lang/Long" | "java/lang/Short" | "java/lang/Character", "valueOf")
                if let Some(boxing) = self.boxing(method, args) =>
            {
                let (value, ty) = (self.out.narrow(boxing.field.storage, args[0]), Type::exactly(boxing.field.holder));
                self.throwing(scope, path, Op::Box(boxing), &[value], Some(Kind::Ref), ty)
            }
            // Where these are native, they are pure C functions that ignore their `JNIEnv` and class.
            ("java/lang/StrictMath", _) if let Some(function) = method.direct_jni_function() => {
                let function = self.out.graph.long(function as i64);
                let routine = if args.len() == 1 { &routines::call_unary_math } else { &routines::call_binary_math };
                giving(path, self.leaf(routine, &[&[function], args].concat(), Kind::Double))
            }
            ("java/lang/Thread", "currentThread" | "currentCarrierThread") => {
                let ty = Type { non_null: true, ..self.result_type(method) };
                giving(path, self.out.add_typed(Op::LoadWord(offsets::OBJECT as u32), &[], Some(Kind::Ref), ty))
            }
            ("java/lang/ref/Reference", "reachabilityFence") => {
                self.out.add(Op::KeepAlive, args, None);
                done(path)
            }
            ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "clear0") => {
                let args = [args[0], self.out.graph.null()];
                self.effect(&mut path, Op::Store(field_info(vm().known().referent)), &args, None);
                done(path)
            }
            ("java/lang/invoke/MethodHandleImpl", "isCompileConstant") => {
                giving(path, self.out.graph.int(self.out.graph.is_constant(args[0]).into()))
            }
            // Code that has inlined `executePrivileged` has nothing to keep for the stack walk.
            ("java/security/AccessController", "ensureMaterializedForStackWalk") => done(path),
            ("java/lang/invoke/MethodHandleImpl", "profileBoolean") => giving(path, args[0]),
            ("java/lang/StringUTF16", "getChar") => {
                let (load, offset) =
                    (Op::LoadRaw { storage: Storage::Char, is_volatile: false }, self.char_offset(args[1]));
                giving(path, self.out.add(load, &[args[0], offset], Some(Kind::Int)))
            }
            ("java/lang/StringUTF16", "putChar") => {
                let args = [args[0], self.char_offset(args[1]), args[2]];
                let store = Op::StoreRaw {
                    storage: Storage::Char,
                    is_volatile: false,
                    writes: Writes::elements(Storage::Byte),
                };
                self.effect(&mut path, store, &args, None);
                done(path)
            }
            ("java/math/BigInteger", "multiplyToLen") if self.out.graph.bits(args[4]).is_some() => {
                let length = self.out.binary(BinaryOp::IAdd, args[1], args[3]);
                self.new_array(scope, path, vm().known().array_of(Storage::Int), length).and_then(|product| {
                    let (mut path, product) = product.parts();
                    let multiply = Op::Leaf(&kernels::big_integers::multiply_into, Writes::elements(Storage::Int));
                    self.effect(&mut path, multiply, &[&args[..4], &[product]].concat(), None);
                    giving(path, product)
                })
            }
            ("jdk/internal/misc/Unsafe", _) if !method.is_static() => {
                Some(self.unsafe_access(path, method, &args[1..])?)
            }
            _ => return Err(path),
        })
    }

    fn call_kernel(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        method: MethodRef,
        args: &[Value],
    ) -> Result<Vec<Outcome>, Path> {
        let outcome = match kernels::find(&method.class.name, method.name(), method.descriptor()) {
            Some(Kernel::Whole(routine, writes)) => {
                let (leaf, kind) = (Op::Leaf(routine, writes), method.signature().result.map(|result| result.kind()));
                let value = match writes {
                    Writes::Nothing => self.out.add(leaf, args, kind),
                    _ => self.effect(&mut path, leaf, args, kind),
                };
                Some(Outcome { path, value: kind.map(|_| value) })
            }
            Some(Kernel::Partial(routine, writes)) => {
                return Ok(self.try_leaf(scope, path, method, args, routine, writes));
            }
            Some(Kernel::Allocating(routine)) => {
                let ty = Type { non_null: true, ..self.result_type(method) };
                self.call_routine(scope, path, routine, args, Kind::Ref, ty)
            }
            None => return Err(path),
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

    fn array_type(&self, value: Value) -> Option<ClassRef> {
        self.out.type_of(value).class.map(class_of_id).filter(|class| class.is_array())
    }

    fn char_offset(&mut self, index: Value) -> Value {
        let index = self.out.unary(UnaryOp::I2L, index);
        let bytes = self.out.with_integer(BinaryOp::LShl, index, 1);
        self.out.with_integer(BinaryOp::LAdd, bytes, ELEMENTS_OFFSET as i64)
    }

    /// Calls `routine`, which does the common case of `method`, and the method itself if that gives 0.
    fn try_leaf(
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
}
