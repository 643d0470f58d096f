//! `AccessController`. No Security Manager ever checks a context, but up to JDK 21 one also carries the current
//! `Subject`, and programs ask it about permissions themselves.

use cortado_runtime::{ClassRef, Local, MethodRef, Result, Thread};

use super::callers::callers;
use crate::builtin::natives;
use crate::fields::NamedFields;

/// A parameter of `executePrivileged`.
const CONTEXT: u16 = 1;

/// Whether the method's frame stands for a `doPrivileged`, and so ends a context.
pub(crate) fn is_privileged_frame(method: MethodRef) -> bool {
    &*method.class.name == "java/security/AccessController" && method.name() == "executePrivileged"
}

fn domain_of(thread: &Thread, class: ClassRef) -> Result<Option<Local>> {
    Ok(class.mirror(thread)?.field("protectionDomain").get(thread).reference())
}

/// The domains of the frames up to the innermost `doPrivileged`, or null if privileged system code is all there is.
fn stack_context(thread: &Thread) -> Result<Option<Local>> {
    let methods = || thread.java_frames().map(|frame| frame.method);
    let privileged = methods().position(is_privileged_frame);
    let mut classes: Vec<_> = methods().take(privileged.unwrap_or(usize::MAX)).map(|method| method.class).collect();
    // The next frame is that of `doPrivileged`, whose caller counts too.
    classes.extend(privileged.and_then(|depth| callers(thread, depth + 2).next()).map(|caller| caller.class));
    classes.dedup();

    let mut domains = Vec::new();
    for class in classes.into_iter().filter(|class| !class.loader.is_boot()) {
        domains.extend(domain_of(thread, class)?.filter(|domain| !domains.contains(domain)));
    }
    let assigned = privileged.and_then(|depth| thread.reference_parameter(depth, CONTEXT));
    if domains.is_empty() && privileged.is_some() && assigned.is_none() {
        return Ok(None);
    }
    let new_array = || thread.new_reference_array(thread.boot_class("java/security/ProtectionDomain")?, &domains);
    let args = [(!domains.is_empty()).then(new_array).transpose()?.into(), privileged.is_some().into()];
    let class = thread.boot_class("java/security/AccessControlContext")?;
    let context = thread.construct(class, "([Ljava/security/ProtectionDomain;Z)V", &args)?;
    context.field("privilegedContext").set(assigned);
    Ok(Some(context))
}

natives! {
    "java/security/AccessController" {
        fn getProtectionDomain(thread, class: ClassRef) -> Result<Option<Local>> {
            domain_of(thread, class)
        }

        fn ensureMaterializedForStackWalk(_) -> Result<()> {
            Ok(())
        }

        fn getStackAccessControlContext(thread) -> Result<Option<Local>> {
            stack_context(thread)
        }

        fn getInheritedAccessControlContext(thread) -> Result<Option<Local>> {
            Ok(thread.object().and_then(|object| object.field("inheritedAccessControlContext").get(thread).reference()))
        }
    }
}
