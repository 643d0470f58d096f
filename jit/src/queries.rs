//! What one compilation asks of the VM, and the objects that its code names.
//!
//! A compiler thread counts as native, so collections do not wait for it. It enters the VM for each look at the heap,
//! and holds objects in global cells, through which the code reaches them too.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use cortado_classfile::descriptor;
use cortado_regcode::{InsnIndex, Linker, PoolIndex};
use cortado_runtime::class::hub::{HubRef, VtableSlot};
use cortado_runtime::link::{Entry, LinkedCall, ResolvedConstant};
use cortado_runtime::profile::{Profile, TypeProfile};
use cortado_runtime::{
    AccessFlags, Assumption, ClassRef, FieldRef, Global, Local, MethodRef, Place, Thread, Value, vm,
};
use cortado_ssa::{Boxing, ClassId, Constant, Field, MethodId, ObjectId, Reason, Storage, Type, Vm};

use crate::assumptions::Validity;
use crate::jit;
use crate::remarks::Refusals;

pub fn class_id(class: ClassRef) -> ClassId {
    ClassId(class.address())
}

pub fn method_id(method: MethodRef) -> MethodId {
    MethodId(method.address())
}

pub fn class_of_id(class: ClassId) -> ClassRef {
    // SAFETY: ids come only from `class_id`.
    unsafe { ClassRef::from_address(class.0) }.expect("an id is not 0")
}

pub fn method_of_id(method: MethodId) -> MethodRef {
    // SAFETY: ids come only from `method_id`.
    unsafe { MethodRef::from_address(method.0) }.expect("an id is not 0")
}

/// The bit among an instruction's notes that says that this speculation failed there.
pub fn failure_note(reason: Reason) -> u16 {
    if reason == Reason::Exception { Profile::THREW } else { Profile::THREW << 1 << reason as u16 }
}

pub fn field_info(field: FieldRef) -> Field {
    let is_final = keeps_its_first_value(field);
    Field {
        holder: class_id(field.class),
        offset: field.offset(),
        storage: field.storage,
        is_static: field.is_static(),
        // The collector clears a referent behind the code's back.
        is_volatile: field.is_volatile() || field == vm().known().referent,
        is_final,
        is_immutable: is_final && !field.is_static() && has_trusted_finals(field.class),
    }
}

/// Whether a field is `final` and nothing sets it behind its class's back, as serialisation libraries do to a program's
/// own instance fields, and as the JDK does to `System.out` and a call site's target.
fn keeps_its_first_value(field: FieldRef) -> bool {
    field.access.contains(AccessFlags::FINAL)
        && (field.is_static() || field.class.loader.is_boot() || has_trusted_finals(field.class))
        && !matches!(&*field.class.name, "java/lang/System" | "java/lang/invoke/CallSite")
}

/// Whether reflection is barred from changing this class's final instance fields, or the JDK relies on it not to.
fn has_trusted_finals(class: ClassRef) -> bool {
    let is_record = class.superclass.is_some_and(|superclass| &*superclass.name == "java/lang/Record");
    let is_core = matches!(class.package(), "java/lang" | "java/lang/invoke") || class.name.contains("FieldUpdater");
    class.is_hidden() || is_record || (is_core && class.loader.is_boot())
}

fn is_stable(field: FieldRef) -> bool {
    let annotations =
        field.member().into_iter().flat_map(|member| field.class.get().defined().file.annotation_types(member));
    field.class.loader.is_privileged() && { annotations }
        .any(|annotation| annotation == "Ljdk/internal/vm/annotation/Stable;")
}

/// The method at an offset from the start of a class's hub.
fn vtable_entry(class: ClassId, offset: u32) -> Option<MethodRef> {
    let slot = (offset as usize).checked_sub(VtableSlot(0).offset())? / size_of::<MethodRef>();
    class_of_id(class).hub().vtable().get(slot).copied()
}

pub struct KnownObject {
    pub cell: Global,
    class: ClassRef,
    /// Whether it is an array whose elements never change once they are not 0.
    is_stable: bool,
}

pub struct Queries<'a> {
    thread: &'a Thread,
    /// Off for a method that keeps deoptimising.
    speculates: bool,
    pub objects: RefCell<Vec<KnownObject>>,
    pub refusals: RefCell<Refusals>,
    pub validity: OnceCell<Arc<Validity>>,
}

impl<'a> Queries<'a> {
    pub fn new(thread: &'a Thread, speculates: bool) -> Self {
        Self {
            thread,
            speculates,
            objects: RefCell::default(),
            refusals: RefCell::default(),
            validity: OnceCell::new(),
        }
    }

    fn in_vm<T>(&self, body: impl FnOnce(&Thread) -> T) -> T {
        self.thread.in_vm(|| self.thread.scope(|| body(self.thread)))
    }

    fn local(&self, object: ObjectId) -> Local {
        self.objects.borrow()[object.0 as usize].cell.get(self.thread).expect("the cell is strong")
    }

    fn constant(&self, value: Value, is_stable: bool) -> Constant {
        let Value::Ref(Some(object)) = value else { return Constant::Bits(value.to_bits()) };
        let mut objects = self.objects.borrow_mut();
        let index = objects
            .iter()
            .position(|known| known.class == object.class() && known.cell.get(self.thread) == Some(object));
        let index = index.unwrap_or_else(|| {
            objects.push(KnownObject { cell: Global::new(object), class: object.class(), is_stable: false });
            objects.len() - 1
        });
        objects[index].is_stable |= is_stable;
        Constant::Object(ObjectId(index as u32))
    }

    fn hold_keeper(&self, class: ClassRef) {
        class.keeper(self.thread).map(|keeper| self.constant(keeper.into(), false));
    }

    /// Keeps a class loaded during the compilation, and has the code thrown away if it is unloaded later.
    pub fn depend_on(&self, class: ClassRef) {
        self.in_vm(|_| self.hold_keeper(class));
    }

    /// The classes that a profile has seen, and how often. The code depends on them.
    pub fn seen_in(&self, profile: &TypeProfile) -> impl Iterator<Item = (HubRef, u32)> + use<> {
        self.in_vm(|_| profile.seen().inspect(|(hub, _)| self.hold_keeper(hub.class)).collect::<Vec<_>>()).into_iter()
    }

    /// The address of the root cell that holds the object.
    pub fn cell_of(&self, object: ObjectId) -> u32 {
        self.objects.borrow()[object.0 as usize].cell.address()
    }

    /// What is in a root cell that never changes again.
    pub fn cell_contents(&self, cell: u32) -> Constant {
        // SAFETY: callers pass the cells of resolved entries, which live as long as their class.
        self.in_vm(|_| self.constant(Value::Ref(unsafe { Local::from_cell(cell as usize) }), false))
    }

    pub fn resolved_constant(&self, class: ClassRef, index: PoolIndex) -> Option<Constant> {
        match class.defined().pool.get(index)? {
            &Entry::Constant(ResolvedConstant::Number(_, bits)) => Some(Constant::Bits(bits)),
            _ => class.constant_cell(index).map(|cell| self.cell_contents(cell)),
        }
    }

    pub fn mirror(&self, class: ClassRef) -> Option<Constant> {
        self.in_vm(|thread| class.existing_mirror(thread).map(|mirror| self.constant(mirror.into(), false)))
    }

    pub fn mirrored_class(&self, object: ObjectId) -> Option<ClassRef> {
        (self.class_of(object) == class_id(vm().known().class))
            .then(|| self.in_vm(|_| self.local(object).mirrored_class()))
    }

    /// How the class's `valueOf` boxes, once its cache has been filled.
    pub fn boxing(&self, class: ClassRef, lowest: i32) -> Option<Boxing> {
        let simple_name = class.name.rsplit('/').next()?;
        let cache = class.loader.find_loaded(&format!("{}${simple_name}Cache", class.name))?.field_named("cache")?;
        let Constant::Object(cache) = self.constant_field(None, field_info(cache))? else { return None };
        Some(Boxing { field: field_info(class.field_named("value")?), cache, lowest })
    }

    fn assume(&self, assumption: Assumption) -> bool {
        assumption.holds() && jit().assumptions.assume(assumption, self.validity.get_or_init(Arc::default))
    }

    /// The field's value, if it is the target of a `CallSite` and can be assumed to stay that.
    pub fn assume_target(&self, site: ObjectId, field: FieldRef) -> Option<Constant> {
        let is_target = &*field.class.name == "java/lang/invoke/CallSite" && field.name() == "target";
        (is_target && self.is_subtype(self.class_of(site), class_id(field.class))).then_some(())?;
        self.in_vm(|thread| {
            let site = self.local(site);
            self.assume(Assumption::SameTarget(thread.identity_hash(site))).then_some(())?;
            fence(Ordering::SeqCst);
            Some(self.constant(field.of(site).get(thread), false))
        })
    }

    /// The value of a program's static field, or of `object`'s final one, if that can be assumed to stay.
    pub fn assume_unchanged(&self, object: Option<ObjectId>, field: FieldRef) -> Option<Constant> {
        let applies = match object {
            Some(object) => self.is_subtype(self.class_of(object), class_id(field.class)),
            // A frame would keep an object alive after the program had let go of it.
            None => field.class.is_initialized() && field.storage != Storage::Ref,
        };
        // The VM itself writes fields of the library.
        (applies && !field.class.loader.is_boot() && Assumption::Unchanged(field).holds()).then_some(())?;
        self.in_vm(|thread| {
            let value = self.place(object, field).get(thread);
            // The object's constructor may not have finished.
            let is_set = object.is_none() || value.to_bits() != 0;
            (is_set && self.assume(Assumption::Unchanged(field))).then(|| self.constant(value, false))
        })
    }

    fn place(&self, object: Option<ObjectId>, field: FieldRef) -> Place {
        object.map_or_else(|| field.static_place(), |object| field.of(self.local(object)))
    }

    pub fn link_through(&self, linker: Linker, carrier: ObjectId) -> LinkedCall {
        // SAFETY: the JDK passes a linker a resolved carrier of the right class.
        self.in_vm(|_| unsafe { LinkedCall::of_linker(linker, self.local(carrier).raw()) })
    }

    /// What a descriptor in `user` says of a value, as far as its class is loaded. The verifier does not enforce
    /// interfaces, so they say nothing.
    pub fn declared_type(&self, user: ClassRef, descriptor: &str) -> Type {
        let innermost = descriptor.trim_start_matches('[');
        let element = match descriptor::class_name(innermost) {
            Some(name) => user
                .loader
                .find_loaded(name)
                .or_else(|| name.starts_with("java/").then(|| vm().loaders.boot().find_loaded(name))?),
            None => Storage::from_descriptor(innermost).map(|storage| vm().known().primitive(Some(storage))),
        };
        let element = element.filter(|element| !element.is_interface());
        let class = element.and_then(|element| {
            (innermost.len()..descriptor.len()).try_fold(element, |class, _| class.existing_array_class())
        });
        Type { class: class.filter(|class| !class.is_primitive()).map(class_id), ..Type::default() }
    }

    pub fn parameter_types(&self, method: MethodRef) -> Vec<Type> {
        let class = Some(method.class).filter(|class| !class.is_interface()).map(class_id);
        let receiver = (!method.is_static()).then_some(Type { class, exact: false, non_null: true });
        receiver
            .into_iter()
            .chain(descriptor::parameters(method.descriptor()).map(|it| self.declared_type(method.class, it)))
            .collect()
    }

    /// The parameters' types, as far as they hold throughout the method because nothing assigns to the register.
    pub fn unchanged_parameter_types(&self, method: MethodRef) -> Vec<Type> {
        let mut types = self.parameter_types(method);
        let code = method.code().map(|code| &code.register);
        let assigned = code.iter().flat_map(|code| {
            code.insns
                .iter()
                .filter_map(|insn| Some(insn.def()?.reg))
                .chain(code.handlers.iter().map(|handler| handler.exception))
        });
        for reg in assigned {
            types.get_mut(reg.index()).into_iter().for_each(|ty| *ty = Type::default());
        }
        types
    }
}

impl Vm for Queries<'_> {
    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool {
        class_of_id(class).is_subtype_of(class_of_id(of))
    }

    fn is_interface(&self, class: ClassId) -> bool {
        class_of_id(class).is_interface()
    }

    fn is_leaf(&self, class: ClassId) -> bool {
        class_of_id(class).is_leaf()
    }

    fn element_class(&self, array: ClassId) -> Option<ClassId> {
        class_of_id(array).hub().element.map(class_id)
    }

    fn array_class(&self, element: Storage) -> ClassId {
        let known = vm().known();
        class_id(match element {
            Storage::Ref => known.object.existing_array_class().expect("booting makes an Object[]"),
            primitive => known.array_of(primitive),
        })
    }

    fn hub_word(&self, class: ClassId, offset: u32) -> Option<u32> {
        vtable_entry(class, offset).map(MethodRef::address)
    }

    fn assume_leaf(&self, class: ClassId) -> bool {
        let innermost = class_of_id(class).innermost();
        !innermost.is_interface() && self.assume(Assumption::NoSubclass(innermost))
    }

    fn assume_inherited(&self, class: ClassId, offset: u32) -> bool {
        let method = vtable_entry(class, offset).filter(|_| !self.is_interface(class));
        method.is_some_and(|method| self.assume(Assumption::NoOverride(method)))
    }

    fn validity_address(&self) -> u32 {
        self.validity.get_or_init(Arc::default).address()
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        class_id(self.objects.borrow()[object.0 as usize].class)
    }

    fn array_length(&self, array: ObjectId) -> Option<i32> {
        class_of_id(self.class_of(array)).is_array().then(|| self.in_vm(|_| self.local(array).length() as i32))
    }

    fn constant_field(&self, object: Option<ObjectId>, info: Field) -> Option<Constant> {
        let holder = class_of_id(info.holder);
        let field = holder.get().fields.iter().find(|field| field.offset() == info.offset).map(FieldRef::of)?;
        // On a path that is never taken, an object may meet a field that it does not have.
        let applies =
            object.map_or(holder.is_initialized(), |object| self.is_subtype(self.class_of(object), info.holder));
        let (is_final, is_stable) = (info.is_final && (info.is_static || has_trusted_finals(holder)), is_stable(field));
        (applies && (is_final || is_stable)).then_some(())?;
        self.in_vm(|thread| {
            let value = self.place(object, field).get(thread);
            (is_final || value.to_bits() != 0).then(|| self.constant(value, is_stable))
        })
    }

    fn constant_element(&self, array: ObjectId, storage: Storage, index: i32) -> Option<Constant> {
        let is_stable = self.objects.borrow()[array.0 as usize].is_stable;
        (is_stable && class_of_id(self.class_of(array)).element_storage() == Some(storage)).then_some(())?;
        let is_nested = class_of_id(self.class_of(array)).element()?.is_array();
        self.in_vm(|thread| {
            let value = Place::element(self.local(array), index.try_into().ok()?)?.get(thread);
            (value.to_bits() != 0).then(|| self.constant(value, is_nested))
        })
    }

    fn has_failed(&self, method: MethodId, at: InsnIndex, reason: Reason) -> bool {
        !self.speculates
            || method_of_id(method).code().is_some_and(|code| code.profile().notes(at) & failure_note(reason) != 0)
    }

    fn class_name(&self, class: ClassId) -> String {
        class_of_id(class).to_string()
    }

    fn method_name(&self, method: MethodId) -> String {
        method_of_id(method).to_string()
    }
}
