//! The classes and fields of the library that the runtime itself uses. They are alike in every supported JDK.

use std::sync::OnceLock;

use crate::class::Class;
use crate::memory::MetaBox;
use crate::{ClassRef, Exception, FieldRef, Global, MethodRef, Result, Storage, Thread, fatal, vm};

/// The fields, by name and descriptor, that the VM adds to a boot class. Reflection does not show them.
pub(crate) fn injected_fields(class: &str) -> &'static [(&'static str, &'static str)] {
    const OBJECT: &str = "Ljava/lang/Object;";
    match class {
        "java/lang/Class" => &[("vmclass", "I"), ("protectionDomain", OBJECT), ("signers", OBJECT)],
        "java/lang/Module" => &[("vmmodule", "I")],
        "java/lang/ClassLoader" => &[("vmloader", "I")],
        "java/lang/Thread" => &[
            ("scopedValueCache", OBJECT),
            ("blockedCount", "J"),
            ("blockedNanos", "J"),
            ("waitedCount", "J"),
            ("waitedNanos", "J"),
        ],
        "java/lang/invoke/MemberName" | "java/lang/invoke/ResolvedMethodName" => &[("vmtarget", "I")],
        _ => &[],
    }
}

pub struct Known {
    pub object: ClassRef,
    pub string: ClassRef,
    pub class: ClassRef,
    pub throwable: ClassRef,
    pub cloneable: ClassRef,
    pub serializable: ClassRef,
    pub object_hash_code: MethodRef,
    pub string_value: FieldRef,
    pub string_coder: FieldRef,
    pub throwable_message: FieldRef,
    pub throwable_cause: FieldRef,
    pub thread_interrupted: FieldRef,
    pub referent: FieldRef,
    pub(crate) reference_next: FieldRef,
    pub(crate) reference_discovered: FieldRef,
    pub(crate) mirror_class: FieldRef,
    pub(crate) loader_data: FieldRef,
    /// In the order of `Storage`, with `void` in the place of `Ref`.
    primitives: [MetaBox<Class>; Storage::ALL.len()],
    handles: OnceLock<HandleFields>,
    /// Thrown when there is no room left to make a new one.
    pub(crate) out_of_memory: Global,
    pub(crate) stack_overflow: Global,
    stand_ins: [(Exception, Global); 4],
}

/// The path from a method handle to the method that it runs.
pub struct HandleFields {
    pub form: FieldRef,
    pub entry: FieldRef,
    /// The address of the method that a resolved `MemberName` stands for.
    pub target: FieldRef,
}

fn field(class: ClassRef, name: &str) -> FieldRef {
    class.field_named(name).unwrap_or_else(|| fatal(format_args!("this JDK's {class} has no field {name}")))
}

impl Known {
    /// Loads the core classes. This runs no Java code.
    pub fn load(thread: &Thread) -> Result<()> {
        let class = |name| thread.boot_class(name);
        let (object, string, mirror) =
            (class("java/lang/Object")?, class("java/lang/String")?, class("java/lang/Class")?);
        let (throwable, reference) = (class("java/lang/Throwable")?, class("java/lang/ref/Reference")?);
        let known = Self {
            object,
            string,
            class: mirror,
            throwable,
            cloneable: class("java/lang/Cloneable")?,
            serializable: class("java/io/Serializable")?,
            object_hash_code: thread.find_method(object, "hashCode", "()I")?,
            string_value: field(string, "value"),
            string_coder: field(string, "coder"),
            throwable_message: field(throwable, "detailMessage"),
            throwable_cause: field(throwable, "cause"),
            thread_interrupted: field(class("java/lang/Thread")?, "interrupted"),
            referent: field(reference, "referent"),
            reference_next: field(reference, "next"),
            reference_discovered: field(reference, "discovered"),
            mirror_class: field(mirror, "vmclass"),
            loader_data: field(class("java/lang/ClassLoader")?, "vmloader"),
            primitives: Storage::ALL.map(|storage| Class::primitive((storage != Storage::Ref).then_some(storage))),
            handles: OnceLock::new(),
            out_of_memory: Global::empty(),
            stack_overflow: Global::empty(),
            stand_ins: [
                Exception::NullPointer,
                Exception::ArrayIndexOutOfBounds,
                Exception::ClassCast,
                Exception::Arithmetic,
            ]
            .map(|exception| (exception, Global::empty())),
        };
        let known = vm().known.get_or_init(|| known);

        // These are never constructed. With `stackTrace` and `suppressedExceptions` null, `Throwable` treats an
        // exception as immutable, so one instance can be thrown any number of times.
        let spare = |exception: Exception| thread.new_instance(thread.boot_class(exception.class_name())?);
        let out_of_memory = spare(Exception::OutOfMemory)?;
        known.throwable_message.of(out_of_memory).set(thread.new_string("Java heap space")?);
        known.out_of_memory.set(Some(out_of_memory));
        known.stack_overflow.set(Some(spare(Exception::StackOverflow)?));
        known.stand_ins.iter().try_for_each(|(exception, cell)| spare(*exception).map(|made| cell.set(Some(made))))
    }

    /// An instance that compiled code may throw to a handler that never looks at it.
    pub fn stand_in(&self, wanted: Exception) -> Option<&Global> {
        self.stand_ins.iter().find(|(exception, _)| *exception == wanted).map(|(_, cell)| cell)
    }

    /// The class of a primitive type, or of `void` for `None`.
    pub fn primitive(&self, storage: Option<Storage>) -> ClassRef {
        debug_assert!(storage != Some(Storage::Ref));
        self.primitives[storage.unwrap_or(Storage::Ref) as usize].as_meta()
    }

    /// The class of arrays of a primitive type.
    pub fn array_of(&self, storage: Storage) -> ClassRef {
        self.primitive(Some(storage)).array_class_unchecked()
    }

    /// Available once a call to one of the method-handle linkers has been resolved.
    #[inline]
    pub fn handle_fields(&self) -> &HandleFields {
        self.handles.get().expect("a linker has been resolved")
    }

    pub fn load_handle_fields(&self, thread: &Thread) -> Result<&HandleFields> {
        if let Some(fields) = self.handles.get() {
            return Ok(fields);
        }
        let fields = HandleFields {
            form: field(thread.boot_class("java/lang/invoke/MethodHandle")?, "form"),
            entry: field(thread.boot_class("java/lang/invoke/LambdaForm")?, "vmentry"),
            target: field(thread.boot_class("java/lang/invoke/MemberName")?, "vmtarget"),
        };
        Ok(self.handles.get_or_init(|| fields))
    }
}
