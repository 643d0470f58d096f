//! `jdk.internal.reflect.ConstantPool`, through which the library parses annotations, and libraries look into
//! lambdas. Its `constantPoolOop` is the `Class` object.

use cortado_classfile::{Constant, MemberRef};
use cortado_runtime::link::lookup;
use cortado_runtime::{ClassRef, Exception, Local, PoolIndex, Result, Thread, Value};

use super::class::file_of;
use super::{new_executable, new_field, string_array};
use crate::builtin::natives;
use crate::fields::NamedFields;

fn checked_index(thread: &Thread, class: ClassRef, index: i32) -> Result<PoolIndex> {
    let checked =
        u16::try_from(index).ok().filter(|&index| (1..class.defined().file.pool.len()).contains(&index.into()));
    checked.map(PoolIndex).ok_or_else(|| thread.throw(Exception::IllegalArgument, "Constant pool index out of bounds"))
}

/// What `select` takes from the entry at `index`, which must be of a sort that it accepts.
fn entry<'a, T>(thread: &Thread, class: ClassRef, index: i32, select: impl Fn(Constant<'a>) -> Option<T>) -> Result<T> {
    let selected = class.get().defined().file.pool.get(checked_index(thread, class, index)?).and_then(select);
    selected.ok_or_else(|| thread.throw(Exception::IllegalArgument, "Wrong type at constant pool index"))
}

/// The contents of an entry of one variant of `Constant`.
macro_rules! entry_of {
    ($variant:ident, $thread:expr, $class:expr, $index:expr) => {
        entry($thread, $class, $index, |constant| match constant {
            Constant::$variant(contents) => Some(contents),
            _ => None,
        })
    };
}

fn as_member(constant: Constant) -> Option<MemberRef> {
    match constant {
        Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member) => Some(member),
        _ => None,
    }
}

/// Looks for a member in the class that a reference names. Without `load`, that class may not be there.
fn find_member<T>(
    thread: &Thread,
    (class, member): (ClassRef, MemberRef),
    load: bool,
    find: fn(ClassRef, &str, &str) -> Option<T>,
) -> Result<Option<T>> {
    let holder = match load {
        true => Some(thread.resolve_class(class, member.class)?),
        false => class.resolved_class(member.class).or_else(|| class.loader.find_loaded(member.class_name)),
    };
    let absent =
        || thread.throw(Exception::Named("java/lang/RuntimeException"), "Unable to look up member in target class");
    holder.map(|holder| find(holder, member.name, member.descriptor).ok_or_else(absent)).transpose()
}

fn reflect_method(thread: &Thread, class: ClassRef, index: i32, load: bool) -> Result<Option<Local>> {
    let member = entry(thread, class, index, |constant| {
        as_member(constant).filter(|_| !matches!(constant, Constant::Field(_)))
    })?;
    find_member(thread, (class, member), load, lookup::method)?.map(|method| new_executable(thread, method)).transpose()
}

fn reflect_field(thread: &Thread, class: ClassRef, index: i32, load: bool) -> Result<Option<Local>> {
    let member = entry_of!(Field, thread, class, index)?;
    find_member(thread, (class, member), load, lookup::field)?.map(|field| new_field(thread, field)).transpose()
}

natives! {
    "java/lang/Class" {
        fn getConstantPool(thread, this: Local) -> Result<Option<Local>> {
            if file_of(this.mirrored_class()).is_none() {
                return Ok(None);
            }
            let pool = thread.construct(thread.boot_class("jdk/internal/reflect/ConstantPool")?, "()V", &[])?;
            pool.field("constantPoolOop").set(this);
            Ok(Some(pool))
        }
    }

    "jdk/internal/reflect/ConstantPool" {
        fn getSize0(_thread, _this: Local, class: ClassRef) -> Result<i32> {
            Ok(class.defined().file.pool.len() as i32)
        }

        fn getIntAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<i32> {
            entry_of!(Integer, thread, class, index)
        }

        fn getLongAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<i64> {
            entry_of!(Long, thread, class, index)
        }

        fn getFloatAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<f32> {
            entry_of!(Float, thread, class, index)
        }

        fn getDoubleAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<f64> {
            entry_of!(Double, thread, class, index)
        }

        fn getStringAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Local> {
            thread.intern_text(entry_of!(String, thread, class, index)?)
        }

        fn getUTF8At0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Local> {
            thread.new_string(entry_of!(Utf8, thread, class, index)?)
        }

        fn getClassAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Value> {
            entry_of!(Class, thread, class, index)?;
            thread.load_constant(class, PoolIndex(index as u16))
        }

        fn getClassAtIfLoaded0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Option<ClassRef>> {
            Ok(class.loader.find_loaded(entry_of!(Class, thread, class, index)?))
        }

        fn getMethodAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Option<Local>> {
            reflect_method(thread, class, index, true)
        }

        fn getMethodAtIfLoaded0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Option<Local>> {
            reflect_method(thread, class, index, false)
        }

        fn getFieldAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Option<Local>> {
            reflect_field(thread, class, index, true)
        }

        fn getFieldAtIfLoaded0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Option<Local>> {
            reflect_field(thread, class, index, false)
        }

        fn getMemberRefInfoAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Local> {
            let member = entry(thread, class, index, as_member)?;
            string_array(thread, [member.class_name, member.name, member.descriptor])
        }

        fn getClassRefIndexAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<i32> {
            Ok(entry(thread, class, index, as_member)?.class.0.into())
        }

        fn getNameAndTypeRefIndexAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<i32> {
            let pool = &class.defined().file.pool;
            Ok(entry(thread, class, index, |_| pool.name_and_type_index(PoolIndex(index as u16)))?.0.into())
        }

        fn getNameAndTypeRefInfoAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Local> {
            string_array(thread, entry(thread, class, index, |constant| match constant {
                Constant::NameAndType { name, descriptor } => Some([name, descriptor]),
                _ => None,
            })?)
        }

        /// The unusable half of a `long` or a `double` has tag 0.
        fn getTagAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<i32> {
            Ok(class.defined().file.pool.get(checked_index(thread, class, index)?).map_or(0, Constant::tag).into())
        }
    }
}
