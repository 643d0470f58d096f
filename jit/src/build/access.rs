//! The instructions that touch objects and classes, each in its resolved form and through the cell of a [`LinkSite`].

use std::mem::offset_of;

use cortado_regcode::{Element, Insn, PoolIndex};
use cortado_runtime::class::Hub;
use cortado_runtime::link::FieldUse;
use cortado_runtime::memory::MetaBox;
use cortado_runtime::{AccessFlags, ClassRef, FieldRef, vm};
use cortado_ssa::{BinaryOp, Condition, Kind, Op, Reason, Routine, Storage, Test, Type, Value, Writes};

use super::{Builder, Outcome, Path, Scope};
use crate::queries::{class_id, class_of_id, field_info};
use crate::support::{LinkSite, VOLATILE_FLAG, routines};

pub(super) fn giving(path: Path, value: Value) -> Option<Outcome> {
    Some(Outcome { path, value: Some(value) })
}

pub(super) fn done(path: Path) -> Option<Outcome> {
    Some(Outcome { path, value: None })
}

impl Outcome {
    /// The path, and the result that the operation is known to have.
    pub(super) fn parts(self) -> (Path, Value) {
        (self.path, self.value.expect("the operation has a result"))
    }
}

/// Whether Java code can make instances of the class.
pub(super) fn is_concrete(class: ClassRef) -> bool {
    !class.access.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) && class != vm().known().class
}

/// Whether the field says that a scope's native memory has not been freed. The library reads it plainly before each
/// access, though another thread can close the scope at any safepoint. So it is read by a raw load, which no pass moves.
fn is_liveness_of_scope(field: FieldRef) -> bool {
    let scopes = ["jdk/internal/foreign/SharedScope", "jdk/internal/foreign/MemorySessionImpl"];
    field.class.loader.is_boot() && scopes.contains(&&*field.class.name) && field.name() == "state"
}

impl Builder<'_> {
    /// Reads the cell of the scope's instruction, calling the resolver if it is still empty. Gives the path, the
    /// cell's contents and the site's address. The optimised tier cuts the path off instead, if it may.
    pub(super) fn link(&mut self, scope: &mut Scope, path: Path, was_resolved: bool) -> Option<(Path, Value, Value)> {
        if !was_resolved && self.may_assume(scope, Reason::Unresolved) {
            self.deoptimize(scope, path, Reason::Unresolved);
            return None;
        }
        let site = self.link_sites.push_mut(MetaBox::new(LinkSite::new(scope.method, scope.at))).as_meta();
        let site = self.address(site.address());
        self.out.enter(path.block);
        let cell = self.out.add(Op::LoadCell(Storage::Long), &[site], Some(Kind::Long));
        let (path, contents) = self
            .throwing(scope, path, Op::OrElse(&routines::resolve), &[cell, site], Some(Kind::Long), Type::default())?
            .parts();
        Some((path, contents, site))
    }

    pub(super) fn call_routine(
        &mut self,
        scope: &mut Scope,
        path: Path,
        routine: &'static Routine,
        args: &[Value],
        kind: Kind,
        ty: Type,
    ) -> Option<Outcome> {
        self.throwing(scope, path, Op::Routine { routine, throws: true }, args, Some(kind), ty)
    }

    pub(super) fn access(&mut self, scope: &mut Scope, mut path: Path, insn: &Insn) -> Option<Outcome> {
        let class = scope.method.class;
        let non_null = Type { non_null: true, ..Type::default() };
        match *insn {
            Insn::LoadConstant { kind, constant, .. } => match self.queries.resolved_constant(class, constant) {
                Some(known) => giving(path, self.out.constant(kind, known)),
                None => {
                    let (path, address, _) = self.link(scope, path, class.defined().pool.get(constant).is_some())?;
                    let load = if kind == Kind::Ref { Op::LoadCell(Storage::Ref) } else { Op::LoadWord(0) };
                    giving(path, self.out.add(load, &[address], Some(kind)))
                }
            },
            Insn::LoadOwnClass { .. } => match self.queries.mirror(class) {
                Some(mirror) => giving(path, self.out.constant(Kind::Ref, mirror)),
                None => {
                    let class = self.address(class.address());
                    self.call_routine(scope, path, &routines::mirror_of_class, &[class], Kind::Ref, non_null)
                }
            },
            Insn::GetField { storage, object, field, .. } => {
                self.field(scope, field, storage, Some(path.get(object)), None, path)
            }
            Insn::PutField { storage, object, value, field } => {
                self.field(scope, field, storage, Some(path.get(object)), Some(path.get(value)), path)
            }
            Insn::GetStatic { storage, field, .. } => self.field(scope, field, storage, None, None, path),
            Insn::PutStatic { storage, value, field } => {
                self.field(scope, field, storage, None, Some(path.get(value)), path)
            }

            Insn::ArrayLength { array, .. } => {
                let array = path.get(array);
                path = self.check_non_null(scope, path, array)?;
                giving(path, self.out.add(Op::Length, &[array], Some(Kind::Int)))
            }
            Insn::ArrayLoad { storage, array, index, .. } => {
                let args = [path.get(array), path.get(index)];
                path = self.check_index(scope, path, args)?;
                giving(path, self.out.add(Op::LoadElement(storage), &args, Some(storage.kind())))
            }
            Insn::ArrayStore { storage, array, index, value } => {
                let [array, index, mut value] = [array, index, value].map(|reg| path.get(reg));
                path = self.check_index(scope, path, [array, index])?;
                match storage {
                    Storage::Byte => value = self.mask_for_byte_array(array, value),
                    Storage::Ref => path = self.check_store(scope, path, array, value)?,
                    _ => {}
                }
                self.effect(&mut path, Op::StoreElement(storage), &[array, index, value], None);
                done(path)
            }

            Insn::New { class: index, .. } => {
                let resolved = class.resolved_class(index);
                if let Some(new) = resolved.filter(|&new| new.is_initialized_for(scope.method) && is_concrete(new)) {
                    return self.new_instance(scope, path, new);
                }
                let (path, new, _) = self.link(scope, path, resolved.is_some())?;
                self.call_routine(scope, path, &routines::new_instance, &[new], Kind::Ref, non_null)
            }
            Insn::NewArray { length, element, .. } => {
                let length = path.get(length);
                let array = match element {
                    Element::Primitive(storage) => Some(vm().known().array_of(storage)),
                    Element::Class(index) => {
                        class.resolved_class(index).and_then(|element| element.existing_array_class())
                    }
                };
                let Some(array) = array else {
                    let (path, array, _) = self.link(scope, path, false)?;
                    return self.call_routine(scope, path, &routines::new_array, &[array, length], Kind::Ref, non_null);
                };
                self.new_array(scope, path, array, length)
            }
            Insn::NewMultiArray { class: index, ref lengths, .. } => {
                let resolved = class.resolved_class(index);
                let (path, array) = match resolved {
                    Some(array) => (path, self.address(array.address())),
                    None => self.link(scope, path, false).map(|(path, array, _)| (path, array))?,
                };
                let count = self.out.graph.int(lengths.len() as i32);
                let (mut path, list) = self.new_array(scope, path, vm().known().array_of(Storage::Int), count)?.parts();
                for (index, &length) in (0..).zip(lengths) {
                    let args = [list, self.out.graph.int(index), path.get(length)];
                    self.effect(&mut path, Op::StoreElement(Storage::Int), &args, None);
                }
                let ty = resolved.map_or(non_null, |array| Type::exactly(class_id(array)));
                self.call_routine(scope, path, &routines::new_multi_array, &[array, list], Kind::Ref, ty)
            }
            Insn::CheckCast { object, class } => self.type_test(scope, path.get(object), class, true, path),
            Insn::InstanceOf { object, class, .. } => self.type_test(scope, path.get(object), class, false, path),

            Insn::MonitorEnter { object } => {
                let object = path.get(object);
                path = self.check_non_null(scope, path, object)?;
                self.effect(&mut path, Op::Lock, &[object], None);
                done(path)
            }
            Insn::MonitorExit { object } => {
                let object = path.get(object);
                path = self.check_non_null(scope, path, object)?;
                // An unlock that fails has had no effect, so the check may go back to before it.
                let unlocked = self.out.add(Op::Unlock, &[object], Some(Kind::Int));
                let (test, args) = self.nonzero(unlocked);
                done(Path { state: None, ..self.check(scope, path, test, &args, &routines::throw_not_owner)? })
            }
            _ => unreachable!("{insn} touches no object"),
        }
    }

    pub(super) fn new_instance(&mut self, scope: &mut Scope, path: Path, class: ClassRef) -> Option<Outcome> {
        let ty = Type::exactly(class_id(class));
        if class.hub().has_finalizer {
            let class = self.address(class.address());
            return self.call_routine(scope, path, &routines::new_instance, &[class], Kind::Ref, ty);
        }
        let new = self.throwing(scope, path, Op::New(class_id(class)), &[], Some(Kind::Ref), ty)?;
        // A reference must really be allocated, or the frame would hold its referent strongly.
        if class.hub().reference_strength.is_some() {
            self.out.enter(new.path.block);
            self.out.add(Op::Consume, new.value.as_slice(), None);
        }
        Some(new)
    }

    pub(super) fn new_array(
        &mut self,
        scope: &mut Scope,
        path: Path,
        class: ClassRef,
        length: Value,
    ) -> Option<Outcome> {
        let args = [length, self.out.graph.int(0)];
        let path =
            self.check(scope, path, Test::Compare(Kind::Int, Condition::Ge), &args, &routines::throw_negative_size)?;
        self.throwing(
            scope,
            path,
            Op::NewArray(class_id(class)),
            &[length],
            Some(Kind::Ref),
            Type::exactly(class_id(class)),
        )
    }

    fn field(
        &mut self,
        scope: &mut Scope,
        index: PoolIndex,
        storage: Storage,
        object: Option<Value>,
        value: Option<Value>,
        path: Path,
    ) -> Option<Outcome> {
        let usage = FieldUse { is_static: object.is_none(), writes: value.is_some() };
        let resolved = scope.method.class.resolved_field(index).filter(|&it| !usage.ends_constancy(scope.method, it));
        let linked = resolved.filter(|&field| {
            usage.check(scope.method, field).is_ok()
                && (object.is_some() || field.class.is_initialized_for(scope.method))
        });
        let (mut path, cell) = match linked {
            Some(_) => (path, None),
            None => self.link(scope, path, resolved.is_some()).map(|(path, cell, _)| (path, Some(cell)))?,
        };
        if let Some(object) = object {
            path = self.check_non_null(scope, path, object)?;
        }
        if let Some(field) = linked {
            let (info, args) = (field_info(field), object.into_iter().chain(value).collect::<Vec<_>>());
            if value.is_some() {
                self.effect(&mut path, Op::Store(info), &args, None);
                return done(path);
            }
            if let Some(object) = object.filter(|_| is_liveness_of_scope(field)) {
                let args = [object, self.out.graph.long(field.offset().into())];
                let load = Op::LoadRaw { storage, is_volatile: field.is_volatile() };
                return giving(path, self.out.add(load, &args, Some(storage.kind())));
            }
            let ty = self.queries.declared_type(field.class, field.descriptor());
            let loaded = self.out.add_typed(Op::Load(info), &args, Some(storage.kind()), ty);
            return self
                .assume_constant(scope, path, field, object, loaded)
                .and_then(|(path, value)| giving(path, value));
        }

        let cell = cell?;
        let (base, offset) = (
            object.unwrap_or_else(|| self.out.graph.null()),
            self.out.with_integer(BinaryOp::LAnd, cell, u32::MAX.into()),
        );
        let Some(value) = value else {
            return giving(
                path,
                self.out.add(Op::LoadRaw { storage, is_volatile: true }, &[base, offset], Some(storage.kind())),
            );
        };
        let flag = self.out.with_integer(BinaryOp::LAnd, cell, VOLATILE_FLAG as i64);
        let (test, args) = self.nonzero(flag);
        let (volatile, plain) = self.split(path, test, &args, 0.1);
        let mut store = |path: Option<Path>, is_volatile| {
            let mut path = path?;
            self.out.enter(path.block);
            self.effect(
                &mut path,
                Op::StoreRaw { storage, is_volatile, writes: Writes::Anything },
                &[base, offset, value],
                None,
            );
            Some(path)
        };
        let paths = [store(plain, false), store(volatile, true)];
        done(self.merge(paths.into_iter().flatten().collect())?)
    }

    fn check_index(&mut self, scope: &mut Scope, path: Path, [array, index]: [Value; 2]) -> Option<Path> {
        let path = self.check_non_null(scope, path, array)?;
        let length = self.out.add(Op::Length, &[array], Some(Kind::Int));
        self.check(
            scope,
            path,
            Test::Compare(Kind::Int, Condition::Below),
            &[index, length],
            &routines::throw_out_of_bounds,
        )
    }

    /// `bastore` keeps one bit for a `boolean[]`, and eight for a `byte[]`.
    fn mask_for_byte_array(&mut self, array: Value, value: Value) -> Value {
        match self.out.type_of(array).class.and_then(|class| class_of_id(class).element_storage()) {
            Some(storage) if storage != Storage::Boolean => value,
            _ if self.out.range(value).within(0, 1) => value,
            Some(storage) => self.out.narrow(storage, value),
            None => {
                let mask = self.out.add(Op::LoadHub(offset_of!(Hub, byte_mask) as u32), &[array], Some(Kind::Int));
                self.out.binary(BinaryOp::IAnd, value, mask)
            }
        }
    }
}
