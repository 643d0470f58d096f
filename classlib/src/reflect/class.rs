//! `java.lang.Class`: finding a class, and what it says about itself.

use cortado_classfile::{AnnotationSort, ClassFile, descriptor};
use cortado_runtime::{AccessFlags, ClassRef, Exception, Local, Result, Storage, Thread, vm};

use super::{class_array, optional_bytes, optional_mirror, optional_string};
use crate::builtin::natives;
use crate::dialect::dialect;
use crate::fields::NamedFields;
use crate::library;

/// The class file, which arrays and primitive types lack.
pub(super) fn file_of<'a>(class: ClassRef) -> Option<&'a ClassFile> {
    class.get().definition().map(|definition| &*definition.file)
}

/// Fills in the fields of a new `Class` object.
pub(crate) fn initialize_mirror(thread: &Thread, class: ClassRef, mirror: Local) -> Result<()> {
    if let Some(element) = class.element() {
        mirror.field("componentType").set(element.mirror(thread)?);
    }
    mirror.field("classLoader").set(class.loader.object(thread));
    mirror.field("module").set(class.module.object(thread));
    if dialect().has_class_flags {
        mirror.field("modifiers").set(i32::from(class.modifiers().bits()));
        mirror.field("primitive").set(class.is_primitive());
    }
    Ok(())
}

/// `Class.getName`.
pub(crate) fn name_of(thread: &Thread, mirror: Local) -> Result<Local> {
    let place = mirror.field("name");
    let make = || thread.intern_text(&mirror.mirrored_class().to_string()).inspect(|&name| place.set(name));
    place.get(thread).reference().map_or_else(make, Ok)
}

pub(crate) fn is_record(class: ClassRef) -> bool {
    class.access.contains(AccessFlags::FINAL)
        && class.superclass.is_some_and(|superclass| &*superclass.name == "java/lang/Record")
        && file_of(class).is_some_and(|file| file.record_components().is_some())
}

fn annotations(thread: &Thread, class: ClassRef, sort: AnnotationSort) -> Result<Option<Local>> {
    optional_bytes(thread, file_of(class).and_then(|file| file.attributes().annotations(sort)))
}

natives! {
    "java/lang/Class" {
        fn registerNatives(_thread) -> Result<()> {
            Ok(())
        }

        fn forName0(thread, name: String, initialize: bool, loader: Option<Local>) -> Result<Local> {
            if name.contains('/') {
                return Err(thread.throw(Exception::ClassNotFound, name));
            }
            let internal = name.replace('.', "/");
            if !descriptor::is_class_name(&internal) {
                return Err(thread.throw(Exception::ClassNotFound, internal));
            }
            let class = thread.try_load_class(vm().loaders.of(thread, loader), &internal)?;
            let class = class.ok_or_else(|| thread.throw(Exception::ClassNotFound, internal))?;
            if initialize {
                thread.initialize(class)?;
            }
            class.mirror(thread)
        }

        fn getPrimitiveClass(thread, name: Local) -> Result<Local> {
            let name = name.text();
            vm().known().primitive(Storage::ALL.into_iter().find(|storage| storage.name() == name)).mirror(thread)
        }

        fn isInstance(_thread, this: ClassRef, object: Option<Local>) -> Result<bool> {
            Ok(object.is_some_and(|object| object.is_instance_of(this)))
        }

        fn isAssignableFrom(_thread, this: ClassRef, other: ClassRef) -> Result<bool> {
            Ok(other.is_subtype_of(this))
        }

        fn isInterface(_thread, this: ClassRef) -> Result<bool> { Ok(this.is_interface()) }
        fn isArray(_thread, this: ClassRef) -> Result<bool> { Ok(this.is_array()) }
        fn isPrimitive(_thread, this: ClassRef) -> Result<bool> { Ok(this.is_primitive()) }
        fn isHidden(_thread, this: ClassRef) -> Result<bool> { Ok(this.is_hidden()) }
        fn isRecord0(_thread, this: ClassRef) -> Result<bool> { Ok(is_record(this)) }
        fn getModifiers(_thread, this: ClassRef) -> Result<i32> { Ok(this.modifiers().bits().into()) }

        fn getClassAccessFlagsRaw0(_thread, this: ClassRef) -> Result<i32> {
            Ok(this.access.bits().into())
        }

        /// The minor version is in the upper half. A primitive type counts as of the newest version.
        fn getClassFileVersion0(_thread, this: ClassRef) -> Result<i32> {
            let newest = (vm().config.release.major, 0);
            let (major, minor) = file_of(this).map_or(newest, |file| (file.version.major, file.version.minor));
            Ok(i32::from(minor) << 16 | i32::from(major))
        }

        fn initClassName(thread, this: Local) -> Result<Local> {
            name_of(thread, this)
        }

        fn getSuperclass(thread, this: ClassRef) -> Result<Option<Local>> {
            optional_mirror(thread, this.declared_superclass())
        }

        fn getInterfaces0(thread, this: ClassRef) -> Result<Local> {
            class_array(thread, this.interfaces.iter().copied().map(Ok))
        }

        fn getSigners(thread, this: Local) -> Result<Option<Local>> {
            this.field("signers").get(thread).reference().map(|signers| thread.clone_object(signers)).transpose()
        }

        fn setSigners(_thread, this: Local, signers: Option<Local>) -> Result<()> {
            this.field("signers").set(signers.filter(|_| file_of(this.mirrored_class()).is_some()));
            Ok(())
        }

        fn getProtectionDomain0(thread, this: Local) -> Result<Option<Local>> {
            Ok(this.field("protectionDomain").get(thread).reference())
        }

        fn getGenericSignature0(thread, this: ClassRef) -> Result<Option<Local>> {
            optional_string(thread, file_of(this).and_then(ClassFile::signature))
        }

        fn getRawAnnotations(thread, this: ClassRef) -> Result<Option<Local>> {
            annotations(thread, this, AnnotationSort::Declaration)
        }

        fn getRawTypeAnnotations(thread, this: ClassRef) -> Result<Option<Local>> {
            annotations(thread, this, AnnotationSort::Type)
        }

        fn desiredAssertionStatus0(_thread, class: ClassRef) -> Result<bool> {
            let assertions = &library().settings.assertions;
            Ok(file_of(class).is_some() && assertions.are_enabled(&class.to_string(), class.loader.is_boot()))
        }
    }

    "jdk/internal/reflect/Reflection" {
        fn getClassAccessFlags(_thread, class: ClassRef) -> Result<i32> {
            Ok(class.access.bits().into())
        }
    }
}
