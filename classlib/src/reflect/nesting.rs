//! How classes relate beyond subtyping: inner and outer classes, nests and sealed hierarchies.

use cortado_classfile::ClassFile;
use cortado_runtime::{ClassRef, Exception, Local, PoolIndex, Result, Thread, vm};

use super::class::file_of;
use super::{class_array, optional_mirror, optional_string};
use crate::builtin::natives;

/// Throws unless `outer` agrees that `inner` is one of its members.
fn check_membership(thread: &Thread, outer: ClassRef, inner: ClassRef) -> Result<()> {
    let lists = |file: &ClassFile| {
        file.inner_classes().any(|entry| {
            entry.outer.is_some_and(|index| file.names_itself(index))
                && file.pool.class_name(entry.inner) == Some(&*inner.name)
        })
    };
    if file_of(outer).is_some_and(lists) {
        return Ok(());
    }
    let message = format!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(thread.throw(Exception::IncompatibleClassChange, message))
}

/// The classes at `indices` of a class's pool, without those that fail to resolve.
fn resolvable(thread: &Thread, class: ClassRef, indices: Vec<PoolIndex>) -> Result<Vec<ClassRef>> {
    let attempt = |index| match thread.resolve_class(class, index) {
        Ok(resolved) => Some(Ok(resolved)),
        Err(thrown) => thread.catch_only(thrown, Exception::Linkage).err().map(Err),
    };
    indices.into_iter().filter_map(attempt).collect()
}

natives! {
    "java/lang/Class" {
        fn getDeclaringClass0(thread, this: ClassRef) -> Result<Option<Local>> {
            let Some(index) = this.inner_class_entry().and_then(|entry| entry.outer) else { return Ok(None) };
            let outer = thread.resolve_class(this, index)?;
            check_membership(thread, outer, this)?;
            optional_mirror(thread, Some(outer))
        }

        fn getSimpleBinaryName0(thread, this: ClassRef) -> Result<Option<Local>> {
            optional_string(thread, this.inner_class_entry().and_then(|entry| entry.simple_name))
        }

        fn getDeclaredClasses0(thread, this: ClassRef) -> Result<Local> {
            let members = file_of(this).into_iter().flat_map(|file| {
                file.inner_classes().filter(|entry| entry.outer.is_some_and(|outer| file.names_itself(outer)))
            });
            class_array(thread, members.map(|entry| thread.resolve_class(this, entry.inner)))
        }

        fn getEnclosingMethod0(thread, this: ClassRef) -> Result<Option<Local>> {
            let Some(enclosing) = file_of(this).and_then(ClassFile::enclosing_method) else { return Ok(None) };
            let class = thread.resolve_class(this, enclosing.class)?.mirror(thread)?;
            let (name, descriptor) = enclosing.method.unzip();
            let parts = [Some(class), optional_string(thread, name)?, optional_string(thread, descriptor)?];
            thread.new_reference_array(vm().known().object, &parts).map(Some)
        }

        fn getNestHost0(thread, this: ClassRef) -> Result<Local> {
            this.nest_host(thread)?.mirror(thread)
        }

        fn getNestMembers0(thread, this: ClassRef) -> Result<Local> {
            let host = this.nest_host(thread)?;
            let claimed = file_of(host).filter(|_| !host.is_hidden()).map(ClassFile::nest_members);
            let mut nest = vec![host];
            for member in resolvable(thread, host, claimed.unwrap_or_default())? {
                if member.nest_host(thread)? == host {
                    nest.push(member);
                }
            }
            class_array(thread, nest.into_iter().map(Ok))
        }

        fn getPermittedSubclasses0(thread, this: ClassRef) -> Result<Option<Local>> {
            let Some(permitted) = file_of(this).and_then(ClassFile::permitted_subclasses) else { return Ok(None) };
            class_array(thread, resolvable(thread, this, permitted)?.into_iter().map(Ok)).map(Some)
        }
    }

    "jdk/internal/reflect/Reflection" {
        fn areNestMates(thread, one: ClassRef, other: ClassRef) -> Result<bool> {
            Ok(one.nest_host(thread)? == other.nest_host(thread)?)
        }
    }
}
