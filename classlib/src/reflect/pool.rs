//! `jdk.internal.reflect.ConstantPool`, through which the library parses annotations. Its `constantPoolOop` is the
//! `Class` object.

use cortado_classfile::Constant;
use cortado_runtime::{ClassRef, Exception, Local, PoolIndex, Result, Thread, Value};

use super::class::file_of;
use super::string_array;
use crate::builtin::natives;
use crate::fields::NamedFields;

/// What `select` takes from the entry at `index`, which must be of a sort that it accepts.
fn entry<'a, T>(thread: &Thread, class: ClassRef, index: i32, select: impl Fn(Constant<'a>) -> Option<T>) -> Result<T> {
    let pool = &class.get().defined().file.pool;
    let Some(index) = u16::try_from(index).ok().filter(|&index| (1..pool.len()).contains(&index.into())) else {
        return Err(thread.throw(Exception::IllegalArgument, "Constant pool index out of bounds"));
    };
    let selected = pool.get(PoolIndex(index)).and_then(select);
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

        fn getMemberRefInfoAt0(thread, _this: Local, class: ClassRef, index: i32) -> Result<Local> {
            let member = entry(thread, class, index, |constant| match constant {
                Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member) => Some(member),
                _ => None,
            })?;
            string_array(thread, [member.class_name, member.name, member.descriptor])
        }
    }
}
