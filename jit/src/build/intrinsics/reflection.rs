//! The intrinsics that ask about classes. They fold where the class is known.

use std::mem::offset_of;

use cortado_runtime::class::{Hints, Hub};
use cortado_runtime::{ClassRef, MethodRef, vm};
use cortado_ssa::{Kind, Null, Op, Routine, Storage, Test, Type, Value, Writes};

use crate::build::access::{giving, is_concrete};
use crate::build::{Builder, Outcome, Path, Scope};
use crate::queries::{class_id, class_of_id, method_of_id};
use crate::support::kernels::natives;
use crate::support::routines;

impl Builder<'_> {
    /// The ways out of the call, or the path back if the method is none of these.
    pub(super) fn reflective_intrinsic(
        &mut self,
        scope: &mut Scope,
        path: Path,
        method: MethodRef,
        args: &[Value],
    ) -> Result<Option<Outcome>, Path> {
        let known_class = |index: usize| {
            self.out.graph.known_object(*args.get(index)?).and_then(|object| self.queries.mirrored_class(object))
        };
        let (first, second) = (known_class(0), known_class(1));
        let mut ask = |path, answer: fn(ClassRef) -> i32, routine: &'static Routine| match first {
            Some(class) => giving(path, self.out.graph.int(answer(class))),
            None => giving(path, self.out.add(Op::Leaf(routine, Writes::Nothing), args, Some(Kind::Int))),
        };
        // Newer JDKs keep some answers in fields of the `Class`.
        let has_no_field = first.is_some() || method.code().is_none();
        Ok(match (&*method.class.name, method.name()) {
            ("java/lang/Class", "isArray") => ask(path, |class| class.is_array().into(), &natives::mirror_is_array),
            ("java/lang/Class", "isHidden") => ask(path, |class| class.is_hidden().into(), &natives::mirror_is_hidden),
            ("java/lang/Class", "isPrimitive") if has_no_field => {
                ask(path, |class| class.is_primitive().into(), &natives::mirror_is_primitive)
            }
            ("java/lang/Class", "isInterface") if has_no_field => {
                ask(path, |class| class.is_interface().into(), &natives::mirror_is_interface)
            }
            ("java/lang/Class", "getModifiers") if has_no_field => {
                ask(path, |class| class.modifiers().bits().into(), &natives::mirror_modifiers)
            }
            ("java/lang/Class", "isInstance") => match first.filter(|class| !class.is_primitive()) {
                Some(class) => giving(path, self.as_boolean(Test::Instance(class_id(class), Null::Fails), &args[1..])),
                None => giving(path, self.leaf(&natives::mirror_is_instance, args, Kind::Int)),
            },
            ("java/lang/Class", "isAssignableFrom") => match first.zip(second) {
                Some((class, other)) => giving(path, self.out.graph.int(other.is_subtype_of(class).into())),
                None => self.is_assignable(scope, path, method, args),
            },
            ("java/lang/Object", "getClass") => self.get_class(scope, path, args[0]),
            ("java/lang/reflect/Array", "newArray")
                if let Some(array) = first.and_then(|element| element.existing_array_class()) =>
            {
                self.new_array(scope, path, array, args[1])
            }
            ("jdk/internal/misc/Unsafe", "allocateInstance")
                if let Some(class) = second.filter(|&class| class.is_initialized() && is_concrete(class)) =>
            {
                self.new_instance(scope, path, class)
            }
            ("jdk/internal/reflect/Reflection", "getCallerClass")
                if let Some(mirror) = self.inlined_caller().and_then(|caller| self.queries.mirror(caller.class)) =>
            {
                giving(path, self.out.constant(Kind::Ref, mirror))
            }
            _ => return Err(path),
        })
    }

    /// The caller of the current method, if that is a part of this unit.
    fn inlined_caller(&self) -> Option<MethodRef> {
        let mut callers = self.out.graph.call_chain(self.out.site).skip(1).map(|site| method_of_id(site.method));
        callers.find(|method| !method.hints().contains(Hints::GO_BETWEEN))
    }

    fn is_assignable(&mut self, scope: &mut Scope, path: Path, method: MethodRef, args: &[Value]) -> Option<Outcome> {
        let (test, operands) = self.nonzero(args[1]);
        let (present, null) = self.split(path, test, &operands, 1.0);
        null.into_iter().for_each(|path| self.call_to_fail(scope, path, method, args));
        let path = present?;
        self.out.enter(path.block);
        giving(path, self.leaf(&natives::mirror_is_supertype, args, Kind::Int))
    }

    fn get_class(&mut self, scope: &mut Scope, path: Path, object: Value) -> Option<Outcome> {
        let exact = Some(self.out.type_of(object)).filter(|ty| ty.exact).and_then(|ty| ty.class);
        if let Some(mirror) = exact.and_then(|class| self.queries.mirror(class_of_id(class))) {
            return giving(path, self.out.constant(Kind::Ref, mirror));
        }
        let cell = self.out.add(Op::LoadHub(offset_of!(Hub, mirror_cell) as u32), &[object], Some(Kind::Int));
        let mirror = self.out.add(Op::LoadCell(Storage::Ref), &[cell], Some(Kind::Ref));
        let ty = Type::exactly(class_id(vm().known().class));
        self.throwing(scope, path, Op::OrElse(&routines::mirror_of_object), &[mirror, object], Some(Kind::Ref), ty)
    }
}
